//! Loads, stores and atomics.

use smallvec::SmallVec;
use wavelift_isa::{AccessKind, AtomicOp, Format, Inst, Op};
use wavelift_kir::{Access, AtomicKind, Binary, Scope, Space, Type, Value};
use wavelift_target::Feature;

use super::{Place, Selector, is_scalar, parts, spread, word};
use crate::mir::{Arg, Bank, Node, Reg};

type Dwords = SmallVec<[Arg; 4]>;

/// An address as an instruction holds it.
#[derive(Clone, Copy)]
struct Addressing {
    format: Format,
    vector: Arg,
    scalar: Arg,
    offset: i32,
}

impl Addressing {
    fn node(self, op: Op) -> Node {
        let mut node = Node { imm: self.offset, ..Node::new(op, &[], &[]) };
        (node.src[Inst::ADDRESS], node.src[Inst::BASE]) = (self.vector, self.scalar);
        node
    }

    /// The plain instruction that makes this access, `start` bytes on.
    fn access(self, kind: AccessKind, bytes: u32, start: u32, returns: bool) -> Node {
        let op =
            Op::for_access(self.format, kind, bytes, returns).expect("the table has every access");
        Addressing { offset: self.offset + start as i32, ..self }.node(op)
    }
}

/// One instruction's share of an access.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    bytes: u32,
    /// In LDS, the immediate that makes it two halves with an address each.
    as_pair: Option<i32>,
}

/// Splits an access. Only LDS needs that: its wide accesses are fast only when aligned.
fn pieces(access: Access, offset: i32, bytes: u32) -> SmallVec<[Piece; 4]> {
    let mut pieces = SmallVec::new();
    let mut start = 0;
    while start < bytes {
        let (left, align) =
            (bytes - start, 1 << (u32::from(access.align) | start).trailing_zeros());
        let mut piece = Piece { start, bytes: left, as_pair: None };
        if access.space == Space::Workgroup && left > 4 && align < left.next_power_of_two() {
            let (element, at) = (align.clamp(4, 8), offset as u32 + start);
            let pairs = left >= 2 * element && at % element == 0 && at / element < 255;
            piece.as_pair =
                pairs.then(|| Inst::pair_imm((at / element) as u8, (at / element + 1) as u8));
            piece.bytes = if pairs { 2 * element } else { element };
        }
        start += piece.bytes;
        pieces.push(piece);
    }
    pieces
}

