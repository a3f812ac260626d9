# SPDX-License-Identifier: GPL-2.0-or-later
"""`--bounce` and `--iommu`, each beside a run without it, from saved guests."""

from guest_support import GuestTest

SLOTS_IN_USE = "cat /sys/kernel/debug/swiotlb/io_tlb_used"
LATE_WRITE = ("--fault", "on wqe queue=user nth=1 do hold until=unmapped",
              "--fault", "on wqe queue=umr nth=3 do edit opcode=NOP")
DEREGISTER = "mlx5sim-poll --count 1 --deregister -- mlx5sim-signal unmapped"


class Dma(GuestTest):
    def test_the_kernel_bounces_buffers_only_when_told_to(self):
        # With little memory, a kernel that need not bounce has no pool, and no count.
        direct = self.boot(f"{SLOTS_IN_USE} || echo 0", "--warm")
        bounced = self.boot(SLOTS_IN_USE, "--warm", "--bounce")
        self.assert_ends(bounced, "clean", 0)
        self.assertEqual(int(direct.stdout), 0)
        self.assertGreater(int(bounced.stdout), 0)

    def test_a_write_after_the_unmap_is_a_fault_only_behind_the_iommu(self):
        direct = self.boot(DEREGISTER, "--warm", *LATE_WRITE)
        self.assert_ends(direct, "accepted", 0)
        self.assertRegex(direct.stdout, "responder: .* 0xaa")
        guarded = self.boot(DEREGISTER, "--warm", "--iommu", *LATE_WRITE)
        self.assert_ends(guarded, "handled", 1)
        self.assert_evidence(guarded, r"^DMAR: \[DMA Write.*\[(0000:)?01:00.0\] fault addr")
        self.assertRegex(guarded.stdout, "responder: .* 0x00")
