//! Holds the boundary method to known values, and to what must be true of any American price.

use std::vec;
use std::vec::Vec;

use fastrand::Rng;

use super::*;
use crate::pricing::tests::{european, log_uniform, simd_levels};
use crate::record::Right::{Call, Put};

/// Values `problems` in turn, with one memo.
fn value_all(simd: SimdLevel, greeks: bool, problems: &[Problem]) -> Vec<Option<Valuation>> {
    let mut memory = vec![f64::NAN; Memo::LEN + SCRATCH_LEN.max(fast::SCRATCH_LEN)];
    let (memo, scratch) = memory.split_at_mut(Memo::LEN);
    let mut memo = Memo::new(memo);
    problems.iter().map(|problem| value(simd, greeks, problem, &mut memo, scratch)).collect()
}

fn try_value(problem: Problem) -> Option<Valuation> {
    value_all(*simd_levels().last().unwrap(), true, &[problem])[0]
}

#[track_caller]
fn price(problem: Problem) -> f64 {
    try_value(problem).unwrap_or_else(|| panic!("no answer to {problem:?}")).price
}

fn european_price(problem: Problem) -> f64 {
    let problem = Problem { style: Style::European, ..problem };
    fast::value(SimdLevel::SCALAR, None, false, &problem, &mut [0.0; fast::SCRATCH_LEN]).price
}

fn american(right: Right, inputs: [f64; 6]) -> Problem<'static> {
    Problem { style: Style::American, ..european(right, inputs) }
}

/// From minutes to decades, with a rate and a yield that are often zero, equal or nearly so.
fn random_problem(rng: &mut Rng) -> Problem<'static> {
    let years = if rng.bool() { log_uniform(rng, 1e-5, 1.0) } else { log_uniform(rng, 0.1, 30.0) };
    let (vol, rate) = (log_uniform(rng, 0.03, 2.0), 0.001 + 0.1 * rng.f64());
    let other = [0.0, rate, rate * (0.95 + 0.1 * rng.f64()), 0.1 * rng.f64()][rng.usize(..4)];
    let (rate, dividend_yield) = if rng.bool() { (rate, other) } else { (other, rate) };
    let strike = 100.0 * ((vol * years.sqrt()).min(1.0) * (4.0 * rng.f64() - 2.0)).exp();
    american(if rng.bool() { Call } else { Put }, [100.0, strike, years, rate, dividend_yield, vol])
}

fn bits(valuation: &Option<Valuation>) -> Option<[u64; 6]> {
    valuation.map(
        |Valuation { price, greeks: Greeks { delta, gamma, vega, theta, rho }, .. }| {
            [price, delta, gamma, vega, theta, rho].map(f64::to_bits)
        },
    )
}

#[test]
fn the_premium_is_the_published_one() {
    // The high-precision example of Andersen, Lake and Offengenden.
    let put = american(Put, [100.0, 100.0, 1.0, 0.05, 0.05, 0.25]);
    let premium = price(put) - european_price(put);
    assert!((premium - 0.106_952_7).abs() < 5e-6, "{premium}");
}

