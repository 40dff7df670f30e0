//! Statements, functions and kernels that always end, and in which no work-items race.

use super::declarations::{MEMBERS, REGION};
use super::expression::Scope;
use crate::case::OPTIONAL;
use crate::generators::types::{Kind, Type, UINT, ULONG};
use crate::random::Random;

pub const GROUP: usize = 8;
pub const ITEMS: usize = 2 * GROUP;
pub const INPUTS: usize = 32;
/// The 64-bit words of a work-item's two regions, in each address space.
pub const SCRATCH_WORDS: usize = 2 * REGION / 8;

const DEEPEST: usize = 3;

struct Function {
    scope: Scope,
    text: String,
    /// The labels that a `goto` may name, and which of them are still to be placed.
    labels: Vec<String>,
    unplaced: Vec<String>,
    /// A function to call, and the type that it takes and gives.
    callee: Option<(String, Type)>,
    /// The result, if `return` is allowed.
    result: Option<Type>,
    /// Whether the function has barriers; see [`super::prelude`].
    has_barriers: bool,
    /// Statements still to be written.
    budget: usize,
}

impl Function {
    /// Declares variables, each initialised from `source` with `#` for a number.
    fn new(seed: u64, count: usize, source: &str) -> Self {
        let mut random = Random::new(seed);
        let variables: Vec<Type> = (0..count).map(|_| Type::any(&mut random)).collect();
        let mut text = String::from("uint fuel = 12, i0 = 0, i1 = 0, i2 = 0;\n");
        for (number, ty) in variables.iter().enumerate() {
            let lane = |lane: usize| {
                format!(
                    "({})({})",
                    ty.scalar(),
                    source.replace('#', &(7 * number + lane).to_string())
                )
            };
            text += &format!(
                "{ty} v{number} = ({ty})({});\n",
                (0..ty.lanes).map(lane).collect::<Vec<_>>().join(", ")
            );
        }
        let scope = Scope {
            random,
            variables,
            regions: Vec::new(),
            records: Vec::new(),
        };
        Self {
            scope,
            text,
            labels: Vec::new(),
            unplaced: Vec::new(),
            callee: None,
            result: None,
            has_barriers: false,
            budget: 0,
        }
    }

    fn line(&mut self, line: String) {
        self.text += &line;
        self.text.push('\n');
    }

    /// Statements that jump only among themselves.
    fn phase(&mut self, name: usize, budget: usize) {
        self.labels = (0..self.scope.random.below(3))
            .map(|number| format!("label{name}_{number}"))
            .collect();
        self.unplaced = self.labels.clone();
        self.budget = budget;
        if self.has_barriers {
            let cases = self
                .labels
                .iter()
                .zip(1..)
                .map(|(label, number)| format!("case {number}: goto {label};"));
            self.line(format!(
                "DISPATCH(phase{name}, {})",
                cases.collect::<String>()
            ));
        }
        while self.budget > 0 {
            self.statement(0, false);
        }
        for label in std::mem::take(&mut self.unplaced) {
            self.line(format!("{label}:;"));
        }
    }

    fn block(&mut self, opening: String, depth: usize, in_loop: bool) {
        self.line(opening);
        for _ in 0..=self.scope.random.below(3) {
            self.statement(depth + 1, in_loop);
        }
    }

