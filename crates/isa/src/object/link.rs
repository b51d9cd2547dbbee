//! Links one relocatable object in memory, far enough for the simulator and the checker to read it.
//!
//! Each section stays where it is in the file, and has its offset there as its address. So the work
//! is to patch the relocations, move the symbols and add program headers. A GPU's loader needs more.

use std::borrow::Cow;
use std::collections::HashMap;

use object::elf::{self, FileHeader64, ProgramHeader64, Rela64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, Sym, SymbolTable};
use object::{LittleEndian as LE, Pod, U16, U32, U64, bytes_of};

use super::read::{ReadError, damaged};

type Header = FileHeader64<LE>;

/// The greatest alignment of a section, and the most that those without contents may take.
const MOST_ALIGNED: u64 = 1 << 16;
const MOST_ZEROS: u64 = 1 << 30;

/// The relocations of AMD's ABI, by their numbers.
mod kind {
    pub const NONE: u32 = 0;
    pub const ABS64: u32 = 3;
    pub const REL32: u32 = 4;
    pub const REL64: u32 = 5;
    pub const GOTPCREL: u32 = 7;
    pub const GOTPCREL32_LO: u32 = 8;
    pub const GOTPCREL32_HI: u32 = 9;
    pub const REL32_LO: u32 = 10;
    pub const REL32_HI: u32 = 11;
}

/// What [`CodeObject::parse`](super::CodeObject::parse) takes for `bytes`: themselves, unless they
/// are an object file that is not linked.
pub fn link(bytes: &[u8]) -> Result<Cow<'_, [u8]>, ReadError> {
    match Header::parse(bytes) {
        Ok(header)
            if header.e_type(LE) == elf::ET_REL && header.e_machine(LE) == elf::EM_AMDGPU =>
        {
            Linker::new(header, bytes)?.run().map(Cow::Owned)
        }
        _ => Ok(Cow::Borrowed(bytes)),
    }
}

struct Linker<'a> {
    file: &'a [u8],
    header: &'a Header,
    sections: &'a [SectionHeader64<LE>],
    symbols: SymbolTable<'a, Header>,
    /// The address of each section that is loaded.
    addresses: Vec<Option<u64>>,
    out: Vec<u8>,
    /// The place of each address that code reads from the table at the end of the file.
    table: HashMap<u64, u64>,
    /// What a loader must patch: a place, and the address that it is to hold.
    absolute: Vec<(u64, u64)>,
}

