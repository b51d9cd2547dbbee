//! Which functions a kernel reaches, and which of them are really called.
//!
//! A module is linked with nothing, so a function pointer leads to a function of its own whose address
//! it takes. A call through one becomes a choice among those.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavelift_base::{Cycles, Diagnostic, Result};
use wavelift_kir::Kernel;
use wavelift_llvm::{Body, Callee, Constant, ConstantId, EntityRef, Function, FunctionId, Local};
use wavelift_llvm::{Module, Op, Value};

/// So many operands count as one instruction.
const OPERANDS_PER_INSTRUCTION: usize = 4;

/// Functions with bodies, each with the constant that is its address.
pub(super) type Targets = SmallVec<[(FunctionId, Value); 1]>;

pub(crate) struct Calls<'a> {
    module: &'a Module,
    /// Those that are not inlined: enough to break every cycle, and those that take memory from the stack.
    pub real: Vec<FunctionId>,
    numbers: FxHashMap<FunctionId, u32>,
    pub needs_stack: bool,
    /// The size of each function with its calls inlined. It is empty if the kernel makes no call.
    pub(super) sizes: FxHashMap<FunctionId, usize>,
    address_taken: OnceCell<Targets>,
}

/// The bits of a pointer to a function. They are the same in every kernel of its module.
pub(crate) fn function_address(function: FunctionId) -> u64 {
    (function.index() as u64 + 1) << 8
}

pub(super) fn body_of(module: &Module, function: FunctionId) -> &Body {
    module.functions[function].body.as_ref().expect("only a function with a body is followed")
}

impl<'a> Calls<'a> {
    /// This refuses every call that cannot be made.
    pub fn of(module: &'a Module, kernel: FunctionId) -> Result<Calls<'a>> {
        let mut calls = Calls {
            module,
            real: Vec::new(),
            numbers: FxHashMap::default(),
            needs_stack: false,
            sizes: FxHashMap::default(),
            address_taken: OnceCell::new(),
        };
        let mut growing = Vec::new();
        let Cycles { heads, postorder } = Cycles::from(kernel, |function| {
            let (body, mut callees, mut grows) = (body_of(module, function), Vec::new(), false);
            for local in body.locals() {
                match body[local].op {
                    Op::Call(_) => callees.extend(calls.targets(body, local).iter().map(|it| it.0)),
                    Op::Alloca { .. } => grows |= module.as_int(body.operands(local)[0]).is_none(),
                    _ => {}
                }
            }
            growing.extend(grows.then_some(function));
            callees
        });
        calls.needs_stack = !heads.is_empty() || !growing.is_empty();
        for function in heads.iter().chain(growing.iter().filter(|&&it| it != kernel)) {
            calls.numbers.entry(*function).or_insert_with(|| {
                calls.real.push(*function);
                calls.real.len() as u32 - 1
            });
        }
        if postorder.len() > 1 || !heads.is_empty() {
            postorder.into_iter().try_for_each(|function| calls.measure(function))?;
        }
        Ok(calls)
    }

    /// The number of a function that is really called.
    pub fn number(&self, function: FunctionId) -> Option<u32> {
        self.numbers.get(&function).copied()
    }

    /// The functions with bodies that an instruction may call.
    pub(super) fn targets(&self, body: &Body, local: Local) -> Targets {
        let (module, Op::Call(_)) = (self.module, body[local].op) else { return Targets::new() };
        match module.callee(body.operands(local)[0]) {
            Callee::Function(id) if module.functions[id].body.is_some() => {
                Targets::from_buf([(id, body.operands(local)[0])])
            }
            Callee::Indirect(_) => {
                let all = self.address_taken.get_or_init(|| address_taken(module)).iter();
                all.filter(|it| mismatch(module, body, local, it.0).is_none()).copied().collect()
            }
            _ => Targets::new(),
        }
    }

    /// A tree of calls doubles a function at each level, so it is measured before it is copied.
    fn measure(&mut self, function: FunctionId) -> Result<()> {
        let (module, body, mut size) = (self.module, body_of(self.module, function), 0);
        for local in body.locals() {
            let own = 1 + body.operands(local).len() / OPERANDS_PER_INSTRUCTION;
            size += own;
            for (callee, _) in self.targets(body, local) {
                if let Some((problem, remedy)) = mismatch(module, body, local, callee) {
                    let name = module.functions[callee].name();
                    let cause = format!("this calls `{name}`, which {problem}");
                    return Err(Diagnostic::new(body[local].span, cause, remedy));
                }
                size += if self.numbers.contains_key(&callee) { own } else { self.sizes[&callee] };
            }
            if size > Kernel::MAX_SIZE {
                let most = Kernel::MAX_SIZE;
                let cause =
                    format!("this takes its kernel past {most} operations, with calls inlined");
                let remedy = "use loops in place of repeated calls, or split the kernel";
                return Err(Diagnostic::new(body[local].span, cause, remedy));
            }
        }
        self.sizes.insert(function, size);
        Ok(())
    }
}

/// Why a call cannot be of `callee`, and the remedy.
fn mismatch(
    module: &Module,
    body: &Body,
    call: Local,
    callee: FunctionId,
) -> Option<(&'static str, &'static str)> {
    let (function, Op::Call(site)) = (&module.functions[callee], body[call].op) else {
        return None;
    };
    let given = module.call(site, body.operands(call)).arguments.iter();
    let agrees = given
        .map(|&argument| module.type_of(body, argument))
        .eq(function.parameters.iter().map(|parameter| parameter.ty));
    if function.is_kernel() {
        Some(("is a kernel", "move its body to a function that both call"))
    } else if function.is_variadic {
        Some(("takes a variable number of arguments", "give it fixed parameters"))
    } else {
        let differs = !agrees || body[call].ty != function.result;
        differs.then_some(("has other types than the call", "make them agree"))
    }
}

/// The functions with bodies that the module does more with than call.
fn address_taken(module: &Module) -> Targets {
    let mut uses: Vec<Value> = module.globals.values().filter_map(|it| it.initialiser).collect();
    for id in (0..module.constant_count()).map(ConstantId::new) {
        match module.constant(id) {
            Constant::Aggregate(operands) | Constant::Expression { operands, .. } => {
                uses.extend_from_slice(operands);
            }
            &Constant::Splat(element) => uses.push(element),
            _ => {}
        }
    }
    for body in module.functions.values().filter_map(|it: &Function| it.body.as_ref()) {
        for local in body.locals() {
            let operands =
                &body.operands(local)[usize::from(matches!(body[local].op, Op::Call(_)))..];
            uses.extend(operands.iter().filter(|operand| operand.as_constant().is_some()));
        }
    }
    let mut seen = FxHashSet::default();
    let function = |value| match module.callee(value) {
        Callee::Function(id) if module.functions[id].body.is_some() && seen.insert(id) => {
            Some((id, value))
        }
        _ => None,
    };
    uses.into_iter().filter_map(function).collect()
}
