//! Vendors' layouts, on rows made for these tests.

use crate::generate::{column, numbers};
use crate::quotes::sides;
use tickgate_tests::Tickgate;

#[test]
fn fixed_width_taq_in_both_layouts() {
    let tickgate = Tickgate::default();
    for (time, tail) in [("093000250", String::new()), ("093000250000", " ".repeat(32))] {
        let row = |symbol: &str, conditions: &str, correction: &str, tape: &str| {
            format!(
                "{time}N{symbol:16}{conditions:4}00000010000000123400N{correction}{:016}{tape} {tail}\r\n",
                1
            )
        };
        let rows = [
            row("BRK   B", "B", "00", "C"),
            row("CMCS  A", "B", "01", "N"),
            row("X", "", "08", "C"),
        ];
        tickgate.write("taq", format!("  01312024 Record Count :  3\r\n{}", rows.concat()));
        assert_eq!(column(&tickgate, "taq", "symbol"), ["BRK.B", "CMCSA"]);
        assert_eq!(column(&tickgate, "taq", "regular"), ["0", "1"]);
        assert_eq!(column(&tickgate, "taq", "ts"), ["1706711400250000000"; 2]);
        assert_eq!(numbers(&tickgate, "taq", "price"), [12.34; 2]);
        tickgate.write("cut", format!("  01312024 Record Count :  3\r\n{}", rows[0]));
        tickgate.fails("generate cut -o cut.tg", 2, &["states 3 rows but has 1"]);
        tickgate.write("undated", &rows[0]);
        tickgate.fails("generate undated -o undated.tg", 2, &["--date"]);
    }
}

#[test]
fn pipe_delimited_taq_is_held_to_its_trailer() {
    let tickgate = Tickgate::default();
    let rows = "093000000000007|Q|ABCD W|@  I|.5|.25||00|1|1|N||||0\n093001000000000|Q|ABCD|   Q|5|1||00|2|2|N||||0\n";
    tickgate.write("taq", format!("{rows}END|20240131|2||\n"));
    assert_eq!(column(&tickgate, "taq", "ts"), ["1706711400000000007"]);
    assert_eq!(numbers(&tickgate, "taq --symbols ABCDW", "size"), [0.5]);
    tickgate.write("cut", format!("{rows}END|20240131|3||\n"));
    tickgate.fails("generate cut -o cut.tg", 2, &["states 3 rows but has 2"]);
}

#[test]
fn lean_masks_are_hexadecimal() {
    let tickgate = Tickgate::default();
    let name = "20240131_brk.b_Trade_Tick.csv";
    tickgate.write(name, "34200000.5,123400,1,P,20,0\n34200001,1,1,P,2000,0\n34200002,1,1,P,1,1\n34200003,1,1,P,1000000,0");
    assert_eq!(column(&tickgate, name, "regular"), ["1", "0", "0"]);
    assert_eq!(column(&tickgate, name, "ts")[0], "1706711400000500000");
    assert_eq!(column(&tickgate, name, "symbol")[0], "BRK.B");
    assert_eq!(numbers(&tickgate, name, "price")[0], 12.34);
}

const MESSAGES: &str = "A_2024-01-31_34200000_57600000_message_2.csv";
const BOOK: &str = "A_2024-01-31_34200000_57600000_orderbook_2.csv";

fn lobster() -> Tickgate {
    let tickgate = Tickgate::default();
    tickgate.write(
        MESSAGES,
        "34200.00000001,1,11,5,100000,1\n34201,1,12,9,101000,-1\n34202.5,4,12,2,101000,-1\n\
         34203,5,0,1,100500,1\n34204,7,0,0,-1,-1\n",
    );
    let tops = ["9999999999,0", "101000,9", "101000,7", "101000,7", "101000,7"];
    let book = tops.map(|ask| format!("{ask},100000,5,9999999999,0,-9999999999,0\n"));
    tickgate.write(BOOK, book.concat());
    tickgate
}

#[test]
fn lobster_halves_pair_in_either_order() {
    let tickgate = lobster();
    assert_eq!(numbers(&tickgate, MESSAGES, "price"), [10.1, 10.05]);
    assert_eq!(column(&tickgate, MESSAGES, "ts")[0], "1706711402500000000");
    let said = tickgate.ok(&format!("generate {MESSAGES} {BOOK} -o a.tg")).stderr;
    for words in ["2 trades and 3 quotes", "1: a trading halt", "2: neither", "2: no change"] {
        assert!(said.contains(words), "{said}");
    }
    assert_eq!(sides(&tickgate, "a.tg"), ["10,5,,", "10,5,10.1,9", "10,5,10.1,7"]);
    assert_eq!(tickgate.table("dump a.tg --kind quote --time ns")[0]["ts"], "1706711400000000010");
    tickgate.ok(&format!("generate {BOOK} {MESSAGES} -o b.tg"));
    assert_eq!(tickgate.read("a.tg"), tickgate.read("b.tg"));
}

