"""The real Triton, with wavelift behind it."""

import importlib
import os
from pathlib import Path

import numpy as np
import pytest

triton = pytest.importorskip("triton")

import programs
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.cache import get_override_manager
from triton.tools.tensor_descriptor import TensorDescriptor

import wavelift
from wavelift.triton import as_tensor, install, uninstall

CHIPS = ["gfx942", "gfx950", "gfx1100", "gfx1201"]
rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def fresh_triton(tmp_path):
    with triton.knobs.cache.scope(), triton.knobs.runtime.scope(), triton.knobs.compilation.scope():
        triton.knobs.cache.dir = str(tmp_path / "cache")
        add.device_caches.clear()
        yield
        uninstall()


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < n) + tl.load(y + at, at < n), at < n)


def compile_add(target=None, **options):
    signature = {"x": "*fp32", "y": "*fp32", "out": "*fp32", "n": "i32", "BLOCK": "constexpr"}
    target = target or GPUTarget("hip", "gfx942", 64)
    return triton.compile(ASTSource(add, signature, {"BLOCK": 256}), target, options)


def builds():
    """Each program on one of its chips, in turn, or with WAVELIFT_EVERY_CHIP=1 on all."""
    folder = Path(programs.__path__[0], "triton")
    for n, path in enumerate(sorted(folder.glob("[!_]*.py"))):
        program = importlib.import_module(f"programs.triton.{path.stem}")
        chips = getattr(program, "CHIPS", CHIPS)
        for chip in chips if os.environ.get("WAVELIFT_EVERY_CHIP") else [chips[n % len(chips)]]:
            yield pytest.param(program, path.stem, chip, id=f"{path.stem}-{chip}")


@pytest.mark.parametrize(("program", "name", "chip"), list(builds()))
def test_the_corpus_is_right(program, name, chip):
    install(fallback=False, simulator=True, target=chip)
    grid, arguments, expected = program.launch(np.random.default_rng(1))
    given = dict(arguments)
    for key, ty in program.SIGNATURE.items():
        if ty.startswith("*"):
            given[key] = Typed(arguments[key], ty, getattr(program, "LARGE_TENSORS", False))
    kernel = getattr(program, name)[grid](**given, **program.CONSTANTS, **program.OPTIONS)
    assert kernel.metadata.code_generator.startswith("wavelift")
    for key, (values, rtol, atol) in expected.items():
        wanted = values.astype(arguments[key].dtype)
        if wanted.dtype.kind in "biu":
            np.testing.assert_array_equal(arguments[key], wanted)
        else:
            np.testing.assert_allclose(
                arguments[key].astype(float), wanted.astype(float), rtol, atol
            )


class Typed(triton.TensorWrapper):
    """An array as the pointer type that its program declares."""

    def __init__(self, array, ty, is_large):
        self.base, self.dtype = as_tensor(array), tl.str_to_ty(ty[1:], None)
        self.ptr_range = lambda: 2**31 if is_large else array.nbytes


def test_a_second_compile_is_a_cache_hit_and_options_are_in_the_key():
    hits = []
    triton.knobs.compilation.listener = lambda cache_hit, **_: hits.append(cache_hit)
    install(fallback=False)
    ours, again = compile_add(), compile_add()
    install(fallback=False, conservative=True)
    slow = compile_add()
    uninstall()
    theirs = compile_add()
    assert hits == [False, True, False, False]
    assert ours.asm["hsaco"] == again.asm["hsaco"] != slow.asm["hsaco"]
    assert ours.asm["hsaco"] == wavelift.compile(ours.asm["llir"], fp_contract="fast").code_object
    assert "; Compiled by wavelift" in again.asm["amdgcn"] and "v_add_f32" in again.asm["amdgcn"]
    assert "wavelift" not in theirs.asm["amdgcn"]
    assert triton.knobs.runtime.add_stages_inspection_hook is None


def test_llvm_neither_optimises_nor_generates_nor_links(monkeypatch):
    from triton.backends.amd import compiler as amd

    for owner, name in [
        (amd.llvm, "optimize_module"),
        (amd.llvm, "link_extern_libs"),
        (amd, "compile_amdgpu"),
        (amd.amd, "link_hsaco"),
    ]:
        monkeypatch.setattr(owner, name, None)
    install()
    assert compile_add().metadata.name == "add"
    assert "DISABLE_LLVM_OPT" not in os.environ


@triton.jit
def branching(x, out):
    """wavelift refuses a branch in inline assembly, and LLVM needs its device library for the rest."""
    at = tl.arange(0, 64)
    assembly: tl.constexpr = "s_branch 0\nv_mov_b32 $0, $1"
    same = tl.inline_asm_elementwise(assembly, "=v,v", [tl.load(x + at)], tl.float32, True, 1)
    tl.store(out + at, tl.extra.libdevice.tanh(same))


