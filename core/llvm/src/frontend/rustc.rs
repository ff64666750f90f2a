//! Rust, through rustc.

use std::path::Path;
use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use dagscope_trace::{Diagnostic, Error, Monitor, files};
use regex::Regex;

use super::Compiled;
use super::run::{Asked, Run, major_after};
use crate::find::locate;
use crate::{LlcOptions, module_triple};

pub(super) fn compile(
    path: &Path,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Compiled, Error> {
    let Asked { program, mut flags, database: None } = Asked::new(&options.compiler)? else {
        return Err(Error::new("a compile_commands.json is for C and C++, not for Rust"));
    };
    // Elsewhere than in a scratch folder, a rust-toolchain.toml could choose the program.
    let is_the_users_own = !options.compiler.is_empty();
    if program.is_none() && level(&flags).is_none() {
        flags.push("-O".to_owned());
    }
    let program = program.or_else(|| locate(Path::new("rustc"))).ok_or_else(|| {
        Diagnostic::error(format!("{} is Rust, and no rustc is on PATH", path.display()))
            .with_help("install it, or name one with --compiler")
    })?;
    let run = Run::new(program, is_the_users_own, options, monitor)?;
    // rustup takes a toolchain only as the first argument.
    let toolchain = flags.iter().take_while(|flag| flag.starts_with('+')).cloned();
    let version = run.output(&toolchain.chain(["-vV".to_owned()]).collect::<Vec<_>>())?;
    let llvm = major_after("LLVM version: ", &version.stdout).ok_or_else(|| {
        let message =
            format!("{} is Rust, and {} is no rustc with LLVM", path.display(), run.name());
        Diagnostic::error(message)
            .with_help(version.stderr.lines().next().unwrap_or("see --compiler"))
    })?;

    let mut arguments = with_defaults(flags.clone(), &files::read_text(path)?);
    arguments.extend([
        format!("--emit=llvm-ir={},dep-info={}", run.ir_file(), run.rule_file()),
        format!("--out-dir={}", Path::new(&run.ir_file()).with_file_name("").display()),
        "--error-format=short".to_owned(),
        "--color=never".to_owned(),
        run.argument_for(path),
    ]);
    if !flags.iter().any(|flag| flag.starts_with("--crate-name")) {
        arguments.push(format!("--crate-name={}", crate_name(path)));
    }
    let ir = run.ir(path, &arguments)?;
    let flags = llc_flags(&flags, &ir);
    Compiled::new(path, ir, flags, llvm)
}

/// Adds what it takes to compile one file by itself, unless the user has said otherwise.
fn with_defaults(mut flags: Vec<String>, source: &str) -> Vec<String> {
    static MAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:pub )?fn main\("));
    let has = |start: &str| flags.iter().any(|flag| flag.starts_with(start));
    let mut added = vec!["-Ccodegen-units=1"];
    if !has("--edition") {
        added.push("--edition=2021");
    }
    if !has("-g") && codegen_option(&flags, "debuginfo").is_none() {
        added.push("-Cdebuginfo=line-tables-only");
    }
    if !has("--crate-type") && !has("--test") && !MAIN.is_match(source) {
        // A library would leave its small functions for its users to compile.
        added.extend(["--crate-type=lib", "-Clink-dead-code"]);
    }
    flags.extend(added.into_iter().map(str::to_owned));
    flags
}

fn crate_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// Each value of `-C name=value`, in any of its spellings.
fn codegen_options<'a>(flags: &'a [String], name: &'a str) -> impl Iterator<Item = &'a str> {
    flags.iter().filter_map(move |flag| {
        let option = flag.trim_start_matches("--codegen=").trim_start_matches("-C");
        option.split_once('=').filter(|(own, _)| own.replace('_', "-") == name).map(|it| it.1)
    })
}

fn codegen_option<'a>(flags: &'a [String], name: &'a str) -> Option<&'a str> {
    codegen_options(flags, name).last()
}

fn level(flags: &[String]) -> Option<&str> {
    match codegen_option(flags, "opt-level") {
        Some("s" | "z") => Some("2"),
        None if flags.iter().any(|flag| flag == "-O") => Some("3"),
        level => level,
    }
}

/// All but the level follows from the target, and is in the IR.
fn llc_flags(rustc_flags: &[String], ir: &str) -> Vec<String> {
    // A function with `#[target_feature]` has more than the rest.
    let attribute = |name: &str| {
        let groups = ir.lines().filter(|line| line.starts_with("attributes #"));
        let groups = groups.filter(|line| line.contains("\"target-cpu\""));
        let value = |line| str::split_once(line, &format!("\"{name}\"=\""))?.1.split('"').next();
        groups.map(|line| value(line).unwrap_or_default()).min_by_key(|value| value.len())
    };
    let module_flag = |name: &str| ir.split_once(&format!(", !\"{name}\", "))?.1.split('}').next();
    let abi = module_flag("target-abi").map(|value| value.trim_matches(['!', '"']));
    let relocation = if module_flag("PIC Level").is_some() { "pic" } else { "static" };
    let named = [
        ("mtriple", module_triple(ir)),
        ("mcpu", attribute("target-cpu")),
        ("mattr", attribute("target-features")),
        ("target-abi", abi),
        ("relocation-model", Some(relocation)),
    ];
    let named = named.into_iter().filter(|(_, value)| value.is_some_and(|it| !it.is_empty()));
    let mut flags: Vec<String> =
        named.map(|(name, value)| format!("-{name}={}", value.unwrap_or_default())).collect();
    flags.extend([format!("-O{}", level(rustc_flags).unwrap_or("0")), "-trap-unreachable".into()]);
    let passed_on = codegen_options(rustc_flags, "llvm-args").flat_map(str::split_whitespace);
    flags.extend(passed_on.map(str::to_owned));
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn llc_gets_the_targets_settings_and_the_level() {
        let ir = r#"target triple = "riscv64-unknown-linux-gnu"
attributes #0 = { "target-cpu"="generic-rv64" "target-features"="+m,+d,+v" }
attributes #1 = { nounwind }
attributes #2 = { "target-cpu"="generic-rv64" "target-features"="+m,+d" }
!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 1, !"target-abi", !"lp64d"}
"#;
        let flags = ["-C", "opt-level=s", "-Cllvm-args=-a -b=1"].map(String::from);
        let expected = "-mtriple=riscv64-unknown-linux-gnu -mcpu=generic-rv64 -mattr=+m,+d \
            -target-abi=lp64d -relocation-model=pic -O2 -trap-unreachable -a -b=1";
        assert_eq!(llc_flags(&flags, ir).join(" "), expected);
    }
}
