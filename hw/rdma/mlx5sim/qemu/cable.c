/*
 * One end of a cable between two QEMUs on one host, through shared memory
 *
 * Each end makes a ring for what it sends, and passes that over a Unix socket.
 * From then on, a byte on the socket only wakes an end that has asked for it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "chardev/char-fe.h"
#include "qapi/error.h"
#include "qemu/defer-call.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qemu/memfd.h"
#include "qemu/module.h"
#include "qemu/units.h"
#include "compat.h"
#include "mlx5sim.h"

/* Small enough to stay in a cache that the two share. */
#define RING_SIZE (1 * MiB)
#define CACHE_LINE 64
#define FRAMES_PER_TURN 64

#define TYPE_MLX5SIM_CABLE "mlx5sim-cable"
OBJECT_DECLARE_SIMPLE_TYPE(Mlx5simCableState, MLX5SIM_CABLE)

typedef struct RingEnd {
    uint32_t position; /* counts bytes, and wraps */
    uint32_t wants_wakeup;
} QEMU_ALIGNED(CACHE_LINE) RingEnd;

/* A frame has its size before it, and may run on into the spare room. */
typedef struct Ring {
    RingEnd sender;
    RingEnd receiver;
    uint8_t frames[RING_SIZE];
    uint8_t spare[NET_BUFSIZE];
} Ring;

struct Mlx5simCableState {
    DeviceState parent_obj;

    NICConf conf;
    CharFrontend socket;
    NICState *nic;
    QEMUBH *turn_bh;
    Ring *out, *in;      /* NULL without a far end */
    bool is_cut;
    bool refused_frames; /* the netdev waits for room in the ring */
    bool frame_queued;   /* the netdev has had to queue one of ours */
};

static uint32_t slot_size(uint32_t frame_size)
{
    return QEMU_ALIGN_UP(sizeof(frame_size) + frame_size, CACHE_LINE);
}

static void wake(Mlx5simCableState *s, RingEnd *theirs)
{
    if (qatomic_read(&theirs->wants_wakeup) &&
        qatomic_xchg(&theirs->wants_wakeup, false)) {
        qemu_chr_fe_write(&s->socket, (const uint8_t *)"", 1);
    }
}

/* The barrier waits for every store, so a burst of frames shares one. */
static void end_sending(void *opaque)
{
    Mlx5simCableState *s = opaque;

    /* Pairs with the barrier in wait_for(). */
    smp_mb();
    wake(s, &s->out->receiver);
}

static void move_on(RingEnd *ours, uint32_t frame_size)
{
    qatomic_store_release(&ours->position,
                          ours->position + slot_size(frame_size));
}

static bool has_room(Ring *ring)
{
    return ring->sender.position -
           qatomic_load_acquire(&ring->receiver.position) <=
           RING_SIZE - slot_size(NET_BUFSIZE);
}

static bool has_frame(Ring *ring)
{
    return qatomic_load_acquire(&ring->sender.position) !=
           ring->receiver.position;
}

/* If @ready is false, the far end will wake us when that may have changed. */
static bool wait_for(bool (*ready)(Ring *), Ring *ring, RingEnd *ours)
{
    if (ready(ring)) {
        return true;
    }
    qatomic_set_mb(&ours->wants_wakeup, true);
    return ready(ring);
}

static bool cable_can_receive(NetClientState *nc)
{
    Mlx5simCableState *s = qemu_get_nic_opaque(nc);

    /* Once one waits, all do, or a later frame would overtake it. */
    s->refused_frames |= s->out && !wait_for(has_room, s->out, &s->out->sender);
    return !s->refused_frames;
}

static ssize_t cable_receive(NetClientState *nc, const uint8_t *frame,
                             size_t size)
{
    Mlx5simCableState *s = qemu_get_nic_opaque(nc);
    uint8_t *slot;

    if (!cable_can_receive(nc)) {
        return 0;
    }
    if (s->out && size <= NET_BUFSIZE) {
        slot = s->out->frames + s->out->sender.position % RING_SIZE;
        stl_he_p(slot, size);
        memcpy(slot + sizeof(uint32_t), frame, size);
        move_on(&s->out->sender, size);
        wake(s, &s->out->receiver);
        defer_call(end_sending, s);
    }
    return MAX((ssize_t)size, 1);
}

static void frame_taken(NetClientState *nc, ssize_t size)
{
    Mlx5simCableState *s = qemu_get_nic_opaque(nc);

    s->frame_queued = false;
    qemu_bh_schedule(s->turn_bh);
}

/* The far end can write anywhere in the ring, so nothing there is trusted. */
static void deliver(Mlx5simCableState *s, Ring *ring)
{
    uint32_t place = qatomic_read(&ring->receiver.position) % RING_SIZE;
    uint8_t *slot = ring->frames + QEMU_ALIGN_DOWN(place, CACHE_LINE);
    uint32_t size = qatomic_read((uint32_t *)slot);

    size = MIN(size, NET_BUFSIZE);
    s->frame_queued = size && !qemu_send_packet_async(qemu_get_queue(s->nic),
                                                      slot + sizeof(size), size,
                                                      frame_taken);
    move_on(&ring->receiver, size);
}

static void unmap(Ring **ring)
{
    if (*ring) {
        munmap(g_steal_pointer(ring), sizeof(Ring));
    }
}

