//! Settings by name. Each has a default, is read once from the environment, and can be changed at any time.

use super::Result;
use parking_lot::RwLock;
use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
enum Kind {
    Switch,
    Count,
    Bytes,
    Threads,
    /// One of these words; its number is its position.
    Choice(&'static [&'static str]),
    Folder,
    File,
    Log,
    /// Text that decides what a compiler produces.
    Compiler,
    Flags,
}

pub struct Setting {
    pub name: &'static CStr,
    kind: Kind,
    default: &'static str,
    number: AtomicU64,
    text: RwLock<String>,
}

macro_rules! settings {
    ($($item:ident = $name:literal, $kind:expr, $default:literal;)+) => {
        $(pub static $item: Setting = Setting {
            name: $name,
            kind: $kind,
            default: $default,
            number: AtomicU64::new(0),
            text: RwLock::new(String::new()),
        };)+
        pub static ALL: &[&Setting] = &[$(&$item),+];
    };
}

settings! {
    BUNDLE_GENERAL = c"bundle.general", Kind::Switch, "on";
    CACHE_DIR = c"cache.dir", Kind::Folder, "";
    CACHE_DISK_BYTES = c"cache.disk_bytes", Kind::Bytes, "1 GiB";
    CPU_COMPILER = c"cpu.compiler", Kind::Compiler, "c++";
    CPU_FLAGS = c"cpu.flags", Kind::Flags, "";
    CPU_THREADS = c"cpu.threads", Kind::Threads, "0";
    CUDA_CUBLAS = c"cuda.cublas", Kind::File, "";
    CUDA_CUFFT = c"cuda.cufft", Kind::File, "";
    CUDA_CUSOLVER = c"cuda.cusolver", Kind::File, "";
    CUDA_FLAGS = c"cuda.flags", Kind::Flags, "";
    CUDA_NVRTC = c"cuda.nvrtc", Kind::File, "";
    FFT_CACHE_BYTES = c"fft.cache_bytes", Kind::Bytes, "1 GiB";
    FFT_CACHE_PLANS = c"fft.cache_plans", Kind::Count, "128";
    FUNCTION_CACHE_ENTRIES = c"function.cache_entries", Kind::Count, "128";
    KERNEL_CACHE_ENTRIES = c"kernel.cache_entries", Kind::Count, "2048";
    KERNEL_CHECKED = c"kernel.checked", Kind::Switch, "off";
    KERNEL_SOURCE_DIR = c"kernel.source_dir", Kind::File, "";
    LAUNCH_OVERLAP = c"launch.overlap", Kind::Switch, "on";
    LAUNCH_REPLAY = c"launch.replay", Kind::Switch, "on";
    LOG = c"log", Kind::Log, "off";
    MATMUL_TF32 = c"matmul.tf32", Kind::Switch, "off";
    MEMORY_LIMIT_BYTES = c"memory.limit_bytes", Kind::Bytes, "0";
    PROGRAM_CONDITIONAL_NODES = c"program.conditional_nodes", Kind::Switch, "on";
    PROGRAM_FFT_CALLBACKS = c"program.fft_callbacks", Kind::Choice(&["off", "on", "auto"]), "auto";
    PROGRAM_FUSE = c"program.fuse", Kind::Switch, "on";
}

const MAX_THREADS: u64 = 1024;

static CODE_EPOCH: AtomicU64 = AtomicU64::new(0);

/// Changes whenever code compiled earlier may no longer be what the settings ask for.
#[inline]
pub fn code_epoch() -> u64 {
    CODE_EPOCH.load(Relaxed)
}

impl Setting {
    #[inline]
    pub fn number(&self) -> u64 {
        self.number.load(Relaxed)
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.number() != 0
    }

    pub fn text(&self) -> String {
        self.text.read().clone()
    }

    pub fn words(&self) -> Vec<String> {
        split_flags(&self.text()).unwrap_or_default()
    }

