"""Writes a case folder from NumPy arrays. The data scripts of every corpus folder share this."""

import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rng = np.random.Generator
Shape = int | tuple[int, ...]


@dataclass
class Checked:
    """A buffer, and what it must hold after the launch."""

    before: Array
    after: Array
    rtol: float
    atol: float


Args = Iterable[np.generic | Array | Checked]
Maker = Callable[[Rng], Args]


def inout(before: Array, after: Array, rtol: float = 0, atol: float = 0) -> Checked:
    """A buffer that the kernel updates."""
    assert before.shape == after.shape and before.dtype == after.dtype
    return Checked(before, after, rtol, atol)


def out(after: Array, rtol: float = 0, atol: float = 0) -> Checked:
    """A pure output, pre-filled with 0x5A bytes so that a missing store shows."""
    before = np.full(after.nbytes, 0x5A, np.uint8).view(after.dtype).reshape(after.shape)
    return inout(before, after, rtol, atol)


def dyadic(rng: Rng, shape: Shape, limit: int = 64) -> Array:
    """Multiples of 1/8: short sums and products of them are exact in f32, in any order."""
    return (rng.integers(-limit, limit + 1, shape) / 8).astype(np.float32)


def any_i32(rng: Rng, shape: Shape) -> Array:
    """Integers from the whole range of i32."""
    return rng.integers(-(2**31), 2**31, shape).astype(np.int32)


def write_argument(folder: Path, n: int, arg: np.generic | Array | Checked) -> dict[str, Any]:
    """Saves the arrays of argument n, and returns its entry in case.json."""
    if isinstance(arg, np.generic):
        return {"scalar": arg.item(), "type": f"{arg.dtype.kind}{8 * arg.itemsize}"}
    entry: dict[str, Any] = {"buffer": f"in{n}.npy"}
    if isinstance(arg, Checked):
        entry |= {"expect": f"out{n}.npy", "rtol": arg.rtol, "atol": arg.atol}
        np.save(folder / entry["expect"], np.ascontiguousarray(arg.after))
        arg = arg.before
    np.save(folder / entry["buffer"], np.ascontiguousarray(arg))
    return entry


@dataclass
class Cases:
    """A decorator that writes a case under root, in the folder named after the function."""

    root: Path

    def __call__(self, grid: list[int], block: list[int]) -> Callable[[Maker], None]:
        """Runs the decorated function at once; it returns the kernel's arguments in order."""

        def write(make: Maker) -> None:
            name = make.__name__
            folder = self.root / name
            rng = np.random.default_rng(zlib.crc32(name.encode()))
            args = [write_argument(folder, n, arg) for n, arg in enumerate(make(rng))]
            launch = {"kernel": name, "grid": [*grid, 1, 1][:3], "block": [*block, 1, 1][:3]}
            rows = ",\n".join("  " + json.dumps(arg) for arg in args)
            (folder / "case.json").write_text(
                f'{json.dumps(launch)[:-1]}, "args": [\n{rows}\n]}}\n'
            )

        return write
