"""A sum that prints its block if the result is NaN. No input is NaN, because printing needs a host that answers."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {"x": "*fp32", "sums": "*fp32"}
CONSTANTS = {"BLOCK": 256}
OPTIONS = {"num_warps": 4}


@triton.jit
def device_print(x: tl.tensor, sums: tl.tensor, BLOCK: tl.constexpr) -> None:
    value = tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    total = tl.sum(value, 0)
    if total != total:  # noqa: PLR0124
        tl.device_print("a block with a NaN", value)
    tl.store(sums + tl.program_id(0), total)


def launch(rng: Rng) -> TritonLaunch:
    x = rng.integers(-1000, 1000, (2, 256)).astype(np.float32)
    return (2,), {"x": x, "sums": np.zeros(2, np.float32)}, {"sums": (x.sum(1), 0, 0)}
