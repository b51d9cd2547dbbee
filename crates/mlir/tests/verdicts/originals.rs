//! The valid files that are mutated. They are small, so that a change meets the rules of one operation.

use std::collections::{BTreeMap, BTreeSet};

use wavelift_mlir::{PrintOptions, print, read};
use wavelift_testkit::{Random, corpus};

use crate::text::{entries, items};

const INPUTS: [&str; 5] = [
    include_str!("../inputs/every_syntax.mlir"),
    include_str!("../inputs/llvm_dialect.mlir"),
    include_str!("../inputs/narrow.mlir"),
    include_str!("../inputs/tiles.mlir"),
    include_str!("../inputs/variants.mlir"),
];

/// Operations that cannot stand alone, in a small file each.
const STRUCTURES: &str = include_str!("../inputs/structures.mlir");

/// The most bytes of a kernel of the corpus that is mutated whole.
const SMALL: usize = 1500;

pub struct Originals {
    /// For each name of an operation, functions that hold nothing but one such operation.
    alone: Vec<Vec<String>>,
    whole: Vec<String>,
}

impl Originals {
    pub fn collect() -> Originals {
        let kernels: Vec<String> = corpus().iter().map(|kernel| kernel.text()).collect();
        let mut alone: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        let products: Vec<String> = in_kernels().iter().filter_map(|name| product(name)).collect();
        for source in INPUTS.into_iter().chain(kernels.iter().chain(&products).map(String::as_str))
        {
            for (name, text) in printed(source, true).unwrap().lines().filter_map(isolated) {
                // What needs a parent or a symbol is not valid by itself.
                if let Ok(custom) = printed(&text, false) {
                    alone.entry(name.into()).or_default().extend([text, custom]);
                }
            }
        }
        let small = kernels.iter().map(String::as_str).filter(|text| text.len() <= SMALL);
        let whole = STRUCTURES.split("// -----").chain(small);
        Originals {
            alone: alone.into_values().map(Vec::from_iter).collect(),
            whole: whole
                .flat_map(|text| [false, true].map(|form| printed(text, form).unwrap()))
                .collect(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.alone.iter().flatten().chain(&self.whole)
    }

    /// Each operation has its turn, and those that come in many forms have more.
    pub fn pick(&self, random: &mut Random) -> &str {
        let forms = match random.below(5) {
            0 => &self.whole,
            1 | 2 => &self.alone[random.below(self.alone.len())],
            _ => loop {
                let forms = &self.alone[random.below(self.alone.len())];
                if random.below(24) + 4 < forms.len() {
                    break forms;
                }
            },
        };
        &forms[random.below(forms.len())]
    }
}

/// MLIR 22 takes any of LLVM's types in each `rocdl.mfma` and `rocdl.smfmac`.
fn product(name: &str) -> Option<String> {
    let has_six = name.starts_with("rocdl.smfmac.")
        || name.starts_with("rocdl.mfma.") && !name.contains("scale");
    has_six.then(|| {
        format!(
            "func.func @f(%f: f32, %v: vector<4xf32>, %i: i32) {{
               {name} %f, %f, %v, %i, %i, %i : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
               return
             }}"
        )
    })
}

pub fn printed(source: &str, generic: bool) -> wavelift_base::Result<String> {
    print(&read(source)?, PrintOptions { generic, locations: false, no_aliases: true })
}

/// The name of the operation on a line of generic form, and a function whose arguments it takes.
/// Each type is an alias, so that one change reaches both the argument and its use.
fn isolated(line: &str) -> Option<(&str, String)> {
    let (name, rest) = line.split_once('"')?.1.split_once('"')?;
    let (attrs, signature) = rest.strip_prefix('(')?.split_once(')')?.1.rsplit_once(" : (")?;
    let signature = format!("({signature}");
    let results = signature[entries(&signature, 0).1..].strip_prefix(" -> ")?;
    let results = if results.starts_with('(') { items(results, 0) } else { vec![results] };
    let operands = items(&signature, 0);
    let alias = |at: usize| format!("!t{at}");
    let list = |range: std::ops::Range<usize>, item: &dyn Fn(usize) -> String| {
        range.map(item).collect::<Vec<_>>().join(", ")
    };
    let types = operands.iter().chain(&results).enumerate();
    let aliases: String = types.map(|(at, ty)| format!("{} = {ty}\n", alias(at))).collect();
    let count = operands.len();
    let text = format!(
        "{aliases}gpu.module @m {{ func.func @f({}) {{\n\"{name}\"({}){attrs} : ({}) -> ({})\nreturn }} }}\n",
        list(0..count, &|at| format!("%a{at}: {}", alias(at))),
        list(0..count, &|at| format!("%a{at}")),
        list(0..count, &alias),
        list(count..count + results.len(), &alias),
    );
    in_kernels().contains(name).then_some((name, text))
}

/// The operations that a kernel may use, from the table in the docs.
pub fn in_kernels() -> &'static BTreeSet<String> {
    static NAMES: std::sync::LazyLock<BTreeSet<String>> = std::sync::LazyLock::new(|| {
        let page = wavelift_testkit::workspace_root().join("docs/operations.md");
        let page = std::fs::read_to_string(page).unwrap();
        let table = page.split_once("<!-- operations -->").unwrap().1.split_once("<!-- end -->");
        let rows = table.unwrap().0.lines().map(|row| row.split('`').collect::<Vec<_>>());
        let names = rows
            .filter(|cells| cells.len() > 3)
            .flat_map(|cells| cells[3].split(' ').map(move |name| format!("{}.{name}", cells[1])));
        // `mlir-opt` does not know IREE's dialects.
        names.filter(|name| !name.starts_with("stream.")).collect()
    });
    &NAMES
}
