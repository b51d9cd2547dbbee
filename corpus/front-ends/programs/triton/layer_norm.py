"""A layer norm over rows wider than a block, with Welford's update and a reduction of three values at once."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "x": "*fp16",
    "gain": "*fp16",
    "bias": "*fp16",
    "out": "*fp16",
    "statistics": "*fp32",
    "width": "i32",
    "epsilon": "fp32",
}
CONSTANTS = {"BLOCK": 1024}
OPTIONS = {"num_warps": 4}


@triton.jit
def merge(
    n1: tl.tensor,
    mean1: tl.tensor,
    spread1: tl.tensor,
    n2: tl.tensor,
    mean2: tl.tensor,
    spread2: tl.tensor,
) -> tuple[tl.tensor, ...]:
    n = n1 + n2
    share = tl.where(n == 0, 0.0, n2 / n)
    gap = mean2 - mean1
    return n, mean1 + gap * share, spread1 + spread2 + gap * gap * n1 * share


@triton.jit
def layer_norm(
    x: tl.tensor,
    gain: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    statistics: tl.tensor,
    width: tl.tensor,
    epsilon: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0)
    zero = tl.zeros([BLOCK], tl.float32)
    n, mean, spread = zero, zero, zero
    for start in range(0, width, BLOCK):
        column = start + tl.arange(0, BLOCK)
        value = tl.load(x + row * width + column, mask=column < width, other=0.0).to(tl.float32)
        n, mean, spread = merge(n, mean, spread, (column < width).to(tl.float32), value, zero)
    _, centre, total = tl.reduce((n, mean, spread), 0, merge)
    scale = tl.rsqrt(total / width + epsilon)
    tl.store(statistics + 2 * row, centre)
    tl.store(statistics + 2 * row + 1, scale)
    for start in range(0, width, BLOCK):
        column = start + tl.arange(0, BLOCK)
        live = column < width
        value = tl.load(x + row * width + column, mask=live).to(tl.float32)
        y = (value - centre) * scale * tl.load(gain + column, mask=live) + tl.load(
            bias + column, mask=live
        )
        tl.store(out + row * width + column, y, mask=live)


def launch(rng: Rng) -> TritonLaunch:
    rows, width = 2, 2560
    x = rng.normal(1, 2, (rows, width)).astype(np.float16)
    gain, bias = rng.normal(size=(2, width)).astype(np.float16)
    centre = x.astype(float).mean(1, keepdims=True)
    scale = (x.astype(float).var(1, keepdims=True) + 1e-5) ** -0.5
    args = {
        "x": x,
        "gain": gain,
        "bias": bias,
        "out": np.zeros_like(x),
        "statistics": np.zeros((rows, 2), np.float32),
        "width": width,
        "epsilon": 1e-5,
    }
    return (
        (rows,),
        args,
        {
            "out": ((x - centre) * scale * gain + bias, 2**-10, 2e-6),
            "statistics": (np.hstack([centre, scale]), 2e-6, 0),
        },
    )
