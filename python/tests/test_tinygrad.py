"""The real tinygrad, with wavelift behind it. Its devices last as long as their process."""

import pytest

pytest.importorskip("tinygrad")

START = """
import warnings, numpy as np, wavelift
from tinygrad import Context, Device, Tensor, TinyJit, Variable, dtypes
from tinygrad.runtime.support import c

def hide_llvm():
    find = c.DLL.findlib
    c.DLL.findlib = lambda name, *rest: None if name in ("llvm", "comgr") else find(name, *rest)
"""

MODEL = """
hide_llvm()
wavelift.tinygrad.install(simulator=True)
rng = np.random.default_rng(0)
a, b = rng.normal(size=(2, 32, 32)).astype(np.float16)
scores = Tensor(a).matmul(Tensor(b), dtype=dtypes.float).softmax().numpy()
weight = np.exp(a.astype(float) @ b.astype(float))
np.testing.assert_allclose(scores, weight / weight.sum(1, keepdims=True), 1e-3, 1e-6)

@TinyJit
def head_sum(values, count):
    return values[:count].sum().realize()

values = Tensor(np.arange(9, dtype=np.int32)).realize()
print([head_sum(values, Variable("n", 1, 9).bind(n)).item() for n in (2, 3, 4, 9)])
print(Device["AMD"].renderer.target.arch, "libLLVM" in open("/proc/self/maps").read())
"""


@pytest.mark.parametrize(("chip", "workers"), [("gfx942", 0), ("gfx1100", 0), ("gfx1201", 1)])
def test_a_model_runs_on_the_simulator_without_llvm(script, chip, workers):
    # The workers are new processes, in which nothing has called `install`.
    printed = script(START + MODEL, DEV=f"AMD:LLVM:{chip}", PARALLEL=str(workers), CCACHE="0")
    assert printed == f"[1, 3, 6, 36]\n{chip} False\n"


LOADER = """
hide_llvm()
from tinygrad.device import Compiled
from tinygrad.renderer.cstyle import HIPRenderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.autogen.amdgpu_kd import llvm_amdhsa_kernel_descriptor_t as Descriptor
from tinygrad.runtime.support.elf import elf_loader

# It has the renderers of tinygrad's own device, and is open before `install`.
renderers = [HIPRenderer, AMDLLVMRenderer]
device = Compiled("AMD", None, renderers, None, arch="gfx1100")
wavelift.tinygrad.install()
code_object = device.compiler.compile('''
    @table = addrspace(4) constant [4 x i32] [i32 1, i32 5, i32 7, i32 2]
    define amdgpu_kernel void @k(ptr %out, i32 %n) {
      %at = getelementptr i32, ptr addrspace(4) @table, i32 %n
      %value = load i32, ptr addrspace(4) %at
      store i32 %value, ptr %out
      ret void
    }''')
image, sections, relocations = elf_loader(code_object)
place = {section.name: section.header.sh_addr for section in sections}
descriptor = Descriptor.from_buffer_copy(bytes(image[place[".rodata"]:][:64]))
entry = place[".rodata"] + descriptor.kernel_code_entry_byte_offset
is_in_cu_mode = not descriptor.compute_pgm_rsrc1 >> 29 & 1
print(entry == place[".text"], descriptor.kernarg_size, relocations, is_in_cu_mode)
wavelift.tinygrad.uninstall()
print(device.renderers is renderers, device.cached_renderer)
"""


def test_the_real_device_prefers_wavelift_and_can_load_its_code(script):
    assert script(START + LOADER, DEV="AMD") == "True 12 [] True\nTrue {}\n"


REFUSED = """
from tinygrad.device import CompileError
TEXT = '''define amdgpu_kernel void @odd() {
  call void asm sideeffect "s_branch 0", ""()
  ret void
}'''
for fallback in (False, True):
    wavelift.tinygrad.install(simulator=True, fallback=fallback)
    with warnings.catch_warnings(record=True) as warned:
        try:
            print(Device["AMD"].compiler.compile(TEXT)[1:4], *(str(it.message)[:30] for it in warned))
        except CompileError as error:
            print("tinygrad.ll:2" in str(error))
"""


def test_a_refused_kernel_goes_to_llvm_if_there_is_one(script):
    assert script(f"{START}hide_llvm(){REFUSED}", DEV="AMD") == "True\nTrue\n"
    printed = script(START + REFUSED, DEV="AMD")
    assert printed == "True\nb'ELF' wavelift leaves `odd` to LLVM:\n"
