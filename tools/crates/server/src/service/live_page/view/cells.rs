//! The parts of tables: headings, numbers, links and pages. A number that is absent is left blank.

use super::super::book::Condition;
use crate::form::Form;
use indicatif::HumanCount;
use maud::{Markup, html};
use tickgate_config::time::SECOND_NS;
use tickgate_core::symbol::Name;
use tickgate_report::page::{Chart, Page, Unit};

/// The first `texts` columns are flush left. A heading may have a unit, after a comma.
pub fn table(texts: usize, headings: &[&str], rows: Markup) -> Markup {
    html! { div.table { table {
        thead { tr { @for (nth, heading) in headings.iter().enumerate() {
            th.text[nth < texts] { @match heading.split_once(", ") {
                Some((heading, unit)) => { (heading) " " small { (unit) } }
                None => (heading),
            } }
        } } }
        tbody { (rows) }
    } } }
}

/// The rows from the one that `link` has in `field`, and the links to the others.
pub fn paged<'r, T>(rows: &'r [T], most: usize, link: &Form, field: &str) -> (&'r [T], Markup) {
    let last_first = rows.len().saturating_sub(1) / most * most;
    let first = link.text(field).parse().unwrap_or(0).min(last_first);
    let end = rows.len().min(first + most);
    let to = |first: usize| link.clone().with(field, first).link();
    let pager = html! { @if rows.len() > most { p.pager {
        span { (count(first + 1)) " to " (count(end)) " of " (count(rows.len())) }
        @if first > 0 { a href=(to(first.saturating_sub(most))) { "Previous" } }
        @if end < rows.len() { a href=(to(end)) { "Next" } }
    } } };
    (&rows[first..end], pager)
}

/// Whatever the report's pages can draw.
pub fn parts(fill: impl FnOnce(&mut Page)) -> Markup {
    let mut page = Page::new("");
    fill(&mut page);
    page.parts()
}

pub fn charts(charts: impl IntoIterator<Item = Chart>) -> Markup {
    parts(|page| page.charts(charts))
}

pub fn link_to(field: &str, name: &Name) -> String {
    Form(vec![(field.to_owned(), name.to_string())]).link()
}

pub fn symbol_link(symbol: &Name) -> Markup {
    html! { @if *symbol == Name::EMPTY {
        "(no symbol)"
    } @else {
        a href=(link_to("symbol", symbol)) { bdi { (symbol.as_str()) } }
    } }
}

pub fn account_link(account: &Name) -> Markup {
    html! { a href=(link_to("account", account)) { bdi { (account_name(account)) } } }
}

pub fn account_name(account: &Name) -> &str {
    if *account == Name::EMPTY { "(no account)" } else { account.as_str() }
}

pub fn row_class(condition: Condition) -> &'static str {
    match condition {
        Condition::Unpriced => "unpriced",
        Condition::Stale => "stale",
        Condition::Sound => "",
        Condition::Expired => "expired",
    }
}

/// Such as `2 unpriced, 1 stale`.
pub fn troubles(unpriced: u32, stale: u32) -> String {
    let counts = [(unpriced, "unpriced"), (stale, "stale")].into_iter().filter(|it| it.0 > 0);
    Vec::from_iter(counts.map(|(number, word)| format!("{} {word}", count(number)))).join(", ")
}

pub fn count(count: impl TryInto<u64>) -> String {
    HumanCount(count.try_into().unwrap_or(u64::MAX)).to_string()
}

/// With its thousands set apart. What rounds to zero has no sign.
pub fn fixed(value: f64, decimals: usize) -> String {
    if value.is_nan() {
        return String::new();
    }
    if value.abs() >= 1e15 {
        return format!("{value:.3e}");
    }
    let digits = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let is_negative = value < 0.0 && digits.bytes().any(|digit| digit > b'0');
    let whole: u64 = whole.parse().expect("it has at most 16 digits");
    format!("{}{}{fraction}", if is_negative { "-" } else { "" }, count(whole))
}

/// The decimals that show `price` to a cent, or to four digits.
pub fn decimals_of(price: f64) -> usize {
    if price > 0.0 { (3.0 - price.log10().floor()).clamp(2.0, 10.0) as usize } else { 2 }
}

pub fn price(price: f64) -> String {
    fixed(price, decimals_of(price))
}

pub fn percent(share: f64, decimals: usize) -> String {
    if share.is_finite() { format!("{}%", fixed(100.0 * share, decimals)) } else { String::new() }
}

pub fn rate(per_second: f64) -> String {
    if per_second.is_finite() { Unit::Count.show(per_second) } else { String::new() }
}

/// In its largest whole unit, so that it does not flicker.
pub fn age(time_ns: i64, now_ns: i64) -> String {
    match now_ns.saturating_sub(time_ns) / SECOND_NS {
        ..3 => "now".to_owned(),
        seconds @ 3..120 => format!("{seconds} s ago"),
        seconds @ 120..7200 => format!("{} min ago", seconds / 60),
        seconds @ 7200..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_absent_ones_blank() {
        for (value, decimals, shown) in [
            (-1_234_567.891, 2, "-1,234,567.89"),
            (999.6, 0, "1,000"),
            (-0.004, 2, "0.00"),
            (f64::NAN, 2, ""),
            (f64::NEG_INFINITY, 2, "-inf"),
            (3e300, 0, "3.000e300"),
        ] {
            assert_eq!(fixed(value, decimals), shown);
        }
    }

    #[test]
    fn any_link_gives_a_page_with_rows() {
        let rows: Vec<usize> = (0..25).collect();
        for (from, shown) in [("", 0..10), ("10", 10..20), ("99999", 20..25), ("-1", 0..10)] {
            let link = Form::default().with("from", from);
            assert_eq!(paged(&rows, 10, &link, "from").0, Vec::from_iter(shown));
        }
        assert!(paged(&[0; 0], 10, &Form::default().with("from", 5), "from").0.is_empty());
    }
}
