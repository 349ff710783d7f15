//! `tickgate cluster`: runs on many machines, through NATS JetStream.

use super::run::RECORDED;
use crate::flags::{Flags, count, one_of, pace};
use std::io::Write;
use std::path::PathBuf;
use tickgate_cluster::{
    BusOptions, Collect, Local, Publish, Sharding, Stopped, Submit, Unanswered, Worker,
};
use tickgate_config::Failed;
use tickgate_config::duration::Duration;
use tickgate_config::settings::{Settings, Simd};
use tickgate_data::input::{InputOptions, RunFiles, SymbolList, TermsOptions};
use tickgate_data::output::{Destination, TimeFormat};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
enum Command {
    /// Start three NATS servers on this machine, to try a cluster
    Local(Flags<Local>),
    /// Price the cluster's live partitions and backfill jobs, until stopped
    Worker {
        /// The backfill jobs that it works on at once [default: one for each core]
        #[arg(long, value_name = "N", value_parser = count(0..=1024))]
        jobs: Option<usize>,
        /// How often a live partition's state is saved, which bounds what another worker has to replay
        #[arg(long, value_name = "DURATION", default_value = "10s")]
        snapshot_every: Duration,
        #[command(flatten)]
        simd: Flags<Simd>,
        #[command(flatten)]
        bus: Flags<BusOptions>,
    },
    /// Number a live run's events, and send them to its partitions
    Publish(Flags<Publish>),
    /// Merge a run's results in order, as they come
    Collect(Flags<Collect>),
    /// Split a store by symbol into jobs, and merge their results
    Submit(Flags<Submit>),
    /// List the runs, or one run's partitions
    Status {
        /// A run, to list its partitions
        #[arg(value_parser = run_name)]
        name: Option<String>,
        #[command(flatten)]
        bus: Flags<BusOptions>,
    },
    /// Delete a run, with its inputs and results
    Remove {
        /// The run's name
        #[arg(value_parser = run_name)]
        name: String,
        #[command(flatten)]
        bus: Flags<BusOptions>,
    },
}

