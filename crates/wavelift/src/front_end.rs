//! From text in either language to kernels in `kir`. The compilers for AMD chips and for OpenCL share it.

use wavelift_base::Span;
use wavelift_kir::Kernel;
use wavelift_llvm::{Locator, Module};
use wavelift_mlir::Ir;
use wavelift_target::{ArgumentType, Chip, WaveSize};
use {wavelift_from_llvm as from_llvm, wavelift_from_mlir as from_mlir};

use crate::options::Options;
use crate::pipeline::from_stage;
use crate::{Diagnostic, Error, FpContract};

/// The text of a file, or an error that says what the file is instead, such as bytecode or bitcode.
///
/// ```
/// let error = wavelift::source_text(b"ML\xefR").unwrap_err();
/// assert!(error.to_string().contains("mlir-opt"));
/// ```
pub fn source_text(bytes: &[u8]) -> Result<&str, Error> {
    wavelift_llvm::refuse_bitcode(bytes).map_err(from_stage)?;
    Ok(wavelift_mlir::decode(bytes).map_err(from_stage)?)
}

/// What kernels are imported for.
#[derive(Clone, Copy)]
pub(crate) struct Destination {
    pub(crate) wave_size: WaveSize,
    pub(crate) chip: Option<&'static Chip>,
}

impl From<&'static Chip> for Destination {
    fn from(chip: &'static Chip) -> Destination {
        Destination { wave_size: chip.wave_size, chip: Some(chip) }
    }
}

/// A kernel of a file.
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) span: Span,
    language: Language,
}

enum Language {
    Mlir(from_mlir::KernelEntry),
    Llvm(from_llvm::KernelEntry),
}

/// A file that has been read and verified. MLIR has both forms if some kernels are in the `llvm` dialect.
pub(crate) struct Input {
    mlir: Option<Ir>,
    llvm: Option<Module>,
}

impl Input {
    /// Of a file that has its kernels for several chips, this takes those for `chip`.
    pub(crate) fn read(source: &str, chip: Option<&str>) -> Result<Input, Diagnostic> {
        if wavelift_llvm::is_llvm_ir(source) {
            let module = wavelift_llvm::read(source).map_err(from_stage)?;
            return Ok(Input { mlir: None, llvm: Some(module) });
        }
        let ir = wavelift_mlir::read_device_code(source).map_err(from_stage)?;
        let translate = || wavelift_upstream::llvm_kernels(&ir, chip).map_err(from_stage);
        let llvm = wavelift_upstream::has_llvm_kernels(&ir).then(translate).transpose()?;
        Ok(Input { mlir: Some(ir), llvm })
    }

    /// The chip that the file names, and the place where it does.
    pub(crate) fn chip(&self) -> Option<(String, Span)> {
        self.llvm.as_ref()?.chip()
    }

    /// The kernels in the order of the source, or `only` the one with that symbol.
    pub(crate) fn kernels(&self, only: Option<&str>) -> Result<Vec<Entry>, Diagnostic> {
        let mut entries = self.all_kernels(only).map_err(from_stage)?;
        let Some(only) = only else { return Ok(entries) };
        match entries.iter().position(|entry| entry.name == only) {
            Some(index) => Ok(vec![entries.swap_remove(index)]),
            None => Err(no_such_kernel(only, &entries)),
        }
    }

