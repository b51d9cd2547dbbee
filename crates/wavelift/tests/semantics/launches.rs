//! Kernels that nothing marks as one: the body of a `gpu.launch`, and a function that the user names.

use wavelift::Compiler;
use wavelift_runtime::{Argument, Case, Simulator};
use wavelift_testkit::Tool;

use crate::engine::{engines, report};
use crate::scalar::Scalar::I32;

/// The loop's bound is used after what its body uses, but written before it.
const HOST: &str = "
func.func private @twice(%v: i32) -> i32 { %sum = arith.addi %v, %v : i32  return %sum : i32 }
func.func @main(%out: memref<8xi32>, %n: index, %step: i32, %blocks: index) {
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  HOST_CODE
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %one, %gz = %one)
      threads(%tx, %ty, %tz) in (%sx = %four, %sy = %one, %sz = %one) workgroup(%tile : memref<4xi32, 3>) {
    %first = arith.index_cast %tx : index to i32
    %sum = scf.for %i = %by to %n step %gy iter_args(%total = %first) -> i32 {
      %next = arith.addi %total, %step : i32
      scf.yield %next : i32
    }
    memref.store %sum, %tile[%tx] : memref<4xi32, 3>
    gpu.barrier
    %other = arith.xori %tx, %sy : index
    %theirs = memref.load %tile[%other] : memref<4xi32, 3>
    %v = func.call @twice(%theirs) : (i32) -> i32
    %at = affine.apply affine_map<(t)[b, s] -> (t + b * s)>(%tx)[%bx, %sx]
    memref.store %v, %out[%at] : memref<8xi32>
    gpu.terminator
  }
  return
}";

fn compiler() -> Compiler {
    Compiler::new("gfx942".parse().unwrap())
}

#[test]
fn a_launch_is_a_kernel_among_any_host_code() {
    let want = (0..8).map(|at| 2 * (((at % 4) ^ 1) + 30));
    let case = Case::new("main_kernel", [2, 1, 1], [4, 1, 1])
        .argument(Argument::Scalar(I32.array([10])))
        .argument(Argument::Index(3))
        .checked(I32.array([0; 8]), I32.array(want));
    let unknown = "%t = tensor.empty() : tensor<4xi32>
      %e = tensor.extract %t[%one] : tensor<4xi32>
      %s = arith.addi %e, %e : i32
      linalg.fill ins(%s : i32)
        outs(%out : memref<8xi32>)";
    for source in ["", unknown].map(|code| HOST.replace("HOST_CODE", code)) {
        report(&engines(0).iter().filter_map(|it| it.failure(&source, &case)).collect::<Vec<_>>());
    }
    let error = compiler()
        .compile(&HOST.replace("HOST_CODE", "").replace("gpu.barrier", "vector.print %sum : i32"));
    assert!(error.unwrap_err().to_string().contains("`vector.print`"));
}

#[test]
fn launches_compile_as_upstreams_outlining_of_them_does() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let launch = |names: &str, value: &str| {
        format!(
            "gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
               threads(%g, %h, %i) in (%j = %n, %k = %one, %l = %one) {names} {{
               memref.store {value}, %out[%g] : memref<8xi32>  gpu.terminator }}"
        )
    };
    let others = [
        launch("", "%step"),
        launch("module(@own) function(@named)", "%step"),
        launch("", "%seven"),
    ];
    let source = HOST
        .replace("HOST_CODE", &format!("%seven = arith.constant 7 : i32\n{}", others.join("\n")));
    let ours = compiler().compile(&source).unwrap();
    let names: Vec<_> = ours.kernels().iter().map(|kernel| kernel.name.as_str()).collect();
    assert_eq!(
        names,
        [
            "main_kernel.main_kernel",
            "named",
            "main_kernel_0.main_kernel",
            "main_kernel_1.main_kernel"
        ]
    );
    for flags in ["--gpu-kernel-outlining", "--mlir-print-op-generic"] {
        let theirs = compiler().compile(&opt.stdout([flags], &source)).unwrap();
        assert_eq!(ours.assembly(), theirs.assembly(), "{flags}");
    }
}

#[test]
fn a_function_is_a_kernel_if_it_is_named() {
    let source = "
      #plan = #iree_codegen.translation_info<pipeline = None workgroup_size = [4, 1, 1] subgroup_size = 64>
      stream.executable private @outer {
        stream.executable.export public @fill workgroups() -> (index, index, index) {
          %c1 = arith.constant 1 : index
          stream.return %c1, %c1, %c1 : index, index, index
        }
        builtin.module {
          func.func @fill(%binding: !stream.binding) attributes {translation_info = #plan} {
            %c0 = arith.constant 0 : index
            %m = stream.binding.subspan %binding[%c0] : !stream.binding -> memref<4xi32>
            %x = gpu.thread_id x
            %v = arith.index_cast %x : index to i32
            memref.store %v, %m[%x] : memref<4xi32>
            return
          }
        }
      }";
    assert!(compiler().compile(source).unwrap_err().to_string().contains("--kernel"));
    let compiled = compiler().only("fill").compile(source).unwrap();
    let case = Case::new("fill", [1; 3], [4, 1, 1]).checked(I32.array([9; 4]), I32.array(0..4));
    assert!(case.run(&mut Simulator::new(), compiled.code_object()).unwrap().passed());
    let error = Compiler::new("gfx1100".parse().unwrap()).only("fill").compile(source).unwrap_err();
    assert!(error.to_string().contains("waves of 64"), "{error}");
}
