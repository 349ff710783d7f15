//! The subcommands. Each is a module with its `Args` and a `run`.

mod dump;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
pub enum Command {
    /// Print a file's records as CSV
    Dump(dump::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dump(args) => dump::run(args),
        }
    }
}
