//! Mistakes in a query's file, each planted in the manual's example.

use tickgate_tests::{Mistake, Tickgate};

const MISTAKES: &[Mistake] = &[
    ("\"5m\"", "5m", 2, "quoted"),
    ("\"5m\"", "\"soon\"", 24, "the setting window"),
    ("\"5m\"", "\"\"", 24, "--set window="),
    ("\"quote\"", "\"bbo\"", 9, "quote"),
    ("\"clean\"", "\"scrub\"", 12, "compute"),
    ("input = \"quotes\"", "input = \"quote\"", 13, "quote is no node"),
    ("input = \"quotes\"", "input = \"average\"", 18, "cycle"),
    ("with = \"good_quotes\"", "", 15, "with"),
    ("with = \"good_quotes\"", "with = \"trades\"", 15, "give a prefix"),
    ("columns.cost", "schedule = \"end\"\ncolumns.cost", 19, "schedule"),
    ("price - mid", "prize - mid", 19, "prize"),
    ("price - mid", "price > mid", 19, "abs needs a number, and this is a condition"),
    ("abs(", "mean(", 19, "only a window or a group"),
    ("/ mid", "/", 19, "a value must come"),
    ("$window", "$windows", 24, "no setting"),
    ("mean(cost)", "average(cost)", 25, "no function"),
    ("mean(cost)", "mean(max(cost))", 25, "inside another"),
    ("mean(cost)", "lag(cost, 100001)", 25, "from 1 to 100000"),
    ("\"mid\", \"mean_cost\"", "\"mid\", \"costs\"", 29, "costs"),
    ("charts", "chart", 30, "chart"),
];

fn example() -> &'static str {
    let manual = include_str!("../../../../docs/query-files.md");
    manual.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let tg = Tickgate::default();
    tg.write("costs.toml", example());
    assert_eq!(tg.ok("query costs.toml --explain").stdout.matches(" idle ").count(), 5);
    tg.blames_each("query costs.toml --explain", "costs.toml", example(), MISTAKES);
}

#[test]
fn a_setting_is_checked() {
    let tg = Tickgate::default();
    tg.fails(
        "query bars --explain --set step=1m",
        2,
        &["no setting", "there are interval, zone, origin"],
    );
    for (query, set, advice) in [
        ("vwap", "share=5m", "a share from 0 to 1"),
        ("vwap", "share=-1", "a share from 0 to 1"),
        ("vwap", "share=5", "a share from 0 to 1"),
        ("vwap", "share=101%", "a share from 0 to 1"),
        ("vwap", "share=1)+(2", "a share from 0 to 1"),
        ("vwap", "window=-1", "a duration such as 5m"),
        ("price-jump", "threshold=-1", "at least 0"),
        ("price-jump", "threshold=5%", "a number, with no unit"),
        ("price-jump", "threshold=5m", "a number, with no unit"),
        ("price-jump", "threshold=nan", "a number, with no unit"),
        ("volatility", "year=252", "with its unit"),
        ("seasonal", "max_gap=09:30", "with its unit"),
        ("seasonal", "per=2d", "from 1s to 1d"),
        ("moving-volatility", "half_life=0", "rows above zero"),
        ("arima", "level=100%", "below 1"),
    ] {
        let place = format!("{query}: the setting {} is", set.split_once('=').unwrap().0);
        tg.fails(&format!("query {query} --explain --set {set}"), 2, &[&place, advice]);
    }
}

fn with_factor(setting: &str) -> Tickgate {
    let tg = Tickgate::default();
    let nodes = "[node.trades]\nis = 'source'\n[node.scaled]\nis = 'compute'\ninput = 'trades'";
    let output = "columns.x = '$factor * price'\n[output.x]\ninput = 'scaled'";
    tg.write("x.toml", format!("[settings]\nfactor = {setting}\n{nodes}\n{output}"));
    tg.write("t.csv", "ts,symbol,price,size\n2024-01-31T14:30:00Z,A,1,1\n");
    tg
}

#[test]
fn a_setting_keeps_to_its_kind_and_range() {
    let hours = "{ is = 'duration', least = '1m', most = '2h' }";
    for (setting, value, outcome) in [
        ("{ is = 'share' }", "0.7%", Ok("0.007")),
        ("{ is = 'share', most = '50%' }", "0.5", Ok("0.5")),
        ("{ is = 'share', most = '50%' }", "51%", Err("give at most 0.5")),
        ("{ is = 'number' }", "-2", Ok("-2.0")),
        ("{ is = 'span' }", "00:05:00", Ok("300.0")),
        (hours, "2h", Ok("7200.0")),
        (hours, "59s", Err("line 2: factor: the setting factor is \"59s\": give at least 1m")),
        ("{ is = 'share', default = 2 }", "1", Err("is \"2\": give a share")),
        ("{ is = 'number', least = 2, most = 1 }", "1", Err("its least is above its most")),
        ("{ is = 'number', max = 1 }", "1", Err("no such key")),
        ("{ is = 'text' }", "1", Err("there are number, share, duration, span")),
        ("'1h'", "252", Err("factor is a duration")),
        ("0.05", "5%", Err("is no number")),
    ] {
        let tg = with_factor(setting);
        let command = format!("query x.toml --market t.csv --set factor={value}");
        match outcome {
            Ok(x) => assert_eq!(tg.table(&command)[0]["x"], x, "{setting}"),
            Err(cause) => tg.fails(&command, 2, &[cause]),
        }
    }
    let untyped = with_factor("0.05").ok("query x.toml --market t.csv --set factor=5m");
    assert!(untyped.stderr.contains("so 5m counts as 300, its seconds"), "{untyped:?}");
}

#[test]
fn a_query_past_a_limit_is_refused() {
    let tg = Tickgate::default();
    let deep = format!("{}cost{}", "(".repeat(100_000), ")".repeat(100_000));
    let wide: String = (0..300).map(|nth| format!("{nth} + ")).collect();
    let nodes: String = (0..60).map(|nth| format!("[node.n{nth}]\nis = 'source'\n")).collect();
    for (text, cause) in [
        (example().replace("mean(cost)", &deep), "nested over 32"),
        (example().replace("mean(cost)", &format!("{wide}cost")), "256"),
        (format!("{}{nodes}", example()), "at most 64 nodes"),
    ] {
        tg.write("costs.toml", text);
        tg.fails("query costs.toml --explain", 2, &[cause]);
    }
}
