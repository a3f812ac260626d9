/*
 * A copy of the guest in memory, and the quick way back to it
 *
 * Only dirty pages are written back, and translated code stays.  The machine
 * is never stopped, so no other thread is involved.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "exec/target_page.h"
#include "exec/translation-block.h"
#include "hw/core/boards.h"
#include "hw/core/cpu.h"
#include "io/channel-buffer.h"
#include "migration/global_state.h"
#include "migration/qemu-file.h"
#include "migration/savevm.h"
#include "qapi/error.h"
#include "qemu/bitmap.h"
#include "qemu/cutils.h"
#include "qemu/seqlock.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "system/cpu-timers-internal.h"
#include "system/memory.h"
#include "system/physmem.h"
#include "system/ramblock.h"
#include "checkpoint.h"

/* A huge page, which is what the host spends on one stray write. */
#define CHUNK_SIZE (2 * MiB)
#define RESTORES_PER_RELEASE 1000

/*
 * What a quiet guest changes.  The chipset is slow to load, and cannot be
 * loaded twice without a reset; the workload keeps away from it and from
 * virtio.
 */
static const char *const restored_sections[] = {
    "cpu_common", "cpu", "apic", "ioapic", "hpet", "serial", "mlx5sim", NULL
};

struct Checkpoint {
    MemoryRegion *ram;
    uint8_t *memory;
    unsigned long *used_chunks;
    uint64_t restores;
    GByteArray *devices;
    int64_t instructions;
    int64_t idle_time;
};

static void set_clock(int64_t instructions, int64_t idle_time)
{
    seqlock_write_lock(&timers_state.vm_clock_seqlock,
                       &timers_state.vm_clock_lock);
    qatomic_set(&timers_state.qemu_icount, instructions);
    qatomic_set(&timers_state.qemu_icount_bias, idle_time);
    seqlock_write_unlock(&timers_state.vm_clock_seqlock,
                         &timers_state.vm_clock_lock);
}

void clock_skip_to_next_timer(void)
{
    int64_t wait = timerlist_deadline_ns(main_loop_tlg.tl[QEMU_CLOCK_VIRTUAL]);

    set_clock(timers_state.qemu_icount,
              timers_state.qemu_icount_bias + MAX(wait, 0));
    qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
}

static void save_memory(Checkpoint *checkpoint)
{
    MemoryRegion *ram = current_machine->ram;
    const uint8_t *live = memory_region_get_ram_ptr(ram);
    uint64_t size = memory_region_size(ram);

    checkpoint->ram = ram;
    checkpoint->memory = g_malloc0(size);
    checkpoint->used_chunks = bitmap_new(DIV_ROUND_UP(size, CHUNK_SIZE));
    /* Pages that the guest never used then cost nothing. */
    for (uint64_t offset = 0; offset < size; offset += TARGET_PAGE_SIZE) {
        if (!buffer_is_zero(live + offset, TARGET_PAGE_SIZE)) {
            memcpy(checkpoint->memory + offset, live + offset,
                   TARGET_PAGE_SIZE);
            set_bit(offset / CHUNK_SIZE, checkpoint->used_chunks);
        }
    }
    memory_region_set_log(ram, true, DIRTY_MEMORY_VGA);
    memory_region_reset_dirty(ram, 0, size, DIRTY_MEMORY_VGA);
}

static void restore_page(Checkpoint *checkpoint, uint8_t *live,
                         ram_addr_t base, ram_addr_t address)
{
    const uint8_t *saved = checkpoint->memory + (address - base);

    live += address - base;
    if (!physical_memory_get_dirty_flag(address, DIRTY_MEMORY_CODE) &&
        memcmp(live, saved, TARGET_PAGE_SIZE)) {
        tb_invalidate_phys_range(NULL, address, address + TARGET_PAGE_SIZE - 1);
    }
    memcpy(live, saved, TARGET_PAGE_SIZE);
}

/*
 * Walks the bitmap itself, since the memory API tests it bit by bit.  Loading
 * the CPU flushes its TLB, which makes it log the next write to each page.
 */
