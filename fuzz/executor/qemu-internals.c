/*
 * What the fuzzer needs of QEMU, and no ordinary device does
 *
 * Any release of QEMU may change these parts, so the rest of the executor
 * keeps away from them.  Each function says why no public interface serves.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "accel/tcg/tb-jmp-cache.h"
#include "exec/icount.h"
#include "exec/target_page.h"
#include "exec/tb-flush.h"
#include "exec/translation-block.h"
#include "hw/core/boards.h"
#include "hw/core/cpu.h"
#include "io/channel-buffer.h"
#include "migration/global_state.h"
#include "migration/qemu-file.h"
#include "migration/savevm.h"
#include "migration/snapshot.h"
#include "qapi/error.h"
#include "qemu/bitmap.h"
#include "qemu/seqlock.h"
#include "qemu/timer.h"
#include "system/cpu-timers-internal.h"
#include "system/cpus.h"
#include "system/memory.h"
#include "system/physmem.h"
#include "system/ramblock.h"
#include "system/runstate.h"
#include "qemu-internals.h"

/* The timer API hides what drives the clock. */
bool internals_icount_is_precise(void)
{
    return icount_enabled() == ICOUNT_PRECISE;
}

/* qemu_clock_get_ns() adds idle time, so cannot tell spinning from waiting. */
int64_t internals_icount(void)
{
    return icount_get_raw();
}

/* A timer takes only nanoseconds, and the rate is private to icount. */
int64_t internals_icount_to_ns(int64_t instructions)
{
    return icount_to_ns(instructions);
}

/* No call returns the idle time by itself. */
IcountClock internals_clock_get(void)
{
    return (IcountClock) {
        .instructions = timers_state.qemu_icount,
        .idle_time = timers_state.qemu_icount_bias,
    };
}

/* cpus_set_virtual_clock() does nothing under TCG. */
void internals_clock_set(IcountClock clock)
{
    seqlock_write_lock(&timers_state.vm_clock_seqlock,
                       &timers_state.vm_clock_lock);
    qatomic_set(&timers_state.qemu_icount, clock.instructions);
    qatomic_set(&timers_state.qemu_icount_bias, clock.idle_time);
    /* Or the host's time since a CPU last looked idle would be added later. */
    timers_state.vm_clock_warp_start = -1;
    seqlock_write_unlock(&timers_state.vm_clock_seqlock,
                         &timers_state.vm_clock_lock);
}

/* QEMU skips idle time in the main loop, which costs a change of thread. */
void internals_clock_skip_to_next_timer(void)
{
    int64_t wait = timerlist_deadline_ns(main_loop_tlg.tl[QEMU_CLOCK_VIRTUAL]);
    IcountClock clock = internals_clock_get();

    clock.idle_time += MAX(wait, 0);
    internals_clock_set(clock);
    qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
}

/* A device can log writes only as a display, so this poses as one. */
void internals_ram_log_writes(MemoryRegion *ram)
{
    uint64_t size = memory_region_size(ram);

    memory_region_set_log(ram, true, DIRTY_MEMORY_VGA);
    memory_region_reset_dirty(ram, 0, size, DIRTY_MEMORY_VGA);
}

/* A DMA write would drop the page's translated code, changed or not. */
static void restore_page(const uint8_t *copy, uint8_t *live, ram_addr_t base,
                         ram_addr_t address)
{
    const uint8_t *saved = copy + (address - base);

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
void internals_ram_restore(MemoryRegion *ram, const uint8_t *copy)
{
    uint8_t *live = memory_region_get_ram_ptr(ram);
    ram_addr_t base = memory_region_get_ram_addr(ram);
    ram_addr_t page = base >> TARGET_PAGE_BITS;
    ram_addr_t end = page + (memory_region_size(ram) >> TARGET_PAGE_BITS);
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
            restore_page(copy, live, base, page++ << TARGET_PAGE_BITS);
        }
    }
}

/* The memory API cannot discard; only the RAM block under it can. */
void internals_ram_discard(MemoryRegion *ram, uint64_t offset, size_t size)
{
    ram_block_discard_range(ram->ram_block, offset, size);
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

static bool is_among(const uint8_t *section, const char *const *names)
{
    g_autofree char *path = g_strndup((char *)section + NAME_AT + 1,
                                      section[NAME_AT]);
    g_autofree char *name = g_path_get_basename(path);

    return g_strv_contains(names, name);
}

/* Migration saves every device or none, so the stream is cut up afterwards. */
GByteArray *internals_devices_save(const char *const *names)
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
        if (is_among(all->data + at, names)) {
            g_byte_array_append(kept, all->data + at, size);
        }
    }
    g_byte_array_append(kept, &(uint8_t) { QEMU_VM_EOF }, 1);
    qemu_fclose(file);
    object_unref(all);
    return kept;
}

