/*
 * The firmware tracer's ring
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driver/tracer.h"
#include "rig/rig.h"

static void say(Rig *rig, const char *text, uint64_t parameter)
{
    g_assert_true(mlx5sim_trace(rig->dev, text, &parameter, 1, 1, NULL));
}

TEST(each_conversion_takes_one_record_and_llx_takes_two)
{
    static const uint64_t parameters[] = { 1, 0x200000003, 0x400000005 };
    Tracer *tracer = tracer_open(driver);

    mlx5sim_trace(rig->dev, "none", NULL, 0, 2, NULL);
    mlx5sim_trace(rig->dev, "%d %%llx %llx %x", parameters, 3, 1, NULL);
    tracer_expect(tracer, "none\nnone\n%d %%llx %llx %x 1 2 3 5\n");
    g_assert_cmpuint(mlx5sim_stats(rig->dev).traces, ==, 3);
}

TEST(only_a_new_string_costs_a_fetch)
{
    Tracer *tracer;

    rig_add_rules(rig, "on time at=1s do emit trace \"from a rule %%d\" 7");
    tracer = tracer_open(driver);
    driver_wait(driver, SECOND);
    tracer_expect(tracer, "from a rule %d 7\n");
    g_assert_cmpuint(tracer->fetches, ==, 1);
    say(rig, "new %d", 1);
    tracer_expect(tracer, "new %d 1\n");
    say(rig, "new %d", 2);
    tracer_expect(tracer, "new %d 2\n");
    g_assert_cmpuint(tracer->fetches, ==, 2);
}

TEST(seeded_messages_all_arrive_across_wraps_and_a_migration)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(GString) wanted = g_string_new(NULL);
    Tracer *tracer = tracer_open(driver);

    for (unsigned i = 0; i < 1000; i++) {
        uint64_t parameters[MLX5SIM_MAX_TRACE_PARAMETERS];
        size_t count = g_rand_int(rand) % (i % 50 ? 8 : 33);
        g_autofree char *text = g_strdup_printf("string %u", i % 300);

        g_string_append(wanted, text);
        for (size_t j = 0; j < count; j++) {
            parameters[j] = g_rand_int(rand);
            g_string_append_printf(wanted, " %" PRIx64, parameters[j]);
        }
        g_string_append_c(wanted, '\n');
        mlx5sim_trace(rig->dev, text, parameters, count, 1, NULL);
    }
    rig_migrate(rig);
    tracer_expect(tracer, wanted->str);
    g_assert_cmpuint(tracer->blocks_read, >, 5 * tracer->block_count);
}

TEST(less_than_a_lap_is_written_for_each_arming)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    Tracer *tracer;
    uint64_t batch;

    mlx5sim_trace(rig->dev, "again", NULL, 0, 10000, NULL);
    tracer = tracer_open(driver);
    driver_wait(driver, 60 * SECOND);
    eq_expect(driver->events, "type=DEVICE_TRACER sub_type=1");
    eq_expect_none(driver->events);
    tracer_read(tracer, lines);
    batch = tracer->blocks_read;
    g_assert_true(batch > 0 && batch < tracer->block_count);
    tracer_arm(tracer);
    tracer_read(tracer, lines);
    g_assert_cmpuint(tracer->blocks_read, ==, 2 * batch);
}

TEST(rules_act_on_records)
{
    Tracer *tracer = tracer_open(driver);

    rig_add_rules(rig, "on trace tdsn=1 nth=1 do edit string_param=0xbad\n"
                  "on trace tdsn=1 nth=2 do drop\n"
                  "on trace tdsn=1 nth=3 do emit\n"
                  "on trace tdsn=1 nth=3 do emit trace \"extra\"");
    for (unsigned i = 1; i <= 4; i++) {
        say(rig, "n", i);
    }
    tracer_expect(tracer, "n bad\nn\nn 3 3\nextra\nn 4\n");
}

COLD_TEST(firmware_traces_its_own_work)
{
    g_autoptr(Rig) own = rig_open(&(Mlx5simConfig) { .fw_trace = true });
    g_autoptr(GString) lines = g_string_new(NULL);
    Tracer *tracer = tracer_open(own->driver);

    tracer_read(tracer, lines);
    g_assert_nonnull(strstr(lines->str,
                            "ALLOC_UAR: object 0x%x, status 0x%x 10 0\n"));
    command_do(own->driver, "ALLOC_PD", NULL);
    tracer_expect(tracer, "ALLOC_PD: object 0x%x, status 0x%x 2 0\n");
}

TEST(dump_is_in_the_ring_when_its_command_returns)
{
    g_autoptr(Command) cmd = command_new(driver, "ACCESS_REG",
                                         "register_id=CORE_DUMP");
    g_autoptr(GString) lines = g_string_new(NULL);
    Tracer *tracer = tracer_open(driver);

    command_resize(cmd, 256, 256);
    command_run(cmd);
    tracer_read(tracer, lines);
    g_assert_true(g_str_has_prefix(lines->str, "dump: %u objects"));
}

TEST(full_queue_loses_messages_and_says_so)
{
    g_autoptr(GString) wanted = g_string_new(NULL);
    Tracer *tracer;

    while (mlx5sim_trace(rig->dev, "x", NULL, 0, 1, NULL)) {
        g_string_append(wanted, "x\n");
    }
    g_assert_cmpuint(wanted->len, ==, 2 * 65536);
    tracer = tracer_open(driver);
    tracer_expect(tracer, wanted->str);
    say(rig, "y", 1);
    say(rig, "y", 2);
    tracer_expect(tracer, "!y 1\ny 2\n");
}

TEST(overrun_laps_the_ring_and_tracing_goes_on)
{
    Tracer *tracer = tracer_open(driver);

    say(rig, "n", 1);
    tracer_expect(tracer, "n 1\n");
    rig_add_rules(rig, "on time at=0 do state tracer=overrun");
    tracer_expect(tracer, "");
    g_assert_cmpuint(tracer->blocks_read, ==, 1 + tracer->block_count);
    say(rig, "n", 2);
    tracer_expect(tracer, "n 2\n");
}

TEST(ring_that_loses_its_key_stops)
{
    Tracer *tracer = tracer_open(driver);

    mkey_destroy(driver, tracer->key);
    say(rig, "unheard", 1);
    tracer_expect(tracer, "");
    rig_expect_log(rig, "there is no such key");
    say(rig, "unheard", 2);
    tracer_expect(tracer, "");
}

TEST(ring_needs_its_owner)
{
    Command *cmd = command_new(driver, "ACCESS_REG", "register_id=MTRC_CONF");

    command_resize(cmd, 256, 256);
    rig_expect_refusal(rig, cmd, "BAD_RES_STATE", "does not own the tracer");
}
