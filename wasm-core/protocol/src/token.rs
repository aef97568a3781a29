//! Tokens `T = (d + t)⁻¹·G`, and the equation `d·T = G − t·T` that ties each to a pass.

use zeroize::Zeroizing;

use crate::claim::Claim;
use crate::deferred::Deferred;
use crate::group::Group;

/// A claim's tokens and their commitments `R = n_d·T`, encoded end to end.
pub struct Tokens {
    pub tokens: Vec<u8>,
    pub commitments: Vec<u8>,
}

pub fn commit<G: Group>(claim: &Claim, d: &G::Scalar, n_d: &G::Scalar) -> Tokens {
    let logs = claim.epochs().map(|epoch| G::invert(&(*d + epoch.into())));
    let logs = Zeroizing::new(logs.collect::<Vec<_>>());
    // The holder knows each token's logarithm, so both points come from the table for G.
    let tokens = logs.iter().map(Deferred::<G>::mul_base);
    let commitments = logs.iter().map(|log| Deferred::mul_base(&(*n_d * *log)));
    let mut tokens = Deferred::encode_all(tokens.chain(commitments));
    let commitments = tokens.split_off(claim.token_count * G::POINT_BYTES);
    Tokens { tokens, commitments }
}

/// The factor of `T` in the verifier's relation `R = (s_d + c·t)·T − c·G`.
pub fn factor<G: Group>(s_d: G::Scalar, c: G::Scalar, epoch: u64) -> G::Scalar {
    s_d + c * epoch.into()
}

/// Each `R` that a valid proof committed to.
pub fn recompute_commitments<G: Group>(
    claim: &Claim,
    tokens: &[G::Point],
    c: G::Scalar,
    s_d: G::Scalar,
) -> Vec<Deferred<G>> {
    (claim.epochs().zip(tokens))
        .map(|(epoch, token)| {
            Deferred::vartime_sum_with_base(factor::<G>(s_d, c, epoch), token, -c)
        })
        .collect()
}
