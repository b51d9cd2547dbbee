//! What a kernel gets from its launch: arguments, memory, ids, and the other lanes of its wave.

use wavelift_kir::{Axis, Id, Op, Parameter, ParameterKind, Permute, Type, Value};
use wavelift_target::{ArgumentLayout, Feature, Mode, WaveSize};

use super::function::Function;
use super::memory::{CONSTANT, GLOBAL, PRIVATE, WORKGROUP};
use super::operand::{Operand, Ty, symbol};

/// What no kernel needs. Without `opt`, llc would ask the launcher for all of it.
const UNUSED_INPUTS: [&str; 9] = [
    "completion-action",
    "default-queue",
    "dispatch-id",
    "dispatch-ptr",
    "heap-ptr",
    "hostcall-ptr",
    "lds-kernel-id",
    "multigrid-sync-arg",
    "queue-ptr",
];

fn letter(axis: Axis) -> char {
    ['x', 'y', 'z'][axis as usize]
}

/// The names of a kernel's workgroup memory and of its constant memory.
pub(super) fn variables(index: usize) -> [String; 2] {
    ["lds", "constants"].map(|memory| format!("wavelift.{memory}.{index}"))
}

fn argument(index: usize, parameter: Parameter) -> Operand {
    let ty = match parameter.kind {
        ParameterKind::Pointer => Ty::Pointer(GLOBAL),
        ParameterKind::WorkgroupPointer | ParameterKind::SharedPointer => Ty::Pointer(WORKGROUP),
        ParameterKind::Value => Ty::several(parameter.count, parameter.ty),
    };
    Operand::new(ty, format!("%arg{index}"))
}

