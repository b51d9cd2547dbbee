//! Native against emulated float atomics, under contention.
//!
//! Work item `i` takes the minimum of its own value and address `i mod n`, with relaxed order.

mod report;

use std::time::Duration;

use wavelift_runtime::{self as runtime, Array, Element};
use wavelift_target::{AtomicKind, AtomicPlan, AtomicQuery, AtomicType, Settings, Space};

pub use report::Report;
use report::{Measure, Row};

use crate::{Atomics, Compiler, Diagnostic, Error, FloatAtomics, Target, opencl};

const BLOCK: u32 = 256;
const DEVICE_ITEMS: u32 = 1 << 22;
const SIMULATED_ITEMS: u32 = 1 << 12;
const ADDRESSES: [u32; 5] = [1, 64, 1 << 10, 1 << 16, 1 << 22];
const TYPES: [(Element, AtomicType); 2] =
    [(Element::F32, AtomicType::F32), (Element::F64, AtomicType::F64)];
/// The best of so many runs counts.
const RUNS: usize = 5;

/// The ways to take a minimum, in the order of the columns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Native,
    PlainLoop,
    SkippingLoop,
}

/// Runs a kernel once, checks it, and says what it took.
type Runner = Box<dyn FnMut(&runtime::Case) -> Result<Measure, Error>>;

