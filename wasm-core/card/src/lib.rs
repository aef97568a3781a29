//! Attribute cards: the keyed-verification credentials of Camenisch, Drijvers, Dzurenda and Hajny
//! ("Fast Keyed-Verification Anonymous Credentials on Standard Smart Cards", section 4.2), on P-256.
//!
//! Issue is [`Issuer::issue`], Obtain is [`PublicKey::obtain`], Show is [`Credential::show`] and
//! ShowVerify is [`Issuer::show_verify`]. `docs/developers/card-protocol.md` has the byte layouts, which the applet
//! shares. There is no state here, so accepting each nonce only once is the caller's duty.

#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod credential;
mod error;
mod issue;
mod keys;
mod request;
mod show;
mod terms;
#[cfg(test)]
mod tests;
mod transcript;
mod wire;

pub use credential::Credential;
pub use error::Error;
pub use keys::{Issuer, PublicKey};
