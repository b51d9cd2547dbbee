//! The memory that a kernel has of its own: `alloca`, variables in LDS, tables of constants and globals.

use wavelift_base::Result;
use wavelift_kir::{Binary, Segment, Space, Type, Value};
use wavelift_llvm::{self as llvm, AddressSpace, Align, Constant, EntityRef, GlobalId, Local};

use super::initialisers::write_constant;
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

    pub(crate) fn alloca(
        &mut self,
        local: Local,
        element: llvm::Type,
        align: Align,
    ) -> Result<Slot> {
        let (root, operand) = (Root::Local(local), self.element(self.operands[0], 0)?);
        let is_copy = matches!(operand.scalar, Scalar::Pointer(_));
        let size = self.module.types.size(element);
        let count = if is_copy { Some(1) } else { self.b.constant(operand.value()) };
        let bytes = count.map(|count| size.saturating_mul(count));
        let is_new_each_time =
            !is_copy && self.b.is_in_loop() && self.provenances.may_outlive_iteration(root);
        let address = match (bytes, self.b.stack()) {
            (Some(bytes), _) if !is_new_each_time => {
                self.reserve(root, Space::Private, bytes, align)
            }
            (None, Some(stack)) => {
                let count = self.b.zero_extend(operand.value(), Type::I64);
                // Either limit is beyond any stack, and their product does not wrap.
                let count = self.b.binary_int(Binary::UMin, count, i32::MAX.into());
                let bytes = self.b.binary_int(Binary::Mul, count, size.min(1 << 31) as i64);
                let (object, address) = stack.take(&mut self.b, bytes, small(align));
                self.place(root, Placed { address, object: Some(object), is_read_only: false });
                address
            }
            (None, None) => {
                let remedy = "reserve the most that it can need";
                return self.refuse("has a size that is not known when compiling", remedy);
            }
            _ => {
                let cause =
                    "reserves new memory in each iteration of a loop, and keeps its address";
                return self.refuse(cause, "reserve one array before the loop");
            }
        };
        let pointer = Pointer {
            bits: Element::new(Scalar::Pointer(AddressSpace::PRIVATE), &[address]),
            provenance: self.provenances.of_value(self.module, local.into()),
        };
        if is_copy {
            let (source, length) =
                (self.pointer(self.operands[0], 0)?, self.b.bits(Type::I64, size));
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
        if segment == Segment::HiddenArguments && self.provenances.is_exposed(root) {
            self.note_hidden_reads(0..=u64::MAX, false);
        }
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
        if let Some(offset) = self.globals.offset(id) {
            return self.writable_global(name, offset);
        }
        // Another function may have placed it, and this one may expose it.
        let known = self.placed.get(&root).copied().inspect(|&it| self.place(root, it));
        let known = known.map(|placed| placed.address);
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

    fn writable_global(&mut self, name: &str, offset: u64) -> Result<Value> {
        if self.options.chip.is_none() {
            let cause =
                format!("uses `@{name}`, and this device has no globals but tables of numbers");
            return self.refuse(&cause, "pass it as an argument, or compile it for an AMD chip");
        }
        let (start, offset) = (self.b.data(&self.globals.data), self.b.bits(Type::I64, offset));
        Ok(self.add_to_address(start, offset))
    }

    /// Adds a constant global to the kernel's tables, and gives its place among them.
    fn add_table(&mut self, id: GlobalId, bytes: u64, align: Align) -> Result<Value> {
        let global = &self.module.globals[id];
        let refuse = |problem: &str, remedy| {
            self.refuse(&format!("uses `@{}`, which {problem}", global.symbol.name), remedy)
        };
        let as_argument = "pass it to the kernel as an argument";
        if let Some(problem) = self.globals.problem(id) {
            return refuse(problem, as_argument);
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
        if !write_constant(self.module, content, &mut table).is_some_and(|it| it.is_empty()) {
            return refuse("holds an address that no loader can fill in", "hold an index instead");
        }
        Ok(self.b.add_constants(table.into_iter()))
    }
}
