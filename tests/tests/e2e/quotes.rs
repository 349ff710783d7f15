//! Quotes: each layout, their mixing with trades, and `--spot mid`.

use crate::generate::column;
use tickgate_tests::{Tickgate, rows};

/// Each quote of `market` as `bid,bid_size,ask,ask_size`.
pub fn sides(tickgate: &Tickgate, market: &str) -> Vec<String> {
    let quotes = tickgate.table(&format!("dump {market} --kind quote"));
    let number = |cell: &str| cell.trim_end_matches(".0").to_owned();
    let names = ["bid", "bid_size", "ask", "ask_size"];
    quotes.iter().map(|row| names.map(|name| number(&row[name])).join(",")).collect()
}

#[test]
fn fixed_width_taq_of_every_length() {
    let tickgate = Tickgate::default();
    let file = |time: &str, flags: usize| {
        let row = |bid: u32, cancel: char| {
            let (symbol, ask, tail) = ("BRK   B", 101_000, " ".repeat(flags));
            format!(
                "{time}N{symbol:16}{bid:011}0000003{ask:011}0000004R    NN{:016}02{cancel}C{tail}\r\n",
                7
            )
        };
        [" N01312024 Record Count : 3\r\n", &row(100_500, 'A'), &row(1, 'B'), &row(0, ' ')].concat()
    };
    for (time, flags) in
        [("093000250", 0), ("093000250", 7), ("093000250000", 0), ("093000250000", 39)]
    {
        tickgate.write("bbo", file(time, flags));
        assert_eq!(sides(&tickgate, "bbo"), ["10.05,3,10.1,4", ",,10.1,4"]);
        assert_eq!(column(&tickgate, "bbo", "ts"), ["1706711400250000000"; 2]);
        assert_eq!(column(&tickgate, "bbo", "symbol"), ["BRK.B"; 2]);
    }
    tickgate.write("best", file("093000250", 56));
    tickgate.fails("dump best", 2, &["NBBO"]);
}

#[test]
fn pipe_delimited_taq_with_or_without_its_names() {
    let tickgate = Tickgate::default();
    let names = "Time|Exchange|Symbol|Bid_Price|Bid_Size|Offer_Price|Offer_Size|a|b|c|d|e|\
        Quote_Cancel_Correction|Source_Of_Quote|f|g|h|i|j|k|l|m|n\n";
    let rows = "093000000000001|P|ABCD W|.5|1|0|0|R|1|2||||N||0||||0||| \n\
        093000000000002|P|ABCD W|9|1|9|1|R|2|2|||B|N||0||||0||| \n\
        093000000000003|P|ABCD W|.5|1|.75|2|R|3|2||||N||0||||0||| \nEND|20240131|3|\n";
    for header in [names, ""] {
        tickgate.write("bbo", format!("{header}{rows}"));
        assert_eq!(sides(&tickgate, "bbo"), ["0.5,1,,", "0.5,1,0.75,2"]);
        assert_eq!(column(&tickgate, "bbo", "symbol"), ["ABCDW"; 2]);
    }
    tickgate.write("bad", rows.replace(".75", "-1"));
    tickgate.fails("dump bad", 2, &["line 3, column ask", "negative"]);
}

#[test]
fn lean_carries_the_other_side_forward() {
    let tickgate = Tickgate::default();
    let name = "20240131_ibm_Quote_Tick.csv";
    tickgate.write(
        name,
        "1,0,0,101000,5,P,1,0\n2,100000,7,0,0,P,1,0\n3,0,0,990000,1,P,1,1\n4,100500,8,0,0,P,1,0",
    );
    assert_eq!(sides(&tickgate, name), [",,10.1,5", "10,7,10.1,5", "10.05,8,10.1,5"]);
    assert!(
        tickgate.ok(&format!("dump {name}")).stderr.contains("1: a quote marked as suspicious")
    );
}

