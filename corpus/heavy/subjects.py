"""What the benchmark compiles: the heavy kernels, and the builds of the front ends."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import make
from .cache import HERE, ROOT, fingerprint, kept

FRONT_ENDS = ROOT / "corpus/front-ends"
CHIPS = ("gfx942", "gfx950", "gfx1100", "gfx1201")

Filter = Callable[[str], bool]


@dataclass(frozen=True)
class Subject:
    """One input for one chip. `name` is `KERNEL`, or `FRONT/PROGRAM`."""

    name: str
    chip: str
    source: Path

    def __str__(self) -> str:
        return f"{self.name}/{self.chip}"

    @property
    def front(self) -> str:
        """The front end that made it, if one did."""
        return self.name.rpartition("/")[0]

    @property
    def case(self) -> Path:
        return self.source.with_name("case.json")

    @property
    def options(self) -> list[str]:
        """Triton has LLVM fuse every product and sum, which its IR does not say."""
        return ["--fp-contract=fast"] if self.front == "triton" else []


def heavy(table: make.Table, wanted: Filter, cases: Path) -> list[Subject]:
    def write(name: str) -> str:
        make.write(name, cases / name)
        return ""

    subjects = [
        Subject(name, chip, cases / name / "kernel.mlir")
        for name, (chips, _) in table.items()
        for chip in chips
        if wanted(f"{name}/{chip}")
    ]
    key = fingerprint(*(HERE / f"{stem}.py" for stem in ("builder", "matrix", "streaming", "make")))
    for subject in subjects:
        kept(cases / subject.name / "fingerprint", key, partial(write, subject.name))
    return subjects


def make_front_ends(wanted: Filter, builds: Path) -> None:
    programs = sorted(FRONT_ENDS.glob("programs/*/[!_]*.py"))
    names = [
        f"{path.parent.name}/{path.stem}/{chip}"
        for path in programs
        for chip in CHIPS
        if chip != "gfx950" or path.parent.name == "triton"
    ]
    if chosen := list(filter(wanted, names)):
        command = [sys.executable, str(FRONT_ENDS / "make.py"), str(builds), "--llvm", *chosen]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def front_ends(wanted: Filter, builds: Path) -> list[Subject]:
    """The builds that LLVM has compiled too, without those that clang has not optimised."""
    subjects = []
    for folder in sorted(path.parent for path in builds.glob("*/*/*/llvm.hsaco")):
        front, program, chip = folder.parts[-3:]
        subject = Subject(f"{front}/{program}", chip, folder / "kernel.ll")
        if chip in CHIPS and not program.endswith("_O0") and wanted(str(subject)):
            subjects.append(subject)
    return subjects
