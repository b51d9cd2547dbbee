//! Moves private objects to registers, and packs those that stay.
//!
//! An object goes if every access to it is known, and can reach only a few places in it. With more
//! than one, selects choose between them. Its bytes become [`Cells`], and the walk keeps the value of
//! each. Control flow is structured, so SSA needs no search: an `if` yields, and a loop carries, the
//! cells that are stored inside it. Those that nothing reads afterwards are dead, and go later.

use smallvec::SmallVec;
use wavelift_target::Space;

use super::cells::{Cells, Contents, MAX_PROMOTED_BYTES};
use super::walk::Walk;
use crate::analysis::Uses;
use crate::build::{Address, Values};
use crate::ir::{Access, Binary, Kernel, Op, Placement, Predicate, Region, Signature, Value};

/// The most selects that one access may become, and that all those of an object may.
const MAX_SELECTS: [usize; 2] = [16, 256];
/// The most bytes that are promoted in a kernel.
const MAX_TOTAL_BYTES: usize = 1 << 18;
/// No access gains from more alignment.
const MAX_ALIGN: u64 = 16;

/// A private object.
#[derive(Clone, Copy)]
struct Variable {
    start: u64,
    bytes: u64,
    home: Home,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    /// In the cells from this byte on.
    Registers(usize),
    /// In memory, so many bytes lower than it was.
    Memory(u64),
    /// Where it is, since not all its accesses are known.
    Pinned,
}

/// For each object, its variable if it is private.
struct Variables(Vec<Option<Variable>>);

impl Variables {
    fn of(&self, access: Access) -> Option<Variable> {
        self.0[access.object?.index()]
    }
}

pub(super) fn run(kernel: &Kernel) -> Option<Kernel> {
    // Beyond 32 bits, addresses have wrapped, and the back end refuses the kernel.
    if !(1..=u32::MAX.into()).contains(&kernel.signature.private_bytes) {
        return None;
    }
    let uses = Uses::of(kernel);
    let accesses = kernel.order().iter().filter(|&&value| uses.is_live(value));
    let accesses: Vec<_> = accesses.filter_map(|&it| Some((it, kernel.op(it).access()?))).collect();
    let (mut variables, mut cells) = choose(kernel, &accesses);
    if cells.bytes() == 0 {
        return None;
    }
    for &(value, access) in &accesses {
        let (ty, count) = kernel.moved(value);
        for (_, at) in promoted_places(kernel, &variables, value, access).unwrap_or_default() {
            (0..count).for_each(|i| cells.cut(at + i * ty.bytes() as usize, ty));
        }
    }
    let stored = stored_cells(kernel, &uses, &variables, &cells)?;
    let signature = lay_out(&kernel.signature, &mut variables);
    let mut promotion =
        Promotion { variables, stored, contents: Contents::new(cells), saved: Vec::new() };
    Walk::new(kernel, uses, signature).run(|walk, value| promotion.instruction(walk, value))
}

/// Decides which objects are promoted.
fn choose(kernel: &Kernel, accesses: &[(Value, Access)]) -> (Variables, Cells) {
    let may_be_private = |access: Access| matches!(access.space, Space::Private | Space::Flat);
    let has_unknown = accesses.iter().any(|&(_, it)| may_be_private(it) && it.object.is_none())
        || !kernel.signature.assembly.is_empty();
    let variables = kernel.signature.objects.iter().map(|object| match object.placement {
        Placement::Reserved { space: Space::Private, start, bytes } => {
            let home =
                if has_unknown && object.is_exposed { Home::Pinned } else { Home::Memory(0) };
            Some(Variable { start, bytes, home })
        }
        _ => None,
    });
    let mut variables: Vec<_> = variables.collect();
    // An object that nothing accesses has no count.
    let mut selects: Vec<Option<usize>> = vec![None; variables.len()];
    for &(value, access) in accesses {
        let Some(index) = access.object.map(|object| object.index()) else { continue };
        let Some(variable) = &mut variables[index] else { continue };
        if access.space != Space::Private {
            variable.home = Home::Pinned;
        }
        let may_go = access.is_plain() && variable.bytes <= MAX_PROMOTED_BYTES;
        let more = match may_go.then(|| places(kernel, value, access, *variable).len()) {
            Some(0 | 1) => 0,
            Some(places) if places * kernel.moved(value).1 <= MAX_SELECTS[0] => {
                places * kernel.moved(value).1
            }
            _ => MAX_SELECTS[1] + 1,
        };
        *selects[index].get_or_insert(0) += more;
    }
    let mut cells = Cells::default();
    for (variable, selects) in variables.iter_mut().zip(selects) {
        let Some(variable) = variable.as_mut().filter(|it| it.home != Home::Pinned) else {
            continue;
        };
        if selects.unwrap_or(0) <= MAX_SELECTS[1] && cells.bytes() < MAX_TOTAL_BYTES {
            let bytes = selects.map_or(0, |_| variable.bytes as usize);
            variable.home = Home::Registers(cells.add_object(bytes.max(1)));
        }
    }
    (Variables(variables), cells)
}

