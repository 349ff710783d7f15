//! `tickgate surface`, on made-up chains.

use crate::report::page;
use std::collections::BTreeSet;
use std::fmt::Write;
use tickgate_tests::{Row, Tickgate, rows};

const REQUESTS: &str = "ts,symbol,type,style,strike,expiry\n";

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("no {column} in {row:?}"))
}

fn text(tickgate: &Tickgate, name: &str) -> String {
    String::from_utf8(tickgate.read(name)).unwrap()
}

/// A day in `m.tg`, and its chain in `c.csv`.
fn day(shape: &str) -> Tickgate {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 3000 -o m.tg");
    tickgate.ok(&format!("generate --chain-for m.tg {shape} -o c.csv"));
    tickgate
}

/// One time's quotes on one symbol, with no spot.
fn snapshot() -> Tickgate {
    day("--top 1 --to 10:00 --every 1h --expiries 3 --strikes 20")
}

/// A request that comes just after the fit of `row`.
fn request(row: &Row, option: &str) -> String {
    let time_ns = row["ts"].parse::<i64>().unwrap() + 1;
    format!("{time_ns},{},{option},{}\n", row["symbol"], row["expiry"])
}

fn run(tickgate: &Tickgate, flags: &str, requests: String) -> Vec<Row> {
    tickgate.write("r.csv", REQUESTS.to_owned() + &requests);
    tickgate.ok(&format!("run {flags} --vol surface --requests r.csv -o out.csv --force"));
    rows(&text(tickgate, "out.csv"))
}

#[test]
fn its_prices_are_a_runs_to_the_bit() {
    let tickgate = day("--top 2 --every 47m --expiries 4 --strikes 8 --american");
    // Its shortest expiry is then quoted no more, and grows stale.
    let is_kept = |line: &&str| line < &"2015-08-05T16" || !line.contains(",2015-08-07T");
    let quotes = text(&tickgate, "c.csv");
    tickgate.write("c.csv", quotes.split_inclusive('\n').filter(is_kept).collect::<String>());
    tickgate.write("paid.csv", "symbol,ex_date,amount\nBRAVO,2015-09-01,0.4\n");
    for more in ["--model tabulated", "--variance-time trading --max-jump 0.05% --refit 7s"] {
        let flags = format!("--market m.tg c.csv --rate 0.03 --dividends paid.csv {more}");
        let slices = tickgate
            .table(&format!("surface {flags} --every 2h --time ns --quotes-out q.csv --force"));
        let quotes = rows(&text(&tickgate, "q.csv"));
        let option = |row: &Row| format!("{},american,{}", row["type"], row["strike"]);
        let results =
            run(&tickgate, &flags, quotes.iter().map(|it| request(it, &option(it))).collect());
        assert!(results.len() == quotes.len() && quotes.len() > 400);
        for (quote, result) in quotes.iter().zip(&results) {
            for column in ["price", "vol", "status"] {
                assert_eq!(quote[column], result[column], "{quote:?}");
            }
            let holds = |side: &str, sign: f64| {
                quote[side].is_empty()
                    || sign * (number(quote, "price") - number(quote, side)) > -1e-9
            };
            assert_eq!(quote["inside"] == "1", holds("bid", 1.0) && holds("ask", -1.0));
        }

        let option = |row: &Row| format!("call,european,{}", row["forward"]);
        let results =
            run(&tickgate, &flags, slices.iter().map(|it| request(it, &option(it))).collect());
        for (slice, result) in slices.iter().zip(&results) {
            for column in ["rate", "spot", "status"] {
                assert_eq!(slice[column], result[column], "{slice:?}");
            }
            assert!((number(slice, "atm_vol") - number(result, "vol")).abs() < 1e-12, "{slice:?}");
        }
        assert!(slices.iter().any(|slice| slice["status"] == "stale"));
    }
}

