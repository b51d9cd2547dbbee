"""Triton, ahead of time. kernel.ll is its module before the device library and LLVM's optimiser.

NAME.py defines:

    NAME           the kernel
    SIGNATURE      the type of each argument that is not a constant, in order
    CONSTANTS      the values of the others
    OPTIONS        Triton's options, such as num_warps
    LARGE_TENSORS  optional: true if tensors may exceed 2 GiB, which rules out buffer instructions
    launch(rng)    the grid, the arguments by name, and (values, rtol, atol) for each checked buffer

Triton lets LLVM fuse every fadd, fsub and fmul. It says so outside the module, so kernel.ll has no
`contract` flags.
"""

import contextlib
import tempfile
import time
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from unittest import mock

import numpy as np
import triton
from programs import Json
from triton.backends.amd import compiler as amd
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from makers import Build, seeded


class Lowered(Exception):
    """Ends a compilation of which no more is wanted."""


@dataclass
class Handover:
    """What Triton has when it hands over to LLVM."""

    ir: str = ""
    threads: int = 0
    lds_bytes: int = 0
    seconds: float = 0


def make(program: ModuleType, build: Build) -> None:
    grid, args, expected = program.launch(seeded())
    handover = lower(specialize(program, args, build), program.OPTIONS, build)
    (build.folder / "kernel.ll").write_text(handover.ir)
    entries: list[Json | None] = []
    for name, kind in program.SIGNATURE.items():
        if not kind.startswith("*"):
            entries.append({"scalar": args[name], "type": kind.replace("fp", "f")})
            continue
        check = {}
        if name in expected:
            values, rtol, atol = expected[name]
            check = build.expect(name, values.astype(args[name].dtype), rtol, atol)
        entries.append({"buffer": build.save(name, args[name]), **check})
    # Triton appends pointers to two kinds of scratch memory, which these programs do not use.
    launch = {"kernel": build.name, "grid": grid, "block": [handover.threads]}
    build.write_case(launch | {"dynamic_lds": handover.lds_bytes, "args": [*entries, None, None]})


def specialize(program: ModuleType, args: Json, build: Build) -> ASTSource:
    """Gives the hints that Triton's launcher would: aligned, under 2 GiB, a multiple of 16."""
    kernel = getattr(program, build.name)
    pointer = "D" if getattr(program, "LARGE_TENSORS", False) else "DS"
    hints = {}
    for name, value in args.items():
        if isinstance(value, np.ndarray):
            hints[(kernel.arg_names.index(name),)] = amd.HIPBackend.parse_attr(pointer)
        elif isinstance(value, int) and value % 16 == 0:
            hints[(kernel.arg_names.index(name),)] = amd.HIPBackend.parse_attr("D")
    signature = {name: program.SIGNATURE.get(name, "constexpr") for name in kernel.arg_names}
    return ASTSource(kernel, signature, program.CONSTANTS, hints)


def lower(source: ASTSource, options: Json, build: Build) -> Handover:
    """Compiles as far as the handover, and to the end only if LLVM's code is wanted."""
    handover, modules = Handover(), []
    to_module, mark_inreg = amd.llvm.to_module, amd.amd.set_all_fn_arg_inreg
    start = resumed = time.process_time()

    def translate(dialect: Any, context: Any) -> Any:
        handover.lds_bytes = dialect.get_int_attr("ttg.shared")
        handover.threads = dialect.get_int_attr("ttg.num-warps") * build.wave
        modules.append(to_module(dialect, context))
        return modules[-1]

    def snapshot(function: Any) -> None:
        """Stands in for Triton's last step before it links and optimises."""
        nonlocal resumed
        mark_inreg(function)
        handover.seconds = time.process_time() - start
        handover.ir = str(modules.pop())
        resumed = time.process_time()
        if not build.with_llvm:
            raise Lowered

    with (
        tempfile.TemporaryDirectory() as cache,
        mock.patch.object(amd.llvm, "to_module", translate),
        mock.patch.object(amd.amd, "set_all_fn_arg_inreg", snapshot),
        contextlib.suppress(Lowered),
    ):
        triton.knobs.cache.dir = cache
        target = GPUTarget("hip", build.chip, build.wave)
        compiled = triton.compile(source, target, {"enable_fp_fusion": True} | options)
        build.write_times(handover.seconds, time.process_time() - resumed)
        (build.folder / "llvm.hsaco").write_bytes(compiled.asm["hsaco"])
    return handover
