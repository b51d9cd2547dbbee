//! The products that matrix cores compute: `D = A * B + C`, with each matrix spread over a wave.

use std::fmt;

use crate::chip::Chip;
use crate::feature::Feature;

/// A kind of matrix core. Each spreads the matrices over the lanes in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixCore {
    /// CDNA's, for waves of 64.
    Mfma,
    /// RDNA3's, for waves of 32. Both halves of the wave hold all of A and B.
    RepeatingWmma,
    /// RDNA4's, for waves of 32.
    Wmma,
}

/// The type of a matrix's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum MatrixElement {
    I8,
    I32,
    F16,
    Bf16,
    F32,
}

impl MatrixElement {
    /// Its width.
    pub const fn bits(self) -> u32 {
        match self {
            MatrixElement::I8 => 8,
            MatrixElement::F16 | MatrixElement::Bf16 => 16,
            MatrixElement::I32 | MatrixElement::F32 => 32,
        }
    }
}

/// The shape and the types of one product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixProduct {
    /// What computes it.
    pub core: MatrixCore,
    /// The rows of A, and the columns of B.
    pub size: u8,
    /// The columns of A, and the rows of B.
    pub depth: u8,
    /// How many independent products are done at once.
    pub blocks: u8,
    /// The elements of A and B.
    pub factors: MatrixElement,
    /// The elements of C and D.
    pub sums: MatrixElement,
}

impl MatrixProduct {
    /// The lanes that it is spread over.
    pub const fn lanes(self) -> u32 {
        if matches!(self.core, MatrixCore::Mfma) { 64 } else { 32 }
    }

    /// The registers that A takes, and B too.
    pub const fn factor_dwords(self) -> u32 {
        let copies = if matches!(self.core, MatrixCore::RepeatingWmma) { 2 } else { 1 };
        let elements = self.size as u32 * self.depth as u32 * self.blocks as u32 * copies;
        elements / self.lanes() * self.factors.bits() / 32
    }

    /// The bits that each element of C and D takes. On RDNA3 each has a whole register.
    pub const fn sum_pitch(self) -> u32 {
        if matches!(self.core, MatrixCore::RepeatingWmma) { 32 } else { self.sums.bits() }
    }

    /// The registers that C takes, and D too.
    pub const fn sum_dwords(self) -> u32 {
        let elements = self.size as u32 * self.size as u32 * self.blocks as u32;
        elements / self.lanes() * self.sum_pitch() / 32
    }

    /// The passes of four cycles that it takes on `chip`, from which CDNA's wait states follow.
    pub const fn passes(self, chip: &Chip) -> u8 {
        let is_doubled = chip.has(Feature::Mfma3)
            && self.blocks == 1
            && !matches!(self.factors, MatrixElement::F32);
        if is_doubled { self.size / 4 } else { self.size / 2 }
    }
}

impl fmt::Display for MatrixProduct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let MatrixProduct { size, depth, blocks, factors, sums, .. } = *self;
        let types = format!("{factors:?} with {sums:?} sums").to_lowercase();
        write!(f, "{size}x{size}x{depth} product of {types}")?;
        match self.core {
            MatrixCore::Mfma if blocks == 1 => Ok(()),
            MatrixCore::Mfma => write!(f, " in {blocks} blocks"),
            MatrixCore::RepeatingWmma => write!(f, " from 16 factors in each lane"),
            MatrixCore::Wmma => write!(f, " from 8 factors in each lane"),
        }
    }
}

/// What the name of an intrinsic says of a product.
#[derive(Clone, Copy, Debug)]
pub struct NamedProduct {
    /// Whether it is CDNA's, and not `wmma`.
    pub is_mfma: bool,
    size: u8,
    depth: u8,
    factors: MatrixElement,
    /// The elements of C and D.
    pub sums: MatrixElement,
}

fn element(name: &str) -> Option<MatrixElement> {
    Some(match name {
        "i8" | "iu8" => MatrixElement::I8,
        "i32" => MatrixElement::I32,
        "f16" => MatrixElement::F16,
        "bf16" => MatrixElement::Bf16,
        "f32" => MatrixElement::F32,
        _ => return None,
    })
}

impl NamedProduct {
    /// From a name such as `mfma.f32.16x16x16bf16.1k` or `wmma.f16.16x16x16.f16.tied`.
    pub fn by_name(name: &str) -> Option<NamedProduct> {
        let name = name.strip_suffix(".1k").or(name.strip_suffix(".tied")).unwrap_or(name);
        let (unit, rest) =
            name.split_once('.').filter(|(unit, _)| matches!(*unit, "mfma" | "wmma"))?;
        let (sums, rest) = rest.split_once('.')?;
        let [rows, columns, rest] = rest.splitn(3, 'x').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (depth, factors) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        Some(NamedProduct {
            is_mfma: unit == "mfma",
            size: rows
                .parse()
                .ok()
                .filter(|&size| matches!(size, 4 | 16 | 32) && rows == columns)?,
            depth: depth.parse().ok().filter(|depth| (1..=64).contains(depth))?,
            factors: element(factors.strip_prefix('.').unwrap_or(factors))?,
            sums: element(sums)?,
        })
    }

    /// The product whose operands have so many dwords.
    pub fn product(self, factor_dwords: usize, sum_dwords: usize) -> Option<MatrixProduct> {
        let NamedProduct { size, depth, factors, sums, .. } = self;
        let cores: &[_] = if self.is_mfma {
            &[MatrixCore::Mfma]
        } else {
            &[MatrixCore::Wmma, MatrixCore::RepeatingWmma]
        };
        let blocks: &[_] = if self.is_mfma { &[1, 2, 4, 16] } else { &[1] };
        let with_core = |&core| {
            blocks.iter().map(move |&blocks| MatrixProduct {
                core,
                size,
                depth,
                blocks,
                factors,
                sums,
            })
        };
        cores.iter().flat_map(with_core).find(|product| {
            (product.factor_dwords() as usize, product.sum_dwords() as usize)
                == (factor_dwords, sum_dwords)
        })
    }
}

/// How MFMA's lanes and blocks share their factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Broadcasts {
    /// Each group of `2^cbsz` blocks has one A.
    pub cbsz: u8,
    /// Which block of the group holds that A.
    pub abid: u8,
    /// The pattern in which lanes read B from other lanes.
    pub blgp: u8,
}

impl Broadcasts {
    /// Whether `product` has the blocks that they name, and the pattern is one that exists.
    pub const fn suit(self, product: MatrixProduct) -> bool {
        self.cbsz as u32 <= product.blocks.ilog2() && self.abid >> self.cbsz == 0 && self.blgp < 8
    }

    /// The three fields as one number of ten bits.
    pub const fn pack(self) -> i32 {
        self.cbsz as i32 | (self.abid as i32) << 3 | (self.blgp as i32) << 7
    }

    /// The fields of that number.
    pub const fn unpack(bits: i32) -> Broadcasts {
        Broadcasts {
            cbsz: bits as u8 & 7,
            abid: (bits >> 3) as u8 & 15,
            blgp: (bits >> 7) as u8 & 7,
        }
    }
}
