//! The real binary's window, under Xvfb.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const DAGSCOPE: &str = env!("CARGO_BIN_EXE_dagscope");
const PATIENCE: Duration = Duration::from_secs(60);

/// A process that ends with the test, however that ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Display {
    name: String,
    _server: Running,
}

impl Display {
    fn start() -> Self {
        let mut server = Command::new("Xvfb");
        // It picks a free display, and prints its number when it is ready. With no `-noreset` it
        // would start over, and refuse the window, each time that xdotool leaves.
        server.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1440x900x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ]);
        let mut server =
            Running(server.stdout(Stdio::piped()).spawn().expect("Xvfb must be installed"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { name: format!(":{}", number.trim()), _server: server }
    }

    /// Runs in the input's folder, and keeps its settings there.
    fn open(&self, input: &Path) -> Running {
        let (mut command, folder) = (Command::new(DAGSCOPE), input.parent().unwrap());
        command.args(["--engine", "builtin"]).arg(input).current_dir(folder);
        command.env("DISPLAY", &self.name).env_remove("WAYLAND_DISPLAY");
        Running(command.env("XDG_DATA_HOME", folder).spawn().unwrap())
    }

    fn xdotool(&self, arguments: &[&str]) -> String {
        let output = Command::new("xdotool").args(arguments).env("DISPLAY", &self.name).output();
        String::from_utf8_lossy(&output.expect("xdotool must be installed").stdout)
            .trim()
            .to_owned()
    }

    /// The window, once its title matches.
    fn window_titled(&self, pattern: &str) -> String {
        let mut window = String::new();
        wait_until(pattern, || {
            window = self.xdotool(&["search", "--onlyvisible", "--name", pattern]);
            !window.is_empty()
        });
        window
    }
}

fn wait_until(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn function(name: &str) -> String {
    format!("define i32 @{name}(i32 %x) {{\n  %m = mul i32 %x, 8\n  ret i32 %m\n}}\n")
}

#[test]
#[ignore = "needs Xvfb, xdotool and OpenGL"]
fn the_window_steps_by_key_reloads_on_save_and_remembers() {
    let (display, folder) = (Display::start(), tempfile::tempdir().unwrap());
    let input = folder.path().join("input.ll");
    std::fs::write(&input, function("before")).unwrap();
    let mut dagscope = display.open(&input);

    let window = display.window_titled("before.* build, step");
    display.xdotool(&["windowfocus", "--sync", &window, "key", "Home"]);
    display.window_titled("before.* build, step 0 of");
    display.xdotool(&["key", "Right"]);
    display.window_titled("before.* build, step 1 of");

    std::fs::write(&input, function("after")).unwrap();
    display.window_titled("after.* build, step");

    display.xdotool(&["key", "ctrl+q"]);
    wait_until("the window to close", || dagscope.0.try_wait().unwrap().is_some());
    assert!(dagscope.0.wait().unwrap().success());
    let settings = std::fs::read_to_string(folder.path().join("dagscope/app.ron")).unwrap();
    assert!(settings.contains("input.ll"), "the file is not among the recent ones");
}

#[test]
#[ignore = "needs Xvfb, xdotool, OpenGL and llvm-reduce"]
fn the_window_reduces_its_input() {
    let (display, folder) = (Display::start(), tempfile::tempdir().unwrap());
    let (input, reduced) = (folder.path().join("big.ll"), folder.path().join("big-reduced.ll"));
    let text =
        include_str!("../../sample_inputs/spe-extload-copy.ll").to_owned() + &function("bystander");
    std::fs::write(&input, &text).unwrap();
    let _dagscope = display.open(&input);

    let window = display.window_titled("big.ll.*step");
    display.xdotool(&["windowfocus", "--sync", &window, "key", "ctrl+shift+r"]);
    wait_until("the reduced file", || {
        display.xdotool(&["key", "Return"]);
        reduced.exists()
    });
    assert!(!std::fs::read_to_string(&reduced).unwrap().contains("bystander"));
    assert_eq!(std::fs::read_to_string(&input).unwrap(), text);
    let check = Command::new(DAGSCOPE).arg("check").arg(&reduced).output().unwrap();
    assert!(String::from_utf8_lossy(&check.stdout).contains("cross-class-copy"));
}
