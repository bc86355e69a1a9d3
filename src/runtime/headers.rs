//! The headers that a unit may include, so that the disk cache can tell when one of them has been edited.
//!
//! The scan errs on the side of too many: it follows every include whatever condition it stands under, into every
//! folder that a compiler might search.

use super::sealed::{Digest, digest};
use crate::backend::Unit;
use crate::base::settings;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A unit that reaches more headers than this is compiled in each process.
const MAX_HEADERS: usize = 4096;
/// The folders that are searched without a flag, apart from the compiler's own, which its identity stands for.
const DEFAULT_FOLDERS: [&str; 3] = [".", "/usr/local/include", "/usr/include"];
const FOLDER_VARIABLES: [&str; 2] = ["CPATH", "CPLUS_INCLUDE_PATH"];
const FOLDER_FLAGS: [&str; 5] = ["include-path", "isystem", "iquote", "idirafter", "I"];
const FILE_FLAGS: [&str; 3] = ["pre-include", "include", "imacros"];
/// These pass on flags, or name places, that the scan cannot follow.
const INDIRECT_FLAGS: [&str; 8] =
    ["Wp,", "Xpreprocessor", "Xclang", "options-file", "specs", "iprefix", "isysroot", "sysroot"];

/// A digest of the contents of every header that the unit may include. `None` if they cannot all be found out, as when
/// a macro names one.
pub fn fingerprint(unit: &Unit) -> Option<Digest> {
    let flags = [unit.flags.clone(), settings::CPU_FLAGS.words(), settings::CUDA_FLAGS.words()].concat();
    let (mut folders, mut names) = named_by_flags(&flags)?;
    names.extend(included_names(&unit.source)?);
    folders.extend(DEFAULT_FOLDERS.map(PathBuf::from));
    for list in FOLDER_VARIABLES.into_iter().filter_map(std::env::var_os) {
        folders.extend(std::env::split_paths(&list));
    }

    let everywhere = |name: &str| folders.iter().map(|folder| folder.join(name)).collect::<Vec<_>>();
    let mut pending: Vec<PathBuf> = names.iter().flat_map(|name| everywhere(name)).collect();
    let mut found = BTreeMap::new();
    while let Some(path) = pending.pop() {
        let Some(file) = path.canonicalize().ok().filter(|file| file.is_file() && !found.contains_key(file)) else {
            continue;
        };
        let contents = std::fs::read(&file).ok().filter(|_| found.len() < MAX_HEADERS)?;
        for name in included_names(&String::from_utf8_lossy(&contents))? {
            pending.extend(everywhere(&name));
            pending.push(path.parent().unwrap_or(Path::new(".")).join(name));
        }
        found.insert(file, *blake3::hash(&contents).as_bytes());
    }
    Some(digest(&found.iter().map(|(file, hash)| (file.as_os_str().as_encoded_bytes(), hash)).collect::<Vec<_>>()))
}

/// The folders that the flags add to the search, and the files that they include.
fn named_by_flags(flags: &[String]) -> Option<(Vec<PathBuf>, Vec<String>)> {
    let (mut folders, mut files, mut rest) = (Vec::new(), Vec::new(), flags.iter());
    while let Some(flag) = rest.next() {
        let option = flag.trim_start_matches('-');
        if flag.starts_with('@') || INDIRECT_FLAGS.iter().any(|indirect| option.starts_with(indirect)) {
            return None;
        }
        let known =
            FOLDER_FLAGS.iter().chain(&FILE_FLAGS).find(|name| flag.starts_with('-') && option.starts_with(*name));
        let Some(name) = known else { continue };
        let value = match option[name.len()..].trim_start_matches('=') {
            "" => rest.next()?,
            joined => joined,
        };
        // NVRTC takes lists.
        for value in value.split(',').chain([value]) {
            if FOLDER_FLAGS.contains(name) {
                folders.push(PathBuf::from(value));
            } else {
                files.push(value.to_owned());
            }
        }
    }
    Some((folders, files))
}

/// The names after each `#include`, `#include_next` and `__has_include`. `None` if one is not spelt out.
fn included_names(text: &str) -> Option<Vec<String>> {
    let text = text.replace("\\\r\n", "").replace("\\\n", "");
    let mut names = Vec::new();
    for (at, word) in text.match_indices("include") {
        let after = text[at + word.len()..].trim_start_matches("_next").trim_start_matches([' ', '\t', '(']);
        let before = text[..at].trim_end_matches([' ', '\t']);
        let line = before.rsplit('\n').next().unwrap_or(before);
        let starts_directive = line.trim_start() == "#" || (line.contains("*/") && line.contains('#'));
        match after.strip_prefix(['"', '<']) {
            Some(name) => names.extend(name.split(['"', '>', '\n']).next().map(str::to_owned)),
            None if starts_directive => return None,
            None => {}
        }
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_found_however_they_are_spelt() {
        let text =
            "/* a */ #  include \"a.h\"\n#inc\\\nlude_next<b/c.h>\n#if __has_include(<d.h>)\n// These include x.";
        assert_eq!(included_names(text).unwrap(), ["a.h", "b/c.h", "d.h"]);
        assert_eq!(included_names("#define NAME \"a.h\"\n# include NAME"), None);
    }

    #[test]
    fn flags_name_folders_and_files() {
        let named = |flags: &str| named_by_flags(&flags.split(' ').map(str::to_owned).collect::<Vec<_>>());
        let (mut folders, mut files) = named("-O2 -Ia -I b --include-path=c -include d.h --pre-include=e.h").unwrap();
        folders.dedup();
        files.dedup();
        assert_eq!(folders, ["a", "b", "c"].map(PathBuf::from));
        assert_eq!(files, ["d.h", "e.h"]);
        assert_eq!(named("@flags.txt"), None);
    }
}
