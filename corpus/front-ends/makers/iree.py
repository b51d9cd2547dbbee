"""IREE. kernel.ll is its module before the device library and LLVM's optimiser, and rocdl.mlir
the same in the `llvm` and `rocdl` dialects.

NAME.mlir must become one dispatch with one result. NAME.py defines `inputs(rng)`,
`expect(*arrays)` and, for floats, RTOL and ATOL.
"""

import operator
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from programs import Array, Json

from makers import Build, garbage, run, seeded, tolerance

HOST_OPERATIONS: dict[str, Callable[..., int]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "shrui": operator.rshift,
    "minsi": min,
    "divsi": lambda a, b: int(a / b),
    "cmpi sle,": operator.le,
    "cmpi slt,": operator.lt,
    "select": lambda c, a, b: a if c else b,
    "index_castui": int,
    "trunci": int,
}
RESULT = -1


def make(program: ModuleType, build: Build) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        iree(build, work, f"--dump-compilation-phases-to={work}").check_returncode()
        host = next(work.glob("*.hal.mlir")).read_text()
        keep(work, "*.executable-targets.mlir", build.folder / "rocdl.mlir")
        if build.with_llvm:
            keep(work, "*.hsaco", build.folder / "llvm.hsaco")
            write_times(build, work)
        # With an empty library IREE stops at the first missing function, but has written its IR.
        next(work.glob("*.linked.ll")).unlink()
        for library in ("ocml", "ockl"):
            run("llvm-as", "-o", work / f"{library}.bc")
        iree(build, work, f"--iree-rocm-bc-dir={work}")
        keep(work, "*.linked.ll", build.folder / "kernel.ll")
    build.write_case(case(program, host, build))


def iree(build: Build, work: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    command = [f"{sysconfig.get_path('scripts')}/iree-compile", str(build.source(".mlir"))]
    command += ["--iree-hal-target-device=hip", f"--iree-rocm-target={build.chip}"]
    command += ["--iree-hal-memoization=false", "--iree-hal-indirect-command-buffers=false"]
    command += ["--mlir-disable-threading", f"--iree-hal-dump-executable-files-to={work}"]
    command += [f"-o={work}/module.vmfb", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def keep(work: Path, pattern: str, path: Path) -> None:
    [found] = work.glob(pattern)
    shutil.move(found, path)


def write_times(build: Build, work: Path) -> None:
    report = iree(build, work, "--mlir-timing", "--mlir-timing-display=list").stderr
    total, llvm = (
        float(re.findall(rf"([\d.]+) \(.*\) +{name}\n", report)[0])
        for name in ("Total", "SerializeAllExecutablesPass")
    )
    build.write_times(total - llvm, llvm)


def case(program: ModuleType, host: str, build: Build) -> Json:
    text = (build.folder / "kernel.ll").read_text()
    [(kernel, node)] = re.findall(r"amdgpu_kernel void @(\w+).*!reqd_work_group_size (!\d+)", text)
    [sizes] = re.findall(rf"^{node} = (.*)", text, re.MULTILINE)
    arrays = program.inputs(seeded())
    want = program.expect(*arrays)
    buffers = [{"buffer": build.save(f"in{n}", array)} for n, array in enumerate(arrays)]
    buffers.append({"buffer": build.save("out", garbage(want.shape, want.dtype))})
    grid, constants, bindings = dispatch(host, arrays)
    # A dispatch that works in place has no buffer for its result.
    buffers[RESULT if RESULT in bindings else bindings[-1]] |= build.expect(
        "out", want, *tolerance(program)
    )
    args = [buffers[n] for n in bindings] + [{"scalar": c, "type": "i32"} for c in constants]
    block = [int(size) for size in re.findall(r"i32 (\d+)", sizes)]
    return {"kernel": kernel, "grid": grid, "block": block, "args": args}


def dispatch(host: str, arrays: list[Array]) -> tuple[list[int], list[int], list[int]]:
    """Evaluates the host function. Gives the grid, the constants, and the array of each binding."""
    values: dict[str, int] = {}
    for name, rest in re.findall(r"(%\w+) = (.*)", host[host.index("util.func public @main") :]):
        if m := re.match(r"arith.constant (-?\d+) ", rest):
            values[name] = int(m[1])
        elif m := re.match(r"hal.buffer_view.dim<%arg(\d+).*\[(\d+)\]", rest):
            values[name] = arrays[int(m[1])].shape[int(m[2])]
        elif m := re.match(r"hal.buffer_view.buffer<%arg(\d+)", rest):
            values[name] = int(m[1])
        elif m := re.match(r"arith.([^%]+) %", rest):
            values[name] = HOST_OPERATIONS[m[1]](*(values[v] for v in re.findall(r"%[\w-]+", rest)))
    [(grid, constants, bindings)] = re.findall(
        r"workgroups\(\[(.*?)\]\)(.*?)bindings\(\[(.*?)\n *\]\)", host, re.DOTALL
    )
    numbers = [[values[v] for v in re.findall(r"%\w+", text)] for text in (grid, constants)]
    bound = [values.get(v, RESULT) for v in re.findall(r"\((%\w+) :", bindings)]
    return numbers[0], numbers[1], bound
