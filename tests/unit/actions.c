/*
 * What each action does to each event
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/rig.h"

static uint64_t objects(Rig *rig)
{
    return mlx5sim_stats(rig->dev).objects;
}

static Command *post(Driver *driver, const char *name)
{
    Command *cmd = command_new(driver, name, NULL);

    command_post(cmd);
    return cmd;
}

static void release(Rig *rig, unsigned held)
{
    g_assert_cmpuint(mlx5sim_release(rig->dev), ==, held);
    driver_wait(rig->driver, 0);
}

/* A QP whose next completion causes an event and an interrupt. */
static Qp *armed_qp(Driver *driver)
{
    Qp *qp = qp_open(driver, NULL);

    cq_arm(qp->cq, false);
    return qp;
}

TEST(cmd_fail)
{
    uint64_t before = objects(rig);

    rig_add_rules(rig, "on cmd nth=1 do fail status=NO_RES syndrome=0x1234\n"
                  "on cmd nth=2 do fail\n"
                  "on cmd nth=3 do fail delivery_status=TOK_ERR");
    for (unsigned i = 0; i < 3; i++) {
        g_autoptr(Command) cmd = post(driver, "ALLOC_PD");

        g_assert_true(command_poll(cmd));
        g_assert_cmpuint(cmd->delivery, ==, i == 2 ? 2 : 0);
        command_expect(cmd, "%s", i == 0 ? "status=NO_RES syndrome=0x1234" :
                       i == 1 ? "status=INT_ERR" : "status=OK");
    }
    g_assert_cmpuint(objects(rig), ==, before);
}

TEST(cmd_edit)
{
    rig_add_rules(rig, "on cmd opcode=DEALLOC_PD do edit pd+=0x10");
    rig_expect_refusal(rig, command_new(driver, "DEALLOC_PD", "number=1"),
                       "BAD_RES", "no pd 0x11");
}

