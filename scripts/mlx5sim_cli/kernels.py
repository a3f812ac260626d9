# SPDX-License-Identifier: GPL-2.0-or-later
"""What `--kernel` names: one of Debian's, one made by `kernel build`, or a user's build tree."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import cache, kernel_config, kernel_debian, kernel_image, kernel_tree
from .errors import SetupError, UsageError, hint
from .progress import say

DEFAULT = "7.3"
TESTED_SERIES = ("7.3", "6.12", "6.1")
DEBIAN_CHOICE = re.compile(r"\d+\.\d+(\.\d+)?")


@dataclass(frozen=True)
class Kernel:
    name: str
    folder: Path
    release: str
    options: frozenset[str]
    has_adversarial_mode: bool
    # Where vmlinux and the modules are with their symbols, or would be; see kernel_symbols.
    unstripped: Path | None = None
    # Such as 6.1.190, if the configuration tells.
    version: str | None = None
    # What `kernel build --revert` has taken out.
    reverted: tuple[str, ...] = ()

    @property
    def series(self) -> str:
        return ".".join(re.findall(r"\d+", self.release)[:2])


def _built(name: str) -> Path:
    return cache.root() / "kernels/built" / name


def built_names() -> list[str]:
    return sorted(path.parent.name for path in _built("").glob("[!.]*/kernel.json"))


def _description(choice: str) -> dict[str, Any]:
    """Read what `kernel build` wrote about a kernel; nothing, for any other."""
    if choice not in built_names():
        return {}
    path = _built(choice) / "kernel.json"
    try:
        return dict(json.loads(path.read_text()))
    except (ValueError, TypeError) as error:
        raise SetupError(f"{path} is damaged; build the kernel again") from error


def has_adversarial_mode(choice: str) -> bool:
    return bool(_description(choice).get("adversarial"))


def reverted_commits(choice: str) -> tuple[str, ...]:
    return tuple(commit for patch in _description(choice).get("patches", [])
                 for commit in patch.get("reverted", []))


def check_choice(choice: str, option: str = "--kernel") -> None:
    """Refuse what cannot be a kernel, before anything is downloaded or built."""
    if choice in built_names() or DEBIAN_CHOICE.fullmatch(choice):
        return
    if not choice or not Path(choice).is_dir():
        raise UsageError(f"{option}: '{choice}' is not a Debian series, a built kernel or a folder"
                         + hint(choice, [*TESTED_SERIES, *built_names()]))
    kernel_tree.check(Path(choice))


def prepare(choice: str) -> Kernel:
    check_choice(choice)
    if choice in built_names():
        folder, unstripped = _from_built(_built(choice)), _built(choice) / "debug"
    elif DEBIAN_CHOICE.fullmatch(choice):
        folder = kernel_debian.prepare(choice)
        unstripped = kernel_debian.symbols_folder(folder)
    else:
        unstripped = Path(choice).resolve()
        folder = kernel_tree.prepare(unstripped)
    return Kernel(choice, folder, (folder / "release").read_text(),
                  kernel_config.enabled_options(folder / "config"), has_adversarial_mode(choice),
                  unstripped, kernel_config.version(folder / "config"), reverted_commits(choice))


def _from_built(built: Path) -> Path:
    def fill(target: Path) -> None:
        say(f"preparing kernel {built.name}")
        shutil.copytree(built / "lib", target / "tree/lib", symlinks=True)
        kernel_image.assemble(target, built / "vmlinuz", built / "config",
                              json.loads((built / "kernel.json").read_text())["release"])

    return kernel_image.packed(
        [kernel_image.stamp(built / name) for name in ("kernel.json", "vmlinuz")], fill)
