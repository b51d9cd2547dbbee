"""tinygrad, on its null device.

NAME.py defines `inputs(rng)`, `model(*tensors)`, `expect(*arrays)` and, for floats, RTOL and ATOL.
tinygrad writes one module for each kernel. kernel.ll joins them, and changes nothing in them but
the names that would collide, which get the kernel's number.
"""

import importlib
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from programs import Array, Json

from makers import LLVM, Build, garbage, link, seeded, tolerance

# tinygrad reads its settings when it is imported. It gets the library that `llc` uses.
os.environ.update(CCACHE="0", SCACHE="0", PARALLEL="0", NO_MEMORY_PLANNER="1")
os.environ["LLVM_PATH"] = re.findall(
    r"=> (\S*libLLVM\S*)", subprocess.check_output(["ldd", LLVM / "llc"], text=True)
)[0]
tinygrad = importlib.import_module("tinygrad")
realize = importlib.import_module("tinygrad.engine.realize")
codegen = importlib.import_module("tinygrad.codegen")


def make(program: ModuleType, build: Build) -> None:
    arrays = program.inputs(seeded())
    with tinygrad.Context(DEV=f"NULL:AMDLLVM:{build.chip}"):
        compiler = tinygrad.Device["NULL"].compiler
        codegen.to_program_cache.clear()
        start = time.process_time()
        inputs = [tinygrad.Tensor.empty(a.shape, dtype=a.dtype.name, device="NULL") for a in arrays]
        results = [result.contiguous() for result in as_list(program.model(*inputs))]
        linear, variables = tinygrad.Tensor.linear_with_vars(*results)
        calls = realize.compile_linear(linear).src
        seconds = time.process_time() - start

        kernels = {kernel: n for n, kernel in enumerate(dict.fromkeys(c.src[0] for c in calls))}
        sources = [numbered(kernel, n) for kernel, n in kernels.items()]
        (build.folder / "kernel.ll").write_text("\n\n".join(sources) + "\n")
        if build.with_llvm:
            start = time.process_time()
            objects = [compiler.compile(source) for source in sources]
            llvm = time.process_time() - start
            build.write_times(seconds - llvm, llvm)
            link_bytes(objects, build)

        given, wanted = by_buffer(inputs, arrays), by_buffer(results, program.expect(*arrays))
        buffers = Buffers(build, given, wanted)
        launches = [launch(call, kernels[call.src[0]], variables, buffers) for call in calls]
    buffers.expect(*tolerance(program))
    build.write_case({"launches": launches})


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, tuple | list) else [value]


def by_buffer(tensors: list[Any], arrays: Any) -> dict[Any, Array]:
    return {t.uop.base.buffer: a for t, a in zip(tensors, as_list(arrays), strict=True)}


def numbered(kernel: Any, n: int) -> str:
    source, name = str(kernel.src[2].arg), kernel.arg.function_name
    source = source.replace(f"@{name}(", f"@{name}_k{n}(")
    return source.replace("#0", f"#{n}").replace("@local_", f"@local{n}_")


def link_bytes(objects: list[bytes], build: Build) -> None:
    with tempfile.TemporaryDirectory() as work:
        paths = [Path(work, f"{n}.o") for n in range(len(objects))]
        for path, contents in zip(paths, objects):
            path.write_bytes(contents)
        link(paths, build)


class Buffers:
    """Gives tinygrad's buffers their entries in a sequence of launches."""

    def __init__(self, build: Build, given: dict[Any, Array], wanted: dict[Any, Array]) -> None:
        self.build, self.given, self.wanted = build, given, wanted
        self.names: dict[Any, str] = {}
        self.last_entries: dict[Any, Json] = {}

    def entry(self, buffer: Any) -> Json:
        if buffer in self.names:
            entry = {"shared": self.names[buffer]}
        else:
            name = self.names[buffer] = f"b{len(self.names)}"
            bits = np.dtype(f"u{buffer.dtype.itemsize}")
            dtype = self.wanted[buffer].dtype if buffer in self.wanted else bits
            before = self.given.get(buffer, garbage(buffer.nbytes // dtype.itemsize, dtype))
            entry = {"buffer": self.build.save(name, before), "name": name}
        self.last_entries[buffer] = entry
        return entry

    def expect(self, rtol: float, atol: float) -> None:
        """Checks each result after the last launch that has it."""
        for buffer, values in self.wanted.items():
            self.last_entries[buffer] |= self.build.expect(self.names[buffer], values, rtol, atol)


def launch(call: Any, n: int, variables: Any, buffers: Buffers) -> Json:
    info, operands = call.src[0].arg, realize.get_call_arg_uops(call)
    args = [buffers.entry(operands[slot].buffer) for slot in info.globals]
    args += [{"scalar": value, "type": "i32"} for value in info.vals(variables)]
    grid, block = info.launch_dims(variables)
    return {"kernel": f"{info.function_name}_k{n}", "grid": grid, "block": block, "args": args}
