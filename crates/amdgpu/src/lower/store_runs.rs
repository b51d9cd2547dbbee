//! Writes neighbouring values together, if they are narrow or come in no order.
//!
//! The stores of a run have one base and offset, write each byte of some whole dwords once, and have
//! nothing but arithmetic between them. The run is written where its last store stood.

use wavelift_kir::{Access, Address, Kernel, Op, Space, Uses, Value, Values};

use super::Lowering;

const MAX_STORES: usize = 16;
const MAX_BYTES: i32 = 32;

type Store = (Value, Access);

/// The runs of a kernel that are still to come, from the last one to the next.
pub(super) struct Runs(Vec<Vec<Store>>);

/// `value`, if it is a store that could be in a run. A buffer checks each access by itself.
fn as_store(kernel: &Kernel, value: Value) -> Option<Store> {
    let Op::Store(access) = kernel.op(value) else { return None };
    let may_merge = access.is_plain() && matches!(access.space, Space::Global | Space::Workgroup);
    (may_merge && kernel.moved(value).1 == 1).then_some((value, access))
}

fn are_related(kernel: &Kernel, &(a, first): &Store, &(b, second): &Store) -> bool {
    kernel.args(a)[..2] == kernel.args(b)[..2]
        && kernel.moved(a) == kernel.moved(b)
        && second == Access { displacement: second.displacement, align: second.align, ..first }
}

/// How many of these related stores, from the first on, make the longest run.
fn run_length(stores: &[Store], size: i32) -> usize {
    let (mut lowest, mut end, mut length) = (stores[0].1, i64::MIN, 0);
    for (i, &(_, access)) in stores.iter().enumerate().take(MAX_STORES) {
        let start = i64::from(access.displacement);
        let overlaps = |it: &Store| it.1.displacement.abs_diff(access.displacement) < size as u32;
        if access.displacement < lowest.displacement {
            lowest = access;
        }
        end = end.max(start + i64::from(size));
        let span = end - i64::from(lowest.displacement);
        if span > MAX_BYTES.into() || stores[..i].iter().any(overlaps) {
            break;
        }
        let is_aligned = lowest.space == Space::Global || lowest.align >= 4;
        if span == i64::from(size) * (i as i64 + 1) && span % 4 == 0 && is_aligned {
            length = i + 1;
        }
    }
    length
}

impl Runs {
    fn of(kernel: &Kernel, uses: &Uses) -> Runs {
        let (mut runs, mut pending) = (Runs(Vec::new()), Vec::new());
        for &value in kernel.order().iter().filter(|&&value| uses.is_live(value)) {
            match as_store(kernel, value) {
                Some(store) => pending.push(store),
                None if kernel.op(value).is_pure() || kernel.op(value).crosses_lanes() => {}
                None => runs.add(kernel, &mut pending),
            }
        }
        runs.add(kernel, &mut pending);
        runs.0.reverse();
        runs
    }

    /// Takes some stores that follow each other, and finds the runs among them.
    fn add(&mut self, kernel: &Kernel, pending: &mut Vec<Store>) {
        for mut rest in pending.chunk_by(|a, b| are_related(kernel, a, b)) {
            let size = kernel.moved(rest[0].0).0.bytes() as i32;
            while rest.len() > 1 {
                let run;
                (run, rest) = rest.split_at(run_length(rest, size).max(1));
                // Selection joins whole dwords that come in order.
                if run.len() > 1 && (size < 4 || !run.is_sorted_by_key(|it| it.1.displacement)) {
                    self.0.push(run.into());
                }
            }
        }
        pending.clear();
    }
}

impl Lowering<'_> {
    /// Makes `store` as a part of its run, if it is in one.
    pub(super) fn store_with_neighbours(&mut self, store: Value) -> bool {
        let old = self.old;
        let Some(own) = as_store(old, store) else { return false };
        let Runs(runs) = self.store_runs.get_or_insert_with(|| Runs::of(old, &self.b.uses));
        let Some(mut run) = runs.pop_if(|run| run.last() == Some(&own)) else {
            return runs.last().is_some_and(|run| run.contains(&own));
        };
        run.sort_by_key(|it| it.1.displacement);
        let [base, offset] = [0, 1].map(|i| self.b.rebuilt_arg(store, i));
        let size = old.moved(store).0.bytes() as usize;
        for piece in run.chunks(16 / size) {
            let address = self.with_short_displacement(Address::of(piece[0].1, base, offset));
            let mut values: Values = piece.iter().map(|it| self.b.rebuilt_arg(it.0, 2)).collect();
            if size < 4 {
                values = values.chunks(4 / size).map(|fields| self.b.word_of(fields)).collect();
            }
            self.b.store_exactly(address, own.1.scope, &values);
        }
        true
    }
}
