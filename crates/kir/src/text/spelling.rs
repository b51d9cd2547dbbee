//! The name and the fields of each operation, parameter and object, and of a kernel.

use std::fmt::Debug;

use wavelift_target::{
    Assumptions, AtomicKind, Atomics, Dot, MatrixCore, MatrixElement, MatrixProduct, NarrowFloat,
    Permutation, ProductKind, Recode, Scope, Space, WaveSize, Way,
};

use super::fields::Fields;
use crate::ir::*;

/// `RoundEven` as `round_even`, and `Thread(X)` as `thread.x`.
pub(super) fn word(variant: impl Debug) -> String {
    let (mut text, mut after_small) = (String::new(), false);
    for letter in format!("{variant:?}").chars().take_while(|letter| !") ".contains(*letter)) {
        text.extend((after_small && letter.is_uppercase()).then_some('_'));
        text.push(if letter == '(' { '.' } else { letter.to_ascii_lowercase() });
        after_small = letter.is_lowercase();
    }
    text
}

/// The name of an operation that is not a constant, a result or a marker.
pub(super) fn name(op: Op) -> String {
    let memory = |Access { space, scope, .. }| match scope {
        Scope::Thread => word(space),
        _ => format!("{}.{}", word(space), word(scope)),
    };
    match op {
        Op::Id(id) => word(id),
        Op::Compound(Compound::Dot(Dot { factors: [a, b], sum, .. })) => {
            format!("dot.{sum}.{a}.{b}").to_lowercase()
        }
        Op::Compound(Compound::Recode(Recoding { recode, .. })) => {
            format!("{}.{}.{}", word(recode.way), recode.narrow, recode.wide).to_lowercase()
        }
        Op::Compound(op) => word(op),
        Op::Unary(op) => word(op),
        Op::Binary(op) => word(op),
        Op::Segment(_) | Op::Convert(_) | Op::Clock(_) => word(op),
        Op::Compare(predicate) => format!("compare.{}", predicate_name(predicate)),
        Op::Permute(permute) if permute.permutation.is_swizzle() => "swizzle".into(),
        Op::Hint(Hint::Track(tracking)) => format!("hint.{}", variant(tracking)),
        Op::Stage(access, _) => format!("stage.{}", memory(access)),
        Op::LoadTransposed(_, elements) => format!("load_transposed.{}", word(elements)),
        Op::Hint(hint) => format!("hint.{}", variant(hint)),
        Op::Matrix(Matrix { product, .. }) => {
            let ([a, b], kind) =
                (product.factors, ["", ".sparse", ".scaled"][product.kind as usize]);
            let b = if a == b { String::new() } else { format!(".{b}") };
            format!("{}{kind}.{}.{a}{b}", word(product.core), product.sums).to_lowercase()
        }
        Op::Load(access) | Op::Store(access) | Op::CompareSwap(access) => {
            format!("{}.{}", variant(op), memory(access))
        }
        Op::Atomic(access, kind) => format!("atomic.{}.{}", word(kind), memory(access)),
        Op::Fence(it) => format!("{}.{}.{}", word(it.order), word(it.scope), word(it.memory)),
        _ => variant(op),
    }
}

/// The word for a variant, without what it holds.
fn variant(value: impl Debug) -> String {
    word(value).split('.').next().unwrap_or_default().into()
}

fn predicate_name(predicate: Predicate) -> String {
    let order =
        ["no", "lt", "eq", "le", "gt", "ne", "ge", "rd"][usize::from(predicate.outcomes & 7)];
    match predicate.domain {
        Domain::Unsigned if predicate == predicate.swapped() => order.into(),
        Domain::Unsigned => format!("u{order}"),
        Domain::Signed => format!("s{order}"),
        Domain::Float if predicate.holds(None) => format!("fu{order}"),
        Domain::Float => format!("fo{order}"),
    }
}

