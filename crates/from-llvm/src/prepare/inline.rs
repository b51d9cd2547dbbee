//! Copies every function that a kernel calls into it.
//!
//! A tree of calls doubles the kernel at each level, so it is measured first, in time that is linear
//! in the source. Then the copies are made from a list: a call only ends its block and adds to the list.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result};
use wavelift_kir::Kernel;
use wavelift_llvm::{Block, Body, Callee, EntityRef, FunctionId, Inst, Local, Module, Op};
use wavelift_llvm::{Pointee, Type, Value, ValueKind};

/// So many operands count as one instruction.
const OPERANDS_PER_INSTRUCTION: usize = 4;

/// The kernel, with no call of a function that has a body.
pub(super) fn inline(module: &Module, kernel: FunctionId) -> Result<Cow<'_, Body>> {
    let body = body_of(module, kernel);
    if body.locals().all(|local| inlined_callee(module, body, local).is_none()) {
        return Ok(Cow::Borrowed(body));
    }
    let mut new = Body::with_capacity(measure(module, kernel)?);
    let arguments = body.arguments().map(|local| new.push(body[local], &[]).into()).collect();
    let (prologue, entry) = (new.create_block(), new.create_block());
    let first = Instance { function: kernel, entry, arguments, caller: None };
    let mut inliner = Inliner { module, new, pending: vec![first], variables: Default::default() };
    while let Some(instance) = inliner.pending.pop() {
        inliner.copy(instance);
    }
    Ok(Cow::Owned(inliner.finish(prologue, entry)))
}

fn body_of(module: &Module, function: FunctionId) -> &Body {
    module.functions[function].body.as_ref().expect("only a function with a body is copied")
}

fn inlined_callee(module: &Module, body: &Body, local: Local) -> Option<FunctionId> {
    let Op::Call(_) = body[local].op else { return None };
    match module.callee(body.operands(local)[0]) {
        Callee::Function(id) if module.functions[id].body.is_some() => Some(id),
        _ => None,
    }
}

/// The size of the kernel with its calls inlined. This refuses every call that cannot be.
fn measure(module: &Module, kernel: FunctionId) -> Result<usize> {
    // A function that is being measured has no size yet.
    let mut sizes = FxHashMap::from_iter([(kernel, None)]);
    let mut stack = vec![(kernel, body_of(module, kernel).locals().peekable(), 0)];
    loop {
        let (function, locals, size) = stack.last_mut().expect("the kernel's end returns");
        let body = body_of(module, *function);
        let Some(&local) = locals.peek() else {
            let size = *size;
            sizes.insert(*function, Some(size));
            stack.pop();
            if stack.is_empty() {
                return Ok(size);
            }
            continue;
        };
        *size += 1 + body.operands(local).len() / OPERANDS_PER_INSTRUCTION;
        if let Some(callee) = inlined_callee(module, body, local) {
            let Some(&known) = sizes.get(&callee) else {
                check_call(module, body, local, callee)?;
                sizes.insert(callee, None);
                stack.push((callee, body_of(module, callee).locals().peekable(), 0));
                continue;
            };
            let name = module.functions[callee].name();
            *size += known.ok_or_else(|| {
                let cause =
                    format!("this call makes `{name}` recursive, and every call is inlined");
                Diagnostic::new(body[local].span, cause, "turn the recursion into a loop")
            })?;
            check_call(module, body, local, callee)?;
        }
        if *size > Kernel::MAX_SIZE {
            let most = Kernel::MAX_SIZE;
            let cause = format!("this takes its kernel past {most} operations, with calls inlined");
            let remedy = "use loops in place of repeated calls, or split the kernel";
            return Err(Diagnostic::new(body[local].span, cause, remedy));
        }
        locals.next();
    }
}

fn check_call(module: &Module, body: &Body, call: Local, callee: FunctionId) -> Result<()> {
    let (function, Op::Call(site)) = (&module.functions[callee], body[call].op) else {
        return Ok(());
    };
    let given = module.call(site, body.operands(call)).arguments.iter();
    let agrees = given
        .map(|&argument| module.type_of(body, argument))
        .eq(function.parameters.iter().map(|parameter| parameter.ty));
    let (problem, remedy) = if function.is_variadic {
        ("takes a variable number of arguments", "give it fixed parameters")
    } else if !agrees || body[call].ty != function.result {
        ("has other types than the call", "make them agree")
    } else {
        return Ok(());
    };
    let cause = format!("this calls `{}`, which {problem}", function.name());
    Err(Diagnostic::new(body[call].span, cause, remedy))
}

/// A copy of a function that is still to be made.
struct Instance {
    function: FunctionId,
    entry: Block,
    arguments: Vec<Value>,
    /// The block that it returns to, and the phi there that takes its result.
    caller: Option<(Block, Option<Local>)>,
}

struct Inliner<'a> {
    module: &'a Module,
    new: Body,
    pending: Vec<Instance>,
    /// The copies of each `alloca` that starts a function.
    variables: FxHashMap<(FunctionId, Local), Vec<Local>>,
}

