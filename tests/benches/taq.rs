//! `tickgate generate` on a Daily TAQ file that is sorted by symbol, in both layouts, against
//! reading the same file's lines. The argument is the number of rows.

mod table;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Result, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tickgate_core::record::Tick;
use tickgate_linux::tg::Reader;
use tickgate_tests::Tickgate;

const DEFAULT_ROWS: u64 = 10_000_000;
const SYMBOLS: u64 = 8000;
const ROUNDS: usize = 3;
const SECOND_NS: u64 = 1_000_000_000;
const OPEN_NS: u64 = 34_200 * SECOND_NS;
const SESSION_NS: u64 = 23_400 * SECOND_NS;
const CONDITIONS: [&str; 4] = ["@   ", "@  I", "@F  ", "@F I"];
const PIPE_HEADER: &str = "Time|Exchange|Symbol|Sale Condition|Trade Volume|Trade Price|\
    Trade Stop Stock Indicator|Trade Correction Indicator|Sequence Number|Trade Id|\
    Source of Trade|Trade Reporting Facility|Participant Timestamp|\
    Trade Reporting Facility TRF Timestamp|Trade Through Exempt Indicator";

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Pipe,
    Fixed,
}

/// Each symbol trades through the whole session, and a few have most of the trades.
fn write_day(path: &Path, layout: Layout, rows: u64) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    match layout {
        Layout::Pipe => writeln!(out, "{PIPE_HEADER}")?,
        Layout::Fixed => write!(out, "  01312024 Record Count : {rows}\r\n")?,
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let weights: Vec<u64> = (0..SYMBOLS).map(|_| 1_000_000 / rng.u64(10..SYMBOLS)).collect();
    let (total, mut weight_so_far, mut row) = (weights.iter().sum::<u64>(), 0, 0);
    for (index, weight) in (0..).zip(weights) {
        weight_so_far += weight;
        let trades = rows * weight_so_far / total - row;
        let letter = |place: u32| char::from(b'A' + (index / 26_u64.pow(place) % 26) as u8);
        let symbol: String = [2, 1, 0].map(letter).iter().collect();
        let mut price = rng.u64(50_000..5_000_000);
        for trade in 0..trades {
            row += 1;
            let time_ns = OPEN_NS + SESSION_NS / trades * trade + rng.u64(..SESSION_NS / trades);
            let (second, ns) = (time_ns / SECOND_NS, time_ns % SECOND_NS);
            let hhmmss = second / 3600 * 10_000 + second / 60 % 60 * 100 + second % 60;
            let (conditions, size) = (CONDITIONS[rng.usize(..4)], rng.u32(1..1000));
            price = (price + rng.u64(..=200) - 100).max(10_000);
            let (dollars, fraction, us) = (price / 10_000, price % 10_000, ns / 1000);
            match layout {
                Layout::Pipe => writeln!(
                    out,
                    "{hhmmss:06}{ns:09}|Q|{symbol}|{conditions}|{size}|{dollars}.{fraction:04}|N|00|\
                     {row}|{trade}|N||{hhmmss:06}{ns:09}||0"
                )?,
                Layout::Fixed => write!(
                    out,
                    "{hhmmss:06}{us:06}Q{symbol:16}{conditions}{size:09}{price:011}N00{row:016}N \
                     {hhmmss:06}{us:06}{:20}\r\n",
                    ""
                )?,
            }
        }
    }
    if layout == Layout::Pipe {
        writeln!(out, "END|20240131|{rows}||||||||||||")?;
    }
    out.into_inner()?.sync_all()
}

/// The peer's seconds.
fn read_lines(path: &Path, rows: u64) -> Result<f64> {
    let started = Instant::now();
    let (mut file, mut line, mut lines) = (BufReader::new(File::open(path)?), Vec::new(), 0);
    while file.read_until(b'\n', &mut line)? > 0 {
        line.clear();
        lines += 1;
    }
    assert!(lines > rows);
    Ok(started.elapsed().as_secs_f64())
}

/// The command's seconds, and the high-water mark of its resident memory in KiB.
fn watch(mut command: Command) -> Result<(f64, u64)> {
    let started = Instant::now();
    let mut child = command.stderr(Stdio::null()).spawn()?;
    let mut peak_kib = 0;
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id()))?;
        let mark = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak_kib = mark.map_or(peak_kib, |kib| kib.trim().parse().expect("a number"));
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait()?.success(), "{command:?} failed");
    Ok((started.elapsed().as_secs_f64(), peak_kib))
}

fn check(output: &Path, rows: u64) {
    let reader = Reader::open(output).expect("a whole file");
    assert_eq!(reader.record_count(), rows);
    assert!(reader.records::<Tick>().map(|tick| tick.expect("a record").head.time_ns).is_sorted());
}

fn main() -> Result<()> {
    let argument = std::env::args().skip(1).find(|argument| argument != "--bench");
    let rows = argument.map_or(DEFAULT_ROWS, |rows| rows.parse().expect("a number of rows"));
    for (layout, name) in [(Layout::Pipe, "pipe-delimited"), (Layout::Fixed, "fixed-width")] {
        let tickgate = Tickgate::default();
        let (input, output) = (tickgate.path("taq_20240131"), tickgate.path("day.tg"));
        write_day(&input, layout, rows)?;
        let (mut seconds, mut peer_seconds, mut peak_kib) = (f64::MAX, f64::MAX, 0);
        for _ in 0..ROUNDS {
            peer_seconds = peer_seconds.min(read_lines(&input, rows)?);
            let (taken, kib) = watch(tickgate.command("generate taq_20240131 -o day.tg"))?;
            (seconds, peak_kib) = (seconds.min(taken), peak_kib.max(kib));
            check(&output, rows);
            fs::remove_file(&output)?;
        }
        let (measure, rows) = (format!("A row of TAQ, {name}, converted"), rows as f64);
        table::row(&measure, seconds / rows, "only reading its line", peer_seconds / rows);
        eprintln!("peak memory {} MiB", peak_kib.div_ceil(1024));
    }
    Ok(())
}
