//! The simulation, and its account of its own error.

use super::*;

#[test]
fn the_standard_error_covers_the_true_one() {
    let cases = [
        (Call, [100.0, 100.0, 1.0, 0.05, 0.02, 0.2]),
        (Put, [100.0, 140.0, 0.5, 0.05, 0.0, 0.3]),
        (Call, [100.0, 300.0, 0.25, 0.0, 0.0, 0.2]),
        (Call, [100.0, 100.0, 4.0, 0.01, 0.0, 4.0]),
        (Put, [100.0, 100.0, 1e-6, 0.0, 0.0, 1e-4]),
    ];
    for paths in [MIN_PATHS, 1000, 4000] {
        for (right, inputs) in cases {
            let problem = european(right, inputs);
            let want = value(BLACK_SCHOLES, problem).price;
            let problems: Vec<_> =
                (0..2000).map(|position| Problem { position, ..problem }).collect();
            let simd = *simd_levels().last().unwrap();
            let runs = value_all(simulation(paths, 7), simd, &problems, 64);
            let mean = |of: &dyn Fn(&Valuation) -> f64| runs.iter().map(of).sum::<f64>() / 2000.0;

            let covered = mean(&|run| f64::from((run.price - want).abs() < 2.0 * run.std_error));
            assert!((0.91..0.97).contains(&covered), "{covered} of {paths} paths: {problem:?}");
            let claimed = mean(&|run| run.std_error.powi(2)).sqrt();
            let actual = mean(&|run| (run.price - want).powi(2)).sqrt();
            assert!((claimed / actual - 1.0).abs() < 0.1, "{claimed:e} {actual:e} {problem:?}");
            assert!(mean(&|run| run.price - want).abs() < 0.1 * actual, "biased: {problem:?}");
        }
    }
}

#[test]
fn simulated_prices_and_greeks_approach_the_formulas() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..30 {
        let (method, problem) = (simulation(100_000, rng.u64(..)), listed_problem(&mut rng));
        let (got, want) = (value(method, problem), value(plain(method), problem));
        assert_eq!(want.price, value(plain(BLACK_SCHOLES), problem).price);
        assert!((got.price - want.price).abs() < 5.0 * got.std_error + 1e-12, "{problem:?}");
        assert!(got.std_error < 2e-3 * want.price, "{problem:?}");
        assert_all_near(greeks(method, problem), greeks(plain(method), problem), 3e-3, &problem);
    }
}

#[test]
fn seed_and_position_pick_the_draws() {
    let call = european(Call, [100.0, 100.0, 1.0, 0.05, 0.0, 0.2]);
    let price = |seed, position| value(simulation(100, seed), Problem { position, ..call }).price;
    let mut prices: Vec<_> = (0..400).map(|at| price(at / 20, at % 20).to_bits()).collect();
    prices.sort_unstable();
    prices.dedup();
    assert_eq!(prices.len(), 400);

    let dividends = &[Dividend { years: 2.0, amount: 1.0 }];
    assert_eq!(value(simulation(100, 3), Problem { dividends, ..call }).price, price(3, 0));
}

#[test]
fn only_plain_european_options_are_simulated() {
    let call = european(Call, [100.0, 100.0, 1.0, 0.05, 0.0, 0.2]);
    let dividends = &[Dividend { years: 0.5, amount: 1.0 }];
    for method in [simulation(100, 0), plain(simulation(100, 0))] {
        for problem in [Problem { style: Style::American, ..call }, Problem { dividends, ..call }] {
            assert_eq!(value(method, problem).status, Status::Invalid);
        }
    }
}
