//! A desk's changes to a running service, and its positions.

use crate::serve::{PLAIN, Rig, SMALL, assert_reproduced, await_checkpoint};
use std::collections::BTreeMap;
use std::io::Read;
use tickgate_tests::{Connection, Row, Service, Tickgate, rows};

const SUMS: &str = "kind,ts,account,symbol,spot,value,pnl,delta,gamma,vega,theta,rho,cash_delta,positions,unpriced,stale\n";
const FILLS: &str = "account,symbol,type,strike,years,rate,quantity,cost,fill_id\n";

/// Sends a command, and gives the lines before its `#ok`.
#[track_caller]
fn lines_before_ok(client: &mut Connection, command: &str) -> String {
    client.send(format!("{command}\n"));
    let lines =
        std::iter::repeat_with(|| client.line().unwrap()).take_while(|it| !it.starts_with("#ok"));
    lines.inspect(|it| assert!(!it.starts_with("#error"), "{it}")).map(|it| it + "\n").collect()
}

/// By account and symbol.
fn risk(service: &Service, account: &str) -> BTreeMap<String, Row> {
    let lines = lines_before_ok(&mut service.connect(), &format!("!risk {account}"));
    let keyed = |row: Row| (format!("{} {}", row["account"], row["symbol"]), row);
    rows(&format!("{SUMS}{lines}")).into_iter().map(keyed).collect()
}

#[track_caller]
fn assert_near(row: &Row, column: &str, expected: f64) {
    assert!((row[column].parse::<f64>().unwrap() - expected).abs() < 5e-3, "{column}: {row:?}");
}

#[track_caller]
fn assert_refused(client: &mut Connection, line: &str, cause: &str) {
    client.send(format!("{line}\n"));
    let reply = client.line().unwrap();
    assert!(reply.starts_with("#error") && reply.contains(cause), "`{line}`: {reply}");
}

#[test]
fn changes_reprice_at_once_outlast_a_checkpoint_and_replay_on_every_layout() {
    let tg = Tickgate::default();
    tg.write("warm.csv", "ts,symbol,price,size\n2015-08-05T13:30:00Z,AAA,100,1\n");
    tg.write("book.csv", "id,symbol,type,strike,years\nc,AAA,call,100,1\nunheard,BBB,put,9,1\n");
    tg.write("paid.csv", "symbol,ex_date,amount\nAAA,2017-01-05,3\n");
    let flags = format!(
        "--journal j.tg --clock feed --model tabulated --vol 0.2 --rate 0.05 --dividends paid.csv \
         --warmup warm.csv --contracts book.csv --checkpoint-every 4 --pricers 2 {SMALL}"
    );
    let service = Service::start(&tg, &flags);
    let (mut client, mut watcher) = (service.connect(), service.connect());
    watcher.command("!subscribe");
    let mut values = Vec::new();
    for (change, price) in [
        ("!vol AAA +5%", 12.3360),
        ("!vol AAA 0.3", 14.2313),
        ("!rates 2:0.03; 1:1%", 12.3683),
        ("!dividend AAA 2015-08-06 20", 3.7270),
        ("!dividend AAA 2015-08-06 10", 7.3275),
    ] {
        client.command(change);
        values.push(watcher.row());
        assert_near(values.last().unwrap(), "price", price);
    }
    for (line, cause) in [
        ("!vol AAA 30", "3000%"),
        ("!vol AAA -0.31", "zero or more"),
        ("!vol * 0.3", "names its symbol"),
        ("!vol AAA", "write !vol SYMBOL"),
        ("!rates 1:5", "500%"),
        ("!rates 1:0.01;1:0.02", "years that rise"),
        ("!rates", "from 1 to 64 points"),
        ("!dividend AAA 2014-08-06 1", "that ex-date is over"),
        ("!dividend AAA soon 1", "the date"),
        ("!dividend AAA 2015-08-06 -1", "zero or more"),
    ] {
        assert_refused(&mut client, line, cause);
    }
    (0..8).for_each(|_| client.command("!vol BBB +0.01"));
    await_checkpoint(&tg, 3);
    drop(service);

    let service = Service::start(&tg, &flags);
    service.says("starting from j.tg.checkpoint-");
    let mut client = service.connect();
    for (change, price) in
        [("!name desk", 7.3275), ("!vol AAA auto", 3.8628), ("!dividend AAA 2015-08-06 0", 8.4333)]
    {
        client.command(change);
        let lines = lines_before_ok(&mut client, "!snapshot");
        let snapshot = rows(&format!("{}{lines}", client.header.as_ref().unwrap()));
        assert_eq!(snapshot.len(), 1, "{lines}");
        assert_near(&snapshot[0], "price", price);
        values.extend(snapshot);
    }
    assert_eq!(lines_before_ok(&mut client, "!snapshot BBB,CCC"), "");
    assert_eq!(service.stop().code, Some(0));
    assert_reproduced(&tg, &values);
    tg.fails("analyze again.tg", 2, &["give --journal"]);
    let replay = |layout: &str| {
        tg.ok(&format!("run --journal j.tg -o out.csv --force {layout}"));
        tg.read("out.csv")
    };
    assert_eq!(replay("--fused"), replay("--pricers 3 --lane-slots 1"));
    let events = tg.table("dump j.tg");
    let changes = events.iter().filter(|it| it["symbol"] != "BBB" && !it["value"].is_empty());
    let changes: Vec<_> = changes.map(|it| format!("{} {}", it["event"], it["value"])).collect();
    let expected =
        "vol-shift 0.05,vol 0.3,rate 0.01,rate 0.03,dividend 20.0,dividend 10.0,dividend 0.0";
    assert_eq!(changes.join(","), expected);
}

