//! The gate against the `disruptor` crate: 64-byte tuples from one pinned writer to one pinned
//! reader. Rounds alternate between the two, and each figure is the median round.

mod table;

use disruptor::{BusySpin, Polling, Producer};
use std::hint::spin_loop;
use std::mem::MaybeUninit;
use table::{median, pin, row_with_ratio, seconds};
use tickgate_core::Arena;
use tickgate_core::gate::{Gate, Keyed, Pause, Reader, Shape, Writer};

const TUPLES: i64 = 2 << 20;
const TRIPS: i64 = 50_000;
const SLOTS: usize = 4096;
const SHAPE: Shape = Shape { writers: 1, readers: 1, lane_slots: SLOTS };
const ROUNDS: usize = 31;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tuple([i64; 8]);

impl Keyed for Tuple {
    fn key(&self) -> i64 {
        self.0[0]
    }
}

/// Runs two ends on two cores, and gives what the second returns.
fn on_two_cores<T: Send>(first: impl FnOnce() + Send, second: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        scope.spawn(|| (pin(0), first()));
        scope.spawn(|| (pin(1), second())).join().expect("the second ends").1
    })
}

/// Checks what arrived, and gives the seconds for each tuple.
fn race(write: impl FnOnce() + Send, read: impl FnOnce() -> i64 + Send) -> f64 {
    seconds(|| assert_eq!(on_two_cores(write, read), TUPLES * (TUPLES - 1) / 2)) / TUPLES as f64
}

/// Half the median time of a lone tuple's way there and back. Each link sends and receives one way.
fn hop<S: FnMut(i64) + Send, R: FnMut() -> Option<i64> + Send>(links: [(S, R); 2]) -> f64 {
    let [(ask, hear), (answer, listen)] = links;
    let wait = |receive: &mut R| loop {
        if let Some(number) = receive() {
            break number;
        }
    };
    let echo = move || {
        let (mut answer, mut hear) = (answer, hear);
        (0..TRIPS).for_each(|_| answer(wait(&mut hear)));
    };
    let time = move || {
        let (mut ask, mut listen) = (ask, listen);
        let trip = |number| seconds(|| assert_eq!((ask(number), wait(&mut listen)).1, number));
        median((0..TRIPS).map(trip)) / 2.0
    };
    on_two_cores(echo, time)
}

fn gate_hop() -> f64 {
    let mut memories = [memory(), memory()];
    hop(memories.each_mut().map(|memory| {
        let (mut writer, mut reader) = ends(memory);
        let send = move |number| assert!(writer.try_push(Tuple([number; 8])).is_ok());
        (send, move || reader.try_pop().ok().map(|tuple| tuple.0[7]))
    }))
}

fn peer_hop() -> f64 {
    hop([(); 2].map(|()| {
        let ring = disruptor::build_single_producer(SLOTS, || Tuple([0; 8]), BusySpin);
        let (mut poller, ring) = ring.new_event_poller();
        let mut producer = ring.build();
        let send = move |number| producer.publish(|slot| *slot = Tuple([number; 8]));
        (send, move || (&mut poller.take(1).ok()?).next().map(|tuple| tuple.0[7]))
    }))
}

fn memory() -> Vec<MaybeUninit<u8>> {
    vec![MaybeUninit::uninit(); Gate::<Tuple>::bytes_needed(SHAPE) + Arena::SLACK_BYTES]
}

fn ends(memory: &mut [MaybeUninit<u8>]) -> (Writer<'_, Tuple>, Reader<'_, Tuple>) {
    let mut gate = Gate::new(&mut Arena::new(memory), SHAPE, Tuple([0; 8])).expect("memory");
    (gate.writer(), gate.reader())
}

fn gate<const BATCH: i64>() -> f64 {
    let mut memory = memory();
    let (writer, reader) = ends(&mut memory);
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

fn compare(measure: &str, contenders: [fn() -> f64; 2]) {
    let rounds = [(); ROUNDS].map(|()| contenders.map(|run| run()));
    let [ours, theirs] = [0, 1].map(|nth| median(rounds.map(|round| round[nth])));
    let ratio = median(rounds.map(|[ours, theirs]| theirs / ours));
    row_with_ratio(measure, ours, "`disruptor`", theirs, ratio);
}

fn main() {
    compare("A tuple through the gate, sent singly", [gate::<1>, peer::<1>]);
    compare("The same, in batches of 64", [gate::<64>, peer::<64>]);
    compare("The median hop of a lone tuple", [gate_hop, peer_hop]);
}
