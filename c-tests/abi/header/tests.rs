use super::{generate, in_repository};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const SOURCE: &str = r#"
/// A box holds at most this many things.
pub const SPRY_MOST: u32 = 3;
/// A box holds things.
#[repr(C)]
pub struct spry_box {
    /// The box holds this many.
    pub count: u32,
}
/// Opens a box. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn spry_box_open(it: spry_box) {}
"#;

const OUTLINE: &str = "\
//! This line is dropped.
//> items spry_box spry_box_*

//> constants SPRY_MOST

// This macro is empty.
#define SPRY_EMPTY(x)

// Each of these returns a number.
static inline int spry_one(void) { return 1; }
static inline int spry_two(void) { return 2; }

// Returns three.
static inline int spry_three(void) {
  return 3;
}
";

/// Makes the header of a small library, with `old` replaced in its source and its outline.
fn small_header(old: &str, new: &str) -> Result<String, String> {
    static FOLDERS: AtomicUsize = AtomicUsize::new(0);
    assert!(SOURCE.contains(old) || OUTLINE.contains(old), "{old} is not there to replace");
    let ffi =
        std::env::temp_dir().join(format!("spry-header-{}-{}", std::process::id(), FOLDERS.fetch_add(1, Relaxed)));
    std::fs::create_dir_all(ffi.join("array")).unwrap();
    for (file, text) in [
        ("mod.rs", "mod array;\nmod boxes;"),
        ("array/mod.rs", "#[unsafe(no_mangle)]\npub extern \"C\" fn spry_array_new() {}"),
        ("boxes.rs", &SOURCE.replace(old, new)),
        ("outline.h", &OUTLINE.replace(old, new)),
    ] {
        std::fs::write(ffi.join(file), text).unwrap();
    }
    let header = generate(&ffi);
    std::fs::remove_dir_all(&ffi).unwrap();
    header
}

#[test]
fn the_committed_header_is_up_to_date() {
    let committed = std::fs::read_to_string(in_repository("include/spry.h")).unwrap();
    let generated = generate(&in_repository("src/ffi")).unwrap_or_else(|faults| panic!("{faults}"));
    let same_lines = committed.lines().zip(generated.lines()).take_while(|(old, new)| old == new).count();
    assert!(committed == generated, "include/spry.h is out of date at line {}", same_lines + 1);
}

#[test]
fn the_outline_orders_the_items_and_the_array_folder_is_left_out() {
    let expected = "\
// A box holds things.
typedef struct spry_box {
  uint32_t count;  // The box holds this many.
} spry_box;

// Opens a box. Does not wait.
void spry_box_open(spry_box it);

#define SPRY_MOST 3  // A box holds at most this many things.

";
    assert_eq!(small_header("", "").unwrap().split("// This macro").next(), Some(expected));
}

#[test]
fn an_undocumented_item_fails() {
    for (comment, fault) in [
        ("/// A box holds at most this many things.\n", "SPRY_MOST has no comment"),
        ("/// A box holds things.\n", "spry_box has no comment"),
        ("/// The box holds this many.\n", "spry_box.count has no comment"),
        ("/// Opens a box. Does not wait.\n", "spry_box_open has no comment"),
        (" Opens a box.", "spry_box_open does not say what it does"),
        (" Does not wait.", "spry_box_open does not say whether it waits"),
        ("// This macro is empty.\n", "SPRY_EMPTY has no comment"),
        ("// Each of these returns a number.\n", "spry_one has no comment"),
        ("\n// Returns three.\n", "spry_three has no comment"),
    ] {
        assert_eq!(small_header(comment, ""), Err(fault.to_owned()));
    }
}

#[test]
fn an_item_needs_exactly_one_place() {
    assert_eq!(small_header(" spry_box_*", ""), Err("spry_box_open has no place in outline.h".to_owned()));
    for extra in ["spry_box", "spry_crate"] {
        let fault = small_header("spry_box_*", &format!("spry_box_* {extra}")).unwrap_err();
        assert!(fault.starts_with(&format!("outline.h names {extra},")), "{fault}");
    }
}
