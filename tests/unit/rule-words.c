/*
 * The words that stored rules may use.  More may come, but none may go.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/rig.h"
#include "rig/sample.h"

typedef bool Lookup(const char *group, const char *word);

/* Each line of the sample is a group, and then some of its words. */
static void expect_words(const char *sample, Lookup *exists)
{
    g_autofree char *text = sample_text(sample);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

    g_assert_nonnull(*lines);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);

        for (char **word = words + 1; *word; word++) {
            if (!exists(*words, *word)) {
                g_error("%s no longer has %s", *words, *word);
            }
        }
    }
}

/* Rules may give the number instead, and saved states hold it. */
static bool value_exists(const char *set, const char *word)
{
    g_auto(GStrv) sides = g_strsplit(word, "=", 2);
    uint32_t value;

    return mlx5sim_value_find(set, sides[0], &value) &&
           value == g_ascii_strtoull(sides[1], NULL, 0);
}

static bool field_exists(const char *format, const char *name)
{
    Mlx5simField field;

    return mlx5sim_field_find(format, name, &field);
}

COLD_TEST(values_keep_their_names_and_numbers)
{
    expect_words("values-1.txt", value_exists);
}

COLD_TEST(fields_keep_their_names)
{
    expect_words("fields-1.txt", field_exists);
}

COLD_TEST(every_form_of_rule_still_parses)
{
    g_autofree char *text = sample_text("grammar-1.rules");
    g_autoptr(GArray) rules = NULL;

    rig_add_rules(rig, "%s", text);
    rules = mlx5sim_rules(rig->dev);
    g_assert_cmpuint(rules->len, ==, 28);
}
