//! What the page keeps of one output, in bounded memory, and its part of the page.

use super::advice::Advice;
use super::traces::{Canvas, Latest, Traces};
use crate::outputs::{Field, Plot};
use crate::{Output, Query, Sort};
use indicatif::HumanCount;
use std::collections::BTreeMap;
use tickgate_core::query::{Row, Schedule};
use tickgate_core::symbol::Name;
use tickgate_data::output::Cell;
use tickgate_report::page::{Busiest, Page, Tone};

const MAX_SYMBOLS: usize = 12;
const MAX_ROWS: usize = 1000;
const ROWS_UNDER_CHARTS: usize = 20;
const CHARTS_BY_DEFAULT: usize = 4;

pub struct Plots {
    canvas: Canvas,
    rows: u64,
    first_rows: Vec<Vec<String>>,
    symbols: Busiest<Symbol>,
    /// For each chart with a forecast, what came before an output that has only the last row.
    lead_ins: BTreeMap<(Name, usize), Latest>,
}

struct Symbol {
    name: Name,
    rows: u64,
    /// For each chart.
    traces: Vec<Traces>,
}

impl Plots {
    /// An output that names no charts gets one for each of its first numbers.
    pub fn new(query: &Query, output: &Output) -> Self {
        let mut output = output.clone();
        if output.charts.is_empty() {
            let numbers = (0..output.columns.len())
                .filter(|at| matches!(output.columns[*at].1, Field::Value(_, Sort::Number)));
            let plots = numbers.map(|place| Plot { lines: vec![place], ..Plot::default() });
            output.charts = plots.take(CHARTS_BY_DEFAULT).collect();
        }
        let (first_rows, symbols, lead_ins) = Default::default();
        Self { canvas: Canvas::new(query, output), rows: 0, first_rows, symbols, lead_ins }
    }

    pub(super) fn output(&self) -> &Output {
        &self.canvas.output
    }

    fn forecasts(output: &Output) -> impl Iterator<Item = (usize, &Plot)> {
        output.charts.iter().enumerate().filter(|(_, plot)| plot.forecast.is_some())
    }

    /// One more output, for [`Self::add_lead_in`], if a forecast would else be drawn with no past.
    /// It has this one's columns, but only those that are drawn before a forecast mean anything.
    pub(crate) fn lead_in(&self, query: &Query) -> Option<Output> {
        let (output, node) = (self.output(), &query.nodes[self.output().node]);
        let input = node.input.filter(|_| node.schedule == Schedule::End)?;
        let places = Self::forecasts(output).flat_map(|(_, plot)| plot.members());
        let drawn: Vec<_> = places.map(|place| output.registers[self.canvas.slot(place)]).collect();
        let is_known = |it| query.nodes[input].columns.iter().any(|own| own.value.register == it);
        let stand_in = *drawn.first().filter(|_| drawn.iter().copied().all(is_known))?;
        let registers = output.registers.iter().map(|&it| if is_known(it) { it } else { stand_in });
        Some(Output { node: input, registers: registers.collect(), ..output.clone() })
    }

    pub(crate) fn add_lead_in(&mut self, row: &Row, symbol: &Name) {
        for (nth, plot) in Self::forecasts(&self.canvas.output) {
            let values = plot.members().map(|place| row.values[self.canvas.slot(place)]);
            self.lead_ins.entry((*symbol, nth)).or_default().add(row.time_ns, values);
        }
    }

    pub fn add(&mut self, row: &Row, name: &Name) {
        let canvas @ Canvas { output, .. } = &self.canvas;
        self.rows += 1;
        if self.first_rows.len() < MAX_ROWS {
            let cells = |scratch| output.cells(row, name, scratch).map(|it| shown(canvas, it));
            self.first_rows.push(cells(&mut String::new()).collect());
        }
        let blank = || Symbol {
            name: *name,
            rows: 0,
            traces: output.charts.iter().map(Canvas::blank).collect(),
        };
        if let Some(symbol) = self.symbols.count(name, blank) {
            symbol.rows += 1;
            for (plot, traces) in output.charts.iter().zip(&mut symbol.traces) {
                canvas.add(plot, traces, row);
            }
        }
    }

    pub(super) fn add_to(&self, page: &mut Page, advice: &Advice) {
        let Canvas { output, stamps, .. } = &self.canvas;
        let plural = if self.rows == 1 { "" } else { "s" };
        page.section(format!("{}: {} row{plural}", output.name, HumanCount(self.rows)));
        let lack = if self.rows == 0 {
            Some(advice.for_no_rows())
        } else if output.charts.is_empty() {
            Some("It has no column of numbers: give it `charts` in the query's file.".to_owned())
        } else {
            let is_thin = self.symbols.most_rows() == 1 && Self::forecasts(output).count() == 0;
            is_thin.then(|| format!("Each symbol has only one row. {}", advice.for_one_row()))
        };
        match &lack {
            Some(lack) => page.banner(Tone::Neutral, "No chart", lack),
            None => {
                self.symbols.show(page, MAX_SYMBOLS, &[], |page, it| self.draw(page, it, advice))
            }
        }
        if self.rows == 0 {
            return;
        }
        let is_table_first = lack.is_some() || self.symbols.most_rows() == 1;
        let most = if is_table_first { MAX_ROWS } else { ROWS_UNDER_CHARTS };
        page.subsection(if self.rows > most as u64 { "The first rows" } else { "All rows" });
        let time = stamps.heading();
        let header = output.columns.iter().map(|(name, field)| match field {
            Field::Time => time.as_str(),
            _ => name,
        });
        let key = output.columns.iter().position(|it| it.1 == Field::Symbol).unwrap_or(0);
        page.table_by(key, &Vec::from_iter(header), self.first_rows.iter().take(most));
        stamps.meaning().into_iter().for_each(|meaning| page.paragraph(meaning));
    }

    fn draw(&self, page: &mut Page, symbol: &Symbol, advice: &Advice) {
        let (mut charts, mut empty) = (Vec::new(), Vec::new());
        for (nth, (plot, traces)) in self.output().charts.iter().zip(&symbol.traces).enumerate() {
            if symbol.rows == 1 && plot.forecast.is_none() && plot.points.is_empty() {
                continue;
            }
            match self.canvas.chart(plot, traces, self.lead_ins.get(&(symbol.name, nth))) {
                Some(chart) => charts.push(chart),
                None => empty.push(match plot.forecast {
                    Some([place, ..]) => self.output().columns[place].0.clone(),
                    None => self.canvas.title(plot),
                }),
            }
        }
        if !empty.is_empty() {
            let (columns, advice) = (empty.join(", "), advice.for_no_values());
            page.paragraph(format!("No chart of {columns}, which no row has. {advice}"));
        } else if charts.is_empty() {
            page.paragraph(format!("No chart of only one row. {}", advice.for_one_row()));
        }
        page.charts(charts);
    }
}

fn shown(canvas: &Canvas, cell: Cell) -> String {
    match cell {
        Cell::Absent => String::new(),
        Cell::Time(ns) => canvas.stamps.cell(ns),
        Cell::Text(text) | Cell::Verbatim(text) => text.to_owned(),
        Cell::Integer(integer) => integer.to_string(),
        Cell::Number(number) => format!("{number:.7e}").parse().unwrap_or(number).to_string(),
    }
}
