//! Views of snapshots that a running service would rarely give.

use super::Origin;
use super::book::Book;
use super::routes::Site;
use super::snapshot::{Figures, Snapshot};
use crate::guard::Guard;
use oxhttp::model::{Body, Request};
use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tickgate_core::record::{Priced, Record, Status};
use tickgate_core::risk::Sums;
use tickgate_core::symbol::Name;
use tickgate_linux::service::RiskRow;

fn site() -> Site {
    Site::new(
        Guard::new(Ipv4Addr::LOCALHOST.into(), Vec::new(), None::<fn(&[u8]) -> bool>).unwrap(),
        1,
        Origin::default(),
    )
}

fn snapshot(age: Duration) -> Snapshot {
    let (feeds, clients) = Default::default();
    let now = Arc::new(Figures { taken: Instant::now() - age, feeds, clients });
    let (book, chains, risk, traces) =
        (Book::default(), BTreeMap::new(), Vec::new(), BTreeMap::new());
    Snapshot {
        earlier: Arc::clone(&now),
        now,
        book,
        chains,
        quotes_since_ns: Some(0),
        risk,
        traces,
    }
}

fn get(site: &Site, path: &str) -> String {
    let request = Request::get(format!("http://localhost{path}")).header("host", "localhost");
    site.answer(&mut request.body(Body::empty()).unwrap()).into_body().to_string().unwrap()
}

fn name(text: &str) -> Name {
    Name::new(text).unwrap()
}

#[test]
fn figures_that_the_stages_do_not_renew_are_called_old() {
    let site = site();
    assert!(get(&site, "/").contains("Starting."));
    site.latest.replace(snapshot(Duration::from_secs(5)));
    let page = get(&site, "/");
    assert!(page.contains(" s old.") && !page.contains(">Live<"), "{page}");
    site.latest.replace(snapshot(Duration::ZERO));
    let page = get(&site, "/");
    assert!(!page.contains(" s old.") && page.contains(">Live<"), "{page}");
}

#[test]
fn the_unpriced_and_then_the_stale_come_first_among_many_accounts() {
    let row = |account: &str, symbol: &str, unpriced, stale| {
        let mut sums: Sums = bytemuck::Zeroable::zeroed();
        (sums.vega, sums.theta, sums.unpriced, sums.stale) = (250.0, -730.0, unpriced, stale);
        RiskRow { time_ns: 0, account: name(account), symbol: name(symbol), sums }
    };
    let mut risk = Vec::from_iter((0..30).map(|nth| row(&format!("a{nth:02}"), "*", 0, 0)));
    risk.extend((0..10).map(|nth| row("z", &format!("S{nth}"), 0, 0)));
    risk.extend([
        row("y", "*", 0, 1),
        row("z", "T", 0, 3),
        row("z", "U", 2, 0),
        row("z", "*", 2, 3),
    ]);
    let site = site();
    site.latest.replace(Snapshot { risk, ..snapshot(Duration::ZERO) });
    let page = get(&site, "/");
    let words = [
        "Positions: 2 unpriced, 4 stale",
        ">z<",
        ">2.5<",
        ">-2.0<",
        ">U<",
        ">T<",
        ">S0<",
        "6 more",
        ">y<",
        ">a00<",
        "1 to 20 of 32",
    ];
    assert!(words.map(|word| page.find(word).expect(word)).is_sorted(), "{page}");
    assert!(get(&site, "/?account=z").contains(">S9<"));
}

#[test]
fn any_numbers_and_any_link_can_be_drawn() {
    let odd = [0.0, -1.0, 5e-324, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    let values = odd.into_iter().zip(Status::ALL.iter().cycle()).map(|(number, status)| {
        let mut value = Priced::BLANK;
        [value.strike, value.years, value.spot, value.price, value.vol, value.delta] = [number; 6];
        value.set_status(*status);
        (value, name("A"))
    });
    let site = site();
    site.latest
        .replace(Snapshot { book: Book::default().refilled(values), ..snapshot(Duration::ZERO) });
    for query in [
        "",
        "symbol=a",
        "symbol=A&expiry=-009999-01-01&from=18446744073709551615",
        "symbol=%ff%00",
        "account=%00",
        "account=",
    ] {
        assert!(get(&site, &format!("/?{query}")).contains("Contracts: 5 unpriced"), "{query}");
    }
}
