//! What each spelling means.

use wavelift_base::Span;
use wavelift_llvm::*;
use wavelift_testkit::Tool;

use crate::{EVERY_FORM, function, module};

fn named<'a>(module: &'a Module, name: &str) -> &'a Function {
    module.functions.values().find(|function| function.name() == name).unwrap()
}

/// The attachments of the first instruction of a function that has this name.
fn attachments<'a>(module: &'a Module, function: &str, instruction: &str) -> &'a Metadata {
    let body = named(module, function).body.as_ref().unwrap();
    let mut all = body.locals().map(|local| body[local]);
    let found = all.find(|it| it.op.name() == instruction && it.metadata != MetadataId::NONE);
    &module.metadata[found.unwrap().metadata]
}

#[test]
fn numbers_have_these_bits() {
    let numbers = [
        ("i8 -1", 0xff),
        ("i8 255", 0xff),
        ("i1 true", 1),
        ("i32 4294967295", 0xffff_ffff),
        ("i33 -2", 0x1_ffff_fffe),
        ("i16 u0x8000", 0x8000),
        ("i32 s0x8000", 0xffff_8000),
        ("i128 -1", u128::MAX),
        ("b8 7", 7),
        ("float zeroinitializer", 0),
        ("float -0.0", 0x8000_0000),
        ("float 1.000000e-01", 0x3dcc_cccd),
        ("float 0.10000000149011612", 0x3dcc_cccd),
        ("float 0x3FB99999A0000000", 0x3dcc_cccd),
        ("float f0x3FB8AA3B", 0x3fb8_aa3b),
        ("float +0x1.8p+1", 0x4040_0000),
        ("float -inf", 0xff80_0000),
        ("float +qnan", 0x7fc0_0000),
        ("float -nan(0x123)", 0xffc0_0123),
        ("float +snan(0x1)", 0x7f80_0001),
        ("float 0x7FF0000020000000", 0x7f80_0001),
        ("float 0x36A0000000000000", 1),
        ("half 1.802980e-01", 0x31c5),
        ("half 0xFFF0000000000000", 0xfc00),
        ("half 0xH7E01", 0x7e01),
        ("bfloat 0xR3F81", 0x3f81),
        ("bfloat f0x3E03", 0x3e03),
        ("double 5.0e-324", 1),
        ("fp128 0xL00000000000000013FFF000000000000", 0x3fff << 112 | 1),
        // Just above a tie, which a double in between would make of them.
        ("float 1.00000005960464477539062500000001", 0x3f80_0001),
        ("half 1.00048828125000000000001", 0x3c01),
        ("bfloat 1.00390625000000000000001", 0x3f81),
    ];
    for (text, wanted) in numbers {
        let module = module(&format!("@g = global {text}"));
        let value = module.globals.values().next().unwrap().initialiser.unwrap();
        let Some(&(Constant::Int(bits) | Constant::Float(bits))) = module.as_constant(value) else {
            panic!("{text} is no number")
        };
        assert_eq!(bits, wanted, "{text}");
    }
}

#[test]
fn attachments_are_decoded() {
    let module = module(EVERY_FORM);
    assert_eq!(
        module.metadata[named(&module, "arithmetic").metadata].work_group_size,
        Some([64, 1, 1])
    );
    assert_eq!(attachments(&module, "arithmetic", "fdiv").fpmath, Some(2.5));
    assert_eq!(attachments(&module, "arithmetic", "store").marks, Marks::NONTEMPORAL);
    assert_eq!(attachments(&module, "aggregates", "load").marks, Marks::INVARIANT_LOAD);
    assert_eq!(attachments(&module, "atomics", "atomicrmw").marks, Marks::NO_REMOTE_MEMORY);
    assert_eq!(attachments(&module, "atomics", "fence").synchronised, Memories::LOCAL);
    assert_eq!(attachments(&module, "control", "br").unroll, Some(Unroll::Count(4)));
    assert_eq!(module.int_flag("amdhsa_code_object_version"), Some(500));

    let tags = "!{!{!\"amdgpu-as\", !\"global\"}, !{!\"other\", !\"local\"}}";
    let module = crate::module(&function(&format!("fence acquire, !unknown !{{}}, !mmra {tags}")));
    assert_eq!(attachments(&module, "f", "fence").synchronised, Memories::GLOBAL);
}

#[test]
fn both_spellings_of_subnormal_modes_agree() {
    use Denormal::{Dynamic, Ieee, PositiveZero, PreserveSign};
    let modes = [
        ("", [Ieee; 4]),
        ("denormal_fpenv(float: preservesign)", [PreserveSign, PreserveSign, Ieee, Ieee]),
        ("\"denormal-fp-math-f32\"=\"preserve-sign\"", [PreserveSign, PreserveSign, Ieee, Ieee]),
        ("denormal_fpenv(dynamic|ieee)", [Dynamic, Ieee, Dynamic, Ieee]),
        ("\"denormal-fp-math\"=\"dynamic,ieee\"", [Dynamic, Ieee, Dynamic, Ieee]),
        ("denormal_fpenv(positivezero, float: ieee)", [Ieee, Ieee, PositiveZero, PositiveZero]),
    ];
    for (attribute, wanted) in modes {
        let inline = format!("declare void @f() {attribute}");
        let grouped = format!("declare void @f() #7\nattributes #7 = {{ nounwind {attribute} }}");
        for text in [inline, grouped] {
            let Denormals { float, others } = named(&module(&text), "f").attributes.denormals();
            assert_eq!([float.output, float.input, others.output, others.input], wanted, "{text}");
        }
    }
}

