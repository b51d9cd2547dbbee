//! The attributes of functions, calls and parameters.

use std::collections::BTreeMap;

use wavelift_base::Result;
use wavelift_llvm::{Attribute, AttributeWord, Attributes, Denormal, Denormals, IntRange, Pointee};
use wavelift_llvm::{Type, TypeKind};
use wavelift_mlir::{Attr, AttrKind, Name};

use super::kernels::Machine;
use super::{Purpose, Translator};

/// Unit attributes of a function or a call. LLVM's word for each lacks the underscores.
#[rustfmt::skip]
const FUNCTION_FLAGS: [&str; 16] = [
    "always_inline", "cold", "convergent", "hot", "inline_hint", "minsize", "no_inline", "no_unwind",
    "nobuiltin", "nocallback", "noduplicate", "noreturn", "optimize_none", "optsize", "returns_twice",
    "will_return",
];

const GROUP_SIZE: &str = "amdgpu-flat-work-group-size";
const UNIFORM: &str = "uniform-work-group-size";
const CHIP: &str = "target-cpu";
const FEATURES: &str = "target-features";

/// Attributes of a function whose value LLVM has as a string. A later one overrides an earlier.
const FUNCTION_SETTINGS: [(&str, &str); 16] = [
    ("target_cpu", CHIP),
    ("target_features", FEATURES),
    ("tune_cpu", "tune-cpu"),
    ("denormal_fp_math", Denormals::ATTRIBUTE),
    ("denormal_fp_math_f32", Denormals::FLOAT_ATTRIBUTE),
    ("iree_codegen.denormal_fp_math_f32", Denormals::FLOAT_ATTRIBUTE),
    ("fp_contract", "fp-contract"),
    ("no_infs_fp_math", "no-infs-fp-math"),
    ("no_nans_fp_math", "no-nans-fp-math"),
    ("no_signed_zeros_fp_math", "no-signed-zeros-fp-math"),
    ("uniform_work_group_size", UNIFORM),
    ("rocdl.flat_work_group_size", GROUP_SIZE),
    ("rocdl.max_flat_work_group_size", GROUP_SIZE),
    ("rocdl.waves_per_eu", "amdgpu-waves-per-eu"),
    ("rocdl.uniform_work_group_size", UNIFORM),
    ("rocdl.unsafe_fp_atomics", "amdgpu-unsafe-fp-atomics"),
];

/// Attributes of a parameter that LLVM has as the same word.
#[rustfmt::skip]
const PARAMETER_FLAGS: [&str; 16] = [
    "dead_on_return", "dead_on_unwind", "immarg", "inreg", "nest", "noalias", "nofree", "noundef",
    "nonnull", "readnone", "readonly", "returned", "signext", "writable", "writeonly", "zeroext",
];

type Settings = BTreeMap<String, String>;

fn word(text: &str) -> Attribute {
    AttributeWord::from_word(text).map_or_else(|| Attribute::Verbatim(text.into()), Attribute::Word)
}

