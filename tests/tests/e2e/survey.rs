//! `tickgate survey`.

use serde_json::{Value, json};
use tickgate_tests::{Tickgate, rows};

/// Sorted by symbol, as a vendor's file is. The busiest second is neither symbol's own.
const TRADES: &str = "\
ts,symbol,price,size,regular
2024-01-31T14:30:00.1Z,AAA,10,100,1
2024-01-31T14:30:00.9Z,AAA,12,50,1
2024-01-31T14:30:05.0Z,AAA,99,1,0
2024-01-31T14:30:09.5Z,AAA,11,10,1
2024-01-31T14:30:09.6Z,AAA,11,0,1
2024-01-31T14:30:05.2Z,=<b>,20,5,1
2024-01-31T14:30:07.1Z,=<b>,21,5,1
2024-01-31T14:30:07.2Z,=<b>,19,5,1
2024-01-31T14:30:05.3Z,CCC,30,7,1
2024-01-31T14:30:06.0Z,CCC,0,7,1
";

fn with_trades() -> Tickgate {
    let tickgate = Tickgate::default();
    tickgate.write("trades.csv", TRADES);
    tickgate
}

#[test]
fn ranks_symbols_and_finds_their_peaks() {
    let tickgate = with_trades();
    tickgate.ok("survey trades.csv -o ranking.csv");
    assert_eq!(
        String::from_utf8(tickgate.read("ranking.csv")).unwrap(),
        "symbol,rank,trades,share,cumulative_share,quotes,volume,low,high,mean_per_second,\
         peak_per_second,peak_ts\n\
         AAA,1,4,0.5,0.5,0,161.0,10.0,12.0,0.4,2,2024-01-31T14:30:00.000000000Z\n\
         '=<b>,2,3,0.375,0.875,0,15.0,19.0,21.0,0.3,2,2024-01-31T14:30:07.000000000Z\n\
         CCC,3,1,0.125,1.0,0,7.0,30.0,30.0,0.1,1,2024-01-31T14:30:05.000000000Z\n"
    );
}

#[test]
fn tells_people_the_drops_and_the_rates() {
    let text = with_trades().ok("survey trades.csv --top 2").stdout;
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "dropped 1: size of zero",
        "dropped 1: price of zero",
        "2024-01-31 09:30:00 to 2024-01-31 09:30:09",
        "0.8 tuples a second, with a peak of 3 at 09:30:05",
        "top 1 of 3",
        "=<b> 2 3 37.5% 87.5% 0 0.3 2 09:30:07 and 1 more",
        "09:30:07 2 2 2 09:30:07",
    ] {
        assert!(text.contains(words), "{words:?} is not in {text}");
    }
}

#[test]
fn its_ranking_selects_symbols() {
    let tickgate = with_trades();
    tickgate.ok("survey trades.csv --top 2 -o ranking.csv");
    tickgate.ok("generate trades.csv --symbols-file ranking.csv -o ranked.tg");
    tickgate.ok("generate trades.csv --top 2 -o top.tg");
    assert_eq!(tickgate.table("dump ranked.tg").len(), 7);
    assert_eq!(tickgate.read("ranked.tg"), tickgate.read("top.tg"));
}

#[test]
fn counts_every_trade_of_many_days_in_a_short_report() {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 2000 --days 30 -o market.tg");
    let text = tickgate.ok("survey market.tg -o ranking.csv").stdout;
    let periods: Vec<&str> = text.split("\n\n").last().unwrap().lines().skip(1).collect();
    let tuples = |line: &&str| line.split_whitespace().nth(2).unwrap().replace(',', "");
    assert!(periods.len() <= 25, "{text}");
    assert_eq!(periods.iter().map(|it| tuples(it).parse::<u64>().unwrap()).sum::<u64>(), 60_000);
    let ranking = rows(&String::from_utf8(tickgate.read("ranking.csv")).unwrap());
    assert_eq!((ranking.len(), &*ranking[9]["cumulative_share"]), (10, "1.0"));
}

/// A trade each 10 s from 09:30 to 16:00, so that every period is as busy as the next.
#[test]
fn a_mean_leaves_out_the_time_when_the_market_was_closed() {
    let tickgate = Tickgate::default();
    for (days, periods) in [(&[0, 1, 4][..], 6), (&[0, 1, 4, 5, 39], 3)] {
        let open_s = days.iter().map(|day| 1_704_205_800 + day * 86_400);
        let times_s = open_s.flat_map(|open_s: i64| (open_s..=open_s + 23_400).step_by(10));
        let trades: String = times_s.map(|time_s| format!("{time_s},A,1,1\n")).collect();
        tickgate.write("t.csv", format!("ts,symbol,price,size\n{trades}"));
        let json: Value = serde_json::from_str(&tickgate.ok("survey t.csv --json").stdout).unwrap();
        let found = json["market"]["periods"].as_array().unwrap();
        let seconds: u64 = found.iter().map(|it| it["seconds"].as_u64().unwrap()).sum();
        assert_eq!((found.len(), seconds), (periods, 23_401 * days.len() as u64));
        for period in found {
            assert!((period["mean_per_second"].as_f64().unwrap() - 0.1).abs() < 1e-4, "{period}");
        }
        let text = tickgate.ok("survey t.csv --html t.html --force").stdout;
        let table = text.split("\n\n").last().unwrap();
        assert_eq!(table.matches(" 0.1 ").count(), periods, "{table}");
        let page = String::from_utf8(tickgate.read("t.html")).unwrap();
        assert_eq!(page.matches(">0.1</td>").count(), periods + 1, "the symbol's too");
        assert!(page.contains("0.1 tuples a second"));
    }
}

