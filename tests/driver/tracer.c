/*
 * Reading the firmware tracer's ring
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driver/command.h"
#include "driver/eq.h"
#include "driver/mkey.h"
#include "driver/tracer.h"

#define BLOCK_SIZE 256
#define RECORD_SIZE 8
#define STRINGS_CHUNK 256
#define SUBTYPE_STRINGS_CHANGED 2

static Command * G_GNUC_PRINTF(2, 3)
access_register(Driver *driver, const char *fields, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(fields);
    Command *cmd = command_new(driver, "ACCESS_REG", NULL);
    size_t size = cmd->in_size + wire_size("mtrc_stdb") + STRINGS_CHUNK;

    command_resize(cmd, size, size);
    command_set(cmd, "%s", text);
    command_run(cmd);
    return cmd;
}

void tracer_fetch_strings(Tracer *tracer)
{
    Driver *driver = tracer->driver;
    g_autoptr(Command) cap = access_register(driver,
                                             "register_id=MTRC_CAP op_mod=1");

    tracer->strings_base = command_get(cap, "string_db_base_address");
    tracer->strings_size = command_get(cap, "string_db_size");
    tracer->strings = driver_own(driver, tracer->strings_size + 1);
    tracer->fetches++;
    for (uint32_t done = 0, size; done < tracer->strings_size; done += size) {
        g_autoptr(Command) cmd = NULL;

        size = MIN(tracer->strings_size - done, STRINGS_CHUNK);
        cmd = access_register(driver, "register_id=MTRC_STDB start_offset=%u "
                              "read_size=%u", done, size);
        memcpy(tracer->strings + done, command_output(cmd, "string_db_data"),
               size);
    }
}

Tracer *tracer_open(Driver *driver)
{
    Tracer *tracer = driver_own(driver, sizeof(Tracer));

    tracer->driver = driver;
    tracer->address = memory_allocate(driver, GUEST_PAGE);
    tracer->block_count = GUEST_PAGE / BLOCK_SIZE;
    tracer->key = mkey_register(driver, tracer->address, GUEST_PAGE,
                                tracer->address);
    tracer_fetch_strings(tracer);
    command_free(access_register(driver, "register_id=MTRC_CAP trace_owner=1"));
    command_free(access_register(driver, "register_id=MTRC_CONF trace_mode=1 "
                                 "trace_mkey=%u", tracer->key));
    command_free(access_register(driver, "register_id=MTRC_CTRL trace_status=1 "
                                 "modify_field_select=1 arm_event=1"));
    return tracer;
}

void tracer_arm(Tracer *tracer)
{
    command_free(access_register(tracer->driver,
                                 "register_id=MTRC_CTRL arm_event=1"));
}

static uint64_t get(const uint8_t *record, const char *name)
{
    return wire_get("tracer_event", record, name);
}

static void read_record(Tracer *tracer, const uint8_t *record, GString *lines)
{
    uint32_t value = get(record, "string_param");
    uint32_t offset = value - tracer->strings_base;

    if (!get(record, "event_id")) {
        return;
    }
    if (get(record, "tdsn")) {
        g_assert_cmpuint(lines->len, >, 0);
        g_string_truncate(lines, lines->len - 1);
        g_string_append_printf(lines, " %x\n", value);
    } else {
        g_string_append_printf(lines, "%s%s\n", get(record, "lost") ? "!" : "",
                               offset < tracer->strings_size
                               ? tracer->strings + offset : "?");
    }
}

/* A block is new if it ends with a timestamp later than the last. */
void tracer_read(Tracer *tracer, GString *lines)
{
    for (;; tracer->blocks_read++) {
        uint8_t block[BLOCK_SIZE], *last = block + BLOCK_SIZE - RECORD_SIZE;
        uint64_t timestamp;

        memory_read(tracer->driver, tracer->address +
                    tracer->blocks_read % tracer->block_count * BLOCK_SIZE,
                    block, sizeof(block));
        timestamp = get(last, "timestamp52_40") << 40 |
                    get(last, "timestamp39_8") << 8 | get(last, "timestamp7_0");
        if (timestamp <= tracer->timestamp) {
            return;
        }
        wire_expect("tracer_event", last, "event_id=TIMESTAMP");
        tracer->timestamp = timestamp;
        for (uint8_t *record = block; record < last; record += RECORD_SIZE) {
            read_record(tracer, record, lines);
        }
    }
}

void tracer_expect(Tracer *tracer, const char *lines)
{
    g_autoptr(GString) seen = g_string_new(NULL);
    Eq *eq = tracer->driver->events;

    driver_wait(tracer->driver, 0);
    while (eq_poll(eq)) {
        eq_update(eq, true);
        wire_expect("eqe", eq->entry, "type=DEVICE_TRACER");
        if (wire_get("eqe", eq->entry, "sub_type") == SUBTYPE_STRINGS_CHANGED) {
            tracer_fetch_strings(tracer);
        } else {
            tracer_read(tracer, seen);
            tracer_arm(tracer);
        }
        driver_wait(tracer->driver, 0);
    }
    g_assert_cmpstr(seen->str, ==, lines);
}
