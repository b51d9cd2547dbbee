"""Makes tinygrad's AMD device compile with wavelift, so that it needs neither libLLVM nor comgr."""

from __future__ import annotations

import importlib.metadata
from contextlib import ExitStack
from typing import TYPE_CHECKING

from wavelift._compiler import Options
from wavelift._plug_in import check_options, check_release
from wavelift.tinygrad._renderer import Settings, preferred

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["install", "uninstall"]

_TESTED_RELEASE = "0.14"
_installed = ExitStack()


def install(
    *, fallback: bool = True, simulator: bool = False, seed: int = 0, **options: Unpack[Options]
) -> None:
    """From now on, wavelift compiles the kernels of tinygrad's AMD device. It replaces an earlier call.

    A kernel that wavelift refuses goes to LLVM with a warning, if there is a libLLVM and `fallback`
    allows it. With `simulator`, the AMD device is the simulator of the chip in `DEV=AMD:LLVM:CHIP`,
    with its waves in an order that `seed` chooses. `options` are those of `wavelift.compile`.
    """
    global _installed
    # A checkout on the path has no version to ask for.
    for found in importlib.metadata.distributions(name="tinygrad"):
        check_release("tinygrad", found.version, _TESTED_RELEASE)
    check_options(options)
    uninstall()
    with ExitStack() as steps:
        steps.enter_context(preferred(Settings(fallback, options)))
        if simulator:
            from wavelift.tinygrad._simulator import simulated

            steps.enter_context(simulated(seed))
        _installed = steps.pop_all()


def uninstall() -> None:
    """Gives the work back to tinygrad's own compilers. A device that is open stays what it is."""
    _installed.close()
