/*
 * The device's reads and writes of guest memory
 *
 * Finding an address takes QEMU as long as copying a page, so the largest
 * section of RAM is kept mapped.  Behind an IOMMU there is no such section.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "mlx5sim.h"

/* Keeps DMA out of registers, the device's own above all. */
static const MemTxAttrs memory_only = { .memory = true };

static MappedRam *owner_of(MemoryListener *listener)
{
    return container_of(listener, MappedRam, listener);
}

static void section_added(MemoryListener *listener,
                          MemoryRegionSection *section)
{
    MappedRam *ram = owner_of(listener);

    if (memory_region_is_ram(section->mr) && !section->readonly &&
        int128_get64(section->size) > ram->size) {
        ram->start = section->offset_within_address_space;
        ram->size = int128_get64(section->size);
    }
}

static void section_removed(MemoryListener *listener,
                            MemoryRegionSection *section)
{
    MappedRam *ram = owner_of(listener);

    if (section->offset_within_address_space == ram->start) {
        ram->size = 0;
    }
}

/* A mapping keeps all devices of its time alive, even if they are unplugged. */
static void map_changed(MemoryListener *listener)
{
    address_space_cache_destroy(&owner_of(listener)->cache);
}

/* Returns NULL for bytes that are not all within the section. */
static uint8_t *find(Mlx5simFunction *f, uint64_t address, size_t size)
{
    MappedRam *ram = &f->ram;
    uint64_t offset = address - ram->start;

    if (offset >= ram->size || size > ram->size - offset) {
        return NULL;
    }
    if (!ram->cache.mrs.mr) {
        address_space_cache_init(&ram->cache, ram->listener.address_space,
                                 ram->start, ram->size, true);
    }
    return ram->cache.ptr && ram->cache.len == ram->size
           ? ram->cache.ptr + offset : NULL;
}

bool mlx5sim_dma_read(void *opaque, uint64_t address, void *data, size_t size)
{
    Mlx5simFunction *f = opaque;
    const uint8_t *source = find(f, address, size);

    if (!source) {
        return pci_dma_rw(opaque, address, data, size, DMA_DIRECTION_TO_DEVICE,
                          memory_only) == MEMTX_OK;
    }
    /* As in pci_dma_rw(), no read overtakes an earlier write. */
    if (f->ram.written) {
        f->ram.written = false;
        dma_barrier(pci_get_address_space(opaque), DMA_DIRECTION_TO_DEVICE);
    }
    memcpy(data, source, size);
    return true;
}

/* pci_dma_rw() would use memmove(), which stores in any order. */
static bool map_and_write(PCIDevice *pci, uint64_t address, const uint8_t *data,
                          size_t size)
{
    const DMADirection direction = DMA_DIRECTION_FROM_DEVICE;
    AddressSpace *space = pci_get_address_space(pci);

    for (dma_addr_t done = 0, run; done < size; done += run) {
        ram_addr_t offset;
        void *target;

        run = size - done;
        target = dma_memory_map(space, address + done, &run, direction,
                                memory_only);
        if (!target) {
            return false;
        }
        /* dma_memory_map() gives a bounce buffer for what is not RAM. */
        if (!memory_region_from_host(target, &offset)) {
            dma_memory_unmap(space, target, run, direction, 0);
            return false;
        }
        mlx5sim_store_in_order(target, data + done, run);
        dma_memory_unmap(space, target, run, direction, run);
    }
    return true;
}

bool mlx5sim_dma_write(void *opaque, uint64_t address, const void *data,
                       size_t size)
{
    Mlx5simFunction *f = opaque;
    uint8_t *target = find(f, address, size);

    f->ram.written = true;
    if (!target) {
        return map_and_write(opaque, address, data, size);
    }
    mlx5sim_store_in_order(target, data, size);
    address_space_cache_invalidate(&f->ram.cache, address - f->ram.start, size);
    return true;
}

void mlx5sim_dma_init(Mlx5simFunction *f)
{
    f->ram = (MappedRam) {
        .listener = { .name = TYPE_MLX5SIM, .region_add = section_added,
                      .region_del = section_removed, .commit = map_changed },
    };
    memory_listener_register(&f->ram.listener,
                             pci_get_address_space(PCI_DEVICE(f)));
}

void mlx5sim_dma_exit(Mlx5simFunction *f)
{
    memory_listener_unregister(&f->ram.listener);
    address_space_cache_destroy(&f->ram.cache);
}
