//! Reads neighbouring 8- and 16-bit values as whole dwords.
//!
//! The loads of a run have one base and offset, cover whole dwords with no gap, and have nothing but
//! plain loads, plain stores to other memory and arithmetic between them. The run is read where its
//! first load stood.

use wavelift_kir::{Access, Address, Kernel, Op, Space, Type, Uses, Value};

use super::Lowering;

const MAX_DWORDS: usize = 4;

/// All runs of a kernel.
pub(super) struct Runs {
    /// The loads of each run, by rising address.
    loads: Vec<Vec<(Value, Access)>>,
    /// For each value, the run that it is in.
    run_of: Vec<Option<u32>>,
}

/// How many bytes `load` reads, if it could be in a run. A buffer checks each access by itself.
fn narrow_bytes(kernel: &Kernel, load: Value, access: Access) -> Option<i32> {
    let (ty, count) = kernel.moved(load);
    let may_merge = access.is_plain() && matches!(access.space, Space::Global | Space::Workgroup);
    (may_merge && count == 1 && ty.bytes() < 4).then_some(ty.bytes() as i32)
}

impl Runs {
    fn of(kernel: &Kernel, uses: &Uses) -> Runs {
        let mut runs = Runs { loads: Vec::new(), run_of: vec![None; kernel.value_count()] };
        let (mut in_global, mut in_workgroup) = (Vec::new(), Vec::new());
        for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
            match kernel.op(value) {
                Op::Load(access) if access.is_plain() => {
                    let is_global = access.space == Space::Global;
                    let pending = if is_global { &mut in_global } else { &mut in_workgroup };
                    pending.extend(narrow_bytes(kernel, value, access).map(|_| (value, access)));
                }
                op if op.is_pure() || op.crosses_lanes() => {}
                op => {
                    let stored =
                        op.access().filter(|it| matches!(op, Op::Store(_)) && it.is_plain());
                    let space = stored.map(|access| access.space);
                    if !matches!(space, Some(Space::Workgroup | Space::Private)) {
                        runs.add(kernel, &mut in_global);
                    }
                    if !matches!(space, Some(Space::Global | Space::Buffer | Space::Private)) {
                        runs.add(kernel, &mut in_workgroup);
                    }
                }
            }
        }
        runs.add(kernel, &mut in_global);
        runs.add(kernel, &mut in_workgroup);
        runs
    }

    /// Takes some loads that may be made in any order, and finds the runs among them.
    fn add(&mut self, kernel: &Kernel, pending: &mut Vec<(Value, Access)>) {
        pending.sort_by_key(|&(load, access)| (kernel.args(load), access.displacement));
        let size = |load: Value| kernel.moved(load).0.bytes() as i32;
        let continues = |&(a, first): &(Value, Access), &(b, second): &(Value, Access)| {
            let displacement = first.displacement + size(a);
            kernel.args(a) == kernel.args(b)
                && size(a) == size(b)
                && second == Access { displacement, align: second.align, ..first }
        };
        for mut rest in pending.chunk_by(continues) {
            let in_dword = (4 / size(rest[0].0)) as usize;
            while rest.len() >= in_dword {
                let first = rest[0].1;
                if first.space == Space::Workgroup && first.align < 4 {
                    rest = &rest[1..];
                    continue;
                }
                let dwords = (rest.len() / in_dword).min(MAX_DWORDS);
                let run;
                (run, rest) = rest.split_at(dwords * in_dword);
                run.iter().for_each(|it| self.run_of[it.0.index()] = Some(self.loads.len() as u32));
                self.loads.push(run.into());
            }
        }
        pending.clear();
    }
}

impl Lowering<'_> {
    /// Makes `load` as a part of its run, if it is in one.
    pub(super) fn load_with_neighbours(&mut self, load: Value, access: Access) -> bool {
        let old = self.old;
        let Some(size) = narrow_bytes(old, load, access) else { return false };
        let runs = self.narrow_loads.get_or_insert_with(|| Runs::of(old, &self.b.uses));
        let Some(run) = runs.run_of[load.index()] else { return false };
        let loads = std::mem::take(&mut runs.loads[run as usize]);
        let Some(&(_, first)) = loads.first() else { return true };
        let [base, offset] = [0, 1].map(|i| self.b.rebuilt_arg(load, i));
        let address = self.with_short_displacement(Address::of(first, base, offset));
        let dwords = loads.chunks(4 / size as usize);
        let words = self.b.load_exactly(address, first.scope, Type::I32, dwords.len());
        for (word, fields) in dwords.enumerate() {
            for (i, &(load, _)) in fields.iter().enumerate() {
                let field = self.b.field(words.result(word), old.moved(load).0, i);
                self.b.bind(load.result(0), field);
            }
        }
        true
    }
}
