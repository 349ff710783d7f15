//! A matrix of `run` flags, checked by `run`'s own parser and spelled out case by case.

use super::file::{Flags, SweepFile, one_or_more};
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use toml::Value;

/// The flags that count workers.
pub const WORKER_FLAGS: [&str; 2] = ["pricers", "window-workers"];
const THESIS_CALL: &str = "thesis-call";
/// The top of a ladder on a small machine, where it shows workers that share cores.
const LADDER_TOP_MIN: usize = 4;

/// A flag without its dashes, and its value. A switch is `true` or `false`.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub flag: String,
    pub value: String,
}

impl Setting {
    /// How a command line says it, if at all.
    pub fn word(&self) -> Option<String> {
        match self.value.as_str() {
            "false" => None,
            "true" => Some(format!("--{}", self.flag)),
            value => Some(format!("--{}={value}", self.flag)),
        }
    }
}

/// Settings as `flag=value` words. No spreadsheet takes them for a formula, as it would `--flag`.
pub fn describe<'a>(settings: impl IntoIterator<Item = &'a Setting>) -> String {
    let words = settings.into_iter().map(|Setting { flag, value }| format!("{flag}={value}"));
    words.collect::<Vec<_>>().join(" ")
}

/// What a case prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asked {
    Requests,
    Contracts,
    ThesisCall,
}

/// One combination of a matrix's values.
#[derive(Debug)]
pub struct Case {
    pub settings: Vec<Setting>,
    pub asked: Asked,
    /// Its flags' values, with its preset spelled out. Cases that share them run alike.
    pub in_effect: BTreeMap<String, String>,
}

impl Case {
    pub fn value(&self, flag: &str) -> Option<&str> {
        let setting = self.settings.iter().find(|setting| setting.flag == flag)?;
        Some(&setting.value)
    }

    /// Some of the thesis's experiments measure the window alone.
    pub fn has_pricers(&self) -> bool {
        self.in_effect.get("pricers").is_none_or(|count| count != "0")
    }

    /// Its values of `flags`, in words.
    pub fn label(&self, flags: &[&str]) -> String {
        describe(self.settings.iter().filter(|setting| flags.contains(&setting.flag.as_str())))
    }

    /// Its flags, but for the files.
    pub fn words(&self) -> impl Iterator<Item = String> {
        self.settings.iter().filter(|it| it.flag != THESIS_CALL).filter_map(Setting::word)
    }
}

#[derive(Debug)]
pub struct Matrix {
    pub name: String,
    /// The flags that are given more than one value.
    pub axes: Vec<String>,
    pub cases: Vec<Case>,
}

impl Matrix {
    /// Whether the cases differ in `flag`, which may follow from another.
    pub fn varies(&self, flag: &str) -> bool {
        self.cases.iter().any(|case| case.value(flag) != self.cases[0].value(flag))
    }
}

/// The values that one flag takes in turn.
pub type Axis = Vec<Setting>;

/// The parser of `run`'s command line, which alone knows what a matrix may say.
pub trait RunParser {
    /// None if `run` has no such flag.
    fn kind(&self, flag: &str) -> Option<FlagKind>;

    /// Checks flags that name no market and no output, and gives those that their preset stands for.
    fn parse(&mut self, words: Vec<String>) -> Result<Vec<&'static str>>;
}

pub enum FlagKind {
    Switch,
    Value,
    /// It names or selects from an input.
    Input,
    /// It says how to read an input.
    Reading,
    Output,
}

/// Makes matrices from a file's tables.
pub struct Expander<'a> {
    pub file: &'a SweepFile,
    pub run: &'a mut dyn RunParser,
    pub cores: usize,
    pub has_requests: bool,
    pub has_contracts: bool,
}

