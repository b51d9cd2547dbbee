//! Lays out the shared object that a linker would make of some code, descriptors, metadata and data.

use object::elf::{
    self, Dyn64, FileHeader64, Ident, ProgramHeader64, Rela64, SectionHeader64, Sym64,
};
use object::{I64, LittleEndian as LE, U16, U32, U64, bytes_of, bytes_of_slice};
use wavelift_target::{Chip, Data, DataPointer, Feature, Mode, TargetId};

use super::CODE_ALIGNMENT;
use super::descriptor::Descriptor;

pub(super) const OS_ABI_HSA: elf::OsAbi = elf::OsAbi(64);
pub(super) const NOTE_OWNER: &[u8] = b"AMDGPU";
pub(super) const NOTE_METADATA: u32 = 32;
/// A header's ABI version is this much less than the code object version.
pub(super) const ABI_VERSION_BIAS: u8 = 2;
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
/// Where a generic target has the version of its family. Each has had only the first.
const GENERIC_VERSION_SHIFT: u32 = 24;
const PAGE: usize = 0x1000;
/// The relocation that adds the loader's base to a number.
pub(super) const RELATIVE64: u32 = 13;

/// The `e_flags` of code for `target`.
fn flags(target: TargetId) -> u32 {
    let field = |feature, mode| match mode {
        _ if !target.chip.has(feature) => 0,
        Mode::Any => 1,
        Mode::Off => 2,
        Mode::On => 3,
    };
    u32::from(target.chip.elf_machine)
        | u32::from(target.chip.is_generic()) << GENERIC_VERSION_SHIFT
        | field(Feature::Xnack, target.xnack) << XNACK_SHIFT
        | field(Feature::SramEcc, target.sramecc) << SRAMECC_SHIFT
}

/// The target that `flags` name.
pub(super) fn target(flags: u32) -> Option<TargetId> {
    let mode =
        |shift: u32| [Mode::Any, Mode::Any, Mode::Off, Mode::On][(flags >> shift & 3) as usize];
    let chip = Chip::by_elf_machine(flags as u8)?;
    Some(TargetId { chip, xnack: mode(XNACK_SHIFT), sramecc: mode(SRAMECC_SHIFT) })
}

/// A function in the code.
pub(crate) struct Symbol<'a> {
    pub(crate) name: &'a str,
    pub(crate) offset: usize,
    pub(crate) size: usize,
    /// Its descriptor, if it is a kernel. The distance to the code is filled in here.
    pub(crate) descriptor: Option<Descriptor>,
}

/// A literal of the code that is half of the distance from itself to a place in the data.
#[derive(Clone, Copy)]
pub(crate) struct Reference {
    pub(crate) literal: usize,
    /// How far that place is from the start of the data.
    pub(crate) addend: i64,
    pub(crate) is_high: bool,
}

/// The contents of a code object.
pub(crate) struct Image<'a> {
    pub(crate) target: TargetId,
    pub(crate) version: u8,
    pub(crate) text: &'a [u8],
    pub(crate) symbols: &'a [Symbol<'a>],
    /// MessagePack, or nothing.
    pub(crate) metadata: &'a [u8],
    pub(crate) data: &'a Data,
    pub(crate) references: &'a [Reference],
}

/// The sections, in the order of the file. Only an object with data has the last three.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Note = 1,
    Dynsym,
    Hash,
    Dynstr,
    Rodata,
    Text,
    Dynamic,
    Symtab,
    Strtab,
    Shstrtab,
    Relocations,
    Variables,
    Zeros,
}

use Section::*;

const SECTIONS: [(Section, &str, elf::SectionType, usize); 13] = [
    (Note, ".note", elf::SHT_NOTE, 4),
    (Dynsym, ".dynsym", elf::SHT_DYNSYM, 8),
    (Hash, ".hash", elf::SHT_HASH, 4),
    (Dynstr, ".dynstr", elf::SHT_STRTAB, 1),
    (Rodata, ".rodata", elf::SHT_PROGBITS, Descriptor::SIZE),
    (Text, ".text", elf::SHT_PROGBITS, CODE_ALIGNMENT),
    (Dynamic, ".dynamic", elf::SHT_DYNAMIC, 8),
    (Symtab, ".symtab", elf::SHT_SYMTAB, 8),
    (Strtab, ".strtab", elf::SHT_STRTAB, 1),
    (Shstrtab, ".shstrtab", elf::SHT_STRTAB, 1),
    (Relocations, ".rela.dyn", elf::SHT_RELA, 8),
    (Variables, ".data", elf::SHT_PROGBITS, 1),
    (Zeros, ".bss", elf::SHT_NOBITS, 1),
];
const RELOCATION_SIZE: usize = size_of::<Rela64<LE>>();
const SYMBOL_SIZE: usize = size_of::<Sym64<LE>>();

