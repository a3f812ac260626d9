/*
 * A guest that does seeded nonsense, which the device must survive
 *
 * The sanitizers judge crashes and leaks, and the rig judges hangs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "rig/link.h"

#define STEPS 1500
#define QP_COUNT 5

typedef struct Guest {
    Rig *rig;
    Driver *driver;
    GRand *rand;
    GPtrArray *command_names;
    Qp *qps[QP_COUNT];
    Link link; /* its QPs are the last two */
    uint32_t key;
    uint64_t scratch;
    unsigned accepted;
    unsigned transfers;
} Guest;

static uint32_t below(Guest *guest, uint32_t limit)
{
    return g_rand_int(guest->rand) % limit;
}

/* Whether @name, such as "DESTROY_XRC_SRQ", ends with the object's @type. */
static bool is_about(const char *name, const char *type)
{
    g_autofree char *upper = g_strdelimit(g_ascii_strup(type, -1), "-", '_');

    return !name || g_str_has_suffix(name, upper);
}

/* The number of a live object that @name is about, or of any for NULL. */
static uint32_t some_object(Guest *guest, const char *name)
{
    g_autoptr(GArray) objects = mlx5sim_objects(guest->rig->dev);
    uint32_t start = g_rand_int(guest->rand) / 2;

    for (unsigned i = 0; i < objects->len; i++) {
        const Mlx5simObjectInfo *object =
            &g_array_index(objects, Mlx5simObjectInfo,
                           (start + i) % objects->len);

        if (is_about(name, object->type)) {
            return object->number;
        }
    }
    return 0;
}

/* Pure noise would rarely get past the first check. */
static uint32_t some_dword(Guest *guest)
{
    switch (below(guest, 6)) {
    case 0:
        return g_rand_int(guest->rand);
    case 1:
        return UINT32_MAX - below(guest, 2);
    case 2:
        return below(guest, 32) << below(guest, 32);
    case 3:
        return below(guest, 8);
    default:
        return some_object(guest, NULL);
    }
}

static void scribble(Guest *guest, uint8_t *bytes, size_t size)
{
    do {
        wire_store(bytes + below(guest, size / 4) * 4, 4, some_dword(guest));
    } while (below(guest, 3));
}

/* Give whichever of the usual fields @cmd has a value that could work. */
static void make_plausible(Guest *guest, Command *cmd, const char *format)
{
    static const char *const registers[] = {
        "PMTU", "PTYS", "PAOS", "PFCC", "PPCNT", "NODE_DESC", "MCAM", "DTOR",
        "MTRC_CAP", "MTRC_CONF", "MTRC_STDB", "MTRC_CTRL", "CORE_DUMP",
    };
    const struct {
        const char *name;
        const char *object;
        uint64_t value;
    } fields[] = {
        { "pd", "PD" }, { "xrcd", "XRCD" }, { "cqn", "CQ" },
        { "cqn_snd", "CQ" }, { "cqn_rcv", "CQ" }, { "inline_rqn", "RQ" },
        { "c_eqn_or_apu_element", "EQ" }, { "indirect_table", "RQT" },
        { "transport_domain", "TRANSPORT_DOMAIN" }, { "tis_num_0", "TIS" },
        { "table_id", "FLOW_TABLE" }, { "group_id", "FLOW_GROUP" },
        { "uar_page", NULL, guest->driver->uar },
        { "dbr_addr", NULL, guest->scratch },
        { "register_id", NULL,
          wire_value("REG", registers[below(guest, G_N_ELEMENTS(registers))]) },
        { "log_wq_stride", NULL, 4 + below(guest, 4) },
    };
    Mlx5simField field;

    wire_set("object_command", cmd->in, "number=%u",
             some_object(guest, cmd->name));
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (mlx5sim_field_find(format, fields[i].name, &field) &&
            field.bit + field.width <= cmd->in_size * 8) {
            mlx5sim_field_set(field, cmd->in,
                              fields[i].object
                              ? some_object(guest, fields[i].object)
                              : fields[i].value);
        }
    }
    if (mlx5sim_field_find(format, "pas", &field)) {
        command_put_pages(cmd, "pas", guest->scratch, GUEST_PAGE);
    }
}

static void send_command(Guest *guest)
{
    GPtrArray *names = guest->command_names;
    const char *name = names->pdata[below(guest, names->len)];
    g_autoptr(Command) cmd = command_new(guest->driver, name, NULL);
    Mlx5simCommand layout;

    mlx5sim_command_find(wire_value("CMD", name), &layout);
    make_plausible(guest, cmd, layout.in);
    command_resize(cmd, cmd->in_size + below(guest, 40) * 8,
                   cmd->out_size + below(guest, 300));
    if (below(guest, 4)) {
        scribble(guest, cmd->in + 4, cmd->in_size - 4);
    }
    command_post(cmd);
    guest->accepted += command_poll(cmd) && !cmd->delivery && !cmd->out[0];
    guest->driver->busy_slots = 0;
}

