//! vsftpd, ProFTPD and Pure-FTPd. Each checks the password, and acts on files as the user who runs the tests.

use longshore_model::{FtpsTls, SourceType};
use rustix::process::{getegid, geteuid};

use crate::net::PASSIVE_PORTS;
use crate::programs::{is_root, run};
use crate::{Certificate, FileServer, HOST, PASSWORD, PASSWORD_HASH, USERNAME, command, program};

/// When a server's TLS begins. With TLS, it is required, and the source trusts the server's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tls {
    None,
    /// On request: `AUTH TLS` or `STARTTLS`.
    Explicit,
    Implicit,
}

impl FileServer {
    /// The server before its launch, and its certificate's file if it has one.
    fn prepare_ftp(tls: Tls) -> (Self, Option<String>) {
        if tls == Tls::None {
            return (Self::prepare(SourceType::Ftp), None);
        }
        let (mut server, certificate) = (Self::prepare(SourceType::Ftps), Certificate::generate());
        let file = certificate.save_in(server.home.path()).display().to_string();
        server.source.ca_certificate = Some(certificate.authority);
        server.source.tls = (tls == Tls::Implicit).then_some(FtpsTls::Implicit);
        (server, Some(file))
    }

    /// Plain vsftpd.
    pub fn ftp() -> Self {
        Self::vsftpd(Tls::None, "")
    }

    /// Plain vsftpd that is bound by the files' modes, even when the tests run as root.
    pub fn ftp_without_privileges() -> Self {
        let (server, config) = Self::configure_vsftpd(Tls::None, "");
        let mut launch = command(if is_root() { "setpriv" } else { "env" });
        launch.args(is_root().then_some("--bounding-set=-dac_override,-dac_read_search"));
        server.launch(launch.arg(program("vsftpd")).arg(config))
    }

    /// With TLS it demands session reuse and a proper close. The lines of `extra_config` override the others.
    pub fn vsftpd(tls: Tls, extra_config: &str) -> Self {
        let (server, config) = Self::configure_vsftpd(tls, extra_config);
        server.launch(command("vsftpd").arg(config))
    }

    /// The server before its launch, and its configuration's file.
    fn configure_vsftpd(tls: Tls, extra_config: &str) -> (Self, String) {
        let (mut server, certificate) = Self::prepare_ftp(tls);
        // Only the anonymous account works without root; the list of "addresses" gives it a password. It stands for
        // `nobody`, since the system has a user `ftp` only where vsftpd is installed.
        server.source.username = Some("ftp".into());
        let passwords = server.setting("passwords", PASSWORD);
        let (port, folder, (low, high)) = (server.port.number, server.folder.display(), PASSIVE_PORTS);
        let mut config = format!(
            "listen=YES\nlisten_address={HOST}\nlisten_port={port}\npasv_min_port={low}\npasv_max_port={high}\n\
             background=NO\nrun_as_launching_user=YES\nseccomp_sandbox=NO\nisolate=NO\nisolate_network=NO\n\
             max_per_ip=0\ndelay_failed_login=0\nanonymous_enable=YES\nftp_username=nobody\nanon_root={folder}\n\
             secure_email_list_enable=YES\nemail_password_file={passwords}\n\
             anon_world_readable_only=NO\nanon_umask=022\nwrite_enable=YES\nanon_upload_enable=YES\n\
             anon_mkdir_write_enable=YES\nanon_other_write_enable=YES\n"
        );
        if let Some(certificate) = certificate {
            let implicit = if tls == Tls::Implicit { "YES" } else { "NO" };
            config += &format!(
                "ssl_enable=YES\nimplicit_ssl={implicit}\nrsa_cert_file={certificate}\nssl_ciphers=HIGH\n\
                 allow_anon_ssl=YES\nforce_anon_logins_ssl=YES\nforce_anon_data_ssl=YES\n\
                 require_ssl_reuse=YES\nstrict_ssl_read_eof=YES\n"
            );
        }
        let config = server.setting("vsftpd.conf", &(config + extra_config));
        (server, config)
    }

