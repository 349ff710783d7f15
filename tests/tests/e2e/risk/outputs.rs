//! The files and the page.

use super::*;

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let tickgate = desk("symbol,quantity\nXYZ,1");
    for flag in ["-o", "--scenarios-out", "--html"] {
        tickgate.fails(&format!("{RISK} {flag} positions.csv --force"), 2, &["is also an input"]);
    }
    tickgate.fails(&format!("{RISK} -o a.csv --scenarios-out ./a.csv"), 2, &["the same file"]);
    tickgate.fails(&format!("{RISK} -o a.tg"), 2, &[".parquet"]);
    tickgate.ok(&format!("{RISK} -o a.jsonl --scenarios-out b.parquet"));
    tickgate.fails(&format!("{RISK} -o a.jsonl"), 2, &["--force"]);
    assert!(text(&tickgate, "a.jsonl").contains(r#""value":98"#));
    assert!(tickgate.read("b.parquet").starts_with(b"PAR1"));
}

#[test]
fn a_market_without_a_mark_is_warned_of() {
    let outcome = desk("symbol,quantity\nXYZ,1").ok(&format!("{RISK} --every 1d --html p.html"));
    assert_eq!(outcome.stdout.lines().count(), 1);
    assert!(outcome.stderr.contains("give a shorter --every"), "{}", outcome.stderr);
}

#[test]
fn the_page_does_not_call_a_warming_price_good() {
    let tickgate = desk("symbol,type,strike,years,quantity\nXYZ,call,100,1,1");
    let trades =
        (0..60).map(|nth| format!("{},XYZ,{},1\n", 1_733_151_600 + 10 * nth, 100 + nth % 7));
    tickgate.write("trades.csv", format!("ts,symbol,price,size\n{}", String::from_iter(trades)));
    tickgate.ok(&format!("{RISK} --rate 0 --model black-scholes --html p.html"));
    let page =
        crate::report::page(&tickgate, "p.html", &["1 of 1 position warming", "warming: not"]);
    assert!(!page.contains("All priced"));
}

#[test]
fn the_page_starts_with_what_is_missing_and_keeps_text_as_text() {
    let tickgate = desk(
        "account,symbol,type,quantity,cost
<i>a,XYZ,stock,1000,90\n<i>a,ABC,stock,1,1\nb,<i>NONE,stock,1,1\nb,XYZ,<i>swap,1,1",
    );
    tickgate.ok(&format!("{RISK} --max-age 30s --html p.html"));
    let page = text(&tickgate, "p.html");
    assert!(!page.contains("<i>"));
    // The profit, and the worst scenario: 15% of 98,020.
    let parts = [
        "2 of 4 positions unpriced",
        "&lt;i&gt;NONE",
        "&lt;i&gt;swap",
        "1 of 4 positions stale",
        "<dd>8,019</dd>",
        "Over time",
        ">-14,703</td>",
        "XYZ stock",
    ];
    let places = parts.map(|part| page.find(part).unwrap_or_else(|| panic!("no {part}")));
    assert!(places.is_sorted(), "{places:?}");
}
