//! Tables of functions from NVIDIA's libraries.
//!
//! cudarc describes their types. Its own wrappers panic on a missing symbol and return closed
//! enums, for which a newer library's status would be undefined behaviour; these tables return integers.

use crate::base::Result;

/// A function's forms for float32, float64, complex64 and complex128. Each has its letter in the place of the `?`, in
/// the first pattern if it is real and in the last if it is complex.
///
/// # Safety
/// `F` is the type of all four.
pub unsafe fn typed_forms<F: Copy>(library: &libloading::Library, patterns: &[&str], title: &str) -> Result<[F; 4]> {
    let form = |letter: &str, pattern: &str| {
        let name = pattern.replace('?', letter);
        // SAFETY: the caller's promise.
        let symbol = unsafe { library.get::<F>(name.as_bytes()) };
        symbol.map(|symbol| *symbol).map_err(|_| error!(Unavailable, "{title} is too old: it lacks {name}"))
    };
    let (real, complex) = (patterns[0], patterns[patterns.len() - 1]);
    Ok([form("S", real)?, form("D", real)?, form("C", complex)?, form("Z", complex)?])
}

/// Declares a struct of function pointers, and `get()`, which loads it once or says what is missing. A typed
/// function has four forms, whose names `typed_forms` makes from its patterns.
macro_rules! function_table {
    (
        $table:ident from $open:expr, $title:literal;
        required { $(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)+ }
        optional { $(fn $optional:ident($($optional_parameter:ty),*);)* }
        $(typed { $(fn $typed:ident = [$($pattern:literal),+]($($typed_parameter:ty),*);)+ })?
    ) => {
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> function_table!(@result $($result)?),)+
            $(pub $optional: Option<unsafe extern "C" fn($($optional_parameter),*) -> i32>,)*
            $($(pub $typed: [unsafe extern "C" fn($($typed_parameter),*) -> i32; 4],)+)?
        }

        impl $table {
            pub fn get() -> $crate::base::Result<&'static Self> {
                static TABLE: std::sync::OnceLock<$crate::base::Result<$table>> = std::sync::OnceLock::new();
                // SAFETY: the library is NVIDIA's, it stays loaded, and each type is that of its header's declaration.
                let load = || unsafe {
                    // Loading runs the library's constructors, which an exit must not meet half done.
                    let _postponed = super::exit::postpone()?;
                    let library = &*Box::leak(Box::new($open?));
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes()).map_err(|_| {
                            let name = stringify!($name);
                            error!(Unavailable, "{} lacks {name}; install one for CUDA 12.1 or later", $title)
                        })?,)+
                        $($optional: library.get(stringify!($optional).as_bytes()).ok().map(|symbol| *symbol),)*
                        $($($typed: super::library::typed_forms(library, &[$($pattern),+], $title)?,)+)?
                    })
                };
                TABLE.get_or_init(load).as_ref().map_err(Clone::clone)
            }
        }
    };
    (@result) => { i32 };
    (@result $result:ty) => { $result };
}

/// Calls a driver function and turns its status into a `Result` that names it.
macro_rules! cu {
    ($context:expr, $name:ident($($argument:expr),*)) => {
        $context.check(($context.driver.$name)($($argument),*), stringify!($name))
    };
}
