/*
 * Edges and covered code in the driver's modules, in any context
 *
 * An edge is a branch instruction and, if it is conditional, the way it went.
 * Pairs of QEMU's blocks would be noisy: an interrupt cuts a block anywhere.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>
#include "plugin.h"

/* With no branch this busy, an endless loop is outside the driver. */
#define HOT_COUNT 32

typedef struct Module {
    Span text;
    uint8_t *covered; /* a flag for each byte */
} Module;

typedef struct Branch {
    uint64_t address;
    bool conditional;
    bool calls;
    /* Each by whether it is taken. */
    uint64_t next[2];
    uint16_t slot[2];
    bool seen[2];

    uint64_t execution; /* which the count is of */
    uint64_t count;
} Branch;

typedef struct Block {
    Span code;
    uint8_t *covered;
    GArray *operands; /* NULL once the block has run */
    Branch *exit; /* NULL if it ends for another reason */
} Block;

static GArray *modules;
static GHashTable *branches, *blocks;

static uint8_t map[AFL_MAP_SIZE];
static uint64_t execution;
static Branch *undecided, *last, *hottest;

static void count_edge(Branch *branch, bool taken)
{
    uint8_t *count = &map[branch->slot[taken]];

    *count += *count < UINT8_MAX;
    if (!branch->seen[taken]) {
        uint64_t edge[] = { branch->address, taken };

        branch->seen[taken] = true;
        g_array_append_vals(observation.new_edges, edge, 2);
    }
    if (branch->execution != execution) {
        branch->execution = execution;
        branch->count = 0;
    }
    if (++branch->count > (hottest ? hottest->count : 0)) {
        hottest = branch;
    }
    last = branch;
}

static void cover(Block *block)
{
    size_t size = block->code.end - block->code.start;
    g_autoptr(GArray) operands = g_steal_pointer(&block->operands);

    if (memchr(block->covered, false, size)) {
        memset(block->covered, true, size);
        g_array_append_val(observation.new_code, block->code);
        g_array_append_vals(observation.new_operands, operands->data,
                            operands->len);
    }
}

static void on_block(unsigned cpu, void *opaque)
{
    Block *block = opaque;

    if (!observing) {
        return;
    }
    /* It went neither way if an interrupt has come between. */
    if (undecided && (block->code.start == undecided->next[false] ||
                      block->code.start == undecided->next[true])) {
        count_edge(undecided, block->code.start == undecided->next[true]);
    } else {
        calls_return(block->code.start);
    }
    undecided = NULL;
    if (block->operands) {
        cover(block);
    }
    if (block->exit && block->exit->conditional) {
        undecided = block->exit;
    } else if (block->exit) {
        count_edge(block->exit, true);
        if (block->exit->calls) {
            calls_add(block->exit->next[false]);
        }
    }
}

/* Returns false if @insn is no jump, call or return. */
static bool decode(struct qemu_plugin_insn *insn, Branch *branch)
{
    Instruction read = read_instruction(insn);
    int32_t distance = 0;
    bool found = is_branch(&read, &branch->conditional, &distance);

    branch->calls = is_call(&read);
    branch->next[false] = branch->address + read.size;
    branch->next[true] = branch->next[false] + distance;
    return found;
}

static GArray *operands_of(struct qemu_plugin_tb *tb)
{
    GArray *operands = g_array_new(false, false, sizeof(uint64_t));

    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        Instruction read = read_instruction(qemu_plugin_tb_get_insn(tb, i));
        uint64_t operand;

        if (is_comparison(&read, &operand)) {
            g_array_append_val(operands, operand);
        }
    }
    return operands;
}

/* By module and offset, so that all boots agree. */
static uint16_t slot_of(unsigned module, uint64_t offset, bool taken)
{
    uint64_t key = (uint64_t)module << 32 | offset << 1 | taken;

    key *= 0x9e3779b97f4a7c15ull;
    return (key ^ key >> 32) * 0xbf58476d1ce4e5b9ull >> (64 - AFL_MAP_BITS);
}

static Branch *branch_at(struct qemu_plugin_insn *insn, const Module *module)
{
    Branch new = { .address = qemu_plugin_insn_vaddr(insn) };
    Branch *branch = g_hash_table_lookup(branches, &new.address);

    if (!branch && decode(insn, &new)) {
        for (int taken = 0; taken < 2; taken++) {
            new.slot[taken] = slot_of(module - (Module *)modules->data,
                                      new.address - module->text.start, taken);
        }
        branch = g_memdup2(&new, sizeof(new));
        g_hash_table_insert(branches, &branch->address, branch);
    }
    return branch;
}

static const Module *module_at(uint64_t address)
{
    for (unsigned i = 0; i < modules->len; i++) {
        if (span_has(g_array_index(modules, Module, i).text, address)) {
            return &g_array_index(modules, Module, i);
        }
    }
    return NULL;
}

void coverage_translate(struct qemu_plugin_tb *tb)
{
    struct qemu_plugin_insn *insn = last_instruction(tb);
    Span code = {
        qemu_plugin_tb_vaddr(tb),
        qemu_plugin_insn_vaddr(insn) + qemu_plugin_insn_size(insn)
    };
    const Module *module = module_at(code.start);
    Block *block;

    if (!module || code.end > module->text.end) {
        return;
    }
    block = g_hash_table_lookup(blocks, &code);
    if (!block) {
        block = g_new(Block, 1);
        *block = (Block) {
            .code = code,
            .covered = module->covered + (code.start - module->text.start),
            .operands = operands_of(tb),
            .exit = branch_at(insn, module),
        };
        g_hash_table_insert(blocks, &block->code, block);
    }
    qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS,
                                         block);
}

static guint hash_span(const void *span)
{
    return ((const Span *)span)->start * 31 + ((const Span *)span)->end;
}

static gboolean equal_spans(const void *a, const void *b)
{
    return !memcmp(a, b, sizeof(Span));
}

void coverage_init(void)
{
    modules = g_array_new(false, false, sizeof(Module));
    branches = g_hash_table_new(g_int64_hash, g_int64_equal);
    blocks = g_hash_table_new(hash_span, equal_spans);
    observation.map = map;
    observation.new_code = g_array_new(false, false, sizeof(Span));
    observation.new_edges = g_array_new(false, false, sizeof(uint64_t));
    observation.new_operands = g_array_new(false, false, sizeof(uint64_t));
}

void coverage_add_module(Span text)
{
    Module module = { text, g_malloc0(text.end - text.start) };

    g_array_append_val(modules, module);
}

void coverage_begin(void)
{
    memset(map, 0, sizeof(map));
    g_array_set_size(observation.new_code, 0);
    g_array_set_size(observation.new_edges, 0);
    g_array_set_size(observation.new_operands, 0);
    undecided = last = hottest = NULL;
    execution++;
}

bool coverage_includes(uint64_t address)
{
    return module_at(address) != NULL;
}

uint64_t coverage_last_branch(void)
{
    return last ? last->address : 0;
}

uint64_t coverage_hottest_branch(void)
{
    return hottest && hottest->count >= HOT_COUNT ? hottest->address : 0;
}
