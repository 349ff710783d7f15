//! Positions and changes, through the inline engine.

use super::fill_ids::FillIds;
use super::{Fill, Sums};
use crate::arena::leaked;
use crate::inline::{Error, InlineEngine, Settings};
use crate::pricing::{Method, Model};
use crate::record::{Contract, Expiry, Right, Status, VolChange};
use crate::symbol::Name;
use crate::terms::{ExDividend, Terms, ZeroRate};
use crate::volatility::StandardEstimator;
use std::collections::{BTreeMap, VecDeque};
use std::string::{String, ToString};
use std::vec::Vec;

const DAY_NS: i64 = 86_400_000_000_000;
/// Worth 10.4506 at the money, at 20% and 5%.
const CALL: Contract = Contract { rate: None, ..Contract::european(Right::Call, 100.0, 1.0, 0.0) };

fn settings(model: Model) -> Settings<'static> {
    Settings {
        estimator: StandardEstimator::Fixed(0.2),
        method: Method { model, greeks: true, ..Method::DEFAULT },
        terms: Terms {
            curve: &[ZeroRate { years: 1.0, rate: 0.05 }],
            dividends: &[ExDividend { symbol: 1, time_ns: 2 * DAY_NS, amount: 1.5 }],
            ..Terms::NONE
        },
        symbols: &["A", "PAYER"],
        max_positions: 4,
        ..Settings::new(4, 2)
    }
}

fn engine(model: Model) -> InlineEngine<'static> {
    let settings = settings(model);
    InlineEngine::new(&settings, &mut leaked(InlineEngine::bytes_needed(&settings).unwrap()))
        .unwrap()
}

fn sums(engine: &mut InlineEngine) -> BTreeMap<String, Sums> {
    let mut rows = BTreeMap::new();
    engine.risk(|account, symbol, sums| _ = rows.insert([account, symbol].concat(), *sums));
    rows
}

fn at(cost: f64, fill: Fill) -> Fill {
    Fill { cost: Some(cost), ..fill }
}

#[track_caller]
fn assert_near(got: f64, expected: f64, slack: f64) {
    assert!((got - expected).abs() <= slack, "{got} is not {expected}");
}

#[test]
fn each_change_reprices_at_once_and_a_bad_one_changes_nothing() {
    let engine = &mut engine(Model::BlackScholes);
    engine.add_contract("A", "", &CALL).unwrap();
    engine.add_contract("A", "", &Contract { vol: Some(0.2), rate: Some(0.05), ..CALL }).unwrap();
    assert!(engine.change_vol(0, "A", VolChange::Shift(0.05)).unwrap().is_empty());
    assert_near(engine.trade(0, "A", 100.0, 1.0, true).unwrap()[0].price, 12.3360, 1e-4);
    let shifted = engine.change_vol(1, "A", VolChange::Shift(0.05)).unwrap();
    assert_near(shifted[0].price, 14.2313, 1e-4);
    assert_near(shifted[1].price, 10.4506, 1e-4);

    let mut prices = Vec::new();
    let curve = [ZeroRate { years: 0.5, rate: 0.04 }, ZeroRate { years: 1.0, rate: 0.01 }];
    engine
        .set_rates(2, &curve, |results| prices.extend(results.iter().map(|it| it.price)))
        .unwrap();
    assert_near(prices[0], 12.3683, 1e-4);
    // A dividend that is all but paid takes as much off the spot.
    assert_near(engine.set_dividend(3, "A", 1000, 10.0).unwrap()[0].price, 7.3253, 1e-4);
    assert_near(engine.change_vol(4, "A", VolChange::Auto).unwrap()[0].price, 3.8614, 1e-4);

    let before = engine.change_vol(4, "A", VolChange::Set(0.3)).unwrap()[0].price;
    // These come later than the snapshot below, which would be late if they moved the time on.
    let refusals = [
        engine.change_vol(9, "A", VolChange::Shift(-0.31)).err(),
        engine.change_vol(9, "A", VolChange::Set(f64::NAN)).err(),
        engine.set_dividend(9, "A", 1000, -1.0).err(),
        engine.set_dividend(9, "A", -DAY_NS, 1.0).err(),
        engine.set_rates(9, &[curve[1], curve[0]], |_| ()).err(),
        engine.set_rates(9, &[], |_| ()).err(),
        engine.fill(9, "A", &Fill::stock(f64::INFINITY)).err(),
    ];
    assert!(refusals.iter().all(|it| matches!(it, Some(Error::Change(_)))), "{refusals:?}");
    assert_eq!(engine.snapshot(4, "A").unwrap()[0].price, before);
    assert_near(engine.set_dividend(5, "A", 1000, 0.0).unwrap()[0].price, 12.3683, 1e-4);
}

#[test]
fn a_closing_fill_keeps_its_profit_and_a_repeated_one_adds_nothing() {
    let engine = &mut engine(Model::BlackScholes);
    let bought = Fill { fill_id: Name::new("f1").unwrap(), ..at(9.0, Fill::option(CALL, 3.0)) };
    engine.fill(0, "A", &bought).unwrap();
    let unpriced = sums(engine)["*"];
    assert!(unpriced.pnl.is_nan() && (unpriced.positions, unpriced.unpriced) == (1, 1));

    engine.trade(1, "A", 100.0, 1.0, true).unwrap();
    assert!(engine.fill(2, "A", &bought).unwrap().is_none());
    engine.fill(2, "A", &Fill::stock(-191.0)).unwrap();
    let hedged = sums(engine)["A"];
    assert_near(hedged.value, 3135.175 - 19_100.0, 1e-3);
    assert_near(hedged.pnl, 435.175, 1e-3);
    assert_near(hedged.delta, 191.0492 - 191.0, 1e-4);
    assert_near(hedged.vega, 300.0 * 37.524, 0.1);
    assert_eq!(hedged.cash_delta, 100.0 * hedged.delta);
    assert!(!engine.withdraw_contract("A", 0));

    engine.fill(3, "A", &at(11.0, Fill::option(CALL, -3.0))).unwrap();
    engine.trade(4, "A", 101.0, 1.0, true).unwrap();
    let total = sums(engine)["*"];
    assert_eq!((total.pnl, total.vega, total.positions), (600.0 - 191.0, 0.0, 1));
    assert!(total.delta.is_nan() && total.spot.is_nan());
}

