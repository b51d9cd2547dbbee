"""Keeps what is slow to make between runs, until something that it is made from changes."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def fingerprint(*sources: Path | str) -> str:
    """Of the contents of files, and of strings."""
    parts = (each.read_bytes() if isinstance(each, Path) else each.encode() for each in sources)
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def kept(note: Path, key: str, make: Callable[[], str]) -> str:
    """What `make` gives. It runs unless `note` has its answer for this `key`."""
    if note.exists():
        old_key, _, answer = note.read_text().partition("\n")
        if old_key == key:
            return answer
        note.unlink()
    note.parent.mkdir(parents=True, exist_ok=True)
    answer = make()
    note.write_text(f"{key}\n{answer}")
    return answer
