//! Flags for the cores that a run takes and what it asks of the kernel there.

use tickgate_linux::{Cores, Disturbances, Error, Refusal, Tuning, Want};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Cores")]
pub struct CoreFlags {
    /// The cores for the stages, such as 2,3 or 4-7, or `isolated` [default: any that the process may use]
    #[arg(long, value_name = "LIST", value_parser = choice)]
    cores: Option<Choice>,
    /// The core for file I/O, progress and signals, or `none` [default: one outside --cores, if there is one]
    #[arg(long, value_name = "CORE", requires = "cores", value_parser = housekeeping)]
    housekeeping: Option<Housekeeping>,
    /// Lock the process in memory [default: try with --cores, else off]
    #[arg(long, value_name = "WHEN", num_args = 0..=1, default_missing_value = "require")]
    lock_memory: Option<When>,
    /// Take reserved huge pages, or make sure of transparent ones [default: try with --cores, else off]
    #[arg(long, value_name = "WHEN", num_args = 0..=1, default_missing_value = "require")]
    huge_pages: Option<When>,
    /// Run the threads that do no I/O under SCHED_FIFO [default: try with --cores isolated, else off]
    #[arg(long, value_name = "WHEN", num_args = 0..=1, default_missing_value = "require")]
    realtime: Option<When>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Choice {
    Isolated,
    Listed(Cores),
}

#[derive(Clone, Copy, Debug)]
struct Housekeeping(Option<usize>);

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum When {
    /// Stop if it is refused. The flag alone means this
    Require,
    /// Warn if it is refused
    Try,
    /// Do not ask
    Off,
}

impl CoreFlags {
    pub fn are_dedicated(&self) -> bool {
        self.cores.is_some()
    }

    pub fn choose(&self) -> Result<Cores, Error> {
        let cores = match &self.cores {
            None => Cores::allowed(),
            Some(Choice::Isolated) => Cores::isolated()?,
            Some(Choice::Listed(cores)) => cores.clone().dedicated(),
        };
        match self.housekeeping {
            Some(Housekeeping(core)) => cores.with_housekeeping(core),
            None => Ok(cores),
        }
    }

    pub fn tuning(&self) -> Tuning {
        let want = |flag: Option<When>, is_sensible| match flag {
            Some(When::Require) => Want::Require,
            Some(When::Try) => Want::Try,
            None if is_sensible => Want::Try,
            Some(When::Off) | None => Want::Off,
        };
        Tuning {
            lock_memory: want(self.lock_memory, self.are_dedicated()),
            huge_pages: want(self.huge_pages, self.are_dedicated()),
            // On an ordinary core, it would starve whatever else is there.
            realtime: want(self.realtime, self.cores == Some(Choice::Isolated)),
            _open: (),
        }
    }

    pub fn announce(&self, used: &[usize], housekeeping: Option<usize>, warnings: &[Refusal]) {
        if self.are_dedicated() {
            let used: Vec<_> = used.iter().map(usize::to_string).collect();
            let housekeeping = housekeeping.map_or("none".to_owned(), |core| core.to_string());
            eprintln!("cores: {}; housekeeping: {housekeeping}", used.join(","));
        }
        warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    }

    pub fn report(&self, disturbances: Option<Disturbances>) {
        if let Some(Disturbances { page_faults, context_switches, .. }) = disturbances
            && self.are_dedicated()
        {
            eprintln!(
                "hot threads: {page_faults} page faults, {context_switches} context switches"
            );
        }
    }
}

fn choice(text: &str) -> Result<Choice, String> {
    match text {
        "isolated" => Ok(Choice::Isolated),
        _ => text.parse().map(Choice::Listed),
    }
}

fn housekeeping(text: &str) -> Result<Housekeeping, &'static str> {
    let core = (text != "none").then(|| text.parse()).transpose();
    core.map(Housekeeping).map_err(|_| "give a core's number, or `none`")
}
