//! Program binaries: kernel SPIR-V under a format version. `docs/binaries.md` gives the layout.
//!
//! Every release reads every earlier version, so a change to the layout takes a new number.

use crate::Error;
use crate::options::{Flags, Options};
use std::sync::Arc;

const MAGIC: &[u8; 8] = b"TUFF\0CL\n";
const VERSION: u32 = 1;
const CHECKSUM_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    Object,
    Library,
    Executable,
}

/// Kernel SPIR-V modules and the options that they were built with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    kind: BinaryKind,
    pub(crate) flags: Flags,
    pub(crate) units: Vec<Arc<Unit>>,
}

/// One module, with values for its specialisation constants by `SpecId`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unit {
    pub words: Vec<u32>,
    pub specialization: Vec<(u32, u64)>,
}

impl Unit {
    pub fn new(words: Vec<u32>, specialization: Vec<(u32, u64)>) -> Self {
        Self {
            words,
            specialization,
        }
    }
}

impl Binary {
    pub(crate) fn new(kind: BinaryKind, flags: Flags, units: Vec<Arc<Unit>>) -> Self {
        Self { kind, flags, units }
    }

    pub fn kind(&self) -> BinaryKind {
        self.kind
    }

    /// The kernel SPIR-V of each module.
    pub fn modules(&self) -> impl Iterator<Item = &[u32]> {
        self.units.iter().map(|unit| unit.words.as_slice())
    }

