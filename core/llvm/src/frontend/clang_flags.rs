//! Which of a file's flags clang may be given, and what clang's flags mean for llc.
//!
//! As with a `RUN:` line, a flag passes only when it is known to be harmless. clang runs in a scratch
//! folder then, so a value that is a plain word can name no file outside it.

use std::iter::Peekable;
use std::path::Path;
use std::slice::Iter;

use crate::compile_commands::with_absolute_path;

/// How the flags begin that shape the language, the target or the code, in the driver or in `-cc1`.
const HARMLESS: &[&str] = &[
    "-f",
    "-m",
    "-g",
    "-O",
    "-x",
    "-std",
    "-ansi",
    "-nostd",
    "-nobuiltininc",
    "-nogpu",
    "-pthread",
    "-pic-",
    "-static-define",
    "--target=",
    "-target-",
    "-debug-info-",
    "-debugger-tuning=",
    "-dwarf-version=",
    "-vectorize-",
    "-exception-model",
    "-complex-range=",
    "-relaxed-aliasing",
    "-no-",
    "-new-struct-path-tbaa",
    "-disable-llvm-",
    "-disable-O0-optnone",
    "-disable-red-zone",
    "-enable-noundef-analysis",
    "-opaque-pointers",
    "-split-stacks",
    "-stack-",
    "-cl-",
    "-pg",
];

/// Of the harmless ones, those whose value is the next word.
const TAKE_A_WORD: &[&str] = &[
    "-x",
    "-triple",
    "-aux-triple",
    "-target",
    "-arch",
    "-target-cpu",
    "-tune-cpu",
    "-target-feature",
    "-target-abi",
    "-mrelocation-model",
    "-pic-level",
    "-mfloat-abi",
    "-mfpmath",
    "-mthread-model",
    "-meabi",
    "-mregparm",
    "-msmall-data-limit",
    "-mlimit-float-precision",
    "-stack-protector",
    "-stack-protector-buffer-size",
    "-exception-model",
    "-fvisibility",
    "-ftemplate-depth",
    "-fconstexpr-depth",
    "-fconstexpr-steps",
    "-fbracket-depth",
    "-function-alignment",
];

/// Words in a flag that may load code or start another program.
const DANGEROUS: &[&str] =
    &["plugin", "load", "-gen-", "-gcc-", "-fuse-ld", "integrated-cc1", "targets="];

/// How the flags begin that concern only messages, side files or the output, and so are left out in
/// silence.
const NEEDLESS: &[&str] = &[
    "-W",
    "-w",
    "-R",
    "-M",
    "-pedantic",
    "-pipe",
    "-Qunused",
    "-emit-",
    "-disable-free",
    "-clear-ast-before-backend",
    "-discard-value-names",
    "-sys-header-deps",
    "-fcolor-diagnostics",
    "-fdiagnostics-",
    "-fmessage-length",
    "-fcrash-diagnostics",
    "-fdebug-compilation-dir",
    "-fcoverage-compilation-dir",
    "-fdebug-prefix-map",
    "-ffile-prefix-map",
    "-fmacro-prefix-map",
    "-fcoverage-prefix-map",
    "-ftime-",
    "-fstack-usage",
    "-flto",
    "-fno-lto",
    "-gsplit-dwarf",
    "-target-linker-version",
    "-crash-diagnostics-dir",
];

/// Likewise, those whose value is the next word.
const NEEDLESS_WITH_A_WORD: &[&str] = &[
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-main-file-name",
    "-dumpdir",
    "-dependency-file",
    "-ferror-limit",
    "-resource-dir",
    "-internal-isystem",
    "-internal-externc-isystem",
    "-fdebug-compilation-dir",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-target-linker-version",
    "-dwarf-debug-flags",
    "-coverage-notes-file",
    "-coverage-data-file",
];

/// A feature of ARM that no backend knows.
const FOR_THE_FRONT_END: &str = "+soft-float-abi";

#[derive(Default)]
pub(super) struct Vetted {
    pub kept: Vec<String>,
    /// Those that may make a difference to the IR, each with the reason.
    pub dropped: Vec<(String, &'static str)>,
}

/// `objection` judges a flag of LLVM's own. Relative paths begin at `directory`.
pub(super) fn vet(
    words: &[String],
    directory: &Path,
    objection: &dyn Fn(&str) -> Option<&'static str>,
) -> Vetted {
    let mut vetted = Vetted::default();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        match with_absolute_path(word, &mut words, directory) {
            Some(flag) => vetted.kept.extend(flag),
            None => vetted.take(word, &mut words, objection),
        }
    }
    vetted
}