    fn statement(&mut self, depth: usize, in_loop: bool) {
        if (depth == 0 || !self.has_barriers)
            && self.scope.one_in(3)
            && let Some(label) = self.unplaced.pop()
        {
            self.line(format!("{label}:;"));
        }
        self.budget = self.budget.saturating_sub(1);
        let nests = depth < DEEPEST && self.budget > 0;
        let test = self.scope.condition(1);
        let last = match self.scope.random.below(16) {
            0 | 1 if nests => {
                self.block(format!("if ({test}) {{"), depth, in_loop);
                if self.scope.one_in(2) {
                    self.block("} else {".into(), depth, in_loop);
                }
                "}".into()
            }
            2 if nests => {
                let limit = self.scope.index(5);
                self.block(
                    format!("for (i{depth} = 0; i{depth} < {limit}; i{depth}++) {{"),
                    depth,
                    true,
                );
                "}".into()
            }
            3 if nests => {
                self.block(format!("i{depth} = 0; do {{"), depth, true);
                format!("}} while (++i{depth} < 3 && {test});")
            }
            4 if nests => {
                let selector = self.scope.value(UINT, 1);
                self.line(format!("switch ({selector} % 5) {{"));
                for case in ["case 3:", "default:", "case 0: case 1:"] {
                    let before = if self.scope.one_in(3) { "" } else { "break; " };
                    self.block(format!("{before}{case}"), depth, in_loop);
                }
                "}".into()
            }
            5 | 6 if !self.labels.is_empty() => {
                let at = self.scope.random.below(self.labels.len());
                let label = &self.labels[at];
                let jump = match self.has_barriers {
                    true => format!("JUMP({label}, phase{}, {})", &label[5..6], at + 1),
                    false => format!("goto {label}"),
                };
                format!("if (fuel && {test}) {{ fuel--; {jump}; }}")
            }
            7 if in_loop => format!(
                "if ({test}) {};",
                self.scope.random.pick(&["break", "continue"])
            ),
            8 | 9 => self.special(test) + OPTIONAL,
            _ => self.assignment() + OPTIONAL,
        };
        self.line(last);
    }

    fn assignment(&mut self) -> String {
        let (place, ty) = self.scope.place();
        // A member's real type may be signed.
        let wraps = !ty.is_signed() || (ty.bytes < 4 && ty.lanes == 1);
        let operators = &["=", "=", "^=", "|=", ">>=", "+=", "-="][..if wraps { 7 } else { 5 }];
        format!(
            "{place} {} {};",
            self.scope.random.pick(operators),
            self.scope.value(ty, 2)
        )
    }

    /// What only a kernel, or only a called function, can do.
    fn special(&mut self, test: String) -> String {
        let scope = &mut self.scope;
        if let Some(ty) = self.result {
            return format!("if ({test}) return {};", scope.value(ty, 1));
        }
        let (space, name) = scope.random.pick(&scope.regions);
        match (scope.random.below(5), &self.callee) {
            (0 | 1, Some((callee, ty))) => {
                let number = scope.random.below(scope.variables.len());
                let to = scope.variables[number];
                let argument = scope.value(*ty, 1);
                let lane = if ty.lanes > 1 { ".s1" } else { "" };
                format!(
                    "v{number} ^= ({to})(({}){callee}({argument}, r, own, &s){lane});",
                    to.scalar()
                )
            }
            (2, _) => format!("{name} = {test} ? {name}_first : {name}_first + {REGION};"),
            (3, _) => format!("{{ record kept = {test} ? r : s; s = r; r = kept; }}"),
            _ => {
                let ty = Type {
                    lanes: scope.random.pick(&[2, 3, 4]),
                    bytes: 1,
                    kind: Kind::Unsigned,
                };
                let value = scope.value(ty, 1);
                let lanes = ty.lanes;
                let [from, to] = [(); 2]
                    .map(|()| format!("({space} uchar *){name} + {}", scope.index(REGION - 4)));
                format!("vstore{lanes}(vload{lanes}(0, {from}) ^ {value}, 0, {to});")
            }
        }
    }

    /// Mixes every variable into `hash`.
    fn digest(&mut self) {
        for (number, ty) in self.scope.variables.clone().into_iter().enumerate() {
            let lane = |lane| {
                if ty.lanes == 1 {
                    format!("v{number}")
                } else {
                    format!("v{number}.s{lane:x}")
                }
            };
            self.line(
                (0..ty.lanes)
                    .map(|at| format!("MIX(hash, {});", lane(at)))
                    .collect(),
            );
        }
    }
}

