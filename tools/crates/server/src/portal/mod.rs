//! A store over HTTP, and a page that runs queries on it.

mod access;
mod catalog;
mod child;
mod draft;
mod order;
mod pages;
mod routes;
mod tasks;

pub use access::AccessOptions;
pub use tasks::Limits;

use crate::http::Port;
use anyhow::{Context, Result};
use catalog::Follower;
use routes::Portal;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tasks::Tasks;
use tickgate_config::notify;

/// How often tasks are started, reaped and held to their limits.
const ROUND: Duration = Duration::from_millis(20);
const MAX_CONNECTIONS: usize = 256;
/// For each read and each write. The server then writes an error, which Chromium would take for
/// an answer on a connection that it has opened ahead: it keeps those for a minute.
const TIMEOUT: Duration = Duration::from_secs(90);

pub struct PortalOptions {
    pub store: PathBuf,
    pub listen: SocketAddr,
    pub access: AccessOptions,
    pub limits: Limits,
}

/// Serves until it is interrupted. Tasks run as this process's program, which must be `tickgate`.
pub fn run(options: PortalOptions) -> Result<()> {
    let guard = options.access.guard(options.listen.ip())?;
    let store = Follower::new(&options.store)?;
    let cannot_listen =
        |address| format!("cannot listen on {address}; choose another with --listen");
    let port = Port::reserve(options.listen).with_context(|| cannot_listen(options.listen))?;
    let stop = tickgate_linux::stop_on_interrupt()?;
    let tasks = Tasks::new(options.limits, store.folder())?;
    let address = port.address;
    let portal = Arc::new(Portal { guard, store, tasks, port: address.port() });
    let shared = Arc::clone(&portal);
    let served = port.serve(MAX_CONNECTIONS, TIMEOUT, move |request| shared.answer(request));
    if served.is_ok() {
        notify!(Summary, "listening on {address}");
        notify!(Summary, "the page and the --market are http://{address}/");
        while !stop.load(Ordering::Relaxed) {
            portal.tasks.tend();
            std::thread::sleep(ROUND);
        }
    }
    // The server's threads never let go of the portal.
    portal.tasks.close();
    served.with_context(|| cannot_listen(address))
}
