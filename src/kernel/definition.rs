//! The process-wide cache of kernel definitions, keyed on their content.

use super::{Compiled, launch, signature};
use crate::base::once_cache::OnceCache;
use crate::base::{Result, settings};
use crate::codegen::{Body, Routine, Slot, Step, Text, add_subscript_checks, without_covered_includes};
use crate::runtime::code;
use parking_lot::RwLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// Far above any kernel written by hand or by a generator, and low enough to refuse at once.
const MOST_TEXT_BYTES: usize = 16 << 20;
const MOST_BINDINGS: usize = 256;

static DEFINITIONS: LazyLock<OnceCache<Vec<u8>, Arc<Definition>>> = LazyLock::new(OnceCache::new);

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub name: &'a str,
    pub preamble: &'a str,
    pub loop_prep: &'a str,
    pub after_loop: &'a str,
    pub reduce_type: &'a str,
    pub compiler_flags: &'a str,
    pub fast_math: bool,
    pub checked: bool,
}

#[derive(Clone, Copy)]
pub struct Description<'a> {
    pub inputs: &'a str,
    pub outputs: &'a str,
    /// The operation; or map, reduce, post-map and identity.
    pub code: &'a [&'a str],
    pub options: Options<'a>,
}

pub struct Definition {
    pub text: Arc<Text>,
    /// Never given to another definition.
    pub serial: u64,
    /// Bit `k` is set if parameter `k` is an output whose earlier value never matters.
    pub overwritten: u64,
    bindings: RwLock<Vec<Arc<Compiled>>>,
}

pub fn define(description: &Description) -> Result<Arc<Definition>> {
    let Description { inputs, outputs, code, options: given } = *description;
    let texts = [
        inputs,
        outputs,
        given.name,
        given.preamble,
        given.loop_prep,
        given.after_loop,
        given.reduce_type,
        given.compiler_flags,
    ];
    let all = || texts.iter().chain(code);
    let bytes: usize = all().map(|text| text.len() + 1).sum();
    require!(bytes <= MOST_TEXT_BYTES, "the kernel's text is {bytes} bytes; expected at most {MOST_TEXT_BYTES}");
    let mut key = Vec::with_capacity(bytes + 2);
    key.extend([u8::from(given.fast_math), u8::from(given.checked)]);
    for text in all() {
        key.extend_from_slice(text.as_bytes());
        key.push(0);
    }
    DEFINITIONS.get_or_build(&key, settings::KERNEL_CACHE_ENTRIES.number() as usize, || {
        Definition::new(description).map(Arc::new)
    })
}

/// Live handles and programs keep what they use.
pub fn clear_cache() {
    shrink(0);
}

pub fn apply_limits() {
    shrink(settings::KERNEL_CACHE_ENTRIES.number() as usize);
}

fn shrink(capacity: usize) {
    launch::forget_plans();
    DEFINITIONS.shrink(capacity);
    code::shrink_loaded(capacity);
}

/// Text as any editor saved it, with the same lines.
pub(super) fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").trim_end().to_owned()
}

impl Options<'_> {
    /// The flags, and whether math is fast. Flags that CuPy kernels often carry are read as what they mean: an older
    /// standard is not needed, and CUDA's name for fast math holds on every device.
    pub(super) fn compiler_options(&self) -> Result<(Vec<String>, bool)> {
        let mut flags = settings::split_flags(self.compiler_flags).map_err(|error| error.within("compiler_flags"))?;
        let fast_math = flags.extract_if(.., |flag| flag.trim_start_matches('-') == "use_fast_math").count() > 0;
        flags.retain(|flag| !matches!(flag.trim_start_matches('-'), "std=c++03" | "std=c++11" | "std=c++14"));
        Ok((flags, fast_math || self.fast_math))
    }
}

/// Turns `-DNAME`, `-DNAME=value` and `-D NAME` into directives. `NDEBUG` is meant for the prelude too, and stays.
fn take_defines(flags: &mut Vec<String>) -> String {
    let (mut defines, mut given) = (String::new(), std::mem::take(flags).into_iter());
    while let Some(flag) = given.next() {
        let definition = match flag.strip_prefix("-D") {
            Some("") => given.next().unwrap_or_default(),
            Some(definition) if definition != "NDEBUG" => definition.to_owned(),
            _ => {
                flags.push(flag);
                continue;
            }
        };
        let (name, value) = definition.split_once('=').unwrap_or((&definition, "1"));
        defines += &format!("#define {name} {value}\n");
    }
    defines
}

impl Definition {
    pub(super) fn new(description: &Description) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let options = &description.options;
        let parameters = signature::parse(description.inputs, description.outputs)?;
        let expression = |text: &str| clean(text).trim_end_matches(';').to_owned();
        let body = match *description.code {
            [map, reduce, post_map, identity] => {
                let results = || parameters.iter().filter(|parameter| parameter.output && !parameter.raw);
                require!(results().next().is_some(), "outputs: a reduction needs an output that is not raw");
                require!(
                    results().all(|result| result.name != "a"),
                    "outputs: the name a is the reduced value's in post_map"
                );
                Body::Reduction {
                    map: expression(map),
                    reduce: expression(reduce),
                    post_map: clean(post_map),
                    identity: expression(identity),
                    accumulator: options.reduce_type.trim().to_owned(),
                }
            }
            _ => Body::Elementwise { operation: clean(description.code[0]) },
        };
        let (mut flags, fast_math) = options.compiler_options()?;
        let defines = take_defines(&mut flags);
        let mut text = Text {
            name: Some(options.name.trim()).filter(|name| !name.is_empty()).unwrap_or("unnamed").to_owned(),
            parameters,
            body,
            preamble: without_covered_includes(&clean(options.preamble)),
            loop_prep: clean(options.loop_prep),
            after_loop: clean(options.after_loop),
            defines,
            flags,
            fast_math,
            checked: options.checked,
        };
        add_subscript_checks(&mut text);
        let overwritten =
            text.parameters.iter().rfold(0, |bits, one| bits << 1 | u64::from(one.output && text.overwrites(one)));
        Ok(Self {
            text: Arc::new(text),
            serial: SERIAL.fetch_add(1, Relaxed),
            overwritten,
            bindings: RwLock::default(),
        })
    }

    /// This definition with one slot for each parameter.
    pub fn bound(&self, slots: &[Slot]) -> Arc<Compiled> {
        let has_raw = slots.iter().any(|slot| matches!(slot.role, crate::codegen::Role::Raw { .. }));
        let checked = has_raw && (self.text.checked || settings::KERNEL_CHECKED.is_on());
        let find = |all: &[Arc<Compiled>]| {
            all.iter().find(|one| one.routine.slots == slots && one.routine.checked == checked).cloned()
        };
        if let Some(known) = find(&self.bindings.read()) {
            return known;
        }
        let steps = vec![Step { text: self.text.clone(), wires: (0..slots.len()).collect() }];
        let new = Arc::new(Compiled::new(Routine { steps, slots: slots.to_vec(), checked }));
        let mut bindings = self.bindings.write();
        if let Some(known) = find(&bindings) {
            return known;
        }
        let evicted = (bindings.len() == MOST_BINDINGS).then(|| bindings.remove(0));
        bindings.push(new.clone());
        drop((bindings, evicted));
        new
    }
}
