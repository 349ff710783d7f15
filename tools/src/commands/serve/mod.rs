//! `tickgate serve`: the engine as a live service.

#![allow(dead_code, unused_imports)]

mod clients;
mod metrics;
