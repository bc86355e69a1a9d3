//! The one error type, which crosses the C boundary as `spry_error`.

use std::fmt;

/// The values are the `SPRY_ERROR_*` constants, but for the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Argument = 1,
    Handle = 2,
    Compile = 3,
    OutOfMemory = 4,
    Unavailable = 5,
    Unsupported = 6,
    KernelFault = 7,
    Device = 8,
    DeviceLost = 9,
    Internal = 10,
    /// Compiled code was refused by the loader. A caller sees it as `Compile`.
    Load,
}

impl Code {
    /// An unknown constant counts as `Argument`.
    pub fn of_constant(constant: i32) -> Self {
        use Code::*;
        let all = [Handle, Compile, OutOfMemory, Unavailable, Unsupported, KernelFault, Device, DeviceLost, Internal];
        all.into_iter().find(|code| code.constant() == constant).unwrap_or(Argument)
    }

    pub fn constant(self) -> i32 {
        (if self == Self::Load { Self::Compile } else { self }) as i32
    }
}

/// The error is boxed, so that a successful `Result` is a register or two.
#[derive(Clone, Debug)]
pub struct Error(Box<(Code, String)>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(code: Code, message: fmt::Arguments) -> Self {
        Self(Box::new((code, message.to_string())))
    }

    pub fn code(&self) -> Code {
        self.0.0
    }

    /// Says where the error arose, in front of its message.
    #[cold]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.1 = format!("{place}: {}", self.0.1);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.1)
    }
}

macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::base::Error::new($crate::base::Code::$code, format_args!($($message)+))
    };
}

macro_rules! bail {
    ($($error:tt)+) => {
        return Err(error!($($error)+))
    };
}

/// Refuses an argument unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            bail!(Argument, $($message)+);
        }
    };
}
