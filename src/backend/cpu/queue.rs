//! The CPU's queue, which never holds anything.

use super::function::SharedObject;
use super::strided_copy;
use crate::backend::{Fence, Op, Queue};
use crate::base::{Result, parallel};
use crate::layout::Address;
use parking_lot::Mutex;
use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

pub struct Immediate;

impl Queue for Immediate {
    unsafe fn submit(&self, op: &Op) -> Result<()> {
        // SAFETY: each call needs only that the operation's addresses are valid, which the caller promises.
        unsafe {
            match op {
                Op::Launch { function, grid, arguments } => {
                    match (&***function as &dyn Any).downcast_ref::<SharedObject>() {
                        Some(function) => function.run(arguments, grid.blocks[0] as usize)?,
                        None => bail!(Internal, "another device's kernel reached the CPU"),
                    }
                }
                Op::Copy { source, destination, bytes } => parallel::copy_bytes(*source, *destination, *bytes as usize),
                Op::Call { call, addresses } => call.run(self, addresses)?,
                Op::Move { space, dtype, to, from, constant } => {
                    let from =
                        constant.as_ref().map_or(*from, |constant| Address::of_pointer(constant.as_ptr() as u64));
                    strided_copy::copy(space, *dtype, *to, from);
                }
                Op::Conditional { condition, flag, body } => {
                    let read_flag = |_: &mut ()| Ok((*flag as *const u8).read_volatile());
                    condition.drive(&mut (), read_flag, |_| body.iter().try_for_each(|op| self.submit(op)))?
                }
                Op::Strands(strands) => self.run_strands(strands)?,
            }
        }
        Ok(())
    }

    fn record(&self, _: bool) -> Result<Arc<dyn Fence>> {
        Ok(Arc::new(Moment(Instant::now())))
    }

    fn wait(&self, fence: &dyn Fence) -> Result<()> {
        fence.sync()
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn notify(&self, reached: Box<dyn FnOnce() + Send>) -> Result<()> {
        reached();
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(true)
    }

    fn is_captured(&self) -> bool {
        false
    }

    fn is_synchronous(&self) -> bool {
        true
    }

    fn native(&self) -> usize {
        0
    }

    fn export(&self) -> Result<usize> {
        bail!(Unsupported, "a stream on device \"cpu\" has no CUDA stream to export")
    }

    fn is_exposed(&self) -> bool {
        false
    }
}

impl Immediate {
    #[inline(never)]
    unsafe fn run_strands(&self, strands: &[Vec<Op>]) -> Result<()> {
        let outcome = Mutex::new(Ok(()));
        parallel::for_each(strands.len(), strands.len(), |range| {
            // SAFETY: the caller promises valid addresses, and strands write disjoint memory.
            if let Err(error) = strands[range].iter().flatten().try_for_each(|op| unsafe { self.submit(op) }) {
                *outcome.lock() = Err(error);
            }
        });
        outcome.into_inner()
    }
}

struct Moment(Instant);

impl Fence for Moment {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn seconds_since(&self, earlier: &dyn Fence) -> Result<f64> {
        let Some(Moment(earlier)) = (earlier as &dyn Any).downcast_ref() else {
            bail!(Internal, "another device's event reached the CPU");
        };
        Ok(self.0.duration_since(*earlier).as_secs_f64() - earlier.duration_since(self.0).as_secs_f64())
    }
}
