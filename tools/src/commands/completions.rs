//! `tickgate completions`: a shell's script for completing commands and flags.

use clap::CommandFactory;
use std::io::Write;

#[derive(clap::Args)]
#[command(after_help = "For Bash, add this line to ~/.bashrc: source <(tickgate completions bash)")]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    // The library panics if it cannot write, as it could not to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "tickgate", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
