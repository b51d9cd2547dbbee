"""Kernels on the matrix cores: a tiled GEMM, and the forward pass of flash attention."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from .builder import BYTES, Kernel, Value, rounded, vector

TRIPS = 8
GRID = 2


@dataclass(frozen=True)
class Core:
    """A matrix instruction. Lane `l` holds column `l % size`, and its group is `l // size`."""

    op: str
    size: int
    depth: int
    wave: int
    factors: int  # in each lane
    run: int  # how many of a lane's sums are in neighbouring rows

    @property
    def sums(self) -> int:
        return self.size * self.size // self.wave

    def row(self, number: int, group: Value) -> Value:
        """The row of the sum `number`, which starts a run."""
        return group * self.run + number * (self.wave // self.size)

    def product(self, a: Value, b: Value, c: Value) -> Value:
        shape = f"{self.size}x{self.size}x{self.depth}"
        tail = " blgp = none" if self.op == "mfma" else ""
        return a.kernel.op(
            f"amdgpu.{self.op} {shape} {a} * {b} + {c}{tail} : {a.type}, {b.type}, {c.type}", c.type
        )

    def span(self, element: str) -> int:
        """How many factors a lane reads at once: 16 bytes or more, for one or two instructions."""
        return max(self.factors, 16 // BYTES[element])

    def columns(self, element: str, depth: int, group: Value) -> list[Value]:
        """Where a lane's reads of `span` factors start, in a row of `depth`."""
        span, groups = self.span(element), self.depth // self.factors
        first = group * span if groups > 1 else group.kernel.constant(0)
        return [first + step for step in range(0, depth, span * groups)]

    def split(self, read: Value) -> list[Value]:
        return [
            read.kernel.part(read, at, self.factors) for at in range(0, read.length, self.factors)
        ]


MFMA_32 = Core("mfma", size=32, depth=8, wave=64, factors=4, run=4)
MFMA_16 = Core("mfma", size=16, depth=16, wave=64, factors=4, run=4)
MFMA_16_I8 = Core("mfma", size=16, depth=32, wave=64, factors=8, run=4)
MFMA_32_I8 = Core("mfma", size=32, depth=16, wave=64, factors=8, run=4)
WMMA_GFX11 = Core("wmma", size=16, depth=16, wave=32, factors=16, run=1)
WMMA_GFX12 = Core("wmma", size=16, depth=16, wave=32, factors=8, run=8)


