"""Writes production-shaped kernels as cases.

Each becomes OUT_DIR/NAME/, with kernel.mlir, case.json and arrays whose expected values come from NumPy.
Tiles have the sizes that libraries use. Problems are small: one or two workgroups, and eight trips of a
loop whose count is given at run time. A new shape is one more line in `KERNELS`.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Protocol

import numpy as np

from .builder import Kernel
from .matrix import (
    MFMA_16,
    MFMA_16_I8,
    MFMA_32,
    MFMA_32_I8,
    WMMA_GFX11,
    WMMA_GFX12,
    Attention,
    Gemm,
)
from .streaming import GemvInt4, NBody, RmsNorm, Sgemm, Stencil


class Recipe(Protocol):
    def build(self, name: str, random: np.random.Generator) -> Kernel: ...


CDNA3, RDNA3, RDNA4 = ("gfx942",), ("gfx1100",), ("gfx1201",)

Table = dict[str, tuple[tuple[str, ...], Recipe]]

KERNELS: Table = {
    "gemm_f16_128x128x32": (CDNA3, Gemm(MFMA_32, "f16", (128, 128, 32), (2, 2))),
    "gemm_bf16_256x128x64": (
        CDNA3,
        Gemm(MFMA_16, "bf16", (256, 128, 64), (2, 2), swizzle=True, buffers=True),
    ),
    "gemm_f16_256x256x64": (
        CDNA3,
        Gemm(MFMA_16, "f16", (256, 256, 64), (2, 4), swizzle=True, buffers=True),
    ),
    "gemm_f16_256x256x64_deep": (
        CDNA3,
        Gemm(MFMA_16, "f16", (256, 256, 64), (2, 2), "deep", swizzle=True),
    ),
    "gemm_f16_256x256x32_double": (
        CDNA3,
        Gemm(MFMA_32, "f16", (256, 256, 32), (2, 2), "double", swizzle=True),
    ),
    "gemm_f16_128x128x64_deep": (
        CDNA3,
        Gemm(MFMA_32, "f16", (128, 128, 64), (2, 2), "deep", buffers=True),
    ),
    "gemm_f16_128x128x64_hinted": (
        CDNA3,
        Gemm(MFMA_32, "f16", (128, 128, 64), (2, 2), "hinted", buffers=True),
    ),
    "gemm_i8_128x128x128": (CDNA3, Gemm(MFMA_32_I8, "i8", (128, 128, 128), (2, 2))),
    "gemm_i8_rdna4": (RDNA4, Gemm(WMMA_GFX12, "i8", (128, 128, 64), (2, 2))),
    "gemm_wmma_rdna3": (RDNA3, Gemm(WMMA_GFX11, "f16", (128, 128, 32), (2, 2))),
    "gemm_wmma_rdna4": (RDNA4, Gemm(WMMA_GFX12, "f16", (128, 128, 32), (2, 2), "double")),
    "attention_128": (CDNA3, Attention(MFMA_32, head=128, keys=64, waves=4)),
    "attention_64_rdna3": (RDNA3, Attention(WMMA_GFX11, head=64, keys=32, waves=4)),
    "attention_128_rdna3": (RDNA3, Attention(WMMA_GFX11, head=128, keys=64, waves=8)),
    "attention_128_rdna4": (RDNA4, Attention(WMMA_GFX12, head=128, keys=32, waves=4)),
    "attention_256": (CDNA3, Attention(MFMA_32, head=256, keys=64, waves=4, swizzle=True)),
    "attention_256_spill": (CDNA3, Attention(MFMA_32, head=256, keys=64, waves=8, swizzle=True)),
    "gemv_int4_bits": (CDNA3, GemvInt4(wave=64, rows=4, unpack="bits")),
    "gemv_int4_bytes": (RDNA3, GemvInt4(wave=32, rows=4, unpack="bytes")),
    "rmsnorm_bf16": (CDNA3, RmsNorm(wave=64, element="bf16", hidden=8192)),
    "rmsnorm_f16": (RDNA3, RmsNorm(wave=32, element="f16", hidden=4096)),
    "sgemm_128x128x8": (CDNA3 + RDNA3, Sgemm(block=(8, 8), tile_k=8)),
    "stencil_25": (CDNA3 + RDNA3, Stencil(radius=4)),
    "nbody": (CDNA3 + RDNA3, NBody(threads=128, own=2)),
}

# These show how the back end holds up on shapes that it has not seen. Do not tune for them.
HELD_OUT: Table = {
    "gemm_bf16_128x256x32_double": (CDNA3, Gemm(MFMA_32, "bf16", (128, 256, 32), (2, 4), "double")),
    "gemm_i8_64x128x128_deep": (
        CDNA3,
        Gemm(MFMA_16_I8, "i8", (64, 128, 128), (2, 2), "deep", swizzle=True),
    ),
    "gemm_bf16_64x128x64_rdna3": (RDNA3, Gemm(WMMA_GFX11, "bf16", (64, 128, 64), (2, 2))),
    "gemm_f16_128x256x32_rdna4": (
        RDNA4,
        Gemm(WMMA_GFX12, "f16", (128, 256, 32), (2, 4), buffers=True),
    ),
    "attention_64": (CDNA3, Attention(MFMA_16, head=64, keys=64, waves=4)),
    "attention_32_rdna3": (RDNA3, Attention(WMMA_GFX11, head=32, keys=64, waves=4)),
    "attention_64_rdna4": (RDNA4, Attention(WMMA_GFX12, head=64, keys=64, waves=8)),
    "gemv_int4_bits_rdna4": (RDNA4, GemvInt4(wave=32, rows=2, unpack="bits")),
    "rmsnorm_f16_6144": (CDNA3, RmsNorm(wave=64, element="f16", hidden=6144)),
    "sgemm_64x128x16": (RDNA3, Sgemm(block=(4, 8), tile_k=16)),
}

EVERY = KERNELS | HELD_OUT


def write(name: str, folder: Path) -> None:
    chips, recipe = EVERY[name]
    kernel = recipe.build(name, np.random.default_rng(0))
    kernel.write(folder, chips, f"Written by make.py from {recipe}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, metavar="OUT_DIR")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="by default, all of: " + ", ".join(EVERY)
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in EVERY]:
        parser.error(f"no such kernel: {', '.join(unknown)}")
    for name in arguments.names or EVERY:
        write(name, arguments.out / name)


if __name__ == "__main__":
    main()
