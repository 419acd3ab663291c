//! One buffer's memory on one device.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use kernjob_array::{Array, Number};
use kernjob_job::{Buffer, Problem};
use kernjob_protocol::{Access, Id, Request};

use super::guards;
use super::queue::Queue;
use crate::observation::Leaves;
use crate::stop::Result;

/// A plain buffer that holds the guards with the data between them, and what kernels get.
///
/// Every transfer goes through the plain buffer, so `host_access` never gets in the way. For an
/// image it is a staging area.
pub(super) struct Allocation<'a, 'w> {
    pub buffer: &'a Buffer,
    pub queue: &'a Queue<'a, 'w>,
    pub root: Id,
    /// Where the data starts in the root.
    pub origin: usize,
    /// The guards before and after the data.
    guards: [Vec<u8>; 2],
    /// For a buffer with a layout, all its memory as it is without the data: the gaps are guards too.
    gaps: Vec<u8>,
    /// The view of all the data, or the image.
    pub object: Id,
    parts: HashMap<Range<usize>, Id>,
    /// Whether it holds the buffer's current contents.
    pub is_current: bool,
    /// Whether its gaps have been filled since they were last looked at.
    pub has_fresh_gaps: bool,
    /// What a read-only buffer held when a step last wrote it.
    pub baseline: Option<Leaves>,
}

impl<'a, 'w> Allocation<'a, 'w> {
    pub(super) fn new(buffer: &'a Buffer, queue: &'a Queue<'a, 'w>) -> Self {
        let (front, back) = guards::sizes(buffer, queue.device());
        let guards = [(false, front), (true, back)]
            .map(|(is_back, len)| guards::pattern(buffer.index, &buffer.element, is_back, len));
        let (root, object) = (queue.new_id(), queue.new_id());
        Self {
            buffer,
            queue,
            root,
            origin: front,
            guards,
            gaps: buffer.layout.as_ref().map_or(Vec::new(), |_| guards::gaps(buffer)),
            object,
            parts: HashMap::new(),
            is_current: false,
            has_fresh_gaps: false,
            baseline: None,
        }
    }

    pub(super) fn create(&self) -> Result<()> {
        let Buffer { shape, flags, .. } = self.buffer;
        let (root, id, size) = (self.root, self.object, self.buffer.bytes());
        self.queue
            .send(&Request::Allocate { id: root, size: self.data().end + self.guards[1].len() })?;
        self.queue.send(&match self.buffer.image {
            Some(format) => {
                Request::Image { id, format, shape: shape.clone(), size, flags: *flags }
            }
            None => Request::View { id, root, offset: self.origin, size, flags: *flags },
        })?;
        self.guards().try_for_each(|(offset, guard)| {
            self.queue.send(&Request::Write { buffer: root, offset, bytes: guard.to_vec().into() })
        })
    }

