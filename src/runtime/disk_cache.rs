//! Compiled code on disk, private to the user and bounded in size. Nothing that goes wrong here is an error.
//!
//! A small folder is scanned after each write. A large one has a ledger, which all processes share without a lock: it
//! starts with the size that the last scan found, and each write since has appended a byte for each KiB that it added.
//! The folder is scanned again only when the ledger says that it is full.

use super::sealed::{self, Digest};
use crate::base::settings;
use std::fs::{DirBuilder, File, Metadata};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const MAGIC: &[u8; 8] = b"SPRYCODE";
const VERSION: u32 = 1;
const EXTENSION: &str = "spry";
const UNFINISHED_PREFIX: &str = ".spry-";
/// A file that has been unfinished for this long was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

const LEDGER: &str = "spry-ledger";
const MIN_ENTRIES_FOR_LEDGER: usize = 64;
const LEDGER_UNIT_BYTES: u64 = 1024;
const PLAIN_FILES_ONLY: i32 = libc::O_NOFOLLOW | libc::O_NONBLOCK;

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
    let mut file = File::options().read(true).custom_flags(PLAIN_FILES_ONLY).open(path(&folder(false)?, key)).ok()?;
    file.metadata().ok().filter(|facts| facts.is_file() && is_private(facts) && facts.len() <= max_bytes())?;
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
    // The file is written under another name and renamed, so a reader sees all of it or none.
    if let Ok(mut file) = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(&folder)
        && file.write_all(&bytes).is_ok()
    {
        let _ = file.persist(path(&folder, key));
    }
    keep_within_bound(&folder, bytes.len() as u64);
}

fn keep_within_bound(folder: &Path, added_bytes: u64) {
    let is_full = match File::options().read(true).append(true).custom_flags(PLAIN_FILES_ONLY).open(folder.join(LEDGER))
    {
        Ok(ledger) => add_to_ledger(ledger, added_bytes).is_none_or(|total| total > max_bytes()),
        Err(_) => evict(folder, max_bytes()).entries >= MIN_ENTRIES_FOR_LEDGER,
    };
    if is_full {
        // The new ledger is in place before the scan, so a file that the scan misses is counted in it.
        let ledger = start_ledger(folder);
        // Leaving an eighth free spreads the cost of a scan over many writes.
        let kept = evict(folder, max_bytes() - max_bytes() / 8);
        if let Some(ledger) = ledger {
            let _ = ledger.write_all_at(&kept.bytes.to_le_bytes(), 0);
        }
    }
}

/// Gives at least the size of the folder's files, the ledger included.
fn add_to_ledger(mut ledger: File, added_bytes: u64) -> Option<u64> {
    ledger.write_all(&vec![0; added_bytes.div_ceil(LEDGER_UNIT_BYTES) as usize]).ok()?;
    let mut scanned = [0; size_of::<u64>()];
    ledger.read_exact_at(&mut scanned, 0).ok()?;
    let length = ledger.metadata().ok()?.len();
    let appended = length.checked_sub(scanned.len() as u64)?.checked_mul(LEDGER_UNIT_BYTES)?;
    u64::from_le_bytes(scanned).checked_add(appended)?.checked_add(length)
}

/// The new ledger says that the folder is full until its scan ends, in case this process dies first.
fn start_ledger(folder: &Path) -> Option<File> {
    let mut ledger = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(folder).ok()?;
    ledger.write_all(&u64::MAX.to_le_bytes()).ok()?;
    ledger.persist(folder.join(LEDGER)).ok()
}

fn max_bytes() -> u64 {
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

#[derive(Default)]
struct Kept {
    entries: usize,
    bytes: u64,
}

/// Removes the least recently used files until the rest fit in `max_kept_bytes`.
fn evict(folder: &Path, max_kept_bytes: u64) -> Kept {
    let (mut kept, mut seen_bytes) = (Kept::default(), 0);
    for (_, bytes, path) in entries(folder) {
        seen_bytes += bytes;
        if seen_bytes > max_kept_bytes {
            let _ = std::fs::remove_file(path);
        } else {
            kept = Kept { entries: kept.entries + 1, bytes: seen_bytes };
        }
    }
    kept
}

pub fn describe() -> String {
    let Some(folder) = folder(false) else {
        return "not in use (off, not made yet, or writable by another user)".to_owned();
    };
    let entries = entries(&folder);
    let bytes: u64 = entries.iter().map(|entry| entry.1).sum();
    format!("{}, {} kernels, {bytes} of {} bytes", folder.display(), entries.len(), max_bytes())
}
