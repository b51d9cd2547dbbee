//! Loads and stores: their spaces, alignments, flags and objects.

use wavelift_kir::{
    AccessFlags, Address, Binary, Fenced, Hint, Order, Scope, Segment, Space, Type, Value,
};

use crate::harness::{Test, chip, chips};

const VOLATILE: AccessFlags = AccessFlags { volatile: true, ..PLAIN };
const PLAIN: AccessFlags = AccessFlags {
    volatile: false,
    nontemporal: false,
    invariant: false,
    cache_bits: 0,
    passes: 0,
    assumptions: wavelift_kir::Assumptions::NONE,
};

/// The address of 32 bytes that only this thread uses.
fn own_memory(t: &mut Test, space: Space) -> Value {
    let is_shared = space == Space::Workgroup;
    let (object, start) = t.allocate(space, if is_shared { 32 * 128 } else { 32 }, 16);
    t.expose(object);
    let own = t.thread(32 * i64::from(is_shared));
    t.binary(Binary::Add, start, own)
}

#[test]
fn any_alignment_is_right_in_own_memory() {
    for (chip, space) in
        chips().flat_map(|chip| [Space::Workgroup, Space::Private].map(|it| (chip, it)))
    {
        let mut t = Test::new(chip);
        let (start, zero) = (own_memory(&mut t, space), t.u32(0));
        for (ty, at) in [
            (Type::I16, 1),
            (Type::F32, 3),
            (Type::F16x2, 1),
            (Type::I32, 2),
            (Type::F64, 5),
            (Type::I64, 6),
            (Type::I64, 4),
        ] {
            let place = Address::new(space, zero, start, 16).advanced(at);
            let values = [3, 4].map(|row| t.input(row, ty));
            t.store(place, &values);
            t.barrier(Fenced::All);
            t.load_many(place, ty, 2).into_iter().for_each(|value| t.output(value));
        }
        let outcome = t.run();
        assert_eq!(outcome.output(15), &outcome.inputs[4 * 128..][..128]);
    }
}

#[test]
fn a_flat_access_finds_its_memory() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let global = t.place(0, 7);
        let mut pointer = t.flattened(global);
        let spaces = [(Space::Workgroup, Segment::Workgroup), (Space::Private, Segment::Private)];
        for ((space, segment), bit) in spaces.into_iter().zip(0..) {
            let (start, aperture) = (own_memory(&mut t, space), t.segment(segment));
            let start = t.zero_extend(start, Type::I64);
            let flat = t.binary(Binary::Or, aperture, start);
            let choice = t.input(5 + bit, Type::I1);
            pointer = t.select(choice, flat, pointer);
        }
        // The base of the first thread lies just below the aperture.
        let (below, zero) = (t.binary_int(Binary::Sub, pointer, 8), t.u32(0));
        let place = Address::new(Space::Flat, below, zero, 8).advanced(8);
        let value = t.input(3, Type::I64);
        t.store(place, &[value]);
        t.barrier(Fenced::All);
        let values =
            [t.load(place, Type::I64), t.input(4, Type::I32), t.load(place.advanced(5), Type::I16)];
        values.into_iter().for_each(|value| t.output(value));
        let outcome = t.run();
        assert_eq!(outcome.output(0), &outcome.inputs[3 * 128..][..128]);
    }
}

#[test]
fn buffers_take_any_descriptor_and_scalar_offset() {
    for (chip, form) in chips().flat_map(|chip| (0..4).map(move |form| (chip, form))) {
        let mut t = Test::new(chip);
        let (start, is_masked, thread) = (t.parameter(0, 0), t.is_third(), t.thread(1));
        let mut varied = |is_varied: bool, least| {
            let part = t.binary_int(Binary::And, thread, if is_varied { 48 } else { 0 });
            t.binary_int(Binary::Add, part, least)
        };
        let (size, scalar_offset) = (varied(form & 1 == 1, 1800), varied(form & 2 == 2, 2048));
        let words = [t.low(start), t.high(start), size, t.u32(chip.buffer_flags(true))];
        let (descriptor, own, outside) = (t.descriptor(words), t.thread(16), t.u32(1 << 31));
        let offsets = [
            t.select(is_masked, outside, own),
            t.binary_int(Binary::Add, own, 4100),
            t.binary_int(Binary::Sub, own, 32),
        ];
        let places =
            offsets.map(|offset| t.raw_buffer_address(descriptor, offset, scalar_offset, 4));
        for (place, (ty, count)) in
            places.into_iter().zip([(Type::I32, 4), (Type::I8, 1), (Type::I32, 3)])
        {
            t.load_many(place, ty, count).into_iter().for_each(|value| t.output(value));
        }
        if form < 2 {
            t.barrier(Fenced::All);
            t.store(places[0], &[thread, size]);
        }
        let outcome = t.run();
        let second = (2048 + 16) / 8;
        assert_eq!(outcome.output(0)[..2], [0, outcome.inputs[second] & 0xffff_ffff]);
        assert_eq!(outcome.count(&["v_readfirstlane"]) > 0, form > 0);
    }
}

