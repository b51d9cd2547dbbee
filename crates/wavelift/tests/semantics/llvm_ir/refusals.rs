//! What is valid LLVM IR, and wavelift cannot compile, is refused by name and at its line.

use wavelift::Compiler;

#[test]
fn each_is_refused_by_name() {
    let sink = "declare void @sink(...)\n";
    for (above, line, cause) in [
        ("", "%a = load i4097, ptr %p", "`i4097`"),
        ("", "%a = mul i256 3, 5", "`i256`"),
        ("", "%a = icmp ult i256 3, 5", "`i256`"),
        ("", "%a = fptosi float 1.0 to i256", "`i256`"),
        ("", "%a = load fp128, ptr %p", "`fp128`"),
        ("", "%a = load i32, ptr addrspace(2) null", "address space 2"),
        ("", "call void asm sideeffect \"s_branch 1\", \"\"()", "program counter"),
        ("", "call void asm sideeffect \"s_mov_b64 exec, 1\", \"\"()", "active lanes"),
        ("", "call void asm sideeffect \"v_mov_b32 v1, v2\", \"\"()", "holds no operand"),
        ("", "call void asm sideeffect \"v_mov v1\", \"\"()", "`v_mov v1`"),
        ("", "call void asm sideeffect \"s_nop $1\", \"i\"(i32 0)", "names no operand"),
        ("", "call void asm sideeffect \"s_nop $0\", \"i\"(i32 %i)", "constraint `i`"),
        ("", "%a = atomicrmw add ptr %p, i128 1 monotonic", "size that no chip has"),
        ("", "%a = atomicrmw add ptr %p, i32 1 monotonic, align 2", "not aligned"),
        ("", "%a = call float @llvm.amdgcn.cvt.f32.fp8(i32 %i, i32 4)", "out of range"),
        ("", "%a = call float @llvm.amdgcn.cvt.f32.fp8(i32 %i, i32 %i)", "must be a constant"),
        ("", "%a = call float @llvm.sqrt.f32(i32 %i)", "wrong types"),
        (sink, "call void (...) @sink(i32 %i)", "`sink`"),
        ("@g = external addrspace(1) global i32\n", "store i32 %i, ptr addrspace(1) @g", "`@g`"),
        ("@g = addrspace(3) global i32 1\n", "store i32 %i, ptr addrspace(3) @g", "initialiser"),
        (
            "@g = addrspace(4) constant i32 1\n",
            "store i32 %i, ptr addrspace(4) @g",
            "constant memory",
        ),
    ] {
        let source =
            format!("{above}define amdgpu_kernel void @k(ptr %p, i32 %i) {{\n{line}\nret void\n}}");
        let error = Compiler::new("gfx942".parse().unwrap()).compile(&source).unwrap_err();
        let diagnostic = &error.diagnostics()[0];
        assert!(diagnostic.message.contains(cause), "{error}");
        assert_eq!(
            diagnostic.line_column(&source).unwrap().0,
            above.lines().count() + 2,
            "{error}"
        );
    }
}
