//! Pass requests and responses: the holder commits to `(d, r)`, and the issuer signs it blind.
//!
//! The request is Registration, steps 1 and 2, of "Anon-Pass: Practical Anonymous Subscriptions",
//! section III-B, with the Registration PoK of section III-D. The paper sends the proof's
//! commitment and draws `d` and `r` at random. We send the challenge, and derive both from a seed.

use zeroize::Zeroizing;

use crate::Error::{DoesNotVerify, InvalidArgument};
use crate::group::Group;
use crate::key::Key;
use crate::scheme::{Opening, Point, Scalar, Scheme};
use crate::wire::Kind;
use crate::{Bytes32, Result};

/// `d` and `r`. They depend on the key id, so every pass has its own.
pub fn secrets<S: Scheme>(key: &Key<S>, wallet_seed: &Bytes32) -> Zeroizing<Vec<Scalar<S>>> {
    key.transcript("pass-secrets").field(wallet_seed).draws().scalars::<S::Group>(2)
}

fn challenge<S: Scheme>(key: &Key<S>, commitment: &[u8], blinded: &Point<S>) -> Scalar<S> {
    (key.transcript("pass-request").field(commitment))
        .field(&S::Group::encode_point(blinded))
        .challenge::<S::Group>()
}

pub fn request<S: Scheme>(key: &Key<S>, wallet_seed: &Bytes32, entropy: &Bytes32) -> Vec<u8> {
    let bases = S::commitment_bases(&key.public);
    let secrets = secrets(key, wallet_seed);
    let hedge = key.transcript("pass-request-nonces").field(entropy).field(wallet_seed);
    let nonces = hedge.draws().scalars::<S::Group>(2);
    let commitment = S::Group::encode_point(&S::Group::sum(&secrets, &bases));
    let c = challenge(key, &commitment, &S::Group::sum(&nonces, &bases));

    let mut message = key.start_message(Kind::PassRequest);
    message.extend(commitment);
    append_answer::<S::Group>(&mut message, c, &nonces, &secrets);
    message
}

/// Appends `c` and each response `s = n + c·w`.
pub fn append_answer<G: Group>(
    message: &mut Vec<u8>,
    c: G::Scalar,
    nonces: &[G::Scalar],
    witnesses: &[G::Scalar],
) {
    message.extend(G::encode_scalar(&c));
    for (nonce, witness) in nonces.iter().zip(witnesses) {
        message.extend(G::encode_scalar(&(*nonce + c * *witness)));
    }
}

/// Returns the request's commitment `M` to a pass's secrets `(d, r)`, once its Schnorr proof has
/// shown that the sender knows them.
fn check_request<S: Scheme>(key: &Key<S>, request: &[u8]) -> Result<Point<S>> {
    let (_, mut reader) = key.open_message(request, &[Kind::PassRequest])?;
    let commitment = reader.points::<S::Group>(1)?;
    let c = reader.scalar::<S::Group>()?;
    let (s_d, s_r) = (reader.scalar::<S::Group>()?, reader.scalar::<S::Group>()?);
    reader.finish()?;

    let [base_d, base_r] = S::commitment_bases(&key.public);
    let nonce_point =
        S::Group::vartime_sum(&[s_d, s_r, -c], &[base_d, base_r, commitment.points[0]]);
    DoesNotVerify.unless(challenge(key, commitment.bytes, &nonce_point) == c)?;
    Ok(commitment.points[0])
}

pub fn respond<S: Scheme>(
    key: &Key<S>,
    secret: &S::SecretKey,
    request: &[u8],
    attributes: &[u8],
    entropy: &Bytes32,
) -> Result<Vec<u8>> {
    InvalidArgument.unless(key.terms.publishes_all(attributes))?;
    let commitment = check_request(key, request)?;
    let mut message = key.start_message(Kind::PassResponse);
    message.extend(attributes);
    message.extend(S::sign(key, secret, &commitment, attributes, entropy));
    Ok(message)
}

pub fn open<S: Scheme>(
    key: &Key<S>,
    wallet_seed: &Bytes32,
    response: &[u8],
) -> Result<(Opening<S>, S::Signature)> {
    let (_, mut reader) = key.open_message(response, &[Kind::PassResponse])?;
    let attributes = reader.bytes(key.terms.attribute_count())?;
    // An unpublished value could be unique to this holder, and so identify them.
    DoesNotVerify.unless(key.terms.publishes_all(attributes))?;
    let secrets = secrets(key, wallet_seed);
    let opening = Opening {
        d: Zeroizing::new(secrets[0]),
        r: Zeroizing::new(secrets[1]),
        attributes: Zeroizing::new(attributes.to_vec()),
    };
    let signature = S::open(key, &opening, reader)?;
    Ok((opening, signature))
}
