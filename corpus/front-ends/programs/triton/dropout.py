"""Dropout from a Philox stream, which also stores its mask as booleans."""

import numpy as np
import triton
import triton.language as tl

from programs import Array, Rng, TritonLaunch

SIGNATURE = {
    "x": "*fp16",
    "out": "*fp16",
    "kept": "*i1",
    "count": "i32",
    "seed": "i64",
    "chance": "fp32",
}
CONSTANTS = {"BLOCK": 1024}
OPTIONS = {"num_warps": 4}


@triton.jit
def dropout(
    x: tl.tensor,
    out: tl.tensor,
    kept: tl.tensor,
    count: tl.tensor,
    seed: tl.tensor,
    chance: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < count
    keep = (tl.randint(seed, at).to(tl.uint32) >> 8).to(tl.float32) * 2.0**-24 >= chance
    tl.store(kept + at, keep, mask=live)
    tl.store(out + at, tl.where(keep, tl.load(x + at, mask=live) / (1 - chance), 0.0), mask=live)


def philox(seed: int, counter: Array) -> Array:
    """The first word of Philox 4x32 after ten rounds."""
    low = 0xFFFFFFFF
    words: list[Array] = [counter.astype(np.uint64)] + [np.zeros(len(counter), np.uint64)] * 3
    key0, key1 = seed & low, seed >> 32
    for _ in range(10):
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [
            (second >> 32) ^ words[1] ^ key0,
            second & low,
            (first >> 32) ^ words[3] ^ key1,
            first & low,
        ]
        key0, key1 = (key0 + 0x9E3779B9) & low, (key1 + 0xBB67AE85) & low
    return words[0]


def launch(rng: Rng) -> TritonLaunch:
    count, seed = 2000, 0x1234_5678_9ABC_DEF1
    x = rng.normal(size=count).astype(np.float16)
    keep = (philox(seed, np.arange(count)) >> 8) / 2**24 >= 0.25
    args = {
        "x": x,
        "out": np.ones_like(x),
        "kept": np.zeros(count, bool),
        "count": count,
        "seed": seed,
        "chance": 0.25,
    }
    return (
        (2,),
        args,
        {"kept": (keep, 0, 0), "out": (np.where(keep, x.astype(float) / 0.75, 0), 2**-10, 0)},
    )
