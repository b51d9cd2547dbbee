//! Joins two f32 additions, products or multiply-adds into one packed instruction, on CDNA2 and
//! later.
//!
//! A packed operand is an aligned pair of registers, and each half of the result picks either half
//! of it. So two nodes can join if each of their operands is one value, or lies in one pair, or is
//! two loose values that can be made a pair. No copy is ever added. A source of one dword stands for
//! whichever pair it ends up in.

use std::collections::VecDeque;

use wavelift_isa::{Inst, Modifiers, Op, Operand};
use wavelift_target::{Chip, Feature};

use crate::mir::{Arg, Bank, Function, Node, Reg, Role};

/// How many nodes may be waiting for a partner.
const REACH: usize = 16;

/// The packed instruction for `node`, and its sources that must be negated.
#[inline]
fn packed_form(node: &Node) -> Option<(Op, u8)> {
    let Modifiers { neg, .. } = node.modifiers;
    let form = match node.op {
        Op::VAddF32 => (Op::VPkAddF32, neg),
        Op::VSubF32 => (Op::VPkAddF32, neg ^ 0b10),
        Op::VMulF32 => (Op::VPkMulF32, neg),
        Op::VFmaF32 => (Op::VPkFmaF32, neg),
        _ => return None,
    };
    let is_plain =
        node.dpp.is_none() && node.modifiers == Modifiers { neg, ..Modifiers::default() };
    is_plain.then_some(form)
}

/// How two operands become one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Loose,
    Same,
    Paired,
}

struct Packer<'a> {
    function: &'a mut Function,
    /// For each unit as it was named at the start, the node that writes it and the first that reads it.
    places: Vec<(usize, usize)>,
    /// The literals of this block, which a packed instruction must read from scalar registers.
    literals: Vec<(u32, Reg)>,
    /// The copies of those, and the node that each precedes.
    additions: Vec<(usize, Node)>,
    block_start: usize,
}

/// Says whether it joined any.
pub(crate) fn pack(function: &mut Function) -> bool {
    if function.nodes.iter().filter(|node| packed_form(node).is_some()).nth(1).is_none() {
        return false;
    }
    let mut places = vec![(0, usize::MAX); function.units.len()];
    for (i, node) in function.nodes.iter().enumerate().rev() {
        function.for_each_read(node, |unit| places[unit].1 = i);
        node.for_each_result(|reg| reg.units().for_each(|unit| places[unit].0 = i));
        function.moves(node).iter().for_each(|each| places[each.to.first.index()].0 = i);
    }
    let mut packer =
        Packer { function, places, literals: Vec::new(), additions: Vec::new(), block_start: 0 };
    let (mut waiting, mut gone) = (VecDeque::new(), vec![false; packer.function.nodes.len()]);
    for i in 0..gone.len() {
        let node = &packer.function.nodes[i];
        if node.kind.is_marker() || node.dst[0] == Arg::EXEC {
            waiting.clear();
            packer.literals.clear();
            packer.block_start = i + 1;
        } else if let Some((op, _)) = packed_form(node) {
            let alike = waiting.iter().enumerate().filter(|&(_, &(_, other))| other == op);
            match alike.filter_map(|(at, &(other, _))| Some((packer.rate(other, i)?, at))).max() {
                Some(((_, swaps), at)) => {
                    let (first, _) = waiting.remove(at).expect("it is waiting");
                    gone[packer.join(first, i, swaps)] = true;
                }
                None => {
                    if waiting.len() > REACH {
                        waiting.pop_front();
                    }
                    waiting.push_back((i, op));
                }
            }
        }
    }
    if !gone.contains(&true) {
        return false;
    }
    let mut additions = packer.additions.into_iter().peekable();
    function.rebuild(|function, old| {
        for (i, (node, is_gone)) in old.iter().zip(gone).enumerate() {
            while let Some((_, copy)) = additions.next_if(|addition| addition.0 == i) {
                function.nodes.push(copy);
            }
            if !is_gone {
                function.nodes.push(*node);
            }
        }
    });
    function.rename();
    true
}

