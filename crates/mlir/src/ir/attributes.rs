//! Attributes and locations. They are interned, like types.

use super::{AffineMap, Ints, Ir, Name, Op, Type, TypeKind, key};

/// An interned attribute: see [`Ir::attr_kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attr(pub(super) u32);

impl Attr {
    /// `unit`
    pub const UNIT: Attr = Attr(0);
}

/// An entry of an attribute dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NamedAttr {
    /// The key.
    pub name: Name,
    /// The value.
    pub value: Attr,
}

/// What an attribute is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    /// Present, with no value.
    Unit,
    /// An integer or a boolean, sign-extended from the width of its type.
    Int(i64, Type),
    /// One that needs more than 64 bits, and at most 128.
    WideInt(WideInt, Type),
    /// The bits of a float.
    Float(u64, Type),
    /// A string that is valid UTF-8.
    String(Name),
    /// Any other string.
    Bytes(Box<[u8]>),
    /// A type.
    Type(Type),
    /// `[a, b]`
    Array(Box<[Attr]>),
    /// `{a = b}`, sorted by the text of the keys.
    Dictionary(Box<[NamedAttr]>),
    /// `@a::@b`
    SymbolRef(Box<[Name]>),
    /// `array<i32: 1, 2>`: the elements, held as in `Int` and `Float`, and their type.
    DenseArray(Ints, Type),
    /// `dense<[1, 2]> : vector<2xi32>`: the elements and the whole type. A splat has one element.
    Dense(Ints, Type),
    /// `affine_map<...>`
    AffineMap(AffineMap),
    /// The layout `strided<[strides], offset: offset>`.
    Strided {
        /// In elements, or [`DYNAMIC`](super::DYNAMIC).
        offset: i64,
        /// Likewise.
        strides: Ints,
    },
    /// `#name<body> : ty`, as in `#gpu.address_space<private>` or `#gpu<dim x>`.
    Dialect {
        /// What follows the `#`.
        name: Name,
        /// The text between the angle brackets.
        body: Option<Name>,
        /// The type after the colon.
        ty: Option<Type>,
    },
    /// `loc(...)`
    Location(Location),
    /// Any other built-in attribute, kept as its text, and its type.
    Opaque(Name, Option<Type>),
}

/// Where an operation came from, as its producer recorded it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// `unknown`
    Unknown,
    /// `"file":line:column to line:column`
    File {
        /// The file's name.
        file: Name,
        /// The first line and column. A column that is not written is 0.
        start: (u32, u32),
        /// The last line and column, if the location is a range.
        end: Option<(u32, u32)>,
    },
    /// `"name"(child)`
    Named(Name, Option<Attr>),
    /// `callsite(callee at caller)`
    CallSite(Attr, Attr),
    /// `fused<metadata>[parts]`
    Fused(Option<Attr>, Box<[Attr]>),
}

/// An `i128` that needs no more alignment than the other attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WideInt(pub(crate) [u8; 16]);

impl WideInt {
    /// Its value, sign-extended from the width of its type.
    pub fn get(self) -> i128 {
        i128::from_le_bytes(self.0)
    }
}

impl Ir {
    /// The handle of an attribute.
    pub fn intern_attr(&mut self, kind: AttrKind) -> Attr {
        Attr(self.attributes.insert_full(kind).0 as u32)
    }

    /// What an attribute is.
    pub fn attr_kind(&self, attr: Attr) -> &AttrKind {
        &self.attributes[attr.0 as usize]
    }

    /// The type of an attribute that has one.
    pub fn attr_type(&self, attr: Attr) -> Option<Type> {
        match *self.attr_kind(attr) {
            AttrKind::Int(_, ty) | AttrKind::Float(_, ty) | AttrKind::Dense(_, ty) => Some(ty),
            AttrKind::WideInt(_, ty) => Some(ty),
            AttrKind::Dialect { ty, .. } | AttrKind::Opaque(_, ty) => ty,
            _ => None,
        }
    }

    /// The value of an integer attribute.
    pub fn as_int(&self, attr: Attr) -> Option<i64> {
        match *self.attr_kind(attr) {
            AttrKind::Int(value, _) => Some(value),
            _ => None,
        }
    }

