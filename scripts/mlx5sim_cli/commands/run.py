# SPDX-License-Identifier: GPL-2.0-or-later
"""`run`: boot a guest with the driver loaded, and run a command or a shell in it."""

import argparse
import itertools
import os
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ..guest import boot_files, rdma_core
from ..kernel import kernels, needs as kernel_needs, symbols as kernel_symbols
from ..qemu import properties
from ..run import cluster, double_fetches, outcomes, session
from ..run.supervisor import Sink, Sinks, discard
from ..util import outputs
from ..util.errors import UsageError
from ..util.progress import counted, printable, say
from ..vm import guest_checks
from ..vm.plan import Plan
from . import guest_faults, inputs, network_options, options

# A fault can make the driver spin for ever, which only a time limit shows.
FAULTY_TIMEOUT_SECONDS = 120
SHOWN_EVIDENCE = 25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [-- CMD [ARG ...]]"
    options.add_guest_options(parser)
    guest_faults.add_arguments(parser)
    add = parser.add_argument
    add("--seed", metavar="N", type=options.integer(0, 2**64 - 1), help="seed for all chance")
    add("--fw-trace", action="store_true",
        help="show the firmware's traces of its own work, on standard error")
    add("--double-fetches", action="store_true",
        help="list what the driver reads twice from a CQE, an EQE, a reply or a trace")
    options.add_property(parser)
    options.add_size(parser)
    add("--link", choices=("eth", "ib"),
        help="the link of every NIC: Ethernet (default), or InfiniBand with opensm")
    network_options.add_arguments(parser)
    add("--no-share", action="store_true", help="do not share the current directory")
    add("--warm", action="store_true", help="start from a saved guest, as `check` does")
    add("--gdb", action="store_true",
        help="wait for a debugger, with the driver's modules loaded and the device untouched")
    add("--verbose", action="store_true", help="stream the kernel's log to standard error")


def _properties(args: argparse.Namespace) -> dict[str, str]:
    chosen = dict(args.properties)
    own = {"seed": args.seed, "fw-trace": "on" if args.fw_trace else None, "link": args.link}
    return chosen | {name: str(value) for name, value in own.items() if value is not None}


def make_plans(args: argparse.Namespace, interactive: bool) -> list[Plan]:
    command = tuple(args.command) or (() if interactive else ("sh",))
    timeout = args.timeout
    if timeout is None and command and guest_faults.any_given(args):
        timeout = FAULTY_TIMEOUT_SECONDS
    common = Plan(command, (), _properties(args), args.adversarial, tuple(args.packages),
                  args.nics, args.cpus, args.memory, timeout or None,
                  share=None if args.no_share else Path.cwd(), warm=args.warm,
                  show_traces=args.fw_trace, gdb=args.gdb, network=network_options.chosen(args),
                  dma=args.dma, root=options.chosen_root(args), user=options.chosen_user(args),
                  rdma_core=rdma_core.prepare(args.rdma_core),
                  double_fetches=args.double_fetches, options=options.workload_needs(args))
    return guest_faults.plans(common, args)


@contextmanager
def _input(plan: Plan) -> Iterator[int | None]:
    """Yield the descriptor that the guest is to read. Only a shell is given the terminal."""
    if plan.command:
        yield None if os.isatty(0) else 0
        return
    say("booting into a shell; `exit` ends it, and Ctrl-] kills the guest")
    saved = termios.tcgetattr(0)
    try:
        tty.setraw(0)
        mode = termios.tcgetattr(0)
        mode[tty.LFLAG] |= termios.ISIG
        mode[tty.CC][termios.VINTR] = b"\x1d"
        mode[tty.CC][termios.VQUIT] = mode[tty.CC][termios.VSUSP] = b"\0"
        termios.tcsetattr(0, termios.TCSANOW, mode)
        yield 0
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def _report_fetches(fetches: double_fetches.Fetches) -> None:
    if not fetches.fields:
        say("no field was read twice")
    for heading, found in (("fields that were read twice:", fetches.fields),
                           ("entries that were copied whole, and read as well:", fetches.copies)):
        if found:
            say(heading)
            sys.stderr.writelines(f"  {line}\n" for line in double_fetches.describe(found))


def _report(result: session.Result, guest: str = "") -> None:
    outcome, count = result.outcome, result.seen.injections
    say(f"{guest}{outcome.name}: {outcome.summary}"
        + (f" ({counted(count, 'injection')})" if count else ""))
    if outcome.name in ("clean", "accepted") and not result.device_log:
        return
    shown = [*outcome.evidence[:SHOWN_EVIDENCE], *result.device_log[:5]]
    if outcome.name == "failed":
        shown = [*outcome.evidence, *result.device_log[:SHOWN_EVIDENCE]]
    sys.stderr.writelines(f"  {printable(line)}\n" for line in shown)
    say(f"the logs are in {result.folder}")


def _claim_outputs(args: argparse.Namespace) -> None:
    def files(name: str) -> list[Path]:
        return [Path(value) for each, value in args.properties if each == name]

    outputs.claim({"--json": args.json},
                  itertools.chain(guest_faults.files(args), files("rules"),
                                  inputs.of_kernels(args.kernel, args.patch),
                                  inputs.of_roots(args.root, args.packages),
                                  map(Path, filter(os.path.isfile, args.command))),
                  {"--journal": next(reversed(files("journal")), None), "--pcap": args.pcap,
                   **guest_faults.journals(args)})


def main(args: argparse.Namespace) -> int:
    _claim_outputs(args)
    if len(set(args.kernel)) > 1:
        raise UsageError("`run` boots one kernel; `check` compares several")
    for choice in args.kernel:
        kernels.check_choice(choice)
    if args.gdb and args.guests > 1:
        raise UsageError("--gdb debugs one guest, and does not go with --guests")
    # First, since patches take minutes to build.
    plans = make_plans(args, interactive=os.isatty(0))
    plan = plans[0]
    if plan.infiniband and (plan.network.open or plan.network.forwards):
        raise UsageError("--net user and --forward need Ethernet: libslirp has no InfiniBand")
    choices = options.chosen_kernels(args)
    [ready] = boot_files.prepare(choices, args.qemu_src, plan.all_packages)
    for name in plan.properties:
        properties.check_name(ready.qemu, name, "--property")
    plan.dma.check_kernel(ready.kernel.name, ready.kernel.options)
    guest_checks.check(ready, plan)
    if plan.share:
        kernel_needs.check_share(ready.kernel.name, ready.kernel.options)
    if plan.gdb:
        kernel_symbols.require(ready.kernel)
    stdout: Sink = partial(outputs.write_all, 1)
    stderr: Sink = partial(outputs.write_all, 2)
    sinks = Sinks(stdout, stderr, stderr if args.verbose else discard)
    with _input(plan) as stdin:
        results = (cluster.run(ready, plans, sinks, stdin) if len(plans) > 1
                   else [session.run(ready, plan, sinks, stdin)])
    for guest, result in enumerate(results):
        if args.double_fetches and result.seen.fetches:
            _report_fetches(result.seen.fetches)
        _report(result, f"{cluster.name(guest)}: " * (len(plans) > 1))
    outputs.write_json(args.json,
                       cluster.to_json(results) if len(plans) > 1 else results[0].to_json())
    return outcomes.exit_status(results[cluster.worst(results)].outcome.name,
                                results[0].seen.command_status)
