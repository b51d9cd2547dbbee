//! Keeps evicted sets in slots: accumulation registers and then scratch for vectors, and lanes of
//! vector registers for scalars.
//!
//! Each instruction that reads or writes one gets a temporary, unless it can name the slot itself.
//! A slot is written under the same `exec` as the register would have been, so the lanes of a split
//! wave still merge in it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use wavelift_isa::{AccessKind, Flag, Inst, Operand};

use super::Frame;
use super::assign::Candidate;
use super::coalesce::Sets;
use crate::mir::{Arg, Bank, Function, Kind, Node, Reg, Role};

/// The most vector registers that are reloaded ahead of their use.
pub(super) const BATCH_REGISTERS: usize = 16;
/// Room for the thread ids, and for a batch and two factors on each side of one product's sums.
const BESIDE_SUMS: u32 = 8 + 2 * (BATCH_REGISTERS as u32 + 8);
/// The most nodes that a reload moves up past.
const BATCH_REACH: usize = 64;

/// Reloads of vectors that are issued together, so that one wait serves them all.
#[derive(Default)]
struct Batch {
    /// Where the next one goes.
    end: usize,
    reloaded: Vec<(i32, Reg)>,
}

impl Batch {
    /// A temporary with the slots from `slot` on, for the node that is pushed next.
    fn reload(&mut self, function: &mut Function, like: Reg, slot: i32) -> Reg {
        let overlaps = |node: &Node| {
            let width = node.src[0].reg().map_or(0, |reg| reg.width.into());
            node.imm < slot + i32::from(like.width) && slot < node.imm + width
        };
        let can_pass = |node: &Node| match node.kind {
            Kind::Spill => !overlaps(node),
            Kind::Real if matches!(node.dst[0], Arg::Fixed(Operand::Agpr(_))) => false,
            Kind::Real => node.dst[0] != Arg::EXEC && !node.op.has(Flag::WritesExec),
            kind => matches!(kind, Kind::Copy | Kind::Carry | Kind::Reload),
        };
        let since = &function.nodes[self.end..];
        let is_open = since.len() <= BATCH_REACH && since.iter().all(can_pass);
        let known =
            self.reloaded.iter().find(|known| (known.0, known.1.width) == (slot, like.width));
        if let (true, Some(&(_, temporary))) = (is_open, known) {
            return temporary;
        }
        let registers: usize = self.reloaded.iter().map(|known| usize::from(known.1.width)).sum();
        if !is_open || registers + usize::from(like.width) > BATCH_REGISTERS {
            self.end = function.nodes.len();
            self.reloaded.clear();
        }
        let temporary = function.new_group(Bank::Vector, like.width.into(), Role::Temporary);
        function.nodes.insert(self.end, reload(temporary, slot));
        self.end += 1;
        self.reloaded.push((slot, temporary));
        temporary
    }
}

fn spill(from: Reg, slot: i32) -> Node {
    Node { kind: Kind::Spill, imm: slot, dst: [Arg::None; 2], ..Node::copy(from, from.into()) }
}

fn reload(to: Reg, slot: i32) -> Node {
    Node { kind: Kind::Reload, imm: slot, ..Node::copy(to, Arg::None) }
}