flags! {
    struct Local {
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
}

flags! {
    #[command(mut_arg("reprice", |flag| flag.conflicts_with("requests")))]
    #[command(mut_arg("journal", |flag| flag.conflicts_with_all(RECORDED)))]
    struct Publish {
        /// The run's name. If the cluster has that run, publishing goes on from its end
        #[arg(value_parser = run_name)]
        name: String,
        /// The parts that symbols are dealt to, and so the most cores that can share the run
        #[arg(long, value_name = "N", default_value = "16", value_parser = partitions)]
        partitions: Sharding,
        /// Keep sending what a service adds to --journal. Without this, the run ends with the file
        #[arg(long, requires = "journal")]
        follow: bool,
        /// Send this many requests a second (with --contracts, trades), and time each from when it was due [default: full speed]
        #[arg(long, value_name = "PER_SECOND", value_parser = pace, conflicts_with = "follow")]
        pace: Option<f64>,
        #[command(flatten)]
        files: Flags<RunFiles>,
        #[command(flatten)]
        input: Flags<InputOptions>,
        #[command(flatten)]
        settings: Flags<Settings>,
        #[command(flatten)]
        terms: Flags<TermsOptions>,
        #[command(flatten)]
        bus: Flags<BusOptions>,
    }
}

flags! {
    struct Collect {
        /// The run's name. It need not have begun
        #[arg(value_parser = run_name)]
        name: String,
        /// The file to write: .tg, .csv, .jsonl or .parquet by its ending; /dev/null writes nothing [default: CSV on stdout]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Replace the file if it exists
        #[arg(long, requires = "output")]
        force: bool,
        /// How times are written
        #[arg(long, value_name = "FORM", value_parser = one_of::<TimeFormat>(), default_value = "rfc3339")]
        time: TimeFormat,
        #[command(flatten)]
        bus: Flags<BusOptions>,
    }
}

/// Clap's own is too long for one line.
const SUBMIT_USAGE: &str = "tickgate cluster submit [OPTIONS] <NAME> --market <STORE> -o <FILE>
       <--requests <FILE>|--contracts <FILE>>";

flags! {
    #[command(override_usage = SUBMIT_USAGE)]
    #[command(group(clap::ArgGroup::new("asked").required(true)))]
    #[command(mut_arg("reprice", |flag| flag.conflicts_with("requests")))]
    struct Submit {
        /// The backfill's name. If the cluster has that run, only what is missing is done
        #[arg(value_parser = run_name)]
        name: String,
        /// A store that every worker can read: an http:// address, or a folder with one path on all
        #[arg(long, value_name = "STORE")]
        market: PathBuf,
        /// The options to price, each at its own time
        #[arg(long, value_name = "FILE", group = "asked")]
        requests: Option<PathBuf>,
        /// A standing book: each trade reprices its symbol's contracts
        #[arg(long, value_name = "FILE", group = "asked")]
        contracts: Option<PathBuf>,
        /// The jobs that symbols are dealt to [default: one for each symbol, up to 64]
        #[arg(long, value_name = "N", value_parser = partitions)]
        partitions: Option<Sharding>,
        #[command(flatten)]
        destination: Flags<Destination>,
        #[command(flatten, next_help_heading = "Selecting rows")]
        symbols: Flags<SymbolList>,
        /// Keep rows at or after this time of each day, such as 09:30, or this date and time
        #[arg(long, value_name = "TIME")]
        from: Option<String>,
        /// Keep rows before this time, written as for --from
        #[arg(long, value_name = "TIME")]
        to: Option<String>,
        #[command(flatten)]
        input: Flags<InputOptions>,
        #[command(flatten)]
        settings: Flags<Settings>,
        #[command(flatten)]
        terms: Flags<TermsOptions>,
        #[command(flatten)]
        bus: Flags<BusOptions>,
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    dispatch(args.command).map_err(|error| match error {
        _ if error.is::<Stopped>() => {
            Failed("stopped early: the same command goes on from there".to_owned()).into()
        }
        _ if error.is::<Unanswered>() => Failed(error.to_string()).into(),
        _ => error,
    })
}

fn dispatch(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Local(options) => tickgate_cluster::local(&options)?,
        Command::Worker { jobs, snapshot_every, simd, bus } => {
            let jobs = jobs.unwrap_or_else(|| tickgate_linux::Cores::allowed().numbers().len());
            let snapshot_every = std::time::Duration::from_nanos(snapshot_every.ns as u64);
            let simd = simd.level()?;
            match bus.connect_when_up().and_then(|bus| Worker::new(bus, simd, snapshot_every, jobs))
            {
                Err(error) if error.is::<Stopped>() => {}
                worker => worker?.work(),
            }
        }
        Command::Publish(options) => tickgate_cluster::publish(&options)?,
        Command::Collect(options) => tickgate_cluster::collect(options.0, std::io::stdout())?,
        Command::Submit(options) => tickgate_cluster::submit(&options)?,
        Command::Status { name, bus } => {
            let table = tickgate_cluster::status(&bus.connect()?, name.as_deref())?;
            std::io::stdout().write_all(table.as_bytes())?;
        }
        Command::Remove { name, bus } => {
            tickgate_cluster::remove(&bus.connect()?, &name)?;
            eprintln!("removed {name}");
        }
    }
    Ok(())
}

/// It becomes part of subjects, and of folders' names on the servers.
fn run_name(text: &str) -> Result<String, &'static str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    let is_name = (1..=64).contains(&text.len()) && text.bytes().all(is_plain);
    is_name.then(|| text.to_owned()).ok_or("use up to 64 letters, digits, hyphens and underscores")
}

fn partitions(text: &str) -> Result<Sharding, String> {
    let count = text.parse().ok().filter(|count| (1..=Sharding::MOST).contains(count));
    count.map(Sharding).ok_or_else(|| format!("give a number from 1 to {}", Sharding::MOST))
}
