//! Inputs that pricers get wrong, in every model and style.

use super::*;

const AMERICAN: Style = Style::American;
const EUROPEAN: Style = Style::European;

#[test]
fn known_pitfalls_have_their_prices() {
    let table = [
        (Call, EUROPEAN, [111.205, 111.0, 0.5 / 365.0, 0.0, 0.0, 1e-5], 0.205, 1e-9),
        (Put, AMERICAN, [90.0, 100.0, 0.0, 0.05, 0.0, 0.2], 10.0, 1e-12),
        (Call, EUROPEAN, [100.0, 102.0, 1.0, 0.05, 0.02, 0.0], 0.9944660316027, 1e-9),
        (Put, AMERICAN, [90.0, 100.0, 1.0, 0.05, 0.0, 0.0], 10.0, 1e-9),
        // The best date to exercise is neither now nor expiry.
        (Call, AMERICAN, [100.0, 25.0, 5.0, 0.1, 0.02, 0.0], 75.65932872, 1e-4),
        // The tree's probability is above one.
        (Call, EUROPEAN, [100.0, 100.0, 1.0, 0.05, 0.0, 0.001], 4.877057549929, 1e-8),
        (Call, AMERICAN, [100.0, 80.0, 3.0, -0.05, 0.0, 0.03], 20.0, 1e-6),
        (Call, AMERICAN, [100.0, 100.0, 1.0, 0.0, 0.02, 0.2], 7.110809, 2e-3),
        (Put, EUROPEAN, [4600.0, 4400.0, 5.0 / 365.0, 0.01, 0.0, 0.19], 0.8378506779199, 3e-3),
    ];
    for method in usual_methods() {
        for (right, style, inputs, want, tolerance) in table {
            let got = value(method, Problem { style, ..european(right, inputs) }).price;
            assert!((got - want).abs() <= tolerance, "{got} is not {want}: {method:?}");
        }
    }
}

#[test]
fn a_dividend_the_day_before_expiry_is_captured() {
    let call = european(Call, [2900.0, 2800.0, 28.0 / 365.0, 0.0, 0.0, 0.2]);
    let dividends = &[Dividend { years: 27.0 / 365.0, amount: 40.0 }];
    for method in usual_methods() {
        let got = value(method, Problem { style: AMERICAN, dividends, ..call }).price;
        assert!((got - 124.303).abs() <= 0.08, "{got}: {method:?}");
    }
}

#[test]
fn known_pitfalls_have_their_statuses_and_implied_volatilities() {
    for method in usual_methods() {
        let status = |right, inputs| value(method, european(right, inputs)).status;
        assert_eq!(status(Put, [90.0, 100.0, -0.01, 0.05, 0.0, 0.2]), Status::Expired);
        assert_eq!(status(Call, [-5.0, 100.0, 1.0, 0.05, 0.0, 0.2]), Status::Invalid);

        let imply = |right, [spot, strike, years, rate, price]: [f64; 5]| {
            let problem = european(right, [spot, strike, years, rate, 0.0, 0.0]);
            value(method, Problem { vol: None, market_price: Some(price), ..problem })
        };
        let cheap = imply(Call, [4127.83, 2600.0, 190.0 / 360.0, 0.01, 1529.75]);
        assert_eq!(cheap.status, Status::BelowBound);
        assert_eq!(imply(Call, [100.0, 100.0, 1.0, 0.01, 100.5]).status, Status::AboveBound);
        let put = imply(Put, [3576.1, 3575.0, 0.139726, -0.00618873, 107.35]);
        assert!((put.implied_vol - 0.1994166547263).abs() <= 1e-4, "{put:?}");
    }
}

fn usual_methods() -> [Method; 4] {
    [Method::DEFAULT, BLACK_SCHOLES, plain(Method::DEFAULT), plain(BLACK_SCHOLES)]
}

#[test]
fn wild_european_inputs_give_a_status_or_sound_numbers() {
    let mut rng = Rng::with_seed(1);
    for method in [BLACK_SCHOLES, tree(6), simulation(100, 0)] {
        for _ in 0..10_000 {
            let problem = wild_quote(&mut rng);
            assert_sound(method, problem);
            assert_sound(plain(method), problem);
        }
    }
}

#[test]
fn wild_inputs_of_any_style_give_a_status_or_sound_numbers() {
    let mut rng = Rng::with_seed(2);
    let styles = [1, 4, 12].map(|exercises_per_year| Style::Bermudan { exercises_per_year });
    let styles = [&styles[..], &[EUROPEAN, AMERICAN, AMERICAN]].concat();
    for (method, count) in
        [(tree(1), 100), (tree(40), 200), (plain(tree(6)), 50), (BLACK_SCHOLES, 200)]
    {
        for _ in 0..count {
            let dividends = [0.3, 0.6].map(|years| Dividend {
                years: wild(&mut rng, years),
                amount: wild(&mut rng, 2.0),
            });
            let (style, dividends) = (styles[rng.usize(..6)], &dividends[..rng.usize(..3)]);
            assert_sound(method, Problem { style, dividends, ..wild_quote(&mut rng) });
        }
    }
}

#[track_caller]
fn assert_sound(method: Method, problem: Problem) {
    let simd = *simd_levels().last().unwrap();
    let got = value_all(with_greeks(method), simd, &[problem], 1)[0];
    let has_price = got.status == Status::Ok
        || (matches!(got.status, Status::BelowBound | Status::AboveBound) && problem.vol.is_some());
    let has_implied_vol = got.status == Status::Ok && problem.market_price.is_some();
    let is_amount = |value: f64| value.is_finite() && value.is_sign_positive();
    let (floor, ceiling) = bounds(&problem);
    let slack = 1e-12 * ceiling.max(problem.spot).max(problem.strike);
    let is_sound = if has_price {
        is_amount(got.price)
            && (floor - slack..=ceiling + slack).contains(&got.price)
            && in_order(got.greeks).iter().all(|greek| greek.is_finite())
            && (method.model != Model::MonteCarlo || is_amount(got.std_error))
            && (!has_implied_vol || is_amount(got.implied_vol))
    } else {
        got.price.is_nan() && got.status != Status::Unpriced
    };
    assert!(is_sound, "{method:?} {problem:?} {got:?}");
}