/// Where each section lies in the file.
struct Layout {
    ranges: [std::ops::Range<usize>; SECTIONS.len()],
    /// What the data is aligned to, if there is any.
    data_alignment: Option<usize>,
}

impl Layout {
    fn new(data: &Data, size: impl Fn(Section) -> usize) -> Layout {
        let data_alignment = (data.size > 0).then_some(1 << data.align_log2);
        let segments = 7 + usize::from(data.size > 0);
        let mut end = size_of::<FileHeader64<LE>>() + segments * size_of::<ProgramHeader64<LE>>();
        let ranges = SECTIONS.map(|(section, _, _, alignment)| {
            let start = end.next_multiple_of(
                data_alignment.filter(|_| section == Variables).unwrap_or(alignment),
            );
            end = start + size(section);
            start..end
        });
        Layout { ranges, data_alignment }
    }

    fn sections(&self) -> &'static [(Section, &'static str, elf::SectionType, usize)] {
        sections(self.data_alignment.is_some())
    }

    fn range(&self, section: Section) -> std::ops::Range<usize> {
        self.ranges[section as usize - 1].clone()
    }

    /// Each segment is a page further from its place in the file than the one before, so that no
    /// two share a page of memory.
    fn address(&self, section: Section) -> usize {
        match section {
            Text => self.range(section).start + PAGE,
            Dynamic => self.range(section).start + 2 * PAGE,
            Relocations | Variables | Zeros => self.range(section).start + 3 * PAGE,
            _ if section < Text => self.range(section).start,
            _ => 0,
        }
    }

    fn section_headers(&self) -> usize {
        self.range(Variables).end.next_multiple_of(8)
    }
}

fn sections(has_data: bool) -> &'static [(Section, &'static str, elf::SectionType, usize)] {
    &SECTIONS[..if has_data { Zeros } else { Shstrtab } as usize]
}

fn wide(value: usize) -> U64<LE> {
    U64::new(LE, value as u64)
}

