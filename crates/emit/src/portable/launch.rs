//! What AMD's launchers put in memory, from what OpenCL tells a kernel.

use wavelift_kir::Binary::{Add, LShr, Mul, Or, Shl};
use wavelift_kir::{Address, Axis, Builder, Id, Op, Segment, Type, Value};
use wavelift_target::{ArgumentLayout, DispatchPacket};

/// A stand-in for the aperture of workgroup or private memory, which no global address lies in.
pub(super) fn aperture(segment: Segment) -> Option<u64> {
    match segment {
        Segment::Workgroup => Some(0x7ffe_0001 << 32),
        Segment::Private => Some(0x7ffe_0002 << 32),
        _ => None,
    }
}

/// What a load gives, if it is of the sizes in the hidden arguments or in the dispatch packet.
pub(super) fn field(b: &mut Builder, address: Address, ty: Type) -> Option<Value> {
    let (base, skipped) = b.as_binary_with_constant(address.base, Add).unwrap_or((address.base, 0));
    let Op::Segment(segment) = b.op(base) else { return None };
    let at = skipped
        .wrapping_add(b.constant(address.offset)?)
        .wrapping_add_signed(address.displacement.into());
    let at = u32::try_from(at).ok().filter(|at| at.is_multiple_of(ty.bytes().min(4)))?;
    let low = word(b, segment, at & !3)?;
    let bits = if ty.bits() == 64 {
        let high = word(b, segment, at + 4)?;
        b.pair(low, high)
    } else {
        let shifted = b.binary_int(LShr, low, (at % 4 * 8).into());
        b.truncate(shifted, ty.as_integer())
    };
    Some(b.bitcast(bits, ty))
}

fn word(b: &mut Builder, segment: Segment, at: u32) -> Option<Value> {
    let hidden = ArgumentLayout::default().hidden();
    let (counts, sizes) = match segment {
        Segment::HiddenArguments => (hidden.block_count(0), hidden.group_size(0)),
        Segment::DispatchPacket => (DispatchPacket::thread_count(0), DispatchPacket::group_size(0)),
        _ => return None,
    };
    let [x, y, z] = Axis::ALL.map(|axis| b.id(Id::BlockSize(axis)));
    if let Some(&axis) = at.checked_sub(counts).and_then(|bytes| Axis::ALL.get(bytes as usize / 4))
    {
        let blocks = b.id(Id::GridSize(axis));
        let counts_threads = segment == Segment::DispatchPacket;
        return Some(if counts_threads {
            b.binary(Mul, blocks, [x, y, z][axis as usize])
        } else {
            blocks
        });
    }
    if at == sizes {
        let y = b.binary_int(Shl, y, 16);
        return Some(b.binary(Or, x, y));
    }
    // Every workgroup is whole, and the grid starts at 0.
    let is_zero =
        segment == Segment::HiddenArguments && (sizes + 8..hidden.grid_dims()).contains(&at);
    if is_zero { Some(b.u32(0)) } else { (at == sizes + 4).then_some(z) }
}
