//! A kernel for every instruction that converts narrow floats, and for every dot product.

use wavelift_isa::Op;
use wavelift_target::MatrixElement::*;
use wavelift_target::{Chip, Dot, Recode, Way};

use crate::products::{load, module_of, shaped};

/// Where a thread's row has each operand, after 32 dwords of values.
pub const SEED: u32 = 32;
pub const SCALE: u32 = 33;
pub const OLD: u32 = 34;
pub const ROW: u32 = 36;

pub fn recodes(chip: &str) -> Vec<Recode> {
    let chip = Chip::by_name(chip).unwrap();
    Op::ALL.iter().filter(|op| op.exists_on(chip)).filter_map(|op| op.recode(chip)).collect()
}

/// Whether it writes one half of its result, and keeps the other.
pub fn writes_half(recode: Recode) -> bool {
    !recode.narrows() && (recode.count, recode.wide) == (1, F16)
}

/// The loads of its operands, the operation for each field, and the length and element of the result.
type Spelling = (String, Vec<String>, (u32, wavelift_target::MatrixElement));

fn in_rocdl(recode: Recode) -> Spelling {
    let (operands, [read, written]) = (recode.value_operands() as u32, recode.dwords());
    let (count, element) = if recode.narrows() {
        (u32::from(recode.count) / operands, recode.wide)
    } else {
        (read, I32)
    };
    let result = match recode.way {
        Way::Widen => (u32::from(recode.count) << u8::from(writes_half(recode)), recode.wide),
        _ if recode.is_scaled && recode.fields() == 2 => (2, I16),
        _ => (written, I32),
    };
    let mut loads: String =
        (0..operands).map(|n| load(&format!("v{n}"), ROW, 16 * n, count, element)).collect();
    let has_old = recode.inserts() || writes_half(recode);
    loads.extend(has_old.then(|| load("vold", ROW, OLD, result.0, result.1)));
    let call = |field: u32| {
        let own = match recode.fields() {
            1 => String::new(),
            2 => format!("[{}]", field == 1),
            _ => format!("[{field}]"),
        };
        let [source, target] = if recode.narrows() {
            [String::new(), own]
        } else {
            [own, format!("[{}]", field % 2 == 1)]
        };
        let others = [
            (operands == 2, ", %v1"),
            (recode.way == Way::Stochastic, ", %vseed"),
            (recode.is_scaled, ", %vscale"),
        ];
        let mut text = format!("rocdl.{} %v0{source}", recode.intrinsic());
        text.extend(others.iter().filter(|it| it.0).map(|it| it.1));
        text.extend(has_old.then(|| format!(" -> %vold{target}")));
        format!("{text} : {}", shaped(result.0, result.1))
    };
    (loads, (0..recode.fields()).map(call).collect(), result)
}

fn in_amdgpu(recode: Recode) -> Spelling {
    let (narrow, wide) =
        ((32 / recode.narrow.bits(), Narrow(recode.narrow)), (recode.count.into(), recode.wide));
    let [packed, floats] = [narrow, wide].map(|(count, element)| shaped(count, element));
    let mut loads = load("vold", ROW, if recode.narrows() { OLD } else { 0 }, narrow.0, narrow.1);
    if recode.narrows() {
        loads += &load("v0", ROW, 0, 1, recode.wide);
        loads += &match recode.wide {
            F32 => {
                load("v1", ROW, 16, 1, F32)
                    + "%vpair = vector.from_elements %v0, %v1 : vector<2xf32>\n"
            }
            half => load("vpair", ROW, 0, 2, half),
        };
    }
    let call = |n| match (recode.way, recode.is_scaled) {
        (Way::Widen, false) => format!("amdgpu.ext_packed_fp8 %vold[{n}] : {packed} to {floats}"),
        (Way::Widen, true) => {
            format!("amdgpu.scaled_ext_packed %vold[{n}], %vscale : {packed} to {floats}")
        }
        (Way::Nearest, false) => format!(
            "amdgpu.packed_trunc_2xfp8 %v0, %v1 into %vold[word {n}] : f32 to {packed} into {packed}"
        ),
        (Way::Nearest, true) => format!(
            "amdgpu.packed_scaled_trunc %vpair into %vold[{n}], %vscale : {floats} to {packed} into {packed}"
        ),
        (Way::Stochastic, _) => format!(
            "amdgpu.packed_stoch_round_fp8 %v0 + %vseed into %vold[{n}] : f32 to {packed} into {packed}"
        ),
    };
    (loads, (0..recode.fields()).map(call).collect(), if recode.narrows() { narrow } else { wide })
}

