//! Fills in the outline, whose first lines describe its syntax.

use crate::items::{self, COLUMNS, Item};

/// Returns the header, and adds to `faults` what is wrong with the outline.
pub fn fill(outline: &str, mut unplaced: Vec<Item>, faults: &mut Vec<String>) -> String {
    let mut header = String::new();
    for line in outline.lines().filter(|line| !line.starts_with("//!")) {
        let Some(directive) = line.strip_prefix("//> ") else {
            header += &format!("{line}\n");
            continue;
        };
        let (verb, rest) = directive.split_once(' ').unwrap_or((directive, ""));
        let mut named = || take(&mut unplaced, rest, verb != "items", faults);
        let text = match verb {
            "section" => format!("// {rule}\n// {rest}\n// {rule}", rule = "=".repeat(COLUMNS - 3)),
            "items" => named().iter().map(Item::paragraph).collect::<Vec<_>>().join("\n\n") + "\n",
            "constants" => items::constants(&named(), str::to_owned),
            "dtypes" => items::constants(&named(), items::dtype_encoding),
            _ => {
                faults.push(format!("outline.h has the unknown directive \"{verb}\""));
                continue;
            }
        };
        header += &format!("{text}\n");
    }
    faults.extend(unplaced.iter().map(|item| format!("{} has no place in outline.h", item.name)));
    let too_long = header.lines().filter(|line| line.chars().count() > COLUMNS);
    faults.extend(too_long.map(|line| format!("this line is over {COLUMNS} columns: {line}")));
    header.replace("\n\n\n", "\n\n")
}

/// Removes the constants, or the other items, that `names` stand for.
fn take(unplaced: &mut Vec<Item>, names: &str, constants: bool, faults: &mut Vec<String>) -> Vec<Item> {
    let mut taken = Vec::new();
    for name in names.split_whitespace() {
        let is_named =
            |item: &Item| name.strip_suffix('*').map_or(item.name == name, |start| item.name.starts_with(start));
        let before = taken.len();
        taken.extend(unplaced.extract_if(.., |item| item.is_constant() == constants && is_named(item)));
        if taken.len() == before {
            faults.push(format!("outline.h names {name}, which is unknown, of another kind or placed already"));
        }
    }
    taken
}

/// The faults of what the outline itself declares. Inline one-liners that follow each other may share a comment.
pub fn undocumented(outline: &str) -> Vec<String> {
    let declares = |line: &str| {
        ["#define ", "static ", "struct ", "typedef "].iter().any(|start| line.starts_with(start))
            && line != "#define SPRY_H"
    };
    let is_one_liner = |line: &str| line.starts_with("static inline ") && line.ends_with('}');
    let is_documented =
        |above: &str, line: &str| above.starts_with("// ") || (is_one_liner(above) && is_one_liner(line));
    let pairs = std::iter::once("").chain(outline.lines()).zip(outline.lines());
    let bare = pairs.filter(|(above, line)| declares(line) && !is_documented(above, line));
    bare.map(|(_, line)| format!("{} has no comment", items::declared_name(line))).collect()
}
