//! What a device allows a kernel.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    pub max_threads_per_block: u32,
    /// How many threads run in lockstep.
    pub warp_size: u32,
    /// The shared memory that a kernel may declare.
    pub max_static_shared_bytes: u32,
    /// A block's static and dynamic shared memory together. The back end opts in where a launch needs that.
    pub max_shared_bytes: u32,
    /// All of a kernel's parameters together.
    pub max_argument_bytes: u32,
}
