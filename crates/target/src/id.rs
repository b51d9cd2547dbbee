//! Target ids, such as `gfx942:sramecc+:xnack-`: a chip, and the modes that code is built for.

use std::fmt;
use std::str::FromStr;

use crate::{Chip, Feature};

/// What code asks of a mode that a device is booted with or without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// It runs either way. This is the only choice on a chip that lacks the mode.
    #[default]
    Any,
    /// The mode must be off.
    Off,
    /// The mode must be on.
    On,
}

/// A chip and its modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetId {
    /// The chip.
    pub chip: &'static Chip,
    /// Whether registers are protected by ECC.
    pub sramecc: Mode,
    /// Whether memory accesses are replayed after a page fault.
    pub xnack: Mode,
}

impl TargetId {
    /// `chip` in any mode.
    pub const fn new(chip: &'static Chip) -> TargetId {
        TargetId { chip, sramecc: Mode::Any, xnack: Mode::Any }
    }

    /// Whether the code may run with page-fault replay, so that a run of memory instructions must
    /// not overwrite its own addresses.
    pub fn may_replay(&self) -> bool {
        self.chip.has(Feature::Xnack) && self.xnack != Mode::Off
    }

    /// Whether the code may run with ECC, under which a 16-bit load writes its whole register.
    pub fn may_use_ecc(&self) -> bool {
        self.chip.may_have(Feature::SramEcc) && self.sramecc != Mode::Off
    }
}

impl From<&'static Chip> for TargetId {
    fn from(chip: &'static Chip) -> TargetId {
        TargetId::new(chip)
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.chip.name)?;
        for (feature, mode) in [(Feature::SramEcc, self.sramecc), (Feature::Xnack, self.xnack)] {
            match mode {
                Mode::Any => {}
                Mode::Off => write!(f, ":{}-", feature.name())?,
                Mode::On => write!(f, ":{}+", feature.name())?,
            }
        }
        Ok(())
    }
}

impl FromStr for TargetId {
    type Err = TargetIdError;

    /// Reads an id, with or without the `amdgcn-amd-amdhsa--` that `rocminfo` prints before it.
    fn from_str(text: &str) -> Result<TargetId, TargetIdError> {
        let mut parts = text.strip_prefix("amdgcn-amd-amdhsa--").unwrap_or(text).split(':');
        let name = parts.next().unwrap_or_default();
        let chip = Chip::by_name(name).ok_or_else(|| {
            match Chip::without_back_end().iter().find(|chip| chip.name == name) {
                Some(chip) => TargetIdError::NoBackEnd(chip),
                None => TargetIdError::UnknownChip(name.to_owned()),
            }
        })?;
        let mut id = TargetId::new(chip);
        for part in parts {
            let (feature, slot, mode) = match part {
                "sramecc+" => (Feature::SramEcc, &mut id.sramecc, Mode::On),
                "sramecc-" => (Feature::SramEcc, &mut id.sramecc, Mode::Off),
                "xnack+" => (Feature::Xnack, &mut id.xnack, Mode::On),
                "xnack-" => (Feature::Xnack, &mut id.xnack, Mode::Off),
                _ => return Err(TargetIdError::UnknownMode(part.to_owned())),
            };
            if !chip.has(feature) {
                return Err(TargetIdError::MissingMode(chip, feature));
            }
            if std::mem::replace(slot, mode) != Mode::Any {
                return Err(TargetIdError::RepeatedMode(feature));
            }
        }
        Ok(id)
    }
}

