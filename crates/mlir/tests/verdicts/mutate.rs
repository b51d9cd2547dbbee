//! Changes the types and attributes of a file, and leaves its operations and values alone.

use std::ops::Range;

use wavelift_testkit::Random;

use crate::text::{entries, items, tokens};

const SCALARS: &str = "i1 i8 i16 i32 i64 index f16 bf16 f32 f64 i32 f32 i4 si32 ui8 f8E4M3FN";

#[rustfmt::skip]
const TYPES: &[&str] = &[
    "vector<f32>", "vector<1xf32>", "vector<4xi1>", "vector<4xi32>", "vector<2x2xf32>", "vector<4xindex>",
    "memref<f32>", "memref<4xf32>", "memref<*xf32>", "tensor<4xf32>", "!llvm.ptr", "!llvm.ptr<1>", "!llvm.ptr<3>",
    "!llvm.ptr<8>", "vector<4x!llvm.ptr>", "!llvm.struct<(i32, i1)>", "!llvm.array<2 x f32>",
];

#[rustfmt::skip]
const SPACES: &[&str] = &[
    "1", "3", "5", "7", "#gpu.address_space<global>", "#gpu.address_space<workgroup>",
    "#gpu.address_space<private>", "#amdgpu.address_space<fat_raw_buffer>",
];

#[rustfmt::skip]
const NUMBERS: &[&str] = &["0", "1", "2", "3", "4", "8", "16", "32", "64", "-1", "-2", "?", "?", "-9223372036854775808"];

/// A word may become another of its line.
const ENUMS: &str = "true false unit 1
    add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf
    addf addi andi assign maximumf maxnumf maxs maxu mins minu mulf muli ori xori
    xchg add sub _and nand _or _xor max umin fadd fsub fmax uinc_wrap usub_sat fmaximum
    not_atomic unordered monotonic acquire release acq_rel seq_cst
    eq ne slt ult oeq olt uno
    xor up down idx
    parallel reduction
    d0 d1 d2 s0 0
    mod floordiv ceildiv
    global workgroup private fat_raw_buffer
    none nsw nuw fast nnan contract
    first_active_lane specific_lane
    quad_perm row_shl row_ror wave_shl row_mirror row_bcast_15
    none bcast_first_32 rotate_16_right
    to_nearest_even toward_zero upward";

/// What an operation in generic form may gain.
#[rustfmt::skip]
const PROPERTIES: &[&str] = &[
    "alignment = 3", "alignment = 0", "alignment = 16", "nontemporal = true", "nontemporal", "indexOffset = 1 : i32",
    "resetOffset", "negateA", "unsignedA", "clamp", "reducePrecision", "cluster_size = 4 : i32", "upper_bound = 4",
    "syncscope = \"agent\"", "roundingmode = 1 : i32", "isExact = 1",
];

/// The text with one or two changes, unless it has nothing to change.
pub fn mutate(original: &str, random: &mut Random) -> Option<String> {
    let mut text = original.to_owned();
    for _ in 0..1 + usize::from(random.below(4) == 0) {
        let (old, new) = (0..100).find_map(|_| choose_edit(&text, random))?;
        text = apply(&text, old, &new, random);
    }
    (text != original).then_some(text)
}

/// How many of the places with the same text change.
#[derive(Clone, PartialEq)]
enum Spread {
    One,
    Some,
    All,
}

/// A type is written in several places, so a change in only one would mostly be a plain mismatch.
fn apply(text: &str, old: Range<usize>, new: &str, random: &mut Random) -> String {
    let (tokens, spread) =
        (tokens(text), random.pick(&[Spread::One, Spread::Some, Spread::All, Spread::All]));
    let is_inside = |at: usize| tokens.iter().any(|token| token.start < at && at < token.end);
    let mut changed = text.to_owned();
    if spread == Spread::One || old.is_empty() {
        changed.replace_range(old, new);
        return changed;
    }
    let starts_token = |at: usize| tokens.iter().any(|token| token.start == at);
    for (at, _) in text.rmatch_indices(&text[old.clone()]) {
        let is_like = starts_token(at) == starts_token(old.start) && !is_inside(at + old.len());
        if at == old.start || is_like && (spread == Spread::All || random.flip()) {
            changed.replace_range(at..at + old.len(), new);
        }
    }
    changed
}

fn choose_edit(text: &str, random: &mut Random) -> Option<(Range<usize>, String)> {
    let token = random.pick(&tokens(text));
    let word = &text[token.clone()];
    let scalars: Vec<&str> = SCALARS.split(' ').collect();
    if random.below(12) == 0 {
        return edit_list(text, random);
    }
    if matches!(word, "memref" | "vector") || word.starts_with("!llvm.") {
        let has_parts = text[token.end..].starts_with('<');
        let ty = token.start..if has_parts { entries(text, token.end).1 } else { token.end };
        return Some((ty.clone(), edit_type(&text[ty], &scalars, random)?));
    }
    let new = if scalars.contains(&word) {
        match random.below(8) {
            0 => random.pick(TYPES).to_owned(),
            1 => format!("vector<{}{word}>", random.pick(&["", "1x", "2x", "4x", "2x2x"])),
            2..5 if word.starts_with('i') => random.pick(&scalars[..6]).to_owned(),
            2..5 => random.pick(&scalars[6..10]).to_owned(),
            _ => random.pick(&scalars).to_owned(),
        }
    } else if word == "?" || word.parse::<i64>().is_ok() {
        match (word.parse::<i64>(), random.below(6)) {
            (Ok(number), 0) => number.wrapping_add(1).to_string(),
            (Ok(number), 1) => number.wrapping_mul(2).to_string(),
            (Ok(number), 2) => (number / 2).to_string(),
            _ => random.pick(NUMBERS).to_owned(),
        }
    } else {
        let lines = ENUMS.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let words: Vec<&str> = lines.filter(|words| words.contains(&word)).flatten().collect();
        (!words.is_empty()).then(|| random.pick(&words))?.to_owned()
    };
    Some((token, new))
}

