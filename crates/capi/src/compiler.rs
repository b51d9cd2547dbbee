//! Options, and the call that compiles.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{self, AssertUnwindSafe};

use wavelift::{Compiled, Compiler, Diagnostic, Error, Severity, Target};

use crate::WaveliftResult;

/// A target and a set of options. Any number of threads may compile with one at once.
pub struct WaveliftCompiler {
    /// Pairs of a name and a value.
    options: Vec<(String, String)>,
    /// There is none if each text names its own chip. An error waits for the first compilation.
    for_target: Option<Result<Compiler, Error>>,
}

impl WaveliftCompiler {
    fn with_options(&self, target: Target) -> Result<Compiler, Error> {
        let set =
            |compiler: Compiler, (name, value): &(String, String)| compiler.option(name, value);
        self.options.iter().try_fold(Compiler::new(target), set)
    }

    fn compile(&self, source: &str) -> Result<Compiled, Error> {
        if let Some(compiler) = &self.for_target {
            return compiler.as_ref().map_err(Clone::clone)?.compile(source);
        }
        let no_chip = || {
            Diagnostic::new(Severity::Error, "the text names no chip")
                .with_remedy("give `wavelift_compiler_new` a target")
        };
        self.with_options(Target::of_source(source)?.ok_or_else(no_chip)?)?.compile(source)
    }
}

/// Makes a compiler. It never returns NULL: a mistake in either argument is the error of each compilation.
///
/// `target` is a chip such as "gfx1100", a target id such as "gfx942:xnack-", or NULL for the chip
/// that each text names. `options` is NULL, or flags of `wavelift compile` parted by spaces, such as
/// "--fp-contract=fast --cu-mode".
///
/// # Safety
///
/// Each argument is NULL or ends with a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_compiler_new(
    target: *const c_char,
    options: *const c_char,
) -> *mut WaveliftCompiler {
    // SAFETY: the caller's promise.
    let (target, options) = unsafe { (text_at(target), text_at(options).unwrap_or_default()) };
    let pair = |flag: &str| {
        let (name, value) = flag.split_once('=').unwrap_or((flag, "true"));
        (name.trim_start_matches('-').to_owned(), value.to_owned())
    };
    let options = options.split_whitespace().map(pair).collect();
    let mut compiler = WaveliftCompiler { options, for_target: None };
    compiler.for_target = target.map(|it| without_panic(|| compiler.with_options(it.parse()?)));
    Box::into_raw(Box::new(compiler))
}

/// Frees a compiler. Its results stay valid.
///
/// # Safety
///
/// It is NULL, or comes from `wavelift_compiler_new` and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_compiler_free(compiler: *mut WaveliftCompiler) {
    if !compiler.is_null() {
        // SAFETY: the caller gives back what `wavelift_compiler_new` made.
        drop(unsafe { Box::from_raw(compiler) });
    }
}

/// Compiles every kernel of `text`, which is LLVM IR or MLIR, into one code object. It never returns
/// NULL. Messages call the text `name`, which may be NULL.
///
/// # Safety
///
/// `text` has `size` bytes, and `name` is NULL or ends with a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_compile(
    compiler: Option<&WaveliftCompiler>,
    name: *const c_char,
    text: *const c_char,
    size: usize,
) -> *mut WaveliftResult {
    // SAFETY: the caller's promise.
    let (name, bytes) = unsafe {
        let bytes =
            if text.is_null() { &[] } else { std::slice::from_raw_parts(text.cast(), size) };
        (text_at(name).unwrap_or("<input>".into()), bytes)
    };
    let compile = || {
        let no_compiler = || Diagnostic::new(Severity::Error, "the compiler is NULL");
        let (compiler, source) = (compiler.ok_or_else(no_compiler)?, wavelift::source_text(bytes)?);
        Ok(WaveliftResult::new(compiler.compile(source), &name, source))
    };
    let result =
        without_panic(compile).unwrap_or_else(|it| WaveliftResult::new(Err(it), &name, ""));
    Box::into_raw(Box::new(result))
}

/// # Safety
///
/// `text` is null, or ends with a zero byte and outlives the result.
unsafe fn text_at<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
}

/// A panic that reached C would abort the program. A compiler keeps nothing of a call that panicked.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(Error::of_panic(&*panic)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = without_panic::<()>(|| panic!("lost {}", 7)).unwrap_err().to_string();
        assert!(error.contains("a fault in wavelift: lost 7"), "{error}");
    }
}