/// Visits all of an operation that its name does not say. An access moves values of type `ty`.
pub(super) fn op_fields(op: &mut Op, ty: Type, fields: &mut Fields) {
    match op {
        Op::Parameter { index, element } => {
            fields.field("index", index, u32::MAX);
            fields.optional("element", element);
        }
        Op::MakeBuffer { bounds_check } => fields.optional("checked", bounds_check),
        Op::Print(message) => fields.field("message", message, u32::MAX),
        Op::Permute(permute) => permute_fields(permute, fields),
        Op::PickInRow(pick) => {
            fields.optional("crosses", &mut pick.crosses);
            fields.optional("reads_inactive", &mut pick.reads_inactive);
            fields.optional("zero", &mut pick.fills_with_zero);
        }
        Op::Assembly { index, .. } => fields.field("index", index, u32::MAX),
        Op::Compound(Compound::Dot(dot)) => {
            let names = ["unsigned_a", "unsigned_b", "unsigned_sum"];
            names
                .into_iter()
                .zip(&mut dot.unsigned)
                .for_each(|(name, it)| fields.optional(name, it));
            fields.optional("clamps", &mut dot.clamps);
        }
        Op::Compound(Compound::Recode(Recoding { recode, field, dword })) => {
            fields.field("count", &mut recode.count, 1);
            fields.optional("scaled", &mut recode.is_scaled);
            fields.optional("field", field);
            fields.optional("dword", dword);
        }
        Op::Matrix(matrix) => matrix_fields(matrix, fields),
        Op::SwapRows(swap) => {
            fields.optional("distance", &mut swap.distance);
            fields.optional("reads_inactive", &mut swap.reads_inactive);
            fields.optional("zero", &mut swap.fills_with_zero);
        }
        Op::SetRegister(field) => fields.optional("field", field),
        Op::LoadTransposed(access, _) => access_fields(access, ty, fields),
        Op::Stage(access, staging) => {
            access_fields(access, Type::I32, fields);
            fields.optional("bytes", &mut staging.bytes);
            fields.optional("async", &mut staging.is_async);
            fields.optional("into", &mut staging.target.object);
            fields.optional("scope", &mut staging.target.scope);
        }
        Op::Hint(hint) => hint_fields(hint, fields),
        Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) | Op::CompareSwap(access) => {
            access_fields(access, ty, fields);
        }
        _ => {}
    }
}

fn access_fields(access: &mut Access, ty: Type, fields: &mut Fields) {
    fields.optional("at", &mut access.displacement);
    fields.field("align", &mut access.align, ty.bytes() as u8);
    fields.optional("object", &mut access.object);
    let AccessFlags { volatile, nontemporal, invariant, cache_bits, passes, assumptions } =
        &mut access.flags;
    fields.optional("volatile", volatile);
    fields.optional("nontemporal", nontemporal);
    fields.optional("invariant", invariant);
    fields.optional("cache", cache_bits);
    fields.optional("passes", passes);
    assumption_fields(assumptions, fields);
}

fn assumption_fields(assumptions: &mut Assumptions, fields: &mut Fields) {
    let whole = [
        ("device", Assumptions::Setting(Atomics::Device)),
        ("system", Assumptions::Setting(Atomics::System)),
        ("relaxed", Assumptions::Setting(Atomics::Relaxed)),
        ("instruction", Assumptions::Instruction),
    ];
    for (name, these) in whole {
        let mut holds = *assumptions == these;
        fields.optional(name, &mut holds);
        *assumptions = if holds { these } else { *assumptions };
    }
    if let Assumptions::Metadata { no_fine_grained_memory, no_remote_memory, may_flush } =
        assumptions
    {
        fields.optional("no_fine_grained_memory", no_fine_grained_memory);
        fields.optional("no_remote_memory", no_remote_memory);
        fields.optional("may_flush", may_flush);
    }
}

fn permute_fields(permute: &mut Permute, fields: &mut Fields) {
    let mut code = permute.permutation.code();
    fields.field("pattern", &mut code, u16::MAX);
    permute.permutation = match permute.permutation.is_swizzle() {
        true => Permutation::from_swizzle(code),
        false => Permutation::from_dpp(code.into()).unwrap_or(permute.permutation),
    };
    fields.field("rows", &mut permute.rows, 0b1111);
    fields.field("banks", &mut permute.banks, 0b1111);
    fields.optional("zero", &mut permute.fills_with_zero);
}

