//! What a launch sees of a kernel: its symbol, its arguments and its block size.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_base::{Diagnostic, Result};
use wavelift_mlir::{self as mlir, Ir, Name, OpKind, key};
use wavelift_target::Space;

use crate::values::{MemRef, declared_space, element_type, length};
use crate::{ImportOptions, Importer, MemrefAbi, refusal};
use wavelift_kir::{Parameter, Signature, Type, Values};

/// A kernel of a module.
#[derive(Clone, Debug)]
pub struct KernelEntry {
    /// Its symbol: its own name, or `MODULE.NAME` if another kernel has that name too.
    pub name: String,
    /// The function that defines it.
    pub op: mlir::Op,
}

/// Every kernel of a file, in the order of the source. A file with none is an error.
pub fn find_kernels(ir: &Ir) -> Result<Vec<KernelEntry>> {
    let mut functions = Vec::new();
    collect_kernels(ir, ir.root(), &mut functions);
    if functions.is_empty() {
        let remedy = "mark a `gpu.func` in a `gpu.module` with `kernel`, or outline `gpu.launch` \
                      with `mlir-opt --gpu-kernel-outlining`";
        return Err(Diagnostic::new(ir.span(ir.root()), "this file has no kernel", remedy));
    }
    let name_of = |op| ir.symbol_name(op).unwrap_or_default();
    let mut counts = FxHashMap::<&str, usize>::default();
    functions.iter().for_each(|&op| *counts.entry(name_of(op)).or_default() += 1);
    let entry = |op| match name_of(op) {
        name if counts[name] == 1 => KernelEntry { name: name.into(), op },
        name => KernelEntry { name: format!("{}.{name}", ir.parent(op).map_or("", name_of)), op },
    };
    let entries: Vec<KernelEntry> = functions.into_iter().map(entry).collect();

    let mut taken = FxHashSet::default();
    for KernelEntry { name, op } in &entries {
        if name.is_empty() || name.contains('\0') {
            let cause = "has a name that is empty or holds a zero byte, as no symbol can";
            return Err(refusal(ir, *op, cause, "rename it"));
        }
        if !taken.insert(name) {
            let cause = format!("would have the symbol `{name}`, as an earlier kernel does");
            return Err(refusal(ir, *op, &cause, "rename the kernel or its module"));
        }
    }
    Ok(entries)
}

fn collect_kernels(ir: &Ir, module: mlir::Op, kernels: &mut Vec<mlir::Op>) {
    for op in ir.ops_in(ir.regions(module)[0]) {
        match ir.kind(op) {
            kind if kind.is_module() => collect_kernels(ir, op, kernels),
            OpKind::GpuFunc | OpKind::FuncFunc if ir.has_attr(op, key::GPU_KERNEL) => {
                kernels.push(op)
            }
            _ => {}
        }
    }
}

/// How the memrefs of one kernel are passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passing {
    Pointers,
    Descriptors,
}

pub(crate) fn signature(
    ir: &Ir,
    entry: &KernelEntry,
    options: &ImportOptions,
) -> Result<(Signature, Passing)> {
    let op = entry.op;
    let (inputs, results) = ir.signature(op).unwrap_or_default();
    if !results.is_empty() || ir.entry(ir.regions(op)[0]).is_none() {
        return Err(refusal(
            ir,
            op,
            "is a kernel with results or with no body",
            "define it with no results",
        ));
    }
    let is_plain = |&ty: &mlir::Type| {
        ir.memref(ty)
            .is_none_or(|memref| memref.layout.is_none() && !ir.shape(ty).contains(&mlir::DYNAMIC))
    };
    let by_pointer = options.memref_abi == MemrefAbi::Auto && inputs.iter().all(is_plain);

    let mut signature = Signature::new(&entry.name, options.wave_size);
    signature.span = ir.span(op);
    signature.block_size = known_size(ir, op, [key::KNOWN_BLOCK_SIZE, key::GPU_KNOWN_BLOCK_SIZE])?;
    signature.grid_size = known_size(ir, op, [key::KNOWN_GRID_SIZE, key::GPU_KNOWN_GRID_SIZE])?;
    if signature.max_threads() > Signature::MAX_THREADS {
        let cause = format!("has a block of more than {} threads", Signature::MAX_THREADS);
        return Err(refusal(ir, op, &cause, "make `known_block_size` smaller"));
    }
    for &ty in inputs {
        let element = element_type(ir, op, ty)?;
        let parameters = &mut signature.parameters;
        if ir.memref(ty).is_some() {
            let pointer = match declared_space(ir, op, ty)? {
                Some(Space::Private) => {
                    let remedy = "declare it with `private(...)` instead";
                    return Err(refusal(ir, op, "has an argument in private memory", remedy));
                }
                Some(Space::Buffer) => {
                    let remedy = "pass global memory, and use `amdgpu.fat_raw_buffer_cast` on it";
                    return Err(refusal(ir, op, "has a buffer as an argument", remedy));
                }
                Some(Space::Workgroup) => Parameter::WORKGROUP_POINTER,
                _ => Parameter::POINTER,
            };
            signature.has_dynamic_workgroup_memory |= pointer == Parameter::WORKGROUP_POINTER;
            parameters.push(pointer);
            if !by_pointer {
                parameters.push(pointer);
                parameters.resize(
                    parameters.len() + 1 + 2 * ir.shape(ty).len(),
                    Parameter::scalar(Type::I64),
                );
            }
        } else if ir.shape(ty).len() > 1 || ir.is_vector(ty) && element == Type::I1 {
            let cause = format!("takes a `{}`, which a launch cannot pass", ir.show_type(ty));
            return Err(refusal(ir, op, &cause, "pass a 1-D vector of whole bytes, or a memref"));
        } else {
            let passed = if element == Type::I1 { Type::I8 } else { element };
            parameters.push(Parameter::vector(passed, length(ir, ty) as u32));
        }
    }
    Ok((signature, if by_pointer { Passing::Pointers } else { Passing::Descriptors }))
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
    /// Binds the arguments of the kernel's first block: its parameters, and then its own memory.
    pub(crate) fn kernel_arguments(&mut self, passing: Passing) -> Result<()> {
        let (ir, op) = (self.ir, self.op);
        let arguments =
            ir.entry(ir.regions(op)[0]).map(|entry| ir.arguments(entry)).unwrap_or_default();
        let inputs = ir.signature(op).map_or(0, |(inputs, _)| inputs.len());
        let in_workgroup = ir.int_attr(op, key::WORKGROUP_ATTRIBUTIONS).unwrap_or(0) as usize;
        let mut next = 0;
        for (position, argument) in arguments.iter().enumerate() {
            match position.checked_sub(inputs) {
                None => next += self.parameter(argument, next, passing)?,
                Some(attribution) => {
                    let space =
                        if attribution < in_workgroup { Space::Workgroup } else { Space::Private };
                    let base = self.reserve(space, ir.type_of(argument))?;
                    self.bind_static_memref(argument, space, base)?;
                }
            }
        }
        Ok(())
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
            let mut elements: Values =
                (0..length(self.ir, ty)).map(|at| self.b.parameter(first, at as u32)).collect();
            if ty == mlir::Type::I1 {
                elements[0] = self.b.truncate(elements[0], Type::I1);
            }
            let parts = self.pack(elements);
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
