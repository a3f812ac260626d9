/*
 * The events that rules see
 *
 * A journal names an event by its count, so stored journals repeat only while
 * each gate sees the same events in the same order.  Rules that change nothing
 * observe them here.  The order between gates is free, and so are new gates.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driver/tracer.h"
#include "rig/cable.h"
#include "rig/link.h"
#include "rig/sample.h"

typedef struct Gate {
    const char *event;
    const char *field;  /* that tells its events apart */
    const char *values; /* those of that field which are looked for */
    const char *queue;  /* the field that has its queue's number */
} Gate;

#define COMMANDS                                                             \
    "ENABLE_HCA SET_ISSI INIT_HCA QUERY_HCA_CAP QUERY_ADAPTER ALLOC_UAR "    \
    "ALLOC_PD CREATE_EQ CREATE_MKEY CREATE_CQ CREATE_QP RST2INIT_QP "        \
    "INIT2RTR_QP RTR2RTS_QP 2RST_QP DESTROY_QP DESTROY_CQ DESTROY_MKEY "     \
    "DESTROY_EQ DEALLOC_PD DEALLOC_UAR TEARDOWN_HCA ACCESS_REG NOP"

static const Gate gates[] = {
    { "cmd", "opcode", COMMANDS },
    { "reply", "opcode", COMMANDS },
    { "done", "opcode", COMMANDS },
    { "wqe", "opcode", "NOP UMR SEND LSO RDMA_WRITE RDMA_READ ATOMIC_FA",
      "qpn" },
    { "wqe opcode=receive" },
    { "cqe", "opcode", "REQ REQ_ERR RESP_SEND RESP_ERR", "qpn" },
    { "eqe", "type", "COMP CMD PORT_CHANGE DEVICE_TRACER" },
    { "irq", "vector", "0 1 2" },
    { "packet dir=tx", "bth_operation", "0 1 2 4 6 7 8 12 13 14 15 17 18 20" },
    { "packet dir=rx", "bth_operation", "0 1 2 4 6 7 8 12 13 14 15 17 18 20" },
    { "trace", "tdsn", "0 1 2" },
};

static const char roles[] =
    "umr gsi kernel user devx eth-tx eth-rx eth-ico wc-test";

/* What the rule named "rN" adds to the record of a kind of event. */
typedef struct Probe {
    char kind[8];
    char text[48];
} Probe;

typedef struct Watch {
    Rig *rig;
    GArray *probes;
} Watch;

/* Rules fire in their order, so the one with no @condition starts a line. */
static void add_probe(Watch watch, const Gate *gate, const char *condition)
{
    Probe probe = { };

    memcpy(probe.kind, gate->event, strcspn(gate->event, " "));
    g_snprintf(probe.text, sizeof(probe.text), *condition ? " %s" : "\n%s",
               *condition ? condition : gate->event);
    rig_add_rules(watch.rig, "r%u: on %s %s do state ext_synd=0",
                  watch.probes->len, gate->event, condition);
    g_array_append_val(watch.probes, probe);
}

static void add_probes(Watch watch, const Gate *gate, const char *field,
                       const char *values)
{
    g_auto(GStrv) each = g_strsplit(field ? values : "", " ", -1);

    for (char **value = each; *value; value++) {
        g_autofree char *condition = g_strdup_printf("%s=%s", field, *value);

        add_probe(watch, gate, condition);
    }
}

static char *queue_numbers(Rig *rig)
{
    g_autoptr(GArray) objects = mlx5sim_objects(rig->dev);
    GString *numbers = g_string_new(NULL);

    for (unsigned i = 0; i < objects->len; i++) {
        Mlx5simObjectInfo info = g_array_index(objects, Mlx5simObjectInfo, i);

        if (info.role) {
            g_string_append_printf(numbers, " 0x%x", info.number);
        }
    }
    return g_strchug(g_string_free(numbers, false));
}

static Watch watch_gates(Rig *rig)
{
    Watch watch = { rig, g_array_new(false, false, sizeof(Probe)) };
    g_autofree char *numbers = queue_numbers(rig);

    for (const Gate *gate = gates; gate < gates + G_N_ELEMENTS(gates); gate++) {
        add_probe(watch, gate, "");
        add_probes(watch, gate, "queue", roles);
        add_probes(watch, gate, gate->queue, numbers);
        add_probes(watch, gate, gate->field, gate->values);
    }
    return watch;
}

static void append_events(GString *record, Watch watch, const char *kind)
{
    g_auto(GStrv) lines = g_strsplit(watch.rig->journal->str, "\n", -1);

    for (char **line = lines; *line && **line; line++) {
        uint64_t index = g_ascii_strtoull(*line + 1, NULL, 10);
        const Probe *probe = &g_array_index(watch.probes, Probe, index);

        if (!strcmp(probe->kind, kind)) {
            g_string_append(record, probe->text);
        }
    }
}

static GString *record_of(Watch watch)
{
    static const char *const kinds[] = {
        "cmd", "reply", "done", "wqe", "cqe", "eqe", "irq", "packet", "trace",
    };
    g_autoptr(GArray) objects = mlx5sim_objects(watch.rig->dev);
    GString *record = g_string_new("# Each gate's events, then the objects");

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        append_events(record, watch, kinds[i]);
    }
    for (unsigned i = 0; i < objects->len; i++) {
        Mlx5simObjectInfo info = g_array_index(objects, Mlx5simObjectInfo, i);

        g_string_append_printf(record, "\nobject %s 0x%x%s%s", info.type,
                               info.number, info.role ? " " : "",
                               info.role ?: "");
    }
    return g_string_append_c(record, '\n');
}

