//! A query's file as it is written: keys that know their lines, and values that may be settings.

use super::settings::{BadSetting, Setting};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use tickgate_config::duration::Duration;
use tickgate_feeds::Mistake;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub type Checked<T> = Result<T, Flaw>;

/// Why a query is refused.
#[derive(Debug)]
pub struct Flaw {
    pub mistake: Mistake,
    /// The setting whose value it comes down to, if any.
    pub setting: Option<BadSetting>,
}

impl From<Mistake> for Flaw {
    fn from(mistake: Mistake) -> Self {
        Self { mistake, setting: None }
    }
}

/// The text, and its settings.
pub struct File<'t> {
    pub text: &'t str,
    pub settings: Vec<Setting>,
    /// The names of the settings that have been asked for since this was last emptied.
    pub used: RefCell<BTreeSet<String>>,
    /// What the user should know of how the settings were taken.
    pub notes: RefCell<BTreeSet<String>>,
}

impl<'t> File<'t> {
    pub fn new(text: &'t str, settings: Vec<Setting>) -> Self {
        Self { text, settings, used: RefCell::default(), notes: RefCell::default() }
    }

    fn setting(&self, name: &str) -> Result<&Setting, String> {
        self.used.borrow_mut().insert(name.to_owned());
        match self.settings.iter().find(|it| it.key == name) {
            None => Err(format!(
                "${name} is no setting: {}",
                there_are(self.settings.iter().map(|it| &it.key))
            )),
            Some(setting) if setting.value.is_empty() => {
                Err(format!("{name} needs a value: give --set {name}=…"))
            }
            Some(setting) => Ok(setting),
        }
    }

    /// A setting for an expression, where a bare number would pass for seconds.
    pub fn literal(&self, name: &str) -> Result<&str, String> {
        let setting @ Setting { value, .. } = self.setting(name)?;
        match setting.has_lost_its_unit() {
            true => Err(format!("{name} is a duration: give it a unit, as in {value}h")),
            false => Ok(value),
        }
    }

    /// Notes that an expression takes a duration as `seconds`, if its `word` is a setting that may
    /// not be meant for one.
    pub fn doubt_seconds(&self, word: &str, seconds: f64) {
        let setting = word.strip_prefix('$').and_then(|name| self.setting(name).ok());
        if let Some(Setting { key, value, .. }) = setting.filter(|it| it.has_gained_a_unit()) {
            self.notes.borrow_mut().insert(format!(
                "{key} is a number in the file, so {value} counts as {seconds}, its seconds"
            ));
        }
    }
}

pub fn there_are(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    match &names[..] {
        [] => "there are none".to_owned(),
        [name] => format!("there is only {name}"),
        _ => format!("there are {}", names.join(", ")),
    }
}

/// A key and its value.
#[derive(Clone, Copy)]
pub struct Entry<'f> {
    pub file: &'f File<'f>,
    pub key: &'f str,
    value: &'f DeValue<'f>,
    byte: usize,
}

/// A table, which notes the keys that it is asked for.
pub struct Keys<'f> {
    /// The table's own.
    pub entry: Entry<'f>,
    entries: Vec<Entry<'f>>,
    asked: RefCell<Vec<&'static str>>,
}

impl<'f> Entry<'f> {
    pub fn root(file: &'f File, table: &'f DeValue<'f>) -> Self {
        Self { file, key: "the query", value: table, byte: 0 }
    }

    pub fn line(&self) -> usize {
        Mistake::line_at(self.file.text, self.byte)
    }

    /// If it stands for a setting, that is blamed.
    pub fn mistake(&self, cause: impl Display) -> Flaw {
        let name = self.value.as_str().and_then(|text| text.trim().strip_prefix('$'));
        match name.and_then(|name| self.file.setting(name).ok()) {
            Some(Setting { key, value, .. }) => self.blame(BadSetting {
                key: key.clone(),
                value: value.clone(),
                advice: cause.to_string(),
            }),
            None => self.placed(cause).into(),
        }
    }

    pub fn blame(&self, setting: BadSetting) -> Flaw {
        Flaw { mistake: self.placed(&setting), setting: Some(setting) }
    }

    fn placed(&self, cause: impl Display) -> Mistake {
        Mistake::at(self.file.text, self.byte, format_args!("{}: {cause}", self.key))
    }

    pub fn is_table(&self) -> bool {
        self.value.is_table()
    }

    pub fn require(&self, holds: bool, otherwise: impl Display) -> Checked<()> {
        if holds { Ok(()) } else { Err(self.mistake(otherwise)) }
    }

