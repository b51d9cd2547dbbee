//! What a compilation gives back, and the functions that read it.

use std::ffi::{CString, c_char};
use std::ptr::null;
use std::sync::OnceLock;

use wavelift::{
    ArgumentSlot, Compiled, Diagnostic, Error, KernelStats, Severity, Signature, Style,
};

use crate::compiler::without_panic;

/// A code object, or the errors that there are in its place. It owns all that is read from it.
/// Later releases may add fields to the end of the structs that it points to.
pub struct WaveliftResult {
    compiled: Option<Compiled>,
    assembly: OnceLock<Option<CString>>,
    kernels: Vec<WaveliftKernel>,
    /// Those of each kernel.
    arguments: Vec<Vec<WaveliftArgument>>,
    diagnostics: Vec<WaveliftDiagnostic>,
    _texts: Texts,
}

/// A kernel of a code object.
#[repr(C)]
pub struct WaveliftKernel {
    /// Its symbol.
    pub name: *const c_char,
    /// Its vector registers.
    pub vgprs: u32,
    /// Its scalar registers, with those that the chip reserves.
    pub sgprs: u32,
    /// LDS for each workgroup, besides what a launch adds.
    pub lds_bytes: u32,
    /// Private memory for each thread, for arrays and spills.
    pub scratch_bytes: u32,
    /// How many of its waves one SIMD can hold.
    pub occupancy: u32,
    /// The most threads in a workgroup.
    pub max_block_threads: u32,
    /// The only block that it may be launched with, or zeros.
    pub required_block: [u32; 3],
    /// The only grid that it may be launched with, or zeros.
    pub required_grid: [u32; 3],
    /// The size of its argument segment.
    pub argument_bytes: u32,
}

/// One place in a kernel's argument segment.
#[repr(C)]
pub struct WaveliftArgument {
    /// Its first byte.
    pub offset: u32,
    /// How many bytes it has.
    pub size: u32,
    /// Its kind in the metadata, such as "by_value" or "global_buffer". The driver fills in those that
    /// start with "hidden_".
    pub kind: *const c_char,
    /// The type in the source of the argument that it belongs to, or NULL.
    pub type_name: *const c_char,
}

/// How much a diagnostic matters.
#[repr(C)]
pub enum WaveliftSeverity {
    /// There is no code object.
    Error,
    /// There is one, but not quite the one that was asked for.
    Warning,
    /// An explanation of what the compiler did.
    Remark,
}

/// One thing that the compiler has to say.
#[repr(C)]
pub struct WaveliftDiagnostic {
    /// How much it matters.
    pub severity: WaveliftSeverity,
    /// What happened.
    pub message: *const c_char,
    /// What the author can do about it, or NULL.
    pub remedy: *const c_char,
    /// All of it for people to read, with its line of the text.
    pub rendered: *const c_char,
    /// The first byte of the text that it is about.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
    /// The line of `start`, from 1, or 0 if it is about no place.
    pub line: usize,
    /// The column of `start` in characters, from 1.
    pub column: usize,
}

/// The strings that a result points to. Each keeps its address when the list moves.
#[derive(Default)]
struct Texts(Vec<CString>);

impl Texts {
    fn keep(&mut self, text: &str) -> *const c_char {
        self.0.push(c_string(text));
        self.0.last().map_or(null(), |text| text.as_ptr())
    }

    fn keep_optional(&mut self, text: &Option<String>) -> *const c_char {
        text.as_ref().map_or(null(), |text| self.keep(text))
    }

    fn kernel(&mut self, stats: &KernelStats, signature: &Signature) -> WaveliftKernel {
        WaveliftKernel {
            name: self.keep(&stats.name),
            vgprs: stats.vgprs,
            sgprs: stats.sgprs,
            lds_bytes: stats.lds_bytes,
            scratch_bytes: stats.scratch_bytes,
            occupancy: stats.occupancy,
            max_block_threads: signature.max_block_threads,
            required_block: signature.required_block.unwrap_or_default(),
            required_grid: stats.required_grid.unwrap_or_default(),
            argument_bytes: signature.argument_bytes,
        }
    }

