//! Turns variables in memory into values, as unoptimised clang and tinygrad need.
//!
//! An `alloca` is promoted if it is only loaded and stored, at constant offsets and with one type at
//! each. Every such place is a variable. Its phis go on the iterated dominance frontier of its stores,
//! and one walk of the dominator tree finds what each load reads. What is left, such as an array that
//! a loop indexes, is for the passes of kir.

use rustc_hash::FxHashMap;
use wavelift_base::dominators;
use wavelift_llvm::{Body, Callee, CastOp, EntityRef, Flags, Inst, Local, Module, Op, Type, Value};

use crate::analysis::Flowgraph;
use crate::memory::constant_offset;

/// Frontiers and phis can grow with the square of a graph. Beyond this many for each instruction,
/// the variables stay in memory.
const WORK_PER_INSTRUCTION: usize = 32;

/// The body without the variables that can be promoted, if there are any.
pub(super) fn promote(module: &Module, body: &Body, graph: &Flowgraph) -> Option<Body> {
    if !body.locals().any(|local| matches!(body[local].op, Op::Alloca { .. })) {
        return None;
    }
    let (roles, types) = find_variables(module, body, graph);
    if types.is_empty() {
        return None;
    }
    let mut promotion = Promotion {
        body,
        graph,
        roles,
        phis: Vec::new(),
        phis_of: vec![Vec::new(); graph.successors.len()],
        loaded: FxHashMap::default(),
        work_left: WORK_PER_INSTRUCTION * body.local_count(),
    };
    let dominators = dominators(&graph.successors);
    let frontiers = promotion.frontiers(&dominators)?;
    promotion.place_phis(&types, &frontiers)?;
    promotion.rename(&dominators, types.len());
    Some(promotion.rewrite())
}

/// What an instruction has to do with promoted memory. Variables go by their numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Nothing,
    /// It reserves the memory, computes an address in it, or marks its lifetime.
    Obsolete,
    Load(usize),
    Store(usize),
}

/// A load or a store at a constant offset in an `alloca`.
struct Access {
    offset: u64,
    ty: Type,
    local: Local,
}

/// The role of each instruction, and the type of each variable.
fn find_variables(module: &Module, body: &Body, graph: &Flowgraph) -> (Vec<Role>, Vec<Type>) {
    // For each address and lifetime marker, its `alloca` and its offset.
    let mut places: Vec<Option<(Local, u64)>> = vec![None; body.local_count()];
    let mut accesses: FxHashMap<Local, Vec<Access>> = FxHashMap::default();
    let mut is_promoted = vec![false; body.local_count()];
    let place_of = |places: &[Option<_>], value: &Value| places[value.as_local()?.index()];
    for local in graph.instructions(body) {
        let (inst, operands) = (body[local], body.operands(local));
        let first = operands.first().and_then(|first| place_of(&places, first));
        places[local.index()] = match inst.op {
            Op::Alloca { .. } if module.as_int(operands[0]) == Some(1) => {
                is_promoted[local.index()] = true;
                Some((local, 0))
            }
            Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast) => first,
            Op::GetElementPtr { element } => first.and_then(|(alloca, offset)| {
                Some((alloca, offset.wrapping_add(constant_offset(module, element, operands)?)))
            }),
            Op::Call(_) if marks_lifetime(module, operands[0]) => {
                operands.last().and_then(|last| place_of(&places, last))
            }
            _ => None,
        };
    }
    for local in graph.instructions(body).filter(|local| places[local.index()].is_none()) {
        let (inst, operands) = (body[local], body.operands(local));
        for (position, operand) in operands.iter().enumerate() {
            let Some((alloca, offset)) = place_of(&places, operand) else { continue };
            let ty = match (inst.op, position) {
                _ if inst.flags.contains(Flags::VOLATILE) => None,
                (Op::Load { atomic: None, .. }, 0) => Some(inst.ty),
                (Op::Store { atomic: None, .. }, 1) => Some(module.type_of(body, operands[0])),
                _ => None,
            };
            match ty {
                Some(ty) => accesses.entry(alloca).or_default().push(Access { offset, ty, local }),
                None => is_promoted[alloca.index()] = false,
            }
        }
    }

    let (mut roles, mut types) = (vec![Role::Nothing; body.local_count()], Vec::new());
    for alloca in body.locals() {
        let Some(mut accesses) = accesses.remove(&alloca) else { continue };
        accesses.sort_by_key(|access| access.offset);
        is_promoted[alloca.index()] &= accesses.array_windows().all(|[a, b]| {
            (a.offset, a.ty) == (b.offset, b.ty)
                || b.offset - a.offset >= module.types.store_size(a.ty).max(1)
        });
        if !is_promoted[alloca.index()] {
            continue;
        }
        for same_place in accesses.chunk_by(|a, b| a.offset == b.offset) {
            for access in same_place {
                let is_load = matches!(body[access.local].op, Op::Load { .. });
                let role = if is_load { Role::Load } else { Role::Store };
                roles[access.local.index()] = role(types.len());
            }
            types.push(same_place[0].ty);
        }
    }
    for (role, place) in roles.iter_mut().zip(places) {
        if place.is_some_and(|(alloca, _)| is_promoted[alloca.index()]) {
            *role = Role::Obsolete;
        }
    }
    (roles, types)
}

