; Functions that return their first argument by a roundabout way.

@lds = internal addrspace(3) global [256 x i32] poison
@total = internal addrspace(3) global i32 poison
@table = internal addrspace(4) constant [4 x i32] [i32 0, i32 1, i32 2, i32 3]

define internal i32 @through_private_memory(i32 %value, i32 %where) noinline {
  %array = alloca [64 x i16], addrspace(5)
  %index = and i32 %where, 31
  %low = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %index
  %high = getelementptr inbounds i16, ptr addrspace(5) %low, i32 1
  store volatile i32 %value, ptr addrspace(5) %low
  %x = load volatile i16, ptr addrspace(5) %low
  %y = load volatile i16, ptr addrspace(5) %high
  %half = insertelement <2 x i16> poison, i16 %x, i32 0
  %pair = insertelement <2 x i16> %half, i16 %y, i32 1
  %result = bitcast <2 x i16> %pair to i32
  ret i32 %result
}

define internal i32 @store_and_load(ptr %place, i32 %value) noinline {
  store volatile i32 %value, ptr %place
  %result = load volatile i32, ptr %place
  ret i32 %result
}

; Some lanes go to LDS and the others to private memory, in one instruction.
define internal i32 @through_flat_addresses(i32 %value, i32 %where) alwaysinline {
  %own = alloca i32, addrspace(5)
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %shared = getelementptr inbounds i32, ptr addrspace(3) @lds, i32 %thread
  %flat_own = addrspacecast ptr addrspace(5) %own to ptr
  %flat_shared = addrspacecast ptr addrspace(3) %shared to ptr
  %odd = trunc i32 %where to i1
  %place = select i1 %odd, ptr %flat_own, ptr %flat_shared
  %result = call i32 @store_and_load(ptr %place, i32 %value)
  ret i32 %result
}

define internal i32 @through_a_table(i32 %value) alwaysinline {
  %index = and i32 %value, 3
  %place = getelementptr inbounds i32, ptr addrspace(4) @table, i32 %index
  %low = load i32, ptr addrspace(4) %place
  %high = and i32 %value, -4
  %result = or i32 %high, %low
  ret i32 %result
}

; The atomic becomes a scan with DPP. The ranges that it hands out must not overlap.
define internal i32 @through_a_scan(i32 %value) alwaysinline {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 0, ptr addrspace(3) @total
  call void @barrier()
  %bit = and i32 %value, 1
  %size = add i32 %bit, 1
  %start = atomicrmw add ptr addrspace(3) @total, i32 %size syncscope("workgroup") monotonic
  %end = add i32 %start, %size
  %last = sub i32 %end, 1
  %first_cell = getelementptr inbounds i8, ptr addrspace(3) @lds, i32 %start
  %last_cell = getelementptr inbounds i8, ptr addrspace(3) @lds, i32 %last
  %mark = trunc i32 %thread to i8
  store i8 %mark, ptr addrspace(3) %first_cell
  store i8 %mark, ptr addrspace(3) %last_cell
  call void @barrier()
  %first_mark = load volatile i8, ptr addrspace(3) %first_cell
  %last_mark = load volatile i8, ptr addrspace(3) %last_cell
  %sum = load i32, ptr addrspace(3) @total
  %first_ok = icmp eq i8 %first_mark, %mark
  %last_ok = icmp eq i8 %last_mark, %mark
  %inside = icmp ule i32 %end, %sum
  %marks_ok = and i1 %first_ok, %last_ok
  %ok = and i1 %marks_ok, %inside
  %wrong = xor i32 %value, -1
  %result = select i1 %ok, i32 %value, i32 %wrong
  ret i32 %result
}

define internal void @barrier() alwaysinline {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}
