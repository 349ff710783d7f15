//! `tickgate sweep`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use tickgate_tests::{Row, Tickgate, rows};

/// Long enough for each run to get all of a small input, however slow the machine.
const HEAD: &str = "length = '1h'\n[inputs]\nsynthetic = 200\n";
const TWO_CASES: &str = "[[matrix]]\nvol = 0.2\nsteps = 16\npricers = [1, 2]\n";
const TRADES: &str = "ts,symbol,price,size\n1706711400,A,10,1\n1706711401,A,11,1\n";

fn with_sweep(text: &str) -> Tickgate {
    let tickgate = Tickgate::default();
    tickgate.write("s.toml", text);
    tickgate
}

fn text(tickgate: &Tickgate, name: &str) -> String {
    String::from_utf8(tickgate.read(name)).unwrap()
}

fn index(tickgate: &Tickgate) -> Vec<Row> {
    rows(&text(tickgate, "s-sweep/index.csv"))
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn finds_the_top_rate_and_then_runs_at_nine_tenths_of_it() {
    let tickgate = with_sweep(&format!("repeats = 2\n{HEAD}{TWO_CASES}name = 'a <b>'"));
    assert!(tickgate.ok("sweep s.toml").stdout.contains("2 of 2"));
    let index = index(&tickgate);
    assert_eq!(index.len(), 8);
    for pair in index.chunks(2) {
        assert_eq!([&pair[0]["load"], &pair[1]["load"]], ["full speed", "90% of top"]);
        assert!((number(&pair[1], "pace") / number(&pair[0], "throughput") - 0.9).abs() < 1e-9);
    }
    assert!(index[0]["layout"].contains("1 pricer") && index[2]["layout"].contains("2 pricers"));

    tickgate.ok("generate --synthetic 200 -o m.tg");
    tickgate.ok("generate --requests-for m.tg -o r.tg");
    tickgate.ok("run --market m.tg --requests r.tg --vol 0.2 --steps 16 -o out.tg");
    let by_hand = tickgate.ok("analyze out.tg").stdout;
    for row in &index {
        assert_eq!((&*row["verified"], &*row["results"], row["digest"].len()), ("true", "200", 32));
        assert!(by_hand.contains(&row["digest"]));
    }
    let page = text(&tickgate, "s-sweep/report.html");
    assert!(page.contains("8 of 8 runs") && page.contains("a &lt;b&gt;"));
    assert_eq!(page.matches("<svg").count(), 2);
    assert_eq!(std::fs::read_dir(tickgate.path("s-sweep")).unwrap().count(), 3);
    for row in &index {
        assert!(page.contains(&format!("href=\"./{}\"", row["report"])));
        assert!(text(&tickgate, &format!("s-sweep/{}", row["report"])).contains(&row["digest"]));
    }
}

/// Puts chosen figures in a finished sweep's index, and gives what the sweep then says and shows.
fn with_figures(tickgate: &Tickgate, rates: &[f64], others_share: f64) -> [String; 3] {
    let whole = text(tickgate, "s-sweep/index.csv");
    let header = whole.lines().next().unwrap();
    let mut rows = index(tickgate);
    rows.iter_mut().for_each(|row| _ = row.insert("others_share".into(), "0".into()));
    rows[0].insert("others_share".into(), others_share.to_string());
    let top = rows.iter_mut().filter(|row| row["load"] == "full speed");
    top.zip(rates).for_each(|(row, rate)| _ = row.insert("throughput".into(), rate.to_string()));
    let line = |row: &Row| Vec::from_iter(header.split(',').map(|it| format!("\"{}\"", row[it])));
    let lines: String = rows.iter().map(|row| line(row).join(",") + "\n").collect();
    tickgate.write("s-sweep/index.csv", format!("{header}\n{lines}"));
    let outcome = tickgate.ok("sweep s.toml");
    [outcome.stdout, outcome.stderr, text(tickgate, "s-sweep/report.html")]
}

#[test]
fn names_the_fastest_layout_and_doubts_a_busy_machine() {
    let spelled_out = "[[matrix]]\nvol = 0.1\nwindow-workers = 1\nheartbeat = 1\npricers = 2";
    let matrices = format!("[[matrix]]\npreset = 'E4F'\npricers = [1, 2]\n{spelled_out}");
    let same_work = "[defaults]\nsteps = 16\nthesis-call = true";
    let tickgate = with_sweep(&format!("paces = []\n{HEAD}{same_work}\n{matrices}"));
    tickgate.ok("sweep s.toml");

    let [tables, messages, page] = with_figures(&tickgate, &[1e3, 3e3, 2.5e3], 0.1);
    assert!(tables.contains("Fastest: pricers=2 (1 window worker and 2 pricers"), "{tables}");
    assert!(
        tables.contains("with 3k results a second\n") && !tables.contains("Thesis"),
        "{tables}"
    );
    assert!(!messages.contains("warning") && !page.contains("in doubt"), "{messages}");
    assert!(page.contains("The fastest layout") && page.contains("200 made-up trades"));

    let [tables, messages, page] = with_figures(&tickgate, &[4e3, 3e3, 1e3], 0.5);
    assert!(tables.contains("4k results a second, but the machine was busy"), "{tables}");
    assert_eq!([" busy", " unsteady"].map(|mark| tables.matches(mark).count()), [2, 2], "{tables}");
    for warning in ["was busy: in 1 of 3 runs", "up to 50%", "disagree, by up to 3.0 times"] {
        assert!(messages.contains(warning) && page.contains(warning), "{warning}: {messages}");
    }
    assert!(page.contains("in doubt"));
}

#[test]
fn doubts_the_speed_of_runs_that_priced_little() {
    for (settings, is_doubted) in
        [("", true), ("vol = 0.2", false), ("preset = 'E1F'", false), ("pricers = 0", false)]
    {
        let tickgate = with_sweep(&format!("paces = []\n{HEAD}[[matrix]]\nsteps = 8\n{settings}"));
        tickgate.ok("sweep s.toml");
        let [_, messages, page] = with_figures(&tickgate, &[], 0.0);
        let signs = [&messages, &page].map(|it| it.contains("no price in 1 of 1 runs"));
        assert_eq!(
            (signs, page.contains("banner good")),
            ([is_doubted; 2], !is_doubted),
            "{settings}"
        );
    }
}

/// From its tables 13.11 and 13.12, where the Xeon has no row for two workers.
#[test]
fn shows_the_thesiss_figures_beside_its_own_and_paced_rates_apart() {
    let tickgate =
        with_sweep(&format!("{HEAD}[[matrix]]\npreset = 'E6P'\nwindow-workers = [1, 2]"));
    let tables = tickgate.ok("sweep s.toml").stdout;
    let (full_speed, paced) = tables.split_once("at 90% of top").unwrap();
    assert!(!full_speed.contains("p50") && !paced.contains("Top results/s"), "{tables}");
    for (table, workers, figures) in [
        (full_speed, 1, " 2.1k 1.24k 1 of 1"),
        (full_speed, 2, " 2.04k 1 of 1"),
        (paced, 1, " 294 µs 482 µs 1 of 1"),
        (paced, 2, " 786 µs 1 of 1"),
    ] {
        let start = format!("window-workers={workers}");
        let row = table.lines().find(|line| line.starts_with(&start)).unwrap();
        assert!(Vec::from_iter(row.split_whitespace()).join(" ").contains(figures), "{row}");
    }
    assert!(text(&tickgate, "s-sweep/report.html").contains("E5-2695"));
}

#[test]
fn makes_again_what_another_build_has_measured() {
    let tickgate = with_sweep(&format!("paces = []\n{HEAD}{TWO_CASES}"));
    tickgate.ok("sweep s.toml");
    let whole = text(&tickgate, "s-sweep/index.csv");
    let released = whole.lines().map(|line| format!("{}\n", line.rsplitn(4, ',').last().unwrap()));
    for earlier in [released.collect(), whole.replace(&index(&tickgate)[0]["program"], "0")] {
        tickgate.write("s-sweep/index.csv", &earlier);
        let before = index(&tickgate);
        assert!(tickgate.ok("sweep s.toml").stderr.contains("by another build"));
        let after = index(&tickgate);
        assert_eq!(after.len(), 4);
        assert!(before[1].iter().all(|(column, cell)| after[1][column] == *cell));
        assert!(tickgate.ok("sweep s.toml").stderr.starts_with("going on: 2 of 2"));
    }
}

#[test]
fn a_run_gets_only_what_fits_its_length() {
    let matrix = "[[matrix]]\npreset = ['E4F', 'E7F']\nsteps = 16";
    let head = "length = '1ns'\npaces = [1]\n[inputs]\nsynthetic = 200";
    let tickgate = with_sweep(&format!("{head}\n{matrix}"));
    tickgate.ok("sweep s.toml");
    let results: Vec<f64> = index(&tickgate).iter().map(|row| number(row, "results")).collect();
    assert_eq!(results, [16.0, 1.0, 16.0, 1.0]);
}

#[test]
fn a_book_is_paced_by_its_trades_and_files_lie_beside_the_sweep() {
    let tickgate = Tickgate::default();
    std::fs::create_dir(tickgate.path("in")).unwrap();
    tickgate.write("in/my $trades.csv", TRADES);
    tickgate.write("in/book.csv", "symbol,type,strike,years\nA,call,9,1\nA,put,9,1\nA,put,8,1\n");
    tickgate.write("in/rates.csv", "years,rate\n1,0.05\n");
    let inputs = "market = 'my $trades.csv'\ncontracts = 'book.csv'\nrates = 'rates.csv'";
    tickgate.write("in/s.toml", format!("length = '1h'\n[inputs]\n{inputs}\n{TWO_CASES}"));
    tickgate.ok("sweep in/s.toml");
    let index = index(&tickgate);
    assert_eq!((&*index[1]["tuples"], &*index[1]["priced"]), ("2", "6"));
    assert!((number(&index[1], "pace") / number(&index[0], "throughput") - 0.3).abs() < 1e-9);
}

#[test]
fn goes_on_from_a_row_that_was_cut_short() {
    let tickgate = with_sweep(&format!("{HEAD}{TWO_CASES}"));
    tickgate.ok("sweep s.toml");
    let whole = text(&tickgate, "s-sweep/index.csv");
    let kept: String = whole.split_inclusive('\n').take(2).collect();
    tickgate.write("s-sweep/index.csv", &whole[..kept.len() + 30]);
    tickgate.write("s.toml", format!("# A comment is no change.\n{HEAD}{TWO_CASES}"));
    assert!(tickgate.ok("sweep s.toml").stderr.contains("1 of 4 runs are in the index"));
    assert!(text(&tickgate, "s-sweep/index.csv").starts_with(&kept));
    let index = index(&tickgate);
    assert_eq!(index.len(), 4);
    assert!((number(&index[1], "pace") / number(&index[0], "throughput") - 0.9).abs() < 1e-9);
}

#[test]
fn goes_on_after_it_is_killed() {
    let tickgate = with_sweep(&format!("repeats = 3\n{HEAD}{TWO_CASES}"));
    let mut sweep = tickgate.command("sweep s.toml").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(sweep.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("2/12")));
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    assert!(tickgate.ok("sweep s.toml").stderr.contains("going on"));
    let index = index(&tickgate);
    let runs: BTreeSet<_> =
        index.iter().map(|row| (&row["settings"], &row["load"], &row["repeat"])).collect();
    assert_eq!((index.len(), runs.len()), (12, 12));
}

