//! The clients of `tickgate serve`: each way in, both encodings, and the limits.

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use std::fs::File;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::thread;
use tickgate_core::record::{Contract, Priced, Request, Right};
use tickgate_core::symbol::Name;
use tickgate_tests::{Row, Service, Tickgate, eventually, rows};

const MARKET: &str = "--warmup trades.csv --vol 0.2 --model black-scholes --panes 1000";
const HEADER: &str = "id,symbol,type,strike,years,rate\n";

fn folder() -> Tickgate {
    let tg = Tickgate::default();
    tg.write("trades.csv", "ts,symbol,price,size\n1704207600,A,100,1\n1704207601,B,50,1\n");
    tg
}

fn requests(prefix: &str, count: usize) -> String {
    let row = |n| format!("{prefix}{n},{},call,{},1,0.05\n", ["A", "B"][n % 2], 60 + n % 50);
    HEADER.to_owned() + &(0..count).map(row).collect::<String>()
}

#[track_caller]
fn assert_answers(answers: &[Row], prefix: &str, count: usize) {
    assert_eq!(answers.len(), count);
    for (n, row) in answers.iter().enumerate() {
        assert_eq!(row["id"], format!("{prefix}{n}"));
        assert_eq!([&row["spot"], &row["status"]], [["100.0", "50.0"][n % 2], "ok"]);
    }
}

fn event(name: &str) -> String {
    format!("tickgate_client_events_total{{event=\"{name}\"")
}

#[test]
fn a_requests_file_on_standard_input_gets_the_prices_of_a_run() {
    let tg = folder();
    tg.write(
        "requests.csv",
        "\u{feff}Time,Ticker,Right,Style,Strike,T,Rate,ID\r\n\
         1704207700,A,C,european,100,1,0.05,=1+1\r\n\r\n\
         1704207701,B,P,american,55,0.5,5%,\"a,b\"\r\n\
         1704207702,C,P,european,1,1,0,",
    );
    tg.ok("run --market trades.csv --requests requests.csv --vol 0.2 --greeks -o run.csv");
    let mut serve = tg.command("serve --warmup trades.csv --vol 0.2 --greeks --panes 1000");
    let output = serve.stdin(File::open(tg.path("requests.csv")).unwrap()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && stderr.contains("`ts` of requests is ignored"), "{stderr}");
    let [served, run] =
        [output.stdout, tg.read("run.csv")].map(|text| rows(str::from_utf8(&text).unwrap()));
    assert_eq!((served.len(), run.len()), (3, 3));
    for (served, run) in served.iter().zip(&run) {
        run.iter()
            .filter(|it| it.0 != "ts")
            .for_each(|(name, cell)| assert_eq!(&served[name], cell));
    }
}

#[test]
fn a_standard_output_that_is_not_read_stalls_nobody_and_loses_nothing() {
    let tg = folder();
    tg.write("requests.csv", requests("s", 20_000));
    let mut serve = tg.command(&format!("serve --stdin --listen 0 --client-timeout 1s {MARKET}"));
    serve.stdin(File::open(tg.path("requests.csv")).unwrap()).stdout(Stdio::piped());
    let mut service = Service::spawn(&mut serve);
    let mut other = service.connect();
    other.send(HEADER);
    // Standard input is held back once the service's count of results stops running ahead.
    let mut last_seq = 0;
    eventually(
        || "back-pressure".to_owned(),
        || {
            other.send("o,A,call,100,1,0\n");
            let seq: u64 = other.row()["seq"].parse().unwrap();
            (std::mem::replace(&mut last_seq, seq) + 1 == seq && seq > 2000).then_some(())
        },
    );
    assert!(last_seq < 20_000);
    let mut text = String::new();
    let mut stdout = std::io::BufReader::new(service.child.stdout.take().unwrap());
    (0..=20_000).for_each(|_| _ = std::io::BufRead::read_line(&mut stdout, &mut text).unwrap());
    assert_answers(&rows(&text), "s", 20_000);
    assert_eq!(service.stop().code, Some(0));
}

