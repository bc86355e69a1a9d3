//! The C++ that precedes every kernel: CUDA's device library and CuPy's types, without a header.
//!
//! Compile time goes with the amount of text, so a kernel gets only the parts whose names it mentions.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::tokens::is_identifier;
use crate::backend::Dialect;

/// A part's text in each dialect. It is empty where the compiler has those names built in.
enum Text {
    Shared(&'static str),
    ByDialect { cpu: &'static str, cuda: &'static str, hip: &'static str },
}

struct Part {
    file: &'static str,
    text: Text,
    /// The identifiers that call for this part, in groups that must all be met. Within a group any one word will do,
    /// also with the `f` of a float function after it; a word that ends in `*` is a prefix, and `#` stands for 1 to 4.
    names: &'static [&'static str],
    /// The earlier parts that it is built on.
    needs: &'static [&'static str],
}

macro_rules! part {
    (shared $file:literal, $names:expr, $needs:expr) => {
        Part { file: $file, text: Text::Shared(part!(@read "", $file)), names: $names, needs: $needs }
    };
    (cpu_only $file:literal, $names:expr, $needs:expr) => {
        part!(@each $file, "", "", $names, $needs)
    };
    (cpu_and_hip $file:literal, $names:expr, $needs:expr) => {
        part!(@each $file, "", part!(@read "hip_", $file), $names, $needs)
    };
    (by_dialect $file:literal, $names:expr, $needs:expr) => {
        part!(@each $file, part!(@read "cuda_", $file), part!(@read "hip_", $file), $names, $needs)
    };
    (@each $file:literal, $cuda:expr, $hip:expr, $names:expr, $needs:expr) => {
        Part {
            file: $file,
            text: Text::ByDialect { cpu: part!(@read "cpu_", $file), cuda: $cuda, hip: $hip },
            names: $names,
            needs: $needs,
        }
    };
    (@read $prefix:literal, $file:literal) => {
        include_str!(concat!("prelude/", $prefix, $file, ".hpp"))
    };
}

const CONSTANTS: &str = "M_* INFINITY NAN HUGE_VAL* FLT_* DBL_* CHAR_BIT UCHAR_MAX SHRT_* USHRT_MAX INT_* UINT_MAX \
    LONG_* ULONG_MAX LLONG_* ULLONG_MAX INT32_* UINT32_MAX INT64_* UINT64_MAX CUDART_*";
const INTEGERS: &str = "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t ssize_t intptr_t uintptr_t \
    uchar ushort uint ulong";
const VECTORS: &str = "make_* char# uchar# short# ushort# int# uint# long# ulong# longlong# ulonglong# float# double#";
const ARITHMETIC: &str = "min max abs fabs sqrt rsqrt floor ceil trunc rint nearbyint round lrint llrint lround \
    llround copysign fmin fmax fma fdividef isnan isinf isfinite signbit nan labs llabs umin umax llmin llmax ullmin \
    ullmax";
const ELEMENTARY: &str = "exp exp2 exp10 expm1 log log2 log10 log1p sin cos sincos tanh erf atan atan2 hypot pow";
const SPECIAL: &str = "tan asin acos sinh cosh asinh acosh atanh cbrt rcbrt logb ilogb sinpi cospi sincospi erfc \
    erfcx erfinv erfcinv normcdf normcdfinv lgamma tgamma j0 j1 jn y0 y1 yn cyl_bessel_i0 cyl_bessel_i1 fmod \
    remainder remquo fdim nextafter rhypot norm rnorm norm3d rnorm3d norm4d rnorm4d ldexp scalbn scalbln frexp modf";
const INTRINSICS: &str = "__sin* __cosf __tan* __exp* __log* __powf __saturatef __fadd* __fsub* __fmul* __fdiv* \
    __frcp* __fsqrt* __frsqrt* __fma* __dadd* __dsub* __dmul* __ddiv* __drcp* __dsqrt* __float* __double* __int* \
    __uint* __ll2* __ull2* __longlong* __hiloint2double __popc* __clz* __ffs* __brev* __byte_perm __funnelshift* \
    __mul* __umul* __sad __usad __ldg __threadfence";
const HALF: &str = "half __half* __ushort_as_half __float2half* __nv_bfloat16 __float2bfloat16* __bfloat162float";
const HALF_INTRINSICS: &str = "half2 __half2 __nv_bfloat162 make_half2 make_bfloat162 __hadd* __hsub* __hmul* __hdiv \
    __h2div __hfma* __hneg* __habs* __hmax* __hmin* __heq* __hne* __hlt* __hle* __hgt* __hge* __hb* __his* __halves2* \
    __low2* __high2* __floats2* __float22* __float2half2_rn __float2bfloat162_rn __half2half2 __half22float2 \
    __bfloat162bfloat162 __bfloat1622float2 __half2int* __bfloat162int* __int2half_rn __int2bfloat16_rn __double2half \
    __double2bfloat16 hsqrt hrsqrt hrcp hfloor hceil htrunc hrint hexp hexp2 hexp10 hlog hlog2 hlog10 hsin hcos htanh";
