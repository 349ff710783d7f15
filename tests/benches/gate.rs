//! The gate against the `disruptor` crate: 64-byte tuples from one pinned writer to one pinned
//! reader. Rounds alternate between the two, and each figure is the median round.

use disruptor::{BusySpin, Polling, Producer};
use rustix::thread::{CpuSet, sched_setaffinity};
use std::hint::spin_loop;
use std::mem::MaybeUninit;
use std::time::Instant;
use tickgate_core::Arena;
use tickgate_core::gate::{Gate, Keyed, Pause, Shape};
use tickgate_linux::Cores;

const TUPLES: i64 = 2 << 20;
const SLOTS: usize = 4096;
const ROUNDS: usize = 31;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tuple([i64; 8]);

impl Keyed for Tuple {
    fn key(&self) -> i64 {
        self.0[0]
    }
}

/// Runs the two ends on two cores, checks what arrived, and gives millions of tuples a second.
fn race(write: impl FnOnce() + Send, read: impl FnOnce() -> i64 + Send) -> f64 {
    let cores = Cores::allowed();
    let pin = |nth: usize| {
        let mut only = CpuSet::new();
        only.set(*cores.numbers().get(nth).expect("two cores"));
        sched_setaffinity(None, &only).expect("an allowed core");
    };
    let started = Instant::now();
    let sum = std::thread::scope(|scope| {
        scope.spawn(|| (pin(0), write()));
        scope.spawn(|| (pin(1), read())).join().expect("the reader ends").1
    });
    assert_eq!(sum, TUPLES * (TUPLES - 1) / 2);
    TUPLES as f64 / started.elapsed().as_secs_f64() / 1e6
}

fn gate<const BATCH: i64>() -> f64 {
    const SHAPE: Shape = Shape { writers: 1, readers: 1, lane_slots: SLOTS };
    let bytes = Gate::<Tuple>::bytes_needed(SHAPE) + Arena::SLACK_BYTES;
    let mut memory = vec![MaybeUninit::uninit(); bytes];
    let mut gate = Gate::new(&mut Arena::new(&mut memory), SHAPE, Tuple([0; 8])).expect("memory");
    let (writer, reader) = (gate.writer(), gate.reader());
    let write = move || {
        let mut writer = writer;
        for batch in 0..TUPLES / BATCH {
            for number in batch * BATCH..(batch + 1) * BATCH {
                while !writer.stage(|slot| *slot = Tuple([number; 8])) {
                    spin_loop();
                }
            }
            writer.publish();
        }
        writer.close();
    };
    let read = move || {
        let (mut reader, mut sum) = (reader, 0);
        loop {
            let batch = reader.read(SLOTS / 4, |tuple| {
                sum += tuple.0[7];
                true
            });
            match batch.pause {
                Some(Pause::Waiting) => spin_loop(),
                Some(_) => return sum,
                None => {}
            }
        }
    };
    race(write, read)
}

fn peer<const BATCH: i64>() -> f64 {
    let ring = disruptor::build_single_producer(SLOTS, || Tuple([0; 8]), BusySpin);
    let (poller, ring) = ring.new_event_poller();
    let producer = ring.build();
    let write = move || {
        let mut producer = producer;
        for batch in 0..TUPLES / BATCH {
            if BATCH == 1 {
                producer.publish(|slot| *slot = Tuple([batch; 8]));
            } else {
                producer.batch_publish(BATCH as usize, |slots| {
                    slots
                        .zip(batch * BATCH..)
                        .for_each(|(slot, number)| *slot = Tuple([number; 8]));
                });
            }
        }
    };
    let read = move || {
        let (mut poller, mut sum) = (poller, 0);
        loop {
            match poller.take(SLOTS as u64 / 4) {
                Ok(mut tuples) => sum += (&mut tuples).map(|tuple| tuple.0[7]).sum::<i64>(),
                Err(Polling::NoEvents) => spin_loop(),
                Err(Polling::Shutdown) => return sum,
            }
        }
    };
    race(write, read)
}

fn compare(name: &str, contenders: [fn() -> f64; 2]) {
    let rounds: Vec<[f64; 2]> = (0..ROUNDS).map(|_| contenders.map(|run| run())).collect();
    let median = |figure: fn(&[f64; 2]) -> f64| {
        let mut figures: Vec<f64> = rounds.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        figures[ROUNDS / 2]
    };
    println!(
        "gate {name}: {:.2}x ({:.0} against {:.0} million a second)",
        median(|[ours, theirs]| ours / theirs),
        median(|[ours, _]| *ours),
        median(|[_, theirs]| *theirs),
    );
}

fn main() {
    compare("singly", [gate::<1>, peer::<1>]);
    compare("in batches of 64", [gate::<64>, peer::<64>]);
}
