"""A mixture of experts' gate: each token's top experts from bf16 scores, their weights, and each expert's load."""

import ml_dtypes
import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "scores": "*bf16",
    "experts": "*i16",
    "weights": "*fp32",
    "loads": "*i32",
    "tokens": "i32",
}
CONSTANTS = {"TOKENS": 16, "EXPERTS": 64, "TOP": 4}
OPTIONS = {"num_warps": 4}


@triton.jit
def expert_routing(
    scores: tl.tensor,
    experts: tl.tensor,
    weights: tl.tensor,
    loads: tl.tensor,
    tokens: tl.tensor,
    TOKENS: tl.constexpr,
    EXPERTS: tl.constexpr,
    TOP: tl.constexpr,
) -> None:
    token = tl.program_id(0) * TOKENS + tl.arange(0, TOKENS)
    expert, rank, inside = (
        tl.arange(0, EXPERTS)[None, :],
        tl.arange(0, TOP)[None, :],
        token < tokens,
    )
    score = tl.load(scores + token[:, None] * EXPERTS + expert, mask=inside[:, None], other=0.0).to(
        tl.float32
    )
    best = tl.topk(score, TOP)
    weight = tl.exp(best - tl.max(best, 1, keep_dims=True))
    tl.store(
        weights + token[:, None] * TOP + rank,
        weight / tl.sum(weight, 1, keep_dims=True),
        mask=inside[:, None],
    )
    for place in tl.static_range(TOP):
        winner = tl.argmax(score, 1)
        score = tl.where(expert == winner[:, None], -float("inf"), score)
        tl.store(experts + token * TOP + place, winner, mask=inside)
        tl.atomic_add(loads + winner, 1, mask=inside, sem="relaxed")


def launch(rng: Rng) -> TritonLaunch:
    scores = rng.normal(size=(27, 64)).astype(ml_dtypes.bfloat16)
    experts = np.argsort(-scores.astype(float), kind="stable")[:, :4]
    weight = np.exp(np.take_along_axis(scores.astype(float), experts, 1))
    args = {
        "scores": scores,
        "experts": np.full((27, 4), -1, np.int16),
        "weights": np.zeros((27, 4), np.float32),
        "loads": np.zeros(64, np.int32),
        "tokens": 27,
    }
    return (
        (2,),
        args,
        {
            "experts": (experts, 0, 0),
            "weights": (weight / weight.sum(1, keepdims=True), 2e-6, 0),
            "loads": (np.bincount(experts.ravel(), minlength=64), 0, 0),
        },
    )
