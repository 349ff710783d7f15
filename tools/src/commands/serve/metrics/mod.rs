//! Serves `GET /metrics` to Prometheus.
//!
//! Each scrape has a thread, which asks the service for a page and waits. So the service builds one
//! only when it is wanted, and never waits for a scraper.

mod http;
mod latency;
mod page;
#[cfg(test)]
mod tests;

pub use latency::LatencyHistogram;
pub use page::Page;

use crate::commands::address::parse_address;
use anyhow::{Context, Result};
use std::net::{SocketAddr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, Builder};
use std::time::Duration;

const MAX_SCRAPES: usize = 16;
/// How long a scrape waits for the service's page.
const PAGE_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_millis(100);

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Monitoring")]
pub struct MetricsFlags {
    /// Serve Prometheus metrics at /metrics. A bare port is on loopback, and port 0 picks a free one
    #[arg(long, value_name = "[HOST:]PORT", value_parser = parse_address)]
    metrics: Option<SocketAddr>,
}

pub struct Metrics(Arc<Board>);

#[derive(Default)]
struct Board {
    is_wanted: AtomicBool,
    latest: Mutex<Arc<String>>,
    published: Condvar,
}

impl Metrics {
    /// Starts serving, if the flags ask for it.
    pub fn open(flags: &MetricsFlags) -> Result<Option<Self>> {
        let Some(address) = flags.metrics else { return Ok(None) };
        let serve = || {
            let listener = TcpListener::bind(address)?;
            eprintln!("metrics on http://{}/metrics", listener.local_addr()?);
            Self::serve(listener)
        };
        serve().map(Some).with_context(|| format!("cannot serve metrics on {address}"))
    }

    fn serve(listener: TcpListener) -> std::io::Result<Self> {
        let board = Arc::new(Board::default());
        let metrics = Self(Arc::clone(&board));
        Builder::new().name("metrics".to_owned()).spawn(move || accept(&listener, &board))?;
        Ok(metrics)
    }

    /// Whether a scrape is waiting for [`Self::publish`].
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.0.is_wanted.load(Relaxed)
    }

    pub fn publish(&self, page: Page) {
        let text = Arc::new(page.into_text());
        let mut latest = self.0.latest();
        *latest = text;
        self.0.is_wanted.store(false, Relaxed);
        self.0.published.notify_all();
    }
}

impl Board {
    fn latest(&self) -> MutexGuard<'_, Arc<String>> {
        self.latest.lock().expect("nothing panics under this lock")
    }

    /// The next page, unless the service is stuck or has not started yet.
    fn next_page(&self) -> Option<Arc<String>> {
        let latest = self.latest();
        let old = Arc::clone(&latest);
        self.is_wanted.store(true, Relaxed);
        let is_old = |latest: &mut Arc<String>| Arc::ptr_eq(latest, &old);
        let (latest, wait) =
            self.published.wait_timeout_while(latest, PAGE_TIMEOUT, is_old).ok()?;
        (!wait.timed_out()).then(|| Arc::clone(&latest))
    }
}

fn accept(listener: &TcpListener, board: &Arc<Board>) {
    let scrapes = Arc::new(());
    loop {
        match listener.accept() {
            Ok(_) if Arc::strong_count(&scrapes) > MAX_SCRAPES => {}
            Ok((stream, _)) => {
                let (board, scrape) = (Arc::clone(board), Arc::clone(&scrapes));
                // A scrape that fails, or gets no thread, shows on the scraper's side.
                let _ = Builder::new().name("scrape".to_owned()).spawn(move || {
                    let _ = http::answer(&stream, || board.next_page());
                    drop(scrape);
                });
            }
            Err(_) => thread::sleep(RETRY_AFTER),
        }
    }
}
