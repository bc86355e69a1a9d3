//! The CPU as a device: kernels are shared objects, and a queue runs each operation before it returns.

mod compiler;
mod fft;
mod flags;
mod function;
mod matrices;
mod queue;
mod strided_copy;
mod target;

pub use compiler::compiler;
pub use target::is_target;

use super::{Device, Dialect, Entry, FftLibrary, Function, Graph, Limits, MatrixLibrary, MemoryKind, Op, Queue};
use crate::base::Result;
use std::sync::{Arc, LazyLock};

pub const DLPACK_KIND: i32 = 1;

pub struct Cpu;

impl Device for Cpu {
    fn id(&self) -> &str {
        "cpu"
    }

    fn name(&self) -> String {
        static NAME: LazyLock<String> = LazyLock::new(|| {
            let facts = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
            let model = facts.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
            model.map_or("CPU", |(_, name)| name.trim()).to_owned()
        });
        NAME.clone()
    }

    fn memory_bytes(&self) -> u64 {
        crate::base::headroom::machine_bytes()
    }

    fn dlpack(&self) -> [i32; 2] {
        [DLPACK_KIND, 0]
    }

    fn is_cpu_addressable(&self) -> bool {
        true
    }

    fn dialect(&self) -> Dialect {
        Dialect::Cpu
    }

    fn limits(&self) -> Limits {
        Dialect::Cpu.limits()
    }

    fn target(&self) -> &str {
        target::best()
    }

    fn runs(&self, target: &str) -> bool {
        target::runs_here(target)
    }

    fn load(&'static self, binary: &[u8], entry: &Entry) -> Result<Arc<dyn Function>> {
        Ok(Arc::new(function::SharedObject::load(binary, &entry.symbol)?))
    }

    fn allocate(&self, _: MemoryKind, bytes: u64) -> Result<u64> {
        // The kernel may promise more than it has, and then kill the application for believing it.
        if bytes > self.memory_bytes() {
            bail!(OutOfMemory, "the machine has {} bytes", self.memory_bytes());
        }
        let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches no existing memory.
        let pointer = unsafe { libc::mmap(std::ptr::null_mut(), bytes as usize, access, sharing, -1, 0) };
        if pointer == libc::MAP_FAILED {
            bail!(OutOfMemory, "{}", std::io::Error::last_os_error());
        }
        // SAFETY: advice on the mapping just made; it is only a hint, so its result does not matter.
        unsafe { libc::madvise(pointer, bytes as usize, libc::MADV_HUGEPAGE) };
        Ok(pointer as u64)
    }

    unsafe fn free(&self, _: MemoryKind, pointer: u64, bytes: u64) {
        // SAFETY: the caller passes a mapping from `allocate` that nothing uses.
        unsafe { libc::munmap(pointer as *mut _, bytes as usize) };
    }

    fn release_caches(&self) {
        fft::release_scratch();
        // malloc keeps freed blocks of up to 32 MiB, such as the tables of transforms.
        // SAFETY: the call takes no pointers.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0)
        };
    }

    fn is_page_locked(&self, _: u64, _: u64) -> bool {
        true
    }

    fn check_import(&self, _: u64, _: u64) -> Result<()> {
        Ok(())
    }

    fn create_queue(&'static self) -> Result<Arc<dyn Queue>> {
        Ok(Arc::new(queue::Immediate))
    }

    fn import_queue(&'static self, _: usize) -> Result<Arc<dyn Queue>> {
        bail!(Unsupported, "device \"cpu\" has no CUDA streams to import")
    }

    fn sync(&'static self) -> Result<bool> {
        Ok(true)
    }

    fn build_graph(&'static self, _: &[Op<'static>]) -> Result<Option<Box<dyn Graph>>> {
        Ok(None)
    }

    fn fft(&'static self) -> Option<&'static dyn FftLibrary> {
        Some(&fft::Library)
    }

    fn matrices(&'static self) -> &'static dyn MatrixLibrary {
        &matrices::Library
    }
}
