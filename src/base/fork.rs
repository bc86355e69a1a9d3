//! A forked child has neither its parent's threads nor its GPU, and may have inherited locks that stay held for ever.
//! So spry does nothing in it: calls are refused, and destructors leak.

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Call it only in a handler that `pthread_atfork` runs in the child.
pub fn note_child() {
    IS_CHILD.store(true, Relaxed);
}

/// Whether this process is a fork of one that has used spry.
pub fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}

/// The wrapper for every thread-local that has a destructor, since `exit` runs those in a forked child too.
pub struct LeakedInChild<T>(ManuallyDrop<T>);

impl<T> LeakedInChild<T> {
    pub const fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> std::ops::Deref for LeakedInChild<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for LeakedInChild<T> {
    fn drop(&mut self) {
        if !is_child() {
            // SAFETY: the value is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}
