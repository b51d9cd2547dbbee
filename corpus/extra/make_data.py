"""Writes case.json, the inputs and the expected outputs of every kernel in this directory.

Expected values come from NumPy and Python integers alone.
"""

import math
from pathlib import Path

import numpy as np

from cases import Args, Cases, Rng, any_i32, dyadic, inout, out
from extra.gen_spill import THREADS, VECTORS

i8, i16, i32, i64, u8 = np.int8, np.int16, np.int32, np.int64, np.uint8
f16, f32, f64 = np.float16, np.float32, np.float64
case = Cases(Path(__file__).parent)


@case([4], [128])
def block_scan(rng: Rng) -> Args:
    x = rng.integers(-(2**62), 2**62, 512) >> rng.integers(0, 50, 512)
    return x, out(x.reshape(4, 128).cumsum(1).ravel())


@case([3], [70])
def binary_search(rng: Rng) -> Args:
    table = np.sort(np.round(rng.normal(0, 100, 300)))
    queries = np.round(rng.normal(0, 130, 200))
    queries[:4] = -np.inf, np.inf, table[0], table[-1]
    found = np.isin(queries, table)
    return table, queries, out(np.searchsorted(table, queries).astype(i16)), inout(~found, found)


@case([2], [64])
def spmv_csr(rng: Rng) -> Args:
    starts = np.concatenate([[0], np.sort(rng.integers(0, 901, 127)), [900]]).astype(i32)
    columns = rng.integers(0, 200, 900).astype(i16)
    entries, x = dyadic(rng, 900).astype(f16), dyadic(rng, 200, 100_000)
    y, alpha = rng.normal(0, 1000, 128), f64(0.3)
    running = np.concatenate([[0], np.cumsum(entries.astype(f64) * x[columns])])
    return starts, columns, entries, x, alpha, inout(y, alpha * np.diff(running[starts]) + y)


@case([2], [128])
def hash_table(rng: Rng) -> Args:
    known = any_i32(rng, 150) | 1
    keys, queries = rng.choice(known[:110], (2, 128)), rng.choice(known, (2, 128))
    counts = (queries[:, :, None] == keys[:, None, :]).sum(2).astype(i32)
    return keys.ravel(), queries.ravel(), out(counts.ravel())


@case([2, 3], [16, 8])
def stencil_f16(rng: Rng) -> Args:
    heat, rate = rng.normal(0, 50, (24, 32)).astype(f16), f16(0.375)
    heat[:6] *= f16(2**-20)
    wide = np.pad(heat, 1, mode="edge")
    ring = (wide[:-2, 1:-1] + wide[2:, 1:-1]) + (wide[1:-1, :-2] + wide[1:-1, 2:])
    return heat, rate, out(heat + (ring / f16(4) - heat) * rate)


@case([3], [128])
def bitonic_sort(rng: Rng) -> Args:
    rows = any_i32(rng, (3, 128)).astype(i16)
    rows[1] >>= 12
    return [inout(rows, np.sort(rows))]


@case([2], [64])
def private_select(rng: Rng) -> Args:
    x, ranks = rng.normal(0, 1, 168).astype(f32), rng.integers(0, 41, 128).astype(i8)
    return x, ranks, out(np.array([np.sort(x[i : i + 41])[k] for i, k in enumerate(ranks)]))


@case([2], [48])
def edit_distance(rng: Rng) -> Args:
    letters = np.array([-128, -1, 0, 97, 98, 127], i8)
    pattern, words, used = rng.choice(letters, 70), rng.choice(letters, (96, 12)), 15
    lengths = rng.integers(0, 13, 96).astype(i8)
    distances = []
    for word, length in zip(words, lengths, strict=True):
        table = np.add.outer(np.arange(length + 1), np.arange(used + 1))
        for i, j in np.ndindex(length, used):
            replace = table[i, j] + (word[i] != pattern[j])
            table[i + 1, j + 1] = min(replace, table[i, j + 1] + 1, table[i + 1, j] + 1)
        distances.append(table[-1, -1])
    return pattern, i32(used), words, lengths, out(np.array(distances, i8))


