//! One connection, from its first byte to its last answer.

use super::access::{Rights, Tokens};
use super::inbox::{self, Flow, Inbox, Piece};
use super::message::{Ask, Encoder, Encoding, Message, Taken};
use super::outbox::{Awaited, CATCH_UP_BYTES, MAX_HELD, Outbox};
use super::subscription::Subscription;
use super::sums::SumsWanted;
use super::{Counts, binary, text};
use mio::{Token, event::Event};
use socket2::Socket;
use std::collections::VecDeque;
use std::io::{ErrorKind, Read};
use std::net::Shutdown;
use std::time::{Duration, Instant};
use std::{fmt, mem};
use tickgate_core::record::Priced;
use tickgate_core::symbol::Name;
use tickgate_data::input::RequestLines;

type Take<'a> = dyn FnMut(&Ask, i64) -> Taken + 'a;

const NO_TOKEN: &str = "this service needs a token first: send !token TOKEN";

/// What all clients share.
pub struct Shared {
    pub encoder: Encoder,
    pub counts: Counts,
    pub tokens: Option<Tokens>,
}

pub struct Client {
    socket: Socket,
    peer: String,
    name: Option<Name>,
    rights: Rights,
    inbox: Inbox,
    /// When the inbox was last filled.
    read_ns: i64,
    /// What found no room. Nothing later is read meanwhile,
    put_off: Option<Ask>,
    /// nor while its query is being loaded,
    awaits_query: bool,
    /// nor before its `!risk` is answered, since a later command could call those rows off.
    awaits_sums: bool,
    rows: RequestLines,
    /// The first records of a binary command.
    begun: Vec<[u8; binary::RECORD_BYTES]>,
    pub outbox: Outbox,
    pub sums_wanted: Option<SumsWanted>,
    pub subscription: Subscription,
    pub has_query: bool,
    pub awaits_turn: bool,
    pub awaits_flush: bool,
    /// Whether the inbox or the socket may have more.
    has_input: bool,
    is_writable: bool,
    /// Nothing can reach it. What it sent before it went still counts.
    is_gone: bool,
    /// Since when its socket has taken nothing.
    stalled_at: Option<Instant>,
    patience: Option<Duration>,
}

impl Client {
    pub fn new(
        socket: Socket,
        peer: String,
        rows: &RequestLines,
        patience: Option<Duration>,
        rights: Rights,
    ) -> Self {
        Self {
            socket,
            peer,
            name: None,
            rights,
            inbox: Inbox::new(),
            read_ns: 0,
            put_off: None,
            awaits_query: false,
            awaits_sums: false,
            rows: rows.another(),
            begun: Vec::new(),
            outbox: Outbox::default(),
            sums_wanted: None,
            subscription: Subscription::default(),
            has_query: false,
            awaits_turn: false,
            awaits_flush: false,
            has_input: false,
            is_writable: true,
            is_gone: false,
            stalled_at: None,
            patience,
        }
    }

    /// Where it connects from, and what it calls itself.
    pub fn identity(&self) -> (&str, Option<Name>) {
        (&self.peer, self.name)
    }

    pub fn encoding(&self) -> Encoding {
        self.inbox.encoding.unwrap_or(Encoding::Text)
    }

    pub fn notice(&mut self, event: &Event) {
        self.is_gone |= event.is_write_closed() || event.is_error();
        self.has_input |= event.is_readable() || event.is_read_closed() || self.is_gone;
        self.is_writable |= event.is_writable();
    }

    pub fn queue_to_read(&mut self, token: Token, queue: &mut VecDeque<Token>) {
        if self.may_read() && !mem::replace(&mut self.awaits_turn, true) {
            queue.push_back(token);
        }
    }

    pub fn queue_to_write(&mut self, token: Token, queue: &mut Vec<Token>) {
        if !mem::replace(&mut self.awaits_flush, true) {
            queue.push(token);
        }
    }

    fn may_read(&self) -> bool {
        self.has_input && self.outbox.has_room() && !self.awaits_query && !self.awaits_sums
    }

