"""The figures of one code object, whoever built it."""

from __future__ import annotations

import json
import re
import subprocess
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from . import cycles
from .cache import HERE, ROOT, fingerprint, kept
from .subjects import Subject


@dataclass(frozen=True)
class Loop:
    """A trip of a kernel's hottest loop, by cycles.py."""

    cycles: float
    work: int
    unit: str
    matrix_bound: int


@dataclass(frozen=True)
class Run:
    """What the simulator and the checker say. A kernel that faults has no counts."""

    complaint: str = ""
    executed: int | None = None
    cycles: int | None = None
    limit: str = ""


@dataclass(frozen=True)
class Figures:
    """Of several kernels, `vgprs`, `waves` and `scratch` are the worst."""

    loops: dict[str, Loop]
    vgprs: int
    waves: float
    scratch: int
    run: Run


def output(*command: Path | str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )


def occupancy(chip: str, vgprs: int, lds: int, threads: int) -> float:
    """The waves on each SIMD, in whole workgroups, as registers and LDS allow."""
    is_cdna = chip.startswith("gfx9")
    lanes, file, granule, most, room = (
        (64, 512, 8, 8, 65536) if is_cdna else (32, 1536, 24, 16, 131072)
    )
    room = 163840 if chip == "gfx950" else room
    by_registers = min(most, file // granule // max(1, -(-vgprs // granule)))
    group = -(-threads // lanes)
    return min(4 * by_registers // group, room // max(1, lds)) * group / 4


def read(code: Path, subject: Subject) -> str:
    """What the code shows without running, as JSON."""
    notes = subprocess.check_output(["llvm-readelf-22", "--notes", code], text=True)
    names = ("vgpr_count", "group_segment_fixed_size", "max_flat_workgroup_size")
    vgprs, lds, threads, scratch = (
        [int(number) for number in re.findall(rf"\.{name}: +(\d+)$", notes, re.MULTILINE)]
        for name in (*names, "private_segment_fixed_size")
    )
    dynamic = json.loads(subject.case.read_text()).get("dynamic_lds", 0)
    kernels = zip(vgprs, (fixed + dynamic for fixed in lds), threads, strict=True)
    waves = min(occupancy(subject.chip, *kernel) for kernel in kernels)
    loops = {
        loop.kernel: asdict(Loop(loop.cycles, loop.work, loop.unit, loop.matrix_bound))
        for loop in cycles.analyse(code, subject.chip)
    }
    return json.dumps([loops, max(vgprs), waves, max(scratch)])


def run(code: Path, subject: Subject, wavelift: Path) -> str:
    """The fields of a `Run`, as JSON."""
    device = f"--device=sim:{subject.chip}"
    ran = output(wavelift, "run", code, "--case", subject.case, device, "--stats")
    failures = [each for each in (ran, output(wavelift, "check", code)) if each.returncode != 0]
    complaint = failures[0].stdout.strip() or "it crashed" if failures else ""
    pattern = r"(\d+) instructions executed, an estimated (\d+) cycles, limited by (.*)"
    if found := re.search(pattern, ran.stdout):
        return json.dumps([complaint, int(found[1]), int(found[2]), found[3]])
    if not complaint:
        raise RuntimeError(f"{wavelift} gives no estimate; build it from this checkout")
    return json.dumps([complaint])


@cache
def judges() -> str:
    """Changes when a judge does, and not with the compiler, so LLVM's code is run only once."""
    crates = [ROOT / "crates" / name / "src" for name in ("sim", "check", "runtime")]
    return fingerprint(*sorted(path for crate in crates for path in crate.rglob("*.rs")))


def measure(code: Path, subject: Subject, notes: Path, wavelift: Path | None) -> Figures:
    """Keeps its findings in files that start with `notes`. Without `wavelift`, nothing runs."""
    key = fingerprint(code, subject.case, subject.source, HERE / "measure.py", HERE / "cycles.py")
    shown = kept(notes.with_suffix(".read"), key, lambda: read(code, subject))
    loops, vgprs, waves, scratch = json.loads(shown)
    ran = "[]"
    if wavelift:
        ran = kept(notes.with_suffix(".run"), key + judges(), lambda: run(code, subject, wavelift))
    loops = {kernel: Loop(**fields) for kernel, fields in loops.items()}
    return Figures(loops, vgprs, waves, scratch, Run(*json.loads(ran)))
