# SPDX-License-Identifier: GPL-2.0-or-later
"""Command-line parsing that names the nearest valid word, and the options that commands share."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from ..guest import own_root
from ..host import debian
from ..kernel import kernels, patching
from ..util.errors import UsageError, hint
from ..vm import dma, guest_options
from ..vm.guest_options import GuestOptions
from ..vm.plan import MAX_CPUS, MAX_NICS, Plan
from . import grammar

ORDINARY_USER = 1000


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def check_spelling(parser: argparse.ArgumentParser, words: Sequence[str]) -> None:
    """Refuse an unknown command or option, giving its position, which argparse would not."""
    awaited = None
    for position, word in enumerate(words, 1):
        options, commands = grammar.options(parser), grammar.subcommands(parser)
        name = word.partition("=")[0]
        if awaited and not (awaited.nargs == "?" and word.startswith("-")):
            awaited = None
        elif word == "--":
            return
        elif re.match(r"--?[^\d\s]", word):
            if name not in options:
                raise UsageError(f"argument {position}: unknown option '{name}'"
                                 + hint(name, options))
            awaited = options[name] if options[name].nargs != 0 and name == word else None
        elif commands:
            if word not in commands:
                raise UsageError(f"argument {position}: unknown command '{word}'"
                                 + hint(word, commands))
            parser = commands[word]
        elif not grammar.positionals(parser):
            # A stray word, which is the mistake; any options after it are not meant for us.
            return


def integer(low: int, high: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        try:
            value = int(text, 16 if text.lower().startswith("0x") else 10)
        except ValueError:
            value = low - 1
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"'{text}' is not an integer from {low} to {high}")
        return value

    return convert


def add_qemu_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--qemu-src", metavar="SRC",
                        default=os.environ.get("MLX5SIM_QEMU_SRC") or None,
                        help="QEMU to build: 11.1 (default), 10.0, or a source tree")


def add_patches(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--patch", metavar="PATCH", action="append", default=[],
                        help="patch the kernel: a file, mailbox, folder or git range; repeatable")
    add_rebuild(parser)


def _property(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return name, value


def add_size(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--nics", metavar="N", type=integer(1, MAX_NICS), default=1, help="NICs, cabled together")
    add("--cpus", metavar="N", type=integer(1, MAX_CPUS), default=1, help="guest CPUs")
    add("--memory", metavar="MIB", type=integer(256, 2**20), default=Plan.memory_mib,
        help="guest memory (default %(default)s)")


def add_property(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--property", metavar="NAME=VALUE", dest="properties", action="append",
                        type=_property, default=[], help="set a property of the device")


def add_rebuild(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rebuild", metavar="MODULE[,MODULE]", action="extend", default=[],
                        type=lambda text: text.split(","),
                        help="more modules to rebuild for patched headers, or 'protocols'")


def add_workload_needs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--cpu-model", metavar="MODEL", type=guest_options.cpu_model,
        help="the guest's CPU, as for QEMU's -cpu (default: one that runs x86-64-v3 programs)")
    add("--append", metavar="ARGS", type=guest_options.kernel_arguments, action="append",
        default=[], help="add to the kernel's command line")
    add("--module", metavar="NAME.PARAM=VALUE", type=guest_options.module_parameter,
        action="append", default=[], help="set a parameter of a kernel module")
    add("--env", metavar="NAME=VALUE", type=guest_options.variable, action="append", default=[],
        help="set a variable for the guest's command")
    add("--hugepages", metavar="N", nargs="?", const=guest_options.HALF_OF_MEMORY, default=0,
        type=integer(0, guest_options.MOST_MEMORY_MIB // guest_options.HUGE_PAGE_MIB),
        help="reserve N pages of 2 MiB at /dev/hugepages; without N, half of the memory")


def workload_needs(args: argparse.Namespace) -> GuestOptions:
    return GuestOptions(args.cpu_model, tuple(args.append), tuple(args.module), tuple(args.env),
                        args.hugepages)


def _add_dma(parser: argparse.ArgumentParser) -> None:
    # The kernel does not bounce for a device that is behind an IOMMU.
    group = parser.add_mutually_exclusive_group()
    for path, purpose in ((dma.BOUNCE, "force bounce buffers, as a confidential guest does"),
                          (dma.IOMMU, "put the NIC behind an IOMMU, which reports stray DMA")):
        group.add_argument(f"--{path.name}", dest="dma", action="store_const", const=path,
                           default=dma.DIRECT, help=purpose)


def _packages(text: str) -> list[str]:
    """A file's name may have a comma."""
    words = [text] if debian.is_file(text) and os.path.isfile(text) else text.split(",")
    return [os.path.abspath(word) if debian.is_file(word) else word for word in words]


def add_packages(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--with", metavar="PKG[,PKG]", dest="packages", action="extend", default=[],
                        type=_packages, help="more Debian packages for the guest, or .deb files")


def chosen_root(args: argparse.Namespace) -> own_root.OwnRoot | None:
    if args.root is not None and (args.packages or args.rdma_core):
        raise UsageError("--with and --rdma-core change our Debian root, which a command in "
                         "--root does not see; put the software into that root")
    return own_root.prepare(args.root)


def chosen_user(args: argparse.Namespace) -> int | None:
    """Our own ID, with which the command can write to the share."""
    return (os.getuid() or ORDINARY_USER) if args.user else None


def add_guest_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kernel", metavar="K", action="append", default=[],
                        help="a Debian series or version, a built name, or a build tree "
                             f"(default {kernels.DEFAULT})")
    add_patches(parser)
    parser.add_argument("--adversarial", action="store_true",
                        help="switch the hardened mode on, in each kernel that has it")
    add_packages(parser)
    parser.add_argument("--root", metavar="ROOT",
                        help="the command's root: a folder, a tarball, an OCI archive, or `host`")
    parser.add_argument("--user", action="store_true",
                        help="run the command as an ordinary user, not as root")
    add_workload_needs(parser)
    parser.add_argument("--timeout", metavar="S", type=integer(0, 10**6),
                        help="seconds before the command counts as hung; 0 for no limit")
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the result here")
    add_qemu_source(parser)
    _add_dma(parser)
    parser.add_argument("--rdma-core", metavar="TREE", type=Path,
                        help="use this build or source tree of rdma-core in place of Debian's")


def with_patches(choice: str, args: argparse.Namespace) -> str:
    """Build a kernel with any --patch, and return the choice for that."""
    if not getattr(args, "patch", None):
        if getattr(args, "rebuild", None):
            raise UsageError("--rebuild needs --patch")
        return choice
    return patching.choose(choice, args.patch, args.rebuild)


def check_adversarial(choices: Sequence[str], args: argparse.Namespace) -> None:
    if args.adversarial and not any(map(kernels.has_adversarial_mode, choices)):
        raise UsageError("--adversarial: no hardened mode in kernel "
                         f"{' or '.join(map(kernels.name, choices))}; it takes a driver that "
                         "exports mlx5_is_adversarial, as from --patch, and CONFIG_KRETPROBES")


def chosen_kernels(args: argparse.Namespace) -> list[str]:
    given = list(dict.fromkeys(args.kernel)) or [kernels.DEFAULT]
    for choice in given:
        kernels.check_choice(choice)
    choices = [with_patches(choice, args) for choice in given]
    if choices != given:
        # `check` takes no --kernel to mean that a known bug is to choose its own.
        args.kernel = choices
    check_adversarial(choices, args)
    return choices
