//! Checks a function's form: markers nest, operands are tuples, and each unit is written once,
//! on every path to its readers.

use wavelift_isa::Flag;
use wavelift_target::Chip;

use super::{Arg, Function, Kind, Node, Reg, Test};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unwritten,
    Valid,
    /// The region that wrote it has ended.
    Expired,
    /// The first arm has written it, and the second is yet to.
    HalfWritten,
}

struct OpenRegion {
    opener: Kind,
    /// How many units had been written at its last marker, unless that was the start of a loop.
    written: Option<usize>,
    has_middle: bool,
    /// The same at the start of a loop, unless its exit is known to be uniform.
    splits_from: Option<usize>,
    /// The destinations of its first parallel copy.
    phis: Vec<Reg>,
}

struct Verifier<'a> {
    function: &'a Function,
    chip: &'a Chip,
    states: Vec<State>,
    written: Vec<usize>,
    regions: Vec<OpenRegion>,
    scc_is_set: bool,
    /// Nothing has used the lanes since the last marker, so their mask can still be set.
    awaits_exec: bool,
}

type Verdict = Result<(), &'static str>;

fn require(condition: bool, fault: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(fault) }
}

pub(crate) fn verify(function: &Function, chip: &Chip) -> Result<(), String> {
    let mut verifier = Verifier {
        function,
        chip,
        states: vec![State::Unwritten; function.units.len()],
        written: Vec::new(),
        regions: Vec::new(),
        scc_is_set: false,
        awaits_exec: false,
    };
    function.inputs.iter().for_each(|input| verifier.states[input.1.units()].fill(State::Valid));
    for (i, node) in function.nodes.iter().enumerate() {
        let before = i.checked_sub(1).map(|i| &function.nodes[i]);
        let edge = before.filter(|before| before.kind.is_edge());
        verifier.node(node, edge).map_err(|fault| format!("node {i} {fault}"))?;
    }
    require(verifier.regions.is_empty(), "a region does not end").map_err(str::to_owned)
}

impl Verifier<'_> {
    fn node(&mut self, node: &Node, edge: Option<&Node>) -> Verdict {
        let function = self.function;
        for reg in function.reads(node).chain(function.writes(node)) {
            require(function.group_of(reg).bank == reg.bank, "names a group in another bank")?;
            let is_copy = node.kind != Kind::Real;
            require(is_copy || reg.bank.is_file(), "computes with memory")?;
            require(is_copy || function.is_tuple(reg, self.chip), "names no tuple")?;
        }
        let is_valid = |unit: usize| self.states[unit] == State::Valid;
        require(function.reads(node).flat_map(Reg::units).all(is_valid), "reads an unset unit")?;
        if let Some(source) = node.tied.and_then(|i| node.src[usize::from(i)].reg()) {
            let width = node.dst[0].reg().map(|result| result.width);
            require(width == Some(source.width), "ties operands of two widths")?;
        }
        require(self.scc_is_set || !node.reads_scc(), "does not follow a write of scc")?;
        self.scc_is_set = node.op.has(Flag::WritesScc) && node.kind == Kind::Real
            || self.scc_is_set && (node.kind == Kind::Copy || node.op.has(Flag::ReadsScc));
        require(self.awaits_exec || node.dst[0] != Arg::EXEC, "sets exec too long after a marker")?;
        let is_scalar = node.kind == Kind::Copy && node.results().all(|reg| reg.bank.is_shared());
        self.awaits_exec = node.kind.is_marker() || self.awaits_exec && is_scalar;
        for reg in node.results() {
            self.write(reg)?;
        }
        let phis = edge.map_or(Vec::new(), |edge| function.writes(edge).collect());
        let takes_edge = matches!(node.kind, Kind::Else(_) | Kind::EndIf | Kind::Loop);
        match edge.map(|edge| edge.kind) {
            Some(Kind::Carry) => require(node.kind == Kind::Continue, "follows a carry")?,
            Some(_) => require(takes_edge, "follows a parallel copy")?,
            None => {}
        }
        if node.kind.is_marker() { self.marker(node.kind, phis) } else { Ok(()) }
    }

    fn write(&mut self, reg: Reg) -> Verdict {
        reg.units().try_for_each(|unit| {
            self.written.push(unit);
            let before = std::mem::replace(&mut self.states[unit], State::Valid);
            require(before == State::Unwritten, "writes a unit again")
        })
    }

    fn marker(&mut self, marker: Kind, phis: Vec<Reg>) -> Verdict {
        if let Kind::If(_) | Kind::Loop = marker {
            let splits_from = Some(self.written.len());
            phis.iter().try_for_each(|&phi| self.write(phi))?;
            let written = (marker != Kind::Loop).then_some(self.written.len());
            self.regions.push(OpenRegion {
                opener: marker,
                written,
                has_middle: false,
                splits_from,
                phis,
            });
            return Ok(());
        }
        let mut region = self.regions.pop().ok_or("ends no region")?;
        for unit in self.written.drain(region.written.unwrap_or(self.written.len())..) {
            self.states[unit] = State::Expired;
        }
        let had_middle = std::mem::replace(&mut region.has_middle, true);
        // Where the wave splits, each arm may leave scalars of its own, which are garbage if it is skipped.
        let is_one_sided =
            |phi: &Reg| region.opener == Kind::If(Test::Divergent) && phi.bank.is_shared();
        match (region.opener, marker, had_middle) {
            (Kind::If(test), Kind::Else(same), false) if test == same => {
                for phi in &phis {
                    let before =
                        std::mem::replace(&mut self.states[phi.first.index()], State::HalfWritten);
                    require(before == State::Unwritten, "writes a unit again")?;
                }
                region.phis = phis;
            }
            (Kind::If(_), Kind::EndIf, true) => {
                let (own, both): (Vec<Reg>, _) = phis.into_iter().partition(is_one_sided);
                let first = region.phis.iter().filter(|phi| !is_one_sided(phi));
                require(first.eq(&both), "has other results than the first arm")?;
                region.phis.iter().for_each(|phi| self.states[phi.units()].fill(State::Unwritten));
                return region.phis.into_iter().chain(own).try_for_each(|phi| self.write(phi));
            }
            (Kind::Loop, Kind::Exit(test), false) => {
                region.written = Some(self.written.len());
                region.splits_from = region.splits_from.filter(|_| test == Test::Divergent);
            }
            (Kind::Loop, Kind::Continue, true) => {
                // The lanes left at different times, so no scalar is right for all of them.
                for &unit in region.splits_from.map_or(&[][..], |start| &self.written[start..]) {
                    if self.function.reg(unit).bank.is_shared() {
                        self.states[unit] = State::Expired;
                    }
                }
                let mut carried = phis.iter();
                let carries = |phi: &Reg| carried.any(|other| other == phi);
                return require(region.phis.iter().all(carries), "leaves a value of its loop");
            }
            _ => return Err("is out of place"),
        }
        self.regions.push(region);
        Ok(())
    }
}
