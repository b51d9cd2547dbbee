//! The `llvm.func` kernels of a file, wherever they are nested, as a module to compile.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wavelift_base::Result;
use wavelift_llvm::Module;
use wavelift_mlir::ops::CallingConvention;
use wavelift_mlir::{Attr, Ir, Op, OpKind, key};

use super::{Purpose, Translator, is_symbol, members, outwards};

/// What the modules around a kernel say of the machine that it is for.
#[derive(Default)]
pub(super) struct Machine<'a> {
    pub chip: Option<&'a str>,
    /// As `"target-features"` lists them.
    pub features: Vec<String>,
}

impl<'a> Machine<'a> {
    pub fn of(ir: &'a Ir, kernel: Op) -> Machine<'a> {
        let Some((holder, targets)) =
            outwards(ir, kernel).find_map(|it| Some((it, targets(ir, it)?)))
        else {
            return Machine::default();
        };
        // With several targets, the kernel is for any of them.
        let agreed = |names: &[&str]| {
            let value = |&target: &Attr| names.iter().find_map(|name| ir.parameter(target, name));
            let first = value(targets.first()?);
            first.filter(|first| {
                !first.is_empty() && targets.iter().all(|it| value(it) == Some(first))
            })
        };
        let export =
            ir.string_attr(kernel, key::SYM_NAME).and_then(|name| ir.symbol_in(holder, name));
        let lanes = export.and_then(|export| ir.int_attr(export, key::SUBGROUP_SIZE));
        let features = agreed(&["features"]).map(String::from).into_iter();
        Machine {
            chip: agreed(&["chip", "arch"]),
            features: features.chain(lanes.map(|lanes| format!("+wavefrontsize{lanes}"))).collect(),
        }
    }
}

/// The `#rocdl.target`s of a `gpu.module`, or the target of a variant of an executable.
fn targets(ir: &Ir, module: Op) -> Option<Vec<Attr>> {
    match ir.kind(module) {
        OpKind::GpuModule => {
            let all = ir.as_array(ir.attr(module, key::TARGETS)?)?.iter().copied();
            Some(all.filter(|&target| ir.dialect_body(target, "rocdl.target").is_some()).collect())
        }
        OpKind::HalExecutableVariant => Some(vec![ir.attr(module, key::TARGET)?]),
        _ => None,
    }
}

/// Whether a launch may name a function. A kernel of another machine's is not one.
pub(super) fn is_kernel(ir: &Ir, op: Op) -> bool {
    let has = |name| ir.attr_named(op, name).is_some();
    ir.kind(op) == OpKind::LlvmFunc
        && (has("rocdl.kernel")
            || has("gpu.kernel") && !has("nvvm.kernel")
            || ir.word_attr(op) == Some(CallingConvention::AmdgpuKernel))
}

/// The kernels that are defined in the file, in its order.
fn kernels(ir: &Ir) -> Vec<Op> {
    let (mut kernels, mut pending) = (Vec::new(), vec![members(ir, ir.root())]);
    while let Some(rest) = pending.last_mut() {
        match rest.next() {
            Some(op) if ir.kind(op).is_module() => pending.push(members(ir, op)),
            Some(op) if is_kernel(ir, op) && super::names::is_defined(ir, op) => kernels.push(op),
            Some(_) => {}
            None => drop(pending.pop()),
        }
    }
    kernels
}

/// Whether the file has a kernel in the `llvm` dialect.
pub fn has_llvm_kernels(ir: &Ir) -> bool {
    !kernels(ir).is_empty()
}

/// The kernels of a file that are in the `llvm` dialect, with all that they refer to, verified. Each
/// has the chip that a `#rocdl.target` or a `#hal.executable.target` names as its `"target-cpu"`.
///
/// Of the variants of an executable for several chips, it takes those for `chip`, or else for the first.
///
/// # Errors
///
/// One of them has an operation, a type or an attribute that cannot be translated, or breaks a rule of LLVM's.
pub fn llvm_kernels(ir: &Ir, chip: Option<&str>) -> Result<Module> {
    let kernels = of_one_variant(ir, kernels(ir), chip);
    let mut modules: Vec<Op> = kernels.iter().filter_map(|&kernel| ir.parent(kernel)).collect();
    modules.dedup();
    let mut translator = Translator::new(ir, Purpose::Kernels, &modules)?;
    translator.symbols(&reachable(ir, kernels))?;
    wavelift_llvm::verify(&translator.module)?;
    Ok(translator.module)
}

fn of_one_variant(ir: &Ir, kernels: Vec<Op>, wanted: Option<&str>) -> Vec<Op> {
    let is_variant = |&op: &Op| ir.kind(op) == OpKind::HalExecutableVariant;
    let chip_of =
        |&op: &Op| outwards(ir, op).find(is_variant).and_then(|_| Machine::of(ir, op).chip);
    let chips: Vec<Option<&str>> = kernels.iter().map(chip_of).collect();
    let chosen = wanted.filter(|_| chips.contains(&wanted)).or(chips.iter().find_map(|&chip| chip));
    let kept = kernels.into_iter().zip(chips).filter(|(_, chip)| chip.is_none() || *chip == chosen);
    kept.map(|(kernel, _)| kernel).collect()
}

/// The kernels, and then the functions and globals that they need.
fn reachable(ir: &Ir, kernels: Vec<Op>) -> Vec<Op> {
    let mut found: IndexSet<Op, FxBuildHasher> = kernels.into_iter().collect();
    let mut next = 0;
    while let Some(&symbol) = found.get_index(next) {
        let named = ir.ops_in(ir.regions(symbol)[0]).filter_map(|op| match ir.kind(op) {
            OpKind::LlvmCall => ir.referenced_symbol(op, key::CALLEE),
            OpKind::LlvmMlirAddressof => ir.referenced_symbol(op, key::GLOBAL_NAME),
            _ => None,
        });
        found.extend(named.filter(|&op| is_symbol(ir, op)));
        next += 1;
    }
    found.into_iter().collect()
}
