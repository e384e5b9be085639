//! GnuPG with a keyring of its own, as the other end of PGP tests.

use std::process::Command;

use tempfile::TempDir;

use crate::programs::{conda_program, output_of};
use crate::{PASSWORD, command};

/// Every key's passphrase is [`PASSWORD`]. Keys go by the part of their address before the `@`.
pub struct GnuPg {
    home: TempDir,
    is_newest: bool,
}

impl Default for GnuPg {
    fn default() -> Self {
        let home = tempfile::tempdir().unwrap();
        // By default each unlocking hashes 65 MB, which takes an unoptimised build many seconds.
        std::fs::write(home.path().join("gpg-agent.conf"), "s2k-count 65536\n").unwrap();
        Self { home, is_newest: false }
    }
}

impl GnuPg {
    /// Version 2.4 or later, where the system's may be 2.2.
    pub fn newest() -> Self {
        let mut gpg = Self::default();
        gpg.is_newest = true;
        gpg
    }

    /// With a Curve25519 key for each name.
    pub fn with_keys(names: &[&str]) -> Self {
        let gpg = Self::default();
        for name in names {
            gpg.run(&format!("--quick-generate-key {name}@example.com future-default default never"), b"");
        }
        gpg
    }

    /// What it prints. The arguments are split at spaces.
    #[track_caller]
    pub fn run(&self, arguments: &str, input: &[u8]) -> Vec<u8> {
        let mut gpg = self.command("gpg");
        gpg.arg(format!("--agent-program={}", self.command("gpg-agent").get_program().display()));
        gpg.args(["--batch", "--no-tty", "--no-auto-key-locate", "--disable-dirmngr", "--trust-model=always"]);
        gpg.args(["--no-symkey-cache", "--pinentry-mode=loopback", "--passphrase", PASSWORD]);
        output_of(gpg.args(arguments.split(' ')), input)
    }

    fn command(&self, name: &str) -> Command {
        let mut command = if self.is_newest { Command::new(conda_program("gnupg", name)) } else { command(name) };
        command.arg("--homedir").arg(self.home.path());
        command
    }

    pub fn public_key(&self, name: &str) -> String {
        String::from_utf8(self.run(&format!("--armor --export {name}@"), b"")).unwrap()
    }

    pub fn private_key(&self, name: &str) -> String {
        String::from_utf8(self.run(&format!("--armor --export-secret-keys {name}@"), b"")).unwrap()
    }

    /// Of the primary key, and then of each subkey.
    pub fn fingerprints(&self, name: &str) -> Vec<String> {
        let listing = String::from_utf8(self.run(&format!("--with-colons --list-keys {name}@"), b"")).unwrap();
        listing.lines().filter_map(|line| Some(line.strip_prefix("fpr:")?.replace(':', ""))).collect()
    }

    /// Imports the revocation that GnuPG made with the key.
    pub fn revoke(&self, name: &str) {
        let path = self.home.path().join(format!("openpgp-revocs.d/{}.rev", self.fingerprints(name)[0]));
        self.run("--import", std::fs::read_to_string(path).unwrap().replace(":-----BEGIN", "-----BEGIN").as_bytes());
    }
}

impl Drop for GnuPg {
    fn drop(&mut self) {
        // The agent also ends by itself once its folder is gone.
        let _ = self.command("gpgconf").args(["--kill", "gpg-agent"]).status();
    }
}
