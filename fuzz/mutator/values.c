/*
 * The values that a lie is made of
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include <string.h>
#include "draft.h"

#define MAX_CONVERSIONS 10

/* The driver's names for the numbers of queues and keys: qpn, cqn, mkey... */
bool names_an_object(const Mlx5simNamedField *field)
{
    return field->field.width >= 24 &&
           (g_str_has_suffix(field->name, "n") ||
            g_str_has_suffix(field->name, "key"));
}

static bool counts_something(const Mlx5simNamedField *field)
{
    static const char *const signs[] = { "count", "cnt", "index", "num_" };

    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (strstr(field->name, signs[i])) {
            return true;
        }
    }
    return false;
}

/* A driver branches on these, or uses them to find its own memory. */
unsigned field_weight(const Mlx5simNamedField *field)
{
    return field->field.values ? 6 :
           names_an_object(field) || counts_something(field) ? 3 : 1;
}

static uint64_t largest(unsigned width)
{
    return UINT64_MAX >> (64 - width);
}

uint64_t pick_number(unsigned width, GRand *random)
{
    uint64_t power = 1ull << below(random, width);
    uint64_t half = largest(width) / 2;
    uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    const uint64_t choices[] = {
        0, 1, UINT64_MAX, UINT64_MAX - 1, half, half + 1, power, power - 1,
        power + 1, any % 16, any % 64, any % 256, any,
    };

    return ONE_OF(random, choices) & largest(width);
}

static void add_number(GPtrArray *words, const Mlx5simNamedField *field,
                       const char *op, uint64_t number)
{
    g_ptr_array_add(words,
                    g_strdup_printf("%s%s0x%" PRIx64, field->name, op,
                                    number & largest(field->field.width)));
}

/* Off by a few, by a ring's size, or by one bit. */
static void add_near_miss(const Mlx5simNamedField *field, GPtrArray *words,
                          GRand *random)
{
    static const char *const ops[] = { "+=", "-=", "+=", "-=", "^=" };
    uint64_t distance = one_in(random, 3)
                        ? 1ull << below(random, field->field.width)
                        : 1 + below(random, one_in(random, 2) ? 3 : 12);

    add_number(words, field, ONE_OF(random, ops), distance);
}

/* Such as qp and rq for qp_srq_n. */
static GPtrArray *types_named_by(const Mlx5simNamedField *field)
{
    GPtrArray *types = mlx5sim_value_names("OBJ");

    for (unsigned i = types->len; i--;) {
        if (!strstr(field->name, types->pdata[i])) {
            g_ptr_array_remove_index(types, i);
        }
    }
    return types;
}

/* The neighbours of a live object's number are stale, or another's. */
void add_reference(const Mlx5simNamedField *field, GPtrArray *words,
                   GRand *random)
{
    g_autoptr(GPtrArray) names = types_named_by(field);

    if (!names->len || one_in(random, 2)) {
        g_ptr_array_unref(names);
        names = mlx5sim_value_names(one_in(random, 2) ? "ROLE" : "OBJ");
        g_ptr_array_add(names, (void *)"this");
    }
    g_ptr_array_add(words, g_strdup_printf("%s=@%s", field->name,
                                           (char *)ONE_FROM(random, names)));
    if (one_in(random, 3)) {
        add_number(words, field, one_in(random, 2) ? "+=" : "-=",
                   1 + below(random, 3));
    }
}

/* A driver may compare a big-endian field as it is, and test for "above". */
static bool add_seen(const Mlx5simNamedField *field, GPtrArray *words,
                     const Dictionary *seen, GRand *random)
{
    unsigned width = field->field.width;
    uint64_t value;

    if (!(one_in(random, 4) &&
          dictionary_pick(seen, ANY_FIELD, random, &value)) &&
        !dictionary_pick(seen, field->name, random, &value)) {
        return false;
    }
    if (width > 8 && one_in(random, 8)) {
        value = GUINT32_SWAP_LE_BE(value) >> (width > 16 ? 0 : 16);
    } else if (one_in(random, 8)) {
        value += one_in(random, 2) ? 1 : -1;
    }
    if (value <= largest(width)) {
        add_number(words, field, "=", value);
    }
    return value <= largest(width);
}

void add_value_for(const Mlx5simNamedField *field, GPtrArray *words,
                   const Dictionary *seen, GRand *random)
{
    if (one_in(random, 3) && add_seen(field, words, seen, random)) {
        return;
    }
    if (field->field.values && !one_in(random, 4)) {
        g_autoptr(GPtrArray) names = mlx5sim_value_names(field->field.values);

        g_ptr_array_add(words, g_strjoin("=", field->name,
                                         ONE_FROM(random, names), NULL));
    } else if (field->field.width >= 24 &&
               one_in(random, names_an_object(field) ? 2 : 10)) {
        add_reference(field, words, random);
    } else if (one_in(random, counts_something(field) ? 2 : 4)) {
        add_near_miss(field, words, random);
    } else {
        add_number(words, field, "=", pick_number(field->field.width, random));
    }
}

/* From a few instructions to a millisecond, evenly on a logarithmic scale. */
char *pick_time(GRand *random)
{
    unsigned scale = 64 << below(random, 14);

    return g_strdup_printf("%uns", scale + below(random, scale));
}

/* Long enough for another CPU to do its part in a cold boot too. */
char *pick_cpu_hold(GRand *random)
{
    return g_strdup_printf("%ums", 8 << below(random, 3));
}

/* In quotes, as a rule has it. */
char *pick_trace_text(GRand *random)
{
    static const char *const pieces[] = {
        "%x", "%d", "%u", "%c", "%llx", "%llu", "%s", "%p", "%n", "%%", "%",
        "%08x", "%*d", "%999d", "%.9x", "%l", " ", "text", "\\n",
    };
    GString *text = g_string_new("\"");

    for (unsigned left = below(random, MAX_CONVERSIONS + 1); left; left--) {
        /* A driver refuses a whole text for one strange conversion. */
        g_string_append(text, one_in(random, 4) ? ONE_OF(random, pieces)
                                                : pieces[below(random, 5)]);
    }
    return g_string_free(g_string_append_c(text, '"'), false);
}
