/*
 * The kernel's mlx5 headers, made to compile in user space
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_TESTS_LAYOUT_KERNEL_H
#define MLX5SIM_TESTS_LAYOUT_KERNEL_H

#include <endian.h>
#include <glib.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

#define PAGE_SIZE 4096
#define BIT(bit) (1ul << (bit))
#define BIT_ULL(bit) (1ull << (bit))
#define GENMASK(high, low) (BIT((high) + 1) - BIT(low))
#define DECLARE_FLEX_ARRAY(type, name) type name[0]
#define struct_group(name, ...) struct { __VA_ARGS__ }
#define __packed __attribute__((packed))
#define __aligned(bytes) __attribute__((aligned(bytes)))

/* Only inline functions, which the test never calls, use the rest. */
#define be16_to_cpu(value) be16toh(value)
#define be32_to_cpu(value) be32toh(value)
#define FIELD_GET(mask, value) (value)
#define container_of(pointer, type, member) ((type *)(pointer))
#define mlx5_get_roce_state(dev) 0

/* And only structures that it does not look at contain these. */
#define OPAQUE(name) struct name { int unused; }
OPAQUE(completion);
OPAQUE(ib_ah);
OPAQUE(ib_grh);
OPAQUE(mlx5_core_rsc_common);

#include <linux/mlx5/device.h>

#undef MLX5_CAP_GEN
#undef MLX5_CAP_ROCE
#define MLX5_CAP_GEN(dev, name) 0
#define MLX5_CAP_ROCE(dev, name) 0

#include <linux/mlx5/qp.h>

/* A structure of mlx5_ifc.h has a byte for each bit of the format. */
#define IFC(format) struct mlx5_ifc_##format##_bits
#define SIZE_OF(type, member) sizeof(((type *)0)->member)

#endif