class Tile:
    """Rows in LDS, padded or swizzled against bank conflicts, that the threads fill 16 bytes at a time."""

    def __init__(
        self,
        k: Kernel,
        name: str,
        rows: int,
        depth: int,
        element: str,
        swizzle: bool,
        stages: int = 1,
    ) -> None:
        self.k, self.depth, self.swizzle = k, depth, swizzle
        self.chunk = 16 // BYTES[element]
        self.pitch = depth if swizzle else depth + self.chunk
        self.length = rows * self.pitch
        self.memory = k.workgroup(name, stages * self.length, element)
        across = depth // self.chunk
        self.row, self.column = k.thread() // across, k.thread() % across * self.chunk
        self.passes = range(0, rows, k.threads // across)
        assert rows * across % k.threads == 0, "the threads must cover the tile evenly"

    def at(self, row: Value, column: Value, below: int) -> Value:
        """The place of a column in row `row + below`. `below` is a multiple of 8, so the swizzle ignores it."""
        if self.swizzle:
            chunks = min(self.depth // self.chunk, 8)
            column = column ^ (row // (8 // chunks) % chunks * self.chunk)
        return row * self.pitch + column + below * self.pitch

    def fetch(
        self, source: Value, first_row: Value, stride: Value | int, first_column: Value | int
    ) -> list[Value]:
        rows = [first_row + self.row + below for below in self.passes]
        return [
            self.k.load(source, row * stride + self.column + first_column, self.chunk)
            for row in rows
        ]

    def fill(self, chunks: Sequence[Value], stage: Value | int = 0) -> None:
        for chunk, below in zip(chunks, self.passes, strict=True):
            self.k.store(
                chunk, self.memory, self.at(self.row, self.column, below) + stage * self.length
            )

    def read(
        self, row: Value, column: Value, below: int, length: int, stage: Value | int = 0
    ) -> Value:
        assert length <= self.chunk or not self.swizzle, "a swizzled read must stay in its chunk"
        return self.k.load(self.memory, self.at(row, column, below) + stage * self.length, length)


@dataclass(frozen=True)
class Gemm:
    """C = A * B^T, with K given at run time. A workgroup has a `tile` of M x N x K, split over `waves` of M x N.

    `pipeline` is one of:
    - prefetch: the next tile waits in registers while the products read this one from LDS.
    - double: the same with two stages of LDS, and so one barrier a trip.
    - deep: tile i + 2 is loaded, i + 1 goes through LDS, and i is multiplied from registers.
    - hinted: `deep`, with `sched.group.barrier` to spread the accesses among the products.
    """

    core: Core
    element: str
    tile: tuple[int, int, int]
    waves: tuple[int, int]
    pipeline: Literal["prefetch", "double", "deep", "hinted"] = "prefetch"
    swizzle: bool = False
    buffers: bool = False

    def build(self, name: str, random: np.random.Generator) -> Kernel:
        core, (tile_m, tile_n, tile_k) = self.core, self.tile
        k = Kernel(name, core.wave * self.waves[0] * self.waves[1], GRID)
        integer = self.element == "i8"
        limit, total, result = (127, "i32", "i32") if integer else (4, "f32", self.element)
        # Small integers make every sum exact, in whatever order it is formed.
        a_data = random.integers(-limit, limit + 1, (GRID * tile_m, TRIPS * tile_k))
        b_data = random.integers(-limit, limit + 1, (tile_n, TRIPS * tile_k))
        a, b = k.buffer("a", self.element, a_data), k.buffer("b", self.element, b_data)
        c = k.output("c", result, a_data @ b_data.T)
        depth = k.size("depth", TRIPS * tile_k)
        if self.buffers:
            a, b = k.fat_buffer(a), k.fat_buffer(b)

        stages = 2 if self.pipeline == "double" else 1
        a_tile = Tile(k, "a_tile", tile_m, tile_k, self.element, self.swizzle, stages)
        b_tile = Tile(k, "b_tile", tile_n, tile_k, self.element, self.swizzle, stages)
        wave, lane = k.thread() // core.wave, k.thread() % core.wave
        group = lane // core.size
        wave_m, wave_n = tile_m // self.waves[0], tile_n // self.waves[1]
        first_m, first_n = wave // self.waves[1] * wave_m, wave % self.waves[1] * wave_n
        a_row, b_row = first_m + lane % core.size, first_n + lane % core.size
        ms, ns = range(0, wave_m, core.size), range(0, wave_n, core.size)
        columns, span = core.columns(self.element, tile_k, group), core.span(self.element)
        count = len(ms) * len(ns)

        def fetch(column: Value | int) -> list[Value]:
            return a_tile.fetch(a, k.block() * tile_m, depth, column) + b_tile.fetch(
                b, k.constant(0), depth, column
            )

        def fill(chunks: Sequence[Value], stage: Value | int = 0) -> None:
            a_tile.fill(chunks[: len(a_tile.passes)], stage)
            b_tile.fill(chunks[len(a_tile.passes) :], stage)

        def read(column: Value, stage: Value | int = 0) -> list[Value]:
            from_a = [a_tile.read(a_row, column, m, span, stage) for m in ms]
            return from_a + [b_tile.read(b_row, column, n, span, stage) for n in ns]

        def multiply(reads: Sequence[Value], sums: list[Value]) -> list[Value]:
            """B is the left factor, so that a lane's sums are neighbours in a row of C."""
            for start in range(0, len(reads), len(ms) + len(ns)):
                for factors in zip(*map(core.split, reads[start : start + len(ms) + len(ns)])):
                    pairs = [
                        (left, right) for right in factors[: len(ms)] for left in factors[len(ms) :]
                    ]
                    sums = [
                        core.product(left, right, old)
                        for (left, right), old in zip(pairs, sums, strict=True)
                    ]
            return sums

        def compute(sums: list[Value], stage: Value | int = 0) -> list[Value]:
            for column in columns:
                sums = multiply(read(column, stage), sums)
            return sums

        def read_all() -> list[Value]:
            return [value for column in columns for value in read(column)]

        def prefetch_trip(column: Value, sums: list[Value]) -> list[Value]:
            chunks = fetch(column)
            k.barrier()
            sums = compute(sums)
            k.barrier()
            fill(chunks)
            return sums

        def double_trip(column: Value, sums: list[Value]) -> list[Value]:
            stage = column // tile_k % 2
            chunks = fetch(column)
            k.barrier()
            sums = compute(sums, stage ^ 1)
            fill(chunks, stage)
            return sums

        def deep_trip(column: Value, state: list[Value]) -> list[Value]:
            loads = len(a_tile.passes) + len(b_tile.passes)
            sums, chunks, reads = (
                state[:count],
                state[count : count + loads],
                state[count + loads :],
            )
            k.barrier()
            fill(chunks)
            chunks = fetch(column)
            sums = multiply(reads, sums)
            k.barrier()
            reads = read_all()
            if self.pipeline == "hinted":
                interleave_hints(k, count * tile_k // core.depth, loads, len(reads))
            return sums + chunks + reads

        sums = [k.constant(0, vector(core.sums, total))] * count
        fill(fetch(0))
        if self.pipeline in ("prefetch", "double"):
            sums = k.loop(
                tile_k, depth, tile_k, sums, double_trip if stages == 2 else prefetch_trip
            )
            k.barrier()
            sums = compute(sums, (depth // tile_k - 1) % 2 if stages == 2 else 0)
        else:
            chunks = fetch(tile_k)
            k.barrier()
            state = k.loop(2 * tile_k, depth, tile_k, sums + chunks + read_all(), deep_trip)
            k.barrier()
            fill(state[count : count + len(chunks)])
            sums = multiply(state[count + len(chunks) :], state[:count])
            k.barrier()
            sums = compute(sums)

        corner = (k.block() * tile_m + a_row) * tile_n + first_n
        for value, (m, n) in zip(sums, [(m, n) for m in ms for n in ns], strict=True):
            store_sums(core, value, c, corner, group, m * tile_n + n)
        return k


def store_sums(
    core: Core, sums: Value, memref: Value, corner: Value, group: Value, offset: int
) -> None:
    """Narrows a lane's sums, and stores each at `corner + offset` plus its row."""
    k = sums.kernel
    for number in range(0, core.sums, core.run):
        run = k.convert("truncf", k.part(sums, number, core.run), memref.element)
        k.store(run, memref, corner + core.row(number, group) + offset)


def interleave_hints(k: Kernel, products: int, loads: int, reads: int) -> None:
    """Asks for products between each LDS write and global load, and then between the LDS reads."""
    matrix, global_load, lds_read, lds_write = 0x8, 0x20, 0x100, 0x200
    between = (products - reads // 2) // loads
    groups = [(lds_write, 1), (matrix, 1), (global_load, 1), (matrix, between - 1)] * loads
    for mask, size in groups + [(lds_read, 2), (matrix, 1)] * (reads // 2):
        k.line(f"rocdl.sched.group.barrier {mask}, {size}, 0")
    k.line("rocdl.sched.barrier 0")


@dataclass(frozen=True)
class Attention:
    """softmax(Q K^T / sqrt(head)) V in f16 with an online softmax, `keys` at a time.

    A wave has one matrix's worth of queries. It forms S^T = K Q^T, whose sums are laid out as the factors of
    O^T = V^T P^T. Q stays in registers, the next K and V are prefetched, and V is transposed on its way to LDS.
    """

    core: Core
    head: int
    keys: int
    waves: int
    swizzle: bool = False

    def build(self, name: str, random: np.random.Generator) -> Kernel:
        core, head, keys = self.core, self.head, self.keys
        k = Kernel(name, core.wave * self.waves, 1)
        queries = core.size * self.waves
        q_data, k_data, v_data = (
            rounded(random.normal(size=(rows, head)), "f16")
            for rows in (queries, TRIPS * keys, TRIPS * keys)
        )
        weights = np.exp(q_data @ k_data.T / np.sqrt(head))
        q, key, value = (
            k.buffer("q", "f16", q_data),
            k.buffer("k", "f16", k_data),
            k.buffer("v", "f16", v_data),
        )
        out = k.output(
            "o", "f16", weights / weights.sum(axis=1, keepdims=True) @ v_data, rtol=2e-3, atol=2e-4
        )
        length = k.size("length", TRIPS * keys)

        k_tile = Tile(k, "k_tile", keys, head, "f16", self.swizzle)
        v_tile = Tile(k, "v_tile", head, keys, "f16", self.swizzle)
        lane = k.thread() % core.wave
        line, group = lane % core.size, lane // core.size
        query = k.block() * queries + k.thread() // core.wave * core.size + line
        columns, span = core.columns("f16", head, group), core.span("f16")
        q_reads = [k.load(q, query * head + column, span) for column in columns]
        scale = float(np.log2(np.e) / np.sqrt(head))
        zero = k.constant(0, vector(core.sums, "f32"))
        # A thread transposes 4 keys by `wide` elements of V.
        wide = keys * head // k.threads // 4
        v_key, v_column = k.thread() // (head // wide) * 4, k.thread() % (head // wide) * wide

        def fetch(first: Value) -> list[Value]:
            rows = [
                k.load(value, (first + v_key) * head + v_column + row * head, wide)
                for row in range(4)
            ]
            return rows + k_tile.fetch(key, first, head, 0)

        def fill(chunks: Sequence[Value]) -> None:
            k_tile.fill(chunks[4:])
            for column in range(wide):
                transposed = k.gather([row[column] for row in chunks[:4]])
                k.store(transposed, v_tile.memory, v_tile.at(v_column + column, v_key, 0))

        def across_groups(combine: str, partial: Value) -> Value:
            mask = core.size
            while mask < core.wave:
                partial = k.binary(combine, partial, k.shuffle_xor(partial, mask, core.wave))
                mask *= 2
            return partial

        def across_lane(combine: str, vectors: Sequence[Value]) -> Value:
            scalars = [each[number] for each in vectors for number in range(core.sums)]
            return reduce(lambda left, right: k.binary(combine, left, right), scalars)

        def as_factors(sums: Value) -> list[Value]:
            halves = k.convert("truncf", sums, "f16")
            if core != WMMA_GFX11:
                return core.split(halves)
            # Each half of the wave has every other key, and both need them all.
            words = k.bitcast(halves, "i32")
            others = k.bitcast(
                k.gather([k.shuffle_xor(words[at], 16, core.wave) for at in range(4)]), "f16"
            )
            return [
                k.interleave(
                    k.select_zero(group, halves, others), k.select_zero(group, others, halves)
                )
            ]

        def trip(first: Value, state: list[Value]) -> list[Value]:
            old_peak, old_total, *outputs = state
            chunks = fetch(k.binary("minui", first + keys, length - keys))
            k.barrier()
            scores = [zero] * (keys // core.size)
            for column, q_read in zip(columns, q_reads):
                k_reads = [
                    k_tile.read(line, column, below, span) for below in range(0, keys, core.size)
                ]
                for right, *lefts in zip(core.split(q_read), *map(core.split, k_reads)):
                    scores = [core.product(left, right, old) for left, old in zip(lefts, scores)]
            peak = k.binary(
                "maxnumf",
                old_peak,
                across_groups("maxnumf", across_lane("maxnumf", scores)) * scale,
            )
            shift = k.op(f"arith.negf {peak} : f32", "f32")
            weights = [k.math("exp2", k.fma(score, scale, shift)) for score in scores]
            decay = k.math("exp2", old_peak - peak)
            total = k.fma(old_total, decay, across_lane("addf", weights))
            outputs = [output * decay for output in outputs]
            own = group * core.factors if core.factors < core.depth else k.constant(0)
            for step, right in enumerate(
                factor for weight in weights for factor in as_factors(weight)
            ):
                column = own + step * core.depth
                lefts = [
                    v_tile.read(line, column, below, core.factors)
                    for below in range(0, head, core.size)
                ]
                outputs = [core.product(left, right, old) for left, old in zip(lefts, outputs)]
            k.barrier()
            fill(chunks)
            return [peak, total, *outputs]

        fill(fetch(k.constant(0)))
        initial = [k.constant(-1e30, "f32"), k.constant(0, "f32")] + [zero] * (head // core.size)
        _, total, *outputs = k.loop(0, length, keys, initial, trip)
        inverse = k.binary("divf", k.constant(1, "f32"), across_groups("addf", total))
        for number, output in enumerate(outputs):
            store_sums(core, output * inverse, out, query * head, group, number * core.size)
        return k
