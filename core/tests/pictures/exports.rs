//! The files: what they say, that names stay text, and that they never vary.

use std::process::Command;

use dagscope_picture::{Format, Request, Scene, Theme};
use dagscope_trace::Trace;
use resvg::usvg::roxmltree::Document;

use crate::{GLUE_CYCLE, dump_text, open_dump, open_sample, open_text, request, scene};

pub const AWKWARD_NAME: &str = r#"</script>&|{}\N@@data@@"#;
const AWKWARD_GLOBAL: &str = r#"@"<script>&|{}""#;

pub fn awkward_trace() -> Trace {
    let lines = format!(
        "  t0: ch = EntryToken\n  t1: ch = call t0, GlobalAddress:i32<ptr {AWKWARD_GLOBAL}> 0"
    );
    open_text(&dump_text("Legalized", &lines).replace("'f:'", &format!("'{AWKWARD_NAME}:b'")))
}

fn text(scene: &Scene, format: Format) -> String {
    String::from_utf8(dagscope_picture::export(scene, format, Theme::Light).unwrap()).unwrap()
}

fn words_of_svg(svg: &str) -> String {
    let document = Document::parse(&svg[svg.find("<svg").unwrap()..]).unwrap();
    assert!(!document.descendants().any(|node| node.has_tag_name("script")));
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| node.text()).collect::<Vec<&str>>().join(" ")
}

fn through_graphviz(scene: &Scene) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text(scene, Format::Dot)).unwrap();
    let output = Command::new("dot").arg("-Tsvg").arg(file.path()).output().unwrap();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    words_of_svg(&String::from_utf8(output.stdout).unwrap())
}

#[test]
fn an_image_stands_alone() {
    let trace = open_sample("avr-glue-cycle.ll");
    let (finding, words) = (&trace.findings[0], words_of_svg(&text(&scene(&trace), Format::Svg)));
    for expected in [
        &trace.recordings[finding.dag.unwrap()].title(),
        &trace.source.to_string(),
        env!("CARGO_PKG_VERSION"),
        &format!("{} · step {}", finding.stage.as_ref().unwrap(), finding.step.unwrap()),
        "error: glue-cycle",
        &finding.message[..40],
        "data chain glue",
    ] {
        assert!(words.contains(expected), "{expected} is not in {words}");
    }
}

#[test]
fn names_stay_text_in_svg() {
    let words = words_of_svg(&text(&scene(&awkward_trace()), Format::Svg));
    assert!(words.contains(AWKWARD_NAME) && words.contains(AWKWARD_GLOBAL), "{words}");
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_reads_the_dot_and_shows_names_as_they_are() {
    let words = through_graphviz(&scene(&awkward_trace()));
    assert!(words.contains(AWKWARD_NAME) && words.contains(AWKWARD_GLOBAL), "{words}");
    assert!(through_graphviz(&scene(&open_dump(GLUE_CYCLE))).contains("t34 addc"));
    let operands = vec!["Constant:i8<100>"; 2500].join(", ");
    let wide = open_dump(&format!("  t1: v2500i8 = BUILD_VECTOR {operands}"));
    assert_eq!(through_graphviz(&scene(&wide)).matches("<100>").count(), 2500);
}

#[test]
fn long_details_are_elided() {
    let trace = open_dump(&format!("  t2: i32 = load<(load from %ir.{})> t1", "x".repeat(5000)));
    assert!(scene(&trace).nodes().iter().all(|node| node.rect.w < 250.0));
}

#[test]
fn the_same_request_gives_the_same_bytes() {
    let files = || {
        let trace = open_sample("avr-glue-cycle.ll");
        let formats = [Format::Svg, Format::Png, Format::Dot, Format::Json];
        let pictures =
            formats.map(|it| dagscope_picture::export(&scene(&trace), it, Theme::Dark).unwrap());
        (pictures, dagscope_picture::stepper(&trace, &request(&trace), Theme::Dark).unwrap())
    };
    assert!(files() == files());
}

#[test]
fn a_png_has_its_text_without_any_installed_font() {
    let scene = scene(&open_dump("  t0: ch = EntryToken"));
    let image = dagscope_picture::rasterize(&scene, Theme::Light).unwrap();
    assert_eq!(image.rgba.len(), 4 * image.width as usize * image.height as usize);
    let ink = Theme::Light.palette().text;
    let inked = image.rgba.chunks(4).filter(|pixel| *pixel == [ink.r, ink.g, ink.b, 255]).count();
    assert!(inked > 500, "{inked}");
}

#[test]
fn a_stepper_stores_what_its_steps_share_once() {
    let trace = open_sample("avr-glue-cycle.ll");
    let count = trace.recordings[0].step_count();
    let page = dagscope_picture::stepper(&trace, &Request::new(0, 0..count), Theme::Light).unwrap();
    assert!(page.len() < count * text(&scene(&trace), Format::Svg).len() / 2);
}
