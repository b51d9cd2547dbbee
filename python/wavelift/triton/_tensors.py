"""NumPy's arrays and PyTorch's CPU tensors, as the pointers of a Triton kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from triton.runtime.jit import TensorWrapper

from wavelift._arguments import Array, layout
from wavelift._errors import LaunchError, refusal
from wavelift._staging import Window, address_of, bytes_of

# Triton compiles for whether a pointer is a multiple of this.
_ALIGNMENT = 16


@dataclass(frozen=True)
class _NamedType:
    """A type of `ml_dtypes`, hashed by its name.

    Triton remembers a type by its hash alone, and most 8-bit floats have the same.
    """

    name: str
    dtype: np.dtype[Any]

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    def __str__(self) -> str:
        return self.name


class Tensor(np.ndarray[Any, Any]):
    """A view of an array, with the methods that Triton and its autotuner call on a tensor."""

    @property
    def dtype(self) -> Any:
        own = np.asarray(self).dtype
        return _NamedType(own.name, own) if own.name.startswith("float8") else own

    def data_ptr(self) -> int:
        return address_of(self)

    def ptr_range(self) -> int:
        return _allocation(self).size

    def element_size(self) -> int:
        return self.itemsize

    def numel(self) -> int:
        return self.size

    def stride(self, dimension: int | None = None) -> Any:
        strides = tuple(stride // self.itemsize for stride in self.strides)
        return strides if dimension is None else strides[dimension]

    def clone(self) -> Tensor:
        return self.copy()

    def copy_(self, other: Array) -> None:
        self[...] = other

    def zero_(self) -> None:
        self[...] = 0


def as_tensor(array: Array) -> Tensor:
    """An array for a `TensorDescriptor`, which asks for a tensor. Launches convert by themselves."""
    layout(np.asarray(array).dtype, array.shape)
    return array.view(Tensor)


def with_tensors(argument: Any) -> Any:
    """The argument, with each array in it as a tensor."""
    if isinstance(argument, np.ndarray):
        return as_tensor(argument)
    if isinstance(argument, tuple):
        items = [with_tensors(item) for item in argument]
        if any(new is not old for new, old in zip(items, argument, strict=True)):
            return getattr(type(argument), "_make", tuple)(items)
    return argument


def pointer(argument: Any) -> Window | None:
    """As on a GPU, a kernel may reach all of the allocation that a view lies in."""
    while isinstance(argument, TensorWrapper):
        argument = argument.base
    if argument is None or isinstance(argument, int) and argument == 0:
        return None
    if isinstance(argument, np.ndarray):
        memory, address = _allocation(argument), address_of(argument)
    elif getattr(argument, "is_cpu", False):
        import torch

        memory = torch.empty(0, dtype=torch.uint8).set_(argument.untyped_storage()).numpy()
        address = argument.data_ptr()
    else:
        message = f"the simulator cannot reach the memory of this {type(argument).__name__}"
        raise LaunchError(refusal(message, "give a NumPy array or a CPU tensor"))
    # An empty tensor may have any address.
    offset = min(max(address - address_of(memory), 0), memory.size)
    return Window(memory, offset, "ui8", (memory.size - offset,), _ALIGNMENT)


def _allocation(array: Array) -> Array:
    """The bytes of the outermost array that this one is a view of."""
    outermost, owner = array, array.base
    # `as_strided` puts an object of its own between two arrays.
    while owner is not None:
        outermost = owner if isinstance(owner, np.ndarray) else outermost
        owner = getattr(owner, "base", None)
    # Its memory is what lies between its first and its last element, whatever their order.
    backwards = tuple(axis for axis, stride in enumerate(outermost.strides) if stride < 0)
    flipped = np.flip(outermost, backwards) if backwards else outermost
    steps = zip(flipped.shape, flipped.strides, strict=True)
    count = 1 + sum((size - 1) * stride for size, stride in steps) // flipped.itemsize
    items = np.lib.stride_tricks.as_strided(
        np.asarray(flipped).view(f"V{flipped.itemsize}"),
        [count if flipped.size else 0],
        [flipped.itemsize],
        writeable=array.flags.writeable,
    )
    return bytes_of(items)
