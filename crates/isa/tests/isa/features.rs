//! Holds the feature table against `chips.tsv`: which chip has which float atomic and which IEEE
//! minimum and maximum, as LLVM 22 (19 for gfx940 and gfx941) assembles them.

use wavelift_isa::text::assemble;
use wavelift_isa::{AccessKind, AtomicOp, Format, Inst, Op, Operand};
use wavelift_target::{
    Assumptions, AtomicKind, AtomicPlan, AtomicQuery, AtomicType, Atomics, Chip, Feature, Settings,
    Space,
};

use crate::samples::plain;

struct Row {
    chip: &'static Chip,
    op: &'static str,
    ty: &'static str,
    space: &'static str,
    result_used: bool,
    exists: bool,
    asm: &'static str,
    encoding: &'static str,
    line: &'static str,
}

fn rows() -> Vec<Row> {
    let row = |line: &'static str| {
        let cells: Vec<_> = line.split('\t').collect();
        let [chip, _, op, ty, space, result, exists, .., asm, encoding] = cells[..] else {
            panic!("{line}")
        };
        let chip = Chip::all()
            .iter()
            .chain(Chip::without_back_end())
            .find(|row| row.name == chip)
            .expect(line);
        Row {
            chip,
            op,
            ty,
            space,
            result_used: result == "used",
            exists: exists == "yes",
            asm,
            encoding,
            line,
        }
    };
    let rows: Vec<_> = include_str!("chips.tsv").lines().skip(1).map(row).collect();
    assert_eq!(rows.len(), 1792);
    rows
}

fn has_back_end(row: &Row) -> bool {
    Chip::by_name(row.chip.name).is_some()
}

/// Whether the instruction table lets the chip have the row's atomic.
fn table_has_atomic(row: &Row) -> bool {
    let (op, bytes) = match (row.op, row.ty) {
        ("add", "v2f16") => (AtomicOp::PkAddF16, 4),
        ("add", "v2bf16") => (AtomicOp::PkAddBf16, 4),
        (_, "v2f16" | "v2bf16") => return false,
        (op, ty) => {
            let op = [("add", AtomicOp::FAdd), ("min", AtomicOp::FMin), ("max", AtomicOp::FMax)]
                .into_iter()
                .find(|known| known.0 == op);
            (op.unwrap().1, if ty == "f64" { 8 } else { 4 })
        }
    };
    let format = match row.space {
        "buffer" => Format::Buffer,
        "global" => Format::Global,
        "flat" => Format::Flat,
        _ => Format::Ds,
    };
    let op = Op::for_access(format, AccessKind::Atomic(op), bytes, row.result_used);
    let Some(mut inst) = op.and_then(|op| plain(op, row.chip)) else { return false };
    inst.dst[0] = if row.result_used { inst.src[Inst::DATA] } else { Operand::None };
    inst.check(row.chip).is_ok()
}

#[test]
fn the_instruction_table_has_exactly_the_atomics_that_exist() {
    for row in rows().iter().filter(|row| row.space != "valu" && has_back_end(row)) {
        assert_eq!(table_has_atomic(row), row.exists, "{}", row.line);
    }
}

#[test]
fn what_exists_assembles_to_the_recorded_bytes() {
    for row in rows().iter().filter(|row| row.exists && has_back_end(row)) {
        let assembly = assemble(row.asm, row.chip.into())
            .unwrap_or_else(|errors| panic!("{}: {errors:?}", row.line));
        let hex: String =
            assembly.instructions[0].1.bytes().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, row.encoding, "{}", row.line);
    }
}

#[test]
fn each_ieee_minimum_and_maximum_has_its_feature() {
    for row in rows().iter().filter(|row| row.space == "valu") {
        let feature = match (row.op.ends_with('3'), row.ty) {
            (false, _) => Some(Feature::Minimum2),
            (true, "f32") => Some(Feature::Minimum3F32),
            (true, "f16") => Some(Feature::Minimum3F16),
            (true, "v2f16") => Some(Feature::Minimum3PkF16),
            (true, _) => None,
        };
        assert_eq!(
            feature.is_some_and(|feature| row.chip.has(feature)),
            row.exists,
            "{}",
            row.line
        );
    }
}

#[test]
fn a_relaxed_atomic_is_native_exactly_where_it_exists() {
    for row in rows() {
        let space = match row.space {
            "buffer" => Space::Buffer,
            "global" => Space::Global,
            "lds" => Space::Workgroup,
            _ => continue,
        };
        let kind = match row.op {
            "add" => AtomicKind::Add,
            "min" => AtomicKind::MinNum,
            _ => AtomicKind::MaxNum,
        };
        let ty = *AtomicType::ALL.iter().find(|ty| ty.to_string() == row.ty).unwrap();
        let (assumptions, scope) =
            (Assumptions::Setting(Atomics::Relaxed), Atomics::Relaxed.scope(space));
        let query =
            AtomicQuery { kind, ty, space, result_used: row.result_used, assumptions, scope };
        let plan = Settings::new(row.chip.into()).plan_atomic(query);
        let reliable = row.chip.name != "gfx941" || space == Space::Workgroup;
        assert_eq!(plan == AtomicPlan::Native, row.exists && reliable, "{}", row.line);
    }
}
