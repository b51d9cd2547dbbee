"""From text to a code object."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict

from wavelift import _native
from wavelift._errors import CompileError, Diagnostic, refusal

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from wavelift._device import Device, LaunchOptions, Size

Source: TypeAlias = str | bytes | os.PathLike[str]


class Options(TypedDict, total=False):
    """The flags of `wavelift compile`, which docs/command-line.md describes."""

    atomics: Literal["device", "system", "relaxed"]
    conservative: bool
    cu_mode: bool
    disable_pass: str | Sequence[str]
    explain: bool
    float_atomics: Literal["auto", "native", "emulated", "inline"]
    fp_contract: Literal["on", "fast"]
    jobs: int
    kernel: str
    memref_abi: Literal["auto", "descriptor"]
    register_limit: int
    stack_bytes: int


class Argument(NamedTuple):
    """One place in a kernel's argument segment."""

    offset: int
    size: int
    kind: str
    """Such as `by_value` or `global_buffer`. The driver fills in those that start with `hidden_`."""
    type: str | None
    """The type in the source of the argument that it belongs to."""


@dataclass(frozen=True)
class Kernel:
    """What a kernel takes of the chip, and how it is launched."""

    name: str
    instructions: int
    code_bytes: int
    vgprs: int
    sgprs: int
    lds_bytes: int
    scratch_bytes: int
    """Private memory for each thread, for arrays and spills."""
    occupancy: int
    """How many of its waves one SIMD can hold."""
    arguments: tuple[Argument, ...]
    argument_bytes: int
    max_block_threads: int
    required_block: tuple[int, int, int] | None
    required_grid: tuple[int, int, int] | None


@dataclass(frozen=True)
class Compiled:
    """A code object, and what there is to know about how it was made."""

    target: str
    code_object: bytes = field(repr=False)
    """The ELF file that `hipModuleLoadData` takes."""
    kernels: tuple[Kernel, ...]
    remarks: tuple[Diagnostic, ...]
    """The warnings, and the remarks that `explain=True` asks for."""
    phase_seconds: Mapping[str, float] = field(repr=False, compare=False)

    @functools.cached_property
    def assembly(self) -> str:
        return _native.disassemble(self.code_object)

    @property
    def kernel(self) -> Kernel:
        """The only one of `kernels`."""
        if len(self.kernels) != 1:
            raise ValueError(f"the code object has {len(self.kernels)} kernels; use `kernels`")
        return self.kernels[0]

    def launch(
        self,
        grid: Size,
        block: Size,
        *arguments: Any,
        device: Device | str | None = None,
        **options: Unpack[LaunchOptions],
    ) -> _native.Report:
        """Loads the code for one `Program.launch`, by default on the simulator of its target."""
        from wavelift._device import Device

        if not isinstance(device, Device):
            device = Device(device or f"sim:{self.target}")
        return device.load(self).launch(grid, block, *arguments, **options)


def compile(
    text: Source, target: str | None = None, *, name: str | None = None, **options: Unpack[Options]
) -> Compiled:
    """Compiles every kernel of LLVM IR or MLIR into one code object. Other threads run meanwhile.

    `text` may be a path too, and messages call it `name`. `target` is a chip such as `gfx1100` or a
    target id such as `gfx942:xnack-`. It may be left out if the text names one.
    """
    name, contents = read(text, name)
    target = target or _native.chip_of(name, contents)
    if target is None:
        raise CompileError(refusal(f"{name} names no chip", 'give one, as in `target="gfx942"`'))
    compiler = native_compiler(target, flags(options))
    code_object, kernels, remarks, phases = compiler.compile(name, contents)
    return Compiled(target, code_object, described(kernels), remarks, dict(phases))


def read(text: Source, name: str | None) -> tuple[str, bytes]:
    """The name for messages, and the bytes."""
    if isinstance(text, os.PathLike):
        return name or os.fspath(text), Path(text).read_bytes()
    # The compiler refuses what is not UTF-8, with a better message than Python's.
    contents = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return name or "<input>", contents


def flags(options: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """Options as the command line spells them. A list is a repeated flag, and `None` is no flag."""
    return tuple(
        (name.replace("_", "-"), str(value).lower() if isinstance(value, bool) else str(value))
        for name, values in sorted(options.items())
        for value in (values if isinstance(values, list | tuple) else [values])
        if value is not None
    )


# A compiler keeps its memory from one call to the next.
native_compiler = functools.lru_cache(maxsize=16)(_native.Compiler)


def described(kernels: list[dict[str, Any]]) -> tuple[Kernel, ...]:
    for fields in kernels:
        fields["arguments"] = tuple(map(Argument._make, fields["arguments"]))
    return tuple(Kernel(**fields) for fields in kernels)
