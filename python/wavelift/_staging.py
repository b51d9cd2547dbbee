"""Lends the host's arrays to a device for one launch. Arrays that overlap here overlap there too."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from wavelift import _native
from wavelift._arguments import Array, layout
from wavelift._errors import LaunchError, refusal


@dataclass
class Window:
    """An argument that points into memory of the host."""

    memory: Array
    """All the bytes that the kernel may reach through it."""
    offset: int
    element: str
    shape: tuple[int, ...]
    alignment: int = 1
    """Its address on the device is the same as the host's, modulo this."""

    @property
    def start(self) -> int:
        return address_of(self.memory)


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def bytes_of(dense: Array) -> Array:
    return np.asarray(dense).reshape(-1).view(np.uint8)


@dataclass
class _Region:
    """Windows that overlap, by the index of their arguments, and their one buffer on the device."""

    start: int
    end: int
    windows: dict[int, Window] = field(default_factory=dict)

    def place(self, window: Window) -> slice:
        return slice(window.start - self.start, window.start - self.start + window.memory.size)

    def upload(self, device: _native.Device) -> None:
        self.start -= self.start % max(window.alignment for window in self.windows.values())
        self.before = np.zeros(self.end - self.start, np.uint8)
        for window in self.windows.values():
            self.before[self.place(window)] = window.memory
        self.buffer = device.upload(self.before.tobytes())

    def copy_back(self) -> list[int]:
        """Gives the arguments whose changes could not be written."""
        after = np.frombuffer(self.buffer.read(), np.uint8)
        # Only those, since another thread may be at work on the rest of an allocation.
        changed = after != self.before
        for window in self.windows.values():
            if window.memory.flags.writeable:
                place = self.place(window)
                np.copyto(window.memory, after[place], where=changed[place])
                changed[place] = False
        return [n for n, window in self.windows.items() if changed[self.place(window)].any()]


class Staged:
    """The host's arrays among the arguments of a launch, as buffers on the device."""

    def __init__(self, device: _native.Device, arrays: dict[int, Array | Window]) -> None:
        self._scattered: dict[int, tuple[Array, Array]] = {}
        self._regions: list[_Region] = []
        windows = {n: self._window(n, array, arrays) for n, array in arrays.items()}
        for n, window in sorted(windows.items(), key=lambda item: item[1].start):
            if not self._regions or window.start >= self._regions[-1].end:
                self._regions.append(_Region(window.start, window.start))
            region = self._regions[-1]
            region.end = max(region.end, window.start + window.memory.size)
            region.windows[n] = window
        self.buffers: dict[int, _native.Buffer] = {}
        for region in self._regions:
            region.upload(device)
            for n, window in region.windows.items():
                offset = region.place(window).start + window.offset
                self.buffers[n] = region.buffer.part(offset, window.element, window.shape)

    def _window(self, n: int, array: Array | Window, arrays: dict[int, Array | Window]) -> Window:
        if isinstance(array, Window):
            return array
        element, shape = layout(array.dtype, array.shape)
        if not array.flags.c_contiguous:
            for other, values in arrays.items():
                if (
                    other != n
                    and isinstance(values, np.ndarray)
                    and np.shares_memory(array, values)
                ):
                    message = f"argument {n} is not contiguous, and overlaps argument {other}"
                    raise LaunchError(refusal(message, "pass a copy of one of them"))
            dense = array.copy(order="C")
            dense.flags.writeable = array.flags.writeable
            self._scattered[n], array = (array, dense), dense
        return Window(bytes_of(array), 0, element, shape)

    def copy_back(self) -> None:
        lost = [n for region in self._regions for n in region.copy_back()]
        for array, dense in self._scattered.values():
            if array.flags.writeable:
                array[...] = dense
        if lost:
            message = f"the kernel has written to argument {lost[0]}, which is read-only"
            raise LaunchError(refusal(message, "pass a copy of that array"))
