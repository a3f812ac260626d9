/*
 * Memory keys, and access to guest memory through them
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef MLX5SIM_MEM_MKEY_H
#define MLX5SIM_MEM_MKEY_H

#include "base/command.h"

#define OCTOWORD 16
#define ANY_PD UINT32_MAX

/* The translation is the object's data, and grows as it is written. */
typedef struct Mkey {
    Object object;
    uint8_t context[SIZE(mkc)];
} Mkey;

typedef enum AccessMode {
    ACCESS_MODE_PA,
    ACCESS_MODE_MTT,
} AccessMode;

typedef enum Right {
    RIGHT_LOCAL_READ = PLACE(mkc, lr),
    RIGHT_LOCAL_WRITE = PLACE(mkc, lw),
} Right;

typedef struct Access {
    uint32_t key;
    uint32_t pd;
    uint64_t address;
} Access;

typedef enum AccessResult {
    ACCESS_DONE,
    ACCESS_DENIED,
    ACCESS_DMA_FAILED,
} AccessResult;

extern const ObjectClass mlx5_mkey_class;
CommandHandler mlx5_create_mkey, mlx5_query_mkey;

static inline uint32_t mkey_index(uint32_t key)
{
    return key >> 8;
}

static inline AccessMode mkey_mode(const uint8_t *context)
{
    return GET(mkc, access_mode_4_2, context) << 2 |
           GET(mkc, access_mode_1_0, context);
}

/* How many bytes of translation the key has room for. */
uint64_t mlx5_mkey_capacity(const Mkey *mkey);

/* These check key, PD, rights and bounds, and log what was wrong. */
AccessResult mlx5_mkey_read(Mlx5sim *dev, Access access, void *data,
                            size_t size);
AccessResult mlx5_mkey_write(Mlx5sim *dev, Access access, const void *data,
                             size_t size);

#endif
