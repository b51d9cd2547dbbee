//! Brings the pressure of one bank down to a limit, in one forward walk.
//!
//! When a register is needed, the value whose next use is farthest gives up its own. It is stored
//! once, however often it is evicted, and a constant is made again and never stored. A reload is a new
//! value, so a live range is split wherever it leaves its register.
//!
//! No new phi is ever needed. A reload lasts only to the end of its arm or iteration, a store goes
//! before any region that its value is older than, and each loop decides at its start which older
//! values stay in registers throughout.

mod groups;
mod regions;
mod uses;

use wavelift_target::Chip;

use crate::mir::{Arg, Bank, Cursor, Function, Kind, Node, Reg, Role, Unit};
use crate::schedule::Analysis;

/// What is known of a unit of the given function.
#[derive(Clone, Copy, Default)]
struct Value {
    /// The unit that holds it, while it has a register.
    name: Option<Unit>,
    /// Its place in [`Spiller::resident`], then.
    place: usize,
    /// For the first unit of a group, the first of the group's slots.
    slots: Option<Unit>,
    is_stored: bool,
    /// It is a phi that has no register to start in.
    starts_in_memory: bool,
    constant: Option<u32>,
    /// The length of the output when it got its register.
    born: usize,
    /// How many open regions need it to keep that register.
    pins: u32,
    /// The last node that had it as an operand.
    locked_by: Option<u32>,
}

struct Spiller<'a> {
    function: &'a mut Function,
    analysis: &'a Analysis,
    chip: &'a Chip,
    input: &'a [Node],
    bank: Bank,
    /// It is exceeded only where one instruction needs more.
    limit: usize,
    /// The node of the input that is next.
    now: usize,
    values: Vec<Value>,
    resident: Vec<usize>,
    pinned: usize,
    uses: uses::Uses,
    cursor: Cursor,
    regions: Vec<regions::OpenRegion>,
    /// Stores that go before a region, and the length of the output there.
    early_stores: Vec<(usize, Node)>,
}

pub(crate) fn spill(
    function: &mut Function,
    analysis: &Analysis,
    bank: Bank,
    limit: i32,
    chip: &Chip,
) {
    let uses = uses::Uses::of(function, analysis, bank);
    let mut early_stores = Vec::new();
    function.rebuild(|function, input| {
        let mut spiller = Spiller {
            values: vec![Value::default(); function.units.len()],
            function,
            analysis,
            chip,
            input,
            bank,
            limit: limit.max(0) as usize,
            now: 0,
            resident: Vec::new(),
            pinned: 0,
            uses,
            cursor: Cursor::default(),
            regions: Vec::new(),
            early_stores: Vec::new(),
        };
        spiller.cursor.start(&analysis.liveness);
        for i in 0..spiller.function.inputs.len() {
            spiller.define(spiller.function.inputs[i].1);
        }
        let is_own = |reg: Reg| reg.bank == bank;
        while let Some(node) = input.get(spiller.now) {
            if node.kind.is_edge() || node.kind.is_marker() {
                spiller.control();
            } else if !node.results().any(is_own) && !node.sources().any(is_own) {
                spiller.function.nodes.push(*node);
            } else {
                spiller.instruction(*node);
            }
            spiller.now += 1;
        }
        early_stores = spiller.early_stores;
    });
    early_stores.sort_by_key(|store| store.0);
    let (mut end, nodes) = (function.nodes.len(), &mut function.nodes);
    nodes.extend(early_stores.iter().map(|store| store.1));
    for (earlier, &(place, store)) in early_stores.iter().enumerate().rev() {
        nodes.copy_within(place..std::mem::replace(&mut end, place), place + earlier + 1);
        nodes[place + earlier] = store;
    }
    groups::split(function, bank, chip);
}

