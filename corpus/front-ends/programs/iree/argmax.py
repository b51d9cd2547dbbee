import numpy as np

from programs import Array, Rng


def inputs(rng: Rng) -> list[Array]:
    logits = rng.standard_normal((4, 3000)).astype(np.float16)
    logits[1, [700, 2999]] = 9
    return [logits]


def expect(logits: Array) -> Array:
    return np.asarray(logits.argmax(1), np.int64)