#[test]
fn a_closed_standard_output_ends_the_service_and_a_full_one_fails_it() {
    let tg = folder();
    let mut serve = tg.command(&format!("serve {MARKET}"));
    let mut service = Service::spawn(serve.stdin(Stdio::piped()).stdout(Stdio::piped()));
    drop(service.child.stdout.take());
    service.child.stdin.as_mut().unwrap().write_all(requests("a", 9).as_bytes()).unwrap();
    assert_eq!(service.wait().code, Some(0));

    let full = File::options().write(true).open("/dev/full").unwrap();
    let outcome = Service::spawn(serve.stdin(Stdio::null()).stdout(full)).wait();
    assert!(outcome.code == Some(1) && outcome.stderr.contains("standard output"), "{outcome:?}");

    let folder = File::open(tg.path(".")).unwrap();
    let outcome = Service::spawn(serve.stdin(folder).stdout(Stdio::null())).wait();
    assert!(outcome.code == Some(2) && outcome.stderr.contains("standard input"), "{outcome:?}");
}

#[test]
fn many_clients_at_once_each_get_their_own_answers_in_order() {
    const CLIENTS: usize = 40;
    const EACH: usize = 1500;
    let tg = folder();
    let service = Service::start(&tg, &format!("{MARKET} --socket socket --client-timeout 1h"));
    let (address, socket) = (service.address(), tg.path("socket"));
    let converse = |number: usize| {
        let stream: std::os::fd::OwnedFd = match number % 2 {
            0 => std::net::TcpStream::connect(address).unwrap().into(),
            _ => UnixStream::connect(&socket).unwrap().into(),
        };
        // Reading, writing and shutting down are the same for either kind.
        let (stream, prefix, mut text) =
            (UnixStream::from(stream), format!("c{number}-"), String::new());
        thread::scope(|scope| {
            scope.spawn(|| {
                (&stream).write_all(requests(&prefix, EACH).as_bytes()).unwrap();
                stream.shutdown(Shutdown::Write).unwrap();
            });
            (&stream).read_to_string(&mut text).unwrap();
        });
        assert_answers(&rows(&text), &prefix, EACH);
    };
    thread::scope(|scope| {
        (0..CLIENTS).for_each(|number| _ = scope.spawn(move || converse(number)))
    });
    assert_eq!(service.metric("tickgate_results_total"), (CLIENTS * EACH) as f64);
    assert_eq!(service.metric(&event("accepted")), CLIENTS as f64);
    service.reaches("tickgate_clients", 0.0);
    assert_eq!(service.stop().code, Some(0));
    assert!(!socket.exists());
}

#[test]
fn a_record_gets_the_bits_that_a_line_gets() {
    let service = Service::start(&folder(), MARKET);
    let (mut text, mut binary) = (service.connect(), service.connect());
    text.send(format!("{HEADER}q,A,put,95,0.5,0.03\n"));
    let mut request = Request::new(0, 0, &Contract::european(Right::Put, 95.0, 0.5, 0.03));
    request.id = Name::new("q").unwrap();
    let mut record: [u8; 128] = bytemuck::cast(request);
    record[96] = b'A';
    binary.send([&b"\x89TKGAPI1"[..], &record].concat());
    binary.half_close();
    let mut reply = Vec::new();
    binary.reader.read_to_end(&mut reply).unwrap();
    assert_eq!(
        (reply.len(), &reply[..8], &reply[264..266]),
        (328, &b"\x89TKGAPI1"[..], &b"A\0"[..])
    );
    let result: Priced = bytemuck::pod_read_unaligned(&reply[8..264]);
    assert_eq!((result.id, result.spot, result.place_in_book()), (request.id, 100.0, None));
    assert_eq!(Ok(result.price), text.row()["price"].parse());
}

