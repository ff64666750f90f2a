//! The list of the functions that two runs compile differently.

use dagscope_core::Options;
use dagscope_core::internal::Sides;
use egui::Key;
use tempfile::TempDir;

use super::Window;
use crate::window::Launch;

fn mask(name: &str, ty: &str) -> String {
    format!(
        "define {ty} @{name}({ty} %a, {ty} %b) {{\n  %n = xor {ty} %b, -1\n  %r = and {ty} %a, %n\n  ret {ty} %r\n}}\n"
    )
}

#[test]
#[ignore = "needs llc-22"]
fn a_row_opens_both_runs_at_its_functions_divergence() {
    let folder = TempDir::new().unwrap();
    let same = "; RUN: llc -mtriple=x86_64 < %s\ndefine void @same() {\n  ret void\n}\n";
    for (file, name, ty) in [("a.ll", "narrow", "i32"), ("b.ll", "wide", "i64")] {
        std::fs::write(folder.path().join(file), format!("{same}{}", mask(name, ty))).unwrap();
    }
    let options = [&[][..], &["-mattr=+bmi".to_owned()]].map(|flags| {
        let mut options = Options::default();
        (options.llc.path, options.llc.flags) = (Some("llc-22".into()), flags.to_vec());
        options
    });
    let sides =
        Sides { paths: [folder.path().into(), folder.path().into()], options, function: None };
    let mut window = Window::launch(folder, Launch { sides: Some(sides), ..Launch::default() });
    window.wait_for("2 of 2 begin at select");
    assert!(!window.shows("same from"));

    let is_at = |window: &Window, name: &str| {
        window.harness.state().cursor().is_some_and(|cursor| *cursor.recording().function == *name)
    };
    window.click("wide from select");
    window.until("the function", |window| is_at(window, "wide"));
    window.wait_for("andnq");
    window.press(Key::K);
    window.until("the row above", |window| is_at(window, "narrow"));
    window.wait_for("andnl");
    window.press(Key::L);
    window.wait_for("2 functions changed");
}
