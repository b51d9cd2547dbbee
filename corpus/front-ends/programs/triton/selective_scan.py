"""A gated linear recurrence, as in state-space models: a scan of pairs in each chunk."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "x": "*fp32",
    "steps": "*fp32",
    "rates": "*fp32",
    "out": "*fp32",
    "channels": "i32",
    "length": "i32",
}
CONSTANTS = {"CHANNELS": 8, "CHUNK": 64}
OPTIONS = {"num_warps": 2}


@triton.jit
def compose(
    first_decay: tl.tensor, first_input: tl.tensor, second_decay: tl.tensor, second_input: tl.tensor
) -> tuple[tl.tensor, ...]:
    return first_decay * second_decay, first_input * second_decay + second_input


@triton.jit
def selective_scan(
    x: tl.tensor,
    steps: tl.tensor,
    rates: tl.tensor,
    out: tl.tensor,
    channels: tl.tensor,
    length: tl.tensor,
    CHANNELS: tl.constexpr,
    CHUNK: tl.constexpr,
) -> None:
    first = tl.program_id(0) * CHANNELS
    channel = first + tl.arange(0, CHANNELS)[:, None]
    rate = tl.load(rates + channel, mask=channel < channels, other=0.0)
    state = tl.zeros([CHANNELS, 1], tl.float32)
    for start in range(0, length, CHUNK):
        time = start + tl.arange(0, CHUNK)[None, :]
        at, inside = channel * length + time, (channel < channels) & (time < length)
        raw = tl.load(steps + at, mask=inside, other=0.0)
        step = tl.where(raw < 20, tl.log(1 + tl.exp(raw)), raw)
        value = tl.load(x + at, mask=inside, other=0.0)
        decay, gathered = tl.associative_scan((tl.exp(-step * rate), step * value), 1, compose)
        states = decay * state + gathered
        tl.store(out + at, states * tl.sigmoid(value), mask=inside)
        state = tl.gather(states, tl.full([CHANNELS, 1], CHUNK - 1, tl.int32), 1)


def launch(rng: Rng) -> TritonLaunch:
    x, steps = rng.normal(size=(2, 13, 150)).astype(np.float32)
    rates = rng.uniform(0.05, 1, 13).astype(np.float32)
    step, states = np.log1p(np.exp(steps.astype(float))), [np.zeros(13)]
    for time in range(150):
        states.append(np.exp(-step[:, time] * rates) * states[-1] + step[:, time] * x[:, time])
    want = np.stack(states[1:], 1) / (1 + np.exp(-x.astype(float)))
    args = {
        "x": x,
        "steps": steps,
        "rates": rates,
        "out": np.zeros_like(x),
        "channels": 13,
        "length": 150,
    }
    return (2,), args, {"out": (want, 1e-5, 1e-5)}
