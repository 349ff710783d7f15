//! tickgate on files: a run of requests or a book against a market, tables of options to value, surfaces, risk, and replays.

#![allow(missing_docs, reason = "only tickgate's own crates use it")]

pub mod inline;
mod market;
pub mod price;
pub mod replay;
pub mod risk;
pub mod run;
pub mod surface;
mod valuer;
