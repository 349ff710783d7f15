//! Finds a symbol among others, however each is punctuated: BRKB, BRK.B, BRK/B and BRK-B are one.

use anyhow::{Result, bail};
use std::collections::HashMap;
use tickgate_core::symbol::Name;

/// Symbols, numbered by their place.
pub struct Symbols {
    names: Vec<Name>,
    by_letters: HashMap<String, Vec<u32>>,
}

impl Symbols {
    /// No name comes twice.
    pub fn new(names: Vec<Name>) -> Self {
        let mut by_letters: HashMap<_, Vec<_>> = HashMap::new();
        for (name, number) in names.iter().zip(0..) {
            by_letters.entry(letters(name)).or_default().push(number);
        }
        Self { names, by_letters }
    }

    pub fn name(&self, number: u32) -> Name {
        self.names[number as usize]
    }

    /// The number of `name` itself, or else of the only symbol that differs from it in punctuation.
    pub fn find(&self, name: &Name) -> Result<Option<u32>> {
        let alike = self.by_letters.get(&letters(name)).map_or(&[][..], Vec::as_slice);
        match (alike.iter().find(|&&number| self.name(number) == *name), alike) {
            (None, []) => Ok(None),
            (Some(&number), _) | (None, &[number]) => Ok(Some(number)),
            (None, &[first, second, ..]) => {
                let (first, second) = (self.name(first), self.name(second));
                bail!(
                    "the symbol {name:?} could be {first:?} or {second:?}: spell it as one of them"
                )
            }
        }
    }
}

pub(super) fn letters(name: &Name) -> String {
    name.as_str().replace(['.', '/', '-', '_', ' '], "")
}
