# SPDX-License-Identifier: GPL-2.0-or-later
"""Applying patches to copies of the files they name, so that no tree is ever half patched."""

import hashlib
import os
import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache, process
from .errors import SetupError, UsageError
from .kernel_mirror import Sources, list_files

SUFFIXES = (".patch", ".diff")

# Matching too much only copies a file that no patch then changes.
_FILE_HEADER = re.compile(rb"^(?:---|\+\+\+|diff --git) [^/\s]+/(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Patch:
    path: Path
    text: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text).hexdigest()

    @property
    def files(self) -> set[str]:
        return {os.fsdecode(name) for name in _FILE_HEADER.findall(self.text)}


def read(paths: Iterable[Path]) -> list[Patch]:
    """Read patches in the order given; a folder stands for those in it, sorted by name."""
    patches = []
    for path in paths:
        patches += _read_folder(path) if path.is_dir() else [_read_file(path)]
    return patches


def _read_folder(folder: Path) -> list[Patch]:
    files = sorted(file for file in folder.iterdir()
                   if file.suffix in SUFFIXES and not file.stem.endswith("0000-cover-letter"))
    if not files:
        raise UsageError(f"{folder} holds no *.patch or *.diff file")
    return [_read_file(file) for file in files]


def _read_file(file: Path) -> Patch:
    try:
        patch = Patch(file, file.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read patch {file}: {error.strerror}") from error
    if not patch.files:
        raise UsageError(f"{file} is not a patch: it changes no file")
    return patch


def apply(patches: Sequence[Patch], sources: Sources, scratch: Path) -> Sources:
    """Return the patched tree, whose changed files are in the folder `scratch`."""
    cache.remove(scratch)
    scratch.mkdir(parents=True)
    touched = {name for patch in patches for name in patch.files} & sources.keys()
    for name in touched:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(sources[name], scratch / name)
        (scratch / name).chmod(sources[name].stat().st_mode | 0o200)
    for patch in patches:
        _apply_one(patch, scratch)
    return ({name: file for name, file in sources.items() if name not in touched}
            | {name: scratch / name for name in list_files(scratch)})


def _apply_one(patch: Patch, scratch: Path) -> None:
    # From a copy, since the original may be a pipe, and must match the recorded hash.
    copy = scratch.with_suffix(".patch")
    copy.write_bytes(patch.text)
    # No fuzz: a hunk that lands in the wrong place gives a verdict on some other kernel.
    status, said = process.capture(
        ["patch", "--strip=1", "--force", "--fuzz=0", "--no-backup-if-mismatch",
         "--reject-file=-", "--input", copy], cwd=scratch)
    if status:
        raise SetupError(f"{patch.path} does not apply:\n" + textwrap.indent(said.strip(), "  "))
