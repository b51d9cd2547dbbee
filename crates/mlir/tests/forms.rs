//! Custom syntax must read as the same IR as the generic form that `mlir-opt` makes of it.

use std::collections::HashMap;
use std::fmt::Write;

use wavelift_mlir::ops::*;
use wavelift_mlir::{Attr, AttrKind, Ir, Location, Op, Value};
use wavelift_target::NarrowFloat;
use wavelift_testkit::{Tool, corpus};

const EVERY_SYNTAX: &str = include_str!("inputs/every_syntax.mlir");

/// Attributes that generic form spells out when they have their default value.
const DEFAULTS: &[&str] = &[
    "fastmath = #arith.fastmath<none>",
    "fastmathFlags = #llvm.fastmath<none>",
    "overflowFlags = #arith.overflow<none>",
    "boundsCheck = -1 : i1",
    "row_mask = 15 : i32",
    "bank_mask = 15 : i32",
    "bound_ctrl = 0 : i1",
    "fetch_inactive = 0 : i1",
    "clamp = 0 : i1",
    "signA = 0 : i1",
    "signB = 0 : i1",
    "cluster_stride = 1 : i32",
    "abid = 0 : i32",
    "cbsz = 0 : i32",
    "blocks = 1 : i32",
    "subwordOffset = 0 : i32",
    "value = #ub.poison",
];

fn attr_text(ir: &Ir, attr: Attr) -> String {
    match ir.attr_kind(attr) {
        &AttrKind::Int(value, ty) => format!("{value} : {}", ir.show_type(ty)),
        &AttrKind::Float(bits, ty) => format!("{bits:#x} : {}", ir.show_type(ty)),
        &(AttrKind::Dense(ints, ty) | AttrKind::DenseArray(ints, ty)) => {
            format!("{:?} : {}", ir.ints(ints), ir.show_type(ty))
        }
        AttrKind::Array(items) => {
            format!("{:?}", items.iter().map(|&a| attr_text(ir, a)).collect::<Vec<_>>())
        }
        AttrKind::Dictionary(entries) => entries
            .iter()
            .map(|e| format!("{} = {};", ir.text(e.name), attr_text(ir, e.value)))
            .collect(),
        // MLIR simplifies the expressions as it reads them.
        AttrKind::AffineMap(map) => format!("map {} {} {}", map.dims, map.symbols, map.results),
        _ => ir.show_attr(attr),
    }
}

/// Everything about an operation, with values numbered as they are met.
fn dump(ir: &Ir, op: Op, numbers: &mut HashMap<Value, usize>, text: &mut String) {
    let mut show = |value: Value, text: &mut String| {
        let next = numbers.len();
        write!(
            text,
            " %{}:{}",
            numbers.entry(value).or_insert(next),
            ir.show_type(ir.type_of(value))
        )
        .unwrap();
    };
    text.push_str(ir.op_name(op));
    ir.operands(op).iter().for_each(|&value| show(value, text));
    text.push_str(" ->");
    ir.results(op).iter().for_each(|value| show(value, text));
    for block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
        text.push_str(" ^");
        ir.arguments(block).iter().for_each(|value| show(value, text));
    }
    let attrs =
        ir.attrs(op).iter().map(|e| format!("{} = {}", ir.text(e.name), attr_text(ir, e.value)));
    let mut attrs: Vec<_> = attrs.filter(|attr| !DEFAULTS.contains(&attr.as_str())).collect();
    attrs.sort();
    let successors: Vec<_> =
        ir.successors(op).iter().map(|&block| ir.block_position(block)).collect();
    writeln!(text, " {attrs:?} {successors:?}").unwrap();
    for &region in ir.regions(op) {
        text.push_str("region\n");
        ir.ops_in(region).for_each(|op| dump(ir, op, numbers, text));
    }
}

fn read_and_dump(source: &str) -> String {
    let ir = wavelift_mlir::read(source).unwrap_or_else(|error| {
        let line = source.lines().nth(error.span.line_column(source).0 - 1);
        panic!("{error}\n{}", line.unwrap_or_default())
    });
    let mut text = String::new();
    dump(&ir, ir.root(), &mut HashMap::new(), &mut text);
    text
}

fn assert_forms_agree(source: &str) {
    let ours = read_and_dump(source);
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let generic = ["--mlir-print-op-generic", "--mlir-print-debuginfo"];
    let local = ["--mlir-print-debuginfo", "--mlir-print-local-scope"];
    for flags in [generic, local] {
        let theirs = read_and_dump(&opt.stdout(flags, source));
        for (ours, theirs) in ours.lines().zip(theirs.lines()) {
            assert_eq!(ours, theirs);
        }
        assert_eq!(ours.len(), theirs.len());
    }
}

#[test]
fn every_shape_of_syntax() {
    assert_forms_agree(EVERY_SYNTAX);
    assert_forms_agree(include_str!("inputs/tiles.mlir"));
    assert_forms_agree(include_str!("inputs/narrow.mlir"));
}

#[test]
fn the_corpus() {
    let modules = corpus().into_iter().map(|kernel| kernel.text());
    // Aliases are defined at the top level, so a file that has any cannot be nested.
    let (alone, together): (Vec<_>, Vec<_>) =
        modules.partition(|text| text.lines().any(|line| line.starts_with(['#', '!'])));
    alone.iter().for_each(|text| assert_forms_agree(text));
    assert_forms_agree(
        &together.iter().map(|text| format!("module {{\n{text}\n}}\n")).collect::<String>(),
    );
}

