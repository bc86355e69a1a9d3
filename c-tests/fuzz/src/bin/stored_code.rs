//! Files of compiled code: any bytes are safe to read, and a changed file is never taken for the original.
#![no_main]

use spry_fuzz::{disk_cache, sealed};

const MAGIC: &[u8; 8] = b"SPRYCODE";

libfuzzer_sys::fuzz_target!(|input: ([u8; 32], Vec<(u16, u8)>, Option<u16>, &[u8])| {
    let (key, changes, length, bytes) = input;
    let _ = disk_cache::decode(&key, bytes);
    // Mutation alone would never get past the checksum.
    assert_eq!(disk_cache::decode(&key, &sealed::seal(MAGIC, 1, bytes)), bytes.strip_prefix(&key));

    let original = sealed::seal(MAGIC, 1, &[&key, bytes].concat());
    let mut file = original.clone();
    changes.iter().for_each(|&(place, bits)| file[usize::from(place) % original.len()] ^= bits);
    length.inspect(|&length| file.resize(length.into(), 0));
    assert_eq!(disk_cache::decode(&key, &file), (file == original).then_some(bytes));
});
