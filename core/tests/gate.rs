//! The gate against a sorted merge: in seeded interleavings, and on real threads.

#![cfg(not(loom))]

use std::mem::MaybeUninit;
use tickgate_core::Arena;
use tickgate_core::gate::{Gate, Keyed, Pause, Reader, Shape, Writer};

/// Ordered as the gate must order it: by key, lane and place in the lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Tuple(i64, usize, usize);

impl Keyed for Tuple {
    fn key(&self) -> i64 {
        self.0
    }
}

type Ends = (Vec<Writer<'static, Tuple>>, Vec<Reader<'static, Tuple>>);

fn gate(shape: Shape) -> Ends {
    let memory =
        vec![MaybeUninit::uninit(); Gate::<Tuple>::bytes_needed(shape) + Arena::SLACK_BYTES];
    let mut gate = Gate::new(&mut Arena::new(memory.leak()), shape, Tuple::default()).unwrap();
    let writers = (0..shape.writers).map(|_| gate.writer()).collect();
    (writers, (0..shape.readers).map(|_| gate.reader()).collect())
}

/// Each lane's tuples, with many ties, and all of them in order.
fn streams(rng: &mut fastrand::Rng, lanes: usize, longest: usize) -> (Vec<Vec<Tuple>>, Vec<Tuple>) {
    let streams: Vec<Vec<Tuple>> = (0..lanes)
        .map(|lane| {
            let (mut key, stride) = (-20, rng.i64(1..6));
            let tuple = |place| {
                key += rng.i64(-stride..=stride).max(0);
                Tuple(key, lane, place)
            };
            (0..longest * (lane % 3) / 2 + 1).map(tuple).collect()
        })
        .collect();
    let mut merged = streams.concat();
    merged.sort();
    (streams, merged)
}

/// Sends one tuple or promises it; closes after the last.
fn offer(writer: &mut Writer<Tuple>, rest: &mut &[Tuple]) {
    match rest.first() {
        Some(&tuple) if writer.try_push(tuple).is_ok() => *rest = &rest[1..],
        Some(tuple) => writer.heartbeat(tuple.key()),
        None => writer.close(),
    }
}

#[test]
fn every_reader_sees_the_sorted_merge_or_a_common_prefix_of_it() {
    for seed in 0..600 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let shape = Shape {
            writers: rng.usize(1..6),
            readers: rng.usize(1..4),
            lane_slots: 1 << rng.u8(..4),
        };
        let (streams, merged) = streams(&mut rng, shape.writers, 120);
        let (mut writers, mut readers) = gate(shape);
        let mut unsent: Vec<_> = streams.iter().map(Vec::as_slice).collect();
        let mut seen = vec![(Vec::new(), Pause::Waiting); shape.readers];
        let cut_with = (seed % 3 == 0).then(|| rng.usize(1..=unsent[shape.writers - 1].len()));
        for turn in 0.. {
            assert!(turn < 1_000_000, "seed {seed} is stuck");
            let (lane, reader) = (rng.usize(..shape.writers), rng.usize(..shape.readers));
            if lane == shape.writers - 1 && Some(unsent[lane].len()) == cut_with {
                writers[lane].cut();
            } else {
                offer(&mut writers[lane], &mut unsent[lane]);
            }
            match readers[reader].try_pop() {
                Ok(tuple) => seen[reader].0.push(tuple),
                Err(pause) => seen[reader].1 = pause,
            }
            if seen.iter().all(|(_, pause)| *pause != Pause::Waiting) {
                break;
            }
        }
        assert!(seen.iter().all(|other| *other == seen[0]), "seed {seed}");
        match cut_with {
            None => assert_eq!(seen[0], (merged, Pause::Ended), "seed {seed}"),
            Some(_) => {
                assert!(merged.starts_with(&seen[0].0) && seen[0].1 == Pause::Cut, "seed {seed}")
            }
        }
    }
}

#[test]
fn threads_see_the_sorted_merge() {
    let shape = Shape { writers: 3, readers: 2, lane_slots: 256 };
    let (streams, merged) = streams(&mut fastrand::Rng::with_seed(1), shape.writers, 40_000);
    let ((writers, readers), merged) = (gate(shape), &merged);
    std::thread::scope(|scope| {
        for (mut writer, stream) in writers.into_iter().zip(&streams) {
            scope.spawn(move || {
                let mut unsent = stream.as_slice();
                while !unsent.is_empty() {
                    if writer.is_full() {
                        std::thread::yield_now();
                    }
                    offer(&mut writer, &mut unsent);
                }
                writer.close();
            });
        }
        for mut reader in readers {
            scope.spawn(move || {
                let mut seen = Vec::new();
                loop {
                    match reader.try_pop() {
                        Ok(tuple) => seen.push(tuple),
                        Err(Pause::Waiting) => std::thread::yield_now(),
                        Err(_) => break assert!(seen == *merged),
                    }
                }
            });
        }
    });
}

#[test]
fn the_slowest_reader_holds_a_lane_back_and_a_heartbeat_takes_no_slot() {
    let (mut writers, mut readers) = gate(Shape { writers: 1, readers: 2, lane_slots: 2 });
    let [first, second, third] = [0, 1, 9].map(|key| Tuple(key, 0, 0));
    assert_eq!(
        [first, second, third].map(|t| writers[0].try_push(t)),
        [Ok(()), Ok(()), Err(third)]
    );
    writers[0].heartbeat(9);
    assert_eq!(
        [(); 3].map(|()| readers[0].try_pop()),
        [Ok(first), Ok(second), Err(Pause::Waiting)]
    );
    assert_eq!(readers[0].watermark(), 9);
    assert_eq!(writers[0].try_push(third), Err(third));
    assert_eq!(readers[1].try_pop(), Ok(first));
    assert_eq!(writers[0].try_push(third), Ok(()));
}

#[test]
#[should_panic(expected = "in order")]
fn a_writer_cannot_go_back_on_a_heartbeat() {
    let (mut writers, _) = gate(Shape { writers: 1, readers: 1, lane_slots: 2 });
    writers[0].heartbeat(5);
    let _ = writers[0].try_push(Tuple(4, 0, 0));
}
