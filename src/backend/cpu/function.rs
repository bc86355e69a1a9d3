//! A compiled CPU kernel: loaded from memory, run over its blocks.

use crate::backend::Function;
use crate::base::{Result, parallel};
use libloading::Library;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Runs blocks `first..last`; not 0 if the data made an integer division trap or an assertion fail.
type Kernel = unsafe extern "C" fn(arguments: *const u8, first: u64, last: u64) -> i32;

/// Fewer blocks than this for each thread do not pay for waking it.
const BLOCKS_PER_THREAD: usize = 4;

pub struct SharedObject {
    kernel: Kernel,
    symbol: String,
    library: Library,
}

impl SharedObject {
    /// Going through a memory file, it needs no folder that is writable and allows execution.
    pub fn load(binary: &[u8], symbol: &str) -> Result<Self> {
        let refused = |cause: &dyn std::fmt::Debug| error!(Load, "the loader refused the compiled code: {cause:?}");
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"spry-kernel".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            bail!(Unavailable, "no memory file to load a kernel from: {}", std::io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new and has no other owner.
        let mut file = unsafe { std::fs::File::from_raw_fd(descriptor) };
        file.write_all(binary).map_err(|cause| refused(&cause))?;
        // SAFETY: kernel text is trusted like the program itself, and its entry has the type of `Kernel`.
        unsafe {
            let library = Library::new(unique_path(&file)).map_err(|cause| refused(&cause))?;
            let kernel = *library.get::<Kernel>(symbol.as_bytes()).map_err(|cause| refused(&cause))?;
            Ok(Self { kernel, symbol: symbol.to_owned(), library })
        }
    }

    /// # Safety
    /// `arguments` is the block that this kernel was generated for, and its addresses are valid.
    #[inline]
    pub unsafe fn run(&self, arguments: &[u8], blocks: usize) -> Result<()> {
        // SAFETY: the caller's promise; blocks write disjoint elements.
        let traps =
            |first: usize, last: usize| unsafe { (self.kernel)(arguments.as_ptr(), first as u64, last as u64) != 0 };
        let is_in_a_burst = blocks >= BLOCKS_PER_THREAD && parallel::is_in_a_burst();
        let threads = if is_in_a_burst { blocks } else { blocks / BLOCKS_PER_THREAD };
        let trapped = if threads < 2 {
            traps(0, blocks)
        } else {
            let any = AtomicBool::new(false);
            parallel::for_each(blocks, threads, |range| {
                if traps(range.start, range.end) {
                    any.store(true, Relaxed);
                }
            });
            any.into_inner()
        };
        if trapped {
            bail!(
                KernelFault,
                "kernel {}: integer division by zero or of the least integer by -1, or a failed assert; its outputs are incomplete",
                self.symbol.trim_start_matches("spry_")
            );
        }
        Ok(())
    }
}

/// The loader knows a library by its path, and descriptor numbers come round again. So each load spells the path
/// differently, with a serial number in binary as "/" and "./".
fn unique_path(file: &std::fs::File) -> String {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    let serial = format!("{:b}", SERIAL.fetch_add(1, Relaxed)).replace('0', "/").replace('1', "./");
    format!("/proc/self/fd/{serial}{}", file.as_raw_fd())
}

impl Function for SharedObject {
    fn accumulator_bytes(&self) -> Result<u64> {
        // SAFETY: a generated reduction defines this symbol as a 64-bit constant, and the library is loaded.
        let bytes = unsafe { self.library.get::<*const u64>(b"spry__accumulator").map(|symbol| **symbol) };
        bytes.map_err(|cause| error!(Internal, "{cause}"))
    }

    fn parameter_bytes(&self) -> Option<&[u64]> {
        None
    }
}
