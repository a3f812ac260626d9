/*
 * Making a new rules file from old ones
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>
#include <string.h>
#include "mlx5sim/fault.h"
#include "draft.h"
#include "mutator.h"

#define MAX_ARGUMENTS 16
#define MAX_REPEATS 8
#define MAX_TRIES 100
#define FRESH_START_ODDS 4

struct Mutator {
    GRand *random;
    /* Lists of Draft.  A list's share does not grow with its length. */
    GPtrArray *menu;
    Dictionary *seen;
    GPtrArray *untried; /* of Draft: each failure that the menu has, alone */
};

typedef struct Job {
    Mutator *mutator;
    GRand *random;
    GPtrArray *rules;
    GBytes *other; /* an input to splice from */
    const Draft *original; /* of the rule that is being changed */
} Job;

static GPtrArray *new_list(void)
{
    return g_ptr_array_new_with_free_func(mlx5sim_rule_words_free);
}

static GPtrArray *read_rules(GBytes *input)
{
    size_t size;
    const char *text = g_bytes_get_data(input, &size);

    return mlx5sim_rules_split("", size ? text : "", size, NULL) ?: new_list();
}

static char *write_rules(GPtrArray *rules)
{
    GString *text = g_string_new(MLX5SIM_RULES_HEADER "\n");

    for (unsigned i = 0; i < rules->len; i++) {
        g_autofree char *line = mlx5sim_rule_join(rules->pdata[i]);

        g_string_append_printf(text, "%s\n", line);
    }
    return g_string_free(text, false);
}

static void set_number(GPtrArray *words, const char *key, unsigned number)
{
    words_set(words, key, g_strdup_printf("%u", number));
}

static unsigned nth_of(const Draft *rule)
{
    uint64_t nth = g_ascii_strtoull(words_get(rule->conditions, "nth") ?: "1",
                                    NULL, 10);

    return CLAMP(nth, 1, UINT16_MAX);
}

/* Whether a condition says when a rule fires, and not on which events. */
static bool is_timing(const char *word)
{
    static const char *const keys[] = {
        "nth=", "count=", "after=", "at=", "every=",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (g_str_has_prefix(word, keys[i])) {
            return true;
        }
    }
    return false;
}

static bool has_subject_of(const Draft *a, const Draft *b)
{
    for (unsigned i = 0; i < b->conditions->len; i++) {
        const char *word = b->conditions->pdata[i];

        if (!is_timing(word) &&
            !g_ptr_array_find_with_equal_func(a->conditions, word, g_str_equal,
                                              NULL)) {
            return false;
        }
    }
    return true;
}

static bool same_event(const Draft *a, const Draft *b)
{
    return !strcmp(a->event, b->event) && has_subject_of(a, b) &&
           has_subject_of(b, a);
}

static void pick_timing(Job *job, Draft *rule, unsigned highest)
{
    if (!strcmp(rule->event, "time")) {
        words_set(rule->conditions, "at", pick_time(job->random));
    } else {
        set_number(rule->conditions, "nth", 1 + below(job->random, highest));
    }
}

/* Changes to one rule */

static void change_timing(Job *job, Draft *rule)
{
    unsigned highest = 2;

    for (unsigned i = 0; i < job->mutator->menu->len; i++) {
        GPtrArray *choices = job->mutator->menu->pdata[i];

        for (unsigned j = 0; j < choices->len; j++) {
            if (same_event(rule, choices->pdata[j])) {
                highest = nth_of(choices->pdata[j]);
            }
        }
    }
    pick_timing(job, rule, highest);
}

static void change_count(Job *job, Draft *rule)
{
    if (!strcmp(rule->event, "time")) {
        words_set(rule->conditions, "every", g_strdup("100us"));
    }
    set_number(rule->conditions, "count", 1 + below(job->random, MAX_REPEATS));
}

static void add_assignment(Job *job, Draft *rule)
{
    draft_add_assignment(rule, job->mutator->seen, job->random);
}

static void change_argument(Job *job, Draft *rule)
{
    draft_change_argument(rule, job->mutator->seen, job->random);
}

static void remove_argument(Job *job, Draft *rule)
{
    if (rule->arguments->len) {
        g_ptr_array_remove_index(rule->arguments,
                                 below(job->random, rule->arguments->len));
    }
}

static void change_delay(Job *job, Draft *rule)
{
    draft_change_delay(rule, job->random);
}

static void change_message(Job *job, Draft *rule)
{
    draft_change_message(rule, job->random);
}

static gboolean is_named(const void *rule, const void *name)
{
    return !g_strcmp0(((const Draft *)rule)->name, name);
}

