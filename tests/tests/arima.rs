//! ARIMA fits and forecasts beside statsmodels' (`fixtures/arima/fit.py`), and at their edges.

use std::f64::consts::TAU;

use bytemuck::{Zeroable, bytes_of};
use serde_json::Value;
use tickgate_core::arima::{Fitness, Model, Order};

/// Standard errors to each side of a 95% interval.
const Z_95: f64 = 1.959963984540054;

/// A series, as a function of time.
type Curve = fn(f64) -> f64;

const fn order(p: u8, d: u8, q: u8) -> Order {
    Order { p, d, q }
}

fn every_order() -> impl Iterator<Item = Order> {
    let terms = || 0..=Order::MAX_TERMS;
    (0..=Order::MAX_DIFFERENCES)
        .flat_map(move |d| terms().flat_map(move |p| terms().map(move |q| order(p, d, q))))
}

/// An ARMA process, summed `sums` times and raised by 100.
fn generate(mut seed: u64, points: usize, ar: &[f64], ma: &[f64], sums: usize) -> Vec<f64> {
    let (mut shocks, mut values) = (Vec::new(), Vec::new());
    for _ in 0..points {
        let mut shock = -6.0;
        for _ in 0..12 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            shock += (seed >> 32) as f64 / 4294967296.0;
        }
        let past = ar.iter().zip(values.iter().rev()).chain(ma.iter().zip(shocks.iter().rev()));
        values.push(shock + past.map(|(weight, value)| weight * value).sum::<f64>());
        shocks.push(shock);
    }
    for _ in 0..sums {
        (1..points).for_each(|t| values[t] += values[t - 1]);
    }
    values.iter().map(|value| 100.0 + value).collect()
}

/// The scratch memory starts as NaNs, so any use of what it held shows.
fn fit(order: Order, series: &[f64]) -> Model {
    Model::fit(order, series, &mut vec![f64::NAN; Model::scratch_len(order, series.len())])
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_near(got: &[f64], want: &[f64], tolerance: f64, order: Order) {
    let near = got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance);
    assert!(near && got.len() == want.len(), "{order:?}: {got:?}, want {want:?}");
}

#[test]
fn fits_and_forecasts_agree_with_statsmodels() {
    for line in include_str!("../fixtures/arima/statsmodels.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let [p, d, q] = [0, 1, 2].map(|i| case["order"][i].as_u64().unwrap() as u8);
        let (order, made, want) = (order(p, d, q), &case["series"], &case["want"]);
        let [seed, points, sums] = ["seed", "points", "sums"].map(|k| made[k].as_u64().unwrap());
        let [ar, ma] = ["ar", "ma"].map(|key| numbers(&made[key]));
        let series = generate(seed, points as usize, &ar, &ma, sums as usize);
        let forecasts = want["forecasts"].as_array().unwrap();
        let (fitted, later) = series.split_at(series.len() - forecasts.len());

        let mut model = fit(order, fitted);
        assert_eq!(model.fitness(), Fitness::Converged, "{order:?}");
        let [log_likelihood, mean, sigma2] =
            ["log_likelihood", "mean", "sigma2"].map(|key| want[key].as_f64().unwrap());
        assert!(model.log_likelihood() > log_likelihood - 1e-7, "{order:?}: {model:?}");
        assert_near(&[model.log_likelihood()], &[log_likelihood], 1e-4, order);
        assert_near(model.ar(order), &numbers(&want["ar"]), 1e-3, order);
        assert_near(model.ma(order), &numbers(&want["ma"]), 1e-3, order);
        assert_near(&[model.mean() / 100.0, model.sigma2()], &[mean / 100.0, sigma2], 1e-3, order);
        for (&value, want) in later.iter().zip(forecasts) {
            let (mean, error) = model.forecast(order).unwrap();
            let got = [mean, mean - Z_95 * error, mean + Z_95 * error];
            assert_near(&got, &numbers(want), 1e-3, order);
            model.observe(order, value);
        }
    }
}

#[test]
fn a_lesser_maximum_does_not_hold_the_search() {
    // A quick swing and a weak, slow drift: one pair of roots can follow either, and the drift is worth more.
    let order = order(1, 1, 1);
    let quick = generate(1, 20_000, &[-0.5], &[0.47], 1);
    let slow = generate(2, 20_000, &[0.998], &[], 1);
    let series: Vec<_> = quick.iter().zip(slow).map(|(quick, slow)| quick + 0.005 * slow).collect();
    let model = fit(order, &series);
    assert_eq!(model.fitness(), Fitness::Converged);
    assert!(model.ar(order)[0] > 0.99 && model.ma(order)[0] < -0.98, "{model:?}");
}

