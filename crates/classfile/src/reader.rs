//! A cursor over big-endian bytes.

/// Reads from the front of a slice; `None` means that the bytes ran out.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes not read yet.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(head)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*head)
    }

    #[inline]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// A 16-bit count, then that many rows of `N` bytes.
    #[inline]
    pub(crate) fn table<const N: usize>(&mut self) -> Option<&'a [[u8; N]]> {
        let count = usize::from(self.u16()?);
        Some(self.take(count * N)?.as_chunks().0)
    }
}

/// The 16-bit column `index` of a table row.
#[inline]
pub(crate) fn column<const N: usize>(row: &[u8; N], index: usize) -> u16 {
    u16::from_be_bytes([row[2 * index], row[2 * index + 1]])
}
