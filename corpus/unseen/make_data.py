"""Writes case.json, the inputs and the expected outputs of every kernel in this directory.

Expected values come from NumPy alone.
"""

from pathlib import Path

import numpy as np

from cases import Args, Cases, Rng, any_i32, dyadic, inout, out

i32, u8, u32, u64 = np.int32, np.uint8, np.uint32, np.uint64
f16, f32, f64 = np.float16, np.float32, np.float64
case = Cases(Path(__file__).parent)


@case([1, 2], [4, 16])
def rms_norm(rng: Rng) -> Args:
    x, weight = dyadic(rng, (32, 96)), dyadic(rng, 96)
    scale = 1 / np.sqrt((x.astype(f64) ** 2).mean(1, keepdims=True) + 1e-5)
    return x, weight, out((x * scale * weight).astype(f32), rtol=2e-6)


@case([4, 3], [16, 16])
def tiled_transpose(rng: Rng) -> Args:
    matrix = rng.normal(0, 1, (40, 56)).astype(f32)
    return matrix, out(matrix.T.copy())


@case([2], [64])
def n_body(rng: Rng) -> Args:
    bodies = rng.uniform(0, 4, (128, 4)).astype(f32)
    apart = bodies[None, :40].astype(f64) - bodies[:, None]
    strength = bodies[:40, 3] / ((apart[..., :3] ** 2).sum(2) + 0.25) ** 1.5
    return i32(40), bodies, out((apart * strength[..., None]).sum(1).astype(f32), 1e-5, 1e-4)


@case([6], [128])
def causal_conv(rng: Rng) -> Args:
    x, taps = dyadic(rng, (6, 100), 16), dyadic(rng, (6, 5), 16)
    sums = np.array([np.convolve(row, w)[:100] for row, w in zip(x, taps, strict=True)], f64)
    return x, taps, out((sums / (1 + np.exp(-sums))).astype(f32), rtol=2e-6)


@case([2, 2], [16, 8])
def sobel(rng: Rng) -> Args:
    image = rng.integers(90, 170, (18, 34)).astype(u8)
    wide = image.astype(i32)
    columns = wide[:-2] + 2 * wide[1:-1] + wide[2:]
    rows = wide[:, :-2] + 2 * wide[:, 1:-1] + wide[:, 2:]
    edges = abs(columns[:, 2:] - columns[:, :-2]) + abs(rows[2:] - rows[:-2])
    return image, out(np.minimum(edges, 255).astype(u8))


@case([1, 3], [32, 4])
def rotary_f16(rng: Rng) -> Args:
    x, positions = rng.normal(0, 3, (12, 64)).astype(f16), rng.integers(0, 20, 12).astype(i32)
    angles = np.arange(20)[:, None] * 0.8 ** np.arange(32)
    cos, sin = np.cos(angles).astype(f32), np.sin(angles).astype(f32)
    a, b, c, s = x[:, ::2].astype(f32), x[:, 1::2].astype(f32), cos[positions], sin[positions]
    rotated = np.stack([a * c - b * s, a * s + b * c], 2).reshape(x.shape)
    return inout(x, rotated.astype(f16)), positions, cos, sin


@case([2], [64])
def gemv_i4(rng: Rng) -> Args:
    weights, x = any_i32(rng, (128, 12)), dyadic(rng, 96)
    scales = rng.normal(0, 1, 128).astype(f16)
    nibbles = (weights[..., None] >> np.arange(0, 32, 4) & 15) - 8
    sums = (nibbles.reshape(128, 96) @ x).astype(f32)
    return i32(12), weights, x, scales, out(sums * scales.astype(f32))


@case([2], [128])
def philox(rng: Rng) -> Args:
    key, offset = (int(word) for word in rng.integers(0, 2**31, 2))
    a, b = np.arange(256, dtype=u64), np.full(256, offset, u64)
    for number in range(10):
        product = a * u64(0xD256D193)
        round_key = u64((key + number * 0x9E3779B9) % 2**32)
        a, b = product >> u64(32) ^ round_key ^ b, product & u64(2**32 - 1)
    return i32(key), i32(offset), out(((a >> u64(8)) / 2**24).astype(f32)), out(b.astype(u32))


@case([1, 4], [32, 4])
def bilinear_resize(rng: Rng) -> Args:
    small = dyadic(rng, (6, 12))
    rows = np.array([np.interp(np.arange(32) * 0.375, np.arange(12), row) for row in small])
    columns = [np.interp(np.arange(16) * 0.375, np.arange(6), column) for column in rows.T]
    return f32(0.375), small, out(np.array(columns, f32).T.copy(), atol=1e-6)


@case([3], [64])
def nearest_centre(rng: Rng) -> Args:
    points, centres = dyadic(rng, (192, 3)), dyadic(rng, (9, 3))
    labels = ((points[:, None] - centres) ** 2).sum(2).argmin(1).astype(i32)
    sizes = np.bincount(labels, minlength=9).astype(i32)
    return i32(9), points, centres, out(labels), inout(np.zeros(9, i32), sizes)
