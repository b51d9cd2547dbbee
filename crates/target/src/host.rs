//! The memory through which a kernel talks to AMD's runtime. A field's constant is its offset.

/// The start of the hostcall buffer. Every field has 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Buffer;

impl Buffer {
    /// The address of the packets' headers.
    pub const HEADERS: u32 = 0;
    /// The address of their payloads.
    pub const PAYLOADS: u32 = 8;
    /// The address of the signal that tells the host of new packets.
    pub const DOORBELL: u32 = 16;
    /// The top of the stack of packets that no wave has.
    pub const FREE: u32 = 24;
    /// The top of the stack of those that wait for the host.
    pub const READY: u32 = 32;
    /// The bits of a stack's entry that number the packet. The others are a tag.
    pub const INDEX_MASK: u32 = 40;
}

/// The header of a packet.
#[derive(Clone, Copy, Debug)]
pub struct Header;

impl Header {
    /// Its size.
    pub const BYTES: u32 = 24;
    /// The entry below it in its stack, a u64.
    pub const NEXT: u32 = 0;
    /// A bit for each lane that has filled its slot, a u64.
    pub const LANES: u32 = 8;
    /// What is asked for, a u32.
    pub const SERVICE: u32 = 16;
    /// A u32 of flags.
    pub const CONTROL: u32 = 20;
    /// The flag that the host clears when it has answered.
    pub const WAITING: u32 = 1;
}

/// One lane's part of a payload: a descriptor, and [`WORDS_IN_SLOT`] words of a message.
pub const SLOT_BYTES: u32 = 64;
/// A payload has 64 slots, whatever the size of a wave.
pub const PAYLOAD_BYTES: u32 = 64 * SLOT_BYTES;
/// How many words of 64 bits one packet adds to a lane's message.
pub const WORDS_IN_SLOT: u32 = 7;
/// The service whose message is a stream's number, a format and its arguments.
pub const PRINTF_SERVICE: u32 = 2;

/// The masks of a descriptor's fields. The host numbers the message in the bits above them.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor;

impl Descriptor {
    /// This packet starts a message.
    pub const BEGIN: i64 = 1;
    /// It ends one.
    pub const END: i64 = 2;
    /// How many words it has.
    pub const COUNT: i64 = 7 << 5;
}

/// A signal of HSA.
#[derive(Clone, Copy, Debug)]
pub struct Signal;

impl Signal {
    /// Its value, a u64.
    pub const VALUE: u32 = 8;
    /// The address at which the driver looks for the event after an interrupt, or 0.
    pub const MAILBOX: u32 = 16;
    /// The number of the event, a u32.
    pub const EVENT: u32 = 24;
    /// The bits of that number that an interrupt carries on every chip.
    pub const EVENT_BITS: u32 = (1 << 23) - 1;
}

/// Where the records of the printf buffer start. Two u32 come first: the bytes that are taken, and
/// those that there are.
pub const FIRST_RECORD: u32 = 8;
