# SPDX-License-Identifier: GPL-2.0-or-later
"""The mlx5sim command: it builds, boots and reports, and knows no wire format."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
