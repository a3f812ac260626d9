/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps of mlx5sim-exercise in which the driver starts anew
 */

#include <fcntl.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "exercise.h"
#include "netlink.h"

#define DRIVER "/sys/bus/pci/drivers/mlx5_core/"
#define LOOK_US 20000
#define RECOVERY_LOOKS 1500

static bool tell_driver(const StepEnv *env, const char *path)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool worked = write(file, env->address, strlen(env->address)) > 0;

    close(file);
    return worked;
}

static bool has(const StepEnv *env, const char *name)
{
    return !faccessat(env->folder, name, F_OK, 0);
}

static void *prepare_probe(const StepEnv *env)
{
    if (has(env, "driver") && !tell_driver(env, DRIVER "unbind")) {
        required(NULL, "unbinding mlx5_core");
    }
    return NULL;
}

static bool run_probe(const StepEnv *env, void *unused)
{
    bool worked = tell_driver(env, DRIVER "bind") && has(env, "net") &&
                  has(env, "infiniband");

    return tell_driver(env, DRIVER "unbind") && worked;
}

static void *prepare_first_use(const StepEnv *env)
{
    struct ibv_device **list;

    prepare_probe(env);
    if (!tell_driver(env, DRIVER "bind")) {
        required(NULL, "binding mlx5_core");
    }
    list = required(ibv_get_device_list(NULL), "ibv_get_device_list");
    while (*list && strcmp((*list)->name, env->context->device->name) != 0) {
        list++;
    }
    return required(*list, "finding the device again");
}

static bool bring_link_up(void)
{
    struct ifreq request = {
        .ifr_name = "eth0", .ifr_flags = IFF_UP | IFF_MULTICAST,
    };
    int file = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool worked = !ioctl(file, SIOCSIFFLAGS, &request);

    close(file);
    return worked;
}

static bool run_first_use(const StepEnv *env, void *device)
{
    bool worked = bring_link_up();
    StepEnv fresh = *env;

    netlink_ask_queue_stats();
    fresh.context = ibv_open_device(device);
    fresh.pd = fresh.context ? ibv_alloc_pd(fresh.context) : NULL;
    worked &= fresh.pd && run_rc(&fresh, NULL) && !ibv_dealloc_pd(fresh.pd);
    return fresh.context && !ibv_close_device(fresh.context) && worked;
}

static bool becomes(const StepEnv *env, bool present)
{
    for (int looks = 0; looks < RECOVERY_LOOKS; looks++) {
        if (has(env, "infiniband_verbs") == present) {
            return true;
        }
        usleep(LOOK_US);
    }
    return false;
}

/* A recovery removes the RDMA device, and makes a new one last of all. */
static bool run_recovery(const StepEnv *env, void *unused)
{
    return !env->second_pass || (becomes(env, false) && becomes(env, true));
}

const Step driver_steps[] = {
    { "probe", "bind the driver and unbind it; only alone", prepare_probe,
      run_probe },
    { "first-use", "after a probe, bring eth0 up and make a QP; only alone",
      prepare_first_use, run_first_use },
    { "recovery", "after 'go', wait out a recovery that a rule starts", NULL,
      run_recovery },
    { }
};
