//! Some operations take other steps at other sizes. A bundle must have those too, whichever sizes were run.

use super::context::Context;
use crate::base::Result;
use crate::layout::Dtype;
use crate::program::Recorder;
use crate::runtime::Buffer;
use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

thread_local! {
    /// The hash of each rehearsal that this thread has made. Each thread has its own, so that a call takes no lock.
    static REHEARSED: RefCell<HashSet<u64>> = RefCell::default();
}

/// Records `steps` for each of the shapes and throws them away, so that bundles get their general variants. It does so
/// once for each `key`, which names the operation and all else that its kernels depend on.
pub fn rehearse<S>(cx: Context, key: impl Hash, shapes: &[S], steps: impl Fn(Context, &S) -> Result<()>) {
    let is_new = REHEARSED.try_with(|known| {
        let hash = known.borrow().hasher().hash_one((cx.stream().device().index, key));
        known.borrow_mut().insert(hash)
    });
    if is_new == Ok(true) {
        let recorder = Arc::new(Recorder::new(cx.stream().clone()));
        // What is wrong with the caller's own arguments is reported by the call itself.
        shapes.iter().for_each(|shape| drop(steps(Context::Recorder(&recorder), shape)));
        recorder.remember_in_general();
    }
}

/// As `rehearse`, for an operation on two arrays.
pub fn rehearse_pair<T>(
    cx: Context,
    (name, dtypes): (&str, [Dtype; 2]),
    shapes: &[[&[i64]; 2]],
    operation: impl Fn(Context, &Buffer, &Buffer) -> Result<T>,
) {
    rehearse(cx, (name, dtypes), shapes, |cx, [first, second]| {
        operation(cx, &cx.empty(dtypes[0], first)?, &cx.empty(dtypes[1], second)?).map(drop)
    });
}
