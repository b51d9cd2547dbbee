import numpy as np

from programs import Json, Rng

# Its last loop runs up to a million times, unless clang finds the closed form.
NEEDS_OPTIMISER = True


def case(rng: Rng, wave: int) -> Json:
    def signed(x: int, bits: int) -> int:
        half = 1 << bits - 1
        return (x + half) % (2 * half) - half

    def run(a: int, b: int) -> list[int]:
        x, y, n = signed(a, 32), signed(b, 32), a & 0xFFFFF
        product = (signed(a, 64) >> 30) * (signed(b, 64) >> 31)
        return [
            a * b >> 64,
            a * b % (b >> 3 | 1) + ((a * b + a) >> (a & 63)),
            (product != signed(product, 64)) + 2 * (x + y != signed(x + y, 32)),
            min(a + b, 2**64 - 1),
            max(-(2**31), min(x - y, 2**31 - 1)),
            int.from_bytes(a.to_bytes(8, "big"), "little") ^ int(f"{b % 2**32:032b}"[::-1], 2),
            64
            - (a >> 9).bit_length()
            + 100 * ((b & -b).bit_length() - 1)
            + 10000 * abs(signed(a, 16)),
            n * (n - 1) // 2 % 2**32,
        ]

    pairs = rng.integers(2**10, 2**64, (64, 2), np.uint64)
    want = np.array([[v % 2**64 for v in run(*pair)] for pair in pairs.tolist()], np.uint64)
    return {"grid": [1], "block": [64], "args": [{"buffer": pairs}, {"expect": want}]}
