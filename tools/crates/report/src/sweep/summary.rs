//! A sweep's figures as medians over its repeats, and as tables for each matrix.

use super::doubts::{Doubts, is_disturbed, is_mostly_unpriced};
use super::index::{Index, Row};
use super::matrix::{Case, Matrix, describe};
use super::plan::{Load, Plan, Run, THESIS_PACE};
use super::published::{self, Figures, Machine};
use crate::page::Unit;
use tickgate_data::output::aligned;

pub struct Summary<'a> {
    pub plan: &'a Plan,
    pub index: &'a Index<'a>,
    pub doubts: Doubts<'a>,
}

/// The repeats of one case at one load that have been made.
pub struct Repeats<'a> {
    pub case: &'a Case,
    load: Load,
    pub rows: Vec<&'a Row>,
}

/// A matrix's runs at one load. A top rate and the rate that a pace allows mean different things.
pub struct Table<'a> {
    pub load: Load,
    pub header: Vec<&'static str>,
    pub rows: Vec<(Vec<String>, Repeats<'a>)>,
    pub has_thesis: bool,
}

/// A matrix's case with the highest top rate.
pub struct Fastest {
    pub settings: String,
    pub layout: String,
    pub rate: String,
    /// Why another case may be as fast.
    pub doubt: Option<&'static str>,
}

impl Repeats<'_> {
    /// Of the verified ones, which alone have figures.
    fn median(&self, figure: impl Fn(&Row) -> Option<f64>) -> Option<f64> {
        let values = self.sorted(figure);
        Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
    }

    pub fn rate(&self) -> Option<f64> {
        self.median(|row| row.throughput)
    }

    pub fn median_ns(&self, latency: fn(&Row) -> Option<u64>) -> Option<f64> {
        self.median(|row| latency(row).map(|ns| ns as f64))
    }

    fn sorted(&self, figure: impl Fn(&Row) -> Option<f64>) -> Vec<f64> {
        let mut values: Vec<f64> = self.rows.iter().filter_map(|row| figure(row)).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    fn spread(&self) -> Option<f64> {
        let [least, .., greatest] = self.sorted(|row| row.throughput)[..] else { return None };
        Some((greatest - least) / self.rate()?)
    }

    fn is_mostly_unpriced(&self) -> bool {
        self.rows.iter().any(|row| is_mostly_unpriced(self.case, row))
    }

    fn is_disturbed(&self) -> bool {
        self.rows.iter().copied().any(is_disturbed)
    }

    /// The thesis's, at the loads that it has.
    fn published(&self, machine: Machine) -> Option<&'static Figures> {
        let is_its_load = [Load::FullSpeed, THESIS_PACE].contains(&self.load);
        published::figures(self.case, machine).filter(|_| is_its_load)
    }
}

impl<'a> Summary<'a> {
    pub fn new(plan: &'a Plan, index: &'a Index<'a>) -> Self {
        Self { plan, index, doubts: Doubts::new(plan, index) }
    }

