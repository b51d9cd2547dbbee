//! Among the ordinary dialects, an operation of `llvm` gives the same kernel IR as its twin, which
//! the other tests judge.

use wavelift::Compiler;

use crate::engine::kernel;

/// Both define `%r`, of this type, from the arguments.
#[track_caller]
fn assert_alike(own: &str, twin: &str, ty: &str) {
    let kernel_ir = |operation: &str| {
        let arguments = format!("%out: memref<{ty}>, %i: i32, %j: i32, %a: f32, %b: f32, %c: f32");
        let body = format!("%r = {operation}\nmemref.store %r, %out[] : memref<{ty}>");
        let compiler = Compiler::new("gfx942".parse().unwrap());
        compiler.kernel_ir(&kernel(&arguments, "kernel", &body)).unwrap_or_else(|it| panic!("{it}"))
    };
    assert_eq!(kernel_ir(own), kernel_ir(twin), "{own}");
}

/// The words of a list, each `own=twin` or one name for both.
fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split_whitespace().map(|word| word.split_once('=').unwrap_or((word, word)))
}

#[test]
fn instructions() {
    let integers = "add=addi sub=subi mul=muli and=andi or=ori xor=xori shl=shli lshr=shrui \
        ashr=shrsi sdiv=divsi udiv=divui srem=remsi urem=remui";
    for (list, rest, ty) in [
        (integers, "%i, %j : i32", "i32"),
        ("fadd=addf fsub=subf fmul=mulf fdiv=divf frem=remf", "%a, %b : f32", "f32"),
        ("fneg=negf", "%a : f32", "f32"),
        ("sext=extsi zext=extui", "%i : i32 to i64", "i64"),
        ("trunc=trunci", "%i : i32 to i8", "i8"),
        ("sitofp uitofp bitcast", "%i : i32 to f32", "f32"),
        ("fptosi fptoui", "%a : f32 to i32", "i32"),
        ("fpext=extf", "%a : f32 to f64", "f64"),
        ("fptrunc=truncf", "%a : f32 to bf16", "bf16"),
    ] {
        for (own, twin) in pairs(list) {
            assert_alike(&format!("llvm.{own} {rest}"), &format!("arith.{twin} {rest}"), ty);
        }
    }
}

#[test]
fn comparisons() {
    let floats = "_false=false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno _true=true";
    for (own_name, twin_name, list, rest) in [
        ("icmp", "cmpi", "eq ne slt sle sgt sge ult ule ugt uge", "%i, %j : i32"),
        ("fcmp", "cmpf", floats, "%a, %b : f32"),
    ] {
        for (own, twin) in pairs(list) {
            let own = format!("llvm.{own_name} \"{own}\" {rest}");
            assert_alike(&own, &format!("arith.{twin_name} {twin}, {rest}"), "i1");
        }
    }
}

#[test]
fn intrinsics() {
    let unary = "acos asin atan ceil cos cosh exp exp2 fabs=absf floor log log10 log2 round \
        roundeven rint=roundeven nearbyint=roundeven sin sinh sqrt tan tanh trunc";
    for (list, dialect, operands, ty) in [
        (unary, "math", "%a", "f32"),
        ("atan2 copysign pow=powf", "math", "%a, %b", "f32"),
        ("fma fmuladd=fma", "math", "%a, %b, %c", "f32"),
        ("maximumnum=maximumnumf minimumnum=minimumnumf", "arith", "%a, %b", "f32"),
        ("ctpop", "math", "%i", "i32"),
    ] {
        let types = vec![ty; operands.split(',').count()].join(", ");
        for (own, twin) in pairs(list) {
            let own = format!("\"llvm.intr.{own}\"({operands}) : ({types}) -> {ty}");
            assert_alike(&own, &format!("{dialect}.{twin} {operands} : {ty}"), ty);
        }
    }
    for (own, twin, flag) in
        [("ctlz", "ctlz", "zero"), ("cttz", "cttz", "zero"), ("abs", "absi", "int_min")]
    {
        let own = format!("\"llvm.intr.{own}\"(%i) <{{is_{flag}_poison = false}}> : (i32) -> i32");
        assert_alike(&own, &format!("math.{twin} %i : i32"), "i32");
    }
}

#[test]
fn values_that_compute_nothing() {
    assert_alike("llvm.freeze %i : i32", "arith.bitcast %i : i32 to i32", "i32");
    assert_alike("llvm.mlir.constant(2.5 : f16) : f16", "arith.constant 2.5 : f16", "f16");
    assert_alike("llvm.mlir.zero : f32", "arith.constant 0.0 : f32", "f32");
    assert_alike("llvm.mlir.poison : i32", "ub.poison : i32", "i32");
    assert_alike("llvm.mlir.undef : i32", "ub.poison : i32", "i32");
}
