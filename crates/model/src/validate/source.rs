use serde_json::{Value, json};

use super::Findings;
use crate::{COMMON_SOURCE_KEYS, DataSource, SslMode, Violation};

impl DataSource {
    pub fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        found.name("/name", &self.name, &['_']);
        found.description(self.description.as_deref());
        self.check_keys(&mut found);
        let is_bare = |host: &str| !host.contains(['/', '@', ' ']) && host.matches(':').count() != 1;
        found.refuse_if(!is_bare(self.host()), "/host", "must be a bare name or address; the port goes in `port`");
        found.within("/port", self.port, 1..=u16::MAX);
        found.within("/maxConnections", self.max_connections, 1..=10_000);
        found.longer_than_zero("/timeout", self.timeout);
        for fingerprint in self.host_key.iter().flat_map(|keys| keys.iter()) {
            let detail = "must be a fingerprint such as `SHA256:…`, as `ssh-keygen -l` prints it";
            found.refuse_if(!fingerprint.starts_with("SHA256:"), "/hostKey", detail);
        }
        found.refuse_if(
            self.host_key.as_ref().is_some_and(|keys| keys.is_empty()),
            "/hostKey",
            "can't be an empty list",
        );
        found.refuse_if(self.passphrase.is_some() && self.private_key.is_none(), "/passphrase", "needs `privateKey`");
        let is_wide = self.file_name_encoding.is_some_and(|encoding| !encoding.0.is_ascii_compatible());
        found.refuse_if(is_wide, "/fileNameEncoding", "must be an encoding that keeps ASCII as it is, such as `gbk`");
        if let Some(pem) = &self.ca_certificate {
            let detail = "must be the certificate's text in PEM form; in a job file, `${file:PATH}` reads one";
            found.refuse_if(!pem.contains("-----BEGIN CERTIFICATE-----"), "/caCertificate", detail);
            found.refuse_if(
                self.ssl_mode == Some(SslMode::Disable),
                "/caCertificate",
                "has no use with `sslMode: disable`",
            );
        }
        found.0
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
            } else if !["privateKey", "caCertificate"].contains(&key.as_str()) {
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
