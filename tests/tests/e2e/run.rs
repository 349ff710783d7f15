//! `tickgate run`: matching, layouts, limits and ways to stop.

use std::process::Stdio;
use std::time::Duration;
use tickgate_tests::{Row, Tickgate};

const FILES: &str = "--market market.tg --requests requests.tg";

fn with_synthetic_day(trades: u32) -> Tickgate {
    let tg = Tickgate::default();
    tg.ok(&format!("generate --synthetic {trades} --seed 3 -o market.tg"));
    tg.ok("generate --requests-for market.tg --seed 3 -o requests.tg");
    tg
}

/// Runs and verifies, and gives the analyzer's report.
fn verified(tg: &Tickgate, flags: &str) -> serde_json::Value {
    tg.ok(&format!("run {FILES} -o out.tg --force {flags}"));
    let report = tg.ok(&format!("analyze out.tg {FILES} --json")).stdout;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["verified"], true, "{flags}");
    report
}

fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

#[test]
fn a_request_sees_every_trade_up_to_its_time_and_a_later_file_wins_a_tie() {
    let tg = Tickgate::default();
    tg.write(
        "a.csv",
        "ts,symbol,price,size\n2024-01-02T15:00:00Z,A,10,1\n2024-01-02T15:00:01Z,A,12,1\n",
    );
    tg.write(
        "b.csv",
        "ts,symbol,price,size\n2024-01-02T15:00:00Z,B,70,1\n2024-01-02T15:00:00Z,A,11,1\n",
    );
    tg.write(
        "requests.csv",
        "ts,symbol,type,strike,years,rate,id\n\
         2024-01-02T14:59:59.999999999Z,A,call,4,0,0,early\n\
         2024-01-02T15:00:00Z,A,call,4,0,0,tied\n\
         2024-01-02T15:00:00Z,C,call,4,0,0,unknown\n\
         2024-01-02T15:00:01Z,A,call,NaN,0,0,nan\n\
         2024-01-02T15:00:01Z,A,call,4,0,0,late\n",
    );
    tg.ok("generate a.csv -o a.tg");
    tg.ok("generate b.csv -o b.tg");
    for (market, tied) in [("a.tg b.tg", "7"), ("b.tg a.tg", "6"), ("a.csv b.tg", "7")] {
        tg.ok(&format!(
            "run --market {market} --requests requests.csv --vol 0.2 -o out.csv --force"
        ));
        let rows = tickgate_tests::rows(str::from_utf8(&tg.read("out.csv")).unwrap());
        assert_eq!(column(&rows, "id"), ["early", "tied", "unknown", "nan", "late"]);
        assert_eq!(column(&rows, "status"), ["no_trade", "ok", "no_trade", "invalid", "ok"]);
        let prices = column(&rows, "price").into_iter().map(|price| price.trim_end_matches(".0"));
        assert!(prices.eq(["", tied, "", "", "8"]), "{market}: {rows:?}");
    }
}

#[test]
fn every_estimator_verifies_with_either_kernels() {
    let tg = with_synthetic_day(6000);
    for vol in ["realized", "ewma --half-life 20m", "price-stddev", "0.3"] {
        for kernels in ["fast", "reference --window-workers 3"] {
            let flags = format!(
                "--vol {vol} --window 2h --advance 7s --lag 3 --steps 40 --kernels {kernels}"
            );
            assert!(verified(&tg, &flags)["statuses"]["ok"].as_u64().unwrap() > 500, "{flags}");
        }
    }
}

#[test]
fn simulated_greeks_verify() {
    let tg = with_synthetic_day(3000);
    for paths in [100, 5000] {
        let report =
            verified(&tg, &format!("--vol 0.4 --model monte-carlo --paths {paths} --greeks"));
        assert!(report["checks"]["greeks"]["recomputed"].as_u64().unwrap() > 2000);
    }
}

#[test]
fn no_layout_changes_a_bit() {
    let tg = with_synthetic_day(3000);
    let want = verified(&tg, "--window 1h")["digest"].clone();
    for layout in [
        "--fused",
        "--fused --window-workers 4 --heartbeat 1",
        "--window-workers 8 --pricers 19 --heartbeat 0 --lane-slots 2",
        "--window-workers 2 --pricers 3 --lane-slots 1 --idle sleep",
        "--pace 100000 --idle yield --simd scalar",
        "--window-workers 3 --pricers 4 --heartbeat never --lane-slots 4",
        "--pricers 3 --dispatch queue --queue spin-lock",
        "--pricers 3 --dispatch queue --queue list --heartbeat never --lane-slots 2",
        "--window-workers 2 --pricers 3 --dispatch batch --batch 7 --lane-slots 2",
        "--fused --dispatch batch",
        "--max-symbols 16000 --panes 700",
    ] {
        assert_eq!(verified(&tg, &format!("--window 1h {layout}"))["digest"], want, "{layout}");
    }
}