fn marks_lifetime(module: &Module, callee: Value) -> bool {
    matches!(module.callee(callee), Callee::Function(id)
        if module.functions[id].name().starts_with("llvm.lifetime."))
}

/// A new phi. It goes by a `Local` after those of the body.
struct Phi {
    variable: usize,
    ty: Type,
    operands: Vec<Value>,
}

struct Promotion<'a> {
    body: &'a Body,
    graph: &'a Flowgraph,
    roles: Vec<Role>,
    phis: Vec<Phi>,
    /// For each node of the graph, the numbers of its phis.
    phis_of: Vec<Vec<usize>>,
    /// What each load reads, which is never another promoted load.
    loaded: FxHashMap<Local, Value>,
    work_left: usize,
}

impl Promotion<'_> {
    fn spend(&mut self, work: usize) -> Option<()> {
        self.work_left = self.work_left.checked_sub(work)?;
        Some(())
    }

    /// For each node, those where its dominance ends.
    fn frontiers(&mut self, dominators: &[usize]) -> Option<Vec<Vec<usize>>> {
        let mut frontiers = vec![Vec::new(); dominators.len()];
        for (to, sources) in self.graph.predecessors().into_iter().enumerate() {
            for mut node in sources {
                while node != dominators[to] && frontiers[node].last() != Some(&to) {
                    self.spend(1)?;
                    frontiers[node].push(to);
                    node = dominators[node];
                }
            }
        }
        Some(frontiers)
    }

    fn place_phis(&mut self, types: &[Type], frontiers: &[Vec<usize>]) -> Option<()> {
        let mut stores = vec![Vec::new(); types.len()];
        let mut crosses_blocks = vec![false; types.len()];
        for node in 0..frontiers.len() {
            for local in self.graph.instructions_of(self.body, node) {
                match self.roles[local.index()] {
                    Role::Store(it) if stores[it].last() != Some(&node) => stores[it].push(node),
                    Role::Load(it) if stores[it].last() != Some(&node) => crosses_blocks[it] = true,
                    _ => {}
                }
            }
        }
        let edges: Vec<usize> = self.graph.predecessors().iter().map(Vec::len).collect();
        // For each node, the last variable that got a phi there.
        let mut latest = vec![usize::MAX; frontiers.len()];
        for (variable, mut pending) in stores.into_iter().enumerate() {
            // Before its first store, a variable is a phi with no edges.
            self.add_phi(0, variable, types[variable]);
            while let Some(node) = pending.pop().filter(|_| crosses_blocks[variable]) {
                self.spend(frontiers[node].len())?;
                for &join in &frontiers[node] {
                    if std::mem::replace(&mut latest[join], variable) != variable {
                        self.spend(edges[join])?;
                        self.add_phi(join, variable, types[variable]);
                        pending.push(join);
                    }
                }
            }
        }
        Some(())
    }

    fn add_phi(&mut self, node: usize, variable: usize, ty: Type) {
        self.phis_of[node].push(self.phis.len());
        self.phis.push(Phi { variable, ty, operands: Vec::new() });
    }

    fn resolved(&self, value: Value) -> Value {
        match value.as_local() {
            Some(local) if let Some(Role::Load(_)) = self.roles.get(local.index()) => {
                self.loaded[&local]
            }
            _ => value,
        }
    }

    /// Walks the dominator tree with the current value of each variable, undoing on the way up.
    fn rename(&mut self, dominators: &[usize], variables: usize) {
        enum Step {
            Visit(usize),
            Restore(usize, Value),
        }
        let mut children = vec![Vec::new(); dominators.len()];
        (1..dominators.len()).for_each(|node| children[dominators[node]].push(node));
        let mut current = vec![Value::from(Local::new(0)); variables];
        let mut steps = vec![Step::Visit(0)];
        while let Some(step) = steps.pop() {
            let node = match step {
                Step::Visit(node) => node,
                Step::Restore(variable, value) => {
                    current[variable] = value;
                    continue;
                }
            };
            let mut set = |current: &mut [Value], variable: usize, value| {
                steps.push(Step::Restore(
                    variable,
                    std::mem::replace(&mut current[variable], value),
                ));
            };
            for &phi in &self.phis_of[node] {
                let name = Local::new(self.body.local_count() + phi);
                set(&mut current, self.phis[phi].variable, name.into());
            }
            for local in self.graph.instructions_of(self.body, node) {
                match self.roles[local.index()] {
                    Role::Load(variable) => drop(self.loaded.insert(local, current[variable])),
                    Role::Store(variable) => {
                        set(&mut current, variable, self.resolved(self.body.operands(local)[0]));
                    }
                    _ => {}
                }
            }
            for &phi in self.graph.successors[node].iter().flat_map(|&to| &self.phis_of[to]) {
                let phi = &mut self.phis[phi];
                phi.operands.extend([current[phi.variable], self.graph.nodes[node].block.into()]);
            }
            steps.extend(children[node].iter().map(|&child| Step::Visit(child)));
        }
    }

    /// Which phis a load reads, directly or through others.
    fn needed_phis(&self) -> Vec<bool> {
        let mut needed = vec![false; self.phis.len()];
        let mut pending: Vec<Value> = self.loaded.values().copied().collect();
        while let Some(value) = pending.pop() {
            let phi = value.as_local().and_then(|it| it.index().checked_sub(self.roles.len()));
            if let Some(phi) = phi.filter(|&phi| !std::mem::replace(&mut needed[phi], true)) {
                pending.extend(&self.phis[phi].operands);
            }
        }
        needed
    }

    /// The new body, which has only the reachable blocks.
    fn rewrite(&self) -> Body {
        let (body, needed) = (self.body, self.needed_phis());
        let mut new = Body::with_capacity(body.local_count());
        let mut renamed = vec![Local::new(0); body.local_count() + self.phis.len()];
        body.arguments().for_each(|local| renamed[local.index()] = new.push(body[local], &[]));
        (0..body.block_count()).for_each(|_| _ = new.create_block());
        let mut edges = Vec::new();
        for (node, block) in self.graph.blocks() {
            new.begin_block(block);
            let span = body[body.terminator(block)].span;
            for &number in self.phis_of[node].iter().filter(|&&phi| needed[phi]) {
                let phi = &self.phis[number];
                renamed[body.local_count() + number] =
                    new.push(Inst::new(Op::Phi, phi.ty, span), &phi.operands);
            }
            for local in
                body.instructions(block).filter(|it| self.roles[it.index()] == Role::Nothing)
            {
                let mut operands = body.operands(local);
                if body[local].op == Op::Phi {
                    let reached = body.incoming(local).filter(|edge| self.graph.reaches(edge.1));
                    edges.clear();
                    edges.extend(reached.flat_map(|(value, from)| [value, from.into()]));
                    operands = &edges;
                }
                renamed[local.index()] = new.push(body[local], operands);
            }
        }
        for operand in new.all_operands_mut() {
            let value = self.resolved(*operand);
            *operand = value.as_local().map_or(value, |local| renamed[local.index()].into());
        }
        new
    }
}