def test_a_refused_kernel_goes_to_llvm_with_one_warning():
    x, out = rng.normal(size=64).astype(np.float32), np.zeros(64, np.float32)
    install(simulator=True, fallback=False)
    with pytest.raises(wavelift.CompileError, match="test_triton.py"):
        branching[(1,)](x, out)
    install(simulator=True)
    with pytest.warns(wavelift.Warning, match="leaves `branching` to LLVM: .*branch") as warned:
        kernel, _ = (branching[(1,)](x, out) for _ in range(2))
    assert len(warned) == 1 and kernel.metadata.code_generator == "llvm"
    np.testing.assert_allclose(out, np.tanh(x), 1e-6)
    uninstall()
    plain = triton.compile(kernel.src, kernel.metadata.target)
    assert plain.asm["hsaco"] == kernel.asm["hsaco"]


def test_other_hooks_keep_working():
    calls = []

    def hook(name, displaced):
        def call(*arguments):
            key = displaced(*arguments) if displaced else ("", "")
            if not arguments:
                return key[0] + name, key[1] + name
            stages, stage = arguments[1], arguments[1]["hsaco"]
            stages["hsaco"] = lambda *inputs: (calls.append(name), stage(*inputs))[1]

        return call

    runtime = triton.knobs.runtime
    runtime.add_stages_inspection_hook = hook("earlier", None)
    install(fallback=False)
    later = runtime.add_stages_inspection_hook = hook("later", runtime.add_stages_inspection_hook)
    assert "wavelift" in compile_add().asm["amdgcn"]
    uninstall()
    assert "wavelift" not in compile_add().asm["amdgcn"]
    assert calls == ["later", "earlier"] * 2 and runtime.add_stages_inspection_hook is later


def test_nvidias_back_end_keeps_working():
    install(fallback=False)
    kernel = compile_add(GPUTarget("cuda", 80, 32))
    assert "add.f32" in kernel.asm["ptx"] and kernel.asm["cubin"]


