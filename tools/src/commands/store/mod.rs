//! `tickgate store`: keeps ticks in a folder of Parquet blocks.

mod add;
mod ls;
mod serve;
mod verify;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
enum Command {
    /// Add the trades and quotes that a store does not have yet
    Add(add::Args),
    /// List a store's blocks
    Ls(ls::Args),
    /// Check every block against the manifest
    Verify(verify::Args),
    /// Offer a store over HTTP, with a page that runs queries on it
    Serve(serve::Args),
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::Add(args) => add::run(args),
        Command::Ls(args) => ls::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Serve(args) => serve::run(args),
    }
}