static void expect_events(Watch watch, const char *flow)
{
    g_autofree char *name = g_strdup_printf("events-%s.txt", flow);
    g_autoptr(GString) record = record_of(watch);
    g_auto(GStrv) seen = g_strsplit(record->str, "\n", -1);
    g_auto(GStrv) stored = NULL;
    g_autofree char *text = NULL;

    if (sample_is_wanted(name)) {
        sample_write(name, g_bytes_new(record->str, record->len));
    }
    text = sample_text(name);
    stored = g_strsplit(text, "\n", -1);
    for (unsigned i = 0; stored[i] || seen[i]; i++) {
        if (g_strcmp0(stored[i], seen[i])) {
            g_error("%s:%u: expected '%s', not '%s'", name, i + 1,
                    stored[i] ?: "", seen[i] ?: "");
        }
    }
    g_array_unref(watch.probes);
}

COLD_TEST(probe)
{
    Watch watch = watch_gates(rig);
    Eq *commands;

    driver_open(driver);
    command_do(driver, "QUERY_HCA_CAP", NULL);
    commands = eq_create(driver, 6, 2, eq_event_bit("CMD"));
    command_do(driver, "QUERY_ADAPTER", NULL);
    eq_expect(commands, "type=CMD");
    qp_close(qp_open(driver, NULL));
    qp_open(driver, "st=QP1");
    umr_qp_open(driver);
    rig_expect_refusal(rig, command_new(driver, "DEALLOC_PD", "number=999"),
                       "BAD_RES", "no pd");
    mlx5sim_set_link(rig->dev, false);
    eq_expect(driver->events, "type=PORT_CHANGE");
    expect_events(watch, "probe");
}

TEST(umr)
{
    static const uint64_t pages[] = { 0x11000, 0x22000 };
    Qp *qp = umr_qp_open(driver);
    uint32_t key = mkey_create_free(driver, 8);
    Wqe enable = umr_new(key, UMR_ENABLE, "len=77");
    Wqe quiet = wqe_new("opcode=NOP");
    Wqe bad = umr_new(0xbad00, UMR_FREE, NULL);
    Watch watch = watch_gates(rig);

    umr_add_list(&enable, driver, pages, G_N_ELEMENTS(pages));
    cq_arm(qp->cq, false);
    ring_send(&qp->send, &quiet);
    umr_run(qp, &enable);
    ring_write_send(&qp->send, &bad);
    ring_nop(&qp->send);
    rig_expect_log(rig, "UMR on key 0xbad00");
    cq_expect(qp->cq, "opcode=REQ_ERR");
    cq_expect(qp->cq, "syndrome=WR_FLUSH_ERR");
    qp_restart(qp);
    umr_run(qp, &enable);
    expect_events(watch, "umr");
}

TEST(ethernet)
{
    EthQueue *sq = sq_open(driver, NULL);
    EthQueue *rq = rq_take_all(rq_open(cq_create(driver, 4, NULL), NULL));
    Frame large = frame_unfinished(driver, FRAME(.length = 2500));
    Wqe segmented = eth_wqe("LSO", "mss=1000");
    Watch watch = watch_gates(rig);

    wqe_add_copy(&segmented, driver, large.bytes, large.size);
    cq_arm(sq->cq, false);
    cq_arm(rq->cq, false);
    sq_send(sq, FRAME(.length = 20));
    ring_send(&sq->ring, &segmented);
    ring_nop(&sq->ring);
    rq_post(rq);
    cable_deliver(rig, FRAME(.length = 20));
    /* This one waits for its buffer, and still passes each gate once. */
    cable_deliver(rig, FRAME(.tcp = true, .length = 20));
    driver_wait(driver, MILLISECOND);
    rq_post(rq);
    driver_wait(driver, MILLISECOND);
    expect_events(watch, "ethernet");
}

TEST(rc)
{
    static const char *const opcodes[] = { "SEND", "RDMA_WRITE", "RDMA_READ" };
    Link link = link_open(driver, "");
    Watch watch = watch_gates(rig);

    cq_arm(link.b.qp->cq, false);
    link_receive(&link, 0, 3000);
    for (size_t i = 0; i < G_N_ELEMENTS(opcodes); i++) {
        link_post(&link, opcodes[i], 0, 3000);
        link_await(link.a.qp->cq);
    }
    link_post(&link, "ATOMIC_FA", 0, 8);
    link_await(link.a.qp->cq);
    /* The receiver is not ready at first. */
    link_post(&link, "SEND", 0, 10);
    link_receive(&link, 0, 10);
    link_await(link.a.qp->cq);
    expect_events(watch, "rc");
}

TEST(tracer)
{
    static const uint64_t values[] = { 7, 8 };
    Tracer *tracer = tracer_open(driver);
    Watch watch;

    /* How many commands fetch a new string is not the gates' doing. */
    g_assert_true(mlx5sim_trace(rig->dev, "%d %d", values, 2, 1, NULL));
    tracer_expect(tracer, "%d %d 7 8\n");
    watch = watch_gates(rig);
    g_assert_true(mlx5sim_trace(rig->dev, "%d %d", values, 2, 2, NULL));
    tracer_expect(tracer, "%d %d 7 8\n%d %d 7 8\n");
    expect_events(watch, "tracer");
}
