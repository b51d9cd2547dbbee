//! Generic targets, whose code runs on each chip of a family.
//!
//! Their rows are derived from those of their members: the features that all have, the faults that
//! any has, and the least of each resource.

use crate::chip::{CHIPS, Chip};
use crate::feature::{Feature, Features};

/// LLVM's name, the number in a code object's header, and the numbers of the members.
const FAMILIES: [(&str, u8, &[u8]); 5] = [
    ("gfx9-generic", 0x51, &[0x2c, 0x2d, 0x2e, 0x2f, 0x31, 0x32]),
    ("gfx9-4-generic", 0x5f, &[0x4c, 0x4f]),
    ("gfx10-3-generic", 0x53, &[0x36, 0x37, 0x38, 0x39, 0x3e, 0x3d, 0x45]),
    ("gfx11-generic", 0x54, &[0x41, 0x46, 0x47, 0x44, 0x43, 0x4a, 0x55, 0x58]),
    ("gfx12-generic", 0x59, &[0x48, 0x4e]),
];

static ROWS: [Chip; 5] = [row(0), row(1), row(2), row(3), row(4)];

const fn member(elf_machine: u8) -> &'static Chip {
    let mut i = 0;
    while CHIPS[i].elf_machine != elf_machine {
        i += 1;
    }
    &CHIPS[i]
}

const fn row(family: usize) -> Chip {
    let (name, elf_machine, members) = FAMILIES[family];
    let mut row = Chip { name, elf_machine, ..*member(members[0]) };
    let mut i = 1;
    while i < members.len() {
        let chip = member(members[i]);
        let faults = row.features.union(chip.features).intersection(Features::FAULTS);
        row.features = row.features.intersection(chip.features).union(faults);
        // The same instructions would mean other formats.
        if chip.has(Feature::FnuzFloat8) != member(members[0]).has(Feature::FnuzFloat8) {
            row.features = row.features.without(&[Feature::Float8]);
        }
        if chip.lds_bytes < row.lds_bytes {
            row.lds_bytes = chip.lds_bytes;
        }
        if chip.vgpr_file < row.vgpr_file {
            (row.vgpr_file, row.vgpr_granule) = (chip.vgpr_file, chip.vgpr_granule);
        }
        i += 1;
    }
    row
}

impl Chip {
    /// The generic targets. [`Chip::all`] has none of them.
    pub fn generic() -> &'static [Chip] {
        &ROWS
    }

    fn family(&self) -> Option<&'static [u8]> {
        FAMILIES.iter().find(|family| family.1 == self.elf_machine).map(|family| family.2)
    }

    /// Whether it stands for several chips.
    pub fn is_generic(&self) -> bool {
        self.family().is_some()
    }

    /// The chips that its code runs on, the newest last. A real chip has only itself.
    pub fn members(&self) -> impl DoubleEndedIterator<Item = &Chip> {
        let family = self.family();
        let members = family.unwrap_or_default().iter().map(|&number| -> &Chip { member(number) });
        members.chain(family.is_none().then_some(self))
    }

    /// Whether its code runs on `chip`.
    pub fn runs_on(&self, chip: &Chip) -> bool {
        self == chip || self.members().any(|member| member == chip)
    }

    /// Whether its code may meet a chip with `feature`.
    pub fn may_have(&self, feature: Feature) -> bool {
        self.members().any(|member| member.has(feature))
    }
}

#[test]
fn a_family_has_the_common_features_and_all_the_faults() {
    use Feature::*;
    let row = |name| Chip::by_name(name).unwrap();
    let rdna3 = row("gfx11-generic");
    assert!(
        [TransUseHazard, MadOverlapBug, UserSgprInit16Bug, Wmma].iter().all(|&it| rdna3.has(it))
    );
    assert!(!rdna3.has(ScalarFloat) && rdna3.vgpr_file == row("gfx1103").vgpr_file);
    let cdna3 = row("gfx9-4-generic");
    assert!(cdna3.has(PackedSelectBug) && !cdna3.has(BitOp3) && cdna3.lds_bytes == 64 << 10);
    assert!(!cdna3.has(Float8) && row("gfx12-generic").has(Float8));
    assert!(!row("gfx9-generic").has(FmaMix) && !row("gfx9-generic").has(MadMix));
    assert!(
        cdna3.runs_on(row("gfx950"))
            && !cdna3.runs_on(row("gfx90a"))
            && !row("gfx950").runs_on(cdna3)
    );
}
