//! Element types.

use crate::base::Result;
use std::ffi::CStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

macro_rules! dtypes {
    ($($variant:ident = $code:literal, $name:literal;)+) => {
        /// The values are DLPack's encoding: `code | bits << 8 | lanes << 16`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u32)]
        pub enum Dtype {
            $($variant = $code),+
        }

        impl Dtype {
            pub const ALL: &[Dtype] = &[$(Self::$variant),+];

            #[inline]
            pub fn from_code(code: u32) -> Result<Self> {
                match code {
                    $($code => Ok(Self::$variant),)+
                    _ => bail!(Argument, "dtype {code:#x} is unknown; expected a constant such as SPRY_FLOAT32"),
                }
            }

            pub fn c_name(self) -> &'static CStr {
                match self {
                    $(Self::$variant => $name),+
                }
            }
        }
    };
}

dtypes! {
    Bool = 0x10806, c"bool";
    Int4 = 0x10400, c"int4";
    Int8 = 0x10800, c"int8";
    Int16 = 0x11000, c"int16";
    Int32 = 0x12000, c"int32";
    Int64 = 0x14000, c"int64";
    Uint4 = 0x10401, c"uint4";
    Uint8 = 0x10801, c"uint8";
    Uint16 = 0x11001, c"uint16";
    Uint32 = 0x12001, c"uint32";
    Uint64 = 0x14001, c"uint64";
    Float16 = 0x11002, c"float16";
    Bfloat16 = 0x11004, c"bfloat16";
    Float32 = 0x12002, c"float32";
    Float64 = 0x14002, c"float64";
    Complex64 = 0x14005, c"complex64";
    Complex128 = 0x18005, c"complex128";
}

impl Dtype {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.c_name().to_bytes().eq_ignore_ascii_case(name.as_bytes()))
    }

    #[inline]
    pub fn bits(self) -> u64 {
        (self as u64 >> 8) & 0xff
    }

    /// The size in half-bytes, the unit of addresses.
    #[inline]
    pub fn nibbles(self) -> u64 {
        self.bits() / 4
    }

    /// The size of one element on its own.
    #[inline]
    pub fn bytes(self) -> u64 {
        self.bytes_for(1)
    }

    #[inline]
    pub fn bytes_for(self, count: i64) -> u64 {
        (count as u64 * self.nibbles()).div_ceil(2)
    }

    /// Whether two elements share a byte.
    #[inline]
    pub fn is_packed(self) -> bool {
        self.bits() == 4
    }

    pub fn class(self) -> Class {
        match self as u32 & 0xff {
            0 => Class::Signed,
            1 => Class::Unsigned,
            5 => Class::Complex,
            6 => Class::Bool,
            _ => Class::Float,
        }
    }

    /// The unsigned type, or for 16 bytes the complex one, that moves this type's bits unchanged.
    pub fn carrier(self) -> Self {
        Self::from_code(0x10001 | (self.bits() as u32) << 8).unwrap_or(self)
    }
}

impl From<Dtype> for u32 {
    fn from(dtype: Dtype) -> u32 {
        dtype as u32
    }
}

impl std::fmt::Display for Dtype {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.c_name().to_string_lossy())
    }
}
