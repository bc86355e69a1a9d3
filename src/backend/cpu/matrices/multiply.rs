//! A batch of products, in tiles that the workers share.

use crate::backend::{LibraryCall, MatrixProduct, Queue};
use crate::base::{Result, parallel};
use spry_matrix_engines::{MatMut, MatRef, Multiply};
use std::marker::PhantomData;

/// Each tile packs its factors again, so a smaller one would lose more by that than the threads gain.
const TILE_SIDE: usize = 256;
/// A product with few rows has narrower tiles, whose left factor is then small.
const MIN_TILE_WIDTH: usize = 128;
/// With this many, tiles can be twice as high and still keep the threads busy.
const MANY_TILES: usize = 16;
/// So many multiplications are worth waking a thread for.
const WORK_PER_THREAD: usize = 1 << 20;

pub struct Multiplier<T>(MatrixProduct, PhantomData<T>);

impl<T> Multiplier<T> {
    pub fn new(product: MatrixProduct) -> Self {
        Self(product, PhantomData)
    }
}

impl<T: Multiply> LibraryCall for Multiplier<T> {
    unsafe fn run(&self, _: &dyn Queue, addresses: &[u64]) -> Result<()> {
        let MatrixProduct { batch, rows, columns, depth, strides, .. } = self.0;
        let [batch, rows, columns, depth] = [batch, rows, columns, depth].map(|length| length as usize);
        let across = (columns / TILE_SIDE).max(1);
        let across =
            across.max((MANY_TILES / (batch * (rows / TILE_SIDE).max(1)).max(1)).min(columns / MIN_TILE_WIDTH));
        let down =
            if rows / TILE_SIDE * across * batch >= MANY_TILES { rows / (2 * TILE_SIDE) } else { rows / TILE_SIDE };
        let down = down.max(1);
        let [height, width] =
            [(rows, down), (columns, across)].map(|(length, tiles)| length.div_ceil(tiles).next_multiple_of(16));
        let (down, across) = (rows.div_ceil(height), columns.div_ceil(width));
        let multiply_tile = |tile: usize| {
            let (matrix, top, left) = (tile / (down * across), tile / across % down * height, tile % across * width);
            let (height, width) = (height.min(rows - top), width.min(columns - left));
            let factor = |number: usize, [row, column]: [usize; 2], [rows, columns]: [usize; 2]| {
                let [matrix_step, row_step, column_step] = strides[number].map(|stride| stride as isize);
                let offset = matrix as isize * matrix_step + row as isize * row_step + column as isize * column_step;
                // SAFETY: the block lies within the factor, which the caller promises is valid.
                unsafe {
                    MatRef::from_raw_parts(
                        (addresses[number] as *const T).offset(offset),
                        rows,
                        columns,
                        row_step,
                        column_step,
                    )
                }
            };
            // SAFETY: the tile lies within the products, and no other tile has any of its elements.
            let product = unsafe {
                let corner = (addresses[2] as *mut T).add((matrix * rows + top) * columns + left);
                MatMut::from_raw_parts_mut(corner, height, width, columns as isize, 1)
            };
            T::multiply(product, factor(0, [top, 0], [height, depth]), factor(1, [0, left], [depth, width]));
        };
        let work = (batch * rows * columns).saturating_mul(depth);
        parallel::for_each(batch * down * across, (work / WORK_PER_THREAD).max(1), |tiles| {
            tiles.for_each(multiply_tile)
        });
        Ok(())
    }
}
