//! The process-wide cache of kernel definitions, keyed on their content.

use super::binding::bind;
use super::{Bound, Compiled, Operand, signature};
use crate::backend::Dialect;
use crate::base::once_cache::OnceCache;
use crate::base::{Result, settings};
use crate::codegen::{
    self, Body, Facts, Role, Routine, Slot, Step, Text, add_subscript_checks, without_covered_includes,
};
use crate::layout::Axes;
use crate::runtime::code;
use parking_lot::RwLock;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// Far above any kernel written by hand or by a generator, and low enough to refuse at once.
const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_BINDINGS: usize = 256;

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
    pub cooperative: bool,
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
    pub facts: Arc<Facts>,
    /// No other definition ever has this number.
    pub serial: u64,
    bindings: RwLock<VecDeque<Arc<Compiled>>>,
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
    require!(!given.cooperative, "options->flags: SPRY_KERNEL_COOPERATIVE is for whole CUDA kernels");
    let all = || texts.iter().chain(code);
    let bytes: usize = all().map(|text| text.len() + 1).sum();
    require!(bytes <= MAX_TEXT_BYTES, "the kernel's text is {bytes} bytes; expected at most {MAX_TEXT_BYTES}");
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

/// Leaves at most `capacity` definitions, and as much loaded code. Live handles and programs keep what they use.
pub fn shrink_caches(capacity: usize) {
    DEFINITIONS.shrink(capacity);
    super::compiled::shrink_fused(capacity);
    super::visitor::shrink_passes(capacity);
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
    pub fn new(description: &Description) -> Result<Self> {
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
        Ok(Self {
            facts: Arc::new(Facts::of(&text)),
            text: Arc::new(text),
            serial: SERIAL.fetch_add(1, Relaxed),
            bindings: RwLock::default(),
        })
    }

    /// Matches the operands to the parameters. `axes` matter only to a reduction.
    pub fn bind(&self, operands: &[Operand], axes: Axes) -> Result<Bound> {
        let binding = bind(&self.text, operands, if self.text.is_reduction() { axes } else { Axes::NONE })?;
        for (position, slot) in binding.slots.iter().enumerate().filter(|(_, slot)| slot.dtype.is_packed()) {
            let (name, dtype) = (&self.text.parameters[position].name, slot.dtype);
            let is_addressed = slot.is_traversed() && self.facts.addressed >> position & 1 == 1;
            require!(!is_addressed, "args[{position}] ({name}): the text may take its address, and {dtype} has none");
        }
        Ok(Bound { compiled: self.compiled(&binding.slots), shape: binding.shape, reduced: binding.reduced })
    }

    /// The source of the variant that these operands would get.
    pub fn source(&self, dialect: Dialect, operands: &[Operand], axes: Axes) -> Result<String> {
        let bound = self.bind(operands, axes)?;
        let compiled = bound.compiled.with_all_indices.get().unwrap_or(&bound.compiled);
        match compiled.profile.choose(&dialect.limits(), &bound.problem(operands)) {
            Some(traversal) => Ok(codegen::source(dialect, &compiled.routine, &traversal.variant).source),
            None => bail!(Argument, "args: shape {:?} has no elements, so no code is generated for it", bound.shape),
        }
    }

    /// This definition as a step that is wired to these slots.
    pub fn step(&self, wires: Vec<usize>) -> Step {
        Step { text: self.text.clone(), facts: self.facts.clone(), wires }
    }

    /// This definition with one slot for each parameter.
    fn compiled(&self, slots: &[Slot]) -> Arc<Compiled> {
        let has_raw = slots.iter().any(|slot| matches!(slot.role, Role::Raw { .. }));
        let checked = has_raw && (self.text.checked || settings::KERNEL_CHECKED.is_on());
        let find = |all: &VecDeque<Arc<Compiled>>| {
            all.iter().find(|one| one.routine.slots == slots && one.routine.checked == checked).cloned()
        };
        if let Some(known) = find(&self.bindings.read()) {
            return known;
        }
        let mut bindings = self.bindings.write();
        if let Some(known) = find(&bindings) {
            return known;
        }
        if bindings.len() == MAX_BINDINGS {
            bindings.pop_front();
        }
        let steps = vec![self.step((0..slots.len()).collect())];
        let new = Compiled::new(Routine { steps, slots: slots.to_vec(), checked });
        bindings.push_back(new.clone());
        new
    }
}