#[test]
fn a_slice_has_the_chains_forward_and_its_deltas() {
    let tickgate = day("--top 1 --every 3h --expiries 4");
    let flags = "--market m.tg c.csv";
    let slices = tickgate.table(&format!("surface {flags} --time ns"));
    assert_eq!(slices.len(), 3 * 4);
    let mut requests = String::new();
    for slice in &slices {
        let [years, forward, discount, spot] =
            ["years", "forward", "discount", "spot"].map(|column| number(slice, column));
        assert!((forward / spot / (0.03 * years).exp() - 1.0).abs() < 1e-3, "{slice:?}");
        assert!((discount - (-0.03 * years).exp()).abs() < 3e-3, "{slice:?}");
        assert!(number(slice, "share_inside") > 0.95 && number(slice, "quotes") > 60.0);
        for (column, d1) in [("put25_vol", 0.674_489_75), ("call25_vol", -0.674_489_75)] {
            let deviation = number(slice, column) * years.sqrt();
            let strike = forward * (deviation * (0.5 * deviation - d1)).exp();
            requests += &request(slice, &format!("call,european,{strike}"));
        }
    }
    for (slice, results) in slices.iter().zip(run(&tickgate, flags, requests).chunks(2)) {
        for (column, result) in ["put25_vol", "call25_vol"].into_iter().zip(results) {
            assert!((number(slice, column) - number(result, "vol")).abs() < 1e-8, "{slice:?}");
        }
    }
}

#[test]
fn each_period_shows_its_last_fit() {
    let tickgate = day("--top 1 --to 11:00 --every 20m --expiries 1");
    let times = |flags: &str| {
        let slices = tickgate.table(&format!("surface --market c.csv {flags}"));
        Vec::from_iter(slices.iter().map(|row| &row["ts"][11..16])).join(" ")
    };
    assert_eq!(times(""), "13:40 14:00 14:20 14:40 15:00");
    assert_eq!(times("--every 1h"), "14:00 15:00");
    assert_eq!(times("--every 1d"), "15:00");
    assert_eq!(times("--refit 30m"), "14:00 14:30 15:00");
}

#[test]
fn one_snapshot_needs_no_spot() {
    let tickgate = snapshot();
    let outcome = tickgate.ok("surface --market c.csv --quotes-out q.csv");
    assert!(outcome.stderr.contains("no trade gave a spot for \"ALFA\""), "{}", outcome.stderr);
    let (alone, with_spot) = (rows(&outcome.stdout), tickgate.table("surface --market m.tg c.csv"));
    assert_eq!(alone.len(), 3);
    for (alone, with_spot) in alone.iter().zip(&with_spot) {
        assert!(alone["spot"].is_empty() && alone["atm_vol"] == with_spot["atm_vol"]);
        assert!((number(alone, "forward") - number(with_spot, "forward")).abs() < 1e-9);
    }
    let quotes = rows(&text(&tickgate, "q.csv"));
    let two_sided = quotes.iter().filter(|row| !row["bid"].is_empty());
    let inside = alone.iter().map(|row| number(row, "quotes") * number(row, "share_inside"));
    assert_eq!(
        two_sided.filter(|it| it["inside"] == "1").count() as f64,
        inside.sum::<f64>().round()
    );
    for row in quotes.iter().filter(|row| row["inside"] == "1" && !row["bid_iv"].is_empty()) {
        let [bid, vol, ask] = ["bid_iv", "vol", "ask_iv"].map(|column| number(row, column));
        assert!(bid <= vol && vol <= ask, "{row:?}");
    }
}

