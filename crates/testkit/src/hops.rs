//! What stands between Longshore and a server: microsocks, tinyproxy, or OpenSSH as a jump host.

use std::fs;
use std::process::Command;

use longshore_model::{DataSource, JumpHost};
use serde_json::json;
use tempfile::TempDir;

use crate::{FileServer, HOST, PASSWORD, Port, Process, USERNAME, command, temp_folder};

/// A proxy that demands a login.
pub struct ForwardProxy {
    kind: &'static str,
    port: Port,
    process: Process,
    _home: TempDir,
}

impl ForwardProxy {
    pub fn socks5() -> Self {
        let port = Port::reserve();
        let mut microsocks = command("microsocks");
        microsocks.args(["-i", HOST, "-p", &port.number.to_string(), "-u", USERNAME, "-P", PASSWORD]);
        Self::launch("socks5", &mut microsocks, port, temp_folder())
    }

    pub fn http() -> Self {
        let port = Port::reserve();
        let home = temp_folder();
        let config = home.path().join("tinyproxy.conf");
        let lines = format!("Listen {HOST}\nPort {}\nMaxClients 200\nBasicAuth {USERNAME} {PASSWORD}\n", port.number);
        fs::write(&config, lines).unwrap();
        Self::launch("http", command("tinyproxy").args(["-d", "-c"]).arg(config), port, home)
    }

    fn launch(kind: &'static str, command: &mut Command, port: Port, home: TempDir) -> Self {
        let mut process = Process::start(command, &home.path().join("log"));
        process.wait_for_port(port.number);
        Self { kind, port, process, _home: home }
    }

    /// The source, reached through this proxy.
    pub fn carrying(&self, source: &DataSource) -> DataSource {
        let keys = json!({"type": self.kind, "host": HOST, "port": self.port.number, "username": USERNAME, "password": PASSWORD});
        DataSource { proxy: serde_json::from_value(keys).unwrap(), ..source.clone() }
    }

    /// It has a line for each connection that it has made.
    pub fn log(&self) -> String {
        self.process.log()
    }
}

impl FileServer {
    /// OpenSSH that forwards connections, to this machine only.
    pub fn jump_host() -> Self {
        Self::openssh(&format!("DisableForwarding no\nAllowTcpForwarding local\nPermitOpen {HOST}:*"))
    }

    /// OpenSSH: the source, reached through this server.
    pub fn carrying(&self, source: &DataSource) -> DataSource {
        let own = self.source.clone();
        let jump_host = JumpHost {
            host: HOST.to_owned(),
            port: own.port,
            username: USERNAME.to_owned(),
            password: own.password,
            private_key: own.private_key,
            passphrase: own.passphrase,
            host_key: own.host_key,
        };
        DataSource { jump_host: Some(jump_host), ..source.clone() }
    }
}
