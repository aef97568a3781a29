//! What a login, re-up or scan asserts: a session, a run of epochs and some attributes. A spend
//! asserts a request and one index of an allowance.

use std::ops::Range;

use crate::Error::{DoesNotDecode, DoesNotVerify, InvalidArgument};
use crate::hash::Transcript;
use crate::key::Key;
use crate::scheme::{Scalar, Scheme};
use crate::wire::{Kind, MAX_NAME_BYTES, Reader};
use crate::{Bytes32, Result, Terms};

const MAX_TOKENS: u8 = 17;
pub const EPOCH_KINDS: [Kind; 3] = [Kind::Login, Kind::Reup, Kind::Scan];
pub const KINDS: [Kind; 4] = [Kind::Login, Kind::Reup, Kind::Scan, Kind::Spend];

/// What a holder wants to claim.
#[derive(Clone, Copy, Debug)]
pub struct Intent<'a> {
    /// A login, re-up or scan.
    pub kind: Kind,
    /// Empty for a scan.
    pub session_id: &'a [u8],
    /// The epoch of the first token.
    pub first_epoch: u64,
    /// One token for each epoch from the first on. A re-up counts the one that it holds already.
    pub token_count: u8,
    /// The indices of the attributes to reveal, strictly increasing.
    pub disclose: &'a [u8],
}

impl Intent<'_> {
    /// `Claim::read` checks the rest.
    pub(crate) fn encode(&self, attributes: &[u8]) -> Result<Vec<u8>> {
        InvalidArgument.unless(EPOCH_KINDS.contains(&self.kind))?;
        InvalidArgument.unless(self.session_id.len() == session_id_bytes(self.kind))?;
        let disclosed = u8::try_from(self.disclose.len()).map_err(|_| InvalidArgument)?;
        let counts = [self.token_count, disclosed];
        let mut bytes = [self.session_id, &self.first_epoch.to_be_bytes(), &counts].concat();
        for &index in self.disclose {
            bytes.extend([index, *attributes.get(usize::from(index)).ok_or(InvalidArgument)?]);
        }
        Ok(bytes)
    }
}

/// One request, paid for with one index of an allowance.
#[derive(Clone, Copy, Debug)]
pub struct Spend<'a> {
    /// The hash of the request's method, origin and target.
    pub request: &'a Bytes32,
    /// The allowance's name.
    pub allowance: &'a str,
    /// The same index always gives the same token, so a second use is refused and can be linked.
    pub index: u32,
}

impl Spend<'_> {
    /// `Claim::read` checks the rest.
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let length = u8::try_from(self.allowance.len()).map_err(|_| InvalidArgument)?;
        let name = self.allowance.as_bytes();
        Ok([self.request, &self.index.to_be_bytes()[..], &[length], name].concat())
    }
}

#[derive(Clone, Copy)]
pub struct Disclosure {
    pub index: usize,
    pub position: u8,
}

/// What a claim's tokens stand for.
enum Tokens<'a> {
    Epochs(Range<u64>),
    Allowance { name: &'a str, index: &'a [u8; 4] },
}

pub struct Claim<'a> {
    pub kind: Kind,
    /// Everything between the header and the tokens, as sent.
    pub bytes: &'a [u8],
    tokens: Tokens<'a>,
    /// Strictly increasing by index, and each a published value.
    pub disclosed: Vec<Disclosure>,
}

fn session_id_bytes(kind: Kind) -> usize {
    if kind == Kind::Scan { 0 } else { 32 }
}

fn read_epochs(kind: Kind, reader: &mut Reader) -> Result<Range<u64>> {
    let first_epoch = reader.epoch()?;
    let fewest_tokens = if kind == Kind::Reup { 2 } else { 1 };
    let token_count = reader.count(fewest_tokens..=MAX_TOKENS)?;
    Ok(first_epoch..first_epoch + token_count as u64)
}

/// Reads the attributes that the holder reveals. Each is its `index` in the plan's list of
/// attributes, and then the `position` of its value in that attribute's published list.
fn read_disclosures(terms: &Terms, reader: &mut Reader) -> Result<Vec<Disclosure>> {
    let mut disclosed: Vec<Disclosure> = Vec::new();
    for _ in 0..reader.byte()? {
        let (index, position) = (reader.byte()?.into(), reader.byte()?);
        // Indices must increase, so that a holder cannot claim two values for one attribute.
        DoesNotDecode.unless(disclosed.last().is_none_or(|last| last.index < index))?;
        DoesNotDecode.unless(terms.publishes(index, position))?;
        disclosed.push(Disclosure { index, position });
    }
    Ok(disclosed)
}

impl<'a> Claim<'a> {
    pub fn read(kind: Kind, terms: &Terms, reader: &mut Reader<'a>) -> Result<Self> {
        let start = reader.remaining();
        let (tokens, disclosed) = if kind == Kind::Spend {
            let _request: &Bytes32 = reader.array()?;
            let (index, name) = (reader.array()?, reader.text(MAX_NAME_BYTES)?);
            (Tokens::Allowance { name, index }, Vec::new())
        } else {
            reader.bytes(session_id_bytes(kind))?;
            (Tokens::Epochs(read_epochs(kind, reader)?), read_disclosures(terms, reader)?)
        };
        let bytes = &start[..start.len() - reader.remaining().len()];
        Ok(Self { kind, bytes, tokens, disclosed })
    }

    /// The `t` of each token `(d + t)⁻¹·G`.
    pub fn offsets<S: Scheme>(&self, key: &Key<S>) -> Vec<Scalar<S>> {
        match &self.tokens {
            Tokens::Epochs(epochs) => epochs.clone().map(Into::into).collect(),
            Tokens::Allowance { name, index } => {
                let hash = key.transcript("allowance").field(name.as_bytes()).field(*index);
                vec![hash.challenge::<S::Group>()]
            }
        }
    }

    /// A re-up checks no signature, so without this bound an expired pass would live for ever.
    /// A spend names no epoch: its key is its period.
    pub fn check_period(&self, terms: &Terms) -> Result<()> {
        let Tokens::Epochs(epochs) = &self.tokens else { return Ok(()) };
        DoesNotVerify.unless(epochs.clone().all(|epoch| terms.period.contains(&epoch)))
    }

    /// The start of this claim's challenge.
    pub fn transcript<S: Scheme>(&self, key: &Key<S>, tokens: &[u8]) -> Transcript {
        let purpose = match self.kind {
            Kind::Login => "login",
            Kind::Reup => "reup",
            Kind::Spend => "spend",
            // A claim has no other kind than these four.
            _ => "scan",
        };
        key.transcript(purpose).field(self.bytes).field(tokens)
    }
}
