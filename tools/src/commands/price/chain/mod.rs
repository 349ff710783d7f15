//! Implies the volatilities and Greeks of a quoted chain.

mod fit;
mod rows;
mod series;

use super::Args;
use super::backdrop::Backdrop;
use super::valuer::Valuer;
use crate::input::cboe::{self, Chain, Listing};
use crate::input::table::Table;
use crate::output::{Outlet, TableFile};
use crate::progress::Progress;
use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, parser::ValueSource};
use rows::{Implied, Row};
use series::Series;
use std::collections::BTreeMap;
use tickgate_core::pricing::{Method, Model};

pub fn price(
    input: &mut Table,
    args: &Args,
    backdrop: &Backdrop,
    outlet: Outlet,
    book: Option<(Outlet, TableFile)>,
) -> Result<()> {
    let (method, simd) = (method(args)?, args.simd.level()?);
    let mut plain = Valuer::new(Method { greeks: false, ..method }, simd);
    let mut with_greeks = Valuer::new(Method { greeks: true, ..method }, simd);

    let time_ns = backdrop.as_of_ns.map_or_else(|| cboe::time_ns(input), Ok)?;
    let chain = cboe::read(input, &args.input)?;
    let mut series = series::of(&chain.listings, time_ns, backdrop)?;
    let mut live: Vec<&mut Series> =
        series.values_mut().filter(|series| series.years > 0.0).collect();
    let spot = fit::fit(&mut live, chain.spot, backdrop, &mut plain)
        .with_context(|| input.name().to_owned())?;

    let progress = Progress::new("Implying", chain.listings.len() as u64);
    let mut rows = Vec::new();
    for listing in &chain.listings {
        let series = &series[&listing.expiry_ns];
        let imply = |price, valuer: &mut Valuer| imply(listing, series, spot, price, valuer);
        let mid = match imply(listing.mid(), &mut with_greeks) {
            Implied::NoQuote if listing.bid.and(listing.ask).is_some() => Implied::Crossed,
            mid => mid,
        };
        let (bid, ask) = (imply(listing.bid, &mut plain), imply(listing.ask, &mut plain));
        rows.push(Row { listing, series, spot, bid, mid, ask });
        progress.add(1);
    }
    drop(progress);

    // First, because a closed pipe ends the command quietly.
    if let Some((book, file)) = book {
        rows::write_book(&rows, book)?;
        file.commit()?;
        let kept = rows.iter().filter(|row| row.mid.vol().is_some()).count();
        eprintln!(
            "the book has {kept} contracts, and leaves out {} with no mid_iv",
            rows.len() - kept
        );
    }
    rows::write_quotes(&rows, outlet)?;
    summarize(&chain, &rows, time_ns)
}

/// A tree's error would show as ripples in the smile, so it is used only when asked for.
fn method(args: &Args) -> Result<Method> {
    let method = args.pricing.method();
    ensure!(
        method.model != Model::MonteCarlo,
        "monte-carlo cannot imply a chain's volatilities: leave out --model"
    );
    Ok(if args.model.is_given { method } else { Method { model: Model::BlackScholes, ..method } })
}

fn imply(
    listing: &Listing,
    series: &Series,
    spot: f64,
    price: Option<f64>,
    valuer: &mut Valuer,
) -> Implied {
    match price {
        _ if series.years <= 0.0 => Implied::Expired,
        None => Implied::NoQuote,
        Some(price) => {
            let case = series.case(spot, listing.right, listing.style, listing.strike, price);
            Implied::Valued(valuer.value(&[case])[0])
        }
    }
}

fn summarize(chain: &Chain, rows: &[Row], time_ns: i64) -> Result<()> {
    let mut statuses: BTreeMap<&str, u64> = BTreeMap::new();
    for row in rows {
        *statuses.entry(row.mid.status()).or_default() += 1;
    }
    eprintln!(
        "{} contracts as of {}",
        rows.len(),
        jiff::Timestamp::from_nanosecond(time_ns.into())?
    );
    for (status, count) in statuses {
        eprintln!("with mid_status {status}: {count}");
    }
    for (root, count) in &chain.left_out {
        eprintln!(
            "left out {count} contracts of the adjusted root {root}; --symbol-map prices them as standard ones"
        );
    }
    Ok(())
}

/// Whether `--model` is on the command line, which its value alone does not show.
pub struct ModelFlag {
    is_given: bool,
}

impl clap::FromArgMatches for ModelFlag {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self { is_given: matches.value_source("model") == Some(ValueSource::CommandLine) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl clap::Args for ModelFlag {
    fn augment_args(command: clap::Command) -> clap::Command {
        command
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        command
    }
}
