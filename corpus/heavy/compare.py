"""Builds one subject with wavelift and with LLVM, and measures each."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from . import llvm
from .measure import Figures, measure, output
from .subjects import Subject


@dataclass(frozen=True)
class Comparison:
    """A front end has only one build by LLVM, which is both `default` and `best`."""

    subject: Subject
    ours: Figures
    default: Figures
    best: Figures


@dataclass(frozen=True)
class NotCompiled:
    subject: Subject
    message: str
    # A front end may use what wavelift lacks, and then a refusal is the right answer.
    is_excused: bool


def compare(subject: Subject, wavelift: Path, work: Path, runs: bool) -> Comparison | NotCompiled:
    folder = work / "code" / subject.name / subject.chip
    folder.mkdir(parents=True, exist_ok=True)
    ours, target = folder / "ours.hsaco", f"--target={subject.chip}"
    compiled = output(wavelift, "compile", subject.source, target, *subject.options, "-o", ours)
    if compiled.returncode != 0:
        is_excused = compiled.returncode == 1 and bool(subject.front)
        return NotCompiled(subject, compiled.stdout.strip(), is_excused)

    def figures(code: Path) -> Figures:
        return measure(code, subject, folder / code.stem, wavelift if runs else None)

    if subject.front:
        default = best = subject.source.with_name("llvm.hsaco")
    else:
        default, best = llvm.build(subject.source, subject.chip, folder)
    return Comparison(subject, figures(ours), figures(default), figures(best))
