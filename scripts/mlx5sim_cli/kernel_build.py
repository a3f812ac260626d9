# SPDX-License-Identifier: GPL-2.0-or-later
"""`kernel build`: a small guest kernel from a tree or from Debian's source, with any patches."""

import argparse
import itertools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import (PROJECT, annex, cache, host_packages, kernel_config, kernel_hunks, kernel_make,
               kernel_mirror, kernel_patches, kernel_source, process)
from .errors import EXIT_GOOD, UsageError
from .progress import say

FRAGMENTS = PROJECT / "guest" / "kernel"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SRC",
                        help="a Debian series such as 7.3, or a Linux tree, which is only read")
    parser.add_argument("--name", required=True, metavar="N",
                        help="what --kernel will call the result; an older one is replaced")
    parser.add_argument("--patch", action="extend", nargs="+", type=Path, default=[],
                        metavar="PATCH", help="apply patch files, mailboxes, folders or git ranges")
    parser.add_argument("--inexact", action="store_true",
                        help="let hunks apply with fuzz, and say which needed it")
    parser.add_argument("--revert", action="extend", nargs="+", dest="patch", metavar="FIX",
                        help="take out a fix: a patch file, a folder of them, or a commit of SRC")
    parser.add_argument("--kasan", action="store_true", help="build with KASAN and UBSAN")


def main(args: argparse.Namespace) -> int:
    # A leading letter keeps names apart from Debian's versions, which --kernel also takes.
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._+-]{0,63}", args.name):
        raise UsageError(f"'{args.name}' cannot name a kernel: use a letter, then up to 63 "
                         "letters, digits and '._+-'")
    patches = []
    # Neighbours are read together, since they may be the mails of one thread.
    for are_patches, given in itertools.groupby(args.patch, lambda word: isinstance(word, Path)):
        if are_patches:
            patches += kernel_patches.read(given, Path(args.source), complete=False)
        else:
            for fix in given:
                patches += kernel_patches.read_reverted(fix, Path(args.source))
    build(kernel_source.find(args.source), patches, args.name, args.kasan, args.inexact)
    say(f"built; use it with --kernel {args.name}")
    return EXIT_GOOD


def build(source: kernel_source.Source, patches: list[kernel_patches.Patch], name: str,
          kasan: bool, inexact: bool = False) -> Path:
    """Build a kernel, and return the folder in which it is published."""
    result = cache.folder("kernels", "built") / name
    with workshop(source, name, kasan) as kernel:
        # Exact unless asked: a hunk in the wrong place gives a verdict on some other kernel.
        applied = kernel_hunks.apply(patches, source.tree, kernel.work / "patched",
                                     kernel_hunks.MOST_FUZZ * inexact)
        for sentence in applied.fuzzed:
            say(sentence)
        sources = kernel_mirror.list_sources(source.tree)
        for file in applied.names:
            sources.pop(file, None)
        compile_with(kernel, sources | {file: applied.scratch / file for file
                                        in kernel_mirror.list_files(applied.scratch)}, kasan)
        contents = {file: kernel_mirror.read(kernel.tree / file) for file in applied.names}
        with cache.lock(result), cache.staged(result) as staging:
            publish(kernel, staging, contents, {
                "name": name, "source": source.origin, "kasan": kasan,
                "patches": [patch.to_json() for patch in patches]})
    return result


@contextmanager
def workshop(source: kernel_source.Source, name: str, kasan: bool) -> Iterator[kernel_make.Build]:
    """Take a turn in the folder that keeps the objects of this source."""
    host_packages.require(*kernel_make.HOST_PACKAGES)
    work = annex.build_folder("kernels", "work", f"{source.key}-{'kasan' if kasan else 'base'}")
    with cache.lock(work):
        yield kernel_make.Build(work, process.Step(f"building kernel {name}"))


def compile_with(kernel: kernel_make.Build, sources: kernel_mirror.Sources, kasan: bool) -> None:
    fragments = ["protocols", "base", *(["kasan"] if kasan else [])]
    kernel_mirror.update_mirror(kernel.tree, sources)
    kernel.configure(kernel_config.read_options(FRAGMENTS / f"{part}.config" for part in fragments),
                     kernel_config.read_options([FRAGMENTS / "optional.config"]))
    kernel.compile()


def publish(kernel: kernel_make.Build, target: Path, contents: kernel_mirror.Contents,
            description: dict[str, object]) -> None:
    kernel.install(annex.alias(target))
    (target / "kernel.json").write_text(json.dumps({
        "format": 1,
        **description,
        "release": kernel.release(),
        "series": ".".join(kernel.release().split(".")[:2]),
        "adversarial": kernel.has_adversarial_mode(),
        **keep_source(contents, target),
    }, indent=2) + "\n")


def keep_source(contents: kernel_mirror.Contents, target: Path) -> dict[str, object]:
    """Store the files that differ from the source; return what the description should add."""
    kernel_mirror.write(contents, target / "source")
    removed = sorted(name for name, content in contents.items() if content is None)
    return {"removed": removed} if removed else {}
