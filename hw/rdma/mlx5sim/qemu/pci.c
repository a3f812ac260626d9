/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "qemu/osdep.h"
#include "hw/pci/pci_device.h"

static void mlx5sim_class_init(ObjectClass *oc, const void *data)
{
    PCIDeviceClass *pc = PCI_DEVICE_CLASS(oc);

    pc->vendor_id = 0x15b3;
    pc->device_id = 0x1017;
    pc->class_id = PCI_CLASS_NETWORK_ETHERNET;
}

static const TypeInfo mlx5sim_types[] = {
    {
        .name = "mlx5sim",
        .parent = TYPE_PCI_DEVICE,
        .instance_size = sizeof(PCIDevice),
        .class_init = mlx5sim_class_init,
        .interfaces = (const InterfaceInfo[]) {
            { INTERFACE_PCIE_DEVICE },
            { }
        },
    },
};

DEFINE_TYPES(mlx5sim_types)
