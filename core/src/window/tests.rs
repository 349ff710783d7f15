use super::*;
use crate::arena::leaked;
use core::cell::Cell;
use std::vec::Vec;

/// A polynomial hash: associative but not commutative, so a pane out of order shows.
#[derive(Default)]
struct Ordered {
    merges: Cell<usize>,
}

impl Merge for Ordered {
    type Summary = (u64, u64);
    const EMPTY: (u64, u64) = (0, 1);

    fn merge(&self, older: &(u64, u64), newer: &(u64, u64)) -> (u64, u64) {
        self.merges.set(self.merges.get() + 1);
        (older.0.wrapping_mul(newer.1).wrapping_add(newer.0), older.1.wrapping_mul(newer.1))
    }
}

/// Not associative, as floating point is not, so any change of grouping shows.
struct Grouped;

impl Merge for Grouped {
    type Summary = u64;
    const EMPTY: u64 = 0;

    fn merge(&self, older: &u64, newer: &u64) -> u64 {
        if *older == 0 || *newer == 0 { older | newer } else { older.rotate_left(7) ^ newer | 1 }
    }
}

fn panes<M: Merge>(span: Span) -> Panes<'static, M::Summary> {
    let most = span.most_panes(u64::MAX) as usize;
    Panes::new(&mut leaked(Panes::<M::Summary>::bytes_needed(most, 1)), most, 1, M::EMPTY).unwrap()
}

fn pause_ns(rng: &mut fastrand::Rng, size_ns: i64) -> i64 {
    if rng.u16(..400) == 0 { rng.i64(0..2 * size_ns) } else { rng.i64(0..4) }
}

#[test]
fn equals_a_brute_force_window() {
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (size_ns, advance_ns) = (rng.i64(1..1500) >> rng.u8(..9) | 1, rng.i64(1..12));
        let span = Span::new(size_ns, advance_ns);
        let (merge, mut panes) = (Ordered::default(), panes::<Ordered>(span));
        let (mut window, mut seen, mut time_ns) = (Window::new(Ordered::EMPTY), Vec::new(), -500);
        for _ in 0..1000 {
            time_ns += pause_ns(&mut rng, size_ns);
            let (reach, value) = (span.reach(time_ns), (rng.u64(..), 0x9e37_79b9_7f4a_7c15));
            window.move_to(reach.ended, usize::MAX, &mut panes, &merge).unwrap();
            window.add(reach, value, &merge);
            seen.push((time_ns, value));

            let start_ns = (time_ns - size_ns).div_euclid(advance_ns) * advance_ns;
            let inside = seen.iter().filter(|(at, _)| (start_ns..start_ns + size_ns).contains(at));
            let want = inside.fold(Ordered::EMPTY, |total, (_, value)| merge.merge(&total, value));
            assert_eq!(window.summary(&panes, &merge), want, "seed {seed}, time {time_ns}");
        }
    }
}

#[test]
fn sweeping_ahead_changes_no_bit() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let size_ns = rng.i64(1..1500) >> rng.u8(..6) | 1;
        let span = Span::new(size_ns, rng.i64(1..8));
        let mut plain = (Window::new(0), panes::<Grouped>(span));
        let mut swept = (Window::new(0), panes::<Grouped>(span));
        let mut time_ns = 0;
        for _ in 0..2000 {
            time_ns += pause_ns(&mut rng, size_ns);
            let (reach, value) = (span.reach(time_ns), rng.u64(1..));
            if rng.bool() {
                swept.0.move_to(reach.ended, rng.usize(..4), &mut swept.1, &Grouped).unwrap();
                continue;
            }
            let [plain, swept] = [&mut plain, &mut swept].map(|(window, panes)| {
                window.move_to(reach.ended, usize::MAX, panes, &Grouped).unwrap();
                window.add(reach, value, &Grouped);
                window.summary(panes, &Grouped)
            });
            assert_eq!(plain, swept, "seed {seed}, time {time_ns}");
        }
    }
}

#[test]
fn no_value_of_a_steady_stream_pays_for_the_window_nor_does_the_first_after_it_empties() {
    let span = Span::new(10_000, 1);
    let (merge, mut panes) = (Ordered::default(), panes::<Ordered>(span));
    let mut window = Window::new(Ordered::EMPTY);
    for time_ns in (0..50_000).chain(1_000_000..1_020_000) {
        let reach = span.reach(time_ns);
        window.move_to(reach.ended, usize::MAX, &mut panes, &merge).unwrap();
        window.add(reach, (1, 3), &merge);
        assert!(merge.merges.take() <= 25, "at {time_ns}");
    }
}