    pub(super) fn release(self) -> Result<()> {
        self.parts
            .into_values()
            .chain([self.object, self.root])
            .try_for_each(|id| self.queue.send(&Request::Release(id)))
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

    /// What a kernel gets for these bytes. Sub-buffers do not nest, so it is cut from the root.
    pub(super) fn part(&mut self, bytes: &Range<usize>) -> Result<Id> {
        if let Some(&id) = self.parts.get(bytes) {
            return Ok(id);
        }
        let id = self.queue.new_id();
        self.queue.send(&Request::View {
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
    pub(super) fn stage(&self) -> Result<()> {
        self.buffer.image.map_or(Ok(()), |_| {
            self.queue.send(&Request::ImageToBuffer { image: self.object, buffer: self.root })
        })
    }

    /// Lets kernels see what was written to the root.
    pub(super) fn publish(&self) -> Result<()> {
        self.buffer.image.map_or(Ok(()), |_| {
            self.queue.send(&Request::BufferToImage { buffer: self.root, image: self.object })
        })
    }

    /// Follows each write by the host. Notes what a read-only buffer must keep: `contents`, or else what it holds.
    pub(super) fn set_baseline(&mut self, contents: Option<Leaves>) -> Result<()> {
        self.has_fresh_gaps = true;
        if self.buffer.flags.kernel == Access::ReadOnly {
            self.baseline = Some(contents.map_or_else(|| self.download(), Ok)?);
        }
        Ok(())
    }

    pub(super) fn fill(&self, byte: u8) -> Result<()> {
        if self.buffer.layout.is_some() {
            return self.write(|_, piece| piece.fill(byte));
        }
        self.queue.send(&Request::Fill {
            buffer: self.root,
            offset: self.origin,
            len: self.buffer.bytes(),
            byte,
        })?;
        self.publish()
    }

    pub(super) fn upload(&self, arrays: &[Arc<Array>]) -> Result<()> {
        let element = &self.buffer.element;
        let (leaves, stride) = (element.leaves(), element.size());
        self.write(|start, piece| {
            if element.is_dense() {
                return piece.copy_from_slice(&arrays[0].bytes()[start..][..piece.len()]);
            }
            // The slot still holds other data where the padding goes.
            piece.fill(0);
            leaves
                .iter()
                .zip(arrays)
                .for_each(|(leaf, array)| leaf.pack(array, start / stride, piece, stride));
        })
    }

    /// Has `give` fill in the dense data piece by piece, each with its offset.
    pub(super) fn write(&self, mut give: impl FnMut(usize, &mut [u8])) -> Result<()> {
        let size = self.buffer.element.size();
        let Some(layout) = &self.buffer.layout else {
            self.queue.with(|worker| worker.upload(self.root, self.data(), size, &mut give))?;
            return self.publish();
        };
        let (mut dense, mut memory) = (vec![0; self.buffer.count() * size], self.gaps.clone());
        give(0, &mut dense);
        layout.scatter(&dense, &mut memory, size);
        let mut give =
            |start, piece: &mut [u8]| piece.copy_from_slice(&memory[start..][..piece.len()]);
        self.queue.with(|worker| worker.upload(self.root, self.data(), 1, &mut give))
    }

    /// Hands `take` the dense data piece by piece, each with its offset.
    pub(super) fn read(&self, mut take: impl FnMut(usize, &[u8])) -> Result<()> {
        let size = self.buffer.element.size();
        if let Some(layout) = &self.buffer.layout {
            return self.memory().map(|memory| take(0, &layout.gather(&memory, size)));
        }
        self.stage()?;
        self.queue.with(|worker| worker.download(self.root, self.data(), size, &mut take))
    }

    /// All of its bytes, gaps included.
    fn memory(&self) -> Result<Vec<u8>> {
        let mut memory = Vec::with_capacity(self.buffer.bytes());
        let mut take = |_, piece: &[u8]| memory.extend_from_slice(piece);
        self.queue.with(|worker| worker.download(self.root, self.data(), 1, &mut take))?;
        Ok(memory)
    }

    /// The places of the elements in its gaps that have changed.
    pub(super) fn changed_gaps(&self) -> Result<Vec<usize>> {
        let Some(layout) = &self.buffer.layout else { return Ok(Vec::new()) };
        let (mut memory, size) = (self.memory()?, self.buffer.element.size());
        layout.overlay(&self.gaps, &mut memory, size);
        if memory == self.gaps {
            return Ok(Vec::new());
        }
        let elements = memory.chunks(size).zip(self.gaps.chunks(size)).enumerate();
        Ok(elements.filter(|(_, (now, before))| now != before).map(|(place, _)| place).collect())
    }

    pub(super) fn download(&self) -> Result<Leaves> {
        let element = &self.buffer.element;
        let (leaves, stride) = (element.leaves(), element.size());
        let arrays = leaves
            .iter()
            .map(|leaf| Array::zeroed(leaf.scalar, &leaf.shape_in(&self.buffer.shape)));
        let mut arrays = arrays
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| Problem::new(error.to_string()))?;
        self.read(|start, piece| {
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
    pub(super) fn read_scalar(&self, leaf: usize, flat: usize) -> Result<Number> {
        let leaf = &self.buffer.element.leaves()[leaf];
        let width = leaf.offsets.len();
        let place =
            self.buffer.layout.as_ref().map_or(flat / width, |layout| layout.place(flat / width));
        let start = self.origin + place * self.buffer.element.size() + leaf.offsets[flat % width];
        let mut scalar =
            Array::zeroed(leaf.scalar, &[1]).map_err(|error| Problem::new(error.to_string()))?;
        self.stage()?;
        let bytes = start..start + leaf.scalar.size();
        self.queue.with(|worker| {
            worker.download(self.root, bytes, 1, &mut |_, piece| {
                scalar.bytes_mut().copy_from_slice(piece)
            })
        })?;
        Ok(scalar.get(0))
    }
}
