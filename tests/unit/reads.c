/*
 * Rules on reads of the init segment and of the vendor capability
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/rig.h"

#define VSC_COUNTER 0x8
#define VSC_SEMAPHORE 0xc

TEST(each_region_has_its_own_registers)
{
    static const char *const rows[][2] = {
        { "init", "fw_rev_major" }, { "init", "cmd_exec_to" },
        { "health", "synd" }, { "health", "health_counter" },
        { "clock", "internal_timer" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        uint64_t honest = driver_register(driver, rows[i][1]);

        rig_add_rules(rig, "on read region!=%s do edit %s=1", rows[i][0],
                      rows[i][1]);
        g_assert_cmpuint(driver_register(driver, rows[i][1]), ==, honest);
        rig_add_rules(rig, "on read region=%s do edit %s+=3", rows[i][0],
                      rows[i][1]);
        g_assert_cmpuint(driver_register(driver, rows[i][1]), ==, honest + 3);
        mlx5sim_clear_rules(rig->dev);
    }
}

TEST(an_edit_counts_only_the_reads_of_its_field)
{
    rig_add_rules(rig, "on read nth=2 do edit synd=8");
    g_assert_cmpuint(driver_register(driver, "synd"), ==, 0);
    g_assert_cmpuint(driver_register(driver, "fw_rev_major"), ==, 16);
    g_assert_cmpuint(driver_register(driver, "synd"), ==, 8);
    g_assert_cmpuint(driver_register(driver, "synd"), ==, 0);
    g_assert_cmpuint(mlx5sim_stats(rig->dev).injections, ==, 1);
}

TEST(a_state_is_entered_before_the_next_read)
{
    rig_add_rules(rig, "on read field=hw_id nth=1 do state health=warning "
                  "synd=9");
    g_assert_cmpuint(driver_register(driver, "synd"), ==, 0);
    driver_register(driver, "hw_id");
    g_assert_cmpuint(driver_register(driver, "synd"), ==, 9);
    g_assert_cmpstr(rig->journal->str, ==, "on read field=hw_id nth=1 do state "
                    "health=warning synd=FW_CRC_ERR\n");
}

TEST(the_vendor_capability_lies_and_goes_on_counting)
{
    rig_add_rules(rig, "on read region=vsc nth=1 do edit vsc_semaphore=7");
    g_assert_cmpuint(mlx5sim_gateway_read(rig->dev, VSC_COUNTER), ==, 1);
    g_assert_cmpuint(mlx5sim_gateway_read(rig->dev, VSC_SEMAPHORE), ==, 7);
    g_assert_cmpuint(mlx5sim_gateway_read(rig->dev, VSC_SEMAPHORE), ==, 0);
    g_assert_cmpuint(mlx5sim_gateway_read(rig->dev, VSC_COUNTER), ==, 2);
}

TEST(a_gate_that_does_nothing_changes_no_read)
{
    for (uint64_t offset = 0; offset < 0x1040; offset++) {
        unsigned size = 1u << offset * 7 / 3 % 4;
        uint64_t honest = mlx5sim_read(rig->dev, offset, size);

        rig_add_rules(rig, "on read prob=0 do emit irq");
        g_assert_cmphex(mlx5sim_read(rig->dev, offset, size), ==, honest);
        mlx5sim_clear_rules(rig->dev);
    }
}