static void send_wqe(Guest *guest)
{
    static const char *const opcodes[] = {
        "UMR", "UMR", "UMR", "NOP", "SEND", "SEND_INVAL", "RDMA_WRITE",
        "RDMA_READ", "ATOMIC_FA",
    };
    const char *opcode = opcodes[below(guest, G_N_ELEMENTS(opcodes))];
    Qp *qp = guest->qps[below(guest, QP_COUNT)];
    bool is_umr = !strcmp(opcode, "UMR");
    Wqe wqe = is_umr ? umr_new(guest->key, some_dword(guest), NULL)
                     : wqe_new("opcode=%s signaled=1", opcode);

    for (unsigned i = below(guest, 3); i < 3; i++) {
        umr_add_pointer(&wqe, guest->driver->lkey, guest->scratch, 64);
    }
    if (below(guest, 2)) {
        scribble(guest, wqe.bytes, wqe.size);
    }
    ring_send(&qp->send, &wqe);
    if (qp->receive.address != qp->send.address) {
        ring_receive_into(&qp->receive, guest->driver->lkey, guest->scratch,
                          below(guest, GUEST_PAGE));
    }
    while (cq_poll(qp->cq) && below(guest, 16)) {
        cq_arm(qp->cq, below(guest, 2));
    }
}

/* Either end of the link asks the other, which may be the sender itself. */
static void transfer(Guest *guest)
{
    static const char *const opcodes[] = {
        "SEND", "SEND_INVAL", "RDMA_WRITE", "RDMA_WRITE_IMM", "RDMA_READ",
        "ATOMIC_CS", "ATOMIC_FA",
    };
    Link link = below(guest, 2) ? guest->link :
                (Link) { guest->driver, guest->link.b, guest->link.a };
    Cq *cq = link.a.qp->cq;

    do {
        Wqe wqe = link_request(&link,
                               opcodes[below(guest, G_N_ELEMENTS(opcodes))],
                               below(guest, 64) * 8, 8 + below(guest, 5000));

        if (!below(guest, 8)) {
            scribble(guest, wqe.bytes, wqe.size);
        }
        link_receive(&link, 0, 4000 + below(guest, 8000));
        ring_write_send(&link.a.qp->send, &wqe);
    } while (below(guest, 2));
    ring_doorbell(&link.a.qp->send);
    driver_wait(guest->driver, 0);
    while (cq_poll(cq) && below(guest, 64)) {
        guest->transfers += wire_get("cqe", cq->entry, "opcode") ==
                            wire_value("CQE", "REQ");
    }
}

static void revive(Guest *guest, Qp *qp, const Qp *peer)
{
    static const char *const steps[] = {
        "2RST_QP", "RST2INIT_QP", "INIT2RTR_QP", "RTR2RTS_QP"
    };

    ring_reset(&qp->send);
    ring_reset(&qp->receive);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(Command) cmd = command_new(guest->driver, steps[i],
                                             "number=%u", qp->number);

        if (i) {
            command_set(cmd, "remote_qpn=%u primary_address_path.fl=1 mtu=3 "
                        "rre=1 rwe=1 rae=1 retry_count=3 rnr_retry=3 "
                        "min_rnr_nak=12 log_sra_max=2", peer->number);
        }
        command_post(cmd);
        guest->driver->busy_slots = 0;
    }
}

/* A queue in error executes nothing, and soon every queue would be. */
static void revive_qp(Guest *guest)
{
    Qp *qp = guest->qps[below(guest, QP_COUNT)];

    revive(guest, qp, qp);
}

static void revive_link(Guest *guest)
{
    revive(guest, guest->link.a.qp, guest->link.b.qp);
    revive(guest, guest->link.b.qp, guest->link.a.qp);
}

static void touch_register(Guest *guest)
{
    static const unsigned doorbells[] = { 0x20, 0x24, 0x40, 0x48, 0x800 };
    uint64_t offset = (uint64_t)guest->driver->uar * GUEST_PAGE +
                      doorbells[below(guest, G_N_ELEMENTS(doorbells))];
    unsigned size = 1 << below(guest, 4);

    if (!below(guest, 3)) {
        offset = below(guest, below(guest, 2) ? 0x1020 : MLX5SIM_BAR_SIZE - 8);
    }
    mlx5sim_read(guest->rig->dev, offset, size);
    bar_write(guest->driver, offset,
              (uint64_t)some_dword(guest) << 32 | some_dword(guest), size);
    mlx5sim_gateway_write(guest->rig->dev, below(guest, MLX5SIM_GATEWAY_SIZE),
                          some_dword(guest));
}

