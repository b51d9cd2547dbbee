//! Dot products and conversions of narrow floats: the chip's instruction, or arithmetic.

use wavelift_base::Remark;
use wavelift_kir::{Compound, Value};
use wavelift_target::{Chip, Feature, Recode, RecodePlan};

use super::Lowering;

impl Lowering<'_> {
    pub(super) fn on_packed(&mut self, value: Value, op: Compound) {
        let (chip, span) = (self.settings.target.chip, self.old.span(value));
        self.remarks.add(false, || {
            let (what, how, because) = match op {
                Compound::Recode(it) => explain(it.recode, chip),
                Compound::Dot(dot) if chip.has_dot(dot) => (dot.to_string(), NATIVE, None),
                Compound::Dot(dot) => {
                    (dot.to_string(), SOFTWARE, Some("it has no such instruction"))
                }
                _ => unreachable!("no other operation is on packed numbers"),
            };
            let became = format!("this {what} is {how} on {}", chip.name);
            Remark {
                span,
                warning: false,
                became,
                because: because.map(String::from),
                remedy: None,
            }
        });
        let args = self.b.rebuilt_args(value);
        let new = self.b.compound_on(chip, op, &args);
        self.b.bind(value, new);
    }
}

const NATIVE: &str = "one instruction";
const SOFTWARE: &str = "done in software";

fn explain(recode: Recode, chip: &Chip) -> (String, &'static str, Option<&'static str>) {
    let (how, because) = match chip.plan_recode(recode) {
        RecodePlan::Native => (NATIVE, None),
        RecodePlan::ThroughF32 => (
            "arithmetic and the instruction for f32",
            Some("it has none for this type and a scale"),
        ),
        _ if !chip.has(Feature::Float8) => {
            (SOFTWARE, Some("it has no instructions for narrow floats"))
        }
        _ if recode.narrow.bits() == 6 && chip.has(Feature::ScaledConversions) => {
            (SOFTWARE, Some("its instruction converts 32 values with one scale"))
        }
        _ => (SOFTWARE, Some("its instructions have other formats")),
    };
    (recode.to_string(), how, because)
}
