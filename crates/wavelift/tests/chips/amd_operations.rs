//! `amdgpu.dpp`, swizzles, fat buffers and `rocdl`'s ids: against values from the host, and against
//! what upstream's lowering computes.

use std::fmt::Write;
use std::fs;

use wavelift_isa::Op;
use wavelift_runtime::{Array, Case, Element};
use wavelift_testkit::{LlvmRoute, corpus_group, temp_dir};

use crate::support::{Mode, Program, compile, lanes, on_every_chip, partly_lowered};

const THREADS: usize = 64;

/// A module that `tools/llvm_route.sh` can take, whose kernel has `%i` and `%t` for its thread.
fn module(arguments: &str, body: &str) -> String {
    format!(
        "module attributes {{gpu.container_module}} {{\n  gpu.module @kernels {{
           gpu.func @k({arguments}) kernel {{
             %i = gpu.thread_id x
             %t = arith.index_cast %i : index to i32
             {body}
             gpu.return
           }}\n  }}\n}}\n"
    )
}

fn words(values: impl IntoIterator<Item = usize>) -> Array {
    Array::from_bits(Element::I32, values.into_iter().map(|value| value as u64))
}

#[track_caller]
fn assert_right(program: &Program, case: &Case, chip: &str) {
    assert_eq!(program.try_run(case, 1).err(), None, "on {chip}");
}

fn built_by_upstream(source: &str, chip: &str) -> Option<Program> {
    let (route, dir) = (LlvmRoute::find()?, temp_dir());
    let path = dir.path().join("k.mlir");
    fs::write(&path, source).unwrap();
    let built = route.build(&path, chip, false, dir.path());
    Some(Program(fs::read(built.unwrap_or_else(|error| panic!("{error}"))).unwrap()))
}

/// The lane that a lane reads in a wave of some size.
type Source = fn(isize, isize) -> Option<isize>;

fn in_row(lane: isize, source: isize) -> Option<isize> {
    (source >= 0 && source / 16 == lane / 16).then_some(source)
}

const WITHIN_ROWS: [(&str, Source); 6] = [
    ("quad_perm([3, 0, 0, 2])", |lane, _| Some(lane / 4 * 4 + [3, 0, 0, 2][lane as usize % 4])),
    ("row_shl(3 : i32)", |lane, _| in_row(lane, lane + 3)),
    ("row_shr(15 : i32)", |lane, _| in_row(lane, lane - 15)),
    ("row_ror(5 : i32)", |lane, _| Some(lane / 16 * 16 + (lane - 5).rem_euclid(16))),
    ("row_mirror", |lane, _| Some(lane / 16 * 16 + 15 - lane % 16)),
    ("row_half_mirror", |lane, _| Some(lane / 8 * 8 + 7 - lane % 8)),
];

const ACROSS_ROWS: [(&str, Source); 6] = [
    ("wave_shl", |lane, size| (lane + 1 < size).then_some(lane + 1)),
    ("wave_shr", |lane, _| (lane > 0).then_some(lane - 1)),
    ("wave_rol", |lane, size| Some((lane + 1) % size)),
    ("wave_ror", |lane, size| Some((lane - 1).rem_euclid(size))),
    ("row_bcast_15", |lane, _| (lane >= 16).then_some(lane / 16 * 16 - 1)),
    ("row_bcast_31", |lane, _| (lane >= 32).then_some(31)),
];

