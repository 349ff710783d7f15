//! `generate`: merging, selecting, and made-up data.

use tickgate_tests::Tickgate;

const TRADES: &str = "ts,symbol,price,size\n\
    2024-01-31T14:30:02Z,B,2,1\n2024-01-31T14:30:01Z,A,1,1\n2024-01-31T14:30:02Z,A,3,1\n";

/// One column of what `generate` makes of `arguments`.
pub fn column(tickgate: &Tickgate, arguments: &str, name: &str) -> Vec<String> {
    tickgate.ok(&format!("generate {arguments} -o out.tg --force"));
    tickgate.table("dump out.tg --time ns").iter().map(|row| row[name].clone()).collect()
}

pub fn numbers(tickgate: &Tickgate, arguments: &str, name: &str) -> Vec<f64> {
    column(tickgate, arguments, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn ties_go_by_file_and_then_by_row() {
    let tickgate = Tickgate::default();
    tickgate.write("a.csv", TRADES);
    tickgate.write("b.csv", "ts,symbol,price,size\n1706711402,C,4,1\n");
    tickgate.ok("generate b.csv -o b.tg");
    assert_eq!(numbers(&tickgate, "a.csv b.tg", "price"), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(numbers(&tickgate, "b.tg a.csv", "price"), [1.0, 4.0, 2.0, 3.0]);
}

#[test]
fn selects_symbols_and_times() {
    let tickgate = Tickgate::default();
    tickgate.write("a.csv", TRADES);
    tickgate.write("list", "symbol,trades\nB,1\n");
    for (flags, prices) in [
        ("--top 1", &[1.0, 3.0][..]),
        ("--symbols B,Z", &[2.0]),
        ("--symbols-file list", &[2.0]),
        ("--from 1706711402", &[2.0, 3.0]),
        ("--to 09:30:02 --date 2024-01-31 --tz America/New_York", &[1.0]),
    ] {
        assert_eq!(numbers(&tickgate, &format!("a.csv {flags}"), "price"), prices, "{flags}");
    }
}

#[test]
fn a_time_of_day_applies_to_each_day_across_a_change_of_clocks() {
    let tickgate = Tickgate::default();
    let times = ["08T14:29", "08T14:30", "08T20:59", "08T21:00", "11T13:30", "11T20:00"];
    let rows = (1..).zip(times).map(|(price, time)| format!("2024-03-{time}:00Z,A,{price},1\n"));
    tickgate.write("a.csv", format!("ts,symbol,price,size\n{}", rows.collect::<String>()));
    for (flags, prices) in [
        ("--from 9:30 --to 16:00", &[2.0, 3.0, 5.0][..]),
        ("--from 16:00 --to 9:30", &[1.0, 4.0, 6.0]),
        ("--from 21:00 --tz Europe/Berlin", &[3.0, 4.0, 6.0]),
        ("--from 2024-03-09 --to 4:00PM", &[5.0]),
    ] {
        assert_eq!(numbers(&tickgate, &format!("a.csv {flags}"), "price"), prices, "{flags}");
    }
    for (from, is_in_doubt) in
        [("2024-03-09", true), ("2024-03-09T00:00Z", false), ("2024-03-09 --tz UTC", false)]
    {
        let said = tickgate.ok(&format!("generate a.csv --from {from} -o /dev/null")).stderr;
        assert_eq!(said.contains("is in UTC"), is_in_doubt, "{said}");
    }
    tickgate.fails("generate a.csv --from 9:30 --to 09:30 -o a.tg", 2, &["no time of day"]);
    tickgate.fails("generate a.csv --to 25:00 -o a.tg", 2, &["--to", "not a time of day"]);
}

#[test]
fn the_top_symbols_are_those_with_the_most_trades() {
    let tickgate = Tickgate::default();
    tickgate.write("a.csv", TRADES);
    let quotes = "1706711402,B,1,1,2,1\n".repeat(5);
    tickgate.write("q.csv", format!("ts,symbol,bid,bid_size,ask,ask_size\n{quotes}"));
    assert_eq!(column(&tickgate, "a.csv q.csv --top 1", "symbol"), ["A", "A"]);
}

#[test]
fn a_bad_row_is_located_or_counted() {
    let tickgate = Tickgate::default();
    tickgate.write("a.csv", format!("{TRADES}\n1706711403,A,-1,1\n").replace('\n', "\r\n"));
    tickgate.fails("generate a.csv -o a.tg", 2, &["a.csv, line 6, column price", "negative"]);
    assert!(!tickgate.path("a.tg").exists());
    let said = tickgate.ok("generate a.csv --skip-bad -o a.tg").stderr;
    assert!(said.contains("3 trades") && said.contains("skipped 1"), "{said}");
    tickgate.write("long.csv", format!("{TRADES}{}", "x".repeat(70_000)));
    tickgate.fails("generate long.csv -o b.tg", 2, &["line 5", "longer than"]);
    tickgate.write("open.csv", format!("{TRADES}1706711403,\"A,1,1\n1706711404,A,1,1\n"));
    tickgate.fails("generate open.csv -o b.tg", 2, &["line 5", "quotation mark"]);
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let tickgate = Tickgate::default();
    tickgate.write("clean.csv", "ts,symbol,price,size\n2024-01-31T14:30:00Z,A,10.25,1200\n");
    tickgate.ok("generate clean.csv -o clean.tg");
    let german = "\u{feff}Trades\r\n\r\nQty;Ticker;Date;Time;PRICE\r\n;;;;\r\n1.200;A;31.01.2024;15:30;10,25\r\n";
    let tabs = "\u{feff}Timestamp\tSymbol\tPrice\tSize\r1/31/2024 3:30 PM\t A \t$10.25\t\"1,200\"";
    for saved in
        [german.into(), tabs.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()]
    {
        tickgate.write("saved.csv", saved);
        tickgate.ok("generate saved.csv --tz Europe/Berlin -o saved.tg --force");
        assert_eq!(tickgate.read("saved.tg"), tickgate.read("clean.tg"));
    }
}

#[test]
fn a_book_keeps_its_order_and_reads_back_from_its_dump() {
    let tickgate = Tickgate::default();
    tickgate.write(
        "book.csv",
        "symbol,type,style,strike,years,expiry,rate,id\n\
         Z,put,american,-40,,2015-08-05,0.06,=1+1\n*,C,,NaN,0.5,,0.01,\"'a,\nb\"\n",
    );
    assert_eq!(column(&tickgate, "book.csv", "symbol"), ["Z", "*"]);
    assert_eq!(column(&tickgate, "book.csv", "expiry"), ["1438804800000000000", ""]);
    tickgate.ok("generate out.tg -o again.csv");
    tickgate.ok("generate again.csv -o again.tg");
    assert_eq!(tickgate.read("again.tg"), tickgate.read("out.tg"));
    tickgate.write("a.csv", TRADES);
    tickgate.fails("generate a.csv book.csv -o c.tg", 2, &["book.csv holds contracts, not trades"]);
}

#[test]
fn made_up_days_follow_their_seed_and_the_session() {
    let tickgate = Tickgate::default();
    let times = column(&tickgate, "--synthetic 1500 --days 2 --seed 3", "ts");
    let minute =
        |time: &String| (time.parse::<i64>().unwrap() / 1_000_000_000 - 1_438_781_100) / 60;
    let within = |minutes: std::ops::Range<i64>| {
        times.iter().filter(|t| minutes.contains(&minute(t))).count()
    };
    assert_eq!((within(0..400), within(1440..1840)), (1500, 1500));
    assert!(within(5..35).min(within(365..395)) > 2 * within(185..215));
    tickgate.ok("generate --synthetic 1500 --days 2 --seed 3 -o same.tg");
    tickgate.ok("generate --synthetic 1500 --days 2 --seed 4 -o other.tg");
    assert_eq!(tickgate.read("same.tg"), tickgate.read("out.tg"));
    assert_ne!(tickgate.read("same.tg"), tickgate.read("other.tg"));
    assert_eq!(column(&tickgate, "--requests-for same.tg", "ts"), times);
}
