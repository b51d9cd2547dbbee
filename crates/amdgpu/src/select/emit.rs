//! Emits instructions, and moves their operands to where the encoding allows them.

use smallvec::SmallVec;
use wavelift_isa::{Class, Modifiers, Op, Operand, Slot, Special, Type};
use wavelift_target::Feature;

use super::{Place, Selector, is_scalar, parts};
use crate::mir::{self, Arg, Bank, Node, Reg, Role};

type Dwords = SmallVec<[Arg; 2]>;

/// Reusing a copy saves an instruction and keeps a register busy, so only so many are remembered.
const REMEMBERED_COPIES: usize = 16;
/// Likewise for the constants that are set once before a loop.
const HOISTED_CONSTANTS: usize = 24;

struct KnownCopy {
    of: Dwords,
    reg: Reg,
    /// How many regions were open where it was made.
    depth: usize,
}

/// The constants of the outermost open loop.
struct Preheader {
    /// Where they will go in the function.
    position: usize,
    nodes: Vec<Node>,
    copies: Vec<KnownCopy>,
}

/// The copies of constants and of other registers that can be used again.
#[derive(Default)]
pub(super) struct CopyCache {
    recent: Vec<KnownCopy>,
    preheader: Option<Preheader>,
    pub recoded: Vec<super::packed::Recoded>,
}

impl CopyCache {
    /// Forgets what was made inside more than `depth` regions.
    pub(super) fn leave_arm(&mut self, depth: usize) {
        self.recent.retain(|copy| copy.depth <= depth);
        self.recoded.retain(|recoded| recoded.depth <= depth);
    }

    /// Says that a loop starts at `position`, and whether it is the outermost.
    pub(super) fn enter_loop(&mut self, position: usize) -> bool {
        let is_outermost = self.preheader.is_none();
        self.preheader.get_or_insert(Preheader { position, nodes: Vec::new(), copies: Vec::new() });
        is_outermost
    }

    /// Puts the constants of the outermost loop before it.
    pub(super) fn leave_outermost_loop(&mut self, nodes: &mut Vec<Node>) {
        if let Some(Preheader { position, nodes: hoisted, .. }) = self.preheader.take() {
            nodes.splice(position..position, hoisted);
        }
    }

    fn find(&self, of: &[Arg], bank: Bank) -> Option<Reg> {
        let hoisted = self.preheader.iter().flat_map(|preheader| &preheader.copies);
        let mut copies = self.recent.iter().chain(hoisted);
        copies.find(|copy| copy.reg.bank == bank && *copy.of == *of).map(|copy| copy.reg)
    }
}

/// The scalar values that one vector instruction reads.
struct ConstantBus {
    riders: SmallVec<[Arg; 3]>,
    limit: usize,
}

impl ConstantBus {
    /// Takes `arg` on, if it is there already or there is room.
    fn admits(&mut self, arg: Arg) -> bool {
        if !self.riders.contains(&arg) && self.has_room() {
            self.riders.push(arg);
        }
        self.riders.contains(&arg)
    }

    fn has_room(&self) -> bool {
        self.riders.len() < self.limit
    }
}

fn is_literal(arg: Arg) -> bool {
    matches!(arg, Arg::Fixed(Operand::Literal(_)))
}

fn is_inline(arg: Arg) -> bool {
    matches!(arg, Arg::Fixed(Operand::Int(_) | Operand::Float(_)))
}

/// The inline constant or literal for `bits`. Chips disagree on what either means to a packed
/// instruction, except for zero.
fn encoded(bits: u32, ty: Type) -> Option<Arg> {
    let is_packed = matches!(ty, Type::PkF16 | Type::PkB16 | Type::PkBf16);
    Operand::constant(bits.into(), ty).filter(|_| !is_packed || bits == 0).map(Arg::Fixed)
}

