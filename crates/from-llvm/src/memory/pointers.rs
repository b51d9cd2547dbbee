//! `getelementptr` and `addrspacecast`.

use wavelift_base::Result;
use wavelift_kir::Binary::{Add, Mul, Sub};
use wavelift_kir::{Predicate, Segment, Signedness, Type, Value, Values};
use wavelift_llvm::{self as llvm, AddressSpace, BinaryOp, CastOp, Flags, Module, Op, TypeKind};

use super::{Pointer, Sum};
use crate::Importer;
use crate::analysis::Memory;
use crate::arithmetic::Integers;
use crate::values::{Element, Scalar, Slot};

/// What one index of a `getelementptr` adds.
enum Step {
    Bytes(u64),
    /// The index, times so many bytes.
    Scaled(llvm::Value, u64),
}

fn steps<'a>(
    module: &'a Module,
    element: llvm::Type,
    operands: &'a [llvm::Value],
) -> impl Iterator<Item = Step> + 'a {
    let types = &module.types;
    operands[1..].iter().scan(None, move |within: &mut Option<llvm::Type>, &index| {
        let outer = within.map(|ty| (ty, types.kind(ty)));
        if let Some((ty, TypeKind::Struct { fields, .. })) = outer {
            let llvm::Element::Int(field) = module.element(index, 0)? else { return None };
            *within = Some(*fields.get(field as usize)?);
            return Some(Step::Bytes(types.field_offsets(ty)[field as usize]));
        }
        let counted = match outer {
            Some((_, &(TypeKind::Array { element, .. } | TypeKind::Vector { element, .. }))) => {
                element
            }
            _ => element,
        };
        let size = types.size(*within.insert(counted));
        Some(match module.as_signed(index) {
            Some(count) => Step::Bytes(size.wrapping_mul(count as u64)),
            None => Step::Scaled(index, size),
        })
    })
}

/// What a `getelementptr` adds to its pointer, if its indices are constant scalars.
pub(crate) fn constant_offset(
    module: &Module,
    element: llvm::Type,
    operands: &[llvm::Value],
) -> Option<u64> {
    steps(module, element, operands).try_fold(0u64, |sum, step| match step {
        Step::Bytes(bytes) => Some(sum.wrapping_add(bytes)),
        Step::Scaled(..) => None,
    })
}

