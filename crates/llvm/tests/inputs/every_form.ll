; Each form that the module keeps, in the spelling of LLVM 19.
source_filename = "every form"
target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

%outer = type { i8, %"in ner", [2 x <3 x float>] }
%"in ner" = type <{ i16, i64 }>
%hidden = type opaque

@table = private unnamed_addr addrspace(4) constant [2 x %"in ner"] [%"in ner" <{ i16 -1, i64 7 }>, %"in ner" zeroinitializer], align 16
@text = internal addrspace(4) constant [5 x i8] c"a\22\\\FF\00"
@tile = internal addrspace(3) global [64 x float] undef, align 16
@rest = external hidden addrspace(3) global [0 x i8], align 4
@unknown = external addrspace(1) global %hidden
@steps = protected addrspace(1) externally_initialized global { ptr, ptr addrspace(4) } { ptr @later, ptr addrspace(4) getelementptr inbounds (i8, ptr addrspace(4) @text, i64 2) }, section "steps"
@floats = weak_odr dso_local local_unnamed_addr addrspace(1) global { half, bfloat, float, float, double, fp128, x86_fp80 } { half 0xH3C01, bfloat 0xR3F81, float 0x3FB99999A0000000, float 0x7FF0000020000000, double -2.5, fp128 0xL00000000000000013FFF000000000000, x86_fp80 0xK3FFF8000000000000001 }
@0 = addrspace(1) global i128 -170141183460469231731687303715884105728
@other = internal alias i32 (i32), ptr @later

define protected amdgpu_kernel void @arithmetic(ptr addrspace(1) noalias noundef align 16 %out, i32 inreg %n, float %x) #0 !reqd_work_group_size !0 {
  %id = tail call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  %a = add nuw nsw i32 %id, 1
  %b = sub i32 %a, %n
  %c = mul nsw i32 %b, -3
  %d = udiv exact i32 %c, 3
  %e = sdiv i32 %d, %a
  %f = urem i32 %e, 7
  %g = srem i32 %f, 5
  %h = shl nuw i32 %g, 2
  %i = lshr exact i32 %h, 1
  %j = ashr i32 %i, 1
  %k = and i32 %j, 255
  %l = or disjoint i32 %k, 256
  %m = xor i32 %l, %id
  %wide = zext nneg i32 %m to i33
  %narrow = trunc nuw i33 %wide to i16
  %long = sext i16 %narrow to i64
  %p = sitofp i64 %long to float
  %q = fadd fast float %p, %x
  %r = fsub nnan ninf float %q, 1.5
  %s = fmul contract float %r, %r
  %t = fdiv arcp afn float %s, %x, !fpmath !1
  %u = frem reassoc nsz float %t, 2.0
  %v = fneg float %u
  %w = fptrunc float %v to half
  %y = fpext half %w to double
  %z = fptosi double %y to i32
  %less = fcmp nnan ult double %y, 0.0
  %same = icmp eq i32 %z, %n
  %both = and i1 %less, %same
  %chosen = select i1 %both, i32 %z, i32 poison
  %frozen = freeze i32 %chosen
  %to = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i32 %id
  store i32 %frozen, ptr addrspace(1) %to, align 4, !nontemporal !2
  ret void
}

define amdgpu_kernel void @aggregates(ptr addrspace(4) byref(%outer) align 16 %in, ptr addrspace(1) %out) {
  %slot = alloca { i32, [2 x float] }, i32 2, align 8, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %field = getelementptr %outer, ptr addrspace(4) %in, i64 0, i32 2, i32 1
  %three = load <3 x float>, ptr addrspace(4) %field, align 16, !invariant.load !3
  %four = shufflevector <3 x float> %three, <3 x float> splat (float 2.0), <4 x i32> <i32 0, i32 5, i32 poison, i32 2>
  %more = insertelement <4 x float> %four, float 1.0, i64 2
  %mask = fcmp ogt <4 x float> %more, zeroinitializer
  %kept = select <4 x i1> %mask, <4 x float> %more, <4 x float> <float 1.0, float 2.0, float 3.0, float undef>
  %one = extractelement <4 x float> %kept, i32 1
  %pair = insertvalue { i32, [2 x float] } { i32 3, [2 x float] poison }, float %one, 1, 0
  store volatile { i32, [2 x float] } %pair, ptr %flat, align 4
  %inner = extractvalue { i32, [2 x float] } %pair, 1, 0
  %bits = bitcast float %inner to <2 x i16>
  %places = getelementptr i16, ptr addrspace(1) %out, <2 x i16> %bits
  %numbers = ptrtoint <2 x ptr addrspace(1)> %places to <2 x i64>
  %first = extractelement <2 x i64> %numbers, i32 0
  %again = inttoptr i64 %first to ptr addrspace(1)
  %shared = load i32, ptr addrspacecast (ptr addrspace(3) getelementptr ([64 x float], ptr addrspace(3) @tile, i32 0, i32 3) to ptr), align 4, !range !4
  store i32 %shared, ptr addrspace(1) %again, align 4
  ret void
}

