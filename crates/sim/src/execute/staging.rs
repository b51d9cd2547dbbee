//! What brings the tiles of a matrix product through LDS: copies into it, and transposing loads.

use std::rc::Rc;

use wavelift_isa::{Access, Inst, Op};

use super::Executor;
use super::address::Place;
use super::memory::{extend, global_span};
use crate::alu::lanes;
use crate::counters::{Pending, Queue};
use crate::fault::{Fault, fault};
use crate::memory::{Data, Purpose, read};
use crate::registers::Register;
use crate::workgroup::CopyInFlight;

impl Executor<'_> {
    /// The data is in LDS at once, but nothing may touch it until a wait has covered the copy.
    pub(super) fn copy_to_lds(&mut self, inst: &Inst, access: Access) -> Result<(), Fault> {
        let requests = self.requests(inst, access)?;
        if let Some(span) = global_span(&requests) {
            self.wave.counters.land(&span, self.memory);
        }
        // A lane that fails a bounds check copies zeros.
        let mut data: [Data; 64] = [0; 64];
        for request in &requests {
            let Place::Global(address) = request.place else {
                fault!(Unsupported, "the simulator cannot copy private memory to LDS");
            };
            let at = self.memory.locate(address, request.bytes, Purpose::Load);
            let at = at.map_err(|fault| fault.in_lane(request.lane))?;
            data[request.lane] = extend(access, read(self.memory.bytes(at, request.bytes)));
        }

        let (m0, exec) = (self.wave.registers.word(Register::M0), self.wave.registers.exec());
        let copy = Rc::new(CopyInFlight { wave: self.wave.index, address: self.wave.pc });
        let (size, pitch) = if access.bytes > 4 { (access.bytes.into(), 16) } else { (4, 4) };
        // Hardware drops what falls outside LDS, so front ends turn a copy off with a huge address.
        let is_turned_off = m0 & 0x3_fffc == 0x3_fffc || m0 >= self.job.chip.lds_bytes << 2;
        for lane in lanes(exec).filter(|_| !is_turned_off) {
            let offset = m0.wrapping_add_signed(inst.imm).wrapping_add(pitch * lane as u32);
            if !offset.is_multiple_of(4) {
                fault!(BadAddress, "a copy to LDS offset {offset} is not aligned to a dword");
            }
            let bytes = &data[lane].to_le_bytes()[..size];
            self.workgroup.receive(offset, bytes, &copy).map_err(|fault| fault.in_lane(lane))?;
        }
        self.wave.trace.access(self.job.chip, access, &requests);
        self.wave.trace.fill_lds(self.job.chip, exec.count_ones() * pitch);
        self.issue(Queue::Load, Pending { copy: Some(copy), ..self.pending(inst) });
        Ok(())
    }

    /// What 16 lanes have loaded is a matrix with 16 columns, in rows. Each lane gets one column.
    pub(super) fn transpose(&self, inst: &Inst, loaded: &mut [Data; 64]) -> Result<(), Fault> {
        if self.wave.registers.exec() != self.wave.registers.all() {
            fault!(IllegalInstruction, "a transposing load needs every lane to be active");
        }
        let (bits, rows) = match inst.op {
            Op::DsLoadTrB4 => (4, 16),
            Op::DsLoadTrB6 => (6, 16),
            Op::DsLoadTrB8 => (8, 8),
            _ => (16, 4),
        };
        for group in loaded.chunks_mut(16) {
            let elements: Vec<Data> = (group.iter())
                .flat_map(|data| (0..rows).map(move |i| data >> (i * bits) & ((1 << bits) - 1)))
                .collect();
            for (column, data) in group.iter_mut().enumerate() {
                *data = (0..rows).map(|row| elements[16 * row + column] << (row * bits)).sum();
            }
        }
        Ok(())
    }
}
