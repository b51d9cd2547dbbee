//! Turns prints into hostcalls, for AMD's chips.
//!
//! This comes after the passes, to which a print is one instruction that touches no memory. A message
//! is a table of constant words followed by the arguments, and one loop sends all its packets.

use wavelift_target::Space;
use wavelift_target::host::{Descriptor, WORDS_IN_SLOT};

use crate::ir::Binary::{Add, Mul, Sub, UMin};
use crate::ir::{Kernel, Message, Op, Predicate, Type, Value};
use crate::{Address, Builder, Optimisation, Rebuilder, Uses};

const SLOT: usize = WORDS_IN_SLOT as usize;

/// `kernel` without [`Op::Print`], unless it has none.
pub fn with_prints_as_host_calls(kernel: &Kernel) -> Option<Kernel> {
    let messages = &kernel.signature.host.messages;
    if messages.is_empty() {
        return None;
    }
    let mut signature = kernel.signature.clone();
    signature.host.messages.clear();
    let mut b = Rebuilder::new(kernel, Uses::of(kernel), signature, Optimisation::Full);
    let mut tables = vec![None; messages.len()];
    while let Some(value) = b.next_instruction() {
        let Op::Print(index) = kernel.op(value) else {
            b.copy(value);
            continue;
        };
        let (message, args) = (&messages[index as usize], b.rebuilt_args(value));
        let table = *tables[index as usize].get_or_insert_with(|| table(&mut b, message, &args));
        send(&mut b, table, constant_words(message), &args);
    }
    Some(b.finish())
}

/// The stream's number, and the format with at least one zero after it.
fn constant_words(message: &Message) -> usize {
    2 + message.format.len() / 8
}

/// Adds whole packets of the message to constant memory, with zeros in place of the arguments.
fn table(b: &mut Builder, message: &Message, args: &[Value]) -> Value {
    let bytes = 8 * (constant_words(message) + args.len()).next_multiple_of(SLOT);
    let text = message.format.iter().copied().chain(std::iter::repeat(0));
    b.add_constants((message.stream as u64).to_le_bytes().into_iter().chain(text).take(bytes))
}

fn send(b: &mut Builder, table: Value, first_argument: usize, args: &[Value]) {
    let (total, zero) = (first_argument + args.len(), b.u32(0));
    let start = b.int(Type::I64, Descriptor::BEGIN);
    let carried = (total > SLOT).then(|| b.begin_loop(&[start, zero]));
    let (descriptor, sent) = carried.as_ref().map_or((start, zero), |it| (it[0], it[1]));

    let packet = b.take_packet();
    let skipped = b.binary_int(Mul, sent, 8);
    let words = Address::new(Space::Constant, zero, b.binary(Add, table, skipped), 8);
    // A few at a time, so that a print raises the kernel's need for registers little.
    for at in (0..total.min(SLOT) as u32).step_by(2) {
        let dwords = b.load_many(words.advanced(8 * at), Type::I32, if at < 6 { 4 } else { 2 });
        b.store(packet.words.advanced(8 * at), &dwords);
    }
    let places: Vec<(usize, Value)> = (first_argument..).zip(args.iter().copied()).collect();
    for own in places.chunk_by(|a, b| a.0 / SLOT == b.0 / SLOT) {
        if carried.is_some() {
            let is_due = b.compare_int(Predicate::EQ, sent, (own[0].0 / SLOT * SLOT) as i64);
            b.begin_if(is_due);
        }
        for &(place, arg) in own {
            let word = match b.ty(arg).is_float() {
                true => b.resize_float(arg, Type::F64),
                false => b.zero_extend(arg, Type::I64),
            };
            b.store(packet.words.advanced(8 * (place % SLOT) as u32), &[word]);
        }
        if carried.is_some() {
            b.end_if(&[]);
        }
    }

    let total = b.u32(total as u32);
    let left = b.binary(Sub, total, sent);
    let count = b.binary_int(UMin, left, SLOT as i64);
    let is_last = b.compare(Predicate::EQ, count, left);
    let answer = b.send_packet(packet, descriptor, count, is_last);
    if carried.is_some() {
        b.exit_if(is_last, &[]);
        let sent = b.binary_int(Add, sent, SLOT as i64);
        b.end_loop(&[answer, sent]);
    }
}
