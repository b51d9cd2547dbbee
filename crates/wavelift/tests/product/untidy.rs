//! Files as people really save them.

use wavelift_testkit::{corpus_group, joined};

use crate::compiler;

#[test]
fn the_spelling_of_a_file_changes_no_byte() {
    let tidy = joined(&corpus_group("core"), 1);
    let build = |text: &str| compiler("gfx1100").compile(text).unwrap().into_code_object();
    let wanted = build(&tidy);
    for untidy in [
        tidy.replace('\n', "\r\n"),
        format!("\u{feff}{tidy}"),
        tidy.replace("  ", "\t"),
        tidy.replace('\n', " // größer, 更大, 🚀 \"\n"),
        tidy.trim_end().to_owned(),
        format!("{tidy}// no newline"),
    ] {
        assert!(build(&untidy) == wanted, "{untidy:.200}");
    }
}

#[test]
fn the_spelling_of_assembly_changes_no_byte() {
    let compiled = compiler("gfx1100").compile(&corpus_group("core")[0].text()).unwrap();
    let tidy = compiled.assembly();
    let (code, metadata) = tidy.split_at(tidy.find("\t.amdgpu_metadata").unwrap());
    for untidy in [
        tidy.replace('\n', "\r\n"),
        format!("\u{feff}{tidy}"),
        tidy.replace('\t', "    "),
        code.replace('\n', " ; größer, 更大, 🚀 \"\n") + metadata,
        tidy.trim_end().to_owned(),
    ] {
        let again = wavelift::assemble(&untidy, "gfx1100".parse().unwrap()).unwrap();
        assert!(again.code_object() == compiled.code_object(), "{untidy:.200}");
    }
}

#[test]
fn the_spelling_of_llvm_ir_changes_no_byte() {
    let tidy = compiler("gfx1100").llvm_ir(&joined(&corpus_group("core")[..8], 1)).unwrap();
    let build = |text: &str| compiler("gfx1100").compile(text).unwrap().into_code_object();
    let wanted = build(&tidy);
    for untidy in [
        tidy.replace('\n', "\r\n"),
        format!("\u{feff}{tidy}"),
        tidy.replace("  ", "\t").replace(", ", ",\t"),
        tidy.replace('\n', " ; größer, 更大, 🚀 \"\n"),
        format!("/* größer\n*/ {}", tidy.replace(" = ", " /* ; \" */ = ")),
        tidy.trim_end().to_owned(),
        format!("{tidy}; no newline"),
    ] {
        assert!(build(&untidy) == wanted, "{untidy:.200}");
    }
}