impl Selector<'_> {
    pub(super) fn descriptor(&mut self, value: Value, bounds_check: bool) -> Place {
        let [low, high] = self.place_of(value, 0);
        // The bits above the address are the stride, which must be 0.
        let high = self.in_scalar(high);
        let high = self.on_words(Binary::And, high, Arg::Const(0xffff));
        let flags = Arg::Const(self.chip.buffer_flags(bounds_check));
        word(self.copy_of(&[low, high, self.word_of(value, 1), flags], Bank::Scalar).into())
    }

    pub(super) fn load(&mut self, value: Value, access: Access) {
        let results = self.kernel.results(value);
        let first = value.result(0);
        let (ty, count) = (self.kernel.ty(first), results.len() as u32);
        let dwords = match self.scalar_load(value, access, ty.bytes() * count) {
            Some(dwords) => dwords,
            None => {
                let notes = &mut self.notes[first.index()];
                notes.is_extended = ty.bytes() < 4;
                let kind = if notes.wants_sign { AccessKind::LoadSigned } else { AccessKind::Load };
                self.vector_load(value, access, kind, ty.bytes() * count)
            }
        };
        for (result, dwords) in results.zip(dwords.chunks(self.dwords(ty))) {
            self.notes[result.index()].place =
                [dwords[0], dwords.get(1).copied().unwrap_or_default()];
        }
    }

    /// The scalar cache does not see vector stores, so it serves only memory that none has touched.
    fn scalar_load(&mut self, value: Value, access: Access, bytes: u32) -> Option<Dwords> {
        let (base, offset) = (self.place_of(value, 0), self.word_of(value, 1));
        let suits = (access.space, access.scope) == (Space::Global, Scope::Thread)
            && self.notes[value.index()].reads_constant_memory
            && matches!(bytes, 4 | 8 | 16)
            && is_scalar(base)
            && !offset.is_vector()
            // Hardware drops the low bits of each part of the address, not of their sum.
            && access.align >= 4
            && access.displacement >= 0
            && access.displacement % 4 == 0
            && self.kernel.range(self.kernel.arg(value, 1)).zeros() >= 2;
        if !suits {
            return None;
        }
        let scalar = self.tuple(&base, Bank::Scalar).into();
        let addressing = Addressing {
            format: Format::Smem,
            vector: Arg::None,
            scalar,
            offset: access.displacement,
        };
        let mut node = addressing.access(AccessKind::Load, bytes, 0, false);
        if offset != Arg::Const(0) {
            node.src[Inst::EXTRA] = self.tuple(&[offset], Bank::Scalar).into();
        }
        Some(self.receive(node, Bank::Scalar, bytes))
    }

    fn vector_load(
        &mut self,
        value: Value,
        access: Access,
        kind: AccessKind,
        bytes: u32,
    ) -> Dwords {
        let addressing = self.addressing(value, access);
        let mut dwords = Dwords::new();
        for piece in pieces(access, addressing.offset, bytes) {
            let mut node = match piece.as_pair {
                Some(imm) => {
                    let op = if piece.bytes == 8 { Op::DsLoad2addrB32 } else { Op::DsLoad2addrB64 };
                    Node { imm, ..addressing.node(op) }
                }
                None => addressing.access(kind, piece.bytes, piece.start, false),
            };
            node.cache = self.load_policy(access);
            dwords.extend(self.receive(node, Bank::Vector, piece.bytes));
        }
        dwords
    }

    /// Emits a load into new registers, and gives them.
    fn receive(&mut self, mut node: Node, bank: Bank, bytes: u32) -> Dwords {
        let reg = self.fresh(bank, bytes.div_ceil(4) as usize);
        node.dst[0] = reg.into();
        self.push(node);
        (0..reg.width.into()).map(|i| reg.part(i).into()).collect()
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let values = &self.kernel.args(value)[2..];
        let bytes = self.kernel.ty(values[0]).bytes() * values.len() as u32;
        let dwords = self.dwords_of(values);
        let addressing = self.addressing(value, access);
        for piece in pieces(access, addressing.offset, bytes) {
            let mut data = &dwords[piece.start as usize / 4..][..piece.bytes.div_ceil(4) as usize];
            let mut node = match piece.as_pair {
                Some(imm) => {
                    let op =
                        if piece.bytes == 8 { Op::DsStore2addrB32 } else { Op::DsStore2addrB64 };
                    let mut node = Node { imm, ..addressing.node(op) };
                    let second;
                    (data, second) = data.split_at(data.len() / 2);
                    node.src[Inst::EXTRA] = self.tuple(second, Bank::Vector).into();
                    node
                }
                None => addressing.access(AccessKind::Store, piece.bytes, piece.start, false),
            };
            node.src[Inst::DATA] = self.tuple(data, Bank::Vector).into();
            node.cache = self.store_policy(access);
            self.push(node);
        }
    }

    /// An atomic of this kind, or else a compare-and-swap.
    pub(super) fn atomic(
        &mut self,
        value: Value,
        access: Access,
        kind: Option<AtomicKind>,
    ) -> Place {
        let ty = self.kernel.ty(value);
        // LDS has no exchange without a result.
        let always_returns = access.space == Space::Workgroup && kind == Some(AtomicKind::Exchange);
        let (width, returns) = (self.dwords(ty), always_returns || self.uses.count(value) > 0);
        let dwords = self.dwords_of(&self.kernel.args(value)[2..]);
        let op = kind.map_or(AtomicOp::CmpSwap, |kind| atomic_op(kind, ty));
        let mut node =
            self.addressing(value, access).access(AccessKind::Atomic(op), ty.bytes(), 0, returns);
        node.cache = self.atomic_policy(access);
        let mut result = None;
        let data: Reg = match access.space {
            Space::Workgroup if kind.is_none() => {
                node.src[Inst::EXTRA] = self.tuple(&dwords[width..], Bank::Vector).into();
                self.tuple(&dwords[..width], Bank::Vector)
            }
            // The old value overwrites the data.
            Space::Buffer if returns => {
                let data = self.copy_of(&dwords, Bank::Vector);
                result = Some(data.slice(0, width));
                data
            }
            _ => self.tuple(&dwords, Bank::Vector),
        };
        node.src[Inst::DATA] = data.into();
        if returns {
            node.dst[0] = result.unwrap_or_else(|| self.fresh(Bank::Vector, width)).into();
        }
        self.push(node);
        spread(node.dst[0])
    }

    fn dwords_of(&self, values: &[Value]) -> Dwords {
        let mut dwords = Dwords::new();
        values.iter().for_each(|&value| dwords.extend_from_slice(parts(&self.place(value))));
        dwords
    }

    fn addressing(&mut self, value: Value, access: Access) -> Addressing {
        let (base, offset) = (self.place_of(value, 0), self.word_of(value, 1));
        let has_offset = offset != Arg::Const(0);
        let (format, vector, scalar) = match access.space {
            Space::Workgroup => (Format::Ds, self.in_vector(offset), Arg::None),
            Space::Buffer if has_offset => (Format::Buffer, self.in_vector(offset), base[0]),
            Space::Buffer => (Format::Buffer, Arg::None, base[0]),
            Space::Private if offset.is_vector() => (Format::Scratch, offset, Arg::None),
            Space::Private if has_offset || !self.chip.has(Feature::ScratchWithoutAddress) => {
                (Format::Scratch, Arg::None, self.tuple(&[offset], Bank::Scalar).into())
            }
            Space::Private => (Format::Scratch, Arg::None, Arg::None),
            Space::Global if is_scalar(base) => {
                (Format::Global, self.in_vector(offset), self.tuple(&base, Bank::Scalar).into())
            }
            Space::Global => {
                let address = self.add_or_subtract(Binary::Add, base, [offset, Arg::Const(0)]);
                (Format::Global, self.tuple(&address, Bank::Vector).into(), Arg::None)
            }
        };
        Addressing { format, vector, scalar, offset: access.displacement }
    }
}