/// Times each way on an OpenCL device. `progress` is told how many rows of how many are done.
///
/// # Errors
///
/// The driver fails, or a result is wrong.
pub fn on_opencl(
    device: opencl::Device,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Report, Error> {
    let capabilities = &device.inner.capabilities;
    let prepare = |way: Way, ty: AtomicType| {
        let bits = capabilities.float_atomic_bits(ty).unwrap_or_default();
        if way == Way::Native && bits.reports(AtomicKind::MinNum) != (true, true) {
            return Ok(None);
        }
        let compiler = opencl::Compiler::new().atomics(Atomics::Relaxed).native_f64_min_max();
        let mut program = compiler.float_atomics(way.mode()).build(&way.source(ty), device)?;
        // Where linking fails, what was built is a loop.
        if way == Way::Native && device.inner.linking() == wavelift_target::opencl::Linking::Failed
        {
            return Ok(None);
        }
        let runner: Runner = Box::new(move |case| {
            let mut best = Duration::MAX;
            for _ in 0..RUNS {
                checked(case.run(&mut program.built, &[]))?;
                best = best.min(program.time());
            }
            Ok(Measure::Time(best))
        });
        Ok(Some(runner))
    };
    let types = if capabilities.f64 && capabilities.atomics_64 { &TYPES[..] } else { &TYPES[..1] };
    let rows = measure(DEVICE_ITEMS, types, prepare, progress)?;
    Ok(Report { device: device.name(), items: DEVICE_ITEMS, rows })
}

/// Counts the atomic operations and the retries of each way on the simulator of a chip.
///
/// # Errors
///
/// The chip has no back end, or a result is wrong.
pub fn on_simulator(
    target: Target,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Report, Error> {
    let atomics = Atomics::Relaxed;
    let settings = Settings::new(target.compilable()?);
    let prepare = |way: Way, ty: AtomicType| {
        let query =
            AtomicQuery::under(atomics.setting(), (AtomicKind::MinNum, ty), Space::Global, false);
        if way == Way::Native && settings.plan_atomic(query) != AtomicPlan::Native {
            return Ok(None);
        }
        let compiler = Compiler::new(target).atomics(atomics).float_atomics(way.mode());
        let code_object = compiler.compile(&way.source(ty))?.into_code_object();
        let runner: Runner = Box::new(move |case| {
            let stats = checked(case.run(&mut runtime::Simulator::new(), &code_object))?.stats;
            let stats = stats.unwrap_or_default();
            Ok(Measure::Counts { atomics: stats.atomics, retries: stats.failed_compare_swaps })
        });
        Ok(Some(runner))
    };
    let rows = measure(SIMULATED_ITEMS, &TYPES, prepare, progress)?;
    Ok(Report { device: format!("sim:{target}"), items: SIMULATED_ITEMS, rows })
}

/// `prepare` gives no runner for a way that the device lacks.
fn measure(
    items: u32,
    types: &[(Element, AtomicType)],
    prepare: impl Fn(Way, AtomicType) -> Result<Option<Runner>, Error>,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<Row>, Error> {
    let mut counts: Vec<u32> = ADDRESSES.iter().map(|&count| count.min(items)).collect();
    counts.dedup();
    let (mut rows, total) = (Vec::new(), types.len() * counts.len());
    progress(0, total);
    for &(element, ty) in types {
        let [native, plain, skipping] =
            [Way::Native, Way::PlainLoop, Way::SkippingLoop].map(|way| prepare(way, ty));
        let mut runners = [native?, plain?, skipping?];
        for &addresses in &counts {
            let case = case(element, items, addresses);
            let [native, plain, skipping] =
                runners.each_mut().map(|runner| runner.as_mut().map(|run| run(&case)).transpose());
            rows.push(Row { ty, addresses, measures: [native?, plain?, skipping?] });
            progress(rows.len(), total);
        }
    }
    Ok(rows)
}

fn checked(outcome: Result<runtime::Verdict, runtime::Error>) -> Result<runtime::Verdict, Error> {
    let verdict = outcome.map_err(Diagnostic::error)?;
    if verdict.passed() { Ok(verdict) } else { Err(Diagnostic::error(verdict).into()) }
}

/// The values are in no order, so the minimum at an address changes ever more rarely.
fn case(element: Element, items: u32, addresses: u32) -> runtime::Case {
    let value = |item: u32| {
        let mixed = (u64::from(item) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed >> 40) as f32 - 8_000_000.5
    };
    let array = |values: &[f32]| {
        let bits = |&value: &f32| match element {
            Element::F32 => value.to_bits().into(),
            _ => f64::from(value).to_bits(),
        };
        Array::from_bits(element, values.iter().map(bits))
    };
    let values: Vec<f32> = (0..items).map(value).collect();
    let before = vec![f32::INFINITY; addresses as usize];
    let mut after = before.clone();
    for row in values.chunks(after.len()) {
        after.iter_mut().zip(row).for_each(|(least, &value)| *least = least.min(value));
    }
    runtime::Case::new("minimum", [items / BLOCK, 1, 1], [BLOCK, 1, 1])
        .buffer(array(&values))
        .scalar(Element::I32, (addresses - 1).into())
        .checked(array(&before), array(&after))
}

impl Way {
    fn mode(self) -> FloatAtomics {
        if self == Way::Native { FloatAtomics::Native } else { FloatAtomics::Inline }
    }

    /// A generic atomic always writes, so it is the plain loop.
    fn source(self, ty: AtomicType) -> String {
        let memref = format!("memref<?x{ty}>");
        let atomic = match self {
            Way::PlainLoop => format!(
                "memref.generic_atomic_rmw %least[%slot] : {memref} {{
                 ^body(%seen: {ty}):
                   %new = arith.minnumf %seen, %value : {ty}
                   memref.atomic_yield %new : {ty}
                 }}"
            ),
            _ => format!(
                "memref.atomic_rmw minnumf %value, %least[%slot] : ({ty}, {memref}) -> {ty}"
            ),
        };
        format!(
            "gpu.module @bench {{
               gpu.func @minimum(%values: {memref}, %mask: i32, %least: {memref}) kernel
                   attributes {{known_block_size = array<i32: {BLOCK}, 1, 1>}} {{
                 %item = gpu.global_id x
                 %wide = arith.index_castui %mask : i32 to index
                 %slot = arith.andi %item, %wide : index
                 %value = memref.load %values[%item] : {memref}
                 %old = {atomic}
                 gpu.return
               }}
             }}"
        )
    }
}
