//! The page of `serve --http`.
//!
//! One thread takes a snapshot of the service each second, and every browser is answered from the
//! latest. So no request reaches a stage, and the stages' work is the same for any number of them.

mod book;
mod origin;
mod routes;
mod snapshot;
#[cfg(test)]
mod tests;
mod view;

pub use origin::{Origin, name_inputs};
pub use snapshot::Sources;

use crate::guard::{Guard, MAKE_ONE};
use crate::http::Port;
use anyhow::{Context, Result, ensure};
use routes::Site;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use tickgate_config::notify;
use tickgate_linux::Cores;

const MAX_CONNECTIONS: usize = 256;
/// For each read and each write. It is longer than Chromium keeps a connection that it has opened ahead.
const TIMEOUT: Duration = Duration::from_secs(90);

/// Serves the page until the process ends, under `names` too, and gives its address.
pub fn open(
    address: SocketAddr,
    (names, is_token): (Vec<String>, Option<impl Fn(&[u8]) -> bool + Send + Sync + 'static>),
    (origin, sources): (Origin, Sources),
    cores: &Cores,
) -> Result<SocketAddr> {
    ensure!(
        is_token.is_some() || address.ip().to_canonical().is_loopback(),
        "other hosts can reach --http {address}, so it needs --token-file, with a line `read TOKEN`; {MAKE_ONE}"
    );
    let cannot_serve = || format!("cannot serve the page on {address}; choose another with --http");
    let port = Port::reserve(address).with_context(cannot_serve)?;
    let bound = port.address;
    let site =
        Arc::new(Site::new(Guard::new(address.ip(), names, is_token)?, bound.port(), origin));
    let (tell, outcome) = mpsc::channel();
    // The server's threads keep to the core of the thread that starts it.
    cores.spawn_chore(move || {
        let shared = Arc::clone(&site);
        let served = port.serve(MAX_CONNECTIONS, TIMEOUT, move |request| shared.answer(request));
        let is_served = served.is_ok();
        if tell.send(served).is_ok() && is_served {
            sources.keep_taking(&site.latest);
        }
    })?;
    outcome.recv()?.with_context(cannot_serve)?;
    notify!(Summary, "the page is at http://{bound}/");
    Ok(bound)
}