    /// A function of MLIR that has the name `wanted` counts, even if it is not marked as a kernel.
    fn all_kernels(&self, wanted: Option<&str>) -> wavelift_base::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in self.llvm.as_ref().map_or(Ok(Vec::new()), from_llvm::find_kernels)? {
            let (name, span) = (entry.name.clone(), entry.span);
            entries.push(Entry { name, span, language: Language::Llvm(entry) });
        }
        let Some(ir) = &self.mlir else { return Ok(entries) };
        let of_mlir = |entry: from_mlir::KernelEntry| {
            let (name, span) = (entry.name.clone(), ir.span(entry.op));
            Entry { name, span, language: Language::Mlir(entry) }
        };
        entries.extend(from_mlir::find_kernels(ir)?.into_iter().map(of_mlir));
        if let Some(name) = wanted.filter(|&name| entries.iter().all(|entry| entry.name != name)) {
            entries.extend(from_mlir::function_as_kernel(ir, name)?.map(of_mlir));
        }
        if self.llvm.is_some() {
            entries.sort_by_key(|entry| entry.span);
        }
        if entries.is_empty() { Err(from_mlir::no_kernel(ir)) } else { Ok(entries) }
    }

    /// The types of the arguments of a kernel that has been imported.
    pub(crate) fn argument_types(&self, entry: &Entry) -> Result<Vec<ArgumentType>, Diagnostic> {
        match (&entry.language, &self.mlir, &self.llvm) {
            (Language::Mlir(entry), Some(ir), _) => {
                from_mlir::argument_types(ir, entry).map_err(from_stage)
            }
            (Language::Llvm(entry), _, Some(module)) => {
                Ok(from_llvm::argument_types(module, entry))
            }
            _ => unreachable!("an entry comes from the form that it is imported from"),
        }
    }

    /// The optimised kir of a kernel.
    pub(crate) fn import(
        &self,
        entry: &Entry,
        to: Destination,
        options: &Options,
    ) -> Result<Kernel, Diagnostic> {
        Ok(wavelift_kir::optimise(self.import_plainly(entry, to, options)?, options.passes))
    }

    /// The same, before its passes.
    pub(crate) fn import_plainly(
        &self,
        entry: &Entry,
        to: Destination,
        options: &Options,
    ) -> Result<Kernel, Diagnostic> {
        let (Destination { wave_size, chip }, contracts) =
            (to, options.fp_contract == FpContract::Fast);
        let stack_bytes =
            chip.map(|_| options.stack_bytes.unwrap_or(wavelift_kir::Stack::USUAL_BYTES));
        let kernel = match (&entry.language, &self.mlir, &self.llvm) {
            (Language::Mlir(entry), Some(ir), _) => {
                let (atomics, memref_abi) =
                    (options.atomics.setting(), options.memref_abi.setting());
                let defaults = from_mlir::ImportOptions::new(wave_size);
                from_mlir::import(
                    ir,
                    entry,
                    &from_mlir::ImportOptions {
                        chip,
                        atomics,
                        memref_abi,
                        contracts,
                        stack_bytes,
                        ..defaults
                    },
                )
            }
            (Language::Llvm(entry), _, Some(module)) => {
                let defaults = from_llvm::ImportOptions::new(wave_size);
                from_llvm::import(
                    module,
                    entry,
                    &from_llvm::ImportOptions { chip, contracts, stack_bytes, ..defaults },
                )
            }
            _ => unreachable!("an entry comes from the form that it is imported from"),
        };
        let mut kernel = kernel.map_err(from_stage)?;
        let has_modes = chip.is_some_and(|it| it.has(wavelift_target::Feature::WorkgroupProcessor));
        kernel.signature.cu_mode = has_modes && (kernel.signature.cu_mode || options.cu_mode);
        Ok(kernel)
    }
}

fn no_such_kernel(name: &str, entries: &[Entry]) -> Diagnostic {
    const MOST_NAMES: usize = 8;
    let names = || entries.iter().map(|entry| entry.name.as_str());
    let remedy = match wavelift_target::nearest_names(name, names()) {
        nearest if !nearest.is_empty() => format!("did you mean {}?", nearest.join(" or ")),
        _ if entries.len() > MOST_NAMES => String::new(),
        _ => format!("the file has {}", names().collect::<Vec<_>>().join(", ")),
    };
    Diagnostic::error(format!("there is no kernel `{name}`")).with_remedy(remedy)
}

/// Gives diagnostics on LLVM IR the places in the front end's source that its `!dbg` names.
pub(crate) fn add_origins(source: &str, diagnostics: &mut [Diagnostic]) {
    if diagnostics.is_empty() || !wavelift_llvm::is_llvm_ir(source) {
        return;
    }
    let mut locator = Locator::new(source);
    for diagnostic in diagnostics {
        let span = diagnostic.span.as_ref().map(|span| Span::new(span.start, span.end));
        diagnostic.origin =
            span.and_then(|span| locator.locate(span)).map(|place| place.to_string().into());
    }
}

/// Does `work`, which reads `source`, on the compiler's stack, and applies [`add_origins`] to its errors.
pub(crate) fn process<T>(
    source: &str,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    crate::stack::with_room(work)?.map_err(|error| {
        let mut diagnostics = error.diagnostics().to_vec();
        add_origins(source, &mut diagnostics);
        Error::new(diagnostics)
    })
}
