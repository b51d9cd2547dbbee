//! The syntax of types.

use super::Parser;
use crate::{Attr, AttrKind, DYNAMIC, Ints, Ir, MemRefType, Result, Signedness, Type, TypeKind};

/// The floats that have no constant in [`Type`].
const RARE_FLOATS: [(&str, u32); 14] = [
    ("f4E2M1FN", 4),
    ("f6E2M3FN", 6),
    ("f6E3M2FN", 6),
    ("f8E3M4", 8),
    ("f8E4M3", 8),
    ("f8E4M3B11FNUZ", 8),
    ("f8E4M3FN", 8),
    ("f8E4M3FNUZ", 8),
    ("f8E5M2", 8),
    ("f8E5M2FNUZ", 8),
    ("f8E8M0FNU", 8),
    ("tf32", 19),
    ("f80", 80),
    ("f128", 128),
];

/// The most dimensions of a shaped type, which is also NumPy's limit. Work on each element of a
/// vector grows with its rank.
const MAX_RANK: usize = 64;

/// The longest text of a type or an attribute that is worth remembering.
const MAX_REMEMBERED: usize = 160;

/// How many spellings of types are at hand. A later one takes the place of an earlier.
pub(super) const RECENT_TYPES: usize = 128;

impl<'s> Parser<'s> {
    pub(crate) fn ty(&mut self) -> Result<Type> {
        match self.peek() {
            b'i' if self.eat("index") => Ok(Type::INDEX),
            b'i' if self.eat("i32") => Ok(Type::I32),
            b'f' if self.eat("f32") => Ok(Type::F32),
            b'f' if self.eat("f16") => Ok(Type::F16),
            b'v' | b'm' => self.recent_type(),
            _ => self.other_type(),
        }
    }

    /// Most vectors and memrefs are known by how their shape starts, without a search for their end.
    #[inline(never)]
    fn recent_type(&mut self) -> Result<Type> {
        let place = self.recent_place();
        match self.recent_types[place] {
            Some((text, ty)) if self.is_at(text) => {
                self.advance_to(self.at + text.len());
                Ok(ty)
            }
            _ => self.other_type(),
        }
    }

    fn recent_place(&self) -> usize {
        // The last letter of `vector` or `memref`, the bracket, and six bytes of the shape.
        let hash = self.eight_at(self.at + 5).wrapping_mul(Self::SPREAD);
        (hash >> (64 - RECENT_TYPES.ilog2())) as usize
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<Type> {
        let word = self.peek_word();
        let ty = match word {
            "i1" => Type::I1,
            "i8" => Type::I8,
            "i16" => Type::I16,
            "i64" => Type::I64,
            "bf16" => Type::BF16,
            "f64" => Type::F64,
            "memref" | "vector" => return self.remembered_type(),
            _ => return self.nested(Self::rare_type),
        };
        self.advance_to(self.at + word.len());
        Ok(ty)
    }

    /// The text from here to the `>` that seems to close the first `<`. It is only a guess: what is
    /// remembered under it must have been parsed from exactly this text.
    pub(super) fn bracketed_text(&self) -> Option<&'s str> {
        let mut depth = 0;
        for (at, &byte) in self.source.as_bytes()[self.at..].iter().take(MAX_REMEMBERED).enumerate()
        {
            match byte {
                b'<' => depth += 1,
                b'>' if self.byte_at(self.at + at - 1) == b'-' => {}
                b'>' if depth <= 1 => return Some(&self.source[self.at..=self.at + at]),
                b'>' => depth -= 1,
                _ => {}
            }
        }
        None
    }

    /// A kernel repeats a few long types on most of its lines, so each spelling is parsed once.
    fn remembered_type(&mut self) -> Result<Type> {
        let (start, text, place) = (self.at, self.bracketed_text(), self.recent_place());
        if let Some(text) = text
            && let Some(&ty) = self.known_types.get(text)
        {
            self.recent_types[place] = Some((text, ty));
            self.advance_to(start + text.len());
            return Ok(ty);
        }
        let ty = self.nested(Self::rare_type)?;
        if let Some(text) = text.filter(|text| start + text.len() == self.last_end) {
            self.known_types.insert(text, ty);
        }
        Ok(ty)
    }

