/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Switch on the mlx5 driver's adversarial mode in an ordinary guest
 *
 * The driver enters the mode only in a confidential guest.  Faking that for
 * the whole kernel makes the RDMA core refuse memory registration, so this
 * module changes nothing but the answer of mlx5_is_adversarial().  Load it
 * before mlx5_ib and before the device is bound, and leave it loaded: the
 * driver asks again at each recovery.
 */

#include <linux/cpumask.h>
#include <linux/kprobes.h>
#include <linux/mlx5/driver.h>
#include <linux/module.h>
#include <linux/ptrace.h>

/* A call that finds no free instance would return the unchanged answer. */
#define INSTANCES_PER_CPU 64

static int answer_true(struct kretprobe_instance *instance,
                       struct pt_regs *regs)
{
    regs_set_return_value(regs, true);
    return 0;
}

static struct kretprobe probe = {
    /* By address, so that mlx5_core cannot be unloaded under the probe. */
    .kp.addr = (void *)mlx5_is_adversarial,
    .handler = answer_true,
};

static int __init adversarial_init(void)
{
    probe.maxactive = num_possible_cpus() * INSTANCES_PER_CPU;
    return register_kretprobe(&probe);
}

static void __exit adversarial_exit(void)
{
    unregister_kretprobe(&probe);
}

module_init(adversarial_init);
module_exit(adversarial_exit);

MODULE_DESCRIPTION("Make mlx5 treat its devices as adversarial");
MODULE_LICENSE("GPL");
