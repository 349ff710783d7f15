//! `tickgate serve` on one core, under a loopback replay from another, against a loop that only
//! receives the same packets. The arguments are the messages a second, and the seconds.

mod table;

use std::io::Read;
use std::process::{Child, Stdio};
use std::thread;
use std::time::SystemTime;
use table::{core, pin, quantile, row};
use tickgate_linux::Capture;
use tickgate_tests::{Service, Tickgate};

const SERVICE_CORE: usize = 1;
const SENDER_CORE: usize = 0;

fn replay(tg: &Tickgate, to: &str, rate: u64) -> Child {
    let mut replay =
        tg.command(&format!("replay market.tg --feed iex-tops --send-to {to} --pace {rate}"));
    replay.stderr(Stdio::inherit()).spawn().expect("tickgate starts")
}

/// The median and the 99th percentile of a packet's wait.
fn only_receive(tg: &Tickgate, rate: u64) -> [f64; 2] {
    let mut capture =
        Capture::listen(&["127.0.0.1:0".parse().expect("an address")], None).expect("a socket");
    let (mut sender, mut waits_ns) =
        (replay(tg, &capture.addresses()[0].to_string(), rate), Vec::with_capacity(1 << 24));
    pin(SERVICE_CORE);
    for round in 0_u64.. {
        let note = |_, arrival_ns, _: &[u8]| {
            let now = SystemTime::UNIX_EPOCH.elapsed().expect("it is after 1970");
            waits_ns.push(now.as_nanos() as i64 - arrival_ns);
        };
        let is_idle = capture.poll(32, note).expect("a socket") == 0;
        if is_idle && round % 4096 == 0 && sender.try_wait().expect("a child").is_some() {
            break;
        }
    }
    sender.wait().expect("a child");
    pin(SENDER_CORE);
    [0.5, 0.99].map(|share| quantile(waits_ns.iter().map(|ns| *ns as f64 / 1e9), share))
}

/// As [`only_receive`].
fn serve(tg: &Tickgate, rate: u64, messages: u64, flags: &str) -> [f64; 2] {
    let service = Service::start(
        tg,
        &format!(
            "--feed iex-tops@127.0.0.1:0 --clock feed --contracts book.csv --cores {} --housekeeping none {flags}",
            core(SERVICE_CORE)
        ),
    );
    service.says("ready");
    let mut subscriber = service.connect();
    subscriber.command("!subscribe");
    // It shares the sender's core, so it reads in gulps.
    let reader = thread::spawn(move || {
        let mut buffer = vec![0; 1 << 20];
        while subscriber.reader.read(&mut buffer).is_ok_and(|bytes| bytes > 0) {
            thread::sleep(std::time::Duration::from_millis(1));
        }
    });
    let sent = replay(tg, &service.says("receiving iex-tops at "), rate).wait().expect("a child");
    assert!(sent.success());
    thread::sleep(std::time::Duration::from_millis(200));
    let priced = service.metric("tickgate_results_total");
    let said = service.stop().stderr;
    reader.join().expect("no panic");
    eprintln!("serve {flags}: {} of {messages} messages lost", messages as f64 - priced);
    let summary = said.split_once("packet to price:").expect("its summary").1;
    ["p50 ", "p99 "].map(|name| {
        let micros = summary.split_once(name).and_then(|it| it.1.split(' ').next()?.parse().ok());
        micros.map(|micros: f64| micros / 1e6).expect("a percentile")
    })
}

fn main() {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let (rate, seconds) = (numbers.next().unwrap_or(200_000), numbers.next().unwrap_or(10));
    let (tg, messages) = (Tickgate::default(), rate * seconds);
    tg.ok(&format!("generate --synthetic {messages} --seed 1 -o market.tg"));
    tg.write("book.csv", "id,symbol,type,strike,years,rate\nc,*,call,100,0.25,0.04\n");
    pin(SENDER_CORE);
    let (bare, peer) = (only_receive(&tg, rate), "a loop that only receives it");
    let served = serve(&tg, rate, messages, "");
    row("From a packet to its prices, p50", served[0], peer, bare[0]);
    row("The same, p99", served[1], peer, bare[1]);
    let journaled = serve(&tg, rate, messages, "--journal journal.tg");
    row("The same with `--journal`, p50", journaled[0], peer, bare[0]);
}
