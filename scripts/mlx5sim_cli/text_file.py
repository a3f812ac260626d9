# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading and writing the files that users name, with errors that say what is wrong."""

import json
import os
from pathlib import Path

from .errors import SetupError, UsageError

STANDARD_OUTPUT = Path("-")


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: not UTF-8 text") from error


def check_writable(path: Path | None) -> None:
    """Refuse an output file now, rather than when its contents have taken minutes to make."""
    if path is None:
        return
    if path == STANDARD_OUTPUT:
        raise UsageError("cannot write to '-': standard output has other uses here; name a file")
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"cannot write {path}: permission denied")


def write_json(path: Path | None, document: object) -> None:
    if path is None:
        return
    try:
        path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}") from error