impl Expander<'_> {
    /// A table's flags in the order written, with each value checked by itself.
    pub fn axes(&mut self, flags: &Flags, max_values: usize) -> Result<Vec<Axis>> {
        let mut flags: Vec<_> = flags.iter().collect();
        flags.sort_by_key(|(flag, _)| flag.span().start);
        let axis = |(flag, values): (&toml::Spanned<String>, _)| {
            self.axis(flag.get_ref(), values, max_values).map_err(|cause| {
                let name = flag.get_ref().escape_debug();
                self.file.mistake(flag.span(), format_args!("{name}: {cause}"))
            })
        };
        flags.into_iter().map(axis).collect()
    }

    fn axis(&mut self, flag: &str, values: &Value, max_values: usize) -> Result<Axis> {
        let takes_value = self.takes_value(flag)?;
        let setting = |value| Setting { flag: flag.to_owned(), value };
        match values.as_str() {
            Some("ladder") if WORKER_FLAGS.contains(&flag) => {
                return Ok(ladder(self.cores).map(|count| setting(count.to_string())).collect());
            }
            Some("rest") if flag == "pricers" => return Ok(vec![setting("rest".to_owned())]),
            _ => {}
        }
        let values = one_or_more(values)?;
        ensure!(values.len() <= max_values, "a sweep may have at most {max_values} runs");
        let (mut axis, mut seen) = (Vec::new(), BTreeSet::new());
        for value in values {
            let setting = setting(match (value, takes_value) {
                (Value::Boolean(on), false) => on.to_string(),
                (_, false) => bail!("write true or false, without quotes"),
                (Value::String(text), _) if text.parse::<bool>().is_err() => text.clone(),
                (Value::Integer(number), _) => number.to_string(),
                (Value::Float(number), _) => number.to_string(),
                _ => bail!("give a value as `run --{flag}` takes it, or a list of such values"),
            });
            self.run.parse(Vec::from_iter(setting.word()))?;
            ensure!(seen.insert(setting.value.clone()), "{} is listed twice", setting.value);
            axis.push(setting);
        }
        Ok(axis)
    }

    /// Whether `flag` is more than a switch, if a matrix may have it at all.
    fn takes_value(&self, flag: &str) -> Result<bool> {
        let Some(kind) = self.run.kind(flag) else {
            let respelled = flag.trim_start_matches('-').replace('_', "-").to_lowercase();
            ensure!(self.run.kind(&respelled).is_none(), "write it as {respelled}");
            bail!("`run` has no such flag; see `tickgate run --help`");
        };
        ensure!(flag != "pace", "give `paces` at the top of the file");
        match kind {
            FlagKind::Output => bail!("a sweep writes its own files"),
            FlagKind::Reading => {
                bail!("convert the inputs with `tickgate generate --{flag}` first")
            }
            FlagKind::Input if flag != THESIS_CALL => bail!("only [inputs] can name files"),
            FlagKind::Input | FlagKind::Switch => Ok(false),
            FlagKind::Value => Ok(true),
        }
    }

    /// Every combination of `axes`, the last changing fastest. `span` is the matrix's place.
    pub fn cases(&mut self, axes: &[Axis], span: Range<usize>) -> Result<Vec<Case>> {
        let combinations = axes.iter().fold(vec![Vec::new()], |heads, axis| {
            let extended = |head: Vec<Setting>| {
                axis.iter().map(move |last| [&head[..], std::slice::from_ref(last)].concat())
            };
            heads.into_iter().flat_map(extended).collect()
        });
        let case = |settings: Vec<Setting>| {
            let described = describe(&settings);
            self.case(settings).map_err(|cause| {
                self.file.mistake(span.clone(), format_args!("with {described}: {cause}"))
            })
        };
        combinations.into_iter().map(case).collect()
    }

    fn case(&mut self, settings: Vec<Setting>) -> Result<Case> {
        let mut case = Case { settings, asked: Asked::Requests, in_effect: BTreeMap::new() };
        if let Some(place) = case.settings.iter().position(|setting| setting.value == "rest") {
            let taken = case.value("window-workers").context("\"rest\" needs window-workers")?;
            let rest = self.cores.saturating_sub(taken.parse()?).max(1);
            case.settings[place].value = rest.to_string();
        }
        let preset = self.run.parse(case.words().collect())?;
        for words in preset.chunk_by(|_, next| !next.starts_with("--")) {
            let (flag, value) = (words[0].trim_start_matches('-'), words.get(1).unwrap_or(&"true"));
            case.in_effect.insert(flag.to_owned(), (*value).to_owned());
        }
        let own = case.settings.iter().filter(|it| it.word().is_some());
        case.in_effect.extend(own.map(|it| (it.flag.clone(), it.value.clone())));
        case.in_effect.retain(|flag, _| !["preset", THESIS_CALL].contains(&flag.as_str()));
        let wants_book = preset.contains(&"--thesis-call");
        case.asked = match case.value(THESIS_CALL) {
            Some("true") => Asked::ThesisCall,
            _ if self.has_contracts && (wants_book || !self.has_requests) => Asked::Contracts,
            None if wants_book => Asked::ThesisCall,
            _ => Asked::Requests,
        };
        if case.asked == Asked::Requests {
            self.run.parse(case.words().chain(["--requests=requests.tg".to_owned()]).collect())?;
        }
        Ok(case)
    }
}

/// The powers of two below the number of cores, and then that number.
fn ladder(cores: usize) -> impl Iterator<Item = usize> {
    let top = cores.max(LADDER_TOP_MIN);
    (0..).map(|power| 1 << power).take_while(move |&count| count < top).chain([top])
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Lenient;

    impl RunParser for Lenient {
        fn kind(&self, _: &str) -> Option<FlagKind> {
            Some(FlagKind::Value)
        }

        fn parse(&mut self, _: Vec<String>) -> Result<Vec<&'static str>> {
            Ok(Vec::new())
        }
    }

    #[test]
    fn worker_counts_follow_the_machine() {
        let file = SweepFile { path: "s.toml".into(), text: String::new() };
        let flags = toml::from_str("window-workers = 'ladder'\npricers = 'rest'").unwrap();
        for (cores, wanted) in [
            (2, &[(1, 1), (2, 1), (4, 1)][..]),
            (8, &[(1, 7), (2, 6), (4, 4), (8, 1)]),
            (28, &[(1, 27), (2, 26), (4, 24), (8, 20), (16, 12), (28, 1)]),
        ] {
            let (file, run) = (&file, &mut Lenient);
            let mut expander =
                Expander { file, run, cores, has_requests: false, has_contracts: false };
            let axes = expander.axes(&flags, 100).unwrap();
            let cases = expander.cases(&axes, 0..0).unwrap();
            let got: Vec<_> = cases.iter().map(|case| describe(&case.settings)).collect();
            let wanted = wanted.iter().map(|(m, n)| format!("window-workers={m} pricers={n}"));
            assert_eq!(got, wanted.collect::<Vec<_>>());
        }
    }
}
