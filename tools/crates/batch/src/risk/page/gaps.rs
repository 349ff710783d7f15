//! The top of the page: whatever the sums leave out, or should not be trusted for.

use super::account;
use crate::risk::Job;
use crate::risk::book::describe;
use crate::risk::gaps::{LEFT_OUT, STALE, cause, is_stale, is_unpriced, is_warming};
use crate::risk::ledger::Ledger;
use tickgate_config::notice::Notice;
use tickgate_config::words::counted;
use tickgate_data::input::Unvalued;
use tickgate_report::page::{Page, Tone};

/// A longer list goes on under a fold, up to a limit.
const OPEN_ROWS: usize = 12;
const MAX_ROWS: usize = 2000;

pub fn show(job: &Job, ledger: &Ledger, page: &mut Page) {
    let positions = &ledger.book.positions;
    let all = || positions.held.iter().zip(ledger.positions()).zip(&ledger.gaps.records);
    let mut unpriced = Vec::from_iter(positions.unvalued.iter().map(|row| {
        let cause = row.message.strip_prefix(&format!("{}, line {}", positions.name, row.line));
        let cause = cause.map_or(&*row.message, |it| it.trim_start_matches([',', ':', ' ']));
        (row.line, [account(&row.account), "not read", cause].map(str::to_owned))
    }));
    let (mut stale, mut warming) = (Vec::new(), Vec::new());
    for ((held, position), record) in all().filter(|_| ledger.marks > 0) {
        let row = |why: &str| {
            let what = format!("{} × {}", describe(held), held.quantity);
            (held.line, [account(&held.account).to_owned(), what, why.to_owned()])
        };
        if is_unpriced(position) {
            unpriced.push(row(cause(record.cause, position, job)));
        } else if is_stale(position) {
            stale.push(row(&format!(
                "stale at {} of {}",
                record.stale_marks,
                counted(ledger.marks, "mark")
            )));
        } else if is_warming(position) {
            warming.push(row("warming"));
        }
    }
    let count = counted(positions.held.len() + positions.unvalued.len(), "position");
    if !unpriced.is_empty() {
        let headline = format!("{} of {count} unpriced", unpriced.len());
        page.banner(Tone::Bad, headline, "Every figure below leaves these out.");
        list(unpriced, page);
    } else if stale.is_empty() && warming.is_empty() && ledger.marks > 0 {
        page.banner(
            Tone::Good,
            "All priced",
            format_args!("The last mark has a price for its {count}."),
        );
    }
    let has_stale = !stale.is_empty();
    if has_stale {
        let headline = format!("{} of {count} stale", stale.len());
        page.banner(Tone::Bad, headline, "These count at prices from old trades or quotes.");
        list(stale, page);
    }
    if !warming.is_empty() {
        let headline = format!("{} of {count} warming", warming.len());
        page.banner(
            Tone::Doubtful,
            headline,
            "Their volatilities have little data to go on. --warmup gives more.",
        );
        list(warming, page);
    }
    // The lists above say all that these warnings do.
    page.omit_notices(move |Notice { text, .. }| {
        text.contains(LEFT_OUT)
            || text.ends_with(Unvalued::FATE)
            || (has_stale && text.starts_with(STALE))
    });
    page.notices_here();
}

fn list(mut rows: Vec<(u64, [String; 3])>, page: &mut Page) {
    rows.sort_by_key(|(line, _)| *line);
    let table = |page: &mut Page, rows: &[(u64, [String; 3])]| {
        let cells =
            rows.iter().map(|(line, cells)| [line.to_string()].into_iter().chain(cells.clone()));
        page.table_by(2, &["Line", "Account", "Position", "Why"], cells);
    };
    let (open, rest) = rows.split_at(rows.len().min(OPEN_ROWS));
    table(page, open);
    if !rest.is_empty() {
        let shown = &rest[..rest.len().min(MAX_ROWS)];
        let summary = match shown.len() == rest.len() {
            true => format!("The other {}", rest.len()),
            false => format!("The next {} of the other {}", shown.len(), rest.len()),
        };
        page.folded(summary, false, |page| table(page, shown));
    }
}
