/*
 * Following the driver's loads from the entries that the device writes
 *
 * An entry is followed until the device or the driver writes over it, or until
 * its memory is found to hold something else: the driver may free a ring
 * without a word to the device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "fault/double-fetch.h"

#define MAX_SEGMENTS 16384
#define MAX_READS 128
#define MAX_SEGMENT_SIZE 512
/* A command may have 8 MiB each way, but no named field lies beyond these. */
#define MAX_ENTRY_SIZE (SIZE(mbox_out) + 16 * MAX_SEGMENT_SIZE)
#define MAX_REQUEST_SIZE 512
#define OWNER_BYTE OFFSET(cqe, owner)

G_STATIC_ASSERT(OFFSET(eqe, owner) == OWNER_BYTE);

static uint64_t physical_end(const Segment *segment)
{
    return segment->physical + (segment->end - segment->start);
}

/* Segments that overlap are equal, so a lookup finds one that is in the way. */
static int compare_places(const void *a, const void *b)
{
    const Segment *first = a, *second = b;

    return (first->physical >= physical_end(second)) -
           (physical_end(first) <= second->physical);
}

void mlx5sim_watch_fetches(Mlx5sim *dev)
{
    Adapter *adapter = dev->fn->adapter;

    if (!adapter->fetches) {
        adapter->fetches = g_new0(Fetches, 1);
        adapter->fetches->segments = g_tree_new(compare_places);
        adapter->fetches->ownership_tests =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        adapter->fetches->overlaps = mlx5_overlaps_new();
    }
}

Entry *mlx5_entry_new(Function *fn, const Event *event)
{
    Entry *entry;

    if (!fn->adapter->fetches) {
        return NULL;
    }
    entry = g_rc_box_new0(Entry);
    entry->event = *event;
    entry->event.function = fn->index;
    entry->event.size = MIN(event->size, MAX_ENTRY_SIZE);
    entry->event.bytes = g_memdup2(event->bytes, entry->event.size);
    entry->event.request_size = MIN(event->request_size, MAX_REQUEST_SIZE);
    entry->event.request = g_memdup2(event->request, entry->event.request_size);
    return entry;
}

static void clear_entry(void *opaque)
{
    Entry *entry = opaque;

    g_free(entry->event.bytes);
    g_free((void *)entry->event.request);
}

void mlx5_entry_unref(Entry *entry)
{
    g_rc_box_release_full(entry, clear_entry);
}

static void retire(Fetches *fetches, Segment *segment)
{
    mlx5_overlaps_add(fetches->overlaps, fetches, segment);
    g_tree_remove(fetches->segments, segment);
    g_queue_unlink(&fetches->by_age, &segment->age_link);
    mlx5_entry_unref(segment->entry);
    g_array_unref(segment->reads);
    g_free(segment);
}

static void retire_all(Fetches *fetches)
{
    while (fetches && fetches->by_age.head) {
        retire(fetches, fetches->by_age.head->data);
    }
}

/* Or what a loaded guest does would depend on what ran before it. */
void mlx5_fetches_restart(Fetches *fetches)
{
    retire_all(fetches);
    if (fetches) {
        mlx5_overlaps_drop_ownership_tests(fetches);
        g_hash_table_remove_all(fetches->ownership_tests);
    }
}

void mlx5_fetches_free(Adapter *adapter)
{
    Fetches *fetches = g_steal_pointer(&adapter->fetches);

    retire_all(fetches);
    if (fetches) {
        g_tree_unref(fetches->segments);
        g_hash_table_unref(fetches->ownership_tests);
        g_hash_table_unref(fetches->overlaps);
        g_free(fetches);
    }
}

static void overwrite(Fetches *fetches, uint64_t physical, unsigned size)
{
    Segment written = { .end = size, .physical = physical };
    Segment *segment;

    while ((segment = g_tree_lookup(fetches->segments, &written))) {
        retire(fetches, segment);
    }
}

void mlx5sim_stored(Mlx5sim *dev, uint64_t physical, unsigned size)
{
    if (dev->fn->adapter->fetches) {
        overwrite(dev->fn->adapter->fetches, physical, size);
    }
}

void mlx5_entry_watch(Function *fn, Entry *entry, uint32_t offset,
                      uint32_t size, uint64_t address)
{
    Segment wanted = { entry, offset, offset + size, address };
    Fetches *fetches = fn->adapter->fetches;
    Segment *segment;

    /* Behind an IOMMU, only bytes within one page are sure to be contiguous. */
    if (!entry || wanted.end > entry->event.size ||
        address % PAGE + size > PAGE ||
        !fn->adapter->host->watch(fn->opaque, address, &wanted.physical)) {
        return;
    }
    g_assert(size <= MAX_SEGMENT_SIZE);
    overwrite(fetches, wanted.physical, size);
    if (fetches->by_age.length == MAX_SEGMENTS) {
        retire(fetches, fetches->by_age.head->data);
    }
    segment = g_memdup2(&wanted, sizeof(wanted));
    segment->entry = g_rc_box_acquire(entry);
    segment->reads = g_array_new(false, false, sizeof(Read));
    segment->age_link.data = segment;
    g_queue_push_tail_link(&fetches->by_age, &segment->age_link);
    g_tree_insert(fetches->segments, segment, segment);
}