/// Changes the rank, the layout or the memory space of a type, or all of it.
fn edit_type(ty: &str, scalars: &[&str], random: &mut Random) -> Option<String> {
    let Some(kind) = ["memref", "vector"].into_iter().find(|&kind| ty.starts_with(kind)) else {
        return Some(if random.flip() { random.pick(TYPES) } else { random.pick(scalars) }.into());
    };
    let parts = items(ty, kind.len());
    let (shaped, attrs) = parts.split_first()?;
    let (shape, element) = shaped.split_at(shaped.find(|c| !"0123456789?x".contains(c))?);
    let mut sizes: Vec<&str> = shape.split_terminator('x').collect();
    let is_layout = |attr: &&&str| attr.starts_with("strided") || attr.starts_with("affine_map");
    let mut layout = attrs.iter().find(is_layout).map(|&layout| layout.to_owned());
    let mut space = attrs.iter().find(|attr| !is_layout(attr)).copied();
    match random.below(if kind == "memref" { 11 } else { 5 }) {
        0 => return Some(random.pick(TYPES).into()),
        1 => return Some(element.into()),
        2 => sizes.insert(random.below(sizes.len() + 1), random.pick(&["1", "1", "2", "4"])),
        3 if !sizes.is_empty() => _ = sizes.remove(random.below(sizes.len())),
        3 | 4 => sizes.reverse(),
        5 | 6 => space = (random.below(4) > 0).then(|| random.pick(SPACES)),
        7 if layout.is_some() => layout = None,
        _ => layout = Some(some_layout(&sizes, random)),
    }
    let shape: String = sizes.iter().map(|size| format!("{size}x")).collect();
    let attrs: String =
        layout.as_deref().into_iter().chain(space).flat_map(|it| [", ", it]).collect();
    Some(format!("{kind}<{shape}{element}{attrs}>"))
}

/// The identity layout spelt out, or one that is near it.
fn some_layout(sizes: &[&str], random: &mut Random) -> String {
    let (mut strides, mut stride) = (Vec::new(), Some(1i64));
    for size in sizes.iter().rev() {
        let known = stride.filter(|_| random.below(5) > 0);
        let factor = random.pick(&[1, 1, 1, 2]);
        strides.insert(0, known.map_or("?".into(), |it| it.wrapping_mul(factor).to_string()));
        stride = stride.zip(size.parse().ok()).and_then(|(stride, size)| stride.checked_mul(size));
    }
    let offset = random.pick(&["0", "0", "2", "?"]);
    if random.below(4) > 0 {
        return format!("strided<[{}], offset: {offset}>", strides.join(", "));
    }
    let dims: Vec<String> = (0..sizes.len()).map(|dim| format!("d{dim}")).collect();
    let terms: String =
        dims.iter().zip(strides).map(|(dim, by)| format!("{dim} * {by} + ")).collect();
    let sum = format!("{terms}{offset}").replace('?', "s0");
    let symbols = if sum.contains("s0") { "[s0]" } else { "" };
    format!("affine_map<({}){symbols} -> ({sum})>", dims.join(", "))
}

/// Drops, repeats, moves or adds an entry of a list of indices, results of a map or properties.
fn edit_list(text: &str, random: &mut Random) -> Option<(Range<usize>, String)> {
    let openings = ["[", "-> (d", "-> (0", "map<(", "<{", "array<"].into_iter().flat_map(|start| {
        let bracket = start.rfind(['[', '(', '{', '<']).unwrap();
        text.match_indices(start).map(move |(at, _)| at + bracket)
    });
    let openings: Vec<usize> = openings.collect();
    let open = (!openings.is_empty()).then(|| random.pick(&openings))?;
    let (mut list, end) = (items(text, open), entries(text, open).1);
    let mut start = open + 1;
    if text[..open].ends_with("array") {
        let (ty, first) = list.first()?.split_once(':')?;
        (start, list[0]) = (start + ty.len() + 1, first);
    }
    let at = random.below(list.len().max(1));
    match random.below(3) {
        0 | 1 if text[open..].starts_with('{') => list.push(random.pick(PROPERTIES)),
        _ if list.is_empty() => list.push("0"),
        0 => list.push(list[at]),
        1 => list.rotate_left(1),
        _ => _ = list.remove(at),
    }
    (start < end).then(|| (start..end - 1, list.join(", ")))
}
