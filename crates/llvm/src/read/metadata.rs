//! Metadata. A node is skipped where it is defined, and only its offset is kept. When the text has
//! ended, the few that an attachment with a meaning or the module's flags refer to are read.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_base::{Diagnostic, Result, Span};

use super::cursor::{Cursor, unescaped_text};
use super::lookahead::Defined;
use super::window::Window;
use super::{Reader, defined_twice, find_numbered};
use crate::{AliasScope, ModuleFlag, Type, Unroll, Value};
use crate::{Constant, FlagValue, IntRange, Marks, Memories, Metadata, MetadataId, MetadataString};

/// An attachment with more operands is only a hint, and is dropped: many may share its node.
const MOST_OPERANDS: usize = 256;

#[derive(Default)]
pub(super) struct Nodes<'s> {
    /// The number of each node, and the offset of its content.
    defined: Vec<(u32, u32)>,
    /// The number of each node that is attached to something, and the offset of that.
    used: Vec<(u32, u32)>,
    /// The text that starts with the number of the last `!dbg`, and the length of that attachment.
    last_place: Option<(Window, usize)>,
    /// Instructions with the same attachments share an entry of the module.
    entries: FxHashMap<Spelling<'s>, MetadataId>,
    to_read: Vec<(MetadataId, Meaning, usize)>,
    module_flags: Vec<usize>,
    copies_to_lds: Option<bool>,
    printf_formats: Vec<usize>,
    tuples: FxHashMap<usize, Rc<[Operand<'s>]>>,
}

/// The attachments of one instruction, with their nodes as they are written.
type Spelling<'s> = (Marks, Vec<(Meaning, &'s str)>);

/// The attachments whose nodes are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meaning {
    Range,
    FpMath,
    ExcludedSpaces,
    MemoryModel,
    Scopes,
    ExcludedScopes,
    Loop,
    WorkGroupSize,
}

#[derive(Clone, Copy)]
enum Operand<'s> {
    /// At this offset.
    Node(usize),
    /// With its escapes.
    String(&'s str),
    Constant(Value),
    Other,
}

impl<'s> Reader<'s> {
    /// The attachments of an instruction. Most have their place in the source, and nothing else.
    #[inline(always)]
    pub(super) fn instruction_attachments(&mut self) -> Result<MetadataId> {
        const PLACE: &str = ", !dbg !";
        let node = self.cursor.at + PLACE.len() - 1;
        if self.cursor.is_at(PLACE) {
            let window = self.cursor.window_at(PLACE.len());
            let last_place = self.nodes.last_place;
            match last_place {
                Some((last, length)) if last == window => self.cursor.advance(length),
                _ if let Some(number) = self.cursor.try_number(PLACE.len()) => {
                    self.note_use(number, node);
                    let digits = self.cursor.end - node - 1;
                    self.nodes.last_place =
                        (digits < Window::BYTES).then_some((window, PLACE.len() + digits));
                }
                _ => {}
            }
        }
        if self.cursor.peek() == b',' { self.attachments(true) } else { Ok(MetadataId::NONE) }
    }

    /// The attachments that are next. Those of an instruction have commas before them.
    pub(super) fn attachments(&mut self, has_commas: bool) -> Result<MetadataId> {
        let (mut marks, mut meant) = (Marks::empty(), Vec::new());
        while if has_commas { self.cursor.eat(b',') } else { self.cursor.peek() == b'!' } {
            let (name, start) = self.attachment()?;
            if name != "dbg" {
                marks |= Marks::NAMES.iter().filter(|it| it.1 == name).map(|it| it.0).collect();
                let meaning = meaning(name).filter(|&it| self.matters(it));
                meant.extend(meaning.map(|it| (it, start, self.cursor.text_from(start))));
            }
        }
        Ok(if marks.is_empty() && meant.is_empty() {
            MetadataId::NONE
        } else {
            self.entry(marks, meant)
        })
    }

    /// Alias scopes serve only to tell what must wait for a copy to LDS, and are common elsewhere.
    fn matters(&mut self, meaning: Meaning) -> bool {
        let text = self.cursor.text;
        !matches!(meaning, Meaning::Scopes | Meaning::ExcludedScopes)
            || *self.nodes.copies_to_lds.get_or_insert_with(|| text.contains(".lds"))
    }

