"""Writes the kernels that mlir-opt 22 makes of linalg programs, and their cases."""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

from cases import Array, Checked, Rng, dyadic, inout, out, write_argument
from linalg.lower import Memory, by_affine_loops, by_parallel_loops, by_vectors, launches

Maker = Callable[[Rng], list[Array | Checked]]
VECTORISE = "transform.structured.vectorize %mapped : !any"
WITH_PATTERNS = """%whole = transform.structured.match ops {["func.func"]} in %module : (!any) -> !any
  %vectors = transform.structured.vectorize_children_and_apply_patterns %whole : (!any) -> !any"""
OUTER_PRODUCTS = f"""{WITH_PATTERNS}
  transform.apply_patterns to %vectors {{
    transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
  }} : !any"""


def masked(sizes: list[int]) -> str:
    """Vectorises tiles that may be partial."""
    return f"transform.structured.vectorize %mapped vector_sizes {sizes} : !any"


def write_case(folder: Path, module: str, arguments: list[Array | Checked]) -> None:
    """Writes the launches of the host function, with each result checked after its last one."""
    shapes = [(a.before if isinstance(a, Checked) else a).shape for a in arguments]
    steps: list[dict[str, Any]] = []
    last: dict[int | str, dict[str, Any]] = {}
    checks: dict[int | str, dict[str, Any]] = {}
    for launch in launches(module, shapes):
        entries = []
        for arg in launch.args:
            if not isinstance(arg, Memory):
                entries.append({"scalar": arg[0], "type": arg[1]})
                continue
            entry: dict[str, Any] = {"shared": str(arg.name)}
            if arg.name not in last:
                garbage = np.full(arg.shape, 77, np.float32)
                array = arguments[arg.name] if isinstance(arg.name, int) else garbage
                checks[arg.name] = write_argument(folder, len(last), array)
                entry = {"buffer": checks[arg.name].pop("buffer"), "name": str(arg.name)}
            last[arg.name] = entry
            entries.append(entry)
        step = {"kernel": launch.kernel, "grid": launch.grid, "block": launch.block}
        steps.append(step | {"args": entries})
    for name, entry in last.items():
        entry |= checks[name]
        if len(steps) == 1:
            del entry["name"]
    rows = ",\n".join("  " + json.dumps(step) for step in steps)
    text = json.dumps(steps[0]) if len(steps) == 1 else f'{{"launches": [\n{rows}\n]}}'
    (folder / "case.json").write_text(text + "\n")


def program(types: str, body: str, lower: Callable[[str], str]) -> Callable[[Maker], None]:
    """Runs the decorated function at once. In the body, %a, %b and so on have the types !a, !b."""

    def write(make: Maker) -> None:
        name = make.__name__
        typed = dict(zip("abcdef", (f"memref<{ty}>" for ty in types.split()), strict=False))
        text = body
        for letter, ty in typed.items():
            text = text.replace(f"!{letter}", ty)
        header = ", ".join(f"%{letter}: {ty}" for letter, ty in typed.items())
        module = lower(f"func.func @{name}({header}) {{ {text}\nreturn }}")
        folder = Path(__file__).parent / name
        folder.mkdir(exist_ok=True)
        (folder / "kernel.mlir").write_text(f"// {make.__doc__}\n{module.rstrip()}\n")
        write_case(folder, module, make(np.random.default_rng(zlib.crc32(name.encode()))))

    return write


def named(operation: str, attributes: str = "") -> str:
    """A linalg operation on %a and %b, into %c."""
    return f"linalg.{operation} {attributes} ins(%a, %b : !a, !b) outs(%c : !c)"


def generic(maps: str, iterators: str, ins: str, outs: str, body: str) -> str:
    """A linalg.generic on f32 over (i, j). Its operands are %x0, %x1 and so on, and it yields %r."""
    listed = ", ".join(f"affine_map<(i, j) -> ({result})>" for result in maps.split(";"))
    kinds = json.dumps(iterators.split())
    arguments = ", ".join(f"%x{n}: f32" for n in range(maps.count(";") + 1))
    return f"""linalg.generic {{indexing_maps = [{listed}], iterator_types = {kinds}}}
      ins({ins}) outs({outs}) {{ ^body({arguments}): {body} linalg.yield %r : f32 }}\n"""