#[test]
fn notices_a_changed_file_or_input() {
    let sweep = format!("paces = []\n[inputs]\nmarket = ['t.csv']\n{TWO_CASES}");
    let tickgate = with_sweep(&sweep);
    tickgate.write("t.csv", TRADES);
    tickgate.ok("sweep s.toml");
    let before = index(&tickgate);
    tickgate.write("s.toml", sweep.replace("16", "17"));
    tickgate.fails("sweep s.toml", 2, &["the sweep has changed", "--force"]);
    tickgate.write("s.toml", &sweep);
    tickgate.write("t.csv", TRADES.replace("11,", "12,"));
    tickgate.fails("sweep s.toml", 2, &["the inputs have changed"]);
    assert_eq!(index(&tickgate), before);
    tickgate.ok("sweep s.toml --force");
    assert_eq!(index(&tickgate).len(), 2);
    assert_ne!(index(&tickgate)[0]["digest"], before[0]["digest"]);

    tickgate.write("s-sweep/index.csv", "someone else's");
    tickgate.fails("sweep s.toml", 2, &["not an index"]);
    assert_eq!(tickgate.read("s-sweep/index.csv"), b"someone else's");
}

#[test]
fn a_failed_run_is_recorded_and_the_rest_go_on() {
    let tickgate = with_sweep(&format!("{HEAD}[[matrix]]\nsteps = 16\nmax-symbols = [1, 10]"));
    tickgate.fails("sweep s.toml", 1, &["2 of 4 runs failed"]);
    let first = index(&tickgate);
    let verified: Vec<_> = first.iter().map(|row| &row["verified"]).collect();
    assert_eq!(verified, ["false", "false", "true", "true"]);
    assert!(first[0]["error"].contains("--max-symbols") && first[0]["throughput"].is_empty());
    assert!(text(&tickgate, "s-sweep/report.html").contains("raise --max-symbols"));
    tickgate.fails("sweep s.toml", 1, &["2 of 4 runs failed"]);
    assert_eq!(index(&tickgate).len(), 6);
}

