//! The agent's side: getting a pass and showing it.

use std::sync::Arc;

use crate::Error::InvalidArgument;
use crate::claim::{Claim, Disclosure};
use crate::hash::Draws;
use crate::key::Key;
use crate::scheme::{FirstMove, Opening, Scheme};
use crate::wire::{Kind, Reader};
use crate::{Bytes32, Intent, IssuerKey, Pass, Result, Spend, login, register, reup};

pub struct AgentKey<S: Scheme>(pub Arc<Key<S>>);

impl<S: Scheme> IssuerKey for AgentKey<S> {
    fn id(&self) -> &Bytes32 {
        &self.0.id
    }

    fn request_pass(&self, wallet_seed: &Bytes32, entropy: &Bytes32) -> Vec<u8> {
        register::request(&self.0, wallet_seed, entropy)
    }

    fn open_pass(&self, wallet_seed: &Bytes32, response: &[u8]) -> Result<Box<dyn Pass>> {
        let (opening, signature) = register::open(&self.0, wallet_seed, response)?;
        let key = self.0.clone();
        let response = response.to_vec();
        Ok(Box::new(HeldPass {
            key,
            opening,
            signature,
            response,
            prepared: None,
            preparations: 0,
        }))
    }
}

struct HeldPass<S: Scheme> {
    key: Arc<Key<S>>,
    opening: Opening<S>,
    signature: S::Signature,
    /// The issuer's response, which is hashed into nonces in place of the signature and attributes.
    response: Vec<u8>,
    prepared: Option<FirstMove<S>>,
    preparations: u64,
}

impl<S: Scheme> HeldPass<S> {
    /// Nonces from fresh randomness, the witness and the statement: if the randomness repeats,
    /// two different statements still never share them.
    fn hedged(&self, entropy: &Bytes32, statement: &[u8]) -> Draws {
        (self.key.transcript("nonces").field(entropy))
            .secret_scalar::<S::Group>(&self.opening.d)
            .secret_scalar::<S::Group>(&self.opening.r)
            .field(&self.response)
            .field(statement)
            .draws()
    }

    /// Checks an encoded claim as a verifier would, and derives its nonces.
    fn start<'a>(
        &self,
        kind: Kind,
        bytes: &'a [u8],
        entropy: &Bytes32,
    ) -> Result<(Claim<'a>, Draws)> {
        let claim = Claim::read(kind, &self.key.terms, &mut Reader::new(bytes))
            .map_err(|_| InvalidArgument)?;
        Ok((claim, self.hedged(entropy, &[&[kind as u8], bytes].concat())))
    }

    fn first_move(&self, disclosed: &[Disclosure], draws: &mut Draws) -> FirstMove<S> {
        S::first_move(&self.key.public, &self.signature, &self.opening, disclosed, draws)
    }
}

impl<S: Scheme> Pass for HeldPass<S> {
    fn attributes(&self) -> &[u8] {
        &self.opening.attributes
    }

    fn prepare(&mut self, entropy: &Bytes32) {
        if S::PREPARES && self.prepared.is_none() {
            // There is no claim yet to hedge with, so a count stands in for it.
            let mut draws = self.hedged(entropy, &self.preparations.to_be_bytes());
            self.preparations += 1;
            self.prepared = Some(self.first_move(&[], &mut draws));
        }
    }

    fn present(&mut self, intent: &Intent, entropy: &Bytes32) -> Result<Vec<u8>> {
        let bytes = intent.encode(&self.opening.attributes)?;
        let (claim, mut draws) = self.start(intent.kind, &bytes, entropy)?;
        if claim.kind == Kind::Reup {
            return Ok(reup::prove(&self.key, &claim, &self.opening.d, &mut draws));
        }
        let prepared = self.prepared.take();
        let first = prepared.unwrap_or_else(|| self.first_move(&claim.disclosed, &mut draws));
        Ok(login::prove(&self.key, &claim, first))
    }

    fn spend(&self, spend: &Spend, entropy: &Bytes32) -> Result<Vec<u8>> {
        let bytes = spend.encode()?;
        let (claim, mut draws) = self.start(Kind::Spend, &bytes, entropy)?;
        Ok(login::prove(&self.key, &claim, self.first_move(&[], &mut draws)))
    }
}
