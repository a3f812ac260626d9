# SPDX-License-Identifier: GPL-2.0-or-later
"""The one folder for everything downloaded or built, safe under concurrent and interrupted runs."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import SetupError
from .progress import say


def root() -> Path:
    chosen = os.environ.get("MLX5SIM_CACHE")
    if chosen:
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "mlx5sim"


def folder(*parts: str) -> Path:
    """Return a folder of the cache, creating it if need be."""
    path = root().joinpath(*parts)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"cannot create {path}: {error.strerror}; "
                         "set MLX5SIM_CACHE to a writable folder") from error
    return path


def key(*inputs: str | bytes) -> str:
    """Return a short name that changes whenever one of the inputs does."""
    digest = hashlib.sha256()
    for item in inputs:
        data = os.fsencode(item)
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()[:16]


def files_under(top: Path) -> list[Path]:
    """List the source files of a folder, without editors' and interpreters' litter."""
    return sorted(path for path in top.rglob("*")
                  if path.is_file() and not path.name.startswith(".")
                  and not path.name.endswith("~") and "__pycache__" not in path.parts)


def key_of_files(top: Path, files: Iterable[Path]) -> str:
    """Key files by content and by name below `top`, so that all checkouts agree."""
    return key(*(key(str(path.relative_to(top)), path.read_bytes()) for path in files))


@contextmanager
def lock(path: Path, quiet: bool = False) -> Iterator[None]:
    """Keep other runs and threads away from `path`. The lock dies with its holder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(f".{path.name}.lock"), "w", encoding="utf-8") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not quiet:
                say(f"waiting for another job to finish with {path}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `path` if the block succeeds. Hold `lock(path)`."""
    staging = path.with_name(f".{path.name}.partial")
    retired = path.with_name(f".{path.name}.old")
    remove(staging)
    remove(retired)
    staging.mkdir(parents=True)
    try:
        yield staging
        if path.exists():
            path.rename(retired)
        staging.rename(path)
    finally:
        remove(staging)
        remove(retired)


def entry(path: Path, fill: Callable[[Path], None], quiet: bool = False) -> Path:
    """Return the folder `path`, calling `fill` to make its contents unless it exists."""
    if not path.is_dir():
        with lock(path, quiet):
            if not path.is_dir():
                with staged(path) as staging:
                    fill(staging)
    os.utime(path)
    return path


def prune(parent: Path, keep: int, spare_seconds: float = 6 * 3600) -> None:
    """Remove all but the `keep` entries used last, sparing any that a live run may still need."""
    with lock(parent, quiet=True):
        used = sorted(((path.stat().st_mtime, path) for path in parent.iterdir()
                       if not path.name.startswith(".")), reverse=True)
        for when, path in used[keep:]:
            if used[0][0] - when > spare_seconds:
                retired = path.with_name(".pruned")
                remove(retired)
                path.rename(retired)
                remove(retired)


def write_if_different(path: Path, data: bytes) -> None:
    """Replace a file atomically, but leave its timestamp alone when it already holds `data`."""
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = path.with_name(f".{path.name}.{os.getpid()}")
    staging.write_bytes(data)
    staging.replace(path)
