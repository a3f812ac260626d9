# SPDX-License-Identifier: GPL-2.0-or-later
"""`libvirt`: write a domain that has the device, in a folder with all that it needs."""

import argparse
import re
import shlex
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from ..guest import boot_files
from ..qemu import properties
from ..util import bundle, text_file
from ..util.errors import EXIT_GOOD, UsageError
from ..util.progress import printable, say
from ..vm import boot_media, guest_checks, libvirt, machine, qemu_arguments
from ..vm.plan import Plan, Rules
from . import options

DOMAIN = "domain.xml"
RULES = "faults.rules"


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"'{text}' is not up to 64 letters, digits and _.+-")
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="a new or empty folder for the domain's files")
    add("--name", type=_name, default="mlx5sim", help="the domain's name (default %(default)s)")
    add("--kernel", metavar="K", action="append", default=[], help="the guest's kernel")
    options.add_patches(parser)
    add("--adversarial", action="store_true", help="switch the hardened mode on")
    options.add_packages(parser)
    options.add_workload_needs(parser)
    add("--rules", metavar="FILE", type=Path, help="rules to load when the domain starts")
    options.add_property(parser)
    options.add_size(parser)
    options.add_qemu_source(parser)


def _write(boot: boot_files.BootFiles, plan: Plan, name: str, folder: Path, staging: Path) -> None:
    """Copies, since the cache drops what it has not used for a while."""
    def keep(file: Path) -> Path:
        shutil.copy(file, staging)
        return folder / file.name

    emulator = boot.qemu
    if not bundle.TOP:
        shutil.copytree(boot.qemu.parents[1], staging / "qemu")
        emulator = folder / "qemu/bin" / boot.qemu.name
    (staging / "initramfs").write_bytes(boot_media.initial_files(boot, plan))
    for rules in plan.rules:
        (staging / RULES).write_text(rules.text, "utf-8")
        plan = replace(plan, properties={**plan.properties, "rules": str(folder / RULES)})
    (staging / DOMAIN).write_bytes(libvirt.domain(
        plan, name, qemu_arguments.accelerator(), emulator, keep(boot.kernel.folder / "kernel"),
        folder / "initramfs", list(map(keep, boot_media.disks(boot, plan))), folder / "kernel.log"))


def main(args: argparse.Namespace) -> int:
    folder = args.folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{args.folder} exists, and is not an empty folder")
    if printable(str(folder)) != str(folder):
        raise UsageError(f"XML cannot hold the path {folder}")
    if len(set(args.kernel)) > 1:
        raise UsageError("a domain boots one kernel")
    rules = (Rules(text_file.read_text(args.rules), str(args.rules)),) if args.rules else ()
    plan = Plan((), rules, dict(args.properties), args.adversarial, tuple(args.packages), args.nics,
                args.cpus, args.memory, options=options.workload_needs(args), unattended=True)
    [boot] = boot_files.prepare(options.chosen_kernels(args), args.qemu_src, plan.all_packages)
    for name in plan.properties:
        properties.check_name(boot.qemu, name, "--property")
    guest_checks.check(boot, plan)
    for rule in machine.validate(boot.qemu, plan):
        if machine.event_of(rule) in ("code", "fetch"):
            raise UsageError(f"`on {machine.event_of(rule)}` needs `run`: {rule['rule']}")
    # The folder itself stays, since it may be the current directory or a mount point.
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
        _write(boot, plan, args.name, folder, Path(staging))
        for path in list(Path(staging).iterdir()):
            path.rename(folder / path.name)
    say(f"to start it: virsh create {shlex.quote(str(args.folder / DOMAIN))} --console")
    return EXIT_GOOD