impl Spiller<'_> {
    fn instruction(&mut self, given: Node) {
        let (bank, after) = (self.bank, 2 * self.now as u32 + 1);
        let own = |reg: &Reg| reg.bank == bank;
        let node = self.with_sources(given);
        let mut needed: usize = given.results().filter(own).map(|it| usize::from(it.width)).sum();
        // A result takes over the registers of its tied source, if that dies here.
        if let Some(tied) = given.tied.and_then(|i| given.src[usize::from(i)].reg()).filter(own)
            && !tied.units().any(|unit| self.is_live(unit, after - 1))
        {
            needed = needed.saturating_sub(tied.width.into());
        }
        // Above all, no vector may be stored before the `exec` of a region's end is set.
        if needed > 0 {
            self.make_room(needed);
        }
        self.function.nodes.push(node);
        for reg in given.sources().filter(own) {
            for unit in reg.units() {
                if !self.is_live(unit, after) {
                    self.release(unit);
                }
            }
        }
        for reg in given.results().filter(own) {
            self.define(reg);
            if let (Kind::Copy, Arg::Const(bits)) = (given.kind, given.src[0]) {
                self.values[reg.units()].iter_mut().for_each(|it| it.constant = Some(bits));
            }
        }
    }

    /// `node`, with each source in registers and under the name that it has there.
    fn with_sources(&mut self, mut node: Node) -> Node {
        let bank = self.bank;
        for reg in node.sources().filter(|reg| reg.bank == bank) {
            reg.units().for_each(|unit| self.values[unit].locked_by = Some(self.now as u32));
        }
        let given = node.src;
        for (i, &source) in given.iter().enumerate() {
            let Some(reg) = source.reg().filter(|reg| reg.bank == bank) else { continue };
            // A scalar that is named twice takes the constant bus once.
            node.src[i] = match given[..i].iter().position(|&earlier| earlier == source) {
                Some(earlier) => node.src[earlier],
                None => self.in_registers(reg).into(),
            };
        }
        node
    }

    #[inline]
    fn is_live(&mut self, unit: usize, position: u32) -> bool {
        self.cursor.is_live(unit, position, &self.analysis.liveness)
    }

    /// Gives a register to the units of `reg` that will be read.
    fn define(&mut self, reg: Reg) {
        for unit in reg.units() {
            if reg.bank == self.bank && self.uses.next(unit, self.now) != uses::Uses::NEVER {
                self.admit(unit, Unit(unit as u32));
            }
        }
    }

    fn admit(&mut self, unit: usize, name: Unit) {
        let value = &mut self.values[unit];
        (value.name, value.place) = (Some(name), self.resident.len());
        value.born = self.function.nodes.len();
        self.resident.push(unit);
    }

    /// Takes a unit's register, if it has one, without a store.
    fn release(&mut self, unit: usize) {
        if self.values[unit].name.take().is_some() {
            let place = self.values[unit].place;
            self.resident.swap_remove(place);
            if let Some(&moved) = self.resident.get(place) {
                self.values[moved].place = place;
            }
        }
    }

    /// The registers that hold `reg`, if they form a tuple.
    fn current(&self, reg: Reg) -> Option<Reg> {
        let current = Reg { first: self.values[reg.first.index()].name?, ..reg };
        let mut names = self.values[reg.units()].iter().zip(current.parts());
        (names.all(|(value, part)| value.name == Some(part.first))
            && (reg == current || self.function.is_tuple(current, self.chip)))
        .then_some(current)
    }

    /// A tuple that holds `reg`. If any part is missing, all of it is reloaded.
    fn in_registers(&mut self, reg: Reg) -> Reg {
        if let Some(current) = self.current(reg) {
            return current;
        }
        self.evict(reg);
        self.make_room(reg.width.into());
        let role = self.function.units[reg.first.index()].role;
        let copy = self.function.new_group(self.bank, reg.width.into(), role);
        let mut done = 0;
        while done < reg.width.into() {
            let (from, width) = match self.values[reg.first.index() + done].constant {
                Some(bits) => (Arg::Const(bits), 1),
                None => {
                    let rest = &self.values[reg.units()][done..];
                    let width = rest.iter().take_while(|it| it.constant.is_none()).count();
                    (self.slots(reg.slice(done, width)).into(), width)
                }
            };
            self.function.nodes.push(Node::copy(copy.slice(done, width), from));
            done += width;
        }
        for (unit, part) in reg.units().zip(copy.parts()) {
            self.function.units[part.first.index()].origin = self.function.units[unit].origin;
            if self.values[unit].name.is_none() {
                self.admit(unit, part.first);
            }
        }
        copy
    }

    fn make_room(&mut self, needed: usize) {
        while self.resident.len() + needed > self.limit {
            let (now, values, uses) = (self.now, &self.values, &mut self.uses);
            let can_go = |&unit: &usize| {
                values[unit].pins == 0 && values[unit].locked_by != Some(now as u32)
            };
            // What needs no store is as good a victim as one that is twice as far.
            let (mut victim, mut farthest) = (None, 0);
            for &unit in &self.resident {
                let distance = u64::from(uses.next(unit, now) - now as u32);
                if 2 * distance < farthest || !can_go(&unit) {
                    continue;
                }
                let is_cheap = values[unit].is_stored || values[unit].constant.is_some();
                if distance << u32::from(is_cheap) >= farthest {
                    (victim, farthest) = (Some(unit), distance << u32::from(is_cheap));
                }
            }
            let Some(victim) = victim else { return };
            // Its neighbours go too, if the same instruction needs them next.
            let (group, next) = (self.function.units[victim].group, uses.next(victim, now));
            let mut follows = |unit: &usize| {
                values[*unit].name.is_some() && can_go(unit) && uses.next(*unit, now) == next
            };
            let start = (group.units().start..victim).rev().take_while(&mut follows).last();
            let start = start.unwrap_or(victim);
            let width = (start..group.units().end).take_while(follows).count();
            self.evict(self.function.reg(start).slice(0, width));
        }
    }

    /// Stores `reg`, and takes those of its registers that are not pinned.
    fn evict(&mut self, reg: Reg) {
        self.store(reg);
        for unit in reg.units() {
            if self.values[unit].pins == 0 {
                self.release(unit);
            }
        }
    }

    /// Stores the units of `reg` that have a register, unless that has been done.
    fn store(&mut self, reg: Reg) {
        let mut unit = reg.first.index();
        while unit < reg.units().end {
            let place = |value: &Value| {
                let needs_store = !value.is_stored && value.constant.is_none();
                (value.name.is_some() && needs_store).then(|| self.place_of_store(value))
            };
            let first = place(&self.values[unit]);
            let rest = &self.values[unit..reg.units().end];
            let run = rest.iter().take_while(|value| place(value) == first).count();
            if let Some(place) = first {
                // Only a store allows a reload, so these still have their own names.
                let from = self.function.reg(unit).slice(0, run);
                let store = Node::copy(self.slots(from), from.into());
                match place {
                    Some(place) => self.early_stores.push((place, store)),
                    None => self.function.nodes.push(store),
                }
                self.values[from.units()].iter_mut().for_each(|value| value.is_stored = true);
            }
            unit += run;
        }
    }

    /// The start of the outermost open region that `value` is older than.
    fn place_of_store(&self, value: &Value) -> Option<usize> {
        let older = self.regions.partition_point(|region| region.start < value.born);
        self.regions.get(older).map(|region| region.start)
    }

    /// The memory of `reg`. Each group has its own, so any part can be reloaded at once.
    fn slots(&mut self, reg: Reg) -> Reg {
        let bank = if self.bank == Bank::Scalar { Bank::Lanes } else { Bank::Scratch };
        let group = self.function.group_of(reg);
        let first = *self.values[group.first.index()].slots.get_or_insert_with(|| {
            let slots = self.function.new_group(bank, group.width.into(), Role::Fixed);
            for (slot, unit) in slots.units().zip(group.units()) {
                self.function.units[slot].origin = self.function.units[unit].origin;
            }
            slots.first
        });
        Reg { first, bank, ..group }
            .slice(reg.first.index() - group.first.index(), reg.width.into())
    }
}