fn swapped(mut node: Node, swaps: bool) -> (Node, u8) {
    let (_, negated) = packed_form(&node).expect("it can be packed");
    if !swaps {
        return (node, negated);
    }
    node.src.swap(0, 1);
    (node, exchange(negated))
}

/// Exchanges the bits of the first two sources.
fn exchange(bits: u8) -> u8 {
    bits & !0b11 | (bits & 1) << 1 | bits >> 1 & 1
}

/// Whether one value would have to be in two pairs.
#[inline(always)]
fn clash((a, b, first): (Arg, Arg, Fit), (x, y, second): (Arg, Arg, Fit)) -> bool {
    let [a, b, x, y] = [a, b, x, y].map(|arg| arg.reg().map(|reg| reg.first));
    (first, second) == (Fit::Loose, Fit::Loose) && ((a == x) != (b == y) || a == y || b == x)
}

impl Packer<'_> {
    /// How well two nodes with one packed form suit each other, and whether that needs the factors of the second swapped.
    fn rate(&self, first: usize, second: usize) -> Option<(u32, bool)> {
        let [a, b] = [first, second].map(|i| &self.function.nodes[i]);
        self.meeting_place(first, second)?;
        let result = self.fit(a.dst[0], b.dst[0])?;
        let addends = (a.src[2], b.src[2], self.fit(a.src[2], b.src[2])?);
        let rate = |swaps: bool| {
            let factors = |i: usize| {
                let (x, y) = (a.src[i], b.src[i ^ usize::from(swaps)]);
                Some((x, y, self.fit(x, y)?))
            };
            let (left, right) = (factors(0)?, factors(1)?);
            let clashes = clash(left, right) || clash(left, addends) || clash(right, addends);
            let rating = result as u32 + left.2 as u32 + right.2 as u32 + addends.2 as u32;
            (!clashes).then_some((rating, swaps))
        };
        let (plain, crossed) = (rate(false), rate(true));
        if crossed.map(|it| it.0) > plain.map(|it| it.0) { crossed } else { plain }
    }

    /// The one of the two nodes where both can be computed.
    fn meeting_place(&self, first: usize, second: usize) -> Option<usize> {
        let [a, b] = [first, second].map(|i| &self.function.nodes[i]);
        let places = |reg: Reg| self.places[reg.first.index()];
        if a.results().all(|reg| places(reg).1 > second) {
            return Some(second);
        }
        b.sources().all(|reg| places(reg).0 < first).then_some(first)
    }

    #[inline]
    fn fit(&self, a: Arg, b: Arg) -> Option<Fit> {
        match (a, b) {
            (Arg::Reg(a), Arg::Reg(b)) if a != b => self.fit_registers(a, b),
            // What the high half gets from a negative integer is not documented.
            (Arg::Fixed(Operand::Int(..0) | Operand::Ttmp(_)), _) => None,
            _ => (a == b).then_some(Fit::Same),
        }
    }

    #[inline]
    fn fit_registers(&self, a: Reg, b: Reg) -> Option<Fit> {
        let (a, b) = (self.function.current(a), self.function.current(b));
        let is_loose = |reg: Reg| {
            reg.bank == Bank::Vector
                && matches!(self.function.role(reg), Some(Role::Loose | Role::Settled))
        };
        if is_loose(a) && is_loose(b) {
            return Some(Fit::Loose);
        }
        (self.pair_of(a)? == self.pair_of(b)?).then_some(Fit::Paired)
    }

    fn pair_of(&self, reg: Reg) -> Option<Reg> {
        let group = self.function.group_of(reg);
        let start = (reg.first.index() - group.first.index()) & !1;
        (start + 2 <= group.width.into()).then(|| group.slice(start, 2))
    }

    /// One operand for two, and the half of it that each is.
    fn unite(&mut self, a: Arg, b: Arg) -> (Arg, u8, u8) {
        match (self.fit(a, b), a, b) {
            (Some(Fit::Same), Arg::Fixed(Operand::Literal(bits)), _) => (self.literal(bits), 0, 0),
            (Some(fit @ (Fit::Loose | Fit::Paired)), Arg::Reg(a), Arg::Reg(b)) => {
                if fit == Fit::Loose {
                    let pair = self.function.new_group(Bank::Vector, 2, Role::Loose);
                    self.function.adopt(self.function.current(a), pair.part(0));
                    self.function.adopt(self.function.current(b), pair.part(1));
                }
                let [a, b] = [a, b].map(|reg| self.function.current(reg));
                let pair = self.pair_of(a).expect("they are in a pair");
                (pair.into(), u8::from(a.first != pair.first), u8::from(b.first != pair.first))
            }
            _ => (a, 0, 0),
        }
    }

    fn literal(&mut self, bits: u32) -> Arg {
        if let Some(known) = self.literals.iter().rev().take(REACH).find(|it| it.0 == bits) {
            return known.1.into();
        }
        let reg = self.function.new_group(Bank::Scalar, 1, Role::Loose);
        self.additions.push((self.block_start, Node::copy(reg, Arg::Const(bits))));
        self.literals.push((bits, reg));
        reg.into()
    }

    /// Puts the packed node in the place of one of the two, and gives the other.
    fn join(&mut self, first: usize, second: usize, swaps: bool) -> usize {
        let place = self.meeting_place(first, second).expect("they were rated");
        let mut halves = [(first, false), (second, swaps)]
            .map(|(i, swaps)| swapped(self.function.nodes[i], swaps));
        for (node, _) in &halves {
            node.results().for_each(|reg| self.places[reg.first.index()].0 = place);
            for reg in node.sources() {
                let read = &mut self.places[reg.first.index()].1;
                *read = place.min(*read);
            }
        }
        let (result, is_reversed, _) = self.unite(halves[0].0.dst[0], halves[1].0.dst[0]);
        halves.rotate_left(is_reversed.into());
        let [(low, neg), (high, neg_hi)] = halves;
        let (op, _) = packed_form(&self.function.nodes[first]).expect("it can be packed");
        let mut both = Node::new(op, &[result], &[]);
        both.modifiers = Modifiers { neg, neg_hi, ..Modifiers::default() };
        for i in 0..3 {
            let (source, for_low, for_high) = self.unite(low.src[i], high.src[i]);
            both.src[i] = source;
            both.modifiers.op_sel |= for_low << i;
            both.modifiers.op_sel_hi |= for_high << i;
        }
        self.function.nodes[place] = both;
        first + second - place
    }
}

