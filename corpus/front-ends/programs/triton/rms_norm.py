"""An RMS norm in bf16, fused with the update of the residual stream."""

import numpy as np
import triton
import triton.language as tl
from ml_dtypes import bfloat16

from programs import Rng, TritonLaunch

SIGNATURE = {
    "x": "*bf16",
    "residual": "*bf16",
    "gain": "*bf16",
    "out": "*bf16",
    "width": "i32",
    "epsilon": "fp32",
}
CONSTANTS = {"BLOCK": 4096}
OPTIONS = {"num_warps": 8}


@triton.jit
def rms_norm(
    x: tl.tensor,
    residual: tl.tensor,
    gain: tl.tensor,
    out: tl.tensor,
    width: tl.tensor,
    epsilon: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    column = tl.arange(0, BLOCK)
    live = column < width
    at = tl.program_id(0) * width + column
    total = tl.load(x + at, mask=live, other=0.0).to(tl.float32) + tl.load(
        residual + at, mask=live, other=0.0
    )
    tl.store(residual + at, total, mask=live)
    scale = tl.rsqrt(tl.sum(total * total, 0) / width + epsilon)
    tl.store(out + at, total * scale * tl.load(gain + column, mask=live), mask=live)


def launch(rng: Rng) -> TritonLaunch:
    rows, width = 2, 3584
    x, residual = rng.normal(size=(2, rows, width)).astype(bfloat16)
    gain = rng.normal(1, 0.2, width).astype(bfloat16)
    total = x.astype(np.float32) + residual.astype(np.float32)
    out = (
        total
        / np.sqrt((total.astype(float) ** 2).mean(1, keepdims=True) + 1e-6)
        * gain.astype(float)
    )
    args = {
        "x": x,
        "residual": residual,
        "gain": gain,
        "out": np.zeros_like(x),
        "width": width,
        "epsilon": 1e-6,
    }
    return (rows,), args, {"residual": (total, 0, 0), "out": (out, 2**-7, 0)}
