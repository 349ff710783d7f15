//! The gate's memory orderings under the loom model checker, which also flags any race on a slot.
//!
//! `RUSTFLAGS="--cfg loom" cargo test -p tickgate-core --test loom`

#![cfg(loom)]

use loom::thread;
use std::mem::MaybeUninit;
use tickgate_core::Arena;
use tickgate_core::gate::{Gate, Keyed, Pause, Reader, Shape, Writer};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Tuple(i64, char);

impl Keyed for Tuple {
    fn key(&self) -> i64 {
        self.0
    }
}

fn check(writers: usize, readers: usize, lane_slots: usize, body: fn(Gate<'static, Tuple>)) {
    let shape = Shape { writers, readers, lane_slots };
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(move || {
        let bytes = Gate::<Tuple>::bytes_needed(shape) + Arena::SLACK_BYTES;
        let mut arena = Arena::new(vec![MaybeUninit::uninit(); bytes].leak());
        body(Gate::new(&mut arena, shape, Tuple(0, '-')).unwrap());
    });
}

fn send(writer: &mut Writer<Tuple>, tuple: Tuple) {
    while writer.try_push(tuple).is_err() {
        thread::yield_now();
    }
}

fn drain(mut reader: Reader<Tuple>) -> (String, Pause) {
    let mut seen = String::new();
    loop {
        match reader.try_pop() {
            Ok(tuple) => seen.push(tuple.1),
            Err(Pause::Waiting) => thread::yield_now(),
            Err(pause) => return (seen, pause),
        }
    }
}

#[test]
fn a_slot_is_reused_only_after_it_was_read() {
    check(1, 1, 1, |mut gate| {
        let mut writer = gate.writer();
        thread::spawn(move || {
            send(&mut writer, Tuple(1, 'a'));
            send(&mut writer, Tuple(2, 'b'));
            writer.close();
        });
        assert_eq!(drain(gate.reader()), ("ab".into(), Pause::Ended));
    });
}

#[test]
fn a_slot_waits_for_its_slowest_reader() {
    check(1, 2, 1, |mut gate| {
        let mut writer = gate.writer();
        send(&mut writer, Tuple(1, 'a'));
        for mut reader in [gate.reader(), gate.reader()] {
            thread::spawn(move || assert_eq!(reader.try_pop(), Ok(Tuple(1, 'a'))));
        }
        send(&mut writer, Tuple(2, 'b'));
    });
}

#[test]
fn a_heartbeat_never_overtakes_the_tuples_before_it() {
    check(2, 1, 2, |mut gate| {
        let (mut early, mut late) = (gate.writer(), gate.writer());
        send(&mut late, Tuple(5, 'c'));
        late.close();
        thread::spawn(move || {
            send(&mut early, Tuple(1, 'a'));
            early.heartbeat(5);
            send(&mut early, Tuple(5, 'b'));
            early.close();
        });
        assert_eq!(drain(gate.reader()), ("abc".into(), Pause::Ended));
    });
}

#[test]
fn a_cut_is_seen_only_with_everything_before_it() {
    check(2, 1, 2, |mut gate| {
        let (mut cut, mut other) = (gate.writer(), gate.writer());
        send(&mut other, Tuple(3, 'b'));
        send(&mut other, Tuple(9, 'x'));
        thread::spawn(move || {
            send(&mut cut, Tuple(1, 'a'));
            cut.heartbeat(4);
            cut.cut();
        });
        assert_eq!(drain(gate.reader()), ("ab".into(), Pause::Cut));
    });
}