impl Image<'_> {
    /// The file.
    pub(crate) fn link(&self) -> Vec<u8> {
        let kernels = self.symbols.iter().filter(|symbol| symbol.descriptor.is_some()).count();
        let symbol_count = 1 + self.symbols.len() + kernels + self.data.variables.len();
        let note = self.note();
        let names = self.names();
        let section_names = sections(self.data.size > 0)
            .iter()
            .fold(String::from("\0"), |all, (_, name, ..)| all + name + "\0");
        let has_relocations = !self.data.pointers.is_empty();
        // What the loader writes to must be in the file.
        let last_pointer = self.data.pointers.iter().map(|it| it.at as usize + 8).max();
        let filled = self.data.bytes.len().max(last_pointer.unwrap_or(0));
        let layout = Layout::new(self.data, |section| match section {
            Note => note.len(),
            Dynsym | Symtab => symbol_count * SYMBOL_SIZE,
            Hash => 4 * (2 + 2 * symbol_count),
            Dynstr | Strtab => names.len(),
            Rodata => kernels * Descriptor::SIZE,
            Text => self.text.len(),
            Dynamic => (6 + 3 * usize::from(has_relocations)) * size_of::<Dyn64<LE>>(),
            Shstrtab => section_names.len(),
            Relocations => self.data.pointers.len() * RELOCATION_SIZE,
            Variables => filled,
            Zeros => self.data.size as usize - filled,
        });
        let (symbols, descriptors) = self.symbols_and_descriptors(&layout);
        let (hash, dynamic) = (hash_table(&names), dynamic_table(&layout));
        let (headers, segments) = (section_headers(&layout), program_headers(&layout));
        let relocations = self.relocations(&layout);

        let mut file = Vec::with_capacity(layout.section_headers() + headers.len());
        file.extend_from_slice(bytes_of(&self.header(&layout, segments.len())));
        file.extend_from_slice(bytes_of_slice(&segments));
        for &(section, ..) in layout.sections() {
            file.resize(layout.range(section).start, 0);
            file.extend_from_slice(match section {
                Note => &note,
                Dynsym | Symtab => bytes_of_slice(&symbols),
                Hash => bytes_of_slice(&hash),
                Dynstr | Strtab => names.as_bytes(),
                Rodata => &descriptors,
                Text => self.text,
                Dynamic => bytes_of_slice(&dynamic),
                Shstrtab => section_names.as_bytes(),
                Relocations => bytes_of_slice(&relocations),
                Variables => &self.data.bytes,
                Zeros => &[],
            });
        }
        for &Reference { literal, addend, is_high } in self.references {
            let distance =
                layout.address(Variables) as i64 + addend - (layout.address(Text) + literal) as i64;
            let half = (distance >> if is_high { 32 } else { 0 }) as u32;
            file[layout.range(Text).start + literal..][..4].copy_from_slice(&half.to_le_bytes());
        }
        file.resize(layout.section_headers(), 0);
        file.extend_from_slice(&headers);
        file
    }

    fn relocations(&self, layout: &Layout) -> Vec<Rela64<LE>> {
        let start = layout.address(Variables) as u64;
        let relocation = |pointer: &DataPointer| Rela64 {
            r_offset: U64::new(LE, start + pointer.at),
            r_info: U64::new(LE, RELATIVE64.into()),
            r_addend: I64::new(LE, start.wrapping_add(pointer.to) as i64),
        };
        self.data.pointers.iter().map(relocation).collect()
    }

    fn header(&self, layout: &Layout, segments: usize) -> FileHeader64<LE> {
        let half = |value: usize| U16::new(LE, value as u16);
        FileHeader64 {
            e_ident: Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: elf::ELFDATA2LSB,
                version: elf::EV_CURRENT,
                os_abi: OS_ABI_HSA,
                abi_version: self.version - ABI_VERSION_BIAS,
                padding: [0; 7],
            },
            e_type: U16::new(LE, elf::ET_DYN),
            e_machine: U16::new(LE, elf::EM_AMDGPU),
            e_version: U32::new(LE, 1),
            e_entry: wide(0),
            e_phoff: wide(size_of::<FileHeader64<LE>>()),
            e_shoff: wide(layout.section_headers()),
            e_flags: U32::new(LE, elf::FileFlags(flags(self.target))),
            e_ehsize: half(size_of::<FileHeader64<LE>>()),
            e_phentsize: half(size_of::<ProgramHeader64<LE>>()),
            e_phnum: half(segments),
            e_shentsize: half(size_of::<SectionHeader64<LE>>()),
            e_shnum: half(layout.sections().len() + 1),
            e_shstrndx: U16::new(LE, elf::SymbolSection(Shstrtab as u16)),
        }
    }

    fn note(&self) -> Vec<u8> {
        let mut note = Vec::new();
        if !self.metadata.is_empty() {
            let sizes = [NOTE_OWNER.len() as u32 + 1, self.metadata.len() as u32, NOTE_METADATA];
            note.extend(sizes.into_iter().flat_map(u32::to_le_bytes));
            for part in [NOTE_OWNER, self.metadata] {
                note.extend_from_slice(part);
                note.resize(note.len().next_multiple_of(4), 0);
            }
        }
        note
    }

    /// The string table, with the names in the order of the symbols.
    fn names(&self) -> String {
        let mut names = String::from("\0");
        for symbol in self.symbols {
            names.extend([symbol.name, "\0"]);
            if symbol.descriptor.is_some() {
                names.extend([symbol.name, ".kd\0"]);
            }
        }
        names.extend(self.data.variables.iter().flat_map(|it| [&it.name, "\0"]));
        names
    }

    fn symbols_and_descriptors(&self, layout: &Layout) -> (Vec<Sym64<LE>>, Vec<u8>) {
        let (mut table, mut descriptors) = (vec![Sym64::default()], Vec::new());
        let mut next_name = 1;
        let mut add = |name_len: usize, section: Section, address, size| {
            let (kind, visibility) = match section {
                Text => (elf::STT_FUNC, elf::STV_PROTECTED),
                Rodata => (elf::STT_OBJECT, elf::STV_DEFAULT),
                _ => (elf::STT_OBJECT, elf::STV_PROTECTED),
            };
            table.push(Sym64 {
                st_name: U32::new(LE, next_name as u32),
                st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, kind),
                st_other: elf::SymbolOther(visibility.0),
                st_shndx: U16::new(LE, elf::SymbolSection(section as u16)),
                st_value: wide(address),
                st_size: wide(size),
            });
            next_name += name_len + 1;
        };
        for symbol in self.symbols {
            let entry = layout.address(Text) + symbol.offset;
            add(symbol.name.len(), Text, entry, symbol.size);
            if let Some(descriptor) = symbol.descriptor {
                let address = layout.address(Rodata) + descriptors.len();
                add(symbol.name.len() + ".kd".len(), Rodata, address, Descriptor::SIZE);
                descriptors.extend(descriptor.with_entry_offset((entry - address) as i64).0);
            }
        }
        for variable in &self.data.variables {
            let (offset, size) = (variable.offset as usize, variable.size as usize);
            let section = if offset < layout.range(Variables).len() { Variables } else { Zeros };
            add(variable.name.len(), section, layout.address(Variables) + offset, size);
        }
        (table, descriptors)
    }
}

/// The System V hash table of the symbols whose names are in `names`, with a bucket for each.
fn hash_table(names: &str) -> Vec<U32<LE>> {
    let count = names.split_terminator('\0').count();
    let mut table = vec![U32::new(LE, 0); 2 + 2 * count];
    table[..2].fill(U32::new(LE, count as u32));
    let (buckets, chains) = table[2..].split_at_mut(count);
    for (index, name) in names.split_terminator('\0').enumerate().skip(1) {
        let bucket = &mut buckets[elf::hash(name.as_bytes()) as usize % count];
        chains[index] = std::mem::replace(bucket, U32::new(LE, index as u32));
    }
    table
}

