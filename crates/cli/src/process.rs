//! What a command sets up before its work: threads, limits and settings.

use std::time::Duration;
use std::{io, thread};

use anyhow::Result;
use longshore_daemon::config::Config;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::runtime::{Builder, Runtime};

/// A load of many small files would spend a fifth of its time in the C library's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The engine has threads of its own, so only a server needs more than one here.
pub fn runtime(is_server: bool) -> io::Result<Runtime> {
    raise_open_file_limit();
    if is_server {
        thread::Builder::new().name("free-memory".to_owned()).spawn(return_free_memory)?;
    }
    let mut builder = if is_server { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    builder.enable_all().build()
}

/// The allocator gives memory back only while it is being used, so an idle daemon would keep its peak.
fn return_free_memory() {
    loop {
        thread::sleep(Duration::from_secs(5));
        mimalloc::collect(true);
    }
}

/// Each FTP channel takes two sockets, and the usual soft limit is 1,024.
fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    // Where this is refused, the soft limit serves all but the largest runs.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

/// The configuration from these variables alone. The others are meant for a daemon, which may share the environment.
pub fn config_from(variables: &[&str]) -> Result<Config> {
    let given = variables.iter().filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?)));
    Config::load_with(None, given)
}
