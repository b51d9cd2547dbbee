//! Assembles a whole file: instructions, labels, and the directives that `llc` and
//! [`disassemble`](super::disassemble()) print.

use std::collections::HashMap;
use std::ops::Range;

use wavelift_target::{Chip, Encoding, Feature, Mode, TargetId};

use super::cursor::{AsmError, Cursor, Parsed, unescaped};
use super::lines::Lines;
use super::parse::{self, Target};
use super::{data, yaml};
use crate::object::{
    self, CODE_ALIGNMENT, DIRECTIVES, Descriptor, Image, Packer, Registers, Symbol,
};
use crate::{Encoded, Issue, Op};

/// Directives can ask for any amount of code in a few characters.
const MAX_CODE_BYTES: usize = 1 << 28;

/// After so many mistakes the rest is not read: it is likely not assembly at all, and each
/// suggestion searches every instruction's name.
const MAX_ERRORS: usize = 100;

/// What a file assembles to.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// Its instructions, in order, each with its encoding.
    pub instructions: Vec<(Issue, Encoded)>,
    /// The loadable code object.
    pub code_object: Vec<u8>,
}

/// Assembles `text`, or returns the first mistake of each line that has one, up to a hundred.
pub fn assemble(text: &str, target: TargetId) -> Result<Assembly, Vec<AsmError>> {
    let mut assembler = Assembler::new(target);
    let mut errors = Vec::new();
    let mut lines = Lines::new(text);
    while let Some((position, line)) = lines.statement().filter(|_| errors.len() < MAX_ERRORS) {
        errors.extend(assembler.statement(Cursor::new(line, position), &mut lines).err());
    }
    assembler.finish(errors)
}

/// A branch that waits for its label.
struct Branch<'a> {
    instruction: usize,
    offset: usize,
    target: Target<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Text,
    Data,
    Other,
}

impl Section {
    fn named(name: &str) -> Section {
        match name.split('.').nth(1) {
            Some("text") => Section::Text,
            Some("data" | "bss") => Section::Data,
            _ => Section::Other,
        }
    }
}

struct Assembler<'a> {
    target: TargetId,
    version: u8,
    section: Section,
    data: data::Reader<'a>,
    text: Vec<u8>,
    instructions: Vec<(Issue, Encoded)>,
    labels: HashMap<&'a str, usize>,
    branches: Vec<Branch<'a>>,
    /// The label that ends each function that has a `.size`.
    ends: HashMap<&'a str, &'a str>,
    descriptors: Vec<(Target<'a>, Descriptor)>,
    metadata: Vec<u8>,
}

