//! Options as they come from elsewhere: other units, other calendars, other spellings.

use tickgate_tests::{Row, Service, Tickgate};

const PRICE: &str = "price in.csv --model black-scholes";
const TRADES: &str = "ts,symbol,price,size\n2025-03-03T15:00Z,XYZ,100,1\n";

fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| &*row[name]).collect()
}

#[track_caller]
fn assert_near(cell: &str, wanted: f64) {
    assert!((cell.parse::<f64>().unwrap() - wanted).abs() < 1e-9, "{cell}, not {wanted}");
}

/// One warning has all the words, and `--strict` refuses with them.
#[track_caller]
fn assert_doubts(tg: &Tickgate, command: &str, words: &[&str]) {
    let said = tg.ok(command).stderr;
    let is_it =
        |line: &&str| line.starts_with("warning:") && words.iter().all(|it| line.contains(it));
    assert_eq!(said.lines().filter(is_it).count(), 1, "{said}");
    tg.fails(&format!("{command} --strict"), 2, words);
}

/// Each contract's style and expiry, to the minute, from a book that raises no doubt.
#[track_caller]
fn terms(book: &str, flags: &str) -> Vec<String> {
    let tg = Tickgate::default();
    tg.write("book.csv", book);
    let rows = tg.table(&format!("dump book.csv --strict {flags}"));
    rows.iter().map(|row| format!("{} {}", row["style"], &row["expiry"][..16])).collect()
}

#[test]
fn numbers_in_other_units_are_doubted_and_ordinary_ones_are_not() {
    let tg = Tickgate::default();
    let write = |rows: &str| tg.write("in.csv", format!("type,spot,K,t,r,q,sigma\n{rows}"));
    for (cells, words) in [
        ("100,1,4.3,0,0.2", ["column r", "--scale rate=0.01"]),
        ("100,1,-0.5,0,0.2", ["column r", "-50%"]),
        ("100,1,0,1.3,0.2", ["column q", "--scale dividend_yield=0.01"]),
        ("100,1,0,-500,0.2", ["column q", "quantity"]),
        ("100,1,0,0,8", ["column sigma", "--scale vol=0.01"]),
        ("100,30,0,0,0.2", ["column t", "days"]),
        ("105000,1,0,0,0.2", ["column K", "--scale strike=0.001"]),
    ] {
        write(&format!("call,100,{cells}\n").repeat(2));
        assert_doubts(&tg, PRICE, &words);
    }
    write("c,12,200,0.02,0.45,-0.2,1.8\np,180,0.5,10,-0.01,0.3,0.2\nc,9,9,1e-4,60%,0,9\n");
    tg.ok(&format!("{PRICE} --strict"));
}

#[test]
fn a_run_doubts_strikes_against_its_market_and_a_spot_that_it_ignores() {
    let tg = Tickgate::default();
    tg.write("trades.csv", TRADES);
    let run = "run --market trades.csv --contracts in.csv --vol 0.2 --rate 0 -o out.csv --force";
    tg.write("in.csv", "symbol,type,strike_price,years\nXYZ,c,105000,1\n");
    assert_doubts(&tg, run, &["in.csv", "strike_price", "--scale strike=0.001"]);
    tg.write("in.csv", "symbol,type,strike,years,underlying_price\nXYZ,c,105,1,99\n");
    assert_doubts(&tg, run, &["in.csv", "underlying_price", "ignored"]);
}

#[test]
fn a_service_logs_each_doubt_once_or_under_strict_refuses_the_row() {
    let tg = Tickgate::default();
    tg.write("trades.csv", TRADES);
    let flags = "--warmup trades.csv --vol 0.2 --rate 0.03 --panes 1000";
    let lines = "symbol,type,strike,years,spot\nXYZ,c,100,1,99\n";
    let service = Service::start(&tg, flags);
    for _ in 0..2 {
        let mut client = service.connect();
        client.send(lines);
        let row = client.row();
        assert_eq!([&row["spot"], &row["rate"]], ["100.0", "0.03"]);
    }
    assert_eq!(service.stop().stderr.matches("the market gives the spot").count(), 1);

    let service = Service::start(&tg, &format!("{flags} --strict"));
    let mut client = service.connect();
    client.send(lines);
    client.half_close();
    let answers = String::from_iter(std::iter::from_fn(|| client.line()));
    assert!(answers.contains("the market gives the spot"), "{answers}");
}