    fn argument(&mut self, slot: &ArgumentSlot) -> WaveliftArgument {
        let (kind, type_name) = (self.keep(slot.kind), self.keep_optional(&slot.type_name));
        WaveliftArgument { offset: slot.offset, size: slot.size, kind, type_name }
    }

    fn diagnostic(&mut self, said: &Diagnostic, name: &str, source: &str) -> WaveliftDiagnostic {
        let (span, (line, column)) =
            (said.span.clone().unwrap_or_default(), said.line_column(source).unwrap_or_default());
        WaveliftDiagnostic {
            severity: match said.severity {
                Severity::Error => WaveliftSeverity::Error,
                Severity::Warning => WaveliftSeverity::Warning,
                _ => WaveliftSeverity::Remark,
            },
            message: self.keep(&said.message),
            remedy: self.keep_optional(&said.remedy),
            rendered: self.keep(&said.render(name, source, Style::Plain)),
            start: span.start,
            end: span.end,
            line,
            column,
        }
    }
}

/// A message may quote a zero byte, which would end it early.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

impl WaveliftResult {
    pub(crate) fn new(
        outcome: Result<Compiled, Error>,
        name: &str,
        source: &str,
    ) -> WaveliftResult {
        let mut texts = Texts::default();
        let said = outcome.as_ref().map_or_else(Error::diagnostics, Compiled::diagnostics);
        let diagnostics = said.iter().map(|it| texts.diagnostic(it, name, source)).collect();
        let compiled = outcome.ok();
        let (kernels, arguments) = (compiled.iter())
            .flat_map(|compiled| compiled.kernels().iter().zip(compiled.signatures()))
            .map(|(stats, signature)| {
                let arguments = signature.arguments.iter().map(|it| texts.argument(it)).collect();
                (texts.kernel(stats, &signature), arguments)
            })
            .unzip();
        let assembly = OnceLock::new();
        WaveliftResult { compiled, assembly, kernels, arguments, diagnostics, _texts: texts }
    }
}

/// The code object, for `hipModuleLoadData`, or NULL if there were errors. Its length is written to
/// `size`, unless that is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_result_code_object(
    result: Option<&WaveliftResult>,
    size: Option<&mut usize>,
) -> *const u8 {
    let bytes = result.and_then(|it| it.compiled.as_ref()).map(Compiled::code_object);
    if let Some(size) = size {
        *size = bytes.map_or(0, <[u8]>::len);
    }
    bytes.map_or(null(), <[u8]>::as_ptr)
}

/// The code object as assembly text, or NULL if there were errors.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_result_assembly(result: Option<&WaveliftResult>) -> *const c_char {
    let assembly = result.and_then(|WaveliftResult { compiled, assembly, .. }| {
        let write = |compiled: &Compiled| without_panic(|| Ok(c_string(&compiled.assembly()))).ok();
        assembly.get_or_init(|| compiled.as_ref().and_then(write)).as_ref()
    });
    assembly.map_or(null(), |text| text.as_ptr())
}

/// The kernel with this index, in the order of the text, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_result_kernel(
    result: Option<&WaveliftResult>,
    index: usize,
) -> Option<&WaveliftKernel> {
    result?.kernels.get(index)
}

/// The place with this index in the argument segment of a kernel, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_result_argument(
    result: Option<&WaveliftResult>,
    kernel: usize,
    index: usize,
) -> Option<&WaveliftArgument> {
    result?.arguments.get(kernel)?.get(index)
}

/// The error, warning or remark with this index, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn wavelift_result_diagnostic(
    result: Option<&WaveliftResult>,
    index: usize,
) -> Option<&WaveliftDiagnostic> {
    result?.diagnostics.get(index)
}

/// Frees a result, and all that was read from it.
///
/// # Safety
///
/// It is NULL, or comes from `wavelift_compile` and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_result_free(result: *mut WaveliftResult) {
    if !result.is_null() {
        // SAFETY: the caller gives back what `wavelift_compile` made.
        drop(unsafe { Box::from_raw(result) });
    }
}
