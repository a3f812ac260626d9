/*
 * Rules at a place in the guest's code, and the grammar of the CPU's events
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "mlx5sim/cpu.h"
#include "rig/rig.h"

TEST(a_place_is_its_symbol_and_its_source)
{
    Qp *qp = umr_qp_open(driver);

    rig_add_rules(rig, "on code symbol=f source=\"x = 1\" do emit cqe "
                  "queue=umr");
    mlx5sim_reach_code(rig->dev, 0, "f", NULL);
    mlx5sim_reach_code(rig->dev, 0, "g", "x = 1");
    mlx5sim_reach_code(rig->dev, 0, "f", "x = 2");
    cq_expect_none(qp->cq);
    mlx5sim_reach_code(rig->dev, 0, "f", "x = 1");
    cq_expect(qp->cq, "opcode=REQ sop=UMR");
}

TEST(a_cpu_is_held_through_a_reset_until_its_signal)
{
    rig_add_rules(rig, "on code symbol=f do hold until=seen\n"
                  "seen: on code symbol=g do hold for=1ms");
    mlx5sim_reach_code(rig->dev, 1, "f", NULL);
    mlx5sim_reset(rig->dev);
    rig_migrate(rig);
    driver_wait(driver, SECOND);
    g_assert_true(mlx5sim_holds_cpu(rig->dev, 1));
    g_assert_false(mlx5sim_holds_cpu(rig->dev, 0));
    g_assert_cmpuint(mlx5sim_stats(rig->dev).held_cpus, ==, 1);

    mlx5sim_reach_code(rig->dev, 0, "g", NULL);
    mlx5sim_run(rig->dev);
    g_assert_cmphex(rig->resumed_cpus, ==, 0x2);
    g_assert_false(mlx5sim_holds_cpu(rig->dev, 1));
    driver_wait(driver, MILLISECOND);
    g_assert_cmphex(rig->resumed_cpus, ==, 0x3);
    g_assert_cmpuint(mlx5sim_stats(rig->dev).held_cpus, ==, 0);
}

COLD_TEST(rules_print_as_they_parse)
{
    static const char *const rules[] = {
        "on code symbol=f.part.0 source=\"a(\\\"b\\\"); do #c\" nth=1 do hold",
        "on code symbol=\"Mixed\" do state link=down",
        "on fetch entry=cqe field=qpn queue=umr opcode=REQ do edit qpn=1",
        "on fetch entry=eqe field=port do edit port+=1",
        "on fetch entry=reply field=uar opcode=ALLOC_UAR do edit uar=2",
        "on read field=byte[3] region=init do emit irq",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autofree char *printed = rig_reprint_rules(rig, rules[i],
                                                     strlen(rules[i]), NULL);

        g_assert_nonnull(printed);
        g_assert_cmpstr(g_strchomp(printed), ==, rules[i]);
    }
}

COLD_TEST(mistakes_are_named)
{
    static const char *const rows[][2] = {
        { "on code do hold", "1:9: expected symbol=" },
        { "on code symbol=\"a\\nshell\" do hold", "the name of a function" },
        { "on code symbol=f source=x do hold", "in double quotes" },
        { "on code symbol=f source=\" \" do hold", "in double quotes" },
        { "on code symbol=f symbol=g do hold", "symbol= is given twice" },
        { "on code symbol=f do drop", "they take emit, hold, state" },
        { "on fetch do emit irq", "expected entry=" },
        { "on fetch entry=cqq do emit irq", "did you mean 'cqe'" },
        { "on fetch entry=cqe field=qpm do emit irq", "did you mean 'qpn'" },
        { "on fetch entry=cqe do edit cqn=1", "unknown field 'cqn'" },
        { "on read do hold", "they take edit, emit, state" },
        { "on cqe symbol=f do drop", "unknown field 'symbol'" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(rig_reprint_rules(rig, rows[i][0], strlen(rows[i][0]),
                                        &error));
        g_test_message("%s", error->message);
        g_assert_nonnull(strstr(error->message, rows[i][1]));
    }
}
