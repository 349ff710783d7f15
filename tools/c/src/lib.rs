//! tickgate for C and C++: batch pricing, the inline engine, and a service's shared memory.
//!
//! cbindgen makes `include/tickgate.h` of the public items here, with their names and their
//! comments. What they have once offered stays: a struct grows only at its end, and zero in a new
//! field means what the library did without it.

#![no_std]
#![expect(non_camel_case_types, reason = "an item has the name that C knows it by")]
#![expect(clippy::missing_safety_doc, reason = "the header opens with the rules for every pointer")]

#[cfg(not(target_os = "none"))]
extern crate std;

mod failure;
mod growing;
mod handle;
mod pointer;

// The header has these in this order.
pub mod call;

pub mod option;

pub mod pricer;

pub mod result;

pub mod settings;

pub mod engine;

#[cfg(not(target_os = "none"))]
pub mod reader;

#[cfg(target_os = "none")]
mod bare_metal;
