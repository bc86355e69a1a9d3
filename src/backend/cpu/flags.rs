//! The compiler's and linker's flags for CPU kernels. The prelude depends on several of them.

const HAS_LIBMVEC: bool = cfg!(target_env = "gnu");

/// Flags for compiling a kernel, apart from those of the target and the files.
pub fn compile_flags(clang: bool, has_avx2: bool, fast_math: bool) -> Vec<String> {
    let mut flags = vec!["-std=c++17", "-O3", "-pipe", "-w", "-fPIC", "-fvisibility=hidden"];
    // Kernels link no C++ runtime.
    flags.extend(["-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-stack-protector"]);
    // What code written for a GPU takes for granted.
    flags.extend(["-fno-strict-aliasing", "-fsigned-char", "-fwrapv", "-ffp-contract=fast"]);
    // Without these, a square root or a comparison stops a loop from being vectorised.
    flags.extend(["-fno-math-errno", "-fno-trapping-math"]);
    // Under -fwrapv, the second sanitizer adds only the test for the least integer divided by -1.
    flags.push("-fsanitize=integer-divide-by-zero,signed-integer-overflow");
    if clang {
        flags.extend(["-Wno-c++11-narrowing", "-Wno-register"]);
        // Clang calls libmvec's forms for AVX2 whatever the target is.
        if HAS_LIBMVEC && has_avx2 {
            flags.push("-fveclib=libmvec");
        }
    } else {
        flags.extend(["-fno-sanitize-recover=all", "-Wno-narrowing"]);
        // A complex64 array may be aligned only as its parts are, and a loop that was peeled to align it would fault.
        flags.push("--param=vect-max-peeling-for-alignment=0");
    }
    if fast_math {
        // As on a GPU, fast math keeps infinities, NaNs and the order of sums, and the prelude relies on that.
        flags.extend(["-DSPRY_FAST_MATH", "-freciprocal-math"]);
    }
    flags.into_iter().map(str::to_owned).collect()
}

/// Flags for linking a kernel. They end with libraries, so they go after the object file.
pub fn link_flags() -> Vec<String> {
    // No start-up files: the one that -ffast-math adds would change the application's floating-point modes.
    // With -z defs, a function that is declared and never defined fails here and not in the loader.
    ["-nostdlib", "-Wl,-z,defs", "-Wl,--as-needed", "-lm", "-lc", "-lgcc"].map(str::to_owned).to_vec()
}
