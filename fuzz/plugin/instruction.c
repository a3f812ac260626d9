/*
 * The little of x86-64 that the plugin decodes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>
#include "instruction.h"

#define PREFIX_16_BIT 0x66
#define EXTENSION_TEST 0
#define EXTENSION_CALL 2
#define EXTENSION_JMP 4
#define EXTENSION_CMP 7

static const uint8_t *opcode_of(const Instruction *insn)
{
    const uint8_t *code = insn->code;

    while (*code == 0x2e || *code == 0x3e || *code == PREFIX_16_BIT ||
           *code == 0xf2 || *code == 0xf3 || (*code & 0xf0) == 0x40) {
        code++;
    }
    return code;
}

static unsigned extension_of(const uint8_t *opcode)
{
    return opcode[1] >> 3 & 7;
}

bool is_call(const Instruction *insn)
{
    const uint8_t *code = opcode_of(insn);

    return code[0] == 0xe8 ||
           (code[0] == 0xff && extension_of(code) == EXTENSION_CALL);
}

bool is_branch(const Instruction *insn, bool *conditional, int32_t *distance)
{
    const uint8_t *code = opcode_of(insn);

    *conditional = true;
    if ((code[0] & 0xf0) == 0x70) {
        *distance = code[1] - (code[1] & 0x80) * 2;
    } else if (code[0] == 0x0f && (code[1] & 0xf0) == 0x80) {
        memcpy(distance, code + 2, sizeof(*distance));
    } else {
        *conditional = false;
    }
    return *conditional || is_call(insn) || code[0] == 0xe9 ||
           code[0] == 0xeb || code[0] == 0xc3 ||
           (code[0] == 0xff && extension_of(code) == EXTENSION_JMP);
}

static size_t immediate_size(const Instruction *insn)
{
    const uint8_t *code = opcode_of(insn);
    size_t word = memchr(insn->code, PREFIX_16_BIT, code - insn->code) ? 2 : 4;

    switch (code[0]) {
    case 0x3c:
    case 0xa8:
        return 1;
    case 0x3d:
    case 0xa9:
        return word;
    case 0x80:
    case 0x83:
        return extension_of(code) == EXTENSION_CMP;
    case 0x81:
        return extension_of(code) == EXTENSION_CMP ? word : 0;
    case 0xf6:
        return extension_of(code) == EXTENSION_TEST;
    case 0xf7:
        return extension_of(code) == EXTENSION_TEST ? word : 0;
    default:
        return 0;
    }
}

/* An immediate comes last, so the address before it need not be decoded. */
bool is_comparison(const Instruction *insn, uint64_t *operand)
{
    size_t size = immediate_size(insn);

    if (!size || size >= insn->size) {
        return false;
    }
    *operand = 0;
    memcpy(operand, insn->code + insn->size - size, size);
    return true;
}