#[test]
fn every_order_fits_its_least_points_and_no_fewer() {
    for (seed, order) in every_order().enumerate() {
        let series = generate(seed as u64, order.least_points(), &[0.5], &[], 1);
        for short in [&series[1..], &[]] {
            assert_eq!(bytes_of(&fit(order, short)), bytes_of(&Model::zeroed()));
        }
        let model = fit(order, &series);
        let (mean, error) = model.forecast(order).unwrap();
        assert!(mean.is_finite() && error.is_normal(), "{order:?}: {model:?}");

        // White noise is a case of every order, and has its likelihood in closed form.
        let noise = fit(Order { p: 0, q: 0, ..order }, &series);
        let count = (series.len() - usize::from(order.d)) as f64;
        let least = -0.5 * count * ((TAU * noise.sigma2()).ln() + 1.0);
        assert!(model.log_likelihood() > least - 1e-6, "{order:?}: {model:?}");
    }
}

#[test]
fn no_model_gives_no_forecast() {
    let (order, mut model) = (order(1, 1, 1), Model::zeroed());
    model.observe(order, 1.0);
    assert_eq!((model.fitness(), model.forecast(order)), (Fitness::TooFew, None));
}

#[test]
fn a_series_with_nothing_left_to_fit_is_flat() {
    let ramp: Vec<_> = (0..50).map(|t| 100.0 + 0.01 * f64::from(t)).collect();
    for (d, series) in [(0, &[0.1; 50][..]), (0, &[0.0; 50]), (1, &[0.1; 50]), (2, &ramp)] {
        let order = order(1, d, 1);
        let model = fit(order, series);
        assert_eq!((model.fitness(), model.forecast(order)), (Fitness::Flat, None), "{order:?}");
    }
}

#[test]
fn scale_changes_only_the_units() {
    let series = generate(3, 400, &[0.6], &[-0.3], 1);
    for order in [order(1, 1, 1), order(2, 0, 1), order(0, 2, 2)] {
        let plain = fit(order, &series);
        let (mean, error) = plain.forecast(order).unwrap();
        for scale in [1e-300, 1e-9, -1.0, 1e9, 1e300] {
            let model = fit(order, &series.iter().map(|x| x * scale).collect::<Vec<_>>());
            assert_eq!(model.fitness(), Fitness::Converged);
            assert_near(model.ar(order), plain.ar(order), 1e-4, order);
            assert_near(model.ma(order), plain.ma(order), 1e-4, order);
            let got = model.forecast(order).unwrap();
            assert_near(&[got.0 / scale, got.1 / scale.abs()], &[mean, error], 1e-4, order);
            let shift = f64::from(400 - u16::from(order.d)) * scale.abs().ln();
            assert_near(&[model.log_likelihood() + shift], &[plain.log_likelihood()], 1e-6, order);
        }
    }
}

#[test]
fn differences_that_overflow_give_no_forecast() {
    let order = order(0, 1, 1);
    let signs = generate(4, 50, &[], &[], 0).into_iter().map(|x| f64::MAX.copysign(x - 100.0));
    let model = fit(order, &signs.collect::<Vec<_>>());
    assert_eq!((model.fitness(), model.forecast(order)), (Fitness::NotConverged, None));
    assert!(model.log_likelihood().is_finite());
}

#[test]
fn a_likelihood_without_a_maximum_does_not_converge() {
    // Each is predicted without error by a root on the unit circle, which no stationary model has.
    let cases: [(Order, Curve); 3] = [
        (order(1, 1, 0), |t| t),
        (order(1, 1, 1), |t| t % 2.0),
        (order(2, 0, 0), |t| (0.3 * t).sin()),
    ];
    for (order, curve) in cases {
        let series: Vec<_> = (0..200).map(|t| curve(t.into())).collect();
        let model = fit(order, &series);
        assert_eq!(model.fitness(), Fitness::NotConverged, "{order:?}: {model:?}");
        assert_near(&[model.forecast(order).unwrap().0], &[curve(200.0)], 1e-3, order);
    }
}

#[test]
fn degenerate_series_give_finite_models() {
    let curves: [Curve; 5] =
        [|t| t * t * t, |t| t % 3.0, f64::exp, |t| f64::from(t == 0.0), |t| f64::from(t > 38.0)];
    for curve in curves {
        let series: Vec<_> = (0..40).map(|t| curve(t.into())).collect();
        for order in every_order().step_by(11) {
            let model = fit(order, &series);
            let (mean, error) = model.forecast(order).unwrap();
            let words: &[f64] = bytemuck::cast_slice(bytes_of(&model));
            let finite = words.iter().chain([&mean, &error]).all(|word| word.is_finite());
            assert!(finite, "{order:?}: {model:?}");
        }
    }
}
