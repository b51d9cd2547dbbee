import os
from pathlib import Path

import numpy as np
import pytest
from kernels import AXPY, storing

import wavelift


@pytest.fixture(params=["sim:gfx942", "sim:gfx1201", "opencl"])
def device(request):
    try:
        return wavelift.Device(request.param)
    except wavelift.LaunchError as error:
        pytest.skip(str(error))


def floats(*values):
    return np.array(values, np.float32)


def test_arrays_get_the_results(device):
    x, y = floats(1, 2, 3), floats(10, 20, 30)
    x.flags.writeable = False
    program = device.compile(AXPY)
    program.launch(1, 3, 2, x, y)
    assert y.tolist() == [12, 24, 36]
    program.launch([3], [1, 1], 0.5, y, y)
    assert y.tolist() == [18, 36, 54]


def test_buffers_stay_on_the_device(device):
    x, y, program = device.upload(floats(1, 2)), device.upload(floats(0, 0)), device.compile(AXPY)
    for _ in range(3):
        program.launch(1, 2, 1.0, x, y)
    y[1:].write(-1)
    assert y.download().tolist() == [3, -1]


def test_arrays_that_overlap_share_their_memory():
    text = """define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b) {
      %second = getelementptr i32, ptr addrspace(1) %a, i32 1
      store i32 7, ptr addrspace(1) %second
      %seen = load i32, ptr addrspace(1) %b
      store i32 %seen, ptr addrspace(1) %a
      ret void
    }"""
    values = np.zeros(3, np.int32)
    wavelift.compile(text, "gfx942").launch(1, 1, values[:2], values[1:])
    assert values.tolist() == [7, 7, 0]


def test_an_array_with_strides_is_passed_as_its_elements():
    table, axpy = np.ones((2, 3), np.float32), wavelift.compile(AXPY, "gfx942")
    axpy.launch(1, 2, 2, floats(5, 1, 3)[::-2], table[:, 1])
    assert table.tolist() == [[1, 7, 1], [1, 11, 1]]
    with pytest.raises(wavelift.LaunchError, match="overlaps argument 2"):
        axpy.launch(1, 2, 2, table[:, 0], table[0])


def test_a_write_to_a_read_only_array_is_an_error():
    y = np.frombuffer(bytes(4), np.float32)
    with pytest.raises(wavelift.LaunchError, match="argument 2, which is read-only"):
        wavelift.compile(AXPY, "gfx942").launch(1, 1, 2, floats(1), y)
    assert y[0] == 0


@pytest.mark.parametrize(
    ("ty", "value", "wanted"),
    [
        ("i1", True, np.uint8(1)),
        ("i8", -128, np.int8(-128)),
        ("i8", 255, np.uint8(255)),
        ("i64", 2**64 - 1, np.int64(-1)),
        ("i16", np.int16(-2), np.int16(-2)),
        ("half", 0.1, np.float16(0.1)),
        ("bfloat", 1.5, np.uint16(0x3FC0)),
        ("double", 3, np.float64(3)),
        ("<2 x i32>", wavelift.ByValue(np.array([1, 2], np.int32)), np.int64(2**33 + 1)),
        ("{ i32, i32 }", np.array([(1, 2)], "i4,i4")[0], np.int64(2**33 + 1)),
    ],
)
def test_a_number_takes_the_type_of_its_argument(ty, value, wanted):
    out = np.zeros(1, wanted.dtype)
    wavelift.compile(storing(ty), "gfx1100").launch(1, 1, value, out)
    assert out[0] == wanted


@pytest.mark.parametrize(
    ("ty", "value", "cause"),
    [
        ("i8", 256, "fits in 8 bits"),
        ("i32", 1.5, "give an integer"),
        ("i64", 2**200, "128 bits"),
        ("float", np.float64(1), "a scalar of the type f32"),
        ("bfloat", np.float16(1), "a scalar of the type bf16"),
        ("float", floats(1), "a scalar of the type f32"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(ty, value, cause):
    with pytest.raises(wavelift.LaunchError, match=f"(?s)argument 0.*{cause}"):
        wavelift.compile(storing(ty), "gfx942").launch(1, 1, value, np.zeros(8, np.uint8))


def test_other_mistakes_are_named():
    axpy, x = wavelift.compile(AXPY, "gfx942"), floats(1, 2)
    for grid, arguments, options, cause in [
        (1, (1, x.astype(float), x), {}, "convert it to f32"),
        (1, (1, x), {}, "one entry for each argument"),
        (2, (1, x, x.copy()), {}, "outside argument 1"),
        (-1, (1, x, x), {}, "is no grid"),
        (1, (1, x, x), {"kernel": "axpi"}, "it has axpy"),
        (1, (1, x, x), {"device": "sim:gfx1100"}, "built for gfx942"),
        (1, (1, x, x), {"stream": 0}, "upload"),
    ]:
        with pytest.raises(wavelift.LaunchError, match=cause):
            axpy.launch(grid, 2, *arguments, **options)
    for wrong, cause in [([1.0, 2.0], "cannot take a list"), (x.astype(">f4"), "byte order")]:
        with pytest.raises(TypeError, match=cause):
            axpy.launch(1, 2, 1, wrong, x)
    assert x.tolist() == [1, 2]
    fixed = AXPY.replace("kernel", "kernel attributes {known_grid_size = array<i32: 2, 1, 1>}")
    with pytest.raises(wavelift.LaunchError, match=r"a grid of \(2, 1, 1\)"):
        wavelift.compile(fixed, "gfx942").launch(1, 1, 1, x, x)


def test_the_simulator_reports_what_it_counted():
    program = wavelift.Device("sim:gfx942").load(wavelift.compile(AXPY, "gfx942").code_object)
    one, two = (program.launch(n, 64, 1, *np.ones((2, 128), np.float32)) for n in (1, 2))
    assert two.instructions == 2 * one.instructions
    assert one.estimated_cycles > one.instructions and one.estimated_limit


THROUGH_HIP = """
import ctypes, os, numpy as np, wavelift
from kernels import AXPY

hip, stream = ctypes.CDLL(os.environ["WAVELIFT_HIP_LIBRARY"]), ctypes.c_size_t()
hip.hipStreamCreate(ctypes.byref(stream))
device = wavelift.Device("hip")
program, x, y = device.compile(AXPY), np.float32([1, 2]), device.upload(np.float32([0, 10, 20]))

class Tensor:
    __cuda_array_interface__ = {"data": (y.address + 4, False), "shape": (2,), "typestr": "<f4"}

program.launch(1, 2, 1, x, device.buffer_at(y.address + 4, [2], np.float32))
program.launch(1, 2, 2, device.upload(x), Tensor(), stream=stream.value)
print(device.target, y.download())
"""


def test_hip_takes_device_pointers_and_a_stream(script, root):
    target = Path(os.environ.get("CARGO_TARGET_DIR", root / "target"))
    stand_in = target / "debug/deps/libwavelift_hip_stand_in.so"
    if not stand_in.exists():
        pytest.skip("`cargo test` builds the stand-in for HIP")
    printed = script(
        THROUGH_HIP,
        WAVELIFT_HIP_LIBRARY=str(stand_in),
        STAND_IN_DEVICES="gfx1100",
        PYTHONPATH=os.path.dirname(__file__),
    )
    assert printed == "gfx1100 [ 0. 13. 26.]\n"
