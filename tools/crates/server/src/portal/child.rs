//! One `tickgate query`, as a process with a folder of its own.

use super::order::Order;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

pub const ROWS: &str = "rows.csv";
pub const PLOT: &str = "plot.html";
const MESSAGES: &str = "messages.txt";
/// A link to the store, since where that lies on this host is nothing to a visitor.
const STORE: &str = "the store";
/// The command's advice, and the same for a page that has no flags.
const ADVICE: [(&str, &str); 3] = [
    ("--set ", ""),
    ("raise --capacity", "choose a shorter window, or fewer symbols"),
    ("fewer --symbols, a lower --capacity,", "fewer symbols,"),
];

/// What the query has said or drawn, for a visitor.
pub fn without_flags(text: String) -> String {
    ADVICE.iter().fold(text, |text, (flags, words)| text.replace(flags, words))
}

/// It is killed when dropped.
pub struct Child {
    process: std::process::Child,
    folder: PathBuf,
    /// Its own path, should a message give that.
    store: String,
}

impl Child {
    /// Makes `folder`, whose path must hold no link.
    pub fn start(program: &Path, store: &Path, order: &Order, folder: PathBuf) -> Result<Self> {
        fs::create_dir(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let mut command = Command::new(program);
        command.args(["query", order.query, "-o", ROWS, "--html", PLOT]).args(order.flags()?);
        symlink(store, folder.join(STORE)).context("cannot link to the store")?;
        command.args(["--market", STORE]);
        command
            .current_dir(&folder)
            .env("TMPDIR", &folder)
            .env_remove(tickgate_data::store::TOKEN_VARIABLE);
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(File::create(folder.join(MESSAGES))?);
        let process = command.spawn().context("cannot start `tickgate query`")?;
        Ok(Self { process, folder, store: store.display().to_string() })
    }

    /// Once it has ended: what it said, or why it failed.
    pub fn outcome(&mut self) -> Option<Result<String, String>> {
        let ended = self.process.try_wait().transpose()?;
        let read = |status| Ok((status, fs::read(self.folder.join(MESSAGES))?));
        Some(match ended.and_then(read) {
            Ok((status, messages)) => {
                let messages = String::from_utf8_lossy(&messages).replace(&self.store, STORE);
                judge(status, without_flags(messages).trim_end())
            }
            Err(error) => Err(format!("cannot tell how the query ended: {error}")),
        })
    }

    /// Of the files that it has open in its folder, as its scratch files have no names.
    pub fn disk_bytes(&self) -> u64 {
        let open = fs::read_dir(format!("/proc/{}/fd", self.process.id()));
        let links = open.into_iter().flatten().flatten().map(|entry| entry.path());
        let own =
            links.filter(|link| link.read_link().is_ok_and(|to| to.starts_with(&self.folder)));
        let mut files: Vec<_> = own
            .filter_map(|link| link.metadata().ok())
            .map(|file| (file.ino(), file.len()))
            .collect();
        files.sort_unstable();
        files.dedup_by_key(|(inode, _)| *inode);
        files.iter().map(|(_, bytes)| bytes).sum()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Both fail harmlessly once it has ended.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn judge(status: ExitStatus, messages: &str) -> Result<String, String> {
    match messages.split_once("tickgate: ") {
        _ if status.success() => Ok(messages.to_owned()),
        Some((_, cause)) => Err(cause.to_owned()),
        None => Err(format!("the query ended with {status} {messages}")),
    }
}
