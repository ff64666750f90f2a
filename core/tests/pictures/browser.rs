//! The stepper in a real browser, opened as a local file.

use std::process::Command;

use dagscope_picture::{Request, Theme};
use dagscope_trace::Trace;

use crate::exports::{AWKWARD_NAME, awkward_trace};
use crate::{open_sample, request};

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--dump-dom",
];

/// What `script` passes to `say`, when it runs at the end of the page.
fn drive(trace: &Trace, request: &Request, script: &str) -> Vec<String> {
    let page = String::from_utf8(dagscope_picture::stepper(trace, request, Theme::Light).unwrap())
        .unwrap();
    let driver = format!(
        r#"<script>{{
        const said = [];
        const say = (...what) => said.push(what.join(" "));
        const text = (selector) => document.querySelector(selector).textContent;
        const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key, bubbles: true }}));
        const click = (selector) => document.querySelector(selector).click();
        {script}
        document.documentElement.textContent = "SAID " + said.join("\n") + " DIAS";
        }}</script></body>"#
    );
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("steps.html");
    std::fs::write(&file, page.replace("</body>", &driver)).unwrap();

    let mut browser = Command::new("chromium");
    browser.args(FLAGS).arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    // Chromium does not start as root with its sandbox on.
    if rustix::process::geteuid().is_root() {
        browser.arg("--no-sandbox");
    }
    let dom = String::from_utf8(browser.arg(&file).output().unwrap().stdout).unwrap();
    let said =
        dom.strip_prefix("<!DOCTYPE html>\n<html lang=\"en\">SAID ").expect("the scripts ran");
    let said = html_escape::decode_html_entities(said.rsplit_once(" DIAS").unwrap().0);
    said.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs Chromium"]
fn keys_and_buttons_step_through_the_page() {
    let trace = open_sample("avr-glue-cycle.ll");
    let mut request = request(&trace);
    let guilty = request.steps.start;
    request.steps.start = guilty - 5;
    let said = drive(
        &trace,
        &request,
        r##"const look = () => say(text("#moment"), "|", text("#reason"), "|", text("#marks"), "|",
                text("#kind"), "|", text("#picture").includes("glued to"));
            look();
            press("ArrowLeft"); look();
            press("Home"); look();
            click("#next"); look();
            press("ArrowRight"); look();
            click("#list div:nth-child(4)"); look();
            press("End"); press("ArrowRight"); look();"##,
    );
    assert_eq!(said.len(), 7);
    let recording = &trace.recordings[request.dag];
    for (line, back) in said.iter().zip([0, 1, 5, 4, 3, 2, 0]) {
        let step = recording.step(guilty - back).unwrap();
        let start = format!(
            "{} · step {}: {} | ",
            recording.stage_of(guilty - back),
            guilty - back,
            step.cause.name
        );
        assert!(line.starts_with(&start), "{line} should start with {start}");
        assert_eq!(line.ends_with("| error: glue-cycle | true"), back == 0, "{line}");
    }
    assert!(said[0].contains(&format!("new: {}", trace.findings[0].nodes[0].label)), "{}", said[0]);
    assert!(said[0].contains(&recording.step(guilty).unwrap().cause.reason[..12]), "{}", said[0]);
}

#[test]
#[ignore = "needs Chromium"]
fn names_stay_text_in_the_page() {
    let script = r##"say(text("h1")); say(text("#picture")); say(document.scripts.length);"##;
    let said = drive(&awkward_trace(), &Request::new(0, 0..1), script);
    assert_eq!(said[0], format!("{AWKWARD_NAME}:b"));
    assert!(said[1].contains(r#"@"<script>&|{}""#), "{}", said[1]);
    assert_eq!(said[2], "3");
}
