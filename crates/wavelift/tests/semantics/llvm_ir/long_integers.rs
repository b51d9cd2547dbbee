//! Integers of more than 128 bits, against `lli`.

use super::operations::{Function, Host};
use crate::engine::{Random, report};

/// The widest that is tried, which is two of a thread's slots.
const WHOLE: u32 = 1024;
/// 2^200 + 2^100 + 12345.
const LARGE: &str = "1606938044258990275541962092342430253122431223184289538519097";

/// Keeps all of what `instruction` gives, which is a `ty` of so many bits.
fn keep_all(f: &mut Function, ty: &str, bits: u32, instruction: &str) {
    let result = f.value(instruction);
    let whole = f.value(&format!("bitcast {ty} {result} to i{bits}"));
    let op = if bits == WHOLE { "bitcast" } else { "zext" };
    let whole = f.value(&format!("{op} i{bits} {whole} to i{WHOLE}"));
    let pieces = f.value(&format!("bitcast i{WHOLE} {whole} to <8 x i128>"));
    for piece in 0..bits.div_ceil(128) {
        f.keep(128, &format!("extractelement <8 x i128> {pieces}, i32 {piece} ; {instruction}"));
    }
}

fn operations(bits: u32) -> Function {
    let (mut f, ty) = (Function::new("i128", 128, 1), format!("i{bits}"));
    let [a, b] = [0, 1].map(|number| {
        let slot = f.slot(number);
        let whole = f.value(&format!("load i{WHOLE}, ptr {slot}, align 16"));
        f.value(&format!("trunc i{WHOLE} {whole} to {ty}"))
    });
    let word = f.value("trunc i128 %z to i32");
    let count = f.value(&format!("urem i32 {word}, {bits}"));
    let count = f.value(&format!("zext i32 {count} to {ty}"));
    let is_odd = f.value(&format!("trunc i32 {word} to i1"));
    let either = f.value(&format!("select i1 {is_odd}, {ty} {a}, {ty} {b}"));
    let bit = f.value(&format!("shl {ty} 1, {count}"));
    let nearly = f.value(&format!("or {ty} {a}, {bit}"));

    let mut own = vec![format!("freeze {ty} {either}"), format!("or disjoint {ty} 6, 9")];
    for op in ["and", "or", "xor"] {
        let large = if bits > 201 { LARGE } else { "18446744073709551616" };
        let others = [&b, "-4294967296", "255", large, &format!("-{large}")].map(str::to_owned);
        own.extend(others.map(|other| format!("{op} {ty} {a}, {other}")));
    }
    for op in ["shl", "lshr", "ashr"] {
        own.extend([0, 1, 32, 77, 128, bits - 1].map(|by| format!("{op} {ty} {a}, {by}")));
        own.push(format!("{op} {ty} {a}, {count}"));
    }
    for narrow in [1, 8, 32, 45, 64, 96, 128] {
        let part = f.value(&format!("trunc {ty} {a} to i{narrow}"));
        own.extend(["zext", "sext"].map(|op| format!("{op} i{narrow} {part} to {ty}")));
    }
    own.iter().for_each(|instruction| keep_all(&mut f, &ty, bits, instruction));
    keep_all(&mut f, "i1024", WHOLE, &format!("sext {ty} {a} to i{WHOLE}"));
    for (predicate, other) in [("eq", &either), ("ne", &either), ("eq", &nearly)] {
        f.keep(1, &format!("icmp {predicate} {ty} {a}, {other}"));
    }

    let pair = format!("<2 x {ty}>");
    let first = f.value(&format!("insertelement {pair} poison, {ty} {a}, i32 0"));
    let both = f.value(&format!("insertelement {pair} {first}, {ty} {b}, i32 1"));
    keep_all(&mut f, &ty, bits, &format!("extractelement {pair} {both}, i1 {is_odd}"));
    keep_all(&mut f, &pair, 2 * bits, &format!("lshr {pair} {both}, <{ty} 3, {ty} 100>"));
    if bits.is_multiple_of(8) {
        // The bytes round it must stay.
        let slot = f.slot(0);
        let inside = f.value(&format!("getelementptr i8, ptr {slot}, i32 3"));
        f.text += &format!("store {ty} {b}, ptr {inside}, align 1\n");
        keep_all(&mut f, "i1024", WHOLE, &format!("load i{WHOLE}, ptr {slot}, align 16"));
    }
    f
}

#[test]
fn their_bits_move_as_on_the_host() {
    let Some(host) = Host::find() else { return };
    let any = |random: &mut Random| u128::from(random.bits()) << 64 | u128::from(random.bits());
    let widths = [129, 160, 200, 256, 333, 512].into_iter().enumerate();
    let failures = widths.flat_map(|(turn, bits)| operations(bits).failures(&host, turn, any));
    report(&failures.collect::<Vec<_>>());
}

#[test]
fn a_table_holds_them() {
    let source = format!(
        "@table = addrspace(4) constant [2 x i256] [i256 {LARGE}, i256 -2]
         define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
           %both = load [2 x i256], ptr addrspace(4) @table
           store [2 x i256] %both, ptr addrspace(1) %out
           ret void
         }}"
    );
    let stored = super::run(&source, "k", &wavelift_target::Chip::all()[0], &[0; 64]).unwrap();
    let halves = [(1 << 100) + 12345, 1 << (200 - 128), u128::MAX - 1, u128::MAX];
    assert_eq!(stored, halves.map(u128::to_le_bytes).concat());
}
