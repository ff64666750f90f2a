//! The application's icon.

use egui::{ColorImage, IconData, Id, Image, TextureHandle, TextureOptions, Ui, Vec2};

const PNG: &[u8] = include_bytes!("../../../icon/dagscope.png");

pub fn icon() -> IconData {
    eframe::icon_data::from_png_bytes(PNG).unwrap_or_default()
}

pub fn show(ui: &mut Ui, size: f32) {
    let id = Id::unique("logo");
    let texture: TextureHandle = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| {
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
        let texture = ui.ctx().load_texture("logo", ColorImage::from(icon()), options);
        ui.data_mut(|data| data.insert_temp(id, texture.clone()));
        texture
    });
    ui.add(Image::new((texture.id(), Vec2::splat(size))).alt_text("The dagscope icon"));
}
