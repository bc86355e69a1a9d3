//! NVRTC, from source text to a CUBIN or to link-time code. It needs neither a GPU nor the driver.

use super::driver::Handle;
use super::exit;
use crate::backend::{Compiler, Product, Unit};
use crate::base::{Result, settings};
use std::ffi::{CStr, CString, c_char};
use std::ptr::null;

function_table! {
    Nvrtc from nvrtc, "the CUDA run-time compiler NVRTC, libnvrtc.so";
    required {
        fn nvrtcVersion(*mut i32, *mut i32);
        fn nvrtcGetErrorString(i32) -> *const c_char;
        fn nvrtcCreateProgram(*mut Handle, *const c_char, *const c_char, i32, *const *const c_char, *const *const c_char);
        fn nvrtcDestroyProgram(*mut Handle);
        fn nvrtcCompileProgram(Handle, i32, *const *const c_char);
        fn nvrtcGetProgramLogSize(Handle, *mut usize);
        fn nvrtcGetProgramLog(Handle, *mut u8);
        fn nvrtcGetCUBINSize(Handle, *mut usize);
        fn nvrtcGetCUBIN(Handle, *mut u8);
        fn nvrtcGetLTOIRSize(Handle, *mut usize);
        fn nvrtcGetLTOIR(Handle, *mut u8);
    }
    optional {}
}

const BUILTINS_MISSING: i32 = 7;

pub fn capability(target: &str) -> Option<u32> {
    target.strip_prefix("sm_")?.parse().ok()
}

pub fn is_target(target: &str) -> bool {
    capability(target).is_some()
}

pub fn version() -> Result<(i32, i32)> {
    let (_postponed, mut major, mut minor) = (exit::postpone()?, 0, 0);
    // SAFETY: the pointers are to locals.
    unsafe { (Nvrtc::get()?.nvrtcVersion)(&mut major, &mut minor) };
    Ok((major, minor))
}

struct RuntimeCompiler {
    version: (i32, i32),
    target: String,
    extra_flags: Vec<String>,
}

pub fn compiler(target: &str) -> Result<Box<dyn Compiler>> {
    let extra_flags = settings::CUDA_FLAGS.words();
    Ok(Box::new(RuntimeCompiler { version: version()?, target: target.to_owned(), extra_flags }))
}

impl RuntimeCompiler {
    fn options(&self, unit: &Unit) -> Vec<String> {
        let given = || self.extra_flags.iter().chain(&unit.flags);
        let mut options = match unit.product {
            Product::Callback => vec![self.target.replace("sm_", "-arch=compute_"), "-dlto".into(), "-rdc=true".into()],
            _ => vec![format!("-arch={}", self.target)],
        };
        if !given().any(|flag| flag.trim_start_matches('-').starts_with("std=")) {
            options.push("-std=c++17".into());
        }
        options.push("-default-device".into());
        if unit.product != Product::WholeKernel && self.version >= (12, 4) {
            options.push("-minimal".into());
        }
        if unit.fast_math {
            options.push("-use_fast_math".into());
        }
        options.extend(given().cloned());
        options
    }
}

impl Compiler for RuntimeCompiler {
    fn identity(&self) -> String {
        format!("NVRTC {:?} for {} {:?}", self.version, self.target, self.extra_flags)
    }

    fn compile(&self, unit: &Unit) -> Result<Vec<u8>> {
        static EXIT_HANDLERS: exit::Handlers = exit::Handlers::new();
        EXIT_HANDLERS.before(|| self.run(unit))
    }
}

impl RuntimeCompiler {
    fn run(&self, unit: &Unit) -> Result<Vec<u8>> {
        let nvrtc = Nvrtc::get()?;
        let c_text = |text: &str| CString::new(text).map_err(|_| error!(Argument, "kernel text holds a NUL byte"));
        let options = self.options(unit).iter().map(|option| c_text(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (source, mut program) = (c_text(&unit.source)?, Program { nvrtc, handle: 0 });
        // SAFETY: all strings are C strings that outlive the calls, and the count is that of the array.
        unsafe {
            let status =
                (nvrtc.nvrtcCreateProgram)(&mut program.handle, source.as_ptr(), c"code".as_ptr(), 0, null(), null());
            program.check(status)?;
            program.check((nvrtc.nvrtcCompileProgram)(program.handle, options.len() as i32, options.as_ptr()))?;
        }
        let product = match unit.product {
            Product::Callback => program.fetch(nvrtc.nvrtcGetLTOIRSize, nvrtc.nvrtcGetLTOIR),
            _ => program.fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN),
        };
        product.ok_or_else(|| error!(Compile, "NVRTC produced no code; check the compiler flags"))
    }
}

struct Program {
    nvrtc: &'static Nvrtc,
    handle: Handle,
}

impl Program {
    fn fetch(
        &self,
        measure: unsafe extern "C" fn(Handle, *mut usize) -> i32,
        copy: unsafe extern "C" fn(Handle, *mut u8) -> i32,
    ) -> Option<Vec<u8>> {
        let mut length = 0;
        // SAFETY: `copy` writes as many bytes as `measure` reported.
        unsafe {
            (measure(self.handle, &mut length) == 0 && length > 0).then_some(())?;
            let mut bytes = vec![0; length];
            (copy(self.handle, bytes.as_mut_ptr()) == 0).then_some(bytes)
        }
    }

    fn check(&self, status: i32) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: NVRTC returns a static C string for every status.
        let name = unsafe { CStr::from_ptr((self.nvrtc.nvrtcGetErrorString)(status)) }.to_string_lossy();
        let log = self.fetch(self.nvrtc.nvrtcGetProgramLogSize, self.nvrtc.nvrtcGetProgramLog).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let log = log.trim_end_matches(['\0', '\n']);
        match status {
            BUILTINS_MISSING => bail!(Unavailable, "NVRTC cannot load libnvrtc-builtins (see LD_LIBRARY_PATH): {log}"),
            _ => bail!(Compile, "{name}:\n{log}"),
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if self.handle != 0 {
            // SAFETY: the program is ours alone.
            unsafe { (self.nvrtc.nvrtcDestroyProgram)(&mut self.handle) };
        }
    }
}
