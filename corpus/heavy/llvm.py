"""LLVM's side for a kernel in MLIR: the tuned route, and the best of llc's scheduler options."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from . import cycles
from .cache import ROOT, fingerprint, kept

ROUTE = ROOT / "tools/llvm_route.sh"
STRATEGIES = ("max-ilp", "max-memory-clause", "iterative-ilp", "iterative-maxocc")
SCHEDULES = ("", "-enable-misched=0", *(f"-amdgpu-sched-strategy={name}" for name in STRATEGIES))
WITH_AGPRS = tuple(f"{schedule} -amdgpu-mfma-vgpr-form=0".strip() for schedule in SCHEDULES)


def key(source: Path, chip: str) -> str:
    return fingerprint(source, ROUTE, chip, *SCHEDULES, *WITH_AGPRS)


def build(source: Path, chip: str, folder: Path) -> tuple[Path, Path]:
    """The code objects with the default options, and with the best."""
    default, best = folder / f"{source.stem}.hsaco", folder / "best.hsaco"

    def make() -> str:
        tuned = os.environ | {"TUNED": "1"}
        subprocess.run(["bash", ROUTE, source, chip, folder], env=tuned, check=True)
        return tune(default.with_suffix(".ll"), chip, best)

    kept(folder / "best.txt", key(source, chip), make)
    return default, best


def tune(module: Path, chip: str, best: Path) -> str:
    """Builds `best` with the options that give the fastest hottest loop, and names them."""
    built, linked = best.with_name("trial.o"), best.with_name("trial.hsaco")
    llc = ["llc-22", "-O3", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-filetype=obj"]
    fewest, chosen = float("inf"), ""
    for options in SCHEDULES + (WITH_AGPRS if chip.startswith("gfx9") else ()):
        command = [*llc, *options.split(), str(module), "-o", str(built)]
        # Some strategies crash on some kernels.
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            continue
        subprocess.run(["ld.lld-22", "-shared", built, "-o", linked], check=True)
        (loop,) = cycles.analyse(linked, chip)
        if loop.cycles / loop.work < fewest:
            fewest, chosen = loop.cycles / loop.work, options
            shutil.copyfile(linked, best)
    return chosen