    /// The entries of an array attribute.
    pub fn as_array(&self, attr: Attr) -> Option<&[Attr]> {
        match self.attr_kind(attr) {
            AttrKind::Array(entries) => Some(entries),
            _ => None,
        }
    }

    /// The bytes of a string.
    pub fn as_bytes(&self, attr: Attr) -> Option<&[u8]> {
        match self.attr_kind(attr) {
            &AttrKind::String(text) => Some(self.text(text).as_bytes()),
            AttrKind::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A string that is text.
    pub fn as_text(&self, attr: Attr) -> Option<&str> {
        match *self.attr_kind(attr) {
            AttrKind::String(text) => Some(self.text(text)),
            _ => None,
        }
    }

    /// `#name<body>`
    pub fn dialect_attr(&mut self, name: &str, body: &str) -> Attr {
        let (name, body) = (self.intern(name), Some(self.intern(body)));
        self.intern_attr(AttrKind::Dialect { name, body, ty: None })
    }

    /// An attribute of an operation whose name is too rare to be a [`key`].
    pub fn attr_named(&self, op: Op, name: &str) -> Option<Attr> {
        self.attrs(op).iter().find(|entry| self.text(entry.name) == name).map(|entry| entry.value)
    }

    /// The body of `#name<body>`.
    pub fn dialect_body(&self, attr: Attr, name: &str) -> Option<&str> {
        match *self.attr_kind(attr) {
            AttrKind::Dialect { name: found, body, .. } if self.text(found) == name => {
                Some(self.text(body?))
            }
            _ => None,
        }
    }

    /// An attribute or a property of an operation.
    pub fn attr(&self, op: Op, name: Name) -> Option<Attr> {
        self.attrs(op).iter().find(|entry| entry.name == name).map(|entry| entry.value)
    }

    /// Whether an operation has an attribute.
    pub fn has_attr(&self, op: Op, name: Name) -> bool {
        self.attr(op, name).is_some()
    }

    /// An operation's integer attribute.
    pub fn int_attr(&self, op: Op, name: Name) -> Option<i64> {
        self.as_int(self.attr(op, name)?)
    }

    /// An operation's `array<...>` attribute. One that is absent is empty.
    pub fn ints_attr(&self, op: Op, name: Name) -> &[i64] {
        match self.attr(op, name).map(|attr| self.attr_kind(attr)) {
            Some(&AttrKind::DenseArray(ints, _)) => self.ints(ints),
            _ => &[],
        }
    }

    /// The integers of an attribute such as `[1, 2]`, if it holds nothing else.
    pub fn as_int_array(&self, attr: Attr) -> Option<Vec<i64>> {
        self.as_array(attr)?.iter().map(|&entry| self.as_int(entry)).collect()
    }

    /// An operation's affine map attribute.
    pub fn map_attr(&self, op: Op, name: Name) -> Option<&AffineMap> {
        match self.attr_kind(self.attr(op, name)?) {
            AttrKind::AffineMap(map) => Some(map),
            _ => None,
        }
    }

    /// An operation's type attribute.
    pub fn type_attr(&self, op: Op, name: Name) -> Option<Type> {
        match *self.attr_kind(self.attr(op, name)?) {
            AttrKind::Type(ty) => Some(ty),
            _ => None,
        }
    }

    /// An operation's string attribute.
    pub fn string_attr(&self, op: Op, name: Name) -> Option<Name> {
        match *self.attr_kind(self.attr(op, name)?) {
            AttrKind::String(text) => Some(text),
            _ => None,
        }
    }

    /// The name of the symbol that an operation defines.
    pub fn symbol_name(&self, op: Op) -> Option<&str> {
        self.string_attr(op, key::SYM_NAME).map(|name| self.text(name))
    }

    /// The inputs and the results of a function.
    pub fn signature(&self, function: Op) -> Option<(&[Type], &[Type])> {
        match self.type_kind(self.type_attr(function, key::FUNCTION_TYPE)?) {
            TypeKind::Function(inputs, results) => Some((inputs, results)),
            TypeKind::Llvm(super::LlvmType::Function { inputs, result, .. }) => {
                Some((inputs, result.as_slice()))
            }
            _ => None,
        }
    }
}

impl Attr {
    /// A number that no other attribute of its module has.
    pub const fn number(self) -> u32 {
        self.0
    }
}
