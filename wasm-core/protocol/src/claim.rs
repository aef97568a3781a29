//! What a login, re-up or scan asserts: a session, a run of epochs and some attributes.

use crate::Error::{DoesNotDecode, DoesNotVerify, InvalidArgument};
use crate::hash::Transcript;
use crate::key::Key;
use crate::scheme::Scheme;
use crate::wire::{Kind, Reader};
use crate::{Result, Terms};

const MAX_TOKENS: u8 = 17;
pub const KINDS: [Kind; 3] = [Kind::Login, Kind::Reup, Kind::Scan];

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
    /// Positions in the schema, strictly increasing.
    pub disclose: &'a [u8],
}

impl Intent<'_> {
    /// `Claim::read` checks the rest.
    pub(crate) fn encode(&self, attributes: &[u8]) -> Result<Vec<u8>> {
        InvalidArgument.unless(KINDS.contains(&self.kind))?;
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

#[derive(Clone, Copy)]
pub struct Disclosure {
    pub index: usize,
    pub position: u8,
}

pub struct Claim<'a> {
    pub kind: Kind,
    /// From the session id to the last disclosure, as sent.
    pub bytes: &'a [u8],
    pub first_epoch: u64,
    pub token_count: usize,
    /// Strictly increasing by index, and each a published value.
    pub disclosed: Vec<Disclosure>,
}

fn session_id_bytes(kind: Kind) -> usize {
    if kind == Kind::Scan { 0 } else { 32 }
}

impl<'a> Claim<'a> {
    pub fn read(kind: Kind, terms: &Terms, reader: &mut Reader<'a>) -> Result<Self> {
        let start = reader.remaining();
        reader.bytes(session_id_bytes(kind))?;
        let first_epoch = reader.epoch()?;
        let fewest_tokens = if kind == Kind::Reup { 2 } else { 1 };
        let token_count = reader.count(fewest_tokens..=MAX_TOKENS)?;
        let mut disclosed: Vec<Disclosure> = Vec::new();
        for _ in 0..reader.byte()? {
            let (index, position) = (reader.byte()?.into(), reader.byte()?);
            // An index that counted twice would let a holder split a value between the two.
            DoesNotDecode.unless(disclosed.last().is_none_or(|last| last.index < index))?;
            DoesNotDecode.unless(terms.publishes(index, position))?;
            disclosed.push(Disclosure { index, position });
        }
        let bytes = &start[..start.len() - reader.remaining().len()];
        Ok(Self { kind, bytes, first_epoch, token_count, disclosed })
    }

    pub fn epochs(&self) -> std::ops::Range<u64> {
        self.first_epoch..self.first_epoch + self.token_count as u64
    }

    /// A re-up checks no signature, so without this bound an expired pass would live for ever.
    pub fn check_period(&self, terms: &Terms) -> Result<()> {
        DoesNotVerify.unless(self.epochs().all(|epoch| terms.period.contains(&epoch)))
    }

    /// The start of this claim's challenge.
    pub fn transcript<S: Scheme>(&self, key: &Key<S>, tokens: &[u8]) -> Transcript {
        let purpose = match self.kind {
            Kind::Login => "login",
            Kind::Reup => "reup",
            _ => "scan",
        };
        key.transcript(purpose).field(self.bytes).field(tokens)
    }
}