    fn rare_type(&mut self) -> Result<Type> {
        let start = self.at;
        let kind = match self.peek() {
            b'(' => {
                let (mut inputs, mut results) = (Vec::new(), Vec::new());
                self.parenthesized_types(&mut inputs)?;
                self.expect("->")?;
                self.result_types(&mut results)?;
                TypeKind::Function(inputs.into(), results.into())
            }
            b'!' => {
                let name = self.sigil_name(b'!', "a type")?;
                if let Some(keyword) = name.strip_prefix("!llvm.")
                    && let Some(ty) = self.llvm_type(keyword)?
                {
                    return Ok(self.ir.intern_type(TypeKind::Llvm(ty)));
                }
                if self.byte_at(self.last_end) == b'<' {
                    self.angle_body()?;
                } else if !name.contains('.') {
                    return self.type_aliases.get(name).copied().ok_or_else(|| {
                        let remedy = format!("define it above its first use: `{name} = ...`");
                        self.error_from(start, format!("`{name}` is not defined"), remedy)
                    });
                }
                self.opaque_type(start)
            }
            _ => match self.word("a type")? {
                "memref" => self.memref_type(start)?,
                word @ ("vector" | "tensor") => self.vector_or_tensor(word == "vector", start)?,
                "complex" | "tuple" => {
                    self.angle_body()?;
                    self.opaque_type(start)
                }
                "none" => self.opaque_type(start),
                word => scalar_type(word).ok_or_else(|| {
                    let remedy = "write a type such as `i32`, `f32`, `index` or `memref<4xf32>`";
                    self.error_from(start, format!("`{word}` is not a type"), remedy)
                })?,
            },
        };
        Ok(self.ir.intern_type(kind))
    }

    fn opaque_type(&mut self, start: usize) -> TypeKind {
        TypeKind::Opaque(self.ir.intern(&self.source[start..self.last_end]))
    }

    /// The `4x?x` of a shaped type.
    fn shape(&mut self) -> Result<Ints> {
        let mut sizes = Vec::new();
        loop {
            let start = self.at;
            sizes.push(match self.peek() {
                b'?' => {
                    self.advance_to(start + 1);
                    DYNAMIC
                }
                b'0'..=b'9' => self.take_to(self.end_of_digits(start)).parse().map_err(|_| {
                    self.error_from(start, "this size needs more than 63 bits", "use a smaller one")
                })?,
                _ => return Ok(self.ir.intern_ints(&sizes)),
            });
            if sizes.len() > MAX_RANK {
                let cause = format!("this type has more than {MAX_RANK} dimensions");
                return Err(self.error_from(start, cause, "merge some of them"));
            }
            self.times()?;
        }
    }

    /// So many sizes with an `x` between them.
    pub(crate) fn sizes<const N: usize>(&mut self) -> Result<[u16; N]> {
        let mut sizes = [0; N];
        for (i, size) in sizes.iter_mut().enumerate() {
            if i > 0 {
                self.times()?;
            }
            let start = self.at;
            let digits = self.take_to(self.end_of_digits(start));
            *size = digits.parse().map_err(|_| {
                self.error_from(start, "expected a small size", "write a shape such as `16x16x16`")
            })?;
        }
        Ok(sizes)
    }

    /// The `x` after a size, which runs into the next word.
    pub(super) fn times(&mut self) -> Result<()> {
        if self.peek() != b'x' {
            return Err(self.expected("`x`"));
        }
        self.advance_to(self.at + 1);
        Ok(())
    }

    fn vector_or_tensor(&mut self, is_vector: bool, start: usize) -> Result<TypeKind> {
        let open = self.at;
        self.expect("<")?;
        let shape = self.shape()?;
        if self.sees("tensor") {
            return Err(self.expected("the type of an element"));
        }
        // Scalable vectors, and unranked or encoded tensors, are kept as text.
        let element = if matches!(self.peek(), b'[' | b'*') { None } else { Some(self.ty()?) };
        let Some(element) = element.filter(|_| is_vector || self.peek() != b',') else {
            self.at = open;
            self.angle_body()?;
            return Ok(self.opaque_type(start));
        };
        self.expect(">")?;
        if !is_vector {
            return Ok(TypeKind::Tensor(shape, element));
        }
        if self.ir.ints(shape).iter().any(|&size| size <= 0) {
            let cause = "the sizes of a vector must be positive constants";
            return Err(self.error_from(start, cause, "write a size such as `vector<4xf32>`"));
        }
        if self.ir.bit_width(element).is_none()
            && self.ir.pointer_space(element).is_none()
            && !matches!(self.ir.type_kind(element), TypeKind::Opaque(_))
        {
            let cause = format!("a vector cannot hold `{}`", self.ir.show_type(element));
            return Err(self.error_from(start, cause, "use an integer, `index` or a float"));
        }
        Ok(TypeKind::Vector(shape, element))
    }

