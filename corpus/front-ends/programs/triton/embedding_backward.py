"""The gradients of two embedding tables, one of halves, by atomic adds at 64-bit indices. Padding is skipped."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "gradient": "*fp16",
    "tokens": "*i64",
    "words": "*fp32",
    "positions": "*fp16",
    "length": "i32",
    "width": "i64",
    "padding": "i64",
}
CONSTANTS = {"BLOCK": 256}
OPTIONS = {"num_warps": 2}
LARGE_TENSORS = True


@triton.jit
def embedding_backward(
    gradient: tl.tensor,
    tokens: tl.tensor,
    words: tl.tensor,
    positions: tl.tensor,
    length: tl.tensor,
    width: tl.tensor,
    padding: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    token = tl.load(tokens + row)
    if token == padding:
        return
    for start in range(0, width, BLOCK):
        column = start + tl.arange(0, BLOCK)
        part = tl.load(gradient + row * width + column, mask=column < width)
        tl.atomic_add(words + token * width + column, part.to(tl.float32), mask=column < width)
        tl.atomic_add(positions + row % length * width + column, part, mask=column < width)


def launch(rng: Rng) -> TritonLaunch:
    # Every order of these sums is exact.
    gradient = (rng.integers(-40, 40, (24, 304)) / 4).astype(np.float16)
    tokens = rng.integers(0, 7, 24)
    words, positions = np.ones((7, 304), np.float32), np.ones((8, 304), np.float16)
    kept = gradient.astype(float) * (tokens != 3)[:, None]
    args = {
        "gradient": gradient,
        "tokens": tokens,
        "words": words,
        "positions": positions,
        "length": 8,
        "width": 304,
        "padding": 3,
    }
    return (
        (24,),
        args,
        {
            "words": (1 + np.eye(7)[tokens].T @ kept, 0, 0),
            "positions": (1 + kept.reshape(3, 8, 304).sum(0), 0, 0),
        },
    )
