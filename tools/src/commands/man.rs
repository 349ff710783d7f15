//! `tickgate man`: the help, as manual pages.

use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Write a page for each command to this folder, such as ~/.local/share/man/man1 [default: the first page, on stdout]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace the pages if they exist
    #[arg(long, requires = "output")]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    let command = crate::Cli::command().disable_help_subcommand(true);
    let first = clap_mangen::Man::new(command.clone());
    let Some(folder) = args.output else { return Ok(first.render(&mut std::io::stdout())?) };
    let path = folder.join(first.get_filename());
    ensure!(args.force || !path.exists(), "{} exists: add --force to replace it", path.display());
    (std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder)))
        .with_context(|| format!("cannot write the pages to {}", folder.display()))
}
