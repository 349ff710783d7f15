//! `price` on Cboe quote tables, made up from a known rate, yield and smile.

use std::fmt::Write;
use tickgate_tests::{Row, Tickgate, rows};

const AS_OF: &str = "2025-01-17T21:00Z";
const DATE_LINE: &str = "\"Date: January 17, 2025 at 4:00 PM EST\",Bid: 99.9,Ask: 100.1,Size: 1*1";
const SIDE: &str = "Last Sale,Net,Bid,Ask,Volume,IV,Delta,Gamma,Open Interest";
const STRIKES: [u32; 5] = [90, 95, 100, 105, 110];

fn smile(strike: f64) -> f64 {
    0.3 - 0.002 * (strike - 100.0)
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("no {column} in {row:?}"))
}

fn line(call: &str, call_quote: [f64; 2], put_quote: [f64; 2]) -> String {
    let put = format!("{}P{}", &call[..call.len() - 9], &call[call.len() - 8..]);
    let side = |occ: &str, [bid, ask]: [f64; 2]| format!("{occ},0,0,{bid},{ask},0,0.25,0,0,0");
    format!("Fri,{},0,{}\n", side(call, call_quote), side(&put, put_quote))
}

/// The header and rows of a chain on a spot of 100 at a rate of 5%, quoted two cents wide.
fn quotes(tickgate: &Tickgate, root: &str, dividend_yield: f64) -> String {
    quotes_with(tickgate, root, dividend_yield, "")
}

fn quotes_with(tickgate: &Tickgate, root: &str, dividend_yield: f64, flags: &str) -> String {
    let mut options = "occ,spot,rate,dividend_yield,vol\n".to_owned();
    for date in ["250221", "250718", "260116"] {
        for (strike, right) in STRIKES.iter().flat_map(|strike| [(*strike, 'C'), (*strike, 'P')]) {
            let vol = smile(strike.into());
            writeln!(options, "{root}{date}{right}{strike:05}000,100,0.05,{dividend_yield},{vol}")
                .unwrap();
        }
    }
    tickgate.write("options.csv", options);
    let prices =
        tickgate.table(&format!("price options.csv --model black-scholes --as-of {AS_OF} {flags}"));
    let quote = |row: &Row| [number(row, "price") - 0.01, number(row, "price") + 0.01];
    let lines =
        prices.chunks(2).map(|pair| line(&pair[0]["occ"], quote(&pair[0]), quote(&pair[1])));
    format!("Expiration Date,Calls,{SIDE},Strike,Puts,{SIDE}\n{}", lines.collect::<String>())
}

fn download(spot: f64, quotes: &str) -> String {
    format!("\n\"Made Up, Inc.\",Last: {spot},Change:  1\n{DATE_LINE}\n{quotes}")
}

#[track_caller]
fn assert_recovers(rows: &[Row], tolerance: f64) {
    assert_eq!(rows.len(), 30);
    for row in rows {
        let [bid, mid, ask] = ["bid_iv", "mid_iv", "ask_iv"].map(|column| number(row, column));
        assert!((mid - smile(number(row, "strike"))).abs() < tolerance, "{row:?}");
        assert!((number(row, "rate") - 0.05).abs() < tolerance, "{row:?}");
        assert!(bid < mid && mid < ask && number(row, "vega") > 0.0, "{row:?}");
    }
}

#[test]
fn a_european_chain_gives_back_its_rate_yield_and_smile() {
    let tickgate = Tickgate::default();
    tickgate.write("in.csv", download(100.0, &quotes(&tickgate, "XSP", 0.02)));
    let outcome = tickgate.ok("price in.csv");
    let rows = rows(&outcome.stdout);
    assert_recovers(&rows, 1e-9);
    assert!(rows.iter().all(|row| (number(row, "dividend_yield") - 0.02).abs() < 1e-9));
    assert!(outcome.stderr.contains("box spreads") && !outcome.stderr.contains("warning"));
    tickgate.fails(
        "price in.csv --columns spot:=150 --strict",
        2,
        &["spot that is given", "ignored"],
    );
}

#[test]
fn early_exercise_is_taken_out_of_an_american_forward() {
    let tickgate = Tickgate::default();
    tickgate.write("in.csv", download(100.0, &quotes(&tickgate, "XYZ", 0.02)));
    assert_recovers(&tickgate.table("price in.csv --rate 0.05"), 1e-4);

    tickgate.write("in.csv", download(100.0, &quotes(&tickgate, "XYZ", 0.0)));
    let outcome = tickgate.ok("price in.csv");
    assert_recovers(&rows(&outcome.stdout), 5e-4);
    assert!(outcome.stderr.contains("at which the forwards grow"), "{}", outcome.stderr);
}

