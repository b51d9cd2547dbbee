//! The reader: one pass of recursive descent from text to [`Ir`].

mod affine;
mod attributes;
mod cursor;
mod custom;
mod foreign;
mod literals;
mod llvm_types;
mod operations;
mod origin;
mod releases;
mod repeats;
mod scope;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use operations::{DeferredLocation, PendingOp};
use origin::Lines;
pub use origin::Origin;
use scope::Scopes;

use crate::{Attr, AttrKind, Diagnostic, Ir, Name, OpKind, Result, Span, Type};

/// How deep regions, types and attributes may nest. It bounds the stack of all that walks the IR.
pub const MAX_NESTING: usize = 200;

/// Offsets and handles have 32 bits, and a byte of text makes at most a few handles.
const MAX_SOURCE_BYTES: usize = 1 << 30;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A generous guess, so that the arenas seldom grow.
const BYTES_PER_OP: usize = 40;

/// The text of a file, or an error that says what the file is instead.
///
/// The error's span is empty, and lies at the end of the part of `bytes` that is text.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    let refuse = |at, cause, remedy| Diagnostic::new(Span::new(at, at), cause, remedy);
    if bytes.starts_with(b"ML\xefR") {
        let remedy = "turn it into text with `mlir-opt FILE -o FILE.mlir`";
        return Err(refuse(0, "this is MLIR bytecode, and wavelift reads text", remedy));
    }
    if bytes.starts_with(b"\x7fELF") {
        return Err(refuse(0, "this is an ELF file, not MLIR", "pass the kernel's source"));
    }
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(refuse(0, "this file is in UTF-16", "save it as UTF-8"));
    }
    str::from_utf8(bytes).map_err(|error| {
        let at = error.valid_up_to().min(MAX_SOURCE_BYTES);
        refuse(at, "this file is not valid UTF-8", "pass MLIR text, saved as UTF-8")
    })
}

/// Whether the functions that are being read must be understood.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HostCode {
    Read,
    Optional,
    /// Only each `gpu.launch` must be, and the other operations as far as their syntax is known.
    AroundLaunch,
}

/// Reads what follows the name of an operation in custom form.
pub(crate) type CustomSyntax = fn(&mut Parser) -> Result<()>;

pub(crate) struct Parser<'s> {
    source: &'s str,
    /// Where the next token starts.
    pub(crate) at: usize,
    /// Where the last token ended.
    last_end: usize,
    depth: usize,

    pub(crate) ir: Ir,
    /// The innermost operation that is being read.
    pub(crate) op: PendingOp<'s>,
    /// Emptied operations, whose lists are reused.
    spare_ops: Vec<PendingOp<'s>>,
    scopes: Scopes<'s>,
    custom_syntax: CustomSyntax,
    /// The dialect of operations that are written without one.
    default_dialect: &'static str,
    /// The operation whose region is being read.
    parent: OpKind,
    host_code: HostCode,
    /// Whether the error that is being returned is for an operation of unknown syntax.
    met_unknown_syntax: bool,

    type_aliases: FxHashMap<&'s str, Type>,
    attr_aliases: FxHashMap<&'s str, Attr>,
    deferred_locations: Vec<DeferredLocation<'s>>,
    /// Only for a module that is to be printed again.
    lines: Option<Lines>,
    /// An offset in the source, and how many lines end before it.
    counted_lines: (usize, u32),
    known_types: FxHashMap<&'s str, Type>,
    recent_types: [Option<(&'s str, Type)>; types::RECENT_TYPES],
    recent_lines: [Option<repeats::Spelling>; repeats::RECENT_LINES],
    known_attrs: FxHashMap<&'s str, Attr>,
    /// The dialect's name for the last set of flags, its text, and its attribute.
    last_flags: Option<(&'static str, &'s str, Attr)>,
    /// By the dialect's name for a keyword, what comes before it, and the word.
    known_keywords: FxHashMap<[&'static str; 3], Attr>,

    seen_keys: FxHashSet<Name>,
    scratch_text: String,
    scratch_ints: Vec<i64>,
}

/// Reads a file without verifying it.
pub(crate) fn parse(
    source: &str,
    origin: Option<Origin>,
    host_code: HostCode,
    custom_syntax: CustomSyntax,
) -> Result<Ir> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Diagnostic::new(Span::default(), "this file is over 1 GiB", "split it up"));
    }
    let mut parser = Parser {
        source,
        at: 0,
        last_end: 0,
        depth: 0,
        ir: Ir::with_capacity(source.len() / BYTES_PER_OP),
        op: PendingOp::default(),
        spare_ops: Vec::new(),
        scopes: Scopes::default(),
        default_dialect: "builtin",
        parent: OpKind::Module,
        custom_syntax,
        host_code,
        met_unknown_syntax: false,
        type_aliases: FxHashMap::default(),
        attr_aliases: FxHashMap::default(),
        deferred_locations: Vec::new(),
        lines: None,
        counted_lines: (0, 0),
        known_types: FxHashMap::default(),
        recent_types: [None; _],
        recent_lines: [None; _],
        known_attrs: FxHashMap::default(),
        last_flags: None,
        known_keywords: FxHashMap::default(),
        seen_keys: FxHashSet::default(),
        scratch_text: String::new(),
        scratch_ints: Vec::new(),
    };
    parser.ir.source_bytes = source.len();
    parser.advance_to(if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    parser.lines = origin.map(|origin| Lines::new(&mut parser.ir, source, origin));
    parser.file()?;
    parser.keep_aliases();
    Ok(parser.ir)
}

