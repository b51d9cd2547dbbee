//! From a driver's answers to what a kernel may rely on.

use std::fmt;

use crate::{AtomicKind, AtomicType, Scope, WaveSize};

/// What a driver is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// SPIR-V for the kernel environment, with 64-bit addresses.
    SpirV,
    /// Source text.
    OpenClC,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Format::SpirV => "SPIR-V",
            Format::OpenClC => "OpenCL C",
        })
    }
}

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    /// It has no memory model.
    V1_2,
    /// It has every order and scope.
    V2_0,
    /// Its orders and scopes are optional.
    V3_0,
}

/// A parameter of `clGetDeviceInfo`, with its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Query {
    Type = 0x1000,
    MaxWorkGroupSize = 0x1004,
    AddressBits = 0x100d,
    SingleConfig = 0x101b,
    LocalMemorySize = 0x1023,
    Name = 0x102b,
    DriverVersion = 0x102d,
    Version = 0x102f,
    Extensions = 0x1030,
    HalfConfig = 0x1033,
    LanguageVersion = 0x103d,
    IlVersion = 0x105b,
    AtomicCapabilities = 0x1063,
    FenceCapabilities = 0x1064,
    SubgroupSizes = 0x4108,
    SingleAtomics = 0x4231,
    DoubleAtomics = 0x4232,
    HalfAtomics = 0x4233,
}

/// What `cl_ext_float_atomics` offers for one type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatAtomicBits(pub u64);

impl FloatAtomicBits {
    /// The operations, by their bit for global memory.
    const OPERATIONS: [&str; 3] = ["load/store", "add", "min/max"];
    /// How much higher the bits for local memory are.
    const LOCAL: u32 = 16;

    /// Whether it has `kind` in global memory, and whether it has it in local memory.
    pub const fn reports(self, kind: AtomicKind) -> (bool, bool) {
        match kind {
            AtomicKind::Add => self.operation(1),
            AtomicKind::MinNum | AtomicKind::MaxNum => self.operation(2),
            _ => (false, false),
        }
    }

    const fn operation(self, bit: u32) -> (bool, bool) {
        (self.0 >> bit & 1 != 0, self.0 >> (bit + Self::LOCAL) & 1 != 0)
    }
}

impl fmt::Display for FloatAtomicBits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |(bit, name)| match self.operation(bit) {
            (true, true) => Some(String::from(name)),
            (true, false) => Some(format!("{name} (global only)")),
            (false, true) => Some(format!("{name} (local only)")),
            (false, false) => None,
        };
        let names: Vec<String> = (0..).zip(Self::OPERATIONS).filter_map(describe).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        write!(f, "{names} ({:#x})", self.0)
    }
}

/// What a kernel may rely on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// The best format that the driver takes.
    pub format: Format,
    /// The newest OpenCL C that it takes.
    pub language: Language,
    /// The widest scope in which atomics and fences have acquire and release order.
    pub widest_scope: Scope,
    /// Whether it has f16 arithmetic that rounds to nearest and keeps subnormals.
    pub f16: bool,
    /// Whether it has f64.
    pub f64: bool,
    /// Whether f32 arithmetic keeps subnormals.
    pub f32_subnormals: bool,
    /// Whether a build option makes f32 division and square root correctly rounded.
    pub exact_f32_division: bool,
    /// Whether it has 64-bit add, exchange and compare-and-swap.
    pub atomics_64: bool,
    /// Whether it has the other 64-bit integer atomics.
    pub extended_atomics_64: bool,
    /// The bits for f32, f64 and f16, if it has `cl_ext_float_atomics`.
    pub float_atomics: Option<[FloatAtomicBits; 3]>,
    /// A subgroup size that a kernel can ask for, with shuffles and ballots.
    pub subgroups: Option<WaveSize>,
    /// Whether its compiler may repeat a load after a barrier, unless that is volatile. PoCL does
    /// so from version 7 on, to save the room for the value.
    pub repeats_loads: bool,
    /// Whether the private memory of a whole block lies on the stack of one thread of this process,
    /// and nothing checks that it fits. PoCL runs a block so on a CPU.
    pub blocks_use_host_stack: bool,
    /// The local memory of a workgroup.
    pub local_bytes: u64,
    /// The most threads in a workgroup.
    pub max_threads: u64,
}

