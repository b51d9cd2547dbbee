"""Lowers a linalg function to kernels with mlir-opt, and reads the launches from its host code."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

OUTLINE = ["--canonicalize", "--cse", "--gpu-kernel-outlining", "--canonicalize"]
SINK = ["--canonicalize", "--cse", "--gpu-launch-sink-index-computations", *OUTLINE[2:]]


def mlir_opt(text: str, flags: Sequence[str]) -> str:
    """What mlir-opt 22 makes of the text."""
    command = ["mlir-opt-22", *flags]
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


def by_parallel_loops(text: str, tile: str) -> str:
    """One thread for each result element, with scf loops for the reductions."""
    tiling = f"--scf-parallel-loop-tiling=parallel-loop-tile-sizes={tile} no-min-max-bounds=true"
    mapping = ["--gpu-map-parallel-loops", "--convert-parallel-loops-to-gpu"]
    return mlir_opt(text, ["--convert-linalg-to-parallel-loops", tiling, *mapping, *OUTLINE])


def by_affine_loops(text: str) -> str:
    """The two outer loops become the launch, and the rest stay in the affine dialect."""
    mapping = "func.func(convert-affine-for-to-gpu{gpu-block-dims=1 gpu-thread-dims=1})"
    passes = f"convert-linalg-to-affine-loops,{mapping},gpu-launch-sink-index-computations"
    return mlir_opt(text, [f"--pass-pipeline=builtin.module({passes},gpu-kernel-outlining,cse)"])


def by_vectors(text: str, block: list[int], thread: list[int], steps: str) -> str:
    """Tiles the one linalg operation for blocks and threads; the steps then vectorise it."""
    one, two = "(!any) -> !any", "(!any) -> (!any, !any)"
    tiled = [(b, t) for b, t in zip(block, thread, strict=True) if b]
    axes = "zyx"[-len(tiled) :]
    threads = [*(b // t for b, t in reversed(tiled)), 1, 1][:3]

    def mapping(kind: str) -> str:
        return "(mapping = [" + ", ".join(f"#gpu.{kind}<{axis}>" for axis in axes) + "])"

    script = f"""
      %root = transform.structured.match interface {{LinalgOp}} in %module : {one}
      %tile, %blocks = transform.structured.tile_using_forall %root
        tile_sizes {block} {mapping("block")} : {two}
      %op, %threads = transform.structured.tile_using_forall %tile
        tile_sizes {thread} {mapping("thread")} : {two}
      %function = transform.structured.match ops {{["func.func"]}} in %module : {one}
      %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : {one}
      transform.gpu.map_nested_forall_to_threads %launch block_dims = {threads} : {one}
      %mapped = transform.structured.match interface {{LinalgOp}} in %module : {one}
      {steps}"""
    whole = f"""!any = !transform.any_op
      module attributes {{transform.with_named_sequence}} {{ {text}
      transform.named_sequence @__transform_main(%module: !any {{transform.readonly}}) {{
        {script} transform.yield }} }}"""
    erase = "--test-transform-dialect-erase-schedule"
    return mlir_opt(whole, ["--transform-interpreter", erase, *SINK])


@dataclass(frozen=True)
class Memory:
    """A memref of the host code: an argument by its position, or an allocation by its name."""

    name: int | str
    shape: tuple[int, ...]


@dataclass
class Launch:
    """One gpu.launch_func. A scalar argument is its value and its type."""

    kernel: str
    grid: list[int]
    block: list[int]
    args: list[Memory | tuple[Any, str]]


def apply_map(text: str, inputs: Sequence[int]) -> int:
    """The value of an affine map whose one result has at most one operator."""
    names, result = text.split(" -> ")
    values = dict(zip(re.findall(r"[ds]\d+", names), inputs, strict=True))
    left, *rest = result.strip("()").split()
    a = values[left] if left in values else int(left)
    if not rest:
        return a
    operator, b = rest[0], int(rest[1])
    assert len(rest) == 2, text
    return {"ceildiv": -(-a // b), "floordiv": a // b, "*": a * b, "+": a + b, "-": a - b}[operator]


def launches(module: str, shapes: Sequence[tuple[int, ...]]) -> Iterator[Launch]:
    """Runs the host function, whose arguments have these shapes."""
    maps = dict(re.findall(r"^(#\w+) = affine_map<(.*)>$", module, re.MULTILINE))
    env: dict[str, Any] = {f"%arg{n}": Memory(n, shape) for n, shape in enumerate(shapes)}
    kernels = re.findall(r"gpu\.func @(\w+)", module)
    for line in module[: module.index("gpu.module")].splitlines():
        name, *used = re.findall(r"%[\w-]+", line) or [""]
        if constant := re.search(r"arith\.constant (\S+) : (\w+)", line):
            text, kind = constant.groups()
            special = {"0xFF800000": "-inf", "0xFFC00000": "nan"}
            env[name] = int(text) if kind[0] == "i" else special.get(text) or float(text)
        elif "arith.subi" in line:
            env[name] = env[used[0]] - env[used[1]]
        elif "memref.dim" in line:
            env[name] = env[used[0]].shape[env[used[1]]]
        elif applied := re.search(r"affine\.apply (#\w+)", line):
            env[name] = apply_map(maps[applied[1]], [env[value] for value in used])
        elif allocated := re.search(r"memref\.alloc\(.*memref<(.*)xf32>", line):
            sizes = iter(env[value] for value in used)
            shape = [next(sizes) if s == "?" else int(s) for s in allocated[1].split("x")]
            env[name] = Memory(name, tuple(shape))
        elif launch := re.search(r"gpu\.launch_func +@(\w+)::@(\w+)", line):
            counts = [env[value] for value in [name, *used][:6]]
            typed = re.findall(r"(%[\w-]+) : (\w+)", line.split("args(")[1])
            args = [env[v] if kind == "memref" else (env[v], kind) for v, kind in typed]
            kernel = launch[2] if kernels.count(launch[2]) == 1 else f"{launch[1]}.{launch[2]}"
            yield Launch(kernel, counts[:3], counts[3:], args)
