//! Completions, manual pages, and the advice that a first mistake gets.

use std::process::Command;
use tickgate_tests::Tickgate;

#[test]
fn bash_completes_a_nested_commands_flag() {
    let tickgate = Tickgate::default();
    tickgate.write("script", tickgate.ok("completions bash").stdout);
    let typing = "source ./script; COMP_WORDS=(tickgate store serve --tok); COMP_CWORD=3
        _tickgate tickgate --tok serve; echo ${COMPREPLY[@]}";
    let bash = Command::new("bash").current_dir(tickgate.path("")).args(["-c", typing]).output();
    assert_eq!(String::from_utf8(bash.unwrap().stdout).unwrap(), "--token-file\n");
    tickgate.fails("completions csh", 2, &["bash", "fish", "zsh"]);
}

#[test]
fn each_command_has_a_manual_page() {
    let tickgate = Tickgate::default();
    tickgate.ok("man -o man1");
    let page = |name: &str| String::from_utf8(tickgate.read(&format!("man1/{name}.1"))).unwrap();
    assert_eq!(tickgate.ok("man").stdout, page("tickgate"));
    assert!(page("tickgate").contains(r"tickgate\-run(1)"));
    assert!(page("tickgate-store-add").contains(r"\-\-merge"));
    tickgate.fails("man -o man1", 2, &["man1/tickgate.1", "--force"]);
    tickgate.ok("man -o man1 --force");
}

#[test]
fn a_common_mistake_is_told_what_to_do() {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 100 -o m.tg");
    tickgate.ok("generate --requests-for m.tg -o r.tg");
    tickgate.ok("run --market m.tg --requests r.tg -o out.csv");
    for (arguments, advice) in [
        ("generate m.tg -o new/x.tg", "make the folder new first"),
        ("generate m.tg -o x.txt", "end it in .tg, .csv"),
        ("query bars --market m.tg -o x.txt", "end x.txt in .csv"),
        ("dump m.tg --tz Mars", "America/New_York"),
        ("dump m.tg --date 3/4", "2024-01-31"),
        ("survey m.tg --top 0", "1 or more"),
        ("generate m.tg --feed utfd -o x.tg", "the shipped feeds are utdf"),
        ("survey r.tg", "give a file of trades or quotes"),
        ("run --market m.tg --requests m.tg -o x.tg", "goes to --market"),
        ("price r.tg", "`tickgate dump`"),
        ("analyze out.csv", "run -o FILE.tg"),
    ] {
        tickgate.fails(arguments, 2, &[advice]);
    }
}

#[test]
fn a_market_without_rows_is_not_taken_for_one_of_quotes() {
    let tickgate = Tickgate::default();
    tickgate.ok("generate --synthetic 0 -o m.tg");
    tickgate.write("r.csv", "ts,symbol,type,strike,years,rate\n1438781400,ALFA,call,1,1,0\n");
    let said = tickgate.ok("run --market m.tg --requests r.csv -o /dev/null").stderr;
    assert!(said.contains("1 no_trade"), "{said}");
}

#[test]
fn help_leaves_out_the_flags_for_inputs_that_a_command_does_not_read() {
    let tickgate = Tickgate::default();
    let lists = |command: &str| {
        let help = tickgate.ok(&format!("{command} --help")).stdout;
        ["--format <", "--feed <", "--roots <", "--symbol-map <"].map(|flag| help.contains(flag))
    };
    assert_eq!(lists("run"), [true; 4]);
    assert_eq!(lists("price"), [false, false, true, true]);
    assert_eq!(lists("query"), [true, true, false, false]);
}

#[test]
fn the_short_help_leaves_the_rare_flags_to_the_long_one() {
    let tickgate = Tickgate::default();
    let lists = |asked: &str| {
        let help = tickgate.ok(asked).stdout;
        ["--market <", "--preset <", "--queue <", "Layout:"].map(|flag| help.contains(flag))
    };
    assert_eq!(lists("run -h"), [true, false, false, false]);
    assert_eq!(lists("run --help"), [true; 4]);
}
