//! Numbers in words, for the terminal and the window.

use dagscope_trace::Severity;

/// A number with its thousands apart, such as `12,345`.
pub fn grouped(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `1 step` or `12,345 steps`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Such as `1 error and 2 warnings`; empty if there is none.
pub fn tally(severities: impl Iterator<Item = Severity> + Clone) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        let count = severities.clone().filter(|other| *other == severity).count();
        (count > 0).then(|| counted(count, severity.name()))
    });
    counts.into_iter().flatten().collect::<Vec<_>>().join(" and ")
}
