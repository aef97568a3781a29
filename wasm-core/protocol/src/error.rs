use std::fmt;

/// An error never says which check a proof failed, as that would help only a forger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The bytes are not the one encoding of any such message.
    DoesNotDecode,
    /// The message is well formed, but false, or for another key or period.
    DoesNotVerify,
    /// The caller's mistake, not the sender's.
    InvalidArgument,
}

/// What every call that can fail returns.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Fails with this error unless `condition` holds.
    pub(crate) fn unless(self, condition: bool) -> Result<()> {
        if condition { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::DoesNotDecode => "does_not_decode",
            Self::DoesNotVerify => "does_not_verify",
            Self::InvalidArgument => "invalid_argument",
        })
    }
}

impl std::error::Error for Error {}