    /// Acts on at most `share` lines or records, and reads the socket at most once. False if the
    /// ask that was put off is put off again.
    pub fn take_turn(&mut self, mut share: usize, shared: &mut Shared, take: &mut Take) -> bool {
        if let Some(ask) = self.put_off.take() {
            self.offer(ask, shared, take);
            if self.put_off.is_some() {
                return false;
            }
            share -= 1;
        }
        let mut has_read = false;
        while share > 0 && self.may_read() && self.put_off.is_none() {
            let (is_first, is_stranger) = (self.inbox.number == 0, self.rights == Rights::None);
            let message = match self.inbox.next() {
                Some(Piece::Start(encoding)) => {
                    self.outbox.append(|out| shared.encoder.greeting(encoding, out));
                    continue;
                }
                Some(Piece::Line(line))
                    if is_first && let Some(cause) = inbox::foreign_start(line) =>
                {
                    self.inbox.abandon();
                    Err(cause.to_owned())
                }
                Some(Piece::Line(line)) if let Some(token) = text::token(line) => {
                    Ok(Some(Message::Token(token.to_vec())))
                }
                Some(Piece::Record(record)) if let Some(token) = binary::token(record) => {
                    Ok(Some(Message::Token(token.to_vec())))
                }
                Some(Piece::Line(line)) if line.trim_ascii().is_empty() => Ok(None),
                Some(Piece::Line(_) | Piece::Record(_)) if is_stranger => {
                    self.turn_away(NO_TOKEN, shared);
                    continue;
                }
                Some(Piece::Line(line)) => text::parse(line, &mut self.rows),
                Some(Piece::Record(record)) => {
                    binary::parse(record, &mut self.begun, |it| self.rows.mapped(it))
                }
                Some(Piece::Bad(cause)) => Err(cause),
                None if mem::replace(&mut has_read, true) => break,
                None => {
                    self.read();
                    continue;
                }
            };
            share -= 1;
            match message {
                Ok(None) => {}
                Ok(Some(message)) => self.act(message, shared, take),
                Err(cause) => {
                    shared.counts.bad_lines += 1;
                    self.reply(Err(&cause), shared);
                }
            }
        }
        true
    }

    fn read(&mut self) {
        if self.inbox.flow != Flow::Open {
            self.has_input = false;
            return;
        }
        self.read_ns = tickgate_config::time::now_ns();
        match self.inbox.fill(&self.socket).map_err(|error| error.kind()) {
            Ok(0) if !self.is_gone => self.inbox.flow = Flow::Ended,
            Ok(1..) | Err(ErrorKind::Interrupted) => {}
            Err(ErrorKind::WouldBlock) => self.has_input = false,
            Ok(0) | Err(_) => (self.inbox.flow, self.is_gone) = (Flow::Broken, true),
        }
    }

    fn act(&mut self, message: Message, shared: &mut Shared, take: &mut Take) {
        let outcome = match message {
            Message::Ask(ask) if ask.is_change() && self.rights < Rights::Write => {
                shared.counts.unauthorized += 1;
                return self.reply(Err("this token may not change the book"), shared);
            }
            Message::Ask(ask) => return self.offer(ask, shared, take),
            Message::Token(token) => match shared.tokens.as_ref().map(|it| it.rights(&token)) {
                Some(Rights::None) => {
                    return self.turn_away("it is no token of this service", shared);
                }
                rights => {
                    self.rights = rights.unwrap_or(Rights::Write);
                    Ok(())
                }
            },
            Message::Name(name) => {
                self.name = Some(name);
                Ok(())
            }
            Message::Subscribe(symbols) => self.subscription.set(&symbols, true),
            Message::Unsubscribe(symbols) => {
                let outcome = self.subscription.set(&symbols, false);
                // A snapshot's values are among those that are held.
                if !self.outbox.owes() {
                    self.outbox.keep_held(|symbol| self.subscription.covers(symbol));
                }
                self.sums_wanted.take_if(|_| symbols.is_empty());
                outcome
            }
        };
        self.conclude(outcome, shared);
    }

    fn offer(&mut self, ask: Ask, shared: &mut Shared, take: &mut Take) {
        match take(&ask, self.read_ns) {
            Taken::Done => self.conclude(Ok(()), shared),
            Taken::Refused(cause) => self.conclude(Err(cause), shared),
            Taken::Later => self.put_off = Some(ask),
            Taken::Owed => {
                self.awaits_query = ask.awaits() == Awaited::Query;
                if let Ask::Risk(account) = ask {
                    self.sums_wanted = Some(SumsWanted::new(account));
                    self.awaits_sums = true;
                }
                self.outbox.owe(ask.awaits(), self.inbox.number);
            }
        }
    }

    fn conclude(&mut self, outcome: Result<(), String>, shared: &mut Shared) {
        shared.counts.declined += u64::from(outcome.is_err());
        self.reply(outcome.as_ref().copied().map_err(String::as_str), shared);
    }

    /// Takes the verdict on its oldest change, its snapshot or its query.
    pub fn settle(&mut self, awaited: Awaited, outcome: Result<(), String>, shared: &mut Shared) {
        if awaited == Awaited::Query {
            (self.awaits_query, self.has_query) = (false, outcome.is_ok());
        }
        if awaited == Awaited::Snapshot {
            self.catch_up(usize::MAX, shared);
        }
        shared.counts.declined += u64::from(outcome.is_err());
        let (encoding, outcome) =
            (self.encoding(), outcome.as_ref().copied().map_err(String::as_str));
        self.outbox
            .settle(awaited, |number, out| shared.encoder.reply(encoding, number, outcome, out));
        self.awaits_sums = self.awaits_sums && self.outbox.owes_any(Awaited::Change);
    }

