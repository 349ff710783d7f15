//! End-to-end tests of the real `tickgate` command, as one program so that they link once.

mod analyze;
mod book;
mod chain;
mod clients;
mod contracts;
mod cores;
mod dbn;
mod dump;
mod feeds;
mod generate;
mod help;
mod portal;
mod price;
mod query;
mod quotes;
mod replay;
mod report;
mod resume;
mod run;
mod saved_forms;
mod serve;
mod store;
mod survey;
mod sweep;
mod tables;
mod vendors;
