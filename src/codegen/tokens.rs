//! Just enough of C++'s lexical grammar to see which names a user's text uses.

use std::borrow::Cow;

/// A text's tokens, with the preprocessor's lines set apart.
#[derive(Default)]
pub struct Lexed<'a> {
    pub code: Vec<&'a str>,
    /// Each directive, without its `#`.
    pub directives: Vec<Vec<&'a str>>,
}

#[derive(PartialEq)]
enum Piece {
    Token,
    LineEnd,
    /// White space, a comment or a literal.
    Other,
}

pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && word.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

/// Compilers also take `$` and letters beyond ASCII in a name.
pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The text with each line that ends in a backslash joined to the next, which a compiler does before all else.
pub fn spliced(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let joined = text.split_inclusive('\n').map(|line| match line.trim_end().strip_suffix('\\') {
        Some(continued) if line.ends_with('\n') => continued,
        _ => line,
    });
    joined.collect::<String>().into()
}

/// Words and single punctuation characters, without comments and literals.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter(|(piece, _)| *piece == Piece::Token).map(|(_, token)| token)
}

/// `text` has been spliced.
pub fn lex(text: &str) -> Lexed<'_> {
    let (mut lexed, mut starts_line, mut in_directive) = (Lexed::default(), true, false);
    for (piece, token) in pieces(text) {
        match piece {
            Piece::Other => {}
            Piece::LineEnd => (starts_line, in_directive) = (true, false),
            Piece::Token if starts_line && token == "#" => {
                lexed.directives.push(Vec::new());
                (starts_line, in_directive) = (false, true);
            }
            Piece::Token => {
                starts_line = false;
                match lexed.directives.last_mut() {
                    Some(directive) if in_directive => directive.push(token),
                    _ => lexed.code.push(token),
                }
            }
        }
    }
    lexed
}

fn pieces(mut text: &str) -> impl Iterator<Item = (Piece, &str)> {
    std::iter::from_fn(move || {
        let (piece, length) = next_piece(text)?;
        let (spelling, rest) = text.split_at(length);
        text = rest;
        let token = match spelling {
            "%:" => "#",
            "<%" => "{",
            "%>" => "}",
            "bitand" => "&",
            other => other,
        };
        Some((piece, token))
    })
}

fn next_piece(text: &str) -> Option<(Piece, usize)> {
    let first = text.chars().next()?;
    let until = |ends: fn(char) -> bool| text.find(ends).unwrap_or(text.len());
    Some(match first {
        '\n' => (Piece::LineEnd, 1),
        '/' if text.starts_with("//") => (Piece::Other, until(|next| next == '\n')),
        '/' if text.starts_with("/*") => (Piece::Other, text[2..].find("*/").map_or(text.len(), |at| at + 4)),
        '"' | '\'' => (Piece::Other, literal_length(text, first)),
        '0'..='9' => (Piece::Token, number_length(text)),
        '%' | '<' if ["%:", "%>", "<%"].iter().any(|digraph| text.starts_with(digraph)) => (Piece::Token, 2),
        _ if first.is_whitespace() => (Piece::Other, first.len_utf8()),
        _ if is_word(first) => {
            let length = until(|next| !is_word(next));
            match raw_literal_length(text, length) {
                Some(literal) => (Piece::Other, literal),
                None => (Piece::Token, length),
            }
        }
        _ => (Piece::Token, first.len_utf8()),
    })
}

/// A number takes its digit separators along, so that they open no character literal.
fn number_length(text: &str) -> usize {
    let ends = |&(at, next): &(usize, char)| match next {
        '\'' => !text[at + 1..].starts_with(is_word),
        _ => !is_word(next),
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// A literal that is left open ends with its line.
fn literal_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    for (at, next) in text.char_indices().skip(1) {
        if next == '\n' {
            return at;
        }
        if next == quote && !escaped {
            return at + 1;
        }
        escaped = !escaped && next == '\\';
    }
    text.len()
}

/// The length of `R"tag(...)tag"`, if the word of `prefix` bytes that the text starts with opens one.
fn raw_literal_length(text: &str, prefix: usize) -> Option<usize> {
    const MAX_TAG_BYTES: usize = 16;
    if !matches!(&text[..prefix], "R" | "LR" | "uR" | "UR" | "u8R") {
        return None;
    }
    let rest = text[prefix..].strip_prefix('"')?;
    let tag = &rest[..rest.bytes().take(MAX_TAG_BYTES + 1).position(|byte| byte == b'(')?];
    let closing = format!("){tag}\"");
    Some(rest.find(&closing).map_or(text.len(), |at| prefix + 1 + at + closing.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_literals_hide_names() {
        let seen: Vec<_> = tokens("a /* i */ = \"i\\\"i\" + 'i' // i\n+ 1'000 * R\"x(\")\" i)x\" é/*").collect();
        assert_eq!(seen, ["a", "=", "+", "+", "1'000", "*", "é"]);
    }

    #[test]
    fn directives_are_found_as_a_compiler_finds_them() {
        let text = spliced("/* a\n*/ # define A /* b\n*/ i\nx # y\n%:def\\\nine B \\ \n j // c \\\n k\nz");
        let lexed = lex(&text);
        assert_eq!(lexed.directives, [["define", "A", "i"], ["define", "B", "j"]]);
        assert_eq!(lexed.code, ["x", "#", "y", "z"]);
    }
}
