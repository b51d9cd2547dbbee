//! One small kernel for each intrinsic, with its value in each thread.

use std::fmt::Write;

use wavelift_runtime::{Array, Case, Element, Simulator};
use wavelift_target::{Chip, Encoding, Feature};

use crate::{CHIPS, build};

const THREADS: u32 = 128;
/// What a lane keeps if it has no source.
const OLD: u32 = 999;

/// Instructions that make `%r` of the thread's id `%t`, which `%f` has as a float, and of `%own`,
/// its dword of `%data`. That holds `%t`. `@.` stands for `@llvm.amdgcn.`.
struct Row {
    body: String,
    value: Box<dyn Fn(u32) -> u32>,
}

fn row(body: impl Into<String>, value: impl Fn(u32) -> u32 + 'static) -> Row {
    Row { body: body.into(), value: Box::new(value) }
}

fn dpp(chip: &Chip) -> Vec<Row> {
    let control = |code: u32, source: Box<dyn Fn(u32) -> Option<u32>>| {
        row(
            format!(
                "%r = call i32 @.update.dpp.i32(i32 {OLD}, i32 %t, i32 {code}, i32 15, i32 15, i1 0)"
            ),
            move |t| source(t).unwrap_or(OLD),
        )
    };
    let mut rows = vec![
        control(0b01_00_11_10, Box::new(|t| Some(t ^ 2))),
        control(0x140, Box::new(|t| Some(t / 16 * 16 + 15 - t % 16))),
        control(0x141, Box::new(|t| Some(t / 8 * 8 + 7 - t % 8))),
    ];
    for n in [1, 6, 15] {
        rows.extend([
            control(0x100 + n, Box::new(move |t| (t % 16 + n < 16).then_some(t + n))),
            control(0x110 + n, Box::new(move |t| (t % 16 >= n).then(|| t - n))),
            control(0x120 + n, Box::new(move |t| Some(t / 16 * 16 + (t + 16 - n) % 16))),
        ]);
    }
    if chip.has(Feature::DppBroadcast) {
        rows.extend([
            control(0x130, Box::new(|t| (t % 64 < 63).then_some(t + 1))),
            control(0x134, Box::new(|t| Some(t / 64 * 64 + (t + 1) % 64))),
            control(0x138, Box::new(|t| (t % 64 > 0).then(|| t - 1))),
            control(0x13c, Box::new(|t| Some(t / 64 * 64 + (t + 63) % 64))),
            control(0x142, Box::new(|t| (t % 64 >= 16).then(|| t / 16 * 16 - 1))),
            control(0x143, Box::new(|t| (t % 64 >= 32).then_some(t / 64 * 64 + 31))),
        ]);
    } else {
        rows.extend([
            control(0x155, Box::new(|t| Some(t / 16 * 16 + 5))),
            control(0x16b, Box::new(|t| Some(t ^ 11))),
            row("%r = call i32 @.mov.dpp8.i32(i32 %t, i32 342391)", |t| t ^ 7),
        ]);
    }
    rows
}

fn lanes(chip: &Chip) -> Vec<Row> {
    let wave = chip.wave_size.lanes();
    let swizzle = |pattern: u32| format!("%r = call i32 @.ds.swizzle(i32 %t, i32 {pattern})");
    let mut rows = vec![
        row(swizzle(0x801b), |t| t ^ 3),
        row(swizzle(0b00101_00010_11100), |t| (t & !3 | 2) ^ 5),
        row(swizzle(0xc000 | 3 << 5), |t| t / 32 * 32 + (t + 3) % 32),
        row(swizzle(0xe000), |t| t / 32 * 32 + (t.reverse_bits() >> 27)),
        row(
            "%a = shl i32 %t, 2; %b = add i32 %a, 12; %r = call i32 @.ds.permute(i32 %b, i32 %t)",
            move |t| t / wave * wave + (t + wave - 3) % wave,
        ),
        row("%r = call i32 @.writelane.i32(i32 777, i32 5, i32 %t)", move |t| {
            if t % wave == 5 { 777 } else { t }
        }),
    ];
    if chip.has(Feature::PermLane16) {
        let reversed = "(i32 %t, i32 %t, i32 u0x89abcdef, i32 u0x01234567, i1 0, i1 0)";
        rows.push(row(format!("%r = call i32 @.permlane16.i32{reversed}"), |t| t ^ 15));
        rows.push(row(format!("%r = call i32 @.permlanex16.i32{reversed}"), |t| t ^ 31));
    }
    if chip.has(Feature::WorkgroupIdsInTtmp) {
        rows.push(row("%r = call i32 @.wave.id()", move |t| t / wave));
    }
    rows
}

