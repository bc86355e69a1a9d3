//! A batch of factorisations, a matrix for each thread at a time. As in NumPy, all of them are done in double
//! precision.

use crate::backend::{Decomposition, Factorisation, LibraryCall, Queue};
use crate::base::{Result, parallel};
use spry_matrix_engines::{Factorise, Failure, MatMut, Outcome, c32, c64};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// So many multiplications are worth waking a thread for.
const WORK_PER_THREAD: usize = 1 << 16;

/// A number as it is stored.
pub trait Stored: Copy + Send + Sync + 'static {
    type Precise: Factorise + From<f64>;
    type Real: Copy;

    fn widen(self) -> Self::Precise;
    fn narrow(precise: Self::Precise) -> Self;
    fn narrow_real(precise: Self::Precise) -> Self::Real;
}

macro_rules! stored {
    ($stored:ty: $precise:ty, $real:ty, |$x:ident| $widen:expr, $narrow:expr, $narrow_real:expr) => {
        impl Stored for $stored {
            type Precise = $precise;
            type Real = $real;

            fn widen(self) -> $precise {
                let $x = self;
                $widen
            }

            fn narrow($x: $precise) -> Self {
                $narrow
            }

            fn narrow_real($x: $precise) -> $real {
                $narrow_real
            }
        }
    };
}

stored!(f32: f64, f32, |x| x.into(), x as f32, x as f32);
stored!(f64: f64, f64, |x| x, x, x);
stored!(c32: c64, f32, |z| c64::new(z.re.into(), z.im.into()), c32::new(z.re as f32, z.im as f32), z.re as f32);
stored!(c64: c64, f64, |z| z, z, z.re);

pub struct Factoriser<T>(Factorisation, PhantomData<T>);

/// One matrix's share of a call's operands.
#[derive(Clone, Copy)]
struct Share<'a> {
    addresses: &'a [u64],
    matrix: usize,
}

/// A matrix in double precision, by columns.
struct Precise<T: Stored> {
    elements: Vec<T::Precise>,
    shape: [usize; 2],
}

impl Share<'_> {
    /// # Safety
    /// The operand has `count` elements of this type for each matrix, and nothing else refers to those of this one.
    #[allow(clippy::mut_from_ref)]
    unsafe fn of<E>(&self, operand: usize, count: usize) -> &mut [E] {
        if count == 0 {
            return &mut [];
        }
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut((self.addresses[operand] as *mut E).add(self.matrix * count), count) }
    }
}

impl<T: Stored> Precise<T> {
    fn new(shape: [usize; 2], element: impl FnMut(usize) -> T::Precise) -> std::result::Result<Self, Failure> {
        let mut elements = Vec::new();
        elements.try_reserve_exact(shape[0] * shape[1]).map_err(|_| Failure::OutOfMemory)?;
        elements.extend((0..shape[0] * shape[1]).map(element));
        Ok(Self { elements, shape })
    }

    fn identity([rows, columns]: [usize; 2]) -> std::result::Result<Self, Failure> {
        Self::new([rows, columns], |at| f64::from(at % rows == at / rows).into())
    }

    fn view(&mut self) -> MatMut<'_, T::Precise> {
        MatMut::from_column_major_slice_mut(&mut self.elements, self.shape[0], self.shape[1])
    }

    fn store<E>(&self, to: &mut [E], narrow: fn(T::Precise) -> E) {
        to.iter_mut().zip(&self.elements).for_each(|(to, &from)| *to = narrow(from));
    }
}

/// From the row that stands in each place to the exchanges that put it there.
fn write_exchanges(order: &[u32], exchanges: &mut [i32]) {
    let (mut row_at, mut place_of): (Vec<_>, Vec<_>) = (0..order.len()).map(|row| (row, row)).unzip();
    for (place, &row) in order.iter().enumerate() {
        let from = place_of[row as usize];
        exchanges[place] = from as i32 + 1;
        row_at.swap(place, from);
        place_of[row_at[from]] = from;
    }
}