def loops(tile: str) -> Callable[[str], str]:
    """The lowering by parallel loops, with these tile sizes."""
    return lambda text: by_parallel_loops(text, tile)


def vectors(block: list[int], thread: list[int], steps: str) -> Callable[[str], str]:
    """The lowering by vectors, with these tile sizes."""
    return lambda text: by_vectors(text, block, thread, steps)


def product(rng: Rng, *sizes: int) -> list[Array | Checked]:
    """The operands of C += A * B, after any batch dimensions."""
    *batch, m, k, n = sizes
    a, b, c = (dyadic(rng, (*batch, *shape)) for shape in [(m, k), (k, n), (m, n)])
    return [a, b, inout(c, c + a @ b)]


def integer_product(rng: Rng, m: int, k: int, n: int) -> list[Array | Checked]:
    """The same for i8 operands and i32 sums."""
    a, b = (rng.integers(-128, 128, shape).astype(np.int8) for shape in [(m, k), (k, n)])
    c = rng.integers(-999, 999, (m, n)).astype(np.int32)
    return [a, b, inout(c, c + a.astype(np.int32) @ b.astype(np.int32))]


@program("?x?xf32 ?x?xf32 ?x?xf32", named("conv_2d"), loops("4,8"))
def conv_dynamic(rng: Rng) -> list[Array | Checked]:
    """A 2-D convolution whose sizes are known only at launch."""
    a, b, c = dyadic(rng, (13, 21)), dyadic(rng, (3, 4)), dyadic(rng, (11, 18))
    return [a, b, inout(c, c + np.einsum("yxij,ij->yx", windows(a, (3, 4)), b))]


STRIDED = "{strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}"


@program(
    "2x9x9x3xf32 3x3x3x4xf32 2x4x4x4xf32", named("conv_2d_nhwc_hwcf", STRIDED), by_affine_loops
)
def conv_nhwc_affine(rng: Rng) -> list[Array | Checked]:
    """A strided channels-last convolution, with its inner loops in the affine dialect."""
    a, b, c = dyadic(rng, (2, 9, 9, 3)), dyadic(rng, (3, 3, 3, 4)), dyadic(rng, (2, 4, 4, 4))
    patches = windows(a, (3, 3), (1, 2))[:, ::2, ::2]
    return [a, b, inout(c, c + np.einsum("nyxcij,ijcf->nyxf", patches, b))]


UNIT = "{strides = dense<1> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>}"


@program(
    "4x18x4xf32 3x4x8xf32 4x16x8xf32",
    named("conv_1d_nwc_wcf", UNIT),
    vectors([2, 8], [1, 2], VECTORISE),
)
def conv_1d_vectors(rng: Rng) -> list[Array | Checked]:
    """A 1-D convolution, vectorised into slices and contractions."""
    a, b, c = dyadic(rng, (4, 18, 4)), dyadic(rng, (3, 4, 8)), dyadic(rng, (4, 16, 8))
    return [a, b, inout(c, c + np.einsum("nxci,icf->nxf", windows(a, 3, 1), b))]


@program(
    "4x18x4xf32 3x4xf32 4x16x4xf32",
    named("depthwise_conv_1d_nwc_wc", UNIT),
    vectors([2, 8], [1, 2], VECTORISE),
)
def depthwise_vectors(rng: Rng) -> list[Array | Checked]:
    """A depthwise convolution, vectorised into fused multiply-adds."""
    a, b, c = dyadic(rng, (4, 18, 4)), dyadic(rng, (3, 4)), dyadic(rng, (4, 16, 4))
    return [a, b, inout(c, c + np.einsum("nxci,ic->nxc", windows(a, 3, 1), b))]


@program("2x9x9x5xf16 3x3xf16 2x4x4x5xf16", named("pooling_nhwc_max", STRIDED), loops("1,2,4,5"))
def pool_max_f16(rng: Rng) -> list[Array | Checked]:
    """Max pooling of f16, with a parallel loop left inside the kernel."""
    a, c = (dyadic(rng, shape).astype(np.float16) for shape in [(2, 9, 9, 5), (2, 4, 4, 5)])
    most = windows(a, (3, 3), (1, 2))[:, ::2, ::2].max((4, 5))
    return [a, np.zeros((3, 3), np.float16), inout(c, np.maximum(c, most))]