define amdgpu_kernel void @atomics(ptr addrspace(1) %p, ptr %flat) #1 {
  %a = load atomic volatile i32, ptr addrspace(1) %p syncscope("agent-one-as") acquire, align 4
  %b = atomicrmw volatile umax ptr addrspace(1) %p, i32 %a syncscope("workgroup") acq_rel, align 4, !amdgpu.no.remote.memory !3
  %c = atomicrmw fadd ptr %flat, float 1.0 monotonic, align 4, !amdgpu.no.fine.grained.memory !3, !amdgpu.ignore.denormal.mode !3, !noalias.addrspace !5
  %d = cmpxchg weak volatile ptr addrspace(1) %p, i32 %a, i32 %b syncscope("wavefront") seq_cst monotonic, align 8
  %e = extractvalue { i32, i1 } %d, 0
  fence syncscope("workgroup") release, !mmra !6
  fence seq_cst
  store atomic i32 %e, ptr addrspace(1) %p syncscope("singlethread") release, align 4
  ret void
}

define amdgpu_kernel void @control(ptr addrspace(1) %out, i32 %0) {
  call void @llvm.assume(i1 true) [ "align"(ptr addrspace(1) %out, i64 16) ]
  br label %loop

loop:
  %i = phi i32 [ 0, %1 ], [ %next, %"the latch" ]
  %2 = call fastcc noundef i32 @later(i32 noundef signext %i) #2
  switch i32 %2, label %3 [
    i32 1, label %"the latch"
    i32 -2, label %"the latch"
    i32 3, label %never
  ]

3:
  store i32 %2, ptr addrspace(1) %out, align 4
  br label %"the latch"

"the latch":
  %step = phi i32 [ 1, %loop ], [ 2, %3 ], [ 1, %loop ]
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, %0
  br i1 %more, label %loop, label %end, !llvm.loop !7

never:
  unreachable

end:
  ret void
}

define internal fastcc noundef i32 @later(i32 noundef signext %x) #2 {
  %square = mul i32 %x, %x
  ret i32 %square
}

define void @calls(ptr addrspace(5) sret(%outer) %result, ptr %callee) section "code" align 256 {
  %a = call i32 (ptr, ...) @print(ptr null, double 1.0)
  %b = notail call nsz float %callee(ptr addrspace(5) byval(i64) align 8 %result)
  %c = call i32 asm sideeffect "v_mov_b32 $0,$1", "=v,v"(i32 %a)
  %d = call i64 @llvm.read_register.i64(metadata !9)
  ret void
}

declare i32 @print(ptr nonnull dereferenceable(1), ...)
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.assume(i1)
declare i64 @llvm.read_register.i64(metadata)

attributes #0 = { convergent nounwind "amdgpu-flat-work-group-size"="64,64" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { "amdgpu-no-heap-ptr" }
attributes #2 = { alwaysinline nounwind }

!llvm.module.flags = !{!10, !11}

!0 = !{i32 64, i32 1, i32 1}
!1 = !{float 2.5}
!2 = !{i32 1}
!3 = !{}
!4 = !{i32 -4, i32 0, i32 8, i32 16}
!5 = !{i32 5, i32 6}
!6 = !{!"amdgpu-synchronize-as", !"local"}
!7 = distinct !{!7, !8}
!8 = !{!"llvm.loop.unroll.count", i32 4}
!9 = !{!"exec"}
!10 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!11 = !{i32 1, !"amdgpu_printf_kind", !"hostcall"}
