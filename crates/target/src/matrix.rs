//! The products that matrix cores compute: `D = A * B + C`, with each matrix spread over a wave.

use std::fmt;

use crate::chip::Chip;
use crate::feature::Feature;
use crate::narrow::NarrowFloat;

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
    I4,
    I8,
    I16,
    I32,
    Narrow(NarrowFloat),
    F16,
    Bf16,
    /// An f32 of whose significand only the top ten bits count.
    Xf32,
    F32,
    F64,
}

use MatrixElement::*;

impl MatrixElement {
    /// Its width.
    pub const fn bits(self) -> u32 {
        match self {
            I4 => 4,
            I8 => 8,
            Narrow(format) => format.bits(),
            I16 | F16 | Bf16 => 16,
            I32 | Xf32 | F32 => 32,
            F64 => 64,
        }
    }

    /// Whether it is an integer.
    pub const fn is_integer(self) -> bool {
        matches!(self, I4 | I8 | I16 | I32)
    }

    /// Its word in the names of intrinsics.
    pub const fn word(self) -> &'static str {
        match self {
            I4 => "i4",
            I8 => "i8",
            I16 => "i16",
            I32 => "i32",
            Narrow(format) => format.word(),
            F16 => "f16",
            Bf16 => "bf16",
            Xf32 => "xf32",
            F32 => "f32",
            F64 => "f64",
        }
    }

    /// Every element.
    pub fn all() -> impl Iterator<Item = MatrixElement> + Clone {
        [I4, I8, I16, I32, F16, Bf16, Xf32, F32, F64]
            .into_iter()
            .chain(NarrowFloat::ALL.map(Narrow))
    }

    fn by_word(word: &str) -> Option<MatrixElement> {
        let word =
            [("iu4", "i4"), ("iu8", "i8")].iter().find(|it| it.0 == word).map_or(word, |it| it.1);
        MatrixElement::all().find(|element| element.word() == word)
    }
}

impl fmt::Display for MatrixElement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Narrow(format) = self { format.name() } else { self.word() })
    }
}

/// What a product takes besides its matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProductKind {
    /// Nothing.
    Dense,
    /// A dword of indices. A holds two of each four elements of a row, and two bits say where each is.
    Sparse,
    /// A dword for each factor, of which one byte scales 32 elements of a row of A or a column of B.
    Scaled,
}

/// The shape and the types of one product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixProduct {
    /// What computes it.
    pub core: MatrixCore,
    /// What it takes besides its matrices.
    pub kind: ProductKind,
    /// The rows of A, and the columns of B.
    pub size: u8,
    /// The columns of A, and the rows of B.
    pub depth: u8,
    /// How many independent products are done at once.
    pub blocks: u8,
    /// The elements of A, and of B.
    pub factors: [MatrixElement; 2],
    /// The elements of C and D.
    pub sums: MatrixElement,
}

impl MatrixProduct {
    /// The lanes that it is spread over.
    pub const fn lanes(self) -> u32 {
        if matches!(self.core, MatrixCore::Mfma) { 64 } else { 32 }
    }

    /// Whether its A is sparse.
    pub const fn is_sparse(self) -> bool {
        matches!(self.kind, ProductKind::Sparse)
    }

    /// Whether it is one of the `f8f6f4` products, each of whose factors has any of
    /// [`NarrowFloat::MIXED`].
    pub const fn mixes_formats(self) -> bool {
        self.size as u32 * self.depth as u32 == 2048 && !self.is_sparse()
    }

    /// The elements of A that a lane holds, and those of B.
    pub const fn factor_lengths(self) -> [u32; 2] {
        let copies = if matches!(self.core, MatrixCore::RepeatingWmma) { 2 } else { 1 };
        let dense =
            self.size as u32 * self.depth as u32 * self.blocks as u32 * copies / self.lanes();
        [dense >> self.is_sparse() as u32, dense]
    }