    /// Passes one, and gives its name and the offset of its node.
    #[inline]
    pub(super) fn attachment(&mut self) -> Result<(&'s str, usize)> {
        let name = self.cursor.word_at(1);
        if self.cursor.peek() != b'!' || name.is_empty() {
            return Err(self.cursor.unexpected("an attachment such as `!dbg`"));
        }
        self.cursor.advance(1 + name.len());
        let start = self.cursor.at;
        self.skip_node().map(|()| (name, start))
    }

    fn entry(&mut self, marks: Marks, meant: Vec<(Meaning, usize, &'s str)>) -> MetadataId {
        let key = (marks, meant.iter().map(|&(meaning, _, text)| (meaning, text)).collect());
        *self.nodes.entries.entry(key).or_insert_with(|| {
            let id = self.module.metadata.push(Metadata { marks, ..Metadata::default() });
            self.nodes
                .to_read
                .extend(meant.iter().map(|&(meaning, offset, _)| (id, meaning, offset)));
            id
        })
    }

    /// Passes `!7`, `!{...}` or `!DIFile(...)`.
    #[inline]
    fn skip_node(&mut self) -> Result<()> {
        let start = self.cursor.at;
        if self.cursor.peek() != b'!' {
            return Err(self.cursor.unexpected("a metadata node"));
        }
        let Some(number) = self.cursor.try_number(1) else {
            self.cursor.advance(1 + self.cursor.word_at(1).len());
            return self.cursor.skip_group();
        };
        self.note_use(number, start);
        Ok(())
    }

    #[inline(always)]
    fn note_use(&mut self, number: u32, offset: usize) {
        if self.nodes.used.last().is_none_or(|last| last.0 != number) {
            self.nodes.used.push((number, offset as u32));
        }
    }

    /// `!7 = ...` or `!name = ...`, at the top level.
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let number = self.cursor.try_number(1);
        let name = if number.is_some() { "" } else { self.cursor.word_at(1) };
        if number.is_none() {
            self.cursor.advance(1 + name.len());
        }
        self.cursor.expect(b'=')?;
        self.cursor.eat_word("distinct");
        if self.cursor.peek_at(1).is_ascii_digit() {
            return Err(self.cursor.unexpected("the content of a node"));
        }
        self.nodes.defined.extend(number.map(|number| (number, self.cursor.at as u32)));
        self.nodes.module_flags.extend((name == "llvm.module.flags").then_some(self.cursor.at));
        self.nodes.printf_formats.extend((name == "llvm.printf.fmts").then_some(self.cursor.at));
        self.skip_node()
    }

    /// An argument of type `metadata`.
    pub(super) fn metadata_argument(&mut self) -> Result<Value> {
        let mut cursor = self.cursor;
        let string = match self.operand()? {
            Operand::String(raw) => Some((raw, false)),
            Operand::Node(_) => {
                let number = cursor.try_number(1);
                let defined = number.and_then(|it| self.lookahead.find(&Defined::Node(it)));
                only_string(defined.unwrap_or(cursor)).map(|raw| (raw, true))
            }
            Operand::Constant(_) | Operand::Other => None,
        };
        // These name registers and rounding modes, and each use makes a copy.
        let string = string.filter(|it| it.0.len() <= 256).map(|(raw, is_in_list)| {
            MetadataString { text: unescaped_text(raw).into(), is_in_list }
        });
        Ok(self.module.intern(Type::METADATA, Constant::Metadata(string)))
    }

