//! What `mlir-translate --mlir-to-llvmir` does: the `llvm` and `rocdl` dialects as a module of LLVM IR.
//!
//! It is the module that upstream builds, without hints that the module type has no place for. Each
//! instruction and symbol has the span of its operation, so what is said of it points at the MLIR.

mod attributes;
mod calls;
mod constants;
mod fold;
mod function;
mod instructions;
mod intrinsics;
mod kernels;
mod metadata;
mod names;
mod symbols;
mod text;
mod types;

use rustc_hash::FxHashMap;
use wavelift_base::Result;
use wavelift_llvm::{DataLayout, Module, Type, Value};
use wavelift_mlir::ops::fail;
use wavelift_mlir::{self as mlir, EntityRef, Ir, OpKind};

use constants::Room;
use function::Code;
pub use kernels::{has_llvm_kernels, llvm_kernels};
pub use text::{Translated, translate};

/// What a module is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// To be printed, so it must be what upstream's would be.
    Text,
    /// To be compiled alone, so how it would be linked does not matter.
    Kernels,
}

struct Translator<'a> {
    ir: &'a Ir,
    purpose: Purpose,
    /// What is being translated, and so what an error is about.
    op: mlir::Op,
    module: Module,
    /// The address of each function and global.
    symbols: FxHashMap<mlir::Op, Value>,
    /// The address of each function, by its name.
    functions: FxHashMap<Box<str>, Value>,
    types: FxHashMap<mlir::Type, Type>,
    /// The type that has each name of a struct.
    structs: FxHashMap<mlir::Name, mlir::Type>,
    /// By the index of the MLIR value.
    values: Vec<Option<Value>>,
    room: Room,
    code: Code,
}

fn is_symbol(ir: &Ir, op: mlir::Op) -> bool {
    matches!(ir.kind(op), OpKind::LlvmFunc | OpKind::LlvmMlirGlobal)
}

fn members(ir: &Ir, module: mlir::Op) -> impl Iterator<Item = mlir::Op> {
    ir.ops_in(ir.regions(module)[0])
}

/// `op` and the operations around it, innermost first.
fn outwards(ir: &Ir, op: mlir::Op) -> impl Iterator<Item = mlir::Op> {
    std::iter::successors(Some(op), |&op| ir.parent(op))
}

/// A string attribute of one of `modules` or of a module around them, and which has it.
fn setting<'a>(ir: &'a Ir, modules: &[mlir::Op], name: &str) -> Option<(&'a str, mlir::Op)> {
    let mut around = modules.iter().flat_map(|&module| outwards(ir, module));
    around.find_map(|module| Some((ir.as_text(ir.attr_named(module, name)?)?, module)))
}

impl<'a> Translator<'a> {
    /// A translator with an empty module, which has the layout, the triple and the flags of `modules`.
    fn new(ir: &'a Ir, purpose: Purpose, modules: &[mlir::Op]) -> Result<Translator<'a>> {
        let written = setting(ir, modules, "llvm.data_layout");
        let layout = match written.filter(|(text, _)| !text.is_empty()) {
            None if purpose == Purpose::Kernels => DataLayout::default(),
            None => DataLayout::parse("").unwrap_or_default(),
            Some((text, module)) => match DataLayout::parse(text) {
                Some(layout) => layout,
                None => return fail(ir, module, "has a malformed data layout", "correct it"),
            },
        };
        let mut module = Module::new(layout);
        module.data_layout = written.map(|(text, _)| text.into());
        module.triple = setting(ir, modules, "llvm.target_triple")
            .map(|(text, module)| (text.into(), ir.span(module)));
        let mut translator = Translator {
            ir,
            purpose,
            op: ir.root(),
            module,
            symbols: FxHashMap::default(),
            functions: FxHashMap::default(),
            types: FxHashMap::default(),
            structs: FxHashMap::default(),
            values: vec![None; ir.value_count()],
            room: Room::new(ir),
            code: Code::default(),
        };
        let all = modules.iter().flat_map(|&module| members(ir, module));
        for op in all.filter(|&op| ir.kind(op) == OpKind::LlvmModuleFlags) {
            translator.op = op;
            translator.module_flags()?;
        }
        Ok(translator)
    }

    fn refuse<T>(&self, cause: &str, remedy: &str) -> Result<T> {
        fail(self.ir, self.op, cause, remedy)
    }

    fn refuse_operation<T>(&self) -> Result<T> {
        let dialect = self.ir.op_name(self.op).split('.').next();
        let remedy = match dialect {
            Some("llvm" | "rocdl") => self.way_round(),
            _ => "lower it to the `llvm` dialect first",
        };
        self.refuse("cannot be converted to LLVM IR", remedy)
    }

    /// The remedy for what upstream translates and wavelift does not.
    fn way_round(&self) -> &'static str {
        match self.purpose {
            Purpose::Text => "use `mlir-translate` for this file",
            Purpose::Kernels => "write the kernel without it",
        }
    }

    /// An attribute of the current operation.
    fn attr(&self, name: &str) -> Option<mlir::Attr> {
        self.ir.attr_named(self.op, name)
    }

    /// A string attribute of the current operation.
    fn text_of(&self, name: mlir::Name) -> Option<&'a str> {
        self.ir.as_text(self.ir.attr(self.op, name)?)
    }

    /// What a value has become, once its definition is translated.
    fn known(&self, value: mlir::Value) -> Option<Value> {
        self.values[value.index()]
    }

    fn define(&mut self, value: mlir::Value, translated: Value) {
        self.values[value.index()] = Some(translated);
    }
}
