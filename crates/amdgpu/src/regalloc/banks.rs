//! Chooses the values that lie in accumulation registers.
//!
//! Products can name those, and from CDNA2 on so can loads and stores. Anything else needs a copy.
//! Groups that phis and ties join form a web, which moves as a whole. On CDNA1 every accumulator
//! must move. Later chips share one file, so there webs move only where vector registers run short,
//! and those that cost the fewest copies for what they free go first.

use std::collections::VecDeque;
use std::ops::Range;

use wavelift_isa::{AccessKind, Format, Inst};
use wavelift_target::{Chip, Feature};

use super::{Limits, weight};
use crate::mir::{Arg, Bank, Function, Kind, Node, Reg, Role};
use crate::schedule::Analysis;

/// The vector registers that webs which are cheap to move should leave for the scheduler.
const ROOM: i32 = 72;
/// Those that webs which have two readers of each dword should leave, and those that any should.
const LESS_ROOM: i32 = 36;
const LEAST_ROOM: i32 = 12;
/// So many copies may serve another reader.
const REMEMBERED_COPIES: usize = 6;
/// How many positions may be looked at for each node, which keeps the time linear.
const EFFORT: usize = 2048;

#[derive(Clone, Default)]
struct Web {
    parent: usize,
    /// The copies that moving it would add, by how often they run.
    cost: u64,
    /// The most often that anything which names it runs.
    heat: u32,
    is_accumulator: bool,
    moves: bool,
}

/// One for each unit. That of a group's first unit stands for the group.
struct Webs(Vec<Web>);

impl Webs {
    fn root(&mut self, function: &Function, reg: Reg) -> usize {
        let mut web = function.group_of(reg).first.index();
        while self.0[web].parent != web {
            self.0[web].parent = self.0[self.0[web].parent].parent;
            web = self.0[web].parent;
        }
        web
    }

    fn join(&mut self, function: &Function, to: Arg, from: Arg) {
        if let (Arg::Reg(to), Arg::Reg(from), true) = (to, from, from.is_vector()) {
            let [to, from] = [to, from].map(|reg| self.root(function, reg));
            self.0[to.max(from)].parent = to.min(from);
        }
    }
}

/// Whether the results, and each source, can be an accumulation register.
fn can_name(node: &Node, chip: &Chip) -> (bool, [bool; 5]) {
    let (info, is_unified) = (node.op.info(), chip.has(Feature::UnifiedRegisters));
    let mut sources = [false; 5];
    match info.access {
        _ if node.kind == Kind::Copy => return (true, [true; 5]),
        _ if let Some(product) = info.matrix => {
            (sources[0], sources[1], sources[product.addend()]) = (is_unified, is_unified, true);
            return (true, sources);
        }
        Some(access) if is_unified && node.tied.is_none() => {
            let has_two = info.format == Format::Ds && node.src[Inst::EXTRA] != Arg::None;
            sources[Inst::DATA] = access.kind == AccessKind::Store && !has_two;
            return (access.is_load(), sources);
        }
        _ => {}
    }
    (false, sources)
}

/// Says whether anything moved.
pub(crate) fn choose(function: &mut Function, analysis: &Analysis, limits: &Limits) -> bool {
    let (chip, is_forced) = (limits.chip, limits.chip.has(Feature::SumsOnlyInAgprs));
    let is_short =
        analysis.pressure.peak[Bank::Vector] > limits.hard[Bank::Vector] - 2 * LEAST_ROOM;
    if limits.hard[Bank::Accumulator] == 0 || !is_forced && !is_short || !limits.has_products {
        return false;
    }
    let mut webs = measure(function, chip);
    match is_forced {
        true => webs.0.iter_mut().for_each(|web| web.moves = web.is_accumulator),
        false => relieve(&mut webs, function, analysis, limits),
    }
    for unit in 0..function.units.len() {
        let web = webs.root(function, function.reg(unit));
        if webs.0[web].moves {
            function.units[unit].group.bank = Bank::Accumulator;
        }
    }
    function.rewrite(|function, reg| Reg { bank: function.group_of(reg).bank, ..reg });
    function.rebuild(|function, old| add_copies(function, old, chip));
    true
}

fn measure(function: &Function, chip: &Chip) -> Webs {
    let new = |parent| Web { parent, ..Web::default() };
    let mut webs = Webs((0..function.units.len()).map(new).collect());
    for node in &function.nodes {
        function.moves(node).iter().for_each(|it| webs.join(function, it.to.into(), it.from));
        if let Some(tied) = node.tied {
            webs.join(function, node.dst[0], node.src[usize::from(tied)]);
        }
    }
    let mut depth = 0;
    for node in &function.nodes {
        depth = depth + u32::from(node.kind == Kind::Loop) - u32::from(node.kind == Kind::Continue);
        let (result, sources) = can_name(node, chip);
        let mut name = |arg: Arg, is_free: bool| {
            let (Arg::Reg(reg), true) = (arg, arg.is_vector()) else { return };
            let root = webs.root(function, reg);
            let web = &mut webs.0[root];
            web.heat = web.heat.max(weight(depth));
            web.cost += u64::from(!is_free) * u64::from(weight(depth)) * u64::from(reg.width);
            web.is_accumulator |= node.is_product() && arg == node.dst[0];
        };
        node.used_sources().iter().zip(sources).for_each(|(&arg, is_free)| name(arg, is_free));
        node.dst.iter().for_each(|&arg| name(arg, result));
    }
    for &(_, input) in &function.inputs {
        let root = webs.root(function, input);
        webs.0[root].heat = 0;
    }
    webs
}

