#!/usr/bin/env python3
"""Estimates the cycles of a trip of each kernel's hottest loop: cycles.py FILE.hsaco CHIP [--all] [--trace]

It needs only `llvm-objdump-22` (or $LLVM_OBJDUMP), so it reads any compiler's code. Import `analyse` to use it.
The hottest loop is the innermost one with the most matrix instructions, or else the longest. The assumptions:

- One wave has a compute unit to itself and issues in order. Waves have 64 lanes on gfx9, and 32 later.
- A trip takes no branch that it can avoid, so it runs every conditional arm. A taken branch costs 16 cycles more.
- An instruction issues in 4 cycles on gfx9. On RDNA it, or a dual-issue pair, issues in 1; a vector result is ready
  after 5, a transcendental's after 10 and a scalar one after 2. `s_nop N` is N + 1 issues. `va_vdst(0)` waits for
  every result, and other hints are free.
- 32-bit multiplies, transcendentals (in their own pipe on RDNA) and f64 before gfx90a or on RDNA run at quarter rate.
- A matrix instruction holds its pipe for its multiply-adds over the chip's peak rate. Its sums can feed the next
  product at once, and anything else 12 cycles later (4 on RDNA). Vector instructions overlap an MFMA, except packed
  f32 and dot products. None overlaps a WMMA. Sparse and scaled products are timed only roughly.
- LDS moves 128 bytes a cycle and memory 64. An access completes a fixed latency after that, in order within its
  counter, and only a wait stalls for it. Scratch is memory; before gfx940 it may also count as bytes loaded.
- Barriers take one issue. There are no caches, bank conflicts, full queues or instruction fetches.

Other waves hide stalls, but not work. So the time on hardware should lie between `cycles` and `bound`, the load on
the busiest arithmetic pipe. Neither has been compared with a GPU: use them to compare two builds of one kernel.
On the arithmetic of three MFMA GEMM loops it is within a cycle of llvm-mca 22; on five others, 0.52 to 1.11 of it.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

CLASSES = {  # The first pattern that matches an instruction gives its class.
    "matrix": r"v_(mfma|smfmac|wmma|swmmac)",
    "move": r"v_(accvgpr|(pk_)?mov_b\d+(_e\d+)? |dual_mov.*:: v_dual_mov)",
    "nop": r"[sv]_nop",
    "valu": r"v_",
    "lds": r"ds_",
    "scratch": r"scratch_",
    "vmem": r"(global|flat|t?buffer|image)_",
    "hint": r"s_(delay_alu|wait_alu|waitcnt_depctr|clause)",
    "wait": r"s_wait",
    "salu": r"",
}
TRANSCENDENTAL = re.compile(r"v_(s_)?(exp|log|rcp|rsq|sqrt|sin|cos)_")
WIDE_MULTIPLY = re.compile(r"v_(mul_(lo|hi)_[iu]32|mad_(co_)?[iu]64)")
WARM_TRIPS, TIMED_TRIPS, BRANCH_CYCLES, SCALAR_LATENCY = 4, 8, 16, 64


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str
    name: str
    kind: str
    target: int | None


@dataclass(frozen=True)
class Loop:
    """One trip of a loop. `work` is in `unit`s; divide by it to compare loops that are unrolled differently."""

    kernel: str
    body: list[Instruction]
    counts: Counter[str]
    cycles: float
    matrix_bound: int
    bound: int
    work: int
    unit: str
    stalls: list[float]  # before each instruction of `body`, or in it for a wait


def disassemble(path: Path | str, chip: str) -> dict[str, list[Instruction]]:
    command = [os.environ.get("LLVM_OBJDUMP", "llvm-objdump-22"), "-d", f"--mcpu={chip}", str(path)]
    functions: dict[str, list[Instruction]] = {}
    code: list[Instruction] = []
    for line in subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.splitlines():
        if label := re.match(r"[0-9a-f]+ <(.+)>:", line):
            code = functions[label[1]] = []
        elif found := re.match(r"\s+((\w+).*?)\s*// ([0-9A-F]+): [0-9A-F]{4}([0-9A-F]{4})", line):
            text, name, address, words = (
                found[1],
                found[2],
                int(found[3], 16),
                (int(found[4], 16) ^ 0x8000) - 0x8000,
            )
            kind = next(kind for kind, pattern in CLASSES.items() if re.match(pattern, text))
            target = address + 4 + 4 * words if re.match(r"s_c?branch", name) else None
            code.append(Instruction(address, text, name, kind, target))
    return functions


def trip_through(span: list[Instruction]) -> list[Instruction]:
    """The path from the first instruction to the last that falls through wherever it can, or none."""
    onward: dict[int, Instruction | None] = {span[-1].address: None}
    by_address = {each.address: each for each in span}
    for this, following in reversed(list(pairwise(span))):
        if this.name not in ("s_branch", "s_endpgm", "s_setpc_b64") and following.address in onward:
            onward[this.address] = following
        elif this.target is not None and this.target in onward:
            onward[this.address] = by_address[this.target]
    path = [span[0]] if span[0].address in onward else []
    while path and (step := onward[path[-1].address]):
        path.append(step)
    return path


def innermost_loops(code: list[Instruction]) -> list[list[Instruction]]:
    """One trip of each innermost loop, the hottest first."""
    index = {each.address: at for at, each in enumerate(code)}
    trips: dict[int, list[Instruction]] = {}
    for at, each in enumerate(code):
        if each.target is None or index.get(each.target, at + 1) > at:
            continue
        if trip := trip_through(code[index[each.target] : at + 1]):
            trips[each.target] = trip
    ends = {start: trip[-1].address for start, trip in trips.items()}
    inner = [
        trips[s]
        for s, end in ends.items()
        if not any(s < other and ends[other] <= end for other in ends)
    ]
    return sorted(
        inner,
        key=lambda trip: (sum(each.kind == "matrix" for each in trip), len(trip)),
        reverse=True,
    )


def registers(text: str) -> list[str]:
    found = re.findall(r"\b([vas])(?:(\d+)\b|\[(\d+):(\d+)\])", text)
    return [
        f"{file}{n}"
        for file, one, low, high in found
        for n in range(int(one or low), int(one or high) + 1)
    ]


def lane_bytes(name: str) -> int:
    """How many bytes an access moves for each lane."""
    if dwords := re.search(r"dword(?:x(\d+))?", name):
        return 4 * int(dwords[1] or 1)
    if bits := re.search(r"_[biuf](8|16|32|64|96|128)(_|$)", name):
        return int(bits[1]) // 8 * (2 if re.search(r"(read|write|_)2", name) else 1)
    return 1 if "byte" in name else 2 if "short" in name else 4


def matrix_cycles(instruction: Instruction, chip: str) -> int:
    ((*sizes, element),) = re.findall(r"(\d+)x(\d+)x(\d+)(?:_\d+b)?_?(\w+)", instruction.name)
    m, n, k = map(int, sizes)
    narrow = 4 if element.startswith("iu4") else 2 if re.match(r"(iu?|fp|bf|f)8", element) else 1
    if not chip.startswith("gfx9"):
        return (
            m * n * k // (256 * narrow if chip.startswith("gfx12") else 256 if narrow == 4 else 128)
        )
    blocks = max(
        1,
        len(registers(instruction.text.split(",")[0]))
        * 64
        // (m * n * (2 if "f64" in element else 1)),
    )
    if chip in ("gfx908", "gfx90a"):
        rate = 64 if element == "bf16" else 128
    else:  # The shapes of gfx950, and sparse ones, are deeper and take no longer.
        rate = max(256 * narrow, m * k)
    return (
        m * n * k * blocks // {"f32": 32, "f64": 32, "xf32": 128}.get(element.split("_")[0], rate)
    )


def counter_of(instruction: Instruction, chip: str) -> str:
    """The counter that an access increments, by the name that waits give it."""
    gfx12 = chip.startswith("gfx12")
    if instruction.kind in ("lds", "salu"):
        return "lgkm" if not gfx12 else "ds" if instruction.kind == "lds" else "km"
    returns = re.search(r"load|sample|atomic.*(glc|RETURN)", instruction.text) or chip.startswith(
        "gfx9"
    )
    return ("load" if gfx12 else "vm") if returns else ("store" if gfx12 else "vs")


def waits_of(instruction: Instruction) -> list[tuple[str, int]]:
    if instruction.name == "s_waitcnt":
        return [
            (counter, int(count))
            for counter, count in re.findall(r"(\w+)cnt\((\d+)\)", instruction.text)
        ]
    counters, count = (
        re.findall(r"_([a-z]+)cnt", instruction.name[6:]),
        int(instruction.text.split()[-1], 0),
    )
    return list(zip(counters, divmod(count, 256) if len(counters) == 2 else [count]))


def simulate(
    kernel: str, body: list[Instruction], chip: str, lds_latency: int, memory_latency: int
) -> Loop:
    rdna = not chip.startswith("gfx9")
    issue, lanes, slow_f64 = (1, 32, True) if rdna else (4, 64, chip < "gfx90a")
    now = warm = 0
    free, busy, ready = (
        Counter[str](),
        Counter[str](),
        Counter[str](),
    )  # by pipe, by pipe, and by register
    pending: dict[str, list[int]] = defaultdict(list)
    stalls = [0.0] * len(body)
    for trip in range(WARM_TRIPS + TIMED_TRIPS):
        warm = now if trip == WARM_TRIPS else warm
        busy.clear()
        for at, each in enumerate(body):
            written = [
                name for half in each.text.split("::") for name in registers(half.split(",")[0])
            ]
            needed = [
                ready[name]
                for name in registers(each.text)
                if each.kind != "matrix" or name not in written
            ]
            start, cost, pipe, hold, latency = max([now, *needed]), issue, "", 0, 0
            if each.kind == "matrix":
                pipe, hold = "valu" if rdna else "matrix", matrix_cycles(each, chip)
                latency = hold + (4 if rdna else 12)
            elif TRANSCENDENTAL.match(each.name):
                pipe, hold, latency = ("transcendental", 4, 10) if rdna else ("valu", 16, 16)
            elif each.kind in ("valu", "move"):
                slow = WIDE_MULTIPLY.match(each.name) or (slow_f64 and "f64" in each.name)
                pipe, hold = "valu", issue * (4 if slow else 1)
                latency = hold + (4 if rdna else 0)
                start = (
                    max(start, free["matrix"])
                    if re.match(r"v_(pk_\w+_f32|dot)", each.name)
                    else start
                )
            elif each.kind in ("lds", "vmem", "scratch"):
                port, width, delay = (
                    ("lds", 128, lds_latency)
                    if each.kind == "lds"
                    else ("memory", 64, memory_latency)
                )
                free[port] = max(free[port], start) + -(-lane_bytes(each.name) * lanes // width)
                pending[counter_of(each, chip)].append(free[port] + delay)
            elif re.match(r"s_(buffer_)?load", each.name):
                pending[counter_of(each, chip)].append(start + SCALAR_LATENCY)
            elif each.kind == "wait":
                for counter, count in waits_of(each):
                    done = max(0, len(pending[counter]) - count)
                    start = max([start, *pending[counter][:done]])
                    del pending[counter][:done]
            elif "va_vdst(0)" in each.text:
                start, cost = max([start, *ready.values()]), 0
            elif each.name == "s_nop":
                cost = issue * (int(each.text.split()[1], 0) + 1)
            elif each.target is not None and body[(at + 1) % len(body)].address == each.target:
                cost += BRANCH_CYCLES
            else:
                cost, latency = (
                    (0, 0) if each.kind == "hint" else (issue, 0 if "cmp" in each.name else 2)
                )
            start = max(start, free[pipe])
            free[pipe], busy[pipe] = start + hold, busy[pipe] + hold
            for name in written if latency else []:
                ready[name] = start + latency
            stalls[at] += (start - now) / TIMED_TRIPS if trip >= WARM_TRIPS else 0
            now = start + cost

    counts, cycles = Counter(each.kind for each in body), (now - warm) / TIMED_TRIPS
    loads = [each for each in body if re.search("load|read", each.name)]
    vmem, lds = (
        sum(lane_bytes(each.name) for each in loads if each.kind == kind)
        for kind in ("vmem", "lds")
    )
    matrix = sum(matrix_cycles(each, chip) for each in body if each.kind == "matrix")
    measures = {"matrix instructions": counts["matrix"], "bytes loaded": vmem, "LDS bytes": lds}
    unit, work = next(((unit, work) for unit, work in measures.items() if work), ("trips", 1))
    return Loop(kernel, body, counts, cycles, matrix, max(busy.values()), work, unit, stalls)


def analyse(
    path: Path | str,
    chip: str,
    every: bool = False,
    lds_latency: int = 64,
    memory_latency: int = 500,
) -> list[Loop]:
    """The hottest loop of each kernel that has one, or with `every` all innermost loops. Bytes are one lane's."""
    loops = {
        kernel: innermost_loops(code)[: None if every else 1]
        for kernel, code in disassemble(path, chip).items()
    }
    return [
        simulate(kernel, body, chip, lds_latency, memory_latency)
        for kernel in loops
        for body in loops[kernel]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("chip")
    parser.add_argument(
        "--all", action="store_true", help="every innermost loop, the hottest first"
    )
    parser.add_argument(
        "--trace", action="store_true", help="list the loop, with the stall at each instruction"
    )
    arguments = parser.parse_args()
    for loop in analyse(arguments.file, arguments.chip, arguments.all):
        print(
            f"{loop.kernel} at {loop.body[0].address:#x}: {loop.cycles:.0f} cycles for {loop.work} {loop.unit}"
        )
        print(f"  lower bounds: matrix pipe {loop.matrix_bound}, busiest pipe {loop.bound}")
        print(
            "  " + ", ".join(f"{loop.counts[kind]} {kind}" for kind in CLASSES if loop.counts[kind])
        )
        for each, stall in zip(loop.body, loop.stalls) if arguments.trace else []:
            print(f"{round(stall) or '':>6}  {each.text}")


if __name__ == "__main__":
    main()
