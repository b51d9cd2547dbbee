//! Loads, stores and atomics.

use smallvec::SmallVec;
use wavelift_isa::{AccessKind, AtomicOp, Format, Inst, Op};
use wavelift_kir::{Access, AtomicKind, Binary, Space, Type, Value};
use wavelift_target::Feature;

use super::neighbours::{self, Neighbour};
use super::{Place, Selector, is_scalar, parts, spread, word};
use crate::mir::{Arg, Bank, Drain, Kind, Node, Reg};

type Dwords = SmallVec<[Arg; 4]>;

/// An address as an instruction holds it.
#[derive(Clone, Copy)]
pub(super) struct Addressing {
    pub format: Format,
    vector: Arg,
    scalar: Arg,
    /// A buffer's scalar offset.
    extra: Arg,
    offset: i32,
}

impl Addressing {
    pub(super) fn node(self, op: Op) -> Node {
        let mut node = Node { imm: self.offset, ..Node::new(op, &[], &[]) };
        (node.src[Inst::ADDRESS], node.src[Inst::BASE]) = (self.vector, self.scalar);
        node.src[Inst::EXTRA] = self.extra;
        node
    }

    /// The plain instruction that makes this access, `start` bytes on.
    fn access(self, kind: AccessKind, bytes: u32, start: u32, returns: bool) -> Node {
        let op =
            Op::for_access(self.format, kind, bytes, returns).expect("the table has every access");
        Addressing { offset: self.offset + start as i32, ..self }.node(op)
    }
}

/// Stores that wait for the next, which goes on where they end or makes a pair with them.
pub(super) struct HeldStore {
    run: Neighbour,
    dwords: Dwords,
}

/// How one LDS instruction reaches two places.
#[derive(Clone, Copy)]
struct TwoAddresses {
    /// What is added to their address register first.
    from: u32,
    /// Whether their offsets count 64 elements each.
    is_far: bool,
    imm: i32,
}

impl TwoAddresses {
    fn of(first: &Neighbour, second: &Neighbour) -> Option<TwoAddresses> {
        let (size, starts) = (first.len(), [first, second].map(|it| it.bytes.start as u32));
        let suits = |one: &Neighbour| one.len() == size && u32::from(one.access.align) >= size;
        let are_apart = starts[0].abs_diff(starts[1]) >= size;
        let is_lds = first.access.space == Space::Workgroup;
        (is_lds && matches!(size, 4 | 8) && suits(first) && suits(second) && are_apart)
            .then_some(())?;
        let block = starts[0].min(starts[1]) / (256 * size) * (256 * size);
        [(0, false), (0, true), (block, false)].into_iter().find_map(|(from, is_far)| {
            let unit = if is_far { 64 * size } else { size };
            let [a, b] = starts.map(|start| {
                u8::try_from((start - from) / unit).ok().filter(|_| start.is_multiple_of(unit))
            });
            Some(TwoAddresses { from, is_far, imm: Inst::pair_imm(a?, b?) })
        })
    }
}

/// The latest LDS addresses that were moved on, so that the short offsets of a pair reach: each
/// address and distance, with their sum.
#[derive(Default)]
pub(super) struct Rebase(SmallVec<[((Arg, u32), Arg); Rebase::REMEMBERED]>);

