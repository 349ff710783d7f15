//! What a user asks of a task: from a form's fields to the flags of `tickgate query`.

use super::catalog::{Catalog, Counts};
use super::draft;
use crate::form::Form;
use jiff::civil::Date;
use std::collections::BTreeSet;
use std::fmt::Display;
use tickgate_query::{BUILT_IN, BadSetting, Choice, Query, Setting};

/// So that a link which names them fits a request.
const MAX_SYMBOLS: usize = 200;
const MAX_VALUE_BYTES: usize = 100;

/// Why a form starts no task, in the words of its page.
pub struct Refusal {
    /// The name of the one to change, if the page has it.
    pub field: Option<String>,
    pub cause: String,
}

impl Refusal {
    pub fn new(cause: impl Display) -> Self {
        Self { field: None, cause: cause.to_string() }
    }

    fn of(field: &str, cause: impl Display) -> Self {
        Self { field: Some(field.to_owned()), ..Self::new(cause) }
    }
}

fn require(holds: bool, field: &str, otherwise: impl Display) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::of(field, otherwise)) }
}

#[derive(Clone)]
pub struct Order {
    pub query: &'static str,
    /// Those that differ from their defaults.
    settings: Vec<(String, String)>,
    /// Empty for all.
    pub symbols: Vec<String>,
    pub first: Option<Date>,
    pub last: Option<Date>,
}

/// The name of a setting's field.
pub fn field(query: &str, key: &str) -> String {
    format!("{query}.{key}")
}

pub fn symbols_in(form: &Form) -> BTreeSet<&str> {
    form.text("symbols").split(',').map(str::trim).filter(|symbol| !symbol.is_empty()).collect()
}

impl Order {
    pub fn new(form: &Form, catalog: &Catalog) -> Result<Self, Refusal> {
        let name = form.text("query");
        let (query, text) = BUILT_IN.into_iter().find(|it| it.0 == name).ok_or_else(|| {
            let all = BUILT_IN.map(|it| it.0).join(", ");
            Refusal::new(format!("{name:?} is no built-in query: there are {all}"))
        })?;
        let order = Self {
            query,
            settings: settings(form, query, &Setting::all_in(text))?,
            symbols: symbols_in(form).into_iter().map(str::to_owned).collect(),
            first: date(form, "first")?,
            last: date(form, "last")?,
        };
        let (compiled, Counts { trades, quotes }) = (order.compile()?, order.ticks_in(catalog)?);
        let (wanted, count, other) = match compiled.takes(true) {
            true => ("quotes", quotes, "trade"),
            false => ("trades", trades, "quote"),
        };
        let lack = format!("the store has no {wanted} of these symbols on these dates");
        match compiled.settings.iter().any(|it| it.0 == "kind") {
            true => require(count > 0, &field(query, "kind"), format!("{lack}: give {other}")),
            false => require(count > 0, "symbols", format!("{lack}, and {query} needs them")),
        }?;
        Ok(order)
    }

    /// As the task will, so that it takes whatever the form does.
    fn compile(&self) -> Result<Query, Refusal> {
        let (query, set) = (Some(self.query.to_owned()), self.settings.clone());
        Choice { query, set, ..Choice::default() }.load().map_err(|error| {
            match error.downcast_ref() {
                Some(BadSetting { key, value, advice }) => Refusal::of(
                    &field(self.query, key),
                    format!("{key} cannot be {value:?}: {advice}"),
                ),
                None => Refusal::new(format!("{error:#}")),
            }
        })
    }

