//! Factorisations through cuSOLVER: a whole batch at once where it or cuBLAS can, and otherwise one matrix at a time.

use super::context::Context;
use super::driver::Handle;
use super::toolkit::Component;
use super::{cublas, exit};
use crate::backend::{Decomposition, Factorisation, LibraryCall, MatrixLibrary, MatrixProduct, PlannedCall, Queue};
use crate::base::{Code, Result};
use crate::layout::{Class, Dtype};
use std::ops::Range;
use std::sync::Arc;

/// Above this order, one matrix at a time is quicker than a batch of them.
const MAX_BATCHED_ORDER: i64 = 512;
/// A call takes at most this many matrices, which bounds its grid and its work area.
const MAX_MATRICES_PER_CALL: i64 = 16_384;
const MAX_ELEMENTS_PER_CALL: i64 = 1 << 26;
const LOWER: u32 = 0;
const AS_IT_IS: u32 = 0;

static COMPONENT: Component =
    Component { name: "cusolver", lag: 1, wheel: "nvidia-cusolver", setting: &crate::base::settings::CUDA_CUSOLVER };

function_table! {
    Cusolver from COMPONENT.open(), "the cuSOLVER library libcusolver.so";
    required {
        fn cusolverDnCreate(*mut Handle);
        fn cusolverDnSetStream(Handle, Handle);
        fn cusolverDnCreateParams(*mut Handle);
        fn cusolverDnCreateGesvdjInfo(*mut Handle);
    }
    optional {
        fn cusolverDnXsyevBatched_bufferSize(
            Handle, Handle, u32, u32, i64, u32, u64, i64, u32, u64, u32, *mut usize, *mut usize, i64
        );
        fn cusolverDnXsyevBatched(
            Handle, Handle, u32, u32, i64, u32, u64, i64, u32, u64, u32, u64, usize, *mut u8, usize, u64, i64
        );
    }
    typed {
        fn getrf_size = ["cusolverDn?getrf_bufferSize"](Handle, i32, i32, u64, i32, *mut i32);
        fn getrf = ["cusolverDn?getrf"](Handle, i32, i32, u64, i32, u64, u64, u64);
        fn getrs = ["cusolverDn?getrs"](Handle, u32, i32, i32, u64, i32, u64, u64, i32, u64);
        fn potrf_size = ["cusolverDn?potrf_bufferSize"](Handle, u32, i32, u64, i32, *mut i32);
        fn potrf = ["cusolverDn?potrf"](Handle, u32, i32, u64, i32, u64, i32, u64);
        fn potrf_batched = ["cusolverDn?potrfBatched"](Handle, u32, i32, u64, i32, u64, i32);
        fn geqrf_size = ["cusolverDn?geqrf_bufferSize"](Handle, i32, i32, u64, i32, *mut i32);
        fn geqrf = ["cusolverDn?geqrf"](Handle, i32, i32, u64, i32, u64, u64, i32, u64);
        fn orgqr_size = ["cusolverDn?orgqr_bufferSize", "cusolverDn?ungqr_bufferSize"](
            Handle, i32, i32, i32, u64, i32, u64, *mut i32
        );
        fn orgqr = ["cusolverDn?orgqr", "cusolverDn?ungqr"](Handle, i32, i32, i32, u64, i32, u64, u64, i32, u64);
        fn syevd_size = ["cusolverDn?syevd_bufferSize", "cusolverDn?heevd_bufferSize"](
            Handle, u32, u32, i32, u64, i32, u64, *mut i32
        );
        fn syevd = ["cusolverDn?syevd", "cusolverDn?heevd"](Handle, u32, u32, i32, u64, i32, u64, u64, i32, u64);
        fn gesvdj_size = ["cusolverDn?gesvdj_bufferSize"](
            Handle, u32, i32, i32, i32, u64, i32, u64, u64, i32, u64, i32, *mut i32, Handle
        );
        fn gesvdj = ["cusolverDn?gesvdj"](
            Handle, u32, i32, i32, i32, u64, i32, u64, u64, i32, u64, i32, u64, i32, u64, Handle
        );
        fn gesvdj_batched_size = ["cusolverDn?gesvdjBatched_bufferSize"](
            Handle, u32, i32, i32, u64, i32, u64, u64, i32, u64, i32, *mut i32, Handle, i32
        );
        fn gesvdj_batched = ["cusolverDn?gesvdjBatched"](
            Handle, u32, i32, i32, u64, i32, u64, u64, i32, u64, i32, u64, i32, u64, Handle, i32
        );
    }
}