/// Each offset that an access may have, with the byte at which it then starts.
type Places = SmallVec<[(u32, usize); 1]>;

/// The places of an access in its variable, or more than are worth selects. It has none if it lies
/// outside, which is undefined.
fn places(kernel: &Kernel, value: Value, access: Access, variable: Variable) -> Places {
    let (ty, count) = kernel.moved(value);
    let range = kernel.range(kernel.arg(value, 1));
    let first = (variable.start as i64).wrapping_sub(access.displacement.into());
    let last = first.saturating_add(variable.bytes as i64 - i64::from(ty.bytes()) * count as i64);
    let is_possible = |&offset: &i64| {
        let address = offset + i64::from(access.displacement);
        range.contains(offset as u64) && address % i64::from(access.align) == 0
    };
    let offsets = first.max(range.unsigned().0 as i64)..=last.min(range.max() as i64);
    let possible = offsets.filter(is_possible).take(MAX_SELECTS[0] + 1);
    possible.map(|offset| (offset as u32, (offset - first) as usize)).collect()
}

/// The same among the cells, if the access is to a promoted object.
fn promoted_places(
    kernel: &Kernel,
    variables: &Variables,
    value: Value,
    access: Access,
) -> Option<Places> {
    let variable = variables.of(access)?;
    let Home::Registers(first) = variable.home else { return None };
    let mut places = places(kernel, value, access, variable);
    places.iter_mut().for_each(|(_, at)| *at += first);
    Some(places)
}

/// For each region, the cells that are stored in it, unless those are too many in all.
fn stored_cells(
    kernel: &Kernel,
    uses: &Uses,
    variables: &Variables,
    cells: &Cells,
) -> Option<Vec<Vec<usize>>> {
    let (mut stored, mut total) = (vec![Vec::new(); kernel.region_count()], 0);
    for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
        let around = kernel.region_of(value).index();
        match kernel.op(value) {
            Op::Store(access) if around != Region::KERNEL.index() => {
                let (ty, count) = kernel.moved(value);
                for (_, at) in promoted_places(kernel, variables, value, access).unwrap_or_default()
                {
                    stored[around].extend(cells.covering(at..at + count * ty.bytes() as usize));
                }
            }
            Op::EndIf(region) | Op::Continue(region) => {
                let [outer, inner] = stored.get_disjoint_mut([around, region.index()]).ok()?;
                inner.sort_unstable();
                inner.dedup();
                outer.extend_from_slice(inner);
                total += inner.len();
            }
            _ => {}
        }
        if total > Kernel::MAX_SIZE / 4 {
            return None;
        }
    }
    Some(stored)
}

/// Moves each object that stays in memory as far down as it can go. Objects are in address order.
fn lay_out(old: &Signature, variables: &mut Variables) -> Signature {
    let mut signature = Signature { private_bytes: 0, ..old.clone() };
    for (object, variable) in signature.objects.iter_mut().zip(&mut variables.0) {
        let Some(Variable { start, bytes, home }) = variable else { continue };
        let (start, bytes) = match home {
            Home::Registers(_) => (0, 0),
            Home::Pinned => (*start, *bytes),
            Home::Memory(lower) => {
                *lower = start.saturating_sub(signature.private_bytes) / MAX_ALIGN * MAX_ALIGN;
                (*start - *lower, *bytes)
            }
        };
        object.placement = Placement::Reserved { space: Space::Private, start, bytes };
        signature.private_bytes = signature.private_bytes.max(start.saturating_add(bytes));
    }
    signature
}

