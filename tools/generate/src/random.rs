//! The choices that generators make.

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.u32(..limit as u32) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Often small, or at the edge of some type's range.
    pub fn interesting(&mut self) -> u64 {
        let power = 1u64 << self.pick(&[0, 7, 8, 15, 16, 24, 31, 32, 53, 63]);
        match self.below(8) {
            0 => self.0.u64(..9),
            1 => self.0.u64(..9).wrapping_neg(),
            2 => power.wrapping_add(self.0.u64(..3)).wrapping_sub(1),
            3 => self.0.u64(..) >> self.0.u32(..64),
            _ => self.0.u64(..),
        }
    }

    /// Interesting numbers, each cut to some width.
    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bytes.len() < count {
            let width = self.pick(&[1, 2, 4, 4, 8, 8, 8, 8]);
            for _ in 0..8 / width {
                bytes.extend(&self.interesting().to_le_bytes()[..width]);
            }
        }
        bytes.truncate(count);
        bytes
    }
}