#[test]
fn a_tree_is_used_only_when_asked_for() {
    let tickgate = Tickgate::default();
    tickgate.write("in.csv", download(100.0, &quotes(&tickgate, "XSP", 0.02)));
    let [plain, converged, tree] = ["", "--model black-scholes", "--model crr"]
        .map(|flags| tickgate.ok(&format!("price in.csv {flags}")).stdout);
    assert!(plain == converged && plain != tree);
    assert_recovers(&rows(&tree), 1e-3);
    tickgate.fails("price in.csv --model monte-carlo", 2, &["leave out --model"]);
}

#[test]
fn a_stale_spot_and_a_stale_quote_are_outvoted() {
    let tickgate = Tickgate::default();
    let stale = line("XSP250221C00150000", [1.0, 1.1], [1.0, 1.1]);
    tickgate.write("in.csv", download(98.0, &(quotes(&tickgate, "XSP", 0.0) + &stale)));
    let outcome = tickgate.ok("price in.csv");
    assert!(outcome.stderr.contains("spot is 98, but its nearest forward implies 100.00"));
    assert_recovers(&rows(&outcome.stdout)[..30], 1e-9);
}

#[test]
fn every_title_reads_alike_or_asks_for_the_time() {
    let tickgate = Tickgate::default();
    let quotes = quotes(&tickgate, "XSP", 0.02);
    tickgate.write("in.csv", download(100.0, &quotes));
    let wanted = tickgate.ok("price in.csv").stdout;
    for title in [
        "XSP (Made Up),100,-1\r\nJan 17 2025 @ 16:00 ET,Bid,99.9,Ask,100.1,Size,2x1,Vol,5\r\n",
        "Made Up,Last: 100\nDate: 17 janvier 2025 à 16:00 UTC\u{2212}5,Bid: 99.9\nMy notes\n",
    ] {
        tickgate.write("in.csv", format!("{title}{quotes}"));
        assert_eq!(tickgate.ok("price in.csv").stdout, wanted);
    }
    tickgate
        .write("in.csv", format!("Made Up,Last: 100\nDate: 17 stycznia 2025 16:00 CET\n{quotes}"));
    tickgate.fails("price in.csv", 2, &["stycznia", "--as-of"]);
    assert_eq!(tickgate.ok(&format!("price in.csv --as-of {AS_OF}")).stdout, wanted);
}

#[test]
fn what_implies_nothing_has_a_status_or_is_counted() {
    let tickgate = Tickgate::default();
    let odd = [
        line("XSP250117C00100000", [1.0, 1.1], [0.0, 0.1]),
        line("XSP250221C00050000", [40.0, 140.0], [0.0, 0.05]),
        line("XSP250221C00060000", [41.0, 40.9], [0.0, 0.0]),
        line("XSP1250221C00100000", [30.0, 31.0], [1.0, 2.0]),
    ];
    tickgate.write("in.csv", download(100.0, &(quotes(&tickgate, "XSP", 0.0) + &odd.concat())));
    let outcome = tickgate.ok("price in.csv");
    let statuses =
        |row: &Row| ["bid_status", "mid_status", "ask_status"].map(|name| &*row[name]).join(" ");
    assert_eq!(
        rows(&outcome.stdout)[30..].iter().map(statuses).collect::<Vec<_>>(),
        [
            "expired expired expired",
            "expired expired expired",
            "below_bound ok above_bound",
            "no_quote no_quote ok",
            "ok crossed ok",
            "no_quote no_quote no_quote",
        ]
    );
    assert!(outcome.stderr.contains("left out 2 contracts of the adjusted root XSP1"));
    tickgate.write("map.csv", "root,underlying\nXSP1,XSP\n");
    assert_eq!(tickgate.table("price in.csv --symbol-map map.csv").len(), 38);
}

#[test]
fn the_book_reprices_to_the_mids() {
    let tickgate = Tickgate::default();
    tickgate.write("in.csv", download(100.0, &quotes(&tickgate, "XYZ", 0.02)));
    let chain = tickgate.table("price in.csv --rate 0.05 --book-out book.csv");
    tickgate.write("trades.csv", format!("ts,symbol,price,size\n{AS_OF},XYZ,100,1\n"));
    tickgate.ok("run --market trades.csv --contracts book.csv --model black-scholes -o out.tg");
    let results = tickgate.table("dump out.tg");
    assert_eq!(results.len(), chain.len());
    for (result, quote) in results.iter().zip(&chain) {
        assert_eq!(result["id"], quote["occ"]);
        assert!((number(result, "price") - number(quote, "mid")).abs() < 1e-4, "{result:?}");
    }
    tickgate.fails("price in.csv --book-out book.csv", 2, &["--force"]);
    tickgate.fails("price options.csv --book-out other.csv", 2, &["not a Cboe quote table"]);
}

