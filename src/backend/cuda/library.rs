//! Tables of functions from NVIDIA's libraries.
//!
//! cudarc finds the libraries and describes their types. Its own wrappers panic on a missing symbol and return closed
//! enums, for which a newer library's status would be undefined behaviour; these tables return integers.

/// Declares a struct of function pointers, and `get()`, which loads it once or says what is missing.
macro_rules! function_table {
    (
        $table:ident from $sys:ident, $missing:literal;
        required { $(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)+ }
        optional { $(fn $optional:ident($($optional_parameter:ty),*);)* }
    ) => {
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> function_table!(@result $($result)?),)+
            $(pub $optional: Option<unsafe extern "C" fn($($optional_parameter),*) -> i32>,)*
        }

        impl $table {
            pub fn get() -> $crate::base::Result<&'static Self> {
                static TABLE: std::sync::OnceLock<$crate::base::Result<$table>> = std::sync::OnceLock::new();
                // SAFETY: the library is NVIDIA's, it stays loaded, and each type is that of its header's declaration.
                let load = || unsafe {
                    if !cudarc::$sys::sys::is_culib_present() {
                        bail!(Unavailable, "{} is missing: the loader cannot find it (see LD_LIBRARY_PATH)", $missing);
                    }
                    let library = cudarc::$sys::sys::culib();
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes()).map_err(|_| {
                            error!(Unavailable, "{} is too old: it lacks {}", $missing, stringify!($name))
                        })?,)+
                        $($optional: library.get(stringify!($optional).as_bytes()).ok().map(|symbol| *symbol),)*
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
