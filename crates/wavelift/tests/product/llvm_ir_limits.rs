//! Broken, absurd or foreign LLVM IR is refused as [`limits`](crate::limits) says of MLIR.

use crate::limits::assert_refused;

const CHIP: &[&str] = &["compile --target=gfx942", "compile --target=gfx1100 --emit=asm"];
const OPENCL: &[&str] = &["compile --target=opencl"];
const MANY: usize = 50_000;

fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %i, i1 %c) {{\n{body}\nret void\n}}\n"
    )
}

#[track_caller]
fn assert_all_refuse(contents: impl AsRef<[u8]>, message: &str) {
    assert_refused(&[CHIP, OPENCL].concat(), contents, message);
}

#[test]
fn text_that_is_not_valid() {
    let whole = kernel("store i32 %i, ptr addrspace(1) %p");
    assert_all_refuse(&whole[..whole.find("ret").unwrap()], "the text ends");
    assert_all_refuse("%t = type { i8, [2 x %t] }\n".to_owned() + &whole, "`%t` is inside itself");
    for (body, message) in [
        ("%a = add i32 %i, %gone", "the value `%gone` is not defined"),
        ("br label %gone", "the block `%gone` is not defined"),
        ("%a = add i32 %b, 1\n%b = add i32 %i, 1", "before its definition"),
        (
            "br i1 %c, label %l, label %r\nl: br label %r\nr: %a = phi i32 [ 1, %l ]",
            "lacks a value",
        ),
        ("%a = fadd float %i, 1.0", "is used as `float`"),
        ("%a = frobnicate i32 %i", "`frobnicate`"),
        (&format!("%a = add i32 %i, %{}", "x".repeat(MANY)), "is not defined"),
        (
            &format!("{0}%a = add i32 %i, %gone {0}", "fence acquire ".repeat(MANY)),
            "broken.in:2:700018",
        ),
    ] {
        assert_all_refuse(kernel(body), message);
    }
}

#[test]
fn functions_that_nothing_defines() {
    assert_all_refuse(kernel("call void @llvm.frobnicate()"), "llvm.frobnicate");
    assert_all_refuse(kernel("call void @helper()") + "declare void @helper()", "helper");
    assert_all_refuse("declare amdgpu_kernel void @k()", "kernel");
}

#[test]
fn files_for_something_else() {
    assert_all_refuse(b"BC\xc0\xde\x35\x14\0\0", "llvm-dis");
    assert_all_refuse(b"\xde\xc0\x17\x0b\0\0\0\0", "llvm-dis");
    let with_triple = |triple: &str| format!("target triple = \"{triple}\"\n") + &kernel("");
    assert_all_refuse(with_triple("x86_64-pc-linux-gnu"), "is for `x86_64-pc-linux-gnu`");
    assert_all_refuse(with_triple("nvptx64-nvidia-cuda"), "is for `nvptx64-nvidia-cuda`");
    assert_refused(&["compile --target=gfx1100"], with_triple("amdgpu9.42-amd-amdhsa"), "gfx942");
}

#[test]
fn absurd_sizes() {
    let filled = |pointer: &str| {
        format!(
            "%at = getelementptr i8, {pointer}, i32 %i\nstore volatile i8 1, {} %at",
            pointer.rsplit_once(' ').unwrap().0
        )
    };
    let lds = "@lds = addrspace(3) global [1099511627776 x i8] undef\n";
    let table = "@table = addrspace(4) constant [1099511627776 x i8] zeroinitializer\n";
    let looked_up = "%at = getelementptr i8, ptr addrspace(4) @table, i32 %i
        %a = load i8, ptr addrspace(4) %at
        store i8 %a, ptr addrspace(1) %p";
    let private = "%own = alloca [1099511627776 x i8], addrspace(5)\n";
    for (text, message) in [
        (kernel("%a = alloca [18446744073709551615 x i64]"), "2^48"),
        (kernel("%a = load <4294967295 x i8>, ptr addrspace(1) %p"), "a vector has"),
        (kernel("%a = load [1000000000 x i8], ptr addrspace(1) %p"), "65536 scalars"),
        (kernel("%a = zext i32 %i to i8388608"), "an integer has"),
        (lds.to_owned() + &kernel(&filled("ptr addrspace(3) @lds")), "memory"),
        (kernel(&(private.to_owned() + &filled("ptr addrspace(5) %own"))), "memory"),
        (table.to_owned() + &kernel(looked_up), "constant"),
        ("define amdgpu_kernel void @k(ptr addrspace(4) byref([1099511627776 x i8]) %all) { ret void }".into(), "argument"),
    ] {
        assert_refused(CHIP, text, message);
    }
}

#[test]
fn deep_nesting() {
    assert_all_refuse(kernel(&format!("%a = alloca {}", "[1 x ".repeat(MANY))), "64 deep");
    assert_all_refuse(kernel(&format!("%a = add i64 1, {}", "add (i64 ".repeat(MANY))), "64 deep");

    let heads = (0..MANY).map(|n| format!("br label %head{n}\nhead{n}:\nfence acquire\n"));
    let ends =
        (0..MANY).rev().map(|n| format!("br i1 %c, label %head{n}, label %after{n}\nafter{n}:\n"));
    assert_all_refuse(kernel(&String::from_iter(heads.chain(ends))), "deep");

    // The last function runs two to the power of 60 times.
    let function = |n: usize| {
        let body = if n == 60 {
            "fence acquire\n".into()
        } else {
            format!("call void @f{}()\n", n + 1).repeat(2)
        };
        format!("define void @f{n}() {{\n{body}ret void\n}}\n")
    };
    assert_all_refuse(
        kernel("call void @f0()") + &String::from_iter((0..=60).map(function)),
        "inlin",
    );
}
