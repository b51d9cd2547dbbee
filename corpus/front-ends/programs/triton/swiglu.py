"""The gate of a transformer's feed-forward block, element by element in bf16, with a ragged tail."""

import numpy as np
import triton
import triton.language as tl
from ml_dtypes import bfloat16

from programs import Rng, TritonLaunch

SIGNATURE = {"gate": "*bf16", "up": "*bf16", "out": "*bf16", "count": "i32"}
CONSTANTS = {"BLOCK": 2048}
OPTIONS = {"num_warps": 4}


@triton.jit
def swiglu(
    gate: tl.tensor, up: tl.tensor, out: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < count
    g = tl.load(gate + at, mask=live).to(tl.float32)
    u = tl.load(up + at, mask=live).to(tl.float32)
    tl.store(out + at, (g * tl.sigmoid(g) * u).to(tl.bfloat16), mask=live)


def launch(rng: Rng) -> TritonLaunch:
    count = 5008
    gate, up = rng.normal(0, 2, (2, count)).astype(bfloat16)
    g, u = gate.astype(float), up.astype(float)
    args = {"gate": gate, "up": up, "out": np.zeros(count, bfloat16), "count": count}
    return (3,), args, {"out": (g / (1 + np.exp(-g)) * u, 2**-7, 0)}
