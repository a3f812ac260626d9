/*
 * Hostile mode, seeds, and journals that repeat their injections
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/rig.h"

#define ROUNDS 120

/* What the guest saw, and what the device says it did. */
typedef struct Run {
    GByteArray *seen;
    char *journal;
} Run;

static void run_clear(Run *run)
{
    g_byte_array_unref(run->seen);
    g_free(run->journal);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static void drain_eq(Eq *eq, GByteArray *seen)
{
    while (eq_poll(eq)) {
        g_byte_array_append(seen, eq->entry, ENTRY_SIZE);
    }
    eq_update(eq, true);
}

static void use(Qp *qp, GByteArray *seen)
{
    cq_arm(qp->cq, false);
    ring_nop(&qp->send);
    driver_wait(qp->driver, MILLISECOND);
    while (cq_poll(qp->cq)) {
        g_byte_array_append(seen, qp->cq->entry, ENTRY_SIZE);
    }
    drain_eq(qp->driver->completions, seen);
    drain_eq(qp->driver->events, seen);
}

static Run run_with(uint64_t seed, const char *hostile, const char *rules)
{
    g_autoptr(Rig) rig = rig_open(&(Mlx5simConfig) { .seed = seed });
    Qp *umr = umr_qp_open(rig->driver), *gsi = qp_open(rig->driver, "st=QP1");
    Run run = { g_byte_array_new() };

    rig_add_rules(rig, "%s", rules);
    if (hostile) {
        g_assert_true(mlx5sim_set_hostile(rig->dev, hostile, NULL));
    }
    for (unsigned round = 0; round < ROUNDS; round++) {
        use(umr, run.seen);
        use(gsi, run.seen);
    }
    run.journal = g_strdup(rig->journal->str);
    return run;
}

static bool saw_the_same(Run a, Run b)
{
    return a.seen->len == b.seen->len &&
           !memcmp(a.seen->data, b.seen->data, a.seen->len);
}

static void expect_repeated(Run run)
{
    g_auto(Run) repeat = run_with(999, NULL, run.journal);

    g_assert_cmpstr(run.journal, !=, "");
    g_assert_cmpstr(repeat.journal, ==, run.journal);
    g_assert_true(saw_the_same(run, repeat));
}

COLD_TEST(seed_decides_what_is_forged)
{
    g_auto(Run) honest = run_with(7, NULL, "");
    g_auto(Run) first = run_with(7, "umr", "");
    g_auto(Run) again = run_with(7, "umr", "");
    g_auto(Run) other = run_with(8, "umr", "");

    g_assert_cmpstr(honest.journal, ==, "");
    g_assert_false(saw_the_same(first, honest));
    g_assert_cmpstr(first.journal, ==, again.journal);
    g_assert_true(saw_the_same(first, again));
    g_assert_cmpstr(first.journal, !=, other.journal);
    g_assert_null(strstr(first.journal, "queue=gsi"));
}

/* These seeds draw each forgery several times over. */
COLD_TEST(journal_repeats_hostile_mode)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        g_auto(Run) run = run_with(seed, "umr+gsi", "");

        g_assert_nonnull(strstr(run.journal, "queue=gsi"));
        expect_repeated(run);
    }
}

COLD_TEST(journal_repeats_random_rules)
{
    static const char *const rules[] = {
        "on cqe prob=0.2 do edit qpn=random; on cqe prob=0.2 do emit",
        "on cqe prob=0.3 do hold for=1ms..9ms; on wqe prob=0.1 do drop",
        "a: on wqe nth=9 do fail syndrome=random; on cqe after=a do emit",
        "on cqe prob=0.5 do edit byte_cnt=random delay=0..1ms",
        "on time every=3ms prob=0.5 do emit pages num_pages=random",
        "on eqe prob=0.2 do emit type=random",
        "on eqe type=COMP prob=0.2 do edit type=random",
        "on time every=5ms do emit eqe type=random qp_srq_n=random",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_auto(Run) run = run_with(1, NULL, rules[i]);

        g_test_message("%s", rules[i]);
        expect_repeated(run);
    }
}

COLD_TEST(misspelt_role_is_refused)
{
    g_autoptr(GError) error = NULL;

    g_assert_false(mlx5sim_set_hostile(rig->dev, "umr+kernal", &error));
    g_assert_nonnull(strstr(error->message, "did you mean 'kernel'?"));
}

/* Users keep journals as reproducers, so this sample must never be edited. */
COLD_TEST(stored_journal_still_repeats_itself)
{
    g_autofree char *text = NULL;
    g_auto(Run) run = { };

    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST,
                                                          "samples",
                                                          "journal-1.rules",
                                                          NULL),
                                      &text, NULL, NULL));
    run = run_with(0, NULL, text);
    g_assert_cmpstr(run.journal, ==, strchr(text, '\n') + 1);
}
