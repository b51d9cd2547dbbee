//! Structured control flow, as blocks and phis.

use wavelift_kir::{Region, Type, Value};
use wavelift_llvm::{self as llvm, AddressSpace, Align, Block, Flags, Local, Marks, Memories};
use wavelift_target::Feature;

use super::function::Function;
use super::operand::{Operand, Ty};

/// An `if` or a loop whose end has not been reached.
#[derive(Clone, Copy)]
pub(super) struct OpenRegion {
    /// The second arm, or the loop's header.
    other: Block,
    /// What follows the region.
    after: Block,
    /// The block in which the first arm ended, or from which the loop exits.
    source: Block,
}

impl Function<'_> {
    pub(super) fn current_block(&self) -> Block {
        self.body.current_block().unwrap_or(Block::ENTRY)
    }

    /// Ends the current block with a branch, begins `next`, and gives the one that has ended.
    fn jump(&mut self, target: Block, next: Block) -> Block {
        let ended = self.current_block();
        self.push(llvm::Op::Br, Type::Void, &[target.into()]);
        self.body.begin_block(next);
        ended
    }

    pub(super) fn fall_into(&mut self, block: Block) -> Block {
        self.jump(block, block)
    }

    /// Likewise, with a choice between two targets.
    pub(super) fn branch(
        &mut self,
        condition: Operand,
        [yes, no]: [Block; 2],
        next: Block,
    ) -> Block {
        let (ended, condition) = (self.current_block(), self.intern(condition));
        self.push(llvm::Op::CondBr, Type::Void, &[condition, yes.into(), no.into()]);
        self.body.begin_block(next);
        ended
    }

    pub(super) fn phi(&mut self, incoming: &[(Operand, Block)]) -> Local {
        let pairs =
            incoming.iter().flat_map(|&(operand, from)| [self.intern(operand), from.into()]);
        let operands: Vec<llvm::Value> = pairs.collect();
        self.push(llvm::Op::Phi, incoming[0].0.ty, &operands)
    }

    /// A phi in a loop's header, which [`Self::close_phi`] gives its second value.
    pub(super) fn open_phi(&mut self, first: Operand, before: Block) -> Local {
        self.phi(&[(first, before); 2])
    }

    /// The loop continues with `next`, from the current block.
    pub(super) fn close_phi(&mut self, phi: Local, next: Operand) {
        let incoming = [self.intern(next), self.current_block().into()];
        self.body.operands_mut(phi)[2..].copy_from_slice(&incoming);
    }

    pub(super) fn trap(&mut self, value: Value) {
        let [trap, past] = [(); 2].map(|()| self.body.create_block());
        self.branch(self.arg(value, 0), [trap, past], trap);
        if self.settings.target.chip.has(Feature::IgnoredTrapBug) {
            // What llc 22 makes of `llvm.trap` there can crash it, so this does as the back end does.
            self.pin_accesses("s_trap 2");
            let null = Operand::constant(Ty::Pointer(AddressSpace::GLOBAL), 0);
            let store = llvm::Op::Store { align: Align::at_least(4), atomic: None };
            self.effect(store, &[Operand::i32(0), null]);
            self.qualify(Flags::VOLATILE, Marks::empty(), Memories::empty());
        } else {
            self.call_for_effect("trap", &[]);
        }
        self.fall_into(past);
    }

    fn innermost(&mut self) -> &mut OpenRegion {
        self.regions.last_mut().expect("a marker is inside its region")
    }

    pub(super) fn begin_if(&mut self, marker: Value) {
        let [first, other, after] = [(); 3].map(|()| self.body.create_block());
        let source = self.branch(self.arg(marker, 0), [first, other], first);
        self.regions.push(OpenRegion { other, after, source });
    }

    pub(super) fn begin_else(&mut self) {
        let OpenRegion { other, after, .. } = *self.innermost();
        self.innermost().source = self.jump(after, other);
    }

    pub(super) fn end_if(&mut self, marker: Value) {
        let OpenRegion { after, source, .. } = *self.innermost();
        let second_arm = self.fall_into(after);
        self.end_region(marker, &[source, second_arm]);
    }

    pub(super) fn begin_loop(&mut self, marker: Value) {
        let [header, after] = [(); 2].map(|()| self.body.create_block());
        let before = self.fall_into(header);
        self.regions.push(OpenRegion { other: header, after, source: before });
        for (i, result) in self.live_results(marker) {
            let phi = self.open_phi(self.arg(marker, i), before);
            self.define(result, Operand::new(self.kernel.ty(result), phi));
        }
    }

    pub(super) fn exit_if(&mut self, marker: Value) {
        let (after, rest) = (self.innermost().after, self.body.create_block());
        self.innermost().source = self.branch(self.arg(marker, 0), [after, rest], rest);
    }

    pub(super) fn end_loop(&mut self, marker: Value, region: Region) {
        let OpenRegion { other: header, after, source } = *self.innermost();
        let carried = self.live_results(self.kernel.markers(region).open);
        for (phi, (i, _)) in self.body.instructions(header).zip(carried) {
            self.close_phi(phi, self.arg(marker, i));
        }
        self.jump(header, after);
        self.end_region(marker, &[source]);
    }

    /// Defines the results of `owner` by phis of what comes from `blocks`.
    fn end_region(&mut self, owner: Value, blocks: &[Block]) {
        self.regions.pop();
        for (i, result) in self.live_results(owner) {
            let values = self.kernel.merged_values(owner, i).into_iter().flatten();
            let incoming = values.map(|value| self.operand(value)).zip(blocks.iter().copied());
            let phi = self.phi(&incoming.collect::<Vec<_>>());
            self.define(result, Operand::new(self.kernel.ty(result), phi));
        }
    }
}