def test_an_untested_release_is_named(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.19.1")
    with pytest.warns(wavelift.Warning, match="this is Triton 3.19.1"):
        install()


def test_a_misspelt_option_is_refused_at_once():
    with pytest.raises(wavelift.CompileError, match="no option `fall-back`"):
        install(fall_back=False)
    assert triton.knobs.runtime.add_stages_inspection_hook is None


def test_edited_assembly_is_used_and_a_missing_wait_is_caught(tmp_path):
    install(simulator=True, fallback=False)
    x, y, out = rng.normal(size=(3, 64)).astype(np.float32)
    kernel = add[(1,)](x, y, out, 64, 64)
    triton.knobs.cache.override_dir = str(tmp_path)
    triton.knobs.compilation.override = triton.knobs.compilation.always_compile = True

    def launch_edited(old, new):
        path = Path(get_override_manager(kernel.src.hash()).cache_dir, "add.amdgcn")
        path.parent.mkdir(exist_ok=True)
        path.write_text(kernel.asm["amdgcn"].replace(old, new))
        add.device_caches.clear()
        add[(1,)](x, y, out, 64, 64)

    launch_edited("v_add_f32", "v_mul_f32")
    np.testing.assert_array_equal(out, x * y)
    with pytest.raises(wavelift.LaunchError, match="outstanding|wait"):
        launch_edited("vmcnt(0)", "vmcnt(9)")


def test_views_reach_their_allocation_and_nothing_else():
    install(simulator=True, target="gfx1100", fallback=False)
    memory = np.arange(1001, dtype=np.float32)
    odd, wanted = memory[1:], 2 * memory
    add[lambda meta: (triton.cdiv(odd.size, meta["BLOCK"]),)](odd, odd, odd, odd.size, BLOCK=128)
    np.testing.assert_array_equal(memory, wanted)
    add[(0,)](odd, odd, odd, 0, 128)

    @triton.jit
    def load_at(x, out, offset):
        tl.store(out, tl.load(x + offset))

    out = np.zeros((), np.float32)
    with triton.knobs.amd.scope():
        # A buffer instruction would give zero for an offset outside its range.
        triton.knobs.amd.use_buffer_ops = False
        load_at[(1,)](memory[::-1], out, -2)
        assert out == memory[-3]
        with pytest.raises(wavelift.LaunchError, match="outside argument 0"):
            load_at[(1,)](memory, out, 1001)


def test_a_race_shows():
    @triton.jit
    def count(total, ATOMIC: tl.constexpr):
        if ATOMIC:
            tl.atomic_add(total, 1)
        else:
            tl.store(total, tl.load(total) + 1)

    install(simulator=True, fallback=False)
    right, racy = np.zeros((2, 1), np.int32)
    count[(40,)](right, True)
    count[(40,)](racy, False)
    assert racy[0] < right[0] == 40


def test_cpu_tensors():
    torch = pytest.importorskip("torch")
    install(simulator=True, fallback=False)
    device = triton.runtime.driver.active.get_active_torch_device()
    x = torch.randn(3, 200, dtype=torch.bfloat16, device=device)
    wanted = x[0] + x[1]
    add[(2,)](x[0], x[1], x[2], 200, BLOCK=128)
    assert torch.equal(x[2], wanted)


def test_each_8_bit_float_keeps_its_type():
    @triton.jit
    def widen(x, table, out):
        tl.store(out, tl.load(x).to(tl.float32) + tl.sum(table.load([0]).to(tl.float32)))

    ml_dtypes = pytest.importorskip("ml_dtypes")
    install(simulator=True, target="gfx942", fallback=False)
    for name in ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e5m2"]:
        x, out = np.full(16, 1.5, getattr(ml_dtypes, name)), np.zeros(1, np.float32)
        widen[(1,)](x, TensorDescriptor.from_tensor(as_tensor(x), [16]), out)
        assert out[0] == 17 * 1.5, name


def test_tuples_and_descriptors():
    @triton.jit
    def scale(source, pair):
        tl.store(pair[0] + tl.arange(0, 16)[None, :], source.load([1, 0]) * pair[1])

    install(simulator=True, fallback=False)
    table, out = rng.normal(size=(2, 16)).astype(np.float32), np.zeros(16, np.float32)
    scale[(1,)](TensorDescriptor.from_tensor(as_tensor(table), [1, 16]), (out, 0.5))
    np.testing.assert_array_equal(out, table[1] * 0.5)


@triton.jit
def softmax(x, out, stride, width, BLOCK: tl.constexpr):
    for row in tl.range(tl.program_id(0), 5, tl.num_programs(0)):
        column = tl.arange(0, BLOCK)
        values = tl.load(x + row * stride + column, column < width, -float("inf"))
        weight = tl.exp(values - tl.max(values, 0))
        tl.store(out + row * stride + column, weight / tl.sum(weight, 0), column < width)


def softmax_of(values):
    weight = np.exp(values - values.max(-1, keepdims=True))
    return weight / weight.sum(-1, keepdims=True)


def test_softmax():
    install(simulator=True, target="gfx1201", fallback=False)
    x = rng.normal(size=(5, 300)).astype(np.float32)
    out = np.empty_like(x)
    kernel = softmax.warmup(x, out, 300, 300, BLOCK=512, grid=(1,))
    kernel[(2, 1, 1)](x, out, 300, 300, 512)
    assert kernel.n_regs > 0 and kernel.n_spills == 0
    np.testing.assert_allclose(out, softmax_of(x), 1e-5)


@triton.autotune(
    [triton.Config({"TILE": 16}, num_warps=1), triton.Config({"TILE": 64}, num_warps=4)],
    key=["N"],
    restore_value=["c"],
)
@triton.jit
def matmul(a, b, c, N, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total, k = tl.load(c + rows * N + columns), tl.arange(0, 32)
    for start in range(0, N, 32):
        left = tl.load(a + rows * N + start + k[None, :])
        total = tl.dot(left, tl.load(b + (start + k[:, None]) * N + columns), total)
    tl.store(c + rows * N + columns, total)


def test_an_autotuned_matrix_product():
    install(simulator=True, target="gfx942", fallback=False)
    (a, b), c = rng.normal(size=(2, 128, 128)).astype(np.float16), np.ones((128, 128), np.float32)
    kernel = matmul[lambda meta: (128 // meta["TILE"],) * 2](a, b, c, 128)
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float) + 1, atol=1e-3)
    assert matmul.best_config.kwargs == {"TILE": 64} and "v_mfma" in kernel.asm["amdgcn"]


@triton.jit
def attention(q, k, v, out, length, scale, HEAD: tl.constexpr, TILE: tl.constexpr):
    tile, column = tl.arange(0, TILE), tl.arange(0, HEAD)[None, :]
    rows = (tl.program_id(0) * TILE + tile)[:, None] * HEAD + column
    queries, result = tl.load(q + rows), tl.zeros([TILE, HEAD], tl.float32)
    most, total = tl.full([TILE], -float("inf"), tl.float32), tl.zeros([TILE], tl.float32)
    for start in range(0, length, TILE):
        at = (start + tile)[:, None] * HEAD + column
        scores = tl.dot(queries, tl.load(k + at).T) * scale
        new_most = tl.maximum(most, tl.max(scores, 1))
        weights, decay = tl.exp(scores - new_most[:, None]), tl.exp(most - new_most)
        result = tl.dot(weights.to(tl.float16), tl.load(v + at), result * decay[:, None])
        most, total = new_most, total * decay + tl.sum(weights, 1)
    tl.store(out + rows, result / total[:, None])


def test_attention():
    install(simulator=True, target="gfx1100", fallback=False)
    q, k, v, out = rng.normal(size=(4, 96, 32)).astype(np.float16)
    attention[(3,)](q, k, v, out, 96, 32**-0.5, HEAD=32, TILE=32)
    scores = q.astype(float) @ k.astype(float).T * 32**-0.5
    np.testing.assert_allclose(out, softmax_of(scores) @ v.astype(float), atol=2e-3)
