//! Which symbols get charts, when their rows come only once and there may be any number of them.

use super::Page;
use indicatif::HumanCount;
use std::cmp::Reverse;
use std::collections::HashMap;
use tickgate_core::symbol::Name;

/// So many symbols have plots at a time.
const MAX_FOLLOWED: usize = 256;
const FEW_NAMES: usize = 20;

/// Counts every symbol's rows, and keeps plots of type `T` for the busiest so far.
pub struct Busiest<T> {
    rows: HashMap<Name, u64>,
    /// With the rows that came before each was followed.
    followed: HashMap<Name, (u64, T)>,
    /// No symbol with up to so many rows can displace another.
    bar: u64,
}

impl<T> Default for Busiest<T> {
    fn default() -> Self {
        Self { rows: HashMap::new(), followed: HashMap::new(), bar: 0 }
    }
}

impl<T> Busiest<T> {
    /// Counts a row, and gives the plots to add it to, if its symbol is among the busiest.
    pub fn count(&mut self, symbol: &Name, blank: impl FnOnce() -> T) -> Option<&mut T> {
        let rows = *self.rows.entry(*symbol).and_modify(|rows| *rows += 1).or_insert(1);
        if self.followed.len() == MAX_FOLLOWED && !self.followed.contains_key(symbol) {
            self.make_way(rows)?;
        }
        Some(&mut self.followed.entry(*symbol).or_insert_with(|| (rows - 1, blank())).1)
    }

    /// Drops the quietest symbol for one with clearly more `rows`, so that equals do not take turns.
    fn make_way(&mut self, rows: u64) -> Option<()> {
        if rows <= self.bar {
            return None;
        }
        let (least, quietest) = self.followed.keys().map(|it| (self.rows[it], *it)).min()?;
        self.bar = least + least / 4 + 1;
        (rows > self.bar).then(|| drop(self.followed.remove(&quietest)))
    }

    /// Those of the busiest symbol.
    pub fn most_rows(&self) -> u64 {
        self.rows.values().copied().max().unwrap_or(0)
    }

    /// Heads and draws the `most` symbols with the most rows. It says what that leaves out, and which
    /// of the symbols that the user has `chosen` have no rows.
    pub fn show(
        &self,
        page: &mut Page,
        most: usize,
        chosen: &[Name],
        mut draw: impl FnMut(&mut Page, &T),
    ) {
        let absent = chosen.iter().filter(|it| !self.rows.contains_key(it));
        let mut absent = Vec::from_iter(absent.map(Name::to_string));
        if absent.len() > FEW_NAMES {
            absent[FEW_NAMES] = format!("{} in all", absent.len());
            absent.truncate(FEW_NAMES + 1);
        }
        if !absent.is_empty() {
            page.banner(
                super::Tone::Doubtful,
                "No rows",
                format_args!("for {}.", absent.join(", ")),
            );
        }
        let mut ranked = Vec::from_iter(&self.followed);
        ranked.sort_by_key(|(name, (missed, _))| (Reverse(self.rows[*name]), *missed, **name));
        ranked.truncate(most);
        if (1..self.rows.len()).contains(&ranked.len()) {
            let drawn_rows: u64 = ranked.iter().map(|(name, _)| self.rows[*name]).sum();
            page.paragraph(format_args!(
                "The {} symbols with the most rows are drawn. Left out: {} more, with {} rows.",
                ranked.len(),
                HumanCount((self.rows.len() - ranked.len()) as u64),
                HumanCount(self.rows.values().sum::<u64>() - drawn_rows),
            ));
        }
        for (name, (missed, plots)) in ranked {
            let rows = self.rows[name];
            let ending = if rows == 1 { "" } else { "s" };
            page.subsection(format_args!("{name} · {} row{ending}", HumanCount(rows)));
            if *missed > 0 {
                page.paragraph(format_args!(
                    "Its first {} are not drawn: they came before it was among the busiest.",
                    HumanCount(*missed)
                ));
            }
            draw(page, plots);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_symbol_is_drawn_however_late_it_comes() {
        let name = |text: &str| Name::new(text).unwrap();
        let quiet = (0..1000).map(|nth| name(&format!("Q{nth}")));
        let mut busiest = Busiest::default();
        for symbol in quiet.chain([name("LATE"); 50]).chain([name("Q7"); 9]) {
            busiest.count(&symbol, || 0).into_iter().for_each(|rows| *rows += 1);
        }
        assert_eq!((busiest.followed.len(), busiest.most_rows()), (MAX_FOLLOWED, 50));
        let (mut page, mut drawn) = (Page::new(""), Vec::new());
        busiest.show(&mut page, 2, &[name("Q999"), name("GONE")], |_, rows| drawn.push(*rows));
        assert_eq!(drawn, [48, 10]);
        let html = page.parts().into_string();
        for words in ["for GONE.", "999 more, with 999 rows", "LATE · 50 rows", "first 2 are not"]
        {
            assert!(html.contains(words), "{html}");
        }
    }
}