/// Why a text is not a target id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetIdError {
    /// No chip has this name.
    UnknownChip(String),
    /// The chip exists, but wavelift cannot compile for it.
    NoBackEnd(&'static Chip),
    /// This is not a mode with a sign.
    UnknownMode(String),
    /// The chip has no such mode.
    MissingMode(&'static Chip, Feature),
    /// A mode is given twice.
    RepeatedMode(Feature),
}

impl TargetIdError {
    /// What the user can do about it.
    pub fn remedy(&self) -> String {
        match self {
            TargetIdError::UnknownChip(name) => {
                let nearest = nearest_names(name, Chip::all().iter().chain(Chip::generic()).map(|chip| chip.name));
                match nearest.is_empty() {
                    true => "`wavelift targets` lists the chips".to_owned(),
                    false => format!("did you mean {}?", nearest.join(" or ")),
                }
            }
            TargetIdError::NoBackEnd(_) => {
                "`wavelift targets` lists the chips that it has; `--emit llvm` works for this one too".to_owned()
            }
            TargetIdError::UnknownMode(_) => {
                "the modes are `sramecc+`, `sramecc-`, `xnack+` and `xnack-`".to_owned()
            }
            TargetIdError::MissingMode(_, feature) => format!("leave out `{}`", feature.name()),
            TargetIdError::RepeatedMode(_) => "give each mode once".to_owned(),
        }
    }
}

impl fmt::Display for TargetIdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TargetIdError::UnknownChip(name) => write!(f, "unknown chip `{name}`"),
            TargetIdError::NoBackEnd(chip) => {
                write!(f, "wavelift has no back end for {}", chip.name)
            }
            TargetIdError::UnknownMode(mode) => write!(f, "unknown mode `{mode}` in the target id"),
            TargetIdError::MissingMode(chip, feature) => {
                write!(f, "{} has no `{}` mode", chip.name, feature.name())
            }
            TargetIdError::RepeatedMode(feature) => {
                write!(f, "the target id sets `{}` twice", feature.name())
            }
        }
    }
}

impl std::error::Error for TargetIdError {}

/// Up to four of `names` that `misspelt` is nearest to, if it is near any.
pub fn nearest_names<'a>(misspelt: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    const FURTHEST: usize = 3;
    /// The distance takes quadratic time and memory.
    const LONGEST: usize = 256;
    let misspelt = misspelt.to_ascii_lowercase();
    let mut scored: Vec<_> = names
        .filter(|name| name.len() <= LONGEST && name.len().abs_diff(misspelt.len()) <= FURTHEST)
        .map(|name| (edit_distance(misspelt.as_bytes(), name.as_bytes()), name))
        .collect();
    let best = scored.iter().map(|&(distance, _)| distance).min().unwrap_or(0).min(FURTHEST);
    scored.retain(|&(distance, _)| distance == best);
    // People get the start of a name right more often than its end.
    let shared =
        |name: &str| name.bytes().zip(misspelt.bytes()).take_while(|(a, b)| a == b).count();
    scored.sort_by_key(|&(_, name)| std::cmp::Reverse(shared(name)));
    scored.into_iter().map(|(_, name)| name).take(4).collect()
}

/// The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut rows: Vec<Vec<usize>> = vec![(0..=b.len()).collect()];
    for i in 0..a.len() {
        let mut row = vec![i + 1];
        for j in 0..b.len() {
            let changed = rows[i][j] + usize::from(a[i] != b[j]);
            let mut best = changed.min(rows[i][j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] {
                best = best.min(rows[i - 1][j - 1] + 1);
            }
            row.push(best);
        }
        rows.push(row);
    }
    rows[a.len()][b.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        let error = text.parse::<TargetId>().unwrap_err();
        format!("{error}; {}", error.remedy())
    }

    #[test]
    fn ids_print_in_canonical_order() {
        let id: TargetId = "amdgcn-amd-amdhsa--gfx942:xnack-:sramecc+".parse().unwrap();
        assert_eq!(id.to_string(), "gfx942:sramecc+:xnack-");
        assert!(id.may_use_ecc() && !id.may_replay());
        assert!("gfx900".parse::<TargetId>().unwrap().may_replay());
    }

    #[test]
    fn bad_ids_get_a_remedy() {
        assert_eq!(refusal("gfx924"), "unknown chip `gfx924`; did you mean gfx904 or gfx942?");
        assert_eq!(refusal("GFX90A"), "unknown chip `GFX90A`; did you mean gfx90a?");
        assert_eq!(refusal("sm_80"), "unknown chip `sm_80`; `wavelift targets` lists the chips");
        assert_eq!(refusal("gfx1100:xnack+"), "gfx1100 has no `xnack` mode; leave out `xnack`");
        assert!(refusal("gfx803").starts_with("wavelift has no back end for gfx803"));
        assert!(refusal("gfx942:xnack").starts_with("unknown mode `xnack`"));
        assert!(refusal("gfx942:xnack+:xnack-").contains("twice"));
    }
}
