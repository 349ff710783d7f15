//! Opens a path and undoes its compression.

use crate::loan::{self, Lent, Recall};
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tickgate_config::progress::Progress;
use tickgate_config::scratch::{temporary_file, temporary_file_advice};

const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
const ZIP: &[u8] = b"PK\x03\x04";
const MAGIC_BYTES: u64 = 8;
/// What a packed file may grow to on the disk. Real `.tg` files shrink some twenty times.
const UNPACKED_RATIO_MAX: u64 = 200;
const UNPACKED_BYTES_ALWAYS: u64 = 64 << 20;

/// A stream of bytes: a file, standard input or a member of an archive.
pub struct Stream<'a> {
    /// What errors call it.
    pub name: String,
    /// Its file name, then its archive's. Vendors put dates and symbols there.
    pub file_names: Vec<String>,
    /// The table in memory that it stands for. It then has no bytes.
    pub lent: Option<Arc<dyn Lent>>,
    /// The regular file that holds just these bytes, if one does.
    path: Option<PathBuf>,
    /// The size of the regular file that they come from, packed or not.
    file_bytes: Option<u64>,
    bytes: io::Chain<Cursor<Vec<u8>>, Box<dyn Read + Send + 'a>>,
}

/// What errors call `path`.
pub fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

/// Gives `read` each stream that `path` holds, decompressed. `-` is standard input.
pub fn for_each(
    path: &Path,
    bar: &Progress,
    mut read: impl FnMut(Stream<'_>) -> Result<()>,
) -> Result<()> {
    let stream = Stream::open(path, bar)?;
    if !stream.starts_with(ZIP) {
        return read(stream.decompressed()?);
    }
    let (name, file_names) = (stream.name.clone(), stream.file_names.clone());
    let file_bytes = stream.file_bytes;
    let unreadable = || format!("cannot read the zip archive {name}");
    // An archive's directory is at its end, which a pipe cannot seek.
    let file = stream.into_file()?;
    let mut archive =
        zip::ZipArchive::new(ProgressReader::new(file, bar)).with_context(unreadable)?;
    ensure!(
        archive.index_for_name("[Content_Types].xml").is_none(),
        "{name} is a workbook: save it as CSV"
    );
    let mut members = 0;
    for index in 0..archive.len() {
        let member = archive.by_index(index).with_context(unreadable)?;
        let member_path = member.name().with_context(unreadable)?.into_owned();
        let file_name = member_path.rsplit('/').next().unwrap_or_default();
        if member.is_file() && !is_packaging(file_name) {
            let name = format!("{name} ({})", member_path.escape_debug());
            let file_names = [&[file_name.to_owned()], &file_names[..]].concat();
            read(Stream { file_bytes, ..Stream::new(name, file_names, member)? }.decompressed()?)?;
            members += 1;
        }
    }
    ensure!(members > 0, "{name} holds no data file");
    Ok(())
}

/// Whether an archive's member is a note or an operating system's own file.
fn is_packaging(file_name: &str) -> bool {
    file_name.starts_with('.') || file_name.to_ascii_lowercase().contains("readme")
}

impl Stream<'static> {
    /// The one stream that `path` holds, decompressed.
    pub fn only(path: &Path) -> Result<Self> {
        let no_bar = Progress::hidden();
        if path == "-" || !path.is_file() || !Self::open(path, &no_bar)?.starts_with(ZIP) {
            return Self::open(path, &no_bar)?.decompressed();
        }
        let mut only = None;
        for_each(path, &no_bar, |member| {
            if only.is_some() {
                bail!("{} holds several files: unpack it and name one", path.display());
            }
            let (name, file_names) = (member.name.clone(), member.file_names.clone());
            only = Some(Self::new(name, file_names, member.into_file()?)?);
            Ok(())
        })?;
        Ok(only.expect("an archive without members is refused"))
    }

    fn open(path: &Path, bar: &Progress) -> Result<Self> {
        let name = name_of(path);
        if path == "-" {
            return Self::new(name, Vec::new(), io::stdin());
        }
        if let lent @ Some(_) = loan::input(path) {
            return Ok(Self { lent, ..Self::new(name, Vec::new(), io::empty())? });
        }
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        let stream =
            Self::new(name, file_name.into_iter().collect(), ProgressReader::new(file, bar))?;
        let file_bytes = path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { path: file_bytes.map(|_| path.to_owned()), file_bytes, ..stream })
    }
}

