//! Copies into LDS and their waits, transposing loads, swaps of rows and `s_setreg`: our code and
//! `llc`'s, against values from the host.

use wavelift::{assemble, disassemble};
use wavelift_isa::Op;
use wavelift_runtime::{Array, Case, Element};
use wavelift_target::Chip;

use crate::support::{CHIPS, Mode, Program, built_by_llc, compile, lanes, module, try_compile};

const INPUT_WORDS: u32 = 512;

fn words(values: impl IntoIterator<Item = u32>) -> Array {
    Array::from_bits(Element::I32, values.into_iter().map(u64::from))
}

/// A word of the input. Its bytes differ, and some have their high bit set.
fn input(index: u32) -> u32 {
    (index + 1).wrapping_mul(0x9e37_79b9)
}

fn case(threads: u32, expected: Vec<u32>) -> Case {
    Case::new("k", [1; 3], [threads, 1, 1])
        .buffer(words((0..INPUT_WORDS).map(input)))
        .checked(words(expected.iter().map(|_| 0)), words(expected))
}

/// A kernel of LLVM IR whose thread `%t` stores the `ty` that `body` leaves in `%result`.
fn kernel(ty: &str, body: &str) -> String {
    format!(
        "@tile = addrspace(3) global [4096 x i8] poison, align 16
         define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
         entry:
           %t = call i32 @llvm.amdgcn.workitem.id.x()
           %own = getelementptr i32, ptr addrspace(1) %in, i32 %t
           {body}
           %to = getelementptr {ty}, ptr addrspace(1) %out, i32 %t
           store {ty} %result, ptr addrspace(1) %to
           ret void
         }}
         !0 = distinct !{{!0}}
         !1 = distinct !{{!1, !0}}
         !2 = distinct !{{!2, !0}}
         !11 = !{{!1}}
         !12 = !{{!2}}"
    )
}

#[track_caller]
fn ours_is_right(source: &str, chip: &str, case: &Case) -> Program {
    let program = compile(source, chip, Mode::Device);
    assert_eq!(wavelift::check(&program.0).unwrap(), [], "on {chip}: {source}");
    assert_eq!(program.try_run(case, 1).err(), None, "on {chip}: {source}");
    program
}

#[track_caller]
fn both_are_right(source: &str, chip: &str, case: &Case) -> Program {
    if let Some(theirs) = built_by_llc(source, chip) {
        wavelift::check(&theirs.0).unwrap();
        assert_eq!(theirs.try_run(case, 1).err(), None, "LLVM's, on {chip}: {source}");
    }
    ours_is_right(source, chip, case)
}

/// The counts of vector accesses that the waits leave, in the order of the code.
fn counts(program: &Program) -> Vec<u32> {
    let count = |line: &String| line.split_once("vmcnt(")?.1.split_once(')')?.0.parse().ok();
    program.lines().iter().filter_map(count).collect()
}

/// The last dword that a copy of so many bytes from word `first` on leaves for a lane.
fn last_dword(first: u32, bytes: u32) -> u32 {
    input(first + (bytes - 1) / 4) & u32::MAX >> (32 - 8 * bytes.min(4))
}

#[test]
fn each_size_of_copy_from_global_memory_and_from_a_buffer() {
    for (chip, bytes) in ["gfx900", "gfx90a", "gfx942", "gfx950", "gfx1030"]
        .into_iter()
        .flat_map(|chip| [1, 2, 4, 12, 16].map(|bytes| (chip, bytes)))
    {
        let (threads, pitch) = (lanes(chip), if bytes > 4 { 16 } else { 4 });
        let global = format!(
            "%from = getelementptr i8, ptr addrspace(1) %in, i32 %offset
             call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) @tile, i32 {bytes}, i32 32, i32 0)"
        );
        // The last quarter of the lanes is beyond its end.
        let buffer = format!(
            "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 {}, i32 {})
             call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) @tile, i32 {bytes}, i32 %offset, i32 0, i32 32, i32 0)",
            32 + 12 * threads,
            Chip::by_name(chip).unwrap().buffer_flags(true)
        );
        for (copy, inside) in [(global, threads), (buffer, threads / 4 * 3)] {
            let body = format!(
                "%offset = mul i32 %t, 16
                 {copy}
                 %other = xor i32 %t, 5
                 %at = getelementptr [{pitch} x i8], ptr addrspace(3) @tile, i32 %other, i32 {}
                 %result = load i32, ptr addrspace(3) %at",
                32 + (bytes - 1) / 4 * 4
            );
            let source = kernel("i32", &body);
            if bytes > 4 && chip != "gfx950" {
                let error = try_compile(&source, chip, Mode::Device).err().unwrap();
                assert!(error.contains("load.lds") && error.contains(chip), "{error}");
                continue;
            }
            let copied = |lane| if lane < inside { last_dword(8 + 4 * lane, bytes) } else { 0 };
            both_are_right(
                &source,
                chip,
                &case(threads, (0..threads).map(|t| copied(t ^ 5)).collect()),
            );
        }
    }
}

