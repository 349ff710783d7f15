use super::*;
use crate::arena::leaked;
use crate::record::{Contract, Priced, Record, Right, Status};
use crate::volatility::PriceStddev;
use std::vec::Vec;

type Workers = Vec<Market<'static, PriceStddev>>;

fn workers(windows: Windows, workers: u32) -> Workers {
    let bytes = Market::<PriceStddev>::bytes_needed(&windows, workers as usize, 0);
    (0..workers)
        .map(|worker| {
            Market::new(&mut leaked(bytes), &windows, Share { worker, workers }, &PriceStddev)
        })
        .map(Result::unwrap)
        .collect()
}

fn only_answer(workers: &mut Workers, symbol: u32) -> Snapshot {
    let answers: Vec<_> = workers.iter_mut().filter_map(|w| w.snapshot(symbol).copied()).collect();
    assert_eq!(answers.len(), 1);
    answers[0]
}

#[test]
fn panes_and_the_thesis_loop_agree_for_any_number_of_workers() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let size_ns = rng.i64(1..120);
        let span = Span::new(size_ns, rng.i64(1..9));
        let fast = Windows { span, kernels: Kernels::Fast, max_symbols: 5, panes: 1500 };
        let reference = Windows { kernels: Kernels::Reference, ..fast };
        let mut markets = [(fast, 1), (fast, rng.u32(2..7)), (reference, rng.u32(1..7))]
            .map(|(windows, count)| workers(windows, count));
        let mut time_ns = -200;
        for _ in 0..1000 {
            time_ns += if rng.u8(..) == 0 { rng.i64(0..2 * size_ns) } else { rng.i64(0..3) };
            let print = Print { time_ns, price: 50.0 + rng.f64(), size: 1.0 + rng.f64() };
            let (traded, asked) = (rng.u32(..5).min(rng.u32(..5)), rng.u32(..5));
            for worker in markets.iter_mut().flatten() {
                worker.observe(traded, print).unwrap();
            }
            let [one, many, reference] = markets.each_mut().map(|m| only_answer(m, asked));
            let vol = |snapshot: Snapshot| snapshot.estimate.map_or(0.0, |estimate| estimate.vol);
            assert_eq!((one.time_ns, one.estimate), (many.time_ns, many.estimate), "seed {seed}");
            assert_eq!(one.spot.to_bits(), reference.spot.to_bits(), "seed {seed}");
            assert!((vol(one) - vol(reference)).abs() < 1e-10, "seed {seed}, time {time_ns}");
        }
    }
}

#[test]
fn quiet_symbols_give_their_panes_to_busy_ones_and_keep_their_volatility() {
    let span = Span::new(1000, 1);
    let windows = Windows { span, kernels: Kernels::Fast, max_symbols: 8, panes: 1002 };
    let mut market = workers(windows, 1);
    let mut last = Vec::new();
    for symbol in 0..8 {
        for step in 0..1000 {
            let time_ns = i64::from(symbol) * 1500 + step;
            let print = Print { time_ns, price: 10.0 + (step % 7) as f64, size: 1.0 };
            market[0].observe(symbol, print).unwrap();
        }
        last.push(only_answer(&mut market, symbol));
    }
    assert!(last.iter().all(|snapshot| snapshot.estimate.is_some()));
    assert_eq!((0..8).map(|symbol| only_answer(&mut market, symbol)).collect::<Vec<_>>(), last);
}

#[test]
fn a_pool_too_small_for_one_window_is_a_fault() {
    let span = Span::new(1000, 1);
    let mut market =
        workers(Windows { span, kernels: Kernels::Fast, max_symbols: 1, panes: 100 }, 1);
    let trade = |time_ns| market[0].observe(0, Print { time_ns, price: 1.0, size: 1.0 });
    assert_eq!((0..1000).try_for_each(trade), Err(Fault::PanesFull));
}

#[test]
fn a_shed_symbol_has_no_volatility_until_a_whole_window_has_passed() {
    let ample =
        Windows { span: Span::new(1000, 1), kernels: Kernels::Fast, max_symbols: 1, panes: 1002 };
    let (mut ample, mut tight) = (workers(ample, 1), workers(Windows { panes: 100, ..ample }, 1));
    let mut last_shed_ns = None;
    for time_ns in (0..500).chain((500..4000).step_by(50)) {
        let print = Print { time_ns, price: 10.0 + (time_ns % 7) as f64, size: 1.0 };
        ample[0].observe(0, print).unwrap();
        if tight[0].observe(0, print).is_err() {
            tight[0].shed(0, print).unwrap();
            last_shed_ns = Some(time_ns);
        }
        let (got, whole) = (only_answer(&mut tight, 0), only_answer(&mut ample, 0));
        let vol = |snapshot: Snapshot| snapshot.estimate.map_or(0.0, |estimate| estimate.vol);
        assert_eq!(got.spot, print.price);
        assert_eq!(got.is_overloaded, last_shed_ns.is_some_and(|at_ns| time_ns <= at_ns + 1000));
        assert!((vol(got) - if got.is_overloaded { 0.0 } else { vol(whole) }).abs() < 1e-12);
    }
    assert!(last_shed_ns.is_some() && !only_answer(&mut tight, 0).is_overloaded);
}

#[test]
fn the_first_status_that_applies_stands() {
    let rules = Rules { max_age_ns: Some(10), ..Rules::DEFAULT };
    let status = |contract: Contract, snapshot: Snapshot| {
        let mut result = Priced::BLANK;
        rules.answer((100, 0), &contract, &snapshot, &crate::terms::Terms::NONE, &mut result);
        result.status()
    };
    let option = |strike, years| Contract::european(Right::Put, strike, years, 0.0);
    let untraded = Snapshot::untraded(&PriceStddev);
    let traded = |time_ns, warming: Option<bool>| Snapshot {
        spot: 5.0,
        time_ns,
        estimate: warming.map(|warming| Estimate { vol: 0.2, warming }),
        is_overloaded: false,
    };
    let own_vol = |vol| Contract { vol: Some(vol), ..option(5.0, 1.0) };
    for (contract, snapshot, want) in [
        (option(0.0, -1.0), untraded, Status::Invalid),
        (option(5.0, f64::NAN), untraded, Status::Invalid),
        (own_vol(-0.1), untraded, Status::Invalid),
        (option(5.0, -1.0), untraded, Status::Expired),
        (option(5.0, 0.0), untraded, Status::NoTrade),
        (option(5.0, 1.0), traded(0, None), Status::NoVolatility),
        (option(5.0, 1.0), traded(89, Some(true)), Status::Stale),
        (option(5.0, 1.0), traded(90, Some(true)), Status::Warming),
        (own_vol(0.0), traded(90, Some(true)), Status::Ok),
        (own_vol(0.3), traded(90, None), Status::Ok),
        (option(5.0, 1.0), traded(100, Some(false)), Status::Ok),
    ] {
        assert_eq!(status(contract, snapshot), want, "{contract:?} at {snapshot:?}");
    }
}
