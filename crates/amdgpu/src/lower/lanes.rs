//! Exchanges between lanes.

use wavelift_kir::{Binary, Builder, Id, Op, RowPick, Type, Value};
use wavelift_target::{Chip, Feature};

/// A `Shuffle`, a `Pull` or a `Push`. Each gains the lane's address in the crossbar as a third
/// argument, so that exchanges share it and loops hoist it.
pub(super) fn exchange(b: &mut Builder, chip: &Chip, op: Op, value: Value, lane: Value) -> Value {
    let is_other_row = b
        .as_binary_with_constant(lane, Binary::Xor)
        .is_some_and(|(own, bits)| b.op(own) == Op::Id(Id::Lane) && bits == 16);
    if is_other_row && op != Op::Push && chip.has(Feature::PermLane16) {
        let pick = RowPick { crosses: true, reads_inactive: false, fills_with_zero: true };
        let same_places = [0x7654_3210, 0xfedc_ba98].map(|half| b.u32(half));
        return b.pick_in_row(Some(chip), pick, [value; 2], same_places);
    }
    let address = b.binary_int(Binary::Shl, lane, 2);
    b.apply(op, Type::I32, &[value, lane, address])
}
