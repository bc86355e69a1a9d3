//! Whether compiler flags can bring macros or declarations that a kernel's own text does not show.

use crate::base::settings;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Flags that start with one of these, after their dashes, tune the compiler and add no text.
const PLAIN_PREFIXES: &str = "O f W w m g G I U std isystem iquote include-path lineinfo prec- restrict dopt diag- \
    extra-device- device- Xptxas ptxas-";

pub fn may_hide_text(flags: &[String]) -> bool {
    !flags.iter().all(|flag| is_plain(flag))
}

fn is_plain(flag: &str) -> bool {
    if !flag.starts_with('-') {
        // The word is the value of the flag before it, unless it names a file of further flags.
        return !flag.starts_with('@');
    }
    if let Some(definition) = flag.strip_prefix("-D") {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        return !name.is_empty() && value.parse::<f64>().is_ok_and(f64::is_finite);
    }
    let option = flag.trim_start_matches('-');
    !option.starts_with("Wp,") && PLAIN_PREFIXES.split_whitespace().any(|prefix| option.starts_with(prefix))
}

/// Launches ask this, so the answer is kept for as long as the settings stay as they are.
#[inline]
pub fn settings_may_hide_text() -> bool {
    /// One more than the settings' epoch, and below that a bit for the answer.
    static KNOWN: AtomicU64 = AtomicU64::new(0);
    let (stamp, known) = (settings::code_epoch() + 1, KNOWN.load(Relaxed));
    if known >> 1 == stamp {
        return known & 1 == 1;
    }
    let answer = may_hide_text(&settings::CPU_FLAGS.words()) || may_hide_text(&settings::CUDA_FLAGS.words());
    KNOWN.store(stamp << 1 | u64::from(answer), Relaxed);
    answer
}
