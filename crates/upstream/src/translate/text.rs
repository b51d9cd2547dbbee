//! A whole file as the text of one module.

use wavelift_base::{Diagnostic, Result, Span};
use wavelift_llvm::{Constant, ConstantId, EntityRef, FlagValue, Module, ModuleFlag, Op, Type};
use wavelift_llvm::{TypeKind, Value};
use wavelift_mlir::{self as mlir, Ir, OpKind};

use super::{Purpose, Translator, is_symbol, members};

/// Room to write one aggregate of the largest size.
const ALLOWANCE: usize = 704 << 20;

/// LLVM IR, and what of the input is not in it.
#[derive(Clone, Debug)]
pub struct Translated {
    /// One module.
    pub text: String,
    /// Warnings.
    pub skipped: Vec<Diagnostic>,
}

/// Translates the outermost module, or if that has no code of LLVM's, the modules in it.
///
/// # Errors
///
/// An operation or a type is not of these dialects, or is one that wavelift does not know.
pub fn translate(ir: &Ir) -> Result<Translated> {
    let (modules, skipped) = chosen_modules(ir);
    let mut translator = Translator::new(ir, Purpose::Text, &modules)?;
    let mut symbols = Vec::new();
    for op in modules.iter().flat_map(|&module| members(ir, module)) {
        translator.op = op;
        match ir.kind(op) {
            _ if is_symbol(ir, op) => symbols.push(op),
            kind if kind.is_module() || kind == OpKind::LlvmModuleFlags => {}
            _ => return translator.refuse_operation(),
        }
    }
    translator.symbols(&symbols)?;

    let mut module = translator.module;
    module.source_filename = Some("LLVMDialectModule".into());
    let name = "Debug Info Version";
    if module.int_flag(name).is_none() {
        module.flags.push(ModuleFlag { behaviour: 2, name: name.into(), value: FlagValue::Int(3) });
    }
    Lengths::of(&module).check(&module, ir.text_budget(ALLOWANCE))?;
    let text = format!("; ModuleID = 'LLVMDialectModule'\n{}", wavelift_llvm::print(&module));
    Ok(Translated { text, skipped })
}

/// Host and device code cannot share a module, so one of them is left out, with a warning.
fn chosen_modules(ir: &Ir) -> (Vec<mlir::Op>, Vec<Diagnostic>) {
    let (mut chosen, mut skipped, mut pending) = (Vec::new(), Vec::new(), vec![ir.root()]);
    let mut warn = |left_out: Option<&mlir::Op>, reason: &str, remedy: &str| {
        skipped.extend(left_out.map(|&op| {
            let cause = format!("this `{}` is left out, because {reason}", ir.op_name(op));
            *Diagnostic::new(ir.span(op), cause, remedy)
        }));
    };
    while let Some(module) = pending.pop() {
        let all = members(ir, module).filter(|&op| ir.kind(op) != OpKind::LlvmComdat);
        let (inner, own): (Vec<_>, Vec<_>) = all.partition(|&op| ir.kind(op).is_module());
        if inner.is_empty() || own.iter().any(|&op| is_symbol(ir, op)) {
            chosen.push(module);
            let reason = "the module around it has LLVM code of its own";
            warn(inner.first(), reason, "translate it from a file of its own");
        } else {
            pending.extend(inner.iter().rev());
            let reason = "it is host code outside the `llvm` dialect";
            warn(own.first(), reason, "only the modules beside it are translated");
        }
    }
    (chosen, skipped)
}

/// About how many bytes each type and constant takes to write. LLVM spells them out wherever they
/// are used, so a few lines of aliases and splats can stand for any amount of text.
struct Lengths {
    types: Vec<usize>,
    /// With their types.
    constants: Vec<usize>,
}

impl Lengths {
    const WORD: usize = 12;

    /// The parts of a type or a constant come before it, so one pass over each is enough.
    fn of(module: &Module) -> Lengths {
        let mut lengths = Lengths { types: Vec::new(), constants: Vec::new() };
        for (_, kind) in module.types.iter() {
            let inside = match kind {
                TypeKind::Struct { name: Some(name), .. } => name.len(),
                kind => lengths.of_parts(kind),
            };
            lengths.types.push(inside.saturating_add(Self::WORD));
        }
        for id in (0..module.constant_count()).map(ConstantId::new) {
            let inside = match module.constant(id) {
                Constant::Aggregate(parts) | Constant::Expression { operands: parts, .. } => {
                    sum(parts.iter().map(|&part| lengths.of_constant(part)))
                }
                Constant::Bytes(bytes) => 3 * bytes.len(),
                &Constant::Global(global) => module.globals[global].symbol.name.len(),
                &Constant::Function(function) => module.functions[function].name().len(),
                _ => Self::WORD,
            };
            lengths
                .constants
                .push(inside.saturating_add(lengths.of_type(module.constant_type(id))));
        }
        lengths
    }

    fn of_type(&self, ty: Type) -> usize {
        self.types[ty.index()]
    }

    fn of_parts(&self, kind: &TypeKind) -> usize {
        match kind {
            &TypeKind::Vector { element, .. } | &TypeKind::Array { element, .. } => {
                self.of_type(element)
            }
            TypeKind::Struct { fields, .. } => sum(fields.iter().map(|&field| self.of_type(field))),
            _ => 0,
        }
    }

    fn of_constant(&self, value: Value) -> usize {
        value.as_constant().map_or(0, |constant| self.constants[constant.index()])
    }

    fn check(&self, module: &Module, mut left: usize) -> Result<()> {
        let mut take = |span: Span, bytes: usize| {
            let cause = "this makes the types and constants of this file too large to write";
            left = (left.checked_sub(bytes)).ok_or_else(|| {
                Diagnostic::new(span, cause, "fill large arrays when the program runs")
            })?;
            Result::Ok(())
        };
        take(Span::default(), sum(module.types.iter().map(|(_, kind)| self.of_parts(kind))))?;
        for global in module.globals.values() {
            let content = global.initialiser.map(|value| self.of_constant(value));
            take(global.symbol.span, content.unwrap_or(self.of_type(global.ty)))?;
        }
        for function in module.functions.values() {
            let types = function.parameters.iter().map(|it| it.ty).chain([function.result]);
            take(function.symbol.span, sum(types.map(|ty| self.of_type(ty))))?;
            let Some(body) = &function.body else { continue };
            for local in body.locals() {
                let ty = match body[local].op {
                    Op::Alloca { element, .. } | Op::GetElementPtr { element } => element,
                    _ => body[local].ty,
                };
                let operand =
                    |&it| self.of_constant(it).max(self.of_type(module.type_of(body, it)));
                let operands = body.operands(local).iter().map(operand);
                take(body[local].span, sum(operands.chain([self.of_type(ty)])))?;
            }
        }
        Ok(())
    }
}

fn sum(lengths: impl Iterator<Item = usize>) -> usize {
    lengths.fold(0, usize::saturating_add)
}
