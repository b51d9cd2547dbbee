"""Measures the error of each math function on the simulator, and prints the rows of docs/math.md.

    python3 tools/math_errors.py WAVELIFT [FUNCTION...]

WAVELIFT is the program. The reference for f64 is mpmath. For narrower types it is the f64 function,
whose own error the same row shows to be too small to matter. For complex functions it is the C
library in `long double`, which must be wider than f64.
"""

import json
import math
import statistics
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
Real = Any
BLOCK = 256
LLVM_TYPES = {
    "int32": "i32",
    "float16": "half",
    "float32": "float",
    "float64": "double",
    "complex64": "<2 x float>",
    "complex128": "<2 x double>",
}


@dataclass
class Format:
    """A float type."""

    dtype: type
    mantissa: int
    bias: int
    samples: int


F16 = Format(np.float16, 10, 15, 1 << 16)
F32 = Format(np.float32, 23, 127, 1 << 18)
F64 = Format(np.float64, 52, 1023, 1 << 14)


def erfc(x: Real) -> Real:
    """erfc, without the time that mpmath takes where no float can show it."""
    return mp.erfc(max(-40, min(x, 40)))


def erfcx(x: Real) -> Real:
    """e^(x^2) erfc(x). Far out, two terms of its series are enough."""
    return (1 - 0.5 / x**2) / (x * mp.sqrt(mp.pi)) if x > 1e8 else mp.exp(x * x) * mp.erfc(x)


def erfcinv(y: Real) -> Real:
    """A root that is good to 15 digits, and one step of Newton's."""
    x = -statistics.NormalDist().inv_cdf(float(y / 2)) / mp.sqrt(2)
    return x + (mp.erfc(x) - y) * mp.exp(x * x) * mp.sqrt(mp.pi) / 2


def erfinv(x: Real) -> Real:
    """Near 0, where 1 - x loses digits, two terms of its series are enough."""
    if abs(x) < 1e-6:
        return mp.sqrt(mp.pi) / 2 * x * (1 + mp.pi / 12 * x * x)
    return mp.sign(x) * erfcinv(1 - abs(x))


def cbrt(x: Real) -> Real:
    """The real cube root."""
    return mp.sign(x) * mp.cbrt(abs(x))