/// Two copies start, and the sum of what they bring is read in two steps. Each step has its lines
/// before the read, and the metadata of its copy and of its read.
fn two_copies(intrinsic: &str, after_each: &str, steps: [[&str; 3]; 2]) -> String {
    let start = |i: usize| {
        format!(
            "%from{i} = getelementptr i32, ptr addrspace(1) %own, i32 {words}
             %half{i} = getelementptr i32, ptr addrspace(3) @tile, i32 {words}
             call void @llvm.amdgcn.{intrinsic}(ptr addrspace(1) %from{i}, ptr addrspace(3) %half{i}, i32 4, i32 0, i32 0){}
             {after_each}\n",
            steps[i][1],
            words = 64 * i
        )
    };
    let read = |i: usize| {
        format!(
            "{}
             %at{i} = getelementptr i32, ptr addrspace(3) %half{i}, i32 %t
             %x{i} = load i32, ptr addrspace(3) %at{i}{}
             call void @llvm.amdgcn.sched.barrier(i32 0)\n",
            steps[i][0], steps[i][2]
        )
    };
    kernel("i32", &([start(0), start(1), read(0), read(1)].concat() + "%result = add i32 %x0, %x1"))
}

fn sums_of_two() -> Case {
    case(64, (0..64).map(|t| input(t).wrapping_add(input(64 + t))).collect())
}

const MARK: &str = "call void @llvm.amdgcn.asyncmark()";

fn await_marks(left: u32) -> String {
    format!("call void @llvm.amdgcn.wait.asyncmark(i16 {left})")
}

#[test]
fn a_read_waits_for_no_later_copy_than_the_input_says() {
    let marked = [await_marks(1), await_marks(0)];
    let counted =
        [0x3f71, 0x3f70].map(|bits| format!("call void @llvm.amdgcn.s.waitcnt(i32 {bits})"));
    let [first, second] = [", !alias.scope !11, !noalias !12", ", !alias.scope !12, !noalias !11"];
    for (source, expected) in [
        (
            two_copies(
                "global.load.async.lds",
                MARK,
                marked.each_ref().map(|it| [it.as_str(), "", ""]),
            ),
            &[1, 0][..],
        ),
        (
            two_copies(
                "global.load.async.lds",
                "",
                counted.each_ref().map(|it| [it.as_str(), "", ""]),
            ),
            &[1, 0],
        ),
        (two_copies("global.load.lds", "", [["", first, first], ["", second, second]]), &[1, 0]),
        // Nothing tells the halves apart.
        (two_copies("global.load.lds", "", [[""; 3]; 2]), &[0]),
    ] {
        for chip in ["gfx90a", "gfx950"] {
            assert_eq!(counts(&ours_is_right(&source, chip, &sums_of_two())), expected, "{source}");
        }
    }
}

#[test]
fn a_copy_stays_in_flight_round_a_loop() {
    let copy = |from: &str, to: &str| {
        format!(
            "call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) {from}, ptr addrspace(3) {to}, i32 4, i32 0, i32 0)\n{MARK}"
        )
    };
    let body = format!(
        "{}
           br label %loop
         loop:
           %i = phi i32 [0, %entry], [%next, %loop]
           %sum = phi i32 [0, %entry], [%result, %loop]
           %next = add i32 %i, 1
           %from = getelementptr [64 x i32], ptr addrspace(1) %own, i32 %next
           %read = and i32 %i, 1
           %filled = and i32 %next, 1
           %half = getelementptr [64 x i32], ptr addrspace(3) @tile, i32 %filled
           {}
           {}
           %at = getelementptr [64 x i32], ptr addrspace(3) @tile, i32 %read, i32 %t
           %x = load i32, ptr addrspace(3) %at
           %result = add i32 %sum, %x
           %is_done = icmp eq i32 %next, 7
           br i1 %is_done, label %end, label %loop, !llvm.loop !20
         end:
           {}",
        copy("%own", "@tile"),
        copy("%from", "%half"),
        await_marks(1),
        await_marks(0)
    );
    let source = kernel("i32", &body)
        + "\n!20 = distinct !{!20, !21}\n!21 = !{!\"llvm.loop.unroll.disable\"}";
    let sum = |t: u32| (0..7).map(|i| input(64 * i + t)).fold(0, u32::wrapping_add);
    assert_eq!(
        counts(&ours_is_right(&source, "gfx942", &case(64, (0..64).map(sum).collect()))),
        [1, 0]
    );
}

