//! Copies packets onto one line or two, each of which loses, repeats and delays some of its own.

use super::outlet::{Moment, Outlet};
use anyhow::Result;
use serde::Serialize;
use std::net::SocketAddrV4;

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Impairing each line")]
pub struct Impairments {
    /// The chance, from 0 to 1, that a packet is not sent
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    loss: f64,
    /// The chance that a packet is sent twice
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    duplicate: f64,
    /// The chance that a packet is sent after the next one
    #[arg(long, value_name = "CHANCE", default_value_t = 0.0, value_parser = chance)]
    reorder: f64,
    /// The same seed impairs the same packets
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn chance(text: &str) -> Result<f64, &'static str> {
    let chance = text.parse().ok().filter(|chance| (0.0..=1.0).contains(chance));
    chance.ok_or("give a number from 0 to 1, such as 0.01")
}

/// Packets that are not heartbeats, and their messages.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub packets: u64,
    pub messages: u64,
}

impl Load {
    fn add(&mut self, messages: u64) {
        self.packets += 1;
        self.messages += messages;
    }
}

/// What one line did, in packets.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Conduct {
    /// Heartbeats and second copies too.
    pub sent: u64,
    pub dropped: u64,
    pub duplicated: u64,
    pub reordered: u64,
}

pub struct Line {
    pub to: SocketAddrV4,
    pub conduct: Conduct,
    random: fastrand::Rng,
    /// The copies of a packet that waits to be overtaken.
    held: Vec<Vec<u8>>,
}

pub struct Lines {
    pub outlet: Outlet,
    pub lines: Vec<Line>,
    impairments: Impairments,
    pub offered: Load,
    /// Dropped on every line.
    pub lost: Load,
    pub heartbeats: u64,
    /// Of the latest packet.
    pub moment: Moment,
}

impl Lines {
    pub fn new(outlet: Outlet, to: &[SocketAddrV4], impairments: Impairments) -> Self {
        let mut random = fastrand::Rng::with_seed(impairments.seed);
        let line =
            |&to| Line { to, conduct: Conduct::default(), random: random.fork(), held: vec![] };
        let (offered, lost, heartbeats, moment) = Default::default();
        let lines = to.iter().map(line).collect();
        Self { outlet, lines, impairments, offered, lost, heartbeats, moment }
    }

    /// The first packet is spared: a receiver could not know that it had missed it.
    pub fn packet(&mut self, moment: Moment, payload: &[u8], messages: u64) -> Result<()> {
        self.outlet.wait_for(moment);
        self.moment = moment;
        let Impairments { loss, duplicate, reorder, .. } = self.impairments;
        let mut is_lost = true;
        for line in &mut self.lines {
            let [drops, doubles, delays] = [loss, duplicate, reorder]
                .map(|chance| line.random.f64() < chance && self.offered.packets > 0);
            if drops {
                line.conduct.dropped += 1;
                continue;
            }
            is_lost = false;
            line.conduct.duplicated += u64::from(doubles);
            let copies = 1 + usize::from(doubles);
            if delays && line.held.is_empty() {
                line.held.resize(copies, payload.to_vec());
                continue;
            }
            (0..copies).try_for_each(|_| line.send(&mut self.outlet, moment, payload))?;
            line.conduct.reordered += u64::from(!line.held.is_empty());
            line.release(&mut self.outlet, moment)?;
        }
        self.offered.add(messages);
        if is_lost {
            self.lost.add(messages);
        }
        Ok(())
    }

    /// Heartbeats are spared too, and overtake nothing.
    pub fn heartbeat(&mut self, moment: Moment, payload: &[u8]) -> Result<()> {
        self.release()?;
        self.outlet.wait_for(moment);
        self.moment = moment;
        self.heartbeats += 1;
        self.lines.iter_mut().try_for_each(|line| line.send(&mut self.outlet, moment, payload))
    }

    /// Sends what is held back.
    pub fn release(&mut self) -> Result<()> {
        self.lines.iter_mut().try_for_each(|line| line.release(&mut self.outlet, self.moment))
    }
}

impl Line {
    fn send(&mut self, outlet: &mut Outlet, moment: Moment, payload: &[u8]) -> Result<()> {
        self.conduct.sent += 1;
        outlet.send(self.to, moment, payload)
    }

    fn release(&mut self, outlet: &mut Outlet, moment: Moment) -> Result<()> {
        std::mem::take(&mut self.held).iter().try_for_each(|held| self.send(outlet, moment, held))
    }
}
