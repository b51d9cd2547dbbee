"""Times all of Triton's and tinygrad's compiling, stage by stage, with LLVM and with wavelift.

Usage: whole_compile.py CHIP. It needs a release build of the package `wavelift`, and no GPU. Each
job has a process of its own, with empty caches, and its imports are not timed.
"""

import importlib
import itertools
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from make import names
from makers import Build, seeded

Seconds = dict[str, float]


def triton_compile(jobs: Iterable[tuple[Any, dict[str, Any]]], chip: str, ours: bool) -> Seconds:
    import triton
    from triton.backends.compiler import GPUTarget

    import wavelift.triton

    if ours:
        wavelift.triton.install(fallback=False)
    seconds: Seconds = defaultdict(float)

    def note(times: Any, **_: Any) -> None:
        stages = [("python", times.ir_initialization), *times.lowering_stages]
        for stage, microseconds in [*stages, ("store", times.store_results)]:
            seconds[stage] += microseconds / 1e6

    # Triton hashes its own library once in a process.
    triton.runtime.cache.triton_key()
    triton.knobs.compilation.listener = note
    target = GPUTarget("hip", chip, 64 if chip.startswith("gfx9") else 32)
    with tempfile.TemporaryDirectory() as triton.knobs.cache.dir:
        for source, options in jobs:
            triton.compile(source, target, {"enable_fp_fusion": True} | options)
    return seconds


def specialized(name: str, chip: str) -> tuple[Any, Any]:
    from makers.triton import specialize

    program = importlib.import_module(f"programs.triton.{name}")
    arguments = program.launch(seeded())[1]
    return program, specialize(program, arguments, Build("triton", name, chip, Path(), False))


def triton_corpus(chip: str, ours: bool) -> Seconds:
    """`triton.compile` of each program of the corpus"""
    programs = [specialized(name, chip) for name in names("triton")]
    jobs = [(source, it.OPTIONS) for it, source in programs if chip in getattr(it, "CHIPS", [chip])]
    return triton_compile(jobs, chip, ours)


def triton_sweep(chip: str, ours: bool) -> Seconds:
    """the 24 configurations that an autotuner would compile for one GEMM"""
    from triton.compiler import ASTSource

    program, source = specialized("matmul_f16_128", chip)
    jobs = []
    for rows, columns, depth, warps in itertools.product(
        [64, 128, 256], [64, 128], [32, 64], [4, 8]
    ):
        constants = program.CONSTANTS | {"TM": rows, "TN": columns, "TK": depth}
        tiled = ASTSource(source.fn, source.signature, constants, source.attrs)
        jobs.append((tiled, program.OPTIONS | {"num_warps": warps}))
    return triton_compile(jobs, chip, ours)


def tinygrad_model(chip: str, ours: bool) -> Seconds:
    """a residual network of 13 convolutions in tinygrad, up to its first launch"""
    os.environ.update(DEV=f"AMD:LLVM:{chip}", CCACHE="0", SCACHE="0", PARALLEL="0")
    from tinygrad import Device, Tensor
    from tinygrad.engine.realize import compile_linear

    import wavelift.tinygrad

    # The simulator is a device without a GPU. It stays, and nothing is launched on it.
    wavelift.tinygrad.install(simulator=True, fallback=False)
    device = Device["AMD"]
    if not ours:
        wavelift.tinygrad.uninstall()
    seconds: Seconds = defaultdict(float)

    def timed(stage: str, work: Callable[..., Any], *arguments: Any) -> Any:
        start = time.perf_counter()
        result = work(*arguments)
        seconds[stage] += time.perf_counter() - start
        return result

    def convolve(x: Any, channels: int, stride: int = 1) -> Any:
        x = x.conv2d(Tensor.empty(channels, x.shape[1], 3, 3), stride=stride, padding=1)
        return x.batchnorm(*(Tensor.empty(channels) for _ in range(4))).relu()

    def model() -> Any:
        x = convolve(Tensor.empty(8, 3, 128, 128), 32).max_pool2d()
        for channels in (64, 128, 256, 512):
            x = convolve(x, channels, stride=2)
            x = x + convolve(convolve(x, channels), channels)
        scores = x.mean((2, 3)).linear(Tensor.empty(512, 1000)).softmax()
        return Tensor.linear_with_vars(scores)[0]

    compile_text = device.compiler.compile
    device.compiler.compile = lambda text: timed("code object", compile_text, text)
    timed("lowering", compile_linear, timed("schedule", model))
    seconds["lowering"] -= seconds["code object"]
    return {stage: seconds[stage] for stage in ("schedule", "lowering", "code object")}


def main() -> None:
    [chip] = sys.argv[1:]
    for job in (triton_corpus, triton_sweep, tinygrad_model):
        print(f"# {chip}: {job.__doc__}, in seconds\n")
        totals = []
        for compiler in ("LLVM", "wavelift"):
            with ProcessPoolExecutor(1) as pool:
                seconds = pool.submit(job, chip, compiler == "wavelift").result()
            totals.append(sum(seconds.values()))
            stages = ", ".join(f"{stage} {spent:.3f}" for stage, spent in seconds.items())
            print(f"{compiler:10}{totals[-1]:7.2f}: {stages}")
        print(f"{totals[0] / totals[1]:.2f} times as fast\n", flush=True)


if __name__ == "__main__":
    main()
