//! The functions that print: `printf`, and what front ends turn it into for AMD's runtime.
//!
//! HIP, Triton and MLIR build a message call by call. On an AMD chip each call is a hostcall. OpenCL
//! prints a whole message at once, so there a descriptor is the number of a message that the importer
//! keeps until its last part.

use std::ops::RangeInclusive;

use smallvec::smallvec;
use wavelift_base::Result;
use wavelift_kir::Binary::{Add, And, LShr, Or, Shl, Sub, UMin};
use wavelift_kir::{Address, Misprint, Predicate, Printed, Printer, Segment, Signedness, Stream};
use wavelift_kir::{Type, Value, Values};
use wavelift_llvm::{self as llvm, AddressSpace};
use wavelift_target::ArgumentLayout;
use wavelift_target::host::{Descriptor, WORDS_IN_SLOT};

use super::prototype::{Prototype, Shape};
use crate::Importer;
use crate::analysis::Memory;
use crate::memory::{Manner, Pointer};
use crate::values::{Scalar, Slot};

/// No format is longer, so no string that is folded into one is read further.
const LONGEST_TEXT: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(super) enum Printing {
    /// Its argument is a version, which is ignored.
    Begin,
    BeginOn(Stream),
    AppendNumbers,
    AppendText,
    /// Takes a record of the printf buffer.
    Allocate,
}

/// The latest part of a message, on a device that has no hostcalls.
pub(crate) struct Part {
    earlier: Option<usize>,
    arguments: Vec<Printed>,
}

impl Printing {
    pub fn named(name: &str) -> Option<Printing> {
        Some(match name {
            "__ockl_printf_begin" => Printing::Begin,
            "__ockl_fprintf_stdout_begin" => Printing::BeginOn(Stream::Output),
            "__ockl_fprintf_stderr_begin" => Printing::BeginOn(Stream::Errors),
            "__ockl_printf_append_args" | "__ockl_fprintf_append_args" => Printing::AppendNumbers,
            "__ockl_printf_append_string_n" | "__ockl_fprintf_append_string_n" => {
                Printing::AppendText
            }
            "__printf_alloc" => Printing::Allocate,
            _ => return None,
        })
    }

    pub fn prototype(self) -> Prototype {
        let (long, word) = (Shape::scalar(Type::I64), Shape::WORD);
        match self {
            Printing::Begin => Prototype::uniform(long, 1),
            Printing::BeginOn(_) => Prototype::uniform(long, 0),
            Printing::AppendNumbers => {
                Prototype::new(long, &[long, word, long, long, long, long, long, long, long, word])
            }
            Printing::AppendText => {
                Prototype::new(long, &[long, Shape::Pointer(AddressSpace::GENERIC), long, word])
            }
            Printing::Allocate => Prototype::new(Shape::Pointer(AddressSpace::GLOBAL), &[word]),
        }
    }
}

