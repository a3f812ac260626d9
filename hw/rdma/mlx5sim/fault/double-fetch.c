/*
 * From the loads of an entry to the fields that were read twice
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "fault/double-fetch.h"

/* A compiler copies a structure in words of at least this size. */
#define COPY_WORD 8

/* Compared as bytes, so it has no padding. */
typedef struct Overlap {
    uint64_t first_pc;
    uint64_t second_pc;
    uint32_t kind;
    uint32_t role;
    int32_t variant;
    uint32_t opcode; /* of a reply's command */
    /* The bytes read twice; none if either read was part of a whole copy. */
    uint32_t start;
    uint32_t end;
} Overlap;

static guint hash_overlap(const void *opaque)
{
    const Overlap *overlap = opaque;

    return (overlap->first_pc * 31 + overlap->second_pc) * 31 + overlap->start;
}

static int compare_overlaps(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Overlap));
}

static gboolean equal_overlaps(const void *a, const void *b)
{
    return !compare_overlaps(a, b);
}

GHashTable *mlx5_overlaps_new(void)
{
    return g_hash_table_new_full(hash_overlap, equal_overlaps, g_free, NULL);
}

static Read read_at(const Segment *segment, unsigned index)
{
    return g_array_index(segment->reads, Read, index);
}

static bool is_word(Read read)
{
    return read.end - read.start >= COPY_WORD;
}

/* Where the words from @first on have taken each byte once; or else 0. */
static unsigned end_of_copy(const Segment *segment, unsigned first)
{
    uint32_t left = segment->end - segment->start;

    for (unsigned i = first; i < segment->reads->len; i++) {
        Read read = read_at(segment, i);

        for (unsigned earlier = first; earlier < i; earlier++) {
            if (is_word(read) && is_word(read_at(segment, earlier)) &&
                reads_overlap(read, read_at(segment, earlier))) {
                return 0;
            }
        }
        left -= is_word(read) ? read.end - read.start : 0;
        if (!left) {
            return i + 1;
        }
    }
    return 0;
}

/* For each read, the instruction that began its copy of the whole; or 0. */
static uint64_t *find_copies(const Segment *segment)
{
    uint64_t *copies = g_new0(uint64_t, segment->reads->len);

    for (unsigned first = 0; first < segment->reads->len; first++) {
        unsigned end = is_word(read_at(segment, first)) && !copies[first]
                       ? end_of_copy(segment, first) : 0;

        for (unsigned i = first; i < end; i++) {
            if (is_word(read_at(segment, i))) {
                copies[i] = read_at(segment, first).pc;
            }
        }
    }
    return copies;
}

static void add_overlap(GHashTable *overlaps, const Overlap *overlap)
{
    if (g_hash_table_size(overlaps) < MLX5SIM_MAX_DOUBLE_FETCHES &&
        !g_hash_table_contains(overlaps, overlap)) {
        g_hash_table_add(overlaps, g_memdup2(overlap, sizeof(*overlap)));
    }
}

/* Each read is paired with the first that had its bytes, and with any copy. */
void mlx5_overlaps_add(GHashTable *overlaps, const Fetches *fetches,
                       const Segment *segment)
{
    const Event *event = &segment->entry->event;
    g_autofree uint64_t *copies = find_copies(segment);

    for (unsigned second = 1; second < segment->reads->len; second++) {
        Read b = read_at(segment, second), paired = { };

        for (unsigned first = 0; first < second; first++) {
            Read a = read_at(segment, first);
            Overlap overlap = {
                copies[first] ?: a.pc, copies[second] ?: b.pc, event->kind,
                event->role,
            };
            Read both = { 0, MAX(a.start, b.start), MIN(a.end, b.end) };

            if (!reads_overlap(a, b) || is_ownership_test(fetches, a.pc)) {
                continue;
            }
            if (!copies[first] && !copies[second]) {
                if (both.start >= paired.start && both.end <= paired.end) {
                    continue;
                }
                paired = both;
                overlap.variant = event->variant;
                overlap.opcode = event->request
                                 ? GET(mbox_in, opcode, event->request) : 0;
                overlap.start = both.start;
                overlap.end = both.end;
            }
            add_overlap(overlaps, &overlap);
        }
    }
}

