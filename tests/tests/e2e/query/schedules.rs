//! When nodes give their rows.

use super::{TRADES, market, shown};

#[test]
fn each_schedule_gives_its_own_rows() {
    let tg = market("1 A 1 1; 10 A 2 1; 12 B 4 1; 41 A 8 1", "");
    let sum = "sum = { is = 'window', input = 'trades', over = '25s', columns.sum = 'sum(price)' }";
    tg.write("q.toml", format!("max_gap = '20s'\n{TRADES}{sum}\n[output.sums]\ninput = 'sum'"));
    for (schedule, want) in [
        ("data", "1 A 1; 10 A 3; 12 B 4; 41 A 8"),
        ("time", "10 A 3; 20 A 3; 20 B 4; 30 A 2; 30 B 4; 50 A 8"),
        ("hybrid", "10 A 3; 20 B 4; 50 A 8"),
        ("end", "41 A 8; 12 B 4"),
    ] {
        let query = format!("q.toml --market trades.csv --schedule {schedule} --period 10s");
        assert_eq!(shown(&tg, &query, "sum"), want, "{schedule}");
    }
}

#[test]
fn a_match_never_sees_a_later_row() {
    let tg = market("5 A 10 1", "1 A 9 11; 5 A 19 21; 9 A 29 31");
    let rest = "quotes = { is = 'source', kind = 'quote' }
        matched = { is = 'match', input = 'trades', with = 'quotes' }
        [output.matched]
        input = 'matched'";
    tg.write("q.toml", format!("{TRADES}{rest}"));
    for schedule in ["data", "hybrid", "end"] {
        let mid = |files| {
            shown(&tg, &format!("q.toml --schedule {schedule} --period 1m --market {files}"), "mid")
        };
        assert_eq!(
            [mid("trades.csv quotes.csv"), mid("quotes.csv trades.csv")],
            ["5 A 10", "5 A 20"]
        );
    }
}

#[test]
fn a_clock_sees_a_timer_of_its_moment_however_the_file_is_arranged() {
    let tg = market("1 A 1 1; 11 A 2 1; 20 A 4 1", "");
    let mut nodes = [
        "clock = { is = 'clock', input = 'trades', interval = '10s' }",
        "held = { is = 'compute', input = 'trades', schedule = 'hybrid', period = '10s' }",
        "matched = { is = 'match', input = 'clock', with = 'held' }",
    ];
    for _ in 0..nodes.len() {
        nodes.rotate_left(1);
        tg.write(
            "q.toml",
            format!("{TRADES}{}\n[output.out]\ninput = 'matched'", nodes.join("\n")),
        );
        assert_eq!(shown(&tg, "q.toml --market trades.csv", "price"), "10 A 1; 20 A 4");
    }
}

#[test]
fn a_slow_clock_gives_a_row_for_each_interval_with_input_whatever_else_runs() {
    let tg = market("9 A 1 1; 200000 A 2 1", "86399 A 1 2; 172799 A 1 2");
    let rest = "quotes = { is = 'source', kind = 'quote' }
        clock = { is = 'clock', input = 'trades', interval = '1d' }
        matched = { is = 'match', input = 'clock', with = 'trades' }
        [output]
        daily.input = 'matched'
        quotes.input = 'quotes'";
    tg.write("q.toml", format!("{TRADES}{rest}"));
    for also in ["", "--also quotes=/dev/null"] {
        let query = format!("q.toml --market trades.csv quotes.csv {also}");
        assert_eq!(shown(&tg, &query, "price"), "86400 A 1; 259200 A 2");
    }
}

#[test]
fn a_model_is_refitted_on_its_schedule_and_forecasts_on_each_bar() {
    let walk: String = (0..30).map(|nth| format!("{nth} A {} 1;", 100 + nth * nth % 7)).collect();
    let tg = market(&walk, "");
    let flags = "--schedule data --set order=0,1,0 --set refit=10 --set history=15";
    let rows = tg.table(&format!("query arima --market trades.csv {flags}"));
    let points: Vec<_> = rows.iter().map(|row| row["points"].as_str()).collect();
    assert_eq!(points, [["0"; 9].as_slice(), &["10"; 10], &["15"; 11]].concat());
    assert!(rows[..9].iter().all(|row| row["forecast"].is_empty()));
    assert!(rows[9..].iter().all(|row| row["forecast"] == row["close"]));
}
