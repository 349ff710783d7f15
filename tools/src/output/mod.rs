//! Where records and tables go, and in which format.

mod csv;
mod destination;
mod records;
mod table;

pub use destination::Destination;
pub use records::{Selection, export};
pub use table::{Cell, Column, Format, Outlet, TimeFormat, Type, stdout};
