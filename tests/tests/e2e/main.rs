//! End-to-end tests of the real `tickgate` command, as one program so that they link once.

mod analyze;
mod dump;
mod price;
mod run;
