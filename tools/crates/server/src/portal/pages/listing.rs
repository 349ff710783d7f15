//! A long table, a few rows at a time, with a box that narrows it.

use crate::form::Form;
use maud::{Markup, html};

const PAGE_ROWS: usize = 8;

pub struct Listing<'a> {
    /// What a row is: `symbol` or `date`.
    pub noun: &'static str,
    pub header: &'a [&'a str],
    pub form: &'a Form,
}

impl Listing<'_> {
    /// `cells` is asked only for the rows that are shown.
    pub fn draw<T>(
        &self,
        rows: impl Iterator<Item = (String, T)>,
        cells: impl Fn(&str, &T) -> Markup,
    ) -> Markup {
        let Self { noun, header, form } = *self;
        let (find_field, page_field) = (format!("find-{noun}"), format!("{noun}-page"));
        let wanted = form.text(&find_field).to_uppercase();
        let mut rows: Vec<_> = rows.filter(|it| it.0.to_uppercase().contains(&wanted)).collect();
        // Or a short symbol would be lost among those that contain it.
        rows.sort_by_cached_key(|it| !it.0.to_uppercase().starts_with(&wanted));
        let pages = rows.len().div_ceil(PAGE_ROWS).max(1);
        let page = form.text(&page_field).parse().unwrap_or(1).clamp(1, pages);
        let shown = (page - 1) * PAGE_ROWS..rows.len().min(page * PAGE_ROWS);
        let back = self.address();
        // One that leads nowhere stays, or the focus would go with it.
        let turn = |text: &str, to: usize| {
            html! {
                button formmethod="get" formaction=(back) formnovalidate name=(page_field)
                    value=(to.clamp(1, pages)) aria-disabled=(!(1..=pages).contains(&to)) { (text) }
            }
        };
        html! {
            section id={ (noun) "s" } {
                // A button's value comes later, and so takes this one's place.
                input type="hidden" name=(page_field) value=[(page > 1).then_some(page)];
                div.find {
                    input type="search" name=(find_field) value=(form.text(&find_field))
                        aria-label={ "Find a " (noun) } placeholder={ "Find a " (noun) };
                    (turn("Find", 1))
                }
                div.table { table {
                    tr { @for (nth, name) in header.iter().enumerate() { th.number[nth > 0] { (name) } } }
                    @for (name, row) in &rows[shown.clone()] { tr { (cells(name, row)) } }
                } }
                nav.pager aria-label={ "Pages of " (noun) "s" } {
                    @if rows.is_empty() {
                        span { "There is no such " (noun) "." }
                    } @else {
                        span { (shown.start + 1) " to " (shown.end) " of " (rows.len()) }
                    }
                    (turn("Previous", page - 1))
                    (turn("Next", page + 1))
                }
            }
        }
    }

    /// A row's first cell, which sends the form back with `text` in the field `name`.
    pub fn choice(&self, name: &str, text: &str, is_chosen: bool) -> Markup {
        html! {
            td {
                button.choice formmethod="get" formaction=(self.address()) formnovalidate
                    name=(name) value=(text) aria-pressed=(is_chosen) { (text) }
            }
        }
    }

    fn address(&self) -> String {
        format!("/#{}s", self.noun)
    }
}
