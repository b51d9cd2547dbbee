//! What a launch sees of a kernel: its arguments and its sizes.

use wavelift_base::Result;
use wavelift_kir::{Parameter, Signature, Type, Values};
use wavelift_mlir::{self as mlir, Ir, Name, OpKind, key};
use wavelift_target::Space;

use crate::aggregates::{Layouts, is_aggregate};
use crate::odd::{is_wide, odd_width};
use crate::pointers::pointer_space;
use crate::values::{MemRef, declared_space, element_type, length};
use crate::{ImportOptions, Importer, KernelEntry, MemrefAbi, launch, refusal};

/// How the memrefs of one kernel are passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passing {
    Pointers,
    Descriptors,
}

/// The values that a launch passes.
pub(crate) fn inputs(ir: &Ir, op: mlir::Op) -> Result<Vec<mlir::Value>> {
    if ir.kind(op) == OpKind::GpuLaunch {
        if !ir.operand_group(op, 7).is_empty() {
            return Err(refusal(ir, op, "has clusters", "launch blocks alone"));
        }
        return Ok(launch::captured_values(ir, op));
    }
    let body = ir.regions(op)[0];
    match (ir.signature(op), ir.entry(body), ir.unread_body(body)) {
        (Some((inputs, [])), Some(entry), _) => {
            Ok(ir.arguments(entry).iter().take(inputs.len()).collect())
        }
        (.., Some(why)) => Err(Box::new(why.clone())),
        _ => Err(refusal(
            ir,
            op,
            "is a kernel with results or with no body",
            "define it with no results",
        )),
    }
}

pub(crate) fn signature(
    ir: &Ir,
    entry: &KernelEntry,
    inputs: &[mlir::Value],
    layouts: &mut Layouts,
    options: &ImportOptions,
) -> Result<(Signature, Passing)> {
    let (op, types) = (entry.op, inputs.iter().map(|&input| ir.type_of(input)));
    let is_plain = |ty: mlir::Type| {
        ir.memref(ty)
            .is_none_or(|memref| memref.layout.is_none() && !ir.shape(ty).contains(&mlir::DYNAMIC))
    };
    let by_pointer = options.memref_abi == MemrefAbi::Auto && types.clone().all(is_plain);

    let mut signature = Signature::new(&entry.name, options.wave_size);
    signature.rounds_to_bf16 =
        options.chip.is_some_and(|it| it.has(wavelift_target::Feature::Bf16Conversions));
    signature.span = ir.span(op);
    [signature.grid_size, signature.block_size] = sizes(ir, op, options)?;
    if signature.max_threads() > Signature::MAX_THREADS {
        let cause = format!("has a block of more than {} threads", Signature::MAX_THREADS);
        return Err(refusal(ir, op, &cause, "make its block, or `known_block_size`, smaller"));
    }
    for (position, ty) in types.enumerate() {
        let parameter = parameter(ir, op, position, ty, layouts)?;
        signature.has_dynamic_workgroup_memory |=
            [Parameter::WORKGROUP_POINTER, Parameter::SHARED_POINTER].contains(&parameter);
        let parameters = &mut signature.parameters;
        parameters.push(parameter);
        if ir.memref(ty).is_some() && !by_pointer {
            parameters.push(parameter);
            parameters.extend(std::iter::repeat_n(
                Parameter::scalar(Type::I64),
                1 + 2 * ir.shape(ty).len(),
            ));
        }
    }
    Ok((signature, if by_pointer { Passing::Pointers } else { Passing::Descriptors }))
}

/// How an argument is passed, or the pointer of one that is a memref.
fn parameter(
    ir: &Ir,
    op: mlir::Op,
    position: usize,
    ty: mlir::Type,
    layouts: &mut Layouts,
) -> Result<Parameter> {
    let refuse = |cause: &str, remedy| Err(refusal(ir, op, cause, remedy));
    let attributes = ir.attr(op, key::ARG_ATTRS).and_then(|all| ir.as_array(all)?.get(position));
    if let Some(mlir::AttrKind::Dictionary(entries)) = attributes.map(|&it| ir.attr_kind(it))
        && entries.iter().any(|it| matches!(ir.text(it.name), "llvm.byval" | "llvm.byref"))
    {
        return refuse("has an argument that is `byval` or `byref`", "pass the struct itself");
    }
    if is_aggregate(ir, ty) {
        let layout = layouts.of(ir, op, ty)?;
        return match u16::try_from(layout.bytes) {
            Ok(bytes @ 1..) => Ok(Parameter::aggregate(bytes.into(), layout.align as u32)),
            _ => refuse("has an argument that is empty or too large", "pass a pointer to it"),
        };
    }
    let (element, is_memref) = (element_type(ir, op, ty)?, ir.memref(ty).is_some());
    match declared_space(ir, op, ty)?.or(pointer_space(ir, ty)) {
        Some(Space::Private) => {
            refuse("has an argument in private memory", "declare it with `private(...)` instead")
        }
        Some(Space::Buffer) => refuse(
            "has a buffer as an argument",
            "pass global memory, and use `amdgpu.fat_raw_buffer_cast` on it",
        ),
        Some(Space::Workgroup) if is_memref => Ok(Parameter::WORKGROUP_POINTER),
        Some(Space::Workgroup) => Ok(Parameter::SHARED_POINTER),
        space if is_memref || space.is_some() => Ok(Parameter::POINTER),
        _ if ir.shape(ty).len() > 1
            || ir.is_vector(ty) && (element == Type::I1 || odd_width(ir, ty).is_some()) =>
        {
            let cause = format!("takes a `{}`, which a launch cannot pass", ir.show_type(ty));
            refuse(&cause, "pass a 1-D vector of whole bytes, or a memref")
        }
        _ if is_wide(ir, ty) => Ok(Parameter { align: 8, ..Parameter::vector(element, 2) }),
        _ => Ok(Parameter::vector(
            if element == Type::I1 { Type::I8 } else { element },
            length(ir, ty) as u32,
        )),
    }
}

