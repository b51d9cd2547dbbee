//! Eight bytes of the text in one integer, so that a number takes no loop.

/// The first byte is the lowest. Past the end of the text there are zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Window(u64);

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; Window::BYTES])
}

impl Window {
    pub const BYTES: usize = 8;

    #[inline(always)]
    pub fn at(text: &[u8], offset: usize) -> Window {
        match text.get(offset..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => Window(u64::from_le_bytes(bytes)),
            None => Window::at_end(text, offset),
        }
    }

    #[cold]
    fn at_end(text: &[u8], offset: usize) -> Window {
        Window(text.iter().skip(offset).rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    #[inline(always)]
    pub fn byte(self, position: usize) -> u8 {
        (self.0 >> (8 * position)) as u8
    }

    /// A hash of all eight, with so many bits.
    #[inline(always)]
    pub fn hash(self, bits: u32) -> usize {
        (self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
    }

    /// The length and the value of the number that it starts with, if that ends within it.
    #[inline(always)]
    pub fn number(self) -> Option<(usize, u32)> {
        // A byte that is no digit overflows here, and its carry reaches only those after it.
        let digits = self.0 ^ repeated(b'0');
        let others = (digits.wrapping_add(repeated(0x80 - 10)) | digits) & repeated(0x80);
        let length = others.trailing_zeros() as usize / 8;
        if !(1..Window::BYTES).contains(&length) {
            return None;
        }
        // Neighbours join into numbers of two, four and eight digits.
        let ones = digits << (8 * (Window::BYTES - length));
        let twos = ones.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        Some((length, (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::Window;

    #[test]
    fn a_number_ends_at_the_first_byte_that_is_no_digit() {
        for (length, end) in (0..8).flat_map(|length| (0..=255).map(move |end| (length, end))) {
            let mut text = *b"90817263";
            text[length] = end;
            let window = Window::at(&text, 0);

            let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let value = str::from_utf8(&text[..digits]).unwrap().parse().ok();
            assert_eq!(window.number(), value.filter(|_| digits < 8).map(|it| (digits, it)));
        }
    }

    #[test]
    fn zeros_follow_the_text() {
        assert_eq!(Window::at(b"%120", 1).number(), Some((3, 120)));
        assert_eq!(Window::at(b"%", 2).number(), None);
    }
}
