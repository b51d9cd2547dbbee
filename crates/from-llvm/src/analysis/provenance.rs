//! Which memory each pointer leads to, and which variable or parameter it comes from.
//!
//! Provenance flows forwards along the values that pointers are made from, and only ever widens. A
//! vector or an aggregate has one for all its pointers. Where it is lost, as when a pointer is stored or
//! meets one from elsewhere, the root is exposed: an access of unknown origin may then touch it.

use rustc_hash::FxHashSet;
use wavelift_kir::Segment;
use wavelift_llvm::{AddressSpace, Body, Callee, CastOp, Constant, EntityRef, Function, GlobalId};
use wavelift_llvm::{Local, Module, Op, Pointee, Type, TypeKind, Types, Value, ValueKind};

use super::Flowgraph;
use crate::intrinsics::{Intrinsics, PointerEffect};
use crate::memory::Globals;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    /// Only null or undefined pointers are here.
    Nowhere,
    Global,
    /// The constants that come with the kernel, which lie in global memory.
    Tables,
    Workgroup,
    Private,
    /// Any of them.
    Flat,
}

/// What a pointer is computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    /// An argument or an `alloca`.
    Local(Local),
    Global(GlobalId),
    Segment(Segment),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Provenance {
    pub memory: Memory,
    pub root: Option<Root>,
    /// Null has other bits in each address space, so a cast must then test for it.
    pub may_be_null: bool,
}

impl Provenance {
    const UNDEFINED: Provenance =
        Provenance { memory: Memory::Nowhere, root: None, may_be_null: false };
    const UNKNOWN: Provenance = Provenance { memory: Memory::Flat, root: None, may_be_null: true };

    fn rooted(memory: Memory, root: Root) -> Provenance {
        Provenance { memory, root: Some(root), may_be_null: false }
    }

    fn join(self, other: Provenance) -> Provenance {
        use Memory::*;
        let may_be_null = self.may_be_null || other.may_be_null;
        let memory = match (self.memory, other.memory) {
            (Nowhere, _) => return Provenance { may_be_null, ..other },
            (_, Nowhere) => return Provenance { may_be_null, ..self },
            (first, second) if first == second => first,
            (Global | Tables, Global | Tables) => Global,
            _ => Flat,
        };
        Provenance { memory, root: self.root.filter(|_| self.root == other.root), may_be_null }
    }

    /// The same for a pointer of this address space, which may know better.
    fn in_space(self, space: Option<AddressSpace>) -> Provenance {
        let memory = match (space, self.memory) {
            (None | Some(AddressSpace::GENERIC), _) | (_, Memory::Nowhere) => return self,
            (Some(AddressSpace::LOCAL), _) => Memory::Workgroup,
            (Some(AddressSpace::PRIVATE), _) => Memory::Private,
            (Some(AddressSpace::GLOBAL | AddressSpace::CONSTANT), Memory::Tables) => Memory::Tables,
            _ => Memory::Global,
        };
        Provenance { memory, root: self.root.filter(|_| memory == self.memory), ..self }
    }
}

pub(crate) struct Provenances<'a> {
    globals: &'a Globals,
    of_locals: Vec<Provenance>,
    exposed: FxHashSet<Root>,
    /// The roots whose pointers pass through a phi.
    merged: FxHashSet<Root>,
    /// Whether a pointer that seems to be any global one may lead to a table.
    pub tables_are_exposed: bool,
    /// Whether a pointer that might lead anywhere may lead to private memory.
    pub private_is_exposed: bool,
}

struct Analysis<'a, 'b> {
    module: &'a Module,
    body: &'a Body,
    intrinsics: &'a Intrinsics,
    found: Provenances<'b>,
    /// From each value to those that are made from it.
    edges: Vec<(Value, Local)>,
    /// The values whose pointers go where they cannot be followed.
    escaping: Vec<Value>,
}