static void restore_memory(Checkpoint *checkpoint)
{
    uint8_t *live = memory_region_get_ram_ptr(checkpoint->ram);
    ram_addr_t base = memory_region_get_ram_addr(checkpoint->ram);
    ram_addr_t page = base >> TARGET_PAGE_BITS;
    ram_addr_t end = page + (memory_region_size(checkpoint->ram) >>
                             TARGET_PAGE_BITS);
    DirtyMemoryBlocks *log;

    RCU_READ_LOCK_GUARD();
    log = qatomic_rcu_read(&ram_list.dirty_memory[DIRTY_MEMORY_VGA]);
    while (page < end) {
        unsigned long *bits = log->blocks[page / DIRTY_MEMORY_BLOCK_SIZE];
        ram_addr_t first = QEMU_ALIGN_DOWN(page, DIRTY_MEMORY_BLOCK_SIZE);
        ram_addr_t count = MIN(end - first, DIRTY_MEMORY_BLOCK_SIZE);
        ram_addr_t found = find_next_bit(bits, count, page - first);

        page = first + found;
        if (found < count) {
            clear_bit(found, bits);
            restore_page(checkpoint, live, base, page++ << TARGET_PAGE_BITS);
        }
    }
}

/* Or a long campaign would come to occupy all of the guest's memory. */
static void release_unused_memory(Checkpoint *checkpoint)
{
    uint64_t chunks = memory_region_size(checkpoint->ram) / CHUNK_SIZE;

    for (uint64_t chunk = 0; chunk < chunks; chunk++) {
        if (!test_bit(chunk, checkpoint->used_chunks)) {
            ram_block_discard_range(checkpoint->ram->ram_block,
                                    chunk * CHUNK_SIZE, CHUNK_SIZE);
        }
    }
}

/* A section starts with its type, a 4-byte number and a counted name. */
#define NUMBER_AT 1
#define NAME_AT 5
#define FOOTER_SIZE 5

/* Only its footer tells: the number again, then another section or the end. */
static size_t section_size(const uint8_t *section, size_t left)
{
    for (size_t size = NAME_AT + FOOTER_SIZE; size < left; size++) {
        const uint8_t *footer = section + size - FOOTER_SIZE;

        if (*footer == QEMU_VM_SECTION_FOOTER &&
            ldl_be_p(footer + NUMBER_AT) == ldl_be_p(section + NUMBER_AT) &&
            (section[size] == QEMU_VM_SECTION_FULL || size + 1 == left)) {
            return size;
        }
    }
    g_assert_not_reached();
}

static bool is_restored(const uint8_t *section)
{
    g_autofree char *path = g_strndup((char *)section + NAME_AT + 1,
                                      section[NAME_AT]);
    g_autofree char *name = g_path_get_basename(path);

    return g_strv_contains(restored_sections, name);
}

static void save_devices(Checkpoint *checkpoint)
{
    QIOChannelBuffer *all = qio_channel_buffer_new(0);
    QEMUFile *file = qemu_file_new_output(QIO_CHANNEL(all));
    GByteArray *kept = g_byte_array_new();
    size_t at, size;

    global_state_store();
    qemu_save_device_state(file, &error_fatal);
    qemu_fflush(file);
    for (at = 0; all->data[at] == QEMU_VM_SECTION_FULL; at += size) {
        size = section_size(all->data + at, all->usage - at);
        if (is_restored(all->data + at)) {
            g_byte_array_append(kept, all->data + at, size);
        }
    }
    checkpoint->devices = g_byte_array_append(kept, &(uint8_t) { QEMU_VM_EOF },
                                              1);
    qemu_fclose(file);
    object_unref(all);
}

static void restore_devices(Checkpoint *checkpoint)
{
    const GByteArray *saved = checkpoint->devices;
    QIOChannelBuffer *buffer = qio_channel_buffer_new(saved->len);
    QEMUFile *file = qemu_file_new_input(QIO_CHANNEL(buffer));

    memcpy(buffer->data, saved->data, saved->len);
    buffer->usage = saved->len;
    qemu_load_device_state(file, &error_fatal);
    qemu_fclose(file);
    object_unref(buffer);
    first_cpu->cflags_next_tb = -1;
}

Checkpoint *checkpoint_take(void)
{
    Checkpoint *checkpoint = g_new0(Checkpoint, 1);

    checkpoint->instructions = timers_state.qemu_icount;
    checkpoint->idle_time = timers_state.qemu_icount_bias;
    save_memory(checkpoint);
    save_devices(checkpoint);
    return checkpoint;
}

void checkpoint_restore(Checkpoint *checkpoint)
{
    set_clock(checkpoint->instructions, checkpoint->idle_time);
    restore_memory(checkpoint);
    if (++checkpoint->restores % RESTORES_PER_RELEASE == 0) {
        release_unused_memory(checkpoint);
    }
    restore_devices(checkpoint);
}
