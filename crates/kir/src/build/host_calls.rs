//! The device's half of AMD's two ways to print.
//!
//! In a hostcall, one lane takes a packet from a lock-free stack, every lane fills its own slot, and
//! the wave waits until a thread of the host has answered. The printf buffer is simpler: a thread
//! takes some bytes of it, and the host reads them when the kernel has ended.

use std::sync::Arc;

use wavelift_target::host::{self, Buffer, Descriptor, Header, Signal};
use wavelift_target::{ArgumentLayout, AtomicKind, Scope, Space};

use super::{Address, Builder, Write};
use crate::ir::Binary::{Add, And, Mul, Or, Shl, Sub};
use crate::ir::{Fenced, Hint, Id, Op, Order, Predicate, Segment, Type, Value};

/// A packet that a wave has taken, and not yet sent.
pub struct Packet {
    /// This lane's seven words of the message.
    pub words: Address,
    /// Its descriptor, which comes before them.
    slot: Address,
    buffer: Value,
    /// Its number, under a tag that counts its uses.
    tagged: Value,
    is_leader: Value,
}

impl Builder {
    /// Says that the kernel reads the address of the hostcall buffer.
    pub fn need_host_calls(&mut self) {
        self.kernel.signature.host.has_calls = true;
    }

    /// Says that it reads the address of the printf buffer, whose records have these formats.
    pub fn need_printf_buffer(&mut self, formats: &[String]) {
        self.kernel.signature.host.buffered_formats.get_or_insert_with(|| Arc::from(formats));
    }

    /// Wakes the host, with a number that all lanes agree on.
    pub fn interrupt(&mut self, number: Value) {
        let number = self.first_lane(number);
        self.append(Op::Interrupt, Type::Void, &[number]);
    }

    /// The address of so many bytes of the printf buffer, or 0 if it is full.
    pub fn take_from_printf_buffer(&mut self, bytes: Value) -> Value {
        let buffer = self.hidden_address(ArgumentLayout::default().hidden().printf_buffer());
        let [used, capacity] = [0, 4].map(|offset| self.place_in(buffer, offset));
        let capacity = self.load(capacity, Type::I32);
        let fits = |b: &mut Builder, used| {
            let room = b.binary(Sub, capacity, used);
            b.compare(Predicate::ULE, bytes, room)
        };
        let update = self.begin_update(used, Scope::Device, Type::I32);
        let (has_room, more) = (fits(self, update.old), self.binary(Add, update.old, bytes));
        let new = self.select(has_room, more, update.old);
        let start = self.end_update(update, new, Write::Always);
        let (has_room, offset) = (fits(self, start), self.zero_extend(start, Type::I64));
        let records = self.binary_int(Add, buffer, host::FIRST_RECORD.into());
        let (own, null) = (self.binary(Add, records, offset), self.bits(Type::I64, 0));
        self.select(has_room, own, null)
    }

    /// Takes a packet for the lanes that are here. The same lanes must send it.
    pub fn take_packet(&mut self) -> Packet {
        self.need_host_calls();
        let buffer = self.hidden_address(ArgumentLayout::default().hidden().hostcall_buffer());
        let lane = self.id(Id::Lane);
        let first = self.first_lane(lane);
        let is_leader = self.compare(Predicate::EQ, lane, first);

        // There is a packet for every wave that the device can hold, so the stack is never empty.
        self.begin_if(is_leader);
        let free = self.place_in(buffer, Buffer::FREE);
        let update = self.begin_update(free, Scope::System, Type::I64);
        self.with_host(Order::Acquire);
        let header = self.part_of_packet(buffer, update.old, Buffer::HEADERS, Header::BYTES);
        let link = self.place_in(header, Header::NEXT);
        let next = self.load_exactly(link, Scope::System, Type::I64, 1).result(0);
        let taken = self.end_update(update, next, Write::Always);
        self.with_host(Order::Acquire);
        self.begin_else(&[taken]);
        let none = self.bits(Type::I64, 0);
        let taken = self.end_if(&[none])[0];

        let tagged = self.first_lane(taken);
        let payload = self.part_of_packet(buffer, tagged, Buffer::PAYLOADS, host::PAYLOAD_BYTES);
        let offset = self.binary_int(Mul, lane, host::SLOT_BYTES.into());
        let slot = Address::new(Space::Global, payload, offset, 8);
        Packet { words: slot.advanced(8), slot, buffer, tagged, is_leader }
    }

