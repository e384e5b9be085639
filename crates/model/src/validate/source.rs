use serde_json::{Value, json};

use super::Findings;
use crate::{COMMON_SOURCE_KEYS, DataSource, FtpMode, JumpHost, Proxy, SslMode, Strings, Violation};

impl DataSource {
    pub fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        found.name("/name", &self.name, &['_']);
        found.description(self.description.as_deref());
        self.check_keys(&mut found);
        check_server(self.host(), self.port, &mut found);
        found.within("/maxConnections", self.max_connections, 1..=10_000);
        found.longer_than_zero("/timeout", self.timeout);
        check_host_keys(self.host_key.as_ref(), &mut found);
        found.refuse_if(self.passphrase.is_some() && self.private_key.is_none(), "/passphrase", "needs `privateKey`");
        let is_wide = self.file_name_encoding.is_some_and(|encoding| !encoding.0.is_ascii_compatible());
        found.refuse_if(is_wide, "/fileNameEncoding", "must be an encoding that keeps ASCII as it is, such as `gbk`");
        self.check_certificates(&mut found);
        self.check_bucket(&mut found);
        if let Some(proxy) = &self.proxy {
            let detail = "`active` can't go with a `proxy`, through which the server can't connect back";
            found.refuse_if(self.mode == Some(FtpMode::Active), "/mode", detail);
            found.include("/proxy", proxy_violations(proxy));
        }
        found.include("/jumpHost", self.jump_host.iter().flat_map(jump_host_violations).collect());
        found.0
    }

    fn check_certificates(&self, found: &mut Findings) {
        for (pointer, pem) in
            [("/caCertificate", &self.ca_certificate), ("/clientCertificate", &self.client_certificate)]
        {
            let detail = "must be the certificate's text in PEM form; in a job file, `${file:PATH}` reads one";
            found.refuse_if(
                pem.as_ref().is_some_and(|pem| !pem.contains("-----BEGIN CERTIFICATE-----")),
                pointer,
                detail,
            );
        }
        let is_idle = self.ca_certificate.is_some() && self.ssl_mode == Some(SslMode::Disable);
        found.refuse_if(is_idle, "/caCertificate", "has no use with `sslMode: disable`");
        let is_idle = self.client_key.is_some() && self.client_certificate.is_none();
        found.refuse_if(is_idle, "/clientKey", "needs `clientCertificate`");
        if self.certificate_fingerprint.is_some() {
            let detail = "must be `SHA256:` and the certificate's digest, in hex or in base64";
            found.refuse_if(self.certificate_digest().is_none(), "/certificateFingerprint", detail);
            found.refuse_if(
                self.ca_certificate.is_some(),
                "/caCertificate",
                "has no use with `certificateFingerprint`",
            );
        }
    }

    /// The bucket and the region may become part of a host name, so they must not be able to name another host.
    fn check_bucket(&self, found: &mut Findings) {
        let is_made_of =
            |text: &str, marks: &str| text.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it));
        let bucket = self.bucket.as_deref().unwrap_or_default();
        let detail = "must be the bucket's name alone; a folder in it goes in `rootPath`";
        found.refuse_if(!is_made_of(bucket, ".-_") || bucket.starts_with('.'), "/bucket", detail);
        let is_region = !self.region().is_empty() && is_made_of(self.region(), "-_");
        found.refuse_if(!is_region, "/region", "must be a name such as `eu-west-1`");
        if let Some(endpoint) = &self.endpoint {
            let authority = endpoint.strip_prefix("https://").or(endpoint.strip_prefix("http://")).unwrap_or_default();
            let authority = authority.strip_suffix('/').unwrap_or(authority);
            let port = authority.rsplit_once(':').map(|(_, port)| port).filter(|port| !port.ends_with(']'));
            let is_address = !authority.is_empty() && is_made_of(authority, ".-_:[]");
            let detail = "must be `https://` or `http://`, a host and perhaps a port, with no path";
            found.refuse_if(!is_address || port.is_some_and(|port| port.parse::<u16>().is_err()), "/endpoint", detail);
        }
        let has_no_id = self.access_key_id.is_none();
        found.refuse_if(self.secret_access_key.is_some() && has_no_id, "/secretAccessKey", "needs `accessKeyId`");
        found.refuse_if(self.session_token.is_some() && has_no_id, "/sessionToken", "needs `accessKeyId`");
        let leaves_bucket = self.bucket.is_some() && self.root_path().split('/').any(|segment| segment == "..");
        found.refuse_if(leaves_bucket, "/rootPath", "can't hold `..`");
    }

    fn check_keys(&self, found: &mut Findings) {
        let given = json!(self);
        let allowed: Vec<_> = self.kind.keys().collect();
        for (key, value) in given.as_object().into_iter().flatten() {
            let pointer = format!("/{key}");
            if COMMON_SOURCE_KEYS.contains(&key.as_str()) {
                continue;
            } else if !allowed.contains(&key.as_str()) {
                let detail = format!("is not a key of `{}` sources, which take `{}`", self.kind, allowed.join("`, `"));
                found.refuse(&pointer, detail);
            } else if !["privateKey", "caCertificate", "clientCertificate", "clientKey"].contains(&key.as_str()) {
                let has_break = value.as_str().is_some_and(|text| text.contains(['\0', '\r', '\n']));
                found.refuse_if(has_break, &pointer, "can't hold a line break or a NUL");
            }
        }
        for key in self.kind.info().required {
            let is_missing = given.get(key).and_then(Value::as_str).is_none_or(str::is_empty);
            found.refuse_if(is_missing, &format!("/{key}"), "is required");
        }
    }
}

fn check_server(host: &str, port: Option<u16>, found: &mut Findings) {
    let is_bare = !host.contains(['/', '@', ' ']) && host.matches(':').count() != 1;
    found.refuse_if(!is_bare, "/host", "must be a bare name or address; the port goes in `port`");
    found.within("/port", port, 1..=u16::MAX);
}

fn check_host_keys(keys: Option<&Strings>, found: &mut Findings) {
    for fingerprint in keys.iter().flat_map(|keys| keys.iter()) {
        let detail = "must be a fingerprint such as `SHA256:…`, as `ssh-keygen -l` prints it";
        found.refuse_if(!fingerprint.starts_with("SHA256:"), "/hostKey", detail);
    }
    found.refuse_if(keys.is_some_and(|keys| keys.is_empty()), "/hostKey", "can't be an empty list");
}

fn check_required_line(pointer: &str, text: &str, found: &mut Findings) {
    found.refuse_if(text.is_empty(), pointer, "is required");
    found.refuse_if(text.contains(['\0', '\r', '\n']), pointer, "can't hold a line break or a NUL");
}

fn proxy_violations(proxy: &Proxy) -> Vec<Violation> {
    let mut found = Findings::default();
    check_required_line("/host", &proxy.host, &mut found);
    check_server(&proxy.host, proxy.port, &mut found);
    found.refuse_if(proxy.password.is_some() && proxy.username.is_none(), "/password", "needs `username`");
    found.0
}

fn jump_host_violations(jump_host: &JumpHost) -> Vec<Violation> {
    let mut found = Findings::default();
    check_required_line("/host", &jump_host.host, &mut found);
    check_required_line("/username", &jump_host.username, &mut found);
    check_server(&jump_host.host, jump_host.port, &mut found);
    check_host_keys(jump_host.host_key.as_ref(), &mut found);
    let is_idle = jump_host.passphrase.is_some() && jump_host.private_key.is_none();
    found.refuse_if(is_idle, "/passphrase", "needs `privateKey`");
    found.0
}