#[test]
fn positions_follow_ticks_and_fills_and_keep_their_first_marks_through_a_kill() {
    let tg = Tickgate::default();
    tg.write(
        "held.csv",
        "account,id,symbol,type,strike,years,rate,quantity,cost\none,c,AAA,call,100,1,0.05,2,9\n\
         one,,AAA,stock,,,,-100,\ntwo,,NONE,stock,,,,5,1\ntwo,,AAA,cal,1,1,0,1,1\n",
    );
    let flags = format!("{PLAIN} {SMALL} --journal j.tg --positions held.csv");
    let mut rig = Rig::start(&tg, &flags);
    rig.send(b'T', "AAA", 10_000);
    let sums = risk(&rig.service, "");
    assert_near(&sums["one AAA"], "value", 2090.117 - 10_000.0);
    assert_near(&sums["one AAA"], "pnl", 290.117);
    assert_near(&sums["one AAA"], "delta", 27.366);
    assert_eq!([&sums["two *"]["unpriced"], &sums["two *"]["pnl"]], ["2", ""]);
    assert!(risk(&rig.service, "one").keys().eq(["one *", "one AAA"]));

    let mut watcher = rig.service.connect();
    lines_before_ok(&mut watcher, "!risk one");
    rig.client.send(FILLS);
    (0..2).for_each(|_| rig.client.command("!fill one,AAA,call,100,1,,-2,11,f1"));
    assert_refused(&mut rig.client, "!fill one,AAA,call,100,1,,lots,11,f2", "quantity");
    assert_refused(&mut rig.client, "!remove c", "no contract");
    rig.send(b'T', "AAA", 10_100);
    let is_last = |row: &Row| row["symbol"] == "*" && row["pnl"] == "300.0";
    while !is_last(&rows(&format!("{SUMS}{}", watcher.line().unwrap()))[0]) {}
    drop(rig);

    let mut rig = Rig::start(&tg, &flags);
    rig.client.send(FILLS);
    rig.client.command("!fill one,AAA,call,100,1,,-2,11,f1");
    let total = &risk(&rig.service, "one")["one *"];
    assert_eq!([&total["pnl"], &total["positions"], &total["stale"]], ["300.0", "1", "1"]);
    rig.service.stop();
    assert_reproduced(&tg, &[]);

    let next = format!(
        "{PLAIN} {SMALL} --journal next.tg --warmup j.tg --contracts j.tg --positions j.tg"
    );
    let rig = Rig::start(&tg, &next);
    rig.service.says("leaving out 1 position that closed or expired, with a profit of 400.00");
    let sums = risk(&rig.service, "");
    assert_eq!([&sums["one AAA"]["pnl"], &sums["two *"]["unpriced"]], ["-100.0", "2"]);
    assert_eq!(rig.service.metric("tickgate_pool_used{pool=\"contracts\""), 3.0);
}

