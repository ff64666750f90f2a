use dagscope_trace::{Engine, FindingKind};

use super::*;
use crate::position::At;
use crate::samples::Sample;

const DUMP: &str = "\
> SelectionDAG has 3 nodes:
>   t5: i32 = add t2, Constant:i32<4>
>   t6: i32 = mul t5, t5
";

#[test]
fn it_opens_on_the_highlighted_pseudo_cycle() {
    let mut window = Window::on(GLUE_CYCLE);
    let finding = window.cursor().trace().findings[0].clone();
    assert_eq!((finding.kind, finding.step), (FindingKind::GlueCycle, Some(window.step())));
    assert_eq!(window.cursor().request().finding, Some(0));
    assert!(window.shows("Pseudo-cycle") && window.shows("1 error"));

    window.click("Scheduler's view");
    assert!(window.cursor().view.merge_glue);
    window.click(&format!("Step {} {}", finding.related[0].step, finding.related[0].role));
    assert_eq!(window.stage(), DagStage::LegalizeTypes);
    window.press(Key::N);
    assert_eq!(Some(window.step()), finding.step);
}

#[test]
fn it_opens_where_the_command_line_says() {
    let mut launch = Launch::default();
    launch.initial_view.position.dag = Some(1);
    launch.initial_view.position.at = Some(At::Stage(DagStage::LegalizeTypes));
    let window = Window::on_with(TWO_FUNCTIONS, launch);
    assert_eq!((window.cursor().dag_index(), window.stage()), (1, DagStage::LegalizeTypes));
}

#[test]
fn a_function_that_is_not_there_is_a_message() {
    let mut launch = Launch::default();
    launch.initial_view.position.function = Some("third".to_owned());
    let mut window = Window::on_with(TWO_FUNCTIONS, launch);
    window.wait_for("there is no function");
    assert_eq!(window.cursor().dag_index(), 0);
}

#[test]
fn with_no_file_it_offers_the_samples_and_then_remembers_one() {
    let mut window = Window::empty();
    assert!(Sample::all().all(|sample| window.shows(sample.name) && !sample.summary().is_empty()));
    window.click("avr-glue-cycle.ll");
    window.wait_for("Pseudo-cycle");
    window.run(Command::Close);
    assert!(window.shows("Recent"));
    assert!(window.harness.state().settings.recent[0].ends_with("avr-glue-cycle.ll"));
}

#[test]
fn pasted_text_opens_and_is_called_partial() {
    let mut window = Window::empty();
    window.harness.event(Event::Paste(DUMP.to_owned()));
    window.settle();
    assert_eq!(window.cursor().trace().source.engine, Engine::Log);
    assert!(window.shows("Partial DAG") && window.shows("from the dump"));
}

#[test]
fn ir_inside_a_pasted_mail_opens() {
    let mut window = Window::empty();
    let mail =
        format!("Hello,\n\nllc crashes for me on this, any idea why?\n\n{TWO_FUNCTIONS}\nThanks\n");
    window.harness.event(Event::Paste(mail));
    window.settle();
    assert_eq!(window.cursor().trace().recordings.len(), 2);
}

#[test]
fn a_file_is_found_by_typing_and_by_clicking() {
    let mut window = Window::on(TWO_FUNCTIONS);
    std::fs::create_dir(window.path("bugs")).unwrap();
    for name in ["bugs/cycle.ll", "bugs/other.ll", "bugs/.cycle.ll.swp"] {
        std::fs::write(window.path(name), GLUE_CYCLE).unwrap();
    }
    window.run(Command::Open);
    window.type_text("bugs");
    window.press(Key::Enter);
    assert!(window.shows("other.ll") && !window.shows(".swp"));
    window.type_text("cy");
    assert!(!window.shows("other.ll"));
    window.click("cycle.ll");
    window.wait_for("Pseudo-cycle");
}

#[test]
fn every_dialog_opens_and_closes_and_none_keeps_repainting() {
    let mut window = Window::on(GLUE_CYCLE);
    window.harness.run();
    for (command, text) in [
        (Command::Palette, "Open the clipboard's text"),
        (Command::Shortcuts, "Next stage: Shift+→"),
        (Command::Preferences, "Glide between steps"),
        (Command::Open, "../"),
        (Command::Export, "Graphviz DOT"),
        (Command::Engine, "through-glue"),
        (Command::SearchSteps, "Count by"),
    ] {
        window.run(command);
        window.wait_for(text);
        window.harness.run_steps(4);
        // This fails if the window asks for frame after frame.
        window.harness.run();
        window.press(Key::Escape);
        assert!(!window.shows(text), "{command:?}");
    }
}

#[test]
fn left_alone_it_asks_for_no_frame() {
    let mut window = Window::on(GLUE_CYCLE);
    window.press(Key::ArrowLeft);
    window.settle();
    window.harness.run_steps(8);
    let delay = window.harness.output().viewport_output[&egui::ViewportId::ROOT].repaint_delay;
    assert_eq!(delay, Duration::MAX, "{:?}", window.harness.ctx.repaint_causes());
}

#[test]
fn a_dropped_file_opens() {
    #[derive(Debug)]
    struct Dropped(PathBuf);

    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &std::path::Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("only the path is read".to_owned())
        }
    }

    let mut window = Window::empty();
    let path = window.path("dropped.ll");
    std::fs::write(&path, GLUE_CYCLE).unwrap();
    window.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path)));
    window.wait_for("Pseudo-cycle");
}

#[test]
#[cfg(unix)]
fn the_editor_gets_the_file_and_the_line_of_the_selection() {
    let mut window = Window::on_second_function();
    window.harness.state_mut().settings.editor = "cp {file} {file}.{line}".to_owned();
    window.find("= xor");
    window.run(Command::Edit);
    window.until("the editor", |window| window.path("input.ll.9").exists());
}

#[test]
fn a_miscompiling_step_is_not_called_unchecked_under_another_finding() {
    let window = Window::on(include_str!("../../../sample_inputs/spe-extload-copy.ll"));
    assert!(window.shows(&format!("Miscompile at step {}", window.step())));
    assert!(!window.shows("not checked"));
}
