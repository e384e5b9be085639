//! OpenSSH. Through nss_wrapper it sees an account file of its own, so the machine's accounts are not involved.

use std::fs;

use longshore_model::HasSecrets;
use longshore_model::{DataSource, SourceType};
use rustix::process::{getegid, geteuid};

use crate::ftp::proftpd_module;
use crate::programs::{find, is_root, run};
use crate::{FileServer, HOST, PASSWORD, PASSWORD_HASH, USERNAME, command, program};

/// The passphrase of [`FileServer::source_with_passphrase`].
pub const PASSPHRASE: &str = "test-passphrase-93ab";

impl FileServer {
    /// OpenSSH. Its source has a private key and the server's `hostKey`.
    pub fn sftp() -> Self {
        Self::openssh("")
    }

    /// The lines of `extra_config` override the others.
    pub fn openssh(extra_config: &str) -> Self {
        let mut server = Self::prepare(SourceType::Sftp);
        let home = server.home.path().display().to_string();
        let host_key = format!("{home}/host_key");
        run(command("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &host_key]));
        let description = run(command("ssh-keygen").args(["-l", "-f", &host_key]));
        server.source.host_key = serde_json::from_value(description.split(' ').nth(1).into()).unwrap();
        server.source = server.source_with_key(&["-t", "ed25519"], "");

        let (uid, gid, folder) = (geteuid().as_raw(), getegid().as_raw(), server.folder.display());
        let accounts = format!(
            "{USERNAME}:{PASSWORD_HASH}:{uid}:{gid}::{folder}:/bin/sh\nsshd:*:65533:65533::/run/sshd:/bin/false"
        );
        let mut config = format!(
            "{extra_config}\nListenAddress {HOST}:{}\nHostKey {host_key}\nPidFile none\nUsePAM no\nStrictModes no\n\
             AuthorizedKeysFile {home}/authorized_keys\nPermitRootLogin yes\nPasswordAuthentication yes\n\
             MaxStartups 200\nDisableForwarding yes\nForceCommand internal-sftp\nSubsystem sftp internal-sftp\n",
            server.port.number
        );
        // Newer releases are several programs, which an unpacked sshd doesn't find by itself.
        for (keyword, helper) in [("SshdSessionPath", "sshd-session"), ("SshdAuthPath", "sshd-auth")] {
            config.extend(find(helper).map(|path| format!("{keyword} {}\n", path.display())));
        }
        if is_root() {
            fs::create_dir_all("/run/sshd").unwrap();
        }
        let mut sshd = command("sshd");
        sshd.args(["-D", "-e", "-f", &server.setting("sshd_config", &config)])
            .env("LD_PRELOAD", program("libnss_wrapper.so"))
            .env("NSS_WRAPPER_PASSWD", server.setting("passwd", &accounts))
            .env("NSS_WRAPPER_GROUP", server.setting("group", &format!("{USERNAME}:x:{gid}:")));
        server.launch(&mut sshd)
    }

    /// ProFTPD's own SFTP server, which has few of OpenSSH's extensions. Its source has a password and no `hostKey`.
    pub fn proftpd_sftp() -> Self {
        let server = Self::prepare(SourceType::Sftp);
        let host_key = server.home.path().join("host_key");
        run(command("ssh-keygen").args(["-q", "-t", "ecdsa", "-m", "PEM", "-N", "", "-f"]).arg(&host_key));
        let config = format!("{}SFTPEngine on\nSFTPHostKey {}\n", proftpd_module("mod_sftp"), host_key.display());
        server.launch_proftpd(&config)
    }

    /// OpenSSH: the source with a password and no key.
    pub fn source_with_password(&self) -> DataSource {
        DataSource { password: Some(PASSWORD.into()), ..self.source.clone().without_secrets() }
    }

    /// OpenSSH: the source with a key under [`PASSPHRASE`].
    pub fn source_with_passphrase(&self) -> DataSource {
        self.source_with_key(&["-t", "ed25519", "-a", "1"], PASSPHRASE)
    }

    /// OpenSSH: the source with a new key that the server accepts, made by `ssh-keygen` with these arguments.
    pub fn source_with_key(&self, keygen_arguments: &[&str], passphrase: &str) -> DataSource {
        let key = self.home.path().join(format!("key-{}", rand::random::<u64>()));
        run(command("ssh-keygen").args(keygen_arguments).args(["-q", "-N", passphrase, "-f"]).arg(&key));
        let accepted = fs::read_to_string(self.home.path().join("authorized_keys")).unwrap_or_default();
        self.setting("authorized_keys", &(accepted + &fs::read_to_string(key.with_extension("pub")).unwrap()));
        DataSource {
            private_key: Some(fs::read_to_string(key).unwrap().into()),
            passphrase: (!passphrase.is_empty()).then(|| passphrase.into()),
            ..self.source.clone().without_secrets()
        }
    }
}
