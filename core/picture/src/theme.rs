//! Colours, named by their role.

use std::fmt;

use dagscope_trace::EdgeKind;

use super::Mark;

/// An sRGB colour whose alpha is not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Color {
    pub r: u8,
    pub g: u8,
    pub b: u8,
    pub a: u8,
}

impl Color {
    pub(super) const CLEAR: Self = Self { r: 0, g: 0, b: 0, a: 0 };

    const fn hex(rgb: u32) -> Self {
        let [_, r, g, b] = rgb.to_be_bytes();
        Self { r, g, b, a: u8::MAX }
    }

    /// Goes `share` of the way to `other`, and keeps its own opacity.
    pub(super) fn mixed(self, other: Self, share: f32) -> Self {
        let mix = |a: u8, b: u8| (f32::from(a) + (f32::from(b) - f32::from(a)) * share + 0.5) as u8;
        Self { r: mix(self.r, other.r), g: mix(self.g, other.g), b: mix(self.b, other.b), ..self }
    }

    pub(super) fn faded(self, opacity: f32) -> Self {
        Self { a: (f32::from(self.a) * opacity + 0.5) as u8, ..self }
    }
}

/// As `#rrggbb`, without the opacity.
impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.r, self.g, self.b)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Theme {
    #[default]
    Light,
    Dark,
}

impl Theme {
    pub fn palette(self) -> &'static Palette {
        match self {
            Self::Light => &LIGHT,
            Self::Dark => &DARK,
        }
    }
}

/// The colours of a [`Theme`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Palette {
    pub background: Color,
    /// The inside of a box.
    pub surface: Color,
    /// The outline of a box.
    pub border: Color,
    /// Text that matters.
    pub text: Color,
    /// Labels and details.
    pub muted: Color,
    pub data: Color,
    pub chain: Color,
    /// Glue edges, and the outline of glued nodes.
    pub glue: Color,
    /// What a step made.
    pub added: Color,
    /// What a step changed.
    pub changed: Color,
    /// What a step removed.
    pub removed: Color,
    /// What a finding names.
    pub finding: Color,
    /// What the user picked.
    pub selection: Color,
    /// The opcode of a selected instruction.
    pub machine: Color,
}

impl Palette {
    pub(super) fn mark(&self, mark: Mark) -> Color {
        match mark {
            Mark::Added => self.added,
            Mark::Changed => self.changed,
            Mark::Removed => self.removed,
        }
    }

    pub(super) fn edge(&self, kind: EdgeKind) -> Color {
        match kind {
            EdgeKind::Data => self.data,
            EdgeKind::Chain => self.chain,
            EdgeKind::Glue => self.glue,
        }
    }
}

static LIGHT: Palette = Palette {
    background: Color::hex(0xf8f9fb),
    surface: Color::hex(0xffffff),
    border: Color::hex(0xa3adbd),
    text: Color::hex(0x161c28),
    muted: Color::hex(0x5f6b7e),
    data: Color::hex(0x566175),
    chain: Color::hex(0x2468e5),
    glue: Color::hex(0xdc2f36),
    added: Color::hex(0x12894a),
    changed: Color::hex(0xc27400),
    removed: Color::hex(0x6f7a8b),
    finding: Color::hex(0x9126d9),
    selection: Color::hex(0x0797b8),
    machine: Color::hex(0x0b6b75),
};

static DARK: Palette = Palette {
    background: Color::hex(0x11141b),
    surface: Color::hex(0x1e2430),
    border: Color::hex(0x535f75),
    text: Color::hex(0xe9edf5),
    muted: Color::hex(0x98a4b8),
    data: Color::hex(0x939fb4),
    chain: Color::hex(0x5ea2ff),
    glue: Color::hex(0xff6369),
    added: Color::hex(0x41cf80),
    changed: Color::hex(0xf5b13d),
    removed: Color::hex(0x8d98ab),
    finding: Color::hex(0xcb85ff),
    selection: Color::hex(0x3ad3f2),
    machine: Color::hex(0x72dcd6),
};
