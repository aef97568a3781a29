//! Forgeries against the BBS MAC and its attributes.

use curve25519_dalek::traits::Identity;
use curve25519_dalek::{RistrettoPoint, Scalar};
use zeroize::Zeroizing;

use super::forge::{HEADER_BYTES, add_bytes, bound, challenge, flipped, framing, header, spliced};
use super::*;
use crate::keyed::ristretto::Ristretto as G;
use crate::keyed::{Keyed, Signature};

fn encode(point: RistrettoPoint) -> Vec<u8> {
    G::encode_point(&point)
}

impl Fixture<Keyed> {
    fn commitment(&self) -> RistrettoPoint {
        G::decode_point(&self.request[HEADER_BYTES..][..32]).unwrap()
    }

    /// A response whose MAC is made with one key and whose proof with another.
    fn forged_response(
        &self,
        attributes: &[u8],
        [mac_key, proof_key]: [Scalar; 2],
        edit: impl FnOnce(&mut Vec<Vec<u8>>),
    ) -> Vec<u8> {
        let (key, M) = (self.key(), self.commitment());
        let (e, n) = (arbitrary::<Keyed>(1), arbitrary::<Keyed>(2));
        let A = key.public.signed_point(&M, attributes) * (mac_key + e).invert();
        let points = [key.public.X, M, A, mac_key * A, G::mul_base(&n), n * A].map(encode);
        let mut fields = bound(key, "pass-response");
        fields.extend([attributes.to_vec(), e.to_bytes().into()].into_iter().chain(points));
        edit(&mut fields);
        let c = challenge::<Keyed>(&fields);
        let scalars = [e, c, n + c * proof_key].map(|scalar| scalar.to_bytes()).concat();
        [header(key, Kind::PassResponse), attributes.to_vec(), encode(A), scalars].concat()
    }

    /// A login from a MAC under `x` on these attributes.
    fn login_under(&self, x: Scalar, attributes: &[u8], disclosed: &[[u8; 2]]) -> Vec<u8> {
        let (e, C) =
            (self.signature.e, self.key().public.signed_point(&self.commitment(), attributes));
        let A = C * (x + e).invert();
        let opening = Opening {
            d: self.opening.d.clone(),
            r: self.opening.r.clone(),
            attributes: Zeroizing::new(attributes.to_vec()),
        };
        self.login_draft(&Signature { A, e, C, B: x * A }, &opening, disclosed).seal()
    }
}

fn signatures(fixture: &Fixture<Keyed>, cases: &mut Cases) {
    let x = *fixture.issuer.secret;
    cases.add("login from a MAC made here", VALID, fixture.login_under(x, Keyed::ATTRIBUTES, &[]));
    let forged = fixture.login_under(x + Scalar::ONE, Keyed::ATTRIBUTES, &[]);
    cases.add("login from a MAC under another key", FALSE, forged);

    let mut login = fixture.draft(Kind::Login, EPOCH, 1);
    login.commitments.drain(..32);
    cases.add("login that does not hash B̄", FALSE, login.seal());

    // With Ā the identity, so is x·Ā, and r1 = 0 proves the first equation with no MAC at all.
    let mut login = fixture.draft(Kind::Login, EPOCH, 1);
    let D = G::decode_point(&login.shown[32..]).unwrap();
    login.witnesses[3] = Scalar::ZERO;
    login.shown[..32].fill(0);
    let B_bar_and_K1 = [RistrettoPoint::identity(), login.nonces[3] * D].map(encode).concat();
    login.commitments = spliced(&login.commitments, 0, &B_bar_and_K1);
    cases.add("login whose Ā is the identity", MALFORMED, login.seal());
}

fn spellings(fixture: &Fixture<Keyed>, cases: &mut Cases) {
    for (kind, what) in [(Kind::Login, "login"), (Kind::Reup, "re-up")] {
        let mut draft = fixture.draft(kind, EPOCH, 2);
        let token = draft.tokens[1].clone();
        draft.tokens[1] = flipped(&token, 31, 0x80);
        cases.add(format!("{what} with a token's spare bit set"), MALFORMED, draft.seal());

        // p − s, as (p + 1) plus the complement of s.
        let complement: Vec<u8> = token.iter().rev().map(|byte| !byte).collect();
        let p_plus_1 = [&[0x7f][..], &[0xff; 30], &[0xee]].concat();
        draft.tokens[1] = add_bytes(&complement, &p_plus_1).into_iter().rev().collect();
        cases.add(format!("{what} with a token's field element negated"), MALFORMED, draft.seal());
    }
}