#[test]
fn the_page_shows_a_wild_quote_and_the_warnings_as_text() {
    let tickgate = snapshot();
    let mut quotes = text(&tickgate, "c.csv").replace("european", "american");
    quotes += "2015-08-05T14:00Z,ALFA,call,115.125,2015-08-07T20:00Z,77.5,78,american,1,1\n";
    tickgate.write("<b>.csv", quotes.replace("ALFA", "<I>&"));
    let said = tickgate.ok("surface --market <b>.csv --html p.html").stderr;
    assert!(said.contains("warning: American options' quotes show no rate"), "{said}");
    let words = ["Surface: &lt;I&gt;&amp;", "&lt;b&gt;.csv", "show no rate", "2015-08-05 10:00:00"];
    let page = page(&tickgate, "p.html", &words);
    assert!(!page.contains("<I>") && !page.contains("<b>.csv"));
    assert_eq!(page.matches("<svg").count(), 3 + 3);
    let furthest = page.split_once("spreads away").unwrap().1.split("<tr>").nth(1).unwrap();
    assert!(furthest.contains(" 115.125 call<") && furthest.contains(">77.5<"), "{furthest}");
    tickgate.fails("surface --market <b>.csv --strict", 2, &["show no rate"]);
}

#[test]
fn a_page_lists_every_underlying_and_draws_a_few() {
    let tickgate = day("--top 1 --to 10:00 --every 1h --expiries 1 --strikes 8");
    let quotes = text(&tickgate, "c.csv");
    let (header, body) = quotes.split_once('\n').unwrap();
    let mut all = format!("{header}\n");
    (0..40).for_each(|nth| write!(all, "{}", body.replace("ALFA", &format!("S{nth}X"))).unwrap());
    tickgate.write("all.csv", all);
    let slices = tickgate.table("surface --market all.csv --html p.html");
    assert_eq!(BTreeSet::from_iter(slices.iter().map(|row| &row["symbol"])).len(), 40);
    let page = page(&tickgate, "p.html", &["40 underlyings", "S39X", "--symbols picks others"]);
    assert_eq!(page.matches("Term structure").count(), 12);

    let outcome = tickgate.ok("surface --market all.csv --max-underlyings 3");
    assert!(rows(&outcome.stdout).len() == 3 && outcome.stderr.contains("raise --max-underlyings"));
}

#[test]
fn what_cannot_be_fitted_is_refused_and_leaves_no_file() {
    let tickgate = snapshot();
    let calls = text(&tickgate, "c.csv");
    let calls = calls.split_inclusive('\n').filter(|line| !line.contains("put"));
    tickgate.write("calls.csv", calls.collect::<String>());
    for (flags, cause) in [
        ("m.tg", "the market has none"),
        ("calls.csv", "no expiry could be fitted"),
        ("c.csv --model crr", "black-scholes or tabulated"),
        ("c.csv --quotes-out s.csv", "--output and --quotes-out name the same file"),
        ("c.csv --quotes-out c.csv --force", "c.csv"),
    ] {
        tickgate.fails(&format!("surface -o s.csv --html p.html --market {flags}"), 2, &[cause]);
        assert!(!tickgate.path("s.csv").exists() && !tickgate.path("p.html").exists());
    }
    assert_eq!(tickgate.table("surface --market m.tg calls.csv --rate 0.03").len(), 3);
}

#[test]
fn a_seed_fixes_a_made_up_chain_which_lists_new_expiries() {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 50 --days 12 -o m.tg");
    let chain = |seed: u32| {
        let shape = "--top 1 --every 1d --expiries 3 --strikes 5";
        tickgate.ok(&format!("generate --chain-for m.tg {shape} --seed {seed} -o c.csv --force"));
        text(&tickgate, "c.csv")
    };
    assert!(chain(1) == chain(1) && chain(1) != chain(2));
    let quotes = rows(&chain(1));
    assert_eq!(quotes.len(), 12 * 3 * 5 * 2);
    assert!(quotes.iter().all(|row| row["ts"] < row["expiry"]));
    assert_eq!(BTreeSet::from_iter(quotes.iter().map(|row| &row["expiry"])).len(), 5);
    tickgate.fails("generate --chain-for c.csv -o d.tg", 2, &["no regular trade"]);
}
