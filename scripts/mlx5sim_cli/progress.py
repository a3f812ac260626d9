# SPDX-License-Identifier: GPL-2.0-or-later
"""Progress messages. They go to standard error, since standard output belongs to the guest."""

import sys


def say(message: str) -> None:
    sys.stderr.write(f"mlx5sim: {message}\n")
    sys.stderr.flush()
