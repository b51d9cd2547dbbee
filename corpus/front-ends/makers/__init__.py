"""One module for each front end, whose `make(program, build)` fills the build's folder."""

import json
import os
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from programs import Array, Json, Rng

PROGRAMS = Path(__file__).parents[1] / "programs"
LLVM = Path(os.environ.get("LLVM_22_BIN", "/usr/lib/llvm-22/bin"))
AT_O0 = "_O0"


@dataclass(frozen=True)
class Build:
    """One program for one chip."""

    front: str
    name: str
    chip: str
    folder: Path
    with_llvm: bool

    @property
    def stem(self) -> str:
        """The name of the program's files."""
        return self.name.removesuffix(AT_O0)

    @property
    def wave(self) -> int:
        return 64 if self.chip.startswith("gfx9") else 32

    def source(self, suffix: str) -> Path:
        return PROGRAMS / self.front / (self.stem + suffix)

    def save(self, name: str, array: Array) -> str:
        """Gives the file's name. NumPy has no 8-bit floats, so those are saved as their bytes."""
        np.save(self.folder / name, array.view(np.uint8) if "float8" in array.dtype.name else array)
        return f"{name}.npy"

    def expect(self, name: str, values: Array, rtol: float = 0, atol: float = 0) -> Json:
        """The keys that make a case check a buffer."""
        tolerance = {"rtol": rtol, "atol": atol} if values.dtype.kind not in "biu" else {}
        return {"expect": self.save(f"{name}_after", values), **tolerance}

    def write_case(self, case: Json) -> None:
        (self.folder / "case.json").write_text(json.dumps(case, indent=1) + "\n")

    def write_times(self, front_end: float, llvm: float) -> None:
        """Both are seconds of processor time, from one compilation."""
        times = {"front_end": round(front_end, 4), "llvm": round(llvm, 4)}
        (self.folder / "times.json").write_text(json.dumps(times) + "\n")


def seeded() -> Rng:
    return np.random.default_rng(1)


def garbage(shape: int | tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """What an output holds at first, so that a missing store shows."""
    return (
        np.full(np.prod(shape, dtype=int) * dtype.itemsize, 0xA5, np.uint8)
        .view(dtype)
        .reshape(shape)
    )


def tolerance(program: object) -> tuple[float, float]:
    return getattr(program, "RTOL", 0), getattr(program, "ATOL", 0)


def run(tool: str, *arguments: str | Path) -> float:
    """Runs one of LLVM's tools, and gives the processor time that it took."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([LLVM / tool, *arguments], stdin=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start


def link(objects: list[Path], build: Build) -> float:
    """Writes llvm.hsaco."""
    return run("ld.lld", "-shared", "--no-undefined", *objects, "-o", build.folder / "llvm.hsaco")
