"""Three rounds of a permutation like Keccak on 64-bit lanes, and the bytes and buckets of the result."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

CONSTANTS = [0x1, 0x8082, 0x800000000000808A]


def inputs(rng: Rng) -> list[Array]:
    return [rng.integers(0, 2**64, (12, 5, 5), np.uint64)]


def model(state: Tensor) -> tuple[Tensor, ...]:
    for constant in CONSTANTS:
        parity = state[:, 0] ^ state[:, 1] ^ state[:, 2] ^ state[:, 3] ^ state[:, 4]
        right = parity.roll(-1, 1)
        state = (state ^ (parity.roll(1, 1) ^ (right << 1 | right >> 63)).unsqueeze(1)).contiguous()
        state = (state << 36 | state >> 28).transpose(1, 2)
        state = (state ^ (~state.roll(-1, 2) & state.roll(-2, 2)) ^ constant).contiguous()
    return state[:, 0].contiguous().bitcast("uint8") + 1, (state % 1000003).max(2).cast("int32")


def expect(state: Array) -> tuple[Array, ...]:
    for constant in CONSTANTS:
        parity = np.bitwise_xor.reduce(state, 1)
        right = np.roll(parity, -1, 1)
        state = state ^ (np.roll(parity, 1, 1) ^ (right << 1 | right >> 63))[:, None]
        state = (state << 36 | state >> 28).swapaxes(1, 2)
        state = state ^ (~np.roll(state, -1, 2) & np.roll(state, -2, 2)) ^ np.uint64(constant)
    return np.ascontiguousarray(state[:, 0]).view(np.uint8) + 1, (state % 1000003).max(2).astype(
        np.int32
    )