#[test]
fn a_locked_american_chain_still_loses_its_early_exercise() {
    let tickgate = Tickgate::default();
    quotes(&tickgate, "XYZ", 0.02);
    let prices =
        tickgate.table(&format!("price options.csv --model black-scholes --as-of {AS_OF}"));
    let locked = |row: &Row| [number(row, "price"); 2];
    let lines = prices.chunks(2).map(|it| line(&it[0]["occ"], locked(&it[0]), locked(&it[1])));
    let table = format!("Expiration Date,Calls,{SIDE},Strike,Puts,{SIDE}\n");
    tickgate.write("in.csv", download(100.0, &(table + &lines.collect::<String>())));
    for row in tickgate.table("price in.csv --rate 0.05") {
        assert!((number(&row, "mid_iv") - smile(number(&row, "strike"))).abs() < 1e-4, "{row:?}");
    }
    tickgate.fails("price in.csv --rate 0.05 --vol surface --strict", 2, &["bids below asks"]);
}

#[test]
fn the_surface_prices_every_contract_and_its_book_repeats_that() {
    let tickgate = Tickgate::default();
    tickgate.write("paid.csv", "symbol,ex_date,amount\nXYZ,2025-05-01,1.5\nXSP,2025-05-01,1.5\n");
    for (root, model) in [("XYZ", "black-scholes"), ("XYZ", "tabulated"), ("XSP", "black-scholes")]
    {
        let unquoted = line(&format!("{root}250718C00102000"), [0.0; 2], [0.0; 2]);
        let expired = line(&format!("{root}250117C00100000"), [1.0, 1.1], [1.0, 1.1]);
        let quotes = quotes_with(&tickgate, root, 0.0, "--dividends paid.csv");
        tickgate.write("in.csv", download(100.0, &(quotes + &unquoted + &expired)));
        let terms = format!("--dividends paid.csv --model {model} --force");
        let chain = tickgate
            .table(&format!("price in.csv --vol surface --rate 0.05 {terms} --book-out book.csv"));
        assert_recovers(&chain[..30], 1e-3);
        for row in &chain[..32] {
            assert!((number(row, "vol") - smile(number(row, "strike"))).abs() < 1e-3, "{row:?}");
            assert_eq!(row["inside"], if row["ask"].is_empty() { "" } else { "1" }, "{row:?}");
        }
        assert_eq!((&*chain[33]["status"], &*chain[33]["price"]), ("expired", ""));

        tickgate.write("trades.csv", format!("ts,symbol,price,size\n{AS_OF},{root},100,1\n"));
        tickgate.ok(&format!("run --market trades.csv --contracts book.csv {terms} -o out.tg"));
        let prices = |rows: &[Row]| Vec::from_iter(rows.iter().map(|row| row["price"].clone()));
        assert_eq!(prices(&tickgate.table("dump out.tg")), prices(&chain[..32]));
    }
    tickgate.fails("price in.csv --vol surface --model crr", 2, &["black-scholes or tabulated"]);
}

#[test]
fn any_table_of_quotes_is_priced_at_its_last_time() {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 500 -o m.tg");
    tickgate.ok(
        "generate --chain-for m.tg --top 2 --to 15:00 --every 2h --expiries 3 --strikes 9 -o c.csv",
    );
    let quotes = rows(std::str::from_utf8(&tickgate.read("c.csv")).unwrap());
    let key = |row: &Row| ["type", "strike", "expiry", "bid", "ask"].map(|it| row[it].clone());
    for (flag, time) in [("", "T20:00"), ("--as-of 2015-08-05T16:30Z", "T16:00")] {
        let outcome =
            tickgate.ok(&format!("price c.csv --vol surface {flag} --book-out b.csv --force"));
        assert!(outcome.stderr.contains("warning: BRAVO: the table states no spot"));
        let chain = rows(&outcome.stdout);
        let mut got: Vec<_> = chain.iter().map(key).collect();
        let mut wanted: Vec<_> =
            quotes.iter().filter(|it| it["ts"].contains(time)).map(key).collect();
        got.sort();
        wanted.sort();
        assert_eq!(got, wanted);
        assert!(chain.iter().filter(|row| row["inside"] == "1").count() >= 106, "{chain:?}");
    }
    tickgate.ok("run --market m.tg --contracts b.csv --model black-scholes --reprice 1d -o out.tg");
    assert_eq!(tickgate.table("dump out.tg").len(), 108);
    tickgate.fails("price c.csv --vol surface --as-of 2015-08-04", 2, &["by the time of --as-of"]);
    tickgate.fails("price m.tg --vol surface", 2, &["no option's quote"]);
}
