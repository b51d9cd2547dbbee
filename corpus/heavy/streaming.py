"""Kernels on the vector ALU: a quantised GEMV, RMSNorm, SGEMM, a stencil and n-body."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .builder import Kernel, Value, rounded, vector

TRIPS = 8
GRID = 2
THREADS = 256


def total_of(values: Sequence[Value]) -> Value:
    """A sum formed as a tree."""
    half = len(values) // 2
    return total_of(values[:half]) + total_of(values[half:]) if half else values[0]


@dataclass(frozen=True)
class GemvInt4:
    """y = W x, for 4-bit weights with a zero point of 8 and an f16 scale for every 128. A wave has `rows` rows.

    `unpack` is one of:
    - bits: a pair of weights is put into the mantissas of (1024, 1024) and multiplied in f16, as by hand.
    - bytes: a vector of i8 is masked, shifted and converted to f32, as a tensor compiler writes it.
    """

    wave: int
    rows: int
    unpack: Literal["bits", "bytes"]

    def build(self, name: str, random: np.random.Generator) -> Kernel:
        k = Kernel(name, THREADS, GRID)
        step, waves = 32 * self.wave, THREADS // self.wave
        height, width = GRID * waves * self.rows, TRIPS * step
        w_data, x_data = random.integers(0, 16, (height, width)), random.integers(-4, 5, width)
        s_data = random.integers(1, 9, (height, width // 128)) / 64
        order = [0, 4, 1, 5, 2, 6, 3, 7] if self.unpack == "bits" else range(8)
        packed = sum(w_data[:, column::8] << 4 * nibble for column, nibble in enumerate(order))
        w, scales = k.buffer("w", "i32", np.asarray(packed)), k.buffer("scales", "f16", s_data)
        x, y = (
            k.buffer("x", "f16", x_data),
            k.output("y", "f32", (w_data - 8) * s_data.repeat(128, axis=1) @ x_data),
        )
        depth = k.size("depth", width)
        lane = k.thread() % self.wave
        first_row = (k.block() * waves + k.thread() // self.wave) * self.rows

        def dot_bits(words: Value, xs: Sequence[Value]) -> Value:
            pair = k.constant(0, vector(2, "f16"))
            for word, eight in enumerate(xs):
                for nibble in range(4):
                    bits = (words[word] >> 4 * nibble) & 0x000F000F | 0x64006400
                    pair = k.fma(
                        k.bitcast(k.gather([bits]), "f16") - 1032,
                        k.part(eight, 2 * nibble, 2),
                        pair,
                    )
            return k.convert("extf", pair[0], "f32") + k.convert("extf", pair[1], "f32")

        def dot_bytes(words: Value, xs: Sequence[Value]) -> Value:
            both = k.bitcast(words, "i8")
            weights = k.convert("uitofp", k.interleave(both & 15, both >> 4), "f32") - 8
            sums = k.constant(0, vector(8, "f32"))
            for word, eight in enumerate(xs):
                sums = k.fma(k.part(weights, 8 * word, 8), k.convert("extf", eight, "f32"), sums)
            return total_of([sums[at] for at in range(8)])

        def trip(first: Value, sums: list[Value]) -> list[Value]:
            column, dot = first + lane * 32, dot_bits if self.unpack == "bits" else dot_bytes
            xs = [k.load(x, column + at, 8) for at in range(0, 32, 8)]
            following = []
            for row, old in enumerate(sums):
                words = k.load(w, (first_row + row) * (depth // 8) + column // 8, 4)
                scale = k.load(scales, (first_row + row) * (depth // 128) + column // 128)
                following.append(k.fma(dot(words, xs), k.convert("extf", scale, "f32"), old))
            return following

        sums = k.loop(0, depth, step, [k.constant(0, "f32")] * self.rows, trip)
        k.store_if_zero(lane, k.gather([k.wave_sum(each) for each in sums]), y, first_row)
        return k


@dataclass(frozen=True)
class RmsNorm:
    """h = x + residual and y = h * weight / rms(h). A workgroup takes whole rows, 16 bytes an access."""

    wave: int
    element: str
    hidden: int

    def build(self, name: str, random: np.random.Generator) -> Kernel:
        k = Kernel(name, THREADS, GRID)
        element, hidden, waves, epsilon = self.element, self.hidden, THREADS // self.wave, 1e-5
        x_data, r_data = (
            rounded(random.normal(size=(GRID * TRIPS, hidden)), element) for _ in range(2)
        )
        w_data, h_data = rounded(random.normal(size=hidden), element), x_data + r_data
        y_data = h_data * w_data / np.sqrt((h_data**2).mean(axis=1, keepdims=True) + epsilon)
        x, residual = k.buffer("x", element, x_data), k.buffer("residual", element, r_data)
        weight, h = k.buffer("weight", element, w_data), k.output("h", element, h_data)
        y = k.output("y", element, y_data, rtol=2**-7 if element == "bf16" else 2**-10, atol=1e-7)
        rows = k.size("rows", TRIPS)
        partials = k.workgroup("partials", waves, "f32")
        columns = [k.thread() * 8 + at for at in range(0, hidden, THREADS * 8)]
        weights = [k.load(weight, column, 8) for column in columns]

        def trip(row: Value, _: list[Value]) -> list[Value]:
            places = [(k.block() * rows + row) * hidden + column for column in columns]
            loaded = [(k.load(x, at, 8), k.load(residual, at, 8)) for at in places]
            sums = [
                k.convert("extf", left, "f32") + k.convert("extf", right, "f32")
                for left, right in loaded
            ]
            squares = k.constant(0, vector(8, "f32"))
            for value, at in zip(sums, places):
                k.store(k.convert("truncf", value, element), h, at)
                squares = k.fma(value, value, squares)
            partial = k.wave_sum(total_of([squares[at] for at in range(8)]))
            k.barrier()
            k.store_if_zero(k.thread() % self.wave, partial, partials, k.thread() // self.wave)
            k.barrier()
            shared = k.load(partials, k.constant(0), waves)
            scale = k.math(
                "rsqrt", k.fma(total_of([shared[at] for at in range(waves)]), 1 / hidden, epsilon)
            )
            for value, factor, at in zip(sums, weights, places):
                k.store(
                    k.convert("truncf", value * scale * k.convert("extf", factor, "f32"), element),
                    y,
                    at,
                )
            return []

        k.loop(0, rows, 1, [], trip)
        return k


@dataclass(frozen=True)
class Sgemm:
    """C = A^T * B in f32 by 16 x 16 threads, each with `block` sums, through LDS with register prefetch."""

    block: tuple[int, int]
    tile_k: int

    def build(self, name: str, random: np.random.Generator) -> Kernel:
        k = Kernel(name, THREADS, GRID)
        tile_m, tile_n, tile_k = 16 * self.block[0], 16 * self.block[1], self.tile_k
        a_data = random.integers(-9, 10, (TRIPS * tile_k, GRID * tile_m))
        b_data = random.integers(-9, 10, (TRIPS * tile_k, tile_n))
        a, b = k.buffer("a", "f32", a_data), k.buffer("b", "f32", b_data)
        c, depth = k.output("c", "f32", a_data.T @ b_data), k.size("depth", TRIPS * tile_k)
        a_tile, b_tile = (
            k.workgroup("a_tile", tile_k * tile_m, "f32"),
            k.workgroup("b_tile", tile_k * tile_n, "f32"),
        )
        own, row, column = k.thread() * 4, k.thread() // 16 * 4, k.thread() % 16 * 4
        ms, ns = range(0, tile_m, 64), range(0, tile_n, 64)
        a_parts, b_parts = (
            range(0, tile_k * tile_m, 4 * THREADS),
            range(0, tile_k * tile_n, 4 * THREADS),
        )

        def fetch(first: Value) -> list[Value]:
            in_a = (first + own // tile_m) * (GRID * tile_m) + k.block() * tile_m + own % tile_m
            from_a = [k.load(a, in_a + GRID * at, 4) for at in a_parts]
            return from_a + [k.load(b, first * tile_n + own + at, 4) for at in b_parts]

        def fill(chunks: Sequence[Value]) -> None:
            places = [(a_tile, at) for at in a_parts] + [(b_tile, at) for at in b_parts]
            for chunk, (tile, at) in zip(chunks, places, strict=True):
                k.store(chunk, tile, own + at)

        def compute(sums: list[Value]) -> list[Value]:
            k.barrier()
            for step in range(tile_k):
                lefts = [k.load(a_tile, row + (step * tile_m + m), 4) for m in ms]
                rights = [k.load(b_tile, column + (step * tile_n + n), 4) for n in ns]
                pairs = [(left[at], right) for left in lefts for at in range(4) for right in rights]
                sums = [
                    k.fma(right, left, old) for (left, right), old in zip(pairs, sums, strict=True)
                ]
            return sums

        def trip(first: Value, sums: list[Value]) -> list[Value]:
            chunks = fetch(first)
            sums = compute(sums)
            k.barrier()
            fill(chunks)
            return sums

        fill(fetch(k.constant(0)))
        offsets = [(m + at) * tile_n + n for m in ms for at in range(4) for n in ns]
        sums = compute(
            k.loop(tile_k, depth, tile_k, [k.constant(0, vector(4, "f32"))] * len(offsets), trip)
        )
        for value, offset in zip(sums, offsets):
            k.store(value, c, (k.block() * tile_m + row) * tile_n + column + offset)
        return k


@dataclass(frozen=True)
class Stencil:
    """A step of the 3D wave equation with a star of `radius`. A thread marches along z with a queue in registers."""

    radius: int

    def build(self, name: str, random: np.random.Generator) -> Kernel:
        k = Kernel(name, THREADS, GRID)
        radius, shape = self.radius, (TRIPS, GRID * THREADS // 64, 64)
        u_data = random.integers(-9, 10, [size + 2 * radius for size in shape])
        old_data, speed_data = random.integers(-9, 10, shape), random.integers(1, 5, shape) / 4
        weights = [(-0.5) ** distance * 3 for distance in range(radius + 1)]
        inner = (slice(radius, -radius),) * 3
        star = weights[0] * u_data[inner]
        for distance in range(1, radius + 1):
            rolls = [
                np.roll(u_data, shift, axis) for axis in range(3) for shift in (distance, -distance)
            ]
            star += weights[distance] * np.sum(rolls, axis=0)[inner]
        u, old, speed = (
            k.buffer("u", "f32", u_data),
            k.buffer("old", "f32", old_data),
            k.buffer("c", "f32", speed_data),
        )
        new = k.output("new", "f32", 2 * u_data[inner] - old_data + speed_data * star, atol=1e-6)
        planes = k.size("planes", TRIPS)
        pitch, plane = u_data.shape[2], u_data.shape[1] * u_data.shape[2]
        point = k.block() * THREADS + k.thread()
        corner = point // 64 * pitch + point % 64
        middle = radius * pitch + radius

        def trip(z: Value, queue: list[Value]) -> list[Value]:
            at = corner + z * plane
            queue = [*queue, k.load(u, at + (middle + 2 * radius * plane))]
            total = queue[radius] * weights[0]
            for distance in range(1, radius + 1):
                shifts = (-distance, distance, -distance * pitch, distance * pitch)
                around = [k.load(u, at + (middle + radius * plane + shift)) for shift in shifts]
                ring = total_of([*around, queue[radius - distance], queue[radius + distance]])
                total = k.fma(ring, weights[distance], total)
            here = point + z * (GRID * THREADS)
            k.store(
                k.fma(k.load(speed, here), total, queue[radius] * 2 - k.load(old, here)), new, here
            )
            return queue[1:]

        k.loop(
            0,
            planes,
            1,
            [k.load(u, corner + (middle + z * plane)) for z in range(2 * radius)],
            trip,
        )
        return k


@dataclass(frozen=True)
class NBody:
    """Gravity from all bodies, which pass through LDS in tiles. A thread has `own`; unrolling is the compiler's."""

    threads: int
    own: int

    def build(self, name: str, random: np.random.Generator) -> Kernel:
        k = Kernel(name, self.threads, 1)
        softening, targets = 0.01, self.threads * self.own
        data = rounded(random.uniform(0, 1, (TRIPS * self.threads, 4)), "f32")
        apart = data[None, :, :3] - data[:targets, None, :3]
        pull = data[:, 3] * ((apart**2).sum(axis=2) + softening) ** -1.5
        bodies = k.buffer("bodies", "f32", data)
        out = k.output(
            "forces", "f32", (apart * pull[..., None]).sum(axis=1).T, rtol=1e-4, atol=1e-2
        )
        count, tile = k.size("count", len(data)), k.workgroup("tile", 4 * self.threads, "f32")
        numbers = [k.block() * targets + k.thread() + at for at in range(0, targets, self.threads)]
        mine = [k.load(bodies, number * 4, 4) for number in numbers]

        def interact(at: Value, forces: list[Value]) -> list[Value]:
            other, following = k.load(tile, at, 4), []
            for number, body in enumerate(mine):
                x, y, z = (other[axis] - body[axis] for axis in range(3))
                inverse = k.math("rsqrt", k.fma(z, z, k.fma(y, y, k.fma(x, x, softening))))
                scale = inverse * inverse * (inverse * other[3])
                following += [
                    k.fma(part, scale, old) for part, old in zip((x, y, z), forces[3 * number :])
                ]
            return following

        def trip(first: Value, forces: list[Value]) -> list[Value]:
            body = k.load(bodies, (first + k.thread()) * 4, 4)
            k.barrier()
            k.store(body, tile, k.thread() * 4)
            k.barrier()
            return k.loop(0, 4 * self.threads, 4, forces, interact)

        for at, force in enumerate(
            k.loop(0, count, self.threads, [k.constant(0, "f32")] * (3 * self.own), trip)
        ):
            k.store(force, out, numbers[at // 3] + at % 3 * targets)
        return k
