//! The form while it is being filled in: what a click does to it, and its address.

use super::order::{field, symbols_in};
use crate::form::Form;
use tickgate_query::{BUILT_IN, Setting};

/// A symbol to add, or to take out.
pub const PICK_SYMBOL: &str = "pick-symbol";
/// A date to choose. A second one chooses the span between them.
pub const PICK_DATE: &str = "pick-date";
/// Asks the page to say why the form was not taken.
pub const REFUSED: &str = "refused";
/// The fields that only say what the page shows.
pub const VIEW: [&str; 5] = ["find-symbol", "symbol-page", "find-date", "date-page", REFUSED];

/// The form after the click that it carries, if any.
pub fn clicked(form: &Form) -> Option<Form> {
    let rest = form.clone().with(PICK_SYMBOL, "").with(PICK_DATE, "");
    if let Some(symbol) = form.get(PICK_SYMBOL) {
        let toggled = Vec::from_iter(&symbols_in(form) ^ &[symbol].into());
        return Some(rest.with("symbols", toggled.join(",")).with("date-page", ""));
    }
    let (date, first, last) = (form.get(PICK_DATE)?, form.text("first"), form.text("last"));
    let (first, last) = match first == last && !first.is_empty() {
        true if date == first => ("", ""),
        true => (first.min(date), first.max(date)),
        false => (date, date),
    };
    Some(rest.with("first", first).with("last", last))
}

/// That of the page with this form on it. Defaults are left out, to keep it short.
pub fn address(form: &Form) -> String {
    let mut short = Form::default();
    for (name, _) in &form.0 {
        short = short.with(name, form.text(name));
    }
    for (query, text) in BUILT_IN {
        for Setting { key, default, .. } in Setting::all_in(text) {
            let name = field(query, &key);
            short.0.retain(|it| it.0 != name || it.1 != default);
        }
    }
    short.link()
}
