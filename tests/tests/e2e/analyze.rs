//! `analyze` passes what the engine wrote, and catches each kind of wrong result.

use serde_json::{Value, json};
use std::fmt::Write;
use std::fs::File;
use tickgate_core::record::{ABSENT, Priced, Right, Status, Style};
use tickgate_core::symbol::Name;
use tickgate_linux::tg::{Ending, Reader, Writer};
use tickgate_tests::Tickgate;

pub const INPUTS: &str = "--market trades.csv --requests requests.csv";
const REQUESTS: usize = 600;

/// Ties, pauses, irregular trades, a flat price, and requests that end in every status.
fn day() -> Tickgate {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut trades = "ts,symbol,price,size,regular\n".to_owned();
    let mut requests = "ts,symbol,type,strike,years,rate,vol,id\n".to_owned();
    let (mut time_ns, mut prices) = (1_438_781_400_000_000_000_i64, [100.0, 20.0, 99.99]);
    for step in 0..REQUESTS * 10 {
        time_ns += [0, 1_000, rng.i64(0..4_000_000_000)][rng.usize(..3)];
        time_ns += if step == 4000 { 5_000_000_000_000 } else { 0 };
        let symbol = rng.usize(..3);
        prices[symbol] += [0.02, 0.01, 0.0][symbol] * f64::from(rng.i32(-2..=2));
        let (name, price) = (["A", "B", "FLAT"][symbol], prices[symbol]);
        let (size, regular) = (rng.u32(1..500), u8::from(rng.u8(..10) > 0));
        writeln!(trades, "{time_ns},{name},{price:.2},{size},{regular}").unwrap();
        if step % 10 == 0 {
            let (name, terms) = match step / 10 % 50 {
                1 => ("NONE", "100,1,0.01,"),
                2 => ("NONE", "100,1,0.01,0.3"),
                3 => (name, "-1,1,0.01,"),
                4 => (name, "100,-1,0.01,"),
                5 => (name, "100,1,0.01,0"),
                6 => (name, "100,1,0.01,-0.2"),
                7 => (name, "100,1,0.01,NaN"),
                8 => (name, "100,1,-1000,0.2"),
                _ => (name, "100,0.5,0.01,"),
            };
            let right = ["call", "put"][rng.usize(..2)];
            writeln!(requests, "{time_ns},{name},{right},{terms},r{step}").unwrap();
        }
    }
    let tickgate = Tickgate::default();
    tickgate.write("trades.csv", trades);
    tickgate.write("requests.csv", requests);
    tickgate
}

pub fn finished_run() -> Tickgate {
    let tickgate = day();
    tickgate.ok(&format!("run {INPUTS} --steps 64 -o out.tg"));
    tickgate
}

fn report(tickgate: &Tickgate, arguments: &str) -> Value {
    serde_json::from_str(&tickgate.ok(&format!("analyze --json {arguments}")).stdout).unwrap()
}

/// Copies `out.tg` to `edited.tg`, with sound checksums.
pub fn rewrite(tickgate: &Tickgate, ending: Ending, edit: impl FnOnce(&mut Vec<Priced>)) {
    let reader = Reader::open(&tickgate.path("out.tg")).unwrap();
    let file = File::create(tickgate.path("edited.tg")).unwrap();
    let mut writer = Writer::new(file, String::new(), reader.header(), reader.notes()).unwrap();
    for entry in reader.symbols() {
        writer.add_symbol(entry.name);
    }
    let mut results: Vec<Priced> = reader.records().map(Result::unwrap).collect();
    edit(&mut results);
    results.iter().for_each(|result| writer.push(result).unwrap());
    writer.finish(ending).unwrap();
}

/// Edits the last call that is `ok` near the money at an estimated volatility, and gives its `seq`.
pub fn tamper(tickgate: &Tickgate, edit: fn(&mut Priced)) -> u64 {
    let mut seq = 0;
    rewrite(tickgate, Ending::Complete, |results| {
        let is_ordinary = |result: &&mut Priced| {
            (result.status(), result.right()) == (Status::Ok, Right::Call)
                && result.vol > 0.0
                && result.spot > 90.0
        };
        let result = results.iter_mut().rfind(is_ordinary).unwrap();
        seq = result.seq;
        edit(result);
    });
    seq
}