#[test]
fn an_early_read_is_caught() {
    let marked = [await_marks(1), await_marks(0)];
    let source = two_copies(
        "global.load.async.lds",
        MARK,
        marked.each_ref().map(|it| [it.as_str(), "", ""]),
    );
    let text = disassemble(&compile(&source, "gfx950", Mode::Device).0).unwrap();
    for (right, lax, rule) in
        [("vmcnt(1)", "vmcnt(2)", "early-read"), ("vmcnt(0)", "vmcnt(1)", "unawaited-copy")]
    {
        let assembled = assemble(&text.replace(right, lax), "gfx950".parse().unwrap()).unwrap();
        let program = Program(assembled.code_object().to_vec());
        let fault = program.try_run(&sums_of_two(), 1).err().unwrap();
        assert!(fault.contains("is sure to have landed"), "{fault}");
        let findings = format!("{:?}", wavelift::check(&program.0));
        assert!(findings.contains(rule), "{findings}");
    }
}

fn gather(moved: &str, pitch: u32, lanes: u32, options: &str) -> String {
    let (from, tile) =
        ("memref<512xi32, #amdgpu.address_space<fat_raw_buffer>>", "memref<512xi32, 3>");
    module(&format!(
        "gpu.func @k(%in: memref<512xi32>, %out: memref<128xi32>) workgroup(%tile: {tile}) kernel {{
           %t = gpu.thread_id x
           %stride = arith.constant 256 : i14
           %buffer = amdgpu.fat_raw_buffer_cast %in {options} : memref<512xi32> to {from}
           %row = affine.apply affine_map<(t) -> ((127 - t) * 4)>(%t)
           %first = affine.apply affine_map<(t) -> ((t floordiv {lanes}) * {lanes} * {pitch})>(%t)
           amdgpu.gather_to_lds %buffer[%row], %tile[%first] : {moved}, {from}, {tile}
           amdgpu.lds_barrier
           %at = affine.apply affine_map<(t) -> (((t + 70) mod 128) * {pitch} + {pitch} - 1)>(%t)
           %x = memref.load %tile[%at] : {tile}
           memref.store %x, %out[%t] : memref<128xi32>
           gpu.return
         }}"
    ))
}

fn gathered(bytes: u32) -> Case {
    case(128, (0..128).map(|t| last_dword(4 * (127 - (t + 70) % 128), bytes)).collect())
}

#[test]
fn a_gather_is_right_on_every_chip_and_direct_where_it_can_be() {
    for chip in CHIPS {
        for (moved, bytes) in [("i16", 2u32), ("f32", 4), ("vector<4xi32>", 16)] {
            let source = gather(moved, bytes.div_ceil(4), lanes(chip), "");
            let lines = ours_is_right(&source, chip, &gathered(bytes)).lines();
            let is_direct =
                lines.iter().all(|it| !it.starts_with("ds_write") && !it.starts_with("ds_store"));
            assert_eq!(is_direct, Chip::by_name(chip).unwrap().copies_to_lds(bytes), "{chip}");
        }
    }
}

#[test]
fn a_cache_swizzle_reaches_the_descriptor_of_cdna3() {
    let source = gather("f32", 1, 64, "validBytes(%bytes) cacheSwizzleStride(%stride)").replace(
        "%t =",
        "%grid = gpu.grid_dim x  %one = arith.index_cast %grid : index to i64
           %size = arith.constant 2048 : i64  %bytes = arith.muli %one, %size : i64  %t =",
    );
    for (chip, has_it) in [("gfx90a", false), ("gfx942", true), ("gfx950", true)] {
        let lines = ours_is_right(&source, chip, &gathered(4)).lines();
        assert_eq!(lines.iter().any(|line| line.contains("0x41000000")), has_it, "{lines:#?}");
    }
}

