//! `signedBy`: judging the signatures of a message that has been read to its end.

use longshore_model::Result;
use pgp::composed::Message;
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::Signature;

use crate::certificate::{Key, Problem, ended, spell_id};
use crate::session_key::bad_file;

/// One good signature by one of `signers` is enough.
pub fn check(message: &Message<'_>, signers: &[Key]) -> Result<()> {
    let signatures = match message {
        Message::Signed { reader, .. } => reader.signatures().ok().flatten().unwrap_or_default(),
        _ => &[],
    };
    let mut refusal = None;
    for (index, signature) in signatures.iter().enumerate() {
        let has_signed = |key: &&Key| message.verify_nested_explicit(index, key.details()).is_ok();
        let makers: Vec<&Key> = signers.iter().filter(has_signed).collect();
        match judge(signature.signature(), &makers) {
            Some(Ok(())) => return Ok(()),
            Some(Err(problem)) => refusal = Some(problem),
            None => {}
        }
    }
    let problem = refusal.unwrap_or_else(|| {
        let issuers: Vec<String> = signatures.iter().take(20).map(|it| issuer(it.signature())).collect();
        match signers.iter().find(|key| issuers.contains(&key.id())) {
            Some(key) => format!("does not match its signature by {}, so it changed after it was signed", key.id()),
            None => format!("is signed by {}, which is not in `reader.pgp.signedBy`", issuers.join(", ")),
        }
    });
    Err(bad_file(problem))
}

/// `makers` are copies of the one key that made the signature. An extended copy outranks an expired one, and a revoked
/// copy outranks all.
fn judge(signature: &Signature, makers: &[&Key]) -> Option<Result<(), String>> {
    let key = makers.iter().max_by_key(|key| (key.problem == Some(Problem::Revoked), key.problem.is_none()))?;
    let id = key.id();
    let end = || ended(signature.created()?.as_secs(), signature.signature_expiration_time()?.as_secs()?);
    Some(Err(if let Some(problem) = key.problem {
        format!("is signed by the key {id}, which {problem}; put the sender's present key in `reader.pgp.signedBy`")
    } else if !key.can_sign() {
        format!("is signed by the key {id}, which is not meant for signing")
    } else if signature.hash_alg() == Some(HashAlgorithm::Md5) {
        "is signed with MD5, which can be forged; ask the sender for SHA-256".to_owned()
    } else if let Some(end) = end() {
        format!("has a signature that expired on {}", end.date_naive())
    } else {
        return Some(Ok(()));
    }))
}

fn issuer(signature: &Signature) -> String {
    let by_id = signature.issuer_key_id().first().map(|id| spell_id(id));
    let by_fingerprint = || signature.issuer_fingerprint().first().map(|fingerprint| format!("{fingerprint:X}"));
    by_id.or_else(by_fingerprint).unwrap_or_else(|| "an unnamed key".to_owned())
}
