/*
 * The marks that `prove` compiles into a patched driver
 *
 * A mark is "nopl MARK_BASE+N(%rax)".  Reaching it sets byte N of a shared
 * file, which outlives a crash.  At the mutant's mark, rax also becomes 1, and
 * the driver then skips that check.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "plugin.h"

/* As scripts/mlx5sim_cli/proving/marks.py writes it; N is what follows. */
#define MARK_OPCODE "\x0f\x1f\x80"
#define MARK_BASE 0x6d350000u
#define MARK_COUNT (UINT16_MAX + 1)
#define MARK_SIZE 7

static uint8_t *reached;
static unsigned mutant = MARK_COUNT;

bool marks_open(const char *path, GError **error)
{
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    void *map = file < 0 || ftruncate(file, MARK_COUNT) ? MAP_FAILED
        : mmap(NULL, MARK_COUNT, PROT_WRITE, MAP_SHARED, file, 0);

    if (map == MAP_FAILED) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                            g_strerror(errno));
        return false;
    }
    close(file);
    reached = map;
    return true;
}

void marks_choose_mutant(unsigned mark)
{
    mutant = mark;
}

static void on_mark(unsigned cpu, void *flag)
{
    *(uint8_t *)flag = true;
}

static void on_mutant(unsigned cpu, void *flag)
{
    g_autoptr(GByteArray) one = g_byte_array_new();

    on_mark(cpu, flag);
    g_byte_array_append(one, (uint8_t *)&(uint64_t) { 1 }, sizeof(uint64_t));
    qemu_plugin_write_register(rax, one);
}

void marks_translate(struct qemu_plugin_tb *tb)
{
    for (size_t i = 0; reached && i < qemu_plugin_tb_n_insns(tb); i++) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
        uint8_t code[MARK_SIZE];
        uint32_t mark;

        if (qemu_plugin_insn_size(insn) != MARK_SIZE) {
            continue;
        }
        qemu_plugin_insn_data(insn, code, sizeof(code));
        memcpy(&mark, code + strlen(MARK_OPCODE), sizeof(mark));
        mark -= MARK_BASE;
        if (!memcmp(code, MARK_OPCODE, strlen(MARK_OPCODE)) &&
            mark < MARK_COUNT) {
            qemu_plugin_register_vcpu_insn_exec_cb(
                insn, mark == mutant ? on_mutant : on_mark,
                mark == mutant ? QEMU_PLUGIN_CB_RW_REGS
                               : QEMU_PLUGIN_CB_NO_REGS, &reached[mark]);
        }
    }
}
