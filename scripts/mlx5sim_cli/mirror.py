# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding a Debian mirror: the user's choice, else the host's own, else mmdebstrap's default."""

import os
import re
from pathlib import Path

from . import host_packages, process
from .errors import SetupError


def _host_mirror(label: str) -> str | None:
    listing = process.output(["apt-get", "indextargets", "--format", "$(REPO_URI)",
                              "Origin: Debian", f"Label: {label}"])
    return next((uri.rstrip("/") for uri in listing.split() if "://" in uri), None)


def _mmdebstrap_default() -> str:
    host_packages.require("mmdebstrap")
    script = Path("/usr/bin/mmdebstrap").read_text(errors="replace")
    found = re.search(r"\$mirror\s*=\s*'(\w+://[^']+/debian)'", script)
    if not found:
        raise SetupError("cannot find a Debian mirror; set MLX5SIM_MIRROR to the URL of one")
    return found[1]


def main() -> str:
    chosen = os.environ.get("MLX5SIM_MIRROR", "").rstrip("/")
    return chosen or _host_mirror("Debian") or _mmdebstrap_default()


def security() -> str:
    own = None if os.environ.get("MLX5SIM_MIRROR") else _host_mirror("Debian-Security")
    return own or main() + "-security"
