//! Reads the text of LLVM 17 to 24, in one pass over its bytes.
//!
//! The text may use a thing before it defines it. Values and symbols then get stand-ins; attribute
//! groups and metadata are filled in at the end; and for a named type, the reader looks ahead.

mod attributes;
mod calls;
mod constants;
mod cursor;
mod detect;
mod instructions;
mod locate;
mod lookahead;
mod memory;
mod metadata;
mod numbers;
mod symbols;
mod types;
mod values;
mod window;

pub use detect::{is_llvm_ir, refuse_bitcode};
pub use locate::{Locator, SourceLocation};

use std::fmt;

use rustc_hash::FxHashMap;
use wavelift_base::{Diagnostic, Result, Span};

use crate::{AddressSpace, Body, CallSite, CallSiteId, DataLayout, MAX_NESTING, Module, Value};
use cursor::Cursor;
use lookahead::Lookahead;

/// The most bytes in a text.
pub const MAX_TEXT_SIZE: usize = 1 << 28;

const BYTES_PER_INSTRUCTION: usize = 48;

struct Reader<'s> {
    cursor: Cursor<'s>,
    lookahead: Lookahead<'s>,
    /// How many types and constants are open.
    depth: usize,
    module: Module,
    types: types::KnownTypes<'s>,
    symbols: symbols::Symbols<'s>,
    groups: attributes::Groups,
    nodes: metadata::Nodes<'s>,
    /// By what a call says, and the attribute groups that it names.
    call_sites: FxHashMap<(CallSite, Vec<u32>), CallSiteId>,
    small_ints: [Option<Value>; 256],
    /// The function that is being read, and its names.
    body: Body,
    scope: values::Scope<'s>,
}

/// The module, not yet verified.
pub(crate) fn parse(text: &str) -> Result<Module> {
    refuse_bitcode(text.as_bytes())?;
    if text.len() > MAX_TEXT_SIZE {
        let cause = format!("the text is larger than {} MiB", MAX_TEXT_SIZE >> 20);
        return Err(Diagnostic::new(Span::default(), cause, "split the module"));
    }
    let mut cursor = Cursor::new(text);
    let module = header(&mut cursor)?;
    // Mostly the first function is nearly all of the text.
    let instructions = (text.len() / BYTES_PER_INSTRUCTION).min(1 << 14);
    let mut reader = Reader {
        cursor,
        lookahead: Lookahead::new(cursor),
        depth: 0,
        module,
        types: Default::default(),
        symbols: Default::default(),
        groups: Default::default(),
        nodes: Default::default(),
        call_sites: FxHashMap::default(),
        small_ints: [None; _],
        body: Body::with_capacity(instructions),
        scope: values::Scope::with_capacity(instructions),
    };
    while !reader.cursor.is_at_end() {
        reader.entity()?;
    }
    reader.read_nodes()?;
    reader.declare_intrinsics()?;
    reader.copy_groups(text.len())?;
    Ok(reader.module)
}

/// An empty module for the target that the first lines name.
fn header(cursor: &mut Cursor) -> Result<Module> {
    let (mut source_filename, mut triple, mut layout) = (None, None, None);
    loop {
        let is_target = cursor.eat_word("target");
        let setting = match cursor.word() {
            "source_filename" if !is_target => &mut source_filename,
            "triple" if is_target => &mut triple,
            "datalayout" if is_target => &mut layout,
            _ if is_target => return Err(cursor.unexpected("`triple` or `datalayout`")),
            _ => break,
        };
        cursor.advance(cursor.word().len());
        cursor.expect(b'=')?;
        let start = cursor.at;
        *setting = Some((Box::<str>::from(cursor.string()?), cursor.span_from(start)));
    }
    triple.iter().try_for_each(|(triple, span)| check_triple(triple, *span))?;
    let meaning = layout.as_ref().map(|(text, span)| data_layout(text, *span)).transpose()?;
    let mut module = Module::new(meaning.unwrap_or_default());
    module.triple = triple;
    module.source_filename = source_filename.map(|setting| setting.0);
    module.data_layout = layout.map(|setting| setting.0);
    Ok(module)
}