/// Tokyo trades across New York's midnight, and a coin through the night when its clocks go back.
#[test]
fn nights_are_found_in_the_trades_and_periods_keep_to_the_clock() {
    let tickgate = Tickgate::default();
    let survey = |hours_a_day: i64| {
        let midnights_s = (0..4).map(|day| 1_730_419_200 + day * 86_400);
        let times_s = midnights_s.flat_map(|it| (it..it + hours_a_day * 3600).step_by(10));
        let trades: String = times_s.map(|time_s| format!("{time_s},A,1,1\n")).collect();
        tickgate.write("t.csv", format!("ts,symbol,price,size\n{trades}"));
        let text = tickgate.ok("survey t.csv").stdout;
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let tokyo = survey(6);
    assert!(tokyo.contains("0.1 tuples a second") && tokyo.contains("nights"), "{tokyo}");
    let coin = survey(24);
    for period in ["2024-11-03 00:00:00 2,520 0.1 ", "2024-11-03 06:00:00 2,160 0.1 "] {
        assert!(coin.contains(period) && !coin.contains("nights"), "{coin}");
    }
}

#[test]
fn its_page_plots_each_listed_symbol_and_keeps_text_as_text() {
    let tickgate = with_trades();
    tickgate.ok("survey trades.csv --top 2 --html survey.html");
    let page = String::from_utf8(tickgate.read("survey.html")).unwrap();
    assert!(page.contains("<h3>=&lt;b&gt;</h3>") && !page.contains("=<b>"));
    assert_eq!(page.matches("<svg").count(), 3 + 2 * 3);
    tickgate.fails("survey trades.csv --html survey.html", 2, &["--force"]);
}

#[test]
fn refuses_what_is_no_market() {
    let tickgate = Tickgate::default();
    tickgate.write("void.csv", "ts,symbol,price,size\n2024-01-31T14:30:00Z,A,1,0\n");
    tickgate.fails("survey void.csv -o ranking.csv", 2, &["nothing to survey", "size of zero"]);
    assert!(!tickgate.path("ranking.csv").exists());
    tickgate.write("book.csv", "symbol,type,strike,years,rate\nA,call,1,1,0\n");
    tickgate.fails("survey book.csv", 2, &["book.csv holds contracts"]);
}

fn report(tickgate: &Tickgate, arguments: &str) -> Value {
    serde_json::from_str(&tickgate.ok(&format!("survey {arguments} --json")).stdout).unwrap()
}

#[test]
fn keeps_to_the_times_that_are_asked_for() {
    let report = report(&with_trades(), "trades.csv --from 09:30:05 --to 09:30:07.2");
    let (market, first) = (&report["market"], json!({"symbol": "=<b>", "trades": 2, "quotes": 0}));
    assert_eq!((&market["tuples"], &market["ranking"][0]), (&json!(4), &first));
    assert_eq!(market["peak_ts"], "2024-01-31T14:30:05Z");
    assert!(report["wire"].is_null());
}

/// The eight trades as UTDF on two lines, and as CTS on one.
fn with_captures() -> Tickgate {
    let tickgate = with_trades();
    tickgate.ok("replay trades.csv --feed utdf --send-to 233.252.0.1:1,233.252.0.2:2 -o utdf.pcap");
    tickgate.ok("replay trades.csv --feed cts --send-to 233.252.0.3:3 -o cts.pcap");
    tickgate
}

#[test]
fn gives_the_traffic_of_a_capture_of_unknown_feeds() {
    let tickgate = with_captures();
    // On each line, eight packets of 20 + 2 + 61 bytes, and heartbeats of 20 in three pauses and last.
    let report = report(&tickgate, "utdf.pcap");
    let (wire, bytes) = (&report["wire"], 2 * (8 * 83 + 4 * 20));
    assert_eq!((&wire["packets"], &wire["bytes"]), (&json!(24), &json!(bytes)));
    assert_eq!((&wire["seconds"], &wire["bytes_per_packet"]), (&json!(9.4), &json!(62.0)));
    assert_eq!(wire["addresses"][1]["address"], "233.252.0.2:2");
    assert!(report["market"].is_null());
    let text = tickgate.ok("survey utdf.pcap --html survey.html").stdout;
    crate::report::page(&tickgate, "survey.html", &["Say with --feed"]);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in ["Bytes per second 158.30", "Packets per second 2.55", "233.252.0.1:1 12 744"] {
        assert!(text.contains(words), "{words:?} is not in {text}");
    }
}

#[test]
fn counts_each_feeds_tuples_once() {
    let tickgate = with_captures();
    let inputs = "utdf.pcap cts.pcap --feed utdf@233.252.0.1:1,233.252.0.2:2 --feed cts";
    let whole = report(&tickgate, &format!("{inputs} --html survey.html"));
    for (feed, name) in ["utdf", "cts"].into_iter().enumerate() {
        let period = |second, tuples| json!({"from": format!("2024-01-31T14:30:0{second}Z"), "tuples": tuples});
        let periods = [period(0, 2), period(5, 3), period(7, 2), period(9, 1)];
        let wanted = json!({
            "name": name, "tuples": 8, "peak_per_second": 3, "peak_per_minute": 8, "periods": periods,
        });
        assert_eq!(whole["wire"]["feeds"][feed], wanted);
    }
    assert_eq!(whole["market"]["tuples"], 16);
    assert!(String::from_utf8(tickgate.read("survey.html")).unwrap().contains("Tuples by feed"));
    let late = report(&tickgate, &format!("{inputs} --from 09:30:07"));
    assert_eq!([&late["wire"]["feeds"][0]["tuples"], &late["market"]["tuples"]], [3, 6]);
}
