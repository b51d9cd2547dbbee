"""A small writer of MLIR text for one `gpu.func`, and the case that goes with it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

BYTES = {"i8": 1, "f16": 2, "bf16": 2, "i32": 4, "f32": 4}
DTYPES = {"i8": np.int8, "f16": np.float16, "i32": np.int32, "f32": np.float32}


def vector(length: int, element: str) -> str:
    return f"vector<{length}x{element}>"


def encode(values: np.ndarray, element: str) -> np.ndarray:
    """The array as a case stores it. A bf16 is its 16 bits, rounded to the nearest even."""
    if element != "bf16":
        return values.astype(DTYPES[element])
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16).astype(np.uint16)


def rounded(values: np.ndarray, element: str) -> np.ndarray:
    """The values that `element` can hold, as float64."""
    stored = encode(values, element)
    if element == "bf16":
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float64)


@dataclass(frozen=True)
class Value:
    """An SSA value. Its operators emit `arith` operations; integers never wrap or go negative."""

    kernel: Kernel
    name: str
    type: str

    def __str__(self) -> str:
        return self.name

    @property
    def element(self) -> str:
        if "<" not in self.type:
            return self.type
        return self.type.split(",")[0].rstrip(">").split("x")[-1]

    @property
    def length(self) -> int:
        return int(self.type.removeprefix("vector<").split("x")[0])

    def _arithmetic(self, stem: str, other: Value | float, identity: int) -> Value:
        if other == identity:
            return self
        if self.element.startswith("i"):
            return self.kernel.binary(f"{stem}i", self, other, " overflow<nsw, nuw>")
        return self.kernel.binary(f"{stem}f", self, other)

    def __add__(self, other: Value | float) -> Value:
        return self._arithmetic("add", other, 0)

    def __sub__(self, other: Value | float) -> Value:
        return self._arithmetic("sub", other, 0)

    def __mul__(self, other: Value | float) -> Value:
        return self._arithmetic("mul", other, 1)

    def __floordiv__(self, other: int) -> Value:
        return self if other == 1 else self.kernel.binary("divui", self, other)

    def __mod__(self, other: int) -> Value:
        return self.kernel.binary("remui", self, other)

    def __xor__(self, other: Value | int) -> Value:
        return self.kernel.binary("xori", self, other)

    def __and__(self, other: Value | int) -> Value:
        return self.kernel.binary("andi", self, other)

    def __or__(self, other: Value | int) -> Value:
        return self.kernel.binary("ori", self, other)

    def __rshift__(self, other: int) -> Value:
        return self if other == 0 else self.kernel.binary("shrui", self, other)

    def __getitem__(self, at: int) -> Value:
        return self.kernel.op(
            f"vector.extract {self}[{at}] : {self.element} from {self.type}", self.element
        )


class Kernel:
    """Collects the operations, arguments and data of a kernel. Every memref is flat."""

    def __init__(self, name: str, threads: int, grid: int) -> None:
        self.name, self.threads, self.grid = name, threads, grid
        self._parameters: list[Value] = []
        self._workgroup: list[Value] = []
        self._arguments: list[dict[str, object]] = []
        self._arrays: dict[str, np.ndarray] = {}
        self._constants: dict[str, Value] = {}
        self._lines: list[str] = []
        self._known: list[dict[str, Value]] = [{}]
        self._count = 0

    # Arguments and memory

    def buffer(self, name: str, element: str, data: np.ndarray) -> Value:
        self._arrays[name] = encode(data, element).ravel()
        self._arguments.append(
            {"buffer": f"{name}.npy"} | ({"type": "bf16"} if element == "bf16" else {})
        )
        self._parameters.append(Value(self, f"%{name}", f"memref<{data.size}x{element}>"))
        return self._parameters[-1]

    def output(
        self, name: str, element: str, expected: np.ndarray, rtol: float = 0, atol: float = 0
    ) -> Value:
        memref = self.buffer(name, element, np.zeros_like(expected))
        self._arrays[f"{name}_expected"] = encode(expected, element).ravel()
        self._arguments[-1] |= {"expect": f"{name}_expected.npy", "rtol": rtol, "atol": atol}
        return memref

    def size(self, name: str, value: int) -> Value:
        """An `index` that is known only at run time."""
        self._arguments.append({"scalar": value, "type": "i32"})
        self._parameters.append(Value(self, f"%{name}", "i32"))
        return self.op(f"arith.index_castui %{name} : i32 to index", "index")

    def workgroup(self, name: str, length: int, element: str) -> Value:
        self._workgroup.append(
            Value(self, f"%{name}", f"memref<{length}x{element}, #gpu.address_space<workgroup>>")
        )
        return self._workgroup[-1]

    def fat_buffer(self, memref: Value) -> Value:
        fat = f"{memref.type[:-1]}, #amdgpu.address_space<fat_raw_buffer>>"
        return self.op(f"amdgpu.fat_raw_buffer_cast {memref} : {memref.type} to {fat}", fat)

    def load(self, memref: Value, at: Value, length: int = 1) -> Value:
        if length == 1:
            return self.op(
                f"memref.load {memref}[{at}] : {memref.type}", memref.element, pure=False
            )
        result = vector(length, memref.element)
        aligned = f"{{alignment = {min(16, length * BYTES[memref.element])}}}"
        return self.op(
            f"vector.load {memref}[{at}] {aligned} : {memref.type}, {result}", result, pure=False
        )

    def store(self, value: Value, memref: Value, at: Value) -> None:
        if value.type == value.element:
            self.line(f"memref.store {value}, {memref}[{at}] : {memref.type}")
        else:
            aligned = f"{{alignment = {min(16, value.length * BYTES[value.element])}}}"
            self.line(
                f"vector.store {value}, {memref}[{at}] {aligned} : {memref.type}, {value.type}"
            )

    def barrier(self) -> None:
        self.line("amdgpu.lds_barrier")

    # Operations

    def line(self, text: str) -> None:
        self._lines.append("  " * len(self._known) + text)

    def _fresh(self, result: str) -> Value:
        self._count += 1
        return Value(self, f"%{self._count}", result)

    def op(self, text: str, result: str, pure: bool = True) -> Value:
        """Emits an operation with one result. A pure one that is in scope already is used again."""
        for scope in self._known:
            if text in scope:
                return scope[text]
        value = self._fresh(result)
        self.line(f"{value} = {text}")
        if pure:
            self._known[-1][text] = value
        return value

    def constant(self, number: float, result: str = "index") -> Value:
        integer = Value(self, "", result).element.startswith("i")
        literal = str(int(number)) if integer else f"{number:.9e}"
        text = f"dense<{literal}> : {result}" if "<" in result else f"{literal} : {result}"
        if text not in self._constants:
            self._constants[text] = self._fresh(result)
        return self._constants[text]

    def like(self, operand: Value | float, model: Value) -> Value:
        """A number or a scalar, as a value of the type of `model`."""
        if not isinstance(operand, Value):
            return self.constant(operand, model.type)
        if operand.type == model.type:
            return operand
        return self.op(f"vector.broadcast {operand} : {operand.type} to {model.type}", model.type)

    def binary(self, name: str, left: Value, right: Value | float, flags: str = "") -> Value:
        return self.op(
            f"arith.{name} {left}, {self.like(right, left)}{flags} : {left.type}", left.type
        )

    def fma(self, left: Value, right: Value | float, addend: Value | float) -> Value:
        name = "math.fma" if left.type == left.element else "vector.fma"
        return self.op(
            f"{name} {left}, {self.like(right, left)}, {self.like(addend, left)} : {left.type}",
            left.type,
        )

    def math(self, name: str, operand: Value) -> Value:
        return self.op(f"math.{name} {operand} : {operand.type}", operand.type)

    def select_zero(self, test: Value, if_zero: Value, otherwise: Value) -> Value:
        zero = self.op(f"arith.cmpi eq, {test}, {self.like(0, test)} : {test.type}", "i1")
        return self.op(
            f"arith.select {zero}, {if_zero}, {otherwise} : {if_zero.type}", if_zero.type
        )

    def convert(self, name: str, operand: Value, element: str) -> Value:
        if operand.element == element:
            return operand
        result = element if operand.type == operand.element else vector(operand.length, element)
        return self.op(f"arith.{name} {operand} : {operand.type} to {result}", result)

    def bitcast(self, operand: Value, element: str) -> Value:
        result = vector(operand.length * BYTES[operand.element] // BYTES[element], element)
        return self.op(f"vector.bitcast {operand} : {operand.type} to {result}", result)

    def part(self, whole: Value, start: int, length: int) -> Value:
        """Some neighbouring elements of a vector. One element is a scalar."""
        if length == whole.length:
            return whole
        if length == 1:
            return whole[start]
        result = vector(length, whole.element)
        # Not `vector.extract_strided_slice`, which upstream's convert-gpu-to-rocdl leaves as it is.
        mask = list(range(start, start + length))
        return self.op(
            f"vector.shuffle {whole}, {whole} {mask} : {whole.type}, {whole.type}", result
        )

    def gather(self, scalars: Sequence[Value]) -> Value:
        result = vector(len(scalars), scalars[0].type)
        return self.op(f"vector.from_elements {', '.join(map(str, scalars))} : {result}", result)

    def interleave(self, even: Value, odd: Value) -> Value:
        result = vector(2 * even.length, even.element)
        return self.op(f"vector.interleave {even}, {odd} : {even.type} -> {result}", result)

    def thread(self) -> Value:
        return self.op("gpu.thread_id x", "index")

    def block(self) -> Value:
        return self.op("gpu.block_id x", "index")

    def shuffle_xor(self, operand: Value, mask: int, wave: int) -> Value:
        value, valid = self._fresh(operand.type), self._fresh("i1")
        lanes = f"{self.constant(mask, 'i32')}, {self.constant(wave, 'i32')}"
        self.line(f"{value}, {valid} = gpu.shuffle xor {operand}, {lanes} : {operand.type}")
        return value

    def wave_sum(self, operand: Value) -> Value:
        return self.op(
            f"gpu.subgroup_reduce add {operand} : ({operand.type}) -> {operand.type}", operand.type
        )

    # Control flow

    def loop(
        self,
        start: int,
        stop: Value | int,
        step: int,
        initial: Sequence[Value],
        body: Callable[[Value, list[Value]], Sequence[Value]],
    ) -> list[Value]:
        """An `scf.for`. `body` takes the counter and the carried values, and gives their next values."""
        counter = self._fresh("index")
        carried = [self._fresh(value.type) for value in initial]
        results = [self._fresh(value.type) for value in initial]
        types = ", ".join(value.type for value in initial)
        head = f"scf.for {counter} = {self.constant(start)} to {self.like(stop, counter)} step {self.constant(step)}"
        if initial:
            pairs = ", ".join(f"{inner} = {outer}" for inner, outer in zip(carried, initial))
            head = f"{', '.join(map(str, results))} = {head} iter_args({pairs}) -> ({types})"
        self.line(head + " {")
        self._known.append({})
        following = body(counter, carried)
        if initial:
            self.line(f"scf.yield {', '.join(map(str, following))} : {types}")
        self._known.pop()
        self.line("}")
        return results

    def store_if_zero(self, test: Value, value: Value, memref: Value, at: Value) -> None:
        zero = self.op(f"arith.cmpi eq, {test}, {self.like(0, test)} : {test.type}", "i1")
        self.line(f"scf.if {zero} {{")
        self._known.append({})
        self.store(value, memref, at)
        self._known.pop()
        self.line("}")

    # Output

    def text(self) -> str:
        def declare(values: list[Value]) -> str:
            return ", ".join(f"{value}: {value.type}" for value in values)

        body = [
            f"  {value} = arith.constant {text}" for text, value in self._constants.items()
        ] + self._lines
        lines = [
            "module attributes {gpu.container_module} {",
            "  gpu.module @kernels {",
            f"    gpu.func @{self.name}({declare(self._parameters)})",
            *([f"        workgroup({declare(self._workgroup)})"] if self._workgroup else []),
            f"        kernel attributes {{known_block_size = array<i32: {self.threads}, 1, 1>}} {{",
            *(f"    {line}" for line in body),
            "      gpu.return",
            "    }",
            "  }",
            "}",
        ]
        return "\n".join(lines) + "\n"

    def write(self, folder: Path, chips: Sequence[str], comment: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kernel.mlir").write_text(f"// {comment}\n{self.text()}")
        launch = {"kernel": self.name, "grid": [self.grid, 1, 1], "block": [self.threads, 1, 1]}
        case = launch | {"chips": list(chips), "args": self._arguments}
        (folder / "case.json").write_text(json.dumps(case, indent=1) + "\n")
        for name, array in self._arrays.items():
            np.save(folder / f"{name}.npy", array)
