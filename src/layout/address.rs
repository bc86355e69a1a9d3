//! Addresses in half-bytes, so that packed types need no case of their own.

/// A place in memory, to the half-byte. A plain `u64` that stands for a place is a pointer, and counts bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(u64);

impl Address {
    #[inline]
    pub fn of_pointer(pointer: u64) -> Self {
        Self(pointer << 1)
    }

    /// The pointer to the byte that holds this half-byte.
    #[inline]
    pub fn pointer(self) -> u64 {
        self.0 >> 1
    }

    /// The distance from the null pointer.
    #[inline]
    pub fn half_bytes(self) -> u64 {
        self.0
    }

    #[inline]
    pub fn is_whole_byte(self) -> bool {
        self.0 & 1 == 0
    }

    #[inline]
    pub fn offset(self, half_bytes: i64) -> Self {
        Self(self.0.wrapping_add_signed(half_bytes))
    }

    /// In half-bytes.
    #[inline]
    pub fn distance_from(self, origin: Self) -> i64 {
        self.0.wrapping_sub(origin.0) as i64
    }
}
