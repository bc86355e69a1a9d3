//! The envelope of every file that spry writes: 8 bytes of magic, a 32-bit little-endian format version, a BLAKE3
//! checksum of both and of the contents, and the contents.

use crate::base::Result;

pub type Digest = [u8; 32];

pub fn digest(value: &impl serde::Serialize) -> Digest {
    // Serialising plain data into memory cannot fail.
    *blake3::hash(&postcard::to_stdvec(value).unwrap_or_default()).as_bytes()
}

fn checksum(magic: &[u8; 8], version: &[u8; 4], contents: &[u8]) -> Digest {
    *blake3::Hasher::new().update(magic).update(version).update(contents).finalize().as_bytes()
}

pub fn seal(magic: &[u8; 8], version: u32, contents: &[u8]) -> Vec<u8> {
    let version = version.to_le_bytes();
    [magic, &version[..], &checksum(magic, &version, contents), contents].concat()
}

pub fn open<'a>(magic: &[u8; 8], version: u32, file: &'a [u8]) -> Result<&'a [u8]> {
    let cut_short = || error!(Argument, "the file is damaged: it is cut short");
    let Some(rest) = file.strip_prefix(magic) else {
        bail!(Argument, "the file is damaged or of another kind: it does not start with {}", magic.escape_ascii());
    };
    let (found, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (stored, contents) = rest.split_first_chunk().ok_or_else(cut_short)?;
    if u32::from_le_bytes(*found) != version {
        let found = u32::from_le_bytes(*found);
        bail!(
            Unsupported,
            "the file is damaged or from a newer spry: its format version is {found}, and this reads {version}"
        );
    }
    require!(*stored == checksum(magic, found, contents), "the file is damaged: its checksum does not match");
    Ok(contents)
}
