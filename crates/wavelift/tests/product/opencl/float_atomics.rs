//! Each float atomic on awkward values, in global and local memory, by each path.

use wavelift::opencl::{Compiler, Device};
use wavelift::{Atomics, FloatAtomics};
use wavelift_runtime::{Array, Case, Element};

use super::support::{Driver, NO_SPIRV, run};

const KINDS: [&str; 5] = ["addf", "minnumf", "maxnumf", "minimumf", "maximumf"];
const TYPES: [Element; 2] = [Element::F32, Element::F64];
/// One thread for each pair of awkward values.
const THREADS: usize = 14 * 14;
/// A row has a cell for each thread, and then one for which all contend.
const CELLS: usize = THREADS + 1;
/// A row for each kind in global memory, and then for each in local memory.
const ROWS: usize = 2 * KINDS.len();
const BLOCKS: usize = 4;

fn awkward(element: Element) -> [f64; 14] {
    let (tiny, normal, huge) = match element {
        Element::F32 => (f32::from_bits(1).into(), f32::MIN_POSITIVE.into(), f32::MAX.into()),
        _ => (f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX),
    };
    let positive = [0.0, tiny, normal, 1.5, huge, f64::INFINITY, f64::NAN];
    std::array::from_fn(|i| if i % 2 == 0 { positive[i / 2] } else { -positive[i / 2] })
}

fn combine(kind: &str, element: Element, a: f64, b: f64) -> f64 {
    match kind {
        "addf" if element == Element::F32 => (a as f32 + b as f32).into(),
        "addf" => a + b,
        "minnumf" => a.min(b),
        "maxnumf" => a.max(b),
        _ if a.is_nan() || b.is_nan() => f64::NAN,
        "minimumf" => std::cmp::min_by(a, b, f64::total_cmp),
        _ => std::cmp::max_by(a, b, f64::total_cmp),
    }
}

/// Block 0 updates the threads' own cells. Every block contends in global memory.
fn source() -> String {
    let (mut arguments, mut attributions, mut body) = (Vec::new(), Vec::new(), String::new());
    for ty in TYPES.map(Element::name) {
        let rows = format!("memref<{ROWS}x{CELLS}x{ty}>");
        let local = format!("memref<{ROWS}x{CELLS}x{ty}, #gpu.address_space<workgroup>>");
        let operands = format!("memref<{THREADS}x{ty}>");
        arguments.push(format!("%in_{ty}: {operands}, %global_{ty}: {rows}, %old_{ty}: {rows}"));
        attributions.push(format!("%local_{ty}: {local}"));
        let copy = |(from, from_ty), (to, to_ty)| {
            format!(
                "scf.if %is_first {{ scf.for %row = %half to %rows step %one {{
                   scf.for %at = %t to %cells step %threads {{
                     %x = memref.load %{from}_{ty}[%row, %at] : {from_ty}
                     memref.store %x, %{to}_{ty}[%row, %at] : {to_ty}
                 }} }} }}\n"
            )
        };
        body += &copy(("global", &rows), ("local", &local));
        body += &format!(
            "gpu.barrier
             %own_{ty} = memref.load %in_{ty}[%t] : {operands}
             %small_{ty} = arith.sitofp %small : i32 to {ty}\n"
        );
        for (row, kind) in KINDS.iter().cycle().take(ROWS).enumerate() {
            let is_global = row < KINDS.len();
            let (memory, memref) = if is_global { ("global", &rows) } else { ("local", &local) };
            let atomic = |operand, at| {
                let place = format!("%{memory}_{ty}[%{ty}_row{row}, %{at}]");
                format!(
                    "memref.atomic_rmw {kind} %{operand}_{ty}, {place} : ({ty}, {memref}) -> {ty}"
                )
            };
            let (own, contended) = (atomic("own", "t"), atomic("small", "threads"));
            let contenders = if is_global { "%always" } else { "%is_first" };
            body += &format!(
                "%{ty}_row{row} = arith.constant {row} : index
                 scf.if %is_first {{
                   %was = {own}
                   memref.store %was, %old_{ty}[%{ty}_row{row}, %t] : {rows}
                 }}
                 scf.if {contenders} {{ %unused = {contended} }}\n"
            );
        }
        body += "gpu.barrier\n";
        body += &copy(("local", &local), ("global", &rows));
    }
    format!(
        "gpu.module @m {{ gpu.func @k({}) workgroup({}) kernel {{
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %half = arith.constant {} : index
           %rows = arith.constant {ROWS} : index
           %cells = arith.constant {CELLS} : index
           %threads = arith.constant {THREADS} : index
           %always = arith.constant true
           %t = gpu.thread_id x
           %block = gpu.block_id x
           %is_first = arith.cmpi eq, %block, %zero : index
           %centred = affine.apply affine_map<(t) -> (t - 50)>(%t)
           %small = arith.index_cast %centred : index to i32
           {body}
           gpu.return
         }} }}",
        arguments.join(", "),
        attributions.join(", "),
        KINDS.len(),
    )
}

