//! `tickgate store serve`: a store over HTTP, and a page that runs queries on it.

mod catalog;
mod child;
mod guard;
mod http;
mod order;
mod pages;
mod routes;
mod tasks;

use crate::commands::address::parse_address;
use anyhow::Result;
use catalog::Follower;
use guard::{Guard, GuardFlags};
use http::Port;
use routes::Portal;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tasks::{Limits, Tasks};

/// How often tasks are started, reaped and held to their limits.
const ROUND: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Args {
    /// The store's folder
    #[arg(value_name = "DIR")]
    store: PathBuf,
    /// Where to listen. A port alone is on loopback, and port 0 is any free one
    #[arg(long, value_name = "[HOST:]PORT", default_value = "7080", value_parser = parse_address)]
    listen: SocketAddr,
    #[command(flatten)]
    guard: GuardFlags,
    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: Args) -> Result<()> {
    let guard = Guard::new(args.guard, args.listen.ip())?;
    let store = Follower::new(&args.store)?;
    let port = Port::reserve(args.listen)?;
    let stop = tickgate_linux::stop_on_interrupt()?;
    let tasks = Tasks::new(args.limits, store.folder())?;
    let address = port.address;
    let portal = Arc::new(Portal { guard, store, tasks, port: address.port() });
    let shared = Arc::clone(&portal);
    let served = port.serve(move |request| shared.answer(request));
    if served.is_ok() {
        eprintln!("listening on {address}");
        eprintln!("the page and the --market are http://{address}/");
        while !stop.load(Ordering::Relaxed) {
            portal.tasks.tend();
            std::thread::sleep(ROUND);
        }
    }
    // The server's threads never let go of the portal.
    portal.tasks.close();
    served
}
