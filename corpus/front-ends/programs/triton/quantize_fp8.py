"""Activations turned into fp8 (e4m3) with a power of two as the scale of each group of 128."""

import numpy as np
import triton
import triton.language as tl
from ml_dtypes import bfloat16, float8_e4m3fn

from programs import Rng, TritonLaunch

SIGNATURE = {"x": "*bf16", "out": "*fp8e4nv", "scales": "*fp32", "groups": "i32"}
CONSTANTS = {"ROWS": 16, "GROUP": 128}
OPTIONS = {"num_warps": 4}


@triton.jit
def quantize_fp8(
    x: tl.tensor,
    out: tl.tensor,
    scales: tl.tensor,
    groups: tl.tensor,
    ROWS: tl.constexpr,
    GROUP: tl.constexpr,
) -> None:
    group = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    live = group < groups
    at = group[:, None] * GROUP + tl.arange(0, GROUP)[None, :]
    value = tl.load(x + at, mask=live[:, None], other=1.0).to(tl.float32)
    exponent = (tl.max(tl.abs(value), 1).to(tl.int32, bitcast=True) >> 23) - 8
    inverse = ((254 - exponent) << 23).to(tl.float32, bitcast=True)
    tl.store(scales + group, (exponent << 23).to(tl.float32, bitcast=True), mask=live)
    tl.store(
        out + at,
        tl.clamp(value * inverse[:, None], -448.0, 448.0).to(tl.float8e4nv),
        mask=live[:, None],
    )


def launch(rng: Rng) -> TritonLaunch:
    groups = 27
    x = (rng.normal(size=(groups, 128)) * 10 ** rng.uniform(-3, 3, (groups, 1))).astype(bfloat16)
    scales = 2 ** (np.floor(np.log2(np.abs(x.astype(float)).max(1))) - 8)
    args = {
        "x": x,
        "out": np.zeros(x.shape, float8_e4m3fn),
        "scales": np.zeros(groups, np.float32),
        "groups": groups,
    }
    return (
        (2,),
        args,
        {
            "scales": (scales, 0, 0),
            "out": (np.clip(x.astype(float) / scales[:, None], -448, 448), 0, 0),
        },
    )
