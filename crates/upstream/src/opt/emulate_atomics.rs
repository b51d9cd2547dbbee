//! `-amdgpu-emulate-atomics`: a raw buffer atomic that the chip lacks becomes a load and a
//! compare-and-swap loop.

use wavelift_base::Result;
use wavelift_mlir::ops::IntPredicate;
use wavelift_mlir::ops::fail;
use wavelift_mlir::{AttrKind, Ir, Op, OpKind, Region, Type, TypeKind, Value, key};
use wavelift_target::{AtomicKind, AtomicType, Chipset};

use super::rewrite::Rewriter;

pub(super) fn run(ir: &mut Ir, root: Op, chipset: Chipset, maxnum: bool) -> Result<()> {
    for owner in ir.walk(root) {
        for region in ir.regions(owner).to_vec() {
            let may_branch = may_branch(ir, owner, region);
            for mut block in ir.take_blocks(region) {
                ir.append_block(region, block);
                for op in ir.take_ops(block) {
                    let Some(arithmetic) = emulation(ir, op, chipset, maxnum)? else {
                        ir.append_op(block, op);
                        continue;
                    };
                    let mut b = Rewriter::new(ir, block, op);
                    if may_branch {
                        b.branching_loop(region, arithmetic)
                    } else {
                        b.structured_loop(arithmetic)
                    }
                    block = b.block;
                }
            }
        }
    }
    Ok(())
}

/// Whether a region may have several blocks. Upstream splits any, which breaks those of `scf`.
fn may_branch(ir: &Ir, owner: Op, region: Region) -> bool {
    ir.block_count(region) > 1
        || ir.kind(owner).is_function()
        || matches!(ir.op_name(owner), "scf.execute_region" | "gpu.launch")
}

/// What the loop computes, if `op` needs one.
fn emulation(ir: &Ir, op: Op, chipset: Chipset, maxnum: bool) -> Result<Option<OpKind>> {
    let (kind, arithmetic) = match ir.kind(op) {
        OpKind::AmdgpuRawBufferAtomicFadd => (AtomicKind::Add, OpKind::ArithAddf),
        OpKind::AmdgpuRawBufferAtomicFmax if maxnum => (AtomicKind::MaxNum, OpKind::ArithMaxnumf),
        OpKind::AmdgpuRawBufferAtomicFmax => (AtomicKind::MaxNum, OpKind::ArithMaximumf),
        OpKind::AmdgpuRawBufferAtomicSmax => (AtomicKind::SMax, OpKind::ArithMaxsi),
        OpKind::AmdgpuRawBufferAtomicUmin => (AtomicKind::UMin, OpKind::ArithMinui),
        _ => return Ok(None),
    };
    let ty = ir.operand_type(op, 0);
    let ty = match (ir.shape(ty), ir.element(ty)) {
        ([], Type::I32) => AtomicType::I32,
        ([], Type::I64) => AtomicType::I64,
        ([], Type::F32) => AtomicType::F32,
        ([], Type::F64) => AtomicType::F64,
        ([2], Type::F16) => AtomicType::F16x2,
        ([2], Type::BF16) => AtomicType::Bf16x2,
        _ => {
            let remedy =
                "use a scalar of 32 or 64 bits or a pair of 16-bit floats, or `wavelift compile`";
            return fail(ir, op, "has a type that no buffer atomic of LLVM's has", remedy);
        }
    };
    let is_emulated = chipset.emulates(kind, ty);
    if is_emulated && !ir.results(op).is_empty() {
        return fail(
            ir,
            op,
            "gives the old value, as MLIR 22's does not",
            "use `wavelift compile`",
        );
    }
    Ok(is_emulated.then_some(arithmetic))
}

impl Rewriter<'_> {
    /// Upstream's form. The rest of the block goes into a new one, which becomes the current one.
    fn branching_loop(&mut self, region: Region, arithmetic: OpKind) {
        let first = self.access(OpKind::AmdgpuRawBufferLoad, &[]);
        let ((body, seen), after) =
            (self.block_with_argument(self.ir.type_of(first)), self.ir.create_block());
        self.next.successors.push(body);
        self.effect(OpKind::CfBr, &[&[first]]);

        self.ir.append_block(region, body);
        self.block = body;
        let (found, succeeded) = self.attempt(arithmetic, seen, IntPredicate::Eq);
        self.next.successors.extend([after, body]);
        self.effect(OpKind::CfCondBr, &[&[succeeded], &[], &[found]]);
        self.ir.append_block(region, after);
        self.block = after;
    }

    /// The same as an `scf.while`.
    fn structured_loop(&mut self, arithmetic: OpKind) {
        let first = self.access(OpKind::AmdgpuRawBufferLoad, &[]);
        let (outer, ty) = (self.block, self.ir.type_of(first));
        let [(before, seen), (after, passed)] = [(); 2].map(|()| self.block_with_argument(ty));
        self.block = before;
        let (found, failed) = self.attempt(arithmetic, seen, IntPredicate::Ne);
        self.effect(OpKind::ScfCondition, &[&[failed, found]]);
        self.block = after;
        self.effect(OpKind::ScfYield, &[&[passed]]);

        self.block = outer;
        for block in [before, after] {
            let region = self.ir.create_region();
            self.ir.append_block(region, block);
            self.next.regions.push(region);
        }
        self.value(OpKind::ScfWhile, &[&[first]], ty);
    }

    /// One compare-and-swap. Gives what it found, and how the bits of that compare with `seen`.
    fn attempt(
        &mut self,
        arithmetic: OpKind,
        seen: Value,
        predicate: IntPredicate,
    ) -> (Value, Value) {
        let new = self.binary(arithmetic, self.ir.operands(self.old)[0], seen);
        let found = self.access(OpKind::AmdgpuRawBufferAtomicCmpswap, &[&[new], &[seen]]);
        let [seen_bits, found_bits] = [seen, found].map(|value| self.bits(value));
        self.with(key::PREDICATE, AttrKind::Int(predicate as i64, Type::I64));
        (found, self.value(OpKind::ArithCmpi, &[&[found_bits, seen_bits]], Type::I1))
    }

    /// An access with the address and all attributes of the atomic.
    fn access(&mut self, kind: OpKind, data: &[&[Value]]) -> Value {
        let address = [1, 2, 3].map(|group| self.ir.operand_group(self.old, group).to_vec());
        let groups: Vec<&[Value]> =
            data.iter().copied().chain(address.iter().map(Vec::as_slice)).collect();
        let attrs = self.ir.attrs(self.old).iter();
        self.next.attrs.extend(attrs.filter(|entry| entry.name != key::OPERAND_SEGMENT_SIZES));
        self.value(kind, &groups, self.ir.operand_type(self.old, 0))
    }

    fn bits(&mut self, value: Value) -> Value {
        match self.ir.type_of(value) {
            Type::F32 => self.value(OpKind::ArithBitcast, &[&[value]], Type::I32),
            Type::F64 => self.value(OpKind::ArithBitcast, &[&[value]], Type::I64),
            ty if self.ir.is_vector(ty) => {
                let shape = self.ir.intern_ints(&[1]);
                let word = self.ir.intern_type(TypeKind::Vector(shape, Type::I32));
                let word = self.value(OpKind::VectorBitcast, &[&[value]], word);
                self.with_ints(key::STATIC_POSITION, &[0], Type::I64);
                self.value(OpKind::VectorExtract, &[&[word]], Type::I32)
            }
            _ => value,
        }
    }
}