#[test]
fn a_preset_is_flags_that_others_override() {
    let tg = with_synthetic_day(3000);
    let thesis = verified(&tg, "--vol price-stddev --window 1h --advance 50ms");
    assert_eq!(verified(&tg, "--preset E7C")["digest"], thesis["digest"]);
    let overridden = verified(&tg, "--preset e7c --pricers 5 --window 2h")["run"].clone();
    assert_eq!(overridden["settings"]["volatility"]["window"], "2h");
    assert!(overridden["layout"].as_str().unwrap().starts_with("2 window workers and 5 pricers"));
    assert!(verified(&tg, "--preset E7P --fused")["statuses"]["ok"].is_u64());

    for preset in ["E1F", "E2F", "E3F", "E4F", "E5P", "E5F", "E6P", "E6F", "E6C"] {
        tg.ok(&format!("run --market market.tg --preset {preset} --steps 50 -o out.tg --force"));
        tg.ok("analyze out.tg --market market.tg --thesis-call");
        let last = tg.table("dump out.tg").pop().unwrap();
        assert_eq!((last["seq"].as_str(), last["strike"].parse()), ("2999", Ok(75.0)), "{preset}");
        assert_eq!(last["price"].is_empty(), preset.ends_with('P'), "{preset}");
    }
    tg.fails("run --market market.tg --preset E7F -o no.tg", 2, &["--requests"]);
}

#[test]
fn without_pricers_results_keep_their_spot_and_volatility() {
    let tg = with_synthetic_day(500);
    verified(&tg, "--pricers 0 --vol 0.2");
    let last = tg.table("dump out.tg").pop().unwrap();
    assert_eq!([&last["status"], &last["price"], &last["vol"]], ["unpriced", "", "0.2"]);
    assert!(!last["spot"].is_empty());
}

#[test]
fn a_full_pool_or_table_names_its_flag_and_leaves_no_file() {
    let tg = with_synthetic_day(5000);
    let run = format!("run {FILES} -o out.tg --vol price-stddev --advance 50ms --window 1h");
    tg.fails(&format!("{run} --panes 10"), 1, &["--panes"]);
    tg.fails(&format!("{run} --max-symbols 9"), 1, &["--max-symbols"]);
    let huge = "--kernels reference --window 1000d --advance 1us";
    tg.fails(&format!("run {FILES} -o out.tg {huge}"), 2, &["MiB", "--advance"]);
    assert!(!tg.path("out.tg").exists());
}

#[test]
fn damage_deep_in_an_input_stops_the_run_and_leaves_no_file() {
    let tg = with_synthetic_day(20_000);
    let mut bytes = tg.read("market.tg");
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    tg.write("market.tg", bytes);
    tg.fails(&format!("run {FILES} -o out.tg"), 2, &["market.tg", "checksum"]);
    assert!(!tg.path("out.tg").exists());
}

#[test]
fn an_interrupt_leaves_a_readable_prefix_marked_as_stopped() {
    let tg = with_synthetic_day(20_000);
    let mut command = tg.command(&format!("run {FILES} -o stopped.tg --pace 200 --idle sleep"));
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    while tg.path("stopped.tg").metadata().map_or(0, |file| file.len()) < 4096 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    let pid = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));

    assert!(tg.ok(&format!("analyze stopped.tg {FILES}")).stdout.contains("stopped early"));
    tg.ok(&format!("run {FILES} -o whole.tg"));
    let (stopped, whole) = (tg.table("dump stopped.tg"), tg.table("dump whole.tg"));
    assert!(whole.starts_with(&stopped) && (1..whole.len()).contains(&stopped.len()));
}

#[test]
fn messages_that_cannot_be_written_do_not_stop_a_run() {
    let tg = with_synthetic_day(100);
    let full = std::fs::File::create("/dev/full").unwrap();
    assert!(tg.command(&format!("run {FILES} -o out.tg")).stderr(full).status().unwrap().success());
    assert_eq!(tg.table("dump out.tg").len(), 100);
}

#[test]
fn no_requests_give_no_results() {
    let tg = with_synthetic_day(100);
    tg.write("none.csv", "ts,symbol,type,strike,years,rate\n");
    tg.ok("run --market market.tg --requests none.csv -o out.tg");
    assert!(tg.table("dump out.tg").is_empty());
}

#[test]
fn a_market_of_many_symbols_is_verified_in_any_layout() {
    let (tickgate, mut rng) = (Tickgate::default(), fastrand::Rng::with_seed(1));
    let trade =
        |second| format!("{},S{},{},1\n", 1_700_000_000 + second, rng.u32(..700), rng.u32(90..110));
    tickgate.write(
        "wide.csv",
        format!("ts,symbol,price,size\n{}", (0..30_000).map(trade).collect::<String>()),
    );
    tickgate.ok("generate --requests-for wide.csv -o requests.tg");
    let inputs = "--market wide.csv --requests requests.tg";
    for (output, layout) in [("one.tg", "--fused"), ("three.tg", "--window-workers 3")] {
        tickgate.ok(&format!("run {inputs} --vol price-stddev --window 4h {layout} -o {output}"));
    }
    tickgate.ok(&format!("analyze one.tg {inputs}"));
    assert!(tickgate.ok("analyze one.tg three.tg").stdout.starts_with("Same results"));
}