/// Kernel `kN` does conversion N on each of its fields. The results are wide floats, or dwords.
pub fn recode_module(recodes: &[Recode], uses_amdgpu: bool) -> String {
    module_of(recodes.iter().enumerate().map(|(n, &recode)| {
        let (mut body, calls, (count, element)) =
            if uses_amdgpu { in_amdgpu(recode) } else { in_rocdl(recode) };
        let stored = if recode.narrows() { I32 } else { recode.wide };
        let length = count * element.bits() / stored.bits();
        let (results, row) = (
            format!("memref<64x{}x{length}x{stored}>", calls.len()),
            format!("vector<{length}x{stored}>"),
        );
        let (ty, vector) = (shaped(count, element), format!("vector<{count}x{element}>"));
        for (field, call) in calls.iter().enumerate() {
            body += &format!(
                "%r{field} = {call}
                 %all{field} = vector.broadcast %r{field} : {ty} to {vector}
                 %row{field} = vector.bitcast %all{field} : {vector} to {row}
                 %c{field} = arith.constant {field} : index
                 vector.store %row{field}, %rs[%i, %c{field}, %c0] : {results}, {row}\n"
            );
        }
        let common = load("vseed", ROW, SEED, 1, I32) + &load("vscale", ROW, SCALE, 1, F32);
        format!(
            "    gpu.func @k{n}(%vs: memref<64x{ROW}xi32>, %rs: {results}) kernel {{
               %i = gpu.thread_id x
               {common}{body}gpu.return
             }}\n"
        )
    }))
}

/// Every dot product, with each of its options.
pub fn dots() -> Vec<Dot> {
    let names = "fdot2 fdot2.f32.bf16 fdot2.f16.f16 fdot2.bf16.bf16 sdot2 udot2 sdot4 udot4 sdot8 udot8 \
        dot4.f32.fp8.fp8 dot4.f32.fp8.bf8 dot4.f32.bf8.fp8 dot4.f32.bf8.bf8";
    let mut all: Vec<Dot> = names.split(' ').map(|name| Dot::by_intrinsic(name).unwrap()).collect();
    for (name, unsigned) in [("sudot4", [true, false, false]), ("sudot8", [false, true, false])] {
        all.push(Dot { unsigned, ..Dot::by_intrinsic(name).unwrap() });
    }
    let clamped = all.iter().filter(|dot| dot.can_clamp()).map(|&dot| Dot { clamps: true, ..dot });
    [clamped.collect(), all].concat()
}

/// Kernel `kN` adds the products of its first and third dwords with its second, by dot product N.
pub fn dot_module(dots: &[Dot], uses_amdgpu: bool) -> String {
    module_of(dots.iter().enumerate().map(|(n, dot)| {
        let name = dot.intrinsic();
        let [a, b] = dot
            .factors
            .map(|it| if uses_amdgpu || it.bits() == 16 { (dot.length(), it) } else { (1, I32) });
        let (types, sum) =
            ([a, b].map(|(count, element)| shaped(count, element)).join(", "), dot.sum);
        let has_signs = name.starts_with("su");
        let options = match uses_amdgpu {
            true => [
                (dot.unsigned[0], "unsignedA"),
                (dot.unsigned[1], "unsignedB"),
                (dot.clamps, "clamp"),
            ],
            false => [
                (has_signs && !dot.unsigned[0], "signA = true"),
                (has_signs && !dot.unsigned[1], "signB = true"),
                (dot.clamps, "clamp = true"),
            ],
        };
        let options = Vec::from_iter(options.iter().filter(|it| it.0).map(|it| it.1)).join(", ");
        let call = |x: &str, z: &str| match uses_amdgpu {
            true => format!("amdgpu.dot {x} * %v1 + {z} {{{options}}} : {types}, {sum}"),
            false => {
                format!("rocdl.{name} {x}, %v1, {z} {{{options}}} : ({types}, {sum}) -> {sum}")
            }
        };
        let loads = [(0, a), (1, b), (2, a)]
            .map(|(n, it)| load(&format!("v{n}"), 3, n, it.0, it.1))
            .concat();
        format!(
            "    gpu.func @k{n}(%vs: memref<64x3xi32>, %cs: memref<64x{sum}>) kernel {{
               %i = gpu.thread_id x
               {loads}
               %c = memref.load %cs[%i] : memref<64x{sum}>
               %once = {}
               %twice = {}
               memref.store %twice, %cs[%i] : memref<64x{sum}>
               gpu.return
             }}\n",
            call("%v0", "%c"),
            call("%v2", "%once"),
        )
    }))
}
