"""Kernels that several tests use."""

AXPY = """gpu.module @m { gpu.func @axpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
  %i = gpu.global_id x
  %xi = memref.load %x[%i] : memref<?xf32>
  %yi = memref.load %y[%i] : memref<?xf32>
  %product = arith.mulf %a, %xi : f32
  %sum = arith.addf %product, %yi : f32
  memref.store %sum, %y[%i] : memref<?xf32>
  gpu.return
} }"""


def storing(ty):
    """LLVM IR that stores its first argument through its second."""
    return f"""define amdgpu_kernel void @store({ty} %value, ptr addrspace(1) %out) {{
  store {ty} %value, ptr addrspace(1) %out
  ret void
}}"""