impl<'a> Assembler<'a> {
    fn new(target: TargetId) -> Assembler<'a> {
        Assembler {
            target,
            version: object::version(target.chip),
            section: Section::Text,
            data: data::Reader::default(),
            text: Vec::new(),
            instructions: Vec::new(),
            labels: HashMap::new(),
            branches: Vec::new(),
            ends: HashMap::new(),
            descriptors: Vec::new(),
            metadata: Vec::new(),
        }
    }

    fn statement(&mut self, mut cursor: Cursor<'a>, lines: &mut Lines<'a>) -> Parsed<()> {
        while !cursor.at_end() && !cursor.looking_at("#") {
            let (start, mut ahead) = (cursor.position(), cursor);
            let name = ahead
                .symbol()
                .map_err(|_| cursor.expected("an instruction, a label or a directive"))?;
            let span = ahead.since(start);
            if ahead.eat(":") {
                let is_new = match self.section {
                    Section::Data => self.data.label(name),
                    _ => self
                        .require_text(&span)
                        .map(|()| self.labels.insert(name, self.text.len()).is_none())?,
                };
                if !is_new {
                    return Err(AsmError::new(
                        span,
                        format!("the label `{name}` is defined twice"),
                    ));
                }
                cursor = ahead;
            } else if name.starts_with('.') {
                return self.directive(name, span, ahead, lines);
            } else {
                self.require_text(&span)?;
                return self.instruction(cursor, span);
            }
        }
        Ok(())
    }

    fn require_text(&self, span: &Range<usize>) -> Parsed<()> {
        let error = || {
            AsmError::new(
                span.clone(),
                "outside `.text`, wavelift assembles only kernel descriptors, `.data` and `.bss`",
            )
        };
        if self.section == Section::Text { Ok(()) } else { Err(error()) }
    }

    fn instruction(&mut self, mut cursor: Cursor<'a>, span: Range<usize>) -> Parsed<()> {
        if !self.text.len().is_multiple_of(4) {
            return Err(AsmError::new(span, "an instruction must start at a multiple of 4 bytes"));
        }
        let (issue, target) = match cursor.split_before_last_operand("@rel32@") {
            Some((start, mut distance))
                if matches!(
                    cursor.peek_word(),
                    "s_add_u32" | "s_addc_u32" | "s_add_co_u32" | "s_add_co_ci_u32"
                ) =>
            {
                self.data.reference(self.text.len() + 4, &mut distance)?;
                let line = format!("{start} lit(0)");
                (
                    parse::instruction(&mut Cursor::new(&line, span.start), self.target.chip)
                        .map_err(|error| AsmError { span: span.clone(), ..error })?
                        .0,
                    None,
                )
            }
            _ => parse::instruction(&mut cursor, self.target.chip)?,
        };
        let encoded = issue
            .encode(self.target.chip)
            .map_err(|error| AsmError::new(span, error.to_string()))?;
        let (instruction, offset) = (self.instructions.len(), self.text.len());
        self.branches.extend(target.map(|target| Branch { instruction, offset, target }));
        self.text.extend(encoded.bytes());
        self.instructions.push((issue, encoded));
        Ok(())
    }

    fn directive(
        &mut self,
        name: &str,
        span: Range<usize>,
        mut cursor: Cursor<'a>,
        lines: &mut Lines<'a>,
    ) -> Parsed<()> {
        if self.section == Section::Data
            && let Some(outcome) = self.data.directive(name, &mut cursor)
        {
            return outcome.and_then(|()| cursor.expect_end());
        }
        match name {
            ".text" | ".rodata" | ".data" | ".bss" => self.section = Section::named(name),
            ".section" => {
                self.section = Section::named(cursor.symbol()?);
                return Ok(());
            }
            // Every label that does not start with `.L` is exported.
            ".globl" | ".global" | ".protected" | ".hidden" | ".weak" | ".type" | ".set"
            | ".ident" | ".file" | ".addrsig" | ".addrsig_sym" => return Ok(()),
            ".size" => {
                let function = cursor.symbol()?;
                cursor.expect(",")?;
                if cursor.at_number() {
                    self.data.sizes.insert(function, cursor.integer(0..=i64::MAX)? as u64);
                } else {
                    self.ends.insert(function, cursor.symbol()?);
                }
                return Ok(());
            }
            ".amdgcn_target" => self.declared_target(&mut cursor)?,
            ".amdhsa_code_object_version" => {
                self.version =
                    cursor.integer(if self.target.chip.is_generic() { 6..=6 } else { 4..=6 })? as u8
            }
            ".p2align" | ".p2alignl" if self.section != Section::Text => return Ok(()),
            ".p2align" | ".p2alignl" => {
                let len = self.text.len().next_multiple_of(1 << cursor.up_to(16)?);
                self.make_room(len - self.text.len(), &cursor)?;
                let unit = if name == ".p2alignl" { 4 } else { 1 };
                if cursor.eat(",") {
                    self.fill((len - self.text.len()) / unit, unit, &mut cursor)?;
                }
                self.text.resize(self.text.len().next_multiple_of(4).min(len), 0);
                object::pad(&mut self.text, len, Op::SNop, self.target.chip);
            }
            ".fill" => {
                self.require_text(&span)?;
                let count = cursor.integer(0..=MAX_CODE_BYTES as i64)? as usize;
                cursor.expect(",")?;
                let unit = cursor.integer(1..=4)? as usize;
                cursor.expect(",")?;
                self.fill(count, unit, &mut cursor)?;
            }
            ".byte" | ".short" | ".long" => {
                self.require_text(&span)?;
                let unit = match name {
                    ".byte" => 1,
                    ".short" => 2,
                    _ => 4,
                };
                self.fill(1, unit, &mut cursor)?;
                while cursor.eat(",") {
                    self.fill(1, unit, &mut cursor)?;
                }
            }
            ".amdhsa_kernel" => {
                let body = block(lines, ".end_amdhsa_kernel", &span)?;
                let start = cursor.position();
                let kernel = (cursor.symbol()?, cursor.since(start));
                self.descriptors.push((kernel, descriptor(body, span, self.target)?));
            }
            ".amdgpu_metadata" => {
                let mut packer = Packer::default();
                yaml::parse(block(lines, ".end_amdgpu_metadata", &span)?.into_iter())?
                    .pack(&mut packer);
                self.metadata = packer.finish();
            }
            _ => {
                return Err(AsmError::new(
                    span,
                    format!("wavelift does not know the directive `{name}`"),
                ));
            }
        }
        cursor.expect_end()
    }

    /// Refuses to add so many bytes, if the code would be too large.
    fn make_room(&self, bytes: usize, cursor: &Cursor) -> Parsed<()> {
        match self.text.len() + bytes {
            ..=MAX_CODE_BYTES => Ok(()),
            _ => Err(AsmError::new(
                cursor.since(cursor.position()),
                "the code is larger than 256 MiB",
            )),
        }
    }

    /// Reads a value of `unit` bytes, and appends it `count` times.
    fn fill(&mut self, count: usize, unit: usize, cursor: &mut Cursor) -> Parsed<()> {
        let limit = 1 << (8 * unit);
        let value = cursor.integer(-limit / 2..=limit - 1)?.to_le_bytes();
        self.make_room(count * unit, cursor)?;
        self.text.append(&mut value[..unit].repeat(count));
        Ok(())
    }

    /// The text may settle the modes that the caller left open, and nothing else.
    fn declared_target(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let start = cursor.position();
        let declared = cursor.symbol()?.parse::<TargetId>();
        let declared =
            declared.map_err(|error| AsmError::new(cursor.since(start), error.to_string()))?;
        let given = self.target;
        let agree = |given, declared| given == Mode::Any || given == declared;
        if given.chip != declared.chip
            || !agree(given.xnack, declared.xnack)
            || !agree(given.sramecc, declared.sramecc)
        {
            let error = AsmError::new(
                cursor.since(start),
                format!("this text is for {declared}, not {given}"),
            );
            return Err(error.with_help(format!("use `--target {declared}`")));
        }
        self.target = declared;
        Ok(())
    }

    fn resolve(
        &mut self,
        Branch { instruction, offset, target: (label, span) }: Branch,
    ) -> Parsed<()> {
        let error = |message: String| AsmError::new(span.clone(), message);
        let target =
            *self.labels.get(label).ok_or_else(|| error(format!("there is no label `{label}`")))?;
        let (issue, encoded) = &mut self.instructions[instruction];
        if let Issue::Single(inst) = issue {
            inst.imm = ((target as i64 - offset as i64) / 4 - 1) as i32;
        }
        let reached = issue.encode(self.target.chip).ok().filter(|_| target.is_multiple_of(4));
        *encoded = reached.ok_or_else(|| error(format!("a branch cannot reach `{label}`")))?;
        self.text[offset..][..4].copy_from_slice(&encoded[0].to_le_bytes());
        Ok(())
    }

    fn finish(mut self, mut errors: Vec<AsmError>) -> Result<Assembly, Vec<AsmError>> {
        if !errors.is_empty() {
            return Err(errors);
        }
        for branch in std::mem::take(&mut self.branches) {
            errors.extend(self.resolve(branch).err());
        }
        let mut descriptors = HashMap::new();
        for &((name, ref span), descriptor) in &self.descriptors {
            let fault = match self.labels.get(name).filter(|_| !name.starts_with(".L")) {
                None => "has no label",
                Some(offset) if offset % CODE_ALIGNMENT != 0 => {
                    "needs `.p2align 8` before its label"
                }
                Some(_) if descriptors.insert(name, descriptor).is_some() => "has two descriptors",
                Some(_) => continue,
            };
            errors.push(AsmError::new(span.clone(), format!("the kernel `{name}` {fault}")));
        }
        if !errors.is_empty() {
            return Err(errors);
        }

        let (data, references) =
            &std::mem::take(&mut self.data).finish().map_err(|error| vec![error])?;
        let exported = self.labels.iter().filter(|(name, _)| !name.starts_with(".L"));
        let exported: Vec<_> =
            exported.map(|(&label, &at)| (label, unescaped(label), at)).collect();
        let mut symbols: Vec<_> = (exported.iter())
            .map(|&(label, ref name, offset)| {
                let end = self.ends.get(label).and_then(|end| self.labels.get(end));
                let size = end.map_or(0, |end| end.saturating_sub(offset));
                Symbol { name, offset, size, descriptor: descriptors.get(label).copied() }
            })
            .collect();
        symbols.sort_by_key(|symbol| (symbol.offset, symbol.descriptor.is_none(), symbol.name));
        let Assembler { target, version, text, metadata, .. } = &self;
        let image = Image {
            target: *target,
            version: *version,
            text,
            symbols: &symbols,
            metadata,
            data,
            references,
        };
        Ok(Assembly { code_object: image.link(), instructions: self.instructions })
    }
}