    /// Gathers the modules. Arithmetic is relaxed only as far as every input allows.
    pub(crate) fn link(inputs: &[&Binary], options: &Options) -> Result<Binary, Error> {
        if inputs
            .iter()
            .any(|input| input.kind == BinaryKind::Executable)
        {
            return Err(Error::Binary("an executable cannot be linked again".into()));
        }
        let all = |permits: fn(&Flags) -> bool| {
            inputs.iter().all(|input| {
                permits(&input.flags) || (permits(&options.flags) && !input.flags.sealed)
            })
        };
        let any = |demands: fn(&Flags) -> bool| {
            demands(&options.flags) || inputs.iter().any(|input| demands(&input.flags))
        };
        let flags = Flags {
            math: tuff_spirv_lower::Options {
                mad: all(|flags| flags.math.mad),
                unsafe_math: all(|flags| flags.math.unsafe_math),
                finite_math: all(|flags| flags.math.finite_math),
                denormals_are_zero: all(|flags| flags.math.denormals_are_zero),
                exact_divide_sqrt: any(|flags| flags.math.exact_divide_sqrt),
                opt_disable: any(|flags| flags.math.opt_disable),
            },
            uniform_groups: any(|flags| flags.uniform_groups),
            sealed: any(|flags| flags.sealed),
        };
        let kind = if options.create_library() {
            BinaryKind::Library
        } else {
            BinaryKind::Executable
        };
        Ok(Binary::new(
            kind,
            flags,
            inputs
                .iter()
                .flat_map(|input| input.units.iter().cloned())
                .collect(),
        ))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = vec![
            self.kind as u32,
            flag_bits(self.flags),
            self.units.len() as u32,
        ];
        for unit in &self.units {
            words.push(unit.specialization.len() as u32);
            for &(id, value) in &unit.specialization {
                words.extend([id, value as u32, (value >> 32) as u32]);
            }
            words.push(unit.words.len() as u32);
            words.extend(&unit.words);
        }
        let body: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        [MAGIC, &VERSION.to_le_bytes()[..], &checksum(&body), &body].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Binary, Error> {
        let fail = |reason: &str| Error::Binary(reason.into());
        let mut reader = Reader(
            bytes
                .strip_prefix(MAGIC)
                .ok_or_else(|| fail("it was not made by Tuff"))?,
        );
        let version = reader.word()?;
        if version != VERSION {
            return Err(Error::Binary(format!(
                "its format, version {version}, needs a newer Tuff"
            )));
        }
        if reader.take(CHECKSUM_BYTES)? != checksum(reader.0) {
            return Err(fail("it is damaged: the checksum does not match"));
        }
        let kinds = [
            BinaryKind::Object,
            BinaryKind::Library,
            BinaryKind::Executable,
        ];
        let kind = *kinds
            .get(reader.word()? as usize)
            .ok_or_else(|| fail("unknown kind of binary"))?;
        let flags = flags_from_bits(reader.word()?).ok_or_else(|| fail("unknown option flags"))?;
        let units = (0..reader.word()?)
            .map(|_| reader.unit().map(Arc::new))
            .collect::<Result<_, _>>()?;
        if !reader.0.is_empty() {
            return Err(fail("bytes follow its last module"));
        }
        Ok(Binary::new(kind, flags, units))
    }
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut sum = [0; CHECKSUM_BYTES];
    sum.copy_from_slice(&blake3::hash(body).as_bytes()[..CHECKSUM_BYTES]);
    sum
}

/// In the order of their bits, lowest first.
fn flag_fields(flags: &mut Flags) -> [&mut bool; 8] {
    let Flags {
        math,
        uniform_groups,
        sealed,
    } = flags;
    [
        &mut math.mad,
        &mut math.unsafe_math,
        &mut math.finite_math,
        &mut math.exact_divide_sqrt,
        uniform_groups,
        sealed,
        &mut math.opt_disable,
        &mut math.denormals_are_zero,
    ]
}

fn flag_bits(mut flags: Flags) -> u32 {
    flag_fields(&mut flags)
        .iter()
        .enumerate()
        .map(|(bit, on)| u32::from(**on) << bit)
        .sum()
}

fn flags_from_bits(bits: u32) -> Option<Flags> {
    let mut flags = Flags::default();
    for (bit, on) in flag_fields(&mut flags).into_iter().enumerate() {
        *on = bits >> bit & 1 != 0;
    }
    (flag_bits(flags) == bits).then_some(flags)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Error> {
        self.0
            .split_off(..count)
            .ok_or_else(|| Error::Binary("it is cut short".into()))
    }

    fn word(&mut self) -> Result<u32, Error> {
        Ok(u32::from_le_bytes(self.take(4)?.as_chunks().0[0]))
    }

    fn unit(&mut self) -> Result<Unit, Error> {
        let specialization = (0..self.word()?)
            .map(|_| {
                let id = self.word()?;
                let low = u64::from(self.word()?);
                let high = u64::from(self.word()?);
                Ok((id, high << 32 | low))
            })
            .collect::<Result<_, Error>>()?;
        let length = (self.word()? as usize).saturating_mul(4);
        let words = self
            .take(length)?
            .as_chunks()
            .0
            .iter()
            .map(|word| u32::from_le_bytes(*word))
            .collect();
        Ok(Unit::new(words, specialization))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stage;

    fn object(options: &str) -> Binary {
        let flags = Options::parse(options, Stage::Compile).unwrap().flags;
        Binary::new(
            BinaryKind::Object,
            flags,
            vec![Arc::new(Unit::new(vec![1, 2, 3], vec![(7, 1 << 40)]))],
        )
    }

    fn link(inputs: &[&Binary], options: &str) -> Binary {
        Binary::link(inputs, &Options::parse(options, Stage::Link).unwrap()).unwrap()
    }

    #[test]
    fn bytes_read_back() {
        let binary = link(
            &[&object("-cl-mad-enable"), &object("-cl-fast-relaxed-math")],
            "-create-library",
        );
        assert_eq!(Binary::from_bytes(&binary.to_bytes()).unwrap(), binary);
    }

    #[test]
    fn any_damage_is_refused() {
        let bytes = object("").to_bytes();
        for at in 0..bytes.len() {
            assert!(Binary::from_bytes(&bytes[..at]).is_err());
            let mut damaged = bytes.clone();
            damaged[at] ^= 4;
            assert!(Binary::from_bytes(&damaged).is_err());
        }
    }

    #[test]
    fn linking_relaxes_only_what_every_input_allows() {
        let strict = object("");
        let fast = object("-cl-fast-relaxed-math");
        assert!(!link(&[&strict, &fast], "").flags.math.unsafe_math);
        assert!(
            link(&[&strict, &fast], "-cl-fast-relaxed-math")
                .flags
                .math
                .unsafe_math
        );
        let sealed = link(&[&strict], "-create-library");
        assert!(
            !link(&[&sealed], "-cl-fast-relaxed-math")
                .flags
                .math
                .unsafe_math
        );
        let open = link(&[&strict], "-create-library -enable-link-options");
        assert!(
            link(&[&open], "-cl-fast-relaxed-math")
                .flags
                .math
                .unsafe_math
        );
    }
}
