"""A padded 3x3 convolution of NHWC halves as an implicit matrix product, with a bias and a ReLU."""

import numpy as np
import triton
import triton.language as tl

from programs import Rng, TritonLaunch

SIGNATURE = {
    "image": "*fp16",
    "filters": "*fp16",
    "bias": "*fp32",
    "out": "*fp16",
    "height": "i32",
    "width": "i32",
    "pixels": "i32",
    "stride": "i32",
}
CONSTANTS = {"CHANNELS": 32, "FILTERS": 32, "TILE": 64}
OPTIONS = {"num_warps": 4, "num_stages": 2}


@triton.jit
def conv2d(
    image: tl.tensor,
    filters: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    pixels: tl.tensor,
    stride: tl.tensor,
    CHANNELS: tl.constexpr,
    FILTERS: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    rows, columns = (height - 1) // stride + 1, (width - 1) // stride + 1
    pixel = tl.program_id(0) * TILE + tl.arange(0, TILE)
    batch, row, column = pixel // (rows * columns), pixel // columns % rows, pixel % columns
    channel, feature = tl.arange(0, CHANNELS), tl.arange(0, FILTERS)
    total = tl.zeros([TILE, FILTERS], tl.float32)
    for tap in range(9):
        y, x = row * stride + tap // 3 - 1, column * stride + tap % 3 - 1
        inside = (pixel < pixels) & (y >= 0) & (y < height) & (x >= 0) & (x < width)
        at = ((batch * height + y) * width + x) * CHANNELS
        patch = tl.load(image + at[:, None] + channel[None, :], mask=inside[:, None], other=0.0)
        weights = tl.load(
            filters + (tap * CHANNELS + channel[:, None]) * FILTERS + feature[None, :]
        )
        total = tl.dot(patch, weights, total)
    total = tl.maximum(total + tl.load(bias + feature)[None, :], 0.0)
    tl.store(out + pixel[:, None] * FILTERS + feature[None, :], total, mask=pixel[:, None] < pixels)


def launch(rng: Rng) -> TritonLaunch:
    image = rng.normal(size=(2, 13, 11, 32)).astype(np.float16)
    filters = rng.normal(0, 0.1, (3, 3, 32, 32)).astype(np.float16)
    bias = rng.normal(size=32).astype(np.float32)
    padded = np.pad(image.astype(float), ((0, 0), (1, 1), (1, 1), (0, 0)))
    taps = [padded[:, y : y + 13 : 2, x : x + 11 : 2] @ filters[y, x] for y, x in np.ndindex(3, 3)]
    want = np.maximum(np.sum(taps, 0) + bias, 0)
    args = {
        "image": image,
        "filters": filters,
        "bias": bias,
        "out": np.full(want.shape, -1, np.float16),
        "height": 13,
        "width": 11,
        "pixels": 84,
        "stride": 2,
    }
    return (2,), args, {"out": (want, 2**-10, 1e-5)}