@program("?x?x?x?xi32 2x2xi32 ?x?x?x?xi32", named("pooling_nchw_sum", STRIDED), by_affine_loops)
def pool_sum_affine(rng: Rng) -> list[Array | Checked]:
    """Sum pooling of integers with dynamic sizes, in the affine dialect."""
    a = rng.integers(-99, 99, (2, 3, 6, 8)).astype(np.int32)
    sums = a.reshape(2, 3, 3, 2, 4, 2).sum((3, 5), np.int32)
    return [a, np.zeros((2, 2), np.int32), inout(np.zeros_like(sums), sums)]


@program("?x?x?xf32 ?x?x?xf32 ?x?x?xf32", named("batch_matmul"), loops("1,4,8"))
def batch_matmul_dynamic(rng: Rng) -> list[Array | Checked]:
    """A batched matrix product whose sizes are known only at launch."""
    return product(rng, 3, 7, 5, 11)


@program(
    "2x8x4xf32 2x4x16xf32 2x8x16xf32",
    named("batch_matmul"),
    vectors([1, 8, 8], [1, 2, 4], VECTORISE),
)
def batch_matmul_vectors(rng: Rng) -> list[Array | Checked]:
    """A batched matrix product, vectorised into broadcasting reads and a multi_reduction."""
    return product(rng, 2, 8, 4, 16)


@program("13x9xi8 9x10xi8 13x10xi32", named("matmul"), loops("8,8"))
def matmul_i8(rng: Rng) -> list[Array | Checked]:
    """An integer matrix product, in tiles that do not divide it."""
    return integer_product(rng, 13, 9, 10)


@program("16x8xi8 8x16xi8 16x16xi32", named("matmul"), vectors([8, 16], [2, 4], WITH_PATTERNS))
def matmul_i8_contract(rng: Rng) -> list[Array | Checked]:
    """An integer matrix product, vectorised into a contraction."""
    return integer_product(rng, 16, 8, 16)


@program("16x4xf32 4x32xf32 16x32xf32", named("matmul"), vectors([16, 16], [4, 4], OUTER_PRODUCTS))
def matmul_outer_products(rng: Rng) -> list[Array | Checked]:
    """A matrix product, vectorised into outer products."""
    return product(rng, 16, 4, 32)


@program("12x3xf32 3x13xf32 12x13xf32", named("matmul"), vectors([4], [2], masked([2, 16, 4])))
def matmul_masked(rng: Rng) -> list[Array | Checked]:
    """A matrix product whose tiles are partial, vectorised with masks."""
    return product(rng, 12, 3, 13)


@program("32x8xf16 8xf16 32xf32", named("matvec"), vectors([16], [2], WITH_PATTERNS))
def matvec_f16(rng: Rng) -> list[Array | Checked]:
    """A product of an f16 matrix and vector with f32 sums, vectorised."""
    a, b, c = dyadic(rng, (32, 8)), dyadic(rng, 8), dyadic(rng, 32)
    return [a.astype(np.float16), b.astype(np.float16), inout(c, c + a @ b)]


ROWS = """%c0 = arith.constant 0 : index  %rows = memref.dim %a, %c0 : !a
  %u = memref.alloc(%rows) : memref<?xf32>  %v = memref.alloc(%rows) : memref<?xf32>
  %zero = arith.constant 0.0 : f32  linalg.fill ins(%zero : f32) outs(%v : memref<?xf32>)\n"""
