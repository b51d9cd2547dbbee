"""Holds wavelift's code against LLVM's, for heavy kernels and for the output of front ends.

Ratios are ours over LLVM's, and means are geometric. Loops are timed by cycles.py, and whole
kernels by the simulator. The status is 1 if our code for anything is wrong or fails the checker.
"""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from . import make, report, subjects
from .compare import Comparison, NotCompiled, compare
from .subjects import Subject

TABLES = {"heavy": make.KERNELS, "held-out": make.HELD_OUT}
PARTS = [*TABLES, "front-ends"]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("wavelift", type=Path, metavar="WAVELIFT", help="the program, built from this checkout")
    add("work", type=Path, metavar="WORK", help="the folder that keeps LLVM's side between runs")
    add("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}; by default all")
    add("--only", action="append", metavar="TEXT", help="those with TEXT in their NAME/CHIP")
    add("--builds", type=Path, metavar="DIR", help="what front-ends/make.py --llvm has made")
    add("--no-run", action="store_true", help="only read the code, which is quick")
    add("--jobs", type=int, help="how many to measure at once")
    options = parser.parse_intermixed_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"no such part: {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if not options.wavelift.is_file():
        parser.error(f"{options.wavelift} is not a file")
    if options.builds and not options.builds.is_dir():
        parser.error(f"{options.builds} is not a folder")
    return options


def choose(part: str, options: argparse.Namespace) -> list[Subject]:
    def wanted(name: str) -> bool:
        return any(text in name for text in options.only or [""])

    if part in TABLES:
        return subjects.heavy(TABLES[part], wanted, options.work / "cases")
    builds = options.builds or options.work / "front-ends"
    if not options.builds:
        subjects.make_front_ends(wanted, builds)
    return subjects.front_ends(wanted, builds)


def show(chosen: list[Subject], options: argparse.Namespace) -> list[str]:
    """Prints the rows and means of one part, and gives its failures."""
    wavelift, runs = options.wavelift.resolve(), not options.no_run
    job = partial(compare, wavelift=wavelift, work=options.work, runs=runs)
    compared: list[Comparison] = []
    refused, failures = [], []
    print(report.HEADING)
    with ProcessPoolExecutor(options.jobs) as pool:
        for result in pool.map(job, chosen):
            if not isinstance(result, NotCompiled):
                print(report.row(result), flush=True)
                compared.append(result)
                if result.ours.run.complaint:
                    failures.append(f"{result.subject}: {result.ours.run.complaint}")
            elif result.is_excused:
                refused.append(result.subject)
            else:
                failures.append(f"{result.subject}: {result.message}")
    print()
    if compared:
        report.summary(compared)
    if refused:
        print(f"left out, since wavelift refuses them: {', '.join(map(str, refused))}")
    return failures


def main() -> None:
    options = parse()
    parts = {part: choose(part, options) for part in options.parts or PARTS}
    if not any(parts.values()):
        sys.exit("no kernel matches")
    print("Cycles are estimated, not measured on hardware. Ratios are ours over LLVM's.")
    failures = []
    for part, chosen in parts.items():
        if chosen:
            print(f"\n# {part}\n")
            failures += show(chosen, options)
    if failures:
        sys.exit("\n# failures\n\n" + "\n\n".join(failures))
    if not options.no_run:
        print("\nAll of our code gives its case's values and passes the checker.")


if __name__ == "__main__":
    main()
