//! The pages of `analyze` and `demo`, and the comparison of two runs.

use crate::analyze::{INPUTS, finished_run, rewrite, tamper};
use serde_json::{Value, json};
use tickgate_core::record::Status;
use tickgate_linux::tg::{Ending, Reader};
use tickgate_tests::{Service, Tickgate};

#[track_caller]
pub fn page(tickgate: &Tickgate, name: &str, words: &[&str]) -> String {
    let page = String::from_utf8(tickgate.read(name)).unwrap();
    for word in words {
        assert!(page.contains(word), "{name} does not say {word:?}");
    }
    assert!(page.ends_with("</html>"));
    assert!(["<script", "src=", "href=", "url("].iter().all(|fetch| !page.contains(fetch)));
    page
}

fn comparison(tickgate: &Tickgate, files: &str, code: i32) -> Value {
    let outcome = tickgate.attempt(&format!("analyze {files} --json"));
    assert_eq!(outcome.code, Some(code), "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn every_verdict_gets_its_page() {
    let tickgate = finished_run();
    tickgate.ok(&format!("analyze out.tg {INPUTS} --html good.html"));
    let words = ["Verified", "by percentile", "New York time, 2015-08-05", "no_trade", "steps: 64"];
    page(&tickgate, "good.html", &words);

    tamper(&tickgate, |result| result.price = -7.25);
    tickgate.fails("analyze edited.tg --html bad.html", 1, &["price"]);
    page(&tickgate, "bad.html", &["Failed", "-7.25"]);

    rewrite(&tickgate, Ending::StoppedEarly, Vec::clear);
    tickgate.ok("analyze edited.tg --html empty.html");
    page(&tickgate, "empty.html", &["Consistent", "stopped early"]);
}

/// The page of a run of `asked`, on trades of A from 13:30 to 16:00 UTC.
fn page_of(flag: &str, asked: &str, words: &[&str]) -> String {
    let tickgate = Tickgate::default();
    let trades =
        (0..900_i64).map(|nth| format!("{},A,{},1\n", 1_438_781_400 + 10 * nth, 100 + nth % 7));
    let trades = trades.map(|row| row.replacen(',', "000000000,", 1));
    tickgate.write("trades.csv", format!("ts,symbol,price,size\n{}", String::from_iter(trades)));
    tickgate.write("asked.csv", asked);
    let inputs = format!("--market trades.csv {flag} asked.csv");
    tickgate.ok(&format!("run {inputs} --steps 8 --greeks -o out.tg"));
    tickgate.ok(&format!("analyze out.tg {inputs} --html page.html"));
    page(&tickgate, "page.html", words)
}

#[test]
fn a_page_is_green_only_if_all_was_priced() {
    let book = |rows: &str| format!("symbol,type,style,strike,expiry,rate\n{rows}");
    let request = |rows: &str| format!("ts,symbol,type,strike,years,rate\n{rows}");
    let (live, expired) =
        ("A,put,american,100,2016-01-15,0\n", "A,call,european,90,2015-01-16,0\n");
    let (untraded, late) = ("B,put,european,7,2016-01-15,0\n", "2015-08-05T16:00Z,A,put,100,1,0\n");
    let green = "banner good";
    page_of(
        "--contracts",
        &book(live),
        &[green, " no_volatility", "The Greeks of A", "warming: not"],
    );
    let early = format!("2015-08-05T13:00Z,A,put,100,1,0\n{late}{late}");
    page_of("--requests", &request(&early), &[green, "2 ok, 1 no_trade."]);
    for (flag, asked, words) in [
        (
            "--contracts",
            book(&[live, expired, untraded].concat()),
            &[
                "but 2 contracts were never priced",
                "A 90 European call, <span class=\"whole\">2015-01-16",
                "B 7 European put",
            ][..],
        ),
        ("--contracts", book(expired), &["Verified, but every option had expired"]),
        ("--contracts", book(untraded), &["Verified, but there are no results", "B 7 European"]),
        (
            "--requests",
            request(&[late, late, &late.replace('A', "B")].concat()),
            &["but 1 request was never"],
        ),
        (
            "--requests",
            request(&late.replace("16:00", "13:38")),
            &["but 1 of 1 results are warming"],
        ),
    ] {
        assert!(!page_of(flag, &asked, words).contains(green), "{asked}");
    }
}

#[test]
fn without_its_book_a_page_tells_what_it_can_of_contracts_with_no_result() {
    let tickgate = Tickgate::default();
    tickgate.write("trades.csv", "ts,symbol,price,size\n2015-08-05T14:00Z,A,100,1\n");
    for (name, symbols) in [("book.csv", ["B", "A", "C"]), ("other.csv", ["A", "B", "C"])] {
        let rows = symbols.map(|it| format!("{it},put,100,1,0\n")).concat();
        tickgate.write(name, format!("symbol,type,strike,years,rate\n{rows}"));
    }
    tickgate.ok("run --market trades.csv --contracts book.csv --vol 0.2 --steps 8 -o out.tg");
    tickgate.ok("analyze out.tg --html alone.html");
    let said = ["but 1 contract was never priced", "number 1 in the book", "may go unseen"];
    page(&tickgate, "alone.html", &said);

    let other = "analyze out.tg --market trades.csv --contracts other.csv --html other.html";
    tickgate.fails(other, 1, &["place in the book: got 2, wanted 1"]);
    page(&tickgate, "other.html", &["own inputs"]);
}

#[test]
fn a_journal_names_the_contracts_with_no_result() {
    let tickgate = Tickgate::default();
    tickgate.write("book.csv", "symbol,type,strike,years,rate\nB,put,7,1,0\n");
    Service::start(&tickgate, "--contracts book.csv --journal j.tg").stop();
    tickgate.ok("run --journal j.tg -o again.tg");
    tickgate.ok("analyze again.tg --journal j.tg --html page.html");
    page(&tickgate, "page.html", &["never priced", "B 7 European put"]);
}

#[test]
fn a_failed_check_names_its_symbol_time_and_contract() {
    let tickgate = finished_run();
    let mut symbol = 0;
    rewrite(&tickgate, Ending::Complete, |results| {
        results.retain(|it| it.status() == Status::Ok);
        results.truncate(1);
        let result = &mut results[0];
        (result.head.time_ns, result.spot_time_ns) =
            (1_438_781_400_500_000_000, 1_438_781_401_000_000_000);
        (result.strike, result.years, symbol) = (77.5, 1.0, result.head.symbol);
    });
    let said =
        ["77.5 European", "2016-08-04", "2015-08-05 09:30:00.5", "2015-08-05 09:30:01 New York"];
    tickgate.fails("analyze edited.tg --html bad.html", 1, &said);
    let names = Vec::from_iter(Reader::open(&tickgate.path("edited.tg")).unwrap().names());
    let page = page(&tickgate, "bad.html", &said);
    assert!(page.contains(&format!("\"key\">{}</td>", names[symbol as usize])));
}

#[test]
fn one_slow_result_and_one_stray_spot_stretch_their_axes() {
    let tickgate = finished_run();
    rewrite(&tickgate, Ending::Complete, |results| {
        *results = results.iter().flat_map(|result| [*result; 100]).collect();
        for (place, result) in (0..).zip(results.iter_mut()) {
            result.head.time_ns = 1_438_781_400_000_000_000 + 1_000_000 * place;
            (result.start_ns, result.end_ns) = (10_000 * place, 10_000 * place + 100);
        }
        results[31_234].start_ns -= 150_000_000;
        results[31_234].spot = 7_100.0;
    });
    tickgate.fails("analyze edited.tg --html spikes.html", 1, &[]);
    let page = page(&tickgate, "spikes.html", &[">6000<"]);
    let mut charts = page.split("<figure>");
    assert!(charts.find(|chart| chart.contains("in slices of")).unwrap().contains(">10 ms<"));
}

#[test]
fn a_page_replaces_nothing_unasked() {
    let tickgate = finished_run();
    tickgate.write("page.html", "mine");
    tickgate.fails("analyze out.tg --html page.html", 2, &["--force"]);
    tickgate.fails("analyze trades.csv --html page.html --force", 2, &["trades.csv"]);
    assert_eq!(tickgate.read("page.html"), b"mine");
    for input in ["out.tg", "requests.csv"] {
        let analyze = format!("analyze out.tg {INPUTS} --html {input} --force");
        tickgate.fails(&analyze, 2, &["also an input"]);
    }
    tickgate.ok("analyze out.tg --html page.html --force");
    page(&tickgate, "page.html", &[]);
    assert_eq!(std::fs::read_dir(tickgate.path("")).unwrap().count(), 4);
}

#[test]
fn shows_the_busiest_symbols_and_nearest_contracts_as_text() {
    let tickgate = Tickgate::default();
    let symbols = (0..500).map(|number| format!("S{number}")).chain(vec!["<B>&".to_owned(); 3]);
    let trades = symbols.zip(1_438_781_400_000_000_000_i64..);
    let trades: String = trades.map(|(symbol, ns)| format!("{ns},{symbol},100,1\n")).collect();
    tickgate.write("trades.csv", format!("ts,symbol,price,size\n{trades}"));
    let book: String = (95..101).map(|at| format!("*,put,{at},1,0,<i>{at}\n")).collect();
    tickgate.write("book.csv", format!("symbol,type,strike,years,rate,id\n{book}"));
    tickgate.ok("run --market trades.csv --contracts book.csv --vol 0.2 --steps 8 -o <u>.tg");
    tickgate.ok("analyze <u>.tg --html page.html");
    tickgate.ok(
        "run --market trades.csv --contracts book.csv --vol 0.2 --steps 8 --reprice 1s -o b.tg",
    );
    let wanted = json!([{"name": "reprice", "a": "trade", "b": "every 1s"}]);
    assert_eq!(comparison(&tickgate, "<u>.tg b.tg", 1)["settings"], wanted);
    let words = ["&lt;B&gt;&amp; · 18 results", "491 more", "&lt;i&gt;97", "&lt;u&gt;.tg"];
    let page = page(&tickgate, "page.html", &words);
    assert!(["<B>", "<i>", "<u>", "&lt;i&gt;96"].iter().all(|text| !page.contains(text)));
}

#[test]
fn runs_with_the_same_results_compare_equal_whatever_their_settings() {
    let tickgate = finished_run();
    tickgate.ok(&format!("run {INPUTS} --steps 64 --seed 5 -o again.tg"));
    let found = comparison(&tickgate, "out.tg again.tg", 0);
    assert_eq!((&found["same"], &found["differing"]), (&json!(true), &json!(0)));
    assert_eq!(found["settings"], json!([{"name": "seed", "a": "0", "b": "5"}]));
    tickgate.ok("analyze out.tg again.tg --html same.html");
    page(&tickgate, "same.html", &["Same results", "Latency of B"]);
    tickgate.fails(&format!("analyze out.tg again.tg {INPUTS}"), 2, &["cannot be used with"]);
}

#[test]
fn a_comparison_finds_what_changed() {
    let tickgate = finished_run();
    let mut seqs = Vec::new();
    rewrite(&tickgate, Ending::StoppedEarly, |results| {
        let priced = results.iter_mut().filter(|result| result.status() == Status::Ok);
        for (edit, result) in priced.take(4).enumerate() {
            seqs.push(result.seq);
            match edit {
                0 => result.price += 1.0,
                1 => result.price += 2.0,
                2 => result.set_status(Status::Stale),
                _ => (result.strike, result.price) = (1.0, 1e6),
            }
        }
        results.pop();
    });
    let found = comparison(&tickgate, "out.tg edited.tg", 1);
    assert_eq!((&found["differing"], &found["other_requests"]), (&json!(4), &json!(1)));
    assert_eq!(found["fields"], json!({"price": 3, "status": 1, "strike": 1}));
    assert_eq!(found["first_differences"][0]["seq"], seqs[0]);
    let first = &found["first_differences"][0];
    assert!(first["contract"].as_str().unwrap().contains("European") && first["time_ns"].is_i64());
    assert_eq!(found["largest"]["price"]["seq"], seqs[1]);
    assert_eq!(found["largest"]["vol"], Value::Null);
    assert_eq!(found["status_changes"], json!([{"results": 1, "a": "ok", "b": "stale"}]));
    let said = tickgate.attempt("analyze out.tg edited.tg --html other.html").stdout;
    assert!(said.contains("4 of 599 differ") && said.contains("A has 1 more"), "{said}");
    page(&tickgate, "other.html", &["Different results", "stale"]);
}

#[test]
fn the_demo_needs_no_input_and_leaves_only_its_page() {
    let tickgate = Tickgate::default();
    let mut demo = tickgate.command("demo --synthetic 20000");
    let said = demo.env("TMPDIR", tickgate.path("")).output().unwrap().stdout;
    let said = String::from_utf8(said).unwrap();
    assert!(said.contains("verified") && said.contains("a second"), "{said}");
    page(
        &tickgate,
        said.rsplit_once("\nPage").unwrap().1.trim(),
        &["Verified", "a made-up trading day", "bid to ask"],
    );
    assert_eq!(std::fs::read_dir(tickgate.path("")).unwrap().count(), 1);

    tickgate.ok("demo --synthetic 1000 -o day");
    page(&tickgate, "day/report.html", &["Verified"]);
    tickgate.fails("demo --synthetic 1000 -o day", 2, &["--force"]);
}
