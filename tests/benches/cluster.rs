//! What a message costs on three local servers, beside `run`, and how long a failure holds results up.

mod table;

use std::time::Instant;
use table::{quantile, row};
use tickgate_core::record::Priced;
use tickgate_linux::tg::Reader;
use tickgate_tests::{Cluster, Service};

const TRADES: u32 = 1_705_386;
const DAY: &str = "--market market.tg --requests requests.tg";
const PACE: u32 = 20_000;

/// A process's own processor time, or that of the children that it has waited for.
fn processor_seconds(process: &str, of_children: bool) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit(')').next().unwrap().split_whitespace();
    let ticks = fields.skip(if of_children { 13 } else { 11 }).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

/// The processor time of a command that has been started.
fn finish(command: Service) -> f64 {
    let (before, outcome) = (processor_seconds("self", true), command.wait());
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    processor_seconds("self", true) - before
}

fn make_a_day(cluster: &Cluster, trades: u32) {
    cluster.tickgate.ok(&format!("generate --synthetic {trades} --seed 1 -o market.tg"));
    cluster.tickgate.ok("generate --requests-for market.tg --seed 1 -o requests.tg");
}

fn cost(name: &str, flags: &str) {
    let cluster = Cluster::default();
    let (tg, (worker, _)) = (&cluster.tickgate, cluster.worker(""));
    make_a_day(&cluster, TRADES);
    let contracts =
        (0..1000).map(|it| format!("*,call,{},0.5,0.04\n", 50.0 + f64::from(it) / 10.0));
    tg.write(
        "book.csv",
        "symbol,type,strike,years,rate\n".to_owned() + &contracts.collect::<String>(),
    );
    let started = Instant::now();
    let alone = finish(Service::spawn(&mut tg.command(&format!("run {flags} -o /dev/null"))));
    let alone_seconds = started.elapsed().as_secs_f64();

    let publisher = cluster.start(&format!("publish day {flags} --partitions 10"));
    publisher.says("publishing");
    let (started, collector) = (Instant::now(), cluster.start("collect day -o /dev/null"));
    let results = publisher.says("events for ").split(' ').next().unwrap().parse::<f64>().unwrap();
    let [publishing, collecting] = [publisher, collector].map(finish);
    let seconds = started.elapsed().as_secs_f64();
    let working = processor_seconds(&worker.child.id().to_string(), false);
    let server =
        |node| processor_seconds(&cluster.process(node).as_raw_nonzero().to_string(), false);
    let serving: f64 = ["node1", "node2", "node3"].map(server).iter().sum();
    let bytes: f64 = cluster.status("")[0][6].parse().unwrap();
    let [alone, publishing, working, collecting, serving] =
        [alone, publishing, working, collecting, serving].map(|seconds| seconds * 1e6 / results);
    row(
        &format!("A result on a local cluster, {name}"),
        seconds / results,
        "`run`",
        alone_seconds / results,
    );
    eprintln!(
        "{:.0} bytes, and so many µs of a core: publisher {publishing:.2}, worker {working:.2}, \
         collector {collecting:.2}, three servers {serving:.2}; `run` {alone:.2}",
        bytes / results
    );
}

/// `fail` is called when every partition has results. Without a failure, the worst is a stall.
fn latency(name: &str, fail: impl FnOnce(&Cluster, &mut Vec<Service>)) {
    let cluster = Cluster::default();
    make_a_day(&cluster, 15 * PACE);
    let mut workers = Vec::from([(); 2].map(|()| cluster.worker("--snapshot-every 1s").0));
    let collector = cluster.start("collect day -o day.tg");
    let publisher = cluster.start(&format!("publish day {DAY} --partitions 4 --pace {PACE}"));
    publisher.says("publishing");
    std::thread::sleep(std::time::Duration::from_secs(3));
    fail(&cluster, &mut workers);
    _ = [publisher, collector].map(finish);
    let results = Reader::open(&cluster.tickgate.path("day.tg")).unwrap().records::<Priced>();
    // The first requests wait for the workers to notice the run.
    let results = results.skip(2 * PACE as usize).map(Result::unwrap);
    let latencies_ms: Vec<f64> = results.map(|it| (it.end_ns - it.start_ns) as f64 / 1e6).collect();
    let [p50, p99, max] =
        [0.5, 0.99, 1.0].map(|share| quantile(latencies_ms.iter().copied(), share));
    eprintln!("{name}: p50 {p50:.1} ms, p99 {p99:.1} ms, max {max:.0} ms");
}

fn main() {
    cost("for a request", DAY);
    cost("for a book", "--market market.tg --contracts book.csv --reprice 1m --greeks");
    latency("no failure", |_, _| ());
    latency("a worker is stopped", |_, workers| _ = workers.remove(0).stop());
    latency("a worker is killed", |_, workers| _ = workers.remove(0));
    latency("the leader is killed", |cluster, _| cluster.kill_leader("day"));
}
