//! Random functions as text: any graph, overlapping accesses to private and global memory, and
//! integer arithmetic of every width. Nothing in them is undefined, and a counter ends every run.

use std::fmt::Write;

pub struct Generator {
    random: fastrand::Rng,
    text: String,
    values: u32,
}

const VARIABLE_BYTES: u64 = 32;

impl Generator {
    pub fn function(seed: u64) -> String {
        let mut g = Self {
            random: fastrand::Rng::with_seed(seed),
            text: String::new(),
            values: 0,
        };
        g.line("function f0 random\nslot s0 32 16\nslot s1 32 16\nslot s2 8 8\nb0 (x:i64)".into());
        g.line("store.private.4 s2 0:i32".into());
        for (slot, offset) in ["s0", "s1"]
            .into_iter()
            .flat_map(|slot| [0, 8, 16, 24].map(|offset| (slot, offset)))
        {
            let address = g.define(64, format!("ptradd {slot} {offset}:i64"));
            let factor = g.below(3) * g.below(1 << 40);
            let value = g.define(64, format!("imul x {factor}:i64"));
            g.line(format!("store.private.8 {address} {value}"));
        }
        g.line("jump b1".into());
        let count = 2 + g.below(12);
        for block in 1..=count {
            g.block(block, count);
        }
        g.line(format!("b{}", count + 1));
        for offset in (0..VARIABLE_BYTES).step_by(4) {
            let from = g.define(64, format!("ptradd s0 {offset}:i64"));
            let value = g.define(32, format!("load.private.4 {from}"));
            let to = g.define(64, format!("ptradd buffer.0:i64 {}:i64", 64 + offset));
            g.line(format!("store.global.4 {to} {value}"));
        }
        g.text + "return\n"
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.random.u64(..limit)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn define(&mut self, bits: u64, expression: String) -> String {
        self.values += 1;
        let name = format!("v{}", self.values);
        let ty = if bits == 1 {
            "bool".into()
        } else {
            format!("i{bits}")
        };
        self.line(format!("{name}:{ty} = {expression}"));
        name
    }

    fn block(&mut self, block: u64, count: u64) {
        self.line(format!("b{block}"));
        for _ in 0..self.below(4) {
            self.statement();
        }
        if self.below(5) == 0 {
            let head = 100 + block;
            let body = 200 + block;
            let after = 300 + block;
            let rounds = self.below(4);
            self.line(format!("jump b{head} (0:i32)\nb{head} (i{block}:i32)"));
            let more = self.define(1, format!("slt i{block} {rounds}:i32"));
            self.line(format!("branch {more} b{body} b{after}\nb{body}"));
            self.statement();
            let next = self.define(32, format!("iadd i{block} 1:i32"));
            let stop = self.condition(1);
            self.line(format!(
                "branch {stop} b{after} b{head} ({next})\nb{after}\nstore.private.4 s0 i{block}"
            ));
        }
        let mut forward = || block + 1 + self.below(3).min(count - block);
        let targets = [forward(), forward(), forward()];
        match self.below(8) {
            0 => self.line(format!("jump b{}", targets[0])),
            1 => {
                let value = self.expression(32, 1);
                let [a, b, c] = targets;
                let selector = self.define(32, format!("and {value} 3:i32"));
                self.line(format!("switch {selector} b{a} =1 b{b} =0 =2 b{c}"));
            }
            2..=4 => {
                let spent = self.define(32, "load.private.4 s2".into());
                let next = self.define(32, format!("iadd {spent} 1:i32"));
                let allowed = self.define(1, format!("ult {spent} 24:i32"));
                let wanted = self.condition(1);
                let both = self.define(1, format!("and {allowed} {wanted}"));
                let back = 1 + self.below(block);
                self.line(format!(
                    "store.private.4 s2 {next}\nbranch {both} b{back} b{}",
                    targets[0]
                ));
            }
            _ => {
                let condition = self.condition(2);
                self.line(format!(
                    "branch {condition} b{} b{}",
                    targets[0], targets[1]
                ));
            }
        }
    }

    fn statement(&mut self) {
        let bits = self.pick(&[8, 16, 32, 32, 64]);
        let value = self.expression(bits, 3);
        let (access, address) = self.place(bits);
        self.line(format!("store.{access} {address} {value}"));
    }

    /// `s0` is accessed only at constant offsets, and `s1` also at computed ones.
    fn place(&mut self, bits: u64) -> (String, String) {
        let (space, base) = self.pick(&[
            ("private", "s0"),
            ("private", "s0"),
            ("private", "s1"),
            ("global", "buffer.0:i64"),
        ]);
        let align = if base == "s0" && self.below(8) == 0 {
            1
        } else {
            bits / 8
        };
        let mut offset = format!(
            "{}:i64",
            self.below((VARIABLE_BYTES - bits / 8) / align + 1) * align
        );
        if base != "s0" && self.below(6) == 0 {
            let index = self.expression(64, 1);
            offset = self.define(64, format!("and {index} {}:i64", VARIABLE_BYTES - align));
        }
        (
            format!("{space}.{align}"),
            self.define(64, format!("ptradd {base} {offset}")),
        )
    }

    fn condition(&mut self, depth: u32) -> String {
        let bits = self.pick(&[8, 32, 64]);
        let op = self.pick(&["eq", "ne", "ult", "ule", "slt", "sle"]);
        let a = self.expression(bits, depth);
        let b = self.expression(bits, depth);
        let test = self.define(1, format!("{op} {a} {b}"));
        if self.below(4) == 0 {
            self.define(1, format!("xor {test} 1:bool"))
        } else {
            test
        }
    }

    fn expression(&mut self, bits: u64, depth: u32) -> String {
        let expression = match self.below(if depth == 0 { 3 } else { 12 }) {
            0 => {
                return format!(
                    "{}:i{bits}",
                    self.pick(&[
                        0,
                        1,
                        -1,
                        2,
                        4,
                        7,
                        127,
                        -128,
                        255,
                        1i64 << 31,
                        1 << 32,
                        i64::MIN
                    ])
                );
            }
            1 | 2 => {
                let (access, address) = self.place(bits);
                format!("load.{access} {address}")
            }
            3..=5 => {
                let op = self.pick(&[
                    "iadd", "iadd", "isub", "imul", "and", "or", "xor", "smin", "smax", "umin",
                    "umax",
                ]);
                format!(
                    "{op} {} {}",
                    self.expression(bits, depth - 1),
                    self.expression(bits, depth - 1)
                )
            }
            6 => {
                let op = self.pick(&["shl", "lshr", "ashr"]);
                let count = self.pick(&[1, 3, bits / 2, bits - 1]);
                format!("{op} {} {count}:i{bits}", self.expression(bits, depth - 1))
            }
            7 => {
                let op = self.pick(&["udiv", "urem", "sdiv", "srem"]);
                let by = self.pick(&[1, 3, 8, -2]);
                format!("{op} {} {by}:i{bits}", self.expression(bits, depth - 1))
            }
            8 => format!(
                "select {} {} {}",
                self.condition(0),
                self.expression(bits, 0),
                self.expression(bits, depth - 1)
            ),
            9 => format!(
                "{} {}",
                self.pick(&["zext", "sext"]),
                self.condition(depth - 1)
            ),
            _ => match self.pick(&[8, 16, 32, 64]) {
                from if from == bits => return self.expression(bits, depth - 1),
                from if from > bits => format!("trunc {}", self.expression(from, depth - 1)),
                from => format!(
                    "{} {}",
                    self.pick(&["zext", "sext"]),
                    self.expression(from, depth - 1)
                ),
            },
        };
        self.define(bits, expression)
    }
}
