"""Replaces the stages `llir`, `amdgcn` and `hsaco` of Triton's AMD back end, through its hook."""

from __future__ import annotations

import contextlib
import hashlib
import tempfile
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from triton import knobs
from triton._C.libtriton import ir, llvm
from triton.backends.amd.compiler import HIPBackend

from wavelift import _native
from wavelift._compiler import Compiled, Options, compile, flags
from wavelift._errors import CompileError, refusal
from wavelift._plug_in import build_id, warn_of_fallback

Metadata: TypeAlias = dict[str, Any]
Stages: TypeAlias = dict[str, Callable[[Any, Metadata], Any]]


@contextlib.contextmanager
def hooked(fallback: bool, options: Options) -> Iterator[None]:
    hook = knobs.runtime.add_stages_inspection_hook = _Hook(fallback, options)
    try:
        yield
    finally:
        # If another hook has displaced this one, it may go on calling it.
        hook.is_active = False
        if knobs.runtime.add_stages_inspection_hook is hook:
            knobs.runtime.add_stages_inspection_hook = hook.displaced


class _Hook:
    """Triton has one slot for a hook, so this calls the one that was there."""

    def __init__(self, fallback: bool, options: Options) -> None:
        self.fallback, self.options, self.is_active = fallback, options, True
        self.displaced = knobs.runtime.add_stages_inspection_hook
        plug_in = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
        self.key = f"{build_id()}-{plug_in}-{fallback}-{flags(options)}"
        self.digest = hashlib.sha256(self.key.encode()).hexdigest()

    def __call__(self, *arguments: Any) -> Any:
        """With no arguments, it gives its parts of the cache keys on disk and in memory."""
        if not arguments:
            key, digest = self.displaced() if self.displaced else ("", "")
            return (
                (f"{key}{self.key}", f"{digest}{self.digest}") if self.is_active else (key, digest)
            )
        backend, stages, triton_options, *_ = arguments
        if self.is_active and isinstance(backend, HIPBackend):
            ours = _Compilation(self, backend, dict(stages), triton_options)
            stages.update(llir=ours.llir, amdgcn=ours.amdgcn, hsaco=ours.hsaco)
        # It comes second, so that it may wrap our stages.
        return self.displaced(*arguments) if self.displaced else None


class _Compilation:
    """The stages for one kernel. A hook or an override may change the text between two of them."""

    def __init__(self, hook: _Hook, backend: Any, llvm_stages: Stages, options: Any) -> None:
        self.hook, self.backend, self.llvm_stages, self.options = (
            hook,
            backend,
            llvm_stages,
            options,
        )
        self.lowered = self.ttgir = self.assembly = ""
        self.name, self.code_object = "kernel", b""

    def llir(self, module: Any, metadata: Metadata) -> str:
        # Lowering changes the module in place, and LLVM would need it as it was.
        self.name, self.context = module.get_entry_func_name(), module.context
        self.ttgir = str(module) if self.hook.fallback else ""
        self.lowered = _without_optimiser(self.backend.make_llir)(module, metadata, self.options)
        return self.lowered

    def amdgcn(self, text: str, metadata: Metadata) -> str:
        try:
            compiled = self._compile(text)
        except CompileError as error:
            if not self.hook.fallback:
                raise
            warn_of_fallback(self.name, error)
            metadata["code_generator"] = "llvm"
            optimised = self._lower_for_llvm(metadata) if text == self.lowered else text
            return str(self.llvm_stages["amdgcn"](optimised, metadata))
        metadata.update(name=compiled.kernel.name, code_generator=f"wavelift {_native.VERSION}")
        self.code_object, self.assembly = compiled.code_object, _listing(compiled)
        if knobs.amd.dump_amdgcn:
            print(self.assembly)
        return self.assembly

    def hsaco(self, assembly: str, metadata: Metadata) -> bytes:
        if assembly == self.assembly:
            return self.code_object
        return bytes(self.llvm_stages["hsaco"](assembly, metadata))

    def _compile(self, text: str) -> Compiled:
        if knobs.compilation.enable_asan or knobs.amd.swap_mir or knobs.amd.dump_mir:
            message = "TRITON_ENABLE_ASAN, TRITON_SWAP_MIR and TRITON_DUMP_MIR are LLVM's"
            raise CompileError(refusal(message, "unset them"))
        # Triton allows fusing from outside the module.
        options: Options = {"fp_contract": "fast" if self.options.enable_fp_fusion else "on"}
        options.update(self.hook.options)
        return compile(text, self.options.arch, name=f"{self.name}.llir", **options)

    def _lower_for_llvm(self, metadata: Metadata) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "kernel.ttgir")
            path.write_text(self.ttgir, encoding="utf-8")
            module = ir.parse_mlir_module(str(path), self.context)
        module.context = self.context
        return str(self.llvm_stages["llir"](module, metadata))


class _OnlyTranslating:
    """Triton's binding of LLVM, less the linking of the device libraries and the optimiser."""

    def __getattr__(self, name: str) -> Any:
        is_skipped = name in ("link_extern_libs", "optimize_module")
        return (lambda *_, **__: None) if is_skipped else getattr(llvm, name)


def _without_optimiser(make_llir: types.FunctionType) -> Callable[..., str]:
    """Triton lowers, links and optimises in one function. This is a copy that sees another `llvm`,
    so nothing changes for other threads and other back ends, as it would with DISABLE_LLVM_OPT."""
    names = make_llir.__globals__ | {"llvm": _OnlyTranslating()}
    return types.FunctionType(
        make_llir.__code__, names, argdefs=make_llir.__defaults__, closure=make_llir.__closure__
    )


def _listing(compiled: Compiled) -> str:
    """The assembly, with the remarks, and with figures under the names that LLVM gives them."""
    kernel = compiled.kernel
    figures = {
        "codeLenInByte": kernel.code_bytes,
        "TotalNumSgprs": kernel.sgprs,
        "TotalNumVgprs": kernel.vgprs,
        "ScratchSize": kernel.scratch_bytes,
        "Occupancy": kernel.occupancy,
    }
    lines = [f"Compiled by wavelift {_native.VERSION}"]
    lines += [f"{name}: {figure}" for name, figure in figures.items()]
    for remark in compiled.remarks:
        lines += f"{remark.severity}: {remark.summary}".splitlines()
    return "".join(f"; {line}\n" for line in lines) + compiled.assembly
