//! Loops whose number of rounds the compiler cannot know, with counters that end at the edge of their type.

use crate::random::Random;

/// Each with its least and its greatest value.
const TYPES: [(&str, &str, &str); 6] = [
    ("int", "INT_MIN", "INT_MAX"),
    ("int", "-20", "20"),
    ("uint", "0u", "UINT_MAX"),
    ("long", "LONG_MIN", "LONG_MAX"),
    ("ulong", "0ul", "ULONG_MAX"),
    ("uchar", "0", "255"),
];

/// A loop round `body`, which adds its counter to `hash`. The kernel's `in[0]` must be 0.
pub fn around(random: &mut Random, body: &str) -> String {
    let (ty, least, greatest) = random.pick(&TYPES);
    let step = random.pick(&["1", "1", "2", "7", "(int)(in[0] + 3)"]);
    let rounds = random.pick(&[
        "(int)(in[2 + id] % 20)",
        "(int)(hash % 3)",
        "(int)(in[3] % 12)",
        "16",
    ]);
    // The step after the last round does not overflow.
    let (end, toward, away, tests) = match random.one_in(3) {
        true => (
            format!("{least} + {step}"),
            '-',
            '+',
            ["i > end", "i >= end", "end < i", "!(i <= end)"],
        ),
        false => (
            format!("{greatest} - {step}"),
            '+',
            '-',
            ["i < end", "i <= end", "end > i", "!(i >= end)"],
        ),
    };
    let pragma = random.pick(&[
        "",
        "",
        "#pragma unroll 2\n",
        "#pragma unroll 3\n",
        "#pragma unroll 8\n",
    ]);
    let test = if random.one_in(4) {
        "i != end"
    } else {
        random.pick(&tests)
    };
    let test = format!(
        "{test}{}",
        random.pick(&["", "", "", " && (hash & 15) != 7"])
    );
    let body = format!("{{\nhash = hash * 31 + i;\n{body}}}");
    let (first, statement) = match random.one_in(3) {
        true => (1, format!("do {body} while (i {toward}= {step}, {test});")),
        false => (0, format!("for (; {test}; i {toward}= {step}) {body}")),
    };
    format!(
        "{{ {ty} end = {end} {away} ({ty})in[0], i = end {away} ({rounds} + {first}) * {step};\n{pragma}{statement}\nhash += i; }}\n"
    )
}
