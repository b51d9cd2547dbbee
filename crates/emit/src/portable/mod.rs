//! Rebuilds a kernel from what OpenCL C and SPIR-V both have, so that they share every fallback.
//!
//! In the result:
//!
//! - No pure operation is undefined for any argument, and none is approximate or an `Ldexp`.
//! - 16-bit floats and their pairs are only moved and converted, except for the sum, difference,
//!   product and `Fma` of `F16` on a device that has it.
//! - No access goes through a descriptor, and each is aligned to its type.
//! - An atomic is on a 32- or 64-bit integer, or else it is the call of a [`Helper`].
//! - Every thread of a block reaches every barrier.
//! - `Shuffle`, `Ballot` and `Id::Lane` are those of a subgroup, and no other lane operation is left.

mod atomic;
mod barriers;
mod control;
mod float;
mod function;
mod integer;
mod lanes;
mod launch;
mod memory;
mod rough;

use wavelift_base::{Diagnostic, Remark};
use wavelift_kir::{
    Fenced, Flushing, Hint, Id, Kernel, Op, Optimisation, Rebuilder, Scope, Space, Type, Uses,
    Value,
};
use wavelift_target::opencl::{Linking, Settings};

use crate::opencl::unsupported;

pub(crate) use atomic::Helper;
pub(crate) use function::{Function, Linkage, Role, Step, Unit};

/// No driver is known to give a thread more, and some crash when asked for it.
const MAX_PRIVATE_BYTES: u64 = 1 << 18;

type Result<T = ()> = wavelift_base::Result<T>;

struct Lowering<'a> {
    old: &'a Kernel,
    /// The instruction in hand.
    at: Value,
    settings: &'a Settings<'a>,
    helpers: &'a mut Vec<Helper>,
    remarks: &'a mut Vec<Remark>,
    /// What the device lacks, as far as the user has been told.
    warned: Vec<&'static str>,
    b: Rebuilder<'a>,
    /// Present if waves are emulated, or if only some threads may reach a barrier.
    emulation: Option<lanes::Emulation>,
    /// Present while all threads run code that only some are meant to: whether this is one of them.
    active: Option<Value>,
    /// The `if`s and loops around the instruction in hand.
    open: Vec<control::Open>,
}

/// `kernel` in the form above. The functions that it calls are added to `helpers`.
pub(crate) fn lower(
    kernel: &Kernel,
    symbol: String,
    settings: &Settings,
    helpers: &mut Vec<Helper>,
    remarks: &mut Vec<Remark>,
) -> Result<Function> {
    let uses = Uses::of(kernel);
    barriers::check_arms(kernel, &uses)?;
    let emulation = lanes::Emulation::plan(kernel, &uses, settings.device);
    let mut signature = kernel.signature.clone();
    let emulation_bytes = emulation.as_ref().map_or(0, |emulation| emulation.bytes.into());
    signature.workgroup_bytes = signature.workgroup_bytes.saturating_add(emulation_bytes);
    signature.flushing = Flushing::default();
    let mut b = Rebuilder::new(kernel, uses, signature, Optimisation::Lowering);
    // Without AVX-512, Intel's CPU runtime cannot link its own `ldexp` in subgroups of 32 lanes.
    b.do_without_ldexp();
    let mut lowering = Lowering {
        old: kernel,
        at: Value::default(),
        settings,
        helpers,
        remarks,
        warned: Vec::new(),
        b,
        emulation,
        active: None,
        open: Vec::new(),
    };
    if kernel.signature.flushing != Flushing::default() {
        let because = "an OpenCL kernel cannot ask for flushing";
        lowering.remark(false, "this kernel keeps its subnormals".into(), because, None);
    }
    while let Some(value) = lowering.b.next_instruction() {
        lowering.at = value;
        lowering.instruction(value)?;
    }
    let volatile: &[Space] = match lowering.emulation {
        _ if settings.device.repeats_loads => &[Space::Global, Space::Workgroup],
        // What `compile` writes may meet such a driver too, and every shuffle would go wrong there.
        Some(_) if settings.linking == Linking::NoDevice => &[Space::Workgroup],
        _ => &[],
    };
    let function =
        Function { volatile, ..Function::new(lowering.b.finish(), symbol, Role::Kernel) };
    check_limits(&function, settings)?;
    Ok(function)
}

/// Refuses a kernel that asks for more than the device has.
fn check_limits(function: &Function, settings: &Settings) -> Result {
    let (kernel, device) = (&function.kernel, settings.device);
    let signature = &kernel.signature;
    let within = |what: &str, wanted: u64, limit: u64, remedy: &str| {
        let name = &signature.name;
        let cause = format!("kernel `{name}` needs {wanted} {what}, and the limit is {limit}");
        let error = Diagnostic::new(signature.span, cause, remedy);
        if wanted <= limit { Ok(()) } else { Err(error) }
    };
    let threads = signature.block_size.map_or(1, |_| signature.max_threads()).into();
    within("threads in a block", threads, device.max_threads, "use smaller blocks")?;
    let remedy = "keep some of the data in global memory";
    within("bytes of local memory", signature.workgroup_bytes, device.local_bytes, remedy)?;
    within("bytes of private memory", signature.private_bytes, MAX_PRIVATE_BYTES, remedy)?;
    if let Some(value) = function.first_use_of_segment() {
        let cause = "this needs an address or a field that only AMD's launchers give";
        return Err(Diagnostic::new(kernel.span(value), cause, "compile it for an AMD chip"));
    }
    match function.first_f64() {
        Some(value) if !device.f64 => Err(Diagnostic::new(
            kernel.span(value),
            "this operation computes in f64, and the device lacks `cl_khr_fp64`",
            "use f32, or another device",
        )),
        _ => Ok(()),
    }
}

