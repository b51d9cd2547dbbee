//! Printing loses nothing that the module keeps.

use wavelift_llvm::print;
use wavelift_testkit::Tool;

use crate::{EVERY_FORM, function, module};

#[test]
fn printed_text_reads_as_the_same_module() {
    let printed = print(&module(EVERY_FORM));
    assert_eq!(print(&module(&printed)), printed);
}

#[test]
fn llvm_reads_it_as_it_does_the_original() {
    for release in [19, 22] {
        let Some(opt) = Tool::llvm_version("opt", release) else { return };
        let normal = |text: &str| opt.stdout(["-S", "-passes=strip"], text);
        let original = normal(EVERY_FORM);
        assert_eq!(normal(&print(&module(EVERY_FORM))), original);
    }
}

#[test]
fn it_has_no_spelling_that_is_newer_than_release_19() {
    let body = "%a = icmp samesign ult i32 %i, 7
        %b = fptrunc contract float f0x3F228AFD to half
        call void %p(ptr captures(none) %p, half -inf) nocreateundeforpoison denormal_fpenv(dynamic)";
    let Some(assembler) = Tool::llvm_version("llvm-as", 19) else { return };
    assembler.stdout(["--disable-output"], print(&module(&function(body))));
}