impl<'a> Stream<'a> {
    pub fn new(
        name: String,
        file_names: Vec<String>,
        mut bytes: impl Read + Send + 'a,
    ) -> Result<Self> {
        let mut magic = Vec::new();
        let peeked = bytes.by_ref().take(MAGIC_BYTES).read_to_end(&mut magic);
        peeked.with_context(|| format!("cannot read {name}"))?;
        let bytes = Cursor::new(magic).chain(Box::new(bytes) as Box<dyn Read + Send>);
        Ok(Self { name, file_names, lent: None, path: None, file_bytes: None, bytes })
    }

    /// Whether its first bytes, of at most eight, are `magic`.
    pub fn starts_with(&self, magic: &[u8]) -> bool {
        self.first_bytes().starts_with(magic)
    }

    /// At most eight.
    pub fn first_bytes(&self) -> &[u8] {
        self.bytes.get_ref().0.get_ref()
    }

    pub fn into_bytes(self) -> impl Read + Send + 'a {
        self.bytes
    }

    /// Its own file or else a temporary copy, for the formats that are not read front to back.
    pub fn into_file(mut self) -> Result<File> {
        if let Some(path) = &self.path {
            return File::open(path).with_context(|| format!("cannot read {}", self.name));
        }
        let mut file = temporary_file()?;
        let most_bytes = self.file_bytes.map_or(u64::MAX, |packed| {
            packed.saturating_mul(UNPACKED_RATIO_MAX).max(UNPACKED_BYTES_ALWAYS)
        });
        let copied =
            io::copy(&mut self.bytes.by_ref().take(most_bytes), &mut file).map_err(|error| {
                let full = error.kind() == io::ErrorKind::StorageFull;
                let what = if full {
                    temporary_file_advice()
                } else {
                    format!("cannot read {}", self.name)
                };
                anyhow::Error::new(error).context(what)
            })?;
        ensure!(
            copied < most_bytes,
            "{} unpacks to {UNPACKED_RATIO_MAX} times its size or more: if you trust it, unpack it first",
            self.name
        );
        file.rewind()?;
        Ok(file)
    }

    /// As [`Self::into_file`], but a copy holds only what has been read from the stream that comes
    /// with it. So a first pass can refuse a stream before all of it is unpacked.
    pub fn with_file(self) -> Result<(Self, File)> {
        if let Some(path) = &self.path {
            let file = File::open(path).with_context(|| format!("cannot read {}", self.name))?;
            return Ok((self, file));
        }
        let file = temporary_file()?;
        let copied = TeeReader(self.bytes, file.try_clone()?);
        Ok((Self::new(self.name, self.file_names, copied)?, file))
    }

    /// It may start with a skippable frame, as pzstd writes it.
    fn is_zstd(&self) -> bool {
        self.starts_with(ZSTD) || matches!(self.first_bytes(), [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..])
    }

    fn decompressed(self) -> Result<Self> {
        let unpacked = if self.starts_with(GZIP) {
            Self::new(self.name, self.file_names, flate2::read::MultiGzDecoder::new(self.bytes))
        } else if self.is_zstd() {
            Self::new(self.name, self.file_names, zstd::Decoder::new(self.bytes)?)
        } else {
            return Ok(self);
        };
        Ok(Self { file_bytes: self.file_bytes, ..unpacked? })
    }
}

/// A stream that is written to a temporary file as it is read.
struct TeeReader<R>(R, File);

impl<R: Read> Read for TeeReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.0.read(buffer)?;
        self.1.write_all(&buffer[..bytes]).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", temporary_file_advice()))
        })?;
        Ok(bytes)
    }
}

/// A file that moves a progress bar as it is read.
struct ProgressReader(File, Progress, Recall);

impl ProgressReader {
    fn new(file: File, bar: &Progress) -> Self {
        Self(file, bar.clone(), Recall::current())
    }
}

impl Read for ProgressReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.2.check()?;
        self.0.read(buffer).inspect(|&bytes| self.1.add(bytes as u64))
    }
}

impl Seek for ProgressReader {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_unpacks_beyond_the_limit_is_refused() {
        let unpack = |bytes| {
            let packed = tempfile::NamedTempFile::new().unwrap();
            zstd::stream::copy_encode(io::repeat(0).take(bytes), &packed, 1).unwrap();
            Stream::only(packed.path()).unwrap().into_file()
        };
        assert_eq!(unpack(1 << 20).unwrap().metadata().unwrap().len(), 1 << 20);
        let refusal = unpack(UNPACKED_BYTES_ALWAYS + 1).unwrap_err().to_string();
        assert!(refusal.contains("unpacks to 200 times its size"), "{refusal}");
    }
}
