//! The system's C++ compiler, from source text to the bytes of a shared object.

use super::{flags, target};
use crate::backend::{Compiler, Unit};
use crate::base::{Result, settings};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

struct SystemCompiler {
    program: PathBuf,
    /// The file behind any links, with its size and time: it tells versions apart without running anything.
    stamp: String,
    is_clang: bool,
    target: String,
    extra_flags: Vec<String>,
}

pub fn compiler(target: &str) -> Result<Box<dyn Compiler>> {
    let name = settings::CPU_COMPILER.text();
    let missing = |cause: &dyn std::fmt::Display| {
        error!(Unavailable, "the C++ compiler \"{name}\" is missing ({cause}); install g++ or set cpu.compiler")
    };
    let program = which::which(&name).map_err(|cause| missing(&cause))?;
    let file = program.canonicalize().map_err(|cause| missing(&cause))?;
    let facts = file.metadata().map_err(|cause| missing(&cause))?;
    Ok(Box::new(SystemCompiler {
        stamp: format!("{} ({} bytes, time {})", file.display(), facts.len(), facts.mtime()),
        is_clang: file.file_name().is_some_and(|name| name.to_string_lossy().contains("clang")),
        program,
        target: target.to_owned(),
        extra_flags: settings::CPU_FLAGS.words(),
    }))
}

impl Compiler for SystemCompiler {
    fn identity(&self) -> String {
        format!("{} for {} {}", self.stamp, self.target, self.extra_flags.join(" ")).trim_end().to_owned()
    }

    fn compile(&self, unit: &Unit) -> Result<Vec<u8>> {
        let no_room = |cause| error!(Unavailable, "the C++ compiler needs a temporary folder (see TMPDIR): {cause}");
        let folder = tempfile::Builder::new().prefix("spry-").tempdir().map_err(no_room)?;
        let [source, object, library] = ["kernel.cpp", "kernel.o", "kernel.so"].map(|name| folder.path().join(name));
        std::fs::write(&source, &unit.source).map_err(no_room)?;

        let mut compile = Command::new(&self.program);
        let has_avx2 = target::flags(&self.target).any(|flag| flag == "-mavx2");
        compile.args(target::flags(&self.target)).args(flags::compile_flags(self.is_clang, has_avx2, unit.fast_math));
        compile.args(&self.extra_flags).args(&unit.flags).arg("-c").arg(&source);
        self.run(compile, &object)?;

        // A run of its own: a fast-math flag at link time would add code that changes the application's subnormal mode.
        let mut link = Command::new(&self.program);
        link.arg("-shared").arg(&object).args(flags::link_flags());
        self.run(link, &library)?;
        std::fs::read(&library).map_err(no_room)
    }
}

impl SystemCompiler {
    fn run(&self, mut command: Command, product: &Path) -> Result<()> {
        command.arg("-o").arg(product).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| {
            error!(Unavailable, "the C++ compiler {} does not start: {cause}", self.program.display())
        })?;
        let mut log = Vec::new();
        if let Some(mut pipe) = child.stderr.take() {
            let _ = pipe.read_to_end(&mut log);
        }
        // An application that ignores SIGCHLD or reaps children itself leaves no status to read, so the product decides.
        if child.wait().is_ok_and(|status| !status.success()) || !product.exists() {
            bail!(Compile, "{} failed:\n{}", self.program.display(), String::from_utf8_lossy(&log).trim_end());
        }
        Ok(())
    }
}
