//! Attributes, locations and affine maps.

use super::Printer;
use super::properties::{Entry, Shown};
use crate::ops::{FASTMATH_WORDS, OVERFLOW_WORDS, flag_words};
use crate::{AffineMap, AffineOp, AffineStep, Aliased, Attr, AttrKind, Location, Name, Type};

fn continues_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_$.".contains(c)
}

/// The flags of a set in MLIR's order and spacing, if `name` is such a set.
pub(super) fn canonical_flags(name: &str, body: &str) -> Option<String> {
    let (flags, separator) = match name {
        "arith.fastmath" => (&FASTMATH_WORDS[2..], ","),
        "llvm.fastmath" => {
            (&["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"][..], ", ")
        }
        "arith.overflow" => (&OVERFLOW_WORDS[1..], ", "),
        _ => return None,
    };
    let has = |flag: &&str| flag_words(body).any(|word| word == *flag || word == "fast");
    let present: Vec<&str> = flags.iter().copied().filter(has).collect();
    Some(match present.len() {
        0 => "none".into(),
        7 => "fast".into(),
        _ => present.join(separator),
    })
}

impl Printer<'_> {
    pub fn attr(&mut self, attr: Attr) {
        if !self.alias(attr) {
            self.spelt_attr(attr);
        }
    }

    /// An attribute without the type that a bare number has anyway.
    pub fn short_attr(&mut self, attr: Attr) {
        match *self.ir.attr_kind(attr) {
            AttrKind::Int(value, Type::I64) => write!(self, "{value}"),
            AttrKind::Float(bits, Type::F64) => {
                if self.number(bits as i64, Type::F64) {
                    self.put(" : f64");
                }
            }
            _ => self.attr(attr),
        }
    }

    /// An attribute itself, even if it has an alias.
    pub(super) fn spelt_attr(&mut self, attr: Attr) {
        self.bounded(|printer| printer.untyped_attr(attr));
        if let Some(ty) = self.ir.attr_type(attr).filter(|&ty| ty != Type::I1) {
            self.put(" : ");
            self.ty(ty);
        }
    }

    pub fn untyped_attr(&mut self, attr: Attr) {
        let ir = self.ir;
        match *ir.attr_kind(attr) {
            AttrKind::Unit => self.put("unit"),
            AttrKind::Int(value, ty) => drop(self.number(value, ty)),
            AttrKind::WideInt(value, _) => write!(self, "{}", value.get()),
            AttrKind::Float(bits, ty) => drop(self.number(bits as i64, ty)),
            AttrKind::String(text) => self.string(ir.text(text).as_bytes()),
            AttrKind::Bytes(ref bytes) => self.string(bytes),
            AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Array(ref items) => {
                self.put("[");
                self.commas(items, |printer, &item| printer.short_attr(item));
                self.put("]");
            }
            AttrKind::Dictionary(ref entries) => {
                self.put("{");
                self.commas(entries, |printer, entry| printer.entry(&Entry::of(ir, entry)));
                self.put("}");
            }
            AttrKind::SymbolRef(ref path) => {
                for (position, &name) in path.iter().enumerate() {
                    self.put(if position == 0 { "" } else { "::" });
                    self.symbol(name);
                }
            }
            AttrKind::DenseArray(elements, ty) => {
                self.put("array<");
                self.ty(ty);
                self.put(if ir.ints(elements).is_empty() { "" } else { ": " });
                self.commas(ir.ints(elements), |printer, &bits| _ = printer.number(bits, ty));
                self.put(">");
            }
            AttrKind::Dense(elements, ty) => self.dense(ir.ints(elements), ty),
            AttrKind::AffineMap(ref map) => {
                self.put("affine_map<");
                self.affine_map(map);
                self.put(">");
            }
            AttrKind::Strided { offset, strides } => {
                self.put("strided<[");
                self.commas(ir.ints(strides), |printer, &stride| printer.size(stride));
                self.put("]");
                if offset != 0 {
                    self.put(", offset: ");
                    self.size(offset);
                }
                self.put(">");
            }
            AttrKind::Dialect { name, body, .. } => {
                write!(self, "#{}", ir.text(name));
                if let Some(body) = body {
                    self.dialect_body(ir.text(name), ir.text(body));
                }
            }
            AttrKind::Location(ref location) => {
                self.put("loc(");
                self.location(location);
                self.put(")");
            }
            AttrKind::Opaque(text, _) => self.kept_text(ir.text(text)),
        }
    }

    /// `<body>`
    pub fn dialect_body(&mut self, name: &str, body: &str) {
        self.put("<");
        match canonical_flags(name, body) {
            Some(flags) => self.put(&flags),
            None => self.kept_text(body),
        }
        self.put(">");
    }

    /// Text that the reader kept as it was. The aliases in it were the source's, and are gone.
    pub(super) fn kept_text(&mut self, mut text: &str) {
        while let Some(start) = text.find(['"', '#', '!']) {
            self.put(&text[..start]);
            let rest = &text[start + 1..];
            let length = if text[start..].starts_with('"') {
                let mut escaped = false;
                let closes = |c| {
                    let closes = !escaped && c == '"';
                    escaped = !escaped && c == '\\';
                    closes
                };
                rest.find(closes).map_or(rest.len(), |end| end + 1)
            } else {
                rest.find(|c| !continues_word(c) && c != '-').unwrap_or(rest.len())
            };
            let token;
            (token, text) = text[start..].split_at(1 + length);
            match self.ir.aliased(token).filter(|_| !text.starts_with('<')) {
                Some(Aliased::Attr(attr)) => self.attr(attr),
                Some(Aliased::Type(ty)) => self.ty(ty),
                None => self.put(token),
            }
        }
        self.put(text);
    }

    pub fn string(&mut self, bytes: &[u8]) {
        self.put("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.put("\\\\"),
                b' '..=b'~' if byte != b'"' => self.text.push(byte.into()),
                _ => write!(self, "\\{byte:02X}"),
            }
        }
        self.put("\"");
    }

    fn word_or_string(&mut self, text: &str) {
        let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && text.chars().all(continues_word);
        if is_word { self.put(text) } else { self.string(text.as_bytes()) }
    }

    pub fn symbol(&mut self, name: Name) {
        self.put("@");
        self.word_or_string(self.ir.text(name));
    }

    fn entry(&mut self, entry: &Entry) {
        self.word_or_string(entry.name);
        match &entry.value {
            Shown::Attr(Attr::UNIT) => {}
            &Shown::Attr(attr) => {
                self.put(" = ");
                self.attr(attr);
            }
            Shown::Default(text) => write!(self, " = {text}"),
        }
    }

    /// A dictionary between two texts, unless it is empty.
    pub(super) fn entries(&mut self, open: &str, entries: &[Entry], close: &str) {
        if !entries.is_empty() {
            self.put(open);
            self.commas(entries, Self::entry);
            self.put(close);
        }
    }

    /// A space and a dictionary, unless it is empty.
    pub fn optional_dictionary(&mut self, dictionary: Option<Attr>) {
        if let Some(dictionary) = dictionary
            && matches!(self.ir.attr_kind(dictionary), AttrKind::Dictionary(entries) if !entries.is_empty())
        {
            self.put(" ");
            self.attr(dictionary);
        }
    }

    /// What stands inside `loc(...)`.
    pub(super) fn location_or_alias(&mut self, location: Option<Attr>) {
        if !location.is_some_and(|location| self.alias(location)) {
            self.spelt_location(location);
        }
    }

    /// Likewise, where an alias cannot stand. MLIR defines one all the same.
    pub(super) fn spelt_location(&mut self, location: Option<Attr>) {
        let Some(attr) = location else { return self.put("unknown") };
        match self.ir.attr_kind(attr) {
            _ if self.aliases.is_collecting() && self.alias(attr) => {}
            AttrKind::Location(location) => self.bounded(|printer| printer.location(location)),
            _ => self.attr(attr),
        }
    }

    fn location(&mut self, location: &Location) {
        match *location {
            Location::Unknown => self.put("unknown"),
            Location::File { file, start: (line, column), end } => {
                self.string(self.ir.text(file).as_bytes());
                write!(self, ":{line}:{column}");
                match end.filter(|&end| end != (line, column)) {
                    Some((last, column)) if last == line => write!(self, " to :{column}"),
                    Some((last, column)) => write!(self, " to {last}:{column}"),
                    None => {}
                }
            }
            Location::Named(name, child) => {
                self.string(self.ir.text(name).as_bytes());
                let unknown = AttrKind::Location(Location::Unknown);
                if child.is_some_and(|child| *self.ir.attr_kind(child) != unknown) {
                    self.put("(");
                    self.location_or_alias(child);
                    self.put(")");
                }
            }
            Location::CallSite(callee, caller) => {
                self.put("callsite(");
                self.location_or_alias(Some(callee));
                self.put(" at ");
                self.location_or_alias(Some(caller));
                self.put(")");
            }
            Location::Fused(metadata, ref parts) => {
                self.put("fused");
                if let Some(metadata) = metadata {
                    self.put("<");
                    self.attr(metadata);
                    self.put(">");
                }
                self.put("[");
                self.commas(parts, |printer, &part| printer.location_or_alias(Some(part)));
                self.put("]");
            }
        }
    }

    /// `(d0)[s0] -> (d0 + s0)`
    pub fn affine_map(&mut self, map: &AffineMap) {
        self.put("(");
        self.commas(0..map.dims, |printer, dim| write!(printer, "d{dim}"));
        self.put(")");
        if map.symbols > 0 {
            self.put("[");
            self.commas(0..map.symbols, |printer, symbol| write!(printer, "s{symbol}"));
            self.put("]");
        }
        let results = affine_results(map, |dim| format!("d{dim}"), |symbol| format!("s{symbol}"));
        write!(self, " -> ({})", results.join(", "));
    }
}