PLAIN = "exp expm1 log log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
REFERENCES: dict[str, Callable[..., Real]] = {
    **{name: getattr(mp, name) for name in f"{PLAIN} atan2 sinpi cospi hypot".split()},
    "acospi": lambda x: mp.acos(x) / mp.pi,
    "asinpi": lambda x: mp.asin(x) / mp.pi,
    "atanpi": lambda x: mp.atan(x) / mp.pi,
    "atan2pi": lambda y, x: mp.atan2(y, x) / mp.pi,
    "tanpi": lambda x: mp.sinpi(x) / mp.cospi(x),
    "exp2": lambda x: mp.power(2, x),
    "exp10": lambda x: mp.power(10, x),
    "log2": lambda x: mp.log(x, 2),
    "pow": mp.power,
    "rootn": lambda x, n: mp.sign(x) * mp.power(abs(x), 1 / n),
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "cbrt": cbrt,
    "rcbrt": lambda x: 1 / cbrt(x),
    "rhypot": lambda x, y: 1 / mp.hypot(x, y),
    "len4": lambda *x: mp.norm(x),
    "rlen4": lambda *x: 1 / mp.norm(x),
    "erf": lambda x: mp.erf(max(-40, min(x, 40))),
    "erfc": erfc,
    "erfcx": erfcx,
    "erfinv": erfinv,
    "erfcinv": erfcinv,
    "ncdf": lambda x: erfc(-x / mp.sqrt(2)) / 2,
    "ncdfinv": lambda p: -mp.sqrt(2) * erfcinv(2 * p),
    "tgamma": mp.gamma,
    "lgamma": lambda x: mp.loggamma(x).real,
    "j0": lambda x: mp.besselj(0, x),
    "j1": lambda x: mp.besselj(1, x),
    "y0": lambda x: mp.bessely(0, x),
    "y1": lambda x: mp.bessely(1, x),
    "i0": lambda x: mp.besseli(0, x),
    "i1": lambda x: mp.besseli(1, x),
}
COMPLEX: dict[str, Callable[..., Any]] = {
    **{
        f"c{name}": getattr(np, name)
        for name in ["sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    **{
        f"ca{name}": getattr(np, f"arc{name}")
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
    "cdiv": np.divide,
}


def sample(form: Format, rng: np.random.Generator) -> Array:
    """Every 16-bit value; or equal shares of any bits, of small, usual and large numbers, and of
    numbers near 1 and near multiples of a quarter turn."""
    if form is F16:
        return np.arange(form.samples, dtype=np.uint16).view(form.dtype)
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
    return np.concatenate(shares).astype(form.dtype)


def arguments(name: str, form: Format) -> list[Array]:
    """The arguments of one function. Most powers are chosen so as to be finite and not zero."""
    rng = np.random.default_rng(0)
    x = sample(form, rng)
    if name in ("atan2", "atan2pi"):
        return [x, rng.permutation(x)]
    if "hypot" in name or "len4" in name:
        factors = rng.uniform(-2, 2, (1 if "hypot" in name else 3, len(x)))
        return [x, *(x * factors).astype(form.dtype)]
    if name == "rootn":
        return [x, (rng.uniform(-1, 1, len(x)) * 2 ** rng.uniform(1, 16, len(x))).astype(np.int32)]
    if name == "pow":
        exponent = rng.uniform(-form.bias - form.mantissa, form.bias + 1, len(x))
        y = exponent / np.log2(np.abs(x.astype(np.float64)))
        return [x, np.where(x < 0, np.round(y), y).astype(form.dtype)]
    return [x]


def source(name: str, args: list[Array]) -> str:
    """A kernel that replaces each element of its first buffer with the function's value."""
    types = dict(enumerate(LLVM_TYPES[arg.dtype.name] for arg in args))
    callee = f"{types[0]} @__ocml_{name}_f{8 * args[0].real.itemsize}"
    loads = "".join(
        f"""%p{n} = getelementptr {ty}, ptr addrspace(1) %m{n}, i64 %i
        %x{n} = load {ty}, ptr addrspace(1) %p{n}
        """
        for n, ty in types.items()
    )
    return f"""declare i64 @__ockl_get_global_id(i32)
    declare {callee}({", ".join(types.values())})
    define amdgpu_kernel void @k({", ".join(f"ptr addrspace(1) %m{n}" for n in types)}) {{
        %i = call i64 @__ockl_get_global_id(i32 0)
        {loads}
        %y = call {callee}({", ".join(f"{ty} %x{n}" for n, ty in types.items())})
        store {types[0]} %y, ptr addrspace(1) %p0
        ret void
    }}"""


def run(wavelift: str, name: str, args: list[Array]) -> Array:
    """What the compiled function gives."""
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        for n, arg in enumerate(args):
            np.save(folder / f"{n}.npy", arg.view(arg.real.dtype))
        buffers = [{"buffer": f"{n}.npy"} for n in range(len(args))]
        case = {"kernel": "k", "grid": [len(args[0]) // BLOCK], "block": [BLOCK], "args": buffers}
        (folder / "case.json").write_text(json.dumps(case))
        (folder / "k.ll").write_text(source(name, args))
        command = [
            wavelift,
            "run",
            str(folder / "k.ll"),
            "--device=sim:gfx942",
            "--save",
            directory,
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        result: Array = np.load(folder / "arg0.npy").view(args[0].dtype)
        return result


def exact(name: str, args: list[Array]) -> tuple[Array, Array]:
    """mpmath's values as the nearest f64 and what remains in ulp, or NaN where there is none."""
    nearest, rest = np.full((2, len(args[0])), math.nan)
    for i, point in enumerate(zip(*(arg.tolist() for arg in args), strict=True)):
        is_outside = name in ("y0", "y1") and point[0] < 0
        is_outside |= name == "rootn" and point[0] < 0 and point[1] % 2 == 0
        if is_outside or not all(map(math.isfinite, point)):
            continue
        try:
            value = REFERENCES[name](*map(mp.mpf, point))
        except (ValueError, ArithmeticError):
            continue
        if isinstance(value, mp.mpf) and abs(value) < sys.float_info.max:
            nearest[i] = float(value)
            rest[i] = float((value - nearest[i]) / math.ulp(nearest[i]))
    return nearest, rest


def height(name: str, x: Array) -> Array:
    """Where a function has zeros that it does not resolve, the size that its error is beside."""
    if name in ("j0", "j1", "y0", "y1"):
        return np.where(np.abs(x) > 0.5, np.abs(x) ** -0.5, 0)
    return np.where(x < -1, 1, 0) if name == "lgamma" else np.zeros_like(x)


def worst_error(wavelift: str, name: str, form: Format) -> float:
    """The largest error in ulp, among arguments whose result is a finite number."""
    args = arguments(name, form)
    wide = [arg if arg.dtype == np.int32 else arg.astype(np.float64) for arg in args]
    want, rest = exact(name, args) if form is F64 else (run(wavelift, name, wide), 0.0)
    size = np.maximum(np.maximum(np.abs(want), height(name, wide[0])), 2.0 ** (1 - form.bias))
    ulp = np.ldexp(1.0, np.frexp(size)[1] - 1 - form.mantissa)
    errors = np.abs((run(wavelift, name, args) - want) / ulp - rest * (np.spacing(abs(want)) / ulp))
    errors = errors[np.abs(want) < (2 - 2.0**-form.mantissa) * 2.0**form.bias]
    return float(np.where(np.isnan(errors), math.inf, errors).max())


def worst_complex_error(wavelift: str, name: str, form: Format) -> float:
    """The largest error of either part, in ulp of the larger one, where both are finite."""
    rng = np.random.default_rng(0)
    parts = [rng.permutation(np.tile(sample(form, rng), 2)) for _ in range(1 + (name == "cdiv"))]
    args = [both.view(np.result_type(form.dtype, np.complex64)) for both in parts]
    want = COMPLEX[name](*(arg.astype(np.clongdouble) for arg in args))
    miss = run(wavelift, name, args) - want
    size = np.maximum(abs(want.real), abs(want.imag)).astype(form.dtype)
    errors = np.maximum(abs(miss.real), abs(miss.imag)) / np.spacing(size)
    errors = errors[np.isfinite([size, *args]).all(axis=0)]
    return float(np.where(np.isnan(errors), math.inf, errors).max())


def main() -> None:
    """Prints one row for each function."""
    wavelift, *names = sys.argv[1:]
    mp.mp.prec = 120
    np.seterr(all="ignore")
    for name in names or sorted(REFERENCES) + sorted(COMPLEX):
        if name in COMPLEX:
            errors = [worst_complex_error(wavelift, name, form) for form in (F32, F64)]
        else:
            errors = [worst_error(wavelift, name, form) for form in (F16, F32, F64)]
        print(f"| `{name}` | {' | '.join(f'{error:.2f}' for error in errors)} |", flush=True)


if __name__ == "__main__":
    main()