    /// Those of its symbols on its dates.
    fn ticks_in(&self, catalog: &Catalog) -> Result<Counts, Refusal> {
        let too_many = format!("list at most {MAX_SYMBOLS} symbols, or none for all");
        require(self.symbols.len() <= MAX_SYMBOLS, "symbols", too_many)?;
        let dates = self.first.unwrap_or(Date::MIN)..=self.last.unwrap_or(Date::MAX);
        require(!dates.is_empty(), "first", "the first date is after the last: swap them")?;
        let mut chosen = Vec::from_iter(self.symbols.is_empty().then_some(&catalog.days));
        for symbol in &self.symbols {
            chosen.push(catalog.symbols.get(symbol).ok_or_else(|| {
                let advice = "give those that it lists, with commas between";
                Refusal::of("symbols", format!("the store has no symbol {symbol:?}: {advice}"))
            })?);
        }
        let mut ticks = Counts::default();
        for (_, counts) in chosen.iter().flat_map(|days| days.each.range(dates.clone())) {
            ticks += *counts;
        }
        let nothing =
            "the store has nothing of these symbols on these dates: choose dates that it lists";
        require(ticks.trades + ticks.quotes > 0, "first", nothing).map(|()| ticks)
    }

    /// Each value is joined to its flag, so none can be taken for a flag or a file.
    pub fn flags(&self) -> anyhow::Result<Vec<String>> {
        let mut flags: Vec<_> =
            self.settings.iter().map(|(key, value)| format!("--set={key}={value}")).collect();
        flags.extend(self.symbols.iter().map(|symbol| format!("--symbols={symbol}")));
        let end = self.last.map(Date::tomorrow).transpose()?;
        for (flag, date) in [("--from", self.first), ("--to", end)] {
            if let Some(date) = date {
                let midnight =
                    tickgate_config::time::new_york().to_timestamp(date.at(0, 0, 0, 0))?;
                flags.push(format!("{flag}={midnight}"));
            }
        }
        Ok(flags)
    }

    /// The fields that ask for it again.
    pub fn form(&self) -> Form {
        let shown = |date: Option<Date>| date.map(|date| date.to_string()).unwrap_or_default();
        let form = Form::default()
            .with("query", self.query)
            .with("symbols", self.symbols.join(","))
            .with("first", shown(self.first))
            .with("last", shown(self.last));
        (self.settings.iter())
            .fold(form, |form, (key, value)| form.with(&field(self.query, key), value))
    }

    pub fn changed_settings(&self) -> String {
        let shown = self.settings.iter().map(|(key, value)| format!("{key}={value}"));
        shown.collect::<Vec<_>>().join(" ")
    }
}

fn settings(form: &Form, query: &str, known: &[Setting]) -> Result<Vec<(String, String)>, Refusal> {
    // A form has every query's fields. Any other is a slip, which must not pass for a default.
    let is_known = |name: &str| match name.split_once('.') {
        Some((owner, key)) if owner == query => known.iter().any(|it| it.key == key),
        Some((owner, _)) => BUILT_IN.iter().any(|it| it.0 == owner),
        None => {
            ["query", "symbols", "first", "last"].contains(&name) || draft::VIEW.contains(&name)
        }
    };
    if let Some((name, _)) = form.0.iter().find(|it| !is_known(&it.0)) {
        let fields = known.iter().map(|it| field(query, &it.key)).collect::<Vec<_>>().join(", ");
        let cause =
            format!("{name:?} is no field: there are query, symbols, first, last, {fields}");
        return Err(Refusal::new(cause));
    }
    let mut changed = Vec::new();
    for Setting { key, default, .. } in known {
        let name = field(query, key);
        let value = form.get(&name).filter(|it| !it.is_empty()).unwrap_or(default);
        require(!value.is_empty(), &name, format!("{key} has no default: give it a value"))?;
        require(
            value.len() <= MAX_VALUE_BYTES && !value.contains(char::is_control),
            &name,
            format!("{key} must be one line of at most {MAX_VALUE_BYTES} bytes"),
        )?;
        changed.extend((value != default).then(|| (key.clone(), value.to_owned())));
    }
    Ok(changed)
}

fn date(form: &Form, name: &str) -> Result<Option<Date>, Refusal> {
    let text = form.text(name);
    let date = Date::strptime("%F", text).ok().filter(|date| (1678..=2261).contains(&date.year()));
    let cause = format!("the {name} date is {text:?}: write YYYY-MM-DD, in the years 1678 to 2261");
    require(text.is_empty() || date.is_some(), name, cause).map(|()| date)
}