#[test]
fn a_table_of_quotes_reads_the_same_however_it_was_saved() {
    let tickgate = Tickgate::default();
    tickgate.write(
        "clean.csv",
        "ts,symbol,bid,bid_size,ask,ask_size\n\
         2024-01-31T14:30:00Z,A,10.25,1200,10.5,3\n2024-01-31T14:31:00Z,A,,,10.5,3\n",
    );
    assert_eq!(sides(&tickgate, "clean.csv"), ["10.25,1200,10.5,3", ",,10.5,3"]);
    tickgate.ok("generate clean.csv -o clean.tg");
    for saved in [
        &tickgate.ok("dump clean.tg").stdout,
        "\u{feff}Quotes\r\n\r\nTicker;Date;Time;Bid Price;BID SIZE;Offer;Offer Size\r\n;;;;;;\r\n\
         A;31.01.2024;15:30;10,25;1.200;10,5;3\r\nA;31.01.2024;15:31;0;0;10,5;3\r\n",
        "DT,EX,BID,BIDSIZ,OFR,OFRSIZ,SYMBOL\n\
         1706711400.000,N,10.25,1200,10.5,3,A\n1706711460.000,N,NA,NA,10.5,3,A\n",
        "DATE,TIME_M,EX,BID,BIDSIZ,ASK,ASKSIZ,QU_CANCEL,QU_SOURCE,SYM_ROOT,SYM_SUFFIX\n\
         20240131,9:30:00.000,N,10.25,1200,10.5,3,,C,A,\n20240131,9:30:01.000,N,1,1,2,1,B,C,A,\n\
         20240131,9:31:00.000,N,10,0,10.5,3,,C,A,\n",
    ] {
        tickgate.write("saved.csv", saved);
        tickgate.ok("generate saved.csv --tz Europe/Berlin -o saved.tg --force");
        assert!(tickgate.read("saved.tg") == tickgate.read("clean.tg"), "{saved}");
    }
    tickgate.write("sizeless.csv", "ts,symbol,bid,ask\n1706711400,A,1,2\n");
    tickgate.fails("dump sizeless.csv", 2, &["no column named bid_size"]);
}

#[test]
fn the_spot_is_the_last_trade_or_the_last_sound_mid() {
    let tickgate = Tickgate::default();
    tickgate.write("trades.csv", "ts,symbol,price,size\n1706711402,A,99,1\n");
    // One-sided, sound, crossed, one-sided and locked.
    tickgate.write(
        "quotes.csv",
        "ts,symbol,bid,bid_size,ask,ask_size\n1706711401,A,100,1,,\n1706711402,A,100,1,101,1\n\
         1706711403,A,105,1,101,1\n1706711404,A,0,0,108,1\n1706711405,A,102,1,102,1\n",
    );
    let requests: String = (1..=5).map(|at| format!("170671140{at},A,call,100,1,0.01\n")).collect();
    tickgate.write("requests.csv", format!("ts,symbol,type,strike,years,rate\n{requests}"));
    let said = tickgate.ok("generate trades.csv quotes.csv -o market.tg").stderr;
    assert!(said.contains("1 trade and 5 quotes on 1 symbol"), "{said}");

    let inputs = "--market market.tg --requests requests.csv";
    for (spot, wanted) in [("trade", [99.0; 4]), ("mid", [100.5, 100.5, 100.5, 102.0])] {
        tickgate.ok(&format!("run {inputs} --spot {spot} --vol 0.2 -o {spot}.tg"));
        let results = rows(&tickgate.ok(&format!("dump {spot}.tg")).stdout);
        assert_eq!(results[0]["status"], "no_trade");
        let spots: Vec<f64> = results[1..].iter().map(|row| row["spot"].parse().unwrap()).collect();
        assert_eq!(spots, wanted);
        let report = tickgate.ok(&format!("analyze {spot}.tg {inputs} --json")).stdout;
        assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["verified"], true);
    }
    let quotes = String::from_utf8(tickgate.read("quotes.csv")).unwrap();
    tickgate.write("other.csv", quotes.replace("105,", "100.5,"));
    tickgate.fails("analyze mid.tg --market trades.csv other.csv --requests requests.csv", 1, &[]);

    let asked = "--requests requests.csv -o /dev/null";
    tickgate.fails(&format!("run --market quotes.csv {asked}"), 2, &["--spot mid"]);
    tickgate.fails(&format!("run --market trades.csv --spot mid {asked}"), 2, &["no quotes"]);
}
