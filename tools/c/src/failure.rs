//! Why a call failed: its code, and what its message is made of. Only Linux's own errors allocate.

use crate::call::tickgate_code::{self, *};
use core::fmt;
use tickgate_core::inline;
use tickgate_core::pipeline::Fault;

pub type Outcome<T = tickgate_code> = Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub code: tickgate_code,
    /// The index of the option that is to blame, in a batch.
    index: Option<usize>,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    Argument {
        name: &'static str,
        flaw: &'static str,
    },
    Short {
        name: &'static str,
        bytes: usize,
        needed_bytes: usize,
    },
    Engine(inline::Error),
    #[cfg(not(target_os = "none"))]
    Text(std::string::String),
}

impl Failure {
    fn new(code: tickgate_code, cause: Cause) -> Self {
        Self { code, index: None, cause }
    }

    /// `flaw` completes a sentence that starts with an argument's or a field's `name`.
    #[cold]
    pub fn of(code: tickgate_code, name: &'static str, flaw: &'static str) -> Self {
        Self::new(code, Cause::Argument { name, flaw })
    }

    pub fn value(name: &'static str, flaw: &'static str) -> Self {
        Self::of(TICKGATE_ERROR_VALUE, name, flaw)
    }

    pub fn at(self, index: usize) -> Self {
        Self { index: Some(index), ..self }
    }

    pub fn short(name: &'static str, bytes: usize, needed_bytes: usize) -> Self {
        Self::new(TICKGATE_ERROR_MEMORY, Cause::Short { name, bytes, needed_bytes })
    }
}

#[cfg(not(target_os = "none"))]
impl Failure {
    pub fn of_file(error: &dyn core::error::Error) -> Self {
        let causes = core::iter::successors(error.source(), |it| it.source());
        let text = causes.fold(std::format!("{error}"), |text, it| std::format!("{text}: {it}"));
        Self::new(TICKGATE_ERROR_FILE, Cause::Text(text))
    }

    #[cold]
    pub fn of_panic(panic: &dyn core::any::Any) -> Self {
        let owned = panic.downcast_ref::<std::string::String>().map(|it| it.as_str());
        let text = owned.or(panic.downcast_ref().copied()).unwrap_or("it gave no reason");
        Self::new(TICKGATE_ERROR_INTERNAL, Cause::Text(std::format!("tickgate panicked: {text}")))
    }
}

impl<E: Into<inline::Error>> From<E> for Failure {
    #[cold]
    fn from(error: E) -> Self {
        let error = error.into();
        let code = match error {
            inline::Error::OutOfMemory => TICKGATE_ERROR_MEMORY,
            inline::Error::Late { .. } => TICKGATE_ERROR_LATE,
            inline::Error::Fault(Fault::PanesFull) => TICKGATE_ERROR_STOPPED,
            inline::Error::Fault(_) | inline::Error::Quote(_) => TICKGATE_ERROR_FULL,
            inline::Error::State(_) => TICKGATE_ERROR_STATE,
            _ => TICKGATE_ERROR_VALUE,
        };
        Self::new(code, Cause::Engine(error))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.index.iter().try_for_each(|index| write!(f, "options[{index}]: "))?;
        match &self.cause {
            Cause::Argument { name, flaw } => write!(f, "`{name}` {flaw}"),
            Cause::Short { name, bytes, needed_bytes } => {
                write!(f, "`{name}` has {bytes} bytes, and needs {needed_bytes}")
            }
            Cause::Engine(error) => error.fmt(f),
            #[cfg(not(target_os = "none"))]
            Cause::Text(text) => f.write_str(text),
        }
    }
}

/// Refuses the argument or field `name` unless its rule `holds`.
#[inline(always)]
pub fn require(holds: bool, name: &'static str, flaw: &'static str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(Failure::value(name, flaw)) }
}

/// The one of `choices` that has this number. C may put any number in an enum, so none is read as one.
#[inline(always)]
pub fn choose<T: Copy>(number: u32, name: &'static str, choices: &[(u32, T)]) -> Outcome<T> {
    let chosen = choices.iter().find(|(it, _)| *it == number).map(|(_, choice)| *choice);
    chosen.ok_or_else(|| Failure::value(name, "is none of its enum's values"))
}
