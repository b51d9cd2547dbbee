"""HIP and OpenCL C, through clang.

NAME.hip or NAME.cl has a kernel NAME. NAME.py defines `case(rng, wave)`: a case file's contents,
with NumPy's arrays in place of paths. A NumPy number is a scalar, and a buffer with only an
`expect` starts as garbage. It is also built at -O0, unless it sets NEEDS_OPTIMISER.
"""

import importlib.metadata
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from programs import Json

from makers import AT_O0, Build, garbage, link, run, seeded


def make(program: ModuleType, build: Build) -> None:
    ir, level = build.folder / "kernel.ll", "-O0" if build.name.endswith(AT_O0) else "-O2"
    source = build.source(".hip")
    language = ["-x", "hip", "--cuda-device-only", f"--offload-arch={build.chip}", "-nogpuinc"]
    if not source.exists():
        source = build.source(".cl")
        language = ["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", f"-mcpu={build.chip}"]
    front_end = run("clang", *language, "-nogpulib", level, "-S", "-emit-llvm", source, "-o", ir)
    if build.with_llvm:
        with tempfile.TemporaryDirectory() as work:
            linked, unlinked = with_device_library(ir, build, Path(work)), Path(work, "kernel.o")
            llc = run("llc", level, f"-mcpu={build.chip}", "-filetype=obj", linked, "-o", unlinked)
            build.write_times(front_end, llc + link([unlinked], build))
    case = program.case(seeded(), build.wave)
    args = [entry(value, f"arg{n}", build) for n, value in enumerate(case["args"])]
    build.write_case({"kernel": build.stem, **case, "args": args})


def with_device_library(ir: Path, build: Build, work: Path) -> Path:
    """The module with what it calls of AMD's library, a copy of which comes with IREE."""
    if not any(prefix in ir.read_text() for prefix in ("@__ocml_", "@__ockl_", "@__printf_")):
        return ir
    number = build.chip.removeprefix("gfx")
    version = int(number[:-2]) * 1000 + int(number[-2]) * 100 + int(number[-1], 16)
    controls = {
        "ISA_version": f"i32 {version}",
        "ABI_version": "i32 600",
        "wavefrontsize64": f"i8 {int(build.wave == 64)}",
        "correctly_rounded_sqrt32": "i8 1",
    } | {f"{name}_opt": "i8 0" for name in ("daz", "finite_only", "unsafe_math")}
    settings, linked = work / "controls.ll", work / "linked.bc"
    settings.write_text(
        "".join(
            f"@__oclc_{name} = linkonce_odr addrspace(4) constant {value}\n"
            for name, value in controls.items()
        )
    )
    iree = importlib.metadata.distribution("iree-base-compiler")
    folder = Path(str(iree.locate_file("iree/compiler/_mlir_libs/iree_platform_libs/rocm")))
    flags = ["--suppress-warnings", "--only-needed", "--internalize"]
    run("llvm-link", *flags, ir, folder / "ocml.bc", folder / "ockl.bc", settings, "-o", linked)
    run("opt", "-O2", f"-mcpu={build.chip}", linked, "-o", linked)
    return linked


def entry(value: Any, name: str, build: Build) -> Json | None:
    if isinstance(value, np.generic):
        kind = "f" if value.dtype.kind == "f" else "i"
        return {"scalar": value.item(), "type": f"{kind}{8 * value.itemsize}"}
    if value is None:
        return None
    if "struct" in value:
        return {"struct": [entry(it, f"{name}_{n}", build) for n, it in enumerate(value["struct"])]}
    if "expect" in value:
        want = value["expect"]
        check = build.expect(name, want, value.get("rtol", 0), value.get("atol", 0))
        before = value.get("buffer", garbage(want.shape, want.dtype))
        return {"buffer": build.save(name, before), **check}
    return {"buffer": build.save(name, value["buffer"])} if "buffer" in value else dict(value)
