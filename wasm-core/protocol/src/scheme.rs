//! What sets one suite apart from another: a blind signature on `(d, r)` and the attributes, and
//! a proof of holding one. Requests, tokens and re-ups are the same for all.

use zeroize::Zeroizing;

use crate::claim::Disclosure;
use crate::deferred::Deferred;
use crate::group::Group;
use crate::hash::Draws;
use crate::key::Key;
use crate::wire::Reader;
use crate::{Bytes32, Result, Terms};

pub type Scalar<S> = <<S as Scheme>::Group as Group>::Scalar;
pub type Point<S> = <<S as Scheme>::Group as Group>::Point;

/// What a pass signs. `attributes` are positions in the published lists.
pub struct Opening<S: Scheme> {
    pub d: Zeroizing<Scalar<S>>,
    pub r: Zeroizing<Scalar<S>>,
    pub attributes: Zeroizing<Vec<u8>>,
}

/// The prover's first move in a signature proof. Two challenges answered from one would give
/// away the pass, so it is not `Clone`.
pub struct FirstMove<S: Scheme> {
    /// The randomized signature, which is sent.
    pub shown: Vec<u8>,
    /// Hashed, but not sent.
    pub commitments: Vec<u8>,
    /// In the order of their responses, `d` first.
    pub witnesses: Zeroizing<Vec<Scalar<S>>>,
    pub nonces: Zeroizing<Vec<Scalar<S>>>,
}

/// A decoded signature proof.
pub struct SignatureProof<'a, S: Scheme> {
    pub shown: &'a [Point<S>],
    pub c: Scalar<S>,
    /// `s_d` first.
    pub responses: &'a [Scalar<S>],
    pub disclosed: &'a [Disclosure],
}

pub trait Scheme: Sized + Sync + 'static {
    type Group: Group;
    type SecretKey: Send + Sync;
    type PublicKey: Send + Sync;
    /// What checking a login takes beyond the public key.
    type VerifyingKey: Send + Sync;
    type Signature: Send;

    const NAME: &str;
    const CODE: u8;
    const SHOWN_POINTS: usize;
    /// Not counting one for each hidden attribute.
    const RESPONSES: usize;
    /// Whether the first move is slow enough to be worth making before the claim is known.
    /// Such a scheme has no attributes.
    const PREPARES: bool;

    /// Returns the secret key and the encoded public key.
    fn generate(draws: &mut Draws) -> (Self::SecretKey, Vec<u8>);
    fn public_key(terms: &Terms, key_id: &Bytes32, encoded: Reader) -> Result<Self::PublicKey>;
    fn verifying_key(
        key: &Self::PublicKey,
        secret: Option<&Self::SecretKey>,
    ) -> Result<Self::VerifyingKey>;

    /// `M` is `d` times the first plus `r` times the second.
    fn commitment_bases(key: &Self::PublicKey) -> [Point<Self>; 2];
    fn sign(
        key: &Key<Self>,
        secret: &Self::SecretKey,
        commitment: &Point<Self>,
        attributes: &[u8],
        entropy: &Bytes32,
    ) -> Vec<u8>;
    /// Makes every check on what `sign` returned.
    fn open(key: &Key<Self>, opening: &Opening<Self>, signed: Reader) -> Result<Self::Signature>;

    fn first_move(
        key: &Self::PublicKey,
        signature: &Self::Signature,
        opening: &Opening<Self>,
        disclosed: &[Disclosure],
        draws: &mut Draws,
    ) -> FirstMove<Self>;
    /// The commitments that a valid proof's first move had, followed by the encodings of
    /// `token_commitments`, which can share work with them. `weights` is called only if needed.
    fn recompute_commitments(
        key: &Self::PublicKey,
        verifying: &Self::VerifyingKey,
        proof: &SignatureProof<Self>,
        token_commitments: Vec<Deferred<Self::Group>>,
        weights: impl FnOnce() -> Draws,
    ) -> Vec<u8>;
}
