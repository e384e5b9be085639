//! Serving HTTPS.

use std::fs;

use longshore_daemon::Daemon;
use longshore_testkit::Certificate;
use reqwest::Client;

use crate::client::{Api, config_of};
use crate::state::State;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_new_certificate_is_served_once_both_files_have_changed() {
    let state = State::on(None).await;
    let [certificate, key] = ["certificate.pem", "key.pem"].map(|name| state.home.path().join(name));
    let toml = format!("[tls]\ncertificate = {certificate:?}\nkey = {key:?}");
    let [first, second] = [(); 2].map(|()| Certificate::generate());
    fs::write(&certificate, &first.certificate).unwrap();
    fs::write(&key, &second.key).unwrap();
    let refusal = Daemon::open(config_of(&state, &toml), state.clock.clone()).await.err().unwrap();
    assert!(refusal.to_string().contains("can't be used together"), "{refusal}");

    fs::write(&key, &first.key).unwrap();
    let api = Api::start(state, &toml).await;
    let _stalled = std::net::TcpStream::connect(api.url.trim_start_matches("http://")).unwrap();
    let is_served = async |trusted: &Certificate| {
        let authority = reqwest::Certificate::from_pem(trusted.authority.as_bytes()).unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap();
        client.get(format!("{}/healthz", api.url.replace("http:", "https:"))).send().await.is_ok()
    };
    assert!(api.bare("GET /healthz").send().await.is_err());
    assert_eq!([is_served(&first).await, is_served(&second).await], [true, false]);
    fs::write(&certificate, &second.certificate).unwrap();
    assert!(is_served(&first).await);
    fs::write(&key, &second.key).unwrap();
    assert_eq!([is_served(&first).await, is_served(&second).await], [false, true]);
}
