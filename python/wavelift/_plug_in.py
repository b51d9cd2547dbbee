"""What the plug-ins for the front ends share."""

import contextlib
import functools
import hashlib
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wavelift import _compiler, _native
from wavelift._errors import CompileError, Warning


def check_release(front_end: str, found: str, tested: str) -> None:
    """`tested` has a major and a minor version."""
    if found.split(".")[:2] != tested.split("."):
        message = f"wavelift is tested with {front_end} {tested}, and this is {front_end} {found}"
        warnings.warn(message, Warning, stacklevel=3)


def check_options(options: Mapping[str, Any]) -> None:
    """A misspelt option would otherwise send every kernel to LLVM."""
    _compiler.native_compiler(_native.targets()[0], _compiler.flags(options))


def warn_of_fallback(kernel: str, error: CompileError) -> None:
    reason = error.diagnostics[0].summary
    warnings.warn(f"wavelift leaves `{kernel}` to LLVM: {reason}", Warning, stacklevel=2)


@functools.cache
def build_id() -> str:
    """Differs between two builds of the compiler, also of one version."""
    digest = hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()
    return f"wavelift-{_native.VERSION}-{digest}"


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Gives an attribute of a front end another value for a while."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
