//! The x86-64 levels that CPU code is compiled for. A level, unlike `-march=native`, can be stated and checked.

use std::arch::is_x86_feature_detected as has;

/// Each with the flags that it adds to the one before; compilers older than GCC 11 do not know the levels' names.
const LEVELS: [(&str, &str); 4] = [
    ("x86-64", "-march=x86-64"),
    ("x86-64-v2", "-mcx16 -mpopcnt -msse4.2"),
    ("x86-64-v3", "-mavx2 -mbmi -mbmi2 -mf16c -mfma -mlzcnt -mmovbe"),
    ("x86-64-v4", "-mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl"),
];

fn level(target: &str) -> Option<usize> {
    LEVELS.iter().position(|&(name, _)| name == target)
}

fn own_level() -> usize {
    let steps = [
        has!("cmpxchg16b") && has!("popcnt") && has!("sse4.2"),
        has!("avx2") && has!("bmi1") && has!("bmi2") && has!("f16c") && has!("fma") && has!("lzcnt") && has!("movbe"),
        has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl"),
    ];
    steps.iter().take_while(|&&present| present).count()
}

pub fn is_target(target: &str) -> bool {
    level(target).is_some()
}

pub fn best() -> &'static str {
    LEVELS[own_level()].0
}

pub fn runs_here(target: &str) -> bool {
    level(target).is_some_and(|level| level <= own_level())
}

pub fn flags(target: &str) -> impl Iterator<Item = &'static str> {
    LEVELS[..=level(target).unwrap_or(0)].iter().flat_map(|(_, flags)| flags.split(' '))
}