impl Function<'_> {
    /// All that comes before the body. It allocates the kernel's memory too.
    pub(super) fn header(&mut self) -> String {
        let signature = &self.kernel.signature;
        let mut text = String::new();
        // An update of a narrow value reaches the whole word around it.
        if self.has_workgroup_variable() {
            text = format!(
                "{} = internal addrspace({WORKGROUP}) global [{} x i8] poison, align 16\n\n",
                self.workgroup_memory().bare,
                signature.workgroup_bytes.next_multiple_of(4)
            );
        }
        if let constants @ [_, ..] = &signature.constants[..] {
            let bytes: String = constants.iter().map(|byte| format!("\\{byte:02X}")).collect();
            text += &format!(
                "{} = private addrspace({CONSTANT}) constant [{} x i8] c\"{bytes}\", align 16\n\n",
                self.constant_memory().bare,
                constants.len()
            );
        }
        if signature.private_bytes > 0 {
            let (name, bytes) = (self.private_memory().bare, signature.private_bytes);
            emit!(self, "{name} = alloca [{bytes} x i8], align 16, addrspace({PRIVATE})");
        }
        let arguments = signature.parameters.iter().enumerate();
        let arguments: Vec<_> = arguments.map(|(i, &it)| argument(i, it).to_string()).collect();
        text += &format!(
            "define protected amdgpu_kernel void {}({}) convergent nounwind {}",
            symbol(&signature.name),
            arguments.join(", "),
            self.attributes().join(" ")
        );
        if let Some([x, y, z]) = signature.block_size {
            text += &format!(" !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}");
        }
        text
    }

    fn attributes(&self) -> Vec<String> {
        let (signature, target) = (&self.kernel.signature, self.settings.target);
        let most = signature.max_threads();
        let least = if signature.block_size.is_some() { most } else { 1 };
        let mut attributes = vec![
            format!("\"target-cpu\"=\"{}\"", target.chip.name),
            format!("\"amdgpu-flat-work-group-size\"=\"{least},{most}\""),
            "\"uniform-work-group-size\"=\"true\"".into(),
        ];
        if signature.has_dynamic_workgroup_memory {
            attributes.push(format!("\"amdgpu-lds-size\"=\"{}\"", signature.workgroup_bytes));
        }
        let modes = [("sramecc", target.sramecc), ("xnack", target.xnack)];
        let mut modes: Vec<_> =
            (modes.iter().filter(|(_, mode)| matches!(mode, Mode::On | Mode::Off)))
                .map(|(name, mode)| format!("{}{name}", if *mode == Mode::On { '+' } else { '-' }))
                .collect();
        // With halves of registers, llc 22 can lose an operand of an f16 `copysign`.
        if target.chip.has(Feature::HalfRegisterNames) {
            modes.push("-real-true16".into());
        }
        // LLVM would move private memory to where it sees no workgroup memory, though there is some.
        if signature.has_dynamic_workgroup_memory {
            modes.push("-promote-alloca".into());
        }
        if !modes.is_empty() {
            attributes.push(format!("\"target-features\"=\"{}\"", modes.join(",")));
        }

        let live = self.kernel.order().iter().filter(|&&value| self.uses.is_live(value));
        let ids: Vec<Op> =
            live.map(|&it| self.kernel.op(it)).filter(|op| matches!(op, Op::Id(_))).collect();
        let mut unused = UNUSED_INPUTS.map(String::from).to_vec();
        if !ids.iter().any(|op| matches!(op, Op::Id(Id::BlockSize(_) | Id::GridSize(_)))) {
            unused.push("implicitarg-ptr".into());
        }
        for axis in [Axis::Y, Axis::Z] {
            for (id, name) in [(Id::Thread(axis), "workitem"), (Id::Block(axis), "workgroup")] {
                if !ids.contains(&Op::Id(id)) {
                    unused.push(format!("{name}-id-{}", letter(axis)));
                }
            }
        }
        attributes.extend(unused.iter().map(|input| format!("\"amdgpu-no-{input}\"")));
        attributes
    }

    /// Memory that the launch adds lies beyond any variable, so such a kernel uses plain addresses.
    fn has_workgroup_variable(&self) -> bool {
        let signature = &self.kernel.signature;
        signature.workgroup_bytes > 0 && !signature.has_dynamic_workgroup_memory
    }

    pub(super) fn workgroup_memory(&self) -> Operand {
        match self.has_workgroup_variable() {
            false => Operand::new(Ty::Pointer(WORKGROUP), "null"),
            true => Operand::new(Ty::Pointer(WORKGROUP), symbol(&variables(self.index)[0])),
        }
    }

    pub(super) fn constant_memory(&self) -> Operand {
        Operand::new(Ty::Pointer(CONSTANT), symbol(&variables(self.index)[1]))
    }

    pub(super) fn private_memory(&self) -> Operand {
        let is_empty = self.kernel.signature.private_bytes == 0;
        Operand::new(Ty::Pointer(PRIVATE), if is_empty { "null" } else { "%private" })
    }

    /// The argument itself, if `value` is one that points to memory.
    pub(super) fn pointer_argument(&self, value: Value) -> Option<Operand> {
        let Op::Parameter { index, .. } = self.kernel.op(value) else { return None };
        let parameter = self.kernel.signature.parameters[index as usize];
        (parameter.kind == ParameterKind::Pointer).then(|| argument(index as usize, parameter))
    }

    pub(super) fn parameter(&mut self, index: u32, element: u32) -> Operand {
        let parameter = self.kernel.signature.parameters[index as usize];
        let whole = argument(index as usize, parameter);
        if parameter.kind != ParameterKind::Value {
            return self.cast("ptrtoint", whole, parameter.ty);
        }
        let part = self.element(&whole, element);
        self.cast("bitcast", part, parameter.ty)
    }

    pub(super) fn id(&mut self, id: Id) -> Operand {
        // Without arguments before them, the offsets count from the first hidden one.
        let hidden = ArgumentLayout::default().hidden();
        match id {
            Id::Thread(axis) => {
                self.call(Type::I32, &format!("amdgcn.workitem.id.{}", letter(axis)), &[])
            }
            Id::Block(axis) => {
                self.call(Type::I32, &format!("amdgcn.workgroup.id.{}", letter(axis)), &[])
            }
            Id::BlockSize(axis) => {
                self.hidden_argument(hidden.group_size(axis as usize), Type::I16)
            }
            Id::GridSize(axis) => {
                self.hidden_argument(hidden.block_count(axis as usize), Type::I32)
            }
            Id::Wave => self.call(Type::I32, "amdgcn.wave.id", &[]),
            Id::Lane => {
                let wave64 = self.kernel.signature.wave_size == WaveSize::Wave64;
                let mask = if wave64 { Type::I64 } else { Type::I32 };
                self.lanes_below(Operand::constant(mask, mask.mask()))
            }
        }
    }

    fn hidden_argument(&mut self, offset: u32, ty: Type) -> Operand {
        let start = self.call(Ty::Pointer(CONSTANT), "amdgcn.implicitarg.ptr", &[]);
        let address = compute!(self, start.ty, "getelementptr inbounds i8, {start}, i64 {offset}");
        let field = compute!(self, ty, "load {ty}, {address}, align {}", ty.bytes());
        self.cast("zext", field, Type::I32)
    }

    pub(super) fn shuffle(&mut self, value: Value) -> Operand {
        let [data, lane] = self.args(value);
        let last_lane = self.kernel.signature.wave_size.lanes() - 1;
        let lane = compute!(self, Type::I32, "and {lane}, {last_lane}");
        let address = compute!(self, Type::I32, "shl {lane}, 2");
        self.call(Type::I32, "amdgcn.ds.bpermute", &[address, data])
    }

    pub(super) fn permute(&mut self, permute: Permute, [value, old]: [Operand; 2]) -> Operand {
        let code = Operand::i32(permute.permutation.code().into());
        if permute.permutation.is_swizzle() {
            return self.call(Type::I32, "amdgcn.ds.swizzle", &[value, code]);
        }
        let [rows, banks] = [permute.rows, permute.banks].map(|mask| Operand::i32(mask.into()));
        let bound = Operand::constant(Type::I1, permute.fills_with_zero.into());
        let moved = self.intrinsic("amdgcn.update.dpp", &[old, value, code, rows, banks, bound]);
        let chip = self.settings.target.chip;
        if chip.has(Feature::Vop3Dpp) && !chip.has(Feature::DppScalarSource) {
            // llc 22 would fold the move into its user, even beside a constant that DPP cannot take.
            return compute!(self, Type::I32, "call i32 asm \"\", \"=v,0\"({moved})");
        }
        moved
    }

    pub(super) fn ballot(&mut self, value: Value) -> Operand {
        let ty = self.kernel.ty(value);
        self.call(ty, &format!("amdgcn.ballot.{ty}"), &[self.arg(value, 0)])
    }

    pub(super) fn lanes_below(&mut self, mask: Operand) -> Operand {
        let low = self.cast("trunc", mask.clone(), Type::I32);
        let count = self.call(Type::I32, "amdgcn.mbcnt.lo", &[low, Operand::i32(0)]);
        if mask.ty != Type::I64.into() {
            return count;
        }
        let high = compute!(self, Type::I64, "lshr {mask}, 32");
        let high = self.cast("trunc", high, Type::I32);
        self.call(Type::I32, "amdgcn.mbcnt.hi", &[high, count])
    }
}
