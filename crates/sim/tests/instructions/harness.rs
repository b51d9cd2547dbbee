//! Turns a few lines of assembly into a code object, and runs it.

use wavelift_isa::object::{self, CodeObject, EntryState, Kernel, Resources};
use wavelift_isa::{Inst, Op, Operand, text};
use wavelift_sim::{Dispatch, Fault, FaultKind, Gpu, Options, Stats};
use wavelift_target::{Chip, Encoding, Feature, TargetId};

/// One chip of each encoding.
pub const FAMILIES: [&str; 4] = ["gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// A kernel and its launch.
///
/// Its code starts with the thread id in `v30`, four times that in `v31`, the workgroup id in
/// `s32`, and the addresses of `memory` and `results` in `s[28:29]` and `s[30:31]`. Instructions
/// are separated by `;` and may have gfx11's names on any chip. `wait` waits for everything, and
/// `VCC` and `RETURN` stand for the chip's lane mask and its way to ask for an old value.
#[derive(Clone)]
pub struct Test {
    pub target: TargetId,
    pub code: String,
    /// Instructions that follow `code`.
    pub encoded: Vec<u8>,
    pub resources: Resources,
    pub workgroups: u32,
    pub threads: u32,
    pub memory: Vec<u8>,
    pub options: Options,
    /// Changes the kernel descriptor.
    pub patch: fn(&mut [u8]),
}

#[derive(Debug)]
pub struct Outcome {
    pub memory: Vec<u32>,
    pub results: Vec<u32>,
    pub stats: Stats,
}

impl Test {
    /// One wave, with 256 bytes each of LDS, of scratch, and of memory whose bytes count from 0.
    pub fn new(target: &str, code: &str) -> Test {
        let target: TargetId = target.parse().unwrap();
        let agprs = if target.chip.has(Feature::Agprs) { 8 } else { 0 };
        Test {
            target,
            code: code.into(),
            encoded: Vec::new(),
            resources: Resources {
                vgprs: 32,
                agprs,
                sgprs: 48,
                lds_bytes: 256,
                scratch_bytes: 256,
                ..Resources::default()
            },
            workgroups: 1,
            threads: target.chip.wave_size.lanes(),
            memory: (0..=255).collect(),
            options: Options { instruction_limit: 1_000_000, ..Options::default() },
            patch: |_| {},
        }
    }

    pub fn seed(mut self, seed: u64) -> Test {
        self.options.seed = seed;
        self
    }

    pub fn try_run(&self) -> Result<Outcome, Fault> {
        let mut bytes = self.code_object();
        let descriptor = CodeObject::parse(&bytes).unwrap().kernels[0].descriptor.0;
        let at = bytes.windows(64).position(|window| window == descriptor).unwrap();
        (self.patch)(&mut bytes[at..at + 64]);

        let object = CodeObject::parse(&bytes).unwrap();
        let mut gpu = Gpu::load(&object, self.options)?;
        let buffers = [gpu.allocate("memory", &self.memory), gpu.allocate("results", &[0; 4096])];
        let stats = gpu.dispatch(&Dispatch {
            dynamic_lds_bytes: 0,
            descriptor: object.kernels[0].descriptor_address,
            grid: [self.workgroups, 1, 1],
            block: [self.threads, 1, 1],
            arguments: &buffers.map(|buffer| buffer.address().to_le_bytes()).concat(),
        })?;
        let words = |buffer| {
            gpu.contents(buffer).as_chunks().0.iter().map(|&w| u32::from_le_bytes(w)).collect()
        };
        Ok(Outcome { memory: words(buffers[0]), results: words(buffers[1]), stats })
    }

    #[track_caller]
    pub fn run(&self) -> Outcome {
        self.try_run().unwrap_or_else(|fault| panic!("{}: {}\n{fault}", self.target, self.code))
    }

    /// Runs a kernel that must fault so, with `words` in its message.
    #[track_caller]
    pub fn faults(&self, kind: FaultKind, words: &str) -> Fault {
        let Err(fault) = self.try_run() else {
            panic!("{}: no fault in {}", self.target, self.code)
        };
        assert!(
            fault.kind() == kind && fault.to_string().contains(words),
            "{}: {fault}",
            self.target
        );
        fault
    }

    fn code_object(&self) -> Vec<u8> {
        let chip = self.target.chip;
        let manual_scratch = !chip.has(Feature::ArchitectedScratch);
        let entry = EntryState {
            private_segment_buffer: manual_scratch,
            flat_scratch_init: manual_scratch,
            kernarg_pointer: true,
            workgroup_ids: [true, false, false],
            ..EntryState::default()
        };
        let (arguments, id) = (entry.kernarg_sgpr(), entry.workgroup_id_sgpr(0, chip));
        let id =
            if chip.has(Feature::WorkgroupIdsInTtmp) { "ttmp9".into() } else { format!("s{id}") };
        let prologue = format!(
            "s_load_b128 s[28:31], s[{arguments}:{}], 0; s_mov_b32 s32, {id}; v_mov_b32 v30, v0;
             v_lshlrev_b32 v31, 2, v0; wait",
            arguments + 1
        );
        let mut code = self.assemble(&format!("{prologue}; {}", self.code));
        code.extend(&self.encoded);
        code.extend(self.assemble("s_endpgm"));
        let kernel = Kernel {
            name: "test".into(),
            code,
            resources: self.resources,
            entry,
            ..Kernel::default()
        };
        object::write(self.target, [&kernel]).unwrap()
    }

    fn assemble(&self, code: &str) -> Vec<u8> {
        let chip = self.target.chip;
        let source: String =
            code.split(';').map(|line| translate(line.trim(), chip) + "\n").collect();
        let assembly = text::assemble(&source, self.target);
        let assembly =
            assembly.unwrap_or_else(|errors| panic!("{}: {source}{errors:?}", chip.name));
        assembly.instructions.iter().flat_map(|(_, encoded)| encoded.bytes()).collect()
    }
}

/// A line in the words of `chip`.
fn translate(line: &str, chip: &Chip) -> String {
    let (name, operands) = line.split_once(' ').unwrap_or((line, ""));
    match (name, chip.encoding) {
        ("wait", Encoding::Gfx9) => "s_waitcnt 0".into(),
        ("wait", Encoding::Gfx12) => {
            "s_wait_loadcnt_dscnt 0\ns_wait_storecnt 0\ns_wait_kmcnt 0".into()
        }
        ("wait", _) => "s_waitcnt 0\ns_waitcnt_vscnt null, 0".into(),
        ("s_barrier", Encoding::Gfx12) => "s_barrier_signal -1\ns_barrier_wait -1".into(),
        _ => {
            let op = Op::ALL.iter().find(|op| op.name() == name && op.exists_on(chip));
            let returning = match chip.encoding {
                Encoding::Gfx12 => "th:TH_ATOMIC_RETURN",
                _ if chip.has(Feature::ScopeBits) => "sc0",
                _ => "glc",
            };
            let vcc = if chip.wave_size.lanes() == 64 { "vcc" } else { "vcc_lo" };
            let operands = operands.replace("RETURN", returning).replace("VCC", vcc);
            format!("{} {operands}", op.map_or(name, |op| op.mnemonic(chip.encoding)))
        }
    }
}

/// The bytes of an instruction, if `chip` allows it.
pub fn encode(op: Op, dst: &[Operand], src: &[Operand], chip: &Chip) -> Option<Vec<u8>> {
    let mut inst = Inst::new(op, dst, src);
    if op.info().matrix.is_some_and(|product| product.kind == wavelift_target::ProductKind::Scaled)
    {
        inst.extension = wavelift_isa::Extension::Scales([0, 1]);
    }
    Some(inst.encode(chip).ok()?.bytes().collect())
}