    pub fn repeats(&self, matrix: &Matrix, case: &'a Case, load: Load) -> Repeats<'a> {
        let made = |repeat| self.index.get(Run { matrix, case, load, repeat });
        Repeats { case, load, rows: (1..=self.plan.repeats).filter_map(made).collect() }
    }

    /// Those that have rows.
    pub fn tables(&self, matrix: &'a Matrix) -> impl Iterator<Item = Table<'a>> {
        self.plan.loads.iter().filter_map(|&load| self.table(matrix, load))
    }

    /// A column that no row has a value for is left out.
    fn table(&self, matrix: &'a Matrix, load: Load) -> Option<Table<'a>> {
        let all = matrix.cases.iter().map(|case| self.repeats(matrix, case, load));
        let made: Vec<_> = all.filter(|it| !it.rows.is_empty()).collect();
        let cells: Vec<_> = made.iter().map(|repeats| self.cells(matrix, repeats)).collect();
        let is_used = |at: &usize| cells.iter().any(|row| row[*at].1.is_some());
        let used: Vec<_> = (0..cells.first()?.len()).filter(is_used).collect();
        let header: Vec<_> = used.iter().map(|&at| cells[0][at].0).collect();
        let texts = cells
            .iter()
            .map(|row| used.iter().map(|&at| row[at].1.clone().unwrap_or_default()).collect());
        let has_thesis = header.iter().any(|name| name.starts_with("Thesis"));
        Some(Table { load, header, rows: texts.zip(made).collect(), has_thesis })
    }

    /// Each with its column's name. At full speed latency is only queueing, and is left out.
    fn cells(&self, matrix: &Matrix, repeats: &Repeats<'_>) -> Vec<(&'static str, Option<String>)> {
        let percent = |share: Option<f64>| share.map(|share| format!("{:.0}%", share * 100.0));
        let count = |rate: Option<f64>| rate.map(|rate| Unit::Count.show(rate));
        let nanos = |ns: Option<f64>| ns.map(|ns| Unit::Nanos.show(ns));
        let [xeon, i7] = [Machine::Xeon, Machine::I7].map(|machine| repeats.published(machine));
        let mut cells = vec![("Settings", Some(label(matrix, repeats.case)))];
        cells.extend(match repeats.load {
            Load::FullSpeed => vec![
                ("Top results/s", count(repeats.rate())),
                ("Spread", percent(repeats.spread())),
                ("Thesis's Xeon", count(xeon.map(|it| it.tuples_per_second))),
                ("Thesis's i7", count(i7.map(|it| it.tuples_per_second))),
            ],
            _ => vec![
                ("Fed tuples/s", count(repeats.median(|row| row.pace))),
                ("Done tuples/s", count(repeats.median(Row::tuples_per_second))),
                ("p50", nanos(repeats.median_ns(|row| row.p50_ns))),
                ("p99", nanos(repeats.median_ns(|row| row.p99_ns))),
                ("Max", nanos(repeats.median_ns(|row| row.max_ns))),
                ("Thesis's Xeon p50", nanos(xeon.map(|it| it.p50_us * 1e3))),
                ("Thesis's i7 p50", nanos(i7.map(|it| it.p50_us * 1e3))),
            ],
        });
        let verified = repeats.rows.iter().filter(|row| row.verified).count();
        let doubts = [
            ("unpriced", repeats.is_mostly_unpriced()),
            ("busy", repeats.is_disturbed()),
            ("unsteady", self.doubts.is_unsteady(repeats.case)),
        ];
        let doubts: Vec<_> = doubts.iter().filter(|it| it.1).map(|it| it.0).collect();
        cells.extend([
            ("Verified", Some(format!("{verified} of {}", self.plan.repeats))),
            ("Priced", percent(repeats.median(Row::priced_share))),
            ("Doubts", Some(doubts.join(", ")).filter(|it| !it.is_empty())),
        ]);
        cells
    }

    /// None unless it has two cases to compare.
    pub fn fastest(&self, matrix: &'a Matrix) -> Option<Fastest> {
        let all = matrix.cases.iter().map(|case| self.repeats(matrix, case, Load::FullSpeed));
        let mut ranked: Vec<_> = all.filter_map(|it| Some((it.rate()?, it))).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let [(rate, best), _, ..] = &ranked[..] else { return None };
        let slowest = best.sorted(|row| row.throughput)[0];
        let mut others = ranked[1..].iter().flat_map(|it| &it.1.rows);
        let doubt = if best.is_mostly_unpriced() {
            Some("most of its results have no price")
        } else if ranked.iter().any(|it| it.1.is_disturbed()) {
            Some("the machine was busy")
        } else if others.any(|row| row.throughput >= Some(slowest)) {
            Some("another's repeats overlap")
        } else {
            (ranked.len() < matrix.cases.len()).then_some("some cases have no rate")
        };
        Some(Fastest {
            settings: label(matrix, best.case),
            layout: best.rows.iter().find(|row| row.verified)?.layout.clone(),
            rate: Unit::Count.show(*rate),
            doubt,
        })
    }

    pub fn text(&self) -> String {
        let mut parts = Vec::new();
        for matrix in &self.plan.matrices {
            for Table { load, header, rows, .. } in self.tables(matrix) {
                let table = aligned(&header, &Vec::from_iter(rows.into_iter().map(|it| it.0)), 1);
                let shared = shared_settings(matrix);
                parts.push(format!("\n{} [{shared}] at {load}\n{table}", matrix.name));
            }
            parts.extend(self.fastest(matrix).map(|Fastest { settings, layout, rate, doubt }| {
                let doubt = doubt.map(|it| format!(", but {it}")).unwrap_or_default();
                format!("\nFastest: {settings} ({layout}), with {rate} results a second{doubt}\n")
            }));
        }
        parts.concat()
    }
}

/// The settings that all of a matrix's cases have.
pub fn shared_settings(matrix: &Matrix) -> String {
    describe(matrix.cases[0].settings.iter().filter(|setting| !matrix.varies(&setting.flag)))
}

/// The settings that tell `case` from the others, if there are any.
fn label(matrix: &Matrix, case: &Case) -> String {
    let is_alone = matrix.cases.len() == 1;
    describe(case.settings.iter().filter(|setting| is_alone || matrix.varies(&setting.flag)))
}

/// A verified run in a few words.
pub fn brief(row: &Row) -> String {
    let rate = |rate: Option<f64>| Unit::Count.show(rate.unwrap_or(f64::NAN));
    match row.pace.and(row.p50_ns) {
        Some(ns) => format!("p50 {}, fed {} a second", Unit::Nanos.show(ns as _), rate(row.pace)),
        None => format!("{} a second", rate(row.throughput)),
    }
}