    fn memref_type(&mut self, start: usize) -> Result<TypeKind> {
        self.expect("<")?;
        let shape = if self.eat("*") { self.times().map(|()| None)? } else { Some(self.shape()?) };
        let element = self.ty()?;
        if let TypeKind::Tensor(..) | TypeKind::Function(..) | TypeKind::Llvm(_) =
            self.ir.type_kind(element)
        {
            let cause = format!("a memref cannot hold `{}`", self.ir.show_type(element));
            return Err(self.error_from(start, cause, "use a scalar or a vector"));
        }
        let (mut layout, mut space) = (None, None);
        while space.is_none() && self.eat(",") {
            let attr = self.attribute()?;
            let rank = match self.ir.attr_kind(attr) {
                AttrKind::Strided { strides, .. } => self.ir.ints(*strides).len(),
                AttrKind::AffineMap(map) => map.dims as usize,
                _ => {
                    space = Some(attr);
                    continue;
                }
            };
            if layout.replace(attr).is_some() || shape.map(|s| self.ir.ints(s).len()) != Some(rank)
            {
                let cause = "this layout does not fit the memref's rank";
                return Err(self.error_from(start, cause, "give one stride for each dimension"));
            }
        }
        self.expect(">")?;
        if let Some(space) = space.filter(|&space| !is_memory_space(&self.ir, space)) {
            let cause = format!("`{}` is not a memory space", self.ir.show_attr(space));
            let remedy = "write a number, or one such as `#gpu.address_space<workgroup>`";
            return Err(self.error_from(start, cause, remedy));
        }
        // MLIR drops both defaults, so a type that spells them out is the same type.
        let space = space.filter(|&space| self.ir.as_int(space) != Some(0));
        let layout = layout.filter(
            |&layout| !matches!(self.ir.attr_kind(layout), AttrKind::AffineMap(m) if m.is_identity()),
        );
        Ok(match shape {
            Some(shape) => TypeKind::MemRef(MemRefType { shape, element, layout, space }),
            None => TypeKind::UnrankedMemRef(element, space),
        })
    }

    /// `(a, b)`
    pub(crate) fn parenthesized_types(&mut self, types: &mut Vec<Type>) -> Result<()> {
        self.list("(", ")", |parser| parser.ty().map(|ty| types.push(ty)))
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub(crate) fn result_types(&mut self, types: &mut Vec<Type>) -> Result<()> {
        if self.peek() == b'(' {
            self.parenthesized_types(types)
        } else {
            self.ty().map(|ty| types.push(ty))
        }
    }
}

fn is_memory_space(ir: &Ir, space: Attr) -> bool {
    const KNOWN: [(&str, &[&str]); 2] = [
        ("gpu.address_space", &["global", "workgroup", "private", "constant"]),
        ("amdgpu.address_space", &["fat_raw_buffer", "buffer_rsrc", "fat_structured_buffer"]),
    ];
    match ir.attr_kind(space) {
        AttrKind::Dialect { .. } => KNOWN.iter().all(|(name, words)| {
            ir.dialect_body(space, name).is_none_or(|word| words.contains(&word.trim_ascii()))
        }),
        kind => matches!(kind, AttrKind::Int(..) | AttrKind::String(_) | AttrKind::Dictionary(_)),
    }
}

fn scalar_type(word: &str) -> Option<TypeKind> {
    if let Some(&(name, bits)) = RARE_FLOATS.iter().find(|(name, _)| *name == word) {
        return Some(TypeKind::Float(bits, name));
    }
    let (prefix, digits) = word.split_once('i')?;
    let signedness = match prefix {
        "" => Signedness::Signless,
        "s" => Signedness::Signed,
        "u" => Signedness::Unsigned,
        _ => return None,
    };
    Some(TypeKind::Int(digits.parse().ok().filter(|&bits| bits < 1 << 24)?, signedness))
}
