//! How a routine is traversed: all that the generated code knows of shapes, strides and alignment.

use smallvec::SmallVec;

/// Each is a file in `skeleton/`, which describes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Path {
    #[default]
    Flat,
    Rows,
    Interleaved,
    Tile,
    Along,
    Across,
    Callback,
}

/// How an operand moves from one column to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Unit,
    Reversed,
    /// Not at all.
    Splat,
    Strided,
    /// Each element's place is worked out from its index.
    Gather,
    /// Through a tile that turns it.
    Tiled,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    pub path: Path,
    /// 64-bit index arithmetic.
    pub wide: bool,
    /// Inputs may be misaligned, and rows may have edges.
    pub ragged: bool,
    pub rank: u8,
    pub column_rank: u8,
    /// The rank of `_ind`, if the routine asks for coordinates.
    pub index_rank: u8,
    /// Columns that a thread takes together.
    pub vector: u16,
    /// Vectors that a thread loads before it uses the first.
    pub batch: u8,
    /// Columns and rows.
    pub tile: [u16; 2],
    /// The operand whose alignment decides where a row's vectors start.
    pub anchor: Option<u8>,
    /// One for each operand.
    pub access: SmallVec<[Access; 16]>,
}

impl Access {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { rank, vector, .. } = self;
        let (path, index) = (format!("{:?}", self.path).to_lowercase(), if self.wide { 64 } else { 32 });
        let access = self.access.iter().map(|access| access.name()).collect::<Vec<_>>().join(",");
        write!(
            out,
            "path={path} index={index} ragged={} rank={rank} vector={vector} access={access}",
            u8::from(self.ragged)
        )
    }
}
