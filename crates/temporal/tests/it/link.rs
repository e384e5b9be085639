//! Reaching Temporal.

use std::sync::Arc;

use longshore_daemon::config::TemporalConfig;
use longshore_model::{RunState, Trigger};
use longshore_temporal::Link;
use longshore_testkit::{Certificate, Database, HOST, Port, write_old_file};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

use crate::fleet::{Fleet, config};
use crate::state::State;

async fn refusal(config: TemporalConfig) -> String {
    Link::connect(&config).await.err().expect("a refusal").to_string()
}

#[tokio::test]
async fn a_wrong_address_or_namespace_is_named() {
    let port = Port::reserve();
    let nobody = refusal(TemporalConfig { address: format!("{HOST}:{}", port.number), ..config() }).await;
    assert!(nobody.contains("`temporal.address`") && nobody.contains("refused"), "{nobody}");
    let unknown = refusal(TemporalConfig { namespace: "typo".into(), ..config() }).await;
    assert!(unknown.contains("`temporal.namespace`") && unknown.contains("not found"), "{unknown}");
}

/// The development server has no TLS, so this stands before it.
async fn behind_tls(tls: Arc<ServerConfig>) -> String {
    let mut tls = Arc::unwrap_or_clone(tls);
    tls.alpn_protocols = vec![b"h2".to_vec()];
    let (acceptor, listener) = (TlsAcceptor::from(Arc::new(tls)), TcpListener::bind((HOST, 0)).await.unwrap());
    let (address, temporal) = (listener.local_addr().unwrap(), config().address);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (accepting, temporal) = (acceptor.accept(client), temporal.clone());
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut accepting.await?, &mut TcpStream::connect(temporal).await?).await
            });
        }
    });
    address.to_string()
}

#[tokio::test]
async fn tls_trusts_only_the_given_authority() {
    let certificate = Certificate::generate();
    let secure = TemporalConfig {
        address: behind_tls(certificate.server_config()).await,
        api_key: Some("key".into()),
        ..config()
    };
    Link::connect(&TemporalConfig { ca_certificate: Some(certificate.authority), ..secure.clone() }).await.unwrap();
    let untrusted = refusal(secure).await;
    assert!(untrusted.contains("certificate"), "{untrusted}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_run_goes_through_mutual_tls_and_a_stranger_is_refused() {
    let [server, client, stranger] = [(); 3].map(|()| Certificate::generate());
    let address = behind_tls(server.server_config_for_clients_of(&client)).await;
    let anonymous = TemporalConfig { address, ca_certificate: Some(server.authority), ..config() };
    let presenting = |own: Certificate| TemporalConfig {
        client_certificate: Some(own.certificate),
        client_key: Some(own.key.into()),
        ..anonymous.clone()
    };
    for refused in [anonymous.clone(), presenting(stranger)] {
        let refusal = refusal(refused).await;
        assert!(refusal.contains("`client_certificate`"), "{refusal}");
    }

    let state = State::on(Some(Database::postgres())).await;
    let fleet = Fleet::with_config(&state, presenting(client)).await;
    fleet.add_worker(&state, "default", 1).await;
    write_old_file(state.inbox().join("2025-01-01.csv"), "1\n2\n");
    state.queue(&state.add_job(json!({})).await, Trigger::Manual, 1).await;
    let run = fleet.take_step(&state).await;
    assert_eq!((run.state, run.counts.records_written), (RunState::Succeeded, 2));
}
