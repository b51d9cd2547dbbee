//! Describes chips from the same rows and plans that the compiler obeys.

use wavelift_target::{
    AtomicKind, AtomicPlan, AtomicQuery, AtomicType, Atomics, Chip, Feature, Settings, Space,
    TargetId,
};

const SPACES: [(Space, &str); 3] =
    [(Space::Global, "global"), (Space::Buffer, "buffer"), (Space::Workgroup, "LDS")];

/// A Markdown table whose columns line up.
fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut rows: Vec<_> =
        [header.iter().map(|&title| title.to_owned()).collect()].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row: &Vec<String>| row[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, &width)| format!("| {cell:width$} ")).collect();
        cells + "|\n"
    };
    rows.iter().map(line).collect()
}

fn joined(words: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    let words: Vec<_> = words.into_iter().map(|word| word.to_string()).collect();
    if words.is_empty() { "-".to_owned() } else { words.join(separator) }
}

/// Gathers the keys that have equal values, in order of first appearance.
fn grouped<K, V: PartialEq>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(Vec<K>, V)> {
    let mut groups: Vec<(Vec<K>, V)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(_, other)| *other == value) {
            Some((keys, _)) => keys.push(key),
            None => groups.push((vec![key], value)),
        }
    }
    groups
}

fn is_native(chip: &'static Chip, query: AtomicQuery) -> bool {
    Settings::new(chip.into()).plan_atomic(query) == AtomicPlan::Native
}

fn having(chip: &Chip, features: &[(Feature, &str)]) -> String {
    joined(features.iter().filter(|&&(feature, _)| chip.has(feature)).map(|(_, name)| name), " ")
}

pub(super) fn overview() -> String {
    use AtomicType::*;
    let cells = |chip: &'static Chip| {
        let native = |kind| {
            let types = [F32, F64, F16x2, Bf16x2].into_iter().filter_map(|ty| {
                let query = |result_used| {
                    AtomicQuery::under(Atomics::Relaxed, (kind, ty), Space::Global, result_used)
                };
                let [used, unused] = [true, false].map(|used| is_native(chip, query(used)));
                unused.then(|| format!("{ty}{}", if used { "" } else { "*" }))
            });
            joined(types, " ")
        };
        let minimum3 = [
            (Feature::Minimum3F32, "f32"),
            (Feature::Minimum3F16, "f16"),
            (Feature::Minimum3PkF16, "v2f16"),
        ];
        vec![
            chip.wave_size.lanes().to_string(),
            format!("{} KiB", chip.lds_bytes >> 10),
            having(chip, &[(Feature::SramEcc, "sramecc"), (Feature::Xnack, "xnack")]),
            native(AtomicKind::Add),
            native(AtomicKind::MaxNum),
            having(chip, &minimum3),
        ]
    };
    let rows = Chip::all()
        .iter()
        .chain(Chip::generic())
        .map(|chip| [vec![chip.name.to_owned()], cells(chip)].concat());
    let header = ["chip", "wave", "LDS", "modes", "atomic add", "atomic min/max", "minimum3"];
    format!(
        "{}\nThe atomics are the float ones that are one instruction in global memory under `--atomics=relaxed`;\n\
         those with a star only if the result is unused. Known, but without a back end: {}.\n",
        table(&header, rows),
        joined(Chip::without_back_end().iter().map(|chip| chip.name), ", ")
    )
}

/// The strictest `--atomics` under which an atomic is one instruction.
fn when_native(chip: &'static Chip, kind: AtomicKind, ty: AtomicType, space: Space) -> String {
    let strictest = |result_used| {
        let modes = [
            (Atomics::System, "always"),
            (Atomics::Device, "device, relaxed"),
            (Atomics::Relaxed, "relaxed"),
        ];
        let query = |atomics| AtomicQuery::under(atomics, (kind, ty), space, result_used);
        modes
            .into_iter()
            .find(|&(atomics, _)| is_native(chip, query(atomics)))
            .map(|(_, name)| name)
    };
    match (strictest(true), strictest(false)) {
        (Some(modes), _) => modes.to_owned(),
        (None, Some(modes)) => format!("{modes}; result unused"),
        (None, None) => "loop".to_owned(),
    }
}

pub(super) fn description(target: TargetId) -> String {
    let chip = target.chip;
    let back_end = if Chip::by_name(chip.name).is_some() {
        ""
    } else {
        "wavelift knows this chip, but has no back end for it.\n\n"
    };
    let limits = [
        ("lanes in a wave", chip.wave_size.lanes()),
        ("waves in a SIMD", chip.max_waves),
        ("scalar registers", chip.sgprs),
        ("vector registers in a SIMD lane", chip.vgpr_file),
        ("LDS bytes in a workgroup", chip.lds_bytes),
    ];
    let limits = limits.map(|(name, value)| vec![name.to_owned(), value.to_string()]);
    let features = chip
        .features
        .iter()
        .map(|feature| vec![feature.name().to_owned(), feature.meaning().to_owned()]);

    // One row for each set of kinds and set of types that fare alike.
    let by_kind = AtomicKind::ALL.iter().flat_map(|&kind| {
        let types = AtomicType::ALL.iter().filter(move |&&ty| kind.applies_to(ty));
        let fates =
            types.map(|&ty| (ty, SPACES.map(|(space, _)| when_native(chip, kind, ty, space))));
        grouped(fates).into_iter().map(move |row| (kind, row))
    });
    let atomics = grouped(by_kind).into_iter().map(|(kinds, (types, fates))| {
        [joined(kinds, " "), joined(types, " ")].into_iter().chain(fates).collect()
    });
    format!(
        "# {target}\n\n{back_end}{}\n## Features\n\n{}\n## Atomics\n\n\
         A cell has the values of `--atomics` under which the atomic is one instruction. Otherwise it is a\n\
         compare-and-swap loop.\n\n{}",
        table(&["limit", "value"], limits),
        table(&["feature", "meaning"], features),
        table(&[&["kinds", "types"][..], &SPACES.map(|(_, name)| name)].concat(), atomics),
    )
}
