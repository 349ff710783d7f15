//! What the right to exercise early adds to a European put, given the boundary.
//!
//! While the spot is under the boundary, the holder earns interest on the strike and forgoes the
//! yield: the premium is `∫ r e^(−rt) Φ(−d₋) − q S e^(−qt) Φ(−d₊) dt`.

use pulp::{Simd, WithSimd};

use super::passes::{self, LOG_PEAK};
use super::put::{Put, Slopes};
use super::scheme::Scheme;

/// The premium of a unit put. Its derivatives are zero unless they were asked for.
#[derive(Clone, Copy, Default)]
pub struct Premium {
    pub value: f64,
    pub by_log_spot: f64,
    pub slopes: Slopes<f64>,
}

/// A job that finds the premium at a spot above the boundary.
pub struct Integrate<'a, const N: usize, const M: usize, const P: usize> {
    pub scheme: &'a Scheme<N, M, P>,
    pub put: Put,
    pub log_spot: f64,
    pub depths: &'a [f64; N],
    /// The depths' slopes, if derivatives are wanted.
    pub slopes: Option<Slopes<&'a [f64; N]>>,
    pub scratch: &'a mut [f64],
}

impl<const N: usize, const M: usize, const P: usize> WithSimd for Integrate<'_, N, M, P> {
    type Output = Premium;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Premium {
        let Self { scheme, put, log_spot, depths, slopes, scratch } = self;
        let Put { rate, payout, deviation } = put;
        let (shares, weight) = (scheme.premium_shares.as_flattened(), &scheme.premium_weight);
        // In each pair the cash comes first, and then the asset.
        let [[depth, terms], deviates, chances, worths, densities, [time, pull]] =
            passes::carve::<[[f64; P]; 2], 6>(scratch);

        passes::interpolate_depth(simd, shares, depths, depth);
        let (height, drift) = (log_spot - put.log_limit(), put.drift());
        for (at, root_time) in scheme.premium_root_time.iter().enumerate() {
            time[at] = root_time * root_time;
            let spread = deviation * root_time;
            deviates[0][at] = -(height + depth[at] + drift * time[at]) / spread;
            deviates[1][at] = deviates[0][at] - spread;
            worths[0][at] = -rate * time[at];
            worths[1][at] = log_spot - payout * time[at];
        }
        *chances = *deviates;
        passes::normal_cdf(simd, chances.as_flattened_mut());
        passes::exp(simd, worths.as_flattened_mut());
        for at in 0..P {
            for side in 0..2 {
                worths[side][at] *= weight[at];
                chances[side][at] *= worths[side][at];
            }
            terms[at] = rate * chances[0][at] - payout * chances[1][at];
        }
        let mut premium = Premium { value: passes::sum(terms), ..Premium::default() };
        let Some(slopes) = slopes else { return premium };

        for (density, deviate) in
            densities.as_flattened_mut().iter_mut().zip(deviates.as_flattened())
        {
            *density = LOG_PEAK - 0.5 * deviate * deviate;
        }
        passes::exp(simd, densities.as_flattened_mut());
        for (at, root_time) in scheme.premium_root_time.iter().enumerate() {
            let cash = rate * worths[0][at] * densities[0][at];
            let asset = payout * worths[1][at] * densities[1][at];
            // The derivative by the depth at this point.
            pull[at] = (asset - cash) / (deviation * root_time);
            terms[at] = asset * deviates[0][at] - cash * deviates[1][at];
        }
        let (by_height, by_deviation) = (passes::sum(pull), passes::sum(terms) / deviation);
        premium.by_log_spot = by_height - payout * passes::sum(&chances[1]);

        premium.slopes[2] = by_deviation;
        for (side, (growth, sign)) in [(rate, 1.0), (payout, -1.0)].into_iter().enumerate() {
            for at in 0..P {
                terms[at] = pull[at] * time[at] + (1.0 - growth * time[at]) * chances[side][at];
            }
            premium.slopes[side] = sign * passes::sum(terms);
        }

        // The boundary moves too.
        for at in 0..P {
            pull[at] = passes::per_depth(pull[at], depth[at]);
        }
        for (index, limit_slope) in put.log_limit_slopes().into_iter().enumerate() {
            passes::interpolate(simd, shares, (depths, slopes[index]), terms);
            for at in 0..P {
                terms[at] *= pull[at];
            }
            premium.slopes[index] += passes::sum(terms) - by_height * limit_slope;
        }
        premium
    }
}
