//! Blocks of records that pass between a stage and whatever does its I/O, and come back empty.

use crate::arena::{Arena, OutOfMemory, total};
use crate::gate::Pause;
use crate::record::Line;
use crate::tg::BLOCK_LINES;
use ringbuf::traits::{Consumer, Producer, SplitRef};
use ringbuf::{StaticCons, StaticProd, StaticRb};

/// Room for a pipe's blocks and its ending, so that a send cannot fail.
const RING_LEN: usize = 16;

enum Message<'m> {
    /// A block, and the lines of it that are filled.
    Block(&'m mut [Line], usize),
    /// [`Pause::Ended`] or [`Pause::Cut`].
    Last(Pause),
}

type Ring<T> = StaticRb<T, RING_LEN>;

pub(crate) const fn bytes_needed(blocks: usize) -> usize {
    total(&[
        Arena::bytes_for::<Ring<Message>>(1),
        Arena::bytes_for::<Ring<&mut [Line]>>(1),
        Arena::bytes_for::<Line>(BLOCK_LINES) * blocks,
    ])
}

/// The two ends of a pipe that owns `blocks` blocks.
pub(crate) fn pipe<'m>(
    arena: &mut Arena<'m>,
    blocks: usize,
) -> Result<(Filler<'m>, Emptier<'m>), OutOfMemory> {
    assert!(blocks < RING_LEN);
    let (sent, received) = arena.place(Ring::default())?.split_ref();
    let (mut recycled, vacant) = arena.place(Ring::default())?.split_ref();
    for _ in 0..blocks {
        must_fit(recycled.try_push(arena.filled(BLOCK_LINES, Line::ZERO)?));
    }
    Ok((Filler { vacant, sent, held: None }, Emptier { received, recycled, held: None }))
}

fn must_fit<T>(pushed: Result<(), T>) {
    assert!(pushed.is_ok(), "a ring has room for all of its pipe's blocks");
}

/// The end of a pipe that fills blocks with whole records.
pub struct Filler<'m> {
    vacant: StaticCons<'m, &'m mut [Line], RING_LEN>,
    sent: StaticProd<'m, Message<'m>, RING_LEN>,
    held: Option<&'m mut [Line]>,
}

impl Filler<'_> {
    /// The block to fill, of [`BLOCK_LINES`] lines, unless all are in use. It stays the same block
    /// until it is sent.
    #[inline]
    pub fn block(&mut self) -> Option<&mut [Line]> {
        if self.held.is_none() {
            self.held = self.vacant.try_pop();
        }
        self.held.as_deref_mut()
    }

    /// Sends the first `lines` lines of the block, if there are any.
    pub fn send(&mut self, lines: usize) {
        if let Some(block) = self.held.take_if(|_| lines > 0) {
            must_fit(self.sent.try_push(Message::Block(block, lines)));
        }
    }

    /// Says that every record has been sent. Nothing may follow.
    pub fn close(&mut self) {
        must_fit(self.sent.try_push(Message::Last(Pause::Ended)));
    }

    /// Says that the rest of the records will not come. Nothing may follow.
    pub fn cut(&mut self) {
        must_fit(self.sent.try_push(Message::Last(Pause::Cut)));
    }
}

/// The end of a pipe that reads blocks and gives them back.
pub struct Emptier<'m> {
    received: StaticCons<'m, Message<'m>, RING_LEN>,
    recycled: StaticProd<'m, &'m mut [Line], RING_LEN>,
    held: Option<Message<'m>>,
}

impl Emptier<'_> {
    /// The filled lines of the oldest block. It stays the same block until it is recycled.
    #[inline]
    pub fn block(&mut self) -> Result<&[Line], Pause> {
        if self.held.is_none() {
            self.held = self.received.try_pop();
        }
        match &self.held {
            Some(Message::Block(block, lines)) => Ok(&block[..*lines]),
            Some(Message::Last(pause)) => Err(*pause),
            None => Err(Pause::Waiting),
        }
    }

    /// Gives the block back to be filled again.
    pub fn recycle(&mut self) {
        match self.held.take() {
            Some(Message::Block(block, _)) => must_fit(self.recycled.try_push(block)),
            other => self.held = other,
        }
    }
}