/// The two plain nodes that a packed one stands for.
pub(crate) fn halves(node: &Node) -> [Node; 2] {
    let Modifiers { neg, neg_hi, op_sel, op_sel_hi, .. } = node.modifiers;
    [(0, neg, op_sel), (1, neg_hi, op_sel_hi)].map(|(half, neg, picks)| {
        let (op, neg) = match (node.op, neg) {
            (Op::VPkAddF32, 0b10) => (Op::VSubF32, 0),
            (Op::VPkAddF32, _) => (Op::VAddF32, neg),
            (Op::VPkMulF32, _) => (Op::VMulF32, neg),
            _ => (Op::VFmaF32, neg),
        };
        let sources = [0, 1, 2].map(|i| node.src[i].part(usize::from(picks >> i & 1)));
        let modifiers = Modifiers { neg, ..Modifiers::default() };
        Node { modifiers, ..Node::new(op, &[node.dst[0].part(half)], &sources) }
    })
}

/// Widens each source of one dword to the pair that it has been given a half of.
pub(crate) fn name_pairs(inst: &mut Inst, chip: &Chip) {
    let Modifiers { op_sel, op_sel_hi, neg, neg_hi, .. } = &mut inst.modifiers;
    for (i, source) in inst.src.iter_mut().enumerate() {
        if let Operand::Vgpr(number) | Operand::Sgpr(number) = source {
            (*op_sel, *op_sel_hi) = (*op_sel | (*number & 1) << i, *op_sel_hi | (*number & 1) << i);
            *number &= !1;
        }
    }
    if chip.has(Feature::PackedSelectBug) && *op_sel & 0b11 == 0b10 {
        inst.src.swap(0, 1);
        [op_sel, op_sel_hi, neg, neg_hi].into_iter().for_each(|bits| *bits = exchange(*bits));
    }
}
