//! The flags that say how to read an input.

use super::date::DateOrder;
use super::format::Format;
use super::table::{DecimalMark, Mapping, column::Names};
use crate::feed::FeedChoice;
use jiff::{civil::Date, tz::TimeZone};
use std::path::PathBuf;

/// What a file may leave unsaid.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Reading inputs")]
pub struct InputOptions {
    /// The format of text inputs [default: told from the content]
    #[arg(long)]
    pub format: Option<Format>,

    /// An exchange's feed: a name from `tickgate feeds` or a TOML file, then perhaps @ and its address
    ///
    /// Two addresses are its lines A and B. Without any, it takes the first destination whose packets
    /// fit it. Repeat the flag for more feeds, or for more channels of one.
    #[arg(long = "feed", value_name = "FEED[@ADDR:PORT[,ADDR:PORT]]")]
    pub feeds: Vec<FeedChoice>,

    #[command(flatten)]
    pub columns: Mapping,

    /// The zone of times that give no offset, such as America/New_York [default: UTC]
    ///
    /// TAQ, Lean, LOBSTER and the TIME_M column of WRDS are always on New York's clock.
    #[arg(long, value_name = "ZONE", value_parser = zone)]
    pub tz: Option<TimeZone>,

    /// The day of the rows, where neither the file nor its name has one
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = date)]
    pub date: Option<Date>,

    /// How to read a date such as 01/02/2024
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,

    /// How to read a number such as 1,234 or 1.234 [default: as the file's other numbers show]
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<DecimalMark>,

    /// A table of root,underlying: the symbol on whose trades each root's options are priced
    #[arg(long, value_name = "FILE")]
    pub symbol_map: Option<PathBuf>,

    /// A table of root,style,settles,underlying that adds to and overrides the built-in option roots
    #[arg(long, value_name = "FILE")]
    pub roots: Option<PathBuf>,

    /// Count the rows that cannot be read, and go on
    #[arg(long)]
    pub skip_bad: bool,
}

fn zone(text: &str) -> Result<TimeZone, &'static str> {
    TimeZone::get(text).map_err(|_| "give an IANA zone's name, such as America/New_York or UTC")
}

fn date(text: &str) -> Result<Date, &'static str> {
    text.parse().map_err(|_| "give a date such as 2024-01-31")
}

impl InputOptions {
    /// For the help of a command that reads no trades or quotes.
    pub fn hide_market_flags(flag: clap::Arg) -> clap::Arg {
        if matches!(flag.get_id().as_str(), "format" | "feeds") { flag.hide(true) } else { flag }
    }

    /// For the help of a command that reads no options.
    pub fn hide_contract_flags(flag: clap::Arg) -> clap::Arg {
        if matches!(flag.get_id().as_str(), "symbol_map" | "roots") {
            flag.hide(true)
        } else {
            flag
        }
    }

    /// These options, for a table that is known to have no other `columns`.
    pub fn for_table(&self, columns: &[Names]) -> Self {
        Self { columns: self.columns.within(columns), ..self.clone() }
    }

    /// The files that these flags name.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.symbol_map
            .iter()
            .chain(&self.roots)
            .chain(self.feeds.iter().filter_map(FeedChoice::file))
    }
}
