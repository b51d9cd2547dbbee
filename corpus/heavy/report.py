"""Prints the benchmark's rows and means. Every ratio is ours over LLVM's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from statistics import geometric_mean

from .compare import Comparison
from .measure import Figures, Loop
from .subjects import CHIPS

# A figure for one build, or one for each of its kernels, by name.
Ratios = dict[str, float]
Side = Callable[[Comparison], Figures]
SIDES: dict[str, Side] = {"default": lambda each: each.default, "best": lambda each: each.best}


def matrix_loops(figures: Figures) -> dict[str, Loop]:
    return {kernel: loop for kernel, loop in figures.loops.items() if loop.matrix_bound}


def judged_loops(each: Comparison, figures: Figures) -> dict[str, Loop]:
    """Of a front end's loops, only those with products are sure to be the same on both sides."""
    loops = matrix_loops(figures) if each.subject.front else figures.loops
    name = str(each.subject)
    is_alone = len(each.default.loops.keys() | each.ours.loops.keys()) <= 1
    return {name if is_alone else f"{name} {kernel}": loop for kernel, loop in loops.items()}


def loop_ratios(each: Comparison, theirs: Figures) -> Ratios:
    """For equal work, since the two may unroll differently."""
    ours = judged_loops(each, each.ours)
    return {
        name: ours[name].cycles / ours[name].work / (loop.cycles / loop.work)
        for name, loop in judged_loops(each, theirs).items()
        if name in ours and ours[name].unit == loop.unit
    }


def distances(each: Comparison, figures: Figures) -> Ratios:
    """The cycles of each matrix loop, over what its products alone take."""
    loops = judged_loops(each, figures).items()
    return {name: loop.cycles / loop.matrix_bound for name, loop in loops if loop.matrix_bound}


def ratio(each: Comparison, ours: float | None, theirs: float | None) -> Ratios:
    return {str(each.subject): ours / theirs} if ours and theirs else {}


def executed(each: Comparison) -> Ratios:
    return ratio(each, each.ours.run.executed, each.default.run.executed)


def whole(each: Comparison, theirs: Figures) -> Ratios:
    return ratio(each, each.ours.run.cycles, theirs.run.cycles)


HEADING = f"""\
{"":38}{"hottest loop":>14}{"over bound":>14}{"whole kernel":>14}{"executed":>9}\
{"VGPRs":>10}{"waves":>12}{"scratch":>12}  ours is
{"":38}{"default":>8}{"best":>6}{"ours":>8}{"best":>6}{"default":>8}{"best":>6}{"default":>9}\
{"ours LLVM":>10}{"ours LLVM":>12}{"ours LLVM":>12}  limited by"""


def row(each: Comparison) -> str:
    """Of several kernels, it shows the worst."""

    def cell(ratios: Ratios, width: int) -> str:
        return f"{max(ratios.values()):{width}.2f}" if ratios else f"{'-':>{width}}"

    ours, default, best = each.ours, each.default, each.best
    return (
        f"{each.subject!s:38}"
        f"{cell(loop_ratios(each, default), 8)}{cell(loop_ratios(each, best), 6)}"
        f"{cell(distances(each, ours), 8)}{cell(distances(each, best), 6)}"
        f"{cell(whole(each, default), 8)}{cell(whole(each, best), 6)}{cell(executed(each), 9)}"
        f"{ours.vgprs:5}{default.vgprs:5}{ours.waves:7g}{default.waves:5g}"
        f"{ours.scratch:7}{default.scratch:5}  {'FAILS' if ours.run.complaint else ours.run.limit}"
    )


def mean(label: str, parts: Iterable[Ratios], worst: Callable[..., str] = max) -> None:
    if ratios := {name: value for part in parts for name, value in part.items()}:
        name, average = worst(ratios, key=ratios.get), geometric_mean(ratios.values())
        print(f"{label:46}{average:6.3f} over {len(ratios):3}; worst {ratios[name]:.2f}, {name}")


def heavy_means(every: Sequence[Comparison]) -> None:
    for name, side in SIDES.items():
        mean(f"hottest loop, over LLVM's {name}", (loop_ratios(it, side(it)) for it in every))
    for name, side in SIDES.items():
        mean(f"whole kernel, over LLVM's {name}", (whole(it, side(it)) for it in every))
    for name, side in SIDES.items():
        waves = (ratio(it, it.ours.waves, side(it).waves) for it in every)
        mean(f"occupancy, over LLVM's {name}", waves, worst=min)
    mean("executed instructions, over LLVM's default", map(executed, every))


def front_end_means(every: Sequence[Comparison]) -> None:
    for front in sorted({it.subject.front for it in every}):
        own = [it for it in every if it.subject.front == front]
        mean(f"executed instructions, {front}", map(executed, own))
    for chip in CHIPS:
        own = [it for it in every if it.subject.chip == chip]
        mean(f"matrix loops, {chip}", (loop_ratios(it, it.default) for it in own))
    for chip in CHIPS:
        own = [it for it in every if it.subject.chip == chip]
        mean(f"whole kernels, {chip}", (whole(it, it.default) for it in own))


def summary(every: Sequence[Comparison]) -> None:
    def names(holds: Callable[[Comparison], bool]) -> str:
        return ", ".join(str(it.subject) for it in every if holds(it)) or "none"

    def lacks_loop(it: Comparison) -> bool:
        either = judged_loops(it, it.default) | judged_loops(it, it.ours)
        return either.keys() != loop_ratios(it, it.default).keys()

    (front_end_means if every[0].subject.front else heavy_means)(every)
    mean("matrix loops over their bound, ours", (distances(it, it.ours) for it in every))
    mean("matrix loops over their bound, LLVM's best", (distances(it, it.best) for it in every))
    spilling = names(lambda it: it.ours.scratch > 0 and it.default.scratch == 0)
    print(f"scratch where LLVM has none: {spilling}")
    print(f"loops left out, since only one side has them: {names(lacks_loop)}")
    faulting = names(lambda it: bool(it.default.run.complaint or it.best.run.complaint))
    print(f"LLVM's code fails its case or the checker: {faulting}")