impl Parser<'_> {
    fn file(&mut self) -> Result<()> {
        let (region, block) = (self.ir.create_region(), self.ir.create_block());
        self.ir.append_block(region, block);
        self.scopes.enter(true);
        while self.at < self.source.len() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.sees("{-#") => self.skip_file_metadata()?,
                _ => self.operation(block)?,
            }
        }
        self.scopes.leave()?;
        self.scopes.resolve_forward_uses(&mut self.ir);
        self.resolve_deferred_locations()?;

        let only = self.ir.ops(block).next().filter(|&first| self.ir.last_op(block) == Some(first));
        let root = only.filter(|&op| self.ir.kind(op) == OpKind::Module).unwrap_or_else(|| {
            self.op.new.kind = OpKind::Module;
            self.op.new.span = Span::default();
            self.op.new.regions.push(region);
            self.ir.create_op(&mut self.op.new)
        });
        self.ir.set_root(root);
        Ok(())
    }

    fn alias_definition(&mut self) -> Result<()> {
        let (start, sigil) = (self.at, self.peek());
        let name = self.sigil_name(sigil, "the name of an alias")?;
        let span = self.span_from(start);
        if name.contains('.') {
            let cause = "names with a dot belong to dialects";
            return Err(Diagnostic::new(span, cause, "name the alias without one"));
        }
        self.expect("=")?;
        let repeated = if sigil == b'#' {
            let attr = self.attribute()?;
            self.attr_aliases.insert(name, attr).is_some()
        } else {
            let ty = self.ty()?;
            self.type_aliases.insert(name, ty).is_some()
        };
        if repeated {
            return Err(Diagnostic::new(span, format!("`{name}` is defined twice"), "rename one"));
        }
        Ok(())
    }

    /// `{-# ... #-}` holds resources and reproducers, which no known operation uses.
    fn skip_file_metadata(&mut self) -> Result<()> {
        let Some(length) = self.source[self.at..].find("#-}") else {
            let cause = "this `{-#` is never closed";
            return Err(Diagnostic::new(self.next_span(), cause, "end it with `#-}`"));
        };
        let text = self.take_to(self.at + length + "#-}".len());
        if self.lines.is_some() {
            self.ir.file_metadata.get_or_insert_default().push_str(text);
        }
        Ok(())
    }

    /// Adds an attribute to the operation that is being read.
    pub(crate) fn set(&mut self, name: Name, kind: AttrKind) {
        let value = self.ir.intern_attr(kind);
        self.set_attr(name, value);
    }

    pub(crate) fn set_attr(&mut self, name: Name, value: Attr) {
        self.op.new.attrs.push(crate::NamedAttr { name, value });
    }

    /// An attribute that the operation that is being read already has.
    pub(crate) fn pending_attr(&self, name: Name) -> Option<Attr> {
        self.op.new.attrs.iter().find(|entry| entry.name == name).map(|entry| entry.value)
    }

    /// Adds an `array<ty: ...>`.
    pub(crate) fn set_ints(&mut self, name: Name, ints: &[i64], ty: Type) {
        let ints = self.ir.intern_ints(ints);
        self.set(name, AttrKind::DenseArray(ints, ty));
    }
}
