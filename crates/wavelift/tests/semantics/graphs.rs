//! Random graphs of `cf` branches, irreducible ones too, against a direct walk of the graph.
//!
//! Each block mixes its state with a value from a block that dominates it, and branches on the result.

use std::fmt::Write;

use wavelift_runtime::{Case, Element};

use crate::engine::{Random, engines, programs, report};
use crate::scalar::Scalar::I32;

const THREADS: u32 = 70;
const FUEL: u32 = 24;

struct Block {
    factor: u32,
    /// A block that dominates this one, or this one itself.
    reads: usize,
    /// It returns if there are none. Each edge says whether it passes on the state before the mix.
    edges: Vec<(usize, bool)>,
}

fn reachable(blocks: &[Block], without: usize) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; blocks.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if block != without && !std::mem::replace(&mut seen[block], true) {
            pending.extend(blocks[block].edges.iter().map(|edge| edge.0));
        }
    }
    seen
}

/// The last edge of a block leads forwards, and is the one that a thread with no fuel takes.
fn graph(random: &mut Random) -> Vec<Block> {
    let (count, backwards) = (2 + random.below(14), 2 + random.below(6));
    let block = |number: usize| {
        let degree =
            if number + 1 == count { 0 } else { random.pick(&[0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 4]) };
        let edge = |position| {
            let forwards = number + 1 + random.below(4.min(count - number - 1));
            let is_free = position + 1 < degree && random.one_in(backwards);
            (if is_free { random.below(count) } else { forwards }, random.one_in(4))
        };
        Block {
            edges: (0..degree).map(edge).collect(),
            factor: random.bits() as u32 >> 1 | 1,
            reads: number,
        }
    };
    let mut blocks: Vec<Block> = (0..count).map(block).collect();
    let without: Vec<Vec<bool>> = (0..count).map(|block| reachable(&blocks, block)).collect();
    for (number, block) in blocks.iter_mut().enumerate() {
        block.reads =
            random.pick(&(0..count).filter(|&other| !without[other][number]).collect::<Vec<_>>());
    }
    blocks
}

/// The value that a thread returns, and its count of the blocks that it ran.
fn walk(blocks: &[Block], mut state: u32) -> (u32, u32) {
    let (mut products, mut at) = (vec![0u32; blocks.len()], 0);
    for visits in 1.. {
        let block = &blocks[at];
        products[at] = state.wrapping_mul(block.factor);
        let mixed = (products[at] >> 9).wrapping_add(products[block.reads]);
        let Some(last) = block.edges.len().checked_sub(1) else { return (mixed, visits) };
        let choice =
            if visits > FUEL { last } else { (mixed >> 12) as usize % 4 % block.edges.len() };
        (at, state) = (block.edges[choice].0, if block.edges[choice].1 { state } else { mixed });
    }
    unreachable!()
}

fn text(blocks: &[Block], is_uniform: bool) -> String {
    let mut text = String::new();
    for (n, Block { factor, reads, edges }) in blocks.iter().enumerate() {
        let count = edges.len().max(1);
        write!(
            text,
            "^b{n}(%s{n}: i32, %v{n}: i32):
               %factor{n} = arith.constant {factor} : i32
               %p{n} = arith.muli %s{n}, %factor{n} : i32
               %high{n} = arith.shrui %p{n}, %c9 : i32
               %m{n} = arith.addi %high{n}, %p{reads} : i32
               %w{n} = arith.addi %v{n}, %c1 : i32
               %count{n} = arith.constant {count} : i32
               %last{n} = arith.subi %count{n}, %c1 : i32
               %bits{n} = arith.shrui %m{n}, %c12 : i32
               %two{n} = arith.andi %bits{n}, %c3 : i32
               %free{n} = arith.remui %two{n}, %count{n} : i32
               %spent{n} = arith.cmpi ugt, %w{n}, %fuel : i32
               %choice{n} = arith.select %spent{n}, %last{n}, %free{n} : i32\n"
        )
        .unwrap();
        if factor & 6 == 0 || edges.is_empty() {
            writeln!(text, "memref.store %w{n}, %visits[%at] : memref<{THREADS}xi32>").unwrap();
        }
        let edge = |at: usize| {
            format!(
                "^b{}(%{}{n}, %w{n} : i32, i32)",
                edges[at].0,
                if edges[at].1 { 's' } else { 'm' }
            )
        };
        match edges.len() {
            0 => writeln!(text, "return %m{n} : i32"),
            1 => writeln!(text, "cf.br {}", edge(0)),
            2 => writeln!(
                text,
                "%is{n} = arith.trunci %choice{n} : i32 to i1\ncf.cond_br %is{n}, {}, {}",
                edge(1),
                edge(0)
            ),
            _ => {
                let cases: String = (1..count).map(|at| format!(", {at}: {}", edge(at))).collect();
                writeln!(text, "cf.switch %choice{n} : i32, [default: {}{cases}]", edge(0))
            }
        }
        .unwrap();
    }
    let constants: String =
        [0, 1, 3, 9, 12].map(|c| format!("%c{c} = arith.constant {c} : i32\n")).concat();
    let (buffer, first) =
        (format!("memref<{THREADS}xi32>"), if is_uniform { "%seed" } else { "%own" });
    format!(
        "gpu.module @m {{
           func.func @walk(%first: i32, %visits: {buffer}, %at: index) -> i32 {{
             {constants} %fuel = arith.constant {FUEL} : i32
             cf.br ^b0(%first, %c0 : i32, i32)
             {text}
           }}
           gpu.func @k(%seed: i32, %out: {buffer}, %visits: {buffer}) kernel {{
             %at = gpu.thread_id x
             %thread = arith.index_cast %at : index to i32
             %own = arith.addi %seed, %thread : i32
             %once = func.call @walk({first}, %visits, %at) : (i32, {buffer}, index) -> i32
             %twice = func.call @walk(%once, %visits, %at) : (i32, {buffer}, index) -> i32
             memref.store %twice, %out[%at] : {buffer}
             gpu.return
           }}
         }}"
    )
}

#[test]
fn random_graphs() {
    let mut failures = Vec::new();
    for number in programs(0..150) {
        let mut random = Random(number);
        let (blocks, is_uniform, seed) =
            (graph(&mut random), random.one_in(4), random.bits() as u32 >> 1);
        let ends = (0..THREADS).map(|thread| {
            walk(&blocks, walk(&blocks, seed + if is_uniform { 0 } else { thread }).0)
        });
        let zeros = || I32.array([0; THREADS as usize]);
        let case = Case::new("k", [1; 3], [THREADS, 1, 1])
            .scalar(Element::I32, seed.into())
            .checked(zeros(), I32.array(ends.clone().map(|end| end.0.into())))
            .checked(zeros(), I32.array(ends.map(|end| end.1.into())));
        let source = text(&blocks, is_uniform);
        let failed = engines(number as usize)
            .into_iter()
            .filter_map(|engine| engine.failure(&source, &case));
        failures.extend(failed.map(|failure| format!("graph {number}: {failure}")));
    }
    report(&failures);
}
