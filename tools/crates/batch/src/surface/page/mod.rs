//! The page: what was fitted and how, each underlying's last surface, and the quotes that it misses.

mod charts;
mod outside;

use super::Job;
use super::fits::Fits;
use super::history::History;
use super::snapshot::Snapshot;
use crate::valuer::Valuer;
use indicatif::HumanCount;
use std::cmp::Reverse;
use tickgate_config::choice;
use tickgate_config::settings::Terms;
use tickgate_config::words::counted;
use tickgate_core::surface::{MAX_EXPIRIES, SurfaceReport, Tally};
use tickgate_report::page::{About, Page, Unit, ZONE, files, time, time_as};

/// The busiest underlyings are drawn, for as long as their smiles come to no more than this.
const MAX_SMILES: usize = MAX_EXPIRIES + 32;
const MAX_DRAWN: usize = 12;
/// A longer list of underlyings is folded away.
const FEW_UNDERLYINGS: usize = 20;

/// How the surfaces came about.
pub struct Origin<'a> {
    pub job: &'a Job,
    pub terms: &'a Terms,
    pub report: SurfaceReport,
}

pub fn draw(origin: &Origin, fits: &Fits, history: &History, valuer: &mut Valuer) -> Page {
    let mut all: Vec<Snapshot> = history.underlyings.keys().map(|it| fits.snapshot(*it)).collect();
    all.sort_by_key(|snapshot| Reverse(snapshot.quotes_used()));
    let mut page = Page::new(match &all[..] {
        [only] => format!("Surface: {}", only.of.name),
        all => format!("Surfaces: {} underlyings", all.len()),
    });
    origin.introduce(&all, history, &mut page);

    let mut smiles = 0;
    let fit_in = all.iter().take(MAX_DRAWN).take_while(|snapshot| {
        smiles += snapshot.slices().count();
        smiles <= MAX_SMILES
    });
    let drawn = &all[..fit_in.count()];
    if all.len() > 1 {
        list(&all, drawn.len(), &mut page);
    }
    for (nth, snapshot) in drawn.iter().enumerate() {
        page.section(format_args!(
            "{} at {}, {ZONE}",
            snapshot.of.name,
            time(snapshot.of.fitted_ns)
        ));
        if snapshot.slices().next().is_none() {
            page.paragraph("It has no slice after its last fit. --to picks an earlier time.");
            continue;
        }
        page.grid(charts::overview(snapshot, &history.underlyings[&snapshot.of.symbol]));
        let expiries = counted(snapshot.slices().count(), "slice");
        page.folded(format_args!("The table of {expiries}"), false, |it| slices(snapshot, it));
        page.folded(format_args!("The smiles of {expiries}"), nth == 0, |page| {
            page.paragraph(charts::SMILES_CAPTION);
            page.grid(snapshot.slices().map(|slice| charts::smile(snapshot, slice, valuer)));
        });
    }
    outside::show(&all, valuer, &mut page);
    page
}

impl Origin<'_> {
    fn introduce(&self, all: &[Snapshot], history: &History, page: &mut Page) {
        let count = |tally| self.report.of(tally);
        let inside = count(Tally::QuotesInside) as f64 / count(Tally::QuotesUsed) as f64;
        let sum = |of: fn(&Snapshot) -> u64| HumanCount(all.iter().map(of).sum()).to_string();
        page.figures([
            ("Inside the spread, in all fits", share(inside)),
            ("Slices fitted", HumanCount(count(Tally::Fitted)).to_string()),
            ("Slices at the end", sum(|it| it.slices().count() as u64)),
            ("Quotes in them", sum(|it| it.quotes_used().into())),
        ]);
        page.notices_here();
        let Job { market, model, terms, .. } = self.job;
        let (model, time) = (choice::name(model), choice::name(&terms.variance_time));
        let model = format!("{model}, with variance in {time} time");
        page.about(About { inputs: files(market), model, span_ns: history.span_ns }, self.facts());
    }

    fn facts(&self) -> [(&'static str, String); 4] {
        let Job { every, matching, fitting, terms, .. } = self.job;
        let rates = match (terms.rate, &terms.rates) {
            (Some(rate), _) => Unit::Percent.show(rate),
            (None, Some(path)) => files([path]),
            (None, None) => "none given".to_owned(),
        };
        let dividends = terms.dividends.as_deref().map_or("none given".to_owned(), |path| {
            format!("{}: {}", files([path]), counted(self.terms.dividends.len(), "payment"))
        });
        let (refit, age) = (fitting.refit, fitting.quote_age);
        [
            (
                "Spot",
                format!(
                    "the last {}, or without one what each forward implies",
                    choice::name(&matching.spot)
                ),
            ),
            ("Rates", format!("{rates}; European options imply their own")),
            ("Dividends", dividends),
            (
                "Fits",
                format!(
                    "each {refit}, of quotes up to {age} old; the last in each {every} is shown"
                ),
            ),
        ]
    }
}

fn list(all: &[Snapshot], drawn: usize, page: &mut Page) {
    page.section("Underlyings");
    let row = |snapshot: &Snapshot| {
        [
            snapshot.of.name.to_string(),
            share(snapshot.share_inside()),
            HumanCount(snapshot.quotes_used().into()).to_string(),
            snapshot.slices().count().to_string(),
            snapshot.spot().map(price).unwrap_or_default(),
            time(snapshot.of.fitted_ns),
        ]
    };
    // The worst come first, and before them those without a slice.
    let mut worst: Vec<&Snapshot> = all.iter().collect();
    worst.sort_by(|a, b| a.share_inside().max(-1.0).total_cmp(&b.share_inside().max(-1.0)));
    let (first, rest) = worst.split_at(all.len().min(FEW_UNDERLYINGS));
    let header = ["symbol", "inside", "quotes", "slices", "spot", "last fit"];
    page.table(&header, first.iter().copied().map(row));
    if !rest.is_empty() {
        page.folded(format_args!("{} more, with no less inside", rest.len()), false, |page| {
            page.table(&header, rest.iter().copied().map(row));
        });
    }
    if drawn < all.len() {
        page.paragraph(format_args!(
            "Only the {drawn} with the most quotes are drawn below. --symbols picks others."
        ));
    }
}

fn slices(snapshot: &Snapshot, page: &mut Page) {
    let header = [
        "expiry",
        "days",
        "forward",
        "rate",
        "25Δ put",
        "at the money",
        "25Δ call",
        "quotes",
        "inside",
        "status",
    ];
    let rows = snapshot.slices().map(|slice| {
        let row = snapshot.row(slice);
        let [put, money, call] = row.vols.map(percent);
        [
            expiry(slice.expiry_ns),
            Unit::Plain.show(365.0 * row.years),
            price(row.forward),
            percent(slice.rate),
            put,
            money,
            call,
            slice.quotes_used.to_string(),
            share(row.share_inside()),
            row.status.name().to_owned(),
        ]
    });
    page.table(&header, rows);
}

fn percent(value: f64) -> String {
    if value.is_finite() { format!("{:.2}%", 100.0 * value) } else { String::new() }
}

/// It is 100% only if that is exact.
fn share(share: f64) -> String {
    percent(if share < 1.0 { share.min(0.9999) } else { share })
}

/// To a cent, or to four digits.
fn price(price: f64) -> String {
    let decimals = (3.0 - price.abs().log10().floor()).clamp(2.0, 6.0);
    format!("{price:.*}", decimals as usize)
}

fn expiry(time_ns: i64) -> String {
    time_as(time_ns, "%F %R")
}
