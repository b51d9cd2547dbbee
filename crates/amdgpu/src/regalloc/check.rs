//! Proves an allocation by symbolic dataflow. It knows nothing of live ranges, sets or spilling.
//!
//! Each location holds a value of the function as it was before spilling, or nothing known. A copy
//! passes on whatever its source holds, and every other read must find the value that it names.
//! Where paths meet, a location keeps only what all of them agree on. A loop is walked once: what
//! it has read from before its start must still be there at its end.

use std::collections::HashMap;

use wavelift_target::Chip;

use super::{Allocation, Location, VCC, first_register};
use crate::mir::{self, Arg, Bank, Function, Kind, Node, Reg, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Symbol {
    Unit(u32),
    Constant(u32),
}

/// What a location holds, and the node since which it has.
type Content = Option<(Symbol, usize)>;

/// An arm, a loop, or the part of a loop after its exit.
#[derive(Default)]
struct Scope {
    start: usize,
    /// What the locations that it has changed held before.
    before: HashMap<Location, Content>,
    /// For a second arm, what the first left in those that it changed.
    first_arm: HashMap<Location, Content>,
    /// For a loop, the locations in which it has read something older.
    relied_on: Option<Vec<Location>>,
    splits: bool,
}

struct Checker<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    /// For each unit that a copy has made, what it is a copy of.
    copies: Vec<Option<Symbol>>,
    contents: HashMap<Location, (Symbol, usize)>,
    scopes: Vec<Scope>,
    loops: Vec<usize>,
    now: usize,
}

pub(crate) fn check(
    function: &Function,
    allocation: &Allocation,
    chip: &Chip,
) -> Result<(), String> {
    let mut checker = Checker {
        function,
        allocation,
        copies: vec![None; function.units.len()],
        contents: HashMap::new(),
        scopes: Vec::new(),
        loops: Vec::new(),
        now: 0,
    };
    for &(input, reg) in &function.inputs {
        let number = first_register(input, &allocation.entry, chip).into();
        for (i, part) in reg.parts().enumerate() {
            checker.set(Location { bank: reg.bank, number }.plus(i), Some(checker.symbol(part)));
        }
    }
    for (i, node) in function.nodes.iter().enumerate() {
        checker.now = i + 1;
        checker.node(node, chip).map_err(|fault| format!("node {i} {fault}"))?;
    }
    Ok(())
}

