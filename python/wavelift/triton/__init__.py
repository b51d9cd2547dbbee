"""Puts wavelift in the place of LLVM's optimiser, code generator and linker in Triton."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING

import triton

from wavelift._compiler import Options
from wavelift._plug_in import check_options, check_release
from wavelift.triton._stages import hooked
from wavelift.triton._tensors import as_tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["as_tensor", "install", "uninstall"]

_TESTED_RELEASE = "3.9"
_installed = ExitStack()


def install(
    *,
    fallback: bool = True,
    simulator: bool = False,
    target: str | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> None:
    """From now on, wavelift compiles Triton's kernels for AMD GPUs. It replaces an earlier call.

    A kernel that wavelift refuses goes to LLVM with a warning, or without `fallback` raises
    `CompileError`. With `simulator`, kernels take NumPy's arrays or CPU tensors, and run on the
    simulator of `target`, by default gfx942, with its waves in an order that `seed` chooses.
    `options` are those of `wavelift.compile`.
    """
    global _installed
    if target is not None and not simulator:
        raise TypeError("`target` chooses the simulator's chip, so it needs `simulator=True`")
    check_release("Triton", triton.__version__, _TESTED_RELEASE)
    check_options(options)
    uninstall()
    with ExitStack() as steps:
        steps.enter_context(hooked(fallback, options))
        if simulator:
            from wavelift.triton._simulator import simulated

            steps.enter_context(simulated(target or "gfx942", seed))
        _installed = steps.pop_all()


def uninstall() -> None:
    """Gives the work back to LLVM, and the launches to the GPU."""
    _installed.close()