/// Each permutation with three sets of options, and a swizzle, while every seventh thread is away.
fn permutations(table: &[(&str, Source)], size: usize) -> (String, Case) {
    let is_active = |thread: usize| thread % 7 != 3;
    let mut rows: Vec<(String, Vec<usize>)> = Vec::new();
    let read = |thread: usize, source: Option<isize>| {
        let source = source.map(|source| thread / size * size + source as usize);
        source.filter(|&source| is_active(source)).map(|source| source + 100)
    };
    for (name, source) in table {
        for (row_mask, bank_mask, zeroes) in [(15, 15, true), (15, 15, false), (13, 6, true)] {
            let options = format!(
                "row_mask = {row_mask} : i32, bank_mask = {bank_mask} : i32, bound_ctrl = {zeroes}"
            );
            let value = |thread: usize| {
                let lane = thread % size;
                let is_written = row_mask >> (lane / 16) & bank_mask >> (lane % 16 / 4) & 1 == 1;
                let theirs = read(thread, source(lane as isize, size as isize));
                theirs.or(zeroes.then_some(0)).filter(|_| is_written).unwrap_or(thread)
            };
            rows.push((
                format!("amdgpu.dpp %t %v {name} {{{options}}} :"),
                (0..THREADS).map(value).collect(),
            ));
        }
    }
    let swizzled = |thread: usize| {
        let lane = (thread % size) as isize;
        read(thread, Some(lane / 32 * 32 + ((lane & 29 | 8) ^ 17))).unwrap_or(0)
    };
    rows.push(("amdgpu.swizzle_bitmode %v 29 8 17 :".into(), (0..THREADS).map(swizzled).collect()));
    // Only RDNA has the instruction, and the table sends lane `n` of a row to lane `15 - n / 2`.
    if size == 32 {
        let across = |thread: usize| (!thread & 16) + 15 - thread % 16 / 2;
        let value = |thread: usize| read(thread, Some(across(thread) as isize)).unwrap_or(thread);
        let operation = "rocdl.permlanex16 %t, %v, %low, %high, false, false : i32,".into();
        rows.push((operation, (0..THREADS).map(value).collect()));
    }

    let ty = format!("memref<{}x{THREADS}xi32>", rows.len());
    let mut body = "%hundred = arith.constant 100 : i32
        %low = arith.constant 0xccddeeff : i32
        %high = arith.constant 0x8899aabb : i32
        %v = arith.addi %t, %hundred : i32
        %seventh = affine.apply affine_map<(i) -> (i mod 7)>(%i)
        %three = arith.constant 3 : index
        %stays = arith.cmpi ne, %seventh, %three : index
        scf.if %stays {\n"
        .to_owned();
    for (n, (operation, _)) in rows.iter().enumerate() {
        writeln!(body, "%r{n} = {operation} i32\naffine.store %r{n}, %out[{n}, symbol(%i)] : {ty}")
            .unwrap();
    }
    let expected = rows.iter().flat_map(|(_, values)| values.iter().enumerate());
    let expected =
        words(expected.map(|(thread, &value)| if is_active(thread) { value } else { 0 }));
    let case = Case::new("k", [1; 3], [THREADS as u32, 1, 1])
        .checked(words(vec![0; rows.len() * THREADS]), expected);
    (module(&format!("%out: {ty}"), &(body + "}")), case)
}

mod permutations {
    use super::*;

    fn check(chip: &str) {
        let (source, case) =
            permutations(&[WITHIN_ROWS, ACROSS_ROWS].concat(), lanes(chip) as usize);
        let program = compile(&source, chip, Mode::Device);
        assert_right(&program, &case, chip);
        assert!(wavelift::check(&program.0).unwrap().is_empty());
        // Only what crosses the rows of RDNA needs a shuffle.
        let shuffles = program.operations().contains(&Op::DsBpermuteB32);
        assert_eq!(shuffles, lanes(chip) == 32);
    }

    on_every_chip!(check);
}

#[test]
fn upstream_permutes_alike() {
    let all = [WITHIN_ROWS, ACROSS_ROWS].concat();
    for (chip, table) in [("gfx942", &all[..]), ("gfx1201", &WITHIN_ROWS)] {
        let (source, case) = permutations(table, lanes(chip) as usize);
        let Some(lowered) = partly_lowered(&source, chip) else { return };
        assert_right(&compile(&lowered, chip, Mode::Device), &case, chip);
        let Some(program) = built_by_upstream(&source, chip) else { return };
        assert_right(&program, &case, chip);
    }
}

/// Two buffers of `%m`: one that `validBytes` cuts after 50 elements, and one of elements 10 to 29.
fn buffers() -> (String, Case) {
    const SPACE: &str = "#amdgpu.address_space<fat_raw_buffer>";
    let (short, window) = (format!("memref<80xi32, {SPACE}>"), format!("memref<20xi32, {SPACE}>"));
    let body = format!(
        "%c0 = arith.constant 0 : index
         %short = amdgpu.fat_raw_buffer_cast %m validBytes(%bytes) : memref<80xi32> to {short}
         %part = memref.reinterpret_cast %m to offset: [10], sizes: [20], strides: [1]
           : memref<80xi32> to memref<20xi32, strided<[1], offset: 10>>
         %window = amdgpu.fat_raw_buffer_cast %part resetOffset
           : memref<20xi32, strided<[1], offset: 10>> to {window}
         %four = vector.load %short[%i] : {short}, vector<4xi32>
         vector.store %four, %out[%i, %c0] : memref<{THREADS}x6xi32>, vector<4xi32>
         %one = memref.load %window[%i] : {window}
         affine.store %one, %out[symbol(%i), 4] : memref<{THREADS}x6xi32>
         gpu.barrier
         memref.store %t, %window[%i] : {window}
         gpu.barrier
         %old = memref.atomic_rmw addi %t, %short[%i] : (i32, {short}) -> i32
         affine.store %old, %out[symbol(%i), 5] : memref<{THREADS}x6xi32>"
    );
    let first = |at: usize| 1000 + at;
    let stored = |at: usize| if (10..30).contains(&at) { at - 10 } else { first(at) };
    let inside = |at: usize, end: usize, value: usize| if at < end { value } else { 0 };
    let results = (0..THREADS).flat_map(|i| {
        let four = [0, 1, 2, 3].map(|n| inside(i + n, 50, first(i + n)));
        four.into_iter().chain([inside(i, 20, first(10 + i)), inside(i, 50, stored(i))])
    });
    let case = Case::new("k", [1; 3], [THREADS as u32, 1, 1])
        .checked(
            words((0..80).map(first)),
            words((0..80).map(|at| stored(at) + inside(at, 50, at))),
        )
        .checked(words(vec![0; 6 * THREADS]), words(results))
        .scalar(Element::I64, 200);
    (
        module(&format!("%m: memref<80xi32>, %out: memref<{THREADS}x6xi32>, %bytes: i64"), &body),
        case,
    )
}

mod fat_buffers {
    use super::*;

    fn check(chip: &str) {
        let (source, case) = buffers();
        let program = compile(&source, chip, Mode::Device);
        assert_right(&program, &case, chip);
        assert!(program.operations().contains(&Op::BufferLoadB128));

        // A limit that differs between lanes leaves no use for a descriptor.
        let own_limit = "%far = arith.index_cast %i : index to i64
            %few = arith.shrui %far, %far : i64
            %own = arith.addi %bytes, %few : i64
            %short = amdgpu.fat_raw_buffer_cast %m validBytes(%own)";
        let source =
            source.replace("%short = amdgpu.fat_raw_buffer_cast %m validBytes(%bytes)", own_limit);
        let program = compile(&source, chip, Mode::Device);
        assert_right(&program, &case, chip);
        assert!(!program.operations().contains(&Op::BufferLoadB128));
    }

    on_every_chip!(check);
}

#[test]
fn the_buffers_of_rocdl_work_among_ordinary_dialects() {
    let core = corpus_group("core");
    for kernel in core.iter().filter(|kernel| kernel.text().contains("amdgpu.raw_buffer")) {
        let case = wavelift::Case::read(kernel.case()).unwrap();
        for chip in ["gfx900", "gfx90a", "gfx942", "gfx1100", "gfx1201"] {
            let Some(source) = partly_lowered(&kernel.text(), chip) else { return };
            let Program(bytes) = compile(&source, chip, Mode::Device);
            let verdict = case.run(&bytes, wavelift::Device::Simulator(chip.parse().unwrap()));
            assert!(verdict.unwrap().passed(), "{} on {chip}", kernel.name);
        }
    }
}

#[test]
fn a_lane_is_named_by_its_byte_in_ds_bpermute() {
    let body = "%four = arith.constant 4 : i32  %five = arith.constant 5 : i32
        %lane = arith.muli %t, %five : i32  %byte = arith.muli %lane, %four : i32
        %v = rocdl.ds_bpermute %byte, %t : (i32, i32) -> i32
        memref.store %v, %out[%i] : memref<64xi32>";
    for chip in ["gfx942", "gfx1100"] {
        let size = lanes(chip) as usize;
        let want = words((0..THREADS).map(|at| at / size * size + 5 * at % size));
        let case =
            Case::new("k", [1; 3], [THREADS as u32, 1, 1]).checked(words([0; THREADS]), want);
        assert_right(
            &compile(&module("%out: memref<64xi32>", body), chip, Mode::Device),
            &case,
            chip,
        );
    }
}

#[test]
fn upstream_checks_the_same_bounds() {
    let (source, case) = buffers();
    for chip in ["gfx942", "gfx1201"] {
        let Some(program) = built_by_upstream(&source, chip) else { return };
        assert_right(&program, &case, chip);
    }
}

#[test]
fn a_view_keeps_the_end_of_its_buffer() {
    let space = "#amdgpu.address_space<fat_raw_buffer>";
    let body = format!(
        "%bytes = amdgpu.fat_raw_buffer_cast %m : memref<16xi8> to memref<16xi8, {space}>
         %shift = arith.constant 8 : index
         %view = memref.view %bytes[%shift][] : memref<16xi8, {space}> to memref<2xi32, {space}>
         memref.store %t, %view[%i] : memref<2xi32, {space}>"
    );
    let case = Case::new("k", [1; 3], [5, 1, 1]).checked(words([9; 6]), words([9, 9, 0, 1, 9, 9]));
    assert_right(
        &compile(&module("%m: memref<16xi8>", &body), "gfx90a", Mode::Device),
        &case,
        "gfx90a",
    );
}

#[test]
fn rocdl_ids_are_those_of_the_launch() {
    let (grid, block) = ([2, 3, 4], [8, 5, 2]);
    let mut body = "%all = arith.constant -1 : i32
        %none = arith.constant 0 : i32
        %low = rocdl.mbcnt.lo %all, %none : (i32, i32) -> i32
        %r12 = rocdl.mbcnt.hi %all, %low : (i32, i32) -> i32
        %r13 = rocdl.wavefrontsize : i32\n"
        .to_owned();
    let names = ["workitem.id", "workgroup.id", "workgroup.dim", "grid.dim"];
    for (n, (name, axis)) in
        names.iter().flat_map(|name| ["x", "y", "z"].map(|axis| (name, axis))).enumerate()
    {
        writeln!(body, "%r{n} = rocdl.{name}.{axis} : i32").unwrap();
    }
    for n in 0..14 {
        writeln!(body, "%n{n} = arith.constant {n} : index").unwrap();
        writeln!(body, "memref.atomic_rmw maxs %r{n}, %out[%n{n}] : (i32, memref<14xi32>) -> i32")
            .unwrap();
    }
    for chip in ["gfx942", "gfx1201"] {
        let size = lanes(chip);
        let most = [block.map(|n| n - 1), grid.map(|n| n - 1), block, grid].concat();
        let most = most.into_iter().chain([size - 1, size]).map(|n| n as usize);
        let case = Case::new("k", grid, block).checked(words([0; 14]), words(most));
        assert_right(
            &compile(&module("%out: memref<14xi32>", &body), chip, Mode::Device),
            &case,
            chip,
        );
    }
}