fn disclosures(fixture: &Fixture<Keyed>, cases: &mut Cases) {
    let login = |disclosed: &[[u8; 2]]| {
        fixture.login_draft(&fixture.signature, &fixture.opening, disclosed)
    };
    cases.add("login that discloses one attribute", VALID, login(&[[1, 1]]).seal());
    cases.add("login that discloses all", VALID, login(&[[0, 2], [1, 1], [2, 0]]).seal());
    cases.add("login that discloses a false value", FALSE, login(&[[1, 0]]).seal());
    cases.add("login that discloses out of order", MALFORMED, login(&[[1, 1], [0, 2]]).seal());
    // The scalars of positions 0 and 1 add up to that of position 2, which the pass has.
    cases.add("login that splits a value in two", MALFORMED, login(&[[0, 0], [0, 1]]).seal());

    let mut both = login(&[]);
    both.disclosed = vec![[0, 0]];
    both.witnesses[5] -= Scalar::ONE;
    cases.add("login that both discloses and hides an attribute", MALFORMED, both.seal());

    let unpublished = fixture.login_under(*fixture.issuer.secret, &[3, 1, 0], &[[0, 3]]);
    cases.add("login that discloses an unpublished value", MALFORMED, unpublished);

    let mut reup = fixture.draft(Kind::Reup, EPOCH, 2);
    for (name, disclosed, verdict) in [
        ("an index twice", vec![[0, 2], [0, 2]], MALFORMED),
        ("an index past the schema", vec![[3, 0]], MALFORMED),
        ("an unpublished value", vec![[1, 2]], MALFORMED),
        ("an attribute", vec![[0, 2]], VALID),
    ] {
        reup.disclosed = disclosed;
        cases.add(format!("re-up that discloses {name}"), verdict, reup.seal());
    }
    let c = reup.challenge();
    for (name, disclosed) in [("changed", vec![[0, 1]]), ("dropped", vec![])] {
        reup.disclosed = disclosed;
        cases.add(format!("re-up with its disclosure {name}"), FALSE, reup.answer(c));
    }
}

impl Tested for Keyed {
    const SCHEMA: Schema<'static> = &[
        ("tier", &["basic", "family", "student"]),
        ("région", &["nord", "sud"]),
        ("adult", &["yes", "no"]),
    ];
    const ATTRIBUTES: &[u8] = &[2, 1, 0];
    const ORDER: &str = "1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed";
    const LITTLE_ENDIAN: bool = true;

    fn identity() -> Vec<u8> {
        vec![0; 32]
    }

    fn public_keys(fixture: &Fixture<Self>) -> Cases {
        let (key, mut cases) = (&fixture.key().encoded, Cases::default());
        cases.add("key", VALID, key.clone());
        cases.add("key that is the identity", MALFORMED, Self::identity());
        cases.add("key with its spare bit set", MALFORMED, flipped(key, 31, 0x80));
        cases.add("key with a trailing byte", MALFORMED, [key, &[0][..]].concat());
        cases.add("key cut short", MALFORMED, key[..31].to_vec());
        cases
    }

    fn responses(fixture: &Fixture<Self>, cases: &mut Cases) {
        let (x, tag) = (*fixture.issuer.secret, arbitrary::<Self>(3));
        let response = |attributes, keys| fixture.forged_response(attributes, keys, |_| ());
        let valid = response(Self::ATTRIBUTES, [x, x]);
        framing::<Self>("response", &valid, 3, cases);
        cases.add("response under a personal key", FALSE, response(Self::ATTRIBUTES, [tag, tag]));
        let name = "response under a personal key, with a proof for the published one";
        cases.add(name, FALSE, response(Self::ATTRIBUTES, [tag, x]));
        cases.add("response with an unpublished first value", FALSE, response(&[3, 1, 0], [x, x]));
        cases.add("response with an unpublished last value", FALSE, response(&[2, 1, 2], [x, x]));
        cases.add("response with a value changed", FALSE, flipped(&valid, HEADER_BYTES + 1, 1));
        let identity = spliced(&valid, HEADER_BYTES + 3, &Self::identity());
        cases.add("response whose A is the identity", MALFORMED, identity);

        let names =
            ["label", "service id", "key id", "positions", "e", "X", "M", "A", "B", "U", "V"];
        for (index, name) in names.into_iter().enumerate() {
            let bytes =
                fixture.forged_response(Self::ATTRIBUTES, [x, x], |f| drop(f.remove(index)));
            cases.add(format!("response that does not hash its {name}"), FALSE, bytes);
        }
    }

    fn presentations(fixture: &Fixture<Self>, cases: &mut Cases) {
        signatures(fixture, cases);
        spellings(fixture, cases);
        disclosures(fixture, cases);
    }

    fn constants(fixture: &Fixture<Self>) -> (&'static str, serde_json::Value) {
        let key = &fixture.key().public;
        let generators = [key.Q, key.H_d, key.H_r].into_iter().chain(key.H.iter().copied());
        ("generators", generators.map(encode).map(hex::encode).collect())
    }
}

#[test]
fn e_is_new_for_every_signature_even_if_entropy_repeats() {
    let fixture = Fixture::<Keyed>::new();
    let other_request = fixture.agent.request_pass(&[1; 32], &ENTROPY);
    for (request, attributes, entropy) in [
        (&fixture.request, Keyed::ATTRIBUTES, [1; 32]),
        (&fixture.request, &[0, 0, 0], ENTROPY),
        (&other_request, Keyed::ATTRIBUTES, ENTROPY),
    ] {
        let response = fixture.issuer.issue(request, attributes, &entropy).unwrap();
        assert_ne!(&response[HEADER_BYTES + 3 + 32..][..32], fixture.signature.e.as_bytes());
    }
}

#[test]
fn there_is_no_verifier_without_the_secret_key() {
    let public_key = Fixture::<Keyed>::new().key().encoded.clone();
    let verifier = crate::suite("keyed").unwrap().verifier(terms::<Keyed>(), &public_key);
    assert_eq!(verifier.err(), Some(Error::InvalidArgument));
}

#[test]
fn the_identity_does_not_spoil_a_batch_of_encodings() {
    let encoded = G::encode_doubled(&[RistrettoPoint::identity(), G::base()]);
    assert_eq!(encoded, [Keyed::identity(), encode(G::base() + G::base())].concat());
}
