//! The colours of the window's chrome, named by role, and the egui style made of them.
//!
//! The graph has its own palette, which it shares with exported pictures.

use std::sync::Arc;

use dagscope_picture::Font;
use dagscope_trace::{Severity, Stage, StageKind};
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow,
    Stroke, Style, TextStyle, Theme, ThemePreference, Ui, vec2,
};

pub const BODY_SIZE: f32 = 12.5;
pub const SMALL_SIZE: f32 = 11.0;
const CODE_SIZE: f32 = 11.5;
pub const ROW_HEIGHT: f32 = 22.0;
pub const RADIUS: u8 = 5;

pub struct Colors {
    pub panel: Color32,
    /// The top bar, the timeline and the ground of code.
    pub bar: Color32,
    /// Menus, dialogs and whatever floats over the graph.
    pub raised: Color32,
    pub control: Color32,
    pub hover: Color32,
    pub border: Color32,
    pub strong: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    /// The ground of a selected row.
    pub selected: Color32,
    /// The ground of a dialog's main button, under white text.
    pub primary: Color32,
    pub added: Color32,
    pub changed: Color32,
    pub error: Color32,
    pub teal: Color32,
    pub violet: Color32,
    pub pink: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Colors = Colors {
    panel: rgb(0x191b20),
    bar: rgb(0x131519),
    raised: rgb(0x20232a),
    control: rgb(0x2b2f38),
    hover: rgb(0x343944),
    border: rgb(0x2d313a),
    strong: rgb(0xf3f5f8),
    text: rgb(0xcbd0d9),
    weak: rgb(0x8b93a1),
    accent: rgb(0x74aaff),
    selected: rgb(0x1f3a63),
    primary: rgb(0x2f6fdb),
    added: rgb(0x5fd08a),
    changed: rgb(0xf0b84e),
    error: rgb(0xff7b7b),
    teal: rgb(0x56c7c0),
    violet: rgb(0xb69cff),
    pink: rgb(0xf08bc4),
};

const LIGHT: Colors = Colors {
    panel: rgb(0xf8f9fb),
    bar: rgb(0xeff1f5),
    raised: rgb(0xffffff),
    control: rgb(0xe3e7ed),
    hover: rgb(0xd8dde6),
    border: rgb(0xd9dde4),
    strong: rgb(0x11151c),
    text: rgb(0x2c333f),
    weak: rgb(0x626b7a),
    accent: rgb(0x1c5fd4),
    selected: rgb(0xd5e4fd),
    primary: rgb(0x2468dc),
    added: rgb(0x147a3d),
    changed: rgb(0x9a6200),
    error: rgb(0xc9252d),
    teal: rgb(0x0a7570),
    violet: rgb(0x6c43d0),
    pink: rgb(0xb52b7c),
};

impl Colors {
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    pub fn severity(&self, severity: Severity) -> Color32 {
        match severity {
            Severity::Error => self.error,
            Severity::Warning => self.changed,
            Severity::Note => self.accent,
        }
    }

    /// Stages of one kind share a colour.
    pub fn stage(&self, stage: &Stage) -> Color32 {
        self.pass(stage.kind())
    }

    pub fn pass(&self, kind: StageKind) -> Color32 {
        match kind {
            StageKind::Build => self.accent,
            StageKind::Combine => self.violet,
            StageKind::Legalize => self.teal,
            StageKind::Select => self.changed,
            StageKind::Schedule => self.pink,
            StageKind::Emit => self.added,
            StageKind::Ir => self.teal,
            StageKind::Machine => self.violet,
            StageKind::Unknown => self.weak,
        }
    }

