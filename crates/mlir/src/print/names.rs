//! The names of values: `%0`, `%arg1`, and those that operations suggest, such as `%c0_i32`.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::ops::{Dimension, Word};
use crate::{AttrKind, Ir, Op, OpKind, Region, Type, Value, Values, key};

/// A run of values that share a name, as in `%sizes:2`.
struct Run {
    name: String,
    values: Values,
}

pub(super) struct Names {
    runs: Vec<Run>,
    /// For each value, its run.
    run_of: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Counters {
    values: u32,
    arguments: u32,
    conflicts: u32,
}

struct Namer<'a> {
    ir: &'a Ir,
    generic: bool,
    names: Names,
    next: Counters,
    /// The suggested names that the regions around this one have taken.
    taken: FxHashSet<String>,
}

impl Names {
    pub fn of(ir: &Ir, generic: bool) -> Names {
        let names = Names { runs: Vec::new(), run_of: vec![0; ir.value_count()] };
        let mut namer =
            Namer { ir, generic, names, next: Counters::default(), taken: FxHashSet::default() };
        namer.region(ir.regions(ir.root())[0]);
        namer.names
    }

    fn run(&self, value: Value) -> &Run {
        &self.runs[self.run_of[value.index()] as usize]
    }

    pub fn write_use(&self, value: Value, text: &mut String) {
        let Run { name, values } = self.run(value);
        text.extend(["%", name]);
        if values.len() > 1 {
            let _ = write!(text, "#{}", value.index() - values.at(0).index());
        }
    }

    /// `%a, %b:2 = `
    pub fn write_definitions(&self, results: Values, text: &mut String) {
        let mut position = 0;
        while position < results.len() {
            let Run { name, values } = self.run(results.at(position));
            text.extend(["%", name]);
            if values.len() > 1 {
                let _ = write!(text, ":{}", values.len());
            }
            position += values.len();
            text.push_str(if position < results.len() { ", " } else { " = " });
        }
    }
}

impl Namer<'_> {
    /// Names a region's own values, and then those of the regions in it, the last first. In custom
    /// form each of those starts from the same numbers.
    fn region(&mut self, region: Region) {
        let (ir, first_run) = (self.ir, self.names.runs.len());
        for block in ir.blocks(region) {
            let arguments = ir.arguments(block);
            for position in 0..arguments.len() {
                let name = if ir.block_position(block) == 0 {
                    self.next.arguments += 1;
                    format!("arg{}", self.next.arguments - 1)
                } else {
                    self.number()
                };
                self.bind(name, arguments.slice(position, 1));
            }
            ir.ops(block).for_each(|op| self.results(op));
        }
        let (own_runs, counters) = (first_run..self.names.runs.len(), self.next);
        let inner: Vec<Region> = ir.ops_in(region).flat_map(|op| ir.regions(op)).copied().collect();
        for &inner in inner.iter().rev() {
            self.region(inner);
            if !self.generic {
                self.next = counters;
            }
        }
        for run in &self.names.runs[own_runs] {
            self.taken.remove(&run.name);
        }
    }

    fn results(&mut self, op: Op) {
        let results = self.ir.results(op);
        let suggested = if self.generic { Vec::new() } else { suggestions(self.ir, op) };
        if suggested.is_empty() && !results.is_empty() {
            let name = self.number();
            return self.bind(name, results);
        }
        // Each name lasts until the next.
        let ends = suggested.iter().skip(1).map(|&(start, _)| start).chain([results.len()]);
        for ((start, stem), end) in
            suggested.iter().zip(ends).filter(|((start, _), end)| start < end)
        {
            let mut name = stem.clone();
            while !self.taken.insert(name.clone()) {
                name = format!("{stem}_{}", self.next.conflicts);
                self.next.conflicts += 1;
            }
            self.bind(name, results.slice(*start, end - start));
        }
    }

    fn number(&mut self) -> String {
        self.next.values += 1;
        (self.next.values - 1).to_string()
    }

    fn bind(&mut self, name: String, values: Values) {
        let run = self.names.runs.len() as u32;
        values.iter().for_each(|value| self.names.run_of[value.index()] = run);
        self.names.runs.push(Run { name, values });
    }
}

/// The names that an operation asks for, each with the first result that takes it.
fn suggestions(ir: &Ir, op: Op) -> Vec<(usize, String)> {
    use OpKind::*;
    let short_name = ir.op_name(op).rsplit('.').next().unwrap_or_default();
    let first = |name: String| vec![(0, name)];
    let names: &[&str] = match ir.kind(op) {
        ArithConstant | IndexConstant | IndexBoolConstant => return first(constant_name(ir, op)),
        GpuThreadId | GpuBlockId | GpuBlockDim | GpuGridDim | GpuGlobalId => {
            let axis = ir.word_attr::<Dimension>(op).map_or("", Word::word);
            return first(format!("{short_name}_{axis}"));
        }
        MemrefExtractStridedMetadata => {
            let rank = ir.shape(ir.operand_type(op, 0)).len();
            let names = [(0, "base_buffer"), (1, "offset"), (2, "sizes"), (2 + rank, "strides")];
            return names.map(|(start, name)| (start, name.into())).into();
        }
        MemrefAlloc
        | MemrefAlloca
        | MemrefDim
        | MemrefCast
        | MemrefSubview
        | MemrefReinterpretCast
        | MemrefCollapseShape
        | MemrefExpandShape
        | MemrefTranspose
        | MemrefView => &[short_name],
        MemrefAssumeAlignment => &["assume_align"],
        MemrefMemorySpaceCast => &["memspacecast"],
        ArithAdduiExtended => &["sum", "overflow"],
        ArithMulsiExtended | ArithMuluiExtended => &["low", "high"],
        MathSincos => &["sin", "cos"],
        VectorDeinterleave => &["res1", "res2"],
        GpuShuffle => &["shuffleResult", "valid"],
        GpuRotate => &["rotateResult", "valid"],
        GpuAlloc => &["memref", "asyncToken"],
        _ => &[],
    };
    names.iter().map(|&name| name.to_owned()).enumerate().collect()
}

fn constant_name(ir: &Ir, op: Op) -> String {
    match ir.attr(op, key::VALUE).map(|value| ir.attr_kind(value)) {
        Some(&AttrKind::Int(value, Type::I1)) => (value != 0).to_string(),
        Some(AttrKind::Int(value, _)) if ir.kind(op) == OpKind::IndexConstant => {
            format!("idx{value}")
        }
        Some(AttrKind::Int(value, Type::INDEX)) => format!("c{value}"),
        Some(&AttrKind::Int(value, ty)) => format!("c{value}_{}", ir.show_type(ty)),
        Some(&AttrKind::WideInt(value, ty)) => format!("c{}_{}", value.get(), ir.show_type(ty)),
        _ => "cst".into(),
    }
}
