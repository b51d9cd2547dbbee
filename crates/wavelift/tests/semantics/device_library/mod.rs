//! The functions of AMD's device library, each in a small kernel of LLVM IR on the simulator.

mod complex;
mod exact;
mod functions;
mod integers;
mod lanes;
mod launch;
mod rounding;

use wavelift_runtime::{Array, Case, Element};
use wavelift_target::Chip;

use crate::engine::{Engine, one_chip, report};

const FLOATS: [Element; 3] = [Element::F16, Element::F32, Element::F64];

fn llvm_type(element: Element) -> &'static str {
    match element {
        Element::F16 => "half",
        Element::F32 => "float",
        Element::F64 => "double",
        _ => element.name(),
    }
}

fn bits(element: Element, x: f64) -> u128 {
    element.float_bits(x).unwrap_or(x as i64 as u64).into()
}

/// The number in the low bits.
fn number(element: Element, bits: u128) -> f64 {
    let own = bits as u64 & u64::MAX >> (64 - 8 * element.size());
    element.float_value(own).unwrap_or((own as i32).into())
}

/// The bits of the arguments of one thread, which makes no call if it has none.
type Arguments = Option<[u128; 4]>;

/// A call in a kernel. Each thread has a row of slots: its arguments, whether it calls, and the results.
struct Call {
    name: String,
    result: String,
    parameters: Vec<String>,
    /// Whether a pointer to a variable follows the arguments.
    stores: bool,
    threads: usize,
}

const SLOTS: usize = 7;

impl Call {
    fn new(name: &str, result: &str, parameters: &[&str]) -> Call {
        let parameters = parameters.iter().map(|&ty| ty.into()).collect();
        Call { name: name.into(), result: result.into(), parameters, stores: false, threads: 64 }
    }

    /// `__ocml_NAME` for the type of its first parameter.
    fn math(name: &str, result: Element, parameters: &[Element]) -> Call {
        let types: Vec<&str> = parameters.iter().map(|&element| llvm_type(element)).collect();
        Call::new(&format!("__ocml_{name}_{}", parameters[0].name()), llvm_type(result), &types)
    }

    fn source(&self) -> String {
        let Call { name, result, threads, .. } = self;
        let mut types: Vec<&str> = self.parameters.iter().map(String::as_str).collect();
        let mut arguments: Vec<String> =
            (0..).zip(&types).map(|(n, ty)| format!("{ty} %x{n}")).collect();
        let slot = |n| {
            format!(
                "%p{n} = getelementptr [{SLOTS} x <4 x i32>], ptr addrspace(1) %rows, i32 %i, i32 {n}\n"
            )
        };
        let load = |(n, ty)| format!("%x{n} = load {ty}, ptr addrspace(1) %p{n}\n");
        let (slots, loads): (String, String) =
            ((0..SLOTS).map(slot).collect(), (0..).zip(&types).map(load).collect());
        if self.stores {
            types.push("ptr addrspace(5)");
            arguments.push("ptr addrspace(5) %variable".into());
        }
        format!(
            "declare {result} @{name}({})
            define amdgpu_kernel void @k(ptr addrspace(1) %rows) {{
              %variable = alloca i64, addrspace(5)
              store i64 0, ptr addrspace(5) %variable
              %block = call i32 @llvm.amdgcn.workgroup.id.x()
              %thread = call i32 @llvm.amdgcn.workitem.id.x()
              %first = mul i32 %block, {threads}
              %i = add i32 %first, %thread
              {slots}{loads}
              %calls = load i1, ptr addrspace(1) %p4
              br i1 %calls, label %call, label %end
            call:
              %result = call {result} @{name}({})
              store {result} %result, ptr addrspace(1) %p5
              %stored = load i64, ptr addrspace(5) %variable
              store i64 %stored, ptr addrspace(1) %p6
              br label %end
            end:
              ret void
            }}",
            types.join(", "),
            arguments.join(", "),
        )
    }

    /// What it gives and what it stores, for each thread.
    fn run(&self, chip: &'static Chip, threads: &[Arguments]) -> Result<Vec<[u128; 2]>, String> {
        let blocks = threads.len().div_ceil(self.threads);
        let mut slots = vec![0; blocks * self.threads * SLOTS];
        for (row, arguments) in slots.chunks_mut(SLOTS).zip(threads) {
            row[..4].copy_from_slice(&arguments.unwrap_or_default());
            row[4] = arguments.is_some().into();
        }
        let halves = slots.into_iter().flat_map(|slot| [slot as u64, (slot >> 64) as u64]);
        let case = Case::new("k", [blocks as u32, 1, 1], [self.threads as u32, 1, 1])
            .buffer(Array::from_bits(Element::I64, halves));
        let verdict = Engine::Simulator(chip).run(&self.source(), &case)?;
        let slots = verdict.buffer(0).unwrap().bytes().as_chunks().0.chunks(SLOTS);
        Ok(slots.map(|row| [row[5], row[6]].map(u128::from_le_bytes)).collect())
    }
}