#[test]
fn a_module_names_its_chip() {
    let chip = |triple: &str, attribute: &str| {
        let text = format!(
            "target triple = \"{triple}\"\ndefine amdgpu_kernel void @k() {attribute} {{ ret void }}"
        );
        module(&text).chip().map(|chip| chip.0)
    };
    assert_eq!(chip("amdgpu9.42-amd-amdhsa", "").unwrap(), "gfx942");
    assert_eq!(chip("amdgpu9.0a-amd-amdhsa", "").unwrap(), "gfx90a");
    assert_eq!(chip("amdgpu11.00-amd-amdhsa", "").unwrap(), "gfx1100");
    assert_eq!(chip("amdgpu11-amd-amdhsa", "\"target-cpu\"=\"gfx1151\"").unwrap(), "gfx1151");
    assert_eq!(chip("amdgcn-amd-amdhsa", ""), None);
    assert_eq!(chip("amdgpu-amd-amdhsa", ""), None);
}

/// Each pair is one module.
#[test]
fn what_is_forgiven_or_skipped_changes_nothing() {
    let bodies = [
        ("%a = load float, float* %p", "%a = load float, ptr %p, align 4"),
        (
            "%a = addrspacecast void (i32)** %p to [4 x i8]* addrspace(3)*",
            "%a = addrspacecast ptr %p to ptr addrspace(3)",
        ),
        ("%a = alloca i8, addrspace(\"A\")", "%a = alloca i8, i32 1, align 1, addrspace(5)"),
        ("%7 = add i32 %i, 1\n%9 = add i32 %7, /* ) */ %7", "add i32 %i, 1\nadd i32 %1, %1"),
        (
            "%\"a\" = add i32 1, 1 %b = add i32 %\"\\61\", 1",
            "%a = add i32 1, 1\n%b = add i32 %a, 1",
        ),
        ("br label %fast\nfast: unreachable\nnsw:", "br label %1\nunreachable"),
        ("#dbg_value(i32 %i, !DILocalVariable(name: \")\"), !DIExpression(), !{})", ""),
        ("call void @llvm.dbg.value(metadata i32 %i, metadata !{}, metadata !DIExpression())", ""),
        (
            "%a = load i8, ptr %p, !tbaa !{!\"}\"}, !dbg !DILocation(line: 1)",
            "%a = load i8, ptr %p",
        ),
        (
            "call void %p(ptr captures(none) next_year(a: b) %p) #3 unheard_of",
            "call void %p(ptr %p)",
        ),
    ];
    let files = [
        ("%list = type { %list*, i32 }", "%list = type { ptr, i32 }"),
        ("%word = type i32\n@g = global %word 1", "@g = global i32 1"),
        (
            "$g = comdat any\n@g = global i8 0, comdat, !type !{}, align 2 #0",
            "@g = global i8 0, align 2",
        ),
        ("define cc 91 void @k() { ret void }", "define amdgpu_kernel void @k() { ret void }"),
        (
            "declare !dbg !0 void @f()\n!0 = distinct !DISubprogram(name: \"f\")",
            "declare void @f()",
        ),
    ];
    let bodies = bodies.map(|(a, b)| (function(a), function(b)));
    for (lax, strict) in bodies.into_iter().chain(files.map(|(a, b)| (a.into(), b.into()))) {
        assert_eq!(print(&module(&lax)), print(&module(&strict)), "{lax}");
    }
}

#[test]
fn an_intrinsic_is_declared_by_its_first_call() {
    let module = module(&function(
        "%a = call half @llvm.sqrt.x(half 1.0)\n%b = call float @llvm.sqrt.x(float %x)",
    ));
    let declared = named(&module, "llvm.sqrt.x");
    assert_eq!((declared.result, declared.parameters[0].ty), (Type::HALF, Type::HALF));
    assert_eq!(module.functions.len(), 2);
}

#[test]
fn structs_that_start_alike_are_told_apart() {
    let spellings = [
        "{ i8 }",
        "{ i8 }*",
        "{ i8, i8 }",
        "{ { i8 } }",
        "{ { i8 }, i8 }",
        "{ i8 /* } */, i16 }",
        "<{ i8 }>",
    ];
    let twice = spellings.iter().chain(&spellings).enumerate();
    let module =
        module(&String::from_iter(twice.map(|(n, ty)| format!("@{n} = global {ty} undef\n"))));
    let types: Vec<Type> = module.globals.values().map(|global| global.ty).collect();
    assert_eq!(types[..7], types[7..]);
    assert_eq!(types[..7].iter().collect::<std::collections::HashSet<_>>().len(), 7);
}