/// Takes the lines up to `end`.
fn block<'a>(
    lines: &mut Lines<'a>,
    end: &str,
    opening: &Range<usize>,
) -> Parsed<Vec<(usize, &'a str)>> {
    let mut body = Vec::new();
    for (position, line) in lines {
        if Cursor::new(line, position).peek_word() == end {
            return Ok(body);
        }
        body.push((position, line));
    }
    Err(AsmError::new(opening.clone(), format!("this has no `{end}`")))
}

/// Reads the directives of an `.amdhsa_kernel` block.
fn descriptor(
    body: Vec<(usize, &str)>,
    opening: Range<usize>,
    target: TargetId,
) -> Parsed<Descriptor> {
    let chip = target.chip;
    let mut descriptor = Descriptor::usual(chip);
    let mut given = HashMap::new();
    for mut cursor in body
        .into_iter()
        .map(|(position, line)| Cursor::new(line, position))
        .filter(|cursor| !cursor.at_end())
    {
        let unknown =
            cursor.expected(format_args!("a directive of {}'s kernel descriptor", chip.name));
        let name = cursor.word().strip_prefix(".amdhsa_").unwrap_or_default();
        let field = DIRECTIVES
            .iter()
            .find(|directive| directive.name == name && (directive.exists_on)(chip));
        let most = match (name, field) {
            (_, Some(field)) => u32::MAX >> (32 - field.bits.width),
            ("next_free_vgpr", _) => chip.max_vgprs(1),
            ("next_free_sgpr", _) => chip.sgprs,
            ("accum_offset", _) if chip.has(Feature::UnifiedRegisters) => 256,
            ("reserve_vcc" | "reserve_flat_scratch" | "reserve_xnack_mask", _) => 1,
            _ => return Err(unknown),
        };
        let value = cursor.integer(0..=most.into())? as u32;
        cursor.expect_end()?;
        if given.insert(name, value).is_some() {
            return Err(AsmError::new(unknown.span, "this directive is given twice"));
        }
        if let Some(field) = field {
            descriptor.set(field.bits, value);
        }
    }

    let error = |message: String| AsmError::new(opening.clone(), message);
    let required = |name| {
        given.get(name).copied().ok_or_else(|| error(format!("this kernel lacks `.amdhsa_{name}`")))
    };
    let accumulation_offset =
        chip.has(Feature::UnifiedRegisters).then(|| required("accum_offset")).transpose()?;
    if accumulation_offset.is_some_and(|offset| offset == 0 || offset % 4 != 0) {
        return Err(error("`.amdhsa_accum_offset` must be a multiple of 4, from 4 to 256".into()));
    }
    if !descriptor.cover_user_sgprs() && given.contains_key("user_sgpr_count") {
        return Err(error("`.amdhsa_user_sgpr_count` is less than the enabled values take".into()));
    }
    if descriptor.wave_size() != chip.wave_size {
        return Err(error(format!(
            "wavelift assembles for {} with waves of {} lanes",
            chip.name,
            chip.wave_size.lanes()
        )));
    }
    let reserves = |name| given.get(name) != Some(&0);
    let sgprs = required("next_free_sgpr")? + reserved_sgprs(chip, reserves, target.may_replay());
    descriptor.set_registers(
        Registers { vgprs: required("next_free_vgpr")?, sgprs, accumulation_offset },
        chip,
    );
    Ok(descriptor)
}

/// The reserved registers lie in a fixed order above a kernel's own, so the furthest one counts.
fn reserved_sgprs(chip: &Chip, reserves: impl Fn(&'static str) -> bool, may_replay: bool) -> u32 {
    let gfx9 = chip.encoding == Encoding::Gfx9;
    if gfx9 && (reserves("reserve_flat_scratch") || chip.has(Feature::ArchitectedScratch)) {
        6
    } else if may_replay && reserves("reserve_xnack_mask") {
        4
    } else {
        2 * u32::from(reserves("reserve_vcc"))
    }
}
