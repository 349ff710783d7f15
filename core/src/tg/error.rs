//! What can be wrong with a `.tg` file.

use super::Header;
use core::fmt;

/// Why bytes are not a whole `.tg` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FormatError {
    /// They do not start as one does.
    NotTg,
    /// A later release wrote them.
    Newer {
        /// The file's format version.
        version: u16,
    },
    /// The ending is missing.
    Cut,
    /// A checksum does not match.
    Checksum,
    /// The checksums match, yet a field breaks the format's rules.
    Malformed(&'static str),
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotTg => f.write_str("it is not a .tg file"),
            Self::Newer { version } => write!(
                f,
                "it has format version {version}, and this release reads up to version {}: \
                 upgrade tickgate",
                Header::VERSION
            ),
            Self::Cut => {
                f.write_str("it has no ending: it was cut short, or is still being written")
            }
            Self::Checksum => f.write_str("it is damaged: a checksum does not match"),
            Self::Malformed(rule) => write!(f, "it is malformed: {rule}"),
        }
    }
}

impl core::error::Error for FormatError {}
