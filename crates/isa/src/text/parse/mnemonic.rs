//! Finds the operation that a mnemonic names on a chip.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use wavelift_target::{Chip, Encoding, nearest_names};

use crate::text::cursor::{AsmError, Parsed};
use crate::text::print::dual_mnemonic;
use crate::{Flag, Form, Op};

/// What a mnemonic's ending demands of the encoding.
#[derive(Clone, Copy, Default)]
pub(super) struct Suffix {
    pub(super) form: Option<Form>,
    pub(super) dpp: bool,
    pub(super) sdwa: bool,
}

/// Every meaning that each mnemonic has, in any encoding.
static MEANINGS: LazyLock<HashMap<&str, Vec<(Op, Encoding)>>> = LazyLock::new(|| {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for encoding in Encoding::ALL {
        for &op in Op::ALL.iter().filter(|op| op.opcode(encoding).is_some()) {
            index.entry(op.mnemonic(encoding)).or_default().push((op, encoding));
        }
    }
    index.insert("v_accvgpr_read", vec![(Op::VAccvgprReadB32, Encoding::Gfx9)]);
    index.insert("v_accvgpr_write", vec![(Op::VAccvgprWriteB32, Encoding::Gfx9)]);
    index
});

/// A load and the copy to LDS with its opcode have one mnemonic: `has_lds_bit` tells them apart.
pub(super) fn find(
    word: &str,
    has_lds_bit: bool,
    span: Range<usize>,
    chip: &Chip,
) -> Parsed<(Op, Suffix)> {
    let word = word.to_ascii_lowercase();
    let mut name = word.as_str();
    let mut strip = |ending| name.strip_suffix(ending).map(|stem| name = stem).is_some();
    let (dpp, sdwa) = (strip("_dpp"), strip("_sdwa"));
    let form = [("_e32", Form::Short), ("_e64", Form::Long)]
        .into_iter()
        .find(|&(ending, _)| strip(ending));
    let suffix = Suffix { form: form.map(|(_, form)| form), dpp, sdwa };

    let Some(meanings) = MEANINGS.get(name) else {
        let known =
            Op::ALL.iter().filter(|op| op.exists_on(chip)).map(|op| op.mnemonic(chip.encoding));
        let error = AsmError::new(span, format!("unknown instruction `{word}`"));
        return Err(match nearest_names(name, known).as_slice() {
            [] => error,
            nearest => error.with_help(format!("did you mean `{}`?", nearest.join("` or `"))),
        });
    };
    let fitting = meanings.iter().filter(|(op, _)| op.has(Flag::LdsBit) == has_lds_bit);
    let meanings: Vec<_> = fitting.copied().collect();
    if meanings.is_empty() {
        return Err(AsmError::new(span, format!("`{name}` has no form with `lds`")));
    }
    let mut present = meanings.iter().filter(|(op, _)| op.exists_on(chip));
    // From gfx11 on, the older names still work, unless the operands changed places.
    let usable = present.clone().find(|&&(op, encoding)| {
        let alias = chip.encoding as u8 >= (encoding as u8).max(Encoding::Gfx11 as u8);
        encoding == chip.encoding || alias && !op.compares_first(encoding)
    });
    if let Some(&(op, _)) = usable {
        return Ok((op, suffix));
    }
    let form = if has_lds_bit { " with `lds`" } else { "" };
    let error = AsmError::new(span, format!("{} has no `{name}`{form}", chip.name));
    if let Some((op, _)) = present.next() {
        return Err(error.with_help(format!("it is `{}` there", op.mnemonic(chip.encoding))));
    }
    Err(match meanings[0].0.missing_feature(chip) {
        Some(feature) => {
            let chips = Chip::all().iter().filter(|chip| meanings[0].0.exists_on(chip));
            let chips: Vec<_> = chips.map(|chip| chip.name).collect();
            AsmError::new(
                error.span,
                format!("{}: it lacks the feature `{}`", error.message, feature.name()),
            )
            .with_help(format!("these chips have it: {}", chips.join(", ")))
        }
        None => error,
    })
}

/// The operation of half of a dual-issue pair, from what follows `v_dual_`.
pub(super) fn find_dual(name: &str, chip: &Chip) -> Option<Op> {
    let mut ops = Op::ALL.iter().copied().filter(|op| op.info().dual_opcode.is_some());
    ops.find(|&op| {
        [chip.encoding, Encoding::Gfx11].into_iter().any(|e| dual_mnemonic(op, e) == name)
    })
}