impl Lowering<'_> {
    fn instruction(&mut self, value: Value) -> Result {
        match self.old.op(value) {
            Op::If(region) | Op::Loop(region) => self.open_region(region)?,
            Op::Else(region) | Op::ExitIf(region) => self.pass_middle(region),
            Op::EndIf(region) | Op::Continue(region) => self.close_region(region),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareSwap(_) => {
                let results = self.only_where(self.active, |this| this.access(value))?;
                if matches!(self.old.op(value), Op::Load(_)) {
                    self.b.bind_results(value, &results);
                } else if let [old] = results[..] {
                    self.b.bind(value, old);
                }
            }
            Op::Fence(fence) => {
                let memory =
                    if fence.memory == Fenced::Global { Fenced::All } else { fence.memory };
                let scope = fence.scope.min(self.settings.device.widest_scope);
                self.check_scope(fence.scope);
                self.b.fence(fence.order, scope, memory);
            }
            Op::Barrier | Op::Hint(Hint::AwaitOthers) => self.b.execution_barrier(),
            Op::Hint(_) => {}
            Op::Trap => {
                let cause = "this assertion may fail, and an OpenCL kernel cannot abort";
                return Err(Diagnostic::new(self.old.span(value), cause, "remove it"));
            }
            Op::Stage(..) | Op::LoadTransposed(..) | Op::SwapRows(_) => {
                let cause = "this copy, transposing load or swap needs the waves of an AMD chip";
                return self.refuse(cause, "compile for one, or load, store and shuffle instead");
            }
            op @ Op::Print(_) => {
                let mut args = self.b.rebuilt_args(value);
                // C passes a float as a double, where the device has those.
                for arg in args.iter_mut().filter(|_| self.settings.device.f64) {
                    if self.b.ty(*arg) == Type::F32 {
                        *arg = self.b.resize_float(*arg, Type::F64);
                    }
                }
                self.only_where(self.active, |this| {
                    this.b.copy_as(value, op, &args);
                    Ok(Default::default())
                })?;
            }
            Op::Matrix(_) => {
                return self.refuse(
                    "OpenCL has no matrix cores",
                    "compile for an AMD chip, or use `vector.contract`",
                );
            }
            op => {
                let args = self.b.rebuilt_args(value);
                let new = self.arithmetic(op, self.old.ty(value), &args)?;
                self.b.bind(value, new);
            }
        }
        Ok(())
    }

    fn arithmetic(&mut self, op: Op, ty: Type, args: &[Value]) -> Result<Value> {
        Ok(match op {
            Op::Id(Id::Lane) => self.lane(),
            Op::Id(Id::Wave) => self.b.wave_of_thread(),
            Op::Segment(segment) if let Some(bits) = launch::aperture(segment) => {
                self.b.bits(ty, bits)
            }
            Op::Compound(op) => {
                if let wavelift_kir::Compound::Recode(it) = op {
                    let became = format!("this {} is done in software", it.recode);
                    self.remark(false, became, "OpenCL has no narrow floats", None);
                }
                self.b.expand(op, args)
            }
            Op::Shuffle => self.shuffle(args[0], args[1]),
            Op::FirstLane => self.first_lane(args[0]),
            Op::Ballot => self.ballot(args[0]),
            Op::LanesBelow => self.lanes_below(args[0]),
            Op::Unary(_) | Op::Binary(_) | Op::Fma if ty.is_float() => self.float(op, args)?,
            Op::Compare(predicate) => {
                let [x, y] = [args[0], args[1]].map(|arg| float::widened(&mut self.b, arg));
                self.b.compare(predicate, x, y)
            }
            _ if op.is_pure() => integer::total(&mut self.b, op, ty, args),
            _ => return Err(unsupported(self.old, self.at)),
        })
    }

    fn refuse<T>(&self, cause: impl Into<String>, remedy: &str) -> Result<T> {
        Err(Diagnostic::new(self.old.span(self.at), cause, remedy))
    }

    /// Says what the instruction in hand became.
    fn remark(&mut self, warning: bool, became: String, because: &str, remedy: Option<&str>) {
        let because = Some(because.into()).filter(|because: &String| !because.is_empty());
        let (span, remedy) = (self.old.span(self.at), remedy.map(String::from));
        self.remarks.push(Remark { span, warning, became, because, remedy });
    }

    /// Warns, once for each kernel, of what the lack of `capability` does.
    fn lacks(&mut self, capability: &'static str, consequence: &str, remedy: Option<&str>) {
        if !self.warned.contains(&capability) {
            self.warned.push(capability);
            let because = format!("the device lacks `{capability}`");
            self.remark(true, consequence.into(), &because, remedy);
        }
    }

    fn check_scope(&mut self, scope: Scope) {
        match self.settings.device.widest_scope {
            widest if scope <= widest => {}
            Scope::Device => self.lacks(
                "CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES",
                "atomics order memory only within the device",
                Some("`--atomics=device` asks for no more"),
            ),
            _ => self.lacks(
                "CL_DEVICE_ATOMIC_SCOPE_DEVICE",
                "atomics order memory only within a workgroup",
                Some("`--atomics=relaxed` asks for no order"),
            ),
        }
    }
}
