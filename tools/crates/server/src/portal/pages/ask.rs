//! The fields that start a task.

use super::super::order::{Refusal, field};
use crate::form::Form;
use maud::{Markup, html};
use tickgate_config::toml_file;
use tickgate_query::{BUILT_IN, Setting};

#[derive(Default)]
struct Field<'a> {
    name: &'a str,
    label: &'a str,
    /// Its `type`, unless that is text.
    kind: Option<&'a str>,
    default: &'a str,
    hint: &'a str,
}

/// Every query's settings are there. The styles show those of the chosen one.
pub fn ask(form: &Form, refusal: Option<&Refusal>) -> Markup {
    let chosen = BUILT_IN.iter().position(|it| it.0 == form.text("query")).unwrap_or(0);
    let input = |field: Field| field.draw(form, refusal);
    let date = |name, label| input(Field { name, label, kind: Some("date"), ..Field::default() });
    let hint = "with commas between; none stands for all";
    let general = refusal.filter(|it| it.field.is_none());
    html! {
        div.fields {
            (input(Field { name: "symbols", label: "Symbols", hint, ..Field::default() }))
            (date("first", "First date"))
            (date("last", "Last date"))
        }
        div.queries role="radiogroup" aria-label="Query" {
            @for (place, (query, text)) in BUILT_IN.into_iter().enumerate() {
                label.query {
                    input type="radio" name="query" value=(query) checked[place == chosen];
                    (query)
                }
                div.settings {
                    p { (toml_file::title(text)) }
                    div.fields {
                        @for Setting { key, default, remark, .. } in &Setting::all_in(text) {
                            @let name = &field(query, key);
                            (input(Field { name, label: key, kind: None, default, hint: remark }))
                        }
                    }
                }
            }
        }
        @if let Some(refusal) = general { (refused(refusal)) }
        button #run .main autofocus[general.is_some()] aria-describedby=[general.map(|_| "refusal")] {
            "Run"
        }
    }
}

impl Field<'_> {
    /// One that is refused takes the focus, which brings it into view.
    fn draw(&self, form: &Form, refusal: Option<&Refusal>) -> Markup {
        let Self { name, label, kind, default, hint } = *self;
        let refusal = refusal.filter(|it| it.field.as_deref() == Some(name));
        html! {
            label.wide[name == "symbols"] {
                (label)
                input type=[kind] name=(name) value=(form.get(name).unwrap_or(default))
                    placeholder=(default) spellcheck="false" autofocus[refusal.is_some()]
                    aria-invalid=[refusal.map(|_| "true")]
                    aria-describedby=[refusal.map(|_| "refusal")];
                small { (hint) }
            }
            @if let Some(refusal) = refusal { (refused(refusal)) }
        }
    }
}

fn refused(refusal: &Refusal) -> Markup {
    html! { p #refusal .banner.bad role="alert" { strong { "Not started" } " " (refusal.cause) } }
}
