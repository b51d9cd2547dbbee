"""One step of decoding over a paged cache of bf16. A group of query heads shares each head of keys."""

import ml_dtypes
import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "q": "*bf16",
    "keys": "*bf16",
    "values": "*bf16",
    "tables": "*i32",
    "lengths": "*i32",
    "out": "*bf16",
    "most_pages": "i32",
    "scale": "fp32",
}
CONSTANTS = {"HEADS": 2, "GROUP": 6, "PAGE": 32, "DEPTH": 64}
OPTIONS = {"num_warps": 2, "num_stages": 2}
LARGE_TENSORS = True


@triton.jit
def paged_attention(
    q: tl.tensor,
    keys: tl.tensor,
    values: tl.tensor,
    tables: tl.tensor,
    lengths: tl.tensor,
    out: tl.tensor,
    most_pages: tl.tensor,
    scale: tl.tensor,
    HEADS: tl.constexpr,
    GROUP: tl.constexpr,
    PAGE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    sequence, head = tl.program_id(0), tl.program_id(1)
    member, slot, feature = (
        tl.arange(0, 16)[:, None],
        tl.arange(0, PAGE),
        tl.arange(0, DEPTH)[None, :],
    )
    at = ((sequence * HEADS + head) * GROUP + member) * DEPTH + feature
    query = tl.load(q + at, mask=member < GROUP, other=0.0)
    length = tl.load(lengths + sequence)
    peak, mass = tl.full([16], -float("inf"), tl.float32), tl.zeros([16], tl.float32)
    total = tl.zeros([16, DEPTH], tl.float32)
    for step in range(tl.cdiv(length, PAGE)):
        page = tl.load(tables + sequence * most_pages + step).to(tl.int64)
        place = ((page * PAGE + slot[:, None]) * HEADS + head) * DEPTH + feature
        filled = step * PAGE + slot < length
        key = tl.load(keys + place, mask=filled[:, None], other=0.0)
        score = tl.where(filled[None, :], tl.dot(query, tl.trans(key)) * scale, -float("inf"))
        higher = tl.maximum(peak, tl.max(score, 1))
        weight, fade = tl.exp(score - higher[:, None]), tl.exp(peak - higher)
        value = tl.load(values + place, mask=filled[:, None], other=0.0)
        total = total * fade[:, None] + tl.dot(weight.to(tl.bfloat16), value)
        peak, mass = higher, mass * fade + tl.sum(weight, 1)
    tl.store(out + at, total / mass[:, None], mask=member < GROUP)


def launch(rng: Rng) -> TritonLaunch:
    q = rng.normal(size=(3, 2, 6, 64)).astype(ml_dtypes.bfloat16)
    keys, values = rng.normal(size=(2, 12, 32, 2, 64)).astype(ml_dtypes.bfloat16)
    tables, lengths = (
        rng.permutation(12).reshape(3, 4).astype(np.int32),
        np.array([101, 7, 64], np.int32),
    )
    want = []
    for query, table, length in zip(q.astype(float), tables, lengths):
        key, value = (
            cache[table].reshape(-1, 2, 64)[:length].astype(float) for cache in (keys, values)
        )
        weight = np.exp(np.einsum("hgd,thd->hgt", query, key) / 8)
        want.append(np.einsum("hgt,thd->hgd", weight / weight.sum(2, keepdims=True), value))
    args = {
        "q": q,
        "keys": keys,
        "values": values,
        "tables": tables,
        "lengths": lengths,
        "out": np.zeros_like(q),
        "most_pages": 4,
        "scale": 0.125,
    }
    # The weights and the result are rounded to bf16.
    return (3, 2), args, {"out": (np.array(want), 2**-7, 4e-3)}
