"""Compiles GPU kernels from LLVM IR and MLIR to AMD machine code, with no LLVM, linker or ROCm.

`compile` gives a code object, and a `Device` runs it. The modules `triton`, `tinygrad` and `iree`
put wavelift behind those front ends.
"""

import importlib
from typing import TYPE_CHECKING, Any

from wavelift._compiler import Argument, Compiled, Kernel, Options, compile
from wavelift._errors import CompileError, Diagnostic, Error, LaunchError, Warning
from wavelift._native import VERSION, Report, targets

if TYPE_CHECKING:
    from wavelift import iree as iree
    from wavelift import tinygrad as tinygrad
    from wavelift import triton as triton
    from wavelift._arguments import Buffer, ByValue, Workgroup
    from wavelift._device import Device, Program

__version__ = VERSION
__all__ = [
    "Argument",
    "Buffer",
    "ByValue",
    "CompileError",
    "Compiled",
    "Device",
    "Diagnostic",
    "Error",
    "Kernel",
    "LaunchError",
    "Options",
    "Program",
    "Report",
    "Warning",
    "Workgroup",
    "compile",
    "targets",
]

# These import NumPy, which takes as long as compiling hundreds of kernels.
_LAUNCHING = {
    "Buffer": "_arguments",
    "ByValue": "_arguments",
    "Workgroup": "_arguments",
    "Device": "_device",
    "Program": "_device",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("iree", "tinygrad", "triton"):
            return importlib.import_module(f"wavelift.{name}")
        if name in _LAUNCHING:
            return getattr(importlib.import_module(f"wavelift.{_LAUNCHING[name]}"), name)
        raise AttributeError(f"module 'wavelift' has no attribute {name!r}")
