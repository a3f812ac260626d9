/*
 * The parts of the fuzzer's TCG plugin
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FUZZ_PLUGIN_H
#define MLX5SIM_FUZZ_PLUGIN_H

#include <qemu-plugin.h>
#include "executor/observer.h"
#include "calls.h"
#include "instruction.h"

/* plugin.c */
extern const ExecutorOps *executor;
extern Observation observation;
extern bool observing;

/* Returns whether it is worse than the result so far, which it replaces. */
bool worsen_result(ExecResult result);

/* coverage.c */
void coverage_init(void);
void coverage_add_module(Span text);
void coverage_translate(struct qemu_plugin_tb *tb);
void coverage_begin(void);
bool coverage_includes(uint64_t address);
uint64_t coverage_last_branch(void);
uint64_t coverage_hottest_branch(void);

/* traps.c */
void traps_init(void);
void traps_find_registers(unsigned cpu, void *unused);
void traps_add(uint64_t address, TrapKind kind, int argument);
void traps_add_expected_warn(Span warning_code);
void traps_add_message(GRegex *pattern, const char *check);
void traps_translate(struct qemu_plugin_tb *tb);
void traps_begin(void);

/* waits.c */
typedef struct Wait {
    uint64_t completion;
    uint64_t caller;
    bool timed;
} Wait;

void waits_init(void);
void waits_begin(void);
void waits_add(Wait wait);
void waits_complete(uint64_t completion);
/* The oldest with no time limit, or else the oldest; NULL if none is open. */
const Wait *waits_worst(void);

static inline struct qemu_plugin_insn *
last_instruction(struct qemu_plugin_tb *tb)
{
    return qemu_plugin_tb_get_insn(tb, qemu_plugin_tb_n_insns(tb) - 1);
}

static inline Instruction read_instruction(struct qemu_plugin_insn *insn)
{
    Instruction read = { };

    read.size = qemu_plugin_insn_data(insn, read.code, MAX_INSTRUCTION);
    return read;
}

static inline bool span_has(Span span, uint64_t address)
{
    return address >= span.start && address < span.end;
}

#endif