impl Selector<'_> {
    #[inline]
    pub(super) fn push(&mut self, node: Node) {
        self.function.nodes.push(node);
    }

    #[inline]
    pub(super) fn fresh(&mut self, bank: Bank, width: usize) -> Reg {
        self.function.new_group(bank, width, Role::Loose)
    }

    /// The 32-bit or the 64-bit instruction, whichever suits a lane mask.
    pub(super) fn for_masks(&self, wave32: Op, wave64: Op) -> Op {
        if self.chip.wave_size.lanes() == 32 { wave32 } else { wave64 }
    }

    /// A new register for a result of the given slot.
    #[inline]
    fn result(&mut self, slot: Option<Slot>, bank: Bank) -> Arg {
        let Some(Slot { ty, class }) = slot else { return Arg::None };
        let width = ty.dwords(self.chip.wave_size) as usize;
        match (ty, class) {
            (Type::Mask, _) => self.function.new_group(Bank::Scalar, width, Role::LaneMask),
            (_, Class::Scalar) => self.fresh(Bank::Scalar, width),
            _ => self.fresh(bank, width),
        }
        .into()
    }

    /// Emits a scalar instruction, and gives its result.
    pub(super) fn scalar(&mut self, op: Op, sources: &[Arg]) -> Arg {
        let mut node = Node::new(op, &[], sources);
        let mut literal = None;
        for source in &mut node.src[..sources.len()] {
            if let Arg::Const(bits) = *source {
                *source = Arg::Fixed(Operand::b32(bits));
                if is_literal(*source) && *literal.get_or_insert(bits) != bits {
                    *source = self.tuple(&[Arg::Const(bits)], Bank::Scalar).into();
                }
            }
        }
        node.dst[0] = self.result(op.info().dst[0], Bank::Scalar);
        self.push(node);
        node.dst[0]
    }

    /// Emits a vector instruction, and gives its result.
    #[inline]
    pub(super) fn vector(&mut self, op: Op, sources: &[Arg]) -> Arg {
        self.vector_node(Node::new(op, &[], sources))[0]
    }

    /// Emits a vector instruction whose second result, a mask, is of no use.
    pub(super) fn vector_without_mask(&mut self, op: Op, sources: &[Arg]) -> Arg {
        let has_null = Special::Null.exists_on(self.chip);
        let mask = if has_null { Arg::Fixed(Operand::NULL) } else { Arg::None };
        self.vector_node(Node::new(op, &[Arg::None, mask], sources))[0]
    }

    /// Emits a vector instruction, with new registers for the destinations that it lacks.
    pub(super) fn vector_node(&mut self, mut node: Node) -> [Arg; 2] {
        let info = node.op.info();
        if node.op.format() == wavelift_isa::Format::Packed {
            node.modifiers.op_sel_hi = if info.src[2].is_some() { 0b111 } else { 0b11 };
        }
        if !node.src.iter().all(|source| matches!(source, Arg::None) || source.is_vector()) {
            self.legalise(&mut node);
        } else {
            self.absorb_dpp(&mut node);
        }
        let [first, second] = [0, 1].map(|i| match (node.dst[i], info.dst[i]) {
            (Arg::None, slot @ Some(_)) => self.result(slot, Bank::Vector),
            (given, _) => given,
        });
        self.function.nodes.push_mut(node).dst = [first, second];
        [first, second]
    }

    fn legalise(&mut self, node: &mut Node) {
        let slots = &node.op.info().src;
        let limit = node.op.constant_bus_limit(self.chip).into();
        let mut bus = ConstantBus { riders: SmallVec::new(), limit };
        // These have no other way in.
        let must_ride = |slot: Slot| slot.ty == Type::Mask || slot.class == Class::Scalar;
        for (source, slot) in node.src.iter_mut().zip(slots) {
            match *source {
                _ if !slot.is_some_and(must_ride) => {}
                Arg::Const(bits) => *source = Arg::Fixed(Operand::b32(bits)),
                _ => drop(bus.admits(*source)),
            }
        }
        for (i, slot) in slots.iter().enumerate() {
            let source = node.src[i];
            let Some(slot) = slot.filter(|&slot| !source.is_vector() && !must_ride(slot)) else {
                continue;
            };
            let must_be_vector = slot.class == Class::Vector || node.dpp.is_some();
            node.src[i] = match source {
                _ if must_be_vector => self.in_vector(source),
                Arg::Const(bits) => match encoded(bits, slot.ty) {
                    Some(inline) if is_inline(inline) => inline,
                    Some(literal)
                        if self.takes_literal(node, i, literal) && bus.admits(literal) =>
                    {
                        literal
                    }
                    _ => {
                        let bank = if bus.has_room() { Bank::Scalar } else { Bank::Vector };
                        let reg = self.tuple(&[source], bank).into();
                        if bank == Bank::Scalar {
                            bus.admits(reg);
                        }
                        reg
                    }
                },
                _ if is_inline(source) || bus.admits(source) => source,
                _ => self.in_vector(source),
            };
        }
    }

    fn takes_literal(&self, node: &Node, i: usize, literal: Arg) -> bool {
        if self.chip.has(Feature::Vop3Literal) {
            return node.src.iter().all(|&other| !is_literal(other) || other == literal);
        }
        // Only a short form has a literal, and only as its first source.
        let info = node.op.info();
        let has_masks =
            info.dst.iter().chain(&info.src).flatten().any(|slot| slot.ty == Type::Mask);
        let others_are_vectors =
            (0..3).all(|j| j == i || node.src[j] == Arg::None || node.src[j].is_vector());
        let has_form = match node.op {
            Op::VFmaF32 => self.chip.has(Feature::FmaakF32),
            op => op.has_short_form(self.chip) && (i == 0 || op.swapped().is_some()),
        };
        has_form && others_are_vectors && !has_masks && node.modifiers == Modifiers::default()
    }

    /// Whether a three-operand integer instruction could read these without any copy.
    pub(super) fn reads_directly(&self, op: Op, sources: [Arg; 3]) -> bool {
        let mut bus =
            ConstantBus { riders: SmallVec::new(), limit: op.constant_bus_limit(self.chip).into() };
        let mut literals = 0;
        sources.into_iter().all(|source| match source {
            Arg::Const(bits) if !is_literal(Arg::Fixed(Operand::b32(bits))) => true,
            Arg::Const(_) => {
                literals += 1;
                literals == 1 && self.chip.has(Feature::Vop3Literal) && bus.admits(source)
            }
            _ => source.is_vector() || bus.admits(source),
        })
    }

    /// One operand for a place of one or two dwords, in a slot of type `ty`.
    pub(super) fn whole(&mut self, place: Place, ty: Type) -> Arg {
        let bits = match place {
            [Arg::Const(bits), Arg::None] if ty == Type::Mask => Some(bits as i32 as u64),
            [only, Arg::None] => return only,
            [Arg::Const(low), Arg::Const(high)] => Some(u64::from(low) | u64::from(high) << 32),
            _ => None,
        };
        match bits.and_then(|bits| Operand::inline(bits, ty)) {
            Some(inline) => Arg::Fixed(inline),
            None => self
                .tuple(parts(&place), if is_scalar(place) { Bank::Scalar } else { Bank::Vector })
                .into(),
        }
    }

    /// `arg` in vector registers.
    pub(super) fn in_vector(&mut self, arg: Arg) -> Arg {
        self.tuple(parts(&super::spread(arg)), Bank::Vector).into()
    }

    /// A uniform dword as an operand of a scalar instruction.
    pub(super) fn in_scalar(&mut self, arg: Arg) -> Arg {
        if arg.is_vector() { self.vector(Op::VReadfirstlaneB32, &[arg]) } else { arg }
    }

    /// Adjacent registers of `bank` that hold these dwords. For the scalar bank they must be uniform.
    pub(super) fn tuple(&mut self, dwords: &[Arg], bank: Bank) -> Reg {
        if let Some(reg) = self.already_adjacent(dwords, bank) {
            return reg;
        }
        if let Some(reg) = self.copies.find(dwords, bank) {
            return reg;
        }
        let of = Dwords::from_slice(dwords);
        let (depth, before) = (self.regions.len(), self.function.nodes.len());
        if let Some(preheader) = &mut self.copies.preheader
            && preheader.copies.len() < HOISTED_CONSTANTS
            && dwords.iter().all(|dword| matches!(dword, Arg::Const(_)))
        {
            let reg = self.function.new_group(bank, dwords.len(), Role::Loose);
            preheader.nodes.extend(
                dwords.iter().enumerate().map(|(i, &dword)| Node::copy(reg.part(i), dword)),
            );
            preheader.copies.push(KnownCopy { of, reg, depth });
            return reg;
        }
        let (reg, made) = (self.gather(dwords, bank), self.function.nodes.len());
        if made == before {
            return reg;
        }
        if self.copies.recent.len() == REMEMBERED_COPIES {
            self.copies.recent.remove(0);
        }
        self.copies.recent.push(KnownCopy { of, reg, depth });
        reg
    }

    /// A new group that holds these dwords. It adopts the loose groups among them, and gets copies
    /// of the rest.
    pub(super) fn gather(&mut self, dwords: &[Arg], bank: Bank) -> Reg {
        let reg = self.fresh(bank, dwords.len());
        let mut i = 0;
        while let Some(&dword) = dwords.get(i) {
            let group = dword.reg().map(|it| self.function.group_of(self.function.current(it)));
            let fits = |&group: &Reg| {
                let width = usize::from(group.width);
                group != reg
                    && self.function.role(group) == Some(Role::Loose)
                    && i.is_multiple_of(mir::alignment(bank, width, self.chip))
                    && dwords.get(i..i + width).and_then(|run| self.already_adjacent(run, bank))
                        == Some(group)
            };
            match group.filter(fits) {
                Some(group) => {
                    self.function.adopt(group, reg.slice(i, group.width.into()));
                    i += usize::from(group.width);
                }
                None => {
                    self.copy(reg.part(i), dword);
                    i += 1;
                }
            }
        }
        reg
    }

    /// Copies a dword, which must be uniform if it goes to the scalar bank.
    pub(super) fn copy(&mut self, to: Reg, from: Arg) {
        let from = if to.bank == Bank::Scalar { self.in_scalar(from) } else { from };
        self.push(Node::copy(to, from));
    }

    #[inline]
    fn already_adjacent(&self, dwords: &[Arg], bank: Bank) -> Option<Reg> {
        let current = |dword: Arg| dword.reg().map(|reg| self.function.current(reg));
        let first = current(dwords[0]).filter(|reg| reg.bank == bank)?;
        let whole = first.slice(0, dwords.len());
        let follows = |i: usize| current(dwords[i]) == Some(first.part(i));
        let in_order = first.width == 1 && (1..dwords.len()).all(follows);
        (in_order && self.function.is_tuple(whole, self.chip)).then_some(whole)
    }
}
