"""What the compiler has to say, and the exceptions that carry it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnostic:
    """An error, a warning or a remark. `str` gives it as the command line draws it."""

    severity: Literal["error", "warning", "remark"]
    message: str
    span: tuple[int, int] | None = None
    """The characters of the text that it is about: `text[span[0]:span[1]]`."""
    line: int | None = None
    column: int | None = None
    origin: str | None = None
    """The place in the front end's own source, if the text's debug information names one."""
    reason: str | None = None
    remedy: str | None = None
    rendered: str = ""

    def __str__(self) -> str:
        return self.rendered or f"{self.severity}: {self.summary}"

    @property
    def summary(self) -> str:
        """All of it on one line, without the text."""
        origin = f" (from {self.origin})" if self.origin else ""
        return "; ".join(filter(None, [self.message + origin, self.reason, self.remedy]))


class Error(Exception):
    """Something that wavelift refuses. `str` gives the rendered message."""

    _MOST_SHOWN = 20

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        shown, hidden = self.diagnostics[: self._MOST_SHOWN], self.diagnostics[self._MOST_SHOWN :]
        more = [f"... and {len(hidden)} more errors"] if hidden else []
        return "\n\n".join([*map(str, shown), *more])

    @property
    def span(self) -> tuple[int, int] | None:
        """That of the first diagnostic."""
        return self.diagnostics[0].span


class CompileError(Error):
    """The text, the target or an option is not valid, or a kernel cannot be compiled."""


class LaunchError(Error):
    """A device is missing, a launch does not fit its kernel, or the kernel has faulted."""


class Warning(UserWarning):
    """A plug-in has left a kernel to LLVM, or has met a release that it was not tested with."""


def refusal(message: str, remedy: str | None = None) -> list[Diagnostic]:
    """The diagnostics of an error that is about no place in a text."""
    return [Diagnostic("error", message, remedy=remedy)]
