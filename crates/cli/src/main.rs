//! The `longshore` command.

mod calendars;
mod client;
mod command;
mod demo;
mod files;
mod job_file;
mod local;
mod output;
mod process;
mod progress;
mod server;

use clap::Parser;

use crate::command::Command;
use crate::output::Exit;

fn main() {
    let command = Command::parse();
    let exit = match process::runtime(command.is_server()) {
        Ok(runtime) => {
            let result = runtime.block_on(command.execute());
            // All that must last is on disk by now, so there is no need to wait for threads and connections.
            runtime.shutdown_background();
            result.unwrap_or_else(|error| Exit::after(&error))
        }
        Err(error) => Exit::after(&error.into()),
    };
    std::process::exit(exit as i32);
}