impl Checker<'_> {
    fn symbol(&self, part: Reg) -> Symbol {
        let origin = self.function.units[part.first.index()].origin;
        self.copies[origin.index()].unwrap_or(Symbol::Unit(origin.0))
    }

    fn set(&mut self, location: Location, symbol: Option<Symbol>) {
        self.put(location, symbol.map(|symbol| (symbol, self.now)));
    }

    fn put(&mut self, location: Location, content: Content) {
        let old = match content {
            Some(content) => self.contents.insert(location, content),
            None => self.contents.remove(&location),
        };
        if let Some(scope) = self.scopes.last_mut() {
            scope.before.entry(location).or_insert(old);
        }
    }

    fn read(&mut self, reg: Reg) -> Result<(), String> {
        for (i, part) in reg.parts().enumerate() {
            let (location, wanted) = (self.allocation.of(reg).plus(i), self.symbol(part));
            match self.contents.get(&location) {
                Some(&(symbol, since)) if symbol == wanted => self.rely(location, since),
                found => {
                    return Err(format!("finds {found:?} in {location:?}, and not {wanted:?}"));
                }
            }
        }
        Ok(())
    }

    fn rely(&mut self, location: Location, since: usize) {
        let innermost = self.loops.last().map(|&scope| &mut self.scopes[scope]);
        if let Some(Scope { relied_on: Some(list), .. }) = innermost.filter(|it| since < it.start) {
            list.push(location);
        }
    }

    fn write(&mut self, reg: Reg) {
        for (i, part) in reg.parts().enumerate() {
            self.put(self.allocation.of(reg).plus(i), Some((self.symbol(part), self.now)));
        }
    }

    fn node(&mut self, node: &Node, chip: &Chip) -> Result<(), String> {
        let function = self.function;
        for reg in node.sources().chain(node.results()).filter(|_| node.kind == Kind::Real) {
            let (Location { bank, number }, width) = (self.allocation.of(reg), reg.width.into());
            let is_inside = number + u32::from(reg.width) <= self.allocation.used[reg.bank] as u32
                || bank == Bank::Scalar && number >= VCC.into();
            let is_aligned = (number as usize).is_multiple_of(mir::alignment(bank, width, chip));
            if bank != reg.bank || !is_inside || !is_aligned {
                return Err(format!("has no tuple of {width} at {bank:?} {number}"));
            }
        }
        // Both sources are copied to the results at once.
        if node.swaps_rows() {
            node.sources().try_for_each(|reg| self.read(reg))?;
            node.results().for_each(|reg| self.write(reg));
            return Ok(());
        }
        let copied = node.tied.map(usize::from).or(node.reads_vcc().then_some(Node::THROUGH_VCC));
        if let Some(source) = copied {
            self.copy_first(node, node.src[source], chip)?;
        }
        let others = node.src.iter().enumerate().filter(|&(i, _)| Some(i) != copied);
        let sources = others.map(|it| it.1).chain(function.moves(node).iter().map(|it| &it.from));
        sources.filter_map(|source| source.reg()).try_for_each(|reg| self.read(reg))?;
        if node.kind == Kind::Copy {
            return self.copy(node);
        }
        function.writes(node).for_each(|reg| self.write(reg));
        self.marker(node.kind)
    }

    /// The copy to a tied result or to `vcc`, which comes before the other sources are read.
    fn copy_first(&mut self, node: &Node, source: Arg, chip: &Chip) -> Result<(), String> {
        source.reg().into_iter().try_for_each(|reg| self.read(reg))?;
        let (first, width) = match node.dst[0].reg().filter(|_| node.tied.is_some()) {
            Some(result) => (self.allocation.of(result), result.width.into()),
            None => {
                let vcc = Location { bank: Bank::Scalar, number: VCC.into() };
                (vcc, chip.wave_size.lanes() as usize / 32)
            }
        };
        for i in 0..width {
            let kept = source.reg().filter(|_| node.tied.is_none());
            self.set(first.plus(i), kept.map(|reg| self.symbol(reg.part(i))));
        }
        Ok(())
    }

    fn copy(&mut self, node: &Node) -> Result<(), String> {
        let to = node.dst[0].reg().ok_or("copies to no register")?;
        for (i, part) in to.parts().enumerate() {
            let symbol = match node.src[0] {
                Arg::Reg(from) => self.symbol(from.part(i)),
                Arg::Const(bits) => Symbol::Constant(bits),
                _ => self.symbol(part),
            };
            // A constant that is always made again has lost its first copy.
            let origin = self.function.units[part.first.index()].origin;
            if origin == part.first || matches!(symbol, Symbol::Constant(_)) {
                self.copies[origin.index()].get_or_insert(symbol);
            }
            self.set(self.allocation.of(to).plus(i), Some(symbol));
        }
        Ok(())
    }

    fn marker(&mut self, marker: Kind) -> Result<(), String> {
        let new = Scope { start: self.now, ..Scope::default() };
        match marker {
            Kind::If(test) | Kind::Exit(test) => {
                self.scopes.push(Scope { splits: test == Test::Divergent, ..new });
            }
            Kind::Loop => {
                self.loops.push(self.scopes.len());
                self.scopes.push(Scope { relied_on: Some(Vec::new()), ..new });
            }
            Kind::Else(_) => {
                let (scope, first_arm) = self.undo();
                self.scopes.push(Scope { splits: scope.splits, ..new });
                // The wave comes here with the scalars that the first arm left, or without running it.
                for (&location, _) in
                    first_arm.iter().filter(|it| scope.splits && it.0.bank.is_shared())
                {
                    self.meet_skipped(location, first_arm[&location]);
                }
                self.scopes.last_mut().expect("it was just pushed").first_arm = first_arm;
            }
            Kind::EndIf => self.end_if(),
            Kind::Continue => return self.end_loop(),
            _ => {}
        }
        Ok(())
    }

    /// Leaves the innermost scope as if it had not run, and gives what it had changed.
    fn undo(&mut self) -> (Scope, HashMap<Location, Content>) {
        let scope = self.scopes.pop().expect("markers nest");
        let swap = |(&location, &old): (&Location, &Content)| {
            let new = match old {
                Some(content) => self.contents.insert(location, content),
                None => self.contents.remove(&location),
            };
            (location, new)
        };
        let changes = scope.before.iter().map(swap).collect();
        (scope, changes)
    }

    /// Keeps what `location` holds only if it holds the same on another path.
    fn meet(&mut self, location: Location, other: Content) {
        let own = self.contents.get(&location).copied();
        let both = own.zip(other).filter(|(own, other)| own.0 == other.0);
        self.put(location, both.map(|(own, other)| (own.0, own.1.min(other.1))));
    }

    /// Likewise, for an arm that may have been skipped. The scalars that it yields are garbage then,
    /// which is allowed.
    fn meet_skipped(&mut self, location: Location, after_arm: Content) {
        let edge = &self.function.nodes[self.now - 2];
        match after_arm {
            Some((_, since)) if edge.kind.is_edge() && since == self.now - 1 => {
                self.put(location, after_arm);
            }
            _ => self.meet(location, after_arm),
        }
    }

    fn end_if(&mut self) {
        let second_arm_start: Vec<_> = {
            let scope = self.scopes.last().expect("markers nest");
            scope.first_arm.keys().map(|&it| (it, self.contents.get(&it).copied())).collect()
        };
        let (scope, mut second_arm) = self.undo();
        second_arm.extend(second_arm_start);
        for (location, second) in second_arm {
            let first = scope.first_arm.get(&location);
            if scope.splits && location.bank.is_shared() {
                // The first arm's own scalars are valid if the second has left them alone.
                match first {
                    Some(&first) if first == second && self.was_yielded(first) => {
                        self.put(location, first);
                    }
                    _ => {
                        first.into_iter().for_each(|&first| self.meet(location, first));
                        self.meet_skipped(location, second);
                    }
                }
            } else {
                first.into_iter().for_each(|&first| self.put(location, first));
                self.meet(location, second);
            }
        }
    }

    /// Whether a parallel copy wrote it.
    fn was_yielded(&self, content: Content) -> bool {
        content.is_some_and(|(_, since)| since > 0 && self.function.nodes[since - 1].kind.is_edge())
    }

    fn end_loop(&mut self) -> Result<(), String> {
        let (tail, at_end) = self.undo();
        self.loops.pop();
        let body = self.scopes.pop().expect("markers nest");
        let symbol = |content: Content| content.map(|content| content.0);
        let at = |location: &Location, scope: &HashMap<Location, Content>| {
            scope.get(location).copied().unwrap_or(self.contents.get(location).copied())
        };
        let is_kept = |it: &Location| symbol(at(it, &body.before)) == symbol(at(it, &at_end));
        let relied_on = body.relied_on.as_deref().unwrap_or_default();
        if let Some(location) = relied_on.iter().find(|it| !is_kept(it)) {
            return Err(format!("ends a loop that has overwritten {location:?}"));
        }
        let older: Vec<_> = relied_on.iter().map(|it| (*it, at(it, &body.before))).collect();
        // What an earlier iteration's tail changed is lost too, unless this one has written it since.
        let is_stale = |it: &&Location| {
            let is_shared = tail.splits && it.bank.is_shared();
            (is_shared || !body.before.contains_key(it))
                && symbol(at_end[it]) != symbol(at(it, &HashMap::new()))
        };
        let lost: Vec<Location> = at_end.keys().filter(is_stale).copied().collect();
        if let Some(outer) = self.scopes.last_mut() {
            for (location, old) in body.before {
                outer.before.entry(location).or_insert(old);
            }
        }
        lost.into_iter().for_each(|location| self.put(location, None));
        for (location, content) in older {
            content.into_iter().for_each(|(_, since)| self.rely(location, since));
        }
        Ok(())
    }
}
