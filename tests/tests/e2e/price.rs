//! `price`: a table in, the same table and its prices out.

use std::fmt::Write;
use tickgate_tests::{Row, Tickgate};

const HEADER: &str = "type,spot,strike,years,rate,vol";

fn price_of(row: &Row) -> f64 {
    row["price"].parse().unwrap()
}

#[test]
fn prices_by_the_model_and_each_rows_steps() {
    let tickgate = Tickgate::default();
    let rows = "call,100,100,1,0,0.2,1\ncall,100,100,1,0,0.2,\ncall,100,100,1,0,0.2,2\n";
    tickgate.write("in.csv", format!("{HEADER},steps\n{rows}"));
    // At the money and without interest, a tree of one or two steps gives spot × tanh(σ√Δt / 2).
    let (one, two) = (100.0 * 0.1_f64.tanh(), 100.0 * (0.1 / 2_f64.sqrt()).tanh());
    let continuous = 7.965_567_455_405_796;
    for (flags, wanted) in [
        ("--steps 2", [one, two, two]),
        ("--steps 1 --kernels reference --simd scalar", [one, one, two]),
        ("--model black-scholes", [continuous; 3]),
    ] {
        let rows = tickgate.table(&format!("price in.csv {flags}"));
        assert_eq!(rows.len(), 3);
        for (row, wanted) in rows.iter().zip(wanted) {
            assert!((price_of(row) - wanted).abs() < 1e-11, "{flags}: {row:?}, not {wanted}");
        }
    }
}

#[test]
fn repeats_the_input_and_gives_every_row_a_status() {
    let tickgate = Tickgate::default();
    let rows =
        "put,90,100,0,-0.01,0.2,=A1,-3\nput,-5,100,1,0,0.2,\"a,b\",\nput,90,100,-1,0,0.2,,7\n";
    tickgate.write("in.csv", format!("{HEADER},note,price\n{rows}"));
    let outcome = tickgate.ok("price in.csv");
    let wanted = "\
type,spot,strike,years,rate,vol,note,input_price,price,status
put,90,100,0,-0.01,0.2,'=A1,-3,10.0,ok
put,-5,100,1,0,0.2,\"a,b\",,,invalid
put,90,100,-1,0,0.2,,7,,expired
";
    assert_eq!(outcome.stdout, wanted);
    assert!(outcome.stderr.contains("invalid: 1"), "{}", outcome.stderr);
}

#[test]
fn a_spreadsheets_numbers_are_read_and_written_plainly() {
    let tickgate = Tickgate::default();
    tickgate.write("clean.csv", format!("{HEADER}\ncall,1234.5,1200,0.5,0.05,0.2\n"));
    let saved = format!("\u{feff}{}\r\ncall;1.234,5;1200;0,5;5%;0,2\r\n", HEADER.replace(',', ";"));
    tickgate.write("saved.csv", saved);
    assert_eq!(tickgate.ok("price saved.csv").stdout, tickgate.ok("price clean.csv").stdout);
}

#[test]
fn keeps_the_order_across_batches_and_skipped_rows() {
    let tickgate = Tickgate::default();
    let mut table = format!("{HEADER},steps\n");
    for row in 0..1000 {
        let steps = if row == 300 { 0 } else { 1 + row / 7 };
        writeln!(table, "call,{},1,0,0,0.2,{steps}", row + 2).unwrap();
    }
    tickgate.write("in.csv", table);
    tickgate.fails("price in.csv -o out.csv", 2, &["line 302", "steps", "100000"]);
    assert!(!tickgate.path("out.csv").exists());

    assert!(tickgate.ok("price in.csv -o out.csv --skip-bad").stderr.contains("skipped 1"));
    let rows = tickgate_tests::rows(str::from_utf8(&tickgate.read("out.csv")).unwrap());
    let wanted = (0..1000).filter(|row| *row != 300).map(|row| f64::from(row + 1));
    assert_eq!(rows.iter().map(price_of).collect::<Vec<_>>(), wanted.collect::<Vec<_>>());
}

#[test]
fn names_what_is_missing_or_unreadable() {
    let tickgate = Tickgate::default();
    tickgate.write("no_vol.csv", "type,spot,strike,years,rate\ncall,1,1,1,0\n");
    tickgate.fails("price no_vol.csv", 2, &["no column named vol"]);
    tickgate.write("in.csv", format!("{HEADER},dividends\ncall,1,1,1,0,0.2,0.5\n"));
    tickgate.fails("price in.csv", 2, &["line 2", "dividends", "years:amount"]);
    tickgate.fails("price in.csv -o out.tg", 2, &[".csv"]);
}

#[test]
fn adds_the_columns_that_were_asked_for() {
    let tickgate = Tickgate::default();
    let rows = "call,100,100,1,0,,7.965567455405796,mine\ncall,100,50,1,0,,49,\n";
    tickgate.write("in.csv", format!("{HEADER},market_price,delta\n{rows}"));
    let rows = tickgate.table("price in.csv --model black-scholes --greeks");
    // At the money and without interest, delta is (1 + price / spot) / 2.
    for (column, wanted) in [("implied_vol", 0.2), ("delta", 0.539_827_837_277_029)] {
        assert!((rows[0][column].parse::<f64>().unwrap() - wanted).abs() < 1e-12, "{rows:?}");
    }
    assert_eq!((&*rows[0]["input_delta"], &*rows[1]["status"]), ("mine", "below_bound"));
}

#[test]
fn each_row_draws_its_own_random_numbers() {
    let tickgate = Tickgate::default();
    tickgate.write("in.csv", format!("{HEADER}\n{}", "call,100,100,1,0,0.2\n".repeat(300)));
    let rows = tickgate.table("price in.csv --model monte-carlo --paths 100");
    let prices: std::collections::HashSet<_> = rows.iter().map(|row| &row["price"]).collect();
    assert_eq!(prices.len(), 300);
    assert!(rows.iter().all(|row| row["std_error"].parse::<f64>().unwrap() > 0.0));
}

#[test]
fn threads_change_neither_the_order_nor_a_bit() {
    let tickgate = Tickgate::default();
    let mut table = "type,style,spot,strike,years,rate,bid,ask\n".to_owned();
    for row in 0..4000 {
        let bid = 5.0 + f64::from(row) / 1000.0;
        writeln!(table, "put,american,100,100,1,0.05,{bid},{}", bid + 0.5).unwrap();
    }
    tickgate.write("in.csv", table);
    let price = |threads| format!("price in.csv --steps 20 --greeks --threads {threads}");
    let alone = tickgate.table(&price(1));
    let vols = Vec::from_iter(alone.iter().map(|row| row["ask_iv"].parse::<f64>().unwrap()));
    assert!(vols.len() == 4000 && vols.is_sorted_by(|a, b| a < b));
    for threads in [2, 5, usize::MAX] {
        assert!(tickgate.table(&price(threads)) == alone, "{threads}");
    }
}
