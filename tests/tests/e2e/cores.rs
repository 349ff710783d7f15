//! Dedicated cores and `doctor`, as far as any machine shows them. `tests/guest` has the rest.

use tickgate_linux::Cores;
use tickgate_tests::Tickgate;

const RUN: &str = "run --market m.tg --requests r.tg";

/// Inputs, and two cores.
fn prepare() -> (Tickgate, usize, usize) {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 5000 -o m.tg");
    tickgate.ok("generate --requests-for m.tg -o r.tg");
    let cores = Cores::allowed();
    (tickgate, cores.numbers()[0], cores.numbers()[1])
}

#[test]
fn a_fresh_process_takes_no_fault_on_a_hot_core_and_gives_the_same_results() {
    let (tickgate, hot, chores) = prepare();
    tickgate.ok(&format!("{RUN} -o plain.tg"));
    let flags = format!("--cores {hot} --housekeeping {chores} --lock-memory off");
    let said = tickgate.ok(&format!("{RUN} -o hot.tg {flags}")).stderr;
    assert!(said.contains(&format!("cores: {hot}; housekeeping: {chores}\n")), "{said}");
    assert!(said.contains("hot threads: 0 page faults"), "{said}");
    tickgate.ok("analyze hot.tg plain.tg");
}

#[test]
fn realtime_never_shares_a_core_with_the_files() {
    let (tickgate, hot, _) = prepare();
    let alone = format!("{RUN} -o out.tg --cores {hot} --housekeeping none --realtime");
    tickgate.fails(&alone, 2, &["SCHED_FIFO", "housekeeping core"]);
    assert!(!tickgate.path("out.tg").exists());
    let said = tickgate.ok(&format!("{alone} try")).stderr;
    assert_eq!(said.matches("warning: cannot use SCHED_FIFO").count(), 1, "{said}");
}

#[test]
fn cores_that_cannot_be_had_are_refused() {
    let (tickgate, hot, _) = prepare();
    let run = format!("{RUN} -o /dev/null --cores");
    tickgate.fails(&format!("{run} {hot} --housekeeping {hot}"), 2, &["cannot both"]);
    tickgate.fails(&format!("{run} {hot} --housekeeping 99999"), 2, &["core 99999"]);
    if matches!(Cores::isolated(), Err(tickgate_linux::Error::NoIsolatedCores)) {
        tickgate.fails(&format!("{run} isolated"), 2, &["no isolated cores", "tickgate doctor"]);
    }
}

#[test]
fn doctor_measures_every_allowed_core() {
    let printed = Tickgate::default().ok("doctor --duration 10ms --json").stdout;
    let report: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(report["checks"][0]["name"], "isolcpus");
    for &core in Cores::allowed().numbers() {
        let row = report["cores"].as_array().unwrap().iter().find(|row| row["core"] == core);
        assert!(row.unwrap()["jitter"]["longest_ns"].as_i64().unwrap() > 0);
    }
}