#[test]
fn a_mistake_is_named_by_its_line_before_anything_runs() {
    let matrix = |line: &str| format!("{HEAD}[[matrix]]\ngreeks = true\n{line}\n");
    let huge: Vec<u32> = (1..=200).collect();
    let huge = ["steps", "lag", "seed", "batch"].map(|flag| format!("{flag} = {huge:?}\n"));
    for (sweep, line, cause) in [
        (matrix("pricer = 2"), 6, "no such flag"),
        (matrix("window_workers = 2"), 6, "write it as window-workers"),
        (matrix("pricers = [1, 999]"), 6, "999"),
        (matrix("queue = 'stack'"), 6, "spin-lock, ring, list"),
        (matrix("pricers = []"), 6, "empty"),
        (matrix("pricers = [2, 2]"), 6, "twice"),
        (matrix("pricers = true"), 6, "give a value"),
        (matrix("fused = 'yes'"), 6, "true or false"),
        (matrix("pace = 5"), 6, "paces"),
        (matrix("output = 'x.tg'"), 6, "its own files"),
        (matrix("rates = 'r.csv'"), 6, "[inputs]"),
        (matrix("tz = 'UTC'"), 6, "generate --tz"),
        (matrix("name = '=1+1'"), 6, "starts with a letter"),
        (matrix("pricers = "), 6, ""),
        (matrix("pricers = 'rest'"), 4, "needs window-workers"),
        (matrix("reprice = '1s'"), 4, "--requests"),
        (matrix(&huge.concat()), 4, "at most 10000"),
        (format!("repeat = 2\n{}", matrix("")), 1, "unknown field `repeat`"),
        (format!("repeats = 0\n{}", matrix("")), 1, "nonzero"),
        (format!("paces = [\n5,\n'120%']\n{}", matrix("")), 3, "90%"),
        (matrix("").replace("1h", "soon"), 1, "a number and a unit"),
        (matrix("").replace("synthetic = 200", "market = 'no.csv'"), 3, "no.csv"),
        (matrix("").replace("synthetic", "seed"), 2, "either market or synthetic"),
    ] {
        let tickgate = with_sweep(&sweep);
        tickgate.fails("sweep s.toml", 2, &[&format!("s.toml, line {line}: "), cause]);
        assert!(!tickgate.path("s-sweep").exists());
    }
}