/// Runs calls, each on the next chip, and gathers their failures.
#[derive(Default)]
struct Checks {
    turn: usize,
    failures: Vec<String>,
}

impl Checks {
    /// `is_right` gets the chip, the number of a thread that made the call, and its results.
    fn threads(
        &mut self,
        call: &Call,
        threads: &[Arguments],
        is_right: impl Fn(&Chip, usize, [u128; 2]) -> bool,
    ) {
        self.turn += 1;
        // Tests take three types in turn, and each should meet every chip.
        for chip in one_chip(self.turn + self.turn / 3) {
            let wrong = |(thread, (arguments, results)): (usize, (&Arguments, [u128; 2]))| {
                let arguments = &arguments.as_ref()?[..call.parameters.len()];
                let failure =
                    || format!("{arguments:#x?} give {results:#x?}").replace(['\n', ' '], "");
                (!is_right(chip, thread, results)).then(failure)
            };
            let failure = call.run(chip, threads).map_or_else(Some, |results| {
                threads.iter().zip(results).enumerate().find_map(wrong)
            });
            self.failures.extend(failure.map(|it| format!("{}, {}: {it}", chip.name, call.name)));
        }
    }

    /// For a function within one thread: `is_right` gets the bits of its arguments and results.
    fn each(
        &mut self,
        call: &Call,
        points: &[[u128; 4]],
        is_right: impl Fn([u128; 4], [u128; 2]) -> bool,
    ) {
        let threads: Vec<Arguments> = points.iter().copied().map(Some).collect();
        self.threads(call, &threads, |_, thread, results| is_right(points[thread], results));
    }

    /// For a function of floats and `i32`: `is_right` gets its arguments and its result as numbers.
    fn numbers<const N: usize>(
        &mut self,
        name: &str,
        (result, parameters): (Element, [Element; N]),
        points: &[[f64; N]],
        is_right: impl Fn([f64; N], f64) -> bool,
    ) {
        let row = |point: &[f64; N]| {
            Some(std::array::from_fn(|i| if i < N { bits(parameters[i], point[i]) } else { 0 }))
        };
        let threads: Vec<Arguments> = points.iter().map(row).collect();
        self.threads(&Call::math(name, result, &parameters), &threads, |_, thread, [got, _]| {
            is_right(points[thread], number(result, got))
        });
    }

    fn finish(self) {
        report(&self.failures);
    }
}

/// The same float, or both NaN.
fn is_same(got: f64, want: f64) -> bool {
    got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan()
}

fn refusal(call: &Call) -> String {
    call.run(Chip::by_name("gfx942").unwrap(), &[None]).unwrap_err()
}

#[test]
fn what_is_missing_is_refused_by_name() {
    for (name, cause) in [
        ("__ockl_hostcall_preview", "host"),
        ("__ockl_hsa_signal_load", "host"),
        ("__ockl_dm_alloc", "allocates"),
        ("__ockl_image_load_2D", "image"),
        ("__ockl_grid_sync", "cooperative"),
        ("__ockl_multi_grid_size", "cooperative"),
        ("__ockl_wfred_mul_i32", "no function"),
        ("__ocml_sin_f128", "no function"),
        ("__ocml_sin_i32", "no function"),
        ("__ocml_", "no function"),
    ] {
        let error = refusal(&Call::new(name, "i64", &["i64"]));
        assert!(error.contains(name) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_wrong_declaration_is_refused_with_the_right_one() {
    for (name, result, parameters, right) in [
        ("__ocml_sin_f32", "float", &["double"][..], "float (float)"),
        ("__ocml_sin_f32", "double", &["float"], "float (float)"),
        ("__ocml_pow_f64", "double", &["double"], "double (double, double)"),
        ("__ocml_frexp_f16", "half", &["half", "i32"], "half (half, ptr)"),
        ("__ocml_exp_2f16", "half", &["half"], "<2 x half> (<2 x half>)"),
        ("__ockl_get_group_id", "i64", &[], "i64 (i32)"),
        ("__ockl_wfany_i32", "i32", &["i32"], "i1 (i32)"),
    ] {
        let error = refusal(&Call::new(name, result, parameters));
        assert!(error.contains(name) && error.contains(right), "{error}");
    }
}
