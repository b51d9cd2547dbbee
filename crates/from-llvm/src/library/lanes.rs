//! The `__ockl_*` functions that join the threads of a wave or of a workgroup.

use wavelift_kir::Binary::{self, *};
use wavelift_kir::{Axis, Builder, Fenced, Id, Predicate, Signedness, Space, Term, Type, Value};

use super::helpers::extremes;
use super::launch::Launch;
use super::prototype::{Prototype, Shape, suffix_type};

/// A function for one type. Those of a wave see its active lanes.
#[derive(Clone, Copy)]
pub(super) struct Collective {
    kind: Kind,
    ty: Type,
}

#[derive(Clone, Copy)]
enum Kind {
    Lane,
    /// The lane's place among the active ones.
    ActiveLane,
    Any,
    All,
    /// Whether all or none have an argument other than 0.
    Same,
    /// `(value, lane)`, where all name the same lane.
    Broadcast,
    /// `(value, distance)`: that of the lane so far above, or its own if the wave ends first.
    FromAbove,
    Reduce(Binary),
    /// `(value, is inclusive)`.
    Scan(Binary),
    /// The sum over this lane and those above.
    SumFromHere,
    /// All threads of the workgroup call this together, and it is a barrier too.
    ReduceWorkgroup(Binary),
}

impl Collective {
    /// The function with this name, which lacks the prefix.
    pub fn named(name: &str) -> Option<Collective> {
        let (name, suffix) = name.rsplit_once('_')?;
        let (ty, signedness) = suffix_type(suffix)?;
        let op = |name| {
            Some(match name {
                "add" if ty.is_float() => FAdd,
                "min" => extremes(ty, signedness)[0],
                "max" => extremes(ty, signedness)[1],
                _ if ty.is_float() => return None,
                "add" => Add,
                "and" => And,
                "or" => Or,
                "xor" => Xor,
                _ => return None,
            })
        };
        let kind = match (name.split_once('_').unwrap_or((name, "")), suffix) {
            (("lane", ""), "u32") => Kind::Lane,
            (("activelane", ""), "u32") => Kind::ActiveLane,
            (("wfany", ""), "i32") => Kind::Any,
            (("wfall", ""), "i32") => Kind::All,
            (("wfsame", ""), "i32") => Kind::Same,
            (("wfbcast", ""), _) => Kind::Broadcast,
            (("readuplane", ""), _) => Kind::FromAbove,
            (("alisa", ""), "u32") => Kind::SumFromHere,
            (("wfred", name), _) => Kind::Reduce(op(name)?),
            (("wfscan", name), _) => Kind::Scan(op(name)?),
            (("wgred", name), "i32") => Kind::ReduceWorkgroup(op(name)?),
            _ => return None,
        };
        Some(Collective { kind, ty })
    }

    /// Whether its result depends on which threads share a wave.
    pub fn sees_waves(self) -> bool {
        !matches!(self.kind, Kind::ReduceWorkgroup(_))
    }

    pub fn prototype(self) -> Prototype {
        let own = Shape::scalar(self.ty);
        match self.kind {
            Kind::Lane | Kind::ActiveLane => Prototype::uniform(own, 0),
            Kind::Any | Kind::All | Kind::Same => Prototype::new(Shape::BOOL, &[own]),
            Kind::Broadcast | Kind::FromAbove => Prototype::new(own, &[own, Shape::WORD]),
            Kind::Scan(_) => Prototype::new(own, &[own, Shape::BOOL]),
            Kind::Reduce(_) | Kind::SumFromHere | Kind::ReduceWorkgroup(_) => {
                Prototype::uniform(own, 1)
            }
        }
    }