#[test]
fn a_kill_at_any_moment_loses_no_acknowledged_fill_and_a_retry_adds_none_twice() {
    const FILL_COUNT: usize = 3000;
    let (tg, mut rng) = (Tickgate::default(), fastrand::Rng::with_seed(1));
    tg.write("warm.csv", "ts,symbol,price,size\n2015-08-05T13:30:00Z,AAA,100,1\n");
    let flags =
        format!("--journal j.tg --vol 0.2 --warmup warm.csv --checkpoint-every 500 {SMALL}");
    let shares = |service: &Service| {
        risk(service, "").get("a AAA").map_or(0.0, |row| row["delta"].parse::<f64>().unwrap())
    };
    let mut acknowledged = 0;
    while acknowledged < FILL_COUNT {
        let service = Service::start(&tg, &flags);
        assert!(shares(&service) >= acknowledged as f64);
        let (mut client, end) = (service.connect(), FILL_COUNT.min(acknowledged + 900));
        let fills = (acknowledged..end).map(|id| format!("!fill a,AAA,stock,,,,1,99,{id}\n"));
        client.send(FILLS.to_owned() + &fills.collect::<String>());
        for _ in 0..rng.usize(1..900).min(end - acknowledged) {
            assert!(client.line().unwrap().starts_with("#ok"));
            acknowledged += 1;
        }
    }
    let service = Service::start(&tg, &flags);
    assert_eq!(risk(&service, "a")["a *"]["pnl"], "3000.0");
    service.stop();

    // Without its first segment, they come from a checkpoint.
    std::fs::remove_file(tg.path("j.tg.000000")).unwrap();
    let next = Service::start(&tg, &format!("--warmup warm.csv --positions j.tg {SMALL}"));
    assert_eq!(risk(&next, "a")["a *"]["pnl"], "3000.0");
}

/// The records are laid out by the manual's offsets.
#[test]
fn binary_clients_change_and_ask_the_same() {
    let tg = Tickgate::default();
    tg.write("warm.csv", "ts,symbol,price,size\n2015-08-05T13:30:00Z,AAA,100,1\n");
    let flags = format!(
        "--clock feed --model black-scholes --vol 0.2 --warmup warm.csv --max-positions 2 {SMALL}"
    );
    let service = Service::start(&tg, &flags);
    let record = |kind: u8, fields: &[(usize, &[u8])]| {
        let mut record = [0; 128];
        record[12] = kind;
        fields.iter().for_each(|(at, bytes)| record[*at..][..bytes.len()].copy_from_slice(bytes));
        record
    };
    let (number, aaa) = (f64::to_le_bytes, (96, &b"AAA"[..]));
    let ticket = |quantity, cost, id: &[u8]| {
        record(137, &[(24, &number(quantity)), (32, &number(cost)), (64, id), (96, b"one")])
    };
    let call = |strike| record(138, &[(16, &number(strike)), (24, &number(1.0)), aaa]);
    let ex_ns = 1_438_833_600_000_000_000_i64.to_le_bytes();
    let records = [
        record(133, &[(16, &[1]), (24, &number(0.3)), aaa]),
        record(135, &[(24, &number(1.0)), (32, &number(0.01))]),
        record(136, &[(24, &number(2.0)), (32, &number(0.03))]),
        record(134, &[(24, &number(10.0)), (40, &ex_ns), aaa]),
        ticket(2.0, 7.0, b"f1"),
        call(100.0),
        ticket(-50.0, f64::NAN, b"f2"),
        record(139, &[aaa]),
        ticket(1.0, 1.0, b"f3"),
        call(110.0),
        call(100.0),
        record(141, &[(64, b"one")]),
    ];
    let mut client = service.connect();
    client.send([b"\x89TKGAPI1", records.as_flattened()].concat());
    client.reader.read_exact(&mut [0; 8]).unwrap();
    let mut replies: Vec<[u8; 320]> = Vec::new();
    while replies.last().is_none_or(|last| (last[12], last[0]) != (192, 12)) {
        replies.push([0; 320]);
        client.reader.read_exact(replies.last_mut().unwrap()).unwrap();
    }
    let verdicts: Vec<_> =
        replies.iter().filter(|it| it[12] != 194).map(|it| (it[0], it[12])).collect();
    assert_eq!(
        verdicts,
        [(1, 192), (3, 192), (4, 192), (6, 192), (8, 192), (10, 193), (11, 193), (12, 192)]
    );
    let sums = replies.iter().rfind(|it| it[12] == 194 && it[256..].starts_with(b"AAA\0")).unwrap();
    let float = |at: usize| f64::from_le_bytes(sums[at..][..8].try_into().unwrap());
    assert!((float(32) - 200.0 * 0.3275).abs() < 0.1 && float(16) == 100.0, "{}", float(32));
    assert_eq!((&sums[288..292], sums[88], sums[92]), (&b"one\0"[..], 2, 0));
}