#[test]
fn reads_a_file_as_windows_saves_it() {
    let sweep = format!("{HEAD}[defaults]\npricers = 3\nfused = [true, false]\n{TWO_CASES}");
    let tickgate = with_sweep(&sweep);
    let clean = tickgate.ok("sweep s.toml --dry-run").stdout;
    let last = "matrix 1 [fused=false vol=0.2 steps=16 pricers=2] at 90% of top, repeat 1";
    assert_eq!((clean.lines().count(), clean.lines().last()), (8, Some(last)));
    let windows = format!("\u{feff}{}", sweep.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), utf16] {
        tickgate.write("s.toml", bytes);
        assert_eq!(tickgate.ok("sweep s.toml --dry-run").stdout, clean);
    }
    assert!(!tickgate.path("s-sweep").exists());
}

#[test]
fn the_built_in_sweeps_can_be_copied_and_the_thesis_has_all_twelve() {
    let tickgate = Tickgate::default();
    for name in ["heartbeats", "thesis"] {
        tickgate.write("s.toml", tickgate.ok(&format!("sweep {name} --print")).stdout);
        let runs = tickgate.ok(&format!("sweep {name} --dry-run")).stdout;
        assert_eq!(tickgate.ok("sweep s.toml --dry-run").stdout, runs);
    }
    let runs = tickgate.ok("sweep thesis --dry-run").stdout;
    let presets: BTreeSet<_> = runs.split(' ').filter(|word| word.starts_with("preset=")).collect();
    assert_eq!(presets.len(), 12);
}