    /// Its result. `totals` is the workgroup memory that all reductions of a kernel share.
    pub fn build(
        self,
        b: &mut Builder,
        args: &[Value],
        launch: Launch,
        totals: &mut Option<Value>,
    ) -> Value {
        let scan = |b: &mut Builder, op, is_converged| {
            let (identity, active) = (identity(b, op, self.ty), b.active_lanes(is_converged));
            b.scan_wave(op, args[0], identity, active)
        };
        match self.kind {
            Kind::Lane => b.id(Id::Lane),
            Kind::ActiveLane => {
                let always = b.boolean(true);
                let active = b.ballot(always);
                b.lanes_below(active)
            }
            Kind::Any => {
                let none = no_lane_has(b, Predicate::NE, args[0]);
                b.not(none)
            }
            Kind::All => no_lane_has(b, Predicate::EQ, args[0]),
            Kind::Same => {
                let [all, none] =
                    [Predicate::EQ, Predicate::NE].map(|it| no_lane_has(b, it, args[0]));
                b.binary(Or, all, none)
            }
            Kind::Broadcast => b.read_lane(args[0], args[1]),
            Kind::FromAbove => {
                let own = b.id(Id::Lane);
                let other = b.binary(Add, own, args[1]);
                let exists =
                    b.compare_int(Predicate::ULT, other, b.signature.wave_size.lanes().into());
                let lane = b.select(exists, other, own);
                b.shuffle(args[0], lane)
            }
            Kind::Reduce(op) => {
                // All have the total. This tells the back end so.
                let total = scan(b, op, false).total;
                b.first_lane(total)
            }
            Kind::Scan(op) => {
                let scan = scan(b, op, false);
                b.select(args[1], scan.inclusive, scan.exclusive)
            }
            Kind::SumFromHere => {
                let scan = scan(b, Add, false);
                b.binary(Sub, scan.total, scan.exclusive)
            }
            Kind::ReduceWorkgroup(op) => {
                let total = scan(b, op, !launch.has_partial_groups).total;
                across_waves(b, op, total, launch, totals)
            }
        }
    }
}

/// Whether no active lane's `word` compares so with 0.
fn no_lane_has(b: &mut Builder, predicate: Predicate, word: Value) -> Value {
    let holds = b.compare_int(predicate, word, 0);
    let lanes = b.ballot(holds);
    b.compare_int(Predicate::EQ, lanes, 0)
}

fn identity(b: &mut Builder, op: Binary, ty: Type) -> Value {
    match op {
        MinNum => b.float(ty, f64::INFINITY),
        MaxNum => b.float(ty, f64::NEG_INFINITY),
        And | UMin => b.bits(ty, ty.mask()),
        SMin => b.bits(ty, ty.sign_bit() - 1),
        SMax => b.bits(ty, ty.sign_bit()),
        _ => b.bits(ty, 0),
    }
}

/// Combines the `I32` totals of the waves, by way of workgroup memory.
fn across_waves(
    b: &mut Builder,
    op: Binary,
    total: Value,
    launch: Launch,
    totals: &mut Option<Value>,
) -> Value {
    let lanes = b.signature.wave_size.lanes();
    let most_waves = b.signature.max_threads().div_ceil(lanes);
    if most_waves == 1 {
        b.barrier(Fenced::All);
        return total;
    }
    let start = *totals.get_or_insert_with(|| {
        let (object, start) = b.allocate(Space::Workgroup, (4 * most_waves).into(), 4);
        b.expose(object);
        start
    });
    let slot = |b: &mut Builder, thread| {
        let wave = b.binary_int(UDiv, thread, lanes.into());
        let term = Term { index: b.zero_extend(wave, Type::I64), scale: 4 };
        b.address(Space::Workgroup, start, &[term], None, 4)
    };
    let (lane, thread) = (b.id(Id::Lane), launch.linear_thread(b));
    let (is_first, own) = (b.compare_int(Predicate::EQ, lane, 0), slot(b, thread));
    b.begin_if(is_first);
    b.store(own, &[total]);
    b.end_if(&[]);
    b.barrier(Fenced::All);

    let [x, y, z] = Axis::ALL.map(|axis| launch.local_size(b, axis));
    let plane = b.binary(Mul, x, y);
    let threads = b.binary(Mul, plane, z);
    let (zero, step, none) = (b.u32(0), b.u32(lanes), identity(b, op, Type::I32));
    let counted = b.begin_for([zero, threads, step], Signedness::Unsigned, &[none]);
    let address = slot(b, counted.index);
    let next = b.load(address, Type::I32);
    let total = b.binary(op, counted.carried[0], next);
    let total = b.end_for(counted, &[total])[0];
    // A fast wave could otherwise write its next total before a slow one reads this one.
    b.barrier(Fenced::Workgroup);
    total
}