static char *unused_name(GPtrArray *rules)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("r%u", number);

        if (!g_ptr_array_find_with_equal_func(rules, name, is_named, NULL)) {
            return g_steal_pointer(&name);
        }
    }
}

/* Makes @rule wait for another, which is the same order in every boot. */
static void chain(Job *job, Draft *rule)
{
    Draft *first = ONE_FROM(job->random, job->rules);

    if (first == job->original) {
        return;
    }
    if (!first->name) {
        first->name = unused_name(job->rules);
    }
    if (!strcmp(rule->action, "hold")) {
        words_set(rule->arguments, "until", g_strdup(first->name));
    } else {
        words_set(rule->conditions, "after", g_strdup(first->name));
        pick_timing(job, rule, 2);
    }
}

static void (*const rule_changes[])(Job *job, Draft *rule) = {
    add_assignment, add_assignment, add_assignment, add_assignment,
    change_argument, change_argument, change_argument, change_argument,
    remove_argument, change_timing, change_timing, change_count, change_delay,
    change_message, chain,
};

/* Changes to the list.  Each returns whether it has made one. */

/* Takes @rule. */
static bool insert(Job *job, Draft *rule)
{
    if (job->rules->len >= MUTATOR_MAX_RULES || !draft_is_valid(rule)) {
        mlx5sim_rule_words_free(rule);
        return false;
    }
    g_ptr_array_insert(job->rules, below(job->random, job->rules->len + 1),
                       rule);
    return true;
}

static Draft *pick_from_menu(Job *job)
{
    GPtrArray *choices = ONE_FROM(job->random, job->mutator->menu);

    return draft_copy(ONE_FROM(job->random, choices));
}

static bool finish_and_insert(Job *job, Draft *rule)
{
    if (!strcmp(rule->action, "emit trace") && one_in(job->random, 2)) {
        change_message(job, rule);
    }
    /* An event's other fields have names only once it has a type. */
    if (!strcmp(rule->action, "emit eqe") &&
        !words_get(rule->arguments, "type")) {
        g_autoptr(GPtrArray) types = mlx5sim_value_names("EQE");

        words_set(rule->arguments, "type",
                  g_strdup(ONE_FROM(job->random, types)));
    }
    if (!strcmp(rule->action, "emit eqe") && !one_in(job->random, 4)) {
        draft_name_an_object(rule, job->mutator->seen, job->random);
    }
    for (unsigned left = below(job->random, 4); left; left--) {
        add_assignment(job, rule);
    }
    if (!strcmp(rule->action, "hold") || one_in(job->random, 8)) {
        change_delay(job, rule);
    }
    return insert(job, rule);
}

/* A held CPU leaves a window open, and this is what happens in it. */
static void add_at_same_place(Job *job, const Draft *hold)
{
    for (int try = 0; try < MAX_TRIES; try++) {
        Draft *rule = pick_from_menu(job);

        if (!strcmp(rule->event, "code") && strcmp(rule->action, "hold") != 0) {
            words_set(rule->conditions, "symbol",
                      g_strdup(words_get(hold->conditions, "symbol")));
            set_number(rule->conditions, "nth", nth_of(hold));
            finish_and_insert(job, rule);
            return;
        }
        mlx5sim_rule_words_free(rule);
    }
}

static bool add_rule(Job *job)
{
    Draft *rule = pick_from_menu(job);

    pick_timing(job, rule, nth_of(rule));
    if (!finish_and_insert(job, rule)) {
        return false;
    }
    if (!strcmp(rule->event, "code") && !strcmp(rule->action, "hold") &&
        !one_in(job->random, 4)) {
        add_at_same_place(job, rule);
    }
    return true;
}

static bool change_rule(Job *job)
{
    void **place = &ONE_FROM(job->random, job->rules);
    g_autoptr(Mlx5simRuleWords) rule = draft_copy(*place);

    job->original = *place;
    ONE_OF(job->random, rule_changes)(job, rule);
    if (rule->arguments->len > MAX_ARGUMENTS || !draft_is_valid(rule)) {
        return false;
    }
    mlx5sim_rule_words_free(*place);
    *place = g_steal_pointer(&rule);
    return true;
}

static bool repeat_rule(Job *job)
{
    Draft *rule = draft_copy(ONE_FROM(job->random, job->rules));

    if (words_get(rule->conditions, "nth")) {
        set_number(rule->conditions, "nth",
                   nth_of(rule) + below(job->random, 3));
    }
    return insert(job, rule);
}

static bool splice_rule(Job *job)
{
    g_autoptr(GPtrArray) others = read_rules(job->other);

    return others->len &&
           insert(job, draft_copy(ONE_FROM(job->random, others)));
}

