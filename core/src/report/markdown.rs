//! Markdown in which a user's text stays text.

use std::fmt::Write;

/// What Markdown or GitHub would act on in the middle of a line.
const SPECIAL: &[char] = &['\\', '`', '*', '_', '[', ']', '<', '>', '&', '|', '~', '#', '!', '$'];

#[derive(Debug, Default)]
pub(super) struct Document(String);

impl Document {
    pub fn into_text(self) -> String {
        format!("{}\n", self.0.trim_end())
    }

    /// The brackets of `tags` stay as they are, as the line is copied into an issue's title.
    pub fn title(&mut self, tags: &str, text: &str) {
        let is_plain = tags.chars().all(|c| c.is_ascii_alphanumeric() || "[]- ".contains(c));
        let _ = writeln!(
            self.0,
            "# {}{}\n",
            if is_plain { tags.to_owned() } else { escaped(&tags.replace(char::is_control, " ")) },
            prose(text)
        );
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        let _ = writeln!(self.0, "{} {}\n", "#".repeat(level), prose(text));
    }

    pub fn paragraph(&mut self, text: &str) {
        let _ = writeln!(self.0, "{}\n", prose(text));
    }

    pub fn list(&mut self, items: impl Iterator<Item = String>) {
        let lines: Vec<String> = items.map(|item| format!("- {}\n", prose(&item))).collect();
        if !lines.is_empty() {
            let _ = writeln!(self.0, "{}", lines.concat());
        }
    }

    pub fn image(&mut self, description: &str, file: &str) {
        let encoded = file.bytes().map(|byte| match byte {
            b'-' | b'.' | b'_' => char::from(byte).to_string(),
            _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
            _ => format!("%{byte:02X}"),
        });
        let _ = writeln!(self.0, "![{}]({})\n", prose(description), encoded.collect::<String>());
    }

    /// At most `limit` lines, in a fence that nothing in them can close.
    pub fn code(&mut self, language: &str, text: &str, limit: usize) {
        let lines: Vec<&str> = text.trim_end().lines().take(limit).collect();
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(3.max(longest_run + 1));
        let _ = writeln!(self.0, "{fence}{language}\n{}\n{fence}\n", lines.join("\n"));
        let left_out = text.trim_end().lines().count() - lines.len();
        if left_out > 0 {
            self.paragraph(&format!("Lines left out: {left_out}."));
        }
    }

    /// Code that the reader unfolds.
    pub fn folded(&mut self, title: &str, language: &str, text: &str, limit: usize) {
        if !text.trim().is_empty() {
            let title = title.replace(char::is_control, " ");
            let _ = writeln!(
                self.0,
                "<details><summary>{}</summary>\n",
                html_escape::encode_text(&title)
            );
            self.code(language, text, limit);
            self.0.push_str("</details>\n\n");
        }
    }
}

/// One line in which only spans in backticks keep their meaning.
fn prose(text: &str) -> String {
    let text = text.trim().replace(char::is_control, " ");
    let parts: Vec<&str> = text.split('`').collect();
    // Backticks in a name or a memory operand can leave spans unpaired, or next to each other.
    let inner = parts.get(1..parts.len() - 1).unwrap_or_default();
    if parts.len().is_multiple_of(2) || inner.contains(&"") {
        return escaped(&text);
    }
    let spans = parts.iter().enumerate();
    spans.map(|(at, part)| if at % 2 == 1 { format!("`{part}`") } else { escaped(part) }).collect()
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        if SPECIAL.contains(&character) {
            out.push('\\');
        }
        out.push(character);
        // GitHub would notify the user whom `@name` spells.
        if character == '@' {
            out.push_str("&#8288;");
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_keeps_code_spans_and_disarms_the_rest() {
        assert_eq!(prose("`a<b>` <script>&|"), r"`a<b>` \<script\>\&\|");
        assert_eq!(prose("one ` <b>\n# two"), r"one \` \<b\> \# two");
        assert_eq!(prose("``<b>``"), r"\`\`\<b\>\`\`");
    }

    #[test]
    fn a_fence_outlasts_the_backticks_inside() {
        let mut document = Document::default();
        document.code("text", "```\n<b>\nthird", 2);
        assert_eq!(document.into_text(), "````text\n```\n<b>\n````\n\nLines left out: 1.\n");
    }
}