static GArray *fields_of(const Overlap *overlap)
{
    GArray *fields = g_array_new(false, false, sizeof(Mlx5simNamedField));
    const CommandLayout *command = mlx5_command_layout(overlap->opcode);

    mlx5_fields(entry_format(overlap->kind), overlap->variant, fields);
    if (overlap->kind == EVENT_REPLY && command) {
        mlx5_fields(command->out, overlap->variant, fields);
    }
    return fields;
}

static bool contains(Mlx5simField outer, Mlx5simField inner)
{
    return inner.bit >= outer.bit &&
           inner.bit + inner.width <= outer.bit + outer.width;
}

/* Whether another field within @bits covers field @index, as an alias does. */
static bool is_hidden(GArray *fields, unsigned index, Mlx5simField bits)
{
    Mlx5simField field = g_array_index(fields, Mlx5simNamedField, index).field;

    for (unsigned i = 0; i < fields->len; i++) {
        Mlx5simField other = g_array_index(fields, Mlx5simNamedField, i).field;

        if (contains(bits, other) && contains(other, field) &&
            (i < index || other.width > field.width)) {
            return true;
        }
    }
    return false;
}

/* The fields within the bytes; or else the one around them, or byte[N]. */
static GPtrArray *field_names(const Overlap *overlap)
{
    Mlx5simField bits = {
        overlap->start * 8, (overlap->end - overlap->start) * 8
    };
    g_autoptr(GArray) fields = fields_of(overlap);
    g_autofree char *unnamed = g_strdup_printf("byte[%u]", overlap->start);
    const char *around = NULL;
    GPtrArray *names = g_ptr_array_new();

    for (unsigned i = 0; i < fields->len; i++) {
        const Mlx5simNamedField *each =
            &g_array_index(fields, Mlx5simNamedField, i);

        if (contains(bits, each->field) && !is_hidden(fields, i, bits)) {
            g_ptr_array_add(names, (void *)each->name);
        } else if (!around && contains(each->field, bits)) {
            around = each->name;
        }
    }
    if (!names->len) {
        g_ptr_array_add(names, (void *)(around ?: g_intern_string(unnamed)));
    }
    return names;
}

static void list_once(GArray *list, GHashTable *listed, const Overlap *overlap,
                      const char *field)
{
    Mlx5simDoubleFetch found = {
        mlx5_value_name(SET_EVENT, overlap->kind),
        mlx5_value_name(SET_ROLE, overlap->role),
        field, overlap->first_pc, overlap->second_pc,
    };

    if (g_hash_table_add(listed, g_bytes_new(&found, sizeof(found)))) {
        g_array_append_val(list, found);
    }
}

/* A read may have been recorded before it was known as an ownership test. */
static gboolean has_ownership_test(void *key, void *unused, void *fetches)
{
    const Overlap *overlap = key;

    return is_ownership_test(fetches, overlap->first_pc) ||
           is_ownership_test(fetches, overlap->second_pc);
}

void mlx5_overlaps_drop_ownership_tests(Fetches *fetches)
{
    g_hash_table_foreach_remove(fetches->overlaps, has_ownership_test, fetches);
}

static void describe(GArray *list, GHashTable *listed, const Overlap *overlap)
{
    g_autoptr(GPtrArray) names = NULL;

    if (!overlap->end) {
        list_once(list, listed, overlap, NULL);
        return;
    }
    names = field_names(overlap);
    for (unsigned i = 0; i < names->len; i++) {
        if (strcmp(names->pdata[i], "owner") != 0) {
            list_once(list, listed, overlap, names->pdata[i]);
        }
    }
}

GArray *mlx5sim_double_fetches(Mlx5sim *dev)
{
    Adapter *adapter = dev->fn->adapter;
    GArray *list = g_array_new(false, false, sizeof(Mlx5simDoubleFetch));
    const Fetches *fetches = adapter->fetches;
    g_autoptr(GHashTable) live = mlx5_overlaps_new();
    g_autoptr(GHashTable) listed =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                              (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GList) all = NULL;

    if (!fetches) {
        return list;
    }
    for (GList *link = fetches->by_age.head; link; link = link->next) {
        mlx5_overlaps_add(live, fetches, link->data);
    }
    all = g_list_sort(g_list_concat(g_hash_table_get_keys(fetches->overlaps),
                                    g_hash_table_get_keys(live)),
                      compare_overlaps);
    for (GList *link = all; link; link = link->next) {
        if (!has_ownership_test(link->data, NULL, adapter->fetches)) {
            describe(list, listed, link->data);
        }
    }
    return list;
}
