//! What is on its way to one client, in the order that it asked and in bounded memory.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Write};
use tickgate_core::record::Priced;
use tickgate_core::symbol::Name;

/// With this many replies owed, or this much unwritten, a client's input has to wait.
pub const MAX_UNANSWERED: usize = 1024;
const MAX_UNWRITTEN_BYTES: usize = 512 << 10;
/// With this much unwritten, a subscriber is behind. It leaves room for answers.
const BEHIND_BYTES: usize = MAX_UNWRITTEN_BYTES / 2;
/// Held values are encoded only this far ahead of the socket, to be fresh when they leave.
pub const CATCH_UP_BYTES: usize = 32 << 10;
pub const MAX_HELD: usize = 1 << 16;

/// What a reply may have to wait for. Those of one kind come in the order of their asking.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Awaited {
    Price,
    Change,
    Snapshot,
    Query,
}

enum Owed {
    /// With the number of the line or record that asked.
    Awaited(Awaited, u64),
    /// It is ready, but an earlier one is not.
    Reply(Vec<u8>),
}

/// A place in the book, and a symbol.
type Key = (u32, Name);

#[derive(Default)]
pub struct Outbox {
    bytes: Vec<u8>,
    written: usize,
    /// Where each reply in `bytes` ends, counted from the connection's first byte.
    ends: VecDeque<u64>,
    ever_written: u64,
    owed: VecDeque<Owed>,
    /// The latest values for a subscriber that is behind, and which has waited longest.
    held: HashMap<Key, Priced>,
    held_order: VecDeque<Key>,
}

impl Outbox {
    pub fn has_room(&self) -> bool {
        self.owed.len() < MAX_UNANSWERED && self.unwritten() < MAX_UNWRITTEN_BYTES
    }

    pub fn has_output(&self) -> bool {
        self.unwritten() > 0 || !self.held.is_empty()
    }

    pub fn owes(&self) -> bool {
        !self.owed.is_empty()
    }

    pub fn owes_any(&self, kind: Awaited) -> bool {
        self.owed.iter().any(|owed| matches!(owed, Owed::Awaited(it, _) if *it == kind))
    }

    pub fn owe(&mut self, awaited: Awaited, number: u64) {
        self.owed.push_back(Owed::Awaited(awaited, number));
    }

    /// Adds a reply after all that is owed.
    pub fn reply(&mut self, encode: impl FnOnce(&mut Vec<u8>)) {
        if self.owed.is_empty() {
            return self.append(encode);
        }
        let mut reply = Vec::new();
        encode(&mut reply);
        self.owed.push_back(Owed::Reply(reply));
    }

    /// Takes the oldest reply of its kind that is owed, and lets out those that waited for it.
    pub fn settle(&mut self, kind: Awaited, encode: impl FnOnce(u64, &mut Vec<u8>)) {
        let oldest = self.owed.iter().enumerate().find_map(|(index, owed)| match owed {
            Owed::Awaited(awaited, number) if *awaited == kind => Some((index, *number)),
            _ => None,
        });
        match oldest.expect("it was owed") {
            (0, number) => {
                self.owed.pop_front();
                self.append(|out| encode(number, out));
            }
            (index, number) => {
                let mut reply = Vec::new();
                encode(number, &mut reply);
                self.owed[index] = Owed::Reply(reply);
            }
        }
        while let Some(Owed::Reply(reply)) =
            self.owed.pop_front_if(|it| matches!(it, Owed::Reply(_)))
        {
            self.append(|out| out.extend(reply));
        }
    }

    pub fn append(&mut self, encode: impl FnOnce(&mut Vec<u8>)) {
        encode(&mut self.bytes);
        self.ends.push_back(self.ever_written + self.unwritten() as u64);
    }

    pub fn is_behind(&self) -> bool {
        !self.held.is_empty() || self.unwritten() >= BEHIND_BYTES
    }

    /// Keeps a value of the book for later, and says whether it replaces an older one.
    pub fn hold(&mut self, key: Key, result: &Priced) -> bool {
        let replaces = self.held.insert(key, *result).is_some();
        self.held_order.extend((!replaces).then_some(key));
        replaces
    }

    pub fn held(&self) -> usize {
        self.held.len()
    }

    pub fn keep_held(&mut self, is_wanted: impl Fn(&Name) -> bool) {
        self.held.retain(|(_, symbol), _| is_wanted(symbol));
        self.held_order.retain(|(_, symbol)| is_wanted(symbol));
    }

    /// Encodes held values, until so many bytes are unwritten.
    pub fn catch_up(&mut self, bytes: usize, mut encode: impl FnMut(&Priced, &Name, &mut Vec<u8>)) {
        while self.unwritten() < bytes
            && let Some(key) = self.held_order.pop_front()
            && let Some(result) = self.held.remove(&key)
        {
            self.append(|out| encode(&result, &key.1, out));
        }
    }

    /// Writes once.
    pub fn write(&mut self, mut to: impl Write) -> io::Result<()> {
        let bytes = to.write(&self.bytes[self.written..])?;
        self.written += bytes;
        self.ever_written += bytes as u64;
        self.ends.drain(..self.ends.partition_point(|&end| end <= self.ever_written));
        if self.written >= self.unwritten() {
            self.bytes.drain(..std::mem::take(&mut self.written));
        }
        Ok(())
    }

    /// Drops all that is ready, and counts it.
    pub fn discard(&mut self) -> u64 {
        let owed = self.owed.len();
        self.owed.retain(|owed| matches!(owed, Owed::Awaited(..)));
        let dropped = self.ends.len() + self.held.len() + owed - self.owed.len();
        *self = Self { owed: std::mem::take(&mut self.owed), ..Self::default() };
        dropped as u64
    }

    fn unwritten(&self) -> usize {
        self.bytes.len() - self.written
    }
}
