//! Points that are computed in order to be encoded. A speed trick: no result depends on it.
//!
//! On ristretto255 an encoding takes a square root, but the doubles of many points can be encoded
//! with one inversion between them. So a `Deferred` keeps half of the point that it stands for.

use zeroize::Zeroizing;

use crate::group::Group;

/// Each constructor takes constant time unless it is named `vartime_…`, as in [`Group`].
pub struct Deferred<G: Group> {
    half: G::Point,
}

impl<G: Group> Deferred<G> {
    /// `scalar·G`
    pub fn mul_base(scalar: &G::Scalar) -> Self {
        Self { half: G::mul_base(&Zeroizing::new(G::halve(*scalar))) }
    }

    /// `a·point + b·G`
    pub fn vartime_sum_with_base(a: G::Scalar, point: &G::Point, b: G::Scalar) -> Self {
        Self { half: G::vartime_sum_with_base(G::halve(a), point, G::halve(b)) }
    }

    /// Their encodings, end to end.
    pub fn encode_all(points: impl IntoIterator<Item = Self>) -> Vec<u8> {
        G::encode_doubled(&points.into_iter().map(|point| point.half).collect::<Vec<_>>())
    }
}

#[cfg(feature = "keyed")]
mod on_ristretto {
    use curve25519_dalek::ristretto::VartimeRistrettoPrecomputation;
    use curve25519_dalek::traits::VartimePrecomputedMultiscalarMul;
    use curve25519_dalek::{RistrettoPoint, Scalar};

    use super::{Deferred, Group, Zeroizing};
    use crate::keyed::ristretto::Ristretto as G;

    type Term = (Scalar, RistrettoPoint);

    fn halved(terms: &[Term]) -> (Zeroizing<Vec<Scalar>>, Vec<RistrettoPoint>) {
        let (scalars, points) = terms.iter().map(|(s, point)| (s.div_by_2(), *point)).unzip();
        (Zeroizing::new(scalars), points)
    }

    impl Deferred<G> {
        pub fn point(&self) -> RistrettoPoint {
            self.half + self.half
        }

        /// `scalar·point`
        pub fn mul(scalar: &Scalar, point: &RistrettoPoint) -> Self {
            Self { half: point * *Zeroizing::new(scalar.div_by_2()) }
        }

        /// `Σ scalar·point`
        pub fn sum(terms: &[Term]) -> Self {
            let (scalars, points) = halved(terms);
            Self { half: G::sum(&scalars, &points) }
        }

        /// `Σ scalar·point`
        pub fn vartime_sum(terms: &[Term]) -> Self {
            let (scalars, points) = halved(terms);
            Self { half: G::vartime_sum(&scalars, &points) }
        }

        /// `scalar·point − Σ subtracted[i]·fixed[i]`
        pub fn vartime_difference(
            (scalar, point): Term,
            subtracted: impl Iterator<Item = Scalar>,
            fixed: &VartimeRistrettoPrecomputation,
        ) -> Self {
            let halves = subtracted.map(|scalar| -scalar.div_by_2());
            Self { half: fixed.vartime_mixed_multiscalar_mul(halves, [scalar.div_by_2()], [point]) }
        }
    }
}
