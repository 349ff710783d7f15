//! What `-h` prints: a screen with the flags that a newcomer needs. `--help` keeps them all.

use clap::{Arg, Command};
use std::ffi::OsString;

/// The short help of one command.
struct Brief {
    /// The words that follow `tickgate`.
    command: &'static str,
    /// A line for each flag to show, in order. A positional argument goes by its value's name.
    flags: &'static [(&'static str, &'static str)],
    /// The words that follow the command.
    example: &'static str,
}

const OUTPUT: (&str, &str) = ("output", "Write to this .tg, .csv, .jsonl or .parquet");
const TABLE: (&str, &str) = ("output", "Write to this .csv, .jsonl or .parquet");
const FORCE: (&str, &str) = ("force", "Replace files that exist");
const HTML: (&str, &str) = ("html", "Write a page with charts");
const MARKET: (&str, &str) = ("market", "Trades and quotes: files or a store");
const REQUESTS: (&str, &str) = ("requests", "Options to price, each at its own time");
const CONTRACTS: (&str, &str) = ("contracts", "A book of options that trades reprice");
const SYMBOLS: (&str, &str) = ("symbols", "Keep only these symbols");
const FROM: (&str, &str) = ("from", "Keep rows from this time, such as 09:30");
const TO: (&str, &str) = ("to", "Keep rows before this time");
const TZ: (&str, &str) = ("tz", "The times' zone [default: UTC]");
const COLUMNS: (&str, &str) = ("columns", "Such as ts=Time,price=Px");
const VOL: (&str, &str) = ("vol", "realized (default), ewma, surface, or 0.2");
const MODEL: (&str, &str) = ("model", "crr (default), black-scholes, tabulated");
const GREEKS: (&str, &str) = ("greeks", "Add delta, gamma, vega, theta and rho");
const RATE: (&str, &str) = ("rate", "The rate of options that give none");
const DIVIDENDS: (&str, &str) = ("dividends", "A table of symbol,ex_date,amount");
const RUN_NAME: (&str, &str) = ("NAME", "The run's name");
const NATS: (&str, &str) = ("nats", "The servers [default: 127.0.0.1:4222]");

