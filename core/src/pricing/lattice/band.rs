//! Which nodes of a tree matter. Heights are counted in jumps from the root.

use libm::{ceil, floor, sqrt};

/// By Hoeffding's inequality, under 3e-11 of the paths stray this many standard deviations.
const FAR: u32 = 7;

/// The nodes that enough paths reach, less those from which too few return to the strike.
pub struct Band {
    pub steps: u32,
    /// The mean move in one step.
    pub tilt: f64,
    pub strike_height: f64,
}

impl Band {
    /// The most nodes of one parity in [`Self::between`] two levels that lie `depth` apart.
    pub const fn max_nodes(steps: u32, depth: u32) -> usize {
        (FAR * (steps.isqrt() + 1) + depth / 2 + 4) as usize
    }

    /// Half the lowest and half the highest height that matters from level `early` to `late`.
    pub fn between(&self, early: u32, late: u32) -> (i32, i32) {
        let (far, steps) = (f64::from(FAR), f64::from(self.steps));
        let (early, late) = (f64::from(early), f64::from(late));
        let (means, left) = ([self.tilt * early, self.tilt * late], steps - early);
        let mean = means[0].max(means[1]);
        let target = self.strike_height - self.tilt.min(0.0) * left;

        let (reach, way_back) = (far * sqrt(late), far * sqrt(left));
        let high = if target >= mean + reach {
            mean + reach
        } else if mean >= target + way_back {
            target + way_back
        } else {
            // Here the way out and the way back share the allowance between them.
            let (span, gap) = (late + left, mean - target);
            let slack = late * left / span * (far * far - gap * gap / span);
            (mean * left + target * late) / span + sqrt(slack)
        };
        let low = (means[0].min(means[1]) - reach).max(-late);
        (floor(0.5 * low) as i32, ceil(0.5 * high.min(late).max(low)) as i32)
    }
}
