//! The facts of texts whose meaning is known. `c-tests/language/hidden_text.c` holds them against a compiler.

use super::*;
use crate::codegen::{Body, Parameter, TypeName};

fn text(preamble: &str, loop_prep: &str, operation: &str) -> Text {
    let parameter = |name: &str, output| Parameter {
        name: name.to_owned(),
        type_name: TypeName::Placeholder('T'),
        raw: false,
        output,
    };
    Text {
        name: "test".to_owned(),
        parameters: vec![parameter("x", false), parameter("y", true)],
        body: Body::Elementwise { operation: operation.to_owned() },
        preamble: preamble.to_owned(),
        loop_prep: loop_prep.to_owned(),
        after_loop: String::new(),
        defines: String::new(),
        flags: Vec::new(),
        fast_math: false,
        checked: false,
    }
}

fn facts(preamble: &str, operation: &str) -> Facts {
    Facts::of(&text(preamble, "", operation))
}

#[test]
fn an_index_is_seen_through_macros_and_not_in_helpers() {
    for preamble in
        ["/* index */ #define IDX i", "#define IDX /* a\nb */ i", "#define IDX J(_in, d)\n#define J(a, b) a##b"]
    {
        assert!(facts(preamble, "y = IDX").indices.flat, "{preamble}");
    }
    assert_eq!(facts("T f(int i) { return i; }", "y = f(1) + _ind.size() // i").indices, Indices::default());
}

#[test]
fn an_output_is_overwritten_only_if_every_element_assigns_it_first() {
    for operation in ["y = x", "T t = x; if (t < 0) { t = 0; } y = t; y += 1"] {
        assert_eq!(facts("", operation).overwritten, 2, "{operation}");
    }
    let kept = [
        "y += x",
        "y = y + x",
        "if (x) y = x",
        "if (x) ret\\\nurn; y = x",
        "if (x) <% ; y = x; %>",
        "struct { T v; } y = x",
        "if (x) asm(\"exit;\"); y = x",
        "auto s = R\"(\"; y = 1; \")\"; if (x) y = x",
    ];
    for operation in kept {
        assert_eq!(facts("", operation).overwritten, 0, "{operation}");
    }
    for loop_prep in ["if (x) return;", "#define SKIP(c) if (c) return"] {
        assert_eq!(Facts::of(&text("", loop_prep, "SKIP(x < 0); y = x")).overwritten, 0, "{loop_prep}");
    }
    let flagged = Text { flags: vec!["-include".to_owned(), "skip.h".to_owned()], ..text("", "", "SKIP; y = x") };
    assert_eq!(Facts::of(&flagged).overwritten, 0);
}

#[test]
fn addresses_are_told_from_bitwise_ands() {
    let cases = [
        ("", "y = (&x)[1]", 1),
        ("", "y = *(const T *)&(x)", 1),
        ("", "y = (size_t)&x", 1),
        ("", "atomicAdd(&y, x)", 2),
        ("#define NEXT(v) (&v)[1]", "y = NEXT(x)", 3),
        ("T next(const T &v) { return (&v)[1]; }", "y = next(x)", 3),
        ("", "auto &&r = x; y = (&r)[1]", 3),
        ("T f(const complex<T> &v) { return v.real(); }", "y = (x >> 1) & x & (x) & y && x; y &= x", 0),
        ("", "T c; sincos(x, &y, &c); atomicAdd(&table[x], 1)", 0),
    ];
    for (preamble, operation, addressed) in cases {
        assert_eq!(facts(preamble, operation).addressed, addressed, "{operation}");
    }
}

#[test]
fn only_plain_computation_is_pure() {
    let plain =
        "#define K 2\nconstexpr T k = 1;\nstruct s { T v; };\ntemplate <class A> static A f(A v) { return v * K; }";
    assert!(facts(plain, "T *p = &y; y = f(x) * x").pure);
    let impure = [
        ("", "printf(\"%f\", x)"),
        ("", "y = *(T *)x"),
        ("static int f() { static int n; return n++; }", "y = f()"),
        ("typedef T *P;", "y = *P(x)"),
        ("__device__ int calls;", "y = calls++"),
        ("int calls{0};", "y = calls++"),
        ("int calls(0);", "y = calls++"),
        ("int calls[1] = {0};", "y = calls[0]++"),
        ("struct { int n; } calls;", "y = calls.n++"),
        ("#define STATE int calls; void g()\nSTATE {}", "y = calls++"),
    ];
    for (preamble, operation) in impure {
        assert!(!facts(preamble, operation).pure, "{preamble} {operation}");
    }
}

#[test]
fn a_preamble_is_isolated_or_keeps_its_step_apart() {
    let overloading = facts("int log2(int n) { return 31 - __clz(n); }\nfloat2 own(half h);", "y = log2(x)");
    assert_eq!(overloading.obstacle, None);
    assert_eq!(Vec::from_iter(&overloading.overloaded), ["__clz", "log2"]);
    for preamble in ["int log2(int n) { return ::log2(n); }", "#pragma pack(1)", "namespace thrust { int abs(int); }"] {
        assert!(facts(preamble, "y = x").obstacle.is_some(), "{preamble}");
    }
    assert!(Facts::of(&text("#define SKIP return", "SKIP;", "y = x")).obstacle.is_some());
}

/// A fragment that a compiler ignores, wherever it stands between two tokens.
fn random_gap(random: &mut fastrand::Rng) -> &'static str {
    random.choice(&[" ", "\t", "/* y = 0; i */", "/* \" */", "/*\n#define A i\n*/", " \\\n ", "/**/"]).unwrap()
}

#[test]
fn no_spelling_changes_the_facts() {
    let mut random = fastrand::Rng::with_seed(1);
    let texts = [
        ("# define IDX i", "y = IDX"),
        ("", "y = x ; y = y + 1"),
        ("", "if ( x ) return ; y = x"),
        ("int log2 ( int n ) { return n ; }", "y = log2 ( * ( & x + 1 ) )"),
    ];
    for _ in 0..2000 {
        let (preamble, operation) = *random.choice(&texts).unwrap();
        let mut respelt = |code: &str| {
            let mut spelling = String::new();
            for word in code.split(' ') {
                let (head, tail) = word.split_at(random.usize(..=word.len()));
                spelling.extend([random_gap(&mut random), head, if random.bool() { "\\\n" } else { "" }, tail]);
            }
            spelling
        };
        let (preamble_again, operation_again) = (respelt(preamble), respelt(operation));
        let [plain, again] = [facts(preamble, operation), facts(&preamble_again, &operation_again)];
        assert_eq!(format!("{plain:?}"), format!("{again:?}"), "{preamble_again}\n{operation_again}");
    }
}
