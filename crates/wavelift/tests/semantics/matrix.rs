//! Every operation at every type, on awkward values, against `reference`.
//!
//! A back end picks other instructions for an operand that differs between lanes, one that does not,
//! and a constant. So each kernel applies its operation in many sections, one for each mix of those.

use std::fmt::Write;

use wavelift_runtime::{Case, Element};

use crate::engine::{Engine, Random, kernel, one_chip, report};
use crate::reference::{self, Operation, Want};
use crate::scalar::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Divergent,
    Uniform,
    Constant,
}

use Source::*;

const NAMES: [&str; 3] = ["a", "b", "c"];

/// A kernel under construction. Each thread of each section reads a row of operands and writes a result.
struct Sheet<'a> {
    operation: &'a Operation,
    /// The length of the vectors, or 0 for scalars.
    length: usize,
    threads: usize,
    body: String,
    /// For each operand, its elements in all rows.
    columns: Vec<Vec<u64>>,
    /// For each element, the sources of its operands.
    sources: Vec<Vec<Source>>,
}

impl Sheet<'_> {
    /// Adds a section. `value` gives an operand's element from its position, the round and the thread.
    fn section(
        &mut self,
        sources: &[Source],
        rounds: usize,
        value: impl Fn(usize, usize, usize, usize) -> u64,
    ) {
        let (width, threads) =
            (self.length.max(1), if sources.contains(&Divergent) { self.threads } else { 1 });
        let (start, row) = (self.sources.len(), width * threads);
        for (round, thread, element) in
            (0..rounds * row).map(|at| (at / row, at % row / width, at % width))
        {
            for (position, column) in self.columns.iter_mut().enumerate() {
                column.push(value(
                    position,
                    round,
                    if sources[position] == Divergent { thread } else { 0 },
                    element,
                ));
            }
            self.sources.push(sources.into());
        }
        let thread = if threads == 1 { "%zero" } else { "%thread" };
        let mut text = format!(
            "%end = arith.constant {rounds} : index\nscf.for %round = %zero to %end step %step {{\n\
             %at = affine.apply affine_map<(r, t) -> ({start} + r * {row} + t * {width})>(%round, {thread})\n"
        );
        let access = |ty: Scalar| match self.length {
            0 => ("memref", format!("memref<?x{ty}>")),
            length => ("vector", format!("memref<?x{ty}>, {}", ty.shaped(length))),
        };
        let mut operation =
            self.operation.text.replace("$r", &self.operation.result.shaped(self.length));
        for (position, (&ty, name)) in self.operation.operands.iter().zip(NAMES).enumerate() {
            let ((dialect, types), shaped) = (access(ty), ty.shaped(self.length));
            let load = format!("{dialect}.load %in_{name}[%at] : {types}");
            match sources[position] {
                Divergent => writeln!(text, "%{name} = {load}"),
                Uniform => writeln!(text, "%own_{name} = {load}\n%{name} = gpu.subgroup_broadcast %own_{name}, first_active_lane : {shaped}"),
                Constant => writeln!(text, "%{name} = arith.constant {}", ty.constant(self.length, |at| value(position, 0, 0, at))),
            }
            .unwrap();
            operation = operation.replace(&format!("${name}"), &shaped);
        }
        let (dialect, types) = access(self.operation.result);
        writeln!(self.body, "scf.execute_region {{\n{text}{operation}\n{dialect}.store %r, %out[%at] : {types}\n}}\nscf.yield\n}}").unwrap();
    }

    fn finish(&self) -> (String, Case) {
        let count = self.sources.len();
        let mut arguments = format!("%out: memref<?x{}>, %step: index", self.operation.result);
        let garbage = std::iter::repeat_n(self.operation.result.wrap(0x4545_4545_4545_4545), count);
        let mut case = Case::new("k", [1; 3], [self.threads as u32, 1, 1])
            .buffer(self.operation.result.array(garbage))
            .scalar(Element::I64, 1);
        for ((ty, name), column) in self.operation.operands.iter().zip(NAMES).zip(&self.columns) {
            write!(arguments, ", %in_{name}: memref<?x{ty}>").unwrap();
            case = case.buffer(ty.array(column.iter().copied()));
        }
        let body =
            format!("%zero = arith.constant 0 : index\n%thread = gpu.thread_id x\n{}", self.body);
        (kernel(&arguments, "kernel", &body).replace('?', &count.to_string()), case)
    }
}

fn sheet<'a>(
    operation: &'a Operation,
    length: usize,
    values: &[Vec<u64>],
    random: &mut Random,
) -> Sheet<'a> {
    let (arity, threads) = (values.len(), values.iter().map(Vec::len).max().unwrap());
    let mut sheet = Sheet {
        operation,
        length,
        threads,
        body: String::new(),
        columns: vec![Vec::new(); arity],
        sources: Vec::new(),
    };
    let pick = |position: usize, at: usize| values[position][at % values[position].len()];
    for mix in 0..3usize.pow(arity as u32) {
        let sources: Vec<Source> = (0..arity as u32)
            .map(|at| [Divergent, Uniform, Constant][mix / 3usize.pow(at) % 3])
            .collect();
        let count = |source| sources.iter().filter(|&&found| found == source).count();
        let is_thorough = length == 0 && arity < 3;
        // Over the rounds and the threads, two operands take every pair of values.
        let rounds = match count(Divergent) + count(Uniform) {
            0 => 1,
            1 if count(Divergent) == 1 => 1,
            2 if count(Divergent) == 0 && is_thorough => threads * threads,
            _ if is_thorough || mix == 0 => threads,
            _ => 3,
        };
        let copies = if count(Constant) == 0 || !is_thorough { 1 } else { threads };
        for copy in 0..copies {
            let shifts: Vec<usize> = (0..arity).map(|_| random.below(threads)).collect();
            let first_constant = sources.iter().position(|&source| source == Constant);
            sheet.section(&sources, rounds, |position, round, thread, element| {
                let at = match sources[position] {
                    Constant if first_constant == Some(position) && is_thorough => copy,
                    Constant => shifts[position],
                    Divergent => thread + round * position * usize::from(count(Divergent) > 1),
                    Uniform => {
                        shifts[position]
                            + if position == 1 && rounds > threads {
                                round / threads
                            } else {
                                round
                            }
                    }
                };
                pick(position, at + element * (2 * position + 1))
            });
        }
    }
    sheet
}

