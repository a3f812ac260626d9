/*
 * From a key and a virtual address to guest memory
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <inttypes.h>
#include "mem/mkey.h"

static const char *objection(const Mkey *mkey, Access access, Right right,
                             uint64_t size)
{
    uint64_t start, length;

    if (!mkey || GET(mkc, mkey_7_0, mkey->context) != (access.key & 0xff)) {
        return "there is no such key";
    }
    if (GET(mkc, free, mkey->context)) {
        return "the key is free";
    }
    if (access.pd != ANY_PD && access.pd != GET(mkc, pd, mkey->context)) {
        return "the key belongs to another PD";
    }
    if (!place_get(right, mkey->context)) {
        return "the key does not grant that right";
    }
    start = GET(mkc, start_addr, mkey->context);
    length = GET(mkc, len, mkey->context);
    if (!GET(mkc, length64, mkey->context) &&
        (access.address < start || size > length ||
         access.address - start > length - size)) {
        return "that is outside the key's range";
    }
    return NULL;
}

/* Where @address is, and how many bytes are contiguous from there; or 0. */
static uint64_t locate(const Mkey *mkey, uint64_t address, uint64_t *physical)
{
    unsigned log_page = GET(mkc, log_page_size, mkey->context);
    uint64_t in_page = low_bits(log_page);
    uint64_t first_page = GET(mkc, start_addr, mkey->context) & ~in_page;
    uint64_t page = (address - first_page) >> log_page;
    uint64_t entry;

    if (mkey_mode(mkey->context) == ACCESS_MODE_PA) {
        *physical = address;
        return UINT64_MAX;
    }
    if (log_page < LOG_PAGE || page >= mkey->object.data_size / 8) {
        return 0;
    }
    entry = load_be64(mkey->object.data + page * 8);
    *physical = (entry & ~in_page) | (address & in_page);
    return entry ? in_page - (address & in_page) + 1 : 0;
}

static AccessResult transfer(Mlx5sim *dev, Access access, Right right,
                             uint8_t *data, size_t size)
{
    const Mkey *mkey = mlx5_object_find(dev, OBJ_MKEY, mkey_index(access.key));
    const char *problem = objection(mkey, access, right, size);
    AccessResult result = ACCESS_DENIED;

    for (size_t done = 0, run; !problem && done < size; done += run) {
        uint64_t physical;

        run = locate(mkey, access.address + done, &physical);
        run = MIN(run, size - done);
        if (!run) {
            problem = "the key has no page there";
        } else if (right == RIGHT_LOCAL_READ
                   ? !mlx5_dma_read(dev, physical, data + done, run)
                   : !mlx5_dma_write(dev, physical, data + done, run)) {
            problem = "the page is not guest memory that the device may reach";
            result = ACCESS_DMA_FAILED;
        }
    }
    if (!problem) {
        return ACCESS_DONE;
    }
    mlx5_guest_error(dev, "cannot %s %zu bytes at 0x%" PRIx64
                     " with key 0x%x: %s",
                     right == RIGHT_LOCAL_READ ? "read" : "write", size,
                     access.address, access.key, problem);
    return result;
}

AccessResult mlx5_mkey_read(Mlx5sim *dev, Access access, void *data,
                            size_t size)
{
    return transfer(dev, access, RIGHT_LOCAL_READ, data, size);
}

AccessResult mlx5_mkey_write(Mlx5sim *dev, Access access, const void *data,
                             size_t size)
{
    return transfer(dev, access, RIGHT_LOCAL_WRITE, (uint8_t *)data, size);
}
