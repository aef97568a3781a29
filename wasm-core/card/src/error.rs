use core::fmt;

/// Why a call was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The caller's mistake, not the sender's.
    InvalidArgument,
    /// The bytes are not the one encoding of any such message.
    DoesNotDecode,
    /// Which check failed is not told: that would help only a forger.
    DoesNotVerify,
    /// The request names another key than the credential's.
    OtherIssuer,
    /// The request asks for an attribute that the issuer marked as always hidden.
    NotDisclosable,
}

pub type Result<T> = core::result::Result<T, Error>;

/// The bindings pass this text on as the error's code.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::InvalidArgument => "invalid_argument",
            Self::DoesNotDecode => "does_not_decode",
            Self::DoesNotVerify => "does_not_verify",
            Self::OtherIssuer => "other_issuer",
            Self::NotDisclosable => "not_disclosable",
        })
    }
}

impl core::error::Error for Error {}

pub fn require(condition: bool, otherwise: Error) -> Result<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// For seeds, nonces and entropy.
pub fn exactly_32(bytes: &[u8]) -> Result<&[u8; 32]> {
    bytes.try_into().map_err(|_| Error::InvalidArgument)
}