/* The device reads these whenever it likes. */
static void damage_memory(Guest *guest)
{
    Qp *qp = guest->qps[below(guest, QP_COUNT)];
    uint64_t places[] = {
        qp->send.record, qp->cq->record, qp->receive.address, guest->scratch,
        guest->driver->command_queue,
    };
    uint64_t address = places[below(guest, G_N_ELEMENTS(places))];
    uint8_t bytes[ENTRY_SIZE];

    memory_read(guest->driver, address, bytes, sizeof(bytes));
    wire_set("cmd_layout", bytes, "ownership=1");
    scribble(guest, bytes, sizeof(bytes));
    memory_write(guest->driver, address, bytes, sizeof(bytes));
    bar_write(guest->driver, wire_offset("init_seg", "cmd_dbell"),
              some_dword(guest), 4);
}

static void receive_frame(Guest *guest)
{
    static const uint16_t ethertypes[] = { 0x0800, 0x86dd, 0x8100 };
    size_t size = 16 + below(guest, 200);
    g_autofree uint8_t *frame = g_malloc0(size);

    memcpy(frame, guest->rig->config.mac, sizeof(guest->rig->config.mac));
    wire_store(frame + 12, 2, ethertypes[below(guest, 3)]);
    frame[14] = below(guest, 2) ? 0x45 : 0x60;
    scribble(guest, frame, size);
    if (mlx5sim_can_receive(guest->rig->dev)) {
        mlx5sim_receive(guest->rig->dev, frame, below(guest, size + 1));
    }
}

static void pass_time(Guest *guest)
{
    driver_wait(guest->driver, below(guest, 5 * MILLISECOND));
    if (!below(guest, 8)) {
        rig_migrate(guest->rig);
    }
}

static void start(Guest *guest)
{
    Driver *driver = guest->driver;

    mlx5sim_clear_rules(guest->rig->dev);
    mlx5sim_reset(guest->rig->dev);
    driver_open(driver);
    guest->scratch = memory_allocate(driver, GUEST_PAGE);
    guest->key = mkey_create_free(driver, 64);
    guest->qps[0] = umr_qp_open(driver);
    guest->qps[1] = qp_open(driver, NULL);
    guest->qps[2] = qp_open(driver, "st=UD");
    guest->link = link_open(driver, "");
    guest->qps[3] = guest->link.a.qp;
    guest->qps[4] = guest->link.b.qp;
    if (below(guest, 2)) {
        mlx5sim_set_hostile(guest->rig->dev, "umr+kernel", NULL);
        rig_add_rules(guest->rig, "on reply prob=0.05 do hold for=0..2ms\n"
                      "on packet prob=0.3 do emit delay=0..1ms\n"
                      "on wqe prob=0.1 do hold for=0..2ms\n"
                      "on eqe prob=0.1 do emit type=random delay=0..1ms");
    }
}

/* These would leave the other commands nothing to do. */
static bool ends_everything(const char *name)
{
    return !strcmp(name, "TEARDOWN_HCA") || !strcmp(name, "DISABLE_HCA");
}

COLD_TEST(device_survives)
{
    static void (*const moves[])(Guest *guest) = {
        send_command, send_command, send_command, send_command, send_wqe,
        send_wqe, send_wqe, revive_qp, touch_register, damage_memory, pass_time,
        receive_frame, transfer, transfer, revive_link,
    };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Guest guest = { rig, driver, .command_names = names };
    unsigned rounds = rig_rounds(6);
    Mlx5simCommand layout;

    for (unsigned opcode = 0; opcode <= UINT16_MAX; opcode++) {
        if (mlx5sim_command_find(opcode, &layout) &&
            !ends_everything(layout.name)) {
            g_ptr_array_add(names, (void *)layout.name);
        }
    }
    /* One opcode stands for all the registers. */
    for (unsigned i = 0; i < 10; i++) {
        g_ptr_array_add(names, (void *)"ACCESS_REG");
    }
    rig->ignore_log = true;
    for (unsigned seed = 0; seed < rounds; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);

        guest.rand = rand;
        for (unsigned step = 0; step < STEPS; step++) {
            if (step % (STEPS / 3) == 0) {
                start(&guest);
            }
            moves[below(&guest, G_N_ELEMENTS(moves))](&guest);
        }
    }
    g_assert_cmpuint(guest.accepted, >, rounds * STEPS / 20);
    g_assert_cmpuint(guest.transfers, >, rounds * 10);
    g_assert_cmpuint(mlx5sim_stats(rig->dev).umrs, >, rounds);
    start(&guest);
    mlx5sim_clear_rules(rig->dev);
    cq_expect(guest.qps[1]->cq, "opcode=REQ wqe_counter=%u",
              ring_nop(&guest.qps[1]->send));
}
