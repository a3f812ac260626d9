/*
 * Making rules up
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include "any-rule.h"
#include "choice.h"

static const Format event_formats[EVENT_COUNT] = {
    [EVENT_CMD] = FORMAT_mbox_in,
    [EVENT_REPLY] = FORMAT_mbox_out,
    [EVENT_DONE] = FORMAT_mbox_out,
    [EVENT_WQE] = FORMAT_wqe,
    [EVENT_CQE] = FORMAT_routed_cqe,
    [EVENT_EQE] = FORMAT_routed_eqe,
    [EVENT_IRQ] = FORMAT_irq,
    [EVENT_TRACE] = FORMAT_tracer_event,
    [EVENT_PACKET] = FORMAT_packet,
    [EVENT_READ] = FORMAT_registers,
    [EVENT_FETCH] = FORMAT_cqe,
};

static void append_time(GString *text, const char *keyword)
{
    g_string_append_printf(text, " %s=%s", keyword,
                           ANY_WORD("10us", "0.3ms", "1ms", "2s", "24h"));
}

static void append_delay(GString *text, const char *keyword)
{
    if (one_in(6)) {
        g_string_append_printf(text, " %s=0..2ms", keyword);
    } else if (one_in(2)) {
        append_time(text, keyword);
    }
}

static void append_operand(GString *text, FieldRef field)
{
    if (one_in(8)) {
        g_string_append_printf(text, "@%s", ANY_WORD("this", any_name(SET_ROLE),
                                                     any_name(SET_OBJ)));
    } else if (field.values && !one_in(4)) {
        g_string_append(text, any_name(field.values));
    } else {
        g_string_append_printf(text, "0x%" PRIx64, any_value(0, field.width));
    }
}

static void append_term(GString *text, Format format, const char *op)
{
    const NamedField *field = any_field(format, ANY_VARIANT);
    size_t dwords = mlx5_format_size(format) / 4;
    FieldRef place = { .width = 32 };

    if (field && !one_in(format == FORMAT_packet ? 2 : 6)) {
        place = field->place;
        g_string_append_printf(text, " %s%s", field->name, op);
    } else {
        /* A packet's transport headers lie behind the fields with names. */
        g_string_append_printf(text, " dword[%u]%s", format == FORMAT_packet
                               ? (unsigned)dwords + 10 + below(20)
                               : below(dwords), op);
    }
    if (strcmp(op, "!=") && one_in(6)) {
        g_string_append(text, "random");
    } else {
        append_operand(text, place);
    }
}

static void append_assignments(GString *text, Format format, unsigned least)
{
    for (unsigned count = least + below(2); count; count--) {
        append_term(text, format, ANY_WORD("=", "=", "=", "+=", "-=", "^="));
    }
}

static void append_trigger(GString *text, unsigned event, Format format)
{
    if (event == EVENT_TIME) {
        append_time(text, ANY_WORD("at", "every"));
    } else if (event == EVENT_CODE) {
        g_string_append(text, ANY_WORD(" symbol=f", " symbol=f source=\"x\""));
    } else if (event == EVENT_FETCH) {
        g_string_append(text, ANY_WORD(" entry=cqe", " entry=cqe field=qpn"));
    } else if (event != EVENT_READ && one_in(8)) {
        g_string_append_printf(text, " queue=%s", any_name(SET_ROLE));
    } else if (one_in(6)) {
        append_term(text, format, "!=");
    }
    if (event != EVENT_TIME && one_in(2)) {
        g_string_append_printf(text, " nth=%u", 1 + below(ANY_NUMBER(3, 12)));
    }
    g_string_append(text, ANY_WORD("", "", "", "", " prob=0.3", " count=3",
                                   " after=a"));
}

static void append_emit(GString *text, unsigned event)
{
    static const struct {
        const char *words;
        Format format;
    } cargoes[] = {
        { "cqe", FORMAT_routed_cqe },
        { "cqe queue=kernel", FORMAT_routed_cqe },
        { "eqe", FORMAT_routed_eqe },
        { "irq", FORMAT_irq },
        { "pages", FORMAT_eqe_page_req },
        { "trace", FORMAT_tracer_event },
        { "trace \"%d %llx\" @this random", FORMAT_tracer_event },
    };
    unsigned choice = below(G_N_ELEMENTS(cargoes));
    bool duplicate = event == EVENT_PACKET && !one_in(4);

    g_string_append_printf(text, "emit %s",
                           duplicate ? "" : cargoes[choice].words);
    append_assignments(text, duplicate ? FORMAT_packet : cargoes[choice].format,
                       0);
    append_delay(text, "delay");
}

static void append_action(GString *text, unsigned event, Format format)
{
    unsigned action = any_named_value(SET_ACTION);
    bool alters = event != EVENT_TIME && event != EVENT_DONE &&
                  (event != EVENT_CODE || action == ACTION_HOLD);
    bool only_edits = event == EVENT_READ || event == EVENT_FETCH;

    if (action == ACTION_STATE) {
        g_string_append(text, "state");
        append_assignments(text, FORMAT_device_state, 1);
        append_delay(text, "delay");
    } else if (action == ACTION_EMIT || !alters) {
        append_emit(text, event);
    } else if (action == ACTION_DROP && !only_edits) {
        g_string_append(text, "drop");
    } else if (action == ACTION_HOLD && event != EVENT_TRACE && !only_edits) {
        g_string_append(text, ANY_WORD("hold", "hold", "hold until=a"));
        append_delay(text, "for");
    } else if (action == ACTION_FAIL &&
               (event == EVENT_CMD || event == EVENT_WQE)) {
        g_string_append(text, "fail");
        append_assignments(text, event == EVENT_CMD ? FORMAT_cmd_failure
                                                    : FORMAT_wqe_failure, 0);
    } else {
        g_string_append(text, "edit");
        append_assignments(text, format, 1);
        if (event == EVENT_CQE || event == EVENT_EQE) {
            append_delay(text, "delay");
        }
    }
}

void append_any_rule(GString *text)
{
    /* Edited packets are also what a hostile peer would send. */
    unsigned event = one_in(4) ? EVENT_PACKET : any_named_value(SET_EVENT);
    Format format = event_formats[event];

    g_string_append_printf(text, "%son %s", one_in(6) ? "a: " : "",
                           mlx5_value_name(SET_EVENT, event));
    if (event <= EVENT_DONE && one_in(3)) {
        const CommandLayout *command =
            mlx5_command_layout(any_named_value(SET_CMD));

        if (command) {
            g_string_append_printf(text, " opcode=%s", command->name);
            format = event == EVENT_CMD ? command->in : command->out;
        }
    }
    append_trigger(text, event, format);
    g_string_append(text, " do ");
    append_action(text, event, format);
}