impl Inliner<'_> {
    fn copy(&mut self, instance: Instance) {
        let (module, body) = (self.module, body_of(self.module, instance.function));
        // A call splits its block, so a block has a first piece and a last one.
        let mut firsts = vec![instance.entry];
        firsts.extend((1..body.block_count()).map(|_| self.new.create_block()));
        let mut lasts = firsts.clone();
        let mut values = instance.arguments.clone();
        let (earlier_instances, mut copies, mut returns) = (self.pending.len(), vec![], vec![]);

        for &block in body.blocks() {
            self.new.begin_block(firsts[block.index()]);
            if block == Block::ENTRY {
                self.copy_passed_memory(instance.function, &mut values);
            }
            for local in body.instructions(block) {
                let (inst, operands) = (body[local], body.operands(local));
                let copy = match (inst.op, instance.caller) {
                    (Op::Call(site), _) if let Some(id) = inlined_callee(module, body, local) => {
                        self.call(inst, id, module.call(site, operands).arguments)
                    }
                    (Op::Ret, Some((after, _))) => {
                        returns.extend(operands.first().map(|&result| (result, block)));
                        self.branch(inst, after)
                    }
                    _ => *copies.push_mut(self.new.push(inst, operands)),
                };
                let is_fixed = || module.as_int(operands[0]).is_some();
                if matches!(inst.op, Op::Alloca { .. }) && block == Block::ENTRY && is_fixed() {
                    self.variables.entry((instance.function, local)).or_default().push(copy);
                }
                values.push(copy.into());
            }
            lasts[block.index()] = self.new.current_block().unwrap_or(instance.entry);
        }

        let renamed = |value: Value, blocks: &[Block]| match value.kind() {
            ValueKind::Local(local) => values[local.index()],
            ValueKind::Block(block) => blocks[block.index()].into(),
            ValueKind::Constant(_) => value,
        };
        for copy in copies {
            let blocks = if self.new[copy].op == Op::Phi { &lasts } else { &firsts };
            self.new.operands_mut(copy).iter_mut().for_each(|it| *it = renamed(*it, blocks));
        }
        for callee in &mut self.pending[earlier_instances..] {
            callee.arguments.iter_mut().for_each(|it| *it = renamed(*it, &firsts));
        }
        if let Some((_, Some(phi))) = instance.caller {
            let edges = returns.into_iter().flat_map(|(result, block)| [result, block.into()]);
            let operands = self.new.operands_mut(phi).iter_mut();
            operands.zip(edges).for_each(|(operand, edge)| *operand = renamed(edge, &lasts));
        }
    }

    /// A function has its own copy of what it is passed `byval`.
    fn copy_passed_memory(&mut self, function: FunctionId, arguments: &mut [Value]) {
        let function = &self.module.functions[function];
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            let Some(element) = parameter.attributes.pointee(Pointee::ByVal) else { continue };
            let align = parameter.attributes.align().unwrap_or(self.module.types.align(element));
            let copy = Inst::new(Op::Alloca { element, align }, parameter.ty, function.symbol.span);
            *argument = self.new.push(copy, &[*argument]).into();
        }
    }

    /// Ends the block with a branch to a future copy of `function`, and gives what that returns.
    fn call(&mut self, call: Inst, function: FunctionId, arguments: &[Value]) -> Local {
        let (entry, after) = (self.new.create_block(), self.new.create_block());
        let branch = self.branch(call, entry);
        self.new.begin_block(after);
        let result = (call.ty != Type::VOID).then(|| {
            let body = body_of(self.module, function);
            let returns =
                body.blocks().iter().filter(|&&it| body[body.terminator(it)].op == Op::Ret);
            let edges = vec![entry.into(); 2 * returns.count()];
            self.new.push(Inst::new(Op::Phi, call.ty, call.span), &edges)
        });
        let (arguments, caller) = (arguments.to_vec(), Some((after, result)));
        self.pending.push(Instance { function, entry, arguments, caller });
        result.unwrap_or(branch)
    }

    fn branch(&mut self, instead_of: Inst, to: Block) -> Local {
        self.new.push(Inst::new(Op::Br, Type::VOID, instead_of.span), &[to.into()])
    }

    /// Moves the variables that start a function to the start of the kernel. No two copies of a
    /// function run at once, so they share theirs.
    fn finish(self, prologue: Block, entry: Block) -> Body {
        let Inliner { mut new, variables, .. } = self;
        let mut variables: Vec<Vec<Local>> = variables.into_values().collect();
        variables.sort_unstable();
        let mut moved: Vec<Value> = new.locals().map(Value::from).collect();
        new.begin_block(prologue);
        for copies in variables {
            let (inst, count) = (new[copies[0]], new.operands(copies[0])[0]);
            let shared = new.push(inst, &[count]);
            for copy in copies {
                moved[copy.index()] = shared.into();
                // Nothing uses it any more, and this way it reserves nothing.
                new[copy].op = Op::Freeze;
            }
        }
        new.push(Inst::new(Op::Br, Type::VOID, Default::default()), &[entry.into()]);
        for operand in new.all_operands_mut() {
            *operand = operand.as_local().map_or(*operand, |local| moved[local.index()]);
        }
        new
    }
}
