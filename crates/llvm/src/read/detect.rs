//! Tells LLVM IR from MLIR, and from bitcode, by how it starts.

use wavelift_base::{Diagnostic, Result, Span};

use super::cursor::Cursor;

/// Whether a text is meant as LLVM IR. Bitcode counts, so that [`read`](crate::read) can refuse it.
pub fn is_llvm_ir(text: &str) -> bool {
    let start = text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
    if start.starts_with([';', '@', '$']) || start.starts_with("/*") || is_bitcode(text.as_bytes())
    {
        return true;
    }
    let mut cursor = Cursor::new(start);
    match cursor.word() {
        "define" | "declare" | "target" | "source_filename" | "attributes" => true,
        "module" => cursor.eat_word("module") && cursor.eat_word("asm"),
        // MLIR's results and type aliases start like LLVM's types and metadata.
        _ => {
            let is_named = matches!(cursor.peek(), b'%' | b'!') && cursor.name(1).is_ok();
            is_named
                && cursor.eat(b'=')
                && (matches!(cursor.word(), "type" | "distinct")
                    || [b"!{".as_slice(), b"!DI"].iter().any(|it| cursor.rest().starts_with(it)))
        }
    }
}

/// Bitcode or its wrapper, also once its bytes that are not UTF-8 have been replaced.
fn is_bitcode(bytes: &[u8]) -> bool {
    let replaced = ["BC\u{fffd}", "\u{fffd}\u{fffd}\x17\x0b"].map(str::as_bytes);
    [b"BC\xc0\xde".as_slice(), b"\xde\xc0\x17\x0b"]
        .iter()
        .chain(&replaced)
        .any(|it| bytes.starts_with(it))
}

/// An error if the bytes of a file are bitcode.
pub fn refuse_bitcode(bytes: &[u8]) -> Result<()> {
    if is_bitcode(bytes) {
        let remedy = "make text of it with `llvm-dis FILE.bc -o FILE.ll`";
        return Err(Diagnostic::new(Span::default(), "this is LLVM bitcode, not text", remedy));
    }
    Ok(())
}
