//! `tickgate run` against the thesis's loops, its latency at a set pace, and how a trade's cost
//! grows with the symbols and the window.

mod table;

use std::fs::File;
use std::time::Instant;
use table::{median, pin, quantile, row, seconds};
use tickgate_core::record::{Priced, Tick};
use tickgate_core::symbol::Name;
use tickgate_core::tg::{Columns, Contents, Header};
use tickgate_linux::tg::{Ending, Reader, Writer};
use tickgate_tests::Tickgate;

const THESIS: &str = "--vol price-stddev --window 1h --advance 50ms";
const REFERENCE: &str = "--kernels reference";
const DAY: u32 = 1_705_386;
const SHORT_DAY: u32 = 4000;
const PACE: u32 = 100_000;
const PACED_DAY: u32 = 2 * PACE;
const ROUNDS: usize = 5;

fn make_a_day(tg: &Tickgate, trades: u32) {
    tg.ok(&format!("generate --synthetic {trades} --seed 1 -o market{trades}.tg"));
    tg.ok(&format!("generate --requests-for market{trades}.tg --seed 1 -o requests{trades}.tg"));
}

fn job(trades: u32, flags: &str) -> String {
    format!("run --market market{trades}.tg --requests requests{trades}.tg {THESIS} {flags}")
}

/// The best time of each whole command. They take turns, so that a slow spell falls on all.
fn best_seconds<const N: usize>(tg: &Tickgate, jobs: [String; N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (job, best) in jobs.iter().zip(&mut best) {
            *best = best.min(seconds(|| _ = tg.ok(&format!("{job} -o /dev/null"))));
        }
    }
    best
}

/// The median and the 99th percentile.
fn percentiles(values: &[f64]) -> [f64; 2] {
    [0.5, 0.99].map(|share| quantile(values.iter().copied(), share))
}

fn latencies(tg: &Tickgate, job: &str) -> [f64; 2] {
    tg.ok(&format!("{job} -o paced.tg --force"));
    let results = Reader::open(&tg.path("paced.tg")).unwrap().records::<Priced>();
    let latency = |result: Priced| (result.end_ns - result.start_ns) as f64 / 1e9;
    percentiles(&results.map(Result::unwrap).map(latency).collect::<Vec<_>>())
}

/// How late a loop on each core is, that only waits for the moments at which requests are due.
fn empty_loops() -> [f64; 2] {
    let wait = |nth| {
        pin(nth);
        let (mut lateness, started) = (vec![f64::NAN; PACED_DAY as usize], Instant::now());
        for (sent, late) in lateness.iter_mut().enumerate() {
            while late.is_nan() || *late < 0.0 {
                *late = started.elapsed().as_secs_f64() - sent as f64 / f64::from(PACE);
            }
        }
        lateness
    };
    percentiles(&std::thread::scope(|scope| {
        [0, 1].map(|nth| scope.spawn(move || wait(nth))).map(|it| it.join().unwrap()).concat()
    }))
}

fn thesis(tg: &Tickgate) {
    [DAY, SHORT_DAY, PACED_DAY].into_iter().for_each(|trades| make_a_day(tg, trades));
    let [ours, theirs] = best_seconds(tg, [job(DAY, ""), job(SHORT_DAY, REFERENCE)]);
    let (ours, theirs) = (ours / f64::from(DAY), theirs / f64::from(SHORT_DAY));
    row("A request of the day, CRR 2,048", ours, "the thesis's loops", theirs);

    let half_speed = job(SHORT_DAY, &format!("{REFERENCE} --pace {}", 0.5 / theirs));
    let ([theirs, _], paced) =
        (latencies(tg, &half_speed), job(PACED_DAY, &format!("--pace {PACE}")));
    let rounds = [(); ROUNDS].map(|()| (latencies(tg, &paced), empty_loops()));
    let [p50, p99] = [0, 1].map(|nth| median(rounds.map(|round| round.0[nth])));
    let allowed = p50 + 2.0 * median(rounds.map(|round| round.1[1]));
    row("Latency at 100,000 a second, p50", p50, "those loops, at half their top rate", theirs);
    row("The same, p99", p99, "our p50, and twice an empty loop's p99", allowed);
}

/// Sixty days of trades at even gaps, each in a random symbol.
fn write_market(tg: &Tickgate, symbols: usize, trades: i64) {
    let name = format!("symbols{symbols}.tg");
    let (file, header) = (
        File::create(tg.path(&name)),
        Header { contents: Contents::Market, columns: Columns::NONE },
    );
    let mut market = Writer::new(file.unwrap(), name, header, "").unwrap();
    (0..symbols).for_each(|nth| _ = market.add_symbol(Name::new(&format!("S{nth}")).unwrap()));
    let (mut rng, mut prices) = (fastrand::Rng::with_seed(1), vec![100.0; symbols]);
    for nth in 0..trades {
        let (time_ns, symbol) = (nth * (60 * 86_400_000_000_000 / trades), rng.usize(..symbols));
        prices[symbol] *= 1.0 + 1e-4 * (rng.f64() - 0.5);
        market.push(&Tick::trade(time_ns, symbol as u32, prices[symbol], 100.0, true)).unwrap();
    }
    market.finish(Ending::Complete).unwrap();
}

fn growth(tg: &Tickgate) {
    const TRADES: i64 = 10_000_000;
    [10, 5000].into_iter().for_each(|symbols| write_market(tg, symbols, TRADES));
    tg.write("last.csv", "ts,symbol,type,strike,years,rate\n1971-01-01T00:00:00Z,S0,put,100,1,0\n");
    for vol in ["realized", "price-stddev"] {
        let job = |(symbols, window)| {
            format!(
                "run --market symbols{symbols}.tg --requests last.csv --vol {vol} --window {window}"
            )
        };
        let jobs = [(10, "1h"), (5000, "1h"), (10, "30d"), (5000, "30d")].map(job);
        let [base, wide, long, both] = best_seconds(tg, jobs).map(|it| it / TRADES as f64);
        let peer = "10 symbols, 1 hour";
        row(&format!("A trade, `{vol}`: 5,000 symbols"), wide, peer, base);
        row("The same: a window of 30 days", long, peer, base);
        row("The same: both", both, peer, base);
    }
}

fn main() {
    let tg = Tickgate::default();
    thesis(&tg);
    growth(&tg);
}