#[test]
fn prices_are_the_known_ones() {
    // From QuantLib 1.44's QdFpAmericanEngine with its high-precision scheme.
    let table = [
        (Put, [75.528, 42.2865, 1.1397260273972603, 0.0184, 0.0, 0.465], 1.5010406348),
        (Put, [100.0, 70.1133, 1.663013698630137, 0.0916, -0.0055, 0.423], 4.2129617298),
        (Put, [412.91, 391.229, 1.1835616438356165, 0.0585, 0.0099, 0.0603], 0.6684568772),
        (Call, [695.94, 499.614, 2.8876712328767122, 0.0691, 0.0341, 0.094], 221.5538053922),
        (Call, [49.456, 58.5075, 1.210958904109589, 0.0, 0.0805, 0.134], 0.1318024682),
        (Put, [1.809, 0.924297, 2.3945205479452056, 0.0818, 0.0066, 1.5], 0.5184513116),
        (Call, [100.0, 105.138, 10.0, 0.0244, 0.0244, 0.0511], 3.6320156346),
        (Put, [5309.8, 5918.24, 2.6, 0.0508, 0.0, 0.116], 608.5153170502),
        (Put, [100.0, 100.0, 5.0 / 525_600.0, 0.05, 0.01, 0.3], 0.0368958442),
        (Put, [100.0, 101.0, 30.0, 0.04, 0.0, 0.01], 1.0),
        (Put, [100.0, 99.0, 30.0, 0.04, 0.07, 0.02], 20.082850444),
        (Put, [100.0, 120.0, 30.0, 0.06, 0.02, 0.25], 28.834781764),
        (Call, [100.0, 90.0, 2.0, 0.03, 0.05, 3.0], 92.1404914297),
        (Put, [100.0, 110.0, 1.0, 0.05, 0.0501, 0.3], 17.5079746035),
        (Put, [100.0, 110.0, 1.0, 0.05, 0.0499, 0.3], 17.4994457165),
        (Put, [100.0, 105.0, 3.0, 0.0, -0.02, 0.2], 14.4653358058),
        (Call, [100.0, 95.0, 3.0, -0.01, 0.0, 0.15], 11.579249108),
        (Put, [100.0, 100.0, 1.0, 1e-6, 0.0, 0.2], 7.9655156642),
    ];
    for (right, inputs, want) in table {
        let got = price(american(right, inputs));
        assert!((got - want).abs() < 5e-7 * inputs[0].max(inputs[1]), "{got} for {inputs:?}");
    }
}

#[test]
fn a_long_life_gives_the_perpetual_price() {
    let (rate, vol): (f64, f64) = (0.1, 0.1);
    let power = 2.0 * rate / (vol * vol);
    let boundary = 100.0 * power / (1.0 + power);
    let want = (100.0 - boundary) * (boundary / 100.0).powf(power);
    assert!((price(american(Put, [100.0, 100.0, 50.0, rate, 0.0, vol])) - want).abs() < 1e-5);
}

#[test]
fn without_a_gain_from_exercise_the_price_is_european() {
    for (right, rate, dividend_yield) in [(Call, 0.05, 0.0), (Put, 0.0, 0.0), (Put, -0.02, -0.01)] {
        let problem = american(right, [100.0, 105.0, 2.0, rate, dividend_yield, 0.3]);
        assert_eq!(price(problem), european_price(problem));
    }
}

#[test]
fn what_the_method_cannot_do_it_declines() {
    let two_boundaries = [100.0, 100.0, 1.0, -0.01, -0.03, 0.1];
    let at_vol = |vol| [100.0, 100.0, 1.0, 0.05, 0.0, vol];
    for inputs in [two_boundaries, at_vol(0.0), at_vol(1e-4), at_vol(1e3)] {
        assert!(try_value(american(Put, inputs)).is_none(), "{inputs:?}");
    }
}

#[test]
fn prices_keep_their_bounds_order_and_symmetry() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..1500 {
        let problem = random_problem(&mut rng);
        let Problem { right, spot, strike, years, rate, dividend_yield, .. } = problem;
        let (got, vol, slack) = (price(problem), problem.vol.unwrap(), 2e-6 * spot.max(strike));
        let (cash, asset, mirror, richer_spot) = match right {
            Put => (strike, spot, Call, spot * 0.99),
            Call => (spot, strike, Put, spot * 1.01),
        };
        assert!(got >= european_price(problem).max(cash - asset) && got <= cash, "{problem:?}");
        let mirrored = price(american(mirror, [strike, spot, years, dividend_yield, rate, vol]));
        assert!((mirrored - got).abs() < 1e-13 * cash, "{problem:?}");
        for richer in [
            Problem { spot: richer_spot, ..problem },
            Problem { years: years * 1.05, ..problem },
            Problem { vol: Some(vol * 1.05), ..problem },
        ] {
            assert!(price(richer) > got - slack, "{richer:?} against {problem:?}");
        }
    }
}

#[test]
fn extreme_inputs_give_a_bounded_answer_or_none() {
    let mut rng = Rng::with_seed(2);
    let extremes = [1e-300, 1e-30, 1e-12, 1e-5, 30.0, 1e7, 1e300];
    for _ in 0..5000 {
        let inputs = [100.0, 100.0, 1.0, 0.04, 0.03, 0.2]
            .map(|usual| if rng.u8(..3) == 0 { extremes[rng.usize(..7)] } else { usual });
        let problem = american(Put, inputs);
        if let Some(Valuation { price, greeks, .. }) = try_value(problem) {
            assert!(((inputs[1] - inputs[0]).max(0.0)..=inputs[1]).contains(&price), "{inputs:?}");
            let Greeks { delta, gamma, vega, theta, rho } = greeks;
            assert!(![delta, gamma, vega, theta, rho].iter().any(|x| x.is_nan()), "{inputs:?}");
        }
    }
}

