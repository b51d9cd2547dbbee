//! LLVM IR, through the reader, the printer and the compiler.

use std::fs;

use wavelift::Compiler;
use wavelift_llvm::{Locator, print, read};
use wavelift_testkit::{corpus, workspace_root};

use super::{CHIPS, LONGEST_ORIGINAL, Language, assert_can_be_shown, files, fuzz};
use crate::engine::Random;

const LLVM_IR: Language = Language {
    extension: "ll",
    types: "i1 i8 i16 i32 i64 i128 i0 i7 i33 i200 half bfloat float double fp128 ptr void label token {} {i8,ptr} i8*",
    marks: "é \0 \" \\ ; /* * x { } < > [ ] ( ) , : = ... %0 @0 !0 #0 undef poison zeroinitializer null volatile addrspace(3) addrspace(7)",
    wrappers: &[
        ["br label %again\nagain:\n", "br i1 undef, label %again, label %after\nafter:\n"],
        ["br i1 true, label %inside, label %after\ninside:\n", "br label %after\nafter:\n"],
        ["br label %after\nunreached:\n", "br label %after\nafter:\n"],
    ],
    try_everything,
};

fn try_everything(text: &str, random: &mut Random) -> usize {
    let module = match read(text) {
        Ok(module) => module,
        Err(error) => {
            assert!(text.get(error.span.range()).is_some(), "the span lies in the text");
            Locator::new(text).locate(error.span);
            return 0;
        }
    };
    if random.one_in(3) {
        let printed = print(&module);
        assert_eq!(print(&read(&printed).expect("what is printed can be read")), printed);
    }
    let named = module.chip().map(|chip| chip.0).filter(|chip| CHIPS.contains(&&**chip));
    let chip = named.unwrap_or_else(|| random.pick(&CHIPS).into());
    let compiler = Compiler::new(chip.parse().unwrap());
    let outcome = match random.below(8) {
        0 => wavelift::opencl::Compiler::new()
            .compile(text, wavelift::opencl::Format::SpirV)
            .map(drop),
        1 => compiler.llvm_ir(text).map(drop),
        _ => compiler.compile(text).map(drop),
    };
    let Err(error) = outcome else { return module.kernels().count() };
    assert!(!error.to_string().contains("fault in the compiler"), "{error}");
    error.diagnostics().iter().for_each(|diagnostic| assert_can_be_shown(diagnostic, text));
    0
}

/// The repository's own IR, which is chosen more often, and what `--emit llvm` makes of the corpus.
/// `WAVELIFT_FUZZ_INPUTS` names a folder with more, such as a front end's output.
fn originals() -> Vec<String> {
    let own = ["corpus", "crates", "examples"].map(|folder| workspace_root().join(folder));
    let folders = own.into_iter().chain(std::env::var_os("WAVELIFT_FUZZ_INPUTS").map(Into::into));
    let mut paths: Vec<_> = folders.flat_map(|folder| files(folder, "ll")).collect();
    paths.sort();
    let written = paths.iter().map(|path| fs::read_to_string(path).unwrap());
    let emitted = corpus().into_iter().zip(CHIPS.iter().cycle()).filter_map(|(kernel, chip)| {
        Compiler::new(chip.parse().unwrap()).llvm_ir(&kernel.text()).ok()
    });
    let texts = written.cycle().take(paths.len().max(64)).chain(emitted);
    texts.filter(|text| text.len() < LONGEST_ORIGINAL).collect()
}

#[test]
fn damaged_text_never_panics() {
    fuzz(&LLVM_IR, originals());
}
