# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's root file system: Debian packages, unpacked without root."""

import functools
import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..host import debian, squashfs
from ..util import bundle, cache, process
from ..util.errors import UsageError
from ..util.progress import say
from . import maintainer_scripts

PACKAGES = ("base-files", "base-passwd", "bash", "busybox-static", "coreutils", "dash", "ethtool",
            "findutils", "grep", "ibverbs-providers", "ibverbs-utils", "iproute2", "kmod",
            "libc-bin", "ncurses-base", "netbase", "perftest", "rdma-core", "sed")
# Raise this when the way that the image is made changes.
LAYOUT = "1"
# Each build of a local package makes another.
KEPT = 40


@dataclass(frozen=True)
class Root:
    image: Path
    busybox: Path


def prepare(extra_packages: Iterable[str] = ()) -> Root:
    extra = sorted(set(extra_packages))
    if bundle.has_root(set(extra) - set(PACKAGES)):
        return _in(bundle.part("root"))
    for name in extra:
        if not debian.is_file(name) and not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
            raise UsageError(f"'{name}' cannot be the name of a Debian package")
    # The plain root is spared the time that the scripts take.
    configured = bool(extra) and maintainer_scripts.can_run()
    packages = sorted({*PACKAGES, *extra, *(maintainer_scripts.PACKAGES if configured else ())})

    def fill(target: Path) -> None:
        tree = target / "tree"
        debian.TRIXIE.extract(packages, tree, dependencies=True,
                              keep_in=tree / maintainer_scripts.DEBS if configured else None)
        _make_bootable(tree)
        if configured:
            squashfs.pack_tar(maintainer_scripts.run(tree), target / "root.img")
        else:
            if extra:
                say("the guest's packages are only unpacked: their scripts need user namespaces "
                    "or root, and `unshare --map-root-user true` fails on this host")
            squashfs.pack(tree, target / "root.img")
        shutil.copy(tree / "usr/bin/busybox", target)
        shutil.copy(tree / "packages.txt", target)
        cache.remove(tree)
        cache.prune(target.parent, keep=KEPT)

    return _in(cache.entry(cache.folder("roots") / cache.key(LAYOUT, *map(_identity, packages)),
                           fill))


def _in(folder: Path) -> Root:
    return Root(folder / "root.img", folder / "busybox")


@functools.cache
def _digest(path: str, stamp: tuple[int, ...]) -> str:
    """Each boot asks again; the stamp tells if the file has changed since."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _identity(package: str) -> str:
    """A file that is built again keeps its name and its version."""
    if not debian.is_file(package):
        return package
    try:
        status = os.stat(package)
        return _digest(package, (status.st_ino, status.st_size, status.st_ctime_ns))
    except OSError as error:
        raise UsageError(f"cannot read {package}: {error.strerror}") from error


def _make_bootable(tree: Path) -> None:
    """Do the little of the packages' scripts' work that a shell needs, and so those scripts too."""
    for name in ("dev", "proc", "sys", "run", "root", "mnt", "tmp", "usr/local/bin"):
        (tree / name).mkdir(parents=True, exist_ok=True)
    (tree / "tmp").chmod(0o1777)
    for name in ("passwd", "group"):
        shutil.copy(tree / f"usr/share/base-passwd/{name}.master", tree / "etc" / name)
    shutil.copy(tree / "usr/share/base-files/profile", tree / "etc")
    (tree / "etc/hosts").write_text("127.0.0.1 localhost mlx5sim\n::1 localhost\n")
    for applet in process.output([tree / "usr/bin/busybox", "--list"]).split():
        if not any(os.path.lexists(tree / "usr" / folder / applet) for folder in ("bin", "sbin")):
            (tree / "usr/bin" / applet).symlink_to("busybox")