#[test]
fn greeks_are_the_prices_derivatives() {
    let mut rng = Rng::with_seed(3);
    let mut checked = 0;
    for _ in 0..600 {
        let problem = random_problem(&mut rng);
        let Problem { spot, strike, years, rate, dividend_yield, .. } = problem;
        let (vol, valuation) = (problem.vol.unwrap(), try_value(problem).unwrap());
        let spread = (vol * years.sqrt()).min(1.0);
        // Differences mislead across the boundary, and where the rate crosses zero or the yield.
        if (valuation.price - (spot - strike).abs()).abs() < 0.01 * spread {
            continue;
        }
        checked += 1;
        let Greeks { delta, gamma, vega, theta, rho } = valuation.greeks;
        let check = |name, got: f64, unit: f64, of: &dyn Fn(f64) -> f64, step: f64| {
            let want = (of(step) - of(-step)) / (2.0 * step);
            let is_close = (got - want).abs() < 2e-3 * (want.abs() + unit);
            assert!(is_close, "{name} is {got}, not {want}, for {problem:?}");
        };
        let (nudge, worth) = (1e-3, 0.1 * spread * spot);
        let moved = |by| try_value(Problem { spot: spot + by, ..problem }).unwrap();
        check("delta", delta, 0.1, &|by| moved(by).price, nudge * worth);
        check("gamma", gamma, 0.05 / worth, &|by| moved(by).greeks.delta, nudge * worth);
        let at_vol = |by| price(Problem { vol: Some(vol + by), ..problem });
        check("vega", vega, worth / vol, &at_vol, nudge * vol);
        let later = |by| price(Problem { years: years - by, ..problem });
        check("theta", theta, worth / years, &later, nudge * years);
        if rate > 0.0 && rate != dividend_yield {
            let at_rate = |by| price(Problem { rate: rate + by, ..problem });
            check("rho", rho, 0.1 * spot * years, &at_rate, rate * nudge.min(0.03 * spread));
        }
    }
    assert!(checked > 400, "{checked}");
}

#[test]
fn gamma_stays_smooth_up_to_the_boundary() {
    let at = |spot| try_value(american(Put, [spot, 100.0, 1.0, 0.06, 0.0, 0.3])).unwrap().greeks;
    let (mut exercised, mut held): (f64, f64) = (50.0, 100.0);
    for _ in 0..40 {
        let spot = exercised.midpoint(held);
        *(if at(spot).gamma == 0.0 { &mut exercised } else { &mut held }) = spot;
    }
    // With no theta and a delta of −1, the Black-Scholes equation leaves this.
    let want = 2.0 * 0.06 * 100.0 / (0.3 * held).powi(2);
    for gap in [0.0, 1e-6, 1e-4, 1e-2] {
        let Greeks { delta, gamma, .. } = at(held + gap);
        assert!((gamma / want - 1.0).abs() < 1e-3 && (delta + 1.0).abs() < 1e-3, "{gap}");
    }
}

#[test]
fn no_bit_depends_on_the_width_the_memo_or_the_greeks() {
    let mut rng = Rng::with_seed(4);
    // More boundaries than the memo holds, each met again at other strikes.
    let terms: Vec<_> = (0..150).map(|_| random_problem(&mut rng)).collect();
    let chain: Vec<_> = (0..600)
        .map(|_| Problem { strike: 90.0 + 20.0 * rng.f64(), ..terms[rng.usize(..terms.len())] })
        .collect();
    let alone = |problem| bits(&value_all(SimdLevel::SCALAR, true, &[problem])[0]);
    let want: Vec<_> = chain.iter().copied().map(alone).collect();
    for simd in simd_levels() {
        assert!(value_all(simd, true, &chain).iter().map(bits).eq(want.clone()), "{simd:?}");
        for (got, want) in value_all(simd, false, &chain).iter().zip(&want) {
            assert_eq!(got.unwrap().price.to_bits(), want.unwrap()[0], "{simd:?}");
        }
    }
}