impl Rebase {
    /// Each keeps a register busy.
    const REMEMBERED: usize = 4;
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
        // The bits above the address are the stride, which is 0 unless the caches are to use it.
        let high = self.in_scalar(high);
        let mut high = self.on_words(Binary::And, high, Arg::Const(0xffff));
        if let Some(&swizzle) = self.kernel.args(value).get(2) {
            // Any lane's will do, since it changes no result.
            let swizzle = self.in_scalar(self.word(swizzle));
            high = self.on_words(Binary::Or, high, swizzle);
        }
        let flags = Arg::Const(self.chip.buffer_flags(bounds_check));
        word(self.gather(&[low, high, self.word_of(value, 1), flags], Bank::Scalar).into())
    }

    pub(super) fn descriptor_of_words(&mut self, value: Value) -> Place {
        word(self.gather(&[0, 1, 2, 3].map(|i| self.word_of(value, i)), Bank::Scalar).into())
    }

    pub(super) fn load(&mut self, value: Value, access: Access) {
        if self.notes[value.index()].is_done {
            return;
        }
        let own = self.as_neighbour(value, access);
        let related = if own.is_widest() { SmallVec::new() } else { self.related_loads(&own) };
        let run = neighbours::widened(&own, &related);
        if run.bytes == own.bytes && related.iter().any(|other| self.load_lds_pair(&own, other)) {
            return;
        }
        let dwords = self.scalar_load(value, run.access, run.len()).unwrap_or_else(|| {
            let notes = &mut self.notes[value.result(0).index()];
            notes.is_extended = run.len() < 4;
            let kind = if notes.wants_sign { AccessKind::LoadSigned } else { AccessKind::Load };
            self.vector_load(value, run.access, kind, run.len())
        });
        self.load_high_half(value, access);
        for load in related.iter().chain([&own]) {
            if run.bytes.start <= load.bytes.start && load.bytes.end <= run.bytes.end {
                self.deliver(
                    load.value,
                    &dwords[(load.bytes.start - run.bytes.start) as usize / 4..],
                );
            }
        }
    }

    /// Makes a pair by loading its high half into the register of its low half. With ECC the other
    /// half would be lost. The second load waits for the first, which only LDS is quick enough for.
    fn load_high_half(&mut self, value: Value, access: Access) {
        let Some(pair) = self.notes[value.result(0).index()].high_half_of else { return };
        let low = self.word_of(pair, 0);
        let suits = access.space == Space::Workgroup
            && access.is_plain()
            && self.notes[self.kernel.arg(pair, 0).index()].is_extended
            && low.is_vector()
            && !self.chip.may_have(Feature::SramEcc);
        if suits {
            let mut node = self.addressing(value, access).node(Op::DsLoadU16D16Hi);
            node.src[Inst::DATA] = low;
            let both = self.receive(node.tied_to(Inst::DATA), Bank::Vector, 4)[0];
            let notes = &mut self.notes[pair.index()];
            (notes.place, notes.is_done) = (word(both), true);
        }
    }

    /// Gives the results of a load their places.
    pub(super) fn deliver(&mut self, load: Value, dwords: &[Arg]) {
        let width = self.dwords(self.kernel.ty(load.result(0)));
        for (result, dwords) in self.kernel.results(load).zip(dwords.chunks(width)) {
            self.notes[result.index()].place =
                [dwords[0], dwords.get(1).copied().unwrap_or_default()];
        }
        self.notes[load.index()].is_done = true;
    }

    /// Makes two LDS loads with one instruction that has two offsets, if they suit one.
    fn load_lds_pair(&mut self, first: &Neighbour, second: &Neighbour) -> bool {
        let Some(TwoAddresses { from, is_far, imm }) = TwoAddresses::of(first, second) else {
            return false;
        };
        let size = first.len();
        let op = match (size, is_far) {
            (4, false) => Op::DsLoad2addrB32,
            (4, true) => Op::DsLoad2addrStride64B32,
            (_, false) => Op::DsLoad2addrB64,
            (_, true) => Op::DsLoad2addrStride64B64,
        };
        let address = self.rebased(self.word_of(first.value, 1), from);
        let node = Node { imm, ..Node::new(op, &[], &[address]) };
        let dwords = self.receive(node, Bank::Vector, 2 * size);
        self.deliver(first.value, &dwords);
        self.deliver(second.value, &dwords[dwords.len() / 2..]);
        true
    }

    /// `address + by` in a vector register. A run of loads asks for the same one many times.
    fn rebased(&mut self, address: Arg, by: u32) -> Arg {
        if by == 0 {
            return self.in_vector(address);
        }
        self.known_sum(address, by).unwrap_or_else(|| {
            let sum = self.vector(Op::VAddNcU32, &[Arg::Const(by), address]);
            let Rebase(sums) = self.lds_rebase.get_or_insert_default();
            sums.truncate(Rebase::REMEMBERED - 1);
            sums.insert(0, ((address, by), sum));
            sum
        })
    }

    fn known_sum(&self, address: Arg, by: u32) -> Option<Arg> {
        Some(self.lds_rebase.as_ref()?.0.iter().find(|known| known.0 == (address, by))?.1)
    }

    /// The scalar cache does not see vector stores, so it serves only memory that none has touched.
    fn scalar_load(&mut self, value: Value, access: Access, bytes: u32) -> Option<Dwords> {
        let (base, offset) = (self.base(value, access), self.word_of(value, 1));
        let is_untouched =
            access.space == Space::Global && self.notes[value.index()].precedes_writes;
        let suits = (is_untouched || access.space == Space::Constant)
            && access.is_plain()
            && bytes >= 4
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
        let extra = if offset == Arg::Const(0) {
            Arg::None
        } else {
            self.tuple(&[offset], Bank::Scalar).into()
        };
        let offset = access.displacement;
        let addressing =
            Addressing { format: Format::Smem, vector: Arg::None, scalar, extra, offset };
        let mut dwords = Dwords::new();
        while let left @ 1.. = bytes - 4 * dwords.len() as u32 {
            let piece = 1 << left.ilog2();
            let node = addressing.access(AccessKind::Load, piece, bytes - left, false);
            dwords.extend(self.receive(node, Bank::Scalar, piece));
        }
        Some(dwords)
    }

    fn vector_load(
        &mut self,
        value: Value,
        access: Access,
        kind: AccessKind,
        bytes: u32,
    ) -> Dwords {
        let addressing = self.addressing_for(value, access, bytes);
        let mut dwords = Dwords::new();
        for piece in pieces(access, addressing.offset, bytes) {
            let mut node = match piece.as_pair {
                Some(imm) => {
                    let op = if piece.bytes == 8 { Op::DsLoad2addrB32 } else { Op::DsLoad2addrB64 };
                    Node { imm, ..addressing.node(op) }
                }
                None => addressing.access(kind, piece.bytes, piece.start, false),
            };
            (node.cache, node.is_pinned) = (self.load_policy(access), !access.is_plain());
            dwords.extend(self.receive(node, Bank::Vector, piece.bytes));
        }
        self.await_volatile(access, Drain::Loads(0));
        dwords
    }

    /// Volatile accesses reach memory in order. Those to LDS do so by themselves.
    pub(super) fn await_volatile(&mut self, access: Access, drain: Drain) {
        if access.flags.volatile && access.space != Space::Workgroup {
            self.push(Node::pseudo(Kind::Drain(drain)));
        }
    }

    /// Emits a load into new registers, and gives them.
    pub(super) fn receive(&mut self, mut node: Node, bank: Bank, bytes: u32) -> Dwords {
        let reg = self.fresh(bank, bytes.div_ceil(4) as usize);
        node.dst[0] = reg.into();
        self.push(node);
        (0..reg.width.into()).map(|i| reg.part(i).into()).collect()
    }

    pub(super) fn store(&mut self, value: Value, access: Access) {
        let mut run = self.as_neighbour(value, access);
        let mut dwords = self.dwords_of(&self.kernel.args(value)[2..]);
        if let Some(earlier) = self.held_store.take() {
            if earlier.run.bytes.end != run.bytes.start {
                return self.store_lds_pair(&earlier, &HeldStore { run, dwords });
            }
            (run.access, run.bytes.start) = (earlier.run.access, earlier.run.bytes.start);
            dwords.insert_many(0, earlier.dwords);
        }
        if self.is_continued(&run) || self.starts_pair(&run) {
            self.held_store = Some(HeldStore { run, dwords });
            return;
        }
        let (access, bytes) = (run.access, run.len());
        let addressing = self.addressing_for(value, access, bytes);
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
            let high_half = store_of_high_half(node.op)
                .and_then(|op| Some((op, self.high_half_of(self.kernel.arg(value, 2))?)));
            (node.op, node.src[Inst::DATA]) =
                high_half.unwrap_or_else(|| (node.op, self.tuple(data, Bank::Vector).into()));
            node.cache = self.store_policy(access);
            self.push(node);
        }
        self.await_volatile(access, Drain::Stores);
    }

    /// Whether the next access is a store that one instruction can make with `store`, and that
    /// would not rather grow.
    fn starts_pair(&self, store: &Neighbour) -> bool {
        self.related_store(store, 0).is_some_and(|next| {
            let grows =
                self.related_store(&next, 1).is_some_and(|it| neighbours::joins(&next, &it));
            !grows && TwoAddresses::of(store, &next).is_some_and(|pair| pair.from == 0)
        })
    }

    fn store_lds_pair(&mut self, first: &HeldStore, second: &HeldStore) {
        let TwoAddresses { is_far, imm, .. } =
            TwoAddresses::of(&first.run, &second.run).expect("the first was held for this");
        let op = match (first.run.len(), is_far) {
            (4, false) => Op::DsStore2addrB32,
            (4, true) => Op::DsStore2addrStride64B32,
            (_, false) => Op::DsStore2addrB64,
            (_, true) => Op::DsStore2addrStride64B64,
        };
        let mut node = Node { imm, ..self.addressing(second.run.value, first.run.access).node(op) };
        [node.src[Inst::DATA], node.src[Inst::EXTRA]] =
            [first, second].map(|store| self.tuple(&store.dwords, Bank::Vector).into());
        self.push(node);
    }

    /// An atomic of this kind, or else a compare-and-swap.
    pub(super) fn atomic(
        &mut self,
        value: Value,
        access: Access,
        kind: Option<AtomicKind>,
    ) -> Place {
        let ty = self.kernel.ty(value);
        let always_returns = match kind {
            Some(AtomicKind::Exchange) => access.space == Space::Workgroup,
            // These are documented only with a result.
            _ => matches!(kind, Some(AtomicKind::SubIfEnough | AtomicKind::SubSaturating)),
        };
        let (width, returns) = (self.dwords(ty), always_returns || self.uses.count(value) > 0);
        let dwords = self.dwords_of(&self.kernel.args(value)[2..]);
        let op = kind.map_or(AtomicOp::CmpSwap, |kind| atomic_op(kind, ty));
        let mut node =
            self.addressing(value, access).access(AccessKind::Atomic(op), ty.bytes(), 0, returns);
        node.cache = self.atomic_policy(access);
        let data: Reg = match access.space {
            Space::Workgroup if kind.is_none() => {
                node.src[Inst::EXTRA] = self.tuple(&dwords[width..], Bank::Vector).into();
                self.tuple(&dwords[..width], Bank::Vector)
            }
            // The old value overwrites the data.
            Space::Buffer if returns => {
                node.dst[0] = self.fresh(Bank::Vector, dwords.len()).into();
                node = node.tied_to(Inst::DATA);
                self.tuple(&dwords, Bank::Vector)
            }
            _ => self.tuple(&dwords, Bank::Vector),
        };
        node.src[Inst::DATA] = data.into();
        if returns && node.tied.is_none() {
            node.dst[0] = self.fresh(Bank::Vector, width).into();
        }
        self.push(node);
        spread(node.dst[0].reg().map_or(Arg::None, |result| result.slice(0, width).into()))
    }

    fn dwords_of(&self, values: &[Value]) -> Dwords {
        let mut dwords = Dwords::new();
        values.iter().for_each(|&value| dwords.extend_from_slice(parts(&self.place(value))));
        dwords
    }

    fn base(&self, value: Value, access: Access) -> Place {
        if access.space == Space::Constant { self.constants } else { self.place_of(value, 0) }
    }

    /// The addressing for a load or a store of so many bytes. In LDS it may start further on, if
    /// pairs of offsets then reach this access and others near it.
    fn addressing_for(&mut self, value: Value, access: Access, bytes: u32) -> Addressing {
        let addressing = self.addressing(value, access);
        let reach = 256 * i32::from(access.align).clamp(4, 8);
        let from = access.displacement / reach * reach;
        if access.space != Space::Workgroup || from == 0 {
            return addressing;
        }
        let (address, offset) = (self.word_of(value, 1), access.displacement - from);
        let saves =
            pieces(access, offset, bytes).len() < pieces(access, offset + from, bytes).len();
        let is_made = self.known_sum(address, from as u32).is_some();
        if !saves || !is_made && !self.is_followed_within(value, from..from + reach) {
            return addressing;
        }
        Addressing { vector: self.rebased(address, from as u32), offset, ..addressing }
    }

    pub(super) fn addressing(&mut self, value: Value, access: Access) -> Addressing {
        let (base, offset) = (self.base(value, access), self.word_of(value, 1));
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
            Space::Flat => (Format::Flat, self.tuple(&base, Bank::Vector).into(), Arg::None),
            Space::Global | Space::Constant if is_scalar(base) => {
                (Format::Global, self.in_vector(offset), self.tuple(&base, Bank::Scalar).into())
            }
            Space::Global | Space::Constant => {
                let address = self.add_or_subtract(Binary::Add, base, [offset, Arg::Const(0)]);
                (Format::Global, self.tuple(&address, Bank::Vector).into(), Arg::None)
            }
        };
        let extra = match base[1] {
            Arg::None | Arg::Const(0) => Arg::None,
            _ if format != Format::Buffer => Arg::None,
            scalar_offset => self.tuple(&[scalar_offset], Bank::Scalar).into(),
        };
        Addressing { format, vector, scalar, extra, offset: access.displacement }
    }
}

