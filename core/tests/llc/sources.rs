//! C, C++, Rust and clang's crash reproducers, through clang-22 and rustc.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_analysis::query::{SourceText, source_of};
use dagscope_core::{Error, Input, Monitor, Options, open};
use dagscope_corpus::corpus;
use dagscope_trace::{OutputKind, Trace, Verdict};

use crate::{finding_kinds, output};

fn with_compiler(command: &str) -> Options {
    let mut options = Options::default();
    options.llc.compiler = command.split_whitespace().map(str::to_owned).collect();
    options
}

fn opened(path: &Path, compiler: &str) -> Result<Trace, Error> {
    open(&Input::File(path.to_owned()), &with_compiler(compiler), &Monitor::default())
}

fn written(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

/// The text of the source line that the first finding is at.
fn guilty_line(trace: &Trace) -> String {
    let source = SourceText::stored(trace).unwrap();
    let line = source.line_of(&source_of(trace, &trace.findings[0]).unwrap()).unwrap();
    source.text.lines().nth(line as usize - 1).unwrap().trim().to_owned()
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn a_c_file_leads_to_its_finding_and_its_line() {
    let trace = opened(&corpus("source/avr-glue-cycle.c"), "clang-22 -O2 --target=avr").unwrap();
    assert_eq!((finding_kinds(&trace), &*guilty_line(&trace)), (vec!["glue-cycle"], "*out = sum;"));
}

#[test]
#[ignore = "needs DAGSCOPE_CROSS_RUSTC and llc-22"]
fn a_rust_file_leads_to_its_finding_and_its_line() {
    let rustc = std::env::var("DAGSCOPE_CROSS_RUSTC").unwrap();
    let compiler = format!("{rustc} -O --target aarch64-unknown-linux-gnu");
    let trace = opened(&corpus("source/bad-asm.rs"), &compiler).unwrap();
    assert_eq!(finding_kinds(&trace), ["rejected"]);
    assert!(guilty_line(&trace).contains("no_such_instruction"));
    assert!(trace.source.target.starts_with("aarch64"));
    assert!(trace.recordings.iter().any(|dag| dag.readable_title().starts_with("bad_asm::total")));
}

/// Instructions alone: clang asks its backend for some directives that llc does not.
fn instructions(assembly: &str) -> Vec<&str> {
    let code = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
    let code = code.map(|line| line.split("  ").next().unwrap().trim());
    code.filter(|line| line.starts_with(|c: char| c.is_ascii_alphabetic())).collect()
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn llc_writes_the_instructions_that_clang_would() {
    let folder = tempfile::tempdir().unwrap();
    let text = "extern int table[]; extern double g(double, long long);\n\
        double f(double a, double b, int i) { return g(a * b + table[i], i * 12LL) + a; }\n";
    let path = written(folder.path(), "f.c", text);
    for flags in [
        "-O2 --target=x86_64-linux-gnu -march=haswell -fno-pic -ffp-contract=fast",
        "-O1 --target=x86_64-linux-gnu -fPIC -mcmodel=large",
        "-O3 --target=aarch64-linux-gnu -mcpu=cortex-a53 -fPIC",
        "-Os --target=armv7-linux-gnueabi -mfloat-abi=softfp",
        "-O2 --target=armv7-linux-gnueabi -mfloat-abi=hard",
        "-O2 --target=riscv32 -march=rv32imafd_zba -mabi=ilp32d",
        "-O2 --target=riscv64-linux-gnu -mabi=lp64",
        "-O2 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib",
        "-O2 --target=avr -mmcu=atmega328p",
    ] {
        let trace = opened(&path, &format!("clang-22 {flags}")).unwrap();
        assert_eq!(trace.diagnostics, [], "{flags}");
        let mut clang = Command::new("clang-22");
        let own = clang.args(flags.split(' ')).args(["-S", "-o", "-"]).arg(&path).output().unwrap();
        let own = String::from_utf8(own.stdout).unwrap();
        assert_eq!(
            instructions(output(&trace, OutputKind::Assembly)),
            instructions(&own),
            "{flags}"
        );
    }
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn a_crash_reproducer_is_read_and_never_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut clang = Command::new("clang-22");
    // The front end alone, as the backend would never return.
    clang.args([
        "-O2",
        "--target=avr",
        "-S",
        "-emit-llvm",
        "-gen-reproducer",
        "-fcrash-diagnostics-dir=.",
    ]);
    clang.arg(corpus("source/avr-glue-cycle.c")).current_dir(&folder).output().unwrap();
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let script = files.into_iter().find(|path| path.extension().unwrap() == "sh").unwrap();
    for path in [script.clone(), script.with_extension("c")] {
        let trace = opened(&path, "").unwrap();
        assert_eq!(trace.diagnostics, []);
        assert_eq!(
            (finding_kinds(&trace), &*guilty_line(&trace)),
            (vec!["glue-cycle"], "*out = sum;")
        );
    }

    let mark = folder.path().join("mark");
    let added = format!(r#""-cc1" -load x.so -fno-such-flag -stats-file={}"#, mark.display());
    let text = fs::read_to_string(&script).unwrap().replace(r#""-cc1""#, &added);
    fs::write(&script, format!("{text}\ntouch {}\n", mark.display()).replace('\n', "\r\n"))
        .unwrap();
    let trace = opened(&script, "").unwrap();
    assert_eq!((trace.diagnostics.len(), finding_kinds(&trace)), (3, vec!["glue-cycle"]));
    assert!(!mark.exists());
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn a_list_of_compile_commands_gives_the_flags_and_not_the_program() {
    let folder = tempfile::tempdir().unwrap();
    let header = written(folder.path(), "include/scale.h", "#define SCALE(x) ((x) * FACTOR)\n");
    let path = written(
        folder.path(),
        "my src/a.cpp",
        "#include \"scale.h\"\nint f(int x) { return SCALE(x); }\n",
    );
    let entry = serde_json::json!([{
        "directory": ".",
        "file": "../my src/a.cpp",
        "command": "ccache /no/riscv32-unknown-elf-g++ -I../include -DFACTOR=8 -O2 -Wall -o a.o -c '../my src/a.cpp'",
    }]);
    let database = written(folder.path(), "build/compile_commands.json", &entry.to_string());
    let (options, monitor) = (with_compiler(&database.display().to_string()), Monitor::default());
    let trace = open(&Input::File(path), &options, &monitor).unwrap();
    assert_eq!(trace.verdict(), Verdict::Clean, "{:?}", trace.diagnostics);
    assert!(output(&trace, OutputKind::Assembly).contains("slli\ta0, a0, 3"));
    let read: Vec<PathBuf> =
        monitor.dependencies().iter().flat_map(|it| it.0.canonicalize()).collect();
    assert!(read.contains(&header.canonicalize().unwrap()), "{read:?}");

    let other = written(folder.path(), "b.c", "int g;");
    let error = open(&Input::File(other), &options, &monitor).unwrap_err();
    assert!(error.to_string().contains("has no entry for"), "{error}");
}

#[test]
#[ignore = "needs clang-22, rustc, llc-14 and llc-22"]
fn errors_are_at_their_lines_and_say_which_llc_is_needed() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text, place) in [
        ("-é.c", "\nint f() { /* é */ return x; }\n", "-é.c:2:26: error: use of undeclared"),
        ("my-crate.rs", "\npub fn é() -> u8 { x }\n", "my-crate.rs:2:20: error: cannot find"),
    ] {
        let error = opened(&written(folder.path(), name, text), "").unwrap_err();
        assert!(error.to_string().contains(place), "{error}");
    }
    let path = written(folder.path(), "a.c", "void f(char *p) { *p = 0; }\n");
    let mut options = with_compiler("clang-22 -O2");
    options.llc.path = Some("llc-14".into());
    let error = open(&Input::File(path), &options, &Monitor::default()).unwrap_err();
    let help = error.diagnostics().last().unwrap().help.clone().unwrap();
    assert!(help.contains("needs llc 22 or later"), "{help}");
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn debug_info_adds_no_instruction_and_a_line_has_one_short_place() {
    let trace =
        opened(&corpus("source/avr-glue-cycle.c"), "clang-22 -O2 -g --target=riscv32").unwrap();
    let recording = &trace.recordings[0];
    assert!(output(&trace, OutputKind::MachineIr).contains("DBG_VALUE"));
    assert!(recording.instructions.iter().all(|it| !it.text.contains("DBG_")));
    let dag = recording.dag_before(recording.stages()[0].steps.end);
    let (id, shift) = dag.nodes().find(|(_, node)| node.opcode() == "shl").unwrap();
    assert!(shift.debug_location().contains(" @[ ") && dag.to_text().contains(" @[ "));
    assert!(dag.line(id).unwrap().ends_with(", avr-glue-cycle.c:4:40"), "{:?}", dag.line(id));
}
