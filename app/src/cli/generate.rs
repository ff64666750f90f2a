//! `dagscope generate`: the files that go with an installed program.

use std::io::Write;

use clap_complete::Shell;

use super::outcome::{Outcome, Status};

#[derive(Debug, clap::Args)]
pub struct Generate {
    /// What to print
    #[arg(value_enum)]
    file: File,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum File {
    /// Completions for bash
    Bash,
    /// Completions for zsh
    Zsh,
    /// Completions for fish
    Fish,
    /// Completions for PowerShell
    Powershell,
    /// The manual page
    Man,
    /// The desktop entry
    Desktop,
    /// The icon, as SVG
    Icon,
}

impl Generate {
    pub(super) fn run(self, mut program: clap::Command, out: &mut dyn Write) -> Outcome {
        let mut bytes = Vec::new();
        let mut completions =
            |shell: Shell| clap_complete::generate(shell, &mut program, "dagscope", &mut bytes);
        match self.file {
            File::Bash => completions(Shell::Bash),
            File::Zsh => completions(Shell::Zsh),
            File::Fish => completions(Shell::Fish),
            File::Powershell => completions(Shell::PowerShell),
            File::Man => manual(program, &mut bytes)?,
            File::Desktop => bytes.extend(include_bytes!("../../desktop/dagscope.desktop")),
            File::Icon => bytes.extend(include_bytes!("../../icon/dagscope.svg")),
        }
        out.write_all(&bytes)?;
        Ok(Status::Done)
    }
}

/// One page for all commands, so that it is one file to install.
fn manual(program: clap::Command, out: &mut Vec<u8>) -> std::io::Result<()> {
    let mut command = program.disable_help_subcommand(true);
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    let is_shared =
        |id: &clap::Id| id != "file" && command.get_arguments().any(|shared| shared.get_id() == id);
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        let own = subcommand.clone().mut_args(|argument| {
            let hidden = is_shared(argument.get_id());
            argument.hide(hidden).help_heading(None)
        });
        let (page, mut section) = (clap_mangen::Man::new(own), Vec::new());
        page.render_description_section(&mut section)?;
        page.render_options_section(&mut section)?;
        writeln!(out, ".SH \"DAGSCOPE {}\"", subcommand.get_name().to_uppercase())?;
        for line in
            String::from_utf8_lossy(&section).lines().filter(|line| !line.starts_with(".SH"))
        {
            writeln!(out, "{line}")?;
        }
    }
    page.render_extra_section(out)
}
