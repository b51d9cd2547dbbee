//! The reader, the verifier and the printer, against values written here and against LLVM's tools.

mod errors;
mod forms;
mod printing;

use wavelift_llvm::Module;

const EVERY_FORM: &str = include_str!("../inputs/every_form.ll");

#[track_caller]
fn module(text: &str) -> Module {
    wavelift_llvm::read(text)
        .unwrap_or_else(|error| panic!("{error}: {:?}", &text[error.span.range()]))
}

/// A function with these instructions, and a `ret` after them.
fn function(body: &str) -> String {
    format!(
        "define void @f(i32 %i, float %x, i1 %c, ptr %p, <4 x i32> %v) {{\n{body}\nret void\n}}\n"
    )
}
