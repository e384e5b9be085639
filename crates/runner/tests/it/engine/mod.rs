//! The engine, between real sources and targets, with its journal in memory.

mod accounting;
mod after_load;
mod arriving;
mod block_suite;
mod by_file;
mod copying;
mod encrypted;
mod every_format;
mod exporting;
mod inspecting;
mod journal;
mod large_records;
mod limits;
mod misreads;
mod parquet_files;
mod planning;
mod progress;
mod read_once;
mod reconciling;
mod rig;
mod round_trips;
mod seen_before;
mod source_suite;
mod workbooks;
