# SPDX-License-Identifier: GPL-2.0-or-later
"""The clock for time limits. It stands still while a busy host keeps QEMU from running."""

import time
from contextlib import suppress
from pathlib import Path

TICK_SECONDS = 0.1
# A longer gap means that we ourselves were held up, by a pager or a suspended host, say.
LONGEST_TICK_SECONDS = 1.0


class FairClock:
    def __init__(self, pid: int) -> None:
        self.now = 0.0
        self._threads = Path(f"/proc/{pid}/task")
        self._wall = time.monotonic()
        self._waits = self._read_waits()

    def _read_waits(self) -> dict[str, float]:
        """Read how long each thread has been ready to run but without a CPU."""
        waits = {}
        with suppress(OSError):
            for thread in self._threads.iterdir():
                with suppress(OSError):
                    waits[thread.name] = int((thread / "schedstat").read_text().split()[1]) / 1e9
        return waits

    def tick(self) -> None:
        wall = time.monotonic()
        if wall - self._wall < TICK_SECONDS:
            return
        waits = self._read_waits()
        denied = max((wait - self._waits.get(name, 0) for name, wait in waits.items()), default=0)
        self.now += max(0, min(wall - self._wall - denied, LONGEST_TICK_SECONDS))
        self._wall, self._waits = wall, waits
