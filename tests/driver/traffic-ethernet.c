/*
 * Ethernet work in mid-flight
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "driver/command.h"
#include "driver/eq.h"
#include "driver/traffic.h"

#define TAG 0x77

typedef struct Work {
    EthQueue *sq;
    EthQueue *empty; /* takes UDP, through the second table and an RQT */
    EthQueue *ready; /* takes TCP */
    uint64_t buffers[2];
    uint32_t counter;
} Work;

static void note_work(Notes notes, Work *work)
{
    note_driver(&notes);
    note_eth_queue(&notes, &work->sq);
    note_eth_queue(&notes, &work->empty);
    note_eth_queue(&notes, &work->ready);
    NOTE(&notes, work->buffers[0]);
    NOTE(&notes, work->buffers[1]);
    NOTE(&notes, work->counter);
}

static uint32_t indirect_tir(EthQueue *rq)
{
    g_autoptr(Command) cmd = command_new(rq->driver, "CREATE_RQT",
                                         "rqt_max_size=1 rqt_actual_size=1");
    uint8_t entry[4];

    wire_store(entry, sizeof(entry), rq->ring.number);
    command_put(cmd, "rq_num", entry, sizeof(entry));
    return tir_create(rq, "disp_type=1 indirect_table=%u", command_run(cmd));
}

void ethernet_begin(Driver *driver, const TrafficOps *ops, uint64_t notes)
{
    uint32_t root = table_create_root(driver);
    uint32_t second = table_create(driver, "level=1");
    Work work = { };

    work.sq = sq_open(driver, NULL);
    work.empty = rq_open(cq_create(driver, 4, NULL), NULL);
    work.ready = rq_open(cq_create(driver, 4, NULL), NULL);
    work.counter = command_do(driver, "ALLOC_FLOW_COUNTER", NULL);
    work.buffers[0] = rq_post(work.ready);
    work.buffers[1] = rq_post(work.ready);
    FLOW(root, 0, "ip_protocol=6", .tirs = { tir_create(work.ready, NULL) },
         .counter = work.counter);
    FLOW(root, 1, .next_table = second);
    FLOW(second, 0, "ip_protocol=17", .tirs = { indirect_tir(work.empty) },
         .tag = TAG);

    ops->add_rules(driver->machine,
                   "on cqe queue=eth-rx nth=1 do hold for=1ms\n"
                   "on packet dir=rx ip_protocol=6 nth=2 do hold for=2ms\n"
                   "on wqe queue=eth-tx nth=2 do hold until=send\n"
                   "on cqe queue=eth-tx nth=3 do edit byte_cnt=3\n"
                   "send: on cmd opcode=NOP nth=1 do edit op_mod=0");
    cq_arm(work.ready->cq, false);
    for (size_t i = 0; i < 3; i++) {
        sq_send(work.sq, FRAME(.length = 30 + i));
    }
    ops->expect_sent(driver->machine, FRAME(.length = 30));
    ops->deliver(driver->machine, FRAME(.tcp = true, .length = 46));
    ops->deliver(driver->machine, FRAME(.tcp = true, .length = 146));
    ops->deliver(driver->machine, FRAME(.length = 258));
    ops->deliver(driver->machine, FRAME(.length = 358));
    cq_expect_none(work.ready->cq);
    note_work((Notes) { driver, notes }, &work);
}

static void receive_buffered(Driver *driver, EthQueue *rq, size_t length)
{
    Frame frame = FRAME(.length = length);
    uint64_t buffer = rq_post(rq);

    driver_wait(driver, 200 * MICROSECOND);
    cq_expect(rq->cq, "opcode=RESP_SEND byte_cnt=%zu qpn=%u", frame.size,
              TAG);
    expect_frame_at(driver, buffer, frame);
}

static void expect_counted(Driver *driver, uint32_t counter)
{
    g_autoptr(Command) cmd = command_new(driver, "QUERY_FLOW_COUNTER",
                                         "flow_counter_id=%u", counter);

    command_resize(cmd, cmd->in_size,
                   cmd->out_size + wire_size("traffic_counter"));
    command_run(cmd);
    wire_expect("traffic_counter", command_output(cmd, "flow_statistics"),
                "packets=2");
}

void ethernet_finish(Driver *driver, const TrafficOps *ops, uint64_t notes)
{
    Work work = { };

    note_work((Notes) { driver, notes, .reading = true }, &work);
    receive_buffered(driver, work.empty, 258);
    receive_buffered(driver, work.empty, 358);

    cq_expect_none(work.ready->cq);
    driver_wait(driver, MILLISECOND);
    eq_expect(driver->completions, "cqn=%u", work.ready->cq->number);
    g_assert_true(driver_interrupted(driver, COMPLETION_VECTOR));
    cq_expect(work.ready->cq, "opcode=RESP_SEND byte_cnt=100");
    expect_frame_at(driver, work.buffers[0], FRAME(.tcp = true, .length = 46));
    cq_expect_none(work.ready->cq);
    driver_wait(driver, MILLISECOND);
    cq_expect(work.ready->cq, "opcode=RESP_SEND byte_cnt=200");
    expect_frame_at(driver, work.buffers[1], FRAME(.tcp = true, .length = 146));
    expect_counted(driver, work.counter);

    cq_expect(work.sq->cq, "opcode=REQ wqe_counter=0");
    cq_expect_none(work.sq->cq);
    command_do(driver, "NOP", NULL);
    cq_expect(work.sq->cq, "opcode=REQ wqe_counter=1");
    cq_expect(work.sq->cq, "opcode=REQ wqe_counter=2 byte_cnt=3");
    ops->expect_sent(driver->machine, FRAME(.length = 31));
    ops->expect_sent(driver->machine, FRAME(.length = 32));
}
