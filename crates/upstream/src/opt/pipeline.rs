//! The passes, their options, and the text of `--pass-pipeline`.

use wavelift_base::Result;
use wavelift_mlir::{Ir, MAX_NESTING, Op};
use wavelift_target::Chipset;

use super::{emulate_atomics, to_rocdl};

const EMULATE: &str = "amdgpu-emulate-atomics";
const CONVERT: &str = "convert-amdgpu-to-rocdl";
/// Upstream's default.
const NO_CHIPSET: &str = "gfx000";

/// Why a pass or a pipeline cannot be built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PipelineError {
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

type Built<T> = std::result::Result<T, PipelineError>;

fn refuse<T>(cause: String, remedy: impl Into<String>) -> Built<T> {
    Err(PipelineError { cause, remedy: remedy.into() })
}

#[derive(Clone, Debug)]
enum Step {
    EmulateAtomics {
        chipset: Chipset,
        maxnum: bool,
    },
    ToRocdl(Chipset),
    /// Steps for each operation of this name, or of `any`, that is directly inside.
    Nested(String, Vec<Step>),
}

/// Passes, in the order in which they run.
#[derive(Clone, Debug, Default)]
pub struct Pipeline(Vec<Step>);

impl Pipeline {
    /// Adds a pass on the whole module. Its `options` look like `chipset=gfx942 maxnum`.
    pub fn add_pass(&mut self, name: &str, options: &str) -> Built<()> {
        pass(name, options).map(|step| self.0.push(step))
    }

    /// Adds passes written as `builtin.module(func.func(pass{options}), pass)`.
    pub fn add_text(&mut self, text: &str) -> Built<()> {
        let mut rest = text;
        match (&mut steps(&mut rest, 0)?[..], rest.trim()) {
            ([Step::Nested(anchor, steps)], "")
                if anchor == "builtin.module" || anchor == "any" =>
            {
                self.0.append(steps);
                Ok(())
            }
            _ => refuse(
                format!("`{text}` is not a pipeline on the module"),
                "write `builtin.module(PASS, ...)`",
            ),
        }
    }

    /// Runs the passes, and says whether there were any.
    pub(super) fn run(&self, ir: &mut Ir) -> Result<bool> {
        run(&self.0, ir, ir.root()).map(|()| !self.0.is_empty())
    }
}

fn run(steps: &[Step], ir: &mut Ir, op: Op) -> Result<()> {
    steps.iter().try_for_each(|step| match *step {
        Step::EmulateAtomics { chipset, maxnum } => emulate_atomics::run(ir, op, chipset, maxnum),
        Step::ToRocdl(chipset) => to_rocdl::run(ir, op, chipset),
        Step::Nested(ref anchor, ref steps) => {
            let inner = ir.regions(op).iter().flat_map(|&region| ir.ops_in(region));
            let chosen: Vec<Op> =
                inner.filter(|&op| anchor == "any" || ir.op_name(op) == anchor).collect();
            chosen.into_iter().try_for_each(|op| run(steps, ir, op))
        }
    })
}

fn pass(name: &str, options: &str) -> Built<Step> {
    if name != EMULATE && name != CONVERT {
        let remedy =
            format!("its passes are `{EMULATE}` and `{CONVERT}`; pipe to `mlir-opt` for others");
        return refuse(format!("wavelift has no pass `{name}`"), remedy);
    }
    let (mut chipset, mut maxnum) = (NO_CHIPSET, false);
    for option in options.split_whitespace() {
        let (key, value) = option.split_once('=').unwrap_or((option, "true"));
        match (key, value.trim_matches(['"', '\'', '{', '}'])) {
            ("chipset", value) => chipset = value,
            ("maxnum", value @ ("true" | "1" | "false" | "0")) if name == EMULATE => {
                maxnum = matches!(value, "true" | "1")
            }
            _ => {
                let more = if name == EMULATE { " and `maxnum`" } else { "" };
                return refuse(
                    format!("`{name}` has no option `{option}`"),
                    format!("it takes `chipset=CHIP`{more}"),
                );
            }
        }
    }
    match chipset.parse() {
        Ok(chipset) if name == EMULATE => Ok(Step::EmulateAtomics { chipset, maxnum }),
        Ok(chipset) => Ok(Step::ToRocdl(chipset)),
        Err(error) => refuse(format!("Invalid chipset name: {chipset}"), error.remedy()),
    }
}

fn eat(text: &mut &str, token: char) -> bool {
    text.trim_start().strip_prefix(token).map(|rest| *text = rest).is_some()
}

/// Reads steps with commas between them, and leaves the rest in `text`.
fn steps(text: &mut &str, depth: usize) -> Built<Vec<Step>> {
    let unbalanced =
        || refuse("this pipeline's brackets do not balance".into(), "close each `(` and `{`");
    let mut list = Vec::new();
    loop {
        let name;
        (name, *text) = text.split_at(text.find(['(', ')', '{', ',']).unwrap_or(text.len()));
        let name = name.trim();
        if eat(text, '(') {
            if depth == MAX_NESTING {
                return unbalanced();
            }
            list.push(Step::Nested(name.into(), steps(text, depth + 1)?));
            if !eat(text, ')') {
                return unbalanced();
            }
        } else if eat(text, '{') {
            let Some((options, rest)) = text.split_once('}') else { return unbalanced() };
            list.push(pass(name, options)?);
            *text = rest;
        } else if !name.is_empty() {
            list.push(pass(name, "")?);
        }
        if !eat(text, ',') {
            return Ok(list);
        }
    }
}
