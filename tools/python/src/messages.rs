//! The libraries' errors as exceptions, and their notices as warnings or notes.

use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::io;
use tickgate_config::Failed;
use tickgate_config::notice::{Level, Notice};

pyo3::import_exception!(tickgate._messages, MissingFileError);

pub fn raised(error: impl Into<anyhow::Error>) -> PyErr {
    let error = error.into();
    let text = with_keywords(format!("{error:#}"));
    let of_system = error.chain().find_map(|cause| cause.downcast_ref::<io::Error>());
    match (of_system.map(io::Error::kind), of_system.and_then(io::Error::raw_os_error)) {
        (Some(io::ErrorKind::NotFound), Some(number)) => MissingFileError::new_err((number, text)),
        (Some(io::ErrorKind::OutOfMemory), _) => PyMemoryError::new_err(text),
        (_, Some(number)) => PyOSError::new_err((number, text)),
        _ if error.is::<Failed>() => PyRuntimeError::new_err(text),
        _ => match error.downcast_ref() {
            Some(tickgate_linux::Error::Memory { .. }) => PyMemoryError::new_err(text),
            _ => PyValueError::new_err(text),
        },
    }
}

/// Gives the warnings, and adds every notice to `notes`.
pub fn pass_on(py: Python, notices: Vec<Notice>, notes: &mut Vec<String>) -> PyResult<()> {
    for notice in notices {
        notes.push(notice.to_string());
        if notice.level == Level::Warning {
            py.import("tickgate._messages")?.call_method1("warn", (with_keywords(notice.text),))?;
        }
    }
    Ok(())
}

/// Says what the first flag in `text` is called here. The rest stays, as it may quote the user's.
fn with_keywords(text: String) -> String {
    let mut words = text.split(|it: char| !it.is_ascii_lowercase() && it != '-');
    let is_flag = |name: &&str| name.starts_with(|it: char| it.is_ascii_lowercase());
    match words.find_map(|word| word.strip_prefix("--").filter(is_flag)) {
        Some("from") => format!("{text} (in Python: from_=...)"),
        Some(flag) => format!("{text} (in Python: {}=...)", flag.replace('-', "_")),
        None => text,
    }
}