/// A span, and how many units have it.
type Spans = (Range<usize>, i32);

/// A web that could move, with the spans of all its units.
struct Choice {
    root: usize,
    spans: Vec<Spans>,
    /// The copies for each register that it frees at the position where most are live, in 16ths.
    price: u64,
    length: usize,
}

/// Marks the webs that move.
fn relieve(webs: &mut Webs, function: &Function, analysis: &Analysis, limits: &Limits) {
    let mut spans_of: Vec<Vec<Spans>> = vec![Vec::new(); webs.0.len()];
    let mut widths = vec![0; webs.0.len()];
    for span in &analysis.liveness.spans {
        let reg = function.reg(span.unit as usize);
        if reg.bank == Bank::Vector && span.start < span.end {
            let root = webs.root(function, reg);
            let positions = span.start as usize..span.end as usize;
            match spans_of[root].last_mut() {
                Some((last, units)) if *last == positions => *units += 1,
                _ => spans_of[root].push((positions, 1)),
            }
            widths[root] = function.group_of(reg).width.max(widths[root]);
        }
    }
    let hottest = webs.0.iter().map(|web| web.heat).max().unwrap_or(1);
    let choice = |(root, spans): (usize, Vec<Spans>)| {
        let Web { cost, heat, .. } = webs.0[root];
        let length = spans.iter().map(|(span, units)| span.len() * *units as usize).sum();
        let price = || 16 * cost / (u64::from(hottest) * u64::from(widths[root]));
        (widths[root] > 1 && heat > 0).then(|| Choice { root, price: price(), length, spans })
    };
    let mut choices: Vec<Choice> = spans_of.into_iter().enumerate().filter_map(choice).collect();
    choices.sort_by_key(|it| (it.price / 16, std::cmp::Reverse(it.length)));

    // How many more registers each position could have in its two files.
    let spare = |bank| -> Vec<i32> {
        analysis.pressure.at.iter().map(|live| limits.hard[bank] - live[bank]).collect()
    };
    let (mut vectors, mut accumulators) = (spare(Bank::Vector), spare(Bank::Accumulator));
    let mut effort = EFFORT * function.nodes.len();
    for choice in &choices {
        let Some(left) = effort.checked_sub(choice.length) else { return };
        effort = left;
        let has = |spare: &[i32], count: i32| {
            let suffices =
                |places: &[i32]| places.iter().fold(true, |all, &it| all & (it >= count));
            choice.spans.iter().all(|(span, _)| spare[span.clone()].chunks(128).all(suffices))
        };
        let add = |spare: &mut [i32], count: i32| {
            for (span, units) in &choice.spans {
                spare[span.clone()].iter_mut().for_each(|place| *place += count * units);
            }
        };
        let wanted =
            [ROOM, LESS_ROOM, LESS_ROOM].get(choice.price as usize / 16).unwrap_or(&LEAST_ROOM);
        if has(&vectors, *wanted) {
            continue;
        }
        add(&mut accumulators, -1);
        let moves = has(&accumulators, 0);
        add(if moves { &mut vectors } else { &mut accumulators }, 1);
        webs.0[choice.root].moves = moves;
    }
}

/// Lets every node that cannot name an accumulation register use a copy.
fn add_copies(function: &mut Function, old: &[Node], chip: &Chip) {
    let moved = |arg: Arg| arg.reg().filter(|reg| reg.bank == Bank::Accumulator);
    let mut recent = VecDeque::<(Reg, Reg)>::new();
    for mut node in old.iter().copied() {
        if node.kind.is_marker() || node.dst[0] == Arg::EXEC {
            recent.clear();
        }
        let (result, sources) = can_name(&node, chip);
        for (source, _) in node.src.iter_mut().zip(sources).filter(|(_, can)| !can) {
            let Some(reg) = moved(*source) else { continue };
            let known = recent.iter().find(|it| it.0 == reg).map(|it| it.1);
            *source = Arg::Reg(known.unwrap_or_else(|| {
                let copy = function.new_group(Bank::Vector, reg.width.into(), Role::Fixed);
                function.nodes.push(Node::copy(copy, reg.into()));
                recent.push_front((reg, copy));
                recent.truncate(REMEMBERED_COPIES);
                copy
            }));
        }
        let (place, results) = (function.nodes.len(), node.dst);
        function.nodes.push(node);
        for (i, own) in results.into_iter().enumerate().filter(|_| !result) {
            let Some(reg) = moved(own) else { continue };
            let copy = function.new_group(Bank::Vector, reg.width.into(), Role::Fixed).into();
            function.nodes[place].dst[i] = copy;
            function.nodes.push(Node::copy(reg, copy));
        }
    }
}
