//! The memory that a kernel has of its own: `alloca`, variables in LDS and tables of constants.

use wavelift_base::Result;
use wavelift_kir::{Segment, Space, Type, Value};
use wavelift_llvm::{self as llvm, AddressSpace, Align, Constant, EntityRef, GlobalId, Local};
use wavelift_llvm::{Module, TypeKind};

use super::{Manner, Placed, Pointer};
use crate::Importer;
use crate::analysis::Root;
use crate::values::{Element, Scalar, Slot};

/// The most that the tables of one kernel hold.
const MAX_CONSTANT_BYTES: u64 = 4 << 20;
/// What the start of a kernel's tables is aligned to.
const TABLE_ALIGN: u64 = 16;

fn small(align: Align) -> u32 {
    align.bytes().min(1 << 31) as u32
}

impl Importer<'_> {
    pub(crate) fn place(&mut self, root: Root, placed: Placed) {
        if let Some(object) = placed.object.filter(|_| self.provenances.is_exposed(root)) {
            self.b.expose(object);
        }
        self.placed.insert(root, placed);
    }

    fn reserve(&mut self, root: Root, space: Space, bytes: u64, align: Align) -> Value {
        let (object, address) = self.b.allocate(space, bytes, small(align));
        self.place(root, Placed { address, object: Some(object), is_read_only: false });
        address
    }

    /// `"amdgpu-lds-size"` reserves the start of LDS for a kernel that addresses it by number. Such a
    /// kernel may go on into what the launch adds.
    pub(crate) fn reserve_numbered_lds(&mut self) -> Result<()> {
        let Some(sizes) = self.kernel.attributes.string("amdgpu-lds-size") else { return Ok(()) };
        let Some(Ok(bytes)) = sizes.split(',').next().map(|least| least.trim().parse()) else {
            return self.refuse("has a wrong \"amdgpu-lds-size\"", "give it a number of bytes");
        };
        let (object, _) = self.b.allocate(Space::Workgroup, bytes, 1);
        self.b.expose(object);
        self.b.dynamic_workgroup_memory(1);
        Ok(())
    }

    pub(crate) fn alloca(
        &mut self,
        local: Local,
        element: llvm::Type,
        align: Align,
    ) -> Result<Slot> {
        let (root, operand) = (Root::Local(local), self.element(self.operands[0], 0)?);
        let is_copy = matches!(operand.scalar, Scalar::Pointer(_));
        let Some(count) = (if is_copy { Some(1) } else { self.b.constant(operand.value()) }) else {
            let remedy = "reserve the most that it can need";
            return self.refuse("has a size that is not known when compiling", remedy);
        };
        if !is_copy && self.b.is_in_loop() && self.provenances.may_outlive_iteration(root) {
            let cause = "reserves new memory in each iteration of a loop, and keeps its address";
            return self.refuse(cause, "reserve one array before the loop");
        }
        let bytes = self.module.types.size(element).saturating_mul(count);
        let address = self.reserve(root, Space::Private, bytes, align);
        let pointer = Pointer {
            bits: Element::new(Scalar::Pointer(AddressSpace::PRIVATE), &[address]),
            provenance: self.provenances.of_value(self.module, local.into()),
        };
        if is_copy {
            let (source, length) =
                (self.pointer(self.operands[0], 0)?, self.b.bits(Type::I64, bytes));
            let manner = Manner::aligned(align.bytes());
            self.copy_memory((pointer, manner), (source, manner), length)?;
        }
        let Scalar::Pointer(space) = self.scalar(self.inst.ty)? else { return self.wrong_types() };
        let pointer = self.in_space(pointer, space)?;
        Ok(self.slot_with(pointer.bits))
    }

    /// The address of a `byref` parameter.
    pub(crate) fn place_argument(&mut self, local: Local) -> Result<Value> {
        let (root, start) = (Root::Local(local), self.segment(Segment::Arguments));
        self.check_stays_known(root)?;
        let offset = self.b.bits(Type::I64, self.argument_offsets[local.index()].into());
        let address = self.add_to_address(start, offset);
        self.place(root, Placed { address, object: None, is_read_only: true });
        Ok(address)
    }

    /// The address of the hidden arguments, the dispatch packet or their like.
    pub(crate) fn place_segment(&mut self, segment: Segment) -> Result<Value> {
        let (root, address) = (Root::Segment(segment), self.segment(segment));
        self.check_stays_known(root)?;
        self.place(root, Placed { address, object: None, is_read_only: segment != Segment::Queue });
        Ok(address)
    }

    /// Only on AMD's chips does what a launch gives lie in memory.
    fn check_stays_known(&self, root: Root) -> Result<()> {
        if self.options.chip.is_some() || !self.provenances.is_exposed(root) {
            return Ok(());
        }
        let cause = "keeps the address of what the launch gives it, which has none on this device";
        self.refuse(cause, "copy the values, or compile it for an AMD chip")
    }

    pub(crate) fn global_address(&mut self, id: GlobalId) -> Result<Value> {
        let (root, global) = (Root::Global(id), &self.module.globals[id]);
        let (types, name) = (&self.module.types, &global.symbol.name);
        let (bytes, align) =
            (types.size(global.ty), global.symbol.align.unwrap_or(types.align(global.ty)));
        let known = self.placed.get(&root).map(|placed| placed.address);
        if global.symbol.space == AddressSpace::LOCAL {
            let content = global.initialiser.and_then(|it| self.module.as_constant(it));
            if !matches!(content, None | Some(Constant::Undef | Constant::Poison)) {
                let cause = format!("uses `@{name}`, which has an initialiser, as LDS cannot");
                return self.refuse(&cause, "make it `poison`, and store its first values");
            }
            return Ok(match known {
                Some(address) => address,
                None if bytes == 0 && content.is_none() => {
                    self.b.dynamic_workgroup_memory(small(align))
                }
                None => self.reserve(root, Space::Workgroup, bytes, align),
            });
        }
        let offset = known.map_or_else(|| self.add_table(id, bytes, align), Ok)?;
        self.place(root, Placed { address: offset, object: None, is_read_only: true });
        let (start, offset) =
            (self.segment(Segment::Constants), self.b.zero_extend(offset, Type::I64));
        Ok(self.add_to_address(start, offset))
    }

    /// Adds a constant global to the kernel's tables, and gives its place among them.
    fn add_table(&mut self, id: GlobalId, bytes: u64, align: Align) -> Result<Value> {
        let global = &self.module.globals[id];
        let refuse = |problem: &str, remedy| {
            self.refuse(&format!("uses `@{}`, which {problem}", global.symbol.name), remedy)
        };
        let as_argument = "pass it to the kernel as an argument";
        if !global.is_constant || global.is_externally_initialised || global.is_thread_local {
            return refuse(
                "is a writable global, and wavelift has only constant ones",
                as_argument,
            );
        }
        let Some(content) = global.initialiser else {
            return refuse(
                "has no initialiser",
                "define it in this module: wavelift links with nothing",
            );
        };
        if Scalar::Pointer(global.symbol.space).bits() != 64 {
            return refuse("lies in an address space that has no constants", "use address space 4");
        }
        if self.b.signature.constants.len() as u64 + bytes > MAX_CONSTANT_BYTES {
            let problem =
                format!("takes the kernel's constants over {} MiB", MAX_CONSTANT_BYTES >> 20);
            return refuse(&problem, as_argument);
        }
        if align.bytes() > TABLE_ALIGN && self.provenances.is_exposed(Root::Global(id)) {
            return refuse(
                "is aligned to more than 16 bytes, and its address is kept",
                as_argument,
            );
        }
        let mut table = vec![0; bytes as usize];
        if write_constant(self.module, content, &mut table, 0).is_none() {
            return refuse(
                "holds a pointer, and wavelift writes no relocations",
                "hold an index instead",
            );
        }
        Ok(self.b.add_constants(table.into_iter()))
    }
}

