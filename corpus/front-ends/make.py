"""Compiles programs with their own front ends, without a GPU, into OUT/FRONT/NAME/CHIP.

Each build has the front end's LLVM IR as kernel.ll, and a case. Its folder is printed. One that is
up to date is left as it is.
"""

import argparse
import hashlib
import importlib
import shutil
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from makers import AT_O0, PROGRAMS, Build

HERE = Path(__file__).parent
FRONT_ENDS = ["clang", "iree", "tinygrad", "triton"]
CHIPS = ["gfx942", "gfx1100", "gfx1201"]
# There Triton copies straight into LDS, and reads it transposed.
FURTHER_CHIPS = {"triton": ["gfx950"]}


def names(front: str) -> list[str]:
    """The programs of a front end. Each of clang's is also built without optimisation."""
    stems = sorted(path.stem for path in (PROGRAMS / front).glob("[!_]*.py"))
    return stems + [stem + AT_O0 for stem in stems if front == "clang"]


def chosen(patterns: list[str], front: str) -> list[tuple[str, str]]:
    """The programs and chips that the patterns ask for. A chip may be any, if it is spelt out."""
    pairs, usual = [], CHIPS + FURTHER_CHIPS.get(front, [])
    for pattern in patterns:
        fronts, programs, chips = [*pattern.split("/"), "*", "*"][:3]
        matches = [chip for chip in usual if fnmatch(chip, chips)] or [chips]
        wanted = [name for name in names(front) if fnmatch(name, programs)]
        pairs += [(name, chip) for name in wanted for chip in matches if fnmatch(front, fronts)]
    return list(dict.fromkeys(pairs))


def fingerprint(build: Build) -> str:
    """Changes whenever something that the build is made from does."""
    folder = PROGRAMS / build.front
    files = [HERE / "requirements.txt", HERE / "makers/__init__.py"]
    files += [
        HERE / f"makers/{build.front}.py",
        *folder.glob("*.h"),
        *folder.glob(f"{build.stem}.*"),
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()


def make(build: Build) -> Path | None:
    """Gives the build's folder, or nothing if the program is not meant to be built so."""
    stamp, current = build.folder / "fingerprint", fingerprint(build)
    is_complete = not build.with_llvm or (build.folder / "llvm.hsaco").exists()
    if is_complete and stamp.exists() and stamp.read_text() == current:
        return build.folder
    maker = importlib.import_module(f"makers.{build.front}")
    program = importlib.import_module(f"programs.{build.front}.{build.stem}")
    is_too_slow = build.name.endswith(AT_O0) and getattr(program, "NEEDS_OPTIMISER", False)
    if is_too_slow or build.chip not in getattr(program, "CHIPS", [build.chip]):
        return None
    shutil.rmtree(build.folder, ignore_errors=True)
    build.folder.mkdir(parents=True)
    try:
        maker.make(program, build)
    except Exception as error:
        # Not every front end's errors can be sent to another process.
        raise RuntimeError(f"cannot make {build.folder}") from error
    stamp.write_text(current)
    return build.folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument(
        "patterns",
        nargs="*",
        default=["*"],
        metavar="FRONT[/NAME[/CHIP]]",
        help=f"what to make, with wildcards; by default every program for {', '.join(CHIPS)}, "
        "and Triton's for gfx950",
    )
    parser.add_argument(
        "--llvm", action="store_true", help="also write LLVM's llvm.hsaco, and times.json"
    )
    parser.add_argument("--jobs", type=int, help="how many to make at once")
    options = parser.parse_intermixed_args()
    for pattern in options.patterns:
        if not any(chosen([pattern], front) for front in FRONT_ENDS):
            parser.error(f"no program matches {pattern}")
    for front in FRONT_ENDS:
        builds = [
            Build(front, name, chip, options.out.resolve() / front / name / chip, options.llvm)
            for name, chip in chosen(options.patterns, front)
        ]
        # Each front end brings its own LLVM, so no two share a process.
        with ProcessPoolExecutor(options.jobs) as pool:
            for folder in filter(None, pool.map(make, builds)):
                print(folder, flush=True)


if __name__ == "__main__":
    main()
