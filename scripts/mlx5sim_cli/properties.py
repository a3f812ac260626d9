# SPDX-License-Identifier: GPL-2.0-or-later
"""Checking the names of device properties, for which QEMU itself suggests no correction."""

import functools
import re
from pathlib import Path

from . import process
from .errors import UsageError, hint

# `-device` takes these as well, though they are not the device's.
GENERIC = ("id", "bus", "driver", "help")


@functools.cache
def _names(qemu: Path) -> list[str]:
    listing = process.output([qemu, "-device", "mlx5sim,help"])
    return [*re.findall(r"^\s+([\w-]+)=<", listing, re.MULTILINE), *GENERIC]


def check_name(qemu: Path, name: str, position: str) -> None:
    if name not in _names(qemu):
        raise UsageError(f"{position}: unknown property '{name}'" + hint(name, _names(qemu)))
