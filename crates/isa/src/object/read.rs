//! Reads a code object as a loader sees it. The bytes may come from anywhere, so nothing is trusted.

use std::collections::HashMap;
use std::fmt;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use wavelift_target::{Chip, TargetId};

use super::descriptor::Descriptor;
use super::elf::{ABI_VERSION_BIAS, NOTE_METADATA, NOTE_OWNER, OS_ABI_HSA};
use super::kernel::{Resources, Signature};
use super::metadata::{Entry, PRINTF_FORMATS};
use super::value::Value;
use super::variables::{self, LoadedData, Relocation};

/// A code object. Addresses are those in the file, to which a loader adds its base.
#[derive(Clone, Debug)]
pub struct CodeObject<'a> {
    /// What it was built for.
    pub target: TargetId,
    /// The code object version, from 4 to 6.
    pub version: u8,
    /// What a loader maps into memory.
    pub segments: Vec<Segment<'a>>,
    /// Its kernels, in the order of the metadata.
    pub kernels: Vec<LoadedKernel<'a>>,
    /// Its kernels and other functions, in order of address.
    pub functions: Vec<Function<'a>>,
    /// The addresses that a loader fills in.
    pub relocations: Vec<Relocation>,
    /// Its writable globals.
    pub data: Option<LoadedData>,
    pub(crate) metadata: Option<Value>,
    /// The size of the sections of data, descriptors included.
    pub(crate) data_bytes: u64,
}

/// A run of memory.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    /// Where it starts.
    pub address: u64,
    /// Its contents. Zeros follow them, up to `size`.
    pub bytes: &'a [u8],
    /// How long it is.
    pub size: u64,
    /// Whether it holds code.
    pub executable: bool,
    /// Whether kernels may write to it.
    pub writable: bool,
}

/// A symbol in the code.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its first instruction.
    pub address: u64,
    /// Its instructions. If the symbol has no size, all up to the next function.
    pub code: &'a [u8],
}

/// A kernel in a code object.
#[derive(Clone, Debug)]
pub struct LoadedKernel<'a> {
    /// Its name.
    pub name: String,
    /// Where its descriptor is.
    pub descriptor_address: u64,
    /// Its descriptor.
    pub descriptor: Descriptor,
    /// Its first instruction.
    pub entry_address: u64,
    /// Its instructions, without those of the functions that it calls.
    pub code: &'a [u8],
    /// How it is launched.
    pub signature: Signature,
    /// What its metadata says that it takes. `sgprs` includes the reserved registers, and `vgprs`
    /// the accumulation registers.
    pub resources: Resources,
    /// Whether it needs more private memory than `resources` say, as recursion does.
    pub uses_dynamic_stack: bool,
}

/// Why some bytes are not a code object that wavelift can use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// It is not an ELF file for AMD's GPUs.
    NotACodeObject,
    /// It is an object file that has not been linked.
    NotLinked,
    /// It is an object file that needs this symbol from another.
    Undefined(String),
    /// Its version is not 4, 5 or 6.
    Version(u32),
    /// It is for the chip with this `EF_AMDGPU_MACH` value, for which there is no back end.
    UnknownChip(u8),
    /// Its parts do not fit together.
    Damaged(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::NotACodeObject => f.write_str("this is not an AMD GPU code object"),
            ReadError::NotLinked => f.write_str("this object is not linked: use `ld.lld -shared`"),
            ReadError::Undefined(name) => {
                write!(
                    f,
                    "this object does not define `{}`: link it with one that does",
                    name.escape_debug()
                )
            }
            ReadError::Version(version) => {
                write!(f, "the code object has version {version}, and wavelift reads 4 to 6")
            }
            ReadError::UnknownChip(machine) => {
                match Chip::without_back_end().iter().find(|chip| chip.elf_machine == *machine) {
                    Some(chip) => write!(f, "wavelift cannot read code for {}", chip.name),
                    None => write!(f, "the code object is for an unknown chip, {machine:#04x}"),
                }
            }
            ReadError::Damaged(why) => write!(f, "the code object is damaged: {why}"),
        }
    }
}

