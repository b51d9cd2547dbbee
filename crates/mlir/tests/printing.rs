//! The printer's text is `mlir-opt`'s, byte for byte, in both forms and with locations.

use wavelift_mlir::{Origin, PrintOptions, print, read_file};
use wavelift_testkit::{Tool, corpus};

const STDIN: Origin = Origin { file: "<stdin>", skipped_lines: 0 };

fn ours(source: &str, options: PrintOptions) -> String {
    let ir = read_file(source, STDIN).unwrap_or_else(|error| {
        let line = source.lines().nth(error.span.line_column(source).0 - 1);
        panic!("{error}\n{}", line.unwrap_or_default())
    });
    print(&ir, options).unwrap()
}

fn theirs(opt: &Tool, source: &str, options: PrintOptions) -> String {
    let flags = [
        (true, "--allow-unregistered-dialect"),
        (options.generic, "--mlir-print-op-generic"),
        (options.locations, "--mlir-print-debuginfo"),
    ];
    opt.stdout(flags.iter().filter(|(on, _)| *on).map(|(_, flag)| flag), source)
}

fn assert_same_text(ours: &str, theirs: &str) {
    let pairs = ours.trim_end().lines().zip(theirs.trim_end().lines());
    let differences: String = (pairs.filter(|(ours, theirs)| ours != theirs).take(20))
        .map(|(ours, theirs)| format!("\n  ours: {ours}$\ntheirs: {theirs}$"))
        .collect();
    assert!(differences.is_empty(), "{differences}");
    assert_eq!(ours.trim_end().len(), theirs.trim_end().len());
}

fn every_form() -> [PrintOptions; 4] {
    [(false, false), (true, false), (false, true), (true, true)]
        .map(|(generic, locations)| PrintOptions { generic, locations, no_aliases: false })
}

/// From the source, and from MLIR's generic form of it.
fn assert_prints_as_upstream(source: &str) {
    for options in every_form() {
        let text = ours(source, options);
        assert_same_text(&ours(&text, options), &text);
    }
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let generic = theirs(&opt, source, every_form()[3]);
    for options in every_form() {
        let expected = theirs(&opt, source, options);
        assert_same_text(&ours(source, options), &expected);
        assert_same_text(&ours(&generic, options), &expected);
    }
}

#[test]
fn every_shape_of_syntax() {
    assert_prints_as_upstream(include_str!("inputs/every_syntax.mlir"));
}

#[test]
fn narrow_floats_and_matrices() {
    assert_prints_as_upstream(include_str!("inputs/narrow.mlir"));
}

#[test]
fn the_llvm_and_rocdl_dialects() {
    assert_prints_as_upstream(include_str!("inputs/llvm_dialect.mlir"));
}

/// Some of these have syntax that is printed in generic form, or maps that MLIR simplifies.
#[test]
fn upstream_reads_what_we_print_as_the_same_module() {
    let Some(opt) = Tool::llvm("mlir-opt") else { return };
    let mut sources: Vec<String> = corpus().iter().map(|kernel| kernel.text()).collect();
    sources.push(include_str!("inputs/tiles.mlir").into());
    let reprinted = |texts: &[String], flags: &[&str]| {
        opt.stdout(
            ["--split-input-file", "--mlir-print-op-generic"].iter().chain(flags),
            texts.join("// -----\n"),
        )
    };
    let with_locations = reprinted(&sources, &["--mlir-print-debuginfo"]);
    let located: Vec<String> = with_locations.split("// -----\n").map(String::from).collect();
    // Custom form leaves out some terminators, and their locations with them.
    for options in every_form().into_iter().filter(|form| form.generic || !form.locations) {
        let (inputs, flags) = if options.locations {
            (&located, &["--mlir-print-debuginfo"][..])
        } else {
            (&sources, &[][..])
        };
        let printed: Vec<String> = inputs.iter().map(|source| ours(source, options)).collect();
        assert_same_text(&reprinted(&printed, flags), &reprinted(inputs, flags));
    }
}

#[test]
fn attributes_and_locations() {
    let long =
        |ty: &str, words: &str| format!("dense<[{}]> : tensor<105x{ty}>", [words; 35].join(", "));
    let (bits, halves) = (long("i1", "true, false, false"), long("i16", "-1, 2, 300"));
    assert_prints_as_upstream(&format!(
        r#"#m = affine_map<(d0, d1)[s0] -> (d0 - d1 * 3, -d0 + s0 - 1, (d0 + d1) floordiv 4, d1 - (d0 mod 2), 2 * d0)>
        !t = !my.type<"x">
        %a:2 = "my.op"() <{{p = #m}}> ({{
          "my.inner"() {{"odd name" = @"a b"::@c, s = "\\ \" \t é", t = (i1) -> ((si8) -> ui4)}} : () -> () loc("n"("a.py":3:4))
        }}, {{}}, {{ ^bb0: }}) {{f = [0.1, 0.1 : f32, 1.0e30 : f32, 123456792.0 : f32, 0x7FF0000000000000 : f64, 3.14159265358979, 1.0e-7 : bf16],
          i = [255 : ui8, -1 : si8, 7, 7 : index, true], a = array<i1: true>, e = array<f32>, b = {bits}, h = {halves},
          r = dense<[[[1], [2]], [[3], [4]]]> : tensor<2x2x1xi8>, l = loc("q":1:1)}} : () -> (!t, memref<*xf32, 1>)
        "my.use"(%a#1) : (memref<*xf32, 1>) -> () loc(callsite("f" at fused<"m">["a.py":3:4, "b":1:2 to :5]))"#
    ));
}

#[test]
fn aliases_inside_foreign_attributes_are_resolved_and_resources_kept() {
    let source = r##"#inner = [1 : i8]
        !half = f16
        "my.op"() {a = #my.wrap<#inner, !half, "#inner">, r = dense_resource<blob> : tensor<1xi8>} : () -> ()
        {-# dialect_resources: { builtin: { blob: "0x0100000007" } } #-}"##;
    let text = ours(source, PrintOptions::default());
    assert!(text.contains(r##"#my.wrap<[1 : i8], f16, "#inner">"##), "{text}");
    assert!(text.contains("0x0100000007"), "{text}");
}

#[test]
fn a_global_gives_its_type_to_a_resource() {
    let source = "memref.global constant @weights : memref<4xf32> = dense_resource<blob>";
    let generic = ours(source, PrintOptions { generic: true, ..PrintOptions::default() });
    assert!(generic.contains("dense_resource<blob> : tensor<4xf32>"), "{generic}");
    assert!(ours(&generic, PrintOptions::default()).contains(source));
}

#[test]
fn aliases_that_double_without_end_are_refused() {
    for (copies, count) in [(2, 60), (1, 5000)] {
        let mut source = "#a0 = 1\n".to_owned();
        for n in 0..count {
            source += &format!("#a{} = [{}]\n", n + 1, vec![format!("#a{n}"); copies].join(", "));
        }
        source += &format!("\"my.op\"() {{a = #a{count}}} : () -> ()");
        let error =
            print(&read_file(&source, STDIN).unwrap(), PrintOptions::default()).unwrap_err();
        assert!(error.cause.contains("too large to print"));
    }
}
