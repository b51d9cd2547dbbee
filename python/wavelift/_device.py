"""What runs kernels: the simulator, an AMD GPU through HIP, or an OpenCL device."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, TypedDict

import numpy as np
import numpy.typing as npt

from wavelift import _compiler, _native
from wavelift._arguments import Buffer, ByValue, Workgroup, layout
from wavelift._compiler import Compiled, Options, Source
from wavelift._errors import Diagnostic, LaunchError, refusal
from wavelift._staging import Staged, Window

if TYPE_CHECKING:
    from typing_extensions import Unpack

Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


class LaunchOptions(TypedDict, total=False):
    """The keywords of `Program.launch`."""

    kernel: str | None
    dynamic_lds: int
    stream: Any
    seed: int
    instruction_limit: int | None


class Device:
    """`sim:CHIP`, `hip[:N]` or `opencl[:N]`. The command `wavelift devices` lists them."""

    def __init__(self, name: str) -> None:
        self._native = _native.Device(name)

    def __repr__(self) -> str:
        return f"Device({self._native.name!r})"

    @property
    def target(self) -> str | None:
        """What to compile for. An OpenCL device has none."""
        return self._native.target

    def compile(
        self, text: Source, *, name: str | None = None, **options: Unpack[Options]
    ) -> Program:
        """Compiles for this device, as `wavelift.compile` does, and loads the result."""
        if self.target is not None:
            return self.load(_compiler.compile(text, self.target, name=name, **options))
        built, names, remarks = self._native.build(
            *_compiler.read(text, name), _compiler.flags(options)
        )
        return Program(self, built, dict.fromkeys(names), remarks)

    def load(self, code: Compiled | bytes) -> Program:
        """Loads a code object, whoever built it."""
        if isinstance(code, Compiled):
            grids = {kernel.name: kernel.required_grid for kernel in code.kernels}
            return Program(self, self._native.load(code.code_object), grids, code.remarks)
        names = [kernel["name"] for kernel in _native.kernels_of(code)]
        return Program(self, self._native.load(code), dict.fromkeys(names), ())

    def upload(self, values: npt.ArrayLike) -> Buffer:
        """A buffer in its memory that holds a copy of `values`."""
        array = np.asarray(values)
        return Buffer(self._native.upload(array.tobytes()), 0, array.dtype, array.shape)

    def buffer_at(self, address: int, shape: Sequence[int], dtype: npt.DTypeLike) -> Buffer:
        """The array at a device pointer of HIP's. Its owner must keep it while it is in use."""
        memory = self._native.borrow(address, math.prod(shape) * np.dtype(dtype).itemsize)
        return Buffer(memory, 0, np.dtype(dtype), shape)


class Program:
    """Kernels that a device has loaded. Their globals keep their values between launches."""

    def __init__(
        self,
        device: Device,
        loaded: _native.Program,
        required_grids: Mapping[str, tuple[int, int, int] | None],
        remarks: tuple[Diagnostic, ...],
    ) -> None:
        self.device, self.remarks = device, remarks
        self._native, self._required_grids = loaded, required_grids

    @property
    def kernels(self) -> list[str]:
        """Their names."""
        return list(self._required_grids)

    def launch(
        self,
        grid: Size,
        block: Size,
        *arguments: Any,
        kernel: str | None = None,
        dynamic_lds: int = 0,
        stream: Any = None,
        seed: int = 0,
        instruction_limit: int | None = None,
    ) -> _native.Report:
        """Runs a kernel on `grid` workgroups of `block` threads, and waits for it.

        NumPy's arrays are copied to the device and back. On a HIP `stream` the call returns at
        once, and takes only what lies on the device. `seed` and `instruction_limit` are the
        simulator's.
        """
        sizes, name = _three("grid", grid), kernel or self._only_kernel()
        if (required := self._required_grids.get(name)) not in (None, sizes):
            raise LaunchError(refusal(f"`{name}` is built for a grid of {required}, not {sizes}"))
        on_host = {n: it for n, it in enumerate(arguments) if isinstance(it, np.ndarray | Window)}
        if on_host and stream is not None:
            message = f"argument {min(on_host)}: a launch on a stream cannot copy an array back"
            raise LaunchError(refusal(message, "pass `device.upload(array)`"))
        staged = Staged(self.device._native, on_host)
        values = [staged.buffers.get(n) or self._value(n, it) for n, it in enumerate(arguments)]
        report = self._native.launch(
            {
                "kernel": name,
                "grid": sizes,
                "block": _three("block", block),
                "arguments": values,
                "dynamic_lds": dynamic_lds,
                "stream": getattr(stream, "cuda_stream", stream),
                "seed": seed,
                "instruction_limit": instruction_limit,
            }
        )
        staged.copy_back()
        return report

    def _only_kernel(self) -> str:
        if len(self.kernels) != 1:
            message = f"there are {len(self.kernels)} kernels: {', '.join(self.kernels[:8])}"
            raise LaunchError(refusal(message, "choose one with `kernel=`"))
        return self.kernels[0]

    def _value(self, n: int, argument: Any) -> _native._Value:
        match argument:
            case Buffer():
                return argument._native
            case np.generic():
                return layout(argument.dtype, ())[0], argument.tobytes()
            case int() if not -(2**127) <= argument < 2**127:
                raise LaunchError(refusal(f"argument {n} has more than 128 bits"))
            case None | int() | float():
                return argument
            case ByValue(values):
                return layout(values.dtype, ())[0], values.tobytes()
            case Workgroup(shape, dtype):
                return layout(np.dtype(dtype), shape)
            case _ if interface := getattr(argument, "__cuda_array_interface__", None):
                return self._borrowed(n, interface)._native
        raise TypeError(
            f"argument {n}: a kernel cannot take a {type(argument).__name__}; "
            "give a number, a NumPy array, a Buffer or None"
        )

    def _borrowed(self, n: int, interface: Mapping[str, Any]) -> Buffer:
        """The buffer of another library's array on the GPU, such as a tensor of PyTorch's."""
        # A type that NumPy lacks, such as bfloat16, is given as so many opaque bytes.
        dtype, shape = np.dtype(interface["typestr"].replace("V", "u")), interface["shape"]
        dense = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        steps = zip(shape, interface.get("strides") or dense, dense, strict=True)
        if any(size > 1 and stride != wanted for size, stride, wanted in steps):
            raise LaunchError(refusal(f"argument {n} is not contiguous", "pass a contiguous copy"))
        return self.device.buffer_at(interface["data"][0], shape, dtype)


def _three(what: str, size: Size) -> tuple[int, int, int]:
    counts = [operator.index(count) for count in (size if isinstance(size, Sequence) else [size])]
    if not 1 <= len(counts) <= 3 or not all(0 <= count < 2**32 for count in counts):
        raise LaunchError(refusal(f"{size} is no {what}", "give one to three counts, below 2^32"))
    x, y, z = [*counts, 1, 1][:3]
    return x, y, z