@case([2], [96])
def irreducible_cf(rng: Rng) -> Args:
    starts, budget = rng.integers(1, 2**32, 192) >> rng.integers(0, 30, 192) | 2, 100
    starts[:4] = 1, 2, 0, 2**32 - 1
    walks = []
    for value in starts.tolist():
        steps, peak = 0, value
        while value != 1 and (value % 2 == 1 or steps < budget):
            value = 3 * value + 1 if value % 2 else value // 2
            steps, peak = steps + 1, max(peak, value)
        walks.append((steps if value == 1 else -1, peak))
    counts, peaks = np.array(walks, i64).T
    return starts.astype(i32), i32(budget), out(counts.astype(i32)), out(peaks.copy())


@case([2], [64])
def blend_i8(rng: Rng) -> Args:
    front, back = any_i32(rng, (2, 128, 4)).astype(i8)
    front[:2], back[:2] = [[-128], [127]], [[-1, 0, 127, -128]]
    f, b = front.view(u8).astype(i32), back.view(u8).astype(i32)
    blended = (f * f[:, 3:] + b * (255 - f[:, 3:])) // 255
    divisor = (back & -2 | 2).astype(i32)
    remainder = np.fmod(front.astype(i32), divisor)
    mixed = np.where(front < back, (front - remainder) // divisor, remainder >> [0, 1, 4, 7])
    gap = np.abs(f - b).sum(1).astype(i16)
    return front, back, out(blended.astype(i8)), out(mixed.astype(i8)), out(gap)


@case([2], [32])
def modular_power(rng: Rng) -> Args:
    modulus = 3**5 * 5**3 * 7**2 * 11 * 13 * 30_000_000_001
    bases, exponents = (
        rng.integers(0, modulus, 64),
        any_i32(rng, 64) >> np.arange(64, dtype=i32) // 2,
    )
    exponents[:3] = 0, 1, -1
    unsigned = exponents.view(np.uint32).tolist()
    powers = [pow(b, e, modulus) for b, e in zip(bases.tolist(), unsigned, strict=True)]
    divisors = [math.gcd(b, p) for b, p in zip(bases.tolist(), powers, strict=True)]
    inverse = np.uint64(pow(-modulus, -1, 2**64)).view(i64)
    constants = i64(modulus), inverse, i64(2**128 % modulus)
    return bases, exponents, *constants, out(np.array(powers, i64)), out(np.array(divisors, i64))


@case([1], [128])
def quadratic_f64(rng: Rng) -> Args:
    terms = rng.normal(0, 10, (3, 128))
    terms[:, 32:80] *= 10.0 ** rng.integers(-25, 25, (3, 48))
    terms[:, 80:] *= 10.0 ** rng.integers(-320, 300, (3, 48))
    terms[:, :4] = np.array([[0, 1, 5e-324, 1e300], [2, 0, -1e-160, -1e-10], [1, 0, 0, 0]])
    a, b, c = terms
    with np.errstate(all="ignore"):
        roots = (np.sqrt(b * b - a * c * 4) - b) / (a + a)
        singles = roots.astype(f32)
        floors = np.floor(np.fmin(np.fmax(roots, -1e18), 1e18)).astype(i64)
        return terms, out(roots), out(singles), out(floors), out(f32(3) / singles)


@case([2], [128])
def compact(rng: Rng) -> Args:
    x, keep = any_i32(rng, (2, 128)), rng.random((2, 128)) < [[0.7], [0.15]]
    before = np.full((2, 128), -1, i32)
    packed = before.copy()
    for row in range(2):
        packed[row, : keep[row].sum()] = x[row, keep[row]]
    start = np.array([2**32 - 20], i64)
    return x, keep, inout(before, packed), inout(start, start + keep.sum())


@case([1], [THREADS])
def spill(rng: Rng) -> Args:
    before, rounds = any_i32(rng, (THREADS, 4 * VECTORS)), 3
    state = before
    for _ in range(rounds):
        state = state * np.roll(state, -4, 1) + np.roll(state, -4 * 53, 1)
    return inout(before, state), i32(rounds)