    /// The colour of the pin that was made `index`th.
    pub fn pin(&self, index: usize) -> Color32 {
        let pins = [self.pink, self.teal, self.violet, self.changed, self.added, self.accent];
        pins[index % pins.len()]
    }
}

/// The egui family that holds one of the pictures' fonts.
pub fn family(font: Font) -> FontFamily {
    match font {
        Font::Prose => FontFamily::Proportional,
        Font::ProseBold => FontFamily::Name("prose-bold".into()),
        Font::MonoBold => FontFamily::Name("mono-bold".into()),
        Font::Mono => FontFamily::Monospace,
    }
}

pub fn body() -> FontId {
    FontId::proportional(BODY_SIZE)
}

pub fn small() -> FontId {
    FontId::proportional(SMALL_SIZE)
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, family(Font::ProseBold))
}

pub fn code() -> FontId {
    FontId::monospace(CODE_SIZE)
}

/// Sets the fonts and both styles. They take effect in the next frame.
pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    ctx.style_mut_of(Theme::Dark, |style| restyle(style, &DARK));
    ctx.style_mut_of(Theme::Light, |style| restyle(style, &LIGHT));
}

/// Dark, light or, given neither, what the desktop uses.
pub fn choose(ctx: &Context, dark: Option<bool>) {
    ctx.set_theme(dark.map_or(ThemePreference::System, |dark| Theme::from_dark_mode(dark).into()));
}

fn fonts() -> FontDefinitions {
    let mut definitions = FontDefinitions::default();
    let name = |font: Font| format!("{font:?}");
    let fallbacks = definitions.families[&FontFamily::Monospace].clone();
    for &font in Font::ALL {
        definitions.font_data.insert(name(font), Arc::new(FontData::from_static(font.bytes())));
        let mut faces = vec![name(font)];
        if font != Font::Prose {
            faces.push(name(Font::Prose));
        }
        faces.extend(fallbacks.iter().cloned());
        definitions.families.insert(family(font), faces);
    }
    definitions
}

fn restyle(style: &mut Style, colors: &Colors) {
    style.text_styles.extend([
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Small, small()),
        (TextStyle::Monospace, code()),
        (TextStyle::Heading, bold(15.0)),
    ]);
    style.spacing.item_spacing = vec2(6.0, 6.0);
    style.spacing.button_padding = vec2(8.0, 3.0);
    style.spacing.interact_size = vec2(24.0, ROW_HEIGHT);
    style.spacing.menu_margin = Margin::same(6);
    style.spacing.tooltip_width = 460.0;
    style.interaction.tooltip_delay = 0.35;

    let visuals = &mut style.visuals;
    let shade = Color32::from_black_alpha(if visuals.dark_mode { 110 } else { 30 });
    visuals.panel_fill = colors.panel;
    visuals.window_fill = colors.raised;
    visuals.window_stroke = Stroke::new(1.0, colors.border);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 16, spread: 0, color: shade };
    visuals.window_shadow = visuals.popup_shadow;
    visuals.extreme_bg_color = colors.bar;
    visuals.faint_bg_color = colors.bar;
    visuals.weak_text_color = Some(colors.weak);
    visuals.hyperlink_color = colors.accent;
    visuals.error_fg_color = colors.error;
    visuals.warn_fg_color = colors.changed;
    visuals.selection.bg_fill = colors.selected;
    visuals.selection.stroke = Stroke::new(1.0, colors.accent);
    // A blinking cursor would repaint a window that is left alone.
    visuals.text_cursor.blink = false;
    visuals.text_cursor.stroke = Stroke::new(1.5, colors.accent);

    let widgets = &mut visuals.widgets;
    for (widget, fill, text) in [
        (&mut widgets.noninteractive, colors.panel, colors.text),
        (&mut widgets.inactive, colors.control, colors.text),
        (&mut widgets.hovered, colors.hover, colors.strong),
        (&mut widgets.active, colors.hover, colors.strong),
        (&mut widgets.open, colors.hover, colors.strong),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.bg_stroke = Stroke::NONE;
        widget.fg_stroke = Stroke::new(1.2, text);
        widget.corner_radius = CornerRadius::same(RADIUS);
        widget.expansion = 0.0;
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, colors.border);
}
