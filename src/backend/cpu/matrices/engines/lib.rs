//! faer's products and factorisations, each on one thread. Its code is generic and slow to compile; in a crate of its
//! own it is compiled once and not at every change.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::{evd, householder, matmul, svd};
use faer::traits::ComplexField;
use faer::{Accum, Conj, Par};

pub use faer::{MatMut, MatRef, c32, c64};

pub enum Failure {
    OutOfMemory,
    /// The matrix is not positive definite, or an iteration did not converge.
    Breakdown,
}

pub type Outcome = Result<(), Failure>;

pub trait Multiply: Copy + Send + Sync + 'static {
    fn multiply(product: MatMut<Self>, left: MatRef<Self>, right: MatRef<Self>);
}

/// Each method overwrites `a` as LAPACK's routine for the job does.
pub trait Factorise: Copy + Default + 'static {
    /// `order` gets the row of `a` that each row of the factors stands for. `b` is replaced by the solution.
    fn lu(a: MatMut<Self>, order: &mut [u32], b: MatMut<Self>) -> Outcome;
    fn cholesky(a: MatMut<Self>) -> Outcome;
    /// `q` holds the first columns of the identity at first.
    fn qr(a: MatMut<Self>, q: MatMut<Self>) -> Outcome;
    fn eigh(a: MatRef<Self>, values: &mut [Self], vectors: Option<MatMut<Self>>) -> Outcome;
    fn svd(a: MatRef<Self>, values: &mut [Self], vectors: Option<[MatMut<Self>; 2]>) -> Outcome;
}

macro_rules! multiply_in {
    ($($number:ty: $one:expr),+) => {$(
        impl Multiply for $number {
            #[inline(never)]
            fn multiply(product: MatMut<Self>, left: MatRef<Self>, right: MatRef<Self>) {
                matmul::matmul(product, Accum::Replace, left, right, $one, Par::Seq);
            }
        }
    )+};
}

macro_rules! factorise_in {
    ($($number:ty),+) => {$(
        impl Factorise for $number {
            #[inline(never)]
            fn lu(a: MatMut<Self>, order: &mut [u32], b: MatMut<Self>) -> Outcome {
                lu_and_solve(a, order, b)
            }

            #[inline(never)]
            fn cholesky(a: MatMut<Self>) -> Outcome {
                cholesky(a)
            }

            #[inline(never)]
            fn qr(a: MatMut<Self>, q: MatMut<Self>) -> Outcome {
                householder_qr(a, q)
            }

            #[inline(never)]
            fn eigh(a: MatRef<Self>, values: &mut [Self], vectors: Option<MatMut<Self>>) -> Outcome {
                eigh(a, values, vectors)
            }

            #[inline(never)]
            fn svd(a: MatRef<Self>, values: &mut [Self], vectors: Option<[MatMut<Self>; 2]>) -> Outcome {
                singular_values(a, values, vectors)
            }
        }
    )+};
}

multiply_in!(f32: 1.0, f64: 1.0, c32: c32::ONE, c64: c64::ONE);
factorise_in!(f64, c64);

fn scratch(needs: &[StackReq]) -> Result<MemBuffer, Failure> {
    MemBuffer::try_new(StackReq::any_of(needs)).map_err(|_| Failure::OutOfMemory)
}

fn lu_and_solve<T: ComplexField>(mut a: MatMut<T>, order: &mut [u32], b: MatMut<T>) -> Outcome {
    let (n, mut inverse) = (a.nrows(), vec![0; a.nrows()]);
    let mut memory = scratch(&[
        lu::factor::lu_in_place_scratch::<u32, T>(n, n, Par::Seq, Default::default()),
        lu::solve::solve_in_place_scratch::<u32, T>(n, b.ncols(), Par::Seq),
    ])?;
    let stack = MemStack::new(&mut memory);
    let (_, rows) = lu::factor::lu_in_place(a.as_mut(), order, &mut inverse, Par::Seq, stack, Default::default());
    lu::solve::solve_in_place_with_conj(a.as_ref(), a.as_ref(), rows, Conj::No, b, Par::Seq, stack);
    Ok(())
}

fn cholesky<T: ComplexField>(a: MatMut<T>) -> Outcome {
    let mut memory = scratch(&[llt::cholesky_in_place_scratch::<T>(a.nrows(), Par::Seq, Default::default())])?;
    let outcome =
        llt::cholesky_in_place(a, Default::default(), Par::Seq, MemStack::new(&mut memory), Default::default());
    outcome.map(drop).map_err(|_| Failure::Breakdown)
}

fn householder_qr<T: ComplexField>(mut a: MatMut<T>, q: MatMut<T>) -> Outcome {
    let (rows, columns) = a.shape();
    let (block, reflectors) = (qr::recommended_block_size::<T>(rows, columns), rows.min(columns));
    let mut memory = scratch(&[
        qr::qr_in_place_scratch::<T>(rows, columns, block, Par::Seq, Default::default()),
        householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<T>(rows, block, q.ncols()),
    ])?;
    let (stack, mut factors) = (MemStack::new(&mut memory), faer::Mat::zeros(block, reflectors));
    qr::qr_in_place(a.as_mut(), factors.as_mut(), Par::Seq, stack, Default::default());
    householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
        a.as_ref().subcols(0, reflectors),
        factors.as_ref(),
        Conj::No,
        q,
        Par::Seq,
        stack,
    );
    Ok(())
}

fn eigh<T: ComplexField>(a: MatRef<T>, values: &mut [T], vectors: Option<MatMut<T>>) -> Outcome {
    let wanted = if vectors.is_some() { evd::ComputeEigenvectors::Yes } else { evd::ComputeEigenvectors::No };
    let mut memory = scratch(&[evd::self_adjoint_evd_scratch::<T>(a.nrows(), wanted, Par::Seq, Default::default())])?;
    let (values, stack) = (DiagMut::from_slice_mut(values), MemStack::new(&mut memory));
    evd::self_adjoint_evd(a, values, vectors, Par::Seq, stack, Default::default()).map_err(|_| Failure::Breakdown)
}

fn singular_values<T: ComplexField>(a: MatRef<T>, values: &mut [T], vectors: Option<[MatMut<T>; 2]>) -> Outcome {
    let (u, v) = vectors.map(|[u, v]| (u, v)).unzip();
    let wanted = match &u {
        Some(u) if u.ncols() == a.nrows() => svd::ComputeSvdVectors::Full,
        Some(_) => svd::ComputeSvdVectors::Thin,
        None => svd::ComputeSvdVectors::No,
    };
    let mut memory =
        scratch(&[svd::svd_scratch::<T>(a.nrows(), a.ncols(), wanted, wanted, Par::Seq, Default::default())])?;
    let (values, stack) = (DiagMut::from_slice_mut(values), MemStack::new(&mut memory));
    svd::svd(a, values, u, v, Par::Seq, stack, Default::default()).map_err(|_| Failure::Breakdown)
}
