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
    Brick,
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
    /// It reads the tile of another track, which is a view of the same array a few elements away.
    Neighbour,
}

/// The numbers that `BrickGeometry` of `skeleton/brick_geometry.hpp` is a template over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BrickShape {
    /// The most axes that a tiled track's runs lie along.
    pub outer_rank: u8,
    /// Both are 0 unless it is a reduction.
    pub reduced_digits: u8,
    pub kept_grid: u8,
    pub room_bytes: u16,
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
    /// A tile's columns and rows. For resident rows, the fewest and the most threads that share them.
    pub tile: [u16; 2],
    /// The track whose alignment decides where a row's vectors start.
    pub anchor: Option<u8>,
    /// Four bits for each track of a broadcast reduction, which say what it changes with. For bricks, a bit for
    /// each track that is copied in.
    pub reach: u64,
    pub brick: BrickShape,
    /// One for each track.
    pub steppings: SmallVec<[Stepping; 16]>,
}

impl Path {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Variant {
    #[inline]
    pub fn reduces(&self) -> bool {
        matches!(self.path, Path::Along | Path::Across | Path::Broadcast) || self.brick.reduced_digits > 0
    }

    pub fn count_of(&self, stepping: Stepping) -> usize {
        self.steppings.iter().filter(|&&own| own == stepping).count()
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
