//! Writes `include/spry.h`: cbindgen translates the exports of `src/ffi`, and `src/ffi/outline.h` puts them in order.
//!
//! An export that has no comment, or no place in the outline, is an error.

mod items;
mod outline;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)
}

/// The files whose exports are this header's. Those in `src/ffi/array/` belong to `spry_array.h`, so folders are left
/// out, and so is `mod.rs`, from which cbindgen would find them.
fn sources(ffi: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(ffi).expect("the folder can be listed").map(|entry| entry.unwrap().path());
    let is_source = |path: &PathBuf| path.extension().is_some_and(|end| end == "rs") && !path.ends_with("mod.rs");
    let mut sources: Vec<PathBuf> = paths.filter(is_source).collect();
    sources.sort();
    sources
}

/// The header, or else its faults, one to a line.
fn generate(ffi: &Path) -> Result<String, String> {
    let outline = std::fs::read_to_string(ffi.join("outline.h")).expect("the outline can be read");
    let items = items::translate(&sources(ffi));
    let mut faults: Vec<String> = items.iter().flat_map(items::Item::faults).collect();
    faults.extend(outline::undocumented(&outline));
    let header = outline::fill(&outline, items, &mut faults);
    if faults.is_empty() { Ok(header) } else { Err(faults.join("\n")) }
}

fn main() -> ExitCode {
    match generate(&in_repository("src/ffi")) {
        Ok(header) => {
            std::fs::write(in_repository("include/spry.h"), header).expect("the header can be written");
            ExitCode::SUCCESS
        }
        Err(faults) => {
            eprintln!("{faults}");
            ExitCode::FAILURE
        }
    }
}