#[test]
#[cfg(feature = "opencl")]
fn opencl_refuses_a_gather() {
    use wavelift::opencl::{Compiler, Format};
    let compiled = Compiler::new().compile(&gather("f32", 1, 32, ""), Format::SpirV);
    let error = compiled.err().unwrap().to_string();
    assert!(error.contains("copy") && error.contains("AMD"), "{error}");
}

#[test]
fn a_transposing_load_gives_each_lane_a_column() {
    for (bits, ty, suffix) in
        [(4, "<2 x i32>", "v2i32"), (8, "<2 x i32>", "v2i32"), (16, "<4 x i16>", "v4i16")]
    {
        let body = format!(
            "%from = getelementptr i64, ptr addrspace(1) %in, i32 %t
             %row = load i64, ptr addrspace(1) %from
             %at = getelementptr i64, ptr addrspace(3) @tile, i32 %t
             store i64 %row, ptr addrspace(3) %at
             %result = call {ty} @llvm.amdgcn.ds.read.tr{bits}.b64.{suffix}(ptr addrspace(3) %at)"
        );
        // Each 16 lanes read 32 words: a matrix with 16 columns, in rows.
        let element = |lane: u32, row: u32| {
            let bit = lane / 16 * 1024 + (16 * row + lane % 16) * bits;
            input(bit / 32) >> (bit % 32) & ((1 << bits) - 1)
        };
        let in_word = 32 / bits;
        let word =
            |i: u32| (0..in_word).map(|n| element(i / 2, i % 2 * in_word + n) << (n * bits)).sum();
        both_are_right(&kernel(ty, &body), "gfx950", &case(64, (0..128).map(word).collect()));
    }
}

#[test]
fn a_swap_exchanges_rows_of_two_registers() {
    for distance in [16, 32] {
        let body = format!(
            "%x = load i32, ptr addrspace(1) %own
             %both = call {{i32, i32}} @llvm.amdgcn.permlane{distance}.swap(i32 %t, i32 %x, i1 false, i1 false)
             %first = extractvalue {{i32, i32}} %both, 0
             %second = extractvalue {{i32, i32}} %both, 1
             %low = insertelement <2 x i32> poison, i32 %first, i32 0
             %result = insertelement <2 x i32> %low, i32 %second, i32 1"
        );
        let pair = |t: u32| match t & distance {
            0 => [t, t + distance],
            _ => [input(t - distance), input(t)],
        };
        both_are_right(
            &kernel("<2 x i32>", &body),
            "gfx950",
            &case(64, (0..64).flat_map(pair).collect()),
        );
    }
}

#[test]
fn the_swap_of_mlir_is_right_on_every_chip() {
    let source = module(
        "gpu.func @k(%in: memref<512xi32>, %out: memref<64xi32>) kernel {
           %t = gpu.thread_id x
           %x = memref.load %in[%t] : memref<512xi32>
           %y = amdgpu.permlane_swap %x 16 : i32
           memref.store %y, %out[%t] : memref<64xi32>
           gpu.return
         }",
    );
    for chip in CHIPS {
        let program =
            ours_is_right(&source, chip, &case(64, (0..64).map(|t| input(t ^ 16)).collect()));
        assert_eq!(program.operations().contains(&Op::VPermlane16SwapB32), chip == "gfx950");
    }
}

/// The two lowest bits of the mode register are the rounding of f32, and 1 is upward.
#[test]
fn a_mode_holds_for_what_follows_it() {
    let body = "%x = uitofp i32 %t to float
        %before = fadd float %x, 0x41A0000000000000
        call void @llvm.amdgcn.s.setreg(i32 2049, i32 1)
        %after = fadd float %x, 0x41B0000000000000
        %low = insertelement <2 x float> poison, float %before, i32 0
        %result = insertelement <2 x float> %low, float %after, i32 1";
    let pair = |t: u32| {
        [t as f32 + 134_217_728.0, t.next_multiple_of(32) as f32 + 268_435_456.0].map(f32::to_bits)
    };
    for chip in ["gfx900", "gfx950", "gfx1100", "gfx1200"] {
        ours_is_right(
            &kernel("<2 x float>", body),
            chip,
            &case(64, (0..64).flat_map(pair).collect()),
        );
    }
}
