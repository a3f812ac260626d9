# SPDX-License-Identifier: GPL-2.0-or-later
"""Any kernel with patches on top, built by the quickest safe route and cached by content."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import (cache, host_packages, kernel_build, kernel_hunks, kernel_make, kernel_mirror,
               kernel_modules, kernel_patches, kernels)
from .errors import SetupError
from .kernel_kbuild import NeedsWholeBuild
from .kernel_mirror import Contents
from .kernel_patches import Patch
from .kernel_quick import QuickBuild, Selection
from .progress import say

KEPT = 12


@dataclass(frozen=True)
class Change:
    """A file's content; None where there is no such file."""

    before: bytes | None
    after: bytes | None


@dataclass(frozen=True)
class Patched:
    choice: str
    patches: Sequence[Patch]
    changes: dict[str, Change]
    fuzzed: list[str]
    rebuild: Sequence[str] = ()
    """Modules to rebuild rather than bar, if a changed header reaches them; or "protocols"."""

    @property
    def before(self) -> Contents:
        return {name: change.before for name, change in self.changes.items()}

    @property
    def after(self) -> Contents:
        return {name: change.after for name, change in self.changes.items()}

    @cached_property
    def origin(self) -> kernels.Origin:
        return kernels.origin(self.choice)


def apply(choice: str, patches: Sequence[Patch], rebuild: Sequence[str] = ()) -> Patched:
    """Work out what patches do to the source of a kernel. Nothing is compiled."""
    kernels.check_choice(choice)
    origin = kernels.origin(choice)
    changes = {}
    with tempfile.TemporaryDirectory() as scratch:
        applied = kernel_hunks.apply(patches, origin.source.tree, Path(scratch, "patched"),
                                     kernel_hunks.MOST_FUZZ, origin.contents)
        for name in applied.names:
            if (applied.scratch / name).is_symlink():
                raise SetupError(f"a patch makes {name} a symbolic link; only `kernel build` "
                                 "takes that")
            change = Change(origin.read(name), kernel_mirror.read(applied.scratch / name))
            if change.before != change.after:
                changes[name] = change
    return Patched(choice, patches, changes, applied.fuzzed, rebuild)


def build(patched: Patched, files: Contents, kasan: bool = False) -> str:
    """Build the kernel in which each changed path holds what `files` says; return its choice.

    The route and the modules follow from `patched` alone, so that all its variants compare.
    """
    contents = {name: content for name, content in files.items()
                if content != patched.origin.read(name)}
    name = patched.choice
    if kernels.is_tree(name):
        name = Path(name).resolve().name
    name += "+patch" if contents else "+rebuilt"
    try:
        if kernels.is_ours(patched.choice):
            raise NeedsWholeBuild(f"{kernels.name(patched.choice)} is one, whose objects are kept")
        base = kernels.prepare(patched.choice)
        if kasan and "KASAN" not in base.options:
            raise NeedsWholeBuild(f"{base.name} has no KASAN")
        quick = QuickBuild(base, patched.origin.source)
        selection = quick.select(patched.after, patched.rebuild)
    except NeedsWholeBuild as reason:
        return _build_whole(patched, contents, name, kasan, str(reason))
    return _build_modules(quick, selection, contents, name)


def choose(choice: str, words: Sequence[str], rebuild: Sequence[str] = ()) -> str:
    """Do all that `--patch` asks for."""
    tree = kernels.source_tree(choice)
    patched = apply(choice, kernel_patches.read(words, tree), rebuild)
    for sentence in patched.fuzzed:
        say(sentence)
    return build(patched, patched.after)


def _cached(inputs: Sequence[str], contents: Contents, fill: Callable[[Path], None]) -> str:
    def fill_and_prune(target: Path) -> None:
        fill(target)
        cache.prune(target.parent, keep=KEPT)

    helper = kernel_make.ADVERSARIAL_MODULE
    key = cache.key(*inputs, kernel_mirror.key(contents),
                    cache.key_of_files(helper, cache.files_under(helper)))
    cache.entry(cache.folder("kernels", "patched") / key, fill_and_prune)
    return kernels.PATCHED + key


def _build_modules(quick: QuickBuild, selection: Selection, contents: Contents, name: str) -> str:
    base = quick.base.choice
    if kernels.is_tree(base):
        base = str(Path(base).resolve())

    def fill(target: Path) -> None:
        if not selection.rebuilt:
            say(f"the patches change no code that kernel {quick.base.name} is configured to have")
        description = {"format": 1, "name": name, "base": base, "source": quick.source.origin,
                       **quick.install(selection, contents, target),
                       **kernel_build.keep_source(contents, target)}
        (target / "kernel.json").write_text(json.dumps(description, indent=2) + "\n")

    return _cached([quick.identity, name, repr(selection)], contents, fill)


def _build_whole(patched: Patched, contents: Contents, name: str, kasan: bool, reason: str) -> str:
    origin = patched.origin
    contents = {**origin.contents, **contents}
    name += "+kasan" * (kasan and not origin.kasan)
    kasan = kasan or origin.kasan

    def fill(target: Path) -> None:
        say(f"building a whole kernel, configured as by `kernel build`: {reason}")
        with kernel_build.workshop(origin.source, name, kasan) as kernel:
            kernel_build.compile_with(kernel, kernel_mirror.with_contents(
                kernel_mirror.list_sources(origin.source.tree), contents, kernel.work / "patched"),
                kasan)
            kernel_build.publish(kernel, target, contents, {
                "name": name, "source": origin.source.origin, "kasan": kasan,
                "patches": list(origin.patches)})

    host_packages.require(*kernel_make.HOST_PACKAGES)
    fragments = kernel_build.FRAGMENTS
    return _cached([origin.source.identity(), name, str(kasan), kernel_modules.compiler(),
                    cache.key_of_files(fragments, cache.files_under(fragments))], contents, fill)
