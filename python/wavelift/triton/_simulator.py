"""A driver for Triton whose device is wavelift's simulator."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase, decompose_descriptor, expand_signature
from triton.runtime import Autotuner, JITFunction
from triton.runtime import driver as drivers

from wavelift import _native
from wavelift._device import Device, Program
from wavelift._plug_in import replaced
from wavelift.triton._tensors import pointer, with_tensors

# A persistent kernel launches so many workgroups. A real chip's count would only take longer.
_COMPUTE_UNITS = 4
# Only to turn cycles into the milliseconds that the autotuner compares.
_CYCLES_PER_MILLISECOND = 2e6


@contextlib.contextmanager
def simulated(target: str, seed: int) -> Iterator[None]:
    # `drivers.active` would look for a GPU, and fail if there is none.
    with (
        replaced(drivers, "_active", _Driver(target, seed, drivers._active)),
        replaced(JITFunction, "run", _taking_arrays(JITFunction.run)),
        replaced(Autotuner, "run", _taking_arrays(Autotuner.run)),
    ):
        yield


def _taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def with_arrays(kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        named = {name: with_tensors(value) for name, value in keywords.items()}
        return run(kernel, *map(with_tensors, arguments), **named)

    return with_arrays


class _Measuring(threading.local):
    """The launches of this thread, while the autotuner measures them."""

    reports: list[_native.Report] | None = None


class _Driver(DriverBase):
    def __init__(self, target: str, seed: int, displaced: Any) -> None:
        self.chip, self.wave_size, self.lds_bytes = _native.describe_target(target)
        self.device, self.seed, self.displaced = Device(f"sim:{target}"), seed, displaced
        self.measuring = _Measuring()
        self.utils, self.launcher_cls = self, functools.partial(_Launcher, self)

    @classmethod
    def is_active(cls) -> bool:
        return isinstance(drivers._active, cls)

    def map_python_to_cpp_type(self, ty: str) -> str:
        return str(ty_to_cpp(ty))

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("hip", self.chip, self.wave_size)

    def get_current_device(self) -> str:
        """Triton keys its kernels by this, so it differs from a GPU's and from another chip's."""
        return f"sim:{self.chip}"

    def get_current_stream(self, device: Any = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Callable[..., Any]:
        return _benchmark

    def get_device_properties(self, device: Any = None) -> dict[str, Any]:
        return {
            "arch": self.chip,
            "warpSize": self.wave_size,
            "max_shared_mem": self.lds_bytes,
            "multiprocessor_count": _COMPUTE_UNITS,
            "max_num_regs": 65536,
            "max_threads_per_sm": 2048,
            "cooperativeLaunch": 0,
        }

    def load_binary(self, name: str, code_object: bytes, *_: Any) -> tuple[Any, ...]:
        """It gives no module, which Triton would hand to a GPU's driver after `uninstall`. So
        Triton asks again at each launch."""
        return None, *_loaded(self.device, name, code_object)

    def unload_module(self, module: Any) -> None:
        """Only a kernel from before `install` has one."""
        self.displaced.utils.unload_module(module)


@functools.lru_cache(maxsize=256)
def _loaded(device: Device, name: str, code_object: bytes) -> tuple[Program, int, int, int]:
    """The program, and the kernel's registers, dwords of scratch and largest block."""
    [kernel] = [it for it in _native.kernels_of(code_object) if it["name"] == name]
    spills = kernel["scratch_bytes"] // 4
    return device.load(code_object), kernel["vgprs"], spills, kernel["max_block_threads"]


def _benchmark(call: Callable[[], Any], *, quantiles: Sequence[float], **_: Any) -> Any:
    """The time of one call by the simulator's estimate, which is the same every time."""
    # An autotuner keeps this function after `uninstall`.
    driver = drivers.active
    if not isinstance(driver, _Driver):
        return driver.get_benchmarker()(call, quantiles=quantiles)
    reports: list[_native.Report] = []
    driver.measuring.reports = reports
    try:
        call()
    finally:
        driver.measuring.reports = None
    cycles = sum(report.estimated_cycles or 0 for report in reports)
    return [cycles / _CYCLES_PER_MILLISECOND] * len(quantiles)


class _Launcher:
    """Passes the arguments of one kernel as Triton's launcher for HIP does."""

    def __init__(self, driver: _Driver, source: Any, metadata: Any) -> None:
        self.driver, self.metadata, self.types = driver, metadata, source.signature.values()

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        _stream: int,
        program: Program,
        _packed_metadata: Any,
        launch_metadata: Any,
        enter_hook: Callable[[Any], None] | None,
        exit_hook: Callable[[Any], None] | None,
        *arguments: Any,
    ) -> None:
        metadata = self.metadata
        sizes = metadata.global_scratch_size, metadata.profile_scratch_size
        scratch = [np.zeros(x * y * z * size, np.uint8) if size else None for size in sizes]
        if enter_hook:
            enter_hook(launch_metadata)
        report = program.launch(
            (x, y, z),
            metadata.num_warps * metadata.warp_size,
            *_flattened(self.types, arguments),
            *scratch,
            kernel=metadata.name,
            dynamic_lds=metadata.shared,
            seed=self.driver.seed,
        )
        if self.driver.measuring.reports is not None:
            self.driver.measuring.reports.append(report)
        if exit_hook:
            exit_hook(launch_metadata)


def _flattened(types: Iterable[Any], arguments: Iterable[Any]) -> Iterator[Any]:
    for ty, argument in zip(types, arguments, strict=True):
        if isinstance(ty, tuple):
            yield from _flattened(ty, argument)
        elif ty.startswith("tensordesc"):
            parts = expand_signature([ty], None, "tensordesc")
            yield from _flattened(parts, decompose_descriptor(argument))
        elif ty.startswith("*"):
            yield pointer(argument)
        elif ty != "constexpr":
            yield _scalar(ty, argument)


def _scalar(ty: str, value: Any) -> np.generic:
    if ty in ("i1", "u1"):
        return np.bool_(value)
    if ty == "bf16":
        # HIP's launcher truncates too.
        return np.uint16(np.float32(value).view(np.uint32) >> 16)
    bits = int(ty.lstrip("iufp"))
    number = float(value) if ty.startswith("f") else int(value) % 2**bits
    scalar: np.generic = np.dtype(f"{'f' if ty.startswith('f') else 'u'}{bits // 8}").type(number)
    return scalar