/* A command stopped as a cmd has not run; one stopped as a reply has. */
TEST(cmd_and_reply_hold_and_drop)
{
    static const struct {
        const char *rule;
        unsigned ran, held;
    } rows[] = {
        { "cmd do hold", 0, 1 }, { "reply do hold", 1, 1 },
        { "cmd do drop", 0, 0 }, { "reply do drop", 1, 0 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        uint64_t before = objects(rig);
        g_autoptr(Command) cmd = NULL;

        mlx5sim_clear_rules(rig->dev);
        rig_add_rules(rig, "on %s", rows[i].rule);
        cmd = post(driver, "ALLOC_PD");
        driver_wait(driver, 60 * SECOND);
        g_assert_false(command_poll(cmd));
        g_assert_cmpuint(objects(rig), ==, before + rows[i].ran);
        release(rig, rows[i].held);
        g_assert_cmpuint(command_poll(cmd), ==, rows[i].held);
        g_assert_cmpuint(objects(rig), ==,
                         before + (rows[i].ran | rows[i].held));
    }
}

TEST(held_command_can_fail_as_well)
{
    g_autoptr(Command) cmd = NULL;

    rig_add_rules(rig, "on cmd do hold; on cmd do fail status=LIM");
    cmd = post(driver, "NOP");
    release(rig, 1);
    g_assert_true(command_poll(cmd));
    command_expect(cmd, "status=LIM");
}

TEST(reply_edit_touches_only_the_page_that_has_the_field)
{
    rig_add_rules(rig, "on reply opcode=QUERY_HCA_CAP do edit log_max_qp=31");
    for (unsigned op_mod = 0; op_mod < 4; op_mod++) {
        g_autoptr(Command) cmd = command_new(driver, "QUERY_HCA_CAP",
                                             "op_mod=%u", op_mod);

        command_resize(cmd, cmd->in_size, GUEST_PAGE);
        command_run(cmd);
        g_assert_cmpint(command_get(cmd, "log_max_qp") == 31, ==, op_mod < 2);
    }
    /* This output is too short to have the field. */
    command_do(driver, "QUERY_HCA_CAP", NULL);
    g_assert_cmpuint(mlx5sim_stats(rig->dev).injections, ==, 2);
}

TEST(done_emits_for_the_new_object)
{
    Cq *cq;

    rig_add_rules(rig, "on done opcode=CREATE_CQ do emit eqe type=COMP "
                  "cqn=@this\n"
                  "on done opcode=RTR2RTS_QP do emit cqe wqe_counter=9");
    cq = cq_create(driver, 4, NULL);
    eq_expect(driver->completions, "type=COMP cqn=%u", cq->number);
    qp_start(qp_create(cq, "st=REG_UMR"), NULL);
    cq_expect(cq, "opcode=REQ sop=UMR qpn=0x100 wqe_counter=9");
}

TEST(wqe_fail_has_the_consequences_of_a_failure)
{
    uint32_t key = mkey_create_free(driver, 8);
    Wqe umr = umr_new(key, UMR_FREE, "free=0");
    Qp *qp = umr_qp_open(driver);

    rig_add_rules(rig, "on wqe queue=umr do fail syndrome=0x06 "
                  "vendor_syndrome=0x78");
    ring_write_send(&qp->send, &umr);
    ring_nop(&qp->send);
    cq_expect(qp->cq, "opcode=REQ_ERR syndrome=6 vendor_syndrome=0x78");
    cq_expect(qp->cq, "opcode=REQ_ERR syndrome=WR_FLUSH_ERR wqe_counter=2");
    qp_expect(qp, "state=ERR");
    mkey_expect(driver, key, "free=1");
    g_assert_cmpuint(mlx5sim_stats(rig->dev).injections, ==, 1);
}

TEST(wqe_edit_and_drop)
{
    uint32_t key = mkey_create_free(driver, 8);
    Wqe umr = umr_new(key, UMR_LEN, "len=100");
    Qp *qp = umr_qp_open(driver);

    rig_add_rules(rig, "on wqe nth=1 do drop; on wqe nth=2 do edit len+=1");
    ring_send(&qp->send, &umr);
    cq_expect_none(qp->cq);
    mkey_expect(driver, key, "len=0");
    umr_run(qp, &umr);
    mkey_expect(driver, key, "len=101");
}

TEST(wqe_hold_stalls_its_queue_alone)
{
    Qp *qp = qp_open(driver, NULL), *other = qp_open(driver, NULL);

    rig_add_rules(rig, "on wqe nth=1 do hold for=1ms");
    ring_nop(&qp->send);
    ring_nop(&qp->send);
    cq_expect(other->cq, "wqe_counter=%u", ring_nop(&other->send));
    driver_wait(driver, MILLISECOND - 1);
    cq_expect_none(qp->cq);
    driver_wait(driver, 1);
    cq_expect(qp->cq, "opcode=REQ wqe_counter=0");
    cq_expect(qp->cq, "opcode=REQ wqe_counter=1");
}

TEST(cqe_edit_with_each_operator)
{
    Qp *qp = qp_open(driver, NULL), *umr = umr_qp_open(driver);

    rig_add_rules(rig, "on cqe do edit wqe_counter-=1 byte_cnt+=7 qpn^=0x300 "
                  "user_index=@umr immediate=@this byte[0]=0xab");
    ring_nop(&qp->send);
    cq_expect(qp->cq, "wqe_counter=0xffff byte_cnt=7 qpn=%u user_index=%u "
              "immediate=%u", qp->number ^ 0x300, umr->number, qp->number);
    g_assert_cmphex(qp->cq->entry[0], ==, 0xab);
}

TEST(cqe_edit_can_misdirect)
{
    Qp *qp = qp_open(driver, NULL);
    Cq *other = cq_create(driver, 4, NULL);

    rig_add_rules(rig, "on cqe do edit cqn=@cq");
    ring_nop(&qp->send);
    cq_expect_none(qp->cq);
    cq_expect(other, "qpn=%u", qp->number);
}

TEST(cqe_edit_after_the_guest_can_see_it)
{
    Qp *qp = qp_open(driver, NULL);
    uint8_t entry[ENTRY_SIZE];

    rig_add_rules(rig, "on cqe nth=2 do edit qpn=0xdead delay=10us");
    for (unsigned i = 0; i < 3; i++) {
        cq_expect(qp->cq, "qpn=%u wqe_counter=%u", qp->number,
                  ring_nop(&qp->send));
    }
    driver_wait(driver, 10 * MICROSECOND);
    cq_peek(qp->cq, 1, entry);
    wire_expect("cqe", entry, "qpn=0xdead wqe_counter=1 owner=0");
    cq_expect_none(qp->cq);
}

TEST(late_edit_of_a_dropped_cqe_spares_the_next)
{
    Qp *qp = qp_open(driver, NULL);

    rig_add_rules(rig, "on cqe nth=1 do edit qpn=0xdead delay=10us\n"
                  "on cqe nth=1 do drop");
    ring_nop(&qp->send);
    ring_nop(&qp->send);
    driver_wait(driver, SECOND);
    cq_expect(qp->cq, "qpn=%u wqe_counter=1", qp->number);
}

TEST(cqe_emit_follows_its_cause_and_matches_no_rule)
{
    Qp *qp = qp_open(driver, NULL);

    rig_add_rules(rig, "on cqe do emit wqe_counter+=8");
    ring_nop(&qp->send);
    ring_nop(&qp->send);
    cq_expect(qp->cq, "wqe_counter=0");
    cq_expect(qp->cq, "wqe_counter=8 qpn=%u", qp->number);
    cq_expect(qp->cq, "wqe_counter=1");
    cq_expect(qp->cq, "wqe_counter=9");
    cq_expect_none(qp->cq);
}

TEST(cqe_hold_reorders_and_drop_loses)
{
    Qp *qp = qp_open(driver, NULL);

    rig_add_rules(rig, "on cqe nth=1 do hold; on cqe nth=2 do drop");
    for (unsigned i = 0; i < 3; i++) {
        ring_nop(&qp->send);
    }
    release(rig, 1);
    cq_expect(qp->cq, "wqe_counter=2");
    cq_expect(qp->cq, "wqe_counter=0");
    cq_expect_none(qp->cq);
}

TEST(reset_of_a_queue_discards_what_it_holds)
{
    Qp *qp = qp_open(driver, NULL);

    rig_add_rules(rig, "on cqe nth=1 do hold; on wqe nth=2 do hold");
    ring_nop(&qp->send);
    ring_nop(&qp->send);
    g_assert_cmpuint(mlx5sim_stats(rig->dev).held, ==, 2);
    qp_restart(qp);
    release(rig, 0);
    cq_expect(qp->cq, "wqe_counter=%u", ring_nop(&qp->send));
    cq_expect_none(qp->cq);
}

TEST(eqe_edit_and_emit)
{
    Qp *qp = armed_qp(driver);

    rig_add_rules(rig, "on eqe type=COMP do emit\n"
                  "on eqe type=COMP do edit cqn=0x777\n"
                  "on eqe do emit type=SRQ_RQ_LIMIT qp_srq_n=5");
    ring_nop(&qp->send);
    eq_expect(driver->completions, "type=COMP cqn=0x777");
    eq_expect(driver->completions, "type=COMP cqn=%u", qp->cq->number);
    eq_expect_none(driver->completions);
    eq_expect(driver->events, "type=SRQ_RQ_LIMIT qp_srq_n=5");
}

TEST(eqe_edit_after_the_guest_can_see_it)
{
    Qp *qp = armed_qp(driver);
    uint8_t entry[ENTRY_SIZE];

    rig_add_rules(rig, "on eqe do edit cqn=0x777 delay=10us");
    ring_nop(&qp->send);
    eq_expect(driver->completions, "cqn=%u", qp->cq->number);
    driver_wait(driver, 10 * MICROSECOND);
    memory_read(driver, driver->completions->address, entry, sizeof(entry));
    wire_expect("eqe", entry, "cqn=0x777 owner=0");
    eq_expect_none(driver->completions);
}

TEST(cqe_can_be_planted_in_a_cq_that_no_queue_uses)
{
    Cq *cq;

    rig_add_rules(rig, "on done opcode=CREATE_CQ do emit cqe qpn=1\n"
                  "on done opcode=NOP do emit cqe qpn=2\n"
                  "on done opcode=NOP do emit cqe qpn=3 cqn=@cq");
    cq = cq_create(driver, 4, NULL);
    command_do(driver, "NOP", NULL);
    cq_expect(cq, "qpn=1");
    cq_expect(cq, "qpn=3");
    cq_expect_none(cq);
    g_assert_cmpuint(mlx5sim_stats(rig->dev).injections, ==, 2);
}

TEST(eqe_hold_and_drop)
{
    Qp *qp = armed_qp(driver);

    rig_add_rules(rig, "on eqe nth=1 do drop; on eqe nth=2 do hold");
    ring_nop(&qp->send);
    cq_arm(qp->cq, false);
    eq_expect_none(driver->completions);
    g_assert_false(driver_interrupted(driver, COMPLETION_VECTOR));
    release(rig, 1);
    g_assert_true(driver_interrupted(driver, COMPLETION_VECTOR));
    eq_expect(driver->completions, "type=COMP");
    eq_expect_none(driver->completions);
}

TEST(irq_actions)
{
    static const struct {
        const char *action;
        unsigned own, other, held;
    } rows[] = {
        { "drop", 0, 0, 0 }, { "hold", 0, 0, 1 }, { "emit", 2, 0, 0 },
        { "edit vector=7", 0, 1, 0 }, { "emit vector=7", 1, 1, 0 },
        { "edit vector=64", 0, 0, 0 },
    };
    Qp *qp = qp_open(driver, NULL);

    ring_nop(&qp->send);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        memset(rig->interrupts, 0, sizeof(rig->interrupts));
        rig_add_rules(rig, "on irq nth=1 do %s", rows[i].action);
        cq_arm(qp->cq, false);
        eq_expect(driver->completions, "type=COMP");
        g_assert_cmpuint(rig->interrupts[COMPLETION_VECTOR], ==, rows[i].own);
        g_assert_cmpuint(rig->interrupts[7], ==, rows[i].other);
        release(rig, rows[i].held);
        g_assert_cmpuint(rig->interrupts[COMPLETION_VECTOR], ==,
                         rows[i].own + rows[i].held);
    }
}

