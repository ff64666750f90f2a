//! Everything the user can ask for by name. One table gives the menus, the palette and the list of
//! shortcuts their words and keys.

use egui::{Key, KeyboardShortcut, Modifiers};

/// Where a command is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Menu {
    File,
    Go,
    Node,
    View,
    Compare,
    Help,
}

impl Menu {
    pub const ALL: [(Self, &str); 6] = [
        (Self::File, "File"),
        (Self::Go, "Go"),
        (Self::Node, "Node"),
        (Self::View, "View"),
        (Self::Compare, "Compare"),
        (Self::Help, "Help"),
    ];
}

struct Entry {
    command: Command,
    menu: Menu,
    /// Whether a line is drawn above it in its menu.
    starts_group: bool,
    label: &'static str,
    keys: &'static [KeyboardShortcut],
}

const fn plain(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

const fn shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::SHIFT, key)
}

const fn alt(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::ALT, key)
}

const fn ctrl(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

const fn ctrl_shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key)
}

/// Declares the enum and its table together, so that neither can lack a command.
macro_rules! commands {
    ($($menu:ident {
        $first:ident $first_label:literal [$($first_key:expr),*]
        $(, $command:ident $label:literal [$($key:expr),*])* $(,)?
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command { $($first, $($command,)*)* }

        const TABLE: &[Entry] = &[$(
            Entry { command: Command::$first, menu: Menu::$menu, starts_group: true, label: $first_label, keys: &[$($first_key),*] },
            $(Entry { command: Command::$command, menu: Menu::$menu, starts_group: false, label: $label, keys: &[$($key),*] },)*
        )*];
    };
}

commands! {
    File {
        Open "Open…" [ctrl(Key::O)],
        Paste "Open the clipboard's text" [ctrl(Key::V)],
        Reload "Reload" [plain(Key::F5), ctrl(Key::R)],
        Cancel "Stop loading" [],
        Edit "Open in editor" [],
        Engine "Engine and target…" [ctrl(Key::T)],
    }
    File {
        Export "Export…" [ctrl(Key::E)],
        Report "Write a bug report…" [ctrl(Key::B)],
        Reduce "Reduce the IR…" [ctrl_shift(Key::R)],
        SaveTrace "Save the trace…" [ctrl(Key::S)],
        CopyImage "Copy image" [ctrl(Key::I)],
        CopyText "Copy as LLVM text" [ctrl(Key::L)],
    }
    File {
        Preferences "Preferences…" [ctrl(Key::Comma)],
        Close "Close" [ctrl(Key::W)],
        Quit "Quit" [ctrl(Key::Q)],
    }
    Go {
        Back "Back" [alt(Key::ArrowLeft), plain(Key::Backspace), plain(Key::BrowserBack)],
        Forward "Forward" [alt(Key::ArrowRight)],
    }
    Go {
        NextStep "Next step" [plain(Key::ArrowRight)],
        PreviousStep "Previous step" [plain(Key::ArrowLeft)],
        NextStage "Next stage" [shift(Key::ArrowRight)],
        PreviousStage "Previous stage" [shift(Key::ArrowLeft)],
        FirstStep "First step" [plain(Key::Home)],
        LastStep "Last step" [plain(Key::End)],
        Play "Play" [plain(Key::Space)],
    }
    Go {
        NextDag "Next DAG" [plain(Key::PageDown)],
        PreviousDag "Previous DAG" [plain(Key::PageUp)],
        Passes "The function's passes" [plain(Key::G)],
        NextFinding "Next finding" [plain(Key::N)],
    }
    Go {
        FilterSteps "Filter the steps" [plain(Key::B)],
        NextMatch "Run to the next match" [plain(Key::CloseBracket), plain(Key::F3)],
        PreviousMatch "Run back to the last match" [plain(Key::OpenBracket), shift(Key::F3)],
        SearchSteps "Search and count all steps…" [ctrl_shift(Key::F)],
        MarkRange "Mark changes from this step on" [plain(Key::M)],
        Prove "Prove this step" [shift(Key::V)],
        Bisect "Bisect with a test…" [],
    }
    Node {
        FindNode "Find a node" [plain(Key::Slash), ctrl(Key::F)],
        ToOperand "Walk to an operand" [plain(Key::ArrowUp)],
        ToUser "Walk to a user" [plain(Key::ArrowDown)],
        ToSibling "Walk to the next alternative" [shift(Key::ArrowUp), shift(Key::ArrowDown)],
        ToOrigin "Go to the step that made it" [plain(Key::H)],
        BreakOnNode "Filter the steps by this node" [shift(Key::B)],
    }
    Node {
        FocusAround "Focus on its surroundings" [plain(Key::A)],
        FocusOperands "Focus on its operands" [plain(Key::O)],
        FocusUsers "Focus on its users" [plain(Key::U)],
        FocusPath "Focus on the path to the last pin" [shift(Key::A)],
    }
    Node {
        Pin "Pin" [plain(Key::P)],
        ClearPins "Remove all pins" [shift(Key::P)],
        Clear "Clear the selection, focus or range" [plain(Key::Escape)],
    }
    View {
        Fit "Fit the graph" [plain(Key::F)],
        ZoomToStep "Zoom to what changed" [plain(Key::Z)],
        ZoomIn "Zoom in" [plain(Key::Plus), plain(Key::Equals)],
        ZoomOut "Zoom out" [plain(Key::Minus)],
    }
    View {
        Values "Values on the graph" [plain(Key::V)],
        HighlightFinding "Highlight the finding" [plain(Key::D)],
        SchedulerView "Scheduler's view" [plain(Key::S)],
        ChainOnly "Chain and glue only" [plain(Key::C)],
        AllEdges "Every edge in full" [plain(Key::E)],
        ClassicLayout "Classic layout" [],
        Tidy "Lay out afresh" [plain(Key::T)],
    }
    View {
        Navigator "Step list" [ctrl(Key::Num1)],
        Inspector "Inspector" [ctrl(Key::Num2)],
        TextPane "Text pane" [ctrl(Key::Num3)],
        FindText "Find in the text pane" [ctrl(Key::G)],
        Legend "Legend" [],
        Minimap "Minimap" [],
        DarkTheme "Dark theme" [ctrl(Key::D)],
    }
    Compare {
        CompareEngine "Compare with other settings…" [ctrl_shift(Key::T)],
        CompareFile "Compare with a file…" [],
        ComparePrevious "Compare with the run before" [],
        KeepRun "Keep this run to compare with" [],
    }
    Compare {
        ChangeList "List the changed functions" [plain(Key::L)],
        NextChange "Next changed function" [plain(Key::J)],
        PreviousChange "Previous changed function" [plain(Key::K)],
        Divergence "Go to the function's divergence" [shift(Key::D)],
        InspectOther "Inspect run B" [plain(Key::X)],
        StopComparing "Stop comparing" [],
    }
    Help {
        Palette "Command palette…" [ctrl(Key::P)],
        Shortcuts "Keyboard shortcuts" [plain(Key::Questionmark), plain(Key::F1)],
    }
}

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|entry| entry.command)
    }

    fn entry(self) -> &'static Entry {
        &TABLE[self as usize]
    }

    pub fn label(self) -> &'static str {
        self.entry().label
    }

    pub fn menu(self) -> Menu {
        self.entry().menu
    }

    pub fn starts_group(self) -> bool {
        self.entry().starts_group
    }

    /// Its main shortcut in words, such as `Shift+→`; empty if it has none.
    pub fn keys_text(self, ctx: &egui::Context) -> String {
        let Some(shortcut) = self.entry().keys.first() else { return String::new() };
        let key = match shortcut.logical_key {
            Key::ArrowLeft => "←",
            Key::ArrowRight => "→",
            Key::ArrowUp => "↑",
            Key::ArrowDown => "↓",
            Key::Escape => "Esc",
            key => key.symbol_or_name(),
        };
        match ctx.format_modifiers(shortcut.modifiers) {
            modifiers if modifiers.is_empty() => key.to_owned(),
            modifiers => format!("{modifiers}+{key}"),
        }
    }

    /// The command that a key press means.
    pub fn for_key(key: Key, mut modifiers: Modifiers) -> Option<Self> {
        // Which signs need Shift depends on the keyboard.
        modifiers.shift &= !matches!(key, Key::Questionmark | Key::Slash | Key::Plus | Key::Equals);
        let is_pressed = |shortcut: &KeyboardShortcut| {
            shortcut.logical_key == key && modifiers.matches_exact(shortcut.modifiers)
        };
        Self::all().find(|command| command.entry().keys.iter().any(is_pressed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shortcut_reaches_its_own_command() {
        for entry in TABLE {
            for shortcut in entry.keys {
                let found = Command::for_key(shortcut.logical_key, shortcut.modifiers);
                assert_eq!(found, Some(entry.command));
            }
        }
    }
}