impl Vetted {
    fn take(
        &mut self,
        word: &str,
        following: &mut Peekable<Iter<'_, String>>,
        objection: &dyn Fn(&str) -> Option<&'static str>,
    ) {
        let begins_with =
            |starts: &[&str], flag: &str| starts.iter().any(|it| flag.starts_with(it));
        let takes_a_word = TAKE_A_WORD.contains(&word)
            || NEEDLESS_WITH_A_WORD.contains(&word)
            || matches!(word, "-D" | "-U" | "-mllvm" | "-Xclang" | "-include-pch");
        let value = following.next_if(|_| takes_a_word).map(String::as_str);
        let flag: Vec<String> = [word].into_iter().chain(value).map(str::to_owned).collect();
        let is_plain = |text: &String| !text.contains(['/', '\\', '\0']) && !text.contains("..");
        let reason = match (word, value) {
            _ if flag.iter().any(|text| text.starts_with('@')) => {
                Some("it would name a file to read")
            }
            // What is no flag is the source, which is given anew.
            ("-c" | "-S" | "--", _) => return,
            _ if !word.starts_with('-') || NEEDLESS_WITH_A_WORD.contains(&word) => return,
            _ if word.starts_with("-Wp,-D") && !word[4..].contains(',') => {
                return self.kept.push(word[4..].to_owned());
            }
            ("-mllvm", Some(value)) if begins_with(NEEDLESS, value) => return,
            _ if begins_with(NEEDLESS, word) => return,
            (_, None) if takes_a_word => Some("it lacks its value"),
            _ if word.starts_with("-D") || word.starts_with("-U") => None,
            ("-mllvm", Some(value)) => objection(value),
            _ if DANGEROUS.iter().any(|part| word.contains(part))
                && word != "-mspeculative-load-hardening" =>
            {
                Some("it could load code or start another program")
            }
            _ if word.starts_with("-mllvm") => Some("it is not known to be harmless"),
            _ if !TAKE_A_WORD.contains(&word) && !begins_with(HARMLESS, word) => {
                Some("it is not known to be harmless")
            }
            _ if !flag.iter().all(is_plain) => Some("its value could name a file"),
            // It takes a value that we do not know of, and the next flag would become that.
            (_, None)
                if !word.contains('=')
                    && following.len() > 1
                    && following.peek().is_some_and(|it| is_a_value(it)) =>
            {
                Some("it is not known to be harmless")
            }
            _ => None,
        };
        match reason {
            Some(reason) => self.dropped.push((flag.join(" "), reason)),
            None => self.kept.extend(flag),
        }
    }

    /// Drops the flags that clang's messages call unknown. Whether there were any.
    pub fn drop_unknown(&mut self, messages: &str) -> bool {
        let is_unknown = |flag: &mut String| {
            ["unknown argument: '", "unknown argument '", "unsupported option '"]
                .iter()
                .any(|words| messages.contains(&format!("{words}{flag}'")))
        };
        let unknown: Vec<String> = self.kept.extract_if(.., is_unknown).collect();
        self.dropped
            .extend(unknown.iter().map(|flag| (flag.clone(), "this version does not have it")));
        !unknown.is_empty()
    }
}

/// Whether a word is neither a flag nor the source.
fn is_a_value(word: &str) -> bool {
    !word.starts_with(['-', '@']) && super::SourceKind::of(Path::new(word)).is_none()
}

/// What a compiler's name says, as in `arm-none-eabi-g++`. The program itself is never run.
pub(super) fn implied_by(program: &str) -> Vec<String> {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let triple = name.rsplit_once('-').map(|(triple, _)| format!("--target={triple}"));
    triple.into_iter().chain(name.ends_with("++").then(|| "--driver-mode=g++".to_owned())).collect()
}

/// The user's own flags, for a clang that runs in another folder.
pub(super) fn with_absolute_paths(flags: &[String]) -> Vec<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let (mut words, mut absolute) = (flags.iter(), Vec::new());
    while let Some(word) = words.next() {
        let flag = with_absolute_path(word, &mut words, &here);
        absolute.extend(flag.unwrap_or_else(|| vec![crate::anchored(word)]));
    }
    absolute
}