impl Importer<'_> {
    pub(crate) fn element_pointer(&mut self, element: llvm::Type) -> Result<Slot> {
        let mut parts = Values::new();
        for lane in 0..self.length(self.inst.ty) {
            let pointer = self.pointer(self.operands[0], lane)?;
            if pointer.space() == AddressSpace::BUFFER_RESOURCE {
                return self.refuse("moves a buffer resource", "cast it to address space 7 first");
            }
            let ty = offset_type(pointer);
            let (mut variable, mut constant) = (self.b.bits(ty, 0), 0u64);
            for step in steps(self.module, element, self.operands) {
                let (index, size) = match step {
                    Step::Bytes(bytes) => {
                        constant = constant.wrapping_add(bytes);
                        continue;
                    }
                    Step::Scaled(index, size) => (index, size),
                };
                let (index, added) = self.index(index, lane, ty)?;
                let scaled = self.b.binary_int(Mul, index, size as i64);
                variable = self.b.binary(Add, variable, scaled);
                constant = constant.wrapping_add(size.wrapping_mul(added as u64));
            }
            let bytes = self.b.binary_int(Add, variable, constant as i64);
            parts.extend_from_slice(self.advanced(pointer, bytes).bits.parts());
        }
        Ok(self.new_slot(&parts))
    }

    /// An index in the width of its pointer, as a variable and a constant to add to that.
    fn index(&mut self, index: llvm::Value, lane: usize, ty: Type) -> Result<(Value, i64)> {
        let mut int = self.element(index, lane)?.int();
        let (mut signedness, mut added) = (Signedness::Signed, 0);
        if ty == Type::I64
            && let Some((bits, own, constant)) = self.addition_without_wrap(index)
        {
            // Where the addition wraps, the index is poison, and this is as good as any other value.
            let mut integers = Integers(&mut self.b);
            let sum = integers.resize(int, bits, own);
            (int, signedness, added) = (integers.with(Sub, sum, constant as u128), own, constant);
        }
        Ok((Integers(&mut self.b).resize(int, ty.bits(), signedness).low, added))
    }

    /// If `index` is the extension of `x + constant` and that cannot wrap: its width, how it is
    /// extended, and the constant. Accesses that differ only in the constant then share one address.
    fn addition_without_wrap(&self, index: llvm::Value) -> Option<(u32, Signedness, i64)> {
        let (body, outer) = (self.body, index.as_local()?);
        let (sum, signedness) = match body[outer].op {
            Op::Cast(CastOp::ZExt) if !body[outer].flags.contains(Flags::NNEG) => {
                (body.operands(outer)[0].as_local()?, Signedness::Unsigned)
            }
            Op::Cast(CastOp::ZExt | CastOp::SExt) => {
                (body.operands(outer)[0].as_local()?, Signedness::Signed)
            }
            _ => (outer, Signedness::Signed),
        };
        let promise = match body[sum].op {
            Op::Binary(BinaryOp::Add) if signedness == Signedness::Signed => Flags::NSW,
            Op::Binary(BinaryOp::Add) => Flags::NUW,
            Op::Binary(BinaryOp::Or) => Flags::DISJOINT,
            _ => return None,
        };
        let constant = self.module.as_signed(body.operands(sum)[1])? as i64;
        let suits = body[sum].ty == llvm::Type::I32 && body[sum].flags.contains(promise);
        (suits && (constant > 0 || promise == Flags::NSW)).then_some((32, signedness, constant))
    }

    /// `pointer`, moved by a signed number of bytes.
    pub(crate) fn advanced(&mut self, pointer: Pointer, bytes: Value) -> Pointer {
        let mut parts = Values::from_slice(pointer.bits.parts());
        let bytes = self.b.resize(bytes, offset_type(pointer), Signedness::Signed);
        parts[0] = match (self.b.ty(parts[0]), self.b.ty(bytes)) {
            (Type::I32, _) => self.b.binary(Add, parts[0], bytes),
            (_, Type::I32) => {
                let (offset, aperture) = (self.b.low(parts[0]), self.b.high(parts[0]));
                let offset = self.b.binary(Add, offset, bytes);
                self.b.pair(offset, aperture)
            }
            _ => self.add_to_address(parts[0], bytes),
        };
        Pointer { bits: Element::new(pointer.bits.scalar, &parts), ..pointer }
    }

    pub(super) fn add_to_address(&mut self, address: Value, bytes: Value) -> Value {
        let Sum { mut base, offset } = self.sum_of(address);
        let mut offset = self.b.binary(Add, offset, bytes);
        // A long offset joins the base, so that a short one can stay in 32 bits.
        let is_short = |value| self.b.range(value).fits_unsigned(31);
        if !is_short(offset) && is_short(bytes) && self.b.constant(bytes).is_none() {
            (base, offset) = (address, bytes);
        }
        let whole = self.b.binary(Add, base, offset);
        self.sums.insert(whole, Sum { base, offset });
        whole
    }

    pub(super) fn sum_of(&mut self, address: Value) -> Sum {
        match self.sums.get(&address) {
            Some(&sum) if self.b.in_scope(sum.base) && self.b.in_scope(sum.offset) => sum,
            _ => Sum { base: address, offset: self.b.bits(Type::I64, 0) },
        }
    }

    /// The bytes from `start` to `address`, as an `I32`.
    pub(crate) fn distance(&mut self, address: Value, start: Value) -> Value {
        let ([own, other], b) = ([address, start].map(|it| self.sum_of(it)), &mut self.b);
        let ends =
            if own.base == other.base { [own.offset, other.offset] } else { [address, start] };
        let [end, start] = ends.map(|it| b.low(it));
        b.binary(Sub, end, start)
    }

    pub(crate) fn cast_address_space(&mut self, operand: llvm::Value) -> Result<Slot> {
        let Scalar::Pointer(to) = self.scalar(self.inst.ty)? else { return self.wrong_types() };
        let mut parts = Values::new();
        for lane in 0..self.length(self.inst.ty) {
            let pointer = self.pointer(operand, lane)?;
            parts.extend_from_slice(self.in_space(pointer, to)?.bits.parts());
        }
        Ok(self.new_slot(&parts))
    }

    /// The same pointer in another address space. Null is 0 in 64 bits, and all ones in 32.
    pub(crate) fn in_space(&mut self, pointer: Pointer, to: AddressSpace) -> Result<Pointer> {
        use AddressSpace as A;
        let (from, mut parts) = (pointer.space(), Values::from_slice(pointer.bits.parts()));
        let (bits, b) = (parts[0], &mut self.b);
        let nulls = [b.int(Type::I32, -1), b.int(Type::I64, 0)];
        let (cast, [old_null, new_null]) = match (from, to) {
            _ if from == to => return Ok(pointer),
            (A::GENERIC | A::GLOBAL | A::CONSTANT, A::GENERIC | A::GLOBAL | A::CONSTANT) => {
                (bits, [bits; 2])
            }
            (A::LOCAL | A::PRIVATE, A::GENERIC) => {
                let start = self.segment(if from == A::LOCAL {
                    Segment::Workgroup
                } else {
                    Segment::Private
                });
                let aperture = self.b.high(start);
                (self.b.pair(bits, aperture), nulls)
            }
            (A::GENERIC, A::LOCAL | A::PRIVATE) => (b.low(bits), [nulls[1], nulls[0]]),
            (A::BUFFER_RESOURCE, A::BUFFER_FAT_POINTER) => {
                parts.insert(0, bits);
                (b.u32(0), [bits; 2])
            }
            _ => {
                let cause = format!(
                    "casts from address space {} to {}, which do not overlap",
                    from.0, to.0
                );
                return self.refuse(&cause, "keep the pointer in its own address space");
            }
        };
        parts[0] = cast;
        if pointer.provenance.may_be_null && old_null != new_null {
            let is_null = self.b.compare(Predicate::EQ, bits, old_null);
            parts[0] = self.b.select(is_null, new_null, cast);
        }
        Ok(Pointer { bits: Element::new(Scalar::Pointer(to), &parts), ..pointer })
    }
}

/// The width in which a pointer moves. A generic one never leaves the aperture that it is in.
fn offset_type(pointer: Pointer) -> Type {
    let is_in_aperture = matches!(pointer.memory(), Memory::Workgroup | Memory::Private);
    if is_in_aperture { Type::I32 } else { pointer.bits.scalar.part_types()[0] }
}