fn arithmetic() -> Vec<Row> {
    let float = |body: &str, value: fn(f32) -> f32| {
        row(format!("{body}; %r = bitcast float %x to i32"), move |t| value(t as f32).to_bits())
    };
    vec![
        row("%r = call i32 @.perm(i32 %t, i32 u0x80000000, i32 u0x040c0903)", |t| t << 24 | 0xff80),
        row("%r = call i32 @llvm.bitreverse(i32 %t)", u32::reverse_bits),
        // Halves are one apart from 1024 on.
        row(
            "%a = fadd float %f, 1024.75; %x = call <2 x half> @.cvt.pkrtz(float %a, float -1.0);
             %r = bitcast <2 x half> %x to i32",
            |t| 0xbc00_6400 + t,
        ),
        row("%r = call i32 @.frexp.exp.i32.f32(float %f)", |t| 32 - t.leading_zeros()),
        float("%x = call float @.fmed3.f32(float 90.0, float %f, float 7.0)", |f| {
            f.clamp(7.0, 90.0)
        }),
        float("%a = fmul float %f, -0.125; %x = call float @.fract.f32(float %a)", |f| {
            -f / 8.0 - (-f / 8.0).floor()
        }),
        float("%a = fmul float %f, 0.5; %x = call float @.cos.f32(float %a)", |f| {
            1.0 - f % 2.0 * 2.0
        }),
    ]
}

fn memory(chip: &Chip) -> Vec<Row> {
    let atomic = |op: &str| {
        format!(
            r#"%old = atomicrmw {op} ptr addrspace(1) %own, i32 70 syncscope("agent") monotonic,
               !amdgpu.no.remote.memory !{{}}; %r = load volatile i32, ptr addrspace(1) %own"#
        )
    };
    let flags = if chip.encoding == Encoding::Gfx9 { 0x2_7000 } else { 0x3102_7000 };
    vec![
        row(atomic("uinc_wrap"), |t| if t >= 70 { 0 } else { t + 1 }),
        row(atomic("udec_wrap"), |t| if t == 0 || t > 70 { 70 } else { t - 1 }),
        row(atomic("sub"), |t| t.wrapping_sub(70)),
        row(atomic("usub_sat"), |t| t.saturating_sub(70)),
        row(atomic("usub_cond"), |t| t.checked_sub(70).unwrap_or(t)),
        // The scalar offset is not held against the 400 bytes.
        row(
            format!(
                "%b = call ptr addrspace(8) @.make.buffer.rsrc(ptr addrspace(1) %data, i16 0, i64 400, i32 {flags});
                 %at = shl i32 %t, 2; %r = call i32 @.raw.ptr.buffer.load.i32(ptr addrspace(8) %b, i32 %at, i32 100, i32 0)"
            ),
            |t| if t < 100 { t + 25 } else { 0 },
        ),
        // One instruction reaches all three memories.
        row(
            "%cell = alloca i32, addrspace(5); %l = getelementptr i32, ptr addrspace(3) @lds, i32 %t;
             %p = addrspacecast ptr addrspace(5) %cell to ptr; %s = addrspacecast ptr addrspace(3) %l to ptr;
             %g = addrspacecast ptr addrspace(1) %own to ptr; %odd = trunc i32 %t to i1;
             %late = icmp ugt i32 %t, 20; %q = select i1 %odd, ptr %p, ptr %s; %any = select i1 %late, ptr %q, ptr %g;
             store volatile i32 %t, ptr %any; %back = load volatile i32, ptr %any;
             %shared = call i1 @.is.shared(ptr %any); %private = call i1 @.is.private(ptr %any);
             %a = select i1 %shared, i32 1000, i32 0; %b = select i1 %private, i32 2000, i32 %a; %r = add i32 %b, %back",
            |t| t + if t > 20 { 1000 + t % 2 * 1000 } else { 0 },
        ),
    ]
}

