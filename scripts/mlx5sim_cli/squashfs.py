# SPDX-License-Identifier: GPL-2.0-or-later
"""Read-only disk images, which unlike a 9p share do not stand in the way of snapshots."""

from pathlib import Path

from . import host_packages, process


def pack(folder: Path, image: Path) -> None:
    host_packages.require("squashfs-tools")
    # Uncompressed: an emulated CPU would spend much of the boot inflating.
    process.output(["mksquashfs", folder, image, "-quiet", "-no-progress", "-all-root",
                    "-no-xattrs", "-no-duplicates", "-noI", "-noD", "-noF", "-b", "32K"])