impl std::error::Error for ReadError {}

impl From<object::Error> for ReadError {
    fn from(error: object::Error) -> ReadError {
        ReadError::Damaged(error.to_string())
    }
}

pub(super) fn damaged(why: impl Into<String>) -> ReadError {
    ReadError::Damaged(why.into())
}

impl<'a> CodeObject<'a> {
    /// Whether `bytes` start as an ELF file does, and so are not source text.
    pub fn has_magic(bytes: &[u8]) -> bool {
        bytes.starts_with(&elf::ELFMAG)
    }

    /// Reads the code object in `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<CodeObject<'a>, ReadError> {
        let header = FileHeader64::<LE>::parse(bytes).map_err(|_| ReadError::NotACodeObject)?;
        if header.e_machine(LE) != elf::EM_AMDGPU || header.e_ident.os_abi != OS_ABI_HSA {
            return Err(ReadError::NotACodeObject);
        }
        if header.e_type(LE) != elf::ET_DYN {
            return Err(ReadError::NotLinked);
        }
        let version = u32::from(header.e_ident.abi_version) + u32::from(ABI_VERSION_BIAS);
        if !(4..=6).contains(&version) {
            return Err(ReadError::Version(version));
        }
        let flags = header.e_flags(LE).0;
        let mut object = CodeObject {
            target: super::elf::target(flags).ok_or(ReadError::UnknownChip(flags as u8))?,
            version: version as u8,
            segments: Vec::new(),
            kernels: Vec::new(),
            functions: Vec::new(),
            relocations: Vec::new(),
            data: None,
            metadata: None,
            data_bytes: 0,
        };
        object.read_segments(header, bytes)?;
        let variables = object.read_sections(header, bytes)?;
        let entries = object.metadata.as_ref().and_then(|map| map.get("amdhsa.kernels")?.as_list());
        let kernels =
            entries.unwrap_or_default().iter().map(|entry| object.kernel(Entry(entry), &variables));
        object.kernels = kernels.collect::<Result<_, _>>()?;
        if let Some(list) =
            object.metadata.as_ref().and_then(|it| it.get(PRINTF_FORMATS)?.as_list())
        {
            let formats = Some(list.iter().filter_map(Value::as_text).map(String::from).collect());
            object
                .kernels
                .iter_mut()
                .for_each(|it| it.signature.printf_formats.clone_from(&formats));
        }
        Ok(object)
    }

    /// The kernel with this name.
    pub fn kernel_named(&self, name: &str) -> Option<&LoadedKernel<'a>> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The bytes from `address` to the end of its segment's contents.
    pub fn bytes_at(&self, address: u64) -> Option<&'a [u8]> {
        self.segments.iter().find_map(|segment| {
            let offset = usize::try_from(address.checked_sub(segment.address)?).ok()?;
            segment.bytes.get(offset..).filter(|rest| !rest.is_empty())
        })
    }

    fn read_segments(
        &mut self,
        header: &FileHeader64<LE>,
        file: &'a [u8],
    ) -> Result<(), ReadError> {
        for segment in header.program_headers(LE, file)? {
            if segment.p_type(LE) == elf::PT_LOAD {
                let (address, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
                let bytes = segment.data(LE, file).ok();
                let bytes = bytes.filter(|bytes| {
                    bytes.len() as u64 <= size && address.checked_add(size).is_some()
                });
                let flags = segment.p_flags(LE);
                self.segments.push(Segment {
                    address,
                    bytes: bytes.ok_or_else(|| damaged("a segment lies outside the file"))?,
                    size,
                    executable: flags.contains(elf::PF_X),
                    writable: flags.contains(elf::PF_W),
                });
            }
            let Some(notes) = segment.notes(LE, file)? else { continue };
            for note in notes {
                let note = note?;
                if note.name() == NOTE_OWNER && note.n_type(LE).0 == NOTE_METADATA {
                    let value = Value::unpack(note.desc());
                    self.add_metadata(
                        value.ok_or_else(|| damaged("its metadata is not MessagePack"))?,
                    );
                }
            }
        }
        Ok(())
    }

    /// A linker leaves one note for each object that it joins.
    fn add_metadata(&mut self, note: Value) {
        let Some(Value::Map(first)) = &mut self.metadata else {
            self.metadata = Some(note);
            return;
        };
        if let Some((key, Value::List(kernels))) =
            first.iter_mut().find(|(key, _)| key == "amdhsa.kernels")
        {
            kernels.extend_from_slice(note.get(key).and_then(Value::as_list).unwrap_or_default());
        }
    }

    /// Finds the functions, and returns the addresses of the other symbols.
    fn read_sections(
        &mut self,
        header: &FileHeader64<LE>,
        file: &'a [u8],
    ) -> Result<HashMap<&'a str, u64>, ReadError> {
        let sections = header.sections(LE, file)?;
        for section in sections.iter() {
            let (kind, flags) = (section.sh_type(LE), section.sh_flags(LE));
            let loaded = flags.contains(elf::SHF_ALLOC);
            if loaded && kind == elf::SHT_PROGBITS && !flags.contains(elf::SHF_EXECINSTR) {
                self.data_bytes = self.data_bytes.saturating_add(section.sh_size(LE));
            }
        }
        self.relocations = variables::relocations(&sections, file)?;
        self.data =
            variables::data(&sections, file, &self.relocations).filter(|it| it.data.size > 0);
        let mut variables = HashMap::new();
        for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
            let table = sections.symbols(LE, file, kind)?;
            for symbol in table.iter() {
                let Ok(name) = str::from_utf8(table.symbol_name(LE, symbol)?) else { continue };
                let (address, size) = (symbol.st_value(LE), symbol.st_size(LE));
                match self.bytes_at(address) {
                    Some(rest) if symbol.st_type() == elf::STT_FUNC && address != 0 => {
                        let sized = usize::try_from(size).ok().and_then(|size| rest.get(..size));
                        let code = sized.filter(|code| !code.is_empty()).unwrap_or(rest);
                        self.functions.push(Function { name, address, code });
                    }
                    _ => _ = variables.entry(name).or_insert(address),
                }
            }
        }
        self.functions.sort_by_key(|function| function.address);
        self.functions.dedup_by_key(|function| function.address);
        for i in 1..self.functions.len() {
            let room = self.functions[i].address - self.functions[i - 1].address;
            let code = &mut self.functions[i - 1].code;
            *code = &code[..room.min(code.len() as u64) as usize];
        }
        Ok(variables)
    }

    fn kernel(
        &self,
        entry: Entry,
        variables: &HashMap<&str, u64>,
    ) -> Result<LoadedKernel<'a>, ReadError> {
        let bad_key = |key| damaged(format!("a kernel's `{key}` is missing or wrong"));
        let symbol = entry.text(".symbol").map_err(bad_key)?;
        let missing = |what| damaged(format!("the {what} of `{symbol}` is missing"));
        let descriptor_address = *variables.get(symbol).ok_or_else(|| missing("symbol"))?;
        let descriptor = self.bytes_at(descriptor_address).and_then(|bytes| bytes.first_chunk());
        let descriptor = Descriptor(*descriptor.ok_or_else(|| missing("descriptor"))?);
        let entry_address = descriptor_address.wrapping_add_signed(descriptor.entry_offset());
        let code = match self.functions.binary_search_by_key(&entry_address, |f| f.address) {
            Ok(index) => self.functions[index].code,
            Err(_) => self.bytes_at(entry_address).ok_or_else(|| missing("code"))?,
        };
        Ok(LoadedKernel {
            name: entry.text(".name").map_err(bad_key)?.to_owned(),
            descriptor_address,
            descriptor,
            entry_address,
            code,
            signature: entry.signature().map_err(bad_key)?,
            resources: entry.resources().map_err(bad_key)?,
            uses_dynamic_stack: entry.uses_dynamic_stack(),
        })
    }
}
