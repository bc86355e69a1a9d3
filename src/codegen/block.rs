//! The one description of a kernel's argument block. `variant_type.rs` declares the C++ struct from it, and
//! `kernel/block.rs` fills the bytes from it.
//!
//! A block is its addresses, in 64-bit words, and then its geometry, in indices of 32 or 64 bits.

use super::{BrickShape, Path, Role, Routine, Stepping, Variant};

#[derive(Clone, Copy, Debug)]
pub enum AddressField {
    /// Where each track starts.
    Bases,
    /// The address of a split reduction's partial results, or of the flag that a launch sets as it ends.
    Mailbox,
    /// The value of the scalar in this slot.
    Scalar(usize),
    /// The address, size, shape and strides of the raw array in this slot.
    Raw(usize),
    /// The address of a checked kernel's fault record.
    Fault,
    /// The address of the stream's record of indices that are out of range.
    IndexFaults,
    ResultCount,
    ElementCount,
    /// The caller's shape, for `_ind`.
    Shape,
}

/// Each skeleton says what it keeps in the fields from `Pieces` on.
#[derive(Clone, Copy, Debug)]
pub enum GeometryField {
    /// Each axis's length, with the magic number that divides by it. Axis 0 is the innermost, called the column.
    Axes,
    Pieces,
    /// Each track's stride along each axis.
    Strides,
    Length,
    Items,
    Edges,
    Share,
    Outputs,
    Splits,
    Finishing,
    /// The struct of `brick_geometry.hpp`.
    Brick,
}

/// A field as C++ declares it.
pub struct Declaration {
    pub text: String,
    pub bytes: usize,
}

impl AddressField {
    pub fn all_of(routine: &Routine) -> Vec<Self> {
        let mut fields = vec![Self::Bases, Self::Mailbox];
        for (number, slot) in routine.slots.iter().enumerate() {
            match slot.role {
                Role::Scalar => fields.push(Self::Scalar(number)),
                Role::Raw { .. } => fields.push(Self::Raw(number)),
                _ => {}
            }
        }
        fields.extend(routine.checked.then_some(Self::Fault));
        fields.extend(routine.reports_faults().then_some(Self::IndexFaults));
        fields.extend(routine.is_reduction().then_some(Self::ResultCount));
        fields.push(Self::ElementCount);
        fields.extend(routine.indices().coordinates.then_some(Self::Shape));
        fields
    }

    #[inline]
    pub fn words(self, routine: &Routine, variant: &Variant) -> usize {
        match self {
            Self::Bases => variant.steppings.len(),
            Self::Scalar(slot) | Self::Raw(slot) => match routine.slots[slot].role {
                Role::Raw { rank, .. } => 2 + 2 * usize::from(rank),
                _ => routine.slots[slot].dtype.bytes().div_ceil(8) as usize,
            },
            // C++ has no empty arrays.
            Self::Shape => usize::from(variant.index_rank).max(1),
            Self::Mailbox | Self::Fault | Self::IndexFaults | Self::ResultCount | Self::ElementCount => 1,
        }
    }

    pub fn declaration(self, routine: &Routine, variant: &Variant) -> Declaration {
        let words = self.words(routine, variant);
        let text = match self {
            Self::Bases => format!("char *base[{words}]"),
            Self::Mailbox => "Word mailbox".to_owned(),
            Self::Scalar(slot) | Self::Raw(slot) => format!("Word slot{slot}[{words}]"),
            Self::Fault => "Word fault_record".to_owned(),
            Self::IndexFaults => "Word index_faults".to_owned(),
            Self::ResultCount => "Word result_count".to_owned(),
            Self::ElementCount => "Word element_count".to_owned(),
            Self::Shape => format!("Word index_shape[{words}]"),
        };
        Declaration { text, bytes: 8 * words }
    }
}

impl GeometryField {
    #[inline]
    pub fn all_of(variant: &Variant) -> &'static [Self] {
        use GeometryField::*;
        const ALL: [GeometryField; 11] =
            [Axes, Pieces, Strides, Length, Items, Edges, Share, Outputs, Splits, Finishing, Brick];
        match variant.path {
            Path::Brick => &ALL,
            _ if variant.reduces() => &ALL[..10],
            _ => &ALL[..7],
        }
    }

    #[inline]
    pub fn index_bytes(variant: &Variant) -> usize {
        if variant.wide { 8 } else { 4 }
    }

    #[inline]
    pub fn bytes(self, variant: &Variant) -> usize {
        let indices = match self {
            Self::Axes => 2 * usize::from(variant.rank),
            Self::Pieces => 4,
            Self::Strides => usize::from(variant.rank) * variant.steppings.len(),
            Self::Brick => {
                let copies = variant.count_of(Stepping::Tiled) * (9 + 5 * usize::from(variant.brick.outer_rank));
                2 * (usize::from(variant.rank) + 1 + variant.steppings.len()) + copies
            }
            _ => 1,
        };
        indices * Self::index_bytes(variant)
    }

    pub fn declaration(self, variant: &Variant) -> Declaration {
        let text = match self {
            Self::Axes => format!("Divisor<Index> axis[{}]", variant.rank),
            Self::Pieces => "Divisor<Index> piece[2]".to_owned(),
            Self::Strides => format!("Index stride[{}][{}]", variant.rank, variant.steppings.len()),
            Self::Brick => {
                let BrickShape { outer_rank, reduced_digits, kept_grid, room_bytes } = variant.brick;
                let (rank, tracks, copies) = (variant.rank, variant.steppings.len(), variant.count_of(Stepping::Tiled));
                let has_halos = variant.steppings.contains(&Stepping::Neighbour);
                format!(
                    "BrickGeometry<Index, {rank}, {tracks}, {copies}, {outer_rank}, {reduced_digits}, {kept_grid}, \
                     {has_halos}, {room_bytes}> brick"
                )
            }
            single => format!("Index {}", format!("{single:?}").to_lowercase()),
        };
        Declaration { text, bytes: self.bytes(variant) }
    }
}
