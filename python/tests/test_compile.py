import os
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from kernels import AXPY, storing

import wavelift


def test_the_result_describes_its_kernel():
    compiled = wavelift.compile(storing("i16"), target="gfx942")
    assert compiled.code_object.startswith(b"\x7fELF")
    assert "global_store_short" in compiled.assembly
    kernel = compiled.kernel
    assert (kernel.name, kernel.scratch_bytes, kernel.occupancy) == ("store", 0, 8)
    assert re.search(rf"\.vgpr_count: +{kernel.vgprs}\n", compiled.assembly)
    assert kernel.arguments == ((0, 2, "by_value", "i16"), (8, 8, "global_buffer", "ptr"))
    assert pickle.loads(pickle.dumps(compiled)) == compiled


def test_a_descriptor_has_a_place_for_each_field():
    arguments = wavelift.compile(AXPY, "gfx1100").kernel.arguments
    explicit = [it.type for it in arguments if not it.kind.startswith("hidden_")]
    assert explicit == ["f32"] + ["memref<?xf32>"] * 10
    assert {it.type for it in arguments[11:]} == {None}


def test_text_bytes_and_files_give_the_same_code(tmp_path):
    path = tmp_path / "kernel.mlir"
    path.write_bytes(AXPY.replace("\n", "\r\n").encode("utf-8-sig"))
    sources = [AXPY, AXPY.encode(), path, path.read_bytes().decode()]
    assert len({wavelift.compile(it, "gfx1201").code_object for it in sources}) == 1


def test_a_text_may_name_its_chip():
    named = 'target triple = "amdgpu11.00-amd-amdhsa"\n' + storing("i32")
    assert wavelift.compile(named).target == "gfx1100"
    with pytest.raises(wavelift.CompileError, match="names no chip"):
        wavelift.compile(storing("i32"))


def test_an_error_has_its_message_and_its_span():
    text = "// größe\n" + AXPY.replace("arith.addf", "arith.adf")
    with pytest.raises(wavelift.CompileError) as raised:
        wavelift.compile(text, "gfx942", name="axpy.mlir")
    error = pickle.loads(pickle.dumps(raised.value))
    assert text[slice(*error.span)] == "arith.adf"
    assert (error.diagnostics[0].line, error.diagnostics[0].column) == (7, 10)
    assert "axpy.mlir:7:10" in str(error) and "^^^^^^^^^" in str(error)


@pytest.mark.parametrize(
    ("text", "target", "options", "cause"),
    [
        (AXPY, "gfx924", {}, "did you mean"),
        (AXPY, "gfx942", {"atomic": "relaxed"}, "there is no option `atomic`"),
        (AXPY, "gfx942", {"atomics": "weak"}, "device, system, relaxed"),
        (AXPY, "gfx942", {"kernel": "saxpy"}, "there is no kernel `saxpy`"),
        (AXPY.encode("utf-16"), "gfx942", {}, "UTF-16"),
        (b"BC\xc0\xde", "gfx942", {}, "llvm-dis"),
        ("\udcff", "gfx942", {}, "not valid UTF-8"),
    ],
)
def test_mistakes_are_named(text, target, options, cause):
    with pytest.raises(wavelift.CompileError, match=cause):
        wavelift.compile(text, target, **options)


def test_options_take_effect(root):
    assert "v_fma" not in wavelift.compile(AXPY, "gfx942").assembly
    assert "v_fma" in wavelift.compile(AXPY, "gfx942", fp_contract="fast").assembly
    path = root / "corpus/core/scatter_add_f32/kernel.mlir"
    [remark] = wavelift.compile(
        path, "gfx90a", explain=True, disable_pass=["hoist", "pack"]
    ).remarks
    assert remark.severity == "remark" and "compare-and-swap" in remark.message


def test_importing_imports_no_front_end(script):
    program = "import sys, wavelift; print(*sys.modules)"
    assert not {"triton", "tinygrad", "iree", "numpy"} & set(script(program).split())


def test_compiling_lets_other_threads_run():
    go, seen = threading.Event(), []
    other = threading.Thread(target=lambda: seen.append(go.wait()))
    other.start()
    interval = sys.getswitchinterval()
    # So this thread keeps the lock until it gives it up.
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(wavelift.compile(AXPY, "gfx942") and seen for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_many_threads_with_small_stacks_get_the_same_code(root):
    paths = sorted(root.glob("corpus/core/*/kernel.mlir"))
    alone = [wavelift.compile(path, "gfx1100") for path in paths]
    before = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(16) as threads:
            together = list(threads.map(lambda it: wavelift.compile(it, "gfx1100"), paths * 4))
    finally:
        threading.stack_size(before)
    assert len(paths) > 20 and together == alone * 4


GROWTH = """
import contextlib, resource, sys, wavelift

def peak_after(numbers):
    for n in numbers:
        # Each text is new, and one in ten is refused.
        body = f"store i32 {n}, ptr addrspace(1) %p{n}" if n % 10 else "wrong"
        text = f"define amdgpu_kernel void @k{n}(ptr addrspace(1) %p{n}) {{ {body} ret void }}"
        with contextlib.suppress(wavelift.CompileError):
            assert wavelift.compile(text, "gfx942").kernel.name == f"k{n}"
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

first = peak_after(range(1000))
print(peak_after(range(1000, 1000 + COUNT)) - first)
"""


def test_memory_does_not_grow(script):
    count = int(os.environ.get("WAVELIFT_COMPILES", "20000"))
    kibibytes = int(script(GROWTH.replace("COUNT", str(count))))
    # One block that each compilation lost would take 16 bytes or more.
    assert kibibytes < 256


def test_the_package_has_the_command(root):
    command = os.path.join(os.path.dirname(sys.executable), "wavelift")

    def run(*words):
        return subprocess.run([command, *words], capture_output=True, cwd=root, check=False)

    example = "examples/sum_and_max/kernel.mlir"
    wanted = wavelift.compile(root / example, "gfx942").code_object
    assert run("compile", example, "--target=gfx942").stdout == wanted
    # This starts the command again for each driver.
    assert "cannot start" not in (listing := run("devices").stdout.decode())
    assert "\nhip" in listing and "Traceback" not in listing
    assert run("--version").stdout.decode().split() == ["wavelift", wavelift.__version__]
    assert [run(*words).returncode for words in (["run", "missing.ll"], ["fly"])] == [1, 2]


def test_the_stubs_are_those_of_the_module():
    from wavelift import _native

    stub = os.path.join(os.path.dirname(_native.__file__), "_native.pyi")
    with open(stub, encoding="utf-8") as file:
        text = file.read()
    classes = [it for it in vars(_native).values() if isinstance(it, type)]
    names = {name for it in [_native, *classes] for name in vars(it) if not name.startswith("_")}
    assert {name for name in names if not any(f"{name}{end}" in text for end in "(:")} == set()