fn matrix_fields(matrix: &mut Matrix, fields: &mut Fields) {
    let Matrix { product, broadcasts, unsigned, saturates, part } = matrix;
    fields.optional("size", &mut product.size);
    fields.optional("depth", &mut product.depth);
    fields.field("blocks", &mut product.blocks, 1);
    fields.optional("cbsz", &mut broadcasts.cbsz);
    fields.optional("abid", &mut broadcasts.abid);
    fields.optional("blgp", &mut broadcasts.blgp);
    fields.optional("unsigned_a", &mut unsigned[0]);
    fields.optional("unsigned_b", &mut unsigned[1]);
    fields.optional("saturates", saturates);
    fields.optional("part", part);
}

fn hint_fields(hint: &mut Hint, fields: &mut Fields) {
    match hint {
        Hint::Wait { loads, stores, lds } => {
            fields.optional("loads", loads);
            fields.optional("stores", stores);
            fields.optional("lds", lds);
        }
        Hint::KeepOrder(mask) => fields.optional("mask", mask),
        Hint::Group { mask, size, pipeline } => {
            fields.optional("mask", mask);
            fields.optional("size", size);
            fields.optional("pipeline", pipeline);
        }
        Hint::Interleave(strategy) => fields.optional("strategy", strategy),
        Hint::Priority(rank) => fields.optional("rank", rank),
        Hint::Sleep(time) => fields.optional("time", time),
        Hint::Track(Tracking::AwaitMarks(count) | Tracking::Counted(count)) => {
            fields.optional("count", count)
        }
        Hint::Track(_) => {}
        Hint::Arrive | Hint::AwaitOthers => {}
    }
}

pub(super) fn signature_fields(signature: &mut Signature, fields: &mut Fields) {
    let mut is_narrow = signature.wave_size == WaveSize::Wave32;
    fields.optional("wave32", &mut is_narrow);
    signature.wave_size = if is_narrow { WaveSize::Wave32 } else { WaveSize::Wave64 };
    fields.optional("block", &mut signature.block_size);
    fields.field("threads", &mut signature.max_block_threads, Signature::MAX_THREADS);
    fields.optional("grid", &mut signature.grid_size);
    fields.field("waves_per_simd", &mut signature.waves_per_simd, 1);
    fields.optional("flushes_f32", &mut signature.flushing.f32);
    fields.optional("flushes_f64", &mut signature.flushing.f64_and_f16);
    fields.optional("workgroup", &mut signature.workgroup_bytes);
    fields.optional("dynamic", &mut signature.has_dynamic_workgroup_memory);
    fields.optional("rounds_to_bf16", &mut signature.rounds_to_bf16);
    fields.optional("cu_mode", &mut signature.cu_mode);
    fields.optional("stages", &mut signature.stages);
    fields.optional("private", &mut signature.private_bytes);
    fields.optional("calls_host", &mut signature.host.has_calls);
}

pub(super) fn parameter_name(parameter: Parameter) -> String {
    match parameter.kind {
        ParameterKind::Value => parameter.ty.to_string(),
        kind => word(kind),
    }
}

pub(super) fn parameter_fields(parameter: &mut Parameter, fields: &mut Fields) {
    fields.field("count", &mut parameter.count, 1);
    let natural = Parameter::vector(parameter.ty, parameter.count);
    fields.field("bytes", &mut parameter.bytes, natural.bytes);
    fields.field("align", &mut parameter.align, natural.align);
}

pub(super) fn placement_name(placement: Placement) -> String {
    match placement {
        Placement::Reserved { space, .. } => word(space),
        Placement::Parameter(_) => "parameter".into(),
    }
}

