//! `tickgate query` on cases small enough to work out by eye. `tests/queries/` compares the nodes'
//! arithmetic with Polars.

mod days;
mod mistakes;
mod page;
mod schedules;

use tickgate_tests::Tickgate;

/// A multiple of every period here: 2024-01-02T00:00Z.
const START_S: i64 = 1_704_153_600;
const TRADES: &str = "[node]\ntrades.is = 'source'\n";

/// Writes trades.csv from `SECOND SYMBOL PRICE SIZE;…`, and quotes.csv from `SECOND SYMBOL BID ASK;…`.
fn market(trades: &str, quotes: &str) -> Tickgate {
    let tg = Tickgate::default();
    for (file, header, ticks, sizes) in [
        ("trades.csv", "ts,symbol,price,size\n", trades, ""),
        ("quotes.csv", "ts,symbol,bid,ask,bid_size,ask_size\n", quotes, ",1,1"),
    ] {
        let line = |(second, rest): (&str, &str)| {
            let second = START_S + second.parse::<i64>().unwrap();
            format!("{second},{}{sizes}\n", rest.replace(' ', ","))
        };
        let lines = ticks.split(';').filter_map(|tick| tick.trim().split_once(' ')).map(line);
        tg.write(file, header.to_owned() + &lines.collect::<String>());
    }
    tg
}