    /// The registers that A takes, and those that B takes.
    pub const fn factor_dwords(self) -> [u32; 2] {
        let [a, b] = self.factor_lengths();
        [a * self.factors[0].bits() / 32, b * self.factors[1].bits() / 32]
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

    /// How many sets of indices one dword holds, if it is sparse.
    pub const fn index_sets(self) -> u32 {
        16 / self.factor_lengths()[0]
    }

    /// The source of its instruction that is C. A sparse one has its indices before it.
    pub const fn addend(self) -> usize {
        2 + self.is_sparse() as usize
    }

    /// Whether each of its factors can be signed or unsigned, and its sums can saturate.
    pub const fn has_signs(self) -> bool {
        !matches!(self.core, MatrixCore::Mfma) && self.factors[0].is_integer()
    }

    /// What the row of the instruction table with this product computes on `chip`.
    pub fn on(self, chip: &Chip) -> MatrixProduct {
        let own = |it| if let Narrow(format) = it { Narrow(format.on(chip)) } else { it };
        MatrixProduct { factors: self.factors.map(own), ..self }
    }

    /// The `cbsz` and `blgp` that choose its formats, if it mixes formats that have codes.
    pub fn format_codes(self) -> Option<Broadcasts> {
        let code = |element| NarrowFloat::MIXED.iter().position(|&it| Narrow(it) == element);
        let [cbsz, blgp] = [code(self.factors[0])? as u8, code(self.factors[1])? as u8];
        self.mixes_formats().then_some(Broadcasts { cbsz, abid: 0, blgp })
    }

    /// The product that mixes the formats with these codes, if there are such formats.
    pub fn with_formats(self, Broadcasts { cbsz, blgp, .. }: Broadcasts) -> Option<MatrixProduct> {
        let format = |code: u8| NarrowFloat::MIXED.get(usize::from(code)).copied().map(Narrow);
        Some(MatrixProduct { factors: [format(cbsz)?, format(blgp)?], ..self })
    }

    /// The passes of four cycles that it takes on `chip`, from which CDNA's wait states follow.
    pub const fn passes(self, chip: &Chip) -> u8 {
        let has_bytes = self.factors[0].bits() == 8 || self.factors[1].bits() == 8;
        match self.factors[0] {
            F64 if self.size == 4 => 4,
            F64 if chip.has(Feature::Mfma4) => 16,
            F32 | F64 => self.size / 2,
            _ if self.mixes_formats() && has_bytes => self.size / 2,
            _ if chip.has(Feature::Mfma3) && self.blocks == 1 => self.size / 4,
            _ => self.size / 2,
        }
    }

    /// The name of its intrinsic, such as `mfma.f32.16x16x16bf16.1k`.
    pub fn intrinsic(self) -> String {
        let MatrixProduct { size, depth, factors: [a, b], sums, .. } = self;
        let is_mfma = self.core == MatrixCore::Mfma;
        let unit = match (is_mfma, self.is_sparse()) {
            _ if self.mixes_formats() => "mfma.scale",
            (true, false) => "mfma",
            (true, true) => "smfmac",
            (false, false) => "wmma",
            (false, true) => "swmmac",
        };
        let factors = match (a, unit, self.factor_dwords()[0]) {
            (_, "mfma.scale", _) => ".f8f6f4".into(),
            (Narrow(_), ..) => format!(".{}.{}", a.word(), b.word()),
            (I4 | I8, ..) if !is_mfma => format!(".iu{}", a.bits()),
            (Bf16, "mfma", 2) => "bf16.1k".into(),
            (F16 | F64, "mfma", 2) | (_, "mfma", 1) => a.word().into(),
            _ if self.sum_pitch() != sums.bits() => format!(".{a}.tied"),
            _ => format!(".{a}"),
        };
        format!("{unit}.{sums}.{size}x{size}x{depth}{factors}")
    }
}

impl fmt::Display for MatrixProduct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let MatrixProduct { size, depth, blocks, factors: [a, b], sums, .. } = *self;
        let kind = ["", "sparse ", "scaled "][self.kind as usize];
        write!(f, "{kind}{size}x{size}x{depth} product of {a}")?;
        if a != b {
            write!(f, " and {b}")?;
        }
        write!(f, " with {sums} sums")?;
        match self.core {
            MatrixCore::Mfma if blocks == 1 => Ok(()),
            MatrixCore::Mfma => write!(f, " in {blocks} blocks"),
            _ => write!(f, " from {} factors in each lane", self.factor_lengths()[0]),
        }
    }
}

/// What the name of an intrinsic says of a product: all but its blocks, and which of RDNA's cores.
#[derive(Clone, Copy, Debug)]
pub struct NamedProduct(pub MatrixProduct);

impl NamedProduct {
    /// From a name such as `mfma.f32.16x16x16bf16.1k` or `wmma.f16.16x16x16.f16.tied`.
    pub fn by_name(name: &str) -> Option<NamedProduct> {
        use {MatrixCore::*, ProductKind::*};
        let name = name.strip_suffix(".1k").or(name.strip_suffix(".tied")).unwrap_or(name);
        let (core, kind, rest) = match name.split_once('.')? {
            ("mfma", rest) if let Some(rest) = rest.strip_prefix("scale.") => (Mfma, Scaled, rest),
            ("mfma", rest) => (Mfma, Dense, rest),
            ("smfmac", rest) => (Mfma, Sparse, rest),
            ("wmma", rest) => (Wmma, Dense, rest),
            ("swmmac", rest) => (Wmma, Sparse, rest),
            _ => return None,
        };
        let (sums, rest) = rest.split_once('.')?;
        let [rows, columns, rest] = rest.splitn(3, 'x').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (depth, factors) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let byte = |word| NarrowFloat::by_word(word).filter(|it| it.bits() == 8).map(Narrow);
        let factors = match factors.strip_prefix('.').unwrap_or(factors) {
            "f8f6f4" if kind == Scaled => [Narrow(NarrowFloat::E4M3); 2],
            both if let Some((a, b)) = both.split_once(['.', '_']) => [byte(a)?, byte(b)?],
            word => [MatrixElement::by_word(word)?; 2],
        };
        let product = MatrixProduct {
            core,
            kind,
            size: rows
                .parse()
                .ok()
                .filter(|&size| matches!(size, 4 | 16 | 32) && rows == columns)?,
            depth: depth.parse().ok().filter(|depth| (1..=128).contains(depth))?,
            blocks: 1,
            factors,
            sums: MatrixElement::by_word(sums)?,
        };
        (product.mixes_formats() == (kind == Scaled)).then_some(NamedProduct(product))
    }

    /// The product whose A, B and C have so many dwords.
    pub fn with_dwords(self, [a, b, c]: [usize; 3]) -> Option<MatrixProduct> {
        let named = self.0;
        let choices = match named.core {
            MatrixCore::Mfma => {
                [1, 2, 4, 16].map(|blocks| MatrixProduct { blocks, ..named }).to_vec()
            }
            _ => vec![named, MatrixProduct { core: MatrixCore::RepeatingWmma, ..named }],
        };
        choices.into_iter().find(|product| {
            a * b * c != 0
                && product.factor_dwords().map(|dwords| dwords as usize) == [a, b]
                && product.sum_dwords() as usize == c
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
    /// The pattern in which lanes read B from other lanes. For f64, its bits negate A, B and C.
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
