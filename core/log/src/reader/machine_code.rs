//! Gathers the lines of machine code: whole functions, and instructions that were pasted alone.

use std::sync::Arc;

use dagscope_trace::{Output, OutputKind, Text, fatal};

use super::Reader;
use crate::machine::{self, MachineCode};
use crate::syntax::record::Record;

impl Reader {
    pub(super) fn loose_instruction(&mut self, text: &str, line: u32) {
        let follows = self.loose_instructions.as_ref().is_some_and(|code| code.is_next(line));
        if machine::defines_register(text) || (follows && machine::instruction(text).is_some()) {
            self.loose_instructions
                .get_or_insert_with(|| MachineCode::new("", line))
                .push(text, line);
        }
    }

    pub(super) fn continues_function(&mut self, text: &str, record: Record<'_>, line: u32) -> bool {
        let is_code = match record {
            Record::Other(text) => {
                fatal::complaint(text).is_none() && machine::function_start(text).is_none()
            }
            Record::Blank | Record::Scheduler(_) => true,
            _ => false,
        };
        if is_code && let Some(code) = &mut self.machine_function {
            code.push(text, line);
        }
        if !is_code || machine::is_function_end(text.trim_ascii()) {
            self.is_selecting = false;
            self.end_function();
        }
        is_code
    }

    pub(super) fn end_function(&mut self) {
        if let Some(code) = self.machine_function.take() {
            self.end_dag();
            let recordings = &self.recordings[self.first_of_function..];
            let is_same = |function: &Text| function.is_empty() || *function == code.function;
            let has_dag = recordings.last().is_some_and(|last| is_same(&last.function));
            self.keep_machine_code(code, !has_dag);
        }
    }

    pub(super) fn keep_machine_code(&mut self, code: MachineCode, as_recording: bool) {
        self.outputs.push(Output {
            kind: OutputKind::MachineIr,
            function: Some(code.function.clone()).filter(|name| !name.is_empty()),
            text: code.text.as_str().into(),
        });
        if as_recording {
            self.recordings.push(Arc::new(code.into_recording()));
        }
    }
}