/// The rows as `SECOND SYMBOL VALUE…;…`, with `-` for an absent value.
#[track_caller]
fn shown(tg: &Tickgate, arguments: &str, columns: &str) -> String {
    let rows = tg.table(&format!("query {arguments} --time ns"));
    let row = |row: &tickgate_tests::Row| {
        let second = row["ts"].parse::<i64>().unwrap() / 1_000_000_000 - START_S;
        let values = columns.split(',').map(|name| match row[name].as_str() {
            "" => " -".to_owned(),
            value => format!(" {}", value.trim_end_matches(".0")),
        });
        format!("{second} {}{}", row["symbol"], values.collect::<String>())
    };
    rows.iter().map(row).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_bar_starts_at_its_stamp_and_a_window_ends_at_its_trade() {
    let tg = market("0 A 10 1; 0 A 20 3; 59 B 5 1; 59 A 15 4; 60 A 30 4; 300 A 10 2", "");
    assert_eq!(
        shown(&tg, "bars --market trades.csv", "open,high,low,close,volume,vwap,trades"),
        "0 A 10 20 10 15 8 16.25 3; 0 B 5 5 5 5 1 5 1; 60 A 30 30 30 30 4 30 1; 300 A 10 10 10 10 2 10 1"
    );
    assert_eq!(
        shown(&tg, "vwap --market trades.csv --set window=1m --set share=0.5", "vwap,sell_size"),
        "0 A 10 0; 0 A 17.5 2; 59 B 5 0; 59 A 16.25 0; 60 A 22.5 4; 300 A 10 0"
    );
}

#[test]
fn a_row_without_a_price_does_not_weigh_in_a_bar() {
    let tg = market("0 A 10 1; 1 A 20 300", "");
    let bars =
        "bars = { is = 'bars', input = 'trades', interval = '1m', of = 'if(size < 9, price)' }";
    tg.write("q.toml", format!("{TRADES}{bars}\n[output.bars]\ninput = 'bars'"));
    assert_eq!(shown(&tg, "q.toml --market trades.csv", "high,vwap,volume"), "0 A 10 10 301");
}

#[test]
fn a_move_that_equals_the_threshold_is_no_jump() {
    let tg = market("0 A 100.1 1; 1 A 100.2 1; 2 B 7 1; 3 A 100.09 1", "");
    let rows = shown(&tg, "price-jump --market trades.csv --set threshold=0.1", "price,previous");
    assert_eq!(rows, "3 A 100.09 100.2");
}

#[test]
fn cleaning_counts_each_row_that_it_drops() {
    let tg = market("", "0 A 9 11; 1 A 9 11; 2 A 11 9; 3 A 0 11; 4 A 19 21; 5 A 10 10");
    let nodes = "quotes = { is = 'source', kind = 'quote' }
        clean = { is = 'clean', input = 'quotes', outliers = {} }";
    tg.write("q.toml", format!("[node]\n{nodes}\n[output.good]\ninput = 'clean'"));
    assert_eq!(shown(&tg, "q.toml --market quotes.csv", "mid"), "0 A 10; 1 A 10; 5 A 10");
    tg.fails("query q.toml --market quotes.csv", 0, &["clean: 1 bad_price, 1 crossed, 1 outlier"]);
    tg.fails("query bars --market quotes.csv", 2, &["takes trades", "only quotes"]);
}

#[test]
fn an_empty_column_and_a_fit_that_fails_are_told() {
    let line: String = (0..40).map(|nth| format!("{} A {} 1;", 7200 * nth, 100 + nth)).collect();
    let tg = market(&line, "");
    tg.fails("query volatility --market trades.csv", 0, &["has a value for volatility"]);
    let arima = "query arima --market trades.csv --set order=1,1,0";
    tg.fails(arima, 0, &["arima: 1 unconverged"]);
    assert_eq!(tg.table(arima)[0]["converged"], "0");
}

#[test]
fn a_printed_query_gives_the_same_bytes_on_any_number_of_workers() {
    let tg = Tickgate::default();
    tg.ok("generate --synthetic 5000 --days 2 --seed 1 -o m.tg");
    for (name, flags) in [
        ("bars", ""),
        ("vwap", "--schedule time --period 1m"),
        ("price-jump", "--set threshold=0.01"),
        ("trend", "--schedule hybrid --period 7m"),
        ("volatility", ""),
        ("moving-volatility", ""),
        ("seasonal", ""),
        ("arima", "--set interval=5m --set refit=3h --schedule data"),
    ] {
        tg.write("mine.toml", tg.ok(&format!("query {name} --print")).stdout);
        let rows = |query, layout| tg.ok(&format!("query {query} --market m.tg {flags} {layout}"));
        let one = rows(name, "--window-workers 1").stdout;
        assert!(one.lines().count() > 20, "{name}");
        assert!(one == rows("mine.toml", "--window-workers 3 --lane-slots 2").stdout, "{name}");
    }
}

#[test]
fn a_fault_names_its_cause_and_spares_the_other_outputs() {
    let tg = market(&(0..200).map(|nth| format!("{nth} A 10 1;")).collect::<String>(), "");
    let rest = "small = { is = 'window', input = 'trades', over = '1h', capacity = 9, columns.n = 'count()' }
        next = { is = 'compute', input = 'small' }
        [output]
        counts.input = 'next'
        all.input = 'trades'";
    tg.write("q.toml", format!("{TRADES}{rest}"));
    let query = "query q.toml --market trades.csv -o counts.csv --also all=all.csv --explain";
    tg.fails(query, 1, &["the node small on line 3 faulted", "raise --capacity", "completed"]);
    assert!(!tg.path("counts.csv").exists());
    assert_eq!(String::from_utf8(tg.read("all.csv")).unwrap().lines().count(), 201);
    tg.ok(&format!("{query} --force --capacity 200"));
}

#[test]
fn a_window_has_room_for_a_burst_that_spans_blocks_and_files() {
    let second = |nth: i64| if (3000..9000).contains(&nth) { 3000 + nth / 1000 } else { nth };
    let tg =
        market(&(0..12_000).map(|nth| format!("{} A 1 1;", second(nth))).collect::<String>(), "");
    let count = "n = { is = 'window', input = 'trades', over = '6s', columns.n = 'count()' }";
    tg.write("q.toml", format!("{TRADES}{count}\n[output.n]\ninput = 'n'"));
    tg.ok("generate trades.csv -o trades.tg");
    let rows = tg.table("query q.toml --market trades.tg trades.csv");
    assert_eq!(rows.iter().map(|row| row["n"].parse::<u32>().unwrap()).max(), Some(12_000));
}

#[test]
fn a_sale_shows_on_the_chart_however_close_the_trades_are() {
    let tg = market("0 A 10 1; 1 A 11 1; 2 A 12 1; 20000 A 9 1", "");
    tg.ok("query vwap --market trades.csv --html vwap.html");
    let page = String::from_utf8(tg.read("vwap.html")).unwrap();
    // Each bar is drawn from its foot, at 1000, up to its top.
    let paths = page.split("<path ").filter_map(|rest| Some(rest.split_once('>')?.0));
    let bars =
        paths.filter(|path| path.contains(" bars")).flat_map(|it| it.split(" 1000V").skip(1));
    assert_eq!(bars.filter(|top| !top.starts_with("1000")).count(), 2);
}

#[test]
fn a_symbol_stays_text_in_every_output() {
    let tg = market("0 =A<b> 10 1; 61 =A<b> 11 1", "");
    assert!(tg.ok("query bars --market trades.csv").stdout.contains(",'=A<b>,"));
    tg.ok("query bars --market trades.csv -o bars.jsonl --html bars.html");
    let [lines, page] =
        ["bars.jsonl", "bars.html"].map(|it| String::from_utf8(tg.read(it)).unwrap());
    assert!(lines.contains(r#""symbol":"=A<b>""#), "{lines}");
    assert!(page.contains("=A&lt;b&gt;") && page.contains("<svg") && !page.contains("A<b>"));
}
