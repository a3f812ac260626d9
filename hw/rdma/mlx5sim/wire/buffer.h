/*
 * Frames in the port's receive buffer; private to wire/
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_WIRE_BUFFER_H
#define MLX5SIM_WIRE_BUFFER_H

#include "wire/wire.h"

/* Those who ignore push-back lose frames beyond this. */
#define MAX_BACKLOG (8 * PORT_BUFFER_FRAMES)

/* Append a copy of @frame to @queue, one of the wire's two. */
void mlx5_wire_buffer(Mlx5sim *dev, GQueue *queue, Frame frame);

static inline unsigned wire_buffered(const Wire *wire)
{
    return wire->arrived.length + wire->admitted.length;
}

#endif
