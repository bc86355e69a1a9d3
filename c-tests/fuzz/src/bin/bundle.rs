//! Bundles with a sound checksum over any contents: loading one succeeds or is refused, in bounded memory.
#![no_main]

use spry_fuzz::base::{Code, settings};
use spry_fuzz::{bundle, sealed};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use tempfile::NamedTempFile;

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(init: settings::read_environment().unwrap(), |contents: &[u8]| {
    let bytes = sealed::seal(b"SPRYBNDL", 1, contents);
    FILE.as_file().write_all_at(&bytes, 0).unwrap();
    FILE.as_file().set_len(bytes.len() as u64).unwrap();
    if let Err(error) = bundle::load(FILE.path()) {
        assert!(matches!(error.code(), Code::Argument | Code::Unsupported), "{error}");
    }
});
