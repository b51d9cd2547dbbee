//! Lists of fields, such as `[wave 64, block 256 1 1, dynamic]`: each is a name and some numbers.

use std::fmt::Write;
use std::num::NonZeroU8;

use crate::ir::Object;

/// What can be the value of a field.
pub(super) trait Field: Copy + PartialEq {
    fn numbers(self) -> Vec<i64>;
    fn from_numbers(numbers: &[i64]) -> Option<Self>;
}

/// Either prints the fields that it is shown, or fills them in.
pub(super) enum Fields<'a> {
    Printing(String),
    /// What has not been asked for yet, or does not suit its field.
    Reading(Vec<(&'a str, Vec<i64>)>),
}

impl Fields<'_> {
    /// The text of the fields that `show` visits, with a space before it unless it is empty.
    pub fn print(show: impl FnOnce(&mut Fields)) -> String {
        let mut fields = Fields::Printing(String::new());
        show(&mut fields);
        match fields {
            Fields::Printing(text) if !text.is_empty() => format!(" [{}]", &text[2..]),
            _ => String::new(),
        }
    }

    pub fn field<T: Field>(&mut self, name: &str, value: &mut T, default: T) {
        match self {
            Fields::Printing(_) if *value == default => {}
            Fields::Printing(text) => {
                _ = write!(text, ", {name}");
                value.numbers().iter().for_each(|number| _ = write!(text, " {number}"));
            }
            Fields::Reading(given) => {
                let mut own = given.iter().enumerate().filter(|(_, field)| field.0 == name);
                let found = own.find_map(|(at, field)| Some((at, T::from_numbers(&field.1)?)));
                *value = found.map_or(default, |(_, value)| value);
                found.map(|(at, _)| given.remove(at));
            }
        }
    }

    /// A field whose default is zero, false or nothing.
    pub fn optional<T: Field + Default>(&mut self, name: &str, value: &mut T) {
        self.field(name, value, T::default());
    }
}

impl Field for bool {
    fn numbers(self) -> Vec<i64> {
        if self { Vec::new() } else { vec![0] }
    }

    fn from_numbers(numbers: &[i64]) -> Option<bool> {
        Some(numbers != [0])
    }
}

macro_rules! integer_fields {
    ($($ty:ty)*) => {$(
        impl Field for $ty {
            fn numbers(self) -> Vec<i64> {
                vec![self as i64]
            }

            fn from_numbers(numbers: &[i64]) -> Option<$ty> {
                let &[number] = numbers else { return None };
                number.try_into().ok()
            }
        }
    )*};
}
integer_fields!(u8 u16 u32 u64 i32);

impl Field for NonZeroU8 {
    fn numbers(self) -> Vec<i64> {
        vec![i64::from(self.get()) - 1]
    }

    fn from_numbers(numbers: &[i64]) -> Option<NonZeroU8> {
        NonZeroU8::new(u8::from_numbers(numbers)?.checked_add(1)?)
    }
}

impl Field for Object {
    fn numbers(self) -> Vec<i64> {
        vec![self.index() as i64]
    }

    fn from_numbers(numbers: &[i64]) -> Option<Object> {
        u32::from_numbers(numbers).map(|index| Object::at(index as usize))
    }
}

impl Field for [u32; 3] {
    fn numbers(self) -> Vec<i64> {
        self.map(i64::from).into()
    }

    fn from_numbers(numbers: &[i64]) -> Option<[u32; 3]> {
        let sizes: Option<Vec<u32>> = numbers.chunks(1).map(u32::from_numbers).collect();
        sizes?.try_into().ok()
    }
}

impl<T: Field> Field for Option<T> {
    fn numbers(self) -> Vec<i64> {
        self.map_or(Vec::new(), T::numbers)
    }

    fn from_numbers(numbers: &[i64]) -> Option<Option<T>> {
        T::from_numbers(numbers).map(Some)
    }
}
