//! A real three-node NATS cluster on loopback, and the commands that use it.

use crate::{Service, Tickgate, eventually};
use rustix::process::{Pid, Signal, kill_process};
use std::process::{Command, Stdio};

/// Its servers are killed when it is dropped. It needs `nats-server` on the `PATH`.
pub struct Cluster {
    local: Option<Service>,
    urls: String,
    /// The folder that its commands work in.
    pub tickgate: Tickgate,
}

impl Default for Cluster {
    fn default() -> Self {
        let tickgate = Tickgate::default();
        let local = Service::spawn(&mut tickgate.command("cluster local nats --port 0"));
        Self { urls: local.says("ready: NATS_URL="), local: Some(local), tickgate }
    }
}

impl Cluster {
    /// `tickgate cluster` with `arguments`, not yet started.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.tickgate.command(&format!("cluster {arguments}"));
        command.env("NATS_URL", &self.urls).stdin(Stdio::null());
        command
    }

    /// The same as one string, for [`Tickgate`] to run.
    pub fn line(&self, arguments: &str) -> String {
        format!("cluster {arguments} --nats {}", self.urls)
    }

    /// Starts a command, and leaves it running.
    pub fn start(&self, arguments: &str) -> Service {
        Service::spawn(&mut self.command(arguments))
    }

    /// Starts a worker, and gives its name once it is ready.
    pub fn worker(&self, flags: &str) -> (Service, String) {
        let worker = self.start(&format!("worker {flags}"));
        let name = worker.says("ready, as worker ");
        (worker, name)
    }

    /// The cells of `status`, without its header.
    pub fn status(&self, run: &str) -> Vec<Vec<String>> {
        let table = self.tickgate.attempt(&self.line(&format!("status {run}"))).stdout;
        let cells = |line: &str| line.split_whitespace().map(str::to_owned).collect();
        table.lines().skip(1).map(cells).collect()
    }

    /// Waits until the partitions of `run` are as `wanted`.
    #[track_caller]
    pub fn reaches(&self, run: &str, wanted: impl Fn(&[Vec<String>]) -> bool) {
        let what = || format!("another state than {:?}", self.status(run));
        eventually(what, || Some(self.status(run)).filter(|it| !it.is_empty() && wanted(it)));
    }

    /// The process of the server `node1`, `node2` or `node3`.
    pub fn process(&self, node: &str) -> Pid {
        let local = self.local.as_ref().expect("it is running");
        let number = local.says(&format!("{node} is process ")).parse().expect("a number");
        Pid::from_raw(number).expect("a process")
    }

    /// Kills the server that leads the stream of `run`.
    pub fn kill_leader(&self, run: &str) {
        let leader = |row: &Vec<String>| row[0] == run && row[2] != "-";
        let row = eventually(|| "a leader".to_owned(), || self.status("").into_iter().find(leader));
        kill_process(self.process(&row[2]), Signal::KILL).expect("the leader is there");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.local.take().map(Service::stop);
    }
}