/// Sets the bits of a constant in `table`, from bit `at` on, unless it holds an address.
fn write_constant(module: &Module, value: llvm::Value, table: &mut [u8], at: u64) -> Option<()> {
    let (id, types) = (value.as_constant()?, &module.types);
    let ty = module.constant_type(id);
    let member_at = |index: u64| match *types.kind(ty) {
        TypeKind::Array { element, .. } => at + 8 * index * types.size(element),
        TypeKind::Vector { element, .. } => at + index * types.bits(element),
        _ => at + 8 * types.field_offsets(ty)[index as usize],
    };
    match *module.constant(id) {
        Constant::Zero | Constant::Undef | Constant::Poison => {}
        Constant::Int(mut bits) | Constant::Float(mut bits) => {
            while bits != 0 {
                let place = at + u64::from(bits.trailing_zeros());
                table[place as usize / 8] |= 1 << (place % 8);
                bits &= bits - 1;
            }
        }
        Constant::Bytes(ref bytes) => {
            table[at as usize / 8..][..bytes.len()].copy_from_slice(bytes)
        }
        Constant::Aggregate(ref members) => {
            for (&member, index) in members.iter().zip(0..) {
                write_constant(module, member, table, member_at(index))?;
            }
        }
        Constant::Splat(element) => {
            for index in 0..types.vector_length(ty)? {
                write_constant(module, element, table, member_at(index.into()))?;
            }
        }
        _ => return None,
    }
    Some(())
}
