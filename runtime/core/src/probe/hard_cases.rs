//! Quotients and square roots that lie very near halfway between two floats, which only a correctly rounded
//! operation gets right every time. They are made from integers, so the host's rounding mode has no part in them.

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
pub struct Format {
    /// The bits of a significand, the hidden one included.
    precision: u32,
    max_exponent: i32,
}

impl Format {
    pub const FLOAT: Self = Self {
        precision: 24,
        max_exponent: 127,
    };
    pub const DOUBLE: Self = Self {
        precision: 53,
        max_exponent: 1023,
    };

    /// The bits of `whole` times 2^`exponent`, which must be a normal number of the format.
    fn bits(self, whole: u128, exponent: i32) -> u64 {
        let top = whole.ilog2();
        let fraction = (whole << (self.precision - 1) >> top) - (1 << (self.precision - 1));
        let biased = exponent + top as i32 + self.max_exponent;
        (biased as u64) << (self.precision - 1) | fraction as u64
    }

    /// Case `index` is a dividend, a divisor and their quotient, then a number and its square root.
    pub fn case(self, index: u32) -> [u64; 5] {
        // The cases go round the least exponents, the middle ones and the greatest.
        let most = self.max_exponent;
        let exponent = [3 - most, -1, 0, most][index as usize % 4];
        let [dividend, divisor, quotient] = self.quotient(index / 4, exponent);
        let [square, root] = self.root(index, exponent.min(most - 2));
        [dividend, divisor, quotient, square, root]
    }

    /// `divisor * halfway` is `dividend * 2^(precision + 1) + excess` for an odd `halfway` and a small `excess`.
    fn quotient(self, index: u32, exponent: i32) -> [u64; 3] {
        let least = 1u128 << (self.precision - 1);
        let modulus = 4 * least;
        // Iterations on a reciprocal are weakest for a divisor of all ones, which comes first.
        let scattered = u128::from(index) * 0x9e37_79b9_7f4a_7c15 % least;
        let divisor = (2 * least - 1 - scattered) | 1;
        let mut inverse = 1;
        for bit in 1..=self.precision {
            inverse |= (divisor * inverse) & (1 << bit);
        }
        // The excess is 1 or -1, whichever makes `halfway` one bit longer than a significand.
        let (halfway, rounded) = if inverse > modulus / 2 {
            (inverse, inverse / 2)
        } else {
            (modulus - inverse, (modulus - inverse) / 2 + 1)
        };
        let dividend = (divisor * halfway + 1) / modulus;
        let scale = exponent - (self.precision as i32 - 1);
        [
            self.bits(dividend, scale),
            self.bits(divisor, scale),
            self.bits(rounded, -(self.precision as i32)),
        ]
    }

    /// `halfway` squared is `square * 2^(precision + 2) + excess`.
    fn root(self, index: u32, exponent: i32) -> [u64; 2] {
        let shift = self.precision + 2;
        // An odd square is 1 more than a multiple of 8.
        let steps = i128::from(index / 2 + 1);
        let excess = 1 + 8 * if index.is_multiple_of(2) {
            steps
        } else {
            -steps
        };
        let mut halfway = 1i128;
        for bit in 3..shift {
            halfway += ((halfway * halfway - excess) >> bit & 1) << (bit - 1);
        }
        let halfway = halfway.max((2 << self.precision) - halfway);
        let square = (halfway * halfway - excess) >> shift;
        let rounded = (halfway - excess.signum()) / 2;
        let scale = exponent / 2 - self.precision as i32;
        [
            self.bits(square as u128, shift as i32 + 2 * scale),
            self.bits(rounded as u128, scale + 1),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_agrees_and_a_reciprocal_does_not() {
        let mut caught = 0;
        for index in 0..256 {
            let floats = Format::FLOAT.case(index);
            let [a, b, quotient, square, root] = floats.map(|bits| f32::from_bits(bits as u32));
            assert!(a.is_normal() && b.is_normal() && square.is_normal());
            assert_eq!([a / b, square.sqrt()], [quotient, root], "{index}");

            let [a, b, quotient, square, root] = Format::DOUBLE.case(index).map(f64::from_bits);
            assert!(a.is_normal() && b.is_normal() && square.is_normal());
            assert_eq!([a / b, square.sqrt()], [quotient, root], "{index}");
            if a * (1.0 / b) != quotient {
                caught += 1;
            }
        }
        assert!(caught > 64, "{caught}");
    }
}
