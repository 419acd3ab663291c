//! Moves arrays to and from the device in pieces, with both processes copying at once.

use std::ops::Range;

use crate::protocol::{Id, Piece, Request};
use crate::ring::{SLOT_BYTES, SLOTS};
use crate::{Worker, WorkerError};

/// Up to this many bytes travel in a message, which needs no round trip.
const INLINE_BYTES: usize = 32 << 10;

/// `bytes` of a buffer, cut at multiples of `unit`, with the slot that each piece takes.
fn pieces(buffer: Id, bytes: Range<usize>, unit: usize) -> impl Iterator<Item = Piece> + Clone {
    let most = (SLOT_BYTES / unit).max(1) * unit;
    let starts = bytes.clone().step_by(most).enumerate();
    starts.map(move |(index, offset)| Piece {
        buffer,
        offset,
        len: most.min(bytes.end - offset),
        slot: index % SLOTS,
    })
}

impl Piece {
    fn is_inline(&self) -> bool {
        !(INLINE_BYTES..=SLOT_BYTES).contains(&self.len)
    }
}

impl Worker {
    /// Writes `bytes` of `buffer`. `fill` makes each piece, given how far into `bytes` it starts;
    /// pieces hold whole multiples of `unit`.
    pub fn upload(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        unit: usize,
        mut fill: impl FnMut(usize, &mut [u8]),
    ) -> Result<(), WorkerError> {
        let mut unanswered = 0;
        for piece in pieces(buffer, bytes.clone(), unit) {
            if piece.is_inline() {
                let mut inline = vec![0; piece.len];
                fill(piece.offset - bytes.start, &mut inline);
                self.send(&Request::Write { buffer, offset: piece.offset, bytes: inline.into() })?;
                continue;
            }
            if unanswered == SLOTS {
                self.receive()?;
                unanswered -= 1;
            }
            fill(piece.offset - bytes.start, self.ring.slot(piece.slot, piece.len));
            self.send(&Request::WriteFromRing(piece))?;
            self.flush()?;
            unanswered += 1;
        }
        (0..unanswered).try_for_each(|_| self.receive().map(drop))
    }

    /// Reads `bytes` of `buffer`, handing the pieces to `take` as [`Self::upload`] asks for them.
    pub fn download(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        unit: usize,
        mut take: impl FnMut(usize, &[u8]),
    ) -> Result<(), WorkerError> {
        let pieces = pieces(buffer, bytes.clone(), unit);
        let mut requests = pieces.clone().map(|piece| match piece {
            Piece { offset, len, .. } if piece.is_inline() => Request::Read { buffer, offset, len },
            _ => Request::ReadToRing(piece),
        });
        requests.by_ref().take(SLOTS).try_for_each(|request| self.send(&request))?;
        for piece in pieces {
            if piece.is_inline() {
                let inline = Some(self.receive_bytes()?).filter(|inline| inline.len() == piece.len);
                take(piece.offset - bytes.start, &inline.ok_or_else(|| self.garbled())?);
            } else {
                self.receive()?;
                take(piece.offset - bytes.start, self.ring.slot(piece.slot, piece.len));
            }
            requests.next().iter().try_for_each(|request| self.send(request))?;
        }
        Ok(())
    }
}
