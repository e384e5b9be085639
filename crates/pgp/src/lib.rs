//! OpenPGP around a stream of bytes, in both directions. Everything here blocks.
//!
//! The `pgp` crate does the cryptography. What it leaves to its caller is here: whether a key has expired or been
//! revoked, which subkey to use, and errors that say what to do.

mod certificate;
mod decrypt;
mod detect;
mod encrypt;
mod layer;
mod plaintext;
mod private_key;
mod session_key;
mod verify;

pub use decrypt::Decryptor;
pub use detect::is_pgp;
pub use encrypt::Encryptor;
pub use plaintext::Plaintext;