impl Importer<'_> {
    /// `numbers` are the arguments that are not pointers.
    pub(super) fn printing(&mut self, routine: Printing, numbers: &[Value]) -> Result<Value> {
        if self.options.chip.is_none() {
            return self.collect_part(routine, numbers);
        }
        let is_last = numbers.last().map(|&flag| self.b.compare_int(Predicate::NE, flag, 0));
        let is_last = is_last.unwrap_or_default();
        Ok(match routine {
            Printing::Begin => self.begin_message(Stream::Output),
            Printing::BeginOn(stream) => self.begin_message(stream),
            Printing::AppendNumbers => {
                let (count, all) = (numbers[1], u64::from(WORDS_IN_SLOT));
                let used = self.b.constant(count).map_or(all, |count| count.min(all)) as usize;
                let packet = self.b.take_packet();
                self.b.store(packet.words, &numbers[2..][..used]);
                self.b.send_packet(packet, numbers[0], count, is_last)
            }
            Printing::AppendText => self.send_text(numbers[0], numbers[1], is_last)?,
            Printing::Allocate if self.module.printf_formats.is_empty() => {
                let cause = "writes to the printf buffer, and the module names no format";
                return self.refuse(cause, "keep the `!llvm.printf.fmts` that clang writes");
            }
            Printing::Allocate => {
                self.b.need_printf_buffer(&self.module.printf_formats);
                self.b.take_from_printf_buffer(numbers[0])
            }
        })
    }

    /// Asks for the buffers whose addresses are among these bytes of the hidden arguments, as a module
    /// with its own copy of the library needs. Where a read is only possible, an attribute may deny it.
    pub(crate) fn note_hidden_reads(&mut self, bytes: RangeInclusive<u64>, is_certain: bool) {
        let hidden = ArgumentLayout::default().hidden();
        let is_denied = self.function.attributes.string("amdgpu-no-hostcall-ptr").is_some();
        if bytes.contains(&hidden.hostcall_buffer().into()) && (is_certain || !is_denied) {
            self.b.need_host_calls();
        }
        if bytes.contains(&hidden.printf_buffer().into()) && !self.module.printf_formats.is_empty()
        {
            self.b.need_printf_buffer(&self.module.printf_formats);
        }
    }

    fn begin_message(&mut self, stream: Stream) -> Value {
        let b = &mut self.b;
        let (packet, number) = (b.take_packet(), b.int(Type::I64, stream as i64));
        b.store(packet.words, &[number]);
        let (descriptor, one) = (b.int(Type::I64, Descriptor::BEGIN), b.u32(1));
        let is_last = b.boolean(false);
        b.send_packet(packet, descriptor, one, is_last)
    }

    /// Sends a string in as many packets as it needs. A null pointer is an empty string.
    fn send_text(&mut self, descriptor: Value, length: Value, is_last: Value) -> Result<Value> {
        let text = self.pointer(self.arguments[1], 0)?;
        let b = &mut self.b;
        let (is_null, zero) = (b.compare_int(Predicate::EQ, text.bits.value(), 0), b.u32(0));
        let (length, one) = (b.low(length), b.u32(1));
        let [readable, length] = [zero, one].map(|least| b.select(is_null, least, length));

        let carried = b.begin_loop(&[descriptor, zero]);
        let (descriptor, sent) = (carried[0], carried[1]);
        let left = b.binary(Sub, length, sent);
        let bytes = b.binary_int(UMin, left, (8 * WORDS_IN_SLOT).into());
        let rounded = b.binary_int(Add, bytes, 7);
        let (count, packet) = (b.binary_int(LShr, rounded, 3), b.take_packet());
        self.copy_text((text, readable), sent, packet.words, count)?;

        let b = &mut self.b;
        let is_done = b.compare(Predicate::EQ, bytes, left);
        let ends = b.binary(And, is_done, is_last);
        let answer = b.send_packet(packet, descriptor, count, ends);
        b.exit_if(is_done, &[answer]);
        let sent = b.binary(Add, sent, bytes);
        Ok(b.end_loop(&[answer, sent])[0])
    }

    /// Fills `count` words with a string's bytes from `start` on, and with zeros after its end.
    fn copy_text(
        &mut self,
        (text, length): (Pointer, Value),
        start: Value,
        to: Address,
        count: Value,
    ) -> Result<()> {
        let b = &mut self.b;
        let ([zero, one, four], end) = ([0, 1, 4].map(|it| b.u32(it)), b.binary_int(Shl, count, 3));
        let dwords = b.begin_for([zero, end, four], Signedness::Unsigned, &[]);
        let bytes = b.begin_for([zero, four, one], Signedness::Unsigned, &[zero]);
        b.keep_rolled();
        let at =
            [dwords.index, bytes.index].into_iter().fold(start, |at, it| b.binary(Add, at, it));
        let is_inside = b.compare(Predicate::ULT, at, length);
        let byte = self.choose(is_inside, |this, is_inside| {
            if !is_inside {
                return Ok(smallvec![this.b.bits(Type::I8, 0)]);
            }
            let at = this.b.zero_extend(at, Type::I64);
            let pointer = this.advanced(text, at);
            this.read_through(pointer, Manner::aligned(1), &mut |this, from| {
                this.read(from, llvm::Type::I8)
            })
        })?[0];

        let b = &mut self.b;
        let (byte, place) = (b.zero_extend(byte, Type::I32), b.binary_int(Shl, bytes.index, 3));
        let placed = b.binary(Shl, byte, place);
        let dword = b.binary(Or, bytes.carried[0], placed);
        let (dword, offset) = (b.end_for(bytes, &[dword]), b.binary(Add, to.offset, dwords.index));
        b.store(Address { offset, align: 4, ..to }, &dword);
        b.end_for(dwords, &[]);
        Ok(())
    }

    /// Notes a part of a message, and prints the whole after the last.
    fn collect_part(&mut self, routine: Printing, numbers: &[Value]) -> Result<Value> {
        let known = |at: usize| self.b.constant(numbers[at]).map(|bits| bits as usize);
        let (arguments, flag) = match routine {
            Printing::Begin | Printing::BeginOn(_) => (Some(Vec::new()), None),
            Printing::AppendNumbers => {
                let words = known(1).and_then(|count| numbers[2..9].get(..count));
                (words.map(|words| words.iter().map(|&it| Printed::Word(it)).collect()), Some(9))
            }
            Printing::AppendText => {
                let (length, text) = (known(1), self.constant_text(self.arguments[1])?);
                let cut = |text: Vec<u8>| text.into_iter().take(length.unwrap_or(usize::MAX));
                (text.map(|text| vec![Printed::Text(cut(text).collect())]), Some(2))
            }
            Printing::Allocate => {
                let cause = "writes to the printf buffer of AMD's runtime, which this device lacks";
                return self.refuse(cause, "call `printf` itself, or compile for an AMD chip");
            }
        };
        let known = |at: usize| self.b.constant(numbers[at]).map(|bits| bits as usize);
        let link = flag.map_or(Some((None, 0)), |flag| {
            Some((Some(known(0).filter(|&part| part < self.message_parts.len())?), known(flag)?))
        });
        let (Some(arguments), Some((earlier, is_last))) = (arguments, link) else {
            return self.refuse_unknown_message();
        };
        let own = self.message_parts.len();
        self.message_parts.push(Part { earlier, arguments });
        if is_last == 0 {
            return Ok(self.b.int(Type::I64, own as i64));
        }
        let chain = std::iter::successors(Some(own), |&part| self.message_parts[part].earlier);
        let parts: Vec<usize> = chain.take(LONGEST_TEXT).collect();
        let arguments = parts.iter().rev().flat_map(|&part| &self.message_parts[part].arguments);
        let arguments: Vec<Printed> = arguments.cloned().collect();
        let is_gone = |it: &Printed| matches!(*it, Printed::Word(word) if !self.b.in_scope(word));
        if parts.len() == LONGEST_TEXT || arguments.iter().any(is_gone) {
            return self.refuse_unknown_message();
        }
        self.print(&arguments).map(|()| self.b.int(Type::I64, 0))
    }

    fn refuse_unknown_message<T>(&self) -> Result<T> {
        let cause = "prints a message whose strings or parts are not known when compiling";
        self.refuse(cause, "print constant strings, each with a call of its own")
    }

    /// A call of `printf` itself, which gives 0 as in OpenCL.
    pub(super) fn printf(&mut self) -> Result<Slot> {
        let mut arguments = Vec::new();
        for &argument in self.arguments {
            let parts: Values = self.parts_of(argument)?;
            arguments.push(match self.scalar(self.type_of(argument))? {
                Scalar::Pointer(_) if let Some(text) = self.constant_text(argument)? => {
                    Printed::Text(text)
                }
                _ => Printed::Numbers(parts),
            });
        }
        self.print(&arguments)?;
        self.zero(self.inst.ty)
    }

    /// The first of `arguments` is the format.
    fn print(&mut self, arguments: &[Printed]) -> Result<()> {
        let [Printed::Text(format), given @ ..] = arguments else {
            return self.refuse_unknown_message();
        };
        let printer = if self.options.chip.is_some() { Printer::Host } else { Printer::OpenCl };
        let printed = self.b.print(printer, Stream::Output, format, given);
        printed.or_else(|Misprint { cause, remedy }| self.refuse(&cause, remedy))
    }

    /// The string that a pointer leads to, if that is a known place in a constant.
    fn constant_text(&mut self, pointer: llvm::Value) -> Result<Option<Vec<u8>>> {
        let pointer = self.pointer(pointer, 0)?;
        if pointer.memory() != Memory::Tables {
            return Ok(None);
        }
        let start = self.segment(Segment::Constants);
        let offset = self.distance(pointer.bits.value(), start);
        let rest =
            self.b.constant(offset).and_then(|it| self.b.signature.constants.get(it as usize..));
        let text = |rest: &[u8]| {
            rest.iter().copied().take_while(|&byte| byte != 0).take(LONGEST_TEXT).collect()
        };
        Ok(rest.map(text))
    }
}