/// The store that takes its data from bit 16 on, if `store` is a narrow one.
fn store_of_high_half(store: Op) -> Option<Op> {
    Some(match store {
        Op::DsStoreB8 => Op::DsStoreB8D16Hi,
        Op::DsStoreB16 => Op::DsStoreB16D16Hi,
        Op::GlobalStoreB8 => Op::GlobalStoreD16HiB8,
        Op::GlobalStoreB16 => Op::GlobalStoreD16HiB16,
        Op::BufferStoreB8 => Op::BufferStoreD16HiB8,
        Op::BufferStoreB16 => Op::BufferStoreD16HiB16,
        _ => return None,
    })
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
        (AtomicKind::Increment, _) => AtomicOp::Inc,
        (AtomicKind::Decrement, _) => AtomicOp::Dec,
        (AtomicKind::SubIfEnough, _) => AtomicOp::CondSub,
        (AtomicKind::SubSaturating, _) => AtomicOp::SubClamp,
        (AtomicKind::SMin, _) => AtomicOp::SMin,
        (AtomicKind::SMax, _) => AtomicOp::SMax,
        (AtomicKind::UMin, _) => AtomicOp::UMin,
        (AtomicKind::UMax, _) => AtomicOp::UMax,
        (AtomicKind::MinNum, _) => AtomicOp::FMin,
        (AtomicKind::MaxNum, _) => AtomicOp::FMax,
        (AtomicKind::Mul | AtomicKind::Nand | AtomicKind::Minimum | AtomicKind::Maximum, _) => {
            unreachable!("lowering makes a loop of every {kind}")
        }
    }
}
