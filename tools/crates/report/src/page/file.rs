//! The file that a page goes to.

use super::Page;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use tickgate_config::notice::Transcript;
use tickgate_data::output::{Destination, TableFile, TimeFormat};
use tickgate_linux::Error;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// Made before a command's slow work, so that a bad name is refused at once. The page appears
/// whole or not at all, and repeats the notices that this thread has given in between.
pub struct PageFile {
    name: String,
    file: File,
    draft: TableFile,
    transcript: Transcript,
}

impl PageFile {
    /// Refuses a `path` that is among the `inputs`, and one that exists unless `force` is set.
    pub fn new(path: &Path, force: bool, inputs: &[impl AsRef<Path>]) -> anyhow::Result<Self> {
        let destination = Destination { output: path.into(), force, time: TimeFormat::default() };
        let (file, draft) = destination.stage_text(inputs)?;
        Ok(Self { name: path.display().to_string(), file, draft, transcript: Transcript::start() })
    }

    pub fn write(mut self, page: &Page) -> anyhow::Result<()> {
        let policy = maud::html! { meta http-equiv="Content-Security-Policy" content=(POLICY); };
        let html = page.html(policy, &self.transcript.notices());
        let written = self.file.write_all(html.as_bytes());
        written.map_err(|source| Error::Write { file: self.name, source })?;
        self.draft.commit()
    }
}
