/*
 * The QEMU side of the device
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_QEMU_MLX5SIM_H
#define MLX5SIM_QEMU_MLX5SIM_H

#include "hw/pci/pci_device.h"
#include "migration/vmstate.h"
#include "net/net.h"
#include "qapi/qapi-types-mlx5sim.h"
#include "qemu/timer.h"
#include "qom/object.h"
#include "compat.h"
#include "mlx5sim/fault.h"

#define TYPE_MLX5SIM "mlx5sim"
OBJECT_DECLARE_SIMPLE_TYPE(Mlx5simState, MLX5SIM)

#define TYPE_MLX5SIM_FUNCTION "mlx5sim-function"
OBJECT_DECLARE_SIMPLE_TYPE(Mlx5simFunction, MLX5SIM_FUNCTION)

/* Function 0 makes these itself. */
#define TYPE_MLX5SIM_PF "mlx5sim-pf"
#define TYPE_MLX5SIM_VF "mlx5sim-vf"

#define MLX5SIM_BAR_TYPE \
    (PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)
#define MLX5SIM_MSIX_BAR 2

typedef struct MappedRam {
    MemoryListener listener;
    uint64_t start;
    uint64_t size; /* 0 if there is none */
    MemoryRegionCache cache;
    bool written; /* since the last barrier */
} MappedRam;

struct Mlx5simFunction {
    PCIDevice parent_obj;

    Mlx5simState *card;
    Mlx5sim *core;
    MemoryRegion bar;
    MemoryRegion vf_msix;
    MemoryRegion sf_bar;
    MappedRam ram;
    Mlx5sim *sfs[MLX5SIM_MAX_SFS];
    /* Raised after the core returns: an MSI-X write may hit our own BAR. */
    uint64_t pending_vectors;

    /* Only for one with a cable. */
    NICState *nic;
    uint32_t queued_frames; /* sent, and waiting for the backend */
    bool refused_frames;    /* the backend waits for us */
};

/* Function 0, with what the whole card has once. */
struct Mlx5simState {
    Mlx5simFunction parent_obj;

    Mlx5sim *core; /* as in the parent */
    /* By PCI function number, up to the first NULL. */
    Mlx5simFunction *functions[MLX5SIM_MAX_FUNCTIONS + 1];
    uint16_t vf_device_id;

    QEMUTimer *timer;
    QEMUBH *run_bh;
    VMChangeStateEntry *vm_state;
    int64_t deadline;

    Mlx5simState *far_end; /* the partner, or the card that named this one */

    FILE *journal;
    uint32_t reported;
    uint64_t injections;

    NICConf confs[MLX5SIM_MAX_PORTS];
    Mlx5simState *partner;
    char *model;
    char *function;
    uint8_t ports;
    uint8_t vfs;
    uint8_t sfs;
    bool all_caps;
    char *link;
    bool ipoib_enhanced;
    bool hostile;
    char *hostile_queues;
    uint64_t seed;
    char *fault;
    char *rules_path;
    char *journal_path;
    uint32_t timeout_ms;
    bool fw_trace;
};

/* function.c: the PCI side of a PF or a lone VF, but for SR-IOV. */
bool mlx5sim_function_init(Mlx5simFunction *f, uint64_t bar_size, Error **errp);
void mlx5sim_function_exit(PCIDevice *pci);
void mlx5sim_function_map(Mlx5simFunction *f, uint64_t bar_size);
void mlx5sim_function_add_express(PCIDevice *pci);

/* sriov.c: the other functions of a card whose own is set up. */
bool mlx5sim_add_functions(Mlx5simState *s, Error **errp);
void mlx5sim_remove_functions(Mlx5simState *s);

/* dma.c */
void mlx5sim_dma_init(Mlx5simFunction *f);
void mlx5sim_dma_exit(Mlx5simFunction *f);
bool mlx5sim_dma_read(void *opaque, uint64_t address, void *data, size_t size);
bool mlx5sim_dma_write(void *opaque, uint64_t address, const void *data,
                       size_t size);

/* host.c */
void mlx5sim_host_init(Mlx5simState *s, Mlx5simConfig config);
void mlx5sim_host_exit(Mlx5simState *s);

/* Do what the core has left for after its return: interrupts and frames. */
void mlx5sim_core_returned(Mlx5simState *s);
void mlx5sim_run_now(Mlx5simState *s);

/* cpus.c */
void mlx5sim_cpus_start(Mlx5simState *s, Mlx5simWatch *settings, Error **errp);
void mlx5sim_cpus_exit(Mlx5simState *s);
/* For a guest that is rewound: forget the holds, and report each change. */
void mlx5sim_cpus_leave_to(void (*schedule)(void));
bool mlx5sim_cpus_watch(void *nic, uint64_t address, uint64_t *physical);
void mlx5sim_cpus_peek(void *nic, uint64_t physical, void *data, size_t size);
void mlx5sim_cpus_resume(void *nic, unsigned index);

/* faults.c */
bool mlx5sim_faults_init(Mlx5simState *s, Error **errp);
void mlx5sim_faults_exit(Mlx5simState *s);
bool mlx5sim_load_rules_file(Mlx5simState *s, const char *path,
                             const char *source, Error **errp);
void mlx5sim_report_injection(void *opaque, const char *rule);

/* Move @error, if there is one, to @errp.  True if there was none. */
bool mlx5sim_take_error(GError *error, Error **errp);

/* net.c */
void mlx5sim_net_init(Mlx5simState *s);
void mlx5sim_net_exit(Mlx5simState *s);
void mlx5sim_net_negotiate(Mlx5simState *s);
/* False if the frame is queued, and @sent will be called. */
bool mlx5sim_net_send_on(NICState *nic, const void *frame, size_t size,
                         NetPacketSent *sent);
bool mlx5sim_net_send(void *opaque, const void *frame, size_t size);
void mlx5sim_net_link_changed(void *opaque, bool up);
bool mlx5sim_net_capturing(void *opaque);
void mlx5sim_net_capture(void *opaque, const void *frame, size_t size);

/* Let the backend go on, if the core has made room for its frames. */
void mlx5sim_net_resume(Mlx5simFunction *f);

/* migration.c */
extern const VMStateDescription vmstate_mlx5sim;

#endif
