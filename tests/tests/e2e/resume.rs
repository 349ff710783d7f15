//! `tickgate run --resume`, after kills, cuts and a full disk.

use std::process::Stdio;
use std::time::Duration;
use tickgate_tests::Tickgate;

const REQUESTS: &str = "--market market.tg --requests requests.tg";
const BOOK: &str = "--market market.tg other.tg --contracts book.csv";
const LAYOUTS: [&str; 4] = [
    "",
    "--fused --window-workers 3",
    "--pricers 3 --lane-slots 2",
    "--pace 2e6 --idle yield --dispatch batch",
];

fn day() -> Tickgate {
    let tg = Tickgate::default();
    tg.ok("generate --synthetic 6000 -o market.tg");
    tg.ok("generate --synthetic 100 --seed 9 -o other.tg");
    tg.ok("generate --requests-for market.tg -o requests.tg");
    tg.write(
        "book.csv",
        "symbol,type,strike,years,rate\n*,call,50,1,0\nALFA,put,90,1,0\nALFA,put,9,-1,0\n",
    );
    tg
}

/// Every column but the clock stamps.
fn results(tg: &Tickgate, name: &str) -> String {
    tg.ok(&format!("dump {name}")).stdout
}

#[test]
fn a_file_cut_or_damaged_anywhere_resumes_to_the_same_results_and_keeps_what_was_whole() {
    let (tg, mut rng) = (day(), fastrand::Rng::with_seed(1));
    for files in [REQUESTS, BOOK] {
        let said = tg.ok(&format!("run {files} -o whole.tg --force")).stderr;
        let (bytes, want) = (tg.read("whole.tg"), results(&tg, "whole.tg"));
        let edges = [0, 5, 64, 100, 200, 900, bytes.len() - 64, bytes.len() - 1, bytes.len()];
        let places: Vec<usize> =
            edges.into_iter().chain((0..12).map(|_| rng.usize(..bytes.len()))).collect();
        for (round, place) in places.into_iter().enumerate() {
            let mut left = bytes[..place].to_vec();
            // After a power cut, a file's last pages can be zeros.
            left.resize(place + if round > 8 { round % 2 * 5000 } else { 0 }, 0);
            tg.write("out.tg", left);
            let resumed =
                tg.ok(&format!("run {files} -o out.tg --resume {}", LAYOUTS[round % 4])).stderr;
            assert!(results(&tg, "out.tg") == want, "{files}, cut at {place}");
            // The clock stamps show that these were not priced again.
            let kept = place.saturating_sub(66_000);
            assert!(tg.read("out.tg")[..kept] == bytes[..kept], "{files}, cut at {place}");
            assert_eq!(
                resumed.lines().last(),
                said.lines().last(),
                "the tally covers the kept results"
            );
        }
    }
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one() {
    let (tg, mut rng) = (day(), fastrand::Rng::with_seed(2));
    tg.ok(&format!("run {REQUESTS} -o whole.tg"));
    let size = |name| tg.path(name).metadata().map_or(0, |file| file.len());
    let mut kills = 0;
    while kills < 30 && size("out.tg") < size("whole.tg") * 3 / 4 {
        let mut command =
            tg.command(&format!("run {REQUESTS} -o out.tg --resume --pace 2000 --idle sleep"));
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(rng.u64(..250)));
        child.kill().unwrap();
        kills += u32::from(!child.wait().unwrap().success());
    }
    assert!(kills > 5);
    tg.ok(&format!("run {REQUESTS} -o out.tg --resume"));
    assert!(results(&tg, "out.tg") == results(&tg, "whole.tg"));
}

#[test]
fn a_failed_write_keeps_the_results_so_far() {
    let tg = day();
    tg.ok(&format!("run {REQUESTS} -o whole.tg"));
    // With its signal ignored, a limit on file size fails a write part way, as a full disk does.
    let limited = format!("trap '' XFSZ; ulimit -f 600; exec \"$0\" run {REQUESTS} -o out.tg");
    let mut shell = std::process::Command::new("sh");
    let failed = shell
        .arg("-c")
        .arg(limited)
        .arg(tg.command("").get_program())
        .current_dir(tg.path(""))
        .output()
        .unwrap();
    assert!(
        !failed.status.success() && String::from_utf8_lossy(&failed.stderr).contains("--resume")
    );
    tg.fails("analyze out.tg", 2, &["cut"]);
    let left = tg.read("out.tg");
    tg.ok(&format!("run {REQUESTS} -o out.tg --resume"));
    assert!(results(&tg, "out.tg") == results(&tg, "whole.tg"));
    assert!(tg.read("out.tg").starts_with(&left[..200_000]));
}

#[test]
fn other_inputs_or_settings_are_refused_and_the_file_is_left_alone() {
    let tg = day();
    tg.ok(&format!("run {REQUESTS} -o out.tg --vol 0.2 --greeks"));
    let left = tg.read("out.tg")[..300_000].to_vec();
    tg.write("out.tg", &left);
    tg.write("rates.csv", "years,rate\n1,0.01\n");
    for (flags, said) in [
        ("--steps 64", "--steps 2048"),
        ("--vol 0.3", "--vol 0.2"),
        ("--max-age 1s", "no --max-age"),
        ("--rates rates.csv", "--rates"),
        ("--pricers 0", "had pricers"),
        ("--market other.tg", "other input files"),
    ] {
        tg.fails(
            &format!("run {REQUESTS} -o out.tg --resume --vol 0.2 --greeks {flags}"),
            2,
            &[said],
        );
    }
    assert!(tg.read("out.tg") == left);
    tg.write("notes.tg", "not a results file");
    for (output, said) in
        [("other.tg", "no run's results"), ("notes.tg", "notes.tg"), ("out.csv", ".tg")]
    {
        tg.fails(&format!("run {REQUESTS} -o {output} --resume"), 2, &[said]);
    }
    assert_eq!(tg.read("notes.tg"), b"not a results file");

    let held = std::fs::File::open(tg.path("out.tg")).unwrap();
    held.lock().unwrap();
    tg.fails(&format!("run {REQUESTS} -o out.tg --resume --vol 0.2 --greeks"), 2, &["another run"]);
}
