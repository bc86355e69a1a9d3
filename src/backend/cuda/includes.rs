//! Where the toolkit's headers are, for text that includes them.

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// From NVRTC's folder: in a toolkit or a CUDA 13 wheel, in the CUDA 12 wheels, and in a conda environment.
const BESIDE_NVRTC: [&str; 6] = [
    "../include",
    "../../cuda_runtime/include",
    "../../cuda_cccl/include",
    "../../cuda_nvcc/include",
    "../targets/x86_64-linux/include",
    "../targets/sbsa-linux/include",
];
/// A folder that has none of these is not the toolkit's. It may be the system's, whose headers NVRTC cannot compile.
const LANDMARKS: [&str; 4] = ["cuda_fp16.h", "crt/mma.h", "cuda/std", "cccl"];

pub const HOW_TO_INSTALL: &str = "If it is one of CUDA's headers, install the toolkit and set CUDA_HOME, or put pip's \
    nvidia-cuda-runtime, nvidia-cuda-crt and nvidia-cuda-cccl beside NVRTC. For another, give its folder with -I among \
    the compiler flags.";

/// `function` is any of NVRTC's. Its own toolkit comes first, since the versions then agree.
pub fn folders(function: *const c_void) -> Vec<PathBuf> {
    let beside = folder_of(function).into_iter().flat_map(|folder| BESIDE_NVRTC.map(|path| folder.join(path)));
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let toolkits = named.chain(["/usr/local/cuda".into()]).map(|root| root.join("include"));
    let mut found = Vec::new();
    for folder in beside.chain(toolkits).filter_map(|folder| folder.canonicalize().ok()) {
        if LANDMARKS.iter().any(|name| folder.join(name).exists()) && !found.contains(&folder) {
            // From CUDA 13 on, CUB, Thrust and libcu++ have a folder of their own.
            found.extend([folder.join("cccl"), folder].into_iter().filter(|folder| folder.is_dir()));
        }
    }
    found
}

fn folder_of(function: *const c_void) -> Option<PathBuf> {
    // SAFETY: the struct is plain data, and on success holds a C string that lasts while the library is loaded.
    let file = unsafe {
        let mut place: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(function, &mut place) != 0).then(|| CStr::from_ptr(place.dli_fname))?
    };
    Some(Path::new(OsStr::from_bytes(file.to_bytes())).canonicalize().ok()?.parent()?.to_owned())
}
