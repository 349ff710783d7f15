//! Runs the real `tickgate` command in a scratch folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// A CSV row, by column name.
pub type Row = HashMap<String, String>;

/// What is replaced in a file, by what, the line that is blamed, and words of the cause.
pub type Mistake = (&'static str, &'static str, usize, &'static str);

/// Cargo hands a binary only to its own package's tests, so this package asks for it.
static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    // Build scripts watch some of the variables that Cargo sets for a test, and would rerun.
    let is_watched =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars().filter(|(name, _)| is_watched(name)) {
        cargo.env_remove(name);
    }
    cargo.args(["build", "--bin", "tickgate", "--message-format", "json-render-diagnostics"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    cargo.args(cfg!(feature = "cluster").then_some("--features=cluster"));
    let built = cargo.output().expect("cargo runs");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    serde_json::Deserializer::from_slice(&built.stdout)
        .into_iter::<serde_json::Value>()
        .find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from))
        .expect("cargo names the binary")
});

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// Its data.
    pub stdout: String,
    /// Its messages.
    pub stderr: String,
}

/// The command, with a working folder of its own. Arguments are one string, split at blanks.
pub struct Tickgate {
    folder: tempfile::TempDir,
}

impl Default for Tickgate {
    fn default() -> Self {
        Self { folder: tempfile::tempdir().expect("a scratch folder") }
    }
}

impl Tickgate {
    /// Where the file `name` lies.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves an input.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).expect("the scratch folder is writable");
    }

    /// A file's bytes.
    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The command, not yet started.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&*BINARY);
        command.current_dir(self.folder.path()).args(arguments.split_whitespace());
        command
    }

    /// Runs the command to its end.
    pub fn attempt(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().expect("tickgate starts");
        let text = |bytes| String::from_utf8(bytes).expect("tickgate writes UTF-8");
        Outcome {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Outcome {
        let outcome = self.attempt(arguments);
        assert_eq!(outcome.code, Some(0), "`{arguments}`: {}", outcome.stderr);
        outcome
    }

    /// Runs a command that must exit with `code`, and say each of `words`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, code: i32, words: &[&str]) {
        let Outcome { code: got, stderr, .. } = self.attempt(arguments);
        assert_eq!(got, Some(code), "`{arguments}`: {stderr}");
        for word in words {
            assert!(stderr.contains(word), "`{arguments}` does not say {word:?}: {stderr}");
        }
    }

    /// Plants each mistake alone in `text`, saved as `file`, which the command must then refuse.
    #[track_caller]
    pub fn blames_each(&self, arguments: &str, file: &str, text: &str, mistakes: &[Mistake]) {
        for (right, wrong, line, cause) in mistakes {
            assert_eq!(text.matches(right).count(), 1, "{right}");
            self.write(file, text.replace(right, wrong));
            self.fails(arguments, 2, &[&format!("{file}, line {line}: "), cause]);
        }
    }

    /// The CSV that a successful command prints.
    #[track_caller]
    pub fn table(&self, arguments: &str) -> Vec<Row> {
        rows(&self.ok(arguments).stdout)
    }
}

/// Parses CSV with a header.
pub fn rows(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(|row| row.expect("CSV")).collect()
}
