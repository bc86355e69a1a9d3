//! The library's exports as C declarations, and how each is laid out.

use std::path::PathBuf;

pub const COLUMNS: usize = 120;

/// A constant, a type, a function or a struct's field.
pub struct Item {
    pub name: String,
    /// Each line starts with `//`.
    comment: Vec<String>,
    /// The declaration is one line. That of a struct is only its first.
    code: String,
    fields: Vec<Item>,
}

pub fn translate(sources: &[PathBuf]) -> Vec<Item> {
    // These settings give one paragraph for each item, one line for each declaration, and nothing else.
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        style: cbindgen::Style::Both,
        documentation_style: cbindgen::DocumentationStyle::C99,
        sort_by: cbindgen::SortKey::None,
        usize_is_size_t: true,
        no_includes: true,
        line_length: usize::MAX,
        ..Default::default()
    };
    // DLPack's own header defines the tensor, so the outline only declares its tag.
    let tensor = "DLManagedTensorVersioned";
    config.export.exclude.push(tensor.into());
    config.export.rename.insert(tensor.into(), format!("struct {tensor}"));
    // Only the functions of spry_array.h take this type.
    config.export.include.push("spry_index".into());

    let builder = sources.iter().fold(cbindgen::Builder::new().with_config(config), cbindgen::Builder::with_src);
    let mut text = Vec::new();
    builder.generate().expect("cbindgen can read the library").write(&mut text);
    let text = String::from_utf8(text).expect("cbindgen writes text");
    let items = text.split("\n\n").map(str::trim).filter(|paragraph| !paragraph.is_empty()).map(Item::parse);
    // cbindgen also declares each internal type that has a `pub const`. The API's names all have the prefix.
    items.filter(|item| item.name.to_lowercase().starts_with("spry_")).collect()
}

/// The name that a line of C declares.
pub fn declared_name(code: &str) -> &str {
    if let Some(definition) = code.strip_prefix("#define ") {
        return definition.split([' ', '(']).next().unwrap_or(code);
    }
    // A pointer to a function has its name inside the first parentheses.
    let ends: &[char] = if code.contains("(*") { &[')'] } else { &['(', '[', '{', ';'] };
    let before = code.split(ends).next().unwrap_or(code);
    before.trim_end().rsplit([' ', '*']).next().unwrap_or(code)
}

impl Item {
    fn parse(paragraph: &str) -> Self {
        let mut comment = Vec::new();
        let mut declarations = paragraph.lines().map(str::trim).filter_map(|line| {
            if line.starts_with("//") {
                comment.push(line.to_owned());
                return None;
            }
            // Every struct of spry's has a typedef, which is all that its uses need.
            let code =
                if line.starts_with("typedef struct") { line.into() } else { line.replace("struct spry_", "spry_") };
            let name = declared_name(&code).to_owned();
            Some(Self { name, comment: std::mem::take(&mut comment), code, fields: Vec::new() })
        });
        let item = declarations.next().expect("a paragraph declares something");
        Self { fields: declarations.filter(|field| !field.code.starts_with('}')).collect(), ..item }
    }

    pub fn is_constant(&self) -> bool {
        self.code.starts_with("#define ")
    }

    fn is_function(&self) -> bool {
        !self.is_constant() && !self.code.starts_with("typedef ")
    }

    fn words(&self) -> String {
        self.comment.iter().flat_map(|line| line[2..].split_whitespace()).collect::<Vec<_>>().join(" ")
    }

    /// What the comments of this item and its fields lack.
    pub fn faults(&self) -> Vec<String> {
        let (name, words) = (&self.name, self.words());
        let own = match words.as_str() {
            "" => Some("has no comment"),
            "Does not wait." => Some("does not say what it does"),
            _ if self.is_function() && !words.to_lowercase().contains("wait") => Some("does not say whether it waits"),
            _ => None,
        };
        let bare_fields = self.fields.iter().filter(|field| field.words().is_empty());
        let of_fields = bare_fields.map(|field| format!("{name}.{} has no comment", field.name));
        own.map(|fault| format!("{name} {fault}")).into_iter().chain(of_fields).collect()
    }

    /// Writes a type or a function under its comment.
    pub fn paragraph(&self) -> String {
        let declaration = match self.fields.as_slice() {
            [] => wrap(&self.code),
            fields => {
                let rows: Vec<_> = fields.iter().map(|field| (field.code.clone(), field)).collect();
                format!("{}\n{}\n}} {};", self.code, table(&rows, "  "), self.name)
            }
        };
        format!("{}\n{declaration}", self.comment.join("\n"))
    }
}

/// Writes constants as one group, with their values in a column.
pub fn constants(items: &[Item], show: fn(&str) -> String) -> String {
    let width = items.iter().map(|item| item.name.len()).max().unwrap_or(0);
    let definition = |item: &Item| {
        let value = item.code.splitn(3, ' ').nth(2).expect("a constant has a value");
        format!("#define {:width$} {}", item.name, show(value))
    };
    table(&items.iter().map(|item| (definition(item), item)).collect::<Vec<_>>(), "")
}

/// Shows a dtype's number as `code | bits << 8 | lanes << 16`.
pub fn dtype_encoding(number: &str) -> String {
    let dtype: u32 = number.parse().expect("a dtype is a number");
    format!("({} | {:3} << 8 | {} << 16)", dtype & 0xff, (dtype >> 8) & 0xff, dtype >> 16)
}

/// Puts the comments in a column beside the code if they all fit there, and else above it.
fn table(rows: &[(String, &Item)], indent: &str) -> String {
    let width = rows.iter().map(|(code, _)| code.len()).max().unwrap_or(0);
    let mut lines: Vec<String> =
        rows.iter().map(|(code, item)| format!("{code:width$}  // {}", item.words())).collect();
    if lines.iter().any(|line| indent.len() + line.chars().count() > COLUMNS) {
        lines = rows.iter().flat_map(|(code, item)| item.comment.iter().chain([code]).cloned()).collect();
    }
    lines.iter().map(|line| format!("{indent}{line}")).collect::<Vec<_>>().join("\n")
}

/// Fills lines with a declaration's parameters, and starts each further line under the first parameter.
fn wrap(code: &str) -> String {
    let indent = " ".repeat(code.rfind('(').map_or(0, |at| at + 1));
    let mut lines = vec![String::new()];
    for piece in code.split_inclusive(", ") {
        match lines.last_mut() {
            Some(line) if line.len() + piece.trim_end().len() <= COLUMNS => *line += piece,
            _ => lines.push(format!("{indent}{piece}")),
        }
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}
