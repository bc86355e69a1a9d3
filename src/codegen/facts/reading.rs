//! All the parts of a kernel's text as tokens.

use super::flags;
use crate::codegen::Text;
use crate::codegen::tokens::{Lexed, lex, spliced};
use std::borrow::Cow;

/// What a `Reading` borrows its tokens from.
pub struct SplicedText<'a> {
    body: Vec<Cow<'a, str>>,
    /// The preamble, `loop_prep`, `after_loop` and the definitions from the flags.
    rest: [Cow<'a, str>; 4],
}

pub struct Reading<'a> {
    /// The code of each of the body's texts. The one that assigns the outputs comes first.
    pub body: Vec<Vec<&'a str>>,
    pub preamble: Vec<&'a str>,
    pub loop_prep: Vec<&'a str>,
    pub after_loop: Vec<&'a str>,
    /// The directives of all the parts together.
    pub directives: Vec<Vec<&'a str>>,
    flags_may_hide_text: bool,
}

impl<'a> SplicedText<'a> {
    pub fn of(text: &'a Text) -> Self {
        let rest = [&text.preamble, &text.loop_prep, &text.after_loop, &text.defines];
        Self { body: text.body_texts().into_iter().map(spliced).collect(), rest: rest.map(|part| spliced(part)) }
    }
}

impl<'a> Reading<'a> {
    pub fn of(text: &Text, spliced: &'a SplicedText) -> Self {
        let mut all_directives = Vec::new();
        let mut code_of = |part: &'a Cow<str>| {
            let Lexed { code, directives } = lex(part);
            all_directives.extend(directives);
            code
        };
        let body = spliced.body.iter().map(&mut code_of).collect();
        let [mut preamble, loop_prep, after_loop, stray] = spliced.rest.each_ref().map(code_of);
        // A `-D` flag with a line break in it puts code in front of the preamble.
        preamble.splice(0..0, stray);
        let flags_may_hide_text = flags::may_hide_text(&text.flags);
        Self { body, preamble, loop_prep, after_loop, directives: all_directives, flags_may_hide_text }
    }

    /// Each run of tokens that may end up inside the kernel's function.
    pub fn in_kernel_scope(&self) -> impl Iterator<Item = &[&'a str]> {
        self.body.iter().chain([&self.loop_prep, &self.after_loop]).chain(&self.directives).map(Vec::as_slice)
    }

    pub fn runs(&self) -> impl Iterator<Item = &[&'a str]> {
        self.in_kernel_scope().chain([self.preamble.as_slice()])
    }

    pub fn tokens(&self) -> impl Iterator<Item = &'a str> {
        self.runs().flatten().copied()
    }

    pub fn mentions_any(&self, words: &[&str]) -> bool {
        self.tokens().any(|token| words.contains(&token))
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &'a str> {
        self.directives.iter().filter_map(|directive| match directive[..] {
            ["define" | "undef", name, ..] => Some(name),
            _ => None,
        })
    }

    pub fn includes_headers(&self) -> bool {
        self.directives.iter().any(|directive| matches!(directive[..], ["include" | "include_next" | "import", ..]))
    }

    /// Whether the compiler may see names that are not among the tokens.
    pub fn is_opaque(&self) -> bool {
        let pastes = self.directives.iter().any(|directive| directive.windows(2).any(|pair| pair == ["#", "#"]));
        self.flags_may_hide_text || self.includes_headers() || pastes
    }

    pub fn has_preamble_or_loop_prep(&self) -> bool {
        !self.preamble.is_empty() || !self.loop_prep.is_empty()
    }
}
