/*
 * Finding double fetches, and changing an entry between two reads
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driver/tracer.h"
#include "mlx5sim/cpu.h"
#include "rig/rig.h"

/* Bytes of a CQE. */
#define BYTE_CNT 44
#define SOP_QPN 56
#define WQE_COUNTER 60
#define OP_OWN 63

#define OWNERSHIP_TEST 100
#define INLINE_OUTPUT 32 /* in a command's descriptor */

static void load(Rig *rig, uint64_t pc, uint64_t address, unsigned size)
{
    mlx5sim_fetched(rig->dev,
                    &(Mlx5simLoad) { address + PHYSICAL_OFFSET, size, pc });
}

static void copy(Rig *rig, uint64_t pc, uint64_t address, unsigned size)
{
    for (unsigned done = 0; done < size; done += 8) {
        mlx5sim_fetched(rig->dev, &(Mlx5simLoad) {
            address + MIN(done, size - 8) + PHYSICAL_OFFSET, 8, pc, true
        });
    }
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* @wanted is sorted, and has "ENTRY FIELD FIRST SECOND" for each. */
static void expect_twice(Rig *rig, const char *wanted)
{
    g_autoptr(GArray) found = mlx5sim_double_fetches(rig->dev);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = NULL;

    for (unsigned i = 0; i < found->len; i++) {
        const Mlx5simDoubleFetch *each =
            &g_array_index(found, Mlx5simDoubleFetch, i);

        g_ptr_array_add(lines, g_strdup_printf("%s %s %u %u", each->entry,
                                               each->field ?: "copy",
                                               (unsigned)each->first_pc,
                                               (unsigned)each->second_pc));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    text = g_strjoinv("; ", (char **)lines->pdata);
    g_assert_cmpstr(text, ==, wanted);
}

/* Complete a NOP, and return its CQE once an ownership test has found it. */
static uint64_t next_cqe(Rig *rig, Qp *qp)
{
    uint64_t cqe = qp->cq->address +
                   qp->cq->consumer % (1u << qp->cq->log_size) * ENTRY_SIZE;

    mlx5sim_watch_fetches(rig->dev);
    ring_nop(&qp->send);
    g_assert_true(cq_poll(qp->cq));
    load(rig, OWNERSHIP_TEST, cqe + OP_OWN, 1);
    return cqe;
}

TEST(the_ownership_test_is_no_read)
{
    Qp *qp = umr_qp_open(driver);
    uint64_t cqe = next_cqe(rig, qp);
    g_autoptr(GArray) none = mlx5sim_fetch_counts(rig->dev);
    g_autoptr(GArray) one = NULL;

    load(rig, 1, cqe + OP_OWN, 1);
    load(rig, 2, cqe + SOP_QPN, 4);
    load(rig, OWNERSHIP_TEST, cqe + OP_OWN, 1);
    expect_twice(rig, "");
    one = mlx5sim_fetch_counts(rig->dev);
    g_assert_cmpuint(none->len, ==, 0);
    g_assert_cmpuint(one->len, ==, 1);
    g_assert_cmpstr(g_array_index(one, Mlx5simFetchCount, 0).role, ==, "umr");
    g_assert_cmpuint(g_array_index(one, Mlx5simFetchCount, 0).count, ==, 1);

    load(rig, 3, cqe + OP_OWN, 1);
    expect_twice(rig, "cqe format 1 3; cqe opcode 1 3; cqe solicited 1 3");
}

TEST(a_test_that_first_only_peeks_is_known_later)
{
    Qp *qp = umr_qp_open(driver);
    uint64_t cqe = next_cqe(rig, qp);

    load(rig, 7, cqe + OP_OWN, 1);
    load(rig, 1, cqe + OP_OWN, 1);
    mlx5sim_stored(rig->dev, cqe + PHYSICAL_OFFSET, 1);
    ring_nop(&qp->send);
    load(rig, 7, cqe + ENTRY_SIZE + OP_OWN, 1);
    expect_twice(rig, "");
}

TEST(a_loaded_state_learns_its_ownership_tests_anew)
{
    Qp *qp = umr_qp_open(driver);
    uint64_t cqe = next_cqe(rig, qp);
    g_autoptr(GBytes) state = NULL;

    load(rig, 7, cqe + OP_OWN, 1);
    load(rig, 1, cqe + OP_OWN, 1);
    ring_nop(&qp->send);
    g_assert_true(cq_poll(qp->cq));
    load(rig, 7, cqe + ENTRY_SIZE + OP_OWN, 1);
    state = mlx5sim_save(rig->dev);
    g_assert_true(mlx5sim_load(rig->dev, state, NULL));
    expect_twice(rig, "");

    cqe = next_cqe(rig, qp);
    load(rig, 7, cqe + OP_OWN, 1);
    load(rig, 2, cqe + OP_OWN, 1);
    expect_twice(rig, "cqe format 7 2; cqe opcode 7 2; cqe solicited 7 2");
}

TEST(fields_are_named_without_their_aliases)
{
    uint64_t cqe = next_cqe(rig, umr_qp_open(driver));

    load(rig, 1, cqe + SOP_QPN, 4);
    load(rig, 2, cqe + SOP_QPN, 1);
    load(rig, 3, cqe + BYTE_CNT, 4);
    load(rig, 4, cqe + BYTE_CNT, 4);
    load(rig, 5, cqe + SOP_QPN + 3, 1);
    load(rig, 6, cqe, 1);
    load(rig, 6, cqe, 1);
    expect_twice(rig, "cqe byte[0] 6 6; cqe byte_cnt 3 4; cqe qpn 1 5; "
                 "cqe sop 1 2");
}

TEST(a_copy_of_the_whole_entry_is_listed_apart)
{
    Qp *qp = umr_qp_open(driver);
    uint64_t cqe = next_cqe(rig, qp);

    load(rig, 1, cqe + WQE_COUNTER, 2);
    for (uint64_t word = 0; word < 8; word++) {
        load(rig, 10 + word, cqe + (word ^ 1) * 8, 8);
    }
    expect_twice(rig, "cqe copy 1 10");

    /* A part is no such copy, though memcpy() reads its middle twice. */
    cqe = next_cqe(rig, qp);
    load(rig, 2, cqe + WQE_COUNTER, 2);
    copy(rig, 3, cqe + 50, 12);
    expect_twice(rig, "cqe copy 1 10; cqe wqe_counter 2 3");
}

TEST(memory_that_holds_something_else_is_no_entry)
{
    Qp *qp = umr_qp_open(driver);
    uint64_t cqe = next_cqe(rig, qp);

    load(rig, 1, cqe + SOP_QPN, 4);
    memory_write(driver, cqe, "x", 1);
    load(rig, 2, cqe + SOP_QPN, 4);

    cqe = next_cqe(rig, qp);
    load(rig, 1, cqe + SOP_QPN, 4);
    mlx5sim_stored(rig->dev, cqe + PHYSICAL_OFFSET, 8);
    load(rig, 2, cqe + SOP_QPN, 4);

    for (unsigned i = 0; i < 3u << qp->cq->log_size; i++) {
        load(rig, 1, next_cqe(rig, qp) + SOP_QPN, 4);
    }
    expect_twice(rig, "");
}

TEST(events_replies_and_traces_are_watched_too)
{
    g_autoptr(Command) cmd = command_new(driver, "QUERY_ISSI", NULL);
    uint64_t eqe;
    Tracer *tracer;

    mlx5sim_watch_fetches(rig->dev);
    command_run(cmd);
    for (uint64_t pc = 1; pc <= 2; pc++) {
        load(rig, pc, command_descriptor(cmd) + INLINE_OUTPUT + 10, 2);
        load(rig, pc, command_mailbox(cmd, true, 0) + 92, 4);
    }
    eqe = driver->events->address +
          (uint64_t)driver->events->consumer * ENTRY_SIZE;
    tracer = tracer_open(driver);
    mlx5sim_trace(rig->dev, "text", NULL, 0, 1, NULL);
    driver_wait(driver, 0);
    for (uint64_t pc = 3; pc <= 4; pc++) {
        load(rig, pc, eqe + 3, 1);
    }
    tracer_expect(tracer, "text\n");
    for (uint64_t pc = 5; pc <= 6; pc++) {
        load(rig, pc, tracer->address + 1, 1);
    }
    expect_twice(rig, "eqe sub_type 3 4; reply current_issi 1 2; "
                 "reply supported_issi_dw0 1 2; trace event_id 5 6");
}

TEST(a_rule_changes_a_field_after_its_first_read)
{
    Qp *qp = umr_qp_open(driver);
    uint8_t before[ENTRY_SIZE], after[ENTRY_SIZE];
    uint64_t cqe;

    rig_add_rules(rig, "on fetch entry=cqe queue=umr field=wqe_counter do edit "
                  "wqe_counter+=0x100");
    cqe = next_cqe(rig, qp);
    load(rig, 1, cqe + SOP_QPN, 4);
    memory_read(driver, cqe, before, sizeof(before));
    g_assert_cmpuint(before[WQE_COUNTER], ==, 0);

    load(rig, 2, cqe + WQE_COUNTER, 2);
    memory_read(driver, cqe, after, sizeof(after));
    before[WQE_COUNTER] = 1;
    g_assert_cmpmem(after, sizeof(after), before, sizeof(before));
    load(rig, 3, cqe + WQE_COUNTER, 2);
    g_assert_cmpuint(mlx5sim_stats(rig->dev).injections, ==, 1);
    expect_twice(rig, "cqe wqe_counter 2 3");
}

TEST(seeded_loads_are_reported_exactly_if_they_overlap)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    Qp *qp = umr_qp_open(driver);
    unsigned known = 0;

    for (uint64_t round = 0; round < MIN(rig_rounds(200), 1000); round++) {
        uint64_t cqe = next_cqe(rig, qp), taken = 0;
        g_autoptr(GArray) found = NULL;
        bool twice = false;

        for (uint64_t i = 0; i < 4; i++) {
            unsigned size = 1u << g_rand_int_range(rand, 0, 4);
            unsigned start = g_rand_int_range(rand, 0, OP_OWN - (int)size + 1);
            uint64_t bytes = ((1ull << size) - 1) << start;

            twice |= (taken & bytes) != 0;
            taken |= bytes;
            load(rig, 1000 + round * 4 + i, cqe + start, size);
        }
        found = mlx5sim_double_fetches(rig->dev);
        g_assert_cmpint(found->len > known, ==, twice);
        known = found->len;
    }
}