impl MatrixLibrary for Context {
    fn plan_product(&'static self, product: &MatrixProduct) -> Result<PlannedCall> {
        cublas::plan_product(self, product)
    }

    fn plan_factorisation(&'static self, factorisation: &Factorisation) -> Result<PlannedCall> {
        let mut factoriser = Factoriser::new(self, factorisation)?;
        if factoriser.goes_to_cublas() {
            cublas::start(self)?;
            // Without a work area, its solve of larger systems never returns.
            factoriser.work_bytes = cublas::WORK_BYTES[usize::from(factorisation.rows > 128)];
        } else {
            factoriser.size_work_areas()?;
        }
        Ok(PlannedCall { work_bytes: factoriser.own_bytes() + factoriser.work_bytes, call: Arc::new(factoriser) })
    }
}

/// Makes calls with a session of the library that no other stream's work is using. It is then kept for the next.
fn with_session(
    context: &'static Context,
    queue: Option<&dyn Queue>,
    calls: impl FnOnce(&Cusolver, [Handle; 3]) -> Result<()>,
) -> Result<()> {
    static EXIT_HANDLERS: exit::Handlers = exit::Handlers::new();
    let library = Cusolver::get()?;
    EXIT_HANDLERS.before(|| {
        let (_entered, _no_capture) = (context.enter_beside_capture()?, context.capture_lock.read());
        let mut idle = context.cusolver.lock();
        let found = idle.iter().position(|session| match (&session.last_use, queue) {
            (Some((stream, fence)), Some(queue)) => *stream == queue.native() || fence.is_reached().unwrap_or(false),
            _ => true,
        });
        let mut session = found.map(|found| idle.swap_remove(found)).unwrap_or_default();
        drop(idle);
        let creators = [library.cusolverDnCreate, library.cusolverDnCreateParams, library.cusolverDnCreateGesvdjInfo];
        let outcome = (|| {
            for (handle, create) in session.handles.iter_mut().zip(creators).filter(|(handle, _)| **handle == 0) {
                // SAFETY: the context is current, and the pointer is to the handle's place.
                check(context, unsafe { create(handle) }, "cusolverDnCreate")?;
            }
            let Some(queue) = queue else { return calls(library, session.handles) };
            // SAFETY: the session is ours alone, and the queue is live.
            let status = unsafe { (library.cusolverDnSetStream)(session.handles[0], queue.native()) };
            check(context, status, "cusolverDnSetStream")?;
            let outcome = calls(library, session.handles);
            session.last_use = Some((queue.native(), queue.record(false)?));
            outcome
        })();
        context.cusolver.lock().push(session);
        outcome
    })
}

struct Factoriser {
    context: &'static Context,
    problem: Factorisation,
    /// The dtype's place among a typed function's forms.
    form: usize,
    /// How many matrices one call of the library takes. More than 1 means its batched function.
    per_call: i64,
    /// The sizes of the library's work areas, on the device and on the host.
    work_bytes: u64,
    host_bytes: usize,
}

