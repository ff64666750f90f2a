use dagscope_core::Monitor;
use egui::OutputCommand;

use super::*;

impl Window {
    /// Types a path into the export dialog.
    fn name_export(&mut self, name: &str) {
        self.chord(Modifiers::COMMAND, Key::E);
        self.harness.get_by_label("File to write").focus();
        self.harness.step();
        self.chord(Modifiers::COMMAND, Key::A);
        self.type_text(&self.path(name).display().to_string());
    }

    fn clipboard(&self) -> Option<&OutputCommand> {
        self.harness.output().platform_output.commands.first()
    }
}

#[test]
fn each_kind_of_file_is_written() {
    let mut window = Window::on(TWO_FUNCTIONS);
    for (name, mark) in [
        ("a.svg", "<svg"),
        ("a.png", "PNG"),
        ("a.dot", "digraph"),
        ("a.json", "\"edges\""),
        ("a.md", "define "),
        ("a.html", "<script"),
        ("a.dagtrace", ""),
    ] {
        window.name_export(name);
        window.press(Key::Enter);
        window.wait_for(&format!("Wrote {}", window.path(name).display()));
        let bytes = std::fs::read(window.path(name)).unwrap();
        assert!(String::from_utf8_lossy(&bytes).contains(mark), "{name}");
    }
    let saved = Input::File(window.path("a.dagtrace"));
    let trace = dagscope_core::open(&saved, &Default::default(), &Monitor::default()).unwrap();
    assert_eq!(trace.recordings[1].last_dag(), window.cursor().trace().recordings[1].last_dag());
}

#[test]
fn an_export_that_fails_says_why() {
    let mut window = Window::on(GLUE_CYCLE);
    window.name_export("no such folder/a.svg");
    window.press(Key::Enter);
    window.wait_for("cannot write");

    window.name_export("input.ll");
    window.press(Key::Enter);
    assert!(window.shows("That is the file that is open."));
    assert_eq!(std::fs::read_to_string(window.path("input.ll")).unwrap(), GLUE_CYCLE);
}

#[test]
fn a_file_is_replaced_only_after_asking() {
    let mut window = Window::on(TWO_FUNCTIONS);
    std::fs::create_dir(window.path("out")).unwrap();
    std::fs::write(window.path("out/a.svg"), "precious").unwrap();
    window.name_export("a.svg");
    window.click("Browse…");
    window.click("out/");
    window.press(Key::Enter);
    assert!(window.shows("Replace it?"));
    assert_eq!(std::fs::read_to_string(window.path("out/a.svg")).unwrap(), "precious");

    window.press(Key::Enter);
    window.wait_for("Wrote");
    assert!(std::fs::read_to_string(window.path("out/a.svg")).unwrap().contains("<svg"));
}

#[test]
fn the_dag_is_copied_as_text_and_as_an_image() {
    let mut window = Window::on(TWO_FUNCTIONS);
    let ctx = window.harness.ctx.clone();
    window.harness.state_mut().apply(&ctx, Action::Run(Command::CopyText));
    window.harness.step();
    let Some(OutputCommand::CopyText(text)) = window.clipboard() else {
        panic!("no text was copied")
    };
    assert!(text.starts_with("Initial selection DAG: ") && text.contains("= CopyToReg"), "{text}");

    window.harness.state_mut().apply(&ctx, Action::Run(Command::CopyImage));
    window.until("the image", |window| {
        matches!(window.clipboard(), Some(OutputCommand::CopyImage(_)))
    });
}
