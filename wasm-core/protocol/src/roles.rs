//! The parties to the protocol, with the suite erased. `wasm-core/src/core.ts` mirrors these.

use std::sync::Arc;

use crate::holder::AgentKey;
use crate::issuer::{KeyIssuer, KeyVerifier};
use crate::key::{Key, key_id};
use crate::scheme::Scheme;
use crate::wire::Reader;
use crate::{Bytes32, Error, Intent, Result, Spend, Terms};

/// A blind signature scheme with its group, from which each party is made.
pub trait Suite: Sync {
    /// Only hashes the key. Use `issuer_key` to validate it.
    fn key_id(&self, terms: &Terms, public_key: &[u8]) -> Bytes32;
    /// Validates a published key. An agent must see to it that everyone is given the same one.
    fn issuer_key(&self, terms: Terms, public_key: &[u8]) -> Result<Box<dyn IssuerKey>>;
    /// The same seed and terms always give the same key.
    fn issuer(&self, terms: Terms, key_seed: &Bytes32) -> Result<Box<dyn Issuer>>;
    /// Fails with `InvalidArgument` for a suite that needs the secret key to verify.
    fn verifier(&self, terms: Terms, public_key: &[u8]) -> Result<Arc<dyn Verifier>>;
}

/// Checks proofs under one key. It keeps no state: refusing a token that another session holds, and
/// epochs far from the clock, is up to the caller.
pub trait Verifier: Send + Sync {
    /// The id that every message under this key carries.
    fn key_id(&self) -> &Bytes32;
    /// The key, encoded as the directory publishes it.
    fn public_key(&self) -> &[u8];
    /// Checks logins, re-ups, scans and spends, each as the kind that its header names.
    fn verify(&self, messages: &[&[u8]], entropy: &Bytes32) -> Vec<Result<()>>;
}

/// Holds a secret key. Each pass that it signs is one more session at a time, for the whole period.
pub trait Issuer: Send + Sync {
    /// The verifier of what it signs.
    fn verifier(&self) -> Arc<dyn Verifier>;
    /// Checks a pass request and signs it. `attributes` are positions in the published lists.
    fn issue(&self, request: &[u8], attributes: &[u8], entropy: &Bytes32) -> Result<Vec<u8>>;
}

/// An issuer's validated public key, as an agent holds it.
pub trait IssuerKey: Send + Sync {
    /// The id that every message under this key carries.
    fn id(&self) -> &Bytes32;
    /// Commits to the secrets that the seed gives under this key, and proves that it knows them.
    fn request_pass(&self, wallet_seed: &Bytes32, entropy: &Bytes32) -> Vec<u8>;
    /// Makes every check on the issuer's response to that request.
    fn open_pass(&self, wallet_seed: &Bytes32, response: &[u8]) -> Result<Box<dyn Pass>>;
}

/// A checked pass. Two messages that show a token of the same epoch can be linked.
pub trait Pass: Send {
    /// For each attribute, the position of its value in the published list.
    fn attributes(&self) -> &[u8];
    /// Work for idle time. `public` does most of the next login or scan, which uses that work up.
    /// `keyed` has none to do.
    fn prepare(&mut self, entropy: &Bytes32);
    /// Makes a login, re-up or scan.
    fn present(&mut self, intent: &Intent, entropy: &Bytes32) -> Result<Vec<u8>>;
    /// Makes a spend. It uses no prepared work, so that its nonces depend on the request.
    fn spend(&self, spend: &Spend, entropy: &Bytes32) -> Result<Vec<u8>>;
}

impl<S: Scheme> Suite for S {
    fn key_id(&self, terms: &Terms, public_key: &[u8]) -> Bytes32 {
        key_id::<S>(terms, public_key)
    }

    fn issuer_key(&self, terms: Terms, public_key: &[u8]) -> Result<Box<dyn IssuerKey>> {
        Ok(Box::new(AgentKey(Arc::new(Key::<S>::new(terms, public_key)?))))
    }

    fn issuer(&self, terms: Terms, key_seed: &Bytes32) -> Result<Box<dyn Issuer>> {
        Ok(Box::new(KeyIssuer::<S>::derive(terms, key_seed)?))
    }

    fn verifier(&self, terms: Terms, public_key: &[u8]) -> Result<Arc<dyn Verifier>> {
        Ok(Arc::new(KeyVerifier::new(Key::<S>::new(terms, public_key)?, None)?))
    }
}

/// `verify` for bindings, which cross the language boundary with one buffer each way. Each message
/// follows its length in two big-endian bytes. A verdict is 1 (valid), 2 (does not decode) or 3
/// (does not verify), so that zeroed memory admits nobody.
pub fn verify_framed(verifier: &dyn Verifier, framed: &[u8], entropy: &Bytes32) -> Result<Vec<u8>> {
    let (mut reader, mut messages) = (Reader::new(framed), Vec::new());
    while !reader.remaining().is_empty() {
        let length = u16::from_be_bytes(*reader.array()?);
        messages.push(reader.bytes(length.into())?);
    }
    let verdicts = verifier.verify(&messages, entropy).into_iter().map(|verdict| match verdict {
        Ok(()) => 1,
        Err(Error::DoesNotDecode) => 2,
        Err(_) => 3,
    });
    Ok(verdicts.collect())
}
