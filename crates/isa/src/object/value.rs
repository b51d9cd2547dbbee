//! MessagePack, in which a code object's metadata is written.

use rmp::Marker;

/// The part of MessagePack that metadata uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Bool(bool),
    Int(i64),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

impl Value {
    /// Metadata nests five deep. The limit keeps a damaged file from overflowing the stack.
    pub(crate) const MAX_DEPTH: u32 = 32;

    /// The value at the start of `bytes`.
    pub(super) fn unpack(mut bytes: &[u8]) -> Option<Value> {
        Value::read(&mut bytes, Self::MAX_DEPTH)
    }

    fn read(bytes: &mut &[u8], depth: u32) -> Option<Value> {
        use rmp::decode::*;
        let depth = depth.checked_sub(1)?;
        Some(match Marker::from_u8(*bytes.first()?) {
            Marker::True | Marker::False => Value::Bool(read_bool(bytes).ok()?),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let len = read_str_len(bytes).ok()?;
                Value::Text(String::from_utf8_lossy(bytes.split_off(..len as usize)?).into_owned())
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                let len = read_array_len(bytes).ok()?;
                Value::List((0..len).map(|_| Value::read(bytes, depth)).collect::<Option<_>>()?)
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                let len = read_map_len(bytes).ok()?;
                let entry = |_| match Value::read(bytes, depth)? {
                    Value::Text(key) => Some((key, Value::read(bytes, depth)?)),
                    _ => None,
                };
                Value::Map((0..len).map(entry).collect::<Option<_>>()?)
            }
            _ => Value::Int(read_int(bytes).ok()?),
        })
    }

    pub(crate) fn pack(&self, out: &mut Packer) {
        match self {
            Value::Bool(value) => _ = out.bool(*value),
            Value::Int(value) => _ = out.int(*value),
            Value::Text(text) => _ = out.text(text),
            Value::List(items) => {
                out.list(items.len());
                items.iter().for_each(|item| item.pack(out));
            }
            Value::Map(entries) => {
                out.map(entries.len());
                entries.iter().for_each(|(key, value)| value.pack(out.text(key)));
            }
        }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        let Value::Map(entries) = self else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub(crate) fn as_u32(&self) -> Option<u32> {
        if let Value::Int(value) = *self { value.try_into().ok() } else { None }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_list(&self) -> Option<&[Value]> {
        if let Value::List(items) = self { Some(items) } else { None }
    }
}

/// Writes MessagePack to memory, which cannot fail.
#[derive(Default)]
pub(crate) struct Packer(rmp::encode::ByteBuf);

impl Packer {
    pub(super) fn with_capacity(bytes: usize) -> Packer {
        Packer(rmp::encode::ByteBuf::with_capacity(bytes))
    }

    pub(super) fn bool(&mut self, value: bool) -> &mut Packer {
        let Ok(()) = rmp::encode::write_bool(&mut self.0, value);
        self
    }

    pub(super) fn int(&mut self, value: impl Into<i64>) -> &mut Packer {
        let Ok(_) = rmp::encode::write_sint(&mut self.0, value.into());
        self
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Packer {
        let Ok(()) = rmp::encode::write_str(&mut self.0, text);
        self
    }

    pub(super) fn list(&mut self, len: usize) -> &mut Packer {
        let Ok(_) = rmp::encode::write_array_len(&mut self.0, len as u32);
        self
    }

    pub(super) fn map(&mut self, len: usize) -> &mut Packer {
        let Ok(_) = rmp::encode::write_map_len(&mut self.0, len as u32);
        self
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.0.into_vec()
    }
}