    fn operand(&mut self) -> Result<Operand<'s>> {
        let start = self.cursor.at;
        Ok(match (self.cursor.peek(), self.cursor.peek_at(1)) {
            (b'!', b'"') => {
                self.cursor.advance(1);
                Operand::String(self.cursor.raw_string()?)
            }
            (b'!', _) => self.skip_node().map(|()| Operand::Node(start))?,
            _ if self.cursor.eat_word("null") => Operand::Other,
            _ => {
                let ty = self.ty()?;
                if self.cursor.peek() == b'%' {
                    self.cursor.name(1).map(|_| Operand::Other)?
                } else {
                    Operand::Constant(self.constant(ty)?)
                }
            }
        })
    }

    /// The operands of the node that is named or written at `offset`. Debug metadata has none.
    fn tuple(&mut self, offset: usize) -> Result<Rc<[Operand<'s>]>> {
        let content = self.content_at(offset)?;
        if let Some(known) = self.nodes.tuples.get(&content) {
            return Ok(known.clone());
        }
        let mut operands = Vec::new();
        self.cursor = self.cursor.moved_to(content + 1);
        if self.cursor.eat(b'{') {
            self.list(b'}', |reader| reader.operand().map(|operand| operands.push(operand)))?;
        }
        Ok(self.nodes.tuples.entry(content).or_insert(operands.into()).clone())
    }

    fn content_of(&self, number: u32, used_at: usize) -> Result<usize> {
        find_numbered(&self.nodes.defined, number).map(|offset| offset as usize).ok_or_else(|| {
            Diagnostic::new(
                self.cursor.moved_to(used_at).token_span(),
                format!("the metadata node `!{number}` is not defined"),
                "define it, or check that the file was not cut short",
            )
        })
    }

    /// Reads the nodes that have a meaning, now that all are defined.
    pub(super) fn read_nodes(&mut self) -> Result<()> {
        self.nodes.defined.sort();
        if let Some([_, (number, offset)]) =
            self.nodes.defined.array_windows().find(|[a, b]| a.0 == b.0)
        {
            return Err(defined_twice(
                Span { start: *offset, end: offset + 1 },
                format_args!("!{number}"),
            ));
        }
        for &(number, offset) in &self.nodes.used {
            self.content_of(number, offset as usize)?;
        }
        for (id, meaning, offset) in std::mem::take(&mut self.nodes.to_read) {
            let operands = self.tuple(offset)?;
            if operands.len() <= MOST_OPERANDS {
                self.read_attachment(id, meaning, &operands, offset)?;
            }
        }
        let mut seen = FxHashSet::default();
        for offset in std::mem::take(&mut self.nodes.module_flags) {
            let list = self.tuple(offset)?;
            let flags = self.inner_tuples(&list)?;
            // A list may name one node many times, and each would be a copy.
            for flag in flags.iter().filter(|flag| seen.insert(flag.as_ptr())) {
                self.module_flag(flag);
            }
        }
        for offset in std::mem::take(&mut self.nodes.printf_formats) {
            let list = self.tuple(offset)?;
            for entry in self.inner_tuples(&list)?.iter().filter(|it| seen.insert(it.as_ptr())) {
                if let [Operand::String(raw), ..] = **entry {
                    self.module.printf_formats.push(unescaped_text(raw).into());
                }
            }
        }
        Ok(())
    }

    fn inner_tuples(&mut self, operands: &[Operand]) -> Result<Vec<Rc<[Operand<'s>]>>> {
        let offset =
            |operand: &Operand| if let Operand::Node(at) = *operand { Some(at) } else { None };
        operands.iter().filter_map(offset).map(|offset| self.tuple(offset)).collect()
    }

    fn module_flag(&mut self, operands: &[Operand]) {
        let &[behaviour, Operand::String(name), value] = operands else { return };
        let value = match value {
            Operand::String(raw) => Some(FlagValue::String(unescaped_text(raw).into())),
            _ => self.small_number(value).map(FlagValue::Int),
        };
        if let (Some(behaviour), Some(value)) = (self.small_number(behaviour), value) {
            self.module.flags.push(ModuleFlag {
                behaviour,
                name: unescaped_text(name).into(),
                value,
            });
        }
    }

    fn small_number(&self, operand: Operand) -> Option<u32> {
        let Operand::Constant(value) = operand else { return None };
        self.module.as_int(value)?.try_into().ok()
    }

    fn read_attachment(
        &mut self,
        id: MetadataId,
        meaning: Meaning,
        operands: &[Operand<'s>],
        offset: usize,
    ) -> Result<()> {
        let span = self.cursor.moved_to(offset).token_span();
        let malformed = |form: &str| {
            Diagnostic::new(
                span,
                "this node does not suit its attachment",
                format!("make it {form}"),
            )
        };
        let pairs = || malformed("pairs of different integers of one type");
        match meaning {
            Meaning::Range => {
                self.module.metadata[id].ranges = self.ranges(operands).ok_or_else(pairs)?
            }
            Meaning::ExcludedSpaces => {
                let ranges = self.ranges(operands).ok_or_else(pairs)?;
                let bounds = ranges.iter().map(|it| it.start as u32..it.end as u32);
                self.module.metadata[id].excluded_spaces =
                    bounds.filter(|it| !it.is_empty()).collect();
            }
            Meaning::FpMath => {
                let ulps = self.ulps(operands).ok_or_else(|| malformed("one positive `float`"))?;
                self.module.metadata[id].fpmath = Some(ulps);
            }
            Meaning::WorkGroupSize => {
                let sizes: Option<Vec<u32>> =
                    operands.iter().map(|&it| self.small_number(it)).collect();
                let sizes = sizes.and_then(|sizes| sizes.try_into().ok());
                self.module.metadata[id].work_group_size =
                    Some(sizes.ok_or_else(|| malformed("three integers"))?);
            }
            Meaning::MemoryModel => {
                let inner = self.inner_tuples(operands)?;
                let tags = inner.iter().map(|tag| &**tag).chain([operands]);
                self.module.metadata[id].synchronised = tags.map(memory_of).collect();
            }
            Meaning::Scopes => self.module.metadata[id].scopes = self.scopes(operands)?,
            Meaning::ExcludedScopes => {
                self.module.metadata[id].excluded_scopes = self.scopes(operands)?
            }
            Meaning::Loop => {
                let hints = self.inner_tuples(operands)?;
                self.module.metadata[id].unroll = hints.iter().find_map(|hint| self.unroll(hint));
            }
        }
        Ok(())
    }

    /// A list that is long or malformed says nothing. A node is known by where its content is.
    fn scopes(&mut self, list: &[Operand<'s>]) -> Result<Vec<AliasScope>> {
        let mut scopes = Vec::new();
        for &operand in list {
            let (Operand::Node(scope), ..AliasScope::MOST) = (operand, scopes.len()) else {
                return Ok(Vec::new());
            };
            let &[_, Operand::Node(domain), ..] = &*self.tuple(scope)? else {
                return Ok(Vec::new());
            };
            let (id, domain) = (self.content_at(scope)? as u32, self.content_at(domain)? as u32);
            scopes.push(AliasScope { id, domain });
        }
        Ok(scopes)
    }

    fn content_at(&self, offset: usize) -> Result<usize> {
        let number = self.cursor.moved_to(offset).try_number(1);
        number.map_or(Ok(offset), |number| self.content_of(number, offset))
    }

    fn ranges(&self, operands: &[Operand]) -> Option<Vec<IntRange>> {
        let (pairs @ [_, ..], []) = operands.as_chunks() else { return None };
        let range = |pair: &[Operand; 2]| {
            let &[Operand::Constant(start), Operand::Constant(end)] = pair else { return None };
            let ty = self.type_of(start);
            (ty == self.type_of(end) && start != end).then_some(())?;
            Some(IntRange { ty, start: self.module.as_int(start)?, end: self.module.as_int(end)? })
        };
        pairs.iter().map(range).collect()
    }

    fn ulps(&self, operands: &[Operand]) -> Option<f32> {
        let &[Operand::Constant(value)] = operands else { return None };
        let (&Constant::Float(bits), Type::FLOAT) =
            (self.module.as_constant(value)?, self.type_of(value))
        else {
            return None;
        };
        Some(f32::from_bits(bits as u32)).filter(|ulps| ulps.is_finite() && *ulps > 0.0)
    }

    fn unroll(&self, hint: &[Operand]) -> Option<Unroll> {
        match *hint {
            [Operand::String("llvm.loop.unroll.disable")] => Some(Unroll::Disable),
            [Operand::String("llvm.loop.unroll.enable")] => Some(Unroll::Enable),
            [Operand::String("llvm.loop.unroll.full")] => Some(Unroll::Full),
            [Operand::String("llvm.loop.unroll.count"), count] => {
                self.small_number(count).filter(|&count| count > 0).map(Unroll::Count)
            }
            _ => None,
        }
    }
}

fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "range" => Meaning::Range,
        "fpmath" => Meaning::FpMath,
        "noalias.addrspace" => Meaning::ExcludedSpaces,
        "mmra" => Meaning::MemoryModel,
        "alias.scope" => Meaning::Scopes,
        "noalias" => Meaning::ExcludedScopes,
        "llvm.loop" => Meaning::Loop,
        "reqd_work_group_size" => Meaning::WorkGroupSize,
        _ => return None,
    })
}

/// Releases before 22 spell the tag `amdgpu-as`.
fn memory_of(tag: &[Operand]) -> Memories {
    match tag {
        [Operand::String("amdgpu-synchronize-as" | "amdgpu-as"), Operand::String(name)] => {
            match *name {
                "global" => Memories::GLOBAL,
                "local" => Memories::LOCAL,
                _ => Memories::empty(),
            }
        }
        _ => Memories::empty(),
    }
}

/// The string of `!{!"string"}`.
fn only_string<'s>(mut cursor: Cursor<'s>) -> Option<&'s str> {
    b"!{!".iter().all(|&byte| cursor.eat(byte)).then_some(())?;
    cursor.raw_string().ok().filter(|_| cursor.eat(b'}'))
}