#[test]
fn the_book_is_shared_and_its_refusals_come_back_in_order() {
    let service = Service::start(&folder(), &format!("{MARKET} --max-contracts 2"));
    let (mut first, mut second) = (service.connect(), service.connect());
    first.command(&format!("{HEADER}!add one,A,call,100,1,0"));
    first.command("!add two,*,call,100,1,0");
    first.command("!add two,B,put,50,1,0");
    drop(first);
    second.send(format!(
        "{HEADER}q,A,call,100,1,0\n!add three,A,call,1,1,0\n!remove none\nbad\n!remove one\n"
    ));
    assert_eq!(second.row()["id"], "q");
    for start in ["#error,3,", "#error,4,", "#error,5,", "#ok,6"] {
        let line = second.line().unwrap();
        assert!(line.starts_with(start), "{line}");
    }
    assert_eq!(service.metric("tickgate_pool_used{pool=\"contracts\""), 1.0);
    assert_eq!(["declined", "bad_lines"].map(|name| service.metric(&event(name))), [2.0, 1.0]);
}

#[test]
fn a_client_that_never_reads_is_cut_off_by_name() {
    let service = Service::start(&folder(), &format!("{MARKET} --client-timeout 50ms"));
    let (mut deaf, mut other) = (service.connect(), service.connect());
    deaf.command("!name risk desk");
    let flood = requests("d", 1000);
    while deaf.reader.get_mut().write_all(flood.as_bytes()).is_ok() {}
    assert!(service.says("cut off \"risk desk\" (127.0.0.1:").contains("read nothing for 50ms"));
    other.send(requests("o", 1));
    assert_answers(&[other.row()], "o", 1);
    assert_eq!(service.metric(&event("cut_off")), 1.0);
}

#[test]
fn a_line_too_long_and_a_client_too_many_are_told_so() {
    let service = Service::start(&folder(), &format!("{MARKET} --max-clients 1"));
    let mut only = service.connect();
    only.send("x".repeat(1 << 20) + "\n" + &requests("a", 1));
    assert_eq!(only.line().unwrap(), "#error,1,it is longer than 4096 bytes");
    assert_answers(&[only.row()], "a", 1);
    let mut extra = service.connect();
    assert!(extra.line().unwrap().contains("--max-clients"));
    assert_eq!((extra.line(), service.metric(&event("refused"))), (None, 1.0));
}

#[test]
fn clients_wait_their_turn_when_file_descriptors_run_out() {
    let service = Service::start(&folder(), MARKET);
    let mut early = service.connect();
    early.command("!name early");
    let open = std::fs::read_dir(format!("/proc/{}/fd", service.child.id())).unwrap().count();
    let most = Some(open as u64 + 4);
    let limit = Rlimit { current: most, maximum: most };
    prlimit(Some(Pid::from_child(&service.child)), Resource::Nofile, limit).unwrap();
    let crowd: Vec<_> = (0..12).map(|_| service.connect()).collect();
    service.says("have to wait");
    early.command("!name still served");
    crowd.into_iter().for_each(|mut client| client.command("!name late"));
    assert_eq!(service.stop().code, Some(0));
}

#[test]
fn a_port_or_a_path_that_is_taken_is_refused() {
    let tg = folder();
    let service = Service::start(&tg, &format!("{MARKET} --socket socket"));
    let taken = service.address().port();
    for (flags, code, words) in [
        (format!("--listen {taken}"), 1, "cannot listen on 127.0.0.1:"),
        (format!("--metrics {taken}"), 1, "cannot serve metrics"),
        ("--socket socket".to_owned(), 1, "another service"),
        ("--socket trades.csv".to_owned(), 2, "not a socket"),
        ("--listen 70000".to_owned(), 2, "a port from 0 to 65535"),
    ] {
        tg.fails(&format!("serve {MARKET} {flags}"), code, &[words]);
    }
    drop(service);
    assert!(tg.path("socket").exists());
    Service::start(&tg, &format!("{MARKET} --socket socket")).says("listening on socket");
}
