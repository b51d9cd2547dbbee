//! What a launch sees of a kernel: its symbol, its arguments, and what its attributes ask for.

use std::sync::Arc;

use wavelift_base::{Diagnostic, Result, Span};
use wavelift_kir::{Builder, Flushing, Parameter, Signature, Space, Type};
use wavelift_llvm::{self as llvm, AddressSpace, AttributeWord, Denormal, DenormalMode};
use wavelift_llvm::{EntityRef, Function, FunctionId, Module, Pointee, TypeKind};
use wavelift_target::{Chip, WaveSize};

use crate::analysis::Root;
use crate::memory::{Globals, Placed, Source};
use crate::prepare::Calls;
use crate::values::Scalar;
use crate::{ImportOptions, Importer};

/// A kernel of a module.
#[derive(Clone, Debug)]
pub struct KernelEntry {
    /// Its symbol.
    pub name: String,
    /// Where it is defined.
    pub span: Span,
    pub(crate) function: FunctionId,
    /// The chip that it was made for, if the module says.
    chip: Option<String>,
    pub(crate) globals: Arc<Globals>,
}

/// Every kernel of a module, in the order of the source. A module with none is an error.
pub fn find_kernels(module: &Module) -> Result<Vec<KernelEntry>> {
    let of_module = module.chip().map(|(chip, _)| chip);
    let globals = Arc::new(Globals::of(module));
    let entry = |(id, function): (FunctionId, &Function)| {
        let own = function.attributes.string("target-cpu").filter(|chip| chip.starts_with("gfx"));
        KernelEntry {
            name: function.name().into(),
            span: function.symbol.span,
            function: id,
            chip: own.map(String::from).or_else(|| of_module.clone()),
            globals: globals.clone(),
        }
    };
    let mut entries: Vec<KernelEntry> = module.kernels().map(entry).collect();
    entries.sort_by_key(|entry| entry.span);
    if let Some(entry) = entries.iter().find(|it| it.name.is_empty() || it.name.contains('\0')) {
        let cause = "this kernel has a name that is empty or holds a zero byte, as no symbol can";
        return Err(Diagnostic::new(entry.span, cause, "rename it"));
    }
    if entries.is_empty() {
        let defined = module.functions.values().find(|function| function.body.is_some());
        let span = defined.map_or(Span::default(), |function| function.symbol.span);
        let remedy = "define one with the convention `amdgpu_kernel`";
        return Err(Diagnostic::new(span, "this module has no kernel", remedy));
    }
    Ok(entries)
}

fn refuse<T>(entry: &KernelEntry, cause: &str, remedy: &str) -> Result<T> {
    Err(Diagnostic::new(entry.span, format!("kernel `{}` {cause}", entry.name), remedy))
}

pub(crate) fn signature(
    module: &Module,
    entry: &KernelEntry,
    options: &ImportOptions,
) -> Result<Signature> {
    let function = &module.functions[entry.function];
    if function.result != llvm::Type::VOID || function.is_variadic {
        let cause = "has a result or a variable number of arguments";
        return refuse(entry, cause, "make it `void`, with fixed parameters");
    }
    options.chip.map_or(Ok(()), |chip| check_chip(function, entry, chip))?;
    check_pointer_widths(module, entry)?;
    let mut signature = Signature::new(&entry.name, options.wave_size);
    signature.rounds_to_bf16 =
        options.chip.is_some_and(|it| it.has(wavelift_target::Feature::Bf16Conversions));
    signature.span = entry.span;
    read_launch_bounds(module, entry, &mut signature)?;
    let features = function.attributes.string("target-features").unwrap_or_default();
    signature.cu_mode = features.rsplit(',').find(|it| it.ends_with("cumode")) == Some("+cumode");
    signature.flushing = flushing(function, entry)?;
    for parameter in &function.parameters {
        if parameter.attributes.pointee(Pointee::ByVal).is_some() {
            return refuse(entry, "has a `byval` parameter, as no kernel can", "use `byref`");
        }
        let parameter = passed_as(module, parameter);
        signature.has_dynamic_workgroup_memory |= parameter == Parameter::SHARED_POINTER;
        signature.parameters.push(parameter);
    }
    signature.data = entry.globals.for_host().filter(|_| options.chip.is_some());
    Ok(signature)
}