#[test]
fn untidy_text_is_the_same_module() {
    let wanted = print(&module(EVERY_FORM));
    for untidy in [
        format!("\u{feff}{}", EVERY_FORM.replace('\n', "\r\n")),
        EVERY_FORM.replace(", ", ",\t"),
        EVERY_FORM.replace('\n', " ; größer, 更大, 🚀 \" }\n"),
        EVERY_FORM.replace(", !", " /* \" ) ; */ , /**/ !"),
        EVERY_FORM.split_once('\n').unwrap().1.replace('\n', " "),
    ] {
        assert!(is_llvm_ir(&untidy));
        assert_eq!(print(&module(&untidy)), wanted);
    }
}

#[test]
fn the_first_token_tells_the_language() {
    let llvm = [
        "; x",
        "\n define void",
        "@g = ",
        "%t = type {}",
        "!0 = !{}",
        "!a.b = !{!0}",
        "target triple",
        "BC\u{fffd}",
    ];
    let mlir = [
        "// x",
        "module {",
        "module attributes {",
        "#map = ",
        "!t = !llvm.ptr",
        "%0 = arith.constant",
        "\"builtin.module\"()",
        "gpu.module @m",
        "target.op",
        "",
    ];
    llvm.iter().for_each(|text| assert!(is_llvm_ir(text), "{text}"));
    mlir.iter().for_each(|text| assert!(!is_llvm_ir(text), "{text}"));
}

#[test]
fn sizes_and_offsets_are_llvms() {
    let types = "i1; i24; i33; i128; half; fp128; x86_fp80; ptr; ptr addrspace(3); ptr addrspace(7); \
        ptr addrspace(8); ptr addrspace(9); ptr addrspace(77); <3 x i1>; <9 x i1>; <3 x i8>; <3 x half>; \
        <3 x float>; <5 x i32>; <3 x double>; <24 x i32>; <2 x ptr addrspace(5)>; [3 x i24]; [0 x i64]; \
        {}; { i64, i8 }; <{ i8, i64 }>; { i8, { i8, <3 x i16> }, [3 x i8] }";
    let Some(opt) = Tool::llvm("opt") else { return };
    let (mut text, mut ours) =
        (format!("target datalayout = \"{}\"\n", DataLayout::AMDGPU), Vec::new());
    for (n, ty) in types.split("; ").enumerate() {
        for (m, place) in
            [format!("{ty}, ptr null, i32 1"), format!("{{ i8, {ty} }}, ptr null, i32 0, i32 1")]
                .iter()
                .enumerate()
        {
            text +=
                &format!("@g{n}.{m} = global i64 ptrtoint (ptr getelementptr ({place}) to i64)\n");
        }
        let module = module(&format!("@g = external global {{ i8, {ty} }}"));
        let pair = module.globals.values().next().unwrap().ty;
        ours.extend([
            module.types.size(module.types.member(pair, 1).unwrap()),
            module.types.field_offsets(pair)[1],
        ]);
    }
    let folded = module(&opt.stdout(["-S", "-passes=globalopt"], text));
    let theirs =
        folded.globals.values().map(|it| folded.as_int(it.initialiser.unwrap()).unwrap() as u64);
    assert_eq!(ours, theirs.collect::<Vec<_>>());
}

#[test]
fn a_place_in_the_text_leads_to_the_front_ends_line() {
    let text = function(
        "%a = add i32 %i, 1, !dbg !3\n%b = add i32 %i, 2 ; !dbg !3\n%d = add i32 %i, 3, !dbg !4",
    ) + "!0 = !DIFile(filename: \"a.py\", directory: \"line: 9\")\n\
           !1 = distinct !DISubprogram(name: \"f\", file: !0, line: 2)\n\
           !2 = !DILexicalBlockFile(scope: !1, file: !DIFile(filename: \"b.py\"))\n\
           !3 = !DILocation(line: 5, column: 7, scope: !1)\n\
           !4 = !DILocation(line: 30, scope: !2, inlinedAt: !3)";
    let place = |name| {
        let start = text.find(name).unwrap();
        Locator::new(&text).locate(Span::new(start, start + 2)).map(|it| it.to_string())
    };
    assert_eq!(place("%a").unwrap(), "a.py:5:7");
    assert_eq!(place("%b"), None);
    assert_eq!(place("%d").unwrap(), "b.py:30, inlined at a.py:5:7");
}

#[test]
fn clangs_debug_information_is_skipped_and_found() {
    let Some(clang) = Tool::llvm("clang") else { return };
    for level in ["-O0", "-O2"] {
        let options = "-x hip --offload-arch=gfx942 --cuda-device-only -nogpulib -nogpuinc -S -emit-llvm -g -o - -";
        let text =
            clang.stdout(options.split(' ').chain([level]), include_str!("../inputs/debug.hip"));
        let module = module(&text);
        let body = named(&module, "kernel").body.as_ref().unwrap();
        let division = body.locals().find(|&it| body[it].op == Op::Binary(BinaryOp::SDiv)).unwrap();
        let place = Locator::new(&text).locate(body[division].span).unwrap();
        assert_eq!((place.line, place.column), (9, 40));
    }
}
