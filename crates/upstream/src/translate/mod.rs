//! What `mlir-translate --mlir-to-llvmir` does: the `llvm` and `rocdl` dialects as LLVM IR text.
//!
//! LLVM reads the text as the module that upstream builds. It is not always spelt the same: LLVM
//! itself supplies the attributes of intrinsics, and metadata is written where it is used.

mod budget;
mod constants;
mod fold;
mod function;
mod instructions;
mod intrinsics;
mod layout;
mod symbols;
mod types;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelift_base::{Diagnostic, Result};
use wavelift_mlir::ops::fail;
use wavelift_mlir::{Ir, Name, NewOp, Op, OpKind, Type, Value, key};

use budget::Budget;
use constants::Constant;
use function::Body;
use layout::DataLayout;

/// LLVM IR, and what of the input is not in it.
#[derive(Clone, Debug)]
pub struct Translated {
    /// One module.
    pub text: String,
    /// Warnings.
    pub skipped: Vec<Diagnostic>,
}

struct Translator<'a> {
    ir: &'a Ir,
    /// What is being translated, and so what an error is about.
    op: Op,
    layout: DataLayout,
    /// The name of each function and global, with its `@`.
    symbols: FxHashMap<Op, String>,
    types: FxHashMap<Type, String>,
    /// The bodies of named structs.
    structs: IndexMap<String, String, FxBuildHasher>,
    /// What calls need declared, by name, in the order of first use.
    declarations: IndexMap<String, String, FxBuildHasher>,
    attribute_groups: IndexSet<String, FxBuildHasher>,
    constants: FxHashMap<Value, Constant>,
    budget: Budget,
    body: Body,
}

fn is_symbol(ir: &Ir, op: Op) -> bool {
    matches!(ir.kind(op), OpKind::LlvmFunc | OpKind::LlvmMlirGlobal)
}

/// Translates the outermost module, or if that has no code of LLVM's, the modules in it.
///
/// # Errors
///
/// An operation or a type is not of these dialects, or is one that wavelift does not know.
pub fn translate(ir: &mut Ir) -> Result<Translated> {
    separate_repeated_successors(ir);
    let ir = &*ir;
    let (modules, skipped) = chosen_modules(ir);
    let members: Vec<Op> =
        modules.iter().flat_map(|&module| ir.ops_in(ir.regions(module)[0])).collect();
    let setting = |name| {
        let around = modules.iter().copied().chain([ir.root()]);
        around.filter_map(|module| ir.as_bytes(ir.attr_named(module, name)?)).next()
    };
    let (layout, triple) = (setting("llvm.data_layout"), setting("llvm.target_triple"));
    let mut translator = Translator {
        ir,
        op: ir.root(),
        layout: DataLayout::parse(&String::from_utf8_lossy(layout.unwrap_or_default())),
        symbols: FxHashMap::default(),
        types: FxHashMap::default(),
        structs: IndexMap::default(),
        declarations: IndexMap::default(),
        attribute_groups: IndexSet::default(),
        constants: FxHashMap::default(),
        budget: Budget::new(ir),
        body: Body::default(),
    };
    let (mut globals, mut functions) = (String::new(), String::new());
    for op in translator.name_symbols(&members)? {
        translator.op = op;
        match ir.kind(op) {
            OpKind::LlvmFunc => functions += &translator.function(op)?,
            _ => globals += &translator.global(op)?,
        }
    }

    let mut text =
        "; ModuleID = 'LLVMDialectModule'\nsource_filename = \"LLVMDialectModule\"\n".to_owned();
    for (name, value) in [("datalayout", layout), ("triple", triple)] {
        text.extend(value.map(|value| format!("target {name} = {}\n", quoted(value))));
    }
    let structs: String =
        translator.structs.iter().map(|(name, body)| format!("{name} = type {body}\n")).collect();
    let groups = translator.attribute_groups.iter().enumerate();
    let groups: String =
        groups.map(|(number, group)| format!("attributes #{number} = {{ {group} }}\n")).collect();
    let paragraph = |lines: String| if lines.is_empty() { lines } else { format!("\n{lines}") };
    text.extend([paragraph(structs), paragraph(globals), functions]);
    text.extend(translator.declarations.into_values().chain([groups]).map(paragraph));
    text += "\n!llvm.module.flags = !{!0}\n\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
    Ok(Translated { text, skipped })
}

/// Host and device code cannot share a module, so one of them is left out, with a warning.
fn chosen_modules(ir: &Ir) -> (Vec<Op>, Vec<Diagnostic>) {
    let members = |module| ir.ops_in(ir.regions(module)[0]);
    let (mut chosen, mut skipped, mut pending) = (Vec::new(), Vec::new(), vec![ir.root()]);
    while let Some(module) = pending.pop() {
        let (inner, own): (Vec<Op>, Vec<Op>) =
            members(module).partition(|&op| ir.kind(op).is_module());
        let (left_out, reason, remedy) =
            if inner.is_empty() || own.iter().any(|&op| is_symbol(ir, op)) {
                chosen.push(module);
                (
                    inner.first(),
                    "the module around it has LLVM code of its own",
                    "translate it from a file of its own",
                )
            } else {
                pending.extend(inner.iter().rev());
                (
                    own.first(),
                    "it is host code outside the `llvm` dialect",
                    "only the modules beside it are translated",
                )
            };
        skipped.extend(left_out.map(|&op| {
            *Diagnostic::new(
                ir.span(op),
                format!("this `{}` is left out, because {reason}", ir.op_name(op)),
                remedy,
            )
        }));
    }
    (chosen, skipped)
}

