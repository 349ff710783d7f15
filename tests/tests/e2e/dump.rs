//! `dump` and `-o`: what is written reads back, and nothing is lost or left behind.

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;
use tickgate_tests::Tickgate;

const TRADES: &str = "\
ts,symbol,price,size,regular
2015-08-05T13:30:00.000000001Z,BRK.A,712345.01,0.137,1
2015-08-05T13:30:00.000000001Z,'=A1,0.30000000000000004,1e-7,0
2015-08-05T13:30:01.500000000Z,\"A,B\",1.0,100.0,1
";

const QUOTES: &str = "\
ts,symbol,bid,bid_size,ask,ask_size
2015-08-05T13:30:00.000000000Z,A,9.99,3.0,10.01,5.0
2015-08-05T13:30:01.000000000Z,A,,,10.02,1.0
";

const REQUESTS: &str = "\
ts,symbol,type,style,strike,years,rate,dividend_yield,expiry,exercises_per_year,vol,market_price,id
2015-08-05T13:30:00.000000000Z,A,call,european,10.0,0.5,-0.01,0.0,,,,,'-7
2015-08-05T13:30:01.000000000Z,A,put,american,10.0,,0.02,0.01,2015-09-18T20:00:00.000000000Z,,0.2,,''q
2015-08-05T13:30:02.000000000Z,B,put,bermudan,NaN,1.0,0.0,0.0,,12,NaN,1.25,
";

const BOOK: &str = "\
symbol,type,style,strike,years,rate,dividend_yield
SPY,put,european,200.0,0.25,0.01,0.0
*,call,european,75.0,3.0,0.06,0.0
";

fn names(tickgate: &Tickgate) -> Vec<String> {
    let entries = fs::read_dir(tickgate.path("")).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn every_table_reads_back_to_the_same_records() {
    for table in [TRADES, QUOTES, REQUESTS, BOOK] {
        let tickgate = Tickgate::default();
        tickgate.write("in.csv", table);
        tickgate.ok("generate in.csv -o first.tg");
        assert_eq!(tickgate.ok("dump first.tg").stdout, table);
        assert_eq!(tickgate.ok("dump in.csv").stdout, table);
        for format in ["csv", "jsonl", "parquet"] {
            for time in ["rfc3339", "ns"] {
                tickgate.ok(&format!("generate first.tg --time {time} -o out.{format} --force"));
                tickgate.ok(&format!("generate out.{format} -o second.tg --force"));
                assert_eq!(
                    tickgate.read("first.tg"),
                    tickgate.read("second.tg"),
                    "{format} {table}"
                );
                let mut dump =
                    tickgate.command(&format!("dump first.tg --time {time} --as {format}"));
                assert_eq!(dump.output().unwrap().stdout, tickgate.read(&format!("out.{format}")));
            }
        }
    }
}

#[test]
fn trades_and_quotes_are_printed_apart() {
    let tickgate = Tickgate::default();
    tickgate.write("trades.csv", TRADES);
    tickgate.write("quotes.csv", QUOTES);
    tickgate.ok("generate trades.csv quotes.csv -o both.tg");
    tickgate.fails("dump both.tg", 2, &["--kind"]);
    tickgate.fails("generate both.tg -o both.parquet", 2, &[".tg file", "--kind"]);
    tickgate.fails("dump both.tg --kind trade --timing", 2, &["no clock stamps"]);
    assert_eq!(tickgate.ok("dump both.tg --kind trade").stdout, TRADES);
    assert_eq!(tickgate.ok("dump both.tg --kind quote").stdout, QUOTES);
}

#[test]
fn results_leave_empty_what_is_not_known() {
    let tickgate = Tickgate::default();
    tickgate.write("trades.csv", "ts,symbol,price,size\n1438781400,A,12,1\n");
    let requests = "1438781401,A,call,10,0,0\n1438781401,B,put,10,1,0\n";
    tickgate.write("requests.csv", format!("ts,symbol,type,strike,years,rate\n{requests}"));
    let run = "run --market trades.csv --requests requests.csv --time ns";
    tickgate.ok(&format!("{run} -o out.tg"));
    tickgate.ok(&format!("{run} -o out.csv"));
    let wanted = "\
seq,id,ts,symbol,type,style,strike,years,rate,dividend_yield,spot,spot_ts,vol,price,status
0,,1438781401000000000,A,call,european,10.0,0.0,0.0,0.0,12.0,1438781400000000000,,,no_volatility
1,,1438781401000000000,B,put,european,10.0,1.0,0.0,0.0,,,,,no_trade
";
    assert_eq!(tickgate.ok("dump out.tg --time ns").stdout, wanted);
    assert_eq!(tickgate.read("out.csv"), wanted.as_bytes());
    assert!(tickgate.ok("dump out.tg --timing").stdout.contains("status,start_ns,end_ns\n"));
}

#[test]
fn an_output_replaces_nothing_unasked_and_leaves_nothing_on_failure() {
    let tickgate = Tickgate::default();
    tickgate.write("in.csv", TRADES);
    tickgate.write("bad.csv", format!("{TRADES}never,A,1,1,1\n"));
    tickgate.write("old.tg", "precious");
    std::os::unix::fs::symlink("in.csv", tickgate.path("link.csv")).unwrap();
    tickgate.fails("generate in.csv -o old.tg", 2, &["old.tg exists", "--force"]);
    tickgate.fails("generate in.csv -o link.csv --force", 2, &["also an input"]);
    tickgate.fails("generate in.csv -o out.xlsx", 2, &[".tg, .csv"]);
    tickgate.fails("generate in.csv -o absent/out.tg", 2, &["cannot create absent/out.tg"]);
    tickgate.fails("generate bad.csv -o old.tg --force", 2, &["bad.csv"]);
    tickgate.fails("generate bad.csv -o new.csv", 2, &["bad.csv"]);
    tickgate.ok("generate in.csv -o /dev/null");
    assert_eq!(names(&tickgate), ["bad.csv", "in.csv", "link.csv", "old.tg"]);
    assert_eq!(tickgate.read("old.tg"), b"precious");
    tickgate.ok("generate in.csv -o old.tg --force");
    assert_eq!(tickgate.ok("dump old.tg").stdout, TRADES);
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 50000 --seed 1 -o day.tg");
    for format in ["csv", "jsonl", "parquet"] {
        let mut dump = tickgate.command(&format!("dump day.tg --as {format}"));
        let mut child = dump.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let closed = child.wait_with_output().unwrap();
        assert_eq!((closed.status.code(), closed.stderr.as_slice()), (Some(0), &b""[..]));

        let full = dump.stdout(File::create("/dev/full").unwrap()).output().unwrap();
        assert_eq!(full.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&full.stderr).contains("cannot write standard output"));
    }
}
