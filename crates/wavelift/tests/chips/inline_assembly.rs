//! Inline assembly gets its operands, and the waits and nops that its neighbours call for.

use wavelift::{Compiler, Device, Launch};

use crate::support::{lanes, on_every_chip};

/// `%x` is loaded just before the assembly, and `%r` stored just after it.
fn assert_gives(chip: &str, body: &str, expected: impl Fn(&[u32], usize) -> u32) {
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %words, i32 %n) {{
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %words, i32 %t
  %x = load i32, ptr addrspace(1) %at
  {body}
  store i32 %r, ptr addrspace(1) %at
  ret void
}}"
    );
    let compiled = Compiler::new(chip.parse().unwrap()).compile(&source);
    let compiled = compiled.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(wavelift::check(compiled.code_object()).unwrap(), [], "{body}");
    let before: Vec<u32> = (1..=lanes(chip)).map(|it| it.wrapping_mul(0x9e37_79b9)).collect();
    let mut words = before.clone();
    let launch = Launch::new("k", [1; 3], [lanes(chip), 1, 1]).buffer(&mut words).scalar(5);
    let outcome = launch.run(compiled.code_object(), Device::Simulator(chip.parse().unwrap()));
    outcome.unwrap_or_else(|error| panic!("{body}: {error}"));
    assert!((0..words.len()).all(|lane| words[lane] == expected(&before, lane)), "{body}");
}

fn check(chip: &str) {
    let tied = r#"%r = call i32 asm "v_xor_b32 $0, $2, $0\0A v_lshlrev_b32 $0, $3, $0", "=v,0,s,i"(i32 %x, i32 %n, i32 3)"#;
    assert_gives(chip, tied, |x, lane| (x[lane] ^ 5) << 3);

    let two_results = r#"%p = call {i32, i32} asm "v_not_b32 v7, $2\0A v_and_b32 $0, 0xff00, v7\0A v_bfrev_b32 $1, $2", "=&v,=v,v,~{v7}"(i32 %x)
  %a = extractvalue {i32, i32} %p, 0
  %b = extractvalue {i32, i32} %p, 1
  %r = sub i32 %b, %a"#;
    assert_gives(chip, two_results, |x, lane| {
        x[lane].reverse_bits().wrapping_sub(!x[lane] & 0xff00)
    });

    let scalar = r#"%s = call i32 asm "s_cmp_lt_u32 $1, 9\0A s_mov_b32 $0, 40\0A s_cselect_b32 $0, $0, 2", "=&s,s,~{scc}"(i32 %n)
  %r = xor i32 %x, %s"#;
    assert_gives(chip, scalar, |x, lane| x[lane] ^ 40);

    // Nothing here pauses between a write and the DPP or the scalar that reads it.
    let across_lanes = r#"%y = xor i32 %x, %n
  %z = call i32 asm sideeffect "v_mov_b32_dpp $0, $1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf", "=v,v"(i32 %y)
  %s = call i32 asm sideeffect "v_readfirstlane_b32 $0, $1", "=s,v"(i32 %z)
  %r = sub i32 %z, %s"#;
    assert_gives(chip, across_lanes, |x, lane| (x[lane ^ 1] ^ 5).wrapping_sub(x[1] ^ 5));

    // Nor does anything wait for the load.
    let name = if chip.len() > 6 && chip != "gfx1030" { "b32" } else { "dword" };
    let load = format!(
        r#"%y = call i32 asm sideeffect "global_load_{name} $0, $1, off", "=v,v,~{{memory}}"(ptr addrspace(1) %at)
  %r = mul i32 %y, %x"#
    );
    assert_gives(chip, &load, |x, lane| x[lane].wrapping_mul(x[lane]));

    let wide = r#"%w = zext i32 %x to i64
  %v = call i64 asm "v_lshlrev_b64 $0, 20, $1", "={v[10:11]},v"(i64 %w)
  %h = lshr i64 %v, 24
  %r = trunc i64 %h to i32"#;
    assert_gives(chip, wide, |x, lane| x[lane] >> 4);
}
on_every_chip!(check);
