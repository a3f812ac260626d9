/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the adversarial mode adds to GET_CONTEXT; no released header has it
 */

#ifndef MLX5SIM_GUEST_HANDSHAKE_H
#define MLX5SIM_GUEST_HANDSHAKE_H

#define GET_CONTEXT_ATTR_FLAGS 3
#define GET_CONTEXT_KNOWS_ADVERSARIAL 1
#define CORE_SUPPORT_ADVERSARIAL 4

#endif
