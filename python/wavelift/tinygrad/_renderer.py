"""tinygrad's renderer of LLVM IR for AMD, with wavelift as its compiler."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tinygrad import codegen
from tinygrad.device import Compiled, CompileError, Compiler
from tinygrad.renderer import llvmir
from tinygrad.runtime.support import compiler_llvm

from wavelift import _compiler, _errors, _native
from wavelift._compiler import Options
from wavelift._plug_in import replaced, warn_of_fallback

_LLVM_COMPILER = compiler_llvm.AMDLLVMCompiler
_constructing = threading.Lock()


@dataclass(frozen=True)
class Settings:
    fallback: bool
    options: Options


class WaveliftCompiler(Compiler):
    def __init__(self, arch: str, settings: Settings) -> None:
        # With no key there is no cache on disk, which would take longer than compiling.
        super().__init__(cachekey=None)
        self.arch, self.settings = arch, settings

    def compile(self, src: str) -> bytes:
        # tinygrad gives LLVM `+cumode`, and its emulator knows no other mode.
        options: Options = {"cu_mode": True}
        options.update(self.settings.options)
        try:
            return _compiler.compile(src, self.arch, name="tinygrad.ll", **options).code_object
        except _errors.CompileError as error:
            if self.settings.fallback and self.llvm:
                warn_of_fallback(src.rpartition("amdgpu_kernel void @")[2].partition("(")[0], error)
                return bytes(self.llvm.compile(src))
            raise CompileError(str(error)) from error

    def disassemble(self, lib: bytes) -> None:
        print(_native.disassemble(lib))

    @functools.cached_property
    def llvm(self) -> Any:
        try:
            return _LLVM_COMPILER(self.arch)
        except AttributeError:  # So tinygrad says that a library is missing.
            return None


class AMDLLVMRenderer(llvmir.AMDLLVMRenderer):
    """tinygrad knows a renderer by the name of its class, so `DEV=AMD:LLVM` finds this one."""

    installed = Settings(fallback=True, options={})

    def __init__(self, target: Any, settings: Settings | None = None) -> None:
        self.settings = settings or self.installed
        ours = functools.partial(WaveliftCompiler, settings=self.settings)
        # The base class makes its compiler itself, and that one would load libLLVM.
        with _constructing, replaced(compiler_llvm, "AMDLLVMCompiler", ours):
            super().__init__(target)

    def __reduce__(self) -> tuple[Any, ...]:
        """So tinygrad's worker processes compile as this one does, with no `install`."""
        return type(self), (self.target, self.settings)


@contextlib.contextmanager
def preferred(settings: Settings) -> Iterator[None]:
    """Makes ours the first renderer of each AMD device, also of one that is open already."""
    select, own_renderers = Compiled._select_renderer, {}

    def select_ours(device: Any) -> Any:
        if device.device.startswith("AMD") and device not in own_renderers:
            own_renderers[device] = device.renderers
            others = [it for it in device.renderers if it is not llvmir.AMDLLVMRenderer]
            device.renderers = [AMDLLVMRenderer, *others]
        return select(device)

    AMDLLVMRenderer.installed = settings
    try:
        with replaced(Compiled, "_select_renderer", select_ours):
            yield
    finally:
        for device, renderers in own_renderers.items():
            device.renderers = renderers
            _forget(device.cached_renderer)
        _forget(codegen.to_program_cache)


def _forget(cache: dict[tuple[Any, ...], Any]) -> None:
    """tinygrad's keys have our class, but not the settings, which the next `install` may change."""
    for key in [key for key in cache if any(part is AMDLLVMRenderer for part in key)]:
        del cache[key]
