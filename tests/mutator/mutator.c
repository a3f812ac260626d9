/*
 * The fuzzer's mutator, and the rules in parts that it works on
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <glib/gstdio.h>
#include "mlx5sim/rule-words.h"
#include "mutator/afl.h"
#include "mutator/mutator.h"
#include "plugin/calls.h"
#include "plugin/instruction.h"
#include "rig/rig.h"

#define SEED 1

static const char umr_menu[] =
    "on cqe queue=umr nth=6 after=go do edit\n"
    "on cqe queue=umr nth=6 after=go do emit\n"
    "on cqe queue=umr nth=6 after=go do hold\n"
    "on wqe queue=umr nth=6 after=go do fail\n";

static const char mixed_menu[] =
    "on cqe queue=eth-rx nth=4 after=go do emit cqe queue=eth-ico\n"
    "on reply opcode=QUERY_QP nth=1 after=go do edit\n"
    "on reply opcode=ACCESS_REG register_id=PTYS nth=1 after=go do edit\n"
    "on cmd nth=30 after=go do fail\n"
    "on eqe type=CMD nth=3 after=go do edit\n"
    "on time at=0s after=go do emit eqe\n"
    "on time at=0s after=go do emit pages\n"
    "on time at=0s after=go do emit trace\n"
    "on time at=0s after=go do state\n"
    "on trace nth=9 after=go do drop\n";

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new(text, strlen(text));
}

/* Mutates its own outputs, as a campaign does.  Returns them all. */
static char *evolve(const char *menu, unsigned rounds)
{
    g_autoptr(Mutator) mutator = mutator_new(menu, SEED, NULL);
    g_autoptr(GBytes) input = bytes_of("");
    g_autoptr(GBytes) other = bytes_of("not a rule");
    GString *all = g_string_new(NULL);

    for (unsigned round = 0; round < rounds; round++) {
        g_autofree char *text = mutator_mutate(mutator, input, other);
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) rules =
            mlx5sim_rules_split(text, text, strlen(text), &error);

        g_assert_no_error(error);
        g_assert_cmpuint(rules->len, >=, 1);
        g_assert_cmpuint(rules->len, <=, MUTATOR_MAX_RULES);
        g_string_append(all, text);
        g_bytes_unref(other);
        other = input;
        input = bytes_of(round % 16 ? text : "");
    }
    return g_string_free(all, false);
}

static void assert_has(const char *text, const char *pattern)
{
    if (!g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0)) {
        g_error("nothing matches /%s/", pattern);
    }
}

static State *afl_with_menu(const char *menu)
{
    g_autofree char *path = NULL;
    State *state;

    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_file_set_contents(path, menu, -1, NULL);
    g_setenv("MLX5SIM_FUZZ_MENU", path, true);
    state = afl_custom_init(NULL, SEED);
    g_remove(path);
    return state;
}

static char *fresh_mutants(Mutator *mutator, unsigned count)
{
    g_autoptr(GBytes) empty = bytes_of("");
    GString *all = g_string_new(NULL);

    while (count--) {
        g_autofree char *text = mutator_mutate(mutator, empty, empty);

        g_string_append(all, text);
    }
    return g_string_free(all, false);
}

TEST(learnt_values_and_rules_are_used)
{
    g_autoptr(Mutator) mutator = mutator_new(umr_menu, SEED, NULL);
    g_autofree char *all = NULL;

    mutator_learn(mutator, "qpn 0xabcde");
    mutator_learn(mutator, "on no such event do drop");
    mutator_learn(mutator, "on fetch entry=eqe nth=1 after=go do edit type^=1");
    all = fresh_mutants(mutator, 600);
    assert_has(all, " qpn=0xabcde");
    assert_has(all, "^on fetch entry=eqe");
}

TEST(each_failure_is_soon_tried_alone)
{
    g_autoptr(Mutator) mutator = mutator_new("on cmd nth=100 do fail", SEED,
                                             NULL);
    g_autofree char *all = fresh_mutants(mutator, 260);

    for (int nth = 1; nth <= 100; nth++) {
        g_autofree char *alone = g_strdup_printf(
            "format 1\non cmd nth=%d do fail\n(#|\\z)", nth);

        assert_has(all, alone);
    }
}

TEST(lines_that_are_joined_share_one_chance)
{
    g_autoptr(GString) menu = g_string_new("on wqe nth=1 do drop\n"
                                           "on cqe nth=1 do drop\n");
    g_autoptr(Mutator) mutator = NULL;
    g_autofree char *all = NULL;
    g_auto(GStrv) parts = NULL;

    for (int i = 0; i < 100; i++) {
        g_string_append(menu, "|on cqe nth=1 do drop\n");
    }
    mutator = mutator_new(menu->str, SEED, NULL);
    all = fresh_mutants(mutator, 100);
    parts = g_strsplit(all, "on wqe", -1);
    g_assert_cmpuint(g_strv_length(parts), >, 30);
}