/// A phi has one value for each predecessor, so a second edge between two blocks gets a block of its own.
fn separate_repeated_successors(ir: &mut Ir) {
    for op in ir.walk(ir.root()) {
        let (OpKind::LlvmCondBr | OpKind::LlvmSwitch, Some(region)) =
            (ir.kind(op), ir.parent_region(op))
        else {
            continue;
        };
        let mut seen = rustc_hash::FxHashSet::default();
        for (position, target) in ir.successors(op).to_vec().into_iter().enumerate() {
            if seen.insert(target) || ir.arguments(target).is_empty() {
                continue;
            }
            let (block, types) = (ir.create_block(), ir.argument_types(target).collect::<Vec<_>>());
            let operands = ir.set_arguments(block, types.into_iter()).iter().collect();
            let mut branch = NewOp {
                kind: OpKind::LlvmBr,
                span: ir.span(op),
                operands,
                successors: vec![target],
                ..NewOp::default()
            };
            let branch = ir.create_op(&mut branch);
            ir.append_block(region, block);
            ir.append_op(block, branch);
            ir.set_successor(op, position, block);
        }
    }
}

fn quoted(bytes: &[u8]) -> String {
    let escaped = |&byte: &u8| match byte {
        b'\\' => "\\\\".into(),
        b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", bytes.iter().map(escaped).collect::<String>())
}

/// A name after its sigil, in quotes if it needs them.
fn identifier(sigil: char, name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-$._".contains(c));
    if is_plain { format!("{sigil}{name}") } else { format!("{sigil}{}", quoted(name.as_bytes())) }
}

/// The words that are not empty, with spaces between them.
fn spaced<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let mut text = String::new();
    for word in words.into_iter().filter(|word| !word.as_ref().is_empty()) {
        text.extend([if text.is_empty() { "" } else { " " }, word.as_ref()]);
    }
    text
}

impl<'a> Translator<'a> {
    fn refuse<T>(&self, cause: &str, remedy: &str) -> Result<T> {
        fail(self.ir, self.op, cause, remedy)
    }

    fn refuse_operation<T>(&self) -> Result<T> {
        let is_lowered =
            ["llvm.", "rocdl."].iter().any(|dialect| self.ir.op_name(self.op).starts_with(dialect));
        let remedy = if is_lowered {
            "use `mlir-translate` for this file"
        } else {
            "lower it to the `llvm` dialect first"
        };
        self.refuse("cannot be converted to LLVM IR", remedy)
    }

    /// `word`, if the operation has this attribute.
    fn flag(&self, name: Name, word: &'static str) -> &'static str {
        if self.ir.has_attr(self.op, name) { word } else { "" }
    }

    /// A string attribute of the operation.
    fn text_of(&self, name: Name) -> Option<&'a [u8]> {
        self.ir.as_bytes(self.ir.attr(self.op, name)?)
    }

    /// Names the symbols, and gives those to write. Modules may declare the same symbol, but
    /// definitions that share a name become `MODULE.NAME`.
    fn name_symbols(&mut self, members: &[Op]) -> Result<Vec<Op>> {
        let ir = self.ir;
        let is_defined = |op| {
            ir.has_attr(op, key::VALUE)
                || ir.entry(ir.regions(op)[0]).is_some()
                || !symbols::is_external(ir, op)
        };
        let mut definitions: FxHashMap<&str, usize> = FxHashMap::default();
        for &op in members.iter().filter(|&&op| is_symbol(ir, op) && is_defined(op)) {
            *definitions.entry(ir.symbol_name(op).unwrap_or_default()).or_default() += 1;
        }
        let mut written: IndexMap<String, Op, FxBuildHasher> = IndexMap::default();
        for &op in members.iter().filter(|&&op| !ir.kind(op).is_module()) {
            self.op = op;
            if !is_symbol(ir, op) {
                return self.refuse_operation();
            }
            let name = ir.symbol_name(op).unwrap_or_default();
            let module = ir.parent(op).and_then(|module| ir.symbol_name(module));
            let name = match module.filter(|_| is_defined(op) && definitions[name] > 1) {
                Some(module) => identifier('@', &format!("{module}.{name}")),
                None => identifier('@', name),
            };
            let kept = written.entry(name.clone()).or_insert(op);
            if *kept != op && is_defined(op) && is_defined(std::mem::replace(kept, op)) {
                return self.refuse(
                    "has the name of a symbol in another module",
                    "rename one, or name the modules",
                );
            }
            self.symbols.insert(op, name);
        }
        Ok(written.into_values().collect())
    }
}