/// The only sizes that the grid and a block may have, as far as they are known.
fn sizes(ir: &Ir, op: mlir::Op, options: &ImportOptions) -> Result<[Option<[u32; 3]>; 2]> {
    if ir.kind(op) == OpKind::GpuLaunch {
        return Ok(launch::constant_sizes(ir, op));
    }
    // IREE and Wave say here what they have distributed the work over.
    let plan = |name| ir.parameter(ir.attr_named(op, "translation_info")?, name);
    if let Some(lanes) =
        plan("subgroup_size").filter(|&it| it.parse() != Ok(options.wave_size.lanes()))
    {
        let cause = format!("is for waves of {lanes} lanes, which this target lacks");
        return Err(refusal(ir, op, &cause, "compile it for the chip that it was made for"));
    }
    let planned = plan("workgroup_size").and_then(|list| {
        let sizes: Option<Vec<u32>> =
            list.split(',').map(|it| it.trim().parse().ok().filter(|&it| it > 0)).collect();
        sizes?.try_into().ok()
    });
    Ok([
        known_size(ir, op, [key::KNOWN_GRID_SIZE, key::GPU_KNOWN_GRID_SIZE])?,
        known_size(ir, op, [key::KNOWN_BLOCK_SIZE, key::GPU_KNOWN_BLOCK_SIZE])?.or(planned),
    ])
}

fn known_size(ir: &Ir, op: mlir::Op, names: [Name; 2]) -> Result<Option<[u32; 3]>> {
    let Some(name) = names.into_iter().find(|&name| ir.has_attr(op, name)) else { return Ok(None) };
    match *ir.ints_attr(op, name) {
        [x, y, z] if [x, y, z].iter().all(|size| (1..=i64::from(i32::MAX)).contains(size)) => {
            Ok(Some([x, y, z].map(|size| size as u32)))
        }
        _ => Err(refusal(
            ir,
            op,
            &format!("has a wrong `{}`", ir.text(name)),
            "give it three positive sizes",
        )),
    }
}

impl Importer<'_> {
    /// Binds what the kernel is given: its parameters, the ids of a launch, and its own memory.
    pub(crate) fn kernel_arguments(
        &mut self,
        inputs: &[mlir::Value],
        passing: Passing,
    ) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let mut next = 0;
        for &input in inputs {
            next += self.parameter(input, next, passing)?;
            self.clear_spare_bits(input);
        }
        let arguments =
            ir.entry(ir.regions(op)[0]).map(|entry| ir.arguments(entry)).unwrap_or_default();
        let before = match ir.kind(op) {
            OpKind::GpuLaunch => {
                self.bind_launch_ids(arguments);
                launch::IDS
            }
            _ => inputs.len(),
        };
        let in_workgroup = ir.int_attr(op, key::WORKGROUP_ATTRIBUTIONS).unwrap_or(0) as usize;
        for (position, argument) in arguments.iter().skip(before).enumerate() {
            let space = if position < in_workgroup { Space::Workgroup } else { Space::Private };
            let base = self.reserve(space, ir.type_of(argument))?;
            self.bind_static_memref(argument, space, base)?;
        }
        Ok(())
    }

    /// The parts of a parameter that is not a memref.
    fn value_parameter(&mut self, index: usize, ty: mlir::Type) -> Result<Values> {
        if is_aggregate(self.ir, ty) {
            return self.gather(ty, |this, offset, element, count| {
                let field =
                    |at| this.b.parameter_field(index, offset + at * element.bytes(), element);
                Ok((0..count as u32).map(field).collect())
            });
        }
        let count = if is_wide(self.ir, ty) { 2 } else { length(self.ir, ty) };
        let mut elements: Values =
            (0..count).map(|at| self.b.parameter(index, at as u32)).collect();
        if ty == mlir::Type::I1 {
            elements[0] = self.b.truncate(elements[0], Type::I1);
        }
        Ok(self.pack(elements))
    }

    /// Binds an argument to the parameters from `first` on, and returns how many it takes.
    fn parameter(
        &mut self,
        argument: mlir::Value,
        first: usize,
        passing: Passing,
    ) -> Result<usize> {
        let ty = self.ir.type_of(argument);
        if self.ir.memref(ty).is_none() {
            let parts = self.value_parameter(first, ty)?;
            let slot = self.new_slot(&parts);
            self.slots.insert(argument, slot);
            return Ok(1);
        }
        let space = declared_space(self.ir, self.op, ty)?.unwrap_or(Space::Global);
        if passing == Passing::Pointers {
            let base = self.b.parameter(first, 0);
            return self.bind_static_memref(argument, space, base).map(|()| 1);
        }
        // The first pointer is only for freeing the memory.
        let rank = self.ir.shape(ty).len();
        let parts: Values = (1..3 + 2 * rank).map(|at| self.b.parameter(first + at, 0)).collect();
        let (sizes, strides) =
            (Values::from_slice(&parts[2..2 + rank]), Values::from_slice(&parts[2 + rank..]));
        self.bind_memref(
            argument,
            &MemRef { space, base: parts[0], offset: parts[1], sizes, strides, limit: None },
        )?;
        Ok(3 + 2 * rank)
    }
}
