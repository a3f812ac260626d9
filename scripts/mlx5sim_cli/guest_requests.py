# SPDX-License-Identifier: GPL-2.0-or-later
"""QMP commands on behalf of the guest's `mlx5sim-qmp`."""

import json

from . import qmp
from .errors import hint
from .machine import FIRST_NIC

# None of these reaches a file or a program of the host's, as much of QMP does.
DEVICE_COMMANDS = ("mlx5sim-add-rules", "mlx5sim-clear-rules", "mlx5sim-release", "mlx5sim-signal",
                   "mlx5sim-trace", "query-mlx5sim-commands",
                   "query-mlx5sim", "query-mlx5sim-objects", "query-mlx5sim-rules")
COMMANDS = (*DEVICE_COMMANDS, "device_del", "set_link")


def forward(monitor: qmp.Qmp, request: str) -> tuple[bool, str]:
    """Carry out `COMMAND [JSON]`; return whether it worked, and its result or the error."""
    command, _, text = request.partition(" ")
    if command not in COMMANDS:
        return False, f"a guest may not send '{command}'" + hint(command, COMMANDS)
    try:
        arguments = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        return False, f"the arguments are not JSON: {error}"
    if not isinstance(arguments, dict):
        return False, "the arguments must be a JSON object"
    try:
        defaults = FIRST_NIC if command in DEVICE_COMMANDS else {}
        return True, json.dumps(monitor.execute(command, defaults | arguments))
    except qmp.Refused as error:
        return False, " ".join(str(error).split())