/// Reserves the memory that a kernel has before its first instruction.
pub(crate) fn reserve_memory(
    module: &Module,
    entry: &KernelEntry,
    calls: &Calls,
    options: &ImportOptions,
    b: &mut Builder,
) -> Result<()> {
    // This is the start of LDS, for a kernel that addresses it by number. Such a kernel may go on into
    // what the launch adds.
    if let Some(sizes) = module.functions[entry.function].attributes.string("amdgpu-lds-size") {
        let Some(Ok(bytes)) = sizes.split(',').next().map(|least| least.trim().parse()) else {
            return refuse(entry, "has a wrong \"amdgpu-lds-size\"", "give it a number of bytes");
        };
        let (object, _) = b.allocate(Space::Workgroup, bytes, 1);
        b.expose(object);
        b.dynamic_workgroup_memory(1);
    }
    if let (Some(&function), None) = (calls.real.first(), options.stack_bytes) {
        let symbol = &module.functions[function].symbol;
        let cause = format!("`{}` needs a stack, which this device does not have", symbol.name);
        let remedy = "use loops and arrays of a fixed size, or compile it for an AMD chip";
        return Err(Diagnostic::new(symbol.span, cause, remedy));
    }
    if let Some(bytes) = options.stack_bytes.filter(|_| calls.needs_stack) {
        b.reserve_stack(bytes);
    }
    Ok(())
}

/// A front end builds the size of a wave into its code, so that must stay the same.
fn check_chip(function: &Function, entry: &KernelEntry, target: &Chip) -> Result<()> {
    let features = function.attributes.string("target-features").unwrap_or_default();
    let asked = features.rsplit(',').find_map(|feature| match feature {
        "+wavefrontsize32" => Some(WaveSize::Wave32),
        "+wavefrontsize64" => Some(WaveSize::Wave64),
        _ => None,
    });
    // Chips before RDNA have numbers of three digits.
    let usual = |chip: &str| match chip.starts_with("gfx1") {
        true => WaveSize::Wave32,
        false => WaveSize::Wave64,
    };
    let made_for = entry.chip.as_deref();
    let Some(size) = asked.or(made_for.map(usual)).filter(|&size| size != target.wave_size) else {
        return Ok(());
    };
    let (name, lanes, own) = (target.name, size.lanes(), target.wave_size.lanes());
    match made_for.filter(|&chip| chip != name) {
        Some(chip) => {
            let cause = format!("was made for {chip}, with waves of {lanes}, and {name} has {own}");
            refuse(entry, &cause, &format!("have the front end compile it for {name}"))
        }
        None => {
            let cause = format!("asks for waves of {lanes}, and wavelift gives {name} {own}");
            refuse(entry, &cause, &format!("have the front end compile it for waves of {own}"))
        }
    }
}

fn check_pointer_widths(module: &Module, entry: &KernelEntry) -> Result<()> {
    use AddressSpace as A;
    let widths = [(A::GENERIC, 64), (A::GLOBAL, 64), (A::LOCAL, 32), (A::PRIVATE, 32)];
    let layout = module.types.layout();
    match widths.into_iter().all(|(space, bits)| layout.pointer(space).bits == bits) {
        true => Ok(()),
        false => refuse(
            entry,
            "is in a module whose data layout has other pointers than AMDGPU's",
            "remove `target datalayout`, or have the front end compile for `amdgcn-amd-amdhsa`",
        ),
    }
}