/// An affine expression as text.
struct Term {
    text: String,
    /// Its outermost operator.
    operator: Option<AffineOp>,
    constant: Option<i64>,
    /// What to subtract instead of adding this, if it is negative.
    negated: Option<String>,
}

impl Term {
    fn tight(self) -> String {
        if self.operator.is_some() { format!("({})", self.text) } else { self.text }
    }
}

/// The text of each result of a map, with these names for its inputs.
pub(crate) fn affine_results(
    map: &AffineMap,
    dim: impl Fn(u32) -> String,
    symbol: impl Fn(u32) -> String,
) -> Vec<String> {
    let atom = |text| Term { text, operator: None, constant: None, negated: None };
    let mut stack: Vec<Term> = Vec::new();
    for &step in &map.steps {
        let term = match step {
            AffineStep::Dim(position) => atom(dim(position)),
            AffineStep::Symbol(position) => atom(symbol(position)),
            AffineStep::Constant(value) => {
                let negated = value.checked_neg().filter(|&n| n > 0).map(|n| n.to_string());
                Term { constant: Some(value), negated, ..atom(value.to_string()) }
            }
            AffineStep::Binary(op) => {
                let (Some(mut right), Some(mut left)) = (stack.pop(), stack.pop()) else { break };
                let compound = |text, negated| Term { operator: Some(op), negated, ..atom(text) };
                // MLIR keeps a constant on the right.
                if matches!(op, AffineOp::Add | AffineOp::Mul)
                    && left.constant.is_some()
                    && right.constant.is_none()
                {
                    std::mem::swap(&mut left, &mut right);
                }
                let infix = |left: Term, word, right: Term| {
                    format!("{} {word} {}", left.tight(), right.tight())
                };
                match (op, right.negated.take()) {
                    (AffineOp::Add, Some(negated)) => compound(left.text + " - " + &negated, None),
                    (AffineOp::Add, None) => compound(left.text + " + " + &right.text, None),
                    (AffineOp::Mul, Some(_)) if right.constant == Some(-1) => {
                        let bare =
                            (left.operator != Some(AffineOp::Add)).then(|| left.text.clone());
                        let operand = left.tight();
                        compound(format!("-{operand}"), bare.or(Some(operand)))
                    }
                    (AffineOp::Mul, negated) => {
                        let negated = negated.filter(|_| right.constant.is_some());
                        let left = left.tight();
                        let negated = negated.map(|factor| format!("{left} * {factor}"));
                        compound(format!("{left} * {}", right.tight()), negated)
                    }
                    (AffineOp::Mod, _) => compound(infix(left, "mod", right), None),
                    (AffineOp::FloorDiv, _) => compound(infix(left, "floordiv", right), None),
                    (AffineOp::CeilDiv, _) => compound(infix(left, "ceildiv", right), None),
                }
            }
        };
        stack.push(term);
    }
    stack.into_iter().map(|term| term.text).collect()
}
