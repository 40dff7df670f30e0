//! Expressions that have no effects and whose value C defines.

use super::declarations::{MEMBERS, REGION, tiles_region};
use crate::generators::types::{LONG, Type, UINT};
use crate::random::Random;

/// What one function can name.
pub struct Scope {
    pub random: Random,
    /// `v0`, `v1` and so on.
    pub variables: Vec<Type>,
    /// The address space and name of each pointer to the bytes of a region.
    pub regions: Vec<(&'static str, &'static str)>,
    pub records: Vec<&'static str>,
}

impl Scope {
    pub fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }

    /// Below `limit`.
    pub fn index(&mut self, limit: usize) -> String {
        if self.one_in(2) {
            self.random.below(limit).to_string()
        } else {
            format!("{} % {limit}u", self.value(UINT, 0))
        }
    }

    fn lanes(&mut self, of: Type, count: usize, distinct: bool) -> String {
        let mut left: Vec<usize> = (0..of.lanes).collect();
        let mut lane = |_| {
            let at = self.random.below(left.len());
            format!(
                "{:x}",
                if distinct {
                    left.swap_remove(at)
                } else {
                    left[at]
                }
            )
        };
        (0..count).map(&mut lane).collect()
    }

    /// Something that can be assigned, and its type. A member is treated as a `long`.
    pub fn place(&mut self) -> (String, Type) {
        match self.random.below(8) {
            0 if !self.records.is_empty() => {
                let record = self.random.pick(&self.records);
                let member = self.random.pick(MEMBERS);
                let index = if member.contains('#') {
                    self.index(3)
                } else {
                    String::new()
                };
                (format!("{record}.{}", member.replace('#', &index)), LONG)
            }
            1 | 2 if !self.regions.is_empty() => {
                let (space, name) = self.random.pick(&self.regions);
                let ty = Type::any(&mut self.random);
                let ty = if tiles_region(ty) { ty } else { ty.scalar() };
                (
                    format!(
                        "(({space} any_{ty} *){name})[{}]",
                        self.index(REGION / ty.bytes / ty.lanes)
                    ),
                    ty,
                )
            }
            _ => {
                let number = self.random.below(self.variables.len());
                let ty = self.variables[number];
                let lanes = self.random.pick(&[1, 1, 2, 3, 4, 8, 16, 16]);
                if lanes >= ty.lanes {
                    (format!("v{number}"), ty)
                } else {
                    (
                        format!("v{number}.s{}", self.lanes(ty, lanes, true)),
                        Type { lanes, ..ty },
                    )
                }
            }
        }
    }

    /// Makes a value of type `to` from any other.
    fn adapt(&mut self, text: String, from: Type, to: Type) -> String {
        let text = match (from.lanes, to.lanes) {
            (1, 1) => return format!("({to}){text}"),
            (1, _) => return format!("(({to})(({}){text}))", to.scalar()),
            (a, b) if a == b => text,
            (_, lanes) => format!("({text}).s{}", self.lanes(from, lanes, false)),
        };
        format!(
            "convert_{to}{}({text})",
            if self.one_in(3) { "_sat" } else { "" }
        )
    }

    pub fn condition(&mut self, depth: usize) -> String {
        let ty = Type::any(&mut self.random);
        let ty = if self.one_in(3) { ty } else { ty.scalar() };
        match self.random.below(6) {
            0 if depth > 0 => {
                let operator = self.random.pick(&["&&", "||", "&& !"]);
                format!(
                    "({} {operator} {})",
                    self.condition(depth - 1),
                    self.condition(depth - 1)
                )
            }
            1 | 2 => format!(
                "({} & {})",
                self.value(UINT, depth),
                1 << self.random.below(8)
            ),
            _ => {
                let wrap = if ty.lanes == 1 {
                    ""
                } else {
                    self.random.pick(&["any", "all"])
                };
                let operator = self.random.pick(&["<", "<=", ">", ">=", "!=", "=="]);
                format!(
                    "{wrap}({} {operator} {})",
                    self.value(ty, depth),
                    self.value(ty, 0)
                )
            }
        }
    }

    /// An expression of exactly this type, which binds as tightly as a cast.
    pub fn value(&mut self, ty: Type, depth: usize) -> String {
        if depth == 0 {
            if self.one_in(6) {
                return format!(
                    "(({ty})(({}){:#x}ul))",
                    ty.scalar(),
                    self.random.interesting()
                );
            }
            let (place, from) = self.place();
            return self.adapt(place, from, ty);
        }
        let first = self.value(ty, depth - 1);
        let unsigned = ty.unsigned();
        let second_depth = self.random.below(depth);
        let second = self.value(ty, second_depth);
        let text = match self.random.below(14) {
            0..=3 => {
                let operator = self.random.pick(&["+", "-", "*"]);
                match ty.lanes {
                    1 if ty.bytes < 4 && operator != "*" => format!("{first} {operator} {second}"),
                    1 => format!(
                        "({0}){first} {operator} ({0}){second}",
                        Type {
                            bytes: ty.bytes.max(4),
                            ..unsigned
                        }
                    ),
                    _ => format!(
                        "as_{ty}(as_{unsigned}({first}) {operator} as_{unsigned}({second}))"
                    ),
                }
            }
            4..=6 => format!(
                "{first} {} {second}",
                self.random.pick(&["&", "|", "^", "^ ~", "<<", ">>"])
            ),
            7 => format!(
                "{first} {} (({second} & ({ty})63) + ({ty})1)",
                self.random.pick(&["/", "%"])
            ),
            8 => format!("{} ? {first} : {second}", self.condition(depth - 1)),
            9 if ty.lanes > 1 => format!("{first} < {second} ? {} : {second}", self.value(ty, 0)),
            9 => format!(
                "{first} {} {second}",
                self.random.pick(&["<", ">=", "&&", "||"])
            ),
            10 | 11 => {
                let names = [
                    "min", "max", "rotate", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi",
                ];
                format!("{}({first}, {second})", self.random.pick(&names))
            }
            12 => match self.random.below(3) {
                0 => format!(
                    "{}({first}) ^ {second}",
                    self.random.pick(&["clz", "popcount"])
                ),
                1 => format!("bitselect({first}, {second}, {})", self.value(ty, 0)),
                _ => {
                    let width = if ty.lanes == 1 {
                        String::new()
                    } else {
                        ty.lanes.to_string()
                    };
                    format!(
                        "convert_{ty}_sat(convert_float{width}({first} % ({ty})127) * 2.5f) ^ {second}"
                    )
                }
            },
            _ => format!("{} ^ {first}", self.reshaped(ty, depth - 1)),
        };
        format!("(({ty})({text}))")
    }

    /// The bits of another type, or a vector made of smaller ones.
    fn reshaped(&mut self, ty: Type, depth: usize) -> String {
        let other = Type::any_scalar(&mut self.random);
        let lanes = ty.bytes * ty.lanes / other.bytes;
        if ty.lanes != 3 && (1..=16).contains(&lanes) && self.one_in(2) {
            return format!("as_{ty}({})", self.value(Type { lanes, ..other }, depth));
        }
        if ty.lanes == 1 {
            let from = Type::any(&mut self.random);
            let value = self.value(from, depth);
            return self.adapt(value, from, ty);
        }
        let [low, high] = [ty.lanes / 2, ty.lanes - ty.lanes / 2]
            .map(|lanes| self.value(Type { lanes, ..ty }, 0));
        format!("({ty})({low}, {high})")
    }
}
