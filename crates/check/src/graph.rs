//! The instructions that a kernel can reach, and which can follow which.

use std::collections::BTreeMap;

use wavelift_isa::object::CodeObject;
use wavelift_isa::{Format, Immediate, Inst, Issue, Op, Operand, Type, decode};
use wavelift_target::Chip;

use crate::finding::{Findings, Rule};
use crate::registers::{self, Register};

/// How many instructions can lie between `s_getpc_b64` and the long branch that uses it.
const LONG_BRANCH_LENGTH: usize = 8;

/// One instruction, or one dual-issue pair.
pub(crate) struct Node {
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(crate) issue: Issue,
    pub(crate) reads: Vec<Register>,
    pub(crate) writes: Vec<Register>,
    pub(crate) successors: Vec<usize>,
    pub(crate) predecessors: Vec<usize>,
}

impl Node {
    /// The instruction. Both halves of a pair are plain vector instructions, so one stands for both.
    pub(crate) fn inst(&self) -> &Inst {
        let (Issue::Single(inst) | Issue::Dual(inst, _)) = &self.issue;
        inst
    }

    pub(crate) fn op(&self) -> Op {
        self.inst().op
    }

    pub(crate) fn format(&self) -> Format {
        self.op().format()
    }

    /// The halves of `register` that it reads, as [`registers::halves_read`] gives them.
    pub(crate) fn halves_read(&self, register: Register, chip: &Chip) -> u8 {
        match &self.issue {
            _ if !self.reads.contains(&register) => 0,
            Issue::Single(inst) => registers::halves_read(inst, register, chip),
            Issue::Dual(..) => registers::WHOLE,
        }
    }

    fn end(&self) -> u64 {
        self.address + self.size
    }
}

/// A kernel with the functions that it calls, in order of address.
pub(crate) struct Graph<'a> {
    pub(crate) chip: &'a Chip,
    pub(crate) nodes: Vec<Node>,
    /// There is none if the first instruction is unreadable.
    pub(crate) entry: Option<usize>,
}

/// Where an instruction can lead.
#[derive(Default)]
struct Exits {
    addresses: Vec<u64>,
    /// To after any call. Returns are not matched with their calls, which can only add paths.
    returns: bool,
}

impl<'a> Graph<'a> {
    pub(crate) fn explore(
        object: &CodeObject,
        entry: u64,
        chip: &'a Chip,
        findings: &mut Findings,
    ) -> Graph<'a> {
        let mut found: BTreeMap<u64, (Node, Exits)> = BTreeMap::new();
        let mut return_addresses = Vec::new();
        let mut unvisited = vec![entry];
        while let Some(address) = unvisited.pop() {
            if found.contains_key(&address) {
                continue;
            }
            let node = match read(object, address, chip) {
                Ok(node) => node,
                Err(why) => {
                    findings.at_address(Rule::Unreadable, address, why);
                    continue;
                }
            };
            let exits =
                exits(&node, found.range(..address).rev().map(|(_, (node, _))| node), object);
            if matches!(node.op(), Op::SSwappcB64 | Op::SCallB64) {
                return_addresses.push(node.end());
                unvisited.push(node.end());
            }
            unvisited.extend(&exits.addresses);
            found.insert(address, (node, exits));
        }

        let (mut nodes, exits): (Vec<_>, Vec<_>) = found.into_values().unzip();
        let index = |nodes: &[Node], address| {
            nodes.binary_search_by_key(&address, |node| node.address).ok()
        };
        for (from, Exits { mut addresses, returns }) in exits.into_iter().enumerate() {
            addresses.extend(return_addresses.iter().filter(|_| returns));
            if addresses.is_empty() && !matches!(nodes[from].op(), Op::SEndpgm | Op::STrap) {
                findings.at(
                    Rule::Unreadable,
                    &nodes[from],
                    "the checker cannot tell where this leads",
                );
            }
            for address in addresses {
                if let Some(to) = index(&nodes, address) {
                    nodes[from].successors.push(to);
                    nodes[to].predecessors.push(from);
                }
            }
        }
        Graph { chip, entry: index(&nodes, entry), nodes }
    }
}

fn read(object: &CodeObject, address: u64, chip: &Chip) -> Result<Node, String> {
    let in_code = |segment: &wavelift_isa::object::Segment| {
        segment.executable && address.wrapping_sub(segment.address) < segment.size
    };
    let bytes = object
        .bytes_at(address)
        .filter(|_| address.is_multiple_of(4) && object.segments.iter().any(in_code));
    let (issue, size) =
        decode(chip, bytes.ok_or("a path leaves the code")?).map_err(|error| error.to_string())?;
    let insts = match issue {
        Issue::Single(inst) if inst.op == Op::SCodeEnd => {
            return Err("a path runs into the padding".into());
        }
        Issue::Single(inst) => vec![inst],
        Issue::Dual(first, second) => vec![first, second],
    };
    Ok(Node {
        address,
        size: size as u64,
        issue,
        reads: insts.iter().flat_map(|inst| registers::reads(inst, chip)).collect(),
        writes: insts.iter().flat_map(|inst| registers::writes(inst, chip)).collect(),
        successors: Vec::new(),
        predecessors: Vec::new(),
    })
}

/// `earlier` are the known instructions before `node`, the nearest first.
fn exits<'n>(node: &Node, earlier: impl Iterator<Item = &'n Node>, object: &CodeObject) -> Exits {
    const ABORT_TRAP: i32 = 2;
    let (inst, next) = (node.inst(), node.end());
    let relative = next.wrapping_add_signed(4 * i64::from(inst.imm));
    let addresses = match inst.op {
        Op::SEndpgm => Vec::new(),
        Op::STrap if inst.imm == ABORT_TRAP => Vec::new(),
        Op::SBranch | Op::SCallB64 => vec![relative],
        _ if inst.op.info().immediate == Immediate::Branch => vec![relative, next],
        Op::SSetpcB64 => match computed_address(inst.src[0], earlier) {
            Some(target) => vec![target],
            None => return Exits { addresses: Vec::new(), returns: true },
        },
        // A call through a pointer may reach any function.
        Op::SSwappcB64 => computed_address(inst.src[0], earlier).map_or_else(
            || {
                let is_kernel =
                    |address| object.kernels.iter().any(|kernel| kernel.entry_address == address);
                object
                    .functions
                    .iter()
                    .map(|function| function.address)
                    .filter(|&address| !is_kernel(address))
                    .collect()
            },
            |target| vec![target],
        ),
        _ => vec![next],
    };
    Exits { addresses, returns: false }
}

/// The address in `pair`, if the last few instructions made it by adding to the program counter.
fn computed_address<'n>(pair: Operand, earlier: impl Iterator<Item = &'n Node>) -> Option<u64> {
    let low = Register::tuple(pair, 1).next()?;
    let mut writers = earlier.take(LONG_BRANCH_LENGTH).filter(|node| node.writes.contains(&low));
    let (sum, start) =
        (writers.next()?.inst(), writers.next().filter(|node| node.op() == Op::SGetpcB64)?);
    let distance = match sum.src {
        [first, constant, ..] if first == pair => constant.value(Type::B32)?,
        [constant, second, ..] if second == pair && sum.op == Op::SAddU32 => {
            constant.value(Type::B32)?
        }
        _ => return None,
    };
    match sum.op {
        Op::SAddU32 => Some(start.end().wrapping_add_signed((distance as i32).into())),
        Op::SSubU32 => Some(start.end().wrapping_sub(distance)),
        _ => None,
    }
}
