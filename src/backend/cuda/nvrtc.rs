//! NVRTC, from source text to a CUBIN, to PTX or to link-time code. It needs neither a GPU nor the driver.

use super::driver::Handle;
use super::toolkit::Component;
use super::{exit, includes};
use crate::backend::{Compiler, Product, Unit};
use crate::base::{Result, settings};
use std::ffi::{CStr, CString, c_char};
use std::ptr::null;

static COMPONENT: Component =
    Component { name: "nvrtc", lag: 0, wheel: "nvidia-cuda-nvrtc", setting: &settings::CUDA_NVRTC };

function_table! {
    Nvrtc from COMPONENT.open(), "the CUDA run-time compiler NVRTC, libnvrtc.so";
    required {
        fn nvrtcVersion(*mut i32, *mut i32);
        fn nvrtcGetErrorString(i32) -> *const c_char;
        fn nvrtcCreateProgram(*mut Handle, *const c_char, *const c_char, i32, *const *const c_char,
            *const *const c_char);
        fn nvrtcDestroyProgram(*mut Handle);
        fn nvrtcCompileProgram(Handle, i32, *const *const c_char);
        fn nvrtcGetProgramLogSize(Handle, *mut usize);
        fn nvrtcGetProgramLog(Handle, *mut u8);
        fn nvrtcGetCUBINSize(Handle, *mut usize);
        fn nvrtcGetCUBIN(Handle, *mut u8);
        fn nvrtcGetLTOIRSize(Handle, *mut usize);
        fn nvrtcGetLTOIR(Handle, *mut u8);
        fn nvrtcGetPTXSize(Handle, *mut usize);
        fn nvrtcGetPTX(Handle, *mut u8);
        fn nvrtcGetNumSupportedArchs(*mut i32);
        fn nvrtcGetSupportedArchs(*mut u32);
        fn nvrtcAddNameExpression(Handle, *const c_char);
        fn nvrtcGetLoweredName(Handle, *const c_char, *mut *const c_char);
    }
    optional {}
}

/// Code that has its entry's mangled name behind it ends with this. Loaders read no further than the code.
const NAME_MARK: &[u8] = b"\0SPRYNAME";
/// `-minimal` leaves out what headers and these words need.
const BEYOND_MINIMAL: [&str; 10] = [
    "#include",
    "TextureObject",
    "SurfaceObject",
    "tex1D",
    "tex2D",
    "tex3D",
    "texCubemap",
    "surf1D",
    "surf2D",
    "surf3D",
];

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
    /// The capability to compile for. If it is not the card's, the product is PTX, which the driver compiles further.
    capability: u32,
    makes_ptx: bool,
    extra_flags: Vec<String>,
}

pub fn compiler(target: &str) -> Result<Box<dyn Compiler>> {
    let (version, nvrtc, mut count) = (version()?, Nvrtc::get()?, 0);
    // SAFETY: the second call writes as many numbers as the first reported.
    let known = unsafe {
        (nvrtc.nvrtcGetNumSupportedArchs)(&mut count);
        let mut known = vec![0; count as usize];
        (nvrtc.nvrtcGetSupportedArchs)(known.as_mut_ptr());
        known
    };
    let wanted = capability(target).unwrap_or(0);
    let Some(capability) = known.into_iter().filter(|&known| known <= wanted).max() else {
        let (major, minor) = version;
        bail!(
            Unavailable,
            "NVRTC {major}.{minor} is too new for {target}; install that of CUDA 12, such as pip's \
             nvidia-cuda-nvrtc-cu12, and name its libnvrtc.so.12 in the setting cuda.nvrtc"
        );
    };
    let extra_flags = settings::CUDA_FLAGS.words();
    Ok(Box::new(RuntimeCompiler { version, capability, makes_ptx: capability != wanted, extra_flags }))
}

/// The name that `compile` put behind the code of a unit with an entry expression.
pub fn mangled_entry(binary: &[u8]) -> Option<&[u8]> {
    binary.strip_suffix(NAME_MARK)?.rsplit(|&byte| byte == 0).next()
}

impl RuntimeCompiler {
    fn options(&self, nvrtc: &Nvrtc, unit: &Unit) -> Vec<String> {
        let given = || self.extra_flags.iter().chain(&unit.flags);
        let is_linked = unit.product == Product::Callback;
        let mut options =
            vec![format!("-arch={}_{}", if is_linked || self.makes_ptx { "compute" } else { "sm" }, self.capability)];
        if is_linked {
            options.extend(["-dlto".into(), "-rdc=true".into()]);
        }
        if !given().any(|flag| flag.trim_start_matches('-').starts_with("std=")) {
            options.push("-std=c++17".into());
        }
        options.push("-default-device".into());
        let needs_more = BEYOND_MINIMAL.iter().any(|word| unit.source.contains(word));
        if unit.product != Product::WholeKernel && !needs_more && self.version >= (12, 4) {
            options.push("-minimal".into());
        }
        if unit.fast_math {
            options.push("-use_fast_math".into());
        }
        options.extend(given().cloned());
        if unit.source.contains("include") {
            let folders = includes::folders(nvrtc.nvrtcVersion as *const _);
            options.extend(folders.iter().map(|folder| format!("-I{}", folder.display())));
        }
        options
    }
}

impl Compiler for RuntimeCompiler {
    fn identity(&self) -> String {
        let kind = if self.makes_ptx { "compute" } else { "sm" };
        format!("NVRTC {:?} for {kind}_{} {:?}", self.version, self.capability, self.extra_flags)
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
        let options = self.options(nvrtc, unit).iter().map(|option| c_text(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (source, mut program) = (c_text(&unit.source)?, Program { nvrtc, handle: 0 });
        let expression = unit.entry_expression().map(c_text).transpose()?;
        // SAFETY: all strings are C strings that outlive the calls, and the count is that of the array.
        unsafe {
            let status =
                (nvrtc.nvrtcCreateProgram)(&mut program.handle, source.as_ptr(), c"code".as_ptr(), 0, null(), null());
            program.check(status)?;
            if let Some(expression) = &expression {
                program.check((nvrtc.nvrtcAddNameExpression)(program.handle, expression.as_ptr()))?;
            }
            program.check((nvrtc.nvrtcCompileProgram)(program.handle, options.len() as i32, options.as_ptr()))?;
        }
        let product = match unit.product {
            Product::Callback => program.fetch(nvrtc.nvrtcGetLTOIRSize, nvrtc.nvrtcGetLTOIR),
            _ if self.makes_ptx => program.fetch(nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX),
            _ => program.fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN),
        };
        let mut product = product.ok_or_else(|| error!(Compile, "NVRTC produced no code; check the compiler flags"))?;
        if let Some(expression) = &expression {
            let mut name = null();
            // SAFETY: on success the name is a C string that lasts as long as the program.
            unsafe {
                program.check((nvrtc.nvrtcGetLoweredName)(program.handle, expression.as_ptr(), &mut name))?;
                product.extend([&[0], CStr::from_ptr(name).to_bytes(), NAME_MARK].concat());
            }
        }
        Ok(product)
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
            _ if log.contains("open source file") => bail!(Compile, "{name}:\n{log}\n{}", includes::HOW_TO_INSTALL),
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
