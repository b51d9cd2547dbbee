"""`wavelift-iree`: `iree-compile`, with wavelift's code objects in the place of LLVM's.

IREE runs as far as its `executable-targets` phase, where each kernel is in the `llvm` dialect.
wavelift compiles those, and IREE finishes the module with the code objects attached.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from wavelift import _compiler
from wavelift._compiler import Compiled, Options
from wavelift._errors import CompileError, Warning, refusal
from wavelift._plug_in import check_options, check_release, warn_of_fallback

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["compile_model", "main"]

_TESTED_RELEASE = "3.13"
_PHASE = "executable-targets"
# The format after it depends on the device, `hip` or `amdgpu`. Only SPIR-V is no code object.
_CODE_OBJECTS = re.compile(r'#hal.executable.target<"rocm", "(?![^"]*spirv)')


def compile_model(
    model: str | os.PathLike[str],
    output: str | os.PathLike[str],
    flags: Sequence[str],
    *,
    fallback: bool = True,
    **options: Unpack[Options],
) -> dict[str, Compiled]:
    """Writes the `.vmfb` of a model, and gives the code of each executable's variant by its symbol.

    `flags` are `iree-compile`'s. An executable that wavelift refuses goes to LLVM with a warning,
    or without `fallback` raises `CompileError`. `options` are those of `wavelift.compile`.
    """
    from iree.compiler import ir, version

    check_release("IREE", version.VERSION, _TESTED_RELEASE)
    check_options(options)
    if any(flag.lstrip("-").startswith(("compile-to", "compile-from")) for flag in flags):
        message = "`--compile-to` and `--compile-from` are wavelift's to give"
        raise CompileError(refusal(message, "use `iree-compile` for a part of the pipeline"))
    if Path(model).exists() and Path(output).exists() and Path(model).samefile(output):
        raise CompileError(refusal(f"{output} is the model", "write to another name"))
    with tempfile.TemporaryDirectory() as folder, ir.Context() as context:
        # Bytecode, since a model's weights may be gigabytes.
        lowered = Path(folder, "lowered.mlirbc")
        _iree_compile(model, lowered, *flags, f"--compile-to={_PHASE}", "--emit-mlir-bytecode")
        module = ir.Module.parseFile(str(lowered), context)
        compiled = _replace_variants(module, Path(folder), fallback, options)
        attached = Path(folder, "attached.mlirbc")
        with attached.open("wb") as file:
            module.operation.write_bytecode(file)
        # If IREE fails, it removes its output, and an older module with it.
        finished = Path(folder, "finished.vmfb")
        _iree_compile(attached, finished, *flags, f"--compile-from={_PHASE}")
        with finished.open("rb") as source, _opened(output) as destination:
            shutil.copyfileobj(source, destination)
    return compiled


def _opened(output: str | os.PathLike[str]) -> BinaryIO:
    is_stream = os.fspath(output) == "-"
    return open(sys.stdout.fileno() if is_stream else output, "wb", closefd=not is_stream)


def _iree_compile(source: Any, output: Any, *flags: str) -> None:
    from iree.compiler.tools.binaries import find_tool

    command = [find_tool("iree-compile"), os.fspath(source), f"-o={output}", *flags]
    subprocess.run(command, check=True)


def _replace_variants(
    module: Any, folder: Path, fallback: bool, options: Options
) -> dict[str, Compiled]:
    jobs: dict[str, tuple[Any, Future[Compiled]]] = {}
    with ThreadPoolExecutor() as threads:
        for name, variant in _variants(module):
            text = f"hal.executable @e {{\n{variant.get_asm(use_local_scope=True)}\n}}"
            jobs[name] = variant, threads.submit(_compiler.compile, text, name=name, **options)
    if not jobs:
        remedy = "give `--iree-hal-target-device=hip --iree-rocm-target=CHIP`"
        warnings.warn(f"the model has no kernel for an AMD GPU; {remedy}", Warning, stacklevel=3)
    compiled = {}
    for number, (name, (variant, job)) in enumerate(jobs.items()):
        try:
            compiled[name] = job.result()
        except CompileError as error:
            if not fallback:
                raise
            warn_of_fallback(name, error)
        else:
            path = folder / f"{number}.hsaco"
            path.write_bytes(compiled[name].code_object)
            _attach(variant, path)
    return compiled


def _children(operation: Any, kind: str) -> list[Any]:
    return [it.operation for it in operation.regions[0].blocks[0] if it.operation.name == kind]


def _variants(module: Any) -> Iterator[tuple[str, Any]]:
    """Those that would go to LLVM's AMD back end. One that brings its own code has no module."""
    for executable in _children(module.operation, "hal.executable"):
        for variant in _children(executable, "hal.executable.variant"):
            is_for_amd = _CODE_OBJECTS.match(str(variant.attributes["target"]))
            if is_for_amd and _children(variant, "builtin.module"):
                names = (it.attributes["sym_name"].value for it in (executable, variant))
                yield "::".join(names), variant


def _attach(variant: Any, code_object: Path) -> None:
    """Makes a variant one that brings its own code."""
    from iree.compiler import ir

    path = ir.StringAttr.get(str(code_object))
    variant.attributes["objects"] = ir.Attribute.parse(
        f"[#hal.executable.object<{{path = {path}}}>]"
    )
    for inner in _children(variant, "builtin.module"):
        inner.erase()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="wavelift-iree",
        usage="%(prog)s MODEL -o OUT [--no-fallback] [--wavelift NAME=VALUE] [--iree-FLAG=VALUE ...]",
        description="Compiles a model as iree-compile does, with wavelift in the place of LLVM. "
        "Every other flag goes to iree-compile, and needs `=` before its value.",
        allow_abbrev=False,
    )
    parser.add_argument("model", metavar="MODEL", help="the MLIR, or - for standard input")
    parser.add_argument("-o", dest="output", metavar="OUT", required=True, help="the .vmfb, or -")
    parser.add_argument(
        "--no-fallback", action="store_true", help="fail, rather than leave a kernel to LLVM"
    )
    parser.add_argument(
        "--wavelift",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a flag of `wavelift compile`, such as conservative=true",
    )
    given, flags = parser.parse_known_args(arguments)
    options: dict[str, Any] = {}
    for option in given.wavelift:
        name, _, value = option.partition("=")
        options.setdefault(name, []).append(value or True)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", Warning)
            compiled = compile_model(
                given.model, given.output, flags, fallback=not given.no_fallback, **options
            )
    except ImportError as error:
        print(f"error: {error}; run `pip install iree-base-compiler`", file=sys.stderr)
        return 1
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except subprocess.CalledProcessError as error:
        return error.returncode  # IREE has said why.
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    for name, code in compiled.items():
        for remark in code.remarks:
            print(f"{remark.severity}: {name}: {remark.summary}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
