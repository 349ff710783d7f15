//! Lays out messages, packets and captures, and reads back what the command made of them.

use std::net::SocketAddrV4;
use tickgate_tests::Tickgate;

/// 09:30 in New York on 2024-01-31, when every packet arrives.
pub const OPEN_S: u64 = 1_706_711_400;
pub const OPEN_NS: u64 = OPEN_S * 1_000_000_000;

pub fn be(number: u64, bytes: usize) -> Vec<u8> {
    number.to_be_bytes()[8 - bytes..].to_vec()
}

pub fn le(number: u64, bytes: usize) -> Vec<u8> {
    number.to_le_bytes()[..bytes].to_vec()
}

/// Fields at their offsets, in a filler that spoils whatever is read from the wrong place.
pub fn laid(bytes: usize, fields: &[(usize, &[u8])]) -> Vec<u8> {
    let mut message = vec![b'~'; bytes];
    for &(at, field) in fields {
        message[at..][..field.len()].copy_from_slice(field);
    }
    message
}

pub fn prefixed(messages: &[Vec<u8>], order: fn(u64, usize) -> Vec<u8>) -> Vec<u8> {
    messages.iter().flat_map(|it| [order(it.len() as u64, 2), it.clone()].concat()).collect()
}

pub fn mold(messages: &[Vec<u8>]) -> Vec<u8> {
    let count = be(messages.len() as u64, 2);
    [b"SESSION001".to_vec(), be(1, 8), count, prefixed(messages, be)].concat()
}

/// `protocol` is 3 for TOPS and 4 for DEEP.
pub fn iex(protocol: u8, sequence: u64, messages: &[Vec<u8>]) -> Vec<u8> {
    let (count, sent) = (le(messages.len() as u64, 2), le(OPEN_NS + sequence, 8));
    let fields = [(2, &[protocol, 0x80][..]), (14, &count), (24, &le(sequence, 8)), (32, &sent)];
    [laid(40, &fields), prefixed(messages, le)].concat()
}

pub fn iex_message(kind: u8, flags: u8, body: &[Vec<u8>]) -> Vec<u8> {
    [vec![kind, flags], le(OPEN_NS, 8), b"ZVZZT   ".to_vec(), body.concat()].concat()
}

/// A trade or a break at 12.34, with the id 77.
pub fn iex_trade(kind: u8, flags: u8, size: u64) -> Vec<u8> {
    iex_message(kind, flags, &[le(size, 4), le(123_400, 8), le(77, 8)])
}

/// Ethernet, IPv4 and UDP.
pub fn frame(destination: &str, payload: &[u8]) -> Vec<u8> {
    let (to, bytes): (SocketAddrV4, _) = (destination.parse().unwrap(), payload.len() as u64);
    let ip = [&[0x45, 0], &be(28 + bytes, 2)[..], &[0, 0, 0, 0, 9, 17, 0, 0, 10, 0, 0, 2]].concat();
    let udp = [1, to.port().into(), 8 + bytes, 0].map(|field| be(field, 2)).concat();
    [&[2; 12], &[8, 0][..], &ip, &to.ip().octets(), &udp, payload].concat()
}

pub fn capture(frames: &[Vec<u8>]) -> Vec<u8> {
    let words = |words: &[u64]| words.iter().flat_map(|&word| le(word, 4)).collect::<Vec<u8>>();
    let mut file = words(&[0xa1b2_c3d4, 0x0004_0002, 0, 0, 65_535, 1]);
    for frame in frames {
        file.extend(words(&[OPEN_S, 0, frame.len() as u64, frame.len() as u64]));
        file.extend(frame);
    }
    file
}

/// What `generate` made. A row starts with its nanoseconds after the open, and its symbol.
pub struct Decoded {
    /// Then the price, the size, and whether it is regular.
    pub trades: Vec<String>,
    /// Then the bid and its size, and the ask and its size.
    pub quotes: Vec<String>,
    pub summary: String,
}

impl Decoded {
    #[track_caller]
    pub fn new(tickgate: &Tickgate, arguments: &str) -> Self {
        let summary = tickgate.ok(&format!("generate {arguments} -o out.tg --force")).stderr;
        let rows = |kind, columns: &[&str]| {
            let rows = tickgate.table(&format!("dump out.tg --kind {kind} --time ns"));
            let line = |row: &tickgate_tests::Row| {
                let cells: Vec<_> =
                    columns.iter().map(|&it| row[it].trim_end_matches(".0")).collect();
                let after_ns = row["ts"].parse::<i64>().unwrap() - OPEN_NS as i64;
                format!("{after_ns} {} {}", row["symbol"], cells.join(" "))
            };
            rows.iter().map(line).collect()
        };
        Self {
            trades: rows("trade", &["price", "size", "regular"]),
            quotes: rows("quote", &["bid", "bid_size", "ask", "ask_size"]),
            summary,
        }
    }

    /// Of a capture of these packets.
    #[track_caller]
    pub fn of(feed: &str, packets: &[Vec<u8>]) -> Self {
        let tickgate = Tickgate::default();
        let frames: Vec<_> = packets.iter().map(|packet| frame("233.0.0.1:1", packet)).collect();
        tickgate.write("in", capture(&frames));
        Self::new(&tickgate, &format!("in --feed {feed}"))
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        assert!(self.summary.contains(words), "{words:?} is not in {}", self.summary);
    }

    /// Checks counters, given as `name value name value`.
    #[track_caller]
    pub fn counts(&self, wanted: &str) {
        for [name, value] in wanted.split(' ').collect::<Vec<_>>().as_chunks().0 {
            let counted = self.summary.lines().filter(|it| it.starts_with(' ')).find_map(|line| {
                let (count, rest) = line.trim_start().split_once(' ')?;
                (rest.split(' ').next() == Some(name)).then_some(count)
            });
            assert_eq!(counted.unwrap_or("0"), *value, "{name} in {}", self.summary);
        }
    }
}
