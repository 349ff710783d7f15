//! Why a sweep's figures may not be the machine's best, or those of pricing.

use super::index::{Index, Row};
use super::matrix::{Asked, Case, describe};
use super::plan::{Load, Plan, Run};
use crate::page::Unit;
use std::collections::BTreeMap;

/// Above this share of the cores' time, other programs have disturbed a run.
const BUSY_SHARE: f64 = 0.1;
/// Equal layouts disagree if one's top rate is over this many times another's.
const DISAGREEMENT: f64 = 1.5;

type Layout<'a> = (&'a BTreeMap<String, String>, Asked);

pub struct Doubts<'a> {
    /// The slowest and the fastest run of each layout whose runs disagree.
    unsteady: BTreeMap<Layout<'a>, [(f64, Run<'a>); 2]>,
    /// What others took in each run that they disturbed.
    busy_shares: Vec<f64>,
    /// What was priced in each run that priced under half of its results.
    priced_shares: Vec<f64>,
    verified: usize,
}

pub fn is_disturbed(row: &Row) -> bool {
    row.verified && row.others_share > Some(BUSY_SHARE)
}

pub fn is_mostly_unpriced(case: &Case, row: &Row) -> bool {
    case.has_pricers() && row.priced_share().is_some_and(|share| share < 0.5)
}

impl<'a> Doubts<'a> {
    pub fn new(plan: &'a Plan, index: &Index<'_>) -> Self {
        let mut doubts = Self {
            unsteady: BTreeMap::new(),
            busy_shares: Vec::new(),
            priced_shares: Vec::new(),
            verified: 0,
        };
        for run in plan.runs() {
            let Some(row @ &Row { throughput: Some(rate), .. }) = index.get(run) else { continue };
            doubts.verified += 1;
            doubts.busy_shares.extend(row.others_share.filter(|_| is_disturbed(row)));
            doubts
                .priced_shares
                .extend(row.priced_share().filter(|_| is_mostly_unpriced(run.case, row)));
            if run.load == Load::FullSpeed {
                let ends = doubts.unsteady.entry((&run.case.in_effect, run.case.asked));
                match ends.or_insert([(rate, run); 2]) {
                    [slowest, _] if rate < slowest.0 => *slowest = (rate, run),
                    [_, fastest] if rate > fastest.0 => *fastest = (rate, run),
                    _ => {}
                }
            }
        }
        doubts.unsteady.retain(|_, [slowest, fastest]| fastest.0 > DISAGREEMENT * slowest.0);
        doubts
    }

    pub fn is_unsteady(&self, case: &Case) -> bool {
        self.unsteady.contains_key(&(&case.in_effect, case.asked))
    }

    pub fn warnings(&self) -> Vec<String> {
        let busy = self.busy_shares.iter().copied().reduce(f64::max).map(|most| {
            format!(
                "the machine was busy: in {} of {} runs other programs took over {:.0}% of the cores' time, and up to {:.0}%. \
                 Their rows are marked busy; measure again with --force when it is quiet",
                self.busy_shares.len(),
                self.verified,
                BUSY_SHARE * 100.0,
                most * 100.0
            )
        });
        let apart = |[slowest, fastest]: &[(f64, Run<'_>); 2]| fastest.0 / slowest.0;
        let worst = self.unsteady.values().max_by(|a, b| apart(a).total_cmp(&apart(b)));
        let unsteady = worst.map(|ends @ [slowest, fastest]| {
            format!(
                "equal layouts disagree, by up to {:.1} times: [{}] gave from {} to {} results a second. \
                 Their rows are marked unsteady; measure on a quiet machine, or with longer runs",
                apart(ends),
                describe(&slowest.1.case.settings),
                Unit::Count.show(slowest.0),
                Unit::Count.show(fastest.0)
            )
        });
        let unpriced = self.priced_shares.iter().copied().reduce(f64::min).map(|least| {
            format!(
                "most results have no price in {} of {} runs, where as few as {:.0}% have one, so their speeds are not those of pricing. \
                 Each run's page says why; if it is no_volatility, give more trades or a fixed vol",
                self.priced_shares.len(),
                self.verified,
                least * 100.0
            )
        });
        unpriced.into_iter().chain(busy).chain(unsteady).collect()
    }
}