const ANY_FLOAT16: &str = "float16 bfloat16 __half __nv_bfloat16";
const COMPLEX_MATH: &str =
    "isnan isinf isfinite min max rint abs arg proj polar exp expm1 log log2 log10 log1p sqrt pow";
const COMPLEX_TRIGONOMETRY: &str = "sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh";

/// In the order of the text. A shared part comes with the dialect's part of the same file name, if there is one.
const PARTS: &[Part] = &[
    part!(by_dialect "core", &[], &[]),
    part!(shared "traits", &[], &[]),
    part!(shared "constants", &[CONSTANTS], &[]),
    part!(shared "integers", &[INTEGERS], &[]),
    part!(cpu_only "libc", &["printf memcpy memset assert"], &[]),
    part!(cpu_only "vectors", &[VECTORS], &[]),
    part!(cpu_only "arithmetic", &[ARITHMETIC], &[]),
    part!(shared "arithmetic", &[ARITHMETIC], &[]),
    part!(cpu_only "libm", &[ELEMENTARY], &[]),
    part!(cpu_and_hip "elementary", &[ELEMENTARY], &["arithmetic", "libm"]),
    part!(shared "elementary", &[ELEMENTARY], &[]),
    part!(cpu_only "special", &[SPECIAL], &["elementary"]),
    part!(shared "special", &[SPECIAL], &[]),
    part!(shared "saturate", &["saturate"], &[]),
    part!(cpu_only "intrinsics", &[INTRINSICS], &["elementary", "saturate"]),
    part!(by_dialect "float16", &[ANY_FLOAT16], &[]),
    part!(shared "float16", &[ANY_FLOAT16], &[]),
    part!(shared "float16_math", &[ANY_FLOAT16, "min max fmin fmax copysign nextafter"], &["float16", "arithmetic"]),
    part!(shared "half", &[HALF], &["float16"]),
    part!(cpu_only "atomics", &["atomic*"], &[]),
    part!(shared "atomics", &["atomic*"], &[]),
    part!(shared "half_intrinsics", &[HALF_INTRINSICS], &["half", "vectors", "elementary", "saturate", "atomics"]),
    part!(shared "floor_divide", &["_floor_divide"], &["arithmetic"]),
    part!(shared "cupy_traits", &["cupy"], &[]),
    part!(shared "std_traits", &["spry_std_traits"], &["cupy_traits", "constants"]),
    part!(shared "carray", &["CArray"], &[]),
    part!(shared "random", &["spry_draws"], &["elementary"]),
    part!(shared "subscripts", &["spry_one_index"], &[]),
    part!(shared "real_as_complex", &["conj"], &[]),
    part!(shared "complex", &["complex thrust"], &[]),
    part!(shared "complex_atomics", &["complex thrust", "atomicAdd"], &["complex", "atomics"]),
    part!(shared "complex_math", &["complex thrust", COMPLEX_MATH], &["elementary"]),
    part!(shared "complex_trigonometry", &["complex thrust", COMPLEX_TRIGONOMETRY], &["complex_math", "special"]),
];

fn matches(word: &str, identifier: &str) -> bool {
    match identifier.strip_prefix(word.trim_end_matches(['*', '#'])) {
        None => false,
        Some(_) if word.ends_with('*') => true,
        Some(rest) if word.ends_with('#') => matches!(rest, "1" | "2" | "3" | "4"),
        Some(rest) => matches!(rest, "" | "f"),
    }
}

impl Part {
    fn is_mentioned(&self, identifiers: &BTreeSet<&str>) -> bool {
        let is_used = |word| identifiers.iter().any(|identifier| matches(word, identifier));
        self.names.iter().all(|group| group.split_whitespace().any(is_used))
    }

    /// The prefix of its file's name, and its text.
    fn in_dialect(&self, dialect: Dialect) -> (&'static str, &'static str) {
        match (&self.text, dialect) {
            (Text::Shared(text), _) => ("", text),
            (Text::ByDialect { cpu, .. }, Dialect::Cpu) => ("cpu_", cpu),
            (Text::ByDialect { cuda, .. }, Dialect::Cuda) => ("cuda_", cuda),
            (Text::ByDialect { hip, .. }, Dialect::Hip) => ("hip_", hip),
        }
    }
}

