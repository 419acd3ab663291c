//! One buffer's memory on the device.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use kernjob_array::Array;
use kernjob_job::{Buffer, Problem};
use kernjob_opencl::DeviceInfo;
use kernjob_opencl::protocol::{Id, Request};

use super::queue::Queue;
use super::{Leaves, guards};
use crate::stop::Result;

/// A plain buffer that holds the guards with the data between them, and what kernels are handed.
///
/// Every transfer goes through the plain buffer, so `host_access` never gets in the way. For an
/// image it is a staging area.
pub(super) struct Allocation<'a> {
    pub buffer: &'a Buffer,
    pub root: Id,
    /// Where the data starts in the root.
    pub origin: usize,
    /// The guards before and after the data.
    guards: [Vec<u8>; 2],
    /// The view of all the data, or the image.
    pub object: Id,
    parts: HashMap<Range<usize>, Id>,
}

impl<'a> Allocation<'a> {
    pub(super) fn new(buffer: &'a Buffer, device: &DeviceInfo, queue: &Queue<'_, '_>) -> Self {
        let (front, back) = guards::sizes(buffer, device);
        let guards = [(false, front), (true, back)]
            .map(|(is_back, len)| guards::pattern(buffer.index, &buffer.element, is_back, len));
        Self {
            buffer,
            root: queue.new_id(),
            origin: front,
            guards,
            object: queue.new_id(),
            parts: HashMap::new(),
        }
    }

    pub(super) fn create(&self, queue: &Queue<'_, '_>) -> Result<()> {
        let Buffer { shape, flags, .. } = self.buffer;
        let (root, id, size) = (self.root, self.object, self.buffer.bytes());
        queue
            .send(&Request::Allocate { id: root, size: self.data().end + self.guards[1].len() })?;
        queue.send(&match self.buffer.image {
            Some(format) => Request::Image { id, format, shape: shape.clone(), flags: *flags },
            None => Request::View { id, root, offset: self.origin, size, flags: *flags },
        })?;
        self.guards().try_for_each(|(offset, guard)| {
            queue.send(&Request::Write { buffer: root, offset, bytes: guard.to_vec().into() })
        })
    }

    fn data(&self) -> Range<usize> {
        self.origin..self.origin + self.buffer.bytes()
    }

    /// Each guard that there is, with its offset in the root.
    pub(super) fn guards(&self) -> impl Iterator<Item = (usize, &[u8])> {
        [0, self.data().end]
            .into_iter()
            .zip(self.guards.iter().map(Vec::as_slice))
            .filter(|(_, guard)| !guard.is_empty())
    }

    /// What a kernel is handed for these bytes. Sub-buffers do not nest, so it is cut from the root.
    pub(super) fn part(&mut self, bytes: &Range<usize>, queue: &Queue<'_, '_>) -> Result<Id> {
        if let Some(&id) = self.parts.get(bytes) {
            return Ok(id);
        }
        let id = queue.new_id();
        queue.send(&Request::View {
            id,
            root: self.root,
            offset: self.origin + bytes.start,
            size: bytes.len(),
            flags: self.buffer.flags,
        })?;
        self.parts.insert(bytes.clone(), id);
        Ok(id)
    }

    /// Brings the root up to date before it is read or partly written.
    pub(super) fn stage(&self, queue: &Queue<'_, '_>) -> Result<()> {
        self.buffer.image.map_or(Ok(()), |_| {
            queue.send(&Request::ImageToBuffer { image: self.object, buffer: self.root })
        })
    }

    /// Lets kernels see what was written to the root.
    pub(super) fn publish(&self, queue: &Queue<'_, '_>) -> Result<()> {
        self.buffer.image.map_or(Ok(()), |_| {
            queue.send(&Request::BufferToImage { buffer: self.root, image: self.object })
        })
    }

    pub(super) fn fill(&self, byte: u8, queue: &Queue<'_, '_>) -> Result<()> {
        queue.send(&Request::Fill {
            buffer: self.root,
            offset: self.origin,
            len: self.buffer.bytes(),
            byte,
        })?;
        self.publish(queue)
    }

    pub(super) fn upload(&self, arrays: &[Arc<Array>], queue: &Queue<'_, '_>) -> Result<()> {
        let element = &self.buffer.element;
        let (leaves, stride) = (element.leaves(), element.size());
        let fill = |start: usize, piece: &mut [u8]| {
            if element.is_dense() {
                return piece.copy_from_slice(&arrays[0].bytes()[start..][..piece.len()]);
            }
            // The slot still holds other data where the padding goes.
            piece.fill(0);
            leaves
                .iter()
                .zip(arrays)
                .for_each(|(leaf, array)| leaf.pack(array, start / stride, piece, stride));
        };
        queue.with(|worker| worker.upload(self.root, self.data(), stride, fill))?;
        self.publish(queue)
    }

    /// Hands `take` the data piece by piece, each with its offset.
    pub(super) fn read(&self, queue: &Queue<'_, '_>, take: impl FnMut(usize, &[u8])) -> Result<()> {
        self.stage(queue)?;
        queue.with(|worker| {
            worker.download(self.root, self.data(), self.buffer.element.size(), take)
        })
    }

    pub(super) fn download(&self, queue: &Queue<'_, '_>) -> Result<Leaves> {
        let element = &self.buffer.element;
        let (leaves, stride) = (element.leaves(), element.size());
        let arrays = leaves
            .iter()
            .map(|leaf| Array::zeroed(leaf.scalar, &leaf.shape_in(&self.buffer.shape)));
        let mut arrays = arrays
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| Problem::new(error.to_string()))?;
        self.read(queue, |start, piece| {
            if element.is_dense() {
                return arrays[0].bytes_mut()[start..][..piece.len()].copy_from_slice(piece);
            }
            leaves
                .iter()
                .zip(&mut arrays)
                .for_each(|(leaf, array)| leaf.unpack(array, start / stride, piece, stride));
        })?;
        Ok(arrays.into_iter().map(Arc::new).collect())
    }

    /// One scalar of one leaf.
    pub(super) fn read_scalar(
        &self,
        leaf: usize,
        flat: usize,
        queue: &Queue<'_, '_>,
    ) -> Result<kernjob_array::Number> {
        let leaf = &self.buffer.element.leaves()[leaf];
        let width = leaf.offsets.len();
        let start =
            self.origin + flat / width * self.buffer.element.size() + leaf.offsets[flat % width];
        let mut scalar =
            Array::zeroed(leaf.scalar, &[1]).map_err(|error| Problem::new(error.to_string()))?;
        self.stage(queue)?;
        let bytes = start..start + leaf.scalar.size();
        queue.with(|worker| {
            worker
                .download(self.root, bytes, 1, |_, piece| scalar.bytes_mut().copy_from_slice(piece))
        })?;
        Ok(scalar.get(0))
    }
}