impl Capabilities {
    /// What `compile` assumes, since it has no device. Whatever has a fallback is left out. The
    /// rest only shows in the output of a kernel that needs it.
    pub const ASSUMED: Capabilities = Capabilities {
        format: Format::SpirV,
        language: Language::V3_0,
        widest_scope: Scope::System,
        f16: false,
        f64: true,
        f32_subnormals: true,
        exact_f32_division: true,
        atomics_64: true,
        extended_atomics_64: true,
        float_atomics: Some([FloatAtomicBits(0x6_0006); 3]),
        subgroups: None,
        repeats_loads: false,
        blocks_use_host_stack: false,
        local_bytes: 1 << 30,
        max_threads: 1024,
    };

    /// Asks each question at most once, and only if the device lists what defines it. `ask` gives
    /// the driver's bytes, and none if the driver has no answer.
    pub fn read(ask: &mut dyn FnMut(Query) -> Vec<u8>) -> Capabilities {
        const DENORMALS: u64 = 1;
        const INFINITIES: u64 = 1 << 1;
        const TO_NEAREST: u64 = 1 << 2;
        const IEEE: u64 = DENORMALS | INFINITIES | TO_NEAREST;
        const EXACT_DIVISION: u64 = 1 << 7;
        const CPU: u64 = 1 << 1;

        let mut answers = Answers(ask);
        let (extensions, version) = (answers.text(Query::Extensions), answers.text(Query::Version));
        let has = |name: &str| extensions.split_whitespace().any(|listed| listed == name);
        let language = match version_after("OpenCL ", &version) {
            (3.., _) => Language::V3_0,
            _ if version_after("OpenCL C ", &answers.text(Query::LanguageVersion)).0 >= 2 => {
                Language::V2_0
            }
            _ => Language::V1_2,
        };
        // `cl_khr_il_program` gives earlier versions SPIR-V through another function.
        let may_take_il = version_after("OpenCL ", &version) >= (2, 1);
        let il = if may_take_il { answers.text(Query::IlVersion) } else { String::new() };
        let spirv = il.split_whitespace().map(|name| version_after("SPIR-V_", name)).max();
        let spirv =
            spirv.filter(|&(major, _)| major > 0 && answers.number(Query::AddressBits) == 64);

        let subgroup_extensions = [
            "cl_intel_required_subgroup_size",
            "cl_khr_subgroup_shuffle",
            "cl_khr_subgroup_ballot",
        ];
        let is_pocl = version.contains("PoCL");
        // PoCL runs a shuffle as a barrier of the whole workgroup, so one under an `if` goes wrong.
        let has_subgroups = subgroup_extensions.into_iter().all(has)
            && spirv.is_none_or(|version| version >= (1, 3))
            && !is_pocl;
        let single = answers.number(Query::SingleConfig);
        Capabilities {
            format: if spirv.is_some() { Format::SpirV } else { Format::OpenClC },
            language,
            widest_scope: answers.widest_scope(language),
            f16: has("cl_khr_fp16") && answers.number(Query::HalfConfig) & IEEE == IEEE,
            f64: has("cl_khr_fp64"),
            f32_subnormals: single & DENORMALS != 0,
            exact_f32_division: single & EXACT_DIVISION != 0,
            atomics_64: has("cl_khr_int64_base_atomics"),
            extended_atomics_64: has("cl_khr_int64_extended_atomics"),
            float_atomics: has("cl_ext_float_atomics").then(|| {
                [Query::SingleAtomics, Query::DoubleAtomics, Query::HalfAtomics]
                    .map(|query| FloatAtomicBits(answers.number(query)))
            }),
            subgroups: has_subgroups.then(|| answers.subgroup_size()).flatten(),
            repeats_loads: is_pocl && version_after("", &answers.text(Query::DriverVersion)).0 >= 7,
            blocks_use_host_stack: is_pocl && answers.number(Query::Type) & CPU != 0,
            local_bytes: answers.number(Query::LocalMemorySize),
            max_threads: answers.number(Query::MaxWorkGroupSize),
        }
    }

