; Kernels that write down what their launch gave them.

@own = internal addrspace(3) global [4 x i32] poison, align 16
@dynamic = external addrspace(3) global [0 x i32], align 4

%Job = type { i8, ptr, i16, float, ptr }

define amdgpu_kernel void @arguments(ptr addrspace(4) byref(%Job) align 8 %given, ptr addrspace(1) %absent, ptr %out) {
  %job = load %Job, ptr addrspace(4) %given
  %byte = extractvalue %Job %job, 0
  %source = extractvalue %Job %job, 1
  %short = extractvalue %Job %job, 2
  %scale = extractvalue %Job %job, 3
  %optional = extractvalue %Job %job, 4
  %value = load i32, ptr %source
  store i32 -1, ptr %source
  %first_is_null = icmp eq ptr %optional, null
  %second_is_null = icmp eq ptr addrspace(1) %absent, null
  %both = and i1 %first_is_null, %second_is_null
  %w0 = zext i8 %byte to i32
  %w2 = sext i16 %short to i32
  %w3 = fptosi float %scale to i32
  %w4 = zext i1 %both to i32
  %v0 = insertelement <5 x i32> poison, i32 %w0, i32 0
  %v1 = insertelement <5 x i32> %v0, i32 %value, i32 1
  %v2 = insertelement <5 x i32> %v1, i32 %w2, i32 2
  %v3 = insertelement <5 x i32> %v2, i32 %w3, i32 3
  %v4 = insertelement <5 x i32> %v3, i32 %w4, i32 4
  store <5 x i32> %v4, ptr %out, align 4
  ret void
}

define amdgpu_kernel void @surroundings(ptr addrspace(1) %counts, ptr addrspace(1) %sizes, ptr addrspace(1) %rest) {
  store volatile i32 1, ptr addrspace(3) @own
  %last = getelementptr i32, ptr addrspace(3) @dynamic, i32 9
  store volatile i32 1, ptr addrspace(3) %last

  ; Block counts, group sizes and remainders; and the packet's sizes of block and grid.
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  call void @llvm.memcpy(ptr addrspace(1) %counts, ptr addrspace(4) %hidden, i64 24, i1 false)
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %shape = getelementptr i8, ptr addrspace(4) %packet, i64 4
  call void @llvm.memcpy(ptr addrspace(1) %sizes, ptr addrspace(4) %shape, i64 20, i1 false)

  %at_dimensions = getelementptr i8, ptr addrspace(4) %hidden, i64 64
  %dimensions = load i16, ptr addrspace(4) %at_dimensions
  %at_lds = getelementptr i8, ptr addrspace(4) %hidden, i64 120
  %dynamic_bytes = load i32, ptr addrspace(4) %at_lds
  %at_queue = getelementptr i8, ptr addrspace(4) %hidden, i64 200
  %hidden_queue = load ptr addrspace(4), ptr addrspace(4) %at_queue
  %queue = call ptr addrspace(4) @llvm.amdgcn.queue.ptr()
  %is_same = icmp eq ptr addrspace(4) %queue, %hidden_queue
  %at_total = getelementptr i8, ptr addrspace(4) %packet, i64 28
  %total_bytes = load i32, ptr addrspace(4) %at_total
  %id = call i64 @llvm.amdgcn.dispatch.id()
  %w0 = zext i16 %dimensions to i32
  %w3 = zext i1 %is_same to i32
  %w4 = trunc i64 %id to i32
  %v0 = insertelement <5 x i32> poison, i32 %w0, i32 0
  %v1 = insertelement <5 x i32> %v0, i32 %dynamic_bytes, i32 1
  %v2 = insertelement <5 x i32> %v1, i32 %total_bytes, i32 2
  %v3 = insertelement <5 x i32> %v2, i32 %w3, i32 3
  %v4 = insertelement <5 x i32> %v3, i32 %w4, i32 4
  store <5 x i32> %v4, ptr addrspace(1) %rest, align 4
  ret void
}

define amdgpu_kernel void @flushes_f32(ptr addrspace(1) %single, ptr addrspace(1) %double) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %a = load float, ptr addrspace(1) %single
  %b = load double, ptr addrspace(1) %double
  %x = fadd float %a, %a
  %y = fadd double %b, %b
  store float %x, ptr addrspace(1) %single
  store double %y, ptr addrspace(1) %double
  ret void
}

define amdgpu_kernel void @flushes_f64(ptr addrspace(1) %single, ptr addrspace(1) %double) "denormal-fp-math"="preserve-sign,preserve-sign" "denormal-fp-math-f32"="ieee,ieee" {
  %a = load float, ptr addrspace(1) %single
  %b = load double, ptr addrspace(1) %double
  %x = fadd float %a, %a
  %y = fadd double %b, %b
  store float %x, ptr addrspace(1) %single
  store double %y, ptr addrspace(1) %double
  ret void
}
