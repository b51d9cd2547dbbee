//! Instructions to bits and back.
//!
//! [`rules`] says what is legal, and [`layout`] where each field lies. Packing and unpacking share
//! both, and the decoder accepts only what the encoder would write, so the two cannot drift apart.

mod decode;
mod encode;
mod error;
mod family;
mod layout;
mod matrix;
mod operand;
mod recode;
mod rules;
mod shorten;

pub use decode::{decode, decode_all};
pub(crate) use encode::absent_buffer_offset;
pub use error::{DecodeError, EncodeError, Illegal, Kinds, Place};
pub use layout::Encoded;
pub(crate) use layout::return_bit;
