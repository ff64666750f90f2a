//! From the keyboard, the clipboard and dropped files to actions.

use dagscope_core::Input;
use egui::{Context, Event, FocusDirection, Key, Modifiers, PointerButton, Popup};

use super::action::Action;
use super::command::Command;

/// Takes the events that mean something to the window, in order, and leaves the rest to widgets.
pub fn take_actions(ctx: &Context) -> Vec<Action> {
    let dropped = ctx.input(|input| Some(input.raw.dropped_files.first()?.path().to_owned()));
    let mut actions = Vec::from_iter(dropped.map(|path| Action::Open(Input::File(path))));
    if Popup::is_any_open(ctx) {
        return actions;
    }
    let is_typing = ctx.text_edit_focused();
    let has_focus = ctx.memory(|memory| memory.focused().is_some());
    ctx.input_mut(|input| {
        let mut took_key = false;
        input.events.retain(|event| {
            let action = match event {
                // The character of a key that opened a search must not be typed into it.
                Event::Text(_) if took_key => return false,
                Event::Paste(text) if !is_typing => {
                    Some(Action::Open(Input::text("pasted text", text)))
                }
                Event::PointerButton { button: PointerButton::Extra1, pressed: true, .. } => {
                    Some(Action::Run(Command::Back))
                }
                Event::PointerButton { button: PointerButton::Extra2, pressed: true, .. } => {
                    Some(Action::Run(Command::Forward))
                }
                // Space presses the button that Tab has reached.
                Event::Key { key: Key::Space, .. } if has_focus => None,
                Event::Key { key, modifiers, pressed: true, .. } => {
                    let is_chord = modifiers.command || *key == Key::F5;
                    action_for(*key, *modifiers).filter(|_| is_chord || !is_typing)
                }
                _ => None,
            };
            took_key = action.is_some();
            actions.extend(action);
            !took_key
        });
    });
    if !actions.is_empty() {
        ctx.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    }
    actions
}

fn action_for(key: Key, modifiers: Modifiers) -> Option<Action> {
    let digit = key.name().parse().ok().filter(|_| !modifiers.command && !modifiers.alt);
    // Pasting arrives as an event of its own.
    let command = Command::for_key(key, modifiers).filter(|command| *command != Command::Paste);
    command.map(Action::Run).or(digit.map(Action::WalkToOperand))
}
