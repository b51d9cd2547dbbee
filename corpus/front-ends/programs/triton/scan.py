"""Two scans in chunks with a carry: the recurrence h = a h + x of a state-space layer, and a running count."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"decay": "*fp32", "x": "*fp32", "states": "*fp32", "counts": "*i32", "length": "i32"}
CONSTANTS = {"BLOCK": 1024}
OPTIONS = {"num_warps": 4}


@triton.jit
def compose(a1: tl.tensor, x1: tl.tensor, a2: tl.tensor, x2: tl.tensor) -> tuple[tl.tensor, ...]:
    return a1 * a2, x1 * a2 + x2


@triton.jit
def scan(
    decay: tl.tensor,
    x: tl.tensor,
    states: tl.tensor,
    counts: tl.tensor,
    length: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    step = tl.arange(0, BLOCK)
    state = 0.0
    count = 0
    for start in range(0, length, BLOCK):
        live = start + step < length
        at = tl.program_id(0) * length + start + step
        value = tl.load(x + at, mask=live, other=0.0)
        factor, offset = tl.associative_scan(
            (tl.load(decay + at, mask=live, other=1.0), value), 0, compose
        )
        h = factor * state + offset
        positive = (value > 0).to(tl.int32)
        tl.store(states + at, h, mask=live)
        tl.store(counts + at, count + tl.cumsum(positive, 0), mask=live)
        state = tl.sum(tl.where(step == BLOCK - 1, h, 0.0), 0)
        count += tl.sum(positive, 0)


def launch(rng: Rng) -> TritonLaunch:
    shape = (2, 2400)
    decay, x = (
        rng.uniform(0.9, 1, shape).astype(np.float32),
        rng.normal(size=shape).astype(np.float32),
    )
    states = x.astype(float)
    for step in range(1, shape[1]):
        states[:, step] += decay[:, step] * states[:, step - 1]
    args = {
        "decay": decay,
        "x": x,
        "states": np.zeros_like(x),
        "counts": np.zeros(shape, np.int32),
        "length": shape[1],
    }
    return (2,), args, {"states": (states, 1e-6, 1e-5), "counts": ((x > 0).cumsum(1), 0, 0)}
