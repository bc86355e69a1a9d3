//! The record in which a checked kernel reports a raw index that is out of bounds.

use crate::base::Result;
use crate::codegen::Routine;
use crate::runtime::Work;

/// `Fault` of `skeleton/raw.hpp`: the slot plus one, the index, its limit, the axis or -1, and a spare element.
type Fault = [i64; 6];

pub struct Record {
    pub pointer: u64,
}

impl Record {
    /// `None` when nothing will run.
    pub fn new(work: &mut Work) -> Result<Option<Self>> {
        if !work.is_live() {
            return Ok(None);
        }
        let pointer = work.staging(size_of::<Fault>() as u64)?;
        // SAFETY: staging memory is the host's to write, aligned, and this large.
        unsafe { (pointer as *mut Fault).write(Fault::default()) };
        Ok(Some(Self { pointer }))
    }

    /// Waits for the kernel.
    pub fn verdict(self, work: &mut Work, routine: &Routine) -> Result<()> {
        work.wait()?;
        // SAFETY: the memory lasts as long as `work`, and the kernel has ended.
        let [slot, index, limit, axis, ..] = unsafe { (self.pointer as *const Fault).read_volatile() };
        if slot == 0 {
            return Ok(());
        }
        let parameter = routine.describe_slot(slot as usize - 1);
        let extent = if axis < 0 { "size".to_owned() } else { format!("length on axis {axis}") };
        bail!(KernelFault, "raw index {index} is out of bounds for {parameter}, whose {extent} is {limit}")
    }
}