fn dynamic_table(layout: &Layout) -> Vec<Dyn64<LE>> {
    let mut tags = vec![
        (elf::DT_SYMTAB, layout.address(Dynsym)),
        (elf::DT_SYMENT, SYMBOL_SIZE),
        (elf::DT_STRTAB, layout.address(Dynstr)),
        (elf::DT_STRSZ, layout.range(Dynstr).len()),
        (elf::DT_HASH, layout.address(Hash)),
    ];
    if let bytes @ 1.. = layout.range(Relocations).len() {
        let address = layout.address(Relocations);
        tags.extend([
            (elf::DT_RELA, address),
            (elf::DT_RELASZ, bytes),
            (elf::DT_RELAENT, RELOCATION_SIZE),
        ]);
    }
    tags.push((elf::DT_NULL, 0));
    tags.into_iter()
        .map(|(tag, value)| Dyn64 { d_tag: I64::new(LE, tag), d_val: wide(value) })
        .collect()
}

fn program_headers(layout: &Layout) -> Vec<ProgramHeader64<LE>> {
    let of = |section| (layout.range(section), layout.address(section));
    let table = size_of::<FileHeader64<LE>>();
    let (read, write) = (elf::PF_R, elf::PF_R | elf::PF_W);
    let mut headers = [
        (elf::PT_PHDR, read, (table..layout.range(Note).start, table), 8),
        (elf::PT_LOAD, read, (0..layout.range(Rodata).end, 0), PAGE),
        (elf::PT_LOAD, read | elf::PF_X, of(Text), PAGE),
        (elf::PT_LOAD, write, of(Dynamic), PAGE),
        (elf::PT_DYNAMIC, write, of(Dynamic), 8),
        (elf::PT_GNU_STACK, write, (0..0, 0), 0),
        (elf::PT_NOTE, read, of(Note), 4),
    ]
    .map(|(kind, flags, (range, address), alignment)| ProgramHeader64 {
        p_type: U32::new(LE, kind),
        p_flags: U32::new(LE, flags),
        p_offset: wide(range.start),
        p_vaddr: wide(address),
        p_paddr: wide(address),
        p_filesz: wide(range.len()),
        p_memsz: wide(range.len()),
        p_align: wide(alignment),
    })
    .to_vec();
    if layout.data_alignment.is_some() {
        let (start, address) = (layout.range(Relocations).start, wide(layout.address(Relocations)));
        let [p_filesz, p_memsz] =
            [Variables, Zeros].map(|last| wide(layout.range(last).end - start));
        let data = ProgramHeader64 {
            p_offset: wide(start),
            p_vaddr: address,
            p_paddr: address,
            p_filesz,
            p_memsz,
            ..headers[3]
        };
        headers.insert(4, data);
    }
    headers
}

fn section_headers(layout: &Layout) -> Vec<u8> {
    let mut headers = vec![0; size_of::<SectionHeader64<LE>>()];
    let mut next_name = 1;
    for &(section, name, kind, alignment) in layout.sections() {
        let alignment = layout.data_alignment.filter(|_| section == Variables).unwrap_or(alignment);
        let flags = match section {
            Text => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            Dynamic | Variables | Zeros => elf::SHF_ALLOC | elf::SHF_WRITE,
            _ if section < Text || section == Relocations => elf::SHF_ALLOC,
            _ => elf::SectionFlags(0),
        };
        // A symbol table's `info` is the index of its first global symbol.
        let (link, info, entry_size) = match section {
            Dynsym => (Dynstr as u32, 1, SYMBOL_SIZE),
            Symtab => (Strtab as u32, 1, SYMBOL_SIZE),
            Hash => (Dynsym as u32, 0, 4),
            Relocations => (Dynsym as u32, 0, RELOCATION_SIZE),
            Dynamic => (Dynstr as u32, 0, size_of::<Dyn64<LE>>()),
            _ => (0, 0, 0),
        };
        headers.extend_from_slice(bytes_of(&SectionHeader64 {
            sh_name: U32::new(LE, next_name),
            sh_type: U32::new(LE, kind),
            sh_flags: U64::new(LE, flags),
            sh_addr: wide(layout.address(section)),
            sh_offset: wide(layout.range(section).start),
            sh_size: wide(layout.range(section).len()),
            sh_link: U32::new(LE, link),
            sh_info: U32::new(LE, info),
            sh_addralign: wide(alignment),
            sh_entsize: wide(entry_size),
        }));
        next_name += name.len() as u32 + 1;
    }
    headers
}
