# SPDX-License-Identifier: GPL-2.0-or-later
"""Fuzzing for a while: AFL++ drives the executors, and the campaign takes in what they report."""

import select
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from .. import process
from ..errors import SetupError
from ..progress import say
from . import afl, executor
from .campaign import Campaign
from .executor import Executor, Record, Setup

SAVE_SECONDS = 2
LOG_SECONDS = 30


def clock_text(seconds: float) -> str:
    return f"{int(seconds // 3600)}:{int(seconds // 60 % 60):02}:{int(seconds % 60):02}"


class Progress:
    """A line that a terminal shows in place, and a log gets now and then."""

    def __init__(self, campaign: Campaign, quiet: bool) -> None:
        self._campaign = campaign
        self._quiet = quiet
        self._live = sys.stderr.isatty()
        self._last = (campaign.seconds, campaign.executions)

    def clear(self) -> None:
        if self._live:
            sys.stderr.write("\r\x1b[K")

    def announce(self, news: str) -> None:
        if not self._quiet:
            self.clear()
            say(f"{clock_text(self._campaign.seconds)}  {news}")

    def show(self) -> None:
        campaign = self._campaign
        seconds, executions = self._last
        if not self._live and campaign.seconds - seconds < LOG_SECONDS:
            return
        self._last = (campaign.seconds, campaign.executions)
        pace = (campaign.executions - executions) / (campaign.seconds - seconds)
        text = (f"{campaign.executions:,} runs, {pace:.0f}/s, {campaign.edge_count:,} edges, "
                f"findings {len(campaign.listed(hangs=False))}, "
                f"hangs {len(campaign.listed(hangs=True))}")
        if self._live:
            self.clear()
            sys.stderr.write(f"{clock_text(campaign.seconds)}  {text}")
            sys.stderr.flush()
        else:
            self.announce(text)


@contextmanager
def executors(setup: Setup, campaign: Campaign, count: int) -> Iterator[list[Executor]]:
    """Yield executors at their checkpoints."""
    afl.gather_corpus(campaign)
    say(f"booting kernel {setup.parts.kernel.name} as far as the checkpoint")
    with ExitStack() as stack:
        started = [stack.enter_context(executor.start(setup)) for _ in range(count)]
        with process.workers(count) as pool:
            honest_runs = list(pool.map(Executor.boot, started))
        for each, record in zip(started, honest_runs):
            campaign.check_layout(each.symbols)
            campaign.absorb(record, each.symbols)
        campaign.save()
        yield started


def _take_in(campaign: Campaign, progress: Progress, source: Executor, record: Record) -> None:
    known_checks = len(campaign.check_examples)
    if found := campaign.absorb(record, source.symbols):
        campaign.save()
        progress.announce(f"new: {found.name}")
    if len(campaign.check_examples) > known_checks:
        progress.announce(f"reached hardening check {record['check']}")


@contextmanager
def _blaming_its_input(campaign: Campaign, job: int) -> Iterator[None]:
    try:
        yield
    except executor.Died as error:
        path = afl.current_input(campaign, job)
        error.rules = path.read_bytes() if path.exists() else None
        raise


def _attend(campaign: Campaign, job: int, worker: Executor, has_news: bool,
            afl_has_stopped: bool) -> None:
    with _blaming_its_input(campaign, job):
        if has_news:
            worker.receive()
        elif afl_has_stopped:
            # It also stops when its QEMU dies.
            worker.run("")
            raise SetupError("\n  ".join(["afl-fuzz has stopped:", *afl.last_words(campaign, job)]))
        else:
            worker.check_alive()


def fuzz(campaign: Campaign, workers: Sequence[Executor], seconds: float,
         seed: int | None = None, quiet: bool = False) -> None:
    progress = Progress(campaign, quiet)
    for each in workers:
        each.listener = partial(_take_in, campaign, progress, each)
        # It may have been silent for long, while the others booted.
        each.run("")
    origin, end = time.monotonic() - campaign.seconds, campaign.seconds + seconds
    campaign.note_progress()
    try:
        with ExitStack() as stack:
            children = [stack.enter_context(afl.start(campaign, each, number, seed))
                        for number, each in enumerate(workers)]
            next_save = campaign.seconds + SAVE_SECONDS
            while campaign.seconds < end:
                ready, _, _ = select.select([each.control for each in workers], [], [],
                                            min(end, next_save) - campaign.seconds)
                campaign.seconds = time.monotonic() - origin
                for number, (each, child) in enumerate(zip(workers, children)):
                    _attend(campaign, number, each, each.control in ready, child.poll() is not None)
                if campaign.seconds >= next_save:
                    next_save = campaign.seconds + SAVE_SECONDS
                    campaign.note_progress()
                    campaign.save()
                    progress.show()
        for number, each in enumerate(workers):
            # The answer brings the last counts.
            with _blaming_its_input(campaign, number):
                each.run("")
            each.listener = None
    finally:
        campaign.stability = afl.stability(campaign) or campaign.stability
        campaign.note_progress()
        campaign.save()
        afl.gather_corpus(campaign)
        progress.clear()