static bool is_intact(Adapter *adapter, const Segment *segment)
{
    uint32_t size = segment->end - segment->start;
    uint8_t present[MAX_SEGMENT_SIZE];

    adapter->host->peek(adapter->opaque, segment->physical, present, size);
    return !memcmp(present, segment->entry->event.bytes + segment->start, size);
}

/*
 * The instruction that first reads an entry's owner bit is the driver's
 * ownership test.  Its reads of that bit, in any entry, are not fetches.
 */
static bool tests_ownership(Fetches *fetches, Segment *segment, Read read)
{
    unsigned kind = segment->entry->event.kind;

    if ((kind != EVENT_CQE && kind != EVENT_EQE) || read.end <= OWNER_BYTE ||
        read.end - read.start > sizeof(uint32_t)) {
        return false;
    }
    if (!segment->found) {
        segment->found = true;
        g_hash_table_add(fetches->ownership_tests,
                         g_memdup2(&read.pc, sizeof(read.pc)));
    }
    return is_ownership_test(fetches, read.pc);
}

static bool is_first(const Segment *segment, Read read)
{
    for (unsigned i = 0; i < segment->reads->len; i++) {
        if (reads_overlap(g_array_index(segment->reads, Read, i), read)) {
            return false;
        }
    }
    return true;
}

/* The loads of one memcpy(), or of one string instruction, are one read. */
static void record(Segment *segment, Read read, bool copying)
{
    GArray *reads = segment->reads;
    Read *last = reads->len ? &g_array_index(reads, Read, reads->len - 1)
                            : NULL;

    if (last && last->pc == read.pc && (copying || last->end == read.start)) {
        last->start = MIN(last->start, read.start);
        last->end = MAX(last->end, read.end);
    } else if (reads->len < MAX_READS) {
        g_array_append_val(reads, read);
    }
}

/* Bring memory in line with what the rules have made of @entry. */
static void rewrite(Function *fn, const Entry *entry, const uint8_t *old)
{
    for (GList *link = fn->adapter->fetches->by_age.head; link;
         link = link->next) {
        const Segment *segment = link->data;

        for (uint32_t i = segment->start;
             segment->entry == entry && i < segment->end; i++) {
            if (entry->event.bytes[i] != old[i]) {
                mlx5_dma_write(fn, segment->address + (i - segment->start),
                               &entry->event.bytes[i], 1);
            }
        }
    }
}

static void pass_gate(Adapter *adapter, Entry *entry, Read read)
{
    g_autofree uint8_t *old = g_memdup2(entry->event.bytes, entry->event.size);
    Function *fn = adapter->functions[entry->event.function];
    Event event = entry->event;

    event.kind = EVENT_FETCH;
    event.entry = entry->event.kind;
    event.read_start = read.start;
    event.read_end = read.end;
    fault_gate(fn, &event);
    if (memcmp(old, event.bytes, event.size) != 0) {
        rewrite(fn, entry, old);
    }
    fault_gate_end(fn, &event);
}

static void fetch(Adapter *adapter, Segment *segment, Read read, bool copying)
{
    Entry *entry = segment->entry;
    bool first = is_first(segment, read);

    if (!is_intact(adapter, segment)) {
        retire(adapter->fetches, segment);
        return;
    }
    if (!copying && tests_ownership(adapter->fetches, segment, read)) {
        return;
    }
    adapter->fetches->entries_read[entry->event.kind][entry->event.role] +=
        !entry->was_read;
    entry->was_read = true;
    record(segment, read, copying);
    if (first && fault_watches(adapter, EVENT_FETCH)) {
        pass_gate(adapter, entry, read);
    }
}

void mlx5sim_fetched(Mlx5sim *dev, const Mlx5simLoad *load)
{
    Adapter *adapter = dev->fn->adapter;

    for (uint32_t done = 0, size; adapter->fetches && done < load->size;
         done += size) {
        Segment byte = { .end = 1, .physical = load->physical + done };
        Segment *segment = g_tree_lookup(adapter->fetches->segments, &byte);

        size = 1;
        if (segment) {
            uint32_t start = byte.physical - segment->physical + segment->start;

            size = MIN(load->size - done, segment->end - start);
            fetch(adapter, segment, (Read) { load->pc, start, start + size },
                  load->copying);
        }
    }
}

GArray *mlx5sim_fetch_counts(Mlx5sim *dev)
{
    Adapter *adapter = dev->fn->adapter;
    GArray *list = g_array_new(false, false, sizeof(Mlx5simFetchCount));

    for (unsigned kind = 0; adapter->fetches && kind < EVENT_COUNT; kind++) {
        for (unsigned role = 0; role < ROLE_COUNT; role++) {
            Mlx5simFetchCount row = {
                mlx5_value_name(SET_EVENT, kind),
                mlx5_value_name(SET_ROLE, role),
                adapter->fetches->entries_read[kind][role],
            };

            if (row.count) {
                g_array_append_val(list, row);
            }
        }
    }
    return list;
}
