//! Each element inside a buffer is read and written, also where its dword is not wholly inside.

use wavelift_isa::Op;
use wavelift_runtime::Case;
use wavelift_runtime::Element::{self, Bf16, F16, I8, I16, I32};

use crate::support::{Mode, array, compile, module};

const CHIPS: [&str; 5] = ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"];
const THREADS: usize = 32;
const FAT: &str = "#amdgpu.address_space<fat_raw_buffer>";

#[derive(Clone, Copy, Debug)]
enum Way {
    Fat,
    Raw,
}

/// Thread `t` reads `width` elements of `%in` from `t * step` on. Thread `%writer` stores `%new` there in `%out`.
fn source(way: Way, element: Element, [length, width, step]: [usize; 3]) -> String {
    let name = element.name();
    let (plain, fat) =
        (format!("memref<{length}x{name}>"), format!("memref<{length}x{name}, {FAT}>"));
    let (row, rows) =
        (format!("vector<{width}x{name}>"), format!("memref<{THREADS}x{width}x{name}>"));
    let [load, store] = match way {
        Way::Fat => [
            format!(
                "%from = amdgpu.fat_raw_buffer_cast %in : {plain} to {fat}  %v = vector.load %from[%at] : {fat}, {row}"
            ),
            format!(
                "%to = amdgpu.fat_raw_buffer_cast %out : {plain} to {fat}  vector.store %new, %to[%at] : {fat}, {row}"
            ),
        ],
        Way::Raw => [
            format!("%v = amdgpu.raw_buffer_load %in[%word] : {plain}, i32 -> {row}"),
            format!("amdgpu.raw_buffer_store %new -> %out[%word] : {row} -> {plain}, i32"),
        ],
    };
    let seven = if matches!(element, F16 | Bf16) { "7.0" } else { "7" };
    module(&format!(
        "gpu.func @k(%writer: i32, %in: {plain}, %read: {rows}, %out: {plain}) kernel
             attributes {{known_block_size = array<i32: {THREADS}, 1, 1>}} {{
           %c0 = arith.constant 0 : index  %new = arith.constant dense<{seven}> : {row}
           %t = gpu.thread_id x
           %at = affine.apply affine_map<(t) -> (t * {step})>(%t)
           %word = arith.index_cast %at : index to i32
           {load}
           vector.store %v, %read[%t, %c0] : {rows}, {row}
           %writes = arith.cmpi eq, %word, %writer : i32
           scf.if %writes {{ {store} }}
           gpu.return
         }}"
    ))
}

#[test]
fn loads_and_stores_reach_the_last_element() {
    let shapes = [[21, 8, 1], [22, 4, 4], [24, 4, 1], [3, 4, 4]];
    let ways =
        [Way::Fat, Way::Raw].into_iter().flat_map(|way| [I8, I16, F16, Bf16].map(|it| (way, it)));
    for (turn, ((way, element), shape)) in
        ways.flat_map(|way| shapes.map(|it| (way, it))).enumerate()
    {
        let (chip, [length, width, step]) = (CHIPS[turn % CHIPS.len()], shape);
        let numbers = |count: usize, each: &dyn Fn(usize) -> usize| {
            array(element, (0..count).map(|i| each(i) as f64))
        };
        let (writer, place) = ((length - 2) / step * step, |i| i / width * step + i % width);
        let read = numbers(THREADS * width, &|i| if place(i) < length { place(i) + 1 } else { 0 });
        let case = Case::new("k", [1; 3], [THREADS as u32, 1, 1])
            .scalar(I32, writer as u64)
            .buffer(numbers(length, &|i| i + 1))
            .checked(numbers(THREADS * width, &|_| 99), read)
            .checked(
                numbers(length, &|_| 1),
                numbers(length, &|i| if i >= writer { 7 } else { 1 }),
            );
        let program = compile(&source(way, element, shape), chip, Mode::Device);
        program
            .try_run(&case, 1)
            .unwrap_or_else(|why| panic!("{chip}, {way:?}, {element:?}, {shape:?}: {why}"));
    }
}

#[test]
fn whole_words_need_no_narrow_access() {
    for way in [Way::Fat, Way::Raw] {
        let is_narrow = |shape| {
            compile(&source(way, F16, shape), "gfx942", Mode::Device)
                .operations()
                .contains(&Op::BufferLoadU16)
        };
        assert!(!is_narrow([22, 8, 2]) && is_narrow([21, 8, 2]) && is_narrow([22, 8, 1]));
    }
}

#[test]
fn nor_does_an_access_that_promises_its_alignment() {
    let promised = |length| {
        let source =
            source(Way::Fat, F16, [length, 8, 1]).replace("[%at] :", "[%at] {alignment = 4} :");
        compile(&source, "gfx942", Mode::Device).operations().contains(&Op::BufferLoadU16)
    };
    assert!(!promised(22) && promised(21));
}

#[test]
fn an_atomic_on_a_pair_reaches_the_last_element() {
    let source = module(
        "gpu.func @k(%at: i32, %m: memref<5xf16>) kernel {
           %ones = arith.constant dense<1.0> : vector<2xf16>
           amdgpu.raw_buffer_atomic_fadd %ones -> %m[%at] : vector<2xf16> -> memref<5xf16>, i32
           gpu.return
         }",
    );
    let case = Case::new("k", [1; 3], [3, 1, 1])
        .scalar(I32, 4)
        .checked(array(F16, [0.0; 5]), array(F16, [0.0, 0.0, 0.0, 0.0, 3.0]));
    for chip in CHIPS {
        compile(&source, chip, Mode::Device)
            .try_run(&case, 1)
            .unwrap_or_else(|why| panic!("{chip}: {why}"));
    }
}
