# SPDX-License-Identifier: GPL-2.0-or-later
"""`fuzz`: run or resume a campaign, triage its findings, and report."""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..fuzzing import (campaign as campaigns, causes, engine, report, reproducer, slurm_jobs,
                       slurm_merge, target, tools, triage)
from ..fuzzing.campaign import Campaign
from ..fuzzing.executor import Died, Setup
from ..guest import boot_files
from ..host import packages as host_packages
from ..kernel import kernels, symbols as kernel_symbols
from ..qemu import properties
from ..util import outputs, process
from ..util.errors import EXIT_BAD, EXIT_GOOD, UsageError
from ..util.progress import say
from ..vm import machine
from ..vm.plan import Rules
from . import inputs, options, slurm_option

DEFAULT_SECONDS = 600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", metavar="NAME|FILE", default="umr",
                        help=f"{', '.join(target.names())}, or a file (default %(default)s)")
    parser.add_argument("--kernel", metavar="K", default=kernels.DEFAULT,
                        help="the kernel to fuzz (default %(default)s)")
    options.add_patches(parser)
    parser.add_argument("--adversarial", action="store_true", help="switch the hardened mode on")
    parser.add_argument("--time", metavar="S", type=options.integer(0, 10**8),
                        default=DEFAULT_SECONDS,
                        help="seconds to fuzz (default %(default)s); 0 only triages and reports")
    parser.add_argument("--out", metavar="DIR", type=Path,
                        help="the campaign to start or resume (default fuzz-TARGET)")
    parser.add_argument("--jobs", metavar="N", type=options.integer(1, 256), default=1,
                        help="guests at once (default %(default)s)")
    slurm_option.add(parser)
    parser.add_argument("--boots", metavar="N", type=options.integer(0, 1000), default=3,
                        help="cold boots to confirm each crash (default %(default)s)")
    parser.add_argument("--confirm-on", metavar="K",
                        help="the kernel of those boots, such as one with KASAN")
    parser.add_argument("--lines", action="store_true",
                        help="download Debian's debug information, to report lines")
    parser.add_argument("--source", metavar="DIR", type=Path,
                        help="the kernel's source, to show beside the lines")
    parser.add_argument("--blind", action="store_true", help="take no guidance from coverage")
    parser.add_argument("--seed", metavar="N", type=options.integer(0, 2**31),
                        help="seed the mutator")
    parser.add_argument("--json", metavar="FILE", type=Path, help="write a summary here")
    options.add_qemu_source(parser)


def _folder(args: argparse.Namespace) -> Path:
    return Path(args.out or f"fuzz-{Path(args.target).stem}")


def _load_target(args: argparse.Namespace) -> target.Target:
    """Claim the outputs too, whether or not it loads."""
    folder, plans = _folder(args), []
    try:
        chosen = target.load(args.target)
        plans.append(chosen.plan)
        return chosen
    finally:
        # The campaign's own files are the inputs of the run that resumes it.
        outputs.claim({"--json": args.json}, itertools.chain(
            target.FOLDER.glob("*.toml"), [Path(args.target)] * (args.target not in target.names()),
            inputs.of_kernels([args.kernel, args.confirm_on], args.patch), inputs.of_devices(plans),
            (folder / name for name in (campaigns.STATE, report.PAGE, report.LCOV)),
            folder.glob("*.toml"), folder.glob("*/*")), inputs.journals(plans))


def _check(args: argparse.Namespace) -> None:
    slurm_option.check(args)
    if args.confirm_on is not None:
        kernels.check_choice(args.confirm_on, "--confirm-on")
    if args.source and not (args.source / "drivers").is_dir():
        raise UsageError(f"--source: {args.source} is not a Linux tree: it has no drivers/")


def _kernels(args: argparse.Namespace) -> list[str]:
    """Return the choices for fuzzing and for confirming, both with any patches."""
    built = {choice: options.chosen_kernels(argparse.Namespace(**vars(args) | {"kernel": [choice]}))
             for choice in dict.fromkeys([args.kernel, args.confirm_on or args.kernel])}
    return built[args.kernel] + built[args.confirm_on or args.kernel]


def _validate(qemu: Path, chosen: target.Target, rules: Sequence[Rules]) -> None:
    for rule in machine.validate(qemu, replace(chosen.plan, rules=(*chosen.plan.rules, *rules))):
        event = machine.event_of(rule)
        if "source" in rule or event in ("code", "fetch") and event not in chosen.events:
            raise UsageError(f'the fuzzer takes `on {event}` only if the menu has on = "{event}", '
                             f"and no source=: {rule['rule']}")
        if event == "code" and chosen.plan.cpus == 1 and " do hold" in rule["rule"]:
            raise UsageError(f"the fuzzer holds a CPU only with cpus = 2 or more: {rule['rule']}")


