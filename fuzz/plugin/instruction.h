/*
 * The little of x86-64 that the plugin decodes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_FUZZ_INSTRUCTION_H
#define MLX5SIM_FUZZ_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_INSTRUCTION 15

typedef struct Instruction {
    uint8_t code[2 * MAX_INSTRUCTION]; /* zeros follow it */
    size_t size;
} Instruction;

bool is_call(const Instruction *insn);
/* A jump, a call or a return.  Only a conditional one gets its @distance. */
bool is_branch(const Instruction *insn, bool *conditional, int32_t *distance);
/* A cmp or a test with an immediate, which is not sign-extended to 64 bits. */
bool is_comparison(const Instruction *insn, uint64_t *operand);

#endif
