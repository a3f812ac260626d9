/*
 * The fuzzer's TCG plugin: what an execution covered, and how it ended
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>
#include "marks.h"
#include "plugin.h"

#define OPCODE_HLT 0xf4
#define OPCODE_PAUSE "\xf3\x90"

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

const ExecutorOps *executor;
Observation observation;
bool observing;
static bool has_several_cpus;

bool worsen_result(ExecResult result)
{
    if (result <= observation.result) {
        return false;
    }
    observation.result = result;
    observation.place = coverage_last_branch();
    observation.depth = 0;
    return true;
}

static void on_mark(unsigned cpu, void *mark)
{
    if (GPOINTER_TO_UINT(mark) == MARK_CHECKPOINT) {
        executor->checkpoint(cpu);
    } else if (observing) {
        worsen_result(GPOINTER_TO_UINT(mark) == MARK_FAILED ? EXEC_HANDLED
                                                            : EXEC_ACCEPTED);
        executor->finish();
    }
}

static void find_marks(struct qemu_plugin_tb *tb)
{
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
        Instruction read = read_instruction(insn);
        uint32_t mark;

        memcpy(&mark, read.code + strlen(MARK_OPCODE), sizeof(mark));
        if (!memcmp(read.code, MARK_OPCODE, strlen(MARK_OPCODE)) &&
            mark >= MARK_CHECKPOINT && mark <= MARK_FAILED) {
            qemu_plugin_register_vcpu_insn_exec_cb(insn, on_mark,
                                                   QEMU_PLUGIN_CB_NO_REGS,
                                                   GUINT_TO_POINTER(mark));
        }
    }
}

static void on_halt(unsigned cpu, void *unused)
{
    executor->idle();
}

static void on_pause(unsigned cpu, void *unused)
{
    executor->spin();
}

/* Both instructions end their block. */
static void find_waiting(struct qemu_plugin_tb *tb)
{
    struct qemu_plugin_insn *last = last_instruction(tb);
    Instruction read = read_instruction(last);

    if (read.code[0] == OPCODE_HLT) {
        qemu_plugin_register_vcpu_insn_exec_cb(last, on_halt,
                                               QEMU_PLUGIN_CB_NO_REGS, NULL);
    } else if (has_several_cpus &&
               !memcmp(read.code, OPCODE_PAUSE, strlen(OPCODE_PAUSE))) {
        qemu_plugin_register_vcpu_insn_exec_cb(last, on_pause,
                                               QEMU_PLUGIN_CB_NO_REGS, NULL);
    }
}

static void translate(struct qemu_plugin_tb *tb, void *unused)
{
    bool in_kernel = qemu_plugin_tb_vaddr(tb) >> 63;

    if (in_kernel) {
        coverage_translate(tb);
        traps_translate(tb);
        find_waiting(tb);
    } else {
        find_marks(tb);
    }
}

static void attach(const ExecutorOps *ops)
{
    executor = ops;
}

static void begin(void)
{
    observation.result = EXEC_ACCEPTED;
    observation.check = NULL;
    observation.depth = 0;
    observation.place = 0;
    coverage_begin();
    calls_begin();
    traps_begin();
    waits_begin();
    observing = true;
}

/* A return address may belong to the next line of the source. */
static uint64_t call_before(uint64_t return_address)
{
    return return_address ? return_address - 1 : 0;
}

static const Observation *end(ExecResult stopped)
{
    const Wait *wait = waits_worst();

    observing = false;
    if (stopped == EXEC_BLOCKED) {
        if (worsen_result(wait && wait->timed ? EXEC_SLOW : EXEC_BLOCKED)) {
            observation.place = call_before(wait ? wait->caller
                                                 : calls_newest());
        }
    } else if (worsen_result(stopped) && stopped == EXEC_SPINNING) {
        observation.place = coverage_hottest_branch() ?:
                            call_before(calls_newest());
    }
    return &observation;
}

QEMU_PLUGIN_EXPORT const Observer mlx5sim_observer = {
    .attach = attach,
    .add_module = coverage_add_module,
    .add_trap = traps_add,
    .add_expected_warn = traps_add_expected_warn,
    .add_message = traps_add_message,
    .begin = begin,
    .end = end,
};

int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
                        char **argv)
{
    has_several_cpus = info->system.smp_vcpus > 1;
    coverage_init();
    traps_init();
    waits_init();
    qemu_plugin_register_vcpu_init_cb(id, traps_find_registers, NULL);
    qemu_plugin_register_vcpu_tb_trans_cb(id, translate, NULL);
    return 0;
}