#[test]
fn verifies_every_estimator_in_full() {
    let tickgate = day();
    for flags in [
        "",
        "--trades all --max-age 1s",
        "--window 10m --advance 7s --sample 1s --lag 1",
        "--window 90s --advance 2m --sample 1s --lag 3 --max-gap 10s",
        "--vol ewma --half-life 5m --window 30m --advance 7s",
        "--vol price-stddev --window 1h --advance 50ms",
        "--vol 0 --model black-scholes",
        "--vol 0.2 --greeks --variance-time trading",
    ] {
        tickgate.ok(&format!("run {INPUTS} {flags} --steps 64 -o out.tg --force"));
        let report = report(&tickgate, &format!("out.tg {INPUTS}"));
        assert_eq!((&report["verified"], &report["results"]), (&json!(true), &json!(REQUESTS)));
        for coverage in ["prices", "volatilities"].map(|check| &report["checks"][check]) {
            assert_eq!(coverage["recomputed"], coverage["of"], "{flags}");
        }
        assert!(report["checks"]["prices"]["of"].as_u64().unwrap() > 100, "{flags}: {report}");
    }
}

#[test]
fn claims_no_more_than_consistency_without_the_inputs() {
    let tickgate = finished_run();
    let report = report(&tickgate, "out.tg");
    assert_eq!((&report["verified"], &report["verdict"]), (&json!(false), &json!("consistent")));
    assert_eq!(report["not_checked"], json!(["requests", "spots", "volatilities"]));
    let statuses: Vec<&String> = report["statuses"].as_object().unwrap().keys().collect();
    assert_eq!(statuses, ["expired", "invalid", "no_trade", "no_volatility", "ok", "warming"]);
    assert!(tickgate.ok("analyze out.tg").stdout.contains("give the run's inputs"));
}

