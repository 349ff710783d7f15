//! `tickgate cluster local`: three NATS servers on loopback.

use crate::exit::Failed;
use anyhow::{Context, Result, bail};
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const NODES: u16 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the servers' streams and logs. Their runs are still there after a restart
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The first server's port, which the others' follow; 0 picks free ones
    #[arg(long, default_value_t = 4222, value_parser = clap::value_parser!(u16).range(..65_534))]
    port: u16,
    /// The server's program, of release 2.10 or later
    #[arg(long, value_name = "FILE", default_value = "nats-server")]
    nats_server: PathBuf,
}

/// It is killed when dropped.
struct Node {
    name: String,
    log: PathBuf,
    process: Child,
}

pub fn run(args: Args) -> Result<()> {
    let folder = &args.folder;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let stop = tickgate_linux::stop_on_interrupt()?;
    let wanted = (0..NODES).map(|nth| if args.port == 0 { 0 } else { args.port + nth });
    let ports = free_ports(wanted.chain([0; NODES as usize]))?;
    let (for_clients, for_peers) = ports.split_at(NODES.into());
    let mut unstarted = (1..)
        .zip(for_clients.iter().zip(for_peers))
        .map(|(nth, ports)| args.start(format!("node{nth}"), *ports.0, *ports.1, for_peers));
    // The third joins after the first election: one that starts during it can be left out.
    let mut nodes = unstarted.by_ref().take(2).collect::<Result<Vec<_>>>()?;
    let mut is_ready = false;
    while !stop.load(Relaxed) {
        std::thread::sleep(Duration::from_millis(50));
        let has_ended = |node: &mut Node| !matches!(node.process.try_wait(), Ok(None));
        for node in nodes.extract_if(.., has_ended).filter(|_| !stop.load(Relaxed)) {
            let words = format!("{} has ended: see {}", node.name, node.log.display());
            if !is_ready {
                bail!(Failed(words));
            }
            eprintln!("warning: {words}");
        }
        if nodes.is_empty() && !stop.load(Relaxed) {
            bail!(Failed("no server is left".to_owned()));
        }
        if nodes.iter().any(|node| !is_ready && node.has_said("Self is new JetStream cluster")) {
            nodes.extend(unstarted.next().transpose()?);
            is_ready = nodes.iter().all(|node| node.has_said("Server is ready"));
            if is_ready {
                eprintln!("ready: NATS_URL={}", urls(for_clients));
            }
        }
    }
    Ok(())
}

impl Args {
    fn start(&self, name: String, port: u16, peer_port: u16, peers: &[u16]) -> Result<Node> {
        let log = self.folder.join(format!("{name}.log"));
        let said =
            File::create(&log).with_context(|| format!("cannot create {}", log.display()))?;
        let mut command = Command::new(&self.nats_server);
        command.args(["--jetstream", "--addr", "127.0.0.1", "--port", &port.to_string()]);
        command.args(["--name", &name, "--cluster_name", "tickgate-local"]);
        command.args(["--cluster", &urls(&[peer_port]), "--routes", &urls(peers)]);
        command.arg("--store_dir").arg(self.folder.join(&name));
        let process = command.stdin(Stdio::null()).stderr(said).spawn().with_context(|| {
            let program = self.nats_server.display();
            format!("cannot start {program}: install NATS 2.10 or later, or give --nats-server")
        })?;
        eprintln!("{name} is process {}", process.id());
        Ok(Node { name, log, process })
    }
}

/// Holds all at once, so that no two are the same.
fn free_ports(wanted: impl Iterator<Item = u16>) -> Result<Vec<u16>> {
    let hold = |port| {
        let taken = || format!("cannot use port {port}: choose others with --port");
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(taken)
    };
    let held = wanted.map(hold).collect::<Result<Vec<_>>>()?;
    held.iter().map(|listener| Ok(listener.local_addr()?.port())).collect()
}

fn urls(ports: &[u16]) -> String {
    ports.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect::<Vec<_>>().join(",")
}

impl Node {
    fn has_said(&self, words: &str) -> bool {
        fs::read_to_string(&self.log).is_ok_and(|log| log.contains(words))
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
