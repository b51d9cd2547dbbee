//! Copies the functions that a function calls into it.
//!
//! The copies are made from a list: a call only ends its block and adds to the list.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wavelift_llvm::{
    Block, Body, Callee, EntityRef, FunctionId, Inst, IntPredicate, Local, Module,
};
use wavelift_llvm::{Op, Pointee, Type, Value, ValueKind};

use super::calls::{Calls, Targets, body_of};

/// The function, with no call of another that has a body, unless that is really called.
pub(super) fn inline<'a>(module: &'a Module, function: FunctionId, calls: &Calls) -> Cow<'a, Body> {
    let body = body_of(module, function);
    let Some(&size) = calls.sizes.get(&function) else { return Cow::Borrowed(body) };
    let mut new = Body::with_capacity(size);
    let arguments = body.arguments().map(|local| new.push(body[local], &[]).into()).collect();
    let (prologue, entry) = (new.create_block(), new.create_block());
    let pending = vec![Instance { function, entry, arguments, caller: None }];
    let mut inliner = Inliner { module, calls, new, pending, variables: Default::default() };
    while let Some(instance) = inliner.pending.pop() {
        inliner.copy(instance);
    }
    Cow::Owned(inliner.finish(prologue, entry))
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
    calls: &'a Calls<'a>,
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
                    (Op::Call(_), _) => {
                        let targets = self.calls.targets(body, local);
                        match module.callee(operands[0]) {
                            Callee::Indirect(_) => {
                                self.choose(inst, operands, targets, &mut copies)
                            }
                            _ => self.call(
                                inst,
                                operands,
                                targets.first().map(|it| it.0),
                                &mut copies,
                            ),
                        }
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

    /// Compares a pointer with each of `targets`, and calls the one that it equals.
    fn choose(
        &mut self,
        call: Inst,
        operands: &[Value],
        targets: Targets,
        copies: &mut Vec<Local>,
    ) -> Local {
        let (after, mut edges) = (self.new.create_block(), Vec::new());
        let mut leave = |this: &mut Self, result: Local| {
            edges.extend([Value::from(result), this.new.current_block().unwrap_or(after).into()]);
            this.branch(call, after)
        };
        for (function, address) in targets {
            let test = Inst::new(Op::ICmp(IntPredicate::Eq), Type::I1, call.span);
            let is_this = *copies.push_mut(self.new.push(test, &[operands[0], address]));
            let (this, next) = (self.new.create_block(), self.new.create_block());
            let branch = Inst::new(Op::CondBr, Type::VOID, call.span);
            self.new.push(branch, &[is_this.into(), this.into(), next.into()]);
            self.new.begin_block(this);
            let result =
                self.call(call, &[&[address], &operands[1..]].concat(), Some(function), copies);
            leave(self, result);
            self.new.begin_block(next);
        }
        let stray = self.call(call, operands, None, copies);
        let branch = leave(self, stray);
        self.new.begin_block(after);
        match call.ty {
            Type::VOID => branch,
            ty => self.new.push(Inst::new(Op::Phi, ty, call.span), &edges),
        }
    }

    /// Ends the block with a branch to a future copy of `function`, and gives what that returns. A call
    /// that stays is added to the `copies`.
    fn call(
        &mut self,
        call: Inst,
        operands: &[Value],
        function: Option<FunctionId>,
        copies: &mut Vec<Local>,
    ) -> Local {
        let function = function.filter(|&it| self.calls.number(it).is_none());
        let (Some(function), Op::Call(site)) = (function, call.op) else {
            return *copies.push_mut(self.new.push(call, operands));
        };
        let arguments = self.module.call(site, operands).arguments;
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

    /// Moves the variables that start a function to the start of the whole. No two copies of a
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