#[test]
fn stock_is_worth_its_spot_in_every_model_and_earns_the_dividends_that_it_is_held_through() {
    for model in [Model::Crr, Model::BlackScholes, Model::Tabulated, Model::MonteCarlo] {
        let engine = &mut engine(model);
        engine.trade(DAY_NS, "PAYER", 50.25, 1.0, true).unwrap();
        engine.fill(DAY_NS, "PAYER", &at(50.0, Fill::stock(100.0))).unwrap();
        engine.set_dividend(DAY_NS, "PAYER", 4 * DAY_NS, 0.5).unwrap();
        // The last trade still has the dividend in its price.
        engine.fill(2 * DAY_NS, "PAYER", &at(48.75, Fill::stock(100.0))).unwrap();
        let Sums { spot, value, pnl, delta, theta, .. } = sums(engine)["PAYER"];
        assert_eq!(
            [spot, value, pnl, delta, theta],
            [48.75, 9750.0, 25.0, 200.0, 0.0],
            "{model:?}"
        );

        assert!(engine.set_dividend(2 * DAY_NS + 1, "PAYER", 2 * DAY_NS, 0.0).is_err());
        engine.trade(4 * DAY_NS, "PAYER", 49.0, 1.0, true).unwrap();
        assert_eq!(sums(engine)["PAYER"].pnl, -100.0 + 25.0 + 150.0 + 100.0, "{model:?}");
        // It is put right on its own morning.
        engine.set_dividend(4 * DAY_NS + 1, "PAYER", 4 * DAY_NS, 0.75).unwrap();
        assert_eq!(sums(engine)["PAYER"].pnl, 175.0 + 50.0, "{model:?}");
    }
}

#[test]
fn an_expired_option_keeps_its_last_intrinsic_value_and_a_restored_engine_all_of_this() {
    let engine = &mut engine(Model::BlackScholes);
    let put = |expiry_ns| Contract { right: Right::Put, expiry: Expiry::AtNs(expiry_ns), ..CALL };
    let first = Fill { fill_id: Name::new("f1").unwrap(), ..at(1.0, Fill::option(put(100), 2.0)) };
    engine.fill(0, "A", &first).unwrap();
    engine.fill(0, "A", &Fill::option(put(5), 1.0)).unwrap();
    engine.change_vol(0, "A", VolChange::Set(0.4)).unwrap();
    engine.trade(10, "A", 97.0, 1.0, true).unwrap();
    engine.change_vol(10, "A", VolChange::Auto).unwrap();
    engine.change_vol(10, "A", VolChange::Shift(-0.3)).unwrap();
    assert_eq!(engine.trade(200, "A", 90.0, 1.0, true).unwrap()[0].status(), Status::Invalid);
    engine.change_vol(200, "A", VolChange::Set(0.4)).unwrap();

    let (mut saved, settings) = (Vec::new(), settings(Model::BlackScholes));
    engine.save(|bytes| saved.extend_from_slice(bytes)).unwrap();
    let memory = &mut leaked(InlineEngine::bytes_needed(&settings).unwrap());
    let restored = &mut InlineEngine::restore(&settings, memory, &saved).unwrap();
    assert!(restored.fill(300, "A", &first).unwrap().is_none());
    assert_eq!(restored.trade(300, "A", 120.0, 1.0, true).unwrap()[0].vol, 0.4);
    // The other had expired before any price was known.
    let Sums { value, pnl, delta, positions, unpriced, .. } = sums(restored)["A"];
    assert_eq!((value, pnl, delta, positions, unpriced), (600.0, 400.0, 0.0, 2, 1));
}

#[test]
fn a_day_of_fills_that_cancel_leaves_nothing_behind() {
    let (engine, mut rng) = (&mut engine(Model::BlackScholes), fastrand::Rng::with_seed(1));
    let mut fills: Vec<_> = (0..2000).map(|_| (rng.f64() * 1e4, rng.i32(1..1 << 20))).collect();
    fills.extend(fills.clone().iter().map(|(cost, shares)| (*cost, -shares)));
    rng.shuffle(&mut fills);
    for (cost, shares) in fills {
        engine.fill(0, "A", &at(cost, Fill::stock(shares.into()))).unwrap();
    }
    for shares in [0.1, 0.2, -0.3] {
        engine.fill(0, "A", &at(0.0, Fill::stock(shares))).unwrap();
    }
    let Sums { pnl, positions, .. } = sums(engine)["A"];
    assert!(pnl.abs() < 1e-12 && positions == 0, "{pnl} in {positions}");
}

#[test]
fn exactly_the_latest_ids_are_remembered() {
    let mut ids = FillIds::new(&mut leaked(FillIds::bytes_needed(8)), 8).unwrap();
    let (mut latest, mut rng) = (VecDeque::new(), fastrand::Rng::with_seed(1));
    for _ in 0..5000 {
        let id = Name::new(&rng.u8(..20).to_string()).unwrap();
        assert_eq!(ids.has(&id), latest.contains(&id));
        if !ids.has(&id) {
            ids.add(&id);
            latest.push_front(id);
            latest.truncate(8);
        }
    }
}
