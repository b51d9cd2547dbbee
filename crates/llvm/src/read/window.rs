//! Eight bytes of the text in one integer, so that a run of digits or letters takes no loop.

/// The first byte is the lowest. Past the end of the text there are zeros.
#[derive(Clone, Copy)]
pub(super) struct Window(u64);

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; Window::BYTES])
}

const HIGH_BITS: u64 = repeated(0x80);

impl Window {
    pub const BYTES: usize = 8;

    #[inline(always)]
    pub fn at(text: &[u8], offset: usize) -> Window {
        match text.get(offset..offset + Window::BYTES).and_then(<[u8]>::first_chunk) {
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

    /// Sets the high bit of each byte that lies in a range of ASCII. The other bits mean nothing.
    #[inline(always)]
    fn within(self, first: u8, last: u8) -> u64 {
        let low = self.0 & !HIGH_BITS;
        (low + repeated(0x80 - first)) & !(low + repeated(0x7f - last)) & !self.0
    }

    /// How many of the first bytes are lower-case letters, digits or dots, as most of a word is.
    #[inline(always)]
    pub fn plain_run(self) -> usize {
        run(self.within(b'a', b'z') | self.within(b'0', b'9') | self.within(b'.', b'.'))
    }

    /// The length and the value of the number that it starts with, if that ends within it.
    #[inline(always)]
    pub fn number(self) -> Option<(usize, u32)> {
        // A byte that is no digit overflows here, and its carry reaches only those after it.
        let digits = self.0 ^ repeated(b'0');
        let length = run(!(digits.wrapping_add(repeated(0x80 - 10)) | digits));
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

/// How many of the first bytes have their high bit set.
#[inline(always)]
fn run(marks: u64) -> usize {
    (!marks & HIGH_BITS).trailing_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use super::Window;

    #[test]
    fn a_run_ends_at_the_first_byte_that_is_not_of_it() {
        for (length, end) in (0..8).flat_map(|length| (0..=255).map(move |end| (length, end))) {
            let mut text = *b"90817263";
            text[length] = end;
            let window = Window::at(&text, 0);

            let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let value = str::from_utf8(&text[..digits]).unwrap().parse().ok();
            assert_eq!(window.number(), value.filter(|_| digits < 8).map(|it| (digits, it)));

            let is_plain = matches!(end, b'a'..=b'z' | b'0'..=b'9' | b'.');
            assert_eq!(window.plain_run(), if is_plain { 8 } else { length });
        }
    }

    #[test]
    fn zeros_follow_the_text() {
        assert_eq!(Window::at(b"%120", 1).number(), Some((3, 120)));
        assert_eq!(Window::at(b"%", 2).number(), None);
    }
}
