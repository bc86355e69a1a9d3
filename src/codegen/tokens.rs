//! Just enough of C++'s lexical grammar to see which names a user's text uses.

pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') && word.chars().all(is_word)
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Words and single punctuation marks, without comments and literal strings.
pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            text = text.trim_start();
            let first = text.chars().next()?;
            let through = |end: &str| text[2..].find(end).map_or(text.len(), |at| at + 2 + end.len());
            let (length, kept) = match first {
                '/' if text.starts_with("//") => (through("\n"), false),
                '/' if text.starts_with("/*") => (through("*/"), false),
                '"' | '\'' => (literal_length(text, first), false),
                // A number takes its digit separators along, so that they open no character literal.
                '0'..='9' => (text.find(|next| !is_word(next) && next != '\'').unwrap_or(text.len()), true),
                _ if is_word(first) => (text.find(|next| !is_word(next)).unwrap_or(text.len()), true),
                _ => (first.len_utf8(), true),
            };
            let (token, rest) = text.split_at(length);
            text = rest;
            if kept {
                return Some(token);
            }
        }
    })
}

fn literal_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    let end = text[1..].find(|next| {
        let closes = !escaped && (next == quote || next == '\n');
        escaped = !escaped && next == '\\';
        closes
    });
    end.map_or(text.len(), |at| at + 2)
}

/// What follows the `#` of each preprocessor directive, continuation lines included.
pub fn directives(text: &str) -> Vec<String> {
    let joined = text.replace("\\\n", " ");
    joined.lines().filter_map(|line| line.trim_start().strip_prefix('#')).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_literals_hide_names() {
        let seen: Vec<_> = tokens("a /* i */ = \"i\\\"i\" + 'i' // i\n+ 1'000 * é/*").collect();
        assert_eq!(seen, ["a", "=", "+", "+", "1'000", "*", "é"]);
    }
}
