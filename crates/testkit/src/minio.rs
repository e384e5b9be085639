//! MinIO. The test process shares one, and each [`FileServer`] has its own prefix in the bucket.
//!
//! The tests' own requests are unsigned, so that they owe nothing to Longshore's client. For that the bucket is public.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::LazyLock;
use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use longshore_model::{DataSource, SourceType};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::json;
use tempfile::TempDir;

use crate::programs::run;
use crate::{Certificate, FileServer, HOST, PASSWORD, Port, Process, USERNAME, command, data_source, temp_folder};

const BUCKET: &str = "public";

static SHARED: LazyLock<Minio> = LazyLock::new(|| {
    let minio = Minio::start(None);
    let resources = [format!("arn:aws:s3:::{BUCKET}"), format!("arn:aws:s3:::{BUCKET}/*")];
    let statement = json!({"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": resources});
    let mut curl = command("curl");
    curl.args(["--fail", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "--request", "PUT"]);
    curl.args(["--user", &format!("{USERNAME}:{PASSWORD}"), "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
    curl.args(["--data-binary", &json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()]);
    run(curl.arg(format!("{}/{BUCKET}?policy=", minio.source.endpoint())));
    minio
});

pub struct Minio {
    /// For a bucket that only this account can use.
    pub source: DataSource,
    port: Port,
    _process: Process,
    _home: TempDir,
}

impl Minio {
    pub fn shared() -> &'static Self {
        &SHARED
    }

    /// With a certificate it speaks only TLS, and its source trusts the authority.
    pub fn start(certificate: Option<&Certificate>) -> Self {
        let home = temp_folder();
        let port = Port::reserve();
        let [data, certificates] = ["data", "certificates"].map(|name| home.path().join(name));
        for folder in [&data.join(BUCKET), &data.join("private"), &certificates] {
            fs::create_dir_all(folder).unwrap();
        }
        if let Some(certificate) = certificate {
            fs::write(certificates.join("public.crt"), &certificate.certificate).unwrap();
            fs::write(certificates.join("private.key"), &certificate.key).unwrap();
        }
        let address = format!("{HOST}:{}", port.number);
        let mut minio = command("minio");
        minio.args(["server", "--quiet", "--address", &address, "--certs-dir"]).args([&certificates, &data]);
        minio.envs([("MINIO_ROOT_USER", USERNAME), ("MINIO_ROOT_PASSWORD", PASSWORD)]);
        minio.envs([("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")]);
        let mut process = Process::start(&mut minio, &home.path().join("log"));
        let endpoint = format!("{}://{address}", if certificate.is_some() { "https" } else { "http" });
        process.wait_until("MinIO is ready", || {
            let mut curl = command("curl");
            curl.args(["--fail", "--insecure", "--noproxy", "*", &format!("{endpoint}/minio/health/cluster")]);
            curl.output().unwrap().status.success()
        });
        let source = data_source(json!({
            "name": format!("s3_{}", port.number), "type": "s3", "endpoint": endpoint, "bucket": "private",
            "accessKeyId": USERNAME, "secretAccessKey": PASSWORD,
            "caCertificate": certificate.map(|certificate| &certificate.authority),
        }));
        Self { source, port, _process: process, _home: home }
    }
}

impl FileServer {
    /// It has no [`Self::folder`], so only [`Self::put`], [`Self::remove`] and [`Self::files`] reach its objects.
    pub fn s3() -> Self {
        let mut server = Self::prepare(SourceType::S3);
        let name = format!("s3_{}", rand::random::<u32>());
        let root_path = Some(format!("/{name}"));
        server.source = DataSource { name, root_path, bucket: Some(BUCKET.into()), ..SHARED.source.clone() };
        server
    }

    pub fn is_object_store(&self) -> bool {
        self.source.kind == SourceType::S3
    }

    pub(crate) fn put_object(&self, path: &str, content: &[u8], modified: SystemTime) {
        let time = DateTime::<Utc>::from(modified).to_rfc3339_opts(SecondsFormat::Secs, true);
        request("PUT", &self.object(path), &format!("X-Minio-Source-Mtime: {time}\r\n"), content).unwrap();
    }

    pub(crate) fn remove_object(&self, path: &str) {
        request("DELETE", &self.object(path), "", b"").unwrap();
    }

    pub(crate) fn objects(&self) -> BTreeMap<String, Vec<u8>> {
        let keys = self.keys(&format!("?list-type=2&encoding-type=url&prefix={}/", self.source.name));
        keys.into_iter()
            .filter_map(|path| Some((path.clone(), request("GET", &self.object(&path), "", b"")?)))
            .collect()
    }

    /// The path of each multipart upload that is neither completed nor aborted.
    pub fn open_uploads(&self) -> Vec<String> {
        if self.is_object_store() { self.keys("?uploads&encoding-type=url") } else { Vec::new() }
    }

    fn object(&self, path: &str) -> String {
        let key = format!("{}/{}", self.source.name, path.trim_start_matches('/'));
        format!("/{}", utf8_percent_encode(&key, NON_ALPHANUMERIC)).replace("%2F", "/")
    }

    fn keys(&self, query: &str) -> Vec<String> {
        let listing = String::from_utf8(request("GET", query, "", b"").unwrap()).unwrap();
        assert!(listing.contains("<IsTruncated>false"), "there is more than one page");
        let keys = listing.split("<Key>").skip(1).map(|rest| rest[..rest.find('<').unwrap()].replace('+', " "));
        let keys = keys.map(|key| percent_decode_str(&key).decode_utf8_lossy().into_owned());
        keys.filter_map(|key| Some(key.strip_prefix(&self.source.name)?.strip_prefix('/')?.to_owned())).collect()
    }
}

/// The reply's body, or `None` for a 404.
fn request(method: &str, target: &str, headers: &str, body: &[u8]) -> Option<Vec<u8>> {
    let mut link = TcpStream::connect((HOST, SHARED.port.number)).unwrap();
    let head =
        format!("{method} /{BUCKET}{target} HTTP/1.0\r\nHost: {HOST}\r\n{headers}Content-Length: {}", body.len());
    link.write_all(&[head.as_bytes(), b"\r\n\r\n", body].concat()).unwrap();
    let mut reply = Vec::new();
    link.read_to_end(&mut reply).unwrap();
    let body = reply.split_off(reply.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4);
    match &reply[9..12] {
        b"404" => None,
        b"200" | b"204" => Some(body),
        _ => panic!("{method} {target}: {}", String::from_utf8_lossy(&body)),
    }
}
