//! All that Show needs, encoded just as the applet stores it. Whoever has it has the card.

use p256::elliptic_curve::Field;
use p256::{ProjectivePoint, Scalar};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::error::{Error, Result, require};
use crate::terms::{MAX_ATTRIBUTES, read_attribute_count};
use crate::wire::{Reader, VERSION, uncompressed};

/// Reserved up front, as a growing vector would leave copies behind.
const MAX_SIZE: usize = 133 + 97 * MAX_ATTRIBUTES;

/// A MAC on a holder's attributes, with the multiples of it that Show needs.
#[derive(ZeroizeOnDrop)]
pub struct Credential {
    pub(crate) service_id: [u8; 32],
    pub(crate) key_id: [u8; 32],
    pub(crate) disclosable: u16,
    pub(crate) sigma: ProjectivePoint,
    /// `σ_1..σ_n`.
    pub(crate) powers: Vec<ProjectivePoint>,
    /// `m_1..m_n`.
    pub(crate) attributes: Vec<Scalar>,
}

impl Credential {
    /// Checks the encoding alone: it is `obtain` that checks the MAC.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        Reader::message(bytes, |reader| {
            let (service_id, key_id) = (reader.array()?, reader.array()?);
            let count = read_attribute_count(reader)?;
            let mut credential = Self {
                service_id,
                key_id,
                disclosable: reader.short()?,
                sigma: reader.uncompressed_point()?,
                powers: Vec::with_capacity(count),
                attributes: Vec::with_capacity(count),
            };
            require(credential.disclosable >> count == 0, Error::DoesNotDecode)?;
            for _ in 0..count {
                credential.powers.push(reader.uncompressed_point()?);
                let attribute = reader.scalar()?;
                require((!attribute.is_zero()).into(), Error::DoesNotDecode)?;
                credential.attributes.push(attribute);
            }
            Ok(credential)
        })
    }

    /// The bytes are as secret as the credential.
    pub fn encode(&self) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_SIZE));
        bytes.push(VERSION);
        bytes.extend(self.service_id);
        bytes.extend(self.key_id);
        bytes.push(self.attributes.len() as u8);
        bytes.extend(self.disclosable.to_be_bytes());
        bytes.extend(uncompressed(&self.sigma).as_bytes());
        for (power, attribute) in self.powers.iter().zip(&self.attributes) {
            bytes.extend(uncompressed(power).as_bytes());
            bytes.extend(attribute.to_bytes());
        }
        bytes
    }
}