TEST(every_event_can_emit_and_change_the_state)
{
    static const char *const events[] = {
        "cmd", "reply", "done", "wqe", "cqe", "eqe", "irq", "time at=0"
    };

    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        g_autoptr(Rig) own = rig_open(NULL);
        Qp *umr = umr_qp_open(own->driver), *qp = armed_qp(own->driver);

        rig_add_rules(own, "on %s nth=1 do emit cqe queue=umr", events[i]);
        rig_add_rules(own, "on %s nth=1 do emit pages num_pages=5", events[i]);
        rig_add_rules(own, "on %s nth=1 do emit irq vector=9", events[i]);
        rig_add_rules(own, "on %s nth=1 do state health=fatal delay=1ms",
                      events[i]);
        command_do(own->driver, "NOP", NULL);
        ring_nop(&qp->send);
        cq_expect(umr->cq, "sop=UMR qpn=%u", umr->number);
        eq_expect(own->driver->events, "type=PAGE_REQUEST num_pages=5");
        g_assert_cmpuint(own->interrupts[9], ==, 1);
        driver_wait(own->driver, MILLISECOND);
        g_assert_cmpuint(driver_register(own->driver, "rfr"), ==, 1);
    }
}

TEST(action_with_nothing_to_act_on_waits)
{
    Qp *qp;

    rig_add_rules(rig, "on done nth=1 do emit cqe queue=umr");
    command_do(driver, "NOP", NULL);
    g_assert_cmpstr(rig->journal->str, ==, "");
    qp = umr_qp_open(driver);
    cq_expect(qp->cq, "qpn=%u", qp->number);
    g_assert_cmpstr(rig->journal->str, ==,
                    "on done nth=3 do emit cqe queue=umr\n");
}

TEST(only_so_much_is_held)
{
    Qp *qp = qp_open(driver, NULL);

    rig_add_rules(rig, "on cqe do hold");
    for (unsigned i = 0; i <= 4096; i++) {
        ring_nop(&qp->send);
    }
    cq_expect(qp->cq, "wqe_counter=4096");
    g_assert_cmpuint(mlx5sim_stats(rig->dev).held, ==, 4096);
}
