; A chip that may ignore the trap gets a store to address 0 after it.
; RUN: compile --target gfx1100 --emit asm | code
; RUN: compile --target gfx1151 --emit asm | code
define amdgpu_kernel void @k(i1 %holds) {
  br i1 %holds, label %end, label %fails
fails:
  call void @llvm.trap()
  br label %end
end:
  ret void
}