    pub fn proftpd(tls: Tls, extra_config: &str) -> Self {
        let (server, certificate) = Self::prepare_ftp(tls);
        let mut config = String::new();
        if let Some(certificate) = certificate {
            let implicit = if tls == Tls::Implicit { "TLSOptions UseImplicitSSL\n" } else { "" };
            config = format!(
                "{}TLSEngine on\nTLSRequired on\n\
                 TLSECCertificateFile {certificate}\nTLSECCertificateKeyFile {certificate}\n{implicit}",
                proftpd_module("mod_tls")
            );
        }
        server.launch_proftpd(&(config + extra_config))
    }

    pub(crate) fn launch_proftpd(self, extra_config: &str) -> Self {
        let (uid, gid, folder) = (geteuid().as_raw(), getegid().as_raw(), self.folder.display());
        let users = self.setting("users", &format!("{USERNAME}:{PASSWORD_HASH}:{uid}:{gid}::{folder}:/bin/sh"));
        let groups = self.setting("groups", &format!("{USERNAME}:x:{gid}:"));
        let (port, home) = (self.port.number, self.home.path().display());
        let config = format!(
            "ServerType standalone\nDefaultAddress {HOST}\nSocketBindTight on\nPort {port}\nUseIPv6 off\n\
             UseReverseDNS off\nPidFile {home}/pid\nScoreboardFile {home}/scoreboard\nWtmpLog off\nTransferLog none\n\
             DelayEngine off\nDelayTable none\nControlsEngine off\nCapabilitiesEngine off\n\
             AuthOrder mod_auth_file.c\nAuthUserFile {users}\nAuthGroupFile {groups}\n\
             RootLogin on\nRequireValidShell off\nUseFtpUsers off\nAllowOverwrite on\n{extra_config}"
        );
        let config = self.setting("proftpd.conf", &config);
        self.launch(command("proftpd").args(["-n", "-S", HOST, "-c", &config]))
    }

    /// Debian's build has no implicit TLS. `extra_arguments` are such as `["-L", "10:5"]`, a limit on listings.
    pub fn pure_ftpd(tls: Tls, extra_arguments: &[&str]) -> Self {
        assert_ne!(tls, Tls::Implicit, "Pure-FTPd has no implicit TLS");
        let (server, certificate) = Self::prepare_ftp(tls);
        let account = format!("{USERNAME}:{PASSWORD_HASH}:1000:1000::{}::::::::::::", server.folder.display());
        let users = server.setting("users", &account);
        run(command("pure-pw").args(["mkdb", &format!("{users}.pdb"), "-f", &users]));

        // It must start as root and then become another user. A user namespace gives it the first, and uid_wrapper
        // lets it believe the second.
        let mut launch = command(if is_root() { "env" } else { "unshare" });
        launch.args((!is_root()).then_some(["--map-root-user", "env"]).into_iter().flatten());
        launch.arg(format!("LD_PRELOAD={}", program("libuid_wrapper.so").display())).arg("UID_WRAPPER=1");
        launch.arg(program("pure-ftpd")).args(["--noanonymous", "--dontresolve", "--syslogfacility=none"]);
        launch.args([
            format!("--bind={HOST},{}", server.port.number),
            format!("--passiveportrange={}:{}", PASSIVE_PORTS.0, PASSIVE_PORTS.1),
            format!("--login=puredb:{users}.pdb"),
            format!("--pidfile={}/pid", server.home.path().display()),
        ]);
        if let Some(certificate) = certificate {
            launch.args(["--tls=3", &format!("--certfile={certificate}")]);
        }
        server.launch(launch.args(extra_arguments))
    }
}

/// The lines of configuration that load a module.
pub(crate) fn proftpd_module(name: &str) -> String {
    let library = program(&format!("{name}.so"));
    format!("ModulePath {}\nLoadModule {name}.c\n", library.parent().unwrap().display())
}
