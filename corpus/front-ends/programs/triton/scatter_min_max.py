"""The least and the greatest float of each segment by atomics, and the greatest magnitude of all by a scalar one."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "x": "*fp32",
    "segments": "*i32",
    "least": "*fp32",
    "greatest": "*fp32",
    "magnitude": "*fp32",
    "count": "i32",
}
CONSTANTS = {"BLOCK": 512}
OPTIONS = {"num_warps": 4}


@triton.jit
def scatter_min_max(
    x: tl.tensor,
    segments: tl.tensor,
    least: tl.tensor,
    greatest: tl.tensor,
    magnitude: tl.tensor,
    count: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < count
    value, segment = (
        tl.load(x + at, mask=live, other=0.0),
        tl.load(segments + at, mask=live, other=0),
    )
    tl.atomic_min(least + segment, value, mask=live, sem="relaxed")
    tl.atomic_max(greatest + segment, value, mask=live, sem="relaxed")
    tl.atomic_max(magnitude, tl.max(tl.abs(value), 0))


def launch(rng: Rng) -> TritonLaunch:
    count = 1500
    segments = rng.integers(0, 37, count, np.int32)
    x = (rng.normal(size=count) + segments - 18).astype(np.float32)
    args = {
        "x": x,
        "segments": segments,
        "least": np.full(37, np.inf, np.float32),
        "greatest": np.full(37, -np.inf, np.float32),
        "magnitude": np.zeros(1, np.float32),
        "count": count,
    }
    groups = [x[segments == segment] for segment in range(37)]
    return (
        (3,),
        args,
        {
            "least": (np.array([g.min() for g in groups]), 0, 0),
            "greatest": (np.array([g.max() for g in groups]), 0, 0),
            "magnitude": (np.abs(x).max(keepdims=True), 0, 0),
        },
    )