const BRIEFS: &[Brief] = &[
    Brief {
        command: "demo",
        flags: &[
            ("output", "Keep the made-up files in this folder"),
            FORCE,
            ("synthetic", "The number of trades, and of requests"),
            ("live", "Serve a made-up market, with a page to watch"),
            ("http", "Where that page is [default: a free port]"),
        ],
        example: "-o demo",
    },
    Brief {
        command: "generate",
        flags: &[
            ("INPUT", "Vendors' files, tables or captures, to merge by time"),
            OUTPUT,
            FORCE,
            SYMBOLS,
            TZ,
            COLUMNS,
            ("synthetic", "Make up a day of this many trades"),
            ("requests-for", "Make up a request for each trade"),
            ("chain-for", "Make up option quotes for these trades"),
        ],
        example: "--synthetic 100000 -o trades.tg",
    },
    Brief {
        command: "run",
        flags: &[
            MARKET,
            CONTRACTS,
            REQUESTS,
            OUTPUT,
            FORCE,
            SYMBOLS,
            VOL,
            MODEL,
            GREEKS,
            RATE,
            DIVIDENDS,
            ("reprice", "On each trade (default), change, or period: 1s"),
            ("cores", "Pin the engine to these cores, such as 2,3"),
        ],
        example: "--market trades.tg --contracts book.csv --greeks -o out.csv",
    },
    Brief {
        command: "serve",
        flags: &[
            ("feed", "An exchange's feed"),
            ("listen", "Take clients over TCP"),
            ("socket", "Take clients on a Unix socket"),
            ("stdin", "Take requests on standard input"),
            ("http", "Show a live page"),
            ("journal", "Record all input, to restart from"),
            ("contracts", "A book that trades reprice"),
            ("positions", "Positions to show the risk of"),
            ("vol", "realized, ewma, surface, or 0.2"),
            ("greeks", "Add the Greeks"),
            ("rate", "For options that give none"),
            ("cores", "Pin the engine to these cores"),
        ],
        example: "--feed utdf@233.54.12.1:26400 --listen 7000 --http 8080",
    },
    Brief {
        command: "replay",
        flags: &[
            ("INPUT", "Captures to send as they are, or ticks to encode as --feed"),
            ("send-to", "Where to send the packets"),
            ("feed", "The feed to encode ticks as"),
            ("speed", "Times the recorded pace, or max"),
            ("output", "Write a capture instead"),
            FORCE,
        ],
        example: "trades.tg --feed utdf --send-to 127.0.0.1:26400 --speed 60",
    },
    Brief {
        command: "query",
        flags: &[
            ("NAME|F.toml", "A built-in query, or a file [default: list the built-in ones]"),
            MARKET,
            ("set", "Change one of the query's settings"),
            SYMBOLS,
            TABLE,
            HTML,
            FORCE,
            ("print", "Print the query's file, to start your own from"),
        ],
        example: "bars --market trades.tg --set interval=5m",
    },
    Brief {
        command: "store add",
        flags: &[
            ("DIR", "The store's folder. It is made if need be"),
            ("INPUT", "Trades and quotes, in any format that `generate` reads"),
            ("merge", "Take the inputs as parts of one market"),
            SYMBOLS,
            FROM,
            TO,
            TZ,
            COLUMNS,
        ],
        example: "ticks trades.tg",
    },
    Brief {
        command: "store serve",
        flags: &[
            ("DIR", "The store's folder"),
            ("listen", "Where to listen. A port alone is on loopback"),
            ("token-file", "Ask every request for this file's token"),
            ("allow-host", "Answer under these host names too"),
        ],
        example: "ticks --listen 8080",
    },
    Brief {
        command: "store ls",
        flags: &[("DIR", "The store's folder, or its server's address")],
        example: "ticks",
    },
    Brief {
        command: "dump",
        flags: &[
            ("FILE", "A .tg file, or anything that `generate` reads; - is stdin"),
            ("as", "csv (default), jsonl or parquet"),
            ("kind", "Of a market's rows: trade, quote or option-quote"),
            ("time", "rfc3339 (default) or ns"),
            ("follow", "Print the results of `serve --shm FILE` as they come"),
        ],
        example: "results.tg",
    },
    Brief {
        command: "analyze",
        flags: &[
            ("RESULTS", "The .tg file that `run` wrote"),
            ("OTHER", "Another run's, to compare with it"),
            ("market", "The run's market, to verify its results against"),
            ("requests", "The run's requests"),
            ("contracts", "The run's book"),
            ("journal", "A service's journal, in place of those three"),
            HTML,
            FORCE,
            ("json", "Print the report as JSON"),
        ],
        example: "results.tg --market trades.tg --contracts book.csv",
    },
    Brief {
        command: "price",
        flags: &[
            ("FILE", "A table of type,spot,strike,years,rate,vol, or a quoted chain"),
            TABLE,
            FORCE,
            MODEL,
            GREEKS,
            RATE,
            DIVIDENDS,
            ("as-of", "The time from which expiries count"),
            ("vol", "With `surface`, price a chain from its own fit"),
            ("book-out", "Also write a chain as a book for `run`"),
        ],
        example: "options.csv --greeks",
    },
    Brief {
        command: "surface",
        flags: &[
            ("market", "Option quotes, and the underlyings' trades"),
            RATE,
            ("rates", "A zero curve: a table of years,rate"),
            DIVIDENDS,
            SYMBOLS,
            ("every", "Show a fit for each period of this length"),
            TABLE,
            ("quotes-out", "Write each quote beside its fitted price"),
            HTML,
            FORCE,
        ],
        example: "--market trades.tg chain.tg --rate 0.04 --html surface.html",
    },
    Brief {
        command: "risk",
        flags: &[
            MARKET,
            ("positions", "A broker's export, or a table of quantities"),
            VOL,
            RATE,
            ("every", "Value the positions this often"),
            TABLE,
            ("explain", "Split each change in profit by Greek"),
            ("scenarios-out", "Write each scenario's change in value"),
            ("spot-shocks", "Moves of every spot, such as -0.1,0,0.1"),
            ("vol-shocks", "Shifts of volatility, such as -0.05,0,0.05"),
            HTML,
            FORCE,
        ],
        example: "--market trades.tg --positions held.csv --html risk.html",
    },
    Brief {
        command: "survey",
        flags: &[
            ("INPUT", "Trades and quotes, in any format that `generate` reads"),
            ("top", "List this many symbols [default: 20]"),
            FROM,
            TO,
            TZ,
            TABLE,
            HTML,
            FORCE,
            ("json", "Print JSON in place of the text"),
        ],
        example: "trades.tg --html survey.html",
    },
    Brief {
        command: "cluster worker",
        flags: &[NATS, ("jobs", "Backfill jobs at once [default: one a core]")],
        example: "--nats nats://127.0.0.1:4222",
    },
    Brief {
        command: "cluster publish",
        flags: &[
            RUN_NAME,
            MARKET,
            CONTRACTS,
            REQUESTS,
            ("journal", "A service's journal, in place of those three"),
            ("follow", "Keep sending what the service adds to it"),
            VOL,
            GREEKS,
            NATS,
        ],
        example: "day --market trades.tg --contracts book.csv",
    },
    Brief {
        command: "cluster collect",
        flags: &[RUN_NAME, OUTPUT, FORCE, NATS],
        example: "day -o results.tg",
    },
    Brief {
        command: "cluster submit",
        flags: &[
            RUN_NAME,
            ("market", "A store that every worker can read"),
            CONTRACTS,
            REQUESTS,
            OUTPUT,
            FORCE,
            SYMBOLS,
            VOL,
            GREEKS,
            NATS,
        ],
        example: "may --market /ticks --contracts book.csv -o may.tg",
    },
    Brief { command: "cluster status", flags: &[RUN_NAME, NATS], example: "day" },
    Brief { command: "cluster remove", flags: &[RUN_NAME, NATS], example: "day" },
];