impl<'a> Provenances<'a> {
    pub fn of(
        module: &Module,
        function: &Function,
        body: &Body,
        graph: &Flowgraph,
        intrinsics: &Intrinsics,
        globals: &'a Globals,
    ) -> Provenances<'a> {
        let found = Provenances {
            globals,
            of_locals: vec![Provenance::UNDEFINED; body.local_count()],
            exposed: FxHashSet::default(),
            merged: FxHashSet::default(),
            tables_are_exposed: false,
            private_is_exposed: false,
        };
        let mut analysis =
            Analysis { module, body, intrinsics, found, edges: Vec::new(), escaping: Vec::new() };
        for (local, parameter) in body.arguments().zip(&function.parameters) {
            // The host can only point to global memory, unless the type says otherwise.
            let mut own = Provenance::rooted(Memory::Global, Root::Local(local));
            own.may_be_null = parameter.attributes.pointee(Pointee::ByRef).is_none();
            analysis.start(local, if function.is_kernel() { own } else { Provenance::UNKNOWN });
        }
        let holds_pointers = types_with_pointers(&module.types);
        for (_, block) in graph.blocks() {
            for local in body.instructions(block) {
                analysis.instruction(local, holds_pointers[body[local].ty.index()]);
            }
        }
        analysis.propagate();
        analysis.expose();
        analysis.found
    }

    pub fn of_value(&self, module: &Module, value: Value) -> Provenance {
        let id = match value.kind() {
            ValueKind::Local(local) => return self.of_locals[local.index()],
            ValueKind::Constant(id) => id,
            ValueKind::Block(_) => return Provenance::UNDEFINED,
        };
        let of = |&value: &Value| self.of_value(module, value);
        let space = module.types.address_space(module.constant_type(id));
        let own = match module.constant(id) {
            // In these two, 0 is an address like any other.
            Constant::Zero
                if matches!(space, Some(AddressSpace::LOCAL | AddressSpace::PRIVATE)) =>
            {
                Provenance::UNKNOWN
            }
            Constant::Zero => Provenance { may_be_null: true, ..Provenance::UNDEFINED },
            &Constant::Global(global) => {
                let is_shared = module.globals[global].symbol.space == AddressSpace::LOCAL;
                let memory = match is_shared {
                    true => Memory::Workgroup,
                    false if self.globals.offset(global).is_some() => Memory::Global,
                    false => Memory::Tables,
                };
                Provenance::rooted(memory, Root::Global(global))
            }
            &Constant::Alias(alias) => of(&module.aliases[alias].target),
            Constant::Splat(element) => of(element),
            Constant::Expression { op: Op::Cast(CastOp::IntToPtr), .. } => Provenance::UNKNOWN,
            Constant::Expression { op: Op::Cast(CastOp::PtrToInt), .. } => Provenance::UNDEFINED,
            Constant::Aggregate(operands) | Constant::Expression { operands, .. } => {
                operands.iter().map(of).fold(Provenance::UNDEFINED, Provenance::join)
            }
            _ => Provenance::UNDEFINED,
        };
        own.in_space(space)
    }

    pub fn is_exposed(&self, root: Root) -> bool {
        self.exposed.contains(&root)
    }

    /// Whether a pointer from `root` may outlive the iteration of a loop that made it.
    pub fn may_outlive_iteration(&self, root: Root) -> bool {
        self.is_exposed(root) || self.merged.contains(&root)
    }

    /// Notes that a pointer of provenance `from` is known as one of provenance `to`.
    fn lose(&mut self, from: Provenance, to: Provenance) {
        self.exposed.extend(from.root.filter(|_| from.root != to.root));
        self.tables_are_exposed |= from.memory == Memory::Tables && to.memory != Memory::Tables;
        self.private_is_exposed |= from.memory == Memory::Private && to.memory != Memory::Private;
    }
}

/// For each type, whether it is or holds a pointer.
fn types_with_pointers(types: &Types) -> Vec<bool> {
    let mut holds = Vec::with_capacity(types.count());
    for (_, kind) in types.iter() {
        holds.push(match kind {
            TypeKind::Pointer(_) => true,
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => {
                holds[element.index()]
            }
            TypeKind::Struct { fields, .. } => fields.iter().any(|field| holds[field.index()]),
            _ => false,
        });
    }
    holds
}

impl Analysis<'_, '_> {
    fn space_of(&self, ty: Type) -> Option<AddressSpace> {
        self.module.types.address_space(ty)
    }

    fn start(&mut self, local: Local, provenance: Provenance) {
        self.found.of_locals[local.index()] =
            provenance.in_space(self.space_of(self.body[local].ty));
    }

    /// Widens `local` by what `source` has, and says whether that changed it.
    fn widen(&mut self, local: Local, source: Value) -> bool {
        let added = self.found.of_value(self.module, source);
        let added = added.in_space(self.space_of(self.body[local].ty));
        let own = &mut self.found.of_locals[local.index()];
        std::mem::replace(own, own.join(added)) != *own
    }