TEST(a_lie_is_told_where_a_cpu_is_held)
{
    g_autoptr(GString) menu = g_string_new(NULL);
    g_autoptr(Mutator) mutator = NULL;
    g_autofree char *all = NULL;

    for (int i = 0; i < 200; i++) {
        g_string_append_printf(menu, "on code symbol=f%d nth=500 do %s\n", i,
                               i % 2 ? "hold" : "emit irq");
    }
    mutator = mutator_new(menu->str, SEED, NULL);
    all = fresh_mutants(mutator, 50);
    assert_has(all, "^(on code .*) do hold for=\\d+ms\n\\1 do emit irq");
}

/* In percent of the rules that emit such an event. */
static unsigned share_with(const char *type, const char *pattern)
{
    g_autofree char *menu = g_strconcat("on cmd nth=1 do emit eqe type=", type,
                                        NULL);
    g_autoptr(Mutator) mutator = mutator_new(menu, SEED, NULL);
    g_autofree char *all = fresh_mutants(mutator, 100);
    g_auto(GStrv) rules = g_strsplit(all, "on cmd", -1);
    unsigned found = 0;

    for (char **rule = rules; *rule; rule++) {
        found += g_regex_match_simple(pattern, *rule, 0, 0);
    }
    return found * 100 / MAX(g_strv_length(rules), 1);
}

TEST(most_events_that_can_name_an_object_do)
{
    g_assert_cmpuint(share_with("COMP", "cqn=@"), >, 50);
    g_assert_cmpuint(share_with("PATH_MIG", "queue_type.*qp_srq_n=@"), >, 50);
    g_assert_cmpuint(share_with("PORT_CHANGE", "qp_srq_n=@"), <, 25);
}

TEST(the_newest_open_call_is_found_among_those_of_several_tasks)
{
    calls_begin();
    calls_add(1);
    calls_add(2);
    calls_add(3);
    calls_add(3);
    calls_return(2);
    calls_return(7);
    g_assert_cmpuint(calls_newest(), ==, 3);
    calls_return(3);
    g_assert_cmpuint(calls_newest(), ==, 1);
    for (unsigned address = 1000; address <= 2000; address++) {
        calls_add(address);
    }
    g_assert_cmpuint(calls_newest(), ==, 2000);
    calls_begin();
    g_assert_cmpuint(calls_newest(), ==, 0);
}

static bool compares_with(uint64_t expected, const char *code, size_t size)
{
    Instruction insn = { .size = size };
    uint64_t operand;

    memcpy(insn.code, code, size);
    return is_comparison(&insn, &operand) && operand == expected;
}

#define COMPARES_WITH(value, code) compares_with(value, code, sizeof(code) - 1)

TEST(the_plugin_finds_the_operands_of_comparisons)
{
    g_assert_true(COMPARES_WITH(0x25, "\x3c\x25"));
    g_assert_true(COMPARES_WITH(0x0d, "\x41\x80\x7c\x24\x3f\x0d"));
    g_assert_true(COMPARES_WITH(0x1234, "\x66\x81\x78\x08\x34\x12"));
    g_assert_true(COMPARES_WITH(0x10000, "\x48\x3d\x00\x00\x01\x00"));
    g_assert_true(COMPARES_WITH(0x40, "\xf6\x43\x10\x40"));
    /* An add and a not, which share those opcodes. */
    g_assert_false(COMPARES_WITH(0x08, "\x48\x83\xc4\x08"));
    g_assert_false(COMPARES_WITH(0xd0, "\xf6\xd0"));
}

TEST(every_output_parses_and_waits_for_the_checkpoint)
{
    g_autofree char *all = evolve(mixed_menu, 600);
    g_auto(GStrv) lines = g_strsplit(all, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_assert_true(**line == '#' || !**line || strstr(*line, " after="));
    }
    assert_has(all, "do emit trace \"[^\"]*%llx[^\"]*\" \\w");
    assert_has(all, "do emit eqe.* type=[A-Z]");
}

TEST(each_kind_of_lie_is_told)
{
    static const char *const kinds[] = {
        "do edit.* opcode=REQ_ERR",         /* a named value */
        "do edit.*=0xffffff\\b",            /* a boundary */
        "qpn=@\\w+",                        /* a live queue */
        "qpn=@\\w+ qpn[-+]=",               /* and a stale one */
        "wqe_counter[-+]=(0x)?[123]\\b",    /* near the truth */
        "do emit cqe$",                     /* a duplicate */
        "do hold.* until=r\\d",             /* another order */
        "do edit.* delay=",                 /* after publication */
    };
    g_autofree char *all = evolve(umr_menu, 1500);

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        assert_has(all, kinds[i]);
    }
}