    /// Sends `count` words of the message with this descriptor, and waits for the answer: the
    /// descriptor for the next packet, or after the last one what `printf` returned.
    pub fn send_packet(
        &mut self,
        Packet { slot, buffer, tagged, is_leader, .. }: Packet,
        descriptor: Value,
        count: Value,
        is_last: Value,
    ) -> Value {
        let kept = self.binary_int(And, descriptor, !Descriptor::COUNT);
        let [count, is_last] = [count, is_last].map(|field| self.zero_extend(field, Type::I64));
        let count = self.binary_int(Shl, count, Descriptor::COUNT.trailing_zeros().into());
        let end = self.binary_int(Mul, is_last, Descriptor::END);
        let descriptor = [count, end].into_iter().fold(kept, |all, it| self.binary(Or, all, it));
        self.store(slot, &[descriptor]);

        let header = self.part_of_packet(buffer, tagged, Buffer::HEADERS, Header::BYTES);
        let always = self.boolean(true);
        let lanes = self.ballot(always);
        self.begin_if(is_leader);
        let fields = [
            (Header::LANES, self.zero_extend(lanes, Type::I64)),
            (Header::SERVICE, self.u32(host::PRINTF_SERVICE)),
            (Header::CONTROL, self.u32(Header::WAITING)),
        ];
        for (offset, value) in fields {
            let field = self.place_in(header, offset);
            self.store(field, &[value]);
        }
        self.push_packet(buffer, Buffer::READY, header, tagged);
        self.ring_doorbell(buffer);
        self.end_if(&[]);

        self.await_answer(header);
        let answer = self.load(slot, Type::I64);

        // A new tag keeps a wave that read the stack long ago from taking this for the same state.
        self.begin_if(is_leader);
        let mask = self.fixed_field(buffer, Buffer::INDEX_MASK, Type::I64);
        let step = self.binary_int(Add, mask, 1);
        let next = self.binary(Add, tagged, step);
        let is_null = self.compare_int(Predicate::EQ, next, 0);
        let retagged = self.select(is_null, step, next);
        self.push_packet(buffer, Buffer::FREE, header, retagged);
        self.end_if(&[]);
        answer
    }

    fn push_packet(&mut self, buffer: Value, stack: u32, header: Value, tagged: Value) {
        let (top, link) = (self.place_in(buffer, stack), self.place_in(header, Header::NEXT));
        let update = self.begin_update(top, Scope::System, Type::I64);
        self.store(link, &[update.old]);
        self.with_host(Order::Release);
        self.end_update(update, tagged, Write::Always);
    }

    /// The host's thread may be polling the signal's value, or asleep until an interrupt.
    fn ring_doorbell(&mut self, buffer: Value) {
        let signal = self.fixed_field(buffer, Buffer::DOORBELL, Type::I64);
        let (value, one) = (self.place_in(signal, Signal::VALUE), self.bits(Type::I64, 1));
        self.with_host(Order::Release);
        self.atomic(value, Scope::System, AtomicKind::Add, one);
        let mailbox = self.fixed_field(signal, Signal::MAILBOX, Type::I64);
        let may_sleep = self.compare_int(Predicate::NE, mailbox, 0);
        self.begin_if(may_sleep);
        let event = self.fixed_field(signal, Signal::EVENT, Type::I32);
        let (mailbox, letter) = (self.place_in(mailbox, 0), self.zero_extend(event, Type::I64));
        self.with_host(Order::Release);
        self.store_exactly(mailbox, Scope::System, &[letter]);
        self.hint(Hint::Wait { loads: None, stores: true, lds: false });
        let number = self.binary_int(And, event, Signal::EVENT_BITS.into());
        self.interrupt(number);
        self.end_if(&[]);
    }

    fn await_answer(&mut self, header: Value) {
        let control = self.place_in(header, Header::CONTROL);
        self.begin_loop(&[]);
        let control = self.load_exactly(control, Scope::System, Type::I32, 1).result(0);
        let control = self.first_lane(control);
        let waiting = self.binary_int(And, control, Header::WAITING.into());
        let is_answered = self.compare_int(Predicate::EQ, waiting, 0);
        self.exit_if(is_answered, &[]);
        self.hint(Hint::Sleep(1));
        self.end_loop(&[]);
        self.with_host(Order::Acquire);
    }

    fn with_host(&mut self, order: Order) {
        self.fence(order, Scope::System, Fenced::Global);
    }

    /// The address of a packet's entry in one of the buffer's two arrays.
    fn part_of_packet(&mut self, buffer: Value, tagged: Value, array: u32, bytes: u32) -> Value {
        let start = self.fixed_field(buffer, array, Type::I64);
        let mask = self.fixed_field(buffer, Buffer::INDEX_MASK, Type::I32);
        let number = self.low(tagged);
        let index = self.binary(And, number, mask);
        let offset = self.binary_int(Mul, index, bytes.into());
        let offset = self.zero_extend(offset, Type::I64);
        self.binary(Add, start, offset)
    }

    fn hidden_address(&mut self, offset: u32) -> Value {
        let start = self.segment(Segment::HiddenArguments);
        self.fixed_field(start, offset, Type::I64)
    }

    /// What the host wrote before the launch.
    fn fixed_field(&mut self, start: Value, offset: u32, ty: Type) -> Value {
        let mut address = self.place_in(start, offset);
        address.flags.invariant = true;
        self.load(address, ty)
    }

    fn place_in(&mut self, start: Value, offset: u32) -> Address {
        Address::new(Space::Global, start, self.u32(0), 8).advanced(offset)
    }
}
