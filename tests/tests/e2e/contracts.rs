//! Contracts as desks write them: OCC symbols, roots and expiries.

use tickgate_tests::{Row, Tickgate};

fn cells(rows: &[Row], columns: &str) -> Vec<String> {
    let line = |row: &Row| columns.split(',').map(|name| &*row[name]).collect::<Vec<_>>().join(",");
    rows.iter().map(line).collect()
}

#[test]
fn an_occ_symbol_gives_the_terms_and_the_id() {
    let tickgate = Tickgate::default();
    let symbols =
        "XYZ   250117P00012500\nSPX250620C05000000\nSPXW250620C05000000\nXYZ131019C00010000";
    for header in ["symbol", "OCC", "Option"] {
        tickgate.write("book.csv", format!("{header}\n{symbols}\n"));
        assert_eq!(
            cells(&tickgate.table("dump book.csv"), "id,symbol,type,style,strike,expiry"),
            [
                "XYZ   250117P00012500,XYZ,put,american,12.5,2025-01-17T21:00:00.000000000Z",
                "SPX250620C05000000,SPX,call,european,5000.0,2025-06-20T13:30:00.000000000Z",
                "SPXW250620C05000000,SPX,call,european,5000.0,2025-06-20T20:00:00.000000000Z",
                "XYZ131019C00010000,XYZ,call,american,10.0,2013-10-18T20:00:00.000000000Z",
            ]
        );
    }
}

#[test]
fn cells_refine_an_occ_symbol_and_may_not_contradict_it() {
    let tickgate = Tickgate::default();
    let write = |rest: &str| {
        let header = "occ,symbol,type,strike,expiry,years,style,id";
        tickgate.write("book.csv", format!("{header}\nBRKB250117C00450000,{rest}\n"));
    };
    write("BRK.B,c,450,2025-01-17T16:15-05:00,,european,mine");
    assert_eq!(
        cells(&tickgate.table("dump book.csv"), "id,style,expiry"),
        ["mine,european,2025-01-17T21:15:00.000000000Z"]
    );
    for (rest, words) in [
        ("BRK.A,,,,,,", ["column symbol", "contradicts"]),
        (",put,,,,,", ["column type", "contradicts"]),
        (",,45,,,,", ["column strike", "struck at 450"]),
        (",,,2025-01-18,,,", ["column expiry", "2025-01-17"]),
        (",,,,0.5,,", ["line 2", "both years and an OCC symbol"]),
    ] {
        write(rest);
        tickgate.fails("dump book.csv", 2, &words);
    }
    tickgate.write("book.csv", "occ,strike\nXYZ250117C00412300,412.29998779296875\n");
    assert_eq!(cells(&tickgate.table("dump book.csv"), "strike"), ["412.3"], "as a 32-bit float");
}

#[test]
fn an_adjusted_root_needs_an_underlying() {
    let tickgate = Tickgate::default();
    tickgate.write("book.csv", "symbol\nXYZ1250117C00075000\n");
    tickgate.fails("dump book.csv", 2, &["adjusted root XYZ1", "underlying", "--symbol-map"]);
    tickgate.write("map.csv", "root,underlying\nxyz1,XYZ\n");
    tickgate.write("named.csv", "symbol,underlying\nXYZ1250117C00075000,XYZ\n");
    for command in ["dump book.csv --symbol-map map.csv", "dump named.csv"] {
        let outcome = tickgate.ok(command);
        assert_eq!(cells(&tickgate_tests::rows(&outcome.stdout), "symbol,strike"), ["XYZ,75.0"]);
        assert!(outcome.stderr.contains("priced as a standard option"), "{}", outcome.stderr);
    }
    tickgate.write("map.csv", "root,underlying\nXYZ1,XYZ\nXYZ1,ABC\n");
    tickgate.fails("dump book.csv --symbol-map map.csv", 2, &["map.csv, line 3", "twice"]);
}

