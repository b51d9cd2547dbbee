//! Which operations of a file are kernels, and their symbols.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_base::{Diagnostic, Result};
use wavelift_mlir::{self as mlir, AttrKind, Ir, OpKind, key};

use crate::refusal;
use crate::variables::Variables;

/// A kernel of a module.
#[derive(Clone, Debug)]
pub struct KernelEntry {
    /// Its symbol: its own name, or `MODULE.NAME` if another kernel has that name too.
    pub name: String,
    /// The function or the `gpu.launch` that defines it.
    pub op: mlir::Op,
    pub(crate) variables: Variables,
}

impl KernelEntry {
    /// A kernel that shares its globals with no other.
    pub fn new(name: impl Into<String>, op: mlir::Op) -> KernelEntry {
        KernelEntry { name: name.into(), op, variables: Variables::default() }
    }
}

/// A kernel under its own name, with that of its module.
type Found = (String, KernelEntry);

/// Every kernel of a file that is not in the `llvm` dialect, in the order of the source. A
/// `gpu.launch` has the names that upstream's outlining gives it.
pub fn find_kernels(ir: &Ir) -> Result<Vec<KernelEntry>> {
    let (mut found, mut outlined) = (Vec::new(), Outlined::default());
    for function in functions(ir) {
        if ir.kind(function) != OpKind::LlvmFunc && ir.has_attr(function, key::GPU_KERNEL) {
            found.push(of_function(ir, function));
        } else if ir.parent(function).is_some_and(|module| ir.kind(module) == OpKind::Module) {
            found
                .extend(launches(ir, function).map(|launch| outlined.kernel(ir, function, launch)));
        }
    }
    let mut counts = FxHashMap::<String, usize>::default();
    found.iter().for_each(|(_, entry)| *counts.entry(entry.name.clone()).or_default() += 1);
    let variables = Variables::default();
    let entry = |(module, KernelEntry { name, op, .. }): Found| {
        let name = if counts[&name] == 1 { name } else { format!("{module}.{name}") };
        KernelEntry { name, op, variables: variables.clone() }
    };
    let entries: Vec<KernelEntry> = found.into_iter().map(entry).collect();

    let mut taken = FxHashSet::default();
    for KernelEntry { name, op, .. } in &entries {
        check_name(ir, name, *op)?;
        if !taken.insert(name) {
            let cause = format!("would have the symbol `{name}`, as an earlier kernel does");
            return Err(refusal(ir, *op, &cause, "rename the kernel or its module"));
        }
    }
    Ok(entries)
}

/// The error for a file that has no kernel of any kind.
pub fn no_kernel(ir: &Ir) -> Box<Diagnostic> {
    let remedy = "mark a `gpu.func` with `kernel` or an `llvm.func` with `rocdl.kernel`, or name a \
                  `func.func` with `--kernel`";
    Diagnostic::new(ir.span(ir.root()), "this file has no kernel", remedy)
}

/// The function that `NAME` or `MODULE.NAME` names, as a kernel although nothing marks it as one.
/// One that launches kernels is host code.
pub fn function_as_kernel(ir: &Ir, name: &str) -> Result<Option<KernelEntry>> {
    let is_named = |&op: &mlir::Op| {
        let (module, own) = of_function(ir, op);
        (own.name == name || format!("{module}.{}", own.name) == name)
            && ir.kind(op) != OpKind::LlvmFunc
            && !ir.has_attr(op, key::GPU_KERNEL)
            && (ir.entry(ir.regions(op)[0]).is_some()
                || ir.unread_body(ir.regions(op)[0]).is_some())
            && launches(ir, op).next().is_none()
    };
    let mut named = functions(ir).into_iter().filter(is_named);
    match (named.next(), named.next()) {
        (_, Some(second)) => {
            Err(refusal(ir, second, "is the second of that name", "name it as MODULE.NAME"))
        }
        (Some(op), _) => check_name(ir, name, op).map(|()| Some(KernelEntry::new(name, op))),
        (None, _) => Ok(None),
    }
}

fn check_name(ir: &Ir, name: &str, op: mlir::Op) -> Result<()> {
    if name.is_empty() || name.contains('\0') {
        let cause = "has a name that is empty or holds a zero byte, as no symbol can";
        return Err(refusal(ir, op, cause, "rename it"));
    }
    Ok(())
}

fn functions(ir: &Ir) -> Vec<mlir::Op> {
    module_members(ir, |kind| matches!(kind, OpKind::GpuFunc | OpKind::FuncFunc | OpKind::LlvmFunc))
}

/// The operations of some kinds in all the modules of a file.
pub(crate) fn module_members(ir: &Ir, is_wanted: impl Fn(OpKind) -> bool) -> Vec<mlir::Op> {
    let members = |module| ir.ops_in(ir.regions(module)[0]);
    let (mut found, mut pending) = (Vec::new(), vec![members(ir.root())]);
    while let Some(rest) = pending.last_mut() {
        match rest.next().map(|op| (op, ir.kind(op))) {
            Some((op, kind)) if kind.is_module() => pending.push(members(op)),
            Some((op, kind)) if is_wanted(kind) => found.push(op),
            Some(_) => {}
            None => drop(pending.pop()),
        }
    }
    found
}

fn of_function(ir: &Ir, op: mlir::Op) -> Found {
    let name_of = |op| ir.symbol_name(op).unwrap_or_default().to_owned();
    (ir.parent(op).map(name_of).unwrap_or_default(), KernelEntry::new(name_of(op), op))
}

fn launches(ir: &Ir, function: mlir::Op) -> impl Iterator<Item = mlir::Op> {
    ir.walk(function).into_iter().filter(|&op| ir.kind(op) == OpKind::GpuLaunch)
}

/// The names that outlining would give its modules, each with the next suffix to try after it.
#[derive(Default)]
struct Outlined(FxHashMap<String, usize>);

impl Outlined {
    fn kernel(&mut self, ir: &Ir, host: mlir::Op, launch: mlir::Op) -> Found {
        let symbol = |name| match ir.attr_kind(ir.attr(launch, name)?) {
            AttrKind::SymbolRef(path) => Some(ir.text(*path.last()?).to_owned()),
            _ => None,
        };
        let host_name = ir.symbol_name(host).unwrap_or_default();
        let name = symbol(key::FUNCTION).unwrap_or_else(|| format!("{host_name}_kernel"));
        let stem = symbol(key::MODULE).unwrap_or_else(|| name.clone());
        let is_symbol = |text: &str| {
            ir.parent(host)
                .zip(ir.find_name(text))
                .is_some_and(|(around, it)| ir.symbol_in(around, it).is_some())
        };
        let mut module = stem.clone();
        while self.0.contains_key(&module) || is_symbol(&module) {
            let suffix = self.0.entry(stem.clone()).or_default();
            module = format!("{stem}_{suffix}");
            *suffix += 1;
        }
        self.0.insert(module.clone(), 0);
        (module, KernelEntry::new(name, launch))
    }
}