#[test]
fn only_the_token_for_changes_makes_one() {
    let tg = Tickgate::default();
    tg.write("tokens", "read looker-0123456789abcdef\nwrite trader-0123456789abcdef\n");
    let service = Service::start(&tg, &format!("--token-file tokens --vol 0.2 {SMALL}"));
    let mut client = service.connect();
    client.command("!token looker-0123456789abcdef");
    client.send(FILLS);
    let changes =
        ["!vol A 0.3", "!rates 1:0", "!dividend A 2200-01-01 1", "!fill a,A,stock,,,,1,1,"];
    changes.iter().for_each(|change| assert_refused(&mut client, change, "may not change"));
    ["!snapshot", "!risk", "!unsubscribe", "!token trader-0123456789abcdef"]
        .iter()
        .for_each(|it| client.command(it));
    changes.iter().for_each(|change| client.command(change));
}

#[test]
fn a_plain_fill_closes_a_listed_option_and_an_expiry_needs_no_tick_of_its_own() {
    let tg = Tickgate::default();
    tg.write("held.csv", "symbol,quantity,cost\nAAA240119P00120000,10,20\n");
    let mut rig =
        Rig::start(&tg, &format!("{PLAIN} {SMALL} --clock feed --rate 0.04 --positions held.csv"));
    rig.send(b'T', "AAA", 10_000);
    rig.client.send("symbol,type,strike,expiry,quantity,price\n");
    rig.client.command("!fill AAA,put,120,2024-01-19,-10,21");
    rig.client.command("!fill AAA,call,99,2024-01-02T15:00:02.5Z,1,0.5");
    assert_near(&risk(&rig.service, "")[" AAA"], "delta", 100.0);
    (0..2).for_each(|_| rig.send(b'T', "BBB", 100));
    let sums = &risk(&rig.service, "")[" AAA"];
    assert_eq!([&sums["pnl"], &sums["delta"], &sums["positions"]], ["1050.0", "0.0", "1"]);
}

#[test]
fn a_command_sent_right_behind_risk_does_not_take_its_rows_away() {
    let tg = Tickgate::default();
    tg.write("warm.csv", "ts,symbol,price,size\n2015-08-05T13:30:00Z,AAA,100,1\n");
    tg.write("held.csv", "account,symbol,quantity\none,AAA,1\ntwo,AAA,2\n");
    let service = Service::start(&tg, &format!("--warmup warm.csv --positions held.csv {SMALL}"));
    let mut client = service.connect();
    client.send("!risk one\n!risk two\n!unsubscribe\n");
    let gist = |line: String| match line.strip_prefix("#risk,") {
        Some(row) => row.split(',').nth(1).unwrap().to_owned(),
        None => line,
    };
    let lines = std::iter::repeat_with(|| gist(client.line().unwrap()));
    let replies: Vec<_> = lines.take_while(|it| it != "#ok,3").collect();
    assert_eq!(replies, ["one", "one", "#ok,1", "two", "two", "#ok,2"]);
}
