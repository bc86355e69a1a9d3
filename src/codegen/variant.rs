//! How a routine is traversed: all that the generated code knows of shapes, strides and alignment.

use smallvec::SmallVec;

/// The files in `skeleton/` describe each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Path {
    #[default]
    Flat,
    Rows,
    Interleaved,
    Tile,
    Along,
    Across,
    Broadcast,
    /// One element at a time, at an index that a transform gives.
    Port,
    /// The elements that a primitive picks.
    Side,
}

/// How a track moves from one column to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stepping {
    Unit,
    Reversed,
    /// It does not move at all.
    Splat,
    Strided,
    /// Each element's place is worked out from its index.
    Gather,
    /// It passes through a tile that turns it.
    Tiled,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub path: Path,
    /// Whether index arithmetic has 64 bits.
    pub wide: bool,
    /// Whether inputs may be misaligned, and rows may have edges.
    pub ragged: bool,
    pub rank: u8,
    pub column_rank: u8,
    /// The rank of `_ind`, if the routine asks for coordinates.
    pub index_rank: u8,
    /// The threads in a block, a power of two.
    pub threads: u16,
    /// The columns that a thread takes together.
    pub vector: u16,
    /// The vectors that a thread loads before it uses the first.
    pub batch: u8,
    /// A tile's columns and rows.
    pub tile: [u16; 2],
    /// The track whose alignment decides where a row's vectors start.
    pub anchor: Option<u8>,
    /// Four bits for each track of a broadcast reduction, which say what it changes with.
    pub reach: u64,
    /// One for each track.
    pub steppings: SmallVec<[Stepping; 16]>,
}

impl Path {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn reduces(self) -> bool {
        matches!(self, Self::Along | Self::Across | Self::Broadcast)
    }
}

impl Stepping {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { rank, vector, .. } = self;
        let (path, index, ragged) = (self.path.name(), if self.wide { 64 } else { 32 }, u8::from(self.ragged));
        let steppings = self.steppings.iter().map(|stepping| stepping.name()).collect::<Vec<_>>().join(",");
        write!(out, "path={path} index={index} ragged={ragged} rank={rank} vector={vector} access={steppings}")
    }
}