impl Factoriser {
    fn new(context: &'static Context, problem: &Factorisation) -> Result<Self> {
        let Factorisation { decomposition, dtype, batch, rows, columns } = *problem;
        let (widest, is_small) = match decomposition {
            Decomposition::Lu { sides } => (sides, rows <= MAX_BATCHED_ORDER),
            Decomposition::Cholesky => (0, rows <= MAX_BATCHED_ORDER),
            Decomposition::Qr { kept } => (kept, false),
            Decomposition::Eigh { .. } => {
                (0, rows <= MAX_BATCHED_ORDER && Cusolver::get()?.cusolverDnXsyevBatched.is_some())
            }
            Decomposition::Svd { kept } => (kept, rows <= Decomposition::MAX_BATCHED_SVD_ROWS && kept == rows),
        };
        if rows * columns.max(widest) > i32::MAX.into() {
            bail!(Unsupported, "a matrix of {rows} by {} has more elements than cuSOLVER takes", columns.max(widest));
        }
        let per_call =
            if is_small { batch.min(MAX_MATRICES_PER_CALL).min(MAX_ELEMENTS_PER_CALL / (rows * columns)) } else { 1 };
        let form =
            [Dtype::Float32, Dtype::Float64, Dtype::Complex64].iter().position(|&known| known == dtype).unwrap_or(3);
        Ok(Self { context, problem: *problem, form, per_call, work_bytes: 0, host_bytes: 0 })
    }

    fn goes_to_cublas(&self) -> bool {
        self.per_call > 1 && matches!(self.problem.decomposition, Decomposition::Lu { .. })
    }

    /// The work area begins with room for what no operand holds: the statuses, or one and a QR's scalar factors, or the
    /// singular vectors, which the library writes even where they are not asked for.
    fn own_bytes(&self) -> u64 {
        let Factorisation { decomposition, dtype, batch, rows, columns } = self.problem;
        let bytes = match decomposition {
            Decomposition::Svd { kept: 0 } => dtype.bytes_for((rows + columns) * columns),
            _ => 16 * batch.max(columns + 1) as u64,
        };
        bytes.next_multiple_of(256)
    }

    /// The data types of the matrices and of their eigenvalues.
    fn data_types(&self) -> [u32; 2] {
        [self.problem.dtype, [Dtype::Float32, Dtype::Float64][self.form % 2]].map(cublas::data_type)
    }

    fn size_work_areas(&mut self) -> Result<()> {
        let (form, [m, n, count]) =
            (self.form, [self.problem.rows, self.problem.columns, self.per_call].map(|length| length as i32));
        let (mut elements, mut more_elements, mut bytes, mut host_bytes) = (0, 0, 0, 0);
        with_session(self.context, None, |library, [handle, options, jacobi]| {
            let [stored, real] = self.data_types();
            // SAFETY: these calls only compute sizes, and write them to locals.
            let status = unsafe {
                match (self.problem.decomposition, library.cusolverDnXsyevBatched_bufferSize) {
                    (Decomposition::Lu { .. }, _) => library.getrf_size[form](handle, m, n, 0, m, &mut elements),
                    (Decomposition::Cholesky, _) => library.potrf_size[form](handle, LOWER, m, 0, m, &mut elements),
                    (Decomposition::Qr { kept }, _) => library.geqrf_size[form](handle, m, n, 0, m, &mut elements)
                        .max(library.orgqr_size[form](handle, m, kept as i32, m.min(n), 0, m, 0, &mut more_elements)),
                    (Decomposition::Eigh { vectors }, Some(size)) if count > 1 => {
                        let (order, count) = (m.into(), count.into());
                        size(
                            handle,
                            options,
                            vectors.into(),
                            LOWER,
                            order,
                            stored,
                            0,
                            order,
                            real,
                            0,
                            stored,
                            &mut bytes,
                            &mut host_bytes,
                            count,
                        )
                    }
                    (Decomposition::Eigh { vectors }, _) => {
                        library.syevd_size[form](handle, vectors.into(), LOWER, m, 0, m, 0, &mut elements)
                    }
                    (Decomposition::Svd { .. }, _) if count > 1 => library.gesvdj_batched_size[form](
                        handle,
                        1,
                        m,
                        n,
                        0,
                        m,
                        0,
                        0,
                        m,
                        0,
                        n,
                        &mut elements,
                        jacobi,
                        count,
                    ),
                    (Decomposition::Svd { kept }, _) => {
                        let (vectors, is_thin) = ((kept > 0).into(), (kept < m.into()).into());
                        library.gesvdj_size[form](
                            handle,
                            vectors,
                            is_thin,
                            m,
                            n,
                            0,
                            m,
                            0,
                            0,
                            m,
                            0,
                            n,
                            &mut elements,
                            jacobi,
                        )
                    }
                }
            };
            check(self.context, status, "sizing the work area")
        })?;
        self.work_bytes = self.problem.dtype.bytes_for(elements.max(more_elements).into()).max(bytes as u64);
        self.host_bytes = host_bytes;
        Ok(())
    }

