//! Times an ARIMA fit of a file of points, one a line, and prints the result as JSON.
//! `arima.py` runs it beside statsforecast and statsmodels.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use tickgate_core::arima::{Model, Order};

const USAGE: &str = "usage: arima FILE P D Q (or run tests/benches/arima.py)";
/// Fits are repeated for this long, and the quickest counts.
const BUDGET: Duration = Duration::from_millis(200);

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [path, p, d, q] = &arguments[..] else {
        eprintln!("{USAGE}");
        // A plain `cargo bench` goes on to the other benchmarks.
        std::process::exit(if arguments.is_empty() { 0 } else { 2 });
    };
    let order = Order { p: p.parse()?, d: d.parse()?, q: q.parse()? };
    let series: Vec<f64> =
        std::fs::read_to_string(path)?.lines().map(str::parse).collect::<Result<_, _>>()?;
    let mut scratch = vec![0.0; Model::scratch_len(order, series.len())];

    let (began, mut best) = (Instant::now(), Duration::MAX);
    let model = loop {
        let start = Instant::now();
        let model = black_box(Model::fit(order, black_box(&series), &mut scratch));
        best = best.min(start.elapsed());
        if began.elapsed() > BUDGET {
            break model;
        }
    };
    let result = serde_json::json!({
        "seconds": best.as_secs_f64(),
        "fitness": format!("{:?}", model.fitness()),
        "log_likelihood": model.log_likelihood(),
        "ar": model.ar(order),
        "ma": model.ma(order),
        "mean": model.mean(),
        "sigma2": model.sigma2(),
    });
    println!("{result}");
    Ok(())
}