/// Checks every cell and every old value, and gives what `--explain` said.
fn check(compiler: Compiler, device: Device) -> String {
    let before = |element, cell| if cell == THREADS { 1.0 } else { awkward(element)[cell / 14] };
    let mut case = Case::new("k", [BLOCKS as u32, 1, 1], [THREADS as u32, 1, 1]);
    for element in TYPES {
        let array = |count, value: &dyn Fn(usize) -> f64| {
            let bits = |i| match element {
                Element::F32 => (value(i) as f32).to_bits().into(),
                _ => value(i).to_bits(),
            };
            Array::from_bits(element, (0..count).map(bits))
        };
        case = case
            .buffer(array(THREADS, &|thread| awkward(element)[thread % 14]))
            .buffer(array(ROWS * CELLS, &|i| before(element, i % CELLS)))
            .buffer(array(ROWS * CELLS, &|_| 1.0));
    }
    let (verdict, said) = run(compiler, &source(), &case, device).unwrap();

    for (n, element) in TYPES.into_iter().enumerate() {
        let [cells, olds] = [1, 2].map(|place| verdict.buffer(3 * n + place).unwrap().bits());
        for (i, bits) in cells.zip(olds).enumerate() {
            let (row, cell) = (i / CELLS, i % CELLS);
            let (kind, old) = (KINDS[row % KINDS.len()], before(element, cell));
            let combine = |a, b| combine(kind, element, a, b);
            let operand = awkward(element)[cell % 14];
            let want = if cell < THREADS {
                combine(old, operand)
            } else {
                let blocks = if row < KINDS.len() { BLOCKS } else { 1 };
                (0..blocks * THREADS).map(|t| (t % THREADS) as f64 - 50.0).fold(old, combine)
            };
            let [got, was] = [bits.0, bits.1].map(|bits| element.float_value(bits).unwrap());
            let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
            let either_zero = kind.ends_with("numf") && old == operand && got == want;
            assert!(
                (same(got, want) || either_zero) && same(was, old),
                "{} {kind} of {old:e} and {operand:e} in row {row}, cell {cell}: {got:e} after {was:e}\n{said}",
                element.name()
            );
        }
    }
    said
}

/// How many atomics took each path: native, emulated and inline.
fn paths(mode: FloatAtomics, device: Device) -> [usize; 3] {
    let said = check(Compiler::new().float_atomics(mode), device);
    ["is native", "is emulated", "is inline"].map(|path| said.matches(path).count())
}

/// The kernel has 40 atomics. 16 are f32 add, minnum or maxnum, or f64 add.
const WITH_EXTENSION: [(FloatAtomics, [usize; 3]); 4] = [
    (FloatAtomics::Auto, [16, 24, 0]),
    (FloatAtomics::Native, [16, 24, 0]),
    (FloatAtomics::Emulated, [0, 40, 0]),
    (FloatAtomics::Inline, [0, 0, 40]),
];

#[test]
fn on_pocl_3() {
    Driver::Pocl3.run(&[], |device| {
        assert_eq!(paths(FloatAtomics::Auto, device), [0, 40, 0]);
        for (mode, expected) in &WITH_EXTENSION[2..] {
            assert_eq!(paths(*mode, device), *expected);
        }
        let error = Compiler::new().float_atomics(FloatAtomics::Native).build(&source(), device);
        assert!(error.unwrap_err().to_string().contains("lacks `cl_ext_float_atomics`"));
    });
}

#[test]
fn on_pocl_7() {
    Driver::Pocl7.run(&[], |device| {
        for (mode, expected) in WITH_EXTENSION {
            assert_eq!(paths(mode, device), expected);
        }
        let relaxed =
            Compiler::new().atomics(Atomics::Relaxed).float_atomics(FloatAtomics::Emulated);
        assert_eq!(check(relaxed, device).matches("skips needless writes").count(), 32);
    });
}

#[test]
fn native_on_intel_and_in_opencl_c() {
    let check = |device| assert_eq!(paths(FloatAtomics::Auto, device), [16, 24, 0]);
    Driver::Intel.run(&[], check);
    Driver::Pocl7.run(&[NO_SPIRV], check);
}
