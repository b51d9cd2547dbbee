//! `gpu.printf` and `cf.assert`.

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::{Axis, Id, Misprint, Printed, Printer, Stream, quoted_format};
use wavelift_mlir::{self as mlir, AttrKind, Location, key};

use crate::Importer;

/// What is beyond this, of an assertion's message or of a name in it, is left out.
const LONGEST_PART: usize = 512;

impl<'a> Importer<'a> {
    pub(crate) fn printf(&mut self) -> Result<()> {
        let operands = self.ir.operands(self.op).iter();
        let given = operands.map(|&it| Printed::Numbers(smallvec![self.scalar(it)]));
        self.print(Stream::Output, self.bytes(key::FORMAT), &given.collect::<Vec<_>>())
    }

    /// Each thread for which it fails prints a line, and then the launch is aborted.
    pub(crate) fn assert(&mut self) -> Result<()> {
        let holds = self.scalar(self.operand(0));
        let fails = self.b.not(holds);
        self.where_true(fails, &[], |this| {
            let ids = [Id::Block, Id::Thread].into_iter().flat_map(|id| Axis::ALL.map(id));
            let ids: Vec<_> = ids.map(|id| Printed::Numbers(smallvec![this.b.id(id)])).collect();
            this.print(Stream::Errors, &this.assertion_format(), &ids).map(|()| smallvec![])
        })?;
        self.b.trap_if(fails);
        Ok(())
    }

    fn assertion_format(&self) -> Vec<u8> {
        let part = |text: &[u8]| -> Vec<u8> {
            let text: Vec<u8> = text.iter().take(LONGEST_PART).copied().collect();
            quoted_format(&text).map(|byte| if byte == 0 { b' ' } else { byte }).collect()
        };
        let location = self.ir.location(self.op).and_then(|location| self.in_file(location, 8));
        let place = location.unwrap_or_else(|| format!("line {}", self.ir.assertion_line(self.op)));
        let pieces: [&[u8]; 6] = [
            &part(place.as_bytes()),
            b": `",
            &part(self.b.signature.name.as_bytes()),
            b"`, block [%u, %u, %u], thread [%u, %u, %u]: assertion failed: ",
            &part(self.bytes(key::MSG)),
            b"\n",
        ];
        pieces.concat()
    }

    /// The first place in a file that a location names, within so many steps.
    fn in_file(&self, location: mlir::Attr, steps: u32) -> Option<String> {
        let AttrKind::Location(location) = self.ir.attr_kind(location) else { return None };
        let inner = match *location {
            Location::File { file, start: (line, column), .. } => {
                return Some(format!("{:.LONGEST_PART$}:{line}:{column}", self.ir.text(file)));
            }
            Location::Named(_, inner) => inner,
            Location::CallSite(callee, _) => Some(callee),
            Location::Fused(_, ref parts) => parts.first().copied(),
            Location::Unknown => None,
        };
        self.in_file(inner?, steps.checked_sub(1)?)
    }

    fn bytes(&self, name: mlir::Name) -> &'a [u8] {
        self.ir.attr(self.op, name).and_then(|text| self.ir.as_bytes(text)).unwrap_or_default()
    }

    fn print(&mut self, stream: Stream, format: &[u8], given: &[Printed]) -> Result<()> {
        let printer = if self.options.chip.is_some() { Printer::Host } else { Printer::OpenCl };
        let printed = self.b.print(printer, stream, format, given);
        printed.or_else(|Misprint { cause, remedy }| self.refuse(&cause, remedy))
    }
}