/// Whether the prelude or a GPU's compiler may declare a function of this name at global scope.
pub fn may_be_global_function(name: &str) -> bool {
    const TYPES_AND_KEYWORDS: &str = "half __half __half2 __half_raw __nv_bfloat16 __int128* __uint128_t __float128 \
        __asm __restrict __inline __typeof __attribute __declspec __builtin_* __null";
    const OTHER_FUNCTIONS: &str = "__* atomic* make_* tex1D* tex2D* tex3D* texCubemap* surf1D* surf2D* surf3D* clock \
        clock64 malloc free alloca printf memcpy memset conj";
    let is_in = |list: &str| list.split_whitespace().any(|word| matches(word, name));
    // Names such as __device__ are keywords.
    let is_function = !name.ends_with("__") && !is_in(TYPES_AND_KEYWORDS);
    is_function && [ARITHMETIC, ELEMENTARY, SPECIAL, OTHER_FUNCTIONS].into_iter().any(is_in)
}

/// The identifiers among these tokens, but for those that would call for a part whose types the text declares itself.
pub fn identifiers_of<'a>(tokens: &[&'a str]) -> BTreeSet<&'a str> {
    const TYPES_OF_PARTS: [(&str, &str); 3] =
        [("half2 __half2 __nv_bfloat162", HALF_INTRINSICS), ("CArray", "CArray"), ("cupy", "cupy")];
    let mut identifiers: BTreeSet<_> = tokens.iter().copied().filter(|token| is_identifier(token)).collect();
    for (types, names) in TYPES_OF_PARTS {
        let declares = |near: &[&str]| {
            let is_declaration = matches!(near, ["struct" | "class" | "union" | "namespace", ..] | [_, _, ";" | "="]);
            is_declaration && types.split(' ').any(|name| name == near[1])
        };
        if tokens.windows(3).any(declares) {
            identifiers.retain(|identifier| !names.split_whitespace().any(|word| matches(word, identifier)));
        }
    }
    identifiers
}

/// Whether `cuda_fp16.h` or `cuda_bf16.h` declares this name.
pub fn is_of_cudas_half(name: &str) -> bool {
    HALF.split_whitespace().chain(HALF_INTRINSICS.split_whitespace()).any(|word| matches(word, name))
}

/// The line that defines one of the prelude's constants, such as `M_PI`.
pub fn constant_definition(name: &str) -> Option<&'static str> {
    let defines_it = |line: &&str| line.split(' ').take(2).eq(["#define", name]);
    include_str!("prelude/constants.hpp").split_inclusive('\n').find(defines_it)
}

/// The prelude for a kernel whose texts hold `identifiers`.
///
/// Every dialect gets the same list of parts, each under a `#line` that names it even if it is empty, so that the
/// tests can run CUDA source on the CPU by exchanging them.
pub fn prelude(dialect: Dialect, identifiers: &BTreeSet<&str>) -> String {
    let mut files = BTreeSet::new();
    for part in PARTS.iter().rev() {
        if files.contains(part.file) || part.is_mentioned(identifiers) {
            files.insert(part.file);
            files.extend(part.needs);
        }
    }
    let mut source = String::new();
    for part in PARTS.iter().filter(|part| files.contains(part.file)) {
        let (prefix, text) = part.in_dialect(dialect);
        // Writing to a string cannot fail.
        let _ = write!(source, "#line 1 \"spry/{prefix}{}.hpp\"\n{text}", part.file);
    }
    source
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(dialect: Dialect, identifiers: &str) -> Vec<String> {
        let source = prelude(dialect, &identifiers.split_whitespace().collect());
        let names = source.lines().filter_map(|line| line.strip_prefix("#line 1 \"spry/")?.strip_suffix(".hpp\""));
        names.map(str::to_owned).collect()
    }

    #[test]
    fn plain_arithmetic_gets_no_optional_part() {
        assert_eq!(files(Dialect::Cuda, "z a b sine float32 __device__"), ["cuda_core", "traits"]);
        assert_eq!(files(Dialect::Cuda, "z a b complex"), ["cuda_core", "traits", "complex"]);
    }

    #[test]
    fn a_part_brings_what_it_is_built_on() {
        let files = files(Dialect::Cpu, "complex asinhf");
        for needed in ["cpu_arithmetic", "cpu_libm", "elementary", "cpu_special", "complex_math"] {
            assert!(files.iter().any(|file| file == needed), "{needed} is missing from {files:?}");
        }
    }

    #[test]
    fn parts_need_only_earlier_ones() {
        for (position, part) in PARTS.iter().enumerate() {
            for need in part.needs {
                assert!(PARTS[..position].iter().any(|earlier| earlier.file == *need), "{}: {need}", part.file);
            }
        }
    }

    #[test]
    fn every_overloaded_function_calls_for_its_part() {
        for part in PARTS {
            let (_, text) = part.in_dialect(Dialect::Cpu);
            for name in text.lines().filter_map(|line| line.strip_prefix("SPRY_OVERLOAD(")?.split(',').next()) {
                assert!(part.is_mentioned(&BTreeSet::from([name])), "{name} does not bring {}", part.file);
                assert!(may_be_global_function(name), "a fused preamble would hide {name}");
            }
        }
    }
}
