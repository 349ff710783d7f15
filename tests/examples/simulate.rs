//! Runs the simulator on one seed or on many, and prints how often it reached each situation.

use std::process::ExitCode;
use tickgate_tests::sim::simulate;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|arg| arg.parse()).collect();
    let (first, count) = match numbers.as_deref() {
        Ok(&[seed]) => (seed, 1),
        Ok(&[first, count]) => (first, count),
        _ => {
            eprintln!("usage: simulate FIRST_SEED [COUNT]");
            return ExitCode::from(2);
        }
    };
    match simulate((0..count).map(|nth| first.wrapping_add(nth))) {
        Ok(coverage) => {
            coverage.iter().for_each(|(situation, seeds)| println!("{seeds:>8}  {situation}"));
            println!("{count:>8}  passed");
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("{failure:?}");
            ExitCode::FAILURE
        }
    }
}
