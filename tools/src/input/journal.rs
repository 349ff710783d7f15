//! A service's journal as an input: whole, or only its market or its last book.

use super::Collector;
use crate::settings::JournalNotes;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use tickgate_core::record::{Event, Kind, Request};
use tickgate_core::tg::Contents;
use tickgate_linux::Inputs;
use tickgate_linux::tg::Reader;

/// What a service took in, and the settings that it answered with.
#[derive(Clone)]
pub struct Journal {
    pub events: Reader,
    pub notes: JournalNotes,
}

impl Journal {
    pub fn new(events: Reader) -> Result<Self> {
        let name = events.name();
        ensure!(
            events.header().contents == Contents::Journal,
            "{name} is not a journal of `serve`: name the file that `serve --journal` wrote"
        );
        let notes: JournalNotes = serde_json::from_str(events.notes())
            .with_context(|| format!("{name} does not record a service's settings"))?;
        if notes.release != env!("CARGO_PKG_VERSION") {
            let release = notes.release.escape_debug();
            eprintln!(
                "warning: tickgate {release} began {name}, and its prices may differ from these"
            );
        }
        warn_if_torn(&events);
        Ok(Self { events, notes })
    }

    pub fn inputs(&self) -> Inputs {
        Inputs::of_journal(self.events.clone(), self.notes.room.max_contracts)
    }
}

pub fn warn_if_torn(file: &Reader) {
    if let Some(bytes) = file.torn_bytes().filter(|bytes| *bytes > 0) {
        eprintln!(
            "warning: {} ends in {bytes} bytes of an unfinished write, which are left out",
            file.name()
        );
    }
}

/// Takes the contracts that stood at the end if a book is wanted, and otherwise the ticks, at the
/// times that their feeds gave them.
pub(super) fn read(journal: Reader, into: &mut Collector) -> Result<()> {
    let wants_book = into.contents() == Some(Contents::Book);
    into.begin(journal.name(), if wants_book { Contents::Book } else { Contents::Market })?;
    warn_if_torn(&journal);
    let names: Vec<_> = journal.names().collect();
    let (mut book, mut added) = (BTreeMap::new(), 0);
    for event in journal.records::<Event>() {
        let event = event?;
        match event.head().kind {
            Kind::TRADE | Kind::QUOTE if !wants_book => {
                let mut tick = *event.tick();
                tick.head.symbol = into.symbol(names[tick.head.symbol as usize])?;
                tick.head.time_ns = event.own_time_ns;
                into.tick(tick)?;
            }
            Kind::STANDING if wants_book => {
                book.insert(added, *event.request());
                added += 1;
            }
            Kind::WITHDRAWAL => _ = book.remove(&event.argument()),
            _ => {}
        }
    }
    for stood in book.into_values() {
        let symbol = names.get(stood.head.symbol as usize).map(|name| into.symbol(*name));
        let symbol = symbol.transpose()?.unwrap_or(Request::ANY_SYMBOL);
        let mut contract = Request::standing(symbol, &stood.contract());
        contract.id = stood.id;
        into.request(contract)?;
    }
    Ok(())
}
