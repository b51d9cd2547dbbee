"""Measures the error of each math function on the simulator, and prints the rows of docs/math.md.

    python3 tools/math_errors.py WAVELIFT [FUNCTION...]

WAVELIFT is the program. The reference for f64 is mpmath with 100 bits. For narrower types it is the
C library in f64, whose own error is too small to show.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BLOCK = 256


@dataclass
class Format:
    """A float type. bf16 is held in the high half of an f32."""

    name: str
    dtype: type
    mantissa: int
    bias: int
    samples: int

    def rounded(self, values: Array) -> Array:
        """Values of this type, near the given ones."""
        held: Array = values.astype(self.dtype)
        return self.from_bits(self.to_bits(held))

    def to_bits(self, values: Array) -> Array:
        """The integers that a buffer holds."""
        bits = values.view(f"u{values.itemsize}")
        return (bits >> 16).astype(np.uint16) if self.name == "bf16" else bits

    def from_bits(self, bits: Array) -> Array:
        """The floats that those integers are."""
        return (bits.astype(np.uint32) << 16 if self.name == "bf16" else bits).view(self.dtype)


FORMATS = [
    Format("f16", np.float16, 10, 15, 1 << 16),
    Format("bf16", np.float32, 7, 127, 1 << 16),
    Format("f32", np.float32, 23, 127, 1 << 18),
    Format("f64", np.float64, 52, 1023, 1 << 15),
]
PLAIN = "exp expm1 log log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
REFERENCES: dict[str, tuple[Callable[..., float], Callable[..., Any]]] = {
    **{name: (getattr(math, name), getattr(mp, name)) for name in PLAIN.split()},
    "exp2": (math.exp2, lambda x: mp.power(2, x)),
    "log2": (math.log2, lambda x: mp.log(x, 2)),
    "rsqrt": (lambda x: 1 / math.sqrt(x), lambda x: 1 / mp.sqrt(x)),
    "cbrt": (math.cbrt, lambda x: mp.sign(x) * mp.cbrt(abs(x))),
    "erf": (math.erf, lambda x: mp.erf(max(-40, min(x, 40)))),
    "erfc": (math.erfc, lambda x: mp.erfc(max(-40, min(x, 40)))),
    "atan2": (math.atan2, mp.atan2),
    "powf": (math.pow, mp.power),
}


def sample(form: Format, rng: np.random.Generator) -> Array:
    """Every 16-bit value; or equal shares of any bits, of small, usual and large numbers, and of
    numbers near 1 and near multiples of a quarter turn."""
    if form.mantissa < 16:
        return form.from_bits(np.arange(form.samples, dtype=np.uint16))
    n = form.samples // 8
    unit = [rng.uniform(-1, 1, n) for _ in range(6)]
    shares = [
        np.frombuffer(rng.bytes(n * np.dtype(form.dtype).itemsize), form.dtype),
        unit[0],
        unit[1] * 4,
        unit[2] * 30,
        unit[3] * form.bias * 1.06,
        unit[4] * 2.0 ** rng.uniform(-30, 40, n),
        1 + unit[5] * 2.0 ** rng.uniform(-form.mantissa, 0, n),
        np.floor(2.0 ** rng.uniform(0, 32, n)) * (math.pi / 2),
    ]
    return form.rounded(np.concatenate(shares))


def arguments(name: str, form: Format) -> list[Array]:
    """The arguments of one function. Most powers are chosen so as to be finite and not zero."""
    rng = np.random.default_rng(0)
    x = sample(form, rng)
    if name == "atan2":
        return [x, rng.permutation(x)]
    if name == "powf":
        exponent = rng.uniform(-form.bias - form.mantissa, form.bias + 1, len(x))
        y = exponent / np.log2(np.abs(x.astype(np.float64)))
        return [x, form.rounded(np.where(x < 0, np.round(y), y))]
    return [x]


def run(wavelift: str, name: str, form: Format, args: list[Array]) -> Array:
    """What the compiled function gives."""
    memref = f"memref<{form.samples}x{form.name}>"
    numbers = range(len(args))
    loads = "\n".join(f"%x{n} = memref.load %m{n}[%i] : {memref}" for n in numbers)
    source = f"""gpu.module @m {{
      gpu.func @k({", ".join(f"%m{n}: {memref}" for n in numbers)}) kernel {{
        %i = gpu.global_id x
        {loads}
        %y = math.{name} {", ".join(f"%x{n}" for n in numbers)} : {form.name}
        memref.store %y, %m0[%i] : {memref}
        gpu.return
      }}
    }}"""
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        for n in numbers:
            np.save(folder / f"{n}.npy", form.to_bits(args[n]))
        buffers = [{"buffer": f"{n}.npy"} for n in numbers]
        case = {"kernel": "k", "grid": [form.samples // BLOCK], "block": [BLOCK], "args": buffers}
        (folder / "case.json").write_text(json.dumps(case))
        (folder / "k.mlir").write_text(source)
        command = [wavelift, "run", str(folder / "k.mlir"), "--save", directory]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return form.from_bits(np.load(folder / "arg0.npy"))


def worst_error(wavelift: str, name: str, form: Format) -> float:
    """The largest error in ulp, among arguments whose result is a finite number."""
    quick, precise = REFERENCES[name]
    args = arguments(name, form)
    results = run(wavelift, name, form, args).tolist()
    largest = (2 - 2.0**-form.mantissa) * 2.0**form.bias
    worst = 0.0
    for got, *point in zip(results, *(arg.tolist() for arg in args), strict=True):
        try:
            want = quick(*point)
        except (ValueError, ArithmeticError):
            continue
        if abs(want) < largest and all(map(math.isfinite, point)):
            exact = precise(*map(mp.mpf, point)) if form.name == "f64" and want != 0 else want
            exponent = max(math.frexp(want)[1] - 1, 1 - form.bias) if want else 1 - form.bias
            error = float(abs(got - exact) / 2.0 ** (exponent - form.mantissa))
            worst = max(worst, math.inf if math.isnan(error) else error)
    return worst


def main() -> None:
    """Prints one row for each function."""
    wavelift, *names = sys.argv[1:]
    mp.mp.prec = 100
    np.seterr(all="ignore")
    for name in names or sorted(REFERENCES):
        errors = " | ".join(f"{worst_error(wavelift, name, form):.2f}" for form in FORMATS)
        print(f"| `{name}` | {errors} |", flush=True)


if __name__ == "__main__":
    main()