    /// The lanes of a wave, which is a subgroup or else is emulated.
    pub fn wave_size(&self) -> WaveSize {
        self.subgroups.unwrap_or(WaveSize::Wave32)
    }

    /// Whether subgroups can be the waves of such a block. Drivers differ in how they divide a
    /// block into subgroups, unless it is one row or its rows are whole waves.
    pub fn waves_are_subgroups(&self, block: Option<[u32; 3]>) -> bool {
        let fits = |(size, [x, y, z]): (WaveSize, [u32; 3])| x % size.lanes() == 0 || y * z == 1;
        self.subgroups.zip(block).is_some_and(fits)
    }

    /// What `cl_ext_float_atomics` offers for `ty`, if the device has that extension.
    pub fn float_atomic_bits(&self, ty: AtomicType) -> Option<FloatAtomicBits> {
        self.float_atomics.map(|[single, double, half]| match ty {
            AtomicType::F32 => single,
            AtomicType::F64 => double,
            AtomicType::F16 => half,
            _ => FloatAtomicBits::default(),
        })
    }

    /// The options with which the driver must build a module in `format`.
    pub fn build_options(&self, format: Format) -> String {
        let language = match (format, self.language) {
            (Format::SpirV, _) | (_, Language::V1_2) => None,
            (_, Language::V2_0) => Some("-cl-std=CL2.0"),
            (_, Language::V3_0) => Some("-cl-std=CL3.0"),
        };
        let division = self.exact_f32_division.then_some("-cl-fp32-correctly-rounded-divide-sqrt");
        language.into_iter().chain(division).collect::<Vec<_>>().join(" ")
    }
}

struct Answers<'a>(&'a mut dyn FnMut(Query) -> Vec<u8>);

impl Answers<'_> {
    fn text(&mut self, query: Query) -> String {
        String::from_utf8_lossy(&self.0(query)).trim_end_matches('\0').into()
    }

    fn number(&mut self, query: Query) -> u64 {
        number(&self.0(query))
    }

    fn widest_scope(&mut self, language: Language) -> Scope {
        const ACQUIRE_RELEASE: u64 = 1 << 1;
        const DEVICE: u64 = 1 << 5;
        const ALL_DEVICES: u64 = 1 << 6;
        let (atomics, fences) = match language {
            Language::V1_2 => return Scope::Workgroup,
            Language::V2_0 => return Scope::System,
            Language::V3_0 => {
                (self.number(Query::AtomicCapabilities), self.number(Query::FenceCapabilities))
            }
        };
        match atomics & fences {
            both if fences & ACQUIRE_RELEASE == 0 || both & DEVICE == 0 => Scope::Workgroup,
            both if both & ALL_DEVICES == 0 => Scope::Device,
            _ => Scope::System,
        }
    }

    fn subgroup_size(&mut self) -> Option<WaveSize> {
        let sizes = self.0(Query::SubgroupSizes);
        let is_offered = |size: &WaveSize| {
            sizes.chunks(size_of::<usize>()).any(|bytes| number(bytes) == size.lanes().into())
        };
        [WaveSize::Wave32, WaveSize::Wave64].into_iter().find(is_offered)
    }
}

fn number(bytes: &[u8]) -> u64 {
    let as_u32 = bytes.try_into().map(u32::from_ne_bytes).map(u64::from);
    as_u32.or(bytes.try_into().map(u64::from_ne_bytes)).unwrap_or(0)
}

