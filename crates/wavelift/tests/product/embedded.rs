//! The deepest input that is accepted compiles on a small stack.

use std::thread;

use wavelift::{Error, Opt, Target, opencl};

use crate::compiler;

/// Runs `work` on a stack of 256 KiB. To overflow that would end the process.
fn on_small_stack(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).unwrap();
    });
}

/// The deepest text of a shape that the compiler takes, which must be at least `least` deep.
fn deepest(shape: impl Fn(usize) -> String, least: usize) -> String {
    let compile = |depth| compiler("gfx942").compile(&shape(depth));
    compile(least).unwrap();
    let deeper: Vec<usize> = (least + 1..3 * least).collect();
    let depth = least + deeper.partition_point(|&depth| compile(depth).is_ok());
    let refusal = compile(depth + 1).unwrap_err().to_string();
    assert!(refusal.contains("deep"), "{refusal}");
    shape(depth)
}

/// Each may refuse what is too deep for it, and none may overflow.
fn take_every_way(source: &str) {
    let is_fine = |outcome: Result<(), Error>| {
        assert!(
            outcome.as_ref().err().is_none_or(|it| it.to_string().contains("deep")),
            "{outcome:?}"
        )
    };
    let chip = compiler("gfx1100");
    wavelift::check(chip.compile(source).unwrap().code_object()).unwrap();
    is_fine(chip.kernel_ir(source).map(drop));
    is_fine(chip.llvm_ir(source).map(drop));
    is_fine(Target::of_source(source).map(drop));
    for format in [opencl::Format::SpirV, opencl::Format::OpenClC] {
        is_fine(opencl::Compiler::new().compile(source, format).map(drop));
    }
}

fn mlir(functions: &str, body: &str) -> String {
    format!(
        "gpu.module @m {{ {functions}
          gpu.func @k(%i: i32, %x: index, %m: memref<4xi32>) kernel {{ {body}\ngpu.return }} }}"
    )
}

#[test]
fn mlir_compiles_on_a_small_stack() {
    const STORE: &str = "memref.store %i, %m[%x] : memref<4xi32>\n";
    let branches = |depth: usize| {
        let open = |n| {
            format!(
                "%k{n} = arith.constant {n} : i32 %c{n} = arith.cmpi ne, %i, %k{n} : i32 scf.if %c{n} {{ {STORE}"
            )
        };
        mlir("", &((0..depth).map(open).collect::<String>() + &"}".repeat(depth)))
    };
    let calls = |depth: usize| {
        let types = "(i32, index, memref<4xi32>) -> ()";
        let call = |n| format!("func.call @f{n}(%i, %x, %m) : {types}\n");
        let function = |n| {
            let body = if n == depth { STORE.into() } else { call(n + 1) };
            format!("func.func @f{n}(%i: i32, %x: index, %m: memref<4xi32>) {{ {body} return }}\n")
        };
        mlir(&(0..=depth).map(function).collect::<String>(), &call(0))
    };
    let attribute = |depth| {
        mlir("", &format!("gpu.barrier {{a = {}{}}}", "[".repeat(depth), "]".repeat(depth)))
    };
    let affine = |depth| {
        let index = format!("{}symbol(%x){}", "(".repeat(depth), " + 1)".repeat(depth));
        mlir("", &format!("affine.store %i, %m[{index}] : memref<4xi32>"))
    };
    on_small_stack(|| {
        let shapes: [&dyn Fn(usize) -> String; 4] = [&branches, &calls, &attribute, &affine];
        for source in shapes.map(|shape| deepest(shape, 190)) {
            take_every_way(&source);
            Opt::new().run("deep.mlir", &source).into_result().unwrap();
        }
    });
}

fn llvm(body: &str) -> String {
    format!("define amdgpu_kernel void @k(i32 %i, ptr addrspace(1) %p) {{\n{body}\nret void\n}}\n")
}

#[test]
fn llvm_ir_compiles_on_a_small_stack() {
    let branches = |depth: usize| {
        let store = "store i32 %i, ptr addrspace(1) %p";
        let open = |n| {
            format!(
                "%c{n} = icmp ne i32 %i, {n}\nbr i1 %c{n}, label %in{n}, label %out{n}\nin{n}:\n{store}\n"
            )
        };
        let close = |n| format!("br label %out{n}\nout{n}:\n{store}\n");
        llvm(&(0..depth).map(open).chain((0..depth).rev().map(close)).collect::<String>())
    };
    let types = |depth| {
        let ty = format!("{}i32{}", "[1 x ".repeat(depth), "]".repeat(depth));
        llvm(&format!("store {ty} zeroinitializer, ptr addrspace(1) %p"))
    };
    on_small_stack(|| {
        take_every_way(&deepest(branches, 490));
        take_every_way(&deepest(types, 60));
    });
}