pub(super) fn object_fields(object: &mut ObjectInfo, fields: &mut Fields) {
    match &mut object.placement {
        Placement::Reserved { start, bytes, .. } => {
            fields.optional("at", start);
            fields.optional("bytes", bytes);
        }
        Placement::Parameter(index) => fields.field("index", index, u32::MAX),
    }
    fields.optional("exposed", &mut object.is_exposed);
}

pub(super) const TYPES: [Type; 12] = {
    use Type::*;
    [I1, I8, I16, I32, I64, F16, Bf16, F32, F64, F16x2, Bf16x2, Buffer]
};

/// One operation for each [`name`], with any values in its fields.
pub(super) fn named_ops() -> impl Iterator<Item = Op> {
    let permutations = [Permutation::RowMirror, Permutation::Reverse(0)].map(Permute::of_all);
    let pick = RowPick { crosses: false, reads_inactive: false, fills_with_zero: false };
    let plain = {
        use Op::*;
        [
            DynamicStart,
            Fma,
            Select,
            Pair,
            Low,
            High,
            Descriptor,
            ScalarOffset,
            Shuffle,
            Push,
            FirstLane,
            Ballot,
            LanesBelow,
            Barrier,
            Trap,
            Print(0),
            Interrupt,
            PickInRow(pick),
            Parameter { index: 0, element: 0 },
            MakeBuffer { bounds_check: false },
        ]
    };
    let others = plain.into_iter().chain(permutations.map(Op::Permute)).chain(staging_ops());
    others.chain(launch_ops()).chain(arithmetic_ops()).chain(memory_ops()).chain(wave_ops())
}

fn staging_ops() -> impl Iterator<Item = Op> {
    use Tracking::*;
    let (scope, flags) = (Scope::Thread, AccessFlags::default());
    let access =
        move |space| Access { space, scope, align: 1, displacement: 0, object: None, flags };
    let staging = Staging { bytes: 0, is_async: false, target: StagingTarget::default() };
    let swap = RowSwap { distance: 0, reads_inactive: false, fills_with_zero: false };
    let tracking = [Mark, AwaitMarks(0), AwaitOrdinary, Counted(0)];
    ([Op::SwapRows(swap), Op::SetRegister(0)].into_iter())
        .chain([Space::Global, Space::Buffer].map(|space| Op::Stage(access(space), staging)))
        .chain(Transposed::ALL.map(|it| Op::LoadTransposed(access(Space::Workgroup), it)))
        .chain(tracking.map(|it| Op::Hint(Hint::Track(it))))
}

fn launch_ops() -> impl Iterator<Item = Op> {
    use Segment::*;
    let along = |axis| [Id::Thread, Id::Block, Id::BlockSize, Id::GridSize].map(|id| id(axis));
    let ids = Axis::ALL.into_iter().flat_map(along).chain([Id::Lane, Id::Wave]);
    let segments = [
        Workgroup,
        Private,
        Constants,
        Arguments,
        HiddenArguments,
        DispatchPacket,
        Queue,
        DispatchId,
        Data,
    ];
    ids.map(Op::Id)
        .chain(segments.map(Op::Segment))
        .chain([Clock::Cycles, Clock::RealTime].map(Op::Clock))
}

#[rustfmt::skip]
fn arithmetic_ops() -> impl Iterator<Item = Op> {
    let unary = { use Unary::*; [
        LeadingZeros, TrailingZeros, CountOnes, FNeg, FAbs, Sqrt, Floor, Ceil, Truncate, RoundEven,
        RoughRcp, RoughRsqrt, RoughSqrt, RoughExp2, RoughLog2, RoughSine, RoughCosine,
    ] };
    let binary = { use Binary::*; [
        Add, Sub, Mul, UMulHigh, SMulHigh, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr, UMin,
        UMax, SMin, SMax, FAdd, FSub, FMul, FDiv, MinNum, MaxNum, Minimum, Maximum, CopySign, Ldexp,
    ] };
    let compound = { use Compound::*; [
        PermuteBytes, ReverseBits, PackTowardZero, Median, Mantissa, Exponent, Fraction,
    ] };
    let conversions = { use Conversion::*; [
        ZeroExtend, SignExtend, Truncate, Bitcast, Float, FromSigned, FromUnsigned, ToSigned, ToUnsigned,
    ] };
    let predicates = [(Domain::Unsigned, 7), (Domain::Signed, 7), (Domain::Float, 15)]
        .into_iter()
        .flat_map(|(domain, all)| (1..all).map(move |outcomes| Predicate { domain, outcomes }));
    let simple = unary.map(Op::Unary).into_iter().chain(binary.map(Op::Binary));
    let simple = simple.chain(compound.map(Op::Compound)).chain(conversions.map(Op::Convert));
    simple.chain(predicates.map(Op::Compare))
}

