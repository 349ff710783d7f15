//! A task's state and its result.

use super::super::child::ROWS;
use super::super::order::Order;
use super::super::tasks::{State, Task};
use super::{finish, finish_with_script, size};
use maud::{Markup, html};
use tickgate_config::time::new_york;
use tickgate_report::page::{Page, Tone, Unit};

const SYMBOLS_IN_A_ROW: usize = 4;

/// `plot` is the page that the query wrote.
pub fn task(task: &Task, plot: Option<&str>) -> String {
    let Task { id, order, state, .. } = task;
    let title = format!("Query {}", order.query);
    let mut page = Page::new(&title);
    let (tone, name, text) = described(state);
    page.banner(tone, name, text);
    page.markup(html! {
        div.actions {
            @if let State::Done { rows_bytes, .. } = state {
                a.button.main href={ "/tasks/" (id) "/" (ROWS) } { "Download CSV (" (size(*rows_bytes)) ")" }
            }
            @if !task.has_ended() {
                form method="post" action={ "/tasks/" (id) "/cancel" } { button { "Cancel" } }
            }
            a.button href=(order.form().link()) { "Change and run again" }
            a href="/" { "Back to the store" }
        }
    });
    let mut facts = vec![("Symbols", symbols(order, usize::MAX)), ("Dates", dates(order))];
    // The plot lists them all.
    facts.extend(plot.is_none().then(|| ("Settings", order.changed_settings())));
    facts.extend(task.started_at.map(|_| ("Started", format!("{} in New York", started(task)))));
    facts.push(("Run time", run_time(task)));
    page.facts(facts.into_iter().filter(|(_, value)| !value.is_empty()));
    plot.into_iter().for_each(|plot| page.include(plot));
    if task.has_ended() {
        return finish(&page, html! {});
    }
    let mut followed = Page::new(title);
    followed.markup(html! { div #progress data-follow={ "/tasks/" (id) } { (page.parts()) } });
    finish_with_script(followed, true)
}

pub fn tasks(tasks: &[Task]) -> String {
    let mut page = Page::new("Tasks");
    page.markup(html! { (table(tasks)) p { a href="/" { "Back to the store" } } });
    finish_with_script(page, true)
}

pub fn no_task() -> String {
    let mut page = Page::new("No such task");
    page.paragraph("The server keeps only its latest tasks, and none from before it started.");
    page.markup(html! { p { a href="/" { "Back to the store" } } });
    finish(&page, html! {})
}

/// Its state, in one text.
pub fn verdict(task: &Task) -> String {
    let (_, name, text) = described(&task.state);
    format!("{name}: {text}")
}

pub fn table(tasks: &[Task]) -> Markup {
    html! {
        div #tasks data-follow="/tasks" {
            @if tasks.is_empty() { p.empty { "There are none yet." } } @else { (rows(tasks)) }
        }
    }
}

fn rows(tasks: &[Task]) -> Markup {
    let header = ["query", "state", "started, New York", "symbols", "dates", "settings"];
    html! {
        div.table { table {
            tr {
                @for name in header { th { (name) } }
                th.number { "run time" }
            }
            @for task in tasks {
                @let (tone, state, _) = described(&task.state);
                tr {
                    td { a id={ "task-" (task.id) } href={ "/tasks/" (task.id) } { (task.order.query) } }
                    td { span.state.(tone.class()) { (state) } }
                    td { (started(task)) }
                    td { (symbols(&task.order, SYMBOLS_IN_A_ROW)) }
                    td { (dates(&task.order)) }
                    td { (task.order.changed_settings()) }
                    td.number { (run_time(task)) }
                }
            }
        } }
    }
}

fn described(state: &State) -> (Tone, &'static str, String) {
    match state {
        State::Waiting => (Tone::Neutral, "Waiting", "It starts when its turn comes.".into()),
        State::Running => (Tone::Neutral, "Running", "Its result will be shown here.".into()),
        State::Done { has_remarks: false, .. } => (Tone::Good, "Done", String::new()),
        State::Done { .. } => (Tone::Doubtful, "Done, with remarks", "They follow below.".into()),
        State::Failed(cause) => (Tone::Bad, "Failed", cause.clone()),
        State::TimedOut(limit) => (
            Tone::Bad,
            "Timed out",
            format!(
                "It was stopped at the server's --task-time of {limit}: choose fewer symbols or dates."
            ),
        ),
        State::Cancelled => (Tone::Neutral, "Cancelled", "It left no result.".into()),
    }
}

fn symbols(order: &Order, most: usize) -> String {
    match order.symbols.len() {
        0 => "all".to_owned(),
        all if all <= most => order.symbols.join(", "),
        all => format!("{} and {} more", order.symbols[..most].join(", "), all - most),
    }
}

fn dates(order: &Order) -> String {
    match (order.first, order.last) {
        (None, None) => "all".to_owned(),
        (Some(first), None) => format!("from {first}"),
        (None, Some(last)) => format!("up to {last}"),
        (Some(first), Some(last)) if first == last => first.to_string(),
        (Some(first), Some(last)) => format!("{first} to {last}"),
    }
}

fn started(task: &Task) -> String {
    let local = task.started_at.map(|time| new_york().to_datetime(time));
    local.map(|time| time.strftime("%F %T").to_string()).unwrap_or_default()
}

fn run_time(task: &Task) -> String {
    task.elapsed().map(|elapsed| Unit::Nanos.show(elapsed.as_nanos() as f64)).unwrap_or_default()
}
