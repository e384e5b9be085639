//! The parts of an X.509 certificate of any version. rustls reads only version 3.

use std::ops::RangeInclusive;

use der::asn1::{AnyRef, BitStringRef, GeneralizedTime, UtcTime};
use der::{Decode, Reader, SliceReader};
use rustls::pki_types::SignatureVerificationAlgorithm;

/// The tag of the field that all but version 1 begin with.
const VERSION: u8 = 0xa0;
/// The object identifier 2.5.4.3, with its tag and length.
const COMMON_NAME: &[u8] = &[6, 3, 85, 4, 3];

pub struct Certificate<'a> {
    pub is_version_1: bool,
    /// In seconds since 1970.
    pub validity: RangeInclusive<u64>,
    /// The whole `SubjectPublicKeyInfo`.
    pub key_info: &'a [u8],
    key_algorithm: &'a [u8],
    key: &'a [u8],
    issuer: &'a [u8],
    subject: &'a [u8],
    signed: &'a [u8],
    signature_algorithm: &'a [u8],
    signature: &'a [u8],
}

impl<'a> Certificate<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let [signed, signature_algorithm, signature] = members(bytes)?[..] else { return None };
        let fields = members(signed)?;
        let is_version_1 = fields.first()?[0] != VERSION;
        let [_serial, _algorithm, issuer, validity, subject, key_info, ..] = fields[usize::from(!is_version_1)..]
        else {
            return None;
        };
        let [from, until] = members(validity)?[..] else { return None };
        let [key_algorithm, key] = members(key_info)?[..] else { return None };
        Some(Self {
            is_version_1,
            validity: seconds(from)?..=seconds(until)?,
            key_info,
            key_algorithm: content(key_algorithm)?,
            key: bits(key)?,
            issuer,
            subject,
            signed,
            signature_algorithm: content(signature_algorithm)?,
            signature: bits(signature)?,
        })
    }

    pub fn common_name(&self) -> Option<&'a str> {
        let attributes = members(self.subject)?.into_iter().filter_map(members).flatten();
        attributes.filter_map(members).find_map(|attribute| match attribute[..] {
            [COMMON_NAME, name] => str::from_utf8(content(name)?).ok(),
            _ => None,
        })
    }

    /// Whether this certificate's key made the signature, by one of these algorithms.
    pub fn has_signed<'b>(
        &self,
        message: &[u8],
        signature: &[u8],
        algorithms: impl Iterator<Item = &'b &'static dyn SignatureVerificationAlgorithm>,
    ) -> bool {
        let mut usable = algorithms.filter(|algorithm| *algorithm.public_key_alg_id() == *self.key_algorithm);
        usable.any(|algorithm| algorithm.verify_signature(self.key, message, signature).is_ok())
    }

    pub fn has_issued(&self, other: &Self, algorithms: &[&'static dyn SignatureVerificationAlgorithm]) -> bool {
        let named = algorithms.iter().filter(|algorithm| *algorithm.signature_alg_id() == *other.signature_algorithm);
        self.subject == other.issuer && self.has_signed(other.signed, other.signature, named)
    }
}

fn content(value: &[u8]) -> Option<&[u8]> {
    Some(AnyRef::from_der(value).ok()?.value())
}

/// The values in a sequence or set, each with its tag and length.
fn members(value: &[u8]) -> Option<Vec<&[u8]>> {
    let mut reader = SliceReader::new(content(value)?).ok()?;
    std::iter::from_fn(|| (!reader.is_finished()).then(|| reader.tlv_bytes().ok())).collect()
}

fn bits(value: &[u8]) -> Option<&[u8]> {
    BitStringRef::from_der(value).ok()?.as_bytes()
}

fn seconds(time: &[u8]) -> Option<u64> {
    let short = UtcTime::from_der(time).map(|time| time.to_unix_duration());
    Some(short.or_else(|_| GeneralizedTime::from_der(time).map(|time| time.to_unix_duration())).ok()?.as_secs())
}
