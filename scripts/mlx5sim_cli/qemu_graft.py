# SPDX-License-Identifier: GPL-2.0-or-later
"""Grafting the project into a private copy of QEMU's tree, touching only files that differ."""

import re
from collections.abc import Mapping
from pathlib import Path

from . import cache
from .errors import SetupError
from .kernel_mirror import update_mirror

DEVICE = "hw/rdma/mlx5sim"
END = r"\Z"

# File of QEMU's: (the place, what to insert after it).
HOOKS = {
    "hw/meson.build": (END, "subdir('rdma/mlx5sim')\nsubdir('rdma/mlx5sim/qemu')\n"),
    "hw/Kconfig": (END, "source rdma/mlx5sim/qemu/Kconfig\n"),
    "meson.build": (r"^if have_system\n\s*trace_events_subdirs \+= \[\n",
                    f"    '{DEVICE}/qemu',\n"),
    "qapi/meson.build": (r"^if have_system\n\s*qapi_all_modules \+= \[\n", "    'mlx5sim',\n"),
    "qapi/qapi-schema.json": (END, "{ 'include': 'mlx5sim.json' }\n"),
    "tests/qtest/meson.build": (END, "subdir('mlx5sim')\n"),
}


def _read_folder(top: Path, destination: str) -> dict[str, bytes]:
    return {f"{destination}/{path.relative_to(top)}": path.read_bytes()
            for path in cache.files_under(top)}


def device_files(project: Path) -> dict[str, bytes]:
    """Read the device's source, named by its place in QEMU's tree."""
    files = _read_folder(project / DEVICE, DEVICE)
    files |= _read_folder(project / "include/mlx5sim", "include/mlx5sim")
    return files | {"qapi/mlx5sim.json": files[f"{DEVICE}/qemu/mlx5sim.json"]}


def qtest_files(project: Path) -> dict[str, bytes]:
    return (_read_folder(project / "tests/qtest", "tests/qtest/mlx5sim")
            | _read_folder(project / "tests/driver", "tests/qtest/mlx5sim/driver"))


def _hooked(name: str, original: Path) -> bytes:
    place, addition = HOOKS[name]
    text = original.read_text(encoding="utf-8")
    found = re.search(place, text, re.MULTILINE)
    if not found:
        raise SetupError(f"cannot add the device to {original}: nothing matches /{place}/")
    return (text[:found.end()] + addition + text[found.end():]).encode()


def update(tree: Path, upstream: Mapping[str, Path], ours: Mapping[str, bytes]) -> None:
    """Make `tree` hold QEMU's files with our hooks, our files, and nothing else."""
    written = {name: _hooked(name, upstream[name]) for name in HOOKS} | dict(ours)
    graft = tree.with_name("graft")
    for name, data in written.items():
        cache.write_if_different(graft / name, data)
    update_mirror(tree, {**upstream, **{name: graft / name for name in written}})
