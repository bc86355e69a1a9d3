//! Compiled code on disk, private to the user and bounded in size. Nothing that goes wrong here is an error.

use super::sealed::{self, Digest};
use crate::base::settings;
use std::fs::{DirBuilder, File, Metadata};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const MAGIC: &[u8; 8] = b"SPRYCODE";
const VERSION: u32 = 1;
const EXTENSION: &str = "spry";
const UNFINISHED_PREFIX: &str = ".spry-";
/// A file that has been unfinished for this long was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// Code that someone else could have written is never loaded.
fn is_private(facts: &Metadata) -> bool {
    // SAFETY: geteuid takes no arguments and cannot fail.
    facts.uid() == unsafe { libc::geteuid() } && facts.mode() & 0o022 == 0
}

fn folder(create: bool) -> Option<PathBuf> {
    let folder = PathBuf::from(settings::CACHE_DIR.text());
    if folder.as_os_str().is_empty() || !settings::CACHE_DISK_BYTES.is_on() {
        return None;
    }
    if create {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    }
    if !is_private(&folder.metadata().ok()?) {
        log!("the cache folder {} is not used, because another user can write to it", folder.display());
        return None;
    }
    Some(folder)
}

fn path(folder: &Path, key: &Digest) -> PathBuf {
    folder.join(blake3::Hash::from(*key).to_string()).with_extension(EXTENSION)
}

pub fn read(key: &Digest) -> Option<Vec<u8>> {
    let plain_only = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let mut file = File::options().read(true).custom_flags(plain_only).open(path(&folder(false)?, key)).ok()?;
    file.metadata().ok().filter(|facts| facts.is_file() && is_private(facts) && facts.len() <= most_bytes())?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    let code = decode(key, &bytes)?.to_vec();
    // The time of the last use decides what is evicted.
    let _ = file.set_modified(SystemTime::now());
    Some(code)
}

/// The key is in the file too, so one that was renamed is not mistaken for another.
pub fn decode<'a>(key: &Digest, file: &'a [u8]) -> Option<&'a [u8]> {
    sealed::open(MAGIC, VERSION, file).ok()?.strip_prefix(key)
}

pub fn write(key: &Digest, code: &[u8]) {
    let Some(folder) = folder(true) else { return };
    let bytes = sealed::seal(MAGIC, VERSION, &[key, code].concat());
    // Written under another name and renamed, so a reader sees all of it or none.
    if let Ok(mut file) = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(&folder)
        && file.write_all(&bytes).is_ok()
    {
        let _ = file.persist(path(&folder, key));
    }
    evict(&folder);
}

fn most_bytes() -> u64 {
    settings::CACHE_DISK_BYTES.number()
}

/// spry's own files in the folder, the most recently used first. Abandoned ones are removed on the way.
fn entries(folder: &Path) -> Vec<(SystemTime, u64, PathBuf)> {
    let describe = |entry: std::fs::DirEntry| {
        let (path, facts) = (entry.path(), entry.metadata().ok()?);
        let used = facts.modified().ok()?;
        if entry.file_name().to_str()?.starts_with(UNFINISHED_PREFIX) && used.elapsed().ok()? > ABANDONED_AFTER {
            let _ = std::fs::remove_file(&path);
        }
        let ours =
            path.extension()? == EXTENSION && blake3::Hash::from_hex(path.file_stem()?.as_encoded_bytes()).is_ok();
        ours.then_some((used, facts.len(), path))
    };
    let mut entries: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(describe).collect();
    entries.sort_unstable_by(|first, second| second.cmp(first));
    entries
}

fn evict(folder: &Path) {
    let mut kept = 0;
    for (_, bytes, path) in entries(folder) {
        kept += bytes;
        if kept > most_bytes() {
            let _ = std::fs::remove_file(path);
        }
    }
}

pub fn describe() -> String {
    let Some(folder) = folder(false) else {
        return "not in use (off, not made yet, or writable by another user)".to_owned();
    };
    let entries = entries(&folder);
    let bytes: u64 = entries.iter().map(|entry| entry.1).sum();
    format!("{}, {} kernels, {bytes} of {} bytes", folder.display(), entries.len(), most_bytes())
}