fn check(operations: &[Operation], values: impl Fn(Scalar) -> Vec<u64>) {
    let mut failures = Vec::new();
    for (number, operation) in operations.iter().enumerate() {
        let values: Vec<Vec<u64>> = operation.operands.iter().map(|&ty| values(ty)).collect();
        let has_pairs = operation
            .operands
            .iter()
            .chain([&operation.result])
            .any(|ty| ty.is_float() && ty.width() == 16);
        let vector = if has_pairs { 3 } else { [1, 2, 3, 4, 8][number % 5] };
        for length in
            [0, vector].into_iter().filter(|&length| length == 0 || operation.takes_vectors)
        {
            let sheet = sheet(operation, length, &values, &mut Random(number as u64));
            let ((source, case), Sheet { columns, sources, .. }) = (sheet.finish(), sheet);
            let rows: Vec<Vec<u64>> = (0..sources.len())
                .map(|at| columns.iter().map(|column| column[at]).collect())
                .collect();
            let mut wants: Vec<_> = rows.iter().map(|row| (operation.want)(row)).collect();
            // Poison stays in its element, but a division by zero leaves the whole vector undefined.
            if operation.text.contains("div") || operation.text.contains("rem") {
                let undefined = wants
                    .chunks_mut(length.max(1))
                    .filter(|row| row.iter().any(|want| matches!(want, Want::Anything)));
                undefined.for_each(|row| row.fill(Want::Anything));
            }
            // The interpreter shares its arithmetic with the folder, which the constants test.
            for engine in one_chip(number + length).into_iter().map(Engine::Simulator) {
                let wrong = engine.run(&source, &case).map_or_else(Some, |verdict| {
                    let mut results = verdict.buffer(0).unwrap().bits().enumerate();
                    let (at, got) =
                        results.find(|&(at, got)| !wants[at].accepts(operation.result, got))?;
                    Some(format!(
                        "{:?} {:x?} gave {got:#x}, not {:x?}",
                        sources[at], rows[at], wants[at]
                    ))
                });
                let Operation { text, operands, result, .. } = operation;
                failures.extend(wrong.map(|wrong| {
                    format!("{engine}: {text} {operands:?} -> {}: {wrong}", result.shaped(length))
                }));
            }
        }
    }
    report(&failures);
}

#[test]
fn integer_arithmetic() {
    check(&reference::integer_arithmetic(), Scalar::awkward);
}

#[test]
fn integer_tests_and_counts() {
    check(&reference::integer_tests_and_counts(), Scalar::awkward);
}

#[test]
fn float_arithmetic() {
    check(&reference::float_arithmetic(), Scalar::awkward);
    check(&reference::bounded_functions(), Scalar::awkward);
}

#[test]
fn float_tests() {
    check(&reference::float_tests(), Scalar::awkward);
}

#[test]
fn casts() {
    // A narrowing rounds these to even, and away from zero on a tie.
    let ties = [
        1.0 + 1.0 / 256.0,
        -1.0 - 1.0 / 2048.0,
        1.0 + 1.0 / 16_777_216.0,
        1.0 + 1.0 / 2048.0 + 1e-12,
        65520.0,
    ];
    let values = |ty: Scalar| {
        ty.awkward()
            .into_iter()
            .chain(ties.iter().filter(|_| ty.is_float()).map(|&tie| ty.round(tie)))
            .collect()
    };
    check(&reference::casts(), values);
}

/// The long sequences, whose faults hide between the awkward values.
#[test]
fn divisions_and_functions_on_random_values() {
    let all = [
        reference::integer_arithmetic(),
        reference::float_arithmetic(),
        reference::bounded_functions(),
        reference::casts(),
    ];
    let is_long = |operation: &Operation| {
        ["arith.div", "arith.rem", "sqrt", "math.exp", "math.log", "tofp", "fpto"]
            .iter()
            .any(|name| operation.text.contains(name))
            && operation.operands[0].width() >= 32
    };
    let operations: Vec<Operation> = all.into_iter().flatten().filter(is_long).collect();
    check(&operations, |ty| {
        let mut random = Random(ty.width().into());
        let value = |at: usize| match random.bits() {
            bits if !ty.is_float() => {
                ty.wrap(ty.signed(ty.wrap(bits.into())) >> random.below(ty.width() as usize))
            }
            bits if at.is_multiple_of(2) => {
                ty.round((bits as i64) as f64 / (1u64 << (56 + at % 8)) as f64)
            }
            bits => ty.round(ty.value(ty.wrap(bits.into()))),
        };
        (0..32).map(value).collect()
    });
}
