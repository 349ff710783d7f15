//! Draws a snapshot as HTML: the whole desk, one account, or one symbol.

mod accounts;
mod alerts;
mod cells;
mod contracts;
mod health;
mod smiles;
mod symbol;
mod underlyings;

use super::Origin;
use super::snapshot::Snapshot;
use crate::form::Form;
use cells::account_name;
use maud::{Markup, PreEscaped, html};
use tickgate_core::symbol::Name;
use tickgate_report::page::{document, time_as};

/// The view that `link` asks for. `late_s` is the snapshot's age, if a later one is overdue.
pub fn draw(origin: &Origin, snapshot: &Snapshot, late_s: Option<u64>, link: &Form) -> String {
    let account = link.get("account").and_then(|name| Name::new(name).ok());
    let sought = link.get("symbol").filter(|it| !it.is_empty());
    let (subject, view) = match (sought.map(|it| underlyings::find(snapshot, it)), account) {
        (Some(Some(name)), _) => (Some(name.to_string()), symbol::draw(snapshot, name, link)),
        (Some(None), _) => (sought.map(str::to_owned), underlyings::draw(snapshot, link)),
        (None, Some(name)) => {
            (Some(account_name(&name).to_owned()), accounts::draw_one(snapshot, name, link))
        }
        (None, None) => {
            let (accounts, book) =
                (accounts::draw_all(snapshot, link), underlyings::draw(snapshot, link));
            (
                None,
                html! { (accounts) (book) (health::draw(snapshot)) section #about { (origin.parts) } },
            )
        }
    };
    let time = time_as(snapshot.now_ns(), "%F %T");
    let state = html! {
        @if origin.is_made_up { p.made-up { "Made-up market and positions" } }
        p.clock.late[late_s.is_some()] {
            b { @if late_s.is_some() { "Old" } @else { "Live" } }
            // A feed's clock has no time before its first tick.
            @if snapshot.now_ns() > 0 { (time) " New York" }
        }
        @if let Some(late_s) = late_s {
            p.banner.bad {
                strong { "These figures are " (late_s) " s old." }
                " The service answers, but its stages have given none since."
            }
        }
    };
    live_frame(subject.as_deref(), state, html! { div { (alerts::draw(snapshot)) } (view) })
}

pub fn starting() -> String {
    let banner = html! {
        p.banner.neutral { strong { "Starting." } " The service is reading its warm-up or its journal." }
    };
    live_frame(None, html! {}, banner)
}

pub fn sign_in(was_wrong: bool) -> String {
    let body = html! {
        header { h1 { "Sign in" } }
        @if was_wrong { p.banner.bad { strong { "Refused." } " That is not one of this service's tokens." } }
        p { "This service needs one of the tokens that it was started with, to read or to write." }
        form method="post" action="/sign-in" {
            label { "Token " input type="password" name="token" autocomplete="current-password" required autofocus; }
            " " button { "Sign in" }
        }
    };
    frame("Sign in", html! {}, body)
}

fn live_frame(subject: Option<&str>, state: Markup, view: Markup) -> String {
    let body = html! {
        header {
            h1 { @match subject {
                Some(subject) => { a href="/" { "tickgate" } span { " / " } bdi { (subject) } }
                None => "tickgate",
            } }
            form action="/" role="search" {
                input type="search" name="symbol" placeholder="Find a symbol" aria-label="Find a symbol";
            }
            (state)
            p #lost .banner.bad role="alert" hidden {
                strong { "Lost the service." }
                " It does not answer, so these figures are no longer live. This page keeps trying."
            }
        }
        main { (view) }
    };
    let title = subject.map_or("tickgate".to_owned(), |subject| format!("{subject} · tickgate"));
    let head = html! {
        script type="module" src="/refresh.js" {}
        noscript { meta http-equiv="refresh" content="2"; }
    };
    frame(&title, head, body)
}

fn frame(title: &str, head: Markup, body: Markup) -> String {
    let head = html! {
        link rel="icon" href="data:,";
        style { (PreEscaped(include_str!("style.css"))) }
        (head)
    };
    document(title, head, body)
}
