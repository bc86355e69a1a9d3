//! A program's run as steps of a function, which then fuse with the function's own.

use super::graph::{Graph, Source};
use super::marks::{Mark, Replaceable};
use super::recorder::Recorder;
use super::replacement::{Replacement, require_same_layout};
use crate::base::Result;
use crate::layout::Dtype;
use crate::ops::Argument;
use crate::runtime::{Buffer, Storage};
use std::sync::Arc;

/// A program as it was before its passes.
pub struct Recorded {
    pub graph: Graph,
    /// The storage that others can reach, by its region.
    pub kept: Vec<(usize, Arc<Storage>)>,
}

impl Recorded {
    /// There is one replacement for each mark.
    pub fn record_on(&self, recorder: &Recorder, marks: &[Mark], replacements: &[Replacement]) -> Result<()> {
        // Each region's storage, and the half-bytes from its start to the region's base.
        let mut regions: Vec<Option<(Arc<Storage>, u64)>> = vec![None; self.graph.bindings.regions.len()];
        for (region, storage) in &self.kept {
            regions[*region] = Some((storage.clone(), 0));
        }
        for (region, bytes) in self.graph.bindings.regions.iter().map(|region| region.temporary_bytes).enumerate() {
            if let Some(bytes) = bytes {
                let temporary = recorder.create_buffer(Dtype::Uint8, &[bytes as i64])?;
                regions[region] = Some((temporary.storage.clone(), 0));
            }
        }
        let mut scalars = vec![Argument::Size(0); marks.len()];
        for (number, (mark, &replacement)) in marks.iter().zip(replacements).enumerate() {
            let at_fault = |error: crate::base::Error| error.within(format_args!("args[{number}]"));
            match &mark.replaceable {
                Replaceable::Scalar(recorded) => {
                    let traced = if let Replacement::Buffer(buffer) = replacement {
                        recorder.scalar_behind(buffer)
                    } else {
                        None
                    };
                    scalars[number] = match traced {
                        Some(scalar) => scalar,
                        None => Argument::Scalar(replacement.scalar_for(*recorded).map_err(at_fault)?),
                    };
                }
                Replaceable::Buffer(marked) => {
                    let buffer = replacement.buffer_for(&marked.buffer).map_err(at_fault)?;
                    require_same_layout(&marked.buffer, buffer).map_err(at_fault)?;
                    regions[marked.region] = Some((buffer.storage.clone(), buffer.offset));
                }
            }
        }

        for node in &self.graph.nodes {
            let mut buffers = Vec::new();
            for place in node.places() {
                let (storage, base) =
                    regions[place.region].clone().ok_or_else(|| error!(Internal, "a region is lost"))?;
                buffers.push(Buffer::within(
                    storage,
                    i128::from(base) + i128::from(place.offset),
                    place.dtype,
                    place.layout.clone(),
                )?);
            }
            let mut buffers = buffers.iter();
            let argument = |source: &Source| match *source {
                Source::Array(_) => buffers.next().map(Argument::Buffer),
                Source::Scalar(scalar) => Some(Argument::Scalar(scalar)),
                Source::Marked(mark) => Some(scalars[mark]),
                Source::Size(size) => Some(Argument::Size(size)),
                Source::Absent => None,
            };
            recorder.record(&*node.operation, &node.sources.iter().filter_map(argument).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