#[test]
fn lobster_halves_must_line_up() {
    let tickgate = lobster();
    let (both, messages) = (format!("generate {MESSAGES} {BOOK} -o a.tg"), tickgate.read(MESSAGES));
    tickgate.fails(&format!("dump {BOOK}"), 2, &["give its message file"]);
    tickgate.write("renamed.csv", &messages);
    tickgate.fails("dump renamed.csv", 2, &["LOBSTER", "symbol"]);
    let messages = String::from_utf8(messages).unwrap();
    tickgate.write(MESSAGES, messages.replace("34204,7,0,0,-1,-1\n", ""));
    tickgate.fails(&both, 2, &["has 4 rows", "has 5"]);
    tickgate.write(MESSAGES, messages.replace("34201,1", "34201,9"));
    tickgate.fails(&both, 2, &["line 2, column type"]);
    tickgate.ok(&format!("{both} --skip-bad"));
    assert_eq!(sides(&tickgate, "a.tg"), ["10,5,,", "10,5,10.1,7"]);
}

#[test]
fn wrds_tables_under_both_sets_of_names() {
    let tickgate = Tickgate::default();
    tickgate.write(
        "daily.csv",
        "date,time_m,time_m_nano,ex,sym_root,sym_suffix,tr_scond,size,price,tr_corr,tr_source\n\
         2024-01-31,9:30:00.000001,7,N,BRK,B,   B,1,2,00,C\n2024-01-31,9:30:01,0,Q,CMCS,A,@  B,1,2,01,N\n\
         2024-01-31,9:30:02,,N,X,NA,NA,1,2,0.0,C\n2024-01-31,9:30:03,0,N,X,,,1,2,12,C\n",
    );
    assert_eq!(column(&tickgate, "daily.csv", "symbol"), ["BRK.B", "CMCSA", "X"]);
    assert_eq!(column(&tickgate, "daily.csv", "regular"), ["0", "1", "1"]);
    assert_eq!(column(&tickgate, "daily.csv --tz Asia/Tokyo", "ts")[0], "1706711400000001007");
    tickgate.write(
        "r.csv",
        "DT,EX,SYMBOL,COND,SIZE,PRICE,CORR\n1706711400.479000,P,X,F I,2,9,0\n\
         1706711401,P,X,F,2,9,0\n1706711402,P,X,Q,2,9,0\n1706711403,P,X,,2,9,8\n",
    );
    assert_eq!(column(&tickgate, "r.csv", "regular"), ["0", "1"]);
    assert_eq!(column(&tickgate, "r.csv", "ts")[0], "1706711400479000000");
}

#[test]
fn every_reader_names_a_time_that_daylight_saving_repeats_or_skips() {
    let tickgate = Tickgate::default();
    for (day, hour, cause) in [("2024-11-03", 1, "comes twice"), ("2024-03-10", 2, "skips it")] {
        let (seconds, time) = (hour * 3600 + 1800, format!("0{hour}3000000"));
        let (local, zeros) = (format!("{day} {hour}:30"), "0".repeat(16));
        for (name, text) in [
            ("fixed", format!("{time}N{:20}00000010000000123400N00{zeros}C ", "A")),
            ("bbo", format!("{time}N{:16}{:036}R    NN{zeros}02AC", "A", 1)),
            ("pipe", format!("{time}|Q|A|@|5|1||00|1|1|N||||0")),
            ("pipe_bbo", format!("{time}|P|A|1|1|2|1|R|1|2||||N||0||||0||| ")),
            ("a_trade.csv", format!("{seconds}000,1,1,P,1,0")),
            ("a_quote.csv", format!("{seconds}000,1,1,0,0,P,1,0")),
            ("a_message_1.csv", format!("{seconds}.5,4,1,1,1,1")),
            ("wrds.csv", format!("DATE,TIME_M,SYM_ROOT,SIZE,PRICE\n{day},{hour}:30:00,A,1,1")),
            ("trades.csv", format!("ts,symbol,price,size\n{local},A,1,1")),
            ("quotes.csv", format!("ts,symbol,bid,bid_size,ask,ask_size\n{local},A,1,1,2,1")),
            ("requests.csv", format!("ts,symbol,type,strike,years\n{local},A,put,1,1")),
            ("book.csv", format!("symbol,type,strike,expiry\nA,put,1,{local}")),
        ] {
            tickgate.write(name, text);
            let dump = format!("dump {name} --date {day} --tz America/New_York");
            tickgate.fails(&dump, 2, &[name, "line", "daylight saving", cause]);
        }
        let from = format!("--from {day}T0{hour}:30 --tz America/New_York");
        tickgate.fails(&format!("generate trades.csv {from} -o a.tg"), 2, &["--from", cause]);
    }
}