/// `root` as it should parse `words`. Clap has one set of headings and defaults for both kinds of
/// help, so the short kind needs a command of its own.
pub fn for_words(root: Command, words: &[OsString]) -> Command {
    if words.iter().any(|word| word == "-h") { shorten(root, "") } else { root }
}

fn shorten(command: Command, path: &str) -> Command {
    let Some(brief) = BRIEFS.iter().find(|brief| brief.command == path) else {
        return command.mut_subcommands(|inner| {
            let path = format!("{path} {}", inner.get_name());
            shorten(inner, path.trim_start())
        });
    };
    let heading = *command.get_styles().get_header();
    let example = format!("{heading}Example:{heading:#}\n  tickgate {path} {}", brief.example);
    command.after_help(example).mut_args(|flag| {
        let Some(place) = brief.flags.iter().position(|(shown, _)| is_named(&flag, shown)) else {
            return flag.hide_short_help(true);
        };
        let flag = flag.help(brief.flags[place].1).help_heading(None).display_order(place);
        let takes_values = flag.get_action().takes_values();
        flag.hide_default_value(takes_values).hide_possible_values(takes_values).hide_env(true)
    })
}

fn is_named(flag: &Arg, name: &str) -> bool {
    match flag.get_long() {
        Some(long) => long == name,
        None => flag.get_value_names().is_some_and(|names| names[0] == name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;

    /// Each command that has no subcommands, with the words that lead to it.
    fn leaves(command: &Command, path: &str) -> Vec<(String, Command)> {
        if !command.has_subcommands() {
            return vec![(path.trim_start().to_owned(), command.clone())];
        }
        let inner = command.get_subcommands();
        inner.flat_map(|inner| leaves(inner, &format!("{path} {}", inner.get_name()))).collect()
    }

    fn parse(line: &str) -> Result<clap::ArgMatches, clap::Error> {
        let words: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        for_words(crate::Cli::command(), &words).term_width(80).try_get_matches_from(words)
    }

    #[test]
    fn every_short_help_fits_on_a_screen() {
        let mut too_large = String::new();
        for (path, _) in leaves(&crate::Cli::command(), "") {
            let help = parse(&format!("tickgate {path} -h")).unwrap_err().to_string();
            if help.lines().count() > 24 || help.lines().any(|line| line.len() > 80) {
                too_large += &help;
            }
        }
        assert!(too_large.is_empty(), "{too_large}");
    }

    #[test]
    fn a_brief_names_real_flags_and_its_example_parses() {
        let leaves = leaves(&crate::Cli::command(), "");
        let built = |it: &&Brief| cfg!(feature = "cluster") || !it.command.starts_with("cluster");
        for Brief { command: path, flags, example } in BRIEFS.iter().filter(built) {
            let (_, command) = leaves.iter().find(|(it, _)| it == path).expect(path);
            for (name, _) in *flags {
                assert!(command.get_arguments().any(|it| is_named(it, name)), "{path}: {name}");
            }
            parse(&format!("tickgate {path} {example}")).unwrap();
        }
    }
}
