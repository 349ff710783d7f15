//! What `query --html` says. `tests/store/page.py` reads its charts in a browser.

use super::market;
use tickgate_tests::Tickgate;

const DAY_S: i64 = 86_400;
/// 10:00 in New York on 2 January 2024.
const OPEN_S: i64 = 15 * 3600;

/// The page's text, with a space for each tag, and how many charts it has.
#[track_caller]
fn page(tg: &Tickgate, arguments: &str) -> (String, usize) {
    tg.ok(&format!("query {arguments} --market trades.csv --html q.html --force"));
    let html = String::from_utf8(tg.read("q.html")).unwrap();
    let texts = html.split_once("</h1>").unwrap().1.split('<').filter_map(|it| it.split_once('>'));
    let words: Vec<_> = texts.flat_map(|it| it.1.split_whitespace()).collect();
    (words.join(" "), html.matches("<svg").count())
}

/// A trade of A each minute, for so many from the open of each day.
fn wavy(days: i64, minutes: i64) -> Tickgate {
    let times_s = (0..days).flat_map(|day| (0..minutes).map(move |it| day * DAY_S + it * 60));
    let trade =
        |(time_s, nth): (i64, i64)| format!("{} A {} 1;", OPEN_S + time_s, 100 + nth * nth % 7);
    market(&times_s.zip(0..).map(trade).collect::<String>(), "")
}

#[test]
fn a_daily_value_has_its_own_date_and_any_other_its_zones_time() {
    let tg = wavy(3, 5);
    for days in ["", "--set origin=09:30", "--set origin=06:00 --set zone=Asia/Tokyo"] {
        let (text, charts) = page(&tg, &format!("volatility {days}"));
        let rows = text.split_once("All rows date symbol").unwrap().1;
        let dates: Vec<_> = rows.split(' ').filter(|it| it.starts_with("2024-")).collect();
        assert_eq!((dates, charts), (vec!["2024-01-02", "2024-01-03", "2024-01-04"], 1), "{days}");
        assert!(!text.contains("2024-01-01"), "{text}");
    }
    let (text, _) = page(&tg, "bars");
    assert!(
        text.contains("ts, New York time") && text.contains("2024-01-02 10:01:00 A 101"),
        "{text}"
    );
    assert!(text.contains("trades.csv: regular trades") && text.contains("interval=1m"), "{text}");
    let (text, _) = page(&tg, "bars --set zone=Asia/Tokyo");
    let (span, axis) = ("Time 2024-01-03 00:00:00 to", "Tokyo time, 2024-01-03 to 2024-01-05");
    for words in [span, axis, "ts, Tokyo time", "2024-01-03 00:01:00 A 101"] {
        assert!(text.contains(words) && !text.contains("New York"), "{words}: {text}");
    }
}

#[test]
fn the_busiest_symbols_get_the_charts_and_a_silent_one_is_named() {
    let early: String = (0..14).map(|nth| format!("{nth} S{nth} 1 1;")).collect();
    let tg = market(&format!("{early} 20 Z 1 1; 21 Z 3 1; 22 Z 5 1"), "");
    let (text, charts) = page(&tg, "vwap");
    assert!(text.contains("Z · 3 rows") && charts == 2, "{text}");
    let chosen = "price-jump --set threshold=1 --symbols Z,S1,NONE";
    let told = tg.ok(&format!("query {chosen} --market trades.csv")).stderr;
    let (text, _) = page(&tg, chosen);
    for words in ["jumps has no row for NONE, S1", "no rows for NONE"] {
        assert!(told.contains(words) && text.contains(words), "{told}\n{text}");
    }
}

#[test]
fn says_what_to_change_where_there_is_no_chart() {
    let tg = wavy(1, 5);
    for (query, advice) in [
        (
            "price-jump --set threshold=50",
            "None of 5 rows got through jumps. Choose more dates, or change the setting threshold (now 50).",
        ),
        ("volatility", "only one row. Choose more dates, or change the setting per (now 1d)."),
        ("bars --set interval=1h", "change the setting interval (now 1h)."),
        ("vwap --schedule end", "--schedule data gives"),
        (
            "arima --set interval=1h",
            "No chart of forecast, which no row has. The series is too short, or flat. Choose more dates, or change the setting interval (now 1h).",
        ),
    ] {
        let (text, charts) = page(&tg, query);
        assert!(text.contains(advice) && charts == 0, "{query}: {text}");
    }
    let (text, _) = page(&wavy(3, 1), "volatility --set interval=1d");
    assert!(
        text.contains("raise max_gap") && text.contains("has a value for volatility"),
        "{text}"
    );
}

#[test]
fn a_forecast_follows_the_closes_before_it_and_changes_no_row() {
    let (tg, arima) = (wavy(1, 100), "arima --set interval=1m");
    let (text, charts) = page(&tg, &format!("{arima} -o drawn.csv"));
    assert_eq!(
        tg.read("drawn.csv"),
        tg.ok(&format!("query {arima} --market trades.csv")).stdout.as_bytes()
    );
    assert!(charts == 1 && text.contains("lower to upper"), "{text}");
    // The last bar is that of 11:39, and 40 are drawn.
    let is_drawn = ["10:59", "11:00", "11:40", "11:41"].map(|time| text.contains(time));
    assert_eq!(is_drawn, [false, true, true, false], "{text}");
    assert_eq!(page(&tg, &format!("{arima} --schedule data")).1, 2);
}

#[test]
fn values_of_a_window_that_is_not_full_are_warming() {
    let tg = wavy(1, 10);
    assert!(page(&tg, "trend --set window=5").0.contains("warming"));
    assert!(!page(&tg, "trend --set window=day").0.contains("warming"));
}
