//! What a page is of: its inputs, its model and its span of time.

use super::dates::from_to;
use super::{Page, Unit};
use std::path::Path;
use tickgate_config::choice;
use tickgate_config::settings::{Model, Settings, VarianceTime, Vol};

const FEW_FILES: usize = 12;

pub struct About {
    pub inputs: String,
    /// Empty if nothing is modelled.
    pub model: String,
    /// The first time and the last.
    pub span_ns: Option<(i64, i64)>,
}

impl Page {
    /// With `more` facts under those.
    pub fn about<'a>(&mut self, about: About, more: impl IntoIterator<Item = (&'a str, String)>) {
        let span = about.span_ns.map(|(first_ns, last_ns)| {
            let [first, last] = [first_ns, last_ns].map(|ns| self.zone.time_as(ns, "%F %T"));
            format!("{}, {}", from_to(first, last), self.zone)
        });
        let facts =
            [("Inputs", about.inputs), ("Model", about.model), ("Time", span.unwrap_or_default())];
        self.facts(facts.into_iter().filter(|(_, text)| !text.is_empty()).chain(more));
    }
}

/// How prices are made, such as `crr with 32 steps, at the realized volatility of 7d, ...`.
pub fn model(
    Settings { pricing, volatility, .. }: &Settings,
    variance_time: VarianceTime,
) -> String {
    let size = match pricing.model {
        Model::Crr => format!(" with {} steps", pricing.steps),
        Model::MonteCarlo => format!(" with {} paths", pricing.paths),
        Model::BlackScholes | Model::Tabulated => String::new(),
    };
    let vol = match volatility.vol {
        Vol::Realized => format!("the realized volatility of {}", volatility.window),
        Vol::Ewma => format!("an EWMA volatility with a half-life of {}", volatility.half_life),
        Vol::PriceStddev => format!("the standard deviation of {} of prices", volatility.window),
        Vol::Surface => "a fitted surface's volatility".to_owned(),
        Vol::Fixed(vol) => format!("a volatility of {}", Unit::Percent.in_full(vol)),
    };
    let (model, time) = (choice::name(&pricing.model), choice::name(&variance_time));
    format!("{model}{size}, at {vol} unless an option has its own; variance in {time} time")
}

/// The first few names, without their folders.
pub fn files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let mut names = Vec::from_iter(paths.into_iter().map(|path| {
        let path = path.as_ref();
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    }));
    if names.len() > FEW_FILES {
        names[FEW_FILES] = format!("{} in all", names.len());
        names.truncate(FEW_FILES + 1);
    }
    names.join(", ")
}