static bool remove_rule(Job *job)
{
    g_ptr_array_remove_index(job->rules, below(job->random, job->rules->len));
    return true;
}

static bool (*const list_changes[])(Job *job) = {
    change_rule, change_rule, change_rule, change_rule, change_rule,
    add_rule, add_rule, add_rule, repeat_rule, splice_rule, remove_rule,
};

/* Each error path takes one exact failure, which chance is slow to find. */
static char *next_untried(Mutator *mutator)
{
    g_autoptr(GPtrArray) rules = new_list();

    g_ptr_array_add(rules, g_ptr_array_steal_index_fast(
        mutator->untried, below(mutator->random, mutator->untried->len)));
    return write_rules(rules);
}

char *mutator_mutate(Mutator *mutator, GBytes *input, GBytes *other)
{
    g_autoptr(GPtrArray) rules = NULL;
    Job job = { mutator, mutator->random, .other = other };
    unsigned left = 1 + below(job.random, 1 << below(job.random, 4));

    if (mutator->untried->len && one_in(job.random, 2)) {
        return next_untried(mutator);
    }
    /* An old lie often ends the run before a new one can be told. */
    job.rules = rules = one_in(job.random, FRESH_START_ODDS)
                        ? new_list() : read_rules(input);
    for (int try = 0; try < MAX_TRIES && (left || !rules->len); try++) {
        bool changed = rules->len ? ONE_OF(job.random, list_changes)(&job)
                                  : add_rule(&job);

        left -= changed && left;
    }
    return write_rules(rules);
}

/* Returns whether the result is valid. */
static bool omit_argument(Draft *rule, unsigned index)
{
    g_ptr_array_remove_index(rule->arguments, index);
    return draft_is_valid(rule);
}

char *mutator_omit(GBytes *input, unsigned index)
{
    g_autoptr(GPtrArray) rules = read_rules(input);

    if (index < rules->len) {
        g_ptr_array_remove_index(rules, index);
        return write_rules(rules);
    }
    index -= rules->len;
    for (unsigned i = 0; i < rules->len; i++) {
        Draft *rule = rules->pdata[i];

        if (index < rule->arguments->len) {
            if (!omit_argument(rule, index)) {
                g_ptr_array_remove_index(rules, i);
            }
            return write_rules(rules);
        }
        index -= rule->arguments->len;
    }
    return NULL;
}

static gboolean is_for_same_event(const void *a, const void *b)
{
    return same_event(a, b);
}

static void add_untried(Mutator *mutator, const Draft *start)
{
    if (strcmp(start->action, "fail") != 0 ||
        g_ptr_array_find_with_equal_func(mutator->untried, start,
                                         is_for_same_event, NULL)) {
        return;
    }
    for (unsigned nth = 1; nth <= nth_of(start); nth++) {
        Draft *rule = draft_copy(start);

        set_number(rule->conditions, "nth", nth);
        g_ptr_array_add(mutator->untried, rule);
    }
}

static bool add_choice(Mutator *mutator, const char *line, GError **error)
{
    bool joins = *line == '|' && mutator->menu->len;
    GError *refusal = NULL;
    Draft *start = draft_parse(line + joins, &refusal);

    if (refusal) {
        g_propagate_prefixed_error(error, refusal, "'%s': ", line);
        return false;
    }
    if (start && !joins) {
        g_ptr_array_add(mutator->menu, new_list());
    }
    if (start) {
        g_ptr_array_add(mutator->menu->pdata[mutator->menu->len - 1], start);
        add_untried(mutator, start);
    }
    return true;
}

void mutator_learn(Mutator *mutator, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);

    if (g_strv_length(words) == 2) {
        dictionary_add(mutator->seen, words[0],
                       g_ascii_strtoull(words[1], NULL, 0));
    } else {
        add_choice(mutator, line, NULL);
    }
}

Mutator *mutator_new(const char *menu, uint32_t seed, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(menu, "\n", -1);
    g_autoptr(Mutator) mutator = g_new(Mutator, 1);

    *mutator = (Mutator) {
        g_rand_new_with_seed(seed),
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        dictionary_new(), new_list(),
    };
    for (char **line = lines; *line; line++) {
        if (!add_choice(mutator, *line, error)) {
            return NULL;
        }
    }
    if (!mutator->menu->len) {
        g_set_error(error, MLX5SIM_ERROR, 0, "the menu is empty");
        return NULL;
    }
    return g_steal_pointer(&mutator);
}

void mutator_free(Mutator *mutator)
{
    g_rand_free(mutator->random);
    g_ptr_array_unref(mutator->menu);
    dictionary_free(mutator->seen);
    g_ptr_array_unref(mutator->untried);
    g_free(mutator);
}