fn atomic_op(kind: AtomicKind, ty: Type) -> AtomicOp {
    match (kind, ty) {
        (AtomicKind::Exchange, _) => AtomicOp::Swap,
        (AtomicKind::Add, Type::F32 | Type::F64) => AtomicOp::FAdd,
        (AtomicKind::Add, Type::F16x2) => AtomicOp::PkAddF16,
        (AtomicKind::Add, Type::Bf16x2) => AtomicOp::PkAddBf16,
        (AtomicKind::Add, _) => AtomicOp::Add,
        (AtomicKind::And, _) => AtomicOp::And,
        (AtomicKind::Or, _) => AtomicOp::Or,
        (AtomicKind::Xor, _) => AtomicOp::Xor,
        (AtomicKind::SMin, _) => AtomicOp::SMin,
        (AtomicKind::SMax, _) => AtomicOp::SMax,
        (AtomicKind::UMin, _) => AtomicOp::UMin,
        (AtomicKind::UMax, _) => AtomicOp::UMax,
        (AtomicKind::MinNum, _) => AtomicOp::FMin,
        (AtomicKind::MaxNum, _) => AtomicOp::FMax,
        (AtomicKind::Mul | AtomicKind::Minimum | AtomicKind::Maximum, _) => {
            unreachable!("lowering makes a loop of every {kind}")
        }
    }
}