    fn calls(&self) -> impl Iterator<Item = Range<i64>> {
        (0..self.problem.batch)
            .step_by(self.per_call as usize)
            .map(|first| first..self.problem.batch.min(first + self.per_call))
    }

    /// # Safety
    /// As for `run`.
    unsafe fn solve_in_cublas(&self, queue: &dyn Queue, addresses: &[u64], sides: i32) -> Result<()> {
        let &[_, pivots, _, matrix_table, side_table, statuses] = addresses else {
            bail!(Internal, "an LU takes six addresses")
        };
        let n = self.problem.rows as i32;
        // SAFETY: the caller's promises, and each call keeps to its matrices' share of the operands.
        unsafe {
            cublas::with_handle(
                self.context,
                queue,
                (statuses + self.own_bytes(), self.work_bytes),
                |library, handle| {
                    for matrices in self.calls() {
                        let (first, count, mut status) =
                            (matrices.start as u64, (matrices.end - matrices.start) as i32, 0);
                        let (a, b, pivots) =
                            (matrix_table + 8 * first, side_table + 8 * first, pivots + 4 * first * n as u64);
                        cublas::check(
                            self.context,
                            library.getrf_batched[self.form](handle, n, a, n, pivots, statuses, count),
                            "getrfBatched",
                        )?;
                        if sides > 0 {
                            let solved = library.getrs_batched[self.form](
                                handle,
                                AS_IT_IS,
                                n,
                                sides,
                                a,
                                n,
                                pivots,
                                b,
                                n,
                                &mut status,
                                count,
                            );
                            cublas::check(self.context, solved, "getrsBatched")?;
                        }
                    }
                    Ok(())
                },
            )
        }
    }