fn callee(seed: u64, ty: Type) -> String {
    let mut function = Function::new(
        !seed,
        2,
        if ty.lanes == 1 {
            "(ulong)x + #"
        } else {
            "(ulong)x.s1 + #"
        },
    );
    function.scope.records = vec!["copy", "(*shared)"];
    function.scope.regions = vec![("private", "own")];
    function.result = Some(ty);
    function.phase(0, 4);
    let result = function.scope.value(ty, 2);
    let inlining = if seed % 4 == 1 {
        "__attribute__((noinline)) "
    } else {
        "APART "
    };
    format!(
        "{inlining}{ty} f{seed}({ty} x, record copy, uchar *own, record *shared) {{\n{}return {result};\n}}\n",
        function.text
    )
}

pub fn kernel(seed: u64) -> String {
    let mut kernel = Function::new(seed, 5, &format!("in[(id + #) % {INPUTS}]"));
    let ty = Type::any(&mut kernel.scope.random);
    kernel.callee = Some((format!("f{seed}"), ty));
    kernel.has_barriers = kernel.scope.one_in(3);
    kernel.scope.records = vec!["r", "s"];
    kernel.scope.regions = vec![("private", "own"), ("local", "near"), ("global", "far")];
    kernel.line(format!(
        "ulong own_words[{SCRATCH_WORDS}] __attribute__((aligned({REGION})));
global ulong *far_words = out + id * {SCRATCH_WORDS};
for (int i = 0; i < {SCRATCH_WORDS}; i++) far_words[i] = ~(near_words[lane][i] = 3 * (own_words[i] = in[(id + i) % {INPUTS}]));
uchar *own_first = (uchar *)own_words, *own = own_first;
local uchar *near_first = (local uchar *)near_words[lane], *near = near_first;
global uchar *far_first = (global uchar *)far_words, *far = far_first;
record r = {{in[id], in[1], (short2)(id), {{1, 2}}, .both.whole = in[2]}}, s = {{.tight = {{id, 5, in[3]}}}};"
    ));
    for phase in 0..=kernel.scope.random.below(2) {
        let exchanges = kernel.has_barriers;
        let repeats = kernel.scope.one_in(2);
        kernel.line(
            if exchanges && repeats {
                "for (int round = 0; round < 1 + in[0] % 2; round++) {"
            } else {
                "{"
            }
            .into(),
        );
        kernel.phase(phase, 8);
        if exchanges {
            let ty = Type::any_scalar(&mut kernel.scope.random);
            let turn = 1 + kernel.scope.random.below(GROUP - 1);
            let at = kernel.scope.random.below(REGION / ty.bytes);
            let value = kernel.scope.value(ULONG, 1);
            kernel.line(format!(
                "MIX(hash, {value}); barrier(CLK_LOCAL_MEM_FENCE);
MIX(hash, ((local any_{ty} *)near_words[(lane + {turn}) % {GROUP}])[{at}]); barrier(CLK_LOCAL_MEM_FENCE);"
            ));
        }
        kernel.line("}".into());
    }
    kernel.digest();
    let members = MEMBERS.iter().map(|member| member.replace('#', "id % 3"));
    kernel.line(
        members
            .map(|member| format!("MIX(hash, r.{member} ^ s.{member});"))
            .collect(),
    );
    format!(
        "{}{}void body{seed}(global ulong *out, global const ulong *in, local ulong (*near_words)[{SCRATCH_WORDS}], uint id) {{
uint lane = id % {GROUP};
ulong hash = 0;
{}for (int i = 0; i < {SCRATCH_WORDS}; i++) MIX(hash, own_words[i] ^ near_words[lane][i]);
out[{} + id] = hash;
}}
kernel void k{seed}(global ulong *out, global const ulong *in) {{
local ulong words[{GROUP}][{SCRATCH_WORDS}] __attribute__((aligned({REGION})));
body{seed}(out, in, words, get_global_id(0));
}}
",
        callee(seed, ty),
        if kernel.has_barriers { "" } else { "APART " },
        kernel.text,
        ITEMS * SCRATCH_WORDS
    )
}