#[test]
fn a_roots_file_overrides_only_the_cells_that_it_fills() {
    let tickgate = Tickgate::default();
    tickgate.write("book.csv", "occ\nSPX250620C05000000\nIDXW250620C00100000\n");
    tickgate
        .write("roots.csv", "root,style,settles,underlying\nSPX,,close,\nIDXW,european,open,IDX\n");
    assert_eq!(
        cells(&tickgate.table("dump book.csv --roots roots.csv"), "symbol,style,expiry"),
        [
            "SPX,european,2025-06-20T20:00:00.000000000Z",
            "IDX,european,2025-06-20T13:30:00.000000000Z"
        ]
    );
}

#[test]
fn a_date_saved_as_its_midnight_is_still_a_date() {
    let tickgate = Tickgate::default();
    let rows = "A,c,1,2025-01-17\nA,c,1,2025-01-17 00:00:00\nA,c,1,2025-01-17T00:00:00Z\n";
    tickgate.write("book.csv", format!("symbol,type,strike,expiry\n{rows}"));
    let [close, midnight] = ["21", "00"].map(|hour| format!("2025-01-17T{hour}:00:00.000000000Z"));
    assert_eq!(cells(&tickgate.table("dump book.csv"), "expiry"), [&*close, &close, &midnight]);
}

#[test]
fn trades_in_options_stay_trades() {
    let tickgate = Tickgate::default();
    tickgate.write("in.csv", "ts,symbol,price,size\n2025-01-02T15:00Z,XYZ250117C00075000,1.5,2\n");
    assert_eq!(cells(&tickgate.table("dump in.csv"), "symbol,price"), ["XYZ250117C00075000,1.5"]);
}

#[test]
fn price_completes_a_row_from_the_time_the_curve_and_the_dividends() {
    let tickgate = Tickgate::default();
    let spelt_out =
        "type,style,spot,strike,years,rate,vol,dividends\nput,american,50,55,1,0.04,0.3,0.2:1\n";
    tickgate.write("plain.csv", spelt_out);
    let wanted: f64 = tickgate.table("price plain.csv")[0]["price"].parse().unwrap();

    tickgate.write("rates.csv", "years,rate\n1,0.04\n2,0.09\n");
    tickgate
        .write("paid.csv", "symbol,ex_date,amount\nBRK.B,2025-03-30T21:00Z,1\nXYZ,2025-06-02,9\n");
    tickgate.write("bare.csv", "occ,spot,vol\nBRKB260116P00055000,50,0.3\n");
    tickgate.write("timed.csv", "ts,occ,spot,vol\n2025-01-16T21:00Z,BRKB260116P00055000,50,0.3\n");
    for input in [
        "timed.csv --rates rates.csv",
        "bare.csv --as-of 2025-01-16T21:00Z --rate 0.04",
        "bare.csv --as-of 2025-01-16 --rate 0.04",
    ] {
        let rows = tickgate.table(&format!("price {input} --dividends paid.csv"));
        assert!((rows[0]["price"].parse::<f64>().unwrap() - wanted).abs() < 1e-12, "{rows:?}");
    }
    tickgate.fails("price bare.csv --rate 0.04", 2, &["line 2", "--as-of"]);
    tickgate.fails("price timed.csv", 2, &["line 2", "--rates"]);
}

#[test]
fn price_counts_variance_in_trading_hours_when_asked() {
    let tickgate = Tickgate::default();
    // One session is left, after a weekend: the variance of 1/252 of a year.
    tickgate
        .write("in.csv", "ts,occ,spot,rate,vol\n2025-01-10T21:00Z,XSP250113C00500000,500,0,0.2\n");
    tickgate.write(
        "plain.csv",
        format!("type,spot,strike,years,rate,vol\nc,500,500,{},0,0.2\n", 1.0 / 252.0),
    );
    let [got, wanted] = ["in.csv --variance-time trading", "plain.csv"]
        .map(|input| tickgate.table(&format!("price {input}"))[0]["price"].parse::<f64>().unwrap());
    assert!((got - wanted).abs() < 1e-9, "{got}, not {wanted}");
}
