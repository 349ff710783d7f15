//! Runs this program's other commands, each as a process of its own.

use anyhow::{Context, Result, bail};
use std::fs::File;
use std::io::{Read, Seek};
use std::process::Command;
use std::time::Duration;
use tickgate_config::scratch::temporary_file;
use wait_timeout::ChildExt;

/// A command that is being put together.
pub struct Child {
    name: &'static str,
    pub command: Command,
}

impl Child {
    /// The child holds `lock` as its standard input, so that a sweep which follows a killed one
    /// measures nothing beside an orphan.
    pub fn new(name: &'static str, lock: &File) -> Result<Self> {
        let mut command = Command::new(tickgate_config::program::path()?);
        command.arg(name).stdin(lock.try_clone()?);
        Ok(Self { name, command })
    }

    /// Runs it to its end, or kills it at `limit`. It gives its output, or its message as an error.
    pub fn output(mut self, limit: Option<Duration>) -> Result<String> {
        let (name, stdout, stderr) = (self.name, temporary_file()?, temporary_file()?);
        self.command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = self.command.spawn().with_context(|| format!("cannot start `{name}`"))?;
        if let Some(limit) = limit
            && child.wait_timeout(limit)?.is_none()
        {
            child.kill()?;
            child.wait()?;
            bail!("`{name}` did not end within {limit:.0?}");
        }
        let status = child.wait()?;
        if !status.success() {
            let messages = contents(stderr)?;
            match messages.split_once("tickgate: ") {
                Some((_, cause)) => bail!("`{name}` failed: {}", cause.trim_end()),
                None => bail!("`{name}` ended with {status} {}", messages.trim_end()),
            }
        }
        contents(stdout)
    }
}

fn contents(mut file: File) -> Result<String> {
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok(text)
}