/* The kernel's code never moves, and a block that is dropped says so itself. */
static void forget_user_jumps(CPUJumpCache *jumps)
{
    for (size_t i = 0; i < TB_JMP_CACHE_SIZE; i++) {
        if (jumps->array[i].pc <= INT64_MAX) {
            jumps->array[i].tb = NULL;
        }
    }
}

/* A CPU that is loaded empties its jump cache, unless it seems to have none. */
static void load_keeping_jumps(QEMUFile *file)
{
    g_autofree CPUJumpCache **kept = g_new(CPUJumpCache *,
                                           current_machine->smp.cpus);
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        kept[cpu->cpu_index] = g_steal_pointer(&cpu->tb_jmp_cache);
    }
    qemu_load_device_state(file, &error_fatal);
    CPU_FOREACH(cpu) {
        cpu->tb_jmp_cache = kept[cpu->cpu_index];
        forget_user_jumps(cpu->tb_jmp_cache);
    }
}

/*
 * load_snapshot() needs a disk and a stopped machine, and loads all of RAM.
 * Without its reset, the flags for the CPU's next block would be left over.
 */
void internals_devices_load(const GByteArray *saved)
{
    QIOChannelBuffer *buffer = qio_channel_buffer_new(saved->len);
    QEMUFile *file = qemu_file_new_input(QIO_CHANNEL(buffer));
    CPUState *cpu;

    memcpy(buffer->data, saved->data, saved->len);
    buffer->usage = saved->len;
    load_keeping_jumps(file);
    qemu_fclose(file);
    object_unref(buffer);
    CPU_FOREACH(cpu) {
        cpu->cflags_next_tb = -1;
    }
}

static void call_work(CPUState *cpu, run_on_cpu_data data)
{
    void (*work)(void) = data.host_ptr;

    work();
}

/* A bottom half would run in another thread, while the guest goes on. */
void internals_cpu_queue_work(void (*work)(void))
{
    async_run_on_cpu(first_cpu, call_work, RUN_ON_CPU_HOST_PTR(work));
}

/* cpu_thread_is_idle() also depends on the queue of work and the run state. */
bool internals_cpu_is_idle(unsigned index)
{
    CPUState *cpu = qemu_get_cpu(index);

    return cpu->halted && !cpu_has_work(cpu);
}

/*
 * cpu_pause() and cpu_resume() would wake the main loop.  A lone CPU is left
 * to QEMU, which stops it after a triple fault.
 */
void internals_cpu_run_only(unsigned index)
{
    CPUState *cpu;

    if (!CPU_NEXT(first_cpu)) {
        return;
    }
    CPU_FOREACH(cpu) {
        cpu->stopped = cpu->cpu_index != index;
    }
}

/* A device can end a halt only with an interrupt, which the guest would see. */
void internals_cpu_unhalt(void)
{
    first_cpu->halted = false;
    internals_cpu_run_only(first_cpu->cpu_index);
}

/* A plugin can ask for this only by a reset, which drops its callbacks. */
void internals_cpu_flush_translations(void)
{
    queue_tb_flush(first_cpu);
}

/* vm_stop() would also ask the main loop to stop the whole machine. */
void internals_cpu_stop(void)
{
    cpu_stop_current();
}

/* A system reset would reach the chipset too, which is not restored. */
void internals_cpu_reset(void)
{
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        cpu_reset(cpu);
    }
}

/* The monitor's "cont" demands a system reset first. */
void internals_vm_start_after_shutdown(void)
{
    runstate_set(RUN_STATE_PAUSED);
    vm_start();
}

/* Only the monitor offers this, and not at an exact instruction. */
void internals_savevm(const char *name)
{
    save_snapshot(name, true, NULL, false, NULL, &error_fatal);
}

/* The monitor's loadvm would let the guest run before its input is loaded. */
void internals_loadvm(const char *name)
{
    vm_stop(RUN_STATE_RESTORE_VM);
    load_snapshot(name, NULL, false, NULL, &error_fatal);
}
