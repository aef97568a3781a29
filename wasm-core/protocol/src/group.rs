//! What the proofs need of a prime-order group.
//!
//! Only functions named `vartime_…` may take time that depends on their scalars, and no
//! long-lived secret or proof nonce may be passed to them.

use std::ops::{Add, Mul, Neg, Sub};

use zeroize::Zeroize;

pub trait Group: 'static {
    type Scalar: Copy
        + PartialEq
        + From<u64>
        + Add<Output = Self::Scalar>
        + Sub<Output = Self::Scalar>
        + Mul<Output = Self::Scalar>
        + Neg<Output = Self::Scalar>
        + Zeroize
        + Send
        + Sync;
    type Point: Copy + Send + Sync;

    const POINT_BYTES: usize;

    fn reduce(wide: &[u8; 64]) -> Self::Scalar;
    /// Maps each of 2^128 values to a scalar of its own that is cheap to multiply by.
    fn weight(bits: u128) -> Self::Scalar;
    fn invert(scalar: &Self::Scalar) -> Self::Scalar;
    fn halve(scalar: Self::Scalar) -> Self::Scalar;
    fn encode_scalar(scalar: &Self::Scalar) -> [u8; 32];
    /// Refuses a value that is not reduced.
    fn decode_scalar(bytes: &[u8; 32]) -> Option<Self::Scalar>;

    fn base() -> Self::Point;
    fn is_identity(point: &Self::Point) -> bool;
    fn encode_point(point: &Self::Point) -> Vec<u8>;
    /// The encodings of twice each point, end to end. With `halve`, it serves `Deferred` alone.
    fn encode_doubled(halves: &[Self::Point]) -> Vec<u8>;
    /// Refuses non-canonical encodings and points outside the group, but not the identity.
    fn decode_point(bytes: &[u8]) -> Option<Self::Point>;

    fn mul_base(scalar: &Self::Scalar) -> Self::Point;
    /// `Σ scalars[i]·points[i]`
    fn sum(scalars: &[Self::Scalar], points: &[Self::Point]) -> Self::Point;
    fn vartime_sum(scalars: &[Self::Scalar], points: &[Self::Point]) -> Self::Point;
    /// `a·point + b·G`
    fn vartime_sum_with_base(a: Self::Scalar, point: &Self::Point, b: Self::Scalar) -> Self::Point;
}
