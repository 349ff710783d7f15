//! The server's pages. A script keeps them up to date in place, and they work without it.

mod ask;
mod home;
mod listing;
mod task;

pub use home::home;
pub use task::{no_task, task, tasks, verdict};

use maud::{Markup, PreEscaped, html};
use tickgate_report::page::{Page, Tone, Unit};

pub const SCRIPT: &str = include_str!("page.js");
pub const SCRIPT_PATH: &str = "page.js";

/// `next` is where it leads.
pub fn sign_in(next: &str, was_wrong: bool) -> String {
    let mut page = Page::new("Sign in");
    if was_wrong {
        page.banner(Tone::Bad, "Refused", "That is not this server's token.");
    }
    page.paragraph("This store needs the token that its server was started with.");
    page.markup(html! {
        form.fields method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            label.wide { "Token" input type="password" name="token" required autofocus; }
            button.main { "Sign in" }
        }
    });
    finish(&page, html! {})
}

fn finish(page: &Page, head: Markup) -> String {
    page.html_with(html! {
        link rel="icon" href="data:,";
        style { (PreEscaped(include_str!("style.css"))) }
        (head)
    })
}

/// For a page that changes. Without the script, one with nothing to type in is `reloaded`.
fn finish_with_script(mut page: Page, reloaded: bool) -> String {
    page.markup(html! {
        p #lost .banner.bad role="alert" hidden {
            strong { "No answer" } " The server cannot be reached, so this page may be out of date."
        }
    });
    let head = html! {
        script type="module" src={ "/" (SCRIPT_PATH) } {}
        @if reloaded { noscript { meta http-equiv="refresh" content="3"; } }
    };
    finish(&page, head)
}

/// Such as `1.5 MB`.
fn size(bytes: u64) -> String {
    let shown = Unit::Count.show(bytes as f64);
    let (number, prefix) = shown.split_at(shown.trim_end_matches(['k', 'M', 'G']).len());
    format!("{number} {prefix}B")
}
