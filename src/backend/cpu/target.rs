//! The targets that CPU code is compiled for. A target, unlike `-march=native`, can be stated and checked.

/// Each with the flags that it adds to the one before; compilers older than GCC 11 do not know the levels' names.
const X86_LEVELS: [(&str, &str); 4] = [
    ("x86-64", "-march=x86-64 -mprefer-vector-width=512"),
    ("x86-64-v2", "-mcx16 -mpopcnt -msse4.2"),
    ("x86-64-v3", "-mavx2 -mbmi -mbmi2 -mf16c -mfma -mlzcnt -mmovbe"),
    ("x86-64-v4", "-mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl"),
];
const ARM_LEVELS: [(&str, &str); 1] = [("aarch64", "-march=armv8-a")];

/// The target's level, after all the lower ones of its architecture.
fn levels_up_to(target: &str) -> &'static [(&'static str, &'static str)] {
    let up_to = |levels: &'static [(&str, &str)]| Some(&levels[..=levels.iter().position(|level| level.0 == target)?]);
    up_to(&X86_LEVELS).or_else(|| up_to(&ARM_LEVELS)).unwrap_or_default()
}

#[cfg(target_arch = "x86_64")]
pub fn best() -> &'static str {
    use std::arch::is_x86_feature_detected as has;
    let steps = [
        has!("cmpxchg16b") && has!("popcnt") && has!("sse4.2"),
        has!("avx2") && has!("bmi1") && has!("bmi2") && has!("f16c") && has!("fma") && has!("lzcnt") && has!("movbe"),
        has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl"),
    ];
    X86_LEVELS[steps.iter().take_while(|&&present| present).count()].0
}

#[cfg(target_arch = "aarch64")]
pub fn best() -> &'static str {
    ARM_LEVELS[0].0
}

pub fn is_target(target: &str) -> bool {
    !levels_up_to(target).is_empty()
}

pub fn runs_here(target: &str) -> bool {
    levels_up_to(best()).iter().any(|level| level.0 == target)
}

pub fn flags(target: &str) -> impl Iterator<Item = &'static str> {
    levels_up_to(target).iter().flat_map(|(_, flags)| flags.split(' '))
}