fn check_triple(triple: &str, span: Span) -> Result<()> {
    let machine = triple.split('-').next().unwrap_or_default();
    let is_amdgpu = machine == "amdgcn" || machine.starts_with("amdgpu");
    // These two pass a kernel its arguments in other ways.
    let is_for_graphics = triple.split('-').any(|part| matches!(part, "amdpal" | "mesa3d"));
    if triple.is_empty() || is_amdgpu && !is_for_graphics {
        return Ok(());
    }
    let cause = format!("this module is for `{}`", triple.escape_debug());
    Err(Diagnostic::new(span, cause, "have the front end compile it for `amdgcn-amd-amdhsa`"))
}

/// What the text leaves out is AMDGPU's, and what it says of pointers must be.
fn data_layout(text: &str, span: Span) -> Result<DataLayout> {
    let own = DataLayout::default().overridden(text);
    let widths = [64, 64, 32, 32, 64, 32, 32, 160, 128, 192];
    let is_amdgpu = |layout: &DataLayout| {
        let mut spaces = (0..).map(AddressSpace).zip(widths);
        !layout.is_big_endian && spaces.all(|(space, bits)| layout.pointer(space).bits == bits)
    };
    let remedy = "remove the line, or have the front end compile for `amdgcn-amd-amdhsa`";
    own.filter(is_amdgpu)
        .ok_or_else(|| Diagnostic::new(span, "this is not AMDGPU's data layout", remedy))
}

impl Reader<'_> {
    /// One thing at the top level.
    fn entity(&mut self) -> Result<()> {
        match self.cursor.peek() {
            b'!' => return self.node_definition(),
            b'@' => return self.variable_or_alias(),
            b'%' => return self.type_definition(),
            b'$' => return self.comdat(),
            _ => {}
        }
        let (before, word) = (self.cursor, self.cursor.word());
        self.cursor.advance(word.len());
        match word {
            "define" | "declare" => return self.function(word == "define"),
            "attributes" => return self.attribute_group(),
            "module" if self.cursor.is_at_word("asm") => {
                return Err(self.unsupported("`module asm`"));
            }
            "target" | "source_filename" => {
                let cause = format!("`{word}` comes after the module's content");
                return Err(Diagnostic::new(before.token_span(), cause, "move it to the top"));
            }
            // The order of uses, and the summary for link-time optimisation.
            "uselistorder" | "uselistorder_bb" => {}
            "" if before.peek() == b'^' => {}
            _ => return Err(before.unexpected("a function, a variable, a type or metadata")),
        }
        self.cursor.advance(self.cursor.line_length());
        Ok(())
    }

    /// `$name = comdat any`, which only a linker needs.
    fn comdat(&mut self) -> Result<()> {
        self.cursor.name(1)?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("comdat")?;
        let is_kind = |word: &str| word.starts_with(char::is_lowercase).then_some(());
        self.cursor.expect_keyword(is_kind, "a kind of comdat")
    }

    /// Reads something that may be inside another of its kind.
    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let cause = format!("types and constants nest at most {MAX_NESTING} deep");
            return Err(Diagnostic::new(self.cursor.token_span(), cause, "flatten this one"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads items with commas between them, and the bracket that closes them.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.cursor.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.cursor.eat(b',') {
                return self.cursor.expect(close);
            }
        }
    }

    /// For what is valid LLVM IR, starts at the next token, and has no meaning in a kernel here.
    #[cold]
    fn unsupported(&self, what: &str) -> Box<Diagnostic> {
        let cause = format!("{what} is not supported");
        Diagnostic::new(self.cursor.token_span(), cause, "write the kernel without it")
    }
}

#[cold]
fn defined_twice(span: Span, name: fmt::Arguments) -> Box<Diagnostic> {
    Diagnostic::new(span, format!("`{name}` is defined twice"), "rename or remove one")
}

/// Looks in rows that are sorted by their numbers, which mostly count up from 0.
#[inline]
fn find_numbered<T: Copy>(rows: &[(u32, T)], number: u32) -> Option<T> {
    match rows.get(number as usize) {
        Some(&(own, found)) if own == number => Some(found),
        _ => rows.binary_search_by_key(&number, |row| row.0).ok().map(|index| rows[index].1),
    }
}