impl Translator<'_> {
    /// Those of the current function or call that are one word.
    pub(super) fn function_flags(&self) -> impl Iterator<Item = Attribute> {
        let present = FUNCTION_FLAGS.into_iter().filter(|name| self.attr(name).is_some());
        present.map(|name| match name {
            "optimize_none" => word("optnone"),
            "returns_twice" => word(name),
            _ => word(&name.replace('_', "")),
        })
    }

    pub(super) fn function_attributes(&self, is_kernel: bool) -> Result<Attributes> {
        let (mut flags, mut settings) = (Vec::from_iter(self.function_flags()), Settings::new());
        self.passed_through(&mut flags, &mut settings);
        if self.attr("rocdl.kernel").is_some() {
            settings.entry(GROUP_SIZE.into()).or_insert("1,256".into());
            settings.entry(UNIFORM.into()).or_insert("true".into());
        }
        for (name, llvm_name) in FUNCTION_SETTINGS {
            if let Some(value) = self.attr(name).map(|it| self.spelt(it)).filter(|it| it != "none")
            {
                let least = if name == "rocdl.max_flat_work_group_size" { "1," } else { "" };
                settings.insert(llvm_name.into(), format!("{least}{value}"));
            }
        }
        self.denormal_environment(&mut settings)?;
        if is_kernel && self.purpose == Purpose::Kernels {
            let Machine { chip, mut features } = Machine::of(self.ir, self.op);
            if let Some(chip) = chip {
                settings.entry(CHIP.into()).or_insert(chip.into());
            }
            features.extend(settings.remove(FEATURES));
            settings.extend((!features.is_empty()).then(|| (FEATURES.into(), features.join(","))));
        }
        let strings =
            settings.into_iter().map(|(name, it)| Attribute::String(name.into(), it.into()));
        Ok(flags.into_iter().chain(strings).collect())
    }

    /// What the current function gives under LLVM's own names.
    fn passed_through(&self, flags: &mut Vec<Attribute>, settings: &mut Settings) {
        let ir = self.ir;
        for &entry in
            self.attr("passthrough").and_then(|list| ir.as_array(list)).unwrap_or_default()
        {
            let is_word = |name: &str| name.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
            match (ir.as_array(entry), ir.as_text(entry)) {
                (Some(&[name, value]), _) => {
                    drop(settings.insert(self.spelt(name), self.spelt(value)))
                }
                (_, Some(name)) if is_word(name) => flags.push(word(name)),
                _ => drop(settings.insert(self.spelt(entry), String::new())),
            }
        }
        let defaults = self.attr("default_func_attrs").map(|it| ir.attr_kind(it));
        if let Some(AttrKind::Dictionary(entries)) = defaults {
            let text = |value| ir.as_text(value).unwrap_or_default().to_owned();
            settings.extend(entries.iter().map(|it| (ir.text(it.name).into(), text(it.value))));
        }
    }

    /// The value of an attribute as one of LLVM's strings.
    fn spelt(&self, attr: Attr) -> String {
        let ir = self.ir;
        match *ir.attr_kind(attr) {
            AttrKind::Unit => "true".into(),
            AttrKind::String(text) => ir.text(text).into(),
            AttrKind::Dialect { body: Some(body), .. } => match ir.text(body) {
                body if body.contains(['"', '[']) => {
                    body.split('"').skip(1).step_by(2).collect::<Vec<_>>().join(",")
                }
                body => body.into(),
            },
            _ => ir.show_attr(attr),
        }
    }

    /// `denormal_fpenv`, which later releases have in place of the two strings.
    fn denormal_environment(&self, settings: &mut Settings) -> Result<()> {
        let Some(environment) = self.attr("denormal_fpenv") else { return Ok(()) };
        for (types, name) in
            [("default", Denormals::ATTRIBUTE), ("float", Denormals::FLOAT_ATTRIBUTE)]
        {
            let mode = |side| match self.ir.parameter(environment, &format!("{types}_{side}_mode"))
            {
                Some("ieee") => Ok(Denormal::Ieee),
                Some("preservesign") => Ok(Denormal::PreserveSign),
                Some("positivezero") => Ok(Denormal::PositiveZero),
                Some("dynamic") => Ok(Denormal::Dynamic),
                _ => self
                    .refuse("has a `denormal_fpenv` that lacks a known mode", "give it all four"),
            };
            settings.insert(
                name.into(),
                format!("{},{}", mode("output")?.word(), mode("input")?.word()),
            );
        }
        Ok(())
    }

    /// What a list such as `arg_attrs` of the current operation says of one parameter.
    pub(super) fn parameter_attributes(
        &mut self,
        list: Name,
        position: usize,
    ) -> Result<Attributes> {
        let ir = self.ir;
        let dictionary =
            ir.attr(self.op, list).and_then(|list| ir.as_array(list)?.get(position).copied());
        let Some(AttrKind::Dictionary(entries)) = dictionary.map(|it| ir.attr_kind(it)) else {
            return Ok(Attributes::default());
        };
        let mut attributes = Vec::new();
        for entry in entries {
            let Some(name) = ir.text(entry.name).strip_prefix("llvm.") else { continue };
            attributes.extend(match (name, ir.attr_kind(entry.value), Pointee::from_word(name)) {
                (_, &AttrKind::Type(ty), Some(how)) => Some(Attribute::Pointee(how, self.ty(ty)?)),
                (_, _, Some(_)) => {
                    return self.refuse(&format!("has no type in `{name}`"), "give one");
                }
                ("align", &AttrKind::Int(bytes, _), _) => {
                    Some(Attribute::Align(self.align(bytes)?))
                }
                ("dereferenceable", &AttrKind::Int(bytes @ 1.., _), _) => {
                    Some(Attribute::Dereferenceable(bytes as u64))
                }
                ("alignstack" | "dereferenceable_or_null", AttrKind::Int(bytes @ 1.., _), _) => {
                    Some(word(&format!("{name}({bytes})")))
                }
                ("nocapture", ..) => Some(word("captures(none)")),
                ("range", ..) => self.range(entry.value, None)?,
                _ => PARAMETER_FLAGS.contains(&name).then(|| word(name)),
            });
        }
        Ok(Attributes(attributes))
    }

    /// `#llvm.constant_range<i32, 0, 8>`, for a result of `ty` if one is given. One that is full, or
    /// that would mean something else at that width, says nothing.
    pub(super) fn range(&mut self, attr: Attr, ty: Option<Type>) -> Result<Option<Attribute>> {
        let parsed = self.ir.dialect_body(attr, "llvm.constant_range").and_then(|body| {
            let mut numbers =
                body.strip_prefix('i')?.split(',').map(|it| it.trim_ascii().parse().ok());
            let [bits, start, end]: [i128; 3] =
                [numbers.next()??, numbers.next()??, numbers.next()??];
            Some((u32::try_from(bits).ok().filter(|bits| (1..=128).contains(bits))?, start, end))
        });
        let Some((bits, start, end)) = parsed else {
            return self.refuse("has a malformed range", "write `<i32, LEAST, END>`");
        };
        let own = self.intern_type(TypeKind::Int(bits))?;
        let ty = self.module.types.scalar(ty.unwrap_or(own));
        let mask = u128::MAX >> 128u64.saturating_sub(self.module.types.bits(ty)).min(127);
        let carries_over = ty == own || 0 <= start && start < end && end as u128 <= mask;
        let range = IntRange { ty, start: start as u128 & mask, end: end as u128 & mask };
        Ok((carries_over && range.start != range.end).then_some(Attribute::Range(range)))
    }
}