/// The `major.minor` that follows `prefix`, or 0.0.
fn version_after(prefix: &str, text: &str) -> (u32, u32) {
    let mut parts = text.strip_prefix(prefix).unwrap_or("").split(['.', ' ']);
    let mut next = || parts.next().and_then(|part| part.parse().ok()).unwrap_or(0);
    (next(), next())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The capabilities of a made-up device, and what it was asked.
    fn read(version: &str, extensions: &str, il: &str) -> (Capabilities, Vec<Query>) {
        let mut asked = Vec::new();
        let capabilities = Capabilities::read(&mut |query| {
            asked.push(query);
            match query {
                Query::Version => format!("OpenCL {version}\0").into(),
                Query::LanguageVersion => format!("OpenCL C {version}\0").into(),
                Query::Extensions => format!("{extensions}\0").into(),
                Query::IlVersion => format!("{il}\0").into(),
                Query::AddressBits => 64u32.to_ne_bytes().into(),
                Query::SubgroupSizes => [16usize, 32].map(usize::to_ne_bytes).concat(),
                Query::HalfConfig => 6u64.to_ne_bytes().into(),
                Query::AtomicCapabilities => 0x77u64.to_ne_bytes().into(),
                Query::FenceCapabilities => 0x3fu64.to_ne_bytes().into(),
                _ => 0x6_0006u64.to_ne_bytes().into(),
            }
        });
        (capabilities, asked)
    }

    #[test]
    fn the_bits_are_read_once_and_only_if_the_extension_is_listed() {
        for (extensions, times) in
            [("a cl_ext_float_atomics b", 1), ("cl_ext_float_atomics2", 0), ("", 0)]
        {
            let (capabilities, asked) = read("3.0", extensions, "");
            for query in [Query::SingleAtomics, Query::DoubleAtomics, Query::HalfAtomics] {
                assert_eq!(asked.iter().filter(|&&other| other == query).count(), times);
            }
            let bits = capabilities.float_atomic_bits(AtomicType::F32);
            assert_eq!(bits, (times == 1).then_some(FloatAtomicBits(0x6_0006)));
        }
    }

    #[test]
    fn the_version_decides_the_format_and_the_scope() {
        for (version, il, format, scope, options) in [
            ("1.2 old", "SPIR-V_1.0", Format::OpenClC, Scope::Workgroup, ""),
            ("2.0", "", Format::OpenClC, Scope::System, "-cl-std=CL2.0"),
            ("3.0", "", Format::OpenClC, Scope::Device, "-cl-std=CL3.0"),
            ("3.1 new", "SPIR-V_1.0 SPIR-V_1.2", Format::SpirV, Scope::Device, ""),
        ] {
            let (device, _) = read(version, "", il);
            assert_eq!((device.format, device.widest_scope), (format, scope), "{version}");
            assert_eq!(device.build_options(format), options);
        }
    }

    #[test]
    fn a_device_before_2_1_gets_opencl_c_even_with_the_extension_for_spirv() {
        for (version, format) in
            [("1.2", Format::OpenClC), ("2.0", Format::OpenClC), ("2.1", Format::SpirV)]
        {
            assert_eq!(read(version, "cl_khr_il_program", "SPIR-V_1.0").0.format, format);
        }
    }

    #[test]
    fn half_precision_that_flushes_subnormals_is_not_used() {
        assert!(!read("3.0", "cl_khr_fp16", "").0.f16);
    }

    #[test]
    fn subgroups_are_used_only_where_they_are_waves() {
        let all = "cl_intel_required_subgroup_size cl_khr_subgroup_shuffle cl_khr_subgroup_ballot";
        assert_eq!(read("3.0 PoCL", all, "").0.subgroups, None);
        assert_eq!(read("3.0", all, "SPIR-V_1.2").0.subgroups, None);
        assert_eq!(read("3.0", "cl_khr_subgroup_shuffle", "").0.subgroups, None);
        let (device, _) = read("3.0", all, "SPIR-V_1.3");
        let blocks = [Some([40, 1, 1]), Some([64, 2, 1]), Some([16, 4, 1]), None];
        assert_eq!(
            blocks.map(|block| device.waves_are_subgroups(block)),
            [true, true, false, false]
        );
    }

    #[test]
    fn bits_are_shown_by_name() {
        let shown = FloatAtomicBits(0x4_0003 | 0x2_0000).to_string();
        assert_eq!(shown, "load/store (global only), add, min/max (local only) (0x60003)");
    }
}
