//! An operation that is spelt like an earlier one must read as it does by itself.

use wavelift_mlir::{Origin, PrintOptions};

const INPUTS: [&str; 6] = [
    include_str!("inputs/every_syntax.mlir"),
    include_str!("inputs/llvm_dialect.mlir"),
    include_str!("inputs/narrow.mlir"),
    include_str!("inputs/structures.mlir"),
    include_str!("inputs/tiles.mlir"),
    include_str!("inputs/variants.mlir"),
];

/// The generic form with locations, or the error and its place.
fn outcome(source: &str) -> Result<String, String> {
    let ir = wavelift_mlir::read_file(source, Origin { file: "f", skipped_lines: 0 })
        .map_err(|error| format!("{:?} {error}", error.span.line_column(source)))?;
    let options = PrintOptions { generic: true, locations: true, ..PrintOptions::default() };
    Ok(wavelift_mlir::print(&ir, options).unwrap())
}

/// The same, after holding it against that of a text in which no line is taken for a repeat.
fn checked_outcome(source: &str) -> Result<String, String> {
    let unique = source.lines().enumerate().map(|(number, line)| format!("{line} // {number}\n"));
    let own = outcome(source);
    assert_eq!(own, outcome(&unique.collect::<String>()), "{source}");
    own
}

fn in_function(body: &str) -> Result<String, String> {
    checked_outcome(&format!(
        "func.func @f(%a: i32, %b: i32, %x: f32, %i: index, %j: index, %m: memref<8x8xf32>) {{
           {body}
           func.return
         }}"
    ))
}

#[test]
fn every_syntax_can_be_repeated() {
    let mut repeated = 0;
    for input in INPUTS {
        let lines: Vec<&str> = input.lines().collect();
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.ends_with('{')) {
            let twin = |suffix| match line.split_once(" = ") {
                Some((names, rest)) if line.trim_start().starts_with('%') => {
                    format!("{} = {rest}", names.replace('%', &format!("%{suffix}")))
                }
                _ => line.to_string(),
            };
            let (before, after) = (lines[..=at].join("\n"), lines[at + 1..].join("\n"));
            let source = format!("{before}\n{}\n{}\n{after}\n", twin("second"), twin("third"));
            repeated += usize::from(checked_outcome(&source).is_ok());
        }
    }
    assert!(repeated > 500, "{repeated}");
}

#[test]
fn a_repeat_has_its_own_operands_and_location() {
    let body = "%p:2 = arith.mului_extended %a, %b : i32
                %0 = arith.subi %a, %b : i32 loc(#one)
                %1 = arith.subi %p#1, %0 : i32 loc(#two)
                %2 = arith.subi %1, %p#0 : i32 loc(#one)";
    let source = format!(
        "#one = loc(\"one\")\n#two = loc(\"two\")
         func.func @f(%a: i32, %b: i32) {{\n{body}\nfunc.return\n}}"
    );
    let text = checked_outcome(&source).unwrap();
    assert!(text.contains("\"arith.subi\"(%0#1, %1)"), "{text}");
}

#[test]
fn a_map_has_one_variable_for_each_value() {
    let text = in_function(
        "%0 = affine.load %m[%i, %j] : memref<8x8xf32>
         %1 = affine.load %m[%j, %j] : memref<8x8xf32>
         %2 = affine.load %m[%i, %j] : memref<8x8xf32>
         %3 = arith.addi %a, %b : i32",
    );
    assert!(text.unwrap().contains("(d0) -> (d0, d0)"));
}

#[test]
fn an_operation_may_go_on_where_its_like_ended() {
    let text = in_function(
        "%0 = arith.cmpi eq, %a, %b : i32
         %1 = arith.select %0, %a, %b : i32
         %2 = arith.select %0, %a, %b : i32
           loc(\"elsewhere\")
         %3 = arith.addi %a, %b : i32",
    );
    assert!(text.unwrap().contains("loc(\"elsewhere\")"));
}

#[test]
fn the_faults_of_a_repeat_are_found() {
    let faults = [
        ("%1 = arith.addi %a, %x : i32", "is used as `i32`"),
        ("%1 = arith.addi %a, %nothing : i32", "is not defined"),
        ("%1 = arith.addi %a, %2 : i32", "may not have run"),
        ("%1 = arith.addi %a, %0#1 : i32", "has no result #1"),
        ("%1 = arith.addi %a, % : i32", "expected a value"),
        ("%1:2 = arith.addi %a, %b : i32", "2 are named"),
        ("%0 = arith.addi %a, %b : i32", "defined twice"),
    ];
    for (line, cause) in faults {
        let body = format!("%0 = arith.addi %a, %b : i32\n{line}\n%2 = arith.addi %a, %b : i32");
        let error = in_function(&body).unwrap_err();
        assert!(error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn a_repeat_must_suit_its_own_place() {
    let source = "func.func @f(%a: i32) -> i32 {
                    func.return %a : i32
                  }
                  func.func @g(%a: i32) -> f32 {
                    func.return %a : i32
                  }";
    assert!(checked_outcome(source).unwrap_err().starts_with("(5, "));
}
