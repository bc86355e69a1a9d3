//! Division by a constant as a multiplication and a shift, which is what a GPU can do quickly.

/// With `shift = ceil(log2(divisor))`, `n / divisor == (high_word(n * magic) + n) >> shift` for every `n` that
/// leaves the top bit of a `word_bits`-bit word clear.
pub fn division_magic(divisor: u64, word_bits: u32) -> u64 {
    let excess = divisor.next_power_of_two() - divisor;
    match word_bits {
        32 => (excess << 32) / divisor + 1,
        _ => ((u128::from(excess) << 64) / u128::from(divisor)) as u64 + 1,
    }
}
