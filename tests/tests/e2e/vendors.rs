//! Vendors' layouts, on rows made for these tests.

use crate::generate::{column, numbers};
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
