//! `tickgate store`: keeps ticks in a folder of Parquet blocks.

mod ls;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
enum Command {
    /// List a store's blocks
    Ls(ls::Args),
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::Ls(args) => ls::run(args),
    }
}
