//! The file that `-o` names. It appears whole or not at all, and replaces nothing unasked.

use super::draft::{Draft, folder_of};
use super::records::{Selection, export};
use super::spared::{spare_if_in_use, spare_inputs};
use super::table::{Format, Outlet, Place, TimeFormat};
use crate::loan;
use anyhow::{Context, bail, ensure};
use std::fs::File;
use std::path::{Path, PathBuf};
use tickgate_config::scratch::temporary_file;
use tickgate_linux::{Error, tg::Reader};

const NULL: &str = "/dev/null";
const TABLE_ENDINGS: &str = ".csv, .jsonl or .parquet";

#[derive(Clone, Debug)]
pub struct Destination {
    pub output: PathBuf,
    pub force: bool,
    pub time: TimeFormat,
}

/// What the output's name asks for.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Nothing,
    Records,
    Table,
    Memory,
}

impl Destination {
    /// Checks the output against the command's `inputs`, and makes a place for its records.
    pub fn stage(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<Staged> {
        let (file, commit) = match self.target(inputs)? {
            Target::Nothing => (File::create(NULL)?, Commit::Nothing),
            Target::Records => {
                let draft = self.draft()?;
                (draft.file()?, Commit::Publish(draft))
            }
            Target::Table => {
                let file = tempfile::tempfile_in(folder_of(&self.output));
                (file.with_context(|| self.cannot_create())?, Commit::Export)
            }
            Target::Memory => (temporary_file()?, Commit::Export),
        };
        Ok(Staged { destination: self.clone(), file, commit })
    }

    /// As [`Self::stage`], but a `.tg` output is written under its own name from the start, so
    /// that a killed process leaves what it had done, as a cut file.
    pub fn stage_in_place(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<Staged> {
        if self.target(inputs)? != Target::Records {
            return self.stage(inputs);
        }
        let file = self.publish(self.draft()?)?;
        let commit = Commit::Keep(Some(tempfile::TempPath::try_from_path(&self.output)?));
        Ok(Staged { destination: self.clone(), file, commit })
    }

    /// Opens the `.tg` output as it stands, to change it in place. No failure removes it.
    pub fn reopen(&self) -> anyhow::Result<Staged> {
        let file = File::options().read(true).write(true).open(&self.output);
        let file = file.with_context(|| format!("cannot open {}", self.name()))?;
        Ok(Staged { destination: self.clone(), file, commit: Commit::Keep(None) })
    }

    /// Whether nothing is written to an output of this name.
    pub fn discards(path: &Path) -> bool {
        path == Path::new(NULL)
    }

    /// Whether the output is a `.tg` file.
    pub fn holds_records(&self) -> bool {
        self.output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("tg"))
    }

    /// As [`Self::stage`], for a table that has no `.tg` form.
    pub fn stage_table(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<(Outlet, TableFile)> {
        if Self::discards(&self.output) {
            let table = TableFile { destination: self.clone(), draft: None };
            return Ok((self.outlet(File::create(NULL)?, Format::Csv), table));
        }
        if !loan::has_output(&self.output) {
            self.format()?;
            self.refuse_to_replace(inputs)?;
        }
        self.table()
    }

    /// As [`Self::stage_table`], for text that the caller lays out, whatever the name's ending.
    pub fn stage_text(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<(File, TableFile)> {
        if Self::discards(&self.output) {
            return Ok((File::create(NULL)?, TableFile { destination: self.clone(), draft: None }));
        }
        self.refuse_to_replace(inputs)?;
        let draft = self.draft()?;
        let file = draft.file()?;
        Ok((file, TableFile { destination: self.clone(), draft: Some(draft) }))
    }

    /// Refuses an unknown ending, an output that is an input, and one that exists unless forced.
    /// Staging does so too; this is for a command that has slow work to do first.
    pub fn check(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
        self.target(inputs).map(drop)
    }

    fn target(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<Target> {
        if Self::discards(&self.output) {
            return Ok(Target::Nothing);
        }
        if loan::has_output(&self.output) {
            return Ok(Target::Memory);
        }
        let target = match Format::of_ending(&self.output) {
            Some(_) => Target::Table,
            None if self.holds_records() => Target::Records,
            None => bail!("{} names no format: end it in .tg, {TABLE_ENDINGS}", self.name()),
        };
        self.refuse_to_replace(inputs).map(|()| target)
    }

    fn refuse_to_replace(&self, inputs: &[impl AsRef<Path>]) -> anyhow::Result<()> {
        let name = self.output.display();
        let folder = folder_of(&self.output);
        ensure!(
            folder.is_dir(),
            "cannot create {name}: make the folder {} first",
            folder.display()
        );
        spare_inputs(&self.output, inputs)?;
        spare_if_in_use(&self.output)?;
        ensure!(self.force || self.output.symlink_metadata().is_err(), self.exists());
        Ok(())
    }

    fn format(&self) -> anyhow::Result<Format> {
        Format::of_ending(&self.output).with_context(|| {
            format!("this command writes a table: end {} in {TABLE_ENDINGS}", self.name())
        })
    }

    fn table(&self) -> anyhow::Result<(Outlet, TableFile)> {
        if let Some(receiver) = loan::take_output(&self.output) {
            let outlet = Outlet { name: self.name(), place: Place::Memory(receiver) };
            return Ok((outlet, TableFile { destination: self.clone(), draft: None }));
        }
        let (format, draft) = (self.format()?, self.draft()?);
        let outlet = self.outlet(draft.file()?, format);
        Ok((outlet, TableFile { destination: self.clone(), draft: Some(draft) }))
    }

    fn outlet(&self, file: File, format: Format) -> Outlet {
        Outlet { name: self.name(), place: Place::File(file, format, self.time) }
    }

    fn draft(&self) -> anyhow::Result<Draft> {
        Draft::new(&self.output).with_context(|| self.cannot_create())
    }

    fn publish(&self, draft: Draft) -> anyhow::Result<File> {
        // A service may have started since the output was checked.
        spare_if_in_use(&self.output)?;
        draft.publish(self.force).map_err(|source| match source.kind() {
            std::io::ErrorKind::AlreadyExists => anyhow::anyhow!(self.exists()),
            _ => Error::Write { file: self.name(), source }.into(),
        })
    }

    fn name(&self) -> String {
        self.output.display().to_string()
    }

    fn exists(&self) -> String {
        format!("{} exists: add --force to replace it", self.name())
    }

    fn cannot_create(&self) -> String {
        format!("cannot create {}", self.name())
    }
}

/// A place for `.tg` records. Dropped without [`Staged::commit`], it leaves nothing behind.
pub struct Staged {
    destination: Destination,
    file: File,
    commit: Commit,
}

enum Commit {
    Nothing,
    Publish(Draft),
    /// With a path if the file is new, and so to be removed after a failure.
    Keep(Option<tempfile::TempPath>),
    Export,
}

impl Staged {
    /// The file to write the records to, open for reading too unless they are discarded.
    pub fn file(&self) -> anyhow::Result<File> {
        self.file.try_clone().with_context(|| self.destination.cannot_create())
    }

    /// What errors should call that file.
    pub fn name(&self) -> String {
        self.destination.name()
    }

    /// Whether the output is `/dev/null`.
    pub fn discards(&self) -> bool {
        matches!(self.commit, Commit::Nothing)
    }

    /// Whether the records already have the output's name.
    pub fn is_in_place(&self) -> bool {
        matches!(self.commit, Commit::Keep(_))
    }

    /// Makes the finished records the output.
    pub fn commit(self) -> anyhow::Result<()> {
        self.commit_with(Selection::default())
    }

    /// As [`Self::commit`]. A table gets only the `selection`.
    pub fn commit_with(self, selection: Selection) -> anyhow::Result<()> {
        match self.commit {
            Commit::Nothing => Ok(()),
            Commit::Publish(draft) => self.destination.publish(draft).map(drop),
            Commit::Keep(path) => Ok(path.map(tempfile::TempPath::keep).transpose().map(drop)?),
            Commit::Export => {
                let records = Reader::new(self.file, self.destination.name())?;
                let (outlet, table) = self.destination.table()?;
                export(records, selection, outlet)?;
                table.commit()
            }
        }
    }
}

/// A table's file. Dropped without [`TableFile::commit`], it leaves nothing behind.
pub struct TableFile {
    destination: Destination,
    draft: Option<Draft>,
}

impl TableFile {
    /// Makes the finished table the output.
    pub fn commit(self) -> anyhow::Result<()> {
        self.draft.map_or(Ok(()), |draft| self.destination.publish(draft).map(drop))
    }
}
