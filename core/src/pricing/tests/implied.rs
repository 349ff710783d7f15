//! European implied volatility.

use super::*;

fn quoted(problem: Problem<'_>, price: f64) -> Problem<'_> {
    Problem { vol: None, market_price: Some(price), ..problem }
}

#[test]
fn exact_prices_give_their_volatility_to_the_last_digits() {
    // A call on a spot of one for a year: strike, price from mpmath, and volatility.
    let table = [
        (1.0, 3.9894228040143265e-201, 1e-200),
        (1.0, 3.989422804014327e-10, 1e-09),
        (1.0, 0.07965567455405796, 0.2),
        (1.0, 0.500324235056446, 1.35),
        (1.0, 0.9544997361036416, 4.0),
        (1.000000001, 3.9559308962616765e-10, 2e-09),
        (1.0001, 7.513128938347376e-30, 1e-05),
        (1.01, 0.00399098304096907, 0.02),
        (1.2, 0.05440563467814307, 0.3),
        (2.0, 1.4097591849960821e-266, 0.02),
        (3.0, 0.29967018070443435, 1.5),
        (50.0, 0.7740755536392834, 4.0),
        (1e20, 6.75265686707423e-109, 2.0),
        (1e100, 0.059257612178327174, 20.0),
        (1e300, 0.7867246699534468, 38.0),
    ];
    for (strike, price, want) in table {
        let call = quoted(european(Call, [1.0, strike, 1.0, 0.0, 0.0, 0.0]), price);
        let got = value(BLACK_SCHOLES, call).implied_vol;
        assert!((got / want - 1.0).abs() < 3e-15, "{got:e} is not {want:e} at {strike:e}");
    }
}

#[test]
fn a_round_trip_loses_no_more_than_the_price_does() {
    let mut rng = Rng::with_seed(1);
    for (method, count) in [(BLACK_SCHOLES, 30_000), (plain(BLACK_SCHOLES), 1000)] {
        for _ in 0..count {
            let problem = random_problem(&mut rng, 1);
            let (vol, given) = (problem.vol.unwrap(), value(with_greeks(method), problem));
            let back = value(with_greeks(method), quoted(problem, given.price));
            let (asset, cash) = present_values(&problem);
            let rounding = 4e-15 * asset.max(cash).max(problem.spot).max(problem.strike);
            if back.status == Status::AboveBound {
                assert!(given.price > bounds(&problem).1 - rounding, "{problem:?}");
                continue;
            }
            assert!((back.price - given.price).abs() <= rounding, "{problem:?} {back:?}");
            let error = (back.implied_vol - vol).abs();
            assert!(
                error * given.greeks.vega.min(back.greeks.vega) <= rounding,
                "{problem:?} {back:?}"
            );
        }
    }
}

#[test]
fn a_broken_bound_is_named_and_a_given_volatility_still_prices() {
    let put = european(Put, [90.0, 100.0, 1.0, 0.0, 0.0, 0.2]);
    let table = [
        (put, -1.0, Status::BelowBound),
        (put, 9.999, Status::BelowBound),
        (put, 100.001, Status::AboveBound),
        (Problem { years: 0.0, ..put }, 10.5, Status::AboveBound),
        (Problem { right: Call, ..put }, -1e-300, Status::BelowBound),
        (put, 10.0, Status::Ok),
        (put, 15.0, Status::Ok),
    ];
    for method in every_method().chain([simulation(100, 0)]).map(with_greeks) {
        for (problem, price, status) in table {
            let alone = value(method, quoted(problem, price));
            let both = value(method, Problem { market_price: Some(price), ..problem });
            assert_eq!((alone.status, both.status), (status, status), "{method:?} at {price}");
            assert_eq!(alone.implied_vol.to_bits(), both.implied_vol.to_bits());
            let is_missing = [alone.price, alone.greeks.delta, alone.implied_vol].map(f64::is_nan);
            assert_eq!(is_missing, [status != Status::Ok; 3]);
            let unquoted = value(method, problem);
            assert_eq!((both.price, both.greeks), (unquoted.price, unquoted.greeks));
        }
    }
}

#[test]
fn intrinsic_value_in_decimals_implies_zero() {
    for method in [BLACK_SCHOLES, plain(BLACK_SCHOLES)] {
        // In binary, 100.2 − 100 is just over 0.2, and 100.1 − 100 just under 0.1.
        for (spot, years, price) in [(100.2, 1.0, 0.2), (100.2, 0.0, 0.2), (100.1, 0.0, 0.1)] {
            let call = european(Call, [spot, 100.0, years, 0.0, 0.0, 0.0]);
            assert_eq!(value(method, quoted(call, price)).implied_vol, 0.0);
        }
    }
}
