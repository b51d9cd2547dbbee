"""Causal flash attention, forward. The blocks below the diagonal run in a loop of their own, without a mask."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "q": "*fp16",
    "k": "*fp16",
    "v": "*fp16",
    "out": "*fp16",
    "log_mass": "*fp32",
    "length": "i32",
    "scale": "fp32",
}
CONSTANTS = {"QUERIES": 128, "KEYS": 64, "DEPTH": 128}
OPTIONS = {"num_warps": 4, "num_stages": 1}


@triton.jit
def absorb(
    state: tl.tensor,
    query: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    position: tl.tensor,
    first: tl.tensor,
    last: tl.tensor,
    scale: tl.tensor,
    KEYS: tl.constexpr,
    DEPTH: tl.constexpr,
    MASKED: tl.constexpr,
) -> tuple[tl.tensor, ...]:
    peak, mass, total = state
    feature = tl.arange(0, DEPTH)
    for start in range(first, last, KEYS):
        key = start + tl.arange(0, KEYS)
        score = tl.dot(query, tl.load(k + key[None, :] * DEPTH + feature[:, None])) * scale
        if MASKED:
            score = tl.where(key[None, :] <= position[:, None], score, -float("inf"))
        higher = tl.maximum(peak, tl.max(score, 1))
        weight, fade = tl.exp2(score - higher[:, None]), tl.exp2(peak - higher)
        mass = mass * fade + tl.sum(weight, 1)
        value = tl.load(v + key[:, None] * DEPTH + feature[None, :])
        total = tl.dot(weight.to(tl.float16), value, total * fade[:, None])
        peak = higher
    return peak, mass, total


@triton.jit
def attention_causal(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    log_mass: tl.tensor,
    length: tl.tensor,
    scale: tl.tensor,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    first, head = tl.program_id(0) * QUERIES, tl.program_id(1) * length
    position = first + tl.arange(0, QUERIES)
    at = (head + position)[:, None] * DEPTH + tl.arange(0, DEPTH)[None, :]
    query = tl.load(q + at)
    k += head * DEPTH
    v += head * DEPTH
    scale *= 1.4426950408889634
    state = (
        tl.full([QUERIES], -float("inf"), tl.float32),
        tl.zeros([QUERIES], tl.float32),
        tl.zeros([QUERIES, DEPTH], tl.float32),
    )
    state = absorb(state, query, k, v, position, 0, first, scale, KEYS, DEPTH, False)
    peak, mass, total = absorb(
        state, query, k, v, position, first, first + QUERIES, scale, KEYS, DEPTH, True
    )
    tl.store(log_mass + head + position, peak + tl.log2(mass))
    tl.store(out + at, total / mass[:, None])


def launch(rng: Rng) -> TritonLaunch:
    length = 256
    q, k, v = rng.normal(size=(3, length, 128)).astype(np.float16)
    weight = np.tril(np.exp(q.astype(float) @ k.astype(float).T * 0.09375))
    mass = weight.sum(1)
    args = {
        "q": q,
        "k": k,
        "v": v,
        "out": np.zeros_like(q),
        "log_mass": np.zeros(length, np.float32),
        "length": length,
        "scale": 0.09375,
    }
    # The kernel rounds each weight to f16, which moves a result by up to 2^-11 of the mean magnitude of v.
    return (
        (2, 1),
        args,
        {
            "out": (weight @ v / mass[:, None], 2**-10, 1e-3),
            "log_mass": (np.log2(mass), 1e-6, 1e-5),
        },
    )
