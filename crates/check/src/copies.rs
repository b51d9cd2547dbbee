//! Reads of LDS that come before the copies into it have landed.
//!
//! Addresses are not known here, and a pipeline reads one buffer while it fills another. So a read
//! is reported only if nothing can have filled its buffer yet, or if the copy is never awaited.

use wavelift_isa::{Flag, Format, Op};

use crate::finding::{Findings, Rule};
use crate::flow::{self, Message, State};
use crate::graph::Graph;
use crate::waits::{Queue, queues_of, waits_of};

pub(crate) fn check(graph: &Graph, findings: &mut Findings) {
    if graph.nodes.iter().any(|node| node.op().has(Flag::ToLds)) {
        flow::solve::<Copies>(graph, findings);
    }
}

/// A copy that may be outstanding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Copy {
    /// How many accesses have followed it in its queue.
    age: u8,
    node: usize,
}

impl Copy {
    /// No wait can leave so many outstanding.
    const GREATEST_AGE: u8 = 62;
}

#[derive(Clone, Default, PartialEq)]
struct Copies {
    /// The greatest age of any that has been started.
    oldest: Option<u8>,
    youngest: Option<Copy>,
    /// The youngest after which LDS has been read.
    passed: Option<Copy>,
    /// On some path, a store or an awaited copy has put something in LDS.
    may_be_filled: bool,
}

impl State for Copies {
    fn merge(&mut self, other: &Copies) {
        let younger = |a: Option<Copy>, b: Option<Copy>| a.into_iter().chain(b).min();
        self.oldest = self.oldest.max(other.oldest);
        self.youngest = younger(self.youngest, other.youngest);
        self.passed = younger(self.passed, other.passed);
        self.may_be_filled |= other.may_be_filled;
    }

    fn step(&mut self, graph: &Graph, index: usize, report: &mut dyn FnMut(Rule, Message)) {
        let (chip, node) = (graph.chip, &graph.nodes[index]);
        for (_, count) in waits_of(node.inst(), chip).into_iter().filter(|it| it.0 == Queue::Load) {
            self.may_be_filled |= self.oldest.is_some_and(|age| age >= count);
            self.youngest.take_if(|copy| copy.age >= count);
            self.passed.take_if(|copy| copy.age >= count);
        }

        let address = |copy: Copy| graph.nodes[copy.node].address;
        match (node.op().info().access, node.format(), self.youngest) {
            (Some(access), Format::Ds | Format::Flat, _) if !access.is_load() => {
                self.may_be_filled = true
            }
            (Some(_), Format::Ds, Some(copy)) if !self.may_be_filled => {
                let wait = Queue::Load.wait(self.oldest.unwrap_or(0), chip);
                report(Rule::EarlyRead, &|| {
                    format!(
                        "it reads LDS, and neither the copy at {:#x} nor any other is sure to have landed; it needs `{wait}` or less",
                        address(copy)
                    )
                });
            }
            (Some(_), Format::Ds, Some(_)) => self.passed = self.youngest,
            _ => {}
        }
        if let Some(copy) = self.passed.filter(|_| node.op() == Op::SEndpgm) {
            report(Rule::UnawaitedCopy, &|| {
                format!("LDS was read after the copy at {:#x}, which no wait covers", address(copy))
            });
        }

        if queues_of(node, chip).contains(&Queue::Load) {
            let ages = self.youngest.iter_mut().chain(&mut self.passed).map(|copy| &mut copy.age);
            ages.chain(&mut self.oldest).for_each(|age| *age = Copy::GREATEST_AGE.min(*age + 1));
        }
        if node.op().has(Flag::ToLds) {
            self.youngest = Some(Copy { age: 0, node: index });
            self.oldest.get_or_insert(0);
        }
    }
}
