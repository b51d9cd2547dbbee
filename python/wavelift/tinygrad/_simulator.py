"""An AMD device for tinygrad that is wavelift's simulator."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from tinygrad.device import Compiled, Device, Program
from tinygrad.renderer import llvmir
from tinygrad.runtime.ops_python import PythonAllocator

from wavelift import _device
from wavelift._errors import LaunchError, refusal
from wavelift._plug_in import replaced

_DEFAULT_CHIP = "gfx942"
# Only to turn cycles into the seconds that a search compares.
_CYCLES_PER_SECOND = 2e9


@contextlib.contextmanager
def simulated(seed: int) -> Iterator[None]:
    opened = [name for name in Device._opened_devices if name.startswith("AMD")]
    if not all(isinstance(Device[name], AMDDevice) for name in opened):
        remedy = "call `install` before the first tensor is made"
        raise LaunchError(refusal("tinygrad has opened the AMD GPU already", remedy))
    get_class = Device.get_class

    def get_ours(name: str) -> Any:
        return AMDDevice if name.split(":")[0].upper() == "AMD" else get_class(name)

    with replaced(Device, "get_class", get_ours), replaced(AMDDevice, "seed", seed):
        yield


class AMDDevice(Compiled):
    seed = 0

    def __init__(self, device: str) -> None:
        # A chip in `DEV` goes before this one.
        renderers = [llvmir.AMDLLVMRenderer]
        super().__init__(device, PythonAllocator(self), renderers, _Program, arch=_DEFAULT_CHIP)


class _Program(Program):
    def __init__(self, dev: AMDDevice, obj: Any) -> None:
        self.name, self.signature = obj.name, obj.signature
        self.program = _device.Device(f"sim:{obj.target.arch}").load(obj.lib)

    def __call__(
        self,
        *bufs: memoryview,
        global_size: Sequence[int] = (1, 1, 1),
        local_size: Sequence[int] | None = None,
        vals: Sequence[int] = (),
        wait: bool = False,
        **_: Any,
    ) -> float | None:
        sizes = [dtype.itemsize for _, _, dtype, _ in self.signature[len(bufs) :]]
        report = self.program.launch(
            global_size,
            local_size or 1,
            *(np.frombuffer(buffer, np.uint8) for buffer in bufs),
            *(np.dtype(f"u{n}").type(it % 256**n) for it, n in zip(vals, sizes, strict=True)),
            kernel=self.name,
            seed=AMDDevice.seed,
        )
        return (report.estimated_cycles or 0) / _CYCLES_PER_SECOND if wait else None
