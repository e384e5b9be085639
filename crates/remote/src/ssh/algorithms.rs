//! The SSH algorithms that we offer.

use longshore_model::{DataSource, Error, ErrorCode};
use russh::client::{Config, GexParams};
use russh::keys::{Algorithm, EcdsaCurve, HashAlg};
use russh::{Preferred, cipher, kex, mac};

use crate::link::server;

/// The cheapest sound key exchange and the fastest cipher come first.
pub(super) fn config(
    source: &DataSource,
    window_bytes: u32,
    refused_keys: &[Algorithm],
) -> Result<Config, russh::Error> {
    let mut kex = vec![
        kex::CURVE25519,
        kex::CURVE25519_PRE_RFC_8731,
        kex::MLKEM768X25519_SHA256,
        kex::ECDH_SHA2_NISTP256,
        kex::ECDH_SHA2_NISTP384,
        kex::ECDH_SHA2_NISTP521,
        kex::DH_G14_SHA256,
        kex::DH_GEX_SHA256,
        kex::DH_G16_SHA512,
        kex::DH_G18_SHA512,
    ];
    let mut key = vec![Algorithm::Ed25519];
    key.extend(
        [EcdsaCurve::NistP256, EcdsaCurve::NistP384, EcdsaCurve::NistP521].map(|curve| Algorithm::Ecdsa { curve }),
    );
    key.extend([HashAlg::Sha512, HashAlg::Sha256].map(|hash| Algorithm::Rsa { hash: Some(hash) }));
    let mut cipher = vec![
        cipher::AES_128_GCM,
        cipher::AES_256_GCM,
        cipher::CHACHA20_POLY1305,
        cipher::AES_128_CTR,
        cipher::AES_192_CTR,
        cipher::AES_256_CTR,
    ];
    let mut mac = vec![mac::HMAC_SHA256_ETM, mac::HMAC_SHA512_ETM, mac::HMAC_SHA256, mac::HMAC_SHA512];
    if source.legacy_algorithms == Some(true) {
        kex.extend([kex::DH_G14_SHA1, kex::DH_GEX_SHA1, kex::DH_G1_SHA1]);
        key.extend([Algorithm::Rsa { hash: None }, Algorithm::Dsa]);
        cipher.extend([cipher::AES_128_CBC, cipher::AES_192_CBC, cipher::AES_256_CBC, cipher::TRIPLE_DES_CBC]);
        mac.extend([mac::HMAC_SHA1_ETM, mac::HMAC_SHA1]);
    }
    key.retain(|offered| !refused_keys.iter().any(|refused| is_same_key(offered, refused)));
    kex.extend([kex::EXTENSION_SUPPORT_AS_CLIENT, kex::EXTENSION_OPENSSH_STRICT_KEX_AS_CLIENT]);
    let mut config = Config::default();
    config.window_size = window_bytes;
    config.maximum_packet_size = u16::MAX.into();
    config.gex = GexParams::new(2048, 3072, 8192)?;
    config.preferred =
        Preferred { kex: kex.into(), key: key.into(), cipher: cipher.into(), mac: mac.into(), ..Preferred::default() };
    Ok(config)
}

pub(super) fn no_common(source: &DataSource, kind: russh::AlgorithmKind, ours: &[String], theirs: &[String]) -> Error {
    let advice = match source.legacy_algorithms {
        Some(true) => "`legacyAlgorithms` is already on, so the server has to offer a newer one",
        _ => "set `legacyAlgorithms` to true to offer old ones too",
    };
    ErrorCode::InvalidConfig.because(format!(
        "{} has no {kind:?} algorithm in common with Longshore; {advice}. It offers {}. Longshore offers {}",
        server(source),
        theirs.join(", "),
        ours.join(", ")
    ))
}

/// The RSA algorithms all use one key.
fn is_same_key(a: &Algorithm, b: &Algorithm) -> bool {
    a == b || matches!((a, b), (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }))
}
