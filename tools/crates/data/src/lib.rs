//! tickgate's data: vendors' files and tables in, tables out, the store, and made-up markets.

#![allow(missing_docs, reason = "only tickgate's own crates use it")]

pub mod dump;
pub mod generate;
pub mod ingest;
pub mod input;
pub mod loan;
pub mod output;
mod panics;
mod seal;
mod shared_file;
pub mod shm;
mod sort;
pub mod store;
pub mod synthetic;