/* What the far end had sent is still delivered. */
static void unmap_if_cut(Mlx5simCableState *s)
{
    if (s->is_cut) {
        s->is_cut = false;
        unmap(&s->out);
    }
}

/* qemu_flush_queued_packets() would take a hub's newer frames first. */
static void accept_refused_frames(Mlx5simCableState *s)
{
    NetClientState *nc = qemu_get_queue(s->nic);

    s->refused_frames = false;
    nc->receive_disabled = false;
    if (qemu_net_queue_flush(nc->incoming_queue)) {
        qemu_flush_queued_packets(nc);
    }
}

static void deliver_some(Mlx5simCableState *s)
{
    for (unsigned count = 0; !s->frame_queued; count++) {
        /* The card handles these first, and more may come meanwhile. */
        if (count == FRAMES_PER_TURN || (count && !has_frame(s->in))) {
            qemu_bh_schedule(s->turn_bh);
            return;
        }
        if (!wait_for(has_frame, s->in, &s->in->receiver)) {
            return;
        }
        deliver(s, s->in);
    }
}

static void take_turn(void *opaque)
{
    Mlx5simCableState *s = opaque;

    unmap_if_cut(s);
    if (s->refused_frames) {
        accept_refused_frames(s);
    }
    if (s->in) {
        deliver_some(s);
        /* Pairs with the barrier in wait_for(). */
        smp_mb();
        wake(s, &s->in->sender);
    }
}

static void map_far_ring(Mlx5simCableState *s, int fd)
{
    Ring *ring = MAP_FAILED;

    if (fcntl(fd, F_GET_SEALS) == (F_SEAL_SHRINK | F_SEAL_SEAL) &&
        lseek(fd, 0, SEEK_END) == sizeof(Ring)) {
        ring = mmap(NULL, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                    0);
    }
    unmap(&s->in);
    if (ring == MAP_FAILED) {
        warn_report(TYPE_MLX5SIM_CABLE ": the far end is not such a cable");
    } else {
        s->in = ring;
    }
    close(fd);
}

static int socket_can_read(void *opaque)
{
    return CACHE_LINE;
}

static void socket_read(void *opaque, const uint8_t *bytes, int size)
{
    Mlx5simCableState *s = opaque;
    int fd = qemu_chr_fe_get_msgfd(&s->socket);

    if (fd >= 0) {
        map_far_ring(s, fd);
    }
    take_turn(s);
}

static void offer_ring(Mlx5simCableState *s)
{
    Error *error = NULL;
    int fd;

    unmap(&s->out);
    s->out = qemu_memfd_alloc(TYPE_MLX5SIM_CABLE, sizeof(Ring),
                              F_SEAL_SHRINK | F_SEAL_SEAL, &fd, &error);
    if (!s->out) {
        warn_report_err(error);
        return;
    }
    qemu_chr_fe_set_msgfds(&s->socket, &fd, 1);
    qemu_chr_fe_write_all(&s->socket, (const uint8_t *)"", 1);
    close(fd);
}

static void socket_event(void *opaque, QEMUChrEvent event)
{
    Mlx5simCableState *s = opaque;

    if (event == CHR_EVENT_OPENED) {
        unmap_if_cut(s);
        offer_ring(s);
    } else if (event == CHR_EVENT_CLOSED) {
        /* Any write to the socket may end here, with the rings in use. */
        s->is_cut = true;
        qemu_bh_schedule(s->turn_bh);
    }
}

static void cable_realize(DeviceState *dev, Error **errp)
{
    static NetClientInfo net_info = {
        .type = NET_CLIENT_DRIVER_NIC,
        .size = sizeof(NICState),
        .can_receive = cable_can_receive,
        .receive = cable_receive,
    };
    Mlx5simCableState *s = MLX5SIM_CABLE(dev);
    Chardev *socket = qemu_chr_fe_get_driver(&s->socket);

    if (!s->conf.peers.ncs[0] || !socket ||
        !object_dynamic_cast(OBJECT(socket), TYPE_CHARDEV_SOCKET)) {
        error_setg(errp, "it needs a netdev, and a chardev on a Unix socket");
        return;
    }
    s->turn_bh = qemu_bh_new(take_turn, s);
    s->nic = qemu_new_nic(&net_info, &s->conf, TYPE_MLX5SIM_CABLE, dev->id,
                          &dev->mem_reentrancy_guard, s);
    qemu_chr_fe_set_handlers(&s->socket, socket_can_read, socket_read,
                             socket_event, NULL, s, NULL, true);
}

static const Property cable_properties[] = {
    DEFINE_PROP_NETDEV("netdev", Mlx5simCableState, conf.peers),
    DEFINE_PROP_CHR("chardev", Mlx5simCableState, socket),
};

static void cable_class_init(ObjectClass *oc, CLASS_DATA_CONST void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = cable_realize;
    dc->desc = "Cable to another QEMU on this host, through shared memory";
    dc->hotpluggable = false;
    device_class_set_props(dc, cable_properties);
    set_bit(DEVICE_CATEGORY_NETWORK, dc->categories);
}

static const TypeInfo cable_types[] = {
    {
        .name = TYPE_MLX5SIM_CABLE,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(Mlx5simCableState),
        .class_init = cable_class_init,
    },
};

DEFINE_TYPES(cable_types)