impl<T: Stored> Factoriser<T> {
    pub fn new(factorisation: Factorisation) -> Self {
        Self(factorisation, PhantomData)
    }

    /// # Safety
    /// The addresses are as the decomposition says, and no other thread has this share.
    unsafe fn factorise(&self, share: Share) -> Outcome {
        let [rows, columns] = [self.0.rows, self.0.columns].map(|length| length as usize);
        // SAFETY: the caller's promise. Each operand is taken once, with the type and the size that it has.
        unsafe {
            let stored = share.of::<T>(0, rows * columns);
            let mut a = Precise::<T>::new([rows, columns], |at| stored[at].widen())?;
            match self.0.decomposition {
                Decomposition::Lu { sides } => {
                    let (stored_sides, mut order) = (share.of::<T>(2, rows * sides as usize), vec![0; rows]);
                    let mut b = Precise::<T>::new([rows, sides as usize], |at| stored_sides[at].widen())?;
                    T::Precise::lu(a.view(), &mut order, b.view())?;
                    write_exchanges(&order, share.of(1, rows));
                    b.store(stored_sides, T::narrow);
                }
                Decomposition::Cholesky => T::Precise::cholesky(a.view())?,
                Decomposition::Qr { kept } => {
                    let mut q = Precise::<T>::identity([rows, kept as usize])?;
                    T::Precise::qr(a.view(), q.view())?;
                    q.store(share.of(1, q.elements.len()), T::narrow);
                }
                Decomposition::Eigh { vectors } => {
                    let mut values = Precise::<T>::identity([rows, 1])?;
                    let mut found = Precise::<T>::identity([rows, if vectors { rows } else { 0 }])?;
                    T::Precise::eigh(a.view().as_ref(), &mut values.elements, vectors.then(|| found.view()))?;
                    values.store(share.of(2, rows), T::narrow_real);
                    a = found;
                }
                Decomposition::Svd { kept } => {
                    let (mut values, mut u) =
                        (Precise::<T>::identity([columns, 1])?, Precise::<T>::identity([rows, kept as usize])?);
                    let mut v = Precise::<T>::identity([columns, columns.min(kept as usize)])?;
                    T::Precise::svd(a.view().as_ref(), &mut values.elements, (kept > 0).then(|| [u.view(), v.view()]))?;
                    values.store(share.of(2, columns), T::narrow_real);
                    u.store(share.of(3, u.elements.len()), T::narrow);
                    v.store(share.of(4, v.elements.len()), T::narrow);
                }
            }
            a.store(stored, T::narrow);
        }
        Ok(())
    }
}

impl<T: Stored> LibraryCall for Factoriser<T> {
    unsafe fn run(&self, _: &dyn Queue, addresses: &[u64]) -> Result<()> {
        let Factorisation { decomposition, batch, rows, columns, .. } = self.0;
        let (has_status, lacks_memory) =
            (!matches!(decomposition, Decomposition::Lu { .. } | Decomposition::Qr { .. }), AtomicBool::new(false));
        let work = (batch * rows * columns).saturating_mul(rows.min(columns)) as usize;
        parallel::for_each(batch as usize, (work / WORK_PER_THREAD).max(1), |matrices| {
            for share in matrices.map(|matrix| Share { addresses, matrix }) {
                // SAFETY: the caller promises the addresses, and each matrix goes to one thread.
                unsafe {
                    let outcome = self.factorise(share);
                    lacks_memory.fetch_or(matches!(outcome, Err(Failure::OutOfMemory)), Relaxed);
                    if has_status {
                        share.of::<i32>(1, 1)[0] = outcome.is_err().into();
                    }
                }
            }
        });
        if lacks_memory.into_inner() {
            bail!(OutOfMemory, "there is no memory for a copy of a matrix of {rows} by {columns}");
        }
        Ok(())
    }
}
