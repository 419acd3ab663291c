//! Requests and replies. Arrays move in pieces, with both processes copying at once.

use std::io::{self, Write};
use std::ops::Range;
use std::time::Instant;

use kernjob_protocol::{Id, Piece, Reply, Request, Ring, Transport, WorkerError, wire};

use super::{LAST_WORDS, Worker};

/// Requests collect up to this many bytes before they are sent unasked.
const BATCH_BYTES: usize = 4 << 10;
/// Up to this many bytes travel in a message even where there is a ring, which needs a round trip.
const INLINE_BYTES: usize = 32 << 10;
/// Small enough for a link's buffers to keep it busy while either end copies the next piece.
const LINK_PIECE_BYTES: usize = 256 << 10;
/// A link stays full only with this many pieces asked for ahead.
const LINK_PIECES: usize = 512;
/// They are asked for in batches. A few hundred small writes would fill the socket of a worker that
/// is itself waiting to write.
const LINK_BATCH: usize = LINK_PIECES / 4;

impl Worker {
    /// `bytes` of a buffer, cut at multiples of `unit`, with the slot that each piece takes.
    fn pieces(
        &self,
        buffer: Id,
        bytes: Range<usize>,
        unit: usize,
    ) -> impl Iterator<Item = Piece> + Clone + use<> {
        let most = if self.ring.is_some() { Ring::SLOT_BYTES } else { LINK_PIECE_BYTES };
        let most = (most / unit).max(1) * unit;
        let starts = bytes.clone().step_by(most).enumerate();
        starts.map(move |(index, offset)| Piece {
            buffer,
            offset,
            len: most.min(bytes.end - offset),
            slot: index % Ring::SLOTS,
        })
    }

    fn ring_for(&mut self, piece: &Piece) -> Option<&mut Ring> {
        self.ring.as_mut().filter(|_| (INLINE_BYTES..=Ring::SLOT_BYTES).contains(&piece.len))
    }

    fn ask_for(
        &mut self,
        piece @ Piece { buffer, offset, len, .. }: Piece,
    ) -> Result<(), WorkerError> {
        let request = if self.ring_for(&piece).is_some() {
            Request::ReadToRing(piece)
        } else {
            Request::Read { buffer, offset, len }
        };
        self.send(&request)
    }
}

impl Transport for Worker {
    fn new_id(&mut self) -> Id {
        self.next_id += 1;
        Id(self.next_id)
    }

    fn set_deadline(&mut self, deadline: Instant) -> Instant {
        std::mem::replace(&mut self.stream.get_mut().deadline, deadline)
    }

    fn send(&mut self, request: &Request) -> Result<(), WorkerError> {
        wire::encode(request, &mut self.outbox);
        if self.outbox.len() >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), WorkerError> {
        let sent = self.stream.get_mut().write_all(&self.outbox);
        self.outbox.clear();
        match sent {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(self.lost(&error)),
            // The worker is gone, and its last message may say why.
            Err(_) => loop {
                self.receive()?;
            },
        }
    }

    fn receive(&mut self) -> Result<Reply, WorkerError> {
        self.flush()?;
        match wire::decode(&mut self.stream, &mut self.inbox) {
            Ok(Reply::Fault(fault)) => Err(WorkerError::Driver(fault)),
            Ok(reply) => Ok(reply),
            Err(error) => Err(self.lost(&error)),
        }
    }

    fn take_output(&mut self) -> Vec<u8> {
        // Over a link, output can arrive after the replies that followed it.
        if self.ring.is_none() && matches!(self.child.try_wait(), Ok(None)) {
            let deadline = self.set_deadline(Instant::now() + LAST_WORDS);
            if self.send(&Request::Mark).and_then(|()| self.flush()).is_ok() {
                self.stream.get_mut().await_mark();
            }
            self.set_deadline(deadline);
        }
        let output = self.stream.get_mut().take_output();
        if !output.is_empty() {
            tracing::debug!(pid = self.child.id(), "worker: {}", String::from_utf8_lossy(&output));
        }
        output
    }

    fn upload(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        unit: usize,
        fill: &mut dyn FnMut(usize, &mut [u8]),
    ) -> Result<(), WorkerError> {
        let (started, mut unanswered) = (Instant::now(), 0);
        for piece in self.pieces(buffer, bytes.clone(), unit) {
            if unanswered == Ring::SLOTS {
                self.receive()?;
                unanswered -= 1;
            }
            if let Some(ring) = self.ring_for(&piece) {
                fill(piece.offset - bytes.start, ring.slot(piece.slot, piece.len));
                self.send(&Request::WriteFromRing(piece))?;
                self.flush()?;
                unanswered += 1;
            } else {
                let mut inline = vec![0; piece.len];
                fill(piece.offset - bytes.start, &mut inline);
                self.send(&Request::Write { buffer, offset: piece.offset, bytes: inline.into() })?;
            }
        }
        (0..unanswered).try_for_each(|_| self.receive().map(drop))?;
        tracing::debug!("{} bytes went up in {} ns", bytes.len(), started.elapsed().as_nanos());
        Ok(())
    }

    fn download(
        &mut self,
        buffer: Id,
        bytes: Range<usize>,
        unit: usize,
        take: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<(), WorkerError> {
        let started = Instant::now();
        let pieces = self.pieces(buffer, bytes.clone(), unit);
        let mut unasked = pieces.clone();
        let (ahead, batch) =
            if self.ring.is_some() { (Ring::SLOTS, 1) } else { (LINK_PIECES, LINK_BATCH) };
        unasked.by_ref().take(ahead).try_for_each(|piece| self.ask_for(piece))?;
        for (piece, taken) in pieces.zip(1..) {
            if self.ring_for(&piece).is_some() {
                self.receive()?;
            }
            if let Some(ring) = self.ring_for(&piece) {
                take(piece.offset - bytes.start, ring.slot(piece.slot, piece.len));
            } else {
                let inline = Some(self.receive_bytes()?).filter(|inline| inline.len() == piece.len);
                take(piece.offset - bytes.start, &inline.ok_or(WorkerError::Garbled)?);
            }
            if taken % batch == 0 {
                unasked.by_ref().take(batch).try_for_each(|piece| self.ask_for(piece))?;
            }
        }
        tracing::debug!("{} bytes went down in {} ns", bytes.len(), started.elapsed().as_nanos());
        Ok(())
    }

    fn dismiss(mut self: Box<Self>) {
        self.kill();
        std::thread::spawn(move || drop(self));
    }
}
