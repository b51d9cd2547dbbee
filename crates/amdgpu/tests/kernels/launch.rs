//! What a launch gives a kernel, and the registers that it may use.

use wavelift_kir::{
    Address, Axis, Binary, Clock, Fenced, Hint, Id, Parameter, Predicate, Segment, Space, Type,
    Value,
};

use crate::harness::{THREADS, Test, chip, chips};

fn field(t: &mut Test, base: Value, at: u32, ty: Type) -> Value {
    let zero = t.u32(0);
    t.load(Address::new(Space::Global, base, zero, 8).advanced(at), ty)
}

#[test]
fn segments_hold_the_sizes_of_the_launch() {
    for chip in chips() {
        let mut t = Test::new(chip);
        t.add_constants(1..=16);
        for (segment, at, ty) in [
            (Segment::HiddenArguments, 12, Type::I16),
            (Segment::DispatchPacket, 4, Type::I16),
            (Segment::DispatchPacket, 12, Type::I32),
            (Segment::HiddenArguments, 14, Type::I16),
            (Segment::HiddenArguments, 120, Type::I32),
            (Segment::Constants, 5, Type::I8),
        ] {
            let base = t.segment(segment);
            let value = field(&mut t, base, at, ty);
            t.output(value);
        }
        let wave = t.id(Id::Wave);
        t.output(wave);
        let outcome = t.run();
        assert_eq!(
            [0, 1, 2, 3, 4, 5].map(|slot| outcome.output(slot)[0]),
            [128, 128, 128, 1, 512, 6]
        );
        assert_eq!(outcome.output(6)[127], u64::from(127 / chip.wave_size.lanes()));
        assert_eq!(outcome.count(&["global_load"]), 0);
    }
}

#[test]
fn only_what_is_live_is_asked_for() {
    for chip in chips() {
        let mut t = Test::with(chip, |signature| {
            (signature.block_size, signature.max_block_threads) = (None, THREADS)
        });
        t.segment(Segment::HiddenArguments);
        t.segment(Segment::DispatchPacket);
        let (queue, id) = (t.segment(Segment::Queue), t.segment(Segment::DispatchId));
        let are_apart = t.compare(Predicate::NE, queue, id);
        t.output(are_apart);
        let thread = t.id(Id::Thread(Axis::X));
        assert_eq!(t.range(thread).max(), 127);
        let kernel = t.run().compiled.object;
        assert!(
            kernel.entry.queue_pointer
                && kernel.entry.dispatch_id
                && !kernel.entry.dispatch_pointer
        );
        assert_eq!(
            (kernel.signature.kernarg_bytes, kernel.signature.max_block_threads),
            (16, THREADS)
        );
    }
}

#[test]
fn fields_of_an_aggregate_lie_at_any_offset() {
    for chip in chips() {
        let mut t =
            Test::with(chip, |signature| signature.parameters.push(Parameter::aggregate(14, 2)));
        for (at, ty) in [(1, Type::I8), (3, Type::I16), (2, Type::F32), (5, Type::I64)] {
            let value = t.parameter_field(2, at, ty);
            t.output(value);
        }
        let start = t.parameter_address(2);
        let value = field(&mut t, start, 8, Type::I32);
        t.output(value);
        let outcome = t.run_with(&[0x0100, 0x0302, 0x0504, 0x0706, 0x0908, 0x0b0a, 0x0d0c]);
        let expected = [1, 0x0403, 0x0504_0302, 0x0c0b_0a09_0807_0605, 0x0b0a_0908];
        assert_eq!([0, 1, 2, 3, 4].map(|slot| outcome.output(slot)[0]), expected);
    }
}

#[test]
fn dynamic_memory_follows_all_that_is_reserved() {
    let mut t = Test::new(chip("gfx942"));
    let (start, zero, own) = (t.dynamic_workgroup_memory(64), t.u32(0), t.thread(4));
    let (object, reserved) = t.allocate(Space::Workgroup, 4 * 128 + 4, 4);
    let places = [(start, None), (reserved, Some(object))].map(|(start, object)| Address {
        object,
        ..Address::new(Space::Workgroup, zero, t.binary(Binary::Add, start, own), 4)
    });
    for (place, row) in places.into_iter().zip(3..) {
        let value = t.input(row, Type::I32);
        t.store(place, &[value]);
    }
    t.barrier(Fenced::Workgroup);
    let value = t.load(places[0], Type::I32);
    t.output(value);
    let outcome = t.run();
    assert_eq!(outcome.output(0)[0], outcome.inputs[3 * 128] & 0xffff_ffff);
    assert_eq!(outcome.compiled.object.resources.lds_bytes, 576);
    assert_eq!(outcome.count(&["ds_", "offset:576"]), 2);
}

#[test]
fn clocks_move_forward() {
    for (chip, clock) in
        chips().flat_map(|chip| [Clock::Cycles, Clock::RealTime].map(|it| (chip, it)))
    {
        let mut t = Test::new(chip);
        let before = t.clock(clock);
        t.hint(Hint::Sleep(2));
        let after = t.clock(clock);
        let is_later = t.compare(Predicate::UGT, after, before);
        t.output(is_later);
        assert_eq!(t.run().output(0), [1; 128]);
    }
}

#[test]
fn a_wish_for_waves_bounds_the_registers() {
    for (waves, most) in [(1, 256), (4, 128), (8, 64)] {
        let mut t = Test::with(chip("gfx942"), |signature| signature.waves_per_simd = waves);
        let seed = t.input(3, Type::I32);
        let values: Vec<Value> =
            (0..200).map(|i| t.binary_int(Binary::Mul, seed, 2 * i + 3)).collect();
        values.iter().for_each(|&value| t.output(value));
        t.barrier(Fenced::All);
        values.into_iter().for_each(|value| t.output(value));
        let resources = t.run().compiled.object.resources;
        assert!(resources.vgprs <= most && (resources.vgpr_spills > 0) == (most < 200));
    }
}

#[test]
fn scalars_overflow_from_lanes_to_scratch() {
    for chip in ["gfx900", "gfx942", "gfx1100"].map(chip) {
        let mut t = Test::with(chip, |signature| signature.waves_per_simd = 16);
        let (seed, some) = (t.input(3, Type::I32), t.is_third());
        let count = if chip.wave_size.lanes() == 32 { 1700 } else { 900 };
        let tests: Vec<Value> =
            (0..count).map(|i| t.compare_int(Predicate::ULT, seed, i * 2_500_001)).collect();
        t.barrier(Fenced::All);
        t.begin_if(some);
        let sum = tests.into_iter().fold(seed, |sum, test| {
            let other = t.binary_int(Binary::Mul, sum, 3);
            t.select(test, sum, other)
        });
        t.output(sum);
        t.end_if(&[]);
        let resources = t.run().compiled.object.resources;
        assert!(resources.scratch_bytes > 0 && resources.vgpr_spills == 0, "{resources:?}");
    }
}