    /// Hangs up, so that each guess at a token costs a connection.
    fn turn_away(&mut self, cause: &str, shared: &mut Shared) {
        shared.counts.unauthorized += 1;
        self.inbox.abandon();
        self.reply(Err(cause), shared);
    }

    /// Whether a new client has a better claim to its slot. Until something is written to it, a
    /// subscriber that has gone looks like one that has only closed its sending side.
    pub fn may_be_displaced(&self) -> bool {
        let is_idle = !(self.has_input || self.outbox.owes() || self.outbox.has_output());
        let has_closed = self.inbox.flow != Flow::Open && is_idle && self.patience.is_some();
        self.rights == Rights::None || has_closed
    }

    /// Tells it why it is hung up on, if its socket takes that at once.
    pub fn say_last(&mut self, cause: &str, shared: &mut Shared) {
        let encoding = self.encoding();
        self.outbox.append(|out| shared.encoder.reply(encoding, 0, Err(cause), out));
        let _ = self.outbox.write(&self.socket);
    }

    pub fn end_if_stdin(&mut self) {
        if self.patience.is_none() {
            self.inbox.abandon();
        }
    }

    fn reply(&mut self, outcome: Result<(), &str>, shared: &mut Shared) {
        let (encoding, number) = (self.encoding(), self.inbox.number);
        self.outbox.reply(|out| shared.encoder.reply(encoding, number, outcome, out));
    }

    /// Takes a value of the book.
    pub fn publish(&mut self, place: u32, result: &Priced, symbol: &Name, shared: &mut Shared) {
        if self.outbox.is_behind() {
            shared.counts.conflated += u64::from(self.outbox.hold((place, *symbol), result));
        } else {
            let bytes = shared.encoder.broadcast(self.encoding(), result, symbol);
            self.outbox.append(|out| out.extend_from_slice(bytes));
        }
    }

    fn catch_up(&mut self, bytes: usize, Shared { encoder, .. }: &mut Shared) {
        let encoding = self.encoding();
        self.outbox
            .catch_up(bytes, |result, symbol, out| encoder.result(encoding, result, symbol, out));
    }

    /// Writes at most once. An error says why the client is too slow to keep.
    pub fn write(&mut self, shared: &mut Shared) -> Result<(), String> {
        let waited = self.stalled_at.map(|at| at.elapsed());
        let spent_patience = self.patience.filter(|patience| waited >= Some(*patience));
        // The kernel tells of room only when there is much, so a slow reader gets a last try.
        if !self.is_gone
            && self.outbox.has_output()
            && (self.is_writable || spent_patience.is_some())
        {
            self.catch_up(CATCH_UP_BYTES, shared);
            match self.outbox.write(&self.socket).map_err(|error| error.kind()) {
                Ok(()) => (self.is_writable, self.stalled_at) = (true, None),
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock) => {
                    if let Some(patience) = spent_patience {
                        return Err(format!("it has read nothing for {patience:?}"));
                    }
                    self.is_writable = false;
                    self.stalled_at.get_or_insert_with(Instant::now);
                }
                Err(_) => (self.is_gone, self.has_input) = (true, true),
            }
        }
        if self.is_gone {
            shared.counts.undelivered += self.outbox.discard();
        }
        if self.outbox.held() > MAX_HELD {
            return Err(format!("it is behind on more than {MAX_HELD} values of the book"));
        }
        Ok(())
    }

    /// Closing on unread input would reset the connection, and lose the answers that are on their
    /// way. So this ends the output and throws input away. False once the client has closed too.
    pub fn linger(&self) -> bool {
        let _ = self.socket.shutdown(Shutdown::Write);
        (&self.socket)
            .read(&mut [0; 1 << 16])
            .map_or_else(|it| it.kind() == ErrorKind::WouldBlock, |bytes| bytes > 0)
    }

    pub fn has_input(&self) -> bool {
        self.has_input
    }

    pub fn is_done(&self) -> bool {
        let expects_more = self.outbox.owes()
            || self.outbox.has_output()
            || self.subscription.is_any()
            || self.sums_wanted.is_some()
            || self.has_query;
        self.inbox.flow != Flow::Open && !self.has_input && (self.is_gone || !expects_more)
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name:?} ({})", self.peer),
            None => f.write_str(&self.peer),
        }
    }
}
