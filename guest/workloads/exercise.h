/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The steps of mlx5sim-exercise
 */

#ifndef MLX5SIM_GUEST_EXERCISE_H
#define MLX5SIM_GUEST_EXERCISE_H

#include <stdbool.h>

#include "workload.h"

typedef struct StepEnv {
    struct ibv_context *context;
    struct ibv_pd *pd;
    int timeout_ms;             /* for what the device may never deliver */
    int folder;                 /* the PCI function's, in sysfs */
    const char *address;
    bool second_pass;
} StepEnv;

typedef struct Step {
    const char *name;
    const char *help;
    /* Either may be NULL.  Only preparing, when all is honest, may exit. */
    void *(*prepare)(const StepEnv *env);
    bool (*run)(const StepEnv *env, void *prepared);
} Step;

/* Each list ends with a step that has no name. */
extern const Step verbs_steps[];
extern const Step network_steps[];
extern const Step driver_steps[];

bool run_rc(const StepEnv *env, void *unused);
bool is_readable(int file, int timeout_ms);

#endif
