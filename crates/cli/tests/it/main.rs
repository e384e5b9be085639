//! The built binary, as its users meet it, against real servers.

mod client;
mod crashes;
mod datax;
mod demo;
mod desk;
mod examples;
mod exports;
mod files;
mod job_files;
mod logs;
mod main_job;
mod projects;
mod replay;
mod run;
mod run_crashes;
mod shared_folder;
mod standby;
mod upgrade;
#[cfg(feature = "temporal")]
mod workers;
