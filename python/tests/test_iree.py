"""The real IREE, with wavelift behind it. No IREE runtime is at hand that could use the simulator,
so the tests take the code objects out of the module and make its launches themselves."""

import re
import struct
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("iree.compiler")

import wavelift
from wavelift.iree import compile_model, main

ROWS, WIDTHS = 32, [64, 96, 32, 48, 80, 16]


def flags(chip):
    return ["--iree-hal-target-device=hip", f"--iree-rocm-target={chip}"]


def perceptron(widths):
    """Layers of a product, a tanh and a softmax, which take two dispatches each."""
    shapes = [f"tensor<{ROWS}x{width}xf32>" for width in widths]
    weights = [f"tensor<{a}x{b}xf32>" for a, b in pairwise(widths)]
    layers = [
        f"""%e{n} = tensor.empty() : {out}
        %z{n} = linalg.fill ins(%zero : f32) outs(%e{n} : {out}) -> {out}
        %p{n} = linalg.matmul ins(%x{n}, %w{n} : {given}, {weight}) outs(%z{n} : {out}) -> {out}
        %t{n} = math.tanh %p{n} : {out}
        %x{n + 1} = linalg.softmax dimension(1) ins(%t{n} : {out}) outs(%e{n} : {out}) -> {out}
        """
        for n, (given, weight, out) in enumerate(zip(shapes, weights, shapes[1:]))
    ]
    parameters = "".join(f", %w{n}: {weight}" for n, weight in enumerate(weights))
    return f"""func.func @main(%x0: {shapes[0]}{parameters}) -> {shapes[-1]} {{
        %zero = arith.constant 0.0 : f32
        {"".join(layers)}
        return %x{len(weights)} : {shapes[-1]}
    }}"""


def code_objects(module):
    """The ELF files in a .vmfb. Each ends with its section headers."""
    for found in re.finditer(b"\x7fELF\x02\x01\x01\x40", module):
        start = found.start()
        (headers,), (count,) = (
            struct.unpack_from(*it)
            for it in [("<Q", module, start + 0x28), ("<H", module, start + 0x3C)]
        )
        yield module[start : start + headers + 64 * count]


def run(model, module, chip, inputs):
    """Makes the launches of a model of static shapes, as IREE's `stream` dialect lists them."""
    command = [Path(sys.executable).with_name("iree-compile"), model, *flags(chip)]
    text = subprocess.check_output([*command, "--compile-to=executable-targets"], text=True)
    device = wavelift.Device(f"sim:{chip}")
    programs = {name: it for it in map(device.load, code_objects(module)) for name in it.kernels}
    host = text[text.index("util.func public @main") :]
    number = r"%c(\d+)\w*"
    memory = {
        name: np.full(int(size), 0xFF, np.uint8)
        for name, size in re.findall(rf"(%\w+), %\w+ = stream.resource.alloca.*{{{number}}}", host)
    }
    for name, n in re.findall(r"(%\w+) = stream.tensor.import .* %arg(\d+) :", host):
        memory[name] = inputs[int(n)].reshape(-1).view(np.uint8)
    memory |= {inner: memory[outer] for outer, inner in re.findall(r"(%\w+) as (%\w+):", host)}
    launches = re.findall(r"stream.cmd.dispatch \S+::@(\w+)(.*?) {\n(.*?)\n *}", host, re.DOTALL)
    for kernel, constants, bindings in launches:
        export = re.search(
            rf"export public @{kernel} .*?hal.return (.*?):.*?\[(.*?)\]", text, re.DOTALL
        )
        grid, block = (
            [int(n) for n in re.findall(r"(?:^|%c|, )(\d+)", it)] for it in export.groups()
        )
        places = re.findall(rf"(%\w+)\[{number} for", bindings)
        arguments = [memory[name][int(offset) :] for name, offset in places]
        arguments += map(int, re.findall(number, constants))
        programs[kernel].launch(grid, block, *arguments, kernel=kernel)
    [result] = re.findall(r"stream.timepoint.await \S+ => (%\w+)", host)
    return memory[result].view(np.float32), len(launches)


@pytest.mark.parametrize(("chip", "widths"), [("gfx942", WIDTHS), ("gfx1100", WIDTHS[:3])])
def test_a_model_of_many_dispatches_is_right_and_llvm_generates_nothing(tmp_path, chip, widths):
    model, output, dump = tmp_path / "größe 1.mlir", tmp_path / "model.vmfb", tmp_path / "dump"
    model.write_text(perceptron(widths))
    to_dump = f"--iree-hal-dump-executable-intermediates-to={dump}"
    compiled = compile_model(model, output, [*flags(chip), to_dump], fallback=False)
    assert set(code_objects(output.read_bytes())) == {it.code_object for it in compiled.values()}
    assert not list(dump.glob("*.ll"))

    rng = np.random.default_rng(0)
    shapes = zip([ROWS, *widths], widths)
    values, *weights = inputs = [rng.normal(0, 4, shape).astype(np.float32) for shape in shapes]
    inputs[0] = values = values / 64
    for weight in weights:
        values = np.exp(np.tanh(values.astype(float) @ weight))
        values /= values.sum(1, keepdims=True)
    result, launches = run(model, output.read_bytes(), chip, inputs)
    assert launches >= 2 * len(weights)
    np.testing.assert_allclose(result.reshape(values.shape), values, 1e-3)


def test_a_refused_executable_goes_to_llvm(tmp_path, capfd):
    model, output = tmp_path / "model.mlir", tmp_path / "model.vmfb"
    model.write_text(perceptron(WIDTHS[:2]))
    # This asks for a kernel that only the first executable has.
    words = [str(model), *flags("gfx942"), "-o", str(output)]
    words += ["--wavelift", f"kernel=main_dispatch_0_matmul_{ROWS}x96x64_f32"]
    assert main([*words, "--no-fallback"]) == 1 and not output.exists()
    assert "error: there is no kernel" in capfd.readouterr().err
    assert main(words) == 0
    assert capfd.readouterr().err.count("warning: wavelift leaves `main_dispatch_1") == 1
    assert len(list(code_objects(output.read_bytes()))) == 2


def test_the_command_keeps_the_model_and_passes_errors_on(tmp_path):
    model = tmp_path / "model.mlir"
    model.write_text("func.func @main(")
    for output, cause in [(model, "is the model"), (tmp_path / "out.vmfb", "model.mlir:1:")]:
        command = [Path(sys.executable).with_name("wavelift-iree"), model, "-o", output]
        done = subprocess.run(
            command + flags("gfx942"), capture_output=True, text=True, check=False
        )
        assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr
    assert model.read_text() == "func.func @main("


def test_each_amd_device_is_served_and_other_variants_are_kept(tmp_path):
    model, output = tmp_path / "model.mlir", tmp_path / "model.vmfb"
    model.write_text(perceptron(WIDTHS[:2]))
    device = ["--iree-hal-target-device=amdgpu", "--iree-rocm-target=gfx1201"]
    compiled = compile_model(model, output, device, fallback=False)
    assert len(compiled) == 2
    assert all(it.code_object in output.read_bytes() for it in compiled.values())
    on_cpu = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx"]
    with pytest.warns(wavelift.Warning, match="no kernel for an AMD GPU"):
        assert compile_model(model, output, on_cpu) == {}
    assert b"vmvx" in output.read_bytes()