/// A field's name in messages, and an edit that makes it wrong.
type Fault = (&'static str, fn(&mut Priced));

#[test]
fn catches_what_a_result_alone_gives_away() {
    let tickgate = finished_run();
    let faults: [Fault; 8] = [
        ("seq", |result| result.seq += 1),
        ("price", |result| result.price += 1e-7),
        ("price", |result| result.price = -1e-300),
        ("price", |result| result.price = ABSENT),
        ("status", |result| result.set_status(Status::Stale)),
        ("status", |result| {
            result.price = ABSENT;
            result.set_status(Status::Invalid);
        }),
        ("spot_ts", |result| result.spot_time_ns = result.head.time_ns + 1),
        ("end_ns", |result| result.end_ns = result.start_ns - 1),
    ];
    for (field, edit) in faults {
        let seq = tamper(&tickgate, edit);
        tickgate.fails("analyze edited.tg", 1, &[&format!("seq {seq}, {field}: got"), "wanted"]);
    }
}

#[test]
fn catches_what_only_the_inputs_give_away() {
    let tickgate = finished_run();
    let faults: [Fault; 13] = [
        ("symbol", |result| result.head.symbol ^= 1),
        ("ts", |result| result.head.time_ns += 1),
        ("id", |result| result.id = Name::new("other").unwrap()),
        ("type", |result| {
            let head = result.head;
            result.head = Priced::head_for(head.time_ns, head.symbol, Right::Put, Style::European);
        }),
        ("strike", |result| result.strike = result.strike.next_up()),
        ("years", |result| result.years = result.years.next_up()),
        ("rate", |result| result.rate = result.rate.next_up()),
        ("dividend_yield", |result| result.dividend_yield = 1e-20),
        ("spot", |result| result.spot = result.spot.next_up()),
        ("spot_ts", |result| result.spot_time_ns -= 1),
        ("vol", |result| result.vol *= 1.00001),
        ("vol", |result| {
            (result.vol, result.price) = (ABSENT, ABSENT);
            result.set_status(Status::NoVolatility);
        }),
        ("status", |result| result.set_status(Status::Warming)),
    ];
    for (field, edit) in faults {
        let seq = tamper(&tickgate, edit);
        let said = format!("seq {seq}, {field}: got");
        tickgate.fails(&format!("analyze edited.tg {INPUTS}"), 1, &[&said]);
    }
}

#[test]
fn catches_a_wrong_greek() {
    let faults: [Fault; 6] = [
        ("delta", |result| result.delta = -result.delta),
        ("gamma", |result| result.gamma *= 1.3),
        ("vega", |result| result.vega /= 100.0),
        ("theta", |result| result.theta /= 365.0),
        ("rho", |result| result.rho *= 0.7),
        ("rho", |result| result.rho = ABSENT),
    ];
    let tickgate = Tickgate::default();
    tickgate.write("trades.csv", "ts,symbol,price,size\n1438781400000000000,A,100,1\n");
    for style in ["american", "european"] {
        let book = format!("symbol,type,style,strike,years,rate\nA,call,{style},100,0.5,0.04\n");
        tickgate.write("book.csv", book);
        tickgate.ok(
            "run --market trades.csv --contracts book.csv --vol 0.3 --greeks -o out.tg --force",
        );
        assert_eq!(
            report(&tickgate, "out.tg")["checks"]["greeks"],
            json!({"recomputed": 1, "of": 1})
        );
        for (field, edit) in faults {
            tamper(&tickgate, edit);
            tickgate.fails("analyze edited.tg", 1, &[&format!("seq 0, {field}: got")]);
        }
    }
    tamper(&tickgate, |result| result.delta += 1e-6);
    tickgate.fails("analyze edited.tg", 1, &["seq 0, delta: got"]);
}

#[test]
fn only_a_stopped_run_may_lack_its_last_results() {
    let tickgate = finished_run();
    let analyze = format!("analyze edited.tg {INPUTS}");
    rewrite(&tickgate, Ending::Complete, |results| results.truncate(100));
    tickgate.fails(&analyze, 1, &["seq 100, result: got none", "600 requests"]);
    rewrite(&tickgate, Ending::Complete, |results| results.push(results[REQUESTS - 1]));
    tickgate.fails(&analyze, 1, &["seq 600, result: got one"]);
    rewrite(&tickgate, Ending::StoppedEarly, |results| _ = results.remove(50));
    tickgate.fails(&analyze, 1, &["seq 50, seq: got 51, wanted 50", "more"]);

    rewrite(&tickgate, Ending::StoppedEarly, |results| results.truncate(100));
    let said = tickgate.ok(&analyze).stdout;
    assert!(said.contains("100 for 600 requests; the run was stopped early"), "{said}");
    assert!(tickgate.ok("dump edited.tg").stderr.contains("stopped early"));
}

#[test]
fn measures_the_clock_stamps_and_leaves_them_out_of_the_digest() {
    let tickgate = finished_run();
    rewrite(&tickgate, Ending::Complete, |results| {
        for (place, result) in (0..).zip(results) {
            (result.start_ns, result.end_ns) = (1000 * place, 1000 * place + place + 1);
        }
    });
    let edited = report(&tickgate, "edited.tg");
    let wanted = json!({
        "min": 1, "p1": 6, "p25": 150, "p50": 300, "p75": 450, "p99": 594, "p999": 600,
        "max": 600, "mean": 300.5,
    });
    assert_eq!(edited["latency_ns"], wanted);
    assert_eq!(edited["throughput"], json!(600e9 / 599_600.0));
    assert_eq!(edited["digest"], report(&tickgate, "out.tg")["digest"]);
}

#[test]
fn refuses_what_is_not_a_whole_results_file() {
    let tickgate = finished_run();
    tickgate.ok("generate trades.csv -o trades.tg");
    tickgate.fails("analyze trades.tg", 2, &["holds no results"]);
    tickgate.fails("analyze out.tg --market trades.tg", 2, &["--requests"]);
    let whole = tickgate.read("out.tg");
    tickgate.write("cut.tg", &whole[..whole.len() / 2]);
    tickgate.fails("analyze cut.tg", 2, &["cut short"]);
}
