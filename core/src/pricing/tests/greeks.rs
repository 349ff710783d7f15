//! Sensitivities, and the shape of prices that they describe.

use super::*;

#[test]
fn greeks_give_published_values() {
    // Haug, The Complete Guide to Option Pricing Formulas (1998).
    let table = [
        (Call, [105.0, 100.0, 0.5, 0.1, 0.1, 0.36], 0, 0.5946),
        (Put, [105.0, 100.0, 0.5, 0.1, 0.1, 0.36], 0, -0.3566),
        (Call, [55.0, 60.0, 0.75, 0.1, 0.0, 0.3], 1, 0.0278),
        (Call, [55.0, 60.0, 0.75, 0.1, 0.0, 0.3], 2, 18.9358),
        (Put, [430.0, 405.0, 1.0 / 12.0, 0.07, 0.05, 0.2], 3, -31.1924),
        (Call, [72.0, 75.0, 1.0, 0.09, 0.0, 0.19], 4, 38.7325),
    ];
    for method in every_method() {
        for (right, inputs, index, want) in table {
            let got = greeks(method, european(right, inputs))[index];
            assert!((got - want).abs() < 1e-4, "{got} is not {want}: {method:?}");
        }
    }
}

#[test]
fn greeks_are_the_slopes_of_the_price() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..1000 {
        let problem = listed_problem(&mut rng);
        let Problem { spot, years, rate, vol, .. } = problem;
        let price = |problem| value(BLACK_SCHOLES, problem).price;
        let slope = |at: &dyn Fn(f64) -> f64| (at(1e-6) - at(-1e-6)) / 2e-6;
        let want = [
            slope(&|by| price(Problem { spot: spot + by, ..problem })),
            slope(&|by| greeks(BLACK_SCHOLES, Problem { spot: spot + by, ..problem })[0]),
            slope(&|by| price(Problem { vol: vol.map(|vol| vol + by), ..problem })),
            slope(&|by| price(Problem { years: years - by, ..problem })),
            slope(&|by| price(Problem { rate: rate + by, ..problem })),
        ];
        assert_all_near(greeks(BLACK_SCHOLES, problem), want, 1e-6, &problem);
    }
}

#[test]
fn fast_greeks_equal_the_plain_ones_and_change_no_price() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3000 {
        let problem = listed_problem(&mut rng);
        let want = greeks(plain(BLACK_SCHOLES), problem);
        for method in [BLACK_SCHOLES, tree(2048)] {
            assert_all_near(greeks(method, problem), want, 1e-11, &problem);
            assert_eq!(value(with_greeks(method), problem).price, value(method, problem).price);
        }
    }
}

#[test]
fn with_no_variance_left_greeks_are_those_of_the_payoff() {
    let (cash, shares) = (100.0 * (-0.1f64).exp(), (-0.04f64).exp());
    let carry = 0.02 * 110.0 * shares - 0.05 * cash;
    let table = [
        (Put, [90.0, 100.0, 0.0, 0.05, 0.0, 0.2], [-1.0, 0.0, 0.0, 5.0, 0.0]),
        (Call, [90.0, 100.0, 0.0, 0.05, 0.0, 0.2], [0.0; 5]),
        (Call, [100.0, 100.0, 0.0, 0.0, 0.0, 0.2], [0.5, 0.0, 0.0, 0.0, 0.0]),
        (Call, [110.0, 100.0, 2.0, 0.05, 0.02, 0.0], [shares, 0.0, 0.0, carry, 2.0 * cash]),
    ];
    for method in every_method().chain([simulation(100, 0)]) {
        for (right, inputs, want) in table {
            let problem = european(right, inputs);
            assert_all_near(greeks(method, problem), want, 1e-14, &problem);
        }
    }
}

#[test]
fn calls_and_puts_keep_parity() {
    let mut rng = Rng::with_seed(3);
    for method in [BLACK_SCHOLES, tree(7), tree(2048), simulation(100, 0)] {
        for _ in 0..2000 {
            let call = Problem { right: Call, ..random_problem(&mut rng, method.steps) };
            let (asset, cash) = present_values(&call);
            let put = value(method, Problem { right: Put, ..call }).price;
            assert_price(method, call, put + asset - cash, 4e-12);
        }
    }
}

#[test]
fn prices_move_the_right_way() {
    let mut rng = Rng::with_seed(4);
    for method in [BLACK_SCHOLES, tree(2048)] {
        for _ in 0..3000 {
            let problem = listed_problem(&mut rng);
            let (price, factor) =
                (value(method, problem).price, 1.0 + log_uniform(&mut rng, 1e-3, 1.0));
            let gain = |moved| value(method, moved).price - price;
            let sign = if problem.right == Call { 1.0 } else { -1.0 };
            assert!(sign * gain(Problem { spot: problem.spot * factor, ..problem }) > -1e-9);
            assert!(sign * gain(Problem { strike: problem.strike * factor, ..problem }) < 1e-9);
            assert!(gain(Problem { vol: problem.vol.map(|vol| vol * factor), ..problem }) > -1e-9);
        }
    }
}

#[test]
fn plain_differences_find_the_formulas_on_a_lattice() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..10 {
        // Such a call is never exercised early.
        let call =
            Problem { right: Call, rate: 0.04, dividend_yield: 0.0, ..listed_problem(&mut rng) };
        let got = greeks(plain(tree(1000)), Problem { style: Style::American, ..call });
        assert_all_near(got, greeks(BLACK_SCHOLES, call), 0.03, &call);
    }
}