/// The flags that set llc up as the arguments of `clang -cc1` set up its backend.
pub(super) fn for_llc(cc1: &[String]) -> Vec<String> {
    let values = |name: &'static str| {
        cc1.iter().enumerate().filter_map(move |(at, word)| match word.strip_prefix(name)? {
            "" => cc1.get(at + 1).map(String::as_str),
            joined => joined.strip_prefix('='),
        })
    };
    let mut flags = Vec::new();
    for (own, llcs) in [
        ("-triple", "mtriple"),
        ("-target-cpu", "mcpu"),
        ("-target-abi", "target-abi"),
        ("-mfloat-abi", "float-abi"),
        ("-mcmodel", "code-model"),
        ("-mthread-model", "thread-model"),
        ("-exception-model", "exception-model"),
        ("-meabi", "meabi"),
    ] {
        let value = values(own).next_back().map(|it| if it == "softfp" { "soft" } else { it });
        flags.extend(value.map(|value| format!("-{llcs}={value}")));
    }
    let is_riscv = values("-triple").any(|triple| triple.starts_with("riscv"));
    // For RISC-V clang names each of hundreds of extensions that is off. Each function does too.
    let features: Vec<&str> = values("-target-feature")
        .filter(|it| !is_riscv || it.starts_with('+'))
        .filter(|it| *it != FOR_THE_FRONT_END)
        .collect();
    flags.extend((!features.is_empty()).then(|| format!("-mattr={}", features.join(","))));
    let level = match cc1.iter().filter_map(|word| word.strip_prefix("-O")).next_back() {
        None | Some("0") => 0,
        Some("" | "1" | "g") => 1,
        Some("2" | "s" | "z") => 2,
        Some(_) => 3,
    };
    flags.push(format!("-O{level}"));
    let relocation = values("-mrelocation-model").next_back().unwrap_or("pic");
    flags.push(format!("-relocation-model={relocation}"));
    for (own, llcs) in [
        ("-femulated-tls", "-emulated-tls"),
        ("-ffunction-sections", "-function-sections"),
        ("-fdata-sections", "-data-sections"),
    ] {
        flags.extend(cc1.iter().any(|word| word == own).then(|| llcs.to_owned()));
    }
    // X86 goes by the flags in the IR, and warns of this one.
    let is_x86 =
        values("-triple").any(|triple| triple.starts_with("x86") || triple.contains("86-"));
    flags.extend(
        (!is_x86 && values("-ffp-contract").next_back() == Some("fast"))
            .then(|| "-fp-contract=fast".to_owned()),
    );
    let passed_on = values("-mllvm").filter(|flag| !flag.starts_with("-crash-diagnostics-dir"));
    flags.extend(passed_on.map(str::to_owned));
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shlex::split(line).unwrap()
    }

    fn vetted(line: &str) -> (String, Vec<String>) {
        let objection = |flag: &str| flag.contains("load").then_some("no");
        let vetted = vet(&words(line), Path::new("/build"), &objection);
        (vetted.kept.join(" "), vetted.dropped.into_iter().map(|(flag, _)| flag).collect())
    }

    #[test]
    fn what_shapes_the_code_passes_and_what_names_the_output_goes_in_silence() {
        let line = "-DDIR=/a/b -Iinc -isystem /sys -O2 -Wall -Wp,-DX=1 -march=armv8-a+sve -fPIC -MD \
            -MF a.d -std=c11 -mllvm -enable-misched=0 -target-feature -neon -o a.o -c ../a.c";
        let kept = "-DDIR=/a/b -I/build/inc -isystem /sys -O2 -DX=1 -march=armv8-a+sve -fPIC -std=c11 \
            -mllvm -enable-misched=0 -target-feature -neon";
        assert_eq!(vetted(line), (kept.to_owned(), vec![]));
    }

    #[test]
    fn nothing_that_could_load_code_or_write_elsewhere_passes() {
        for flag in [
            "-fplugin=libx.so",
            "-fpass-plugin=x",
            "-load",
            "-Xclang -load",
            "-mllvm -load=x",
            "-mllvm=-load=x",
            "-B.",
            "--config=x",
            "@flags",
            "-D @flags",
            "-fproc-stat-report=/etc/passwd",
            "-fmodules-cache-path=..",
            "-fopenmp-targets=nvptx64",
            "-gen-cdb-fragment-path",
            "-ast-view",
            "-x",
        ] {
            assert_eq!(vetted(flag), (String::new(), vec![flag.to_owned()]));
        }
        assert_eq!(vetted("-fnew-thing 3 -O2").0, "-O2");
    }

    #[test]
    fn a_cross_compilers_name_gives_the_target() {
        assert_eq!(
            implied_by("/opt/arm-none-eabi-g++-13.2"),
            ["--target=arm-none-eabi", "--driver-mode=g++"]
        );
        assert_eq!(implied_by("clang-22"), [""; 0]);
    }

    #[test]
    fn llc_gets_the_backends_settings() {
        let cc1 = "clang -cc1 -triple armv7-linux-gnueabi -Os -mrelocation-model static -target-cpu \
            cortex-a9 -target-feature +neon -target-feature -d32 -target-abi aapcs -mfloat-abi soft \
            -ffp-contract=fast -mcmodel=small -mllvm -x=1 a.c";
        let expected = "-mtriple=armv7-linux-gnueabi -mcpu=cortex-a9 -target-abi=aapcs -float-abi=soft \
            -code-model=small -mattr=+neon,-d32 -O2 -relocation-model=static -fp-contract=fast -x=1";
        assert_eq!(for_llc(&words(cc1)).join(" "), expected);
    }
}