fn memory_ops() -> impl Iterator<Item = Op> {
    use Space::*;
    let mut ops = Vec::new();
    for scope in [Scope::Thread, Scope::Wave, Scope::Workgroup, Scope::Device, Scope::System] {
        for space in [Global, Buffer, Flat, Workgroup, Private, Constant] {
            let flags = AccessFlags::default();
            let access = Access { space, scope, align: 1, displacement: 0, object: None, flags };
            ops.extend([Op::Load, Op::Store, Op::CompareSwap].map(|op| op(access)));
            ops.extend(AtomicKind::ALL.iter().map(|&kind| Op::Atomic(access, kind)));
        }
        for memory in [Fenced::All, Fenced::Workgroup, Fenced::Global] {
            let orders = [Order::Acquire, Order::Release];
            ops.extend(orders.map(|order| Op::Fence(Fence { order, scope, memory })));
        }
    }
    ops.into_iter()
}

fn wave_ops() -> impl Iterator<Item = Op> {
    use Hint::*;
    let wait = Wait { loads: None, stores: false, lds: false };
    let group = Group { mask: 0, size: 0, pipeline: 0 };
    let hints =
        [wait, group, KeepOrder(0), Interleave(0), Priority(0), Sleep(0), Arrive, AwaitOthers];
    packed_ops().chain(hints.map(Op::Hint))
}

fn packed_ops() -> impl Iterator<Item = Op> {
    use {MatrixCore::*, MatrixElement::*, ProductKind::*};
    let mut types = vec![([F16; 2], F16), ([Bf16; 2], Bf16), ([F64; 2], F64)];
    types.extend([I4, I8, I16].map(|factor| ([factor; 2], I32)));
    types.extend([F16, Bf16, Xf32, F32].map(|factor| ([factor; 2], F32)));
    let mut ops = Vec::new();
    for narrow in NarrowFloat::ALL {
        types.extend(NarrowFloat::ALL.map(|other| ([Narrow(narrow), Narrow(other)], F32)));
        for way in [Way::Widen, Way::Nearest, Way::Stochastic] {
            let recodes = [F16, Bf16, F32].map(|wide| Recode {
                way,
                count: 1,
                narrow,
                wide,
                is_scaled: false,
            });
            let recodings = recodes.map(|recode| Recoding { recode, field: 0, dword: 0 });
            ops.extend(recodings.map(|it| Op::Compound(Compound::Recode(it))));
        }
    }
    for (factors, sums) in types {
        let dot = Dot { factors, sum: sums, unsigned: [false; 3], clamps: false };
        ops.push(Op::Compound(Compound::Dot(dot)));
        let kinds = [
            (Mfma, Dense),
            (Mfma, Sparse),
            (Mfma, Scaled),
            (RepeatingWmma, Dense),
            (Wmma, Dense),
            (Wmma, Sparse),
        ];
        let product = |(core, kind)| MatrixProduct {
            core,
            kind,
            size: 0,
            depth: 0,
            blocks: 0,
            factors,
            sums,
        };
        ops.extend(kinds.map(product).map(Matrix::new).map(Op::Matrix));
    }
    ops.into_iter()
}

#[test]
fn no_two_operations_have_one_name() {
    let mut names = std::collections::HashSet::new();
    named_ops().for_each(|op| assert!(names.insert(name(op)), "{op:?}"));
}
