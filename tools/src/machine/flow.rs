//! Flags for how tuples move through a run, which the thesis's experiments vary.

use super::{count, pace};
use std::num::NonZero;
use tickgate_core::pipeline::{self, Heartbeat, Layout, QueueKind};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Layout")]
pub struct Flow {
    /// Send this many requests a second (with --contracts, trades), and time each from when it was due [default: full speed]
    #[arg(long, value_name = "PER_SECOND", value_parser = pace)]
    pub pace: Option<f64>,
    /// How matched requests reach the pricers
    #[arg(long, value_enum, default_value_t = Dispatch::Gate)]
    dispatch: Dispatch,
    /// The queue of `--dispatch queue` and `batch`
    #[arg(long, value_enum, default_value_t = Queue::Ring)]
    queue: Queue,
    /// The requests in each batch of `--dispatch batch` [default: one for each pricer]
    #[arg(long, value_name = "N", value_parser = count(1..=1 << 20))]
    batch: Option<usize>,
    /// Raise a worker's watermark every H tuples; with 0, only when it is idle; with `never`, only when a lane fills [default: 256]
    #[arg(long, value_name = "H", value_parser = heartbeat)]
    heartbeat: Option<Heartbeat>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Dispatch {
    /// Each pricer reads them all, and takes those in its turn
    Gate,
    /// Pricers compete for a shared queue
    Queue,
    /// Whole batches go through that queue, each when the last is finished
    Batch,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Queue {
    /// A ring behind a spin lock (the thesis's LB)
    SpinLock,
    /// A lock-free ring (LF_BB)
    Ring,
    /// A lock-free list over a pool of nodes (LF_DB)
    List,
}

impl Flow {
    pub fn apply(&self, layout: Layout) -> Layout {
        let queue = match self.queue {
            Queue::SpinLock => QueueKind::SpinLock,
            Queue::Ring => QueueKind::Ring,
            Queue::List => QueueKind::List,
        };
        let batch = NonZero::new(self.batch.unwrap_or(layout.pricer_stages()))
            .unwrap_or(NonZero::<usize>::MIN);
        let dispatch = match self.dispatch {
            Dispatch::Gate => pipeline::Dispatch::Gate,
            Dispatch::Queue => pipeline::Dispatch::Queue(queue),
            Dispatch::Batch => pipeline::Dispatch::Batch(queue, batch),
        };
        Layout { dispatch, heartbeat: self.heartbeat.unwrap_or(layout.heartbeat), ..layout }
    }
}

fn heartbeat(text: &str) -> Result<Heartbeat, &'static str> {
    match (text, text.parse().map(NonZero::new)) {
        ("never", _) => Ok(Heartbeat::Withheld),
        (_, Ok(tuples)) => Ok(tuples.map_or(Heartbeat::WhenIdle, Heartbeat::Every)),
        (_, Err(_)) => Err("give a number of tuples, or `never`"),
    }
}