impl<'a> Linker<'a> {
    fn new(header: &'a Header, file: &'a [u8]) -> Result<Linker<'a>, ReadError> {
        let symbols = header.sections(LE, file)?.symbols(LE, file, elf::SHT_SYMTAB)?;
        let sections = header.section_headers(LE, file)?;
        // Zeros come after all that is added to the file, which is less than twice its size.
        let first_zero = (4 * file.len() as u64).next_multiple_of(MOST_ALIGNED);
        let (mut end, mut addresses) = (first_zero, Vec::new());
        for section in sections {
            let (align, size) = (section.sh_addralign(LE).max(1), section.sh_size(LE));
            let has_contents = section.sh_type(LE) != elf::SHT_NOBITS;
            let address = if has_contents {
                section.sh_offset(LE)
            } else {
                end.next_multiple_of(align.min(MOST_ALIGNED))
            };
            let is_loaded = section.sh_flags(LE).contains(elf::SHF_ALLOC);
            if is_loaded && !has_contents {
                end = address.saturating_add(size);
            }
            if is_loaded && (!address.is_multiple_of(align) || end - first_zero > MOST_ZEROS) {
                return Err(ReadError::NotLinked);
            }
            section.data(LE, file)?;
            addresses.push(is_loaded.then_some(address));
        }
        let mut out = file.to_vec();
        out.resize(file.len().next_multiple_of(8), 0);
        let (table, absolute) = Default::default();
        Ok(Linker { file, header, sections, symbols, addresses, out, table, absolute })
    }

    fn run(mut self) -> Result<Vec<u8>, ReadError> {
        let (table_start, mut relocations) = (self.out.len() as u64, None);
        let mut seen = 0;
        for section in self.sections {
            let Some((entries, _)) = section.rela(LE, self.file)? else { continue };
            // Sections that overlap could repeat the work without bound.
            seen += size_of_val(entries);
            if seen > self.file.len() {
                return Err(damaged("its relocations overlap"));
            }
            let patched = section.sh_info(LE) as usize;
            if let Some(&Some(start)) = self.addresses.get(patched) {
                let size = self.sections[patched].data(LE, self.file)?.len() as u64;
                entries.iter().try_for_each(|entry| self.relocate(entry, start, size))?;
                relocations = Some(section);
            }
        }
        let table = table_start..self.out.len() as u64;
        for symbol in self.symbols.iter() {
            // One that lies nowhere must not pass for a function at the start of the file.
            let address = self.address_of(symbol).unwrap_or(0);
            self.replace(symbol, Sym64 { st_value: U64::new(LE, address), ..*symbol });
        }
        if let Some(section) = relocations {
            self.leave_to_loader(section);
        }
        self.add_segments(table)?;
        Ok(self.out)
    }

    fn address_of(&self, symbol: &Sym64<LE>) -> Option<u64> {
        let section = (*self.addresses.get(usize::from(symbol.st_shndx(LE).0))?)?;
        Some(section.wrapping_add(symbol.st_value(LE)))
    }

    fn relocate(&mut self, entry: &Rela64<LE>, start: u64, size: u64) -> Result<(), ReadError> {
        let (kind, offset) = (entry.r_type(LE, false).0, entry.r_offset(LE));
        if kind == kind::NONE {
            return Ok(());
        }
        let symbol = self.symbols.symbol(object::SymbolIndex(entry.r_sym(LE, false) as usize))?;
        let Some(mut address) = self.address_of(symbol) else {
            let name = String::from_utf8_lossy(self.symbols.symbol_name(LE, symbol)?);
            return Err(ReadError::Undefined(name.chars().take(200).collect()));
        };
        let width = if matches!(kind, kind::ABS64 | kind::REL64) { 8 } else { 4 };
        if offset.saturating_add(width) > size {
            return Err(damaged("a relocation lies outside its section"));
        }
        if matches!(kind, kind::GOTPCREL | kind::GOTPCREL32_LO | kind::GOTPCREL32_HI) {
            address = *self.table.entry(address).or_insert_with(|| {
                self.absolute.push((self.out.len() as u64, address));
                self.out.extend([0; 8]);
                self.out.len() as u64 - 8
            });
        }
        let (place, target) = (start + offset, address.wrapping_add_signed(entry.r_addend(LE)));
        let distance = target.wrapping_sub(place);
        let value = match kind {
            kind::ABS64 => {
                self.absolute.push((place, target));
                return Ok(());
            }
            kind::REL32 | kind::REL64 | kind::REL32_LO | kind::GOTPCREL | kind::GOTPCREL32_LO => {
                distance
            }
            kind::REL32_HI | kind::GOTPCREL32_HI => distance >> 32,
            _ => return Err(ReadError::NotLinked),
        };
        self.out[place as usize..][..width as usize]
            .copy_from_slice(&value.to_le_bytes()[..width as usize]);
        Ok(())
    }

    /// Makes `section` the list of what depends on where the object is loaded.
    fn leave_to_loader(&mut self, section: &SectionHeader64<LE>) {
        let start = self.out.len() as u64;
        let words = self
            .absolute
            .iter()
            .flat_map(|&(place, target)| [place, super::elf::RELATIVE64.into(), target]);
        self.out.extend(words.flat_map(u64::to_le_bytes));
        let list = SectionHeader64 {
            sh_flags: U64::new(LE, elf::SHF_ALLOC),
            sh_offset: U64::new(LE, start),
            sh_size: U64::new(LE, self.out.len() as u64 - start),
            ..*section
        };
        self.replace(section, list);
    }

    fn add_segments(&mut self, table: std::ops::Range<u64>) -> Result<(), ReadError> {
        let segment = |kind, flags, address, in_file, size| ProgramHeader64 {
            p_type: U32::new(LE, kind),
            p_flags: U32::new(LE, flags),
            p_offset: U64::new(LE, if in_file > 0 { address } else { 0 }),
            p_vaddr: U64::new(LE, address),
            p_paddr: U64::new(LE, address),
            p_filesz: U64::new(LE, in_file),
            p_memsz: U64::new(LE, size),
            p_align: U64::new(LE, 4),
        };
        let size = table.end - table.start;
        let mut segments = vec![segment(elf::PT_LOAD, elf::PF_R, table.start, size, size)];
        for (section, &address) in self.sections.iter().zip(&self.addresses) {
            let Some(address) = address.filter(|_| section.sh_size(LE) > 0) else { continue };
            let kind =
                if section.sh_type(LE) == elf::SHT_NOTE { elf::PT_NOTE } else { elf::PT_LOAD };
            let flags = match section.sh_flags(LE) {
                flags if flags.contains(elf::SHF_EXECINSTR) => elf::PF_R | elf::PF_X,
                flags if flags.contains(elf::SHF_WRITE) => elf::PF_R | elf::PF_W,
                _ => elf::PF_R,
            };
            let in_file = section.data(LE, self.file)?.len() as u64;
            segments.push(segment(kind, flags, address, in_file, section.sh_size(LE)));
        }
        let header = FileHeader64 {
            e_type: U16::new(LE, elf::ET_DYN),
            e_phoff: U64::new(LE, self.out.len() as u64),
            e_phentsize: U16::new(LE, size_of::<ProgramHeader64<LE>>() as u16),
            e_phnum: U16::new(
                LE,
                i16::try_from(segments.len()).map_err(|_| ReadError::NotLinked)? as u16,
            ),
            ..*self.header
        };
        self.replace(self.header, header);
        self.out.extend_from_slice(object::bytes_of_slice(&segments));
        Ok(())
    }

    /// Puts `new` where the file has `old`.
    fn replace<T: Pod>(&mut self, old: &T, new: T) {
        let at = self.file.element_offset(&bytes_of(old)[0]).expect("it was read from the file");
        self.out[at..][..size_of::<T>()].copy_from_slice(bytes_of(&new));
    }
}