struct Promotion {
    variables: Variables,
    /// For each region, the cells that are stored in it.
    stored: Vec<Vec<usize>>,
    contents: Contents,
    /// For each open `if`, what those cells hold in the arm that is not being built.
    saved: Vec<Values>,
}

impl Promotion {
    fn instruction(&mut self, walk: &mut Walk, value: Value) {
        match walk.old.op(value) {
            Op::If(region) => {
                walk.copy(value);
                let before = self.held(walk, region);
                self.saved.push(before);
            }
            Op::Else(region) if walk.keeps_if() => {
                let (first, before) =
                    (self.held(walk, region), self.saved.pop().unwrap_or_default());
                walk.copy(value);
                self.hold(region, &before);
                self.saved.push(first);
            }
            Op::EndIf(region) => {
                let (first, second) =
                    (self.saved.pop().unwrap_or_default(), self.held(walk, region));
                let merged = walk.close_if(region, [&first, &second]);
                self.hold(region, &merged);
            }
            Op::Loop(region) => {
                let first = self.held(walk, region);
                self.hold(region, &walk.open_loop(region, &first));
            }
            Op::ExitIf(region) => {
                let finals = self.held(walk, region);
                walk.exit_loop(region, &finals);
            }
            Op::Continue(region) => {
                let next = self.held(walk, region);
                self.hold(region, &walk.close_loop(region, &next));
            }
            Op::Load(access) | Op::Store(access) => self.access(walk, value, access),
            _ => walk.copy(value),
        }
    }

    /// What the cells that are stored in `region` hold here.
    fn held(&self, walk: &mut Walk, region: Region) -> Values {
        self.stored[region.index()].iter().map(|&cell| self.contents.get(walk, cell)).collect()
    }

    fn hold(&mut self, region: Region, values: &[Value]) {
        let cells = self.stored[region.index()].iter();
        cells.zip(values).for_each(|(&cell, &value)| self.contents.set(cell, value));
    }

    fn access(&mut self, walk: &mut Walk, value: Value, access: Access) {
        match promoted_places(walk.old, &self.variables, value, access) {
            Some(places) if walk.old.op(value) == Op::Load(access) => {
                self.load(walk, value, &places)
            }
            Some(places) => self.store(walk, value, &places),
            None => {
                let mut address = walk.address_of(value, access);
                if let Some(Variable { home: Home::Memory(lower), .. }) = self.variables.of(access)
                {
                    address = lowered(walk, address, lower as i64);
                }
                walk.copy_access(value, address);
            }
        }
    }

    fn load(&self, walk: &mut Walk, load: Value, places: &Places) {
        let (ty, offset) = (walk.old.moved(load).0, walk.rebuilt_arg(load, 1));
        for (i, result) in walk.old.results(load).enumerate() {
            let mut chosen = None;
            for &(own_offset, at) in places {
                let here = self.contents.read(walk, at + i * ty.bytes() as usize, ty);
                chosen = Some(chosen.map_or(here, |elsewhere| {
                    let is_here = walk.compare_int(Predicate::EQ, offset, own_offset.into());
                    walk.select(is_here, here, elsewhere)
                }));
            }
            let chosen = chosen.unwrap_or_else(|| walk.bits(ty, 0));
            walk.bind(result, chosen);
        }
    }

    fn store(&mut self, walk: &mut Walk, store: Value, places: &Places) {
        let (ty, args) = (walk.old.moved(store).0, walk.rebuilt_args(store));
        for &(own_offset, start) in places {
            for (mut value, at) in
                args[2..].iter().copied().zip((start..).step_by(ty.bytes() as usize))
            {
                if places.len() > 1 {
                    let is_here = walk.compare_int(Predicate::EQ, args[1], own_offset.into());
                    let kept = self.contents.read(walk, at, ty);
                    value = walk.select(is_here, value, kept);
                }
                self.contents.write(walk, at, value);
            }
        }
    }
}

/// A private address, so many bytes lower. Its displacement stays at least 0.
fn lowered(walk: &mut Walk, address: Address, bytes: i64) -> Address {
    let taken = bytes.min(address.displacement.into()).max(0);
    let offset = walk.binary_int(Binary::Sub, address.offset, bytes - taken);
    Address { offset, displacement: address.displacement - taken as i32, ..address }
}
