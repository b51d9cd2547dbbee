"""A softmax with a temperature over rows that fit in one block. The odd width rules out wide loads."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"logits": "*fp32", "out": "*fp32", "width": "i32", "inverse_temperature": "fp32"}
CONSTANTS = {"BLOCK": 1024}
OPTIONS = {"num_warps": 4}


@triton.jit
def softmax(
    logits: tl.tensor,
    out: tl.tensor,
    width: tl.tensor,
    inverse_temperature: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + column
    x = tl.load(logits + at, mask=column < width, other=-float("inf")) * inverse_temperature
    weight = tl.exp(x - tl.max(x, 0))
    tl.store(out + at, weight / tl.sum(weight, 0), mask=column < width)


def launch(rng: Rng) -> TritonLaunch:
    logits = rng.normal(0, 3, (3, 781)).astype(np.float32)
    weight = np.exp(logits.astype(float) * 0.75)
    args = {
        "logits": logits,
        "out": np.zeros_like(logits),
        "width": 781,
        "inverse_temperature": 0.75,
    }
    return (3,), args, {"out": (weight / weight.sum(1, keepdims=True), 5e-6, 0)}
