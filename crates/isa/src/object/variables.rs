//! Reads the writable globals of a code object, and the addresses that a loader fills in.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{Rela, SectionHeader, SectionTable, Sym};
use wavelift_target::{Data, DataPointer, Variable};

use super::elf::RELATIVE64;
use super::read::ReadError;

/// The relocation that is the address of a symbol, plus a number.
const ABS64: u32 = 3;

type Sections<'a> = SectionTable<'a, FileHeader64<LE>>;

/// Eight bytes to which a loader writes an address in the code object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where they are.
    pub at: u64,
    /// The address. There is none if it lies in another object, or is of a kind that is not known.
    pub to: Option<u64>,
}

/// The sections `.data` and `.bss`.
#[derive(Clone, Debug)]
pub struct LoadedData {
    /// Where they start.
    pub address: u64,
    /// What they hold.
    pub data: Data,
}

pub(super) fn relocations(sections: &Sections, file: &[u8]) -> Result<Vec<Relocation>, ReadError> {
    let (symbols, mut all) = (sections.symbols(LE, file, elf::SHT_DYNSYM)?, Vec::new());
    for section in sections.iter().filter(|it| it.sh_flags(LE).contains(elf::SHF_ALLOC)) {
        for entry in section.rela(LE, file)?.map_or(&[][..], |it| it.0) {
            let symbol = symbols.symbols().get(entry.r_sym(LE, false) as usize);
            let base = match entry.r_type(LE, false).0 {
                RELATIVE64 => Some(0),
                ABS64 => symbol.filter(|it| !it.is_undefined(LE)).map(|it| it.st_value(LE)),
                _ => None,
            };
            let to = base.map(|base| base.wrapping_add_signed(entry.r_addend(LE)));
            all.push(Relocation { at: entry.r_offset(LE), to });
        }
    }
    Ok(all)
}

pub(super) fn data(
    sections: &Sections,
    file: &[u8],
    relocations: &[Relocation],
) -> Option<LoadedData> {
    let [filled, zeros] =
        [".data", ".bss"].map(|name| Some(sections.section_by_name(LE, name.as_bytes())?.1));
    let (address, last) = (filled.or(zeros)?.sh_addr(LE), zeros.or(filled)?);
    let size = last.sh_addr(LE).checked_add(last.sh_size(LE))?.checked_sub(address)?;
    let bytes = filled.map_or(Ok(&[][..]), |it| it.data(LE, file)).ok()?;
    let alignment = filled.or(zeros)?.sh_addralign(LE).clamp(1, Data::MAX_ALIGN);
    if size > Data::MAX_BYTES || bytes.len() as u64 > size {
        return None;
    }
    let inside =
        |at: u64, bytes: u64| at.checked_sub(address).filter(|it| it.saturating_add(bytes) <= size);

    let symbols = sections.symbols(LE, file, elf::SHT_DYNSYM).ok()?;
    let variable = |symbol: &elf::Sym64<LE>| {
        let name = str::from_utf8(symbols.symbol_name(LE, symbol).ok()?).ok()?.into();
        Some(Variable {
            name,
            offset: inside(symbol.st_value(LE), symbol.st_size(LE))?,
            size: symbol.st_size(LE),
        })
    };
    let objects = symbols.iter().filter(|symbol| symbol.st_type() == elf::STT_OBJECT);
    let mut variables: Vec<Variable> = objects.filter_map(variable).collect();
    variables.sort_by_key(|variable| variable.offset);
    let pointer =
        |it: &Relocation| Some(DataPointer { at: inside(it.at, 8)?, to: inside(it.to?, 0)? });
    let mut pointers: Vec<DataPointer> = relocations.iter().filter_map(pointer).collect();
    pointers.sort_by_key(|pointer| pointer.at);
    let data =
        Data { bytes: bytes.to_vec(), size, align_log2: alignment.ilog2(), variables, pointers };
    Some(LoadedData { address, data })
}