pub(super) fn rewrite(
    function: &mut Function,
    sets: &Sets,
    evicted: &[Candidate],
    frame: &mut Frame,
    vgprs: u32,
) {
    let slots = assign_slots(function.units.len(), evicted, frame);
    let slot_of =
        |arg: Arg| arg.reg().and_then(|reg| Some((reg, slots[sets.home(reg.first.index())]?)));
    let mut batch = Batch::default();
    // Early reloads cannot be evicted. In a small file they could leave no gap for a product's sums.
    let widest = function.nodes.iter().filter_map(Node::sums).map(|sums| sums.width).max();
    let batches =
        widest.is_none_or(|width| width <= 8 || 2 * u32::from(width) + BESIDE_SUMS <= vgprs);

    for mut node in std::mem::take(&mut function.nodes) {
        if node.kind == Kind::Deleted {
            continue;
        }
        if let (Kind::Copy | Kind::Carry, Some(to), Some(from)) =
            (node.kind, node.dst[0].reg(), node.src[0].reg())
            && to.bank == from.bank
        {
            match (slot_of(to.into()), slot_of(from.into())) {
                (Some((_, to)), Some((_, from))) if to == from => continue,
                (Some((_, slot)), None) => node = spill(from, slot),
                (None, Some((_, slot))) if node.kind == Kind::Copy => node = reload(to, slot),
                _ => {}
            }
        }

        use_accumulators_directly(&mut node, |arg| {
            let (reg, slot) = slot_of(arg)?;
            let fits = slot as u32 + u32::from(reg.width) <= frame.accumulators;
            let is_aligned = reg.width == 1 || slot % 2 == 0;
            (reg.bank == Bank::Vector && fits && is_aligned).then_some(Operand::Agpr(slot as u8))
        });

        let original = node.src;
        for i in 0..original.len() {
            let Some((reg, slot)) = slot_of(original[i]) else { continue };
            node.src[i] = match original[..i].iter().position(|&earlier| earlier == original[i]) {
                Some(earlier) => node.src[earlier],
                None if batches && reg.bank == Bank::Vector && !is_tied(&node, reg) => {
                    batch.reload(function, reg, slot).into()
                }
                None => {
                    let temporary = function.new_group(reg.bank, reg.width.into(), Role::Temporary);
                    function.nodes.push(reload(temporary, slot));
                    temporary.into()
                }
            };
        }
        let mut stores = [None; 2];
        for (result, store) in node.dst.iter_mut().zip(&mut stores) {
            let Some((reg, slot)) = slot_of(*result) else { continue };
            // A buffer atomic returns its result in the registers of its data.
            let tied = original
                .iter()
                .position(|source| source.reg().is_some_and(|r| r.first == reg.first));
            let temporary = match tied.and_then(|i| node.src[i].reg()) {
                Some(data) => data.slice(0, reg.width.into()),
                None => function.new_group(reg.bank, reg.width.into(), Role::Temporary),
            };
            (*result, *store) = (temporary.into(), Some(spill(temporary, slot)));
            if node.kind == Kind::Carry {
                node.kind = Kind::Copy;
            }
        }
        function.nodes.push(node);
        function.nodes.extend(stores.into_iter().flatten());
    }
}

/// Matrix products, loads and stores can name the accumulation registers that hold a value.
fn use_accumulators_directly(node: &mut Node, holder: impl Fn(Arg) -> Option<Operand>) {
    let replace = |arg: &mut Arg| *arg = holder(*arg).map_or(*arg, Arg::Fixed);
    let info = node.op.info();
    match info.access {
        _ if node.sums().is_some() => {
            replace(&mut node.dst[0]);
            replace(&mut node.src[2]);
        }
        Some(access) if access.is_load() => replace(&mut node.dst[0]),
        Some(access) if access.kind == AccessKind::Store && info.format.is_vmem() => {
            replace(&mut node.src[Inst::DATA]);
        }
        _ => {}
    }
}

/// Whether `node` writes the register that it reads as `source`.
fn is_tied(node: &Node, source: Reg) -> bool {
    node.dst[0].reg().is_some_and(|result| result.first == source.first)
}

/// The slot of each unit of the evicted groups. Sets whose lives are apart share slots. Sums come
/// first, to get accumulation registers.
fn assign_slots(units: usize, evicted: &[Candidate], frame: &mut Frame) -> Vec<Option<i32>> {
    let mut in_order = evicted.to_vec();
    in_order.sort_by_key(|candidate| (!candidate.holds_sums, candidate.start));
    let mut slots = vec![None; units];
    // For each bank and width, the first slots in use, by when they are free again.
    let mut in_use = BTreeMap::<(bool, u8), BinaryHeap<Reverse<(u32, u32)>>>::new();
    for Candidate { group, start, end, holds_sums, .. } in in_order {
        let is_vector = group.bank == Bank::Vector;
        let heap = in_use.entry((is_vector, group.width)).or_default();
        let first = match heap.peek() {
            Some(&Reverse((free_from, first))) if free_from <= start => {
                heap.pop().map_or(first, |_| first)
            }
            _ => {
                let count =
                    if is_vector { &mut frame.vector_slots } else { &mut frame.scalar_slots };
                *count = count.next_multiple_of(1 + u32::from(holds_sums)) + u32::from(group.width);
                *count - u32::from(group.width)
            }
        };
        heap.push(Reverse((end, first)));
        group.units().zip(first as i32..).for_each(|(unit, slot)| slots[unit] = Some(slot));
    }
    slots
}
