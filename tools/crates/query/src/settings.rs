//! A query's settings: their kinds and ranges, and the values that `--set` gives them.

use super::written::{Checked, Entry, File, Keys, there_are};
use std::fmt;
use tickgate_config::duration::Duration;
use toml::de::{DeTable, DeValue};

const MAX_SETTINGS: usize = 64;
const KINDS: [(&str, Kind); 4] = [
    ("number", Kind::Number),
    ("share", Kind::Share),
    ("duration", Kind::Duration),
    ("span", Kind::Span),
];

#[derive(Clone)]
pub struct Setting {
    pub key: String,
    /// Empty if it has none.
    pub default: String,
    /// The comment on its line.
    pub remark: String,
    /// The default, or what has taken its place.
    pub(super) value: String,
    rule: Option<Rule>,
}

/// A value that a setting cannot have.
#[derive(Clone, Debug)]
pub struct BadSetting {
    pub key: String,
    pub value: String,
    /// What to give in its place. It names no flag, line or node.
    pub advice: String,
}

impl fmt::Display for BadSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the setting {} is {:?}: {}", self.key, self.value, self.advice)
    }
}

impl std::error::Error for BadSetting {}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Number,
    /// From 0 to 1, or a percentage.
    Share,
    Duration,
    /// A number of rows, or a duration.
    Span,
}

impl Kind {
    /// Its size, and how an expression spells it.
    fn read(self, text: &str) -> Option<(f64, String)> {
        let number = |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite());
        let plain = || number(text).map(|size| (size, text.to_owned()));
        let duration = || text.parse().ok().map(|it: Duration| (it.ns as f64, unclocked(text)));
        match self {
            Self::Number => plain(),
            // By its exponent, since 0.7 / 100 is not the nearest number to 0.007.
            Self::Share => (text.strip_suffix('%'))
                .and_then(|percent| number(&format!("{}e-2", percent.trim_end())))
                .map(|share| (share, share.to_string()))
                .or_else(plain)
                .filter(|it| (0.0..=1.0).contains(&it.0)),
            Self::Duration => duration(),
            Self::Span => plain().filter(|it| it.0 > 0.0).or_else(duration),
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Number => "give a number, with no unit",
            Self::Share => "give a share from 0 to 1, such as 0.05 or 5%",
            Self::Duration => "give a duration above zero with its unit, such as 30s, 5m or 1h",
            Self::Span => "give a number of rows above zero, or a duration such as 5m",
        }
    }
}

/// An expression would take a duration such as 00:05:00 for a time of day.
fn unclocked(text: &str) -> String {
    match text.parse::<Duration>() {
        Ok(duration) if text.contains(':') => duration.to_string(),
        _ => text.to_owned(),
    }
}

/// What a setting's table says that its values must be.
#[derive(Clone)]
struct Rule {
    kind: Kind,
    least: Option<(f64, String)>,
    most: Option<(f64, String)>,
}

impl Rule {
    fn new(keys: &Keys) -> Checked<Self> {
        let kind = keys.need("is")?.one_of(&KINDS)?;
        let bound = |key| {
            keys.or(key, None, |entry| {
                entry.require(kind != Kind::Span, "a span has no range")?;
                entry.read(|text| kind.read(text).map(Some).ok_or(kind.advice()))
            })
        };
        let (least, most) = (bound("least")?, bound("most")?);
        let is_empty = least.iter().zip(&most).any(|(least, most)| least.0 > most.0);
        keys.entry.require(!is_empty, "its least is above its most")?;
        Ok(Self { kind, least, most })
    }

    /// The value as an expression spells it.
    fn admit(&self, text: &str) -> Result<String, String> {
        let (size, spelled) = self.kind.read(text).ok_or(self.kind.advice())?;
        match (&self.least, &self.most) {
            (Some((least, shown)), _) if size < *least => Err(format!("give at least {shown}")),
            (_, Some((most, shown))) if size > *most => Err(format!("give at most {shown}")),
            _ => Ok(spelled),
        }
    }
}

impl Setting {
    /// In the order of the file, which must be a built-in one.
    pub fn all_in(text: &'static str) -> Vec<Self> {
        let root = DeValue::Table(DeTable::parse(text).expect("it is TOML").into_inner());
        let file = File::new(text, Vec::new());
        let settings = Entry::root(&file, &root).keys().and_then(|keys| Self::read_all(&keys, &[]));
        settings.expect("its settings are sound")
    }

    /// Those of the query whose `keys` these are, with the values of `--set` in their places.
    pub(super) fn read_all(keys: &Keys, set: &[(String, String)]) -> Checked<Vec<Self>> {
        let entries = keys.table("settings")?;
        let place = keys.get("settings").unwrap_or(keys.entry);
        place
            .require(entries.len() <= MAX_SETTINGS, format!("there are at most {MAX_SETTINGS}"))?;
        for (key, _) in set {
            let names = there_are(entries.iter().map(|entry| entry.key));
            place.require(
                entries.iter().any(|entry| entry.key == key),
                format!("--set {key} is no setting: {names}"),
            )?;
        }
        let given = |key| set.iter().rfind(|it| it.0 == key).map(|it| it.1.as_str());
        entries.iter().map(|entry| Self::read(entry, given(entry.key))).collect()
    }

    fn read(entry: &Entry, given: Option<&str>) -> Checked<Self> {
        let (default, rule) = if entry.is_table() {
            let keys = entry.keys()?;
            let read = (keys.or("default", String::new(), Entry::raw_text)?, Rule::new(&keys)?);
            keys.finish()?;
            (read.0, Some(read.1))
        } else {
            (entry.raw_text()?, None)
        };
        let admit = |text: &str| match &rule {
            // Whatever uses it asks for a value.
            _ if text.is_empty() => Ok(String::new()),
            Some(rule) => rule.admit(text).map_err(|advice| {
                entry.blame(BadSetting { key: entry.key.into(), value: text.into(), advice })
            }),
            None if is_duration(&default) && !default.contains(':') => Ok(unclocked(text)),
            None => Ok(text.to_owned()),
        };
        let own = admit(&default)?;
        let value = given.map_or(Ok(own), admit)?;
        let line = entry.file.text.lines().nth(entry.line() - 1).unwrap_or_default();
        let remark = line.split_once(" # ").unwrap_or_default().1.to_owned();
        Ok(Self { key: entry.key.to_owned(), default, remark, value, rule })
    }

    /// It has no kind, and is a duration in the file but now a bare number.
    pub(super) fn has_lost_its_unit(&self) -> bool {
        self.rule.is_none() && is_duration(&self.default) && is_number(&self.value)
    }

    /// It has no kind, and is a bare number in the file but now a duration.
    pub(super) fn has_gained_a_unit(&self) -> bool {
        self.rule.is_none() && is_number(&self.default) && is_duration(&self.value)
    }
}

fn is_duration(text: &str) -> bool {
    text.parse::<Duration>().is_ok()
}

fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok()
}
