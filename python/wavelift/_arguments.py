"""The values that a kernel can be given, besides numbers and NumPy's arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from wavelift import _native

Array: TypeAlias = npt.NDArray[Any]

# The last six are those of the package ml_dtypes.
_ELEMENTS = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e5m2": "f8E5M2",
    "float8_e4m3fnuz": "f8E4M3FNUZ",
    "float8_e5m2fnuz": "f8E5M2FNUZ",
    "float8_e8m0fnu": "f8E8M0FNU",
}


def layout(dtype: np.dtype[Any], shape: Sequence[int]) -> tuple[str, tuple[int, ...]]:
    """MLIR's element type, and the shape in those. A struct or a complex number is its bytes."""
    if not dtype.isnative:
        raise TypeError(f"an array of {dtype} has the wrong byte order; convert it with `astype`")
    if dtype.name in _ELEMENTS:
        return _ELEMENTS[dtype.name], tuple(shape)
    if dtype.hasobject or not (dtype.names or dtype.kind == "c"):
        raise TypeError(
            f"a kernel cannot take values of {dtype}; convert them, or view their bytes"
        )
    return "ui8", (*shape, dtype.itemsize)


class Buffer:
    """An array that lies on a device, and keeps its contents from one launch to the next.

    `Device.upload` makes one. A slice of its first dimension shares its memory.
    """

    def __init__(
        self, memory: _native.Buffer, offset: int, dtype: np.dtype[Any], shape: Sequence[int]
    ) -> None:
        self._native = memory.part(offset, *layout(dtype, shape))
        self.dtype, self.shape = dtype, tuple(shape)

    def __repr__(self) -> str:
        return f"Buffer(shape={self.shape}, dtype={self.dtype})"

    def __getitem__(self, rows: slice) -> Buffer:
        if not self.shape or not isinstance(rows, slice) or rows.step not in (None, 1):
            raise IndexError("a buffer takes only a slice of its first dimension, with no step")
        chosen, rest = range(self.shape[0])[rows], self.shape[1:]
        offset = chosen.start * math.prod(rest) * self.dtype.itemsize
        return Buffer(self._native, offset, self.dtype, (len(chosen), *rest))

    @property
    def address(self) -> int | None:
        """Its device pointer, if it lies on an AMD GPU."""
        return self._native.address

    def download(self) -> Array:
        """A copy of what it holds when every launch has ended."""
        return np.frombuffer(self._native.read(), self.dtype).reshape(self.shape).copy()

    def write(self, values: npt.ArrayLike) -> None:
        """Replaces what it holds, as `array[...] = values` would."""
        contents = np.empty(self.shape, self.dtype)
        contents[...] = values
        self._native.write(contents.tobytes())


@dataclass(frozen=True)
class ByValue:
    """A vector or a struct that the kernel takes by value, with any padding that it has."""

    values: Array


@dataclass(frozen=True)
class Workgroup:
    """A memref or a pointer in workgroup memory, which the launch allocates."""

    shape: Sequence[int]
    dtype: npt.DTypeLike
