//! Blocks, phis and branches, as the structurizer sees them. A block's arguments are its phis.

use wavelift_base::{Diagnostic, Result};
use wavelift_kir::structure::{Arguments, Graph, Jump, Shape, Target, structure};
use wavelift_kir::{Binary, Builder, Predicate, Value, Values};
use wavelift_llvm::{self as llvm, EntityRef, Local, Op};

use crate::Importer;
use crate::analysis::Node;
use crate::arithmetic::Integers;
use crate::values::Slot;

/// How deep branches and loops may nest, with calls inlined.
pub(crate) const MAX_DEPTH: usize = 500;

impl Importer<'_> {
    /// Imports the body, and gives what it returns, packed, if it can return something.
    pub(crate) fn walk(&mut self, shape: Shape<Local>) -> Result<Option<Slot>> {
        let undefined = self.any_arguments(0)?;
        Ok(structure(self, shape, undefined)?.and_then(|returned| returned.first().copied()))
    }

    /// For each successor of a node, whether this thread goes there.
    fn branch_flags(&mut self, node: &Node) -> Result<Values> {
        let always = self.b.boolean(true);
        match self.inst.op {
            Op::CondBr => {
                let condition = self.value(self.operands[0])?;
                Ok(Values::from_slice(&[condition, self.b.not(condition)]))
            }
            Op::Switch if let Some(pivot) = node.pivot => {
                let is_below = self.compare_with_case(Predicate::ULT, pivot)?;
                Ok(Values::from_slice(&[is_below, self.b.not(is_below)]))
            }
            Op::Switch => {
                let mut flags = Values::from_slice(&[always]);
                for case in node.cases.clone() {
                    let is_other = self.compare_with_case(Predicate::NE, case)?;
                    flags[0] = self.b.binary(Binary::And, flags[0], is_other);
                    flags.push(self.b.not(is_other));
                }
                Ok(flags)
            }
            _ => Ok(Values::from_slice(&[always])),
        }
    }

    fn compare_with_case(&mut self, predicate: Predicate, case: usize) -> Result<Value> {
        let (tested, case) = (self.int(self.operands[0])?, self.int(self.graph.cases[case].0)?);
        Ok(Integers(&mut self.b).compare(predicate, tested, case))
    }

    fn passed_arguments(&mut self, from: &Node, to: &Node) -> Result<Arguments<Slot>> {
        let passed = if to.is_whole { self.def_use.passed(from.block, to.block) } else { &[] };
        let passed: Arguments<llvm::Value> = passed.into();
        let carried = |value| self.slot(value).map(|slot| self.packed(slot));
        passed.into_iter().map(carried).collect()
    }

    /// What `build` gives when it is told that `condition` holds, and elsewhere when it is told not.
    pub(crate) fn choose(
        &mut self,
        condition: Value,
        mut build: impl FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values> {
        if let Some(bits) = self.b.constant(condition) {
            return build(self, bits != 0);
        }
        self.b.begin_if(condition);
        let first = build(self, true)?;
        self.b.begin_else(&first);
        let second = build(self, false)?;
        Ok(self.b.end_if(&second))
    }
}

impl Graph for Importer<'_> {
    type Name = Local;
    type Slot = Slot;

    fn builder(&mut self) -> &mut Builder {
        &mut self.b
    }

    fn block(&mut self, number: usize, phis: &[Slot], jumps: &mut Vec<Jump<Slot>>) -> Result<()> {
        let (body, graph) = (self.body, self.graph);
        let (node, mut locals) = (&graph.nodes[number], graph.instructions_of(body, number));
        let terminator = locals.next_back().unwrap_or(body.terminator(node.block));
        for (&slot, phi) in phis.iter().zip(&mut locals) {
            self.rebind(phi, Some(slot))?;
        }
        for local in locals {
            self.instruction(local)?;
        }
        self.enter(terminator);
        if self.metadata().unroll == Some(llvm::Unroll::Disable) {
            self.b.keep_rolled();
        }
        let flags = self.branch_flags(node)?;
        if self.inst.op == Op::Ret {
            let returned = self.operands.iter().map(|&it| self.slot(it).map(|it| self.packed(it)));
            let arguments = returned.collect::<Result<_>>()?;
            jumps.push(Jump { target: Target::Exit, taken: flags[0], arguments });
        }
        for (&to, taken) in graph.successors[number].iter().zip(flags) {
            let arguments = self.passed_arguments(node, &graph.nodes[to])?;
            jumps.push(Jump { target: Target::Block(to), taken, arguments });
        }
        Ok(())
    }

    fn any_arguments(&mut self, number: usize) -> Result<Arguments<Slot>> {
        let body = self.body;
        let phis = self.graph.instructions_of(body, number).take_while(|&it| body[it].op.is_phi());
        phis.map(|phi| self.zero(body[phi].ty).map(|slot| self.packed(slot))).collect()
    }

    fn parts(&self, slot: Slot) -> &[Value] {
        &self.parts[slot.range()]
    }

    fn slot_like(&mut self, _: Slot, parts: &[Value]) -> Slot {
        self.new_slot(parts)
    }

    fn check_meeting(&self, _: &[Slot], _: &[Slot]) -> Result<()> {
        Ok(())
    }

    fn slot_of(&mut self, local: Local) -> Option<Slot> {
        let slot = self.slots[local.index()].or_else(|| self.slot_from_rope(local))?;
        let is_in_scope = self.parts[slot.range()].iter().all(|&part| self.b.in_scope(part));
        is_in_scope.then(|| self.packed(slot))
    }

    fn rebind(&mut self, local: Local, slot: Option<Slot>) -> Result<()> {
        let ty = self.body[local].ty;
        self.ropes.of_locals.remove(&local);
        self.slots[local.index()] = slot.map(|slot| self.unpacked(slot, ty)).transpose()?;
        Ok(())
    }

    fn too_deep(&self) -> Box<Diagnostic> {
        let cause = format!("branches and loops nest more than {MAX_DEPTH} deep here");
        Diagnostic::new(self.inst.span, cause, "flatten the control flow")
    }
}