    fn instruction(&mut self, local: Local, has_pointers: bool) {
        let (op, operands) = (self.body[local].op, self.body.operands(local));
        operands.iter().for_each(|&operand| self.search_constant(operand));
        let (mut sources, mut own) = (&operands[..0], Provenance::UNKNOWN);
        match op {
            Op::Store { .. } | Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr) => {
                self.escaping.push(operands[0]);
            }
            Op::AtomicRmw { .. } | Op::CmpXchg { .. } => self.escaping.extend(&operands[1..]),
            Op::Ret => self.escaping.extend(operands),
            Op::Call(_) if self.runs_own_code(operands[0]) => self.escaping.extend(&operands[1..]),
            Op::Call(_) => match self.pointer_effect(operands[0]) {
                PointerEffect::Derives => sources = operands.get(1..2).unwrap_or_default(),
                PointerEffect::Gives(segment) => {
                    own = Provenance::rooted(Memory::Global, Root::Segment(segment));
                }
                PointerEffect::Accesses if !has_pointers => {}
                PointerEffect::Stores => self.escaping.extend(operands.get(1)),
                PointerEffect::Accesses => self.escaping.extend(&operands[1..]),
            },
            Op::Alloca { .. } => own = Provenance::rooted(Memory::Private, Root::Local(local)),
            // Constant memory is filled by the host, so its pointers are global ones.
            Op::Load { .. }
                if self.space_of(self.module.type_of(self.body, operands[0]))
                    == Some(AddressSpace::CONSTANT) =>
            {
                own.memory = Memory::Global;
            }
            Op::Load { .. } | Op::Cast(CastOp::IntToPtr) => {}
            Op::GetElementPtr { .. } | Op::ExtractValue | Op::ExtractElement => {
                sources = &operands[..1];
            }
            Op::InsertValue | Op::InsertElement | Op::ShuffleVector => sources = &operands[..2],
            _ => (sources, own) = (operands, Provenance::UNDEFINED),
        }
        if !has_pointers {
            return;
        }
        if sources.is_empty() {
            self.start(local, own);
        }
        for &source in sources.iter().filter(|source| source.as_block().is_none()) {
            self.widen(local, source);
            self.edges.push((source, local));
        }
    }

    /// Whether a callee is a function of the module or inline assembly, which may keep any pointer.
    fn runs_own_code(&self, callee: Value) -> bool {
        match self.module.callee(callee) {
            Callee::Function(id) => self.module.functions[id].body.is_some(),
            _ => true,
        }
    }

    fn pointer_effect(&self, callee: Value) -> PointerEffect {
        match self.module.callee(callee) {
            Callee::Function(id) if let Some(intrinsic) = self.intrinsics.get(id) => {
                intrinsic.pointer_effect()
            }
            _ => PointerEffect::Accesses,
        }
    }

    /// Only casts and offsets are followed through a constant. Any other use of an address escapes.
    #[inline(always)]
    fn search_constant(&mut self, value: Value) {
        let (operands, are_followed) = match self.module.as_constant(value) {
            Some(Constant::Expression { op, operands, .. }) => (
                &**operands,
                matches!(op, Op::GetElementPtr { .. } | Op::Cast(CastOp::AddrSpaceCast)),
            ),
            Some(Constant::Aggregate(members)) => (&**members, false),
            Some(Constant::Splat(element)) => (std::slice::from_ref(element), true),
            _ => return,
        };
        self.search_constants(operands, are_followed);
    }

    fn search_constants(&mut self, operands: &[Value], are_followed: bool) {
        for &operand in operands {
            self.search_constant(operand);
            if !are_followed {
                self.found.lose(self.found.of_value(self.module, operand), Provenance::UNKNOWN);
            }
        }
    }

    /// Carries what the first pass could not see round the loops. A value widens at most four times.
    fn propagate(&mut self) {
        self.edges.sort_unstable_by_key(|&(source, _)| source.as_local());
        let edges = std::mem::take(&mut self.edges);
        let mut changed: Vec<Local> = Vec::new();
        for &(source, local) in &edges {
            if self.body[local].op.is_phi() && self.widen(local, source) {
                changed.push(local);
            }
        }
        while let Some(source) = changed.pop() {
            let first = edges.partition_point(|edge| edge.0.as_local() < Some(source));
            for &(_, local) in edges[first..].iter().take_while(|edge| edge.0 == source.into()) {
                if self.widen(local, source.into()) {
                    changed.push(local);
                }
            }
        }
        self.edges = edges;
    }

    fn expose(&mut self) {
        let (module, found) = (self.module, &mut self.found);
        for &(source, local) in &self.edges {
            let own = found.of_locals[local.index()];
            found.lose(found.of_value(module, source), own);
            found.merged.extend(own.root.filter(|_| self.body[local].op.is_phi()));
        }
        for &value in &self.escaping {
            found.lose(found.of_value(module, value), Provenance::UNKNOWN);
        }
    }
}
