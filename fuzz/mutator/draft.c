/*
 * Changes to one rule, which may leave it invalid
 *
 * Nothing here knows which action takes which argument.  The parser does, and
 * the caller drops what it refuses.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include <string.h>
#include "draft.h"

/* An edit must set something, so this completes one that does not yet. */
#define NO_CHANGE " byte[0]+=0"
#define MAX_PARAMETERS 10

static Draft *parse_one(const char *text, GError **error)
{
    g_autoptr(GPtrArray) rules = mlx5sim_rules_split("menu", text, strlen(text),
                                                     error);

    return rules && rules->len == 1 ? g_ptr_array_steal_index(rules, 0) : NULL;
}

Draft *draft_parse(const char *text, GError **error)
{
    g_autofree char *completed = g_strconcat(text, NO_CHANGE, NULL);
    Draft *draft = parse_one(completed, NULL);

    if (!draft) {
        return parse_one(text, error);
    }
    for (unsigned i = draft->arguments->len; i--;) {
        if (!strcmp(draft->arguments->pdata[i], &NO_CHANGE[1])) {
            g_ptr_array_remove_index(draft->arguments, i);
        }
    }
    return draft;
}

static void *copy_word(const void *word, void *unused)
{
    return g_strdup(word);
}

Draft *draft_copy(const Draft *draft)
{
    Draft copy = {
        .name = g_strdup(draft->name),
        .event = g_strdup(draft->event),
        .conditions = g_ptr_array_copy(draft->conditions, copy_word, NULL),
        .action = g_strdup(draft->action),
        .arguments = g_ptr_array_copy(draft->arguments, copy_word, NULL),
    };

    return g_memdup2(&copy, sizeof(copy));
}

bool draft_is_valid(const Draft *draft)
{
    g_autofree char *text = mlx5sim_rule_join(draft);
    g_autoptr(Mlx5simRuleWords) parsed = parse_one(text, NULL);

    return parsed != NULL;
}

static gboolean has_key(const void *word, const void *key)
{
    return g_str_has_prefix(word, key) && ((char *)word)[strlen(key)] == '=';
}

const char *words_get(GPtrArray *words, const char *key)
{
    unsigned index;

    return g_ptr_array_find_with_equal_func(words, key, has_key, &index)
           ? (char *)words->pdata[index] + strlen(key) + 1 : NULL;
}

void words_set(GPtrArray *words, const char *key, char *value)
{
    unsigned index;

    if (g_ptr_array_find_with_equal_func(words, key, has_key, &index)) {
        g_ptr_array_remove_index(words, index);
    }
    if (value) {
        g_ptr_array_add(words, g_strjoin("=", key, value, NULL));
        g_free(value);
    }
}

static GArray *fields_of(const Draft *draft)
{
    g_autofree char *text = mlx5sim_rule_join(draft);
    g_autofree char *completed = g_strconcat(text, NO_CHANGE, NULL);

    return mlx5sim_rule_fields(completed);
}

static const Mlx5simNamedField *pick_field(GArray *fields, GRand *random)
{
    const Mlx5simNamedField *picked = NULL;
    unsigned total = 0;

    for (unsigned i = 0; i < fields->len; i++) {
        const Mlx5simNamedField *field =
            &g_array_index(fields, Mlx5simNamedField, i);

        total += field_weight(field);
        if (below(random, total) < field_weight(field)) {
            picked = field;
        }
    }
    return picked;
}

/* A driver also reads what the device never sets, and so has no name here. */
static void add_raw_assignment(Draft *draft, GArray *fields,
                               const Dictionary *seen, GRand *random)
{
    unsigned width = one_in(random, 2) ? 8 : 32, end = width;
    g_autofree char *name = NULL;

    for (unsigned i = 0; i < fields->len; i++) {
        Mlx5simField field = g_array_index(fields, Mlx5simNamedField, i).field;

        end = MAX(end, field.bit + field.width);
    }
    name = g_strdup_printf("%s[%u]", width == 8 ? "byte" : "dword",
                           below(random, end / width));
    add_value_for(&(Mlx5simNamedField) { name, { .width = width } },
                  draft->arguments, seen, random);
}

void draft_add_assignment(Draft *draft, const Dictionary *seen, GRand *random)
{
    g_autoptr(GArray) fields = fields_of(draft);

    if (fields->len && one_in(random, 8)) {
        add_raw_assignment(draft, fields, seen, random);
    } else if (fields->len) {
        add_value_for(pick_field(fields, random), draft->arguments, seen,
                      random);
    }
}

/* A driver drops an event at once unless it is about one of its objects. */
void draft_name_an_object(Draft *draft, const Dictionary *seen, GRand *random)
{
    g_autoptr(GArray) fields = fields_of(draft);
    const Mlx5simNamedField *list = (void *)fields->data;
    unsigned data = 0;

    /* Its type's own fields follow the owner bit, and then those of a QP's. */
    while (data < fields->len && strcmp(list[data++].name, "owner") != 0) {
        continue;
    }
    if (data + 1 >= fields->len) {
        return;
    }
    if (names_an_object(&list[data])) {
        add_reference(&list[data], draft->arguments, random);
    } else if (list[data].field.values && names_an_object(&list[data + 1])) {
        /* Several kinds share the number's field, and the first says which. */
        add_value_for(&list[data], draft->arguments, seen, random);
        add_reference(&list[data + 1], draft->arguments, random);
    }
}

/* Gives an assignment's field a new value; any other argument just goes. */
void draft_change_argument(Draft *draft, const Dictionary *seen, GRand *random)
{
    g_autofree char *old = NULL;
    g_autoptr(GArray) fields = NULL;

    if (!draft->arguments->len) {
        return;
    }
    old = g_ptr_array_steal_index(draft->arguments,
                                  below(random, draft->arguments->len));
    old[strcspn(old, "+-^=")] = '\0';
    if (strchr(old, '[')) {
        add_value_for(&(Mlx5simNamedField) {
            old, { .width = g_str_has_prefix(old, "byte") ? 8 : 32 }
        }, draft->arguments, seen, random);
        return;
    }
    fields = fields_of(draft);
    for (unsigned i = 0; i < fields->len; i++) {
        const Mlx5simNamedField *field =
            &g_array_index(fields, Mlx5simNamedField, i);

        if (!strcmp(field->name, old)) {
            add_value_for(field, draft->arguments, seen, random);
            return;
        }
    }
}

/* A delayed edit rewrites an entry that the driver can already see. */
void draft_change_delay(Draft *draft, GRand *random)
{
    bool holds = !strcmp(draft->action, "hold");

    words_set(draft->arguments, holds ? "for" : "delay",
              holds && !strcmp(draft->event, "code") ? pick_cpu_hold(random)
                                                     : pick_time(random));
}

/* A trace message, whose parameters need not suit it. */
void draft_change_message(Draft *draft, GRand *random)
{
    g_ptr_array_set_size(draft->arguments, 0);
    g_ptr_array_add(draft->arguments, pick_trace_text(random));
    for (unsigned left = below(random, MAX_PARAMETERS + 1); left; left--) {
        g_ptr_array_add(draft->arguments,
                        g_strdup_printf("0x%" PRIx64, pick_number(32, random)));
    }
}
