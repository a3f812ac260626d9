/*
 * Guest memory for unit tests: only the pages that a test asks for exist
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/memory.h"

typedef struct Page {
    uint64_t number;
    uint8_t *bytes; /* NULL until the first write */
} Page;

static void page_free(void *page)
{
    g_free(((Page *)page)->bytes);
    g_free(page);
}

void memory_init(Memory *memory)
{
    memory->pages = g_hash_table_new_full(g_int64_hash, g_int64_equal,
                                          page_free, NULL);
    memory->next = 1ull << 32;
}

void memory_clear(Memory *memory)
{
    g_hash_table_unref(memory->pages);
}

uint64_t memory_grow(Memory *memory, size_t size)
{
    uint64_t address = memory->next;

    memory->next += (pages_for(size) + 1) * GUEST_PAGE;
    memory_map(memory, address, size);
    return address;
}

void memory_map(Memory *memory, uint64_t address, size_t size)
{
    for (size_t i = 0; i < pages_for(address % GUEST_PAGE + size); i++) {
        uint64_t number = address / GUEST_PAGE + i;

        if (!g_hash_table_contains(memory->pages, &number)) {
            Page *page = g_new0(Page, 1);

            page->number = number;
            g_hash_table_add(memory->pages, page);
        }
    }
}

void memory_unmap(Memory *memory, uint64_t address, size_t size)
{
    for (size_t i = 0; i < pages_for(address % GUEST_PAGE + size); i++) {
        uint64_t number = address / GUEST_PAGE + i;

        g_hash_table_remove(memory->pages, &number);
    }
}

bool memory_copy(Memory *memory, uint64_t address, void *data, size_t size,
                 bool write)
{
    for (size_t done = 0, run; done < size; done += run) {
        uint64_t number = (address + done) / GUEST_PAGE;
        size_t offset = (address + done) % GUEST_PAGE;
        Page *page = g_hash_table_lookup(memory->pages, &number);

        if (!page) {
            return false;
        }
        run = MIN(size - done, GUEST_PAGE - offset);
        if (write) {
            page->bytes = page->bytes ?: g_malloc0(GUEST_PAGE);
            memcpy(page->bytes + offset, (uint8_t *)data + done, run);
        } else if (page->bytes) {
            memcpy((uint8_t *)data + done, page->bytes + offset, run);
        } else {
            memset((uint8_t *)data + done, 0, run);
        }
    }
    return true;
}

static int by_number(const void *a, const void *b)
{
    uint64_t first = ((Page *)a)->number, second = ((Page *)b)->number;

    return (first > second) - (first < second);
}

/* For each page: its address, then pairs of a count less one and a byte. */
GBytes *memory_save(Memory *memory)
{
    g_autoptr(GList) pages = g_list_sort(g_hash_table_get_keys(memory->pages),
                                         by_number);
    GByteArray *image = g_byte_array_new();

    for (GList *link = pages; link; link = link->next) {
        uint64_t address = ((Page *)link->data)->number * GUEST_PAGE;
        uint8_t head[8], bytes[GUEST_PAGE];

        wire_store(head, sizeof(head), address);
        g_byte_array_append(image, head, sizeof(head));
        memory_copy(memory, address, bytes, GUEST_PAGE, false);
        for (size_t done = 0; done < GUEST_PAGE;) {
            uint8_t pair[] = { 0, bytes[done++] };

            for (; done < GUEST_PAGE && bytes[done] == pair[1] &&
                   pair[0] < UINT8_MAX; done++) {
                pair[0]++;
            }
            g_byte_array_append(image, pair, sizeof(pair));
        }
    }
    return g_byte_array_free_to_bytes(image);
}

void memory_load(Memory *memory, GBytes *image)
{
    const uint8_t *next = g_bytes_get_data(image, NULL);
    const uint8_t *end = next + g_bytes_get_size(image);

    while (next < end) {
        uint64_t address = wire_load(next, 8);
        uint8_t bytes[GUEST_PAGE];

        next += 8;
        for (size_t done = 0; done < GUEST_PAGE; next += 2) {
            memset(bytes + done, next[1], next[0] + 1);
            done += next[0] + 1;
        }
        memory_map(memory, address, GUEST_PAGE);
        memory_copy(memory, address, bytes, GUEST_PAGE, true);
        memory->next = MAX(memory->next, address + GUEST_PAGE + GUEST_PAGE);
    }
}
