"""Cross entropy over a vocabulary that takes several blocks. The gradient replaces the logits."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "logits": "*fp16",
    "labels": "*i64",
    "losses": "*fp64",
    "correct": "*i1",
    "pitch": "i64",
    "classes": "i32",
    "ignored": "i32",
}
CONSTANTS = {"BLOCK": 512}
OPTIONS = {"num_warps": 4}
LARGE_TENSORS = True


@triton.jit
def cross_entropy(
    logits: tl.tensor,
    labels: tl.tensor,
    losses: tl.tensor,
    correct: tl.tensor,
    pitch: tl.tensor,
    classes: tl.tensor,
    ignored: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    logits += row * pitch
    label = tl.load(labels + row)
    peak, mass = -float("inf"), 0.0
    for start in range(0, classes, BLOCK):
        column = start + tl.arange(0, BLOCK)
        x = tl.load(
            logits + column,
            mask=column < classes,
            other=-float("inf"),
            eviction_policy="evict_last",
        ).to(tl.float32)
        higher = tl.maximum(peak, tl.max(x))
        peak, mass = higher, mass * tl.exp(peak - higher) + tl.sum(tl.exp(x - higher))
    counts = label != ignored
    own = tl.load(logits + label, mask=counts, other=0.0).to(tl.float32)
    tl.store(
        losses + row,
        tl.where(counts, (peak - own).to(tl.float64) + tl.log(tl.cast(mass, tl.float64)), 0.0),
    )
    tl.store(correct + row, counts & (own == peak))
    tl.debug_barrier()
    for start in range(0, classes, BLOCK):
        column = start + tl.arange(0, BLOCK)
        x = tl.load(logits + column, mask=column < classes, cache_modifier=".cg").to(tl.float32)
        gradient = tl.where(counts, tl.exp(x - peak) / mass - (column == label), 0.0)
        tl.store(logits + column, gradient, mask=column < classes, cache_modifier=".cs")


def launch(rng: Rng) -> TritonLaunch:
    logits = rng.normal(0, 2, (4, 1216)).astype(np.float16)
    x = logits[:, :1203].astype(float)
    labels = np.array([5, -100, x[2].argmax(), 1202])
    counts, hot = labels != -100, np.arange(1203) == labels[:, None]
    chances = np.exp(x) / np.exp(x).sum(1, keepdims=True)
    after = np.hstack([(chances - hot) * counts[:, None], logits[:, 1203:]])
    losses = -(np.log(chances) * hot).sum(1) + 0.0
    args = {
        "logits": logits,
        "labels": labels,
        "losses": np.full(4, -1.0),
        "correct": np.ones(4, bool),
        "pitch": 1216,
        "classes": 1203,
        "ignored": -100,
    }
    return (
        (4,),
        args,
        {
            "logits": (after, 2**-10, 2**-24),
            "losses": (losses, 2e-6, 0),
            "correct": (x.argmax(1) == labels, 0, 0),
        },
    )