/* Returns many mutants of one input. */
static char *mutants_of(const char *menu, const char *rules)
{
    g_autoptr(Mutator) mutator = mutator_new(menu, SEED, NULL);
    g_autoptr(GBytes) input = bytes_of(rules);
    g_autoptr(GBytes) nothing = bytes_of("");
    GString *all = g_string_new(NULL);

    for (unsigned round = 0; round < 500; round++) {
        g_autofree char *text = mutator_mutate(mutator, input, nothing);

        g_string_append(all, text);
    }
    return g_string_free(all, false);
}

TEST(a_rule_moves_to_any_moment_of_its_event)
{
    g_autofree char *all = mutants_of("on cmd nth=30 after=go do hold",
                                      "on cmd nth=1 after=go do drop");

    assert_has(all, "nth=2\\d\\b.* do drop");
}

TEST(a_chained_rule_has_another_to_wait_for)
{
    g_autofree char *all = mutants_of("on cmd nth=1 after=go do fail",
                                      "on cqe after=go do drop");
    g_auto(GStrv) inputs = g_strsplit(all, "#", -1);
    unsigned chained = 0, orphans = 0;

    for (char **input = inputs; *input; input++) {
        chained += !!strstr(*input, "after=r1");
        orphans += strstr(*input, "after=r1") && !strstr(*input, "r1:");
    }
    /* A later change may still remove the rule that is waited for. */
    g_assert_cmpuint(orphans * 4, <, chained);
}

TEST(afl_trims_all_that_does_not_matter)
{
    static const char input[] = "on cqe do emit cqe qpn=1 sop=NOP\n"
                                "on cqe do drop\n";
    g_autofree char *kept = NULL;
    State *state;
    int steps;

    state = afl_with_menu(umr_menu);
    steps = afl_custom_init_trim(state, input, strlen(input));
    for (int step = 0; step < steps;) {
        char *text;
        size_t size = afl_custom_trim(state, &text);
        bool same_edges = strstr(text, "sop=NOP");

        if (same_edges) {
            g_free(kept);
            kept = g_strndup(text, size);
        }
        step = afl_custom_post_trim(state, same_edges);
    }
    g_assert_cmpstr(strchr(kept, '\n') + 1, ==, "on cqe do emit cqe sop=NOP\n");
    afl_custom_deinit(state);
}

TEST(a_seed_repeats)
{
    g_autofree char *first = evolve(umr_menu, 20);
    g_autofree char *second = evolve(umr_menu, 20);

    g_assert_cmpstr(first, ==, second);
}

TEST(a_wrong_menu_is_refused)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(mutator_new("on cqe do drop\non cqe do flail", SEED, &error));
    assert_has(error->message, "^'on cqe do flail': .*did you mean 'fail'");
    g_assert_null(mutator_new("# nothing\n", SEED, NULL));
}

TEST(omissions_go_from_rules_to_arguments)
{
    static const char *const expected[] = {
        "on cqe do edit sop=NOP\n",
        "on cqe do emit cqe qpn=1\n",
        "on cqe do emit cqe\non cqe do edit sop=NOP\n",
        "on cqe do emit cqe qpn=1\n",
    };
    g_autoptr(GBytes) input = bytes_of("on cqe do emit qpn=1\n"
                                       "on cqe do edit sop=0");

    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autofree char *text = mutator_omit(input, i);

        g_assert_cmpstr(strchr(text, '\n') + 1, ==, expected[i]);
    }
    g_assert_null(mutator_omit(input, G_N_ELEMENTS(expected)));
}

TEST(words_join_to_the_same_rule)
{
    static const char text[] = "do: on time at=1s after=do do emit trace "
                               "\"a \\\" do b\\\\\" 7 lost=1 delay=1ms";
    g_autoptr(GPtrArray) rules = mlx5sim_rules_split("", text, strlen(text),
                                                     NULL);
    const Mlx5simRuleWords *rule = rules->pdata[0];
    g_autofree char *joined = mlx5sim_rule_join(rule);

    g_assert_cmpstr(rule->action, ==, "emit trace");
    g_assert_cmpuint(rule->conditions->len, ==, 2);
    g_assert_cmpuint(rule->arguments->len, ==, 4);
    g_assert_cmpstr(joined, ==, text);
}

static unsigned width_in(const char *rule, const char *name)
{
    g_autoptr(GArray) fields = mlx5sim_rule_fields(rule);

    for (unsigned i = 0; i < fields->len; i++) {
        if (!strcmp(g_array_index(fields, Mlx5simNamedField, i).name, name)) {
            return g_array_index(fields, Mlx5simNamedField, i).field.width;
        }
    }
    return 0;
}

TEST(fields_follow_the_action_and_its_variant)
{
    g_assert_cmpuint(width_in("on cqe do emit", "wqe_counter"), ==, 16);
    g_assert_cmpuint(width_in("on cmd do fail", "syndrome"), ==, 32);
    g_assert_cmpuint(width_in("on cqe do emit pages", "num_pages"), ==, 32);
    g_assert_cmpuint(width_in("on cqe do emit pages", "port"), ==, 0);
    g_assert_cmpuint(width_in("on cqe do drop", "qpn"), ==, 0);
}
