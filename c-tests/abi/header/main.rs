//! Writes `include/spry.h` from the library's source. Its test fails when the committed header is out of date.

use std::path::{Path, PathBuf};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").join(path)
}

fn generate() -> String {
    let config = cbindgen::Config::from_file(in_repository("cbindgen.toml")).expect("cbindgen.toml is valid");
    let builder = cbindgen::Builder::new().with_config(config).with_src(in_repository("src/ffi/mod.rs"));
    let mut header = Vec::new();
    builder.generate().expect("cbindgen can read the library").write(&mut header);
    String::from_utf8(header).expect("the header is text")
}

fn main() -> std::io::Result<()> {
    std::fs::write(in_repository("include/spry.h"), generate())
}

#[test]
fn the_committed_header_is_up_to_date() {
    let (committed, generated) = (std::fs::read_to_string(in_repository("include/spry.h")).unwrap(), generate());
    let same_lines = committed.lines().zip(generated.lines()).take_while(|(old, new)| old == new).count();
    assert!(committed == generated, "include/spry.h is out of date at line {}", same_lines + 1);
}