    /// `None` restores the default.
    pub fn set(&self, value: Option<&str>) -> Result<()> {
        let (number, text) = self.parse(value.unwrap_or(self.default).trim())?;
        let mut current = self.text.write();
        let shapes_plans = [&KERNEL_CHECKED, &MATMUL_TF32].into_iter().any(|other| std::ptr::eq(self, other));
        let shapes_code = shapes_plans || matches!(self.kind, Kind::Compiler | Kind::Flags);
        let changed = *current != text;
        *current = text;
        self.number.store(number, Relaxed);
        if changed && shapes_code {
            CODE_EPOCH.fetch_add(1, Relaxed);
        }
        Ok(())
    }

    fn parse(&self, value: &str) -> Result<(u64, String)> {
        let expected = |what: &str| error!(Argument, "\"{value}\" is not {what}");
        let plain = |number: u64| (number, number.to_string());
        let word = value.to_lowercase();
        let word = match word.as_str() {
            "1" | "true" | "yes" => "on",
            "0" | "false" | "no" => "off",
            other => other,
        };
        let choose = |words: &[&str]| match words.iter().position(|known| *known == word) {
            Some(position) => Ok((position as u64, word.to_owned())),
            None => Err(expected(&format!("one of {}", words.join(", ")))),
        };
        Ok(match self.kind {
            Kind::Switch => choose(&["off", "on"])?,
            Kind::Choice(words) => choose(words)?,
            Kind::Count => plain(value.parse().map_err(|_| expected("a whole number of 0 or more"))?),
            Kind::Bytes => {
                plain(parse_size::parse_size(value).map_err(|_| expected("a size such as 4096 or 512 MiB"))?)
            }
            Kind::Threads => match value.parse() {
                Ok(0) => plain(std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64)),
                Ok(threads @ 1..=MAX_THREADS) => plain(threads),
                _ => return Err(expected(&format!("a number of threads up to {MAX_THREADS}, or 0 for all cores"))),
            },
            Kind::Folder if value.is_empty() => (0, default_cache_folder().unwrap_or_default()),
            Kind::Compiler if value.is_empty() => (0, self.default.to_owned()),
            Kind::Folder | Kind::File | Kind::Compiler => (0, value.to_owned()),
            Kind::Flags => split_flags(value).map(|_| (0, value.to_owned()))?,
            Kind::Log => match word {
                "" | "off" => (0, "off".to_owned()),
                "on" | "stderr" => (1, "stderr".to_owned()),
                _ => match open_log(value) {
                    Ok(_) => (1, value.to_owned()),
                    Err(cause) => return Err(expected(&format!("off, stderr or a file that can be written: {cause}"))),
                },
            },
        })
    }
}

pub fn open_log(path: &str) -> std::io::Result<std::fs::File> {
    std::fs::OpenOptions::new().create(true).append(true).open(path)
}

/// Splits words as a shell would, without running one.
pub fn split_flags(text: &str) -> Result<Vec<String>> {
    shlex::split(&text.replace('\r', " ")).ok_or_else(|| error!(Argument, "\"{text}\" has a quote that is not closed"))
}

fn default_cache_folder() -> Option<String> {
    let absolute = |name| std::env::var(name).ok().filter(|path| path.starts_with('/'));
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")? + "/.cache"))? + "/spry")
}

pub fn find(name: &str) -> Result<&'static Setting> {
    let found = ALL.iter().find(|setting| setting.name.to_bytes().eq_ignore_ascii_case(name.trim().as_bytes()));
    found.copied().ok_or_else(|| {
        let known: Vec<_> = ALL.iter().map(|setting| setting.name.to_string_lossy()).collect();
        error!(Argument, "name: there is no setting \"{name}\"; expected one of {}", known.join(", "))
    })
}

/// Gives every setting its first value. A variable that does not parse leaves the default, and is reported each time.
pub fn read_environment() -> Result<()> {
    static OUTCOME: OnceLock<Result<()>> = OnceLock::new();
    let read = |setting: &Setting| {
        setting.set(None)?;
        let variable = format!("SPRY_{}", setting.name.to_string_lossy().to_uppercase().replace('.', "_"));
        match std::env::var_os(&variable).filter(|value| !value.is_empty()) {
            Some(value) => setting.set(Some(&value.to_string_lossy())).map_err(|error| error.within(variable)),
            None => Ok(()),
        }
    };
    OUTCOME.get_or_init(|| ALL.iter().map(|setting| read(setting)).collect::<Vec<_>>().into_iter().collect()).clone()
}