    /// Makes one call's worth of the library's calls.
    ///
    /// # Safety
    /// As for `run`, and the session is set to the queue.
    unsafe fn factorise(
        &self,
        library: &Cusolver,
        session: [Handle; 3],
        stream: Handle,
        addresses: &[u64],
        matrices: Range<i64>,
    ) -> Result<()> {
        let (Factorisation { dtype, rows, columns, .. }, [handle, options, jacobi], form) =
            (self.problem, session, self.form);
        let [m, n, count] = [rows, columns, matrices.end - matrices.start].map(|length| length as i32);
        let (bytes, real_bytes) = (dtype.bytes(), dtype.bytes() >> u32::from(dtype.class() == Class::Complex));
        let at = |operand: usize, each: i64, bytes: u64| addresses[operand] + (matrices.start * each) as u64 * bytes;
        let (a, own, is_batched) = (at(0, rows * columns, bytes), addresses[addresses.len() - 1], self.per_call > 1);
        let (work, size) = (own + self.own_bytes(), (self.work_bytes / bytes) as i32);
        let check = |status: i32, call: &str| check(self.context, status, call);
        // SAFETY: the caller's promises, and each call keeps to its matrices' share of the operands.
        unsafe {
            match (self.problem.decomposition, library.cusolverDnXsyevBatched) {
                (Decomposition::Lu { sides }, _) => {
                    let (pivots, b) = (at(1, rows, 4), at(2, rows * sides, bytes));
                    check(library.getrf[form](handle, m, n, a, m, work, pivots, own), "getrf")?;
                    if sides == 0 {
                        return Ok(());
                    }
                    check(library.getrs[form](handle, AS_IT_IS, m, sides as i32, a, m, pivots, b, m, own), "getrs")
                }
                (Decomposition::Cholesky, _) if is_batched => check(
                    library.potrf_batched[form](handle, LOWER, m, at(2, 1, 8), m, at(1, 1, 4), count),
                    "potrfBatched",
                ),
                (Decomposition::Cholesky, _) => {
                    check(library.potrf[form](handle, LOWER, m, a, m, work, size, at(1, 1, 4)), "potrf")
                }
                (Decomposition::Qr { kept }, _) => {
                    let (q, factors) = (at(1, rows * kept, bytes), own + 16);
                    check(library.geqrf[form](handle, m, n, a, m, factors, work, size, own), "geqrf")?;
                    cu!(self.context, cuMemcpyAsync(q, a, dtype.bytes_for(rows * rows.min(columns)) as usize, stream))?;
                    check(
                        library.orgqr[form](handle, m, kept as i32, m.min(n), q, m, factors, work, size, own),
                        "orgqr",
                    )
                }
                (Decomposition::Eigh { vectors }, Some(solve)) if is_batched => {
                    let ([stored, real], values, mut host) =
                        (self.data_types(), at(2, rows, real_bytes), vec![0; self.host_bytes]);
                    #[rustfmt::skip]
                    let status = solve(
                        handle, options, vectors.into(), LOWER, rows, stored, a, rows, real, values, stored,
                        work, self.work_bytes as usize, host.as_mut_ptr(), host.len(), at(1, 1, 4), count.into(),
                    );
                    check(status, "syevBatched")?;
                    // The host's work area must outlast the work.
                    if host.is_empty() { Ok(()) } else { cu!(self.context, cuStreamSynchronize(stream)) }
                }
                (Decomposition::Eigh { vectors }, _) => {
                    let values = at(2, rows, real_bytes);
                    check(
                        library.syevd[form](handle, vectors.into(), LOWER, m, a, m, values, work, size, at(1, 1, 4)),
                        "syevd",
                    )
                }
                (Decomposition::Svd { kept }, _) => {
                    let (status, s) = (at(1, 1, 4), at(2, columns, real_bytes));
                    let [u, v] = match kept {
                        0 => [own, own + dtype.bytes_for(rows * columns)],
                        _ => [at(3, rows * kept, bytes), at(4, columns * columns, bytes)],
                    };
                    let (vectors, is_thin) = ((kept > 0).into(), (kept < rows).into());
                    let outcome = match is_batched {
                        true => library.gesvdj_batched[form](
                            handle, 1, m, n, a, m, s, u, m, v, n, work, size, status, jacobi, count,
                        ),
                        false => library.gesvdj[form](
                            handle, vectors, is_thin, m, n, a, m, s, u, m, v, n, work, size, status, jacobi,
                        ),
                    };
                    check(outcome, "gesvdj")
                }
            }
        }
    }
}

impl LibraryCall for Factoriser {
    unsafe fn run(&self, queue: &dyn Queue, addresses: &[u64]) -> Result<()> {
        if queue.is_captured() {
            bail!(Unsupported, "the application is capturing this stream, and a factorisation may have to wait");
        }
        // SAFETY: the caller's promises.
        unsafe {
            match self.problem.decomposition {
                Decomposition::Lu { sides } if self.goes_to_cublas() => {
                    self.solve_in_cublas(queue, addresses, sides as i32)
                }
                _ => with_session(self.context, Some(queue), |library, session| {
                    self.calls()
                        .try_for_each(|matrices| self.factorise(library, session, queue.native(), addresses, matrices))
                }),
            }
        }
    }
}

fn check(context: &'static Context, status: i32, call: &str) -> Result<()> {
    let (code, name) = match status {
        0 => return Ok(()),
        1 => (Code::Device, "NOT_INITIALIZED"),
        2 => (Code::OutOfMemory, "ALLOC_FAILED"),
        3 => (Code::Device, "INVALID_VALUE"),
        4 => (Code::Unsupported, "ARCH_MISMATCH"),
        6 => (Code::Device, "EXECUTION_FAILED"),
        9 => (Code::Unsupported, "NOT_SUPPORTED"),
        _ => (Code::Device, "INTERNAL_ERROR"),
    };
    Err(super::queue::library_failure(
        context,
        code,
        format_args!("{call} failed with CUSOLVER_STATUS_{name} ({status})"),
    ))
}
