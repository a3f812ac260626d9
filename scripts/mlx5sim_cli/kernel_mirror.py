# SPDX-License-Identifier: GPL-2.0-or-later
"""Keep a private copy of a kernel tree, touching only files that change.

make goes by modification times, so a file is written only when its content
differs, and then gets the current time whatever its origin says.
"""

import filecmp
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

Sources = dict[str, Path]
"""For each path inside a tree, the file that holds its content."""

# A tree that was built in place holds files that would mislead our build.
_BUILD_PRODUCT = re.compile(r"""
    (^|/)\.git$ | (^|/)\.[^/]*\.(cmd|d)$ | \.(o|a|ko|mod|mod\.c)$
    | ^\.config(\.old)?$ | ^include/config$ | (^|/)include/generated$
    | ^(vmlinux|System\.map|Module\.symvers)$ | \.(lex\.c|tab\.[ch])$
    """, re.VERBOSE)


def list_sources(tree: Path) -> Sources:
    names = _list_git(tree) if (tree / ".git").exists() else None
    return {name: tree / name for name in names or list_files(tree, _BUILD_PRODUCT)}


def _list_git(tree: Path) -> list[str] | None:
    """Tracked and new files, or None if git cannot tell."""
    try:
        listing = subprocess.run(
            ["git", "-C", tree, "ls-files", "-z", "--cached", "--others",
             "--exclude-standard"], check=True, capture_output=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return [name for name in os.fsdecode(listing).split("\0")
            if (tree / name).is_symlink() or (tree / name).is_file()]


def list_files(tree: Path, skip: re.Pattern[str] | None = None) -> list[str]:
    names = []
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in os.scandir(tree / prefix):
            name = prefix + entry.name
            if skip and skip.search(name):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(name + "/")
            else:
                names.append(name)
    return names


def update_mirror(mirror: Path, sources: Sources) -> None:
    """Make the folder `mirror` hold exactly `sources`."""
    mirror.mkdir(parents=True, exist_ok=True)
    index = mirror.with_suffix(".index")
    try:
        known = json.loads(index.read_text())
    except (OSError, ValueError):
        known = {}
    # Without an index every file is compared, which repairs an interrupted
    # update.
    index.unlink(missing_ok=True)

    present = set(list_files(mirror))
    for name in present - sources.keys():
        (mirror / name).unlink()
    stamps = {}
    for name, source in sources.items():
        stamps[name] = _stamp(source)
        if name not in present or known.get(name) != stamps[name]:
            _copy_if_different(source, mirror / name)
    index.write_text(json.dumps(stamps))


def _stamp(file: Path) -> str:
    status = file.lstat()
    return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"


def _copy_if_different(source: Path, target: Path) -> None:
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    elif os.path.lexists(target):
        if _same(source, target):
            return
        target.unlink()
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target, follow_symlinks=False)
    if not target.is_symlink():
        target.chmod(0o755 if _is_executable(source) else 0o644)


def _same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return (one.is_symlink() and other.is_symlink()
                and one.readlink() == other.readlink())
    filecmp.clear_cache()
    return (_is_executable(one) == _is_executable(other)
            and filecmp.cmp(one, other, shallow=False))


def _is_executable(file: Path) -> bool:
    return bool(file.stat().st_mode & 0o100)
