//! A fingerprint of a run's results.

use crate::record::Priced;
use crate::symbol::Name;
use xxhash_rust::xxh3::Xxh3Default;

/// XXH3-128 of every result's bits. Clock stamps and the numbering of symbols are left out, so it
/// is the same for every layout, pace and machine.
#[derive(Clone, Default)]
pub struct Digest(Xxh3Default);

impl Digest {
    /// Adds the next result, whose symbol is `symbol`.
    pub fn add(&mut self, result: &Priced, symbol: &Name) {
        let mut result = *result;
        (result.head.symbol, result.start_ns, result.end_ns) = (0, 0, 0);
        self.0.update(bytemuck::bytes_of(symbol));
        self.0.update(bytemuck::bytes_of(&result));
    }

    /// The digest so far. Tools show it as 32 hexadecimal digits.
    pub fn value(&self) -> u128 {
        self.0.digest128()
    }
}