fn clocks() -> [Row; 2] {
    ["readcyclecounter", "readsteadycounter"].map(|clock| {
        let body = format!(
            "%a = call i64 @llvm.{clock}(); call void @.s.sleep(i32 1); %b = call i64 @llvm.{clock}();
             %is_later = icmp ugt i64 %b, %a; %r = zext i1 %is_later to i32"
        );
        row(body, |_| 1)
    })
}

fn module(rows: &[Row]) -> String {
    let mut text = String::from("@lds = internal addrspace(3) global [128 x i32] poison\n");
    for (n, Row { body, .. }) in rows.iter().enumerate() {
        let body = body.replace(';', "\n").replace("@.", "@llvm.amdgcn.");
        writeln!(
            text,
            "define amdgpu_kernel void @k{n}(ptr addrspace(1) %data, ptr addrspace(1) %out) {{
               %t = call i32 @llvm.amdgcn.workitem.id.x()
               %f = uitofp i32 %t to float
               %own = getelementptr i32, ptr addrspace(1) %data, i32 %t
               %place = getelementptr i32, ptr addrspace(1) %out, i32 %t
               {body}
               store i32 %r, ptr addrspace(1) %place
               ret void
             }}"
        )
        .unwrap();
    }
    text
}

fn array(value: &dyn Fn(u32) -> u32) -> Array {
    Array::from_bits(Element::U32, (0..THREADS).map(|t| value(t).into()))
}

#[test]
fn each_intrinsic_gives_its_value() {
    let mut failures = String::new();
    for name in CHIPS {
        let chip = Chip::by_name(name).unwrap();
        let groups = [dpp(chip), lanes(chip), arithmetic(), memory(chip), clocks().into()];
        let rows: Vec<_> = groups.into_iter().flatten().collect();
        let Some(object) = build(&module(&rows), name, "-O2") else { return };
        for (n, Row { body, value }) in rows.iter().enumerate() {
            let case = Case::new(&format!("k{n}"), [1; 3], [THREADS, 1, 1]);
            let case = case.buffer(array(&|t| t)).checked(array(&|_| 0xa5a5), array(value));
            match case.run(&mut Simulator::new(), &object) {
                Ok(verdict) if verdict.passed() => {}
                Ok(verdict) => writeln!(failures, "{name}: {body}\n{verdict}").unwrap(),
                Err(error) => writeln!(failures, "{name}: {body}\n{error}").unwrap(),
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn the_halves_of_a_wave_of_64_change_places() {
    let rows = [row("%r = call i32 @.permlane64.i32(i32 %t)", |t| t ^ 32)];
    let wide = module(&rows).replace("%out) {", r#"%out) "target-features"="+wavefrontsize64" {"#);
    for chip in ["gfx1100", "gfx1201"] {
        let Some(object) = build(&wide, chip, "-O2") else { return };
        let case = Case::new("k0", [1; 3], [THREADS, 1, 1]).buffer(array(&|t| t));
        let verdict =
            case.checked(array(&|_| 0), array(&rows[0].value)).run(&mut Simulator::new(), &object);
        assert!(verdict.as_ref().unwrap().passed(), "{verdict:?}");
    }
}