#[test]
fn listed_options_expire_by_the_exchanges_calendar() {
    let book = "occ\nSPXW251128C06000000\nSPX251128C06000000\nSPY140419C00186000\n\
                SPX140419C01860000\nXND250516C00200000\nNQX250516C04000000\nOEX250516C02800000\n";
    let wanted = [
        "european 2025-11-28T18:00",
        "european 2025-11-28T14:30",
        "american 2014-04-17T20:00",
        "european 2014-04-17T13:30",
        "european 2025-05-16T20:00",
        "european 2025-05-16T20:00",
        "american 2025-05-16T20:00",
    ];
    assert_eq!(terms(book, "--tz Asia/Tokyo"), wanted);
}

#[test]
fn a_root_gives_the_style_and_the_settlement() {
    let book = "symbol,root,type,strike,expiry\nSPX,SPX,c,1,2025-03-21\n,spxw,c,1,2025-03-21\n\
                XYZ,XYZ,c,1,2025-04-18\nXYZ,,c,1,2024-12-24\nXYZ,,c,1,2013-10-19\n";
    let wanted = [
        "european 2025-03-21T13:30",
        "european 2025-03-21T20:00",
        "american 2025-04-17T20:00",
        "european 2024-12-24T18:00",
        "european 2013-10-18T20:00",
    ];
    assert_eq!(terms(book, "--tz US/Eastern"), wanted);
}

#[test]
fn a_midnight_is_a_date_beside_its_symbol_and_a_doubt_alone() {
    let tg = Tickgate::default();
    let in_new_york = ["2025-03-21 00:00-04:00", "2025-03-21T04:00:00Z", "1742529600000"];
    for midnight in ["2025-03-21T00:00:00.000Z", "1742515200000"].iter().chain(&in_new_york) {
        let book = format!("occ,expiry\nSPX250321C05000000,{midnight}\n");
        assert_eq!(terms(&book, ""), ["european 2025-03-21T13:30"]);
        let book = format!("symbol,type,strike,expiration\nXYZ,c,1,{midnight}\n");
        assert_eq!(terms(&book, "--expires-at 08:00"), ["european 2025-03-21T08:00"]);
        tg.write("in.csv", book);
        assert_doubts(&tg, "dump in.csv", &["expiration", "midnight"]);
    }
    let tokyo = "symbol,type,strike,expiry\nN225,c,1,2025-03-14T09:00+09:00\n";
    assert_eq!(terms(tokyo, ""), ["european 2025-03-14T00:00"]);
}

#[test]
fn a_date_of_another_market_needs_its_hour() {
    let tg = Tickgate::default();
    let india = "--tz Asia/Kolkata --expires-at 15:30";
    for book in [
        "symbol,type,strike,expiry\nNIFTY,CE,23000,2025-01-09\n",
        "root,type,strike,expiry\nNIFTY,PE,23000,2025-01-09\n",
        "symbol\nBANKNIFTY 09JAN25 50000 PE\n",
    ] {
        assert_eq!(terms(book, india), ["european 2025-01-09T10:00"]);
        tg.write("in.csv", book);
        assert_doubts(&tg, "dump in.csv --tz Asia/Kolkata", &["--tz", "--expires-at"]);
        assert_doubts(&tg, "dump in.csv", &["shut", "--expires-at"]);
        tg.write("in.csv", book.replace("01-09", "01-16").replace("09JAN", "16JAN"));
        assert_doubts(&tg, "dump in.csv", &["India", "--expires-at"]);
    }
}

#[test]
fn a_brokers_spelling_is_a_contract_unless_the_row_has_years() {
    let book = "Symbol\n -XYZ250417C105\nSPX US 6/20/25 P5000 Index\n\
                \"XYZ September 19, 2025 $1050.50 Call\"\n";
    let wanted =
        ["american 2025-04-17T20:00", "european 2025-06-20T13:30", "american 2025-09-19T20:00"];
    assert_eq!(terms(book, ""), wanted);
    let tg = Tickgate::default();
    tg.write("in.csv", "symbol,type,spot,strike,years,rate,vol\n.XYZ250417C105,c,9,5,0,0,0.2\n");
    assert_eq!(column(&tg.table(PRICE), "price"), ["4.0"]);
}

