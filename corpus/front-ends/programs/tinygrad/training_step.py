"""The gradients of an embedding and a linear layer under cross entropy, with 64-bit tokens."""

import numpy as np
from tinygrad import Tensor

from programs import Array, Rng

RTOL, ATOL = 2e-5, 2e-6


def inputs(rng: Rng) -> list[Array]:
    table, head = (rng.standard_normal(s).astype(np.float32) for s in [(40, 16), (16, 10)])
    return [table, head, rng.integers(0, 40, 24, np.int64), rng.integers(0, 10, 24, np.int64)]


def model(table: Tensor, head: Tensor, tokens: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
    loss = (table[tokens].tanh() @ head).sparse_categorical_crossentropy(labels)
    return loss, *loss.gradient(table, head)


def expect(table: Array, head: Array, tokens: Array, labels: Array) -> tuple[Array, ...]:
    hidden = np.tanh(table[tokens].astype(np.float64))
    weights, hot = np.exp(hidden @ head), np.eye(10)[labels]
    chances = weights / weights.sum(1, keepdims=True)
    error = (chances - hot) / 24
    of_table = np.eye(40)[tokens].T @ (error @ head.T * (1 - hidden**2))
    loss = -(np.log(chances) * hot).sum(keepdims=True) / 24
    return tuple(it.astype(np.float32) for it in (loss, of_table, hidden.T @ error))
