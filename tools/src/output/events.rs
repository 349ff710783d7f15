//! The columns of a journal as a table.

use super::records::Field::{self, Integer, Number, Symbol, Text, Time};
use super::records::{right_name, style_name};
use tickgate_core::record::{Contract, Event, Expiry, Kind, Tick};

pub fn event_fields() -> Vec<Field<Event>> {
    vec![
        Time("ts", |event| Some(event.head().time_ns)),
        Text("event", |event| name_of(event.head().kind)),
        Symbol,
        Integer("feed", |event| event.feed().map(i64::from)),
        Time("feed_ts", |event| event.head().kind.is_tick().then_some(event.own_time_ns)),
        Number("price", |event| Some(tick(event, Kind::TRADE)?.price)),
        Number("size", |event| Some(tick(event, Kind::TRADE)?.size)),
        Integer("regular", |event| Some(tick(event, Kind::TRADE)?.is_regular().into())),
        Number("bid", |event| Some(tick(event, Kind::QUOTE)?.bid()?.price)),
        Number("ask", |event| Some(tick(event, Kind::QUOTE)?.ask()?.price)),
        Text("id", |event| event.request().id.as_str()),
        Text("type", |event| contract(event).map_or("", |it| right_name(it.right))),
        Text("style", |event| contract(event).map_or("", |it| style_name(it.style))),
        Number("strike", |event| Some(contract(event)?.strike)),
        Number("years", |event| match contract(event)?.expiry {
            Expiry::InYears(years) => Some(years),
            Expiry::AtNs(_) => None,
        }),
        Time("expiry", |event| match contract(event)?.expiry {
            Expiry::InYears(_) => None,
            Expiry::AtNs(expiry_ns) => Some(expiry_ns),
        }),
        Integer("argument", |event| {
            let has_one =
                matches!(event.head().kind, Kind::WITHDRAWAL | Kind::SILENCE | Kind::START);
            has_one.then(|| event.argument() as i64)
        }),
    ]
}

fn tick(event: &Event, kind: Kind) -> Option<&Tick> {
    (event.head().kind == kind).then(|| event.tick())
}

fn contract(event: &Event) -> Option<Contract> {
    matches!(event.head().kind, Kind::REQUEST | Kind::STANDING).then(|| event.request().contract())
}

fn name_of(kind: Kind) -> &'static str {
    match kind {
        Kind::TRADE => "trade",
        Kind::QUOTE => "quote",
        Kind::REQUEST => "request",
        Kind::STANDING => "add",
        Kind::WITHDRAWAL => "remove",
        Kind::HALT => "halt",
        Kind::RESUMPTION => "resume",
        Kind::SILENCE => "silence",
        Kind::START => "start",
        _ => "refresh",
    }
}