U, V = "%u : memref<?xf32>", "%v : memref<?xf32>"
A_U = "%a, %u : !a, memref<?xf32>"
A_U_V = "%a, %u, %v : !a, memref<?xf32>, memref<?xf32>"
SHIFTED = "%d = arith.subf %x0, %x1 : f32  %e = math.exp %d : f32"
SOFTMAX = (
    f"{ROWS} %least = arith.constant 0xFF800000 : f32  linalg.fill ins(%least : f32) outs({U})\n"
    + generic("i, j;i", "parallel reduction", "%a : !a", U, "%r = arith.maximumf %x0, %x1 : f32")
    + generic("i, j;i;i", "parallel reduction", A_U, V, f"{SHIFTED} %r = arith.addf %e, %x2 : f32")
    + generic(
        "i, j;i;i;i, j",
        "parallel parallel",
        A_U_V,
        "%b : !b",
        f"{SHIFTED} %r = arith.divf %e, %x2 : f32",
    )
)


@program("?x?xf32 ?x?xf32", SOFTMAX, loops("4,8"))
def softmax_dynamic(rng: Rng) -> list[Array | Checked]:
    """Softmax in five launches, with sizes known only at launch."""
    a = dyadic(rng, (7, 19))
    powers = np.exp(a.astype(np.float64))
    return [a, out((powers / powers.sum(1, keepdims=True)).astype(np.float32), 2e-6)]


SHARE = "%share = arith.constant 0.0625 : f32"
CENTRED = "%d = arith.subf %x0, %x1 : f32"
LAYER_NORM = (
    f"{ROWS} linalg.fill ins(%zero : f32) outs({U})\n"
    + generic(
        "i, j;i",
        "parallel reduction",
        "%a : !a",
        U,
        f"{SHARE} %r = math.fma %x0, %share, %x1 : f32",
    )
    + generic(
        "i, j;i;i", "parallel reduction", A_U, V, f"{CENTRED} %r = math.fma %d, %d, %x2 : f32"
    )
    + generic(
        "i, j;i;i;j;i, j",
        "parallel parallel",
        "%a, %u, %v, %b : !a, memref<?xf32>, memref<?xf32>, !b",
        "%c : !c",
        f"""{SHARE} {CENTRED} %epsilon = arith.constant 1.0e-5 : f32
          %variance = math.fma %x2, %share, %epsilon : f32  %scale = math.rsqrt %variance : f32
          %unit = arith.mulf %d, %scale : f32  %r = arith.mulf %unit, %x3 : f32""",
    )
)


@program("?x16xf32 16xf32 ?x16xf32", LAYER_NORM, loops("4,16"))
def layer_norm(rng: Rng) -> list[Array | Checked]:
    """Layer normalisation in five launches."""
    a, gain = dyadic(rng, (9, 16)), dyadic(rng, 16)
    wide = a.astype(np.float64)
    unit = (wide - wide.mean(1, keepdims=True)) / np.sqrt(wide.var(1, keepdims=True) + 1e-5)
    return [a, gain, out((unit * gain).astype(np.float32), 2e-6)]


def transposing(order: list[int]) -> str:
    """A linalg.transpose of %a into %b."""
    return f"linalg.transpose ins(%a : !a) outs(%b : !b) permutation = {order}"


@program("?x?x?xi16 ?x?x?xi16", transposing([2, 0, 1]), loops("2,4,4"))
def transpose_dynamic(rng: Rng) -> list[Array | Checked]:
    """A transpose of rank 3, with sizes known only at launch."""
    a = rng.integers(-999, 999, (5, 6, 7)).astype(np.int16)
    return [a, out(a.transpose(2, 0, 1))]


@program("16x32xf16 32x16xf16", transposing([1, 0]), vectors([16, 16], [4, 2], WITH_PATTERNS))
def transpose_vectors(rng: Rng) -> list[Array | Checked]:
    """A transpose in vector tiles."""
    a = dyadic(rng, (16, 32)).astype(np.float16)
    return [a, out(a.T)]


@program(
    "12x?xf32 12xf32",
    generic(
        "i, j;i", "parallel reduction", "%a : !a", "%b : !b", "%r = arith.maximumf %x0, %x1 : f32"
    ),
    vectors([4], [2], masked([2, 8])),
)
def row_max_masked(rng: Rng) -> list[Array | Checked]:
    """The maximum of short rows of dynamic length, as a masked multi_reduction."""
    a, b = -np.abs(dyadic(rng, (12, 5))) - 1, np.full(12, -99, np.float32)
    return [a, inout(b, a.max(1))]