#[test]
fn quotes_imply_volatilities_and_a_vendors_serves_when_there_is_no_other() {
    let tg = Tickgate::default();
    // At the money and without interest, this is the price at a volatility of 20%.
    let (price, option) = (7.965_567_455_405_796, "call,100,100,1,0");
    let quotes = [(price - 1.0, price + 1.0), (price, 9.0), (0.0, price), (9.0, 8.0)];
    let rows = String::from_iter(quotes.map(|(bid, ask)| format!("{option},{bid},{ask}\n")));
    tg.write("in.csv", format!("type,spot,strike,years,rate,bid,ask\n{rows}"));
    let rows = tg.table(PRICE);
    for (row, name) in rows.iter().zip(["implied_vol", "bid_iv", "ask_iv"]) {
        assert_near(&row[name], 0.2);
    }
    assert_eq!(column(&rows, "status"), ["ok", "ok", "invalid", "invalid"]);
    assert_eq!(rows[2]["bid_iv"], "");

    for (headings, cells) in [("impliedVolatility", "0.2"), ("IV", "20%"), ("iv,sigma", "9,0.2")] {
        tg.write("in.csv", format!("type,spot,strike,years,rate,{headings}\n{option},{cells}\n"));
        assert_near(&tg.table(PRICE)[0]["price"], price);
    }
    tg.write("in.csv", format!("type,spot,strike,years,rate,IV\n{option},20\n"));
    assert_doubts(&tg, PRICE, &["column IV", "--scale vol=0.01"]);
    assert_near(&tg.table(&format!("{PRICE} --scale vol=0.01 --strict"))[0]["price"], price);
    tg.write("in.csv", format!("type,spot,strike,years,rate,iv\n{option},--\n{option},0\n"));
    assert_eq!(column(&tg.table(PRICE), "status"), ["invalid"; 2]);
}

#[test]
fn the_treasurys_table_gives_the_last_curve_that_was_known() {
    let tg = Tickgate::default();
    tg.write("trades.csv", TRADES);
    tg.write(
        "yields.csv",
        "Date,\"1 Mo\",\"1.5 Month\",\"1 Yr\",\"30 Yr\"\n03/04/2025,9,9,9,9\n\
         03/03/2025,1,,4,N/A\n03/01/2025,,,,\n02/12/2025,2,2,2,2\n",
    );
    tg.write("book.csv", "symbol,type,strike,years\nXYZ,c,1,0.05\nXYZ,c,100,2\n");
    tg.ok("run --market trades.csv --contracts book.csv --vol 0.2 --rates yields.csv -o out.tg");
    for (row, growth) in tg.table("dump out.tg").iter().zip([1.005_f64, 1.02]) {
        assert_near(&row["rate"], 2.0 * growth.ln());
    }

    // Without volatility, a put on a worthless share is the discounted strike.
    let write = |days: &[&str]| {
        let rows = String::from_iter(days.iter().map(|day| format!("{day},p,1,40,1,0\n")));
        tg.write("in.csv", format!("ts,type,spot,strike,years,vol\n{rows}"));
    };
    let price = format!("{PRICE} --rates yields.csv");
    write(&["2025-02-14T15:00Z", "2025-03-03", "2025-03-04T02:00Z", "2025-03-04T15:00Z"]);
    for (row, growth) in tg.table(&price).iter().zip([1.01_f64, 1.02, 1.02, 1.045]) {
        assert_near(&row["price"], 40.0 / growth.powi(2) - 1.0);
    }
    write(&["2025-03-02"]);
    assert_doubts(&tg, &price, &["yields.csv", "2025-02-12"]);
    write(&["2025-02-11"]);
    tg.fails(&price, 2, &["yields.csv", "starts on 2025-02-12"]);
}

#[test]
fn a_run_prices_at_a_vendors_volatility_only_when_told_to() {
    let tg = Tickgate::default();
    tg.write("market.csv", "ts,symbol,price,size\n2025-03-03T15:00:00Z,A,100,1\n");
    tg.write("book.csv", "symbol,type,strike,years,rate,iv\nA,call,100,1,0.04,0.3\n");
    let run = "run --market market.csv --contracts book.csv --vol 0.2 -o out.csv --force";
    assert_doubts(&tg, run, &["column iv", "--columns vol="]);
    assert_eq!(column(&tg.table("dump out.csv"), "vol"), ["0.2"]);
    tg.ok(&format!("{run} --columns vol=iv --strict"));
    assert_eq!(column(&tg.table("dump out.csv"), "vol"), ["0.3"]);
}
