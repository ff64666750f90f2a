//! A dump reads the same after any mixture of the things that happen to text.

use dagscope_corpus::corpus;
use fastrand::Rng;

use crate::{log, open, open_bytes, oracle};

type Mangle = fn(&str, &mut Rng) -> String;

/// Text goes through these in order, and takes at most one from each.
const JOURNEY: [&[(&str, Mangle)]; 8] = [
    &[
        ("colours", colours),
        ("no indentation", unindent),
        ("tabs", |text, _| text.replace("  ", "\t")),
    ],
    &[("quoting", quote), ("timestamps", timestamps)],
    &[("word wrap", word_wrap), ("reflow", reflow), ("eaten =", eat_equals)],
    &[("quoting", quote), ("timestamps", timestamps), ("container", container), ("diff", diff)],
    &[("quoting", quote), ("double spacing", |text, _| text.replace('\n', "\n\n"))],
    &[("prose", prose)],
    &[
        ("HTML", html),
        ("no-break spaces", |text, _| text.replace(' ', "\u{a0}")),
        ("MIME", quoted_printable),
    ],
    &[("CRLF", |text, _| text.replace('\n', "\r\n")), ("BOM", |text, _| format!("\u{feff}{text}"))],
];

fn each_line(text: &str, mut change: impl FnMut(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn colours(text: &str, _: &mut Rng) -> String {
    each_line(text, |line| format!("\x1b[1;31m{}\x1b[0m", line.replacen(" = ", "\x1b[m = ", 1)))
}

fn unindent(text: &str, _: &mut Rng) -> String {
    each_line(text, |line| line.trim_start().to_owned())
}

fn quote(text: &str, random: &mut Rng) -> String {
    let marks = [">", "> ", "> > ", ">>> "][random.usize(..4)];
    each_line(text, |line| format!("{marks}{line}"))
}

fn timestamps(text: &str, random: &mut Rng) -> String {
    each_line(text, |line| format!("2025-03-04T09:15:27.{:07}Z {line}", random.u32(..9_999_999)))
}

fn container(text: &str, random: &mut Rng) -> String {
    let prefix = ["llc-1  | ", "#12 3.456 ", "[  12.500] ", "[09:15:27] "][random.usize(..4)];
    each_line(text, |line| format!("{prefix}{line}"))
}

fn diff(text: &str, random: &mut Rng) -> String {
    let marker = if random.bool() { '+' } else { '-' };
    each_line(text, |line| format!("{marker}{line}"))
}

fn word_wrap(text: &str, random: &mut Rng) -> String {
    let width = random.usize(50..100);
    each_line(text, |line| {
        let (mut wrapped, mut column) = (String::new(), 0);
        for word in line.split_inclusive(' ') {
            if column > 0 && column + word.len() > width {
                wrapped.truncate(wrapped.trim_end().len());
                wrapped.push('\n');
                column = 0;
            }
            wrapped.push_str(word);
            column += word.len();
        }
        wrapped
    })
}

fn reflow(text: &str, random: &mut Rng) -> String {
    word_wrap(&text.split_whitespace().collect::<Vec<_>>().join(" "), random)
}

fn eat_equals(text: &str, random: &mut Rng) -> String {
    reflow(text, random).replace(" =\n", if random.bool() { "\n" } else { " " })
}

fn prose(text: &str, _: &mut Rng) -> String {
    format!("I think t5 is wrong, see:\n```llvm\n{text}```\nWhy does t7, the add, fail?\n")
}

fn html(text: &str, _: &mut Rng) -> String {
    let escape =
        |line: &str| html_escape::encode_quoted_attribute(line).replace("  ", "&nbsp; ") + "<br>";
    format!("<div dir=\"ltr\">{}</div>", each_line(text, escape))
}

fn quoted_printable(text: &str, _: &mut Rng) -> String {
    each_line(&text.replace('=', "=3D"), |line| {
        let parts = line.as_bytes().chunks(75).map(String::from_utf8_lossy);
        parts.collect::<Vec<_>>().join("=\n")
    })
}

/// Real dumps, with memory operands, debug locations, symbols and marks of divergence.
fn dumps() -> Vec<String> {
    let logs = [
        "llvm22-aarch64-strings.g",
        "llvm22-amdgcn-fma",
        "llvm11-xcore-wide",
        "llvm22-x86_64-wide",
    ];
    let text = logs.map(log).concat();
    let dumps = text.split("\n\n").filter_map(|paragraph| {
        let header = paragraph.find(" selection DAG: ")?;
        let start = paragraph[..header].rfind('\n').map_or(0, |end| end + 1);
        Some(format!("{}\n", &paragraph[start..]))
    });
    dumps.collect()
}

/// How the text reads differently from the clean dump, if it does.
fn difference(bytes: &[u8], clean: &str) -> Option<String> {
    let trace = match open_bytes(bytes) {
        Ok(trace) => trace,
        Err(error) => return Some(error.to_string()),
    };
    let lines = |text: &str| -> Vec<String> {
        let dumps = oracle::dumps_in(text).into_iter();
        dumps.flat_map(|(header, nodes)| [header].into_iter().chain(nodes)).collect()
    };
    let (found, expected) = (lines(&oracle::print(&trace)), lines(clean));
    let is_same = found == expected && trace.recordings.len() == 1 && !trace.recordings[0].partial;
    let first = found.iter().zip(&expected).find(|(one, other)| one != other);
    (!is_same).then(|| format!("{} DAGs, first difference {first:?}", trace.recordings.len()))
}

#[test]
fn any_mixture_reads_as_the_clean_dump() {
    let dumps = dumps();
    let mut failures = Vec::new();
    for seed in 0..700 {
        let mut random = Rng::with_seed(seed);
        let clean = &dumps[random.usize(..dumps.len())];
        let (mut text, mut how) = (clean.clone(), format!("seed {seed}"));
        for choices in JOURNEY {
            if let Some((name, mangle)) = choices.get(random.usize(..2 * choices.len())) {
                text = mangle(&text, &mut random);
                how = format!("{how}, {name}");
            }
        }
        failures.extend(difference(text.as_bytes(), clean).map(|what| format!("{how}: {what}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn lines_broken_at_a_terminal_s_margin_are_joined() {
    let mut random = Rng::with_seed(1);
    for clean in dumps().iter().step_by(5) {
        let width = [60, 80, 100][random.usize(..3)];
        let broken = each_line(clean, |line| {
            line.as_bytes()
                .chunks(width)
                .map(String::from_utf8_lossy)
                .collect::<Vec<_>>()
                .join("\n")
        });
        let text = if random.bool() { quote(&broken, &mut random) } else { broken };
        assert_eq!(difference(text.as_bytes(), clean), None, "{text}");
    }
}

#[test]
fn quoted_printable_is_known_by_its_broken_lines_when_every_equals_sign_is_gone() {
    for clean in dumps().iter().step_by(5) {
        let text = quoted_printable(&clean.replace(" = ", " "), &mut Rng::with_seed(0));
        assert_eq!(difference(text.as_bytes(), clean), None, "{text}");
    }
}

#[test]
fn utf_16_reads_in_both_byte_orders() {
    let clean = &dumps()[0];
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect();
        assert_eq!(difference(&bytes, clean), None);
    }
}

#[test]
fn every_kind_of_paste_survives_quoting_and_reflow() {
    let samples = [
        "combiner-trace",
        "clang-addresses-debug-locs",
        "old-multiple-use",
        "legalizer-one-node",
        "truncated",
    ];
    let outline = |text: &str| {
        let trace = open(text);
        let dags = trace.recordings.iter().map(|recording| recording.last_dag().to_text());
        (dags.collect::<Vec<_>>(), crate::verdicts(&trace))
    };
    let mut random = Rng::with_seed(2);
    for name in samples {
        let clean = std::fs::read_to_string(corpus(&format!("reports/pasted/{name}.txt"))).unwrap();
        for mangle in [word_wrap, reflow, html, timestamps, diff] {
            let text = quote(&mangle(&clean, &mut random), &mut random);
            assert_eq!(outline(&text), outline(&clean), "{text}");
        }
    }
}