def _summary(campaign: Campaign, found: causes.Causes) -> dict[str, Any]:
    def entries(groups: causes.Groups) -> list[dict[str, Any]]:
        return [{"name": each.name, "outcome": each.outcome, "stack": each.stack,
                 "rules": each.rules, "hits": each.hits, "boots": len(each.boots),
                 "scenario": str(reproducer.path(campaign, each)), "cause": cause}
                for cause, group in groups.items() for each in group]

    return {"format": 1, "target": campaign.identity.target, "kernel": campaign.identity.kernel,
            "seconds": round(campaign.seconds, 1), "executions": campaign.executions,
            "edges": campaign.edge_count, "stability": campaign.stability,
            "stalls": campaign.stalls,
            "verdicts": +campaign.verdicts, "checks": campaign.checks,
            "findings": entries(found.findings), "hangs": entries(found.hangs)}


def _print_summary(campaign: Campaign, found: causes.Causes) -> None:
    print(", ".join(f"{value} {name}" for value, name in report.figures(campaign)))
    if campaign.stalls:
        print(f"Stalls, each ended by a restart and not counted as fuzzing: {campaign.stalls}")
    if campaign.checks:
        print("Hardening checks: " + ", ".join(f"{name} ({count:,} times)" for name, count
                                               in sorted(campaign.checks.items())))
    for heading, groups in (("Crashes and warnings", found.findings), ("Hangs", found.hangs)):
        print(f"{heading}: {sum(map(len, groups.values()))}")
        for cause, group in groups.items():
            print(f"  {cause}", *(f"{reproducer.path(campaign, each)}: {each.rate}"
                                  for each in group), sep="\n    ")
    if campaign.fatal_inputs.exists():
        print(f"Inputs that QEMU did not survive: {campaign.fatal_inputs}")
    print(f"Report: {report.path(campaign)}")


def _search(campaign: Campaign, setup: Setup, args: argparse.Namespace) -> None:
    """Fuzz and shrink. A finding that QEMU does not survive is left as it is."""
    end = campaign.seconds + args.time
    while True:
        with engine.fuzzed(setup, campaign, end - campaign.seconds, args.jobs, args.seed) as one:
            try:
                return triage.shrink_all(campaign, one)
            except Died as error:
                engine.announce_restart(campaign, error)


def main(args: argparse.Namespace) -> int:
    chosen = _load_target(args)
    _check(args)
    choices = _kernels(args)
    host_packages.require(*boot_files.HOST_PACKAGES, *tools.HOST_PACKAGES)
    built_tools = tools.prepare(args.qemu_src)
    fuzzed, confirming = boot_files.prepare(choices, args.qemu_src)
    for name in chosen.properties:
        properties.check_name(fuzzed.qemu, name, f"target {chosen.name}")
    _validate(fuzzed.qemu, chosen, chosen.menu_as_rules)
    setup = Setup(fuzzed, built_tools, chosen, args.adversarial)
    folder = _folder(args)
    with campaigns.opened(folder, campaigns.identity_of(setup, args.blind)) as campaign:
        campaign.check_target(chosen)
        _validate(fuzzed.qemu, chosen, campaign.seeds())
        if args.lines:
            kernel_symbols.require(fuzzed.kernel)
            kernel_symbols.require(confirming.kernel)
        try:
            slurm_merge.merge(campaign)
            if args.slurm is not None:
                slurm_jobs.fuzz(campaign, setup, args.time, args.jobs, args.seed, args.slurm)
                # What is left is triage, on this host.
                args.time, args.jobs = 0, min(args.jobs, process.cores(), 8)
            _search(campaign, setup, args)
            if args.confirm_on and args.boots:
                triage.forget_other_kernels(campaign, confirming.kernel.name)
            triage.confirm_all(campaign, chosen, confirming, args.boots, args.jobs)
        except KeyboardInterrupt:
            say(f"the same command resumes {folder}; with --time 0 it only triages and reports")
            raise
        finally:
            found = causes.of(campaign, fuzzed.kernel)
            if campaign.symbols:
                report.write(campaign, found, chosen.title, fuzzed.kernel, campaign.symbols,
                             args.source)
    _print_summary(campaign, found)
    outputs.write_json(args.json, _summary(campaign, found))
    return EXIT_BAD if campaign.listed(hangs=False) else EXIT_GOOD