fn read_launch_bounds(module: &Module, entry: &KernelEntry, into: &mut Signature) -> Result<()> {
    let function = &module.functions[entry.function];
    let numbers = |name: &str| -> Result<Vec<u32>> {
        let Some(text) = function.attributes.string(name) else { return Ok(Vec::new()) };
        let numbers = text.split(',').map(|number| number.trim().parse().ok());
        numbers.collect::<Option<_>>().map_or_else(
            || refuse(entry, &format!("has a wrong \"{name}\""), "give it numbers and commas"),
            Ok,
        )
    };
    // Like LLVM, this ignores bounds that no launch could meet.
    if let [least, most @ 1..=Signature::MAX_THREADS] = numbers("amdgpu-flat-work-group-size")?[..]
        && least <= most
    {
        into.max_block_threads = most;
    }
    into.waves_per_simd = numbers("amdgpu-waves-per-eu")?.first().map_or(1, |&least| least.max(1));
    into.block_size = module.metadata[function.metadata].work_group_size;
    if !(1..=Signature::MAX_THREADS).contains(&into.max_threads()) {
        let remedy = format!("give it between 1 and {} threads", Signature::MAX_THREADS);
        return refuse(entry, "has a `reqd_work_group_size` that no launch can have", &remedy);
    }
    // 1024 along each axis says that the launch decides.
    if numbers("amdgpu-cluster-dims")?.iter().any(|size| !matches!(size, 0 | 1 | 1024)) {
        let cause = "asks for clusters of workgroups, which these chips do not have";
        return refuse(entry, cause, "remove \"amdgpu-cluster-dims\"");
    }
    Ok(())
}

/// Results may always keep their subnormals, so it is the mode for operands that binds.
fn flushing(function: &Function, entry: &KernelEntry) -> Result<Flushing> {
    let flushes = |mode: DenormalMode| match (mode.input, mode.output) {
        (Denormal::Ieee | Denormal::Dynamic, _) => Ok(false),
        (Denormal::PreserveSign, Denormal::PreserveSign) => Ok(true),
        _ => refuse(
            entry,
            "asks for a treatment of subnormals that wavelift does not have",
            "use `ieee` or `preserve-sign`, for operands and results alike",
        ),
    };
    let denormals = function.attributes.denormals();
    Ok(Flushing { f32: flushes(denormals.float)?, f64_and_f16: flushes(denormals.others)? })
}

fn passed_as(module: &Module, parameter: &llvm::Parameter) -> Parameter {
    let (types, attributes) = (&module.types, &parameter.attributes);
    let small = |bytes: u64| bytes.min(1 << 24) as u32;
    if let Some(ty) = attributes.pointee(Pointee::ByRef) {
        let align = attributes.align().unwrap_or(types.align(ty));
        return Parameter::aggregate(small(types.size(ty)), small(align.bytes()));
    }
    let ty = parameter.ty;
    let whole = Parameter::aggregate(small(types.size(ty)), small(types.align(ty).bytes()));
    let typed = match (types.kind(ty), Scalar::of(types, ty).and_then(Scalar::exact_type)) {
        (&TypeKind::Pointer(AddressSpace::LOCAL), _) => Parameter::SHARED_POINTER,
        (TypeKind::Pointer(_), Some(Type::I64)) => Parameter::POINTER,
        (TypeKind::Int(1), _) => Parameter::scalar(Type::I8),
        (_, None | Some(Type::I1)) => whole,
        (_, Some(element)) => Parameter::vector(element, types.vector_length(ty).unwrap_or(1)),
    };
    if (typed.bytes, typed.align) == (whole.bytes, whole.align) { typed } else { whole }
}

impl Importer<'_> {
    pub(crate) fn kernel_arguments(&mut self) -> Result<()> {
        for (local, parameter) in self.body.arguments().zip(&self.function.parameters) {
            let (index, attributes) = (local.index(), &parameter.attributes);
            self.layout(parameter.ty)?;
            let parts = if attributes.pointee(Pointee::ByRef).is_some() {
                if Scalar::of(&self.module.types, parameter.ty).map(Scalar::bits) != Some(64) {
                    return self.refuse("has `byref` on a narrow pointer", "use address space 4");
                }
                smallvec::smallvec![self.place_argument(local)?]
            } else {
                let offset = self.b.u32(0);
                self.read(Source::Parameter { index, offset, align: 1 }, parameter.ty)?
            };
            if attributes.has(AttributeWord::NoAlias)
                && self.b.signature.parameters[index] == Parameter::POINTER
            {
                let object = Some(self.b.parameter_object(index));
                let is_read_only = attributes.has(AttributeWord::ReadOnly);
                self.place(Root::Local(local), Placed { address: parts[0], object, is_read_only });
            }
            self.slots[index] = Some(self.new_slot(&parts));
        }
        Ok(())
    }
}