/// The text of the load and of the store, after their last operand.
fn cache_bits(name: &str, scope: Scope, flags: AccessFlags) -> [String; 2] {
    let mut t = Test::new(chip(name));
    let [from, to] = [0, 1].map(|buffer| Address { flags, ..t.place(buffer, 0) });
    let value = t.load_exactly(from, scope, Type::I32, 1).result(0);
    t.store_exactly(to, scope, &[value]);
    let outcome = t.run();
    ["global_load", "global_store"].map(|access| {
        let line = outcome.lines.iter().find(|line| line.starts_with(access)).unwrap();
        line.rsplit(']').next().unwrap().trim().into()
    })
}

#[test]
fn flags_and_scopes_have_the_cache_bits_of_llvm() {
    let nontemporal = AccessFlags { nontemporal: true, ..PLAIN };
    let forms = [
        (Scope::Thread, VOLATILE),
        (Scope::Thread, nontemporal),
        (Scope::Wave, PLAIN),
        (Scope::Workgroup, PLAIN),
        (Scope::Device, PLAIN),
        (Scope::System, PLAIN),
    ];
    for (name, expected) in [
        ("gfx90a", "glc/, glc slc/glc slc, /, /, glc/, glc/"),
        ("gfx942", "sc0 sc1/sc0 sc1, nt/nt, /, sc0/sc0, sc1/sc1, sc0 sc1/sc0 sc1"),
        ("gfx1030", "glc dlc/, slc/glc slc, /, glc/, glc dlc/, glc dlc/"),
        ("gfx1100", "glc dlc/dlc, slc dlc/glc slc dlc, /, glc/, glc/, glc/"),
        ("gfx1201", "SYS/SYS, th:TH_LOAD_NT/th:TH_STORE_NT, /, SE/SE, DEV/DEV, SYS/SYS"),
    ] {
        let found = forms.map(|(scope, flags)| cache_bits(name, scope, flags).join("/"));
        assert_eq!(found.join(", ").replace("scope:SCOPE_", ""), expected, "{name}");
    }
}

#[test]
fn volatile_and_atomic_loads_stay_as_they_are() {
    for chip in chips() {
        let mut t = Test::new(chip);
        let (base, zero) = (t.parameter(0, 0), t.u32(0));
        let uniform = Address::new(Space::Global, base, zero, 16);
        for at in [0, 4] {
            t.load(Address { flags: VOLATILE, ..uniform.advanced(at) }, Type::I32);
            t.load_exactly(uniform.advanced(8 + at), Scope::Wave, Type::I32, 1);
        }
        let first = t.load_many(Address { flags: VOLATILE, ..uniform }, Type::I32, 4)[0];
        t.output(first);
        let outcome = t.run();
        assert_eq!(
            [outcome.count(&["global_load"]), outcome.count(&["global_load", "v["])],
            [5, 1]
        );
    }
}

#[test]
fn a_load_is_scalar_unless_a_write_may_reach_it() {
    let vector_loads = |names: [bool; 2], exposed: bool, invariant: bool| {
        let mut t = Test::new(chip("gfx942"));
        let objects = [0, 1].map(|index| names[index].then(|| t.parameter_object(index)));
        objects.into_iter().flatten().filter(|_| exposed).for_each(|object| t.expose(object));
        let (base, zero) = (t.parameter(0, 0), t.u32(0));
        let to = Address { object: objects[1], ..t.place(1, 0) };
        t.store(to, &[zero]);
        let flags = AccessFlags { invariant, ..PLAIN };
        let value = t.load(
            Address { object: objects[0], flags, ..Address::new(Space::Global, base, zero, 4) },
            Type::I32,
        );
        t.store(to, &[value]);
        t.run().count(&["global_load"])
    };
    assert_eq!(vector_loads([false, false], false, false), 1);
    assert_eq!(vector_loads([false, false], false, true), 0);
    assert_eq!(vector_loads([true, true], true, false), 0);
    for names in [[true, false], [false, true]] {
        assert_eq!([false, true].map(|exposed| vector_loads(names, exposed, false)), [0, 1]);
    }
}

#[test]
fn loads_stay_in_flight_over_a_barrier_for_lds() {
    for chip in chips().skip(1) {
        let mut t = Test::new(chip);
        let values = [3, 4, 5].map(|row| t.input(row, Type::I32));
        t.hint(Hint::Wait { loads: Some(2), stores: false, lds: true });
        t.barrier(Fenced::Workgroup);
        t.fence(Order::Acquire, Scope::Wave, Fenced::All);
        values.into_iter().for_each(|value| t.output(value));
        let outcome = t.run();
        let before = outcome.lines.iter().take_while(|line| !line.starts_with("s_barrier"));
        let waits: Vec<&String> =
            before.filter(|line| line.contains("vmcnt") || line.contains("loadcnt")).collect();
        assert!(matches!(waits[..], [wait] if wait.contains('2')), "{waits:?}");
    }
}
