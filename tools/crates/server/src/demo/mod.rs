//! A service on a made-up market that keeps ticking, with its page.
//!
//! The exchange is a thread of this process, and the desk's files have no names. So however the
//! process ends, nothing is left.

mod desk;
mod exchange;

use crate::service::{self, Ports, ServeOptions};
use anyhow::{Context, Result};
use exchange::{Exchange, FEEDS};
use std::io::Write;
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use tickgate_config::notice::{self, Level, Notice};
use tickgate_config::notify;
use tickgate_data::synthetic::{ChainShape, EndlessMarket, RATE};

const STOCKS: u32 = 4;
/// The default rooms would take most of a gigabyte.
const FLAGS: &str = "--vol surface --greeks --reprice 500ms --max-lag 1s --query-slots 0 \
    --max-symbols 64 --max-contracts 4096 --max-series 16384 --max-quotes 16384 --max-slices 256 --max-underlyings 16";

/// Serves until it is interrupted. `parse` reads the flags of `serve`, and `announce` is told the page's address.
pub fn run(
    page: SocketAddr,
    parse: impl FnOnce(Vec<String>) -> Result<ServeOptions>,
    announce: impl Fn(SocketAddr) -> Result<()>,
) -> Result<()> {
    let now_ns = tickgate_config::time::now_ns();
    let every = "1s".parse().expect("it is a duration");
    let shape = ChainShape { every, expiries: 6, strikes: 24, american: true };
    let mut market = EndlessMarket::new(STOCKS as usize, shape, 1, now_ns);
    let chains: Result<Vec<_>> = (0..STOCKS).map(|symbol| market.quotes(symbol, now_ns)).collect();
    let chains = chains?;

    let mut flags = format!("{FLAGS} --rate {RATE} --http {page}");
    FEEDS.iter().for_each(|feed| flags += &format!(" --feed {feed}@127.0.0.1:0"));
    let mut files = Vec::new();
    for (flag, table) in desk::tables(&market, &chains) {
        let mut file = tickgate_config::scratch::temporary_file()?;
        file.write_all(table.as_bytes()).context("cannot write a temporary file")?;
        flags += &format!(" --{flag} /proc/self/fd/{}", file.as_raw_fd());
        files.push(file);
    }
    let options = parse(flags.split(' ').map(str::to_owned).collect())?;

    let mut market = Some(market);
    let mut opened = |Ports { feeds, page }| {
        let exchange = Exchange::open(market.take().expect("a service opens once"), &feeds)?;
        std::thread::Builder::new().spawn(move || {
            let Err(error) = exchange.run(every.ns);
            notify!(Warning, "the made-up market has stopped: {error:#}");
        })?;
        announce(page.expect("it has --http"))
    };
    // What it says of its files and ports would bury the one address that matters.
    let (served, notices) = notice::collect(|| service::run_with(&options, true, &mut opened));
    notices.into_iter().filter(|it| it.level == Level::Warning).for_each(Notice::give);
    served
}
