/*
 * The far end of the rig's cable
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_UNIT_RIG_CABLE_H
#define MLX5SIM_TESTS_UNIT_RIG_CABLE_H

#include "driver/eth.h"
#include "rig/rig.h"

/* The frame arrives, and the device has a moment to deal with it. */
void cable_deliver(Rig *rig, Frame frame);

/* The oldest frame not yet expected must be this one. */
void cable_expect(Rig *rig, Frame frame);
void cable_expect_none(Rig *rig);

#endif
