//! AMD's GPU instructions, and the code objects that hold them.
//!
//! One table describes every [`Op`] on every generation. An [`Inst`] is an operation with its
//! operands, which can be encoded, [`decode`]d and displayed. [`object`] writes and reads code
//! objects, and [`text`] turns them into assembly text and back.

mod codec;
mod immediates;
mod inst;
mod modifiers;
pub mod object;
mod op;
mod operand;
pub mod text;

pub use codec::{DecodeError, EncodeError, Encoded, Illegal, Kinds, Place, decode, decode_all};
pub use immediates::{CombinedWait, Delay, DelayAlu, DepCounter, Depctr, HardwareField, Waitcnt};
pub use inst::{Form, Inst, Issue};
pub use modifiers::{
    BufferAddress, CachePolicy, Dpp8, Dpp16, DppControl, Extension, Modifiers, OutputScale, Sdwa,
    SdwaSelect, SdwaUnused,
};
pub use op::{
    Access, AccessKind, AtomicOp, Class, CompareInto, Comparison, Condition, Domain, Flag, Format,
    Half, Immediate, Info, Op, Slot, Type,
};
pub use operand::{InlineFloat, Operand, Special};