    /// In the order of the file.
    pub fn entries(&self) -> Checked<Vec<Self>> {
        let table: &DeTable = self.value.as_table().ok_or_else(|| {
            self.mistake(format!("it must be a table, such as [{}.NAME]", self.key))
        })?;
        let entry = |(key, value): (&'f Spanned<_>, &'f Spanned<_>)| {
            let (name, byte): (&std::borrow::Cow<str>, _) = (key.get_ref(), key.span().start);
            Self { key: name, value: value.get_ref(), byte, ..*self }
        };
        let mut entries: Vec<_> = table.iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.byte);
        Ok(entries)
    }

    pub fn keys(&self) -> Checked<Keys<'f>> {
        Ok(Keys { entry: *self, entries: self.entries()?, asked: RefCell::default() })
    }

    /// The members of a list. Anything else is a list of one.
    pub fn items(&self) -> Vec<Self> {
        let item =
            |item: &'f Spanned<_>| Self { value: item.get_ref(), byte: item.span().start, ..*self };
        self.value.as_array().map_or(vec![*self], |items| items.iter().map(item).collect())
    }

    /// A string, a number or a date, as it is written. A list of them is parted by commas.
    pub fn raw_text(&self) -> Checked<String> {
        let one = |item: Self| match item.value {
            DeValue::String(text) => Ok(text.trim().to_owned()),
            DeValue::Integer(number) => Ok(number.to_string()),
            DeValue::Float(number) => Ok(number.to_string()),
            DeValue::Boolean(truth) => Ok(truth.to_string()),
            DeValue::Datetime(time) => Ok(time.to_string()),
            other => {
                Err(item.mistake(format!("it must be a value, not this {}", other.type_str())))
            }
        };
        Ok(self.items().into_iter().map(one).collect::<Checked<Vec<_>>>()?.join(","))
    }

    /// Its text, or that of the setting that it names, as `read` takes it.
    pub fn read<T, E: Display>(&self, read: impl FnOnce(&str) -> Result<T, E>) -> Checked<T> {
        let raw = self.raw_text()?;
        let Some(name) = raw.strip_prefix('$') else {
            return read(&raw).map_err(|cause| self.mistake(format!("{raw:?}: {cause}")));
        };
        let Setting { key, value, .. } =
            self.file.setting(name).map_err(|cause| self.mistake(cause))?;
        read(value).map_err(|cause| {
            self.blame(BadSetting {
                key: key.clone(),
                value: value.clone(),
                advice: cause.to_string(),
            })
        })
    }

    pub fn text(&self) -> Checked<String> {
        self.read(|text| Ok::<_, String>(text.to_owned()))
    }

    pub fn duration_ns(&self) -> Checked<i64> {
        self.read(|text| text.parse::<Duration>().map(|duration| duration.ns))
    }

    pub fn count(&self, least: u64, most: u64) -> Checked<usize> {
        self.read(|text| {
            let count = text.parse().ok().filter(|count| (least..=most).contains(count));
            count
                .map(|count| count as usize)
                .ok_or(format!("give a whole number from {least} to {most}"))
        })
    }

    pub fn number(&self, allowed: impl std::ops::RangeBounds<f64>, advice: &str) -> Checked<f64> {
        self.read(|text| {
            text.parse()
                .ok()
                .filter(|number: &f64| number.is_finite() && allowed.contains(number))
                .ok_or(advice)
        })
    }

    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Checked<T> {
        self.read(|text| {
            let choice = choices.iter().find(|(name, _)| text.eq_ignore_ascii_case(name));
            choice.map(|it| it.1).ok_or_else(|| {
                format!("it is not known: {}", there_are(choices.iter().map(|it| it.0)))
            })
        })
    }
}

impl<'f> Keys<'f> {
    pub fn get(&self, key: &'static str) -> Option<Entry<'f>> {
        let mut asked = self.asked.borrow_mut();
        if !asked.contains(&key) {
            asked.push(key);
        }
        self.entries.iter().find(|entry| entry.key == key).copied()
    }

    pub fn need(&self, key: &'static str) -> Checked<Entry<'f>> {
        self.get(key).ok_or_else(|| self.entry.mistake(format!("it lacks the key {key}")))
    }

    pub fn or<T>(
        &self,
        key: &'static str,
        default: T,
        read: impl FnOnce(&Entry<'f>) -> Checked<T>,
    ) -> Checked<T> {
        self.get(key).map_or(Ok(default), |entry| read(&entry))
    }

    /// The entries of the table under `key`, if there is one.
    pub fn table(&self, key: &'static str) -> Checked<Vec<Entry<'f>>> {
        self.or(key, Vec::new(), Entry::entries)
    }

    /// Refuses a key that nobody has asked for.
    pub fn finish(&self) -> Checked<()> {
        let asked = self.asked.borrow();
        let unknown = self.entries.iter().find(|entry| !asked.contains(&entry.key));
        unknown.map_or(Ok(()), |entry| {
            Err(entry.mistake(format!(
                "{} has no such key: {}",
                self.entry.key,
                there_are(&*asked)
            )))
        })
    }
}