#[test]
fn every_keyword() {
    fn each<W: Word>(text: &mut String, line: impl Fn(&str, &str) -> String) {
        for word in W::ALL.iter().map(|word| word.word()) {
            let ty = if word.ends_with('f') { "f32" } else { "i32" };
            writeln!(text, "{}", line(word, ty)).unwrap();
        }
    }
    let mut text =
        "func.func @f(%i32: i32, %f32: f32, %x: index, %mi32: memref<i32>, %mf32: memref<f32>,
                    %vi32: vector<2xi32>, %vf32: vector<2xf32>) {\n"
            .to_owned();
    each::<IntPredicate>(&mut text, |w, _| format!("arith.cmpi {w}, %x, %x : index"));
    each::<IndexPredicate>(&mut text, |w, _| format!("index.cmp {w}(%x, %x)"));
    each::<FloatPredicate>(&mut text, |w, _| format!("arith.cmpf {w}, %f32, %f32 : f32"));
    each::<RoundingMode>(&mut text, |w, _| format!("arith.truncf %f32 {w} : f32 to f16"));
    each::<AtomicKind>(&mut text, |w, t| {
        format!("memref.atomic_rmw {w} %{t}, %m{t}[] : ({t}, memref<{t}>) -> {t}")
    });
    each::<CombiningKind>(&mut text, |w, t| {
        format!("vector.reduction <{w}>, %v{t} : vector<2x{t}> into {t}")
    });
    each::<GpuReduction>(&mut text, |w, t| format!("gpu.subgroup_reduce {w} %{t} : ({t}) -> {t}"));
    each::<Dimension>(&mut text, |w, _| format!("gpu.grid_dim {w}"));
    each::<ShuffleMode>(&mut text, |w, _| format!("gpu.shuffle {w} %i32, %i32, %i32 : i32"));
    assert_forms_agree(&(text + "return }"));
}

#[test]
fn numbers_round_as_in_mlir() {
    let mut text = String::new();
    for ty in ["f16", "bf16", "f32", "f64"] {
        for number in
            ["0.1", "-0.0", "65519.9", "1.00048828125000001", "5.96e-8", "1.e-45", "3.4028235E38"]
        {
            writeln!(text, "arith.constant {number} : {ty}").unwrap();
        }
    }
    // MLIR prints more than a hundred elements as a hexadecimal string.
    for (ty, words) in [
        ("i1", ["true", "false", "false"]),
        ("i16", ["65535", "-2", "3"]),
        ("f16", ["1.5", "-2.0", "0x7C00"]),
    ] {
        writeln!(
            text,
            "arith.constant dense<[{}]> : vector<105x{ty}>",
            words.repeat(35).join(", ")
        )
        .unwrap();
    }
    assert_forms_agree(
        &(text + "arith.constant 18446744073709551615 : i64\narith.constant -128 : i8"),
    );
}

/// Every value, the middle of each gap, and what lies just beside that.
#[test]
fn narrow_floats_round_as_in_mlir() {
    let mut text = String::new();
    for format in NarrowFloat::ALL {
        let mut values: Vec<f64> = (0..=format.largest()).map(|code| format.decode(code)).collect();
        let scale = format == NarrowFloat::E8M0;
        values.extend((!scale).then(|| 2.0 * values[values.len() - 1] - values[values.len() - 2]));
        let middles = values.windows(2).map(|pair| pair[0].midpoint(pair[1]));
        let near = middles.flat_map(|it| [it * 0.999, it, it * 1.001]).filter(|_| !scale);
        let signs = if scale { &[1.0][..] } else { &[1.0, -1.0] };
        let all = near
            .chain(values.iter().copied())
            .flat_map(|it| signs.iter().map(move |sign| sign * it));
        all.for_each(|value| writeln!(text, "arith.constant {value:.17e} : {format}").unwrap());
    }
    assert_forms_agree(&text);
    // In hexadecimal, the bits do not depend on how we round.
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let ir = wavelift_mlir::read(&text).unwrap();
    let in_bits = |op| attr_text(&ir, ir.attr(op, wavelift_mlir::key::VALUE).unwrap());
    let ours =
        ir.ops_in(ir.regions(ir.root())[0]).map(|op| format!("arith.constant {}\n", in_bits(op)));
    let [ours, theirs] = [ours.collect(), text].map(|text: String| opt.stdout(["-"], text));
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

#[test]
fn windows_text_reads_the_same() {
    let windows = format!("\u{feff}{}", EVERY_SYNTAX.replace('\n', "\r\n"));
    assert_eq!(read_and_dump(&windows), read_and_dump(EVERY_SYNTAX));
}

#[test]
fn unknown_operations_and_locations_are_kept() {
    let source = r#"%a = "my.op"(%a) <{p = #my<x "}">}> ({ "my.end"() : () -> () }) {q} : (!my.t<[1]>) -> !my.t<[1]> loc(#at)
                    #at = loc("f.py":3:4)"#;
    let ir = wavelift_mlir::read(source).unwrap();
    let op = ir.ops_in(ir.regions(ir.root())[0]).next().unwrap();
    assert_eq!((ir.kind(op), ir.op_name(op)), (OpKind::Unknown, "my.op"));
    assert_eq!((ir.properties(op).len(), ir.attrs(op).len()), (1, 2));
    assert_eq!(ir.operands(op), [ir.results(op).at(0)]);
    let location = ir.attr_kind(ir.location(op).unwrap());
    assert!(matches!(location, AttrKind::Location(Location::File { start: (3, 4), .. })));
}
