//! The embedded fonts, and how wide text is in them.

/// The width of every character of JetBrains Mono, in ems. Other monospaced fonts are within 1%
/// of it or narrower, so text also fits where ours is missing.
const MONO_ADVANCE: f32 = 0.6;

/// The fonts that pictures are set in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Font {
    /// JetBrains Mono, without ligatures.
    Mono,
    /// JetBrains Mono Bold, without ligatures.
    MonoBold,
    /// Inter.
    Prose,
    /// Inter SemiBold.
    ProseBold,
}

impl Font {
    pub const ALL: &[Self] = &[Self::Mono, Self::MonoBold, Self::Prose, Self::ProseBold];

    /// Its OpenType file.
    pub fn bytes(self) -> &'static [u8] {
        match self {
            Self::Mono => include_bytes!("../fonts/JetBrainsMono-Regular.ttf"),
            Self::MonoBold => include_bytes!("../fonts/JetBrainsMono-Bold.ttf"),
            Self::Prose => include_bytes!("../fonts/Inter-Regular.otf"),
            Self::ProseBold => include_bytes!("../fonts/Inter-SemiBold.otf"),
        }
    }

    /// Exact for Latin text in the monospaced fonts, and a slightly generous guess otherwise.
    pub(super) fn width(self, text: &str, size: f32) -> f32 {
        let ems = match self {
            Self::Mono | Self::MonoBold if text.is_ascii() => text.len() as f32 * MONO_ADVANCE,
            Self::Mono | Self::MonoBold => {
                text.chars().map(|c| if is_wide(c) { 1.0 } else { MONO_ADVANCE }).sum()
            }
            Self::Prose => text.chars().map(prose_advance).sum(),
            Self::ProseBold => text.chars().map(prose_advance).sum::<f32>() * 1.06,
        };
        ems * size
    }
}

/// East Asian scripts and emoji start here.
fn is_wide(c: char) -> bool {
    c >= '\u{2e80}'
}

fn prose_advance(c: char) -> f32 {
    match c {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '!' | '·' => 0.29,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '/' | '-' => 0.39,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 0.92,
        'A'..='Z' => 0.7,
        _ if is_wide(c) => 1.0,
        _ => 0.61,
    }
}
