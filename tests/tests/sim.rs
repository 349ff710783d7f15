//! The simulator's first seeds. `examples/simulate.rs` runs any others.

use tickgate_tests::sim::{Failure, simulate};

/// In seeds 17, 57 and 72, among others, one input is cut while another fills its lane.
#[test]
fn every_schedule_ends_with_the_models_results() -> Result<(), Failure> {
    for (situation, seeds) in simulate(0..10_000)? {
        assert!(seeds > 0, "in no seed {situation}");
    }
    Ok(())
}
