//! Progress for the writing of a large file.

use std::io::{self, Seek, SeekFrom, Write};

/// How much is written between two reports of progress.
const STRIDE: usize = 16 << 20;

/// A writer that tells, now and then, how many bytes it has taken.
pub(super) struct Counted<W, F> {
    inner: W,
    tell: F,
    written: usize,
}

impl<W, F: Fn(usize)> Counted<W, F> {
    pub(super) fn new(inner: W, tell: F) -> Self {
        Self { inner, tell, written: 0 }
    }
}

impl<W: Write, F: Fn(usize)> Write for Counted<W, F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.inner.write(&bytes[..bytes.len().min(STRIDE)])?;
        self.written += taken;
        if self.written % STRIDE < taken {
            (self.tell)(self.written);
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<W: Seek, F> Seek for Counted<W, F> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}
