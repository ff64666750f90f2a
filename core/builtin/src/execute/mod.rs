//! Runs the emitted machine code, in its scheduled order, by what each instruction declares.
//!
//! Nothing here looks at the IR's instructions or at a DAG, so a result that agrees with another
//! compiler's is evidence for every stage of the pipeline.

mod calls;
mod library;
mod memory;
mod operands;
mod processor;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use dagscope_trace::isd::Vt;
use dagscope_trace::{Diagnostic, Error, Monitor, Trace};
use rustc_hash::FxHashMap;

use self::memory::Memory;
use self::processor::Processor;
use super::dag::Payload;
use super::emit::MachineFunction;
use super::function::FunctionInfo;
use super::target::Target;
use crate::ir::{GlobalId, Module};

/// What undefined bits read as. It is not zero, so that code that relies on them goes wrong.
const GARBAGE: u128 = u128::MAX / 0xff * 0xa5;
const DIVISION: &str = "it divides by zero, or its quotient overflows";

/// Why a run stops, in words.
type Outcome<T> = Result<T, String>;

/// A module that the built-in pipeline has lowered, whose functions can be run.
#[derive(Debug)]
pub struct Executable {
    pub trace: Trace,
    pub(super) module: Module,
    pub(super) target: Arc<Target>,
    pub(super) functions: Vec<(FunctionInfo, MachineFunction)>,
}

impl Executable {
    /// How it was lowered.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Calls a function, with every variable at its first value, and prints what it returns.
    ///
    /// An integer argument is decimal or `0x` and hex digits, with or without a minus. A float is
    /// decimal, `inf`, `NaN`, or its bits in hex. `@name` is the address of a global. A vector or
    /// an aggregate takes one argument for each scalar in it.
    ///
    /// An integer is printed as unsigned decimal and a float so that it reads back exactly. Several
    /// scalars are joined by commas, and `void` gives an empty text.
    pub fn run(
        &self,
        function: &str,
        arguments: &[impl AsRef<str>],
        monitor: &Monitor,
    ) -> Result<String, Error> {
        let name = function.strip_prefix('@').unwrap_or(function);
        let index = self.functions.iter().position(|(info, _)| &*info.name == name);
        let index = index.ok_or_else(|| self.no_function(name))?;
        let plan = &self.functions[index].0.plan;
        let types =
            |slots| calls::lanes(slots).map(|(slot, _)| slot.ty.element()).collect::<Vec<Vt>>();
        let parameters = types(&plan.arguments);
        if arguments.len() != parameters.len() {
            let list: Vec<String> = parameters.iter().map(Vt::to_string).collect();
            let plural = if list.len() == 1 { "" } else { "s" };
            let (count, list, given) = (list.len(), list.join(", "), arguments.len());
            return Err(Error::new(format!(
                "@{name}({list}) takes {count} argument{plural}, not {given}"
            )));
        }
        let memory = Memory::new(&self.module, &self.target, &self.pool()).map_err(Error::new)?;
        let argument = |(text, ty): (&str, Vt)| {
            self.argument(text.trim(), ty, &memory)
                .map_err(|why| Error::new(format!("the argument `{text}` {why}")))
        };
        let values = arguments.iter().map(AsRef::as_ref).zip(parameters).map(argument);
        let values = values.collect::<Result<Vec<u128>, Error>>()?;
        let mut processor = Processor::new(self, memory);
        let results = processor.call_from_outside(index, &values, monitor).map_err(Error::new)?;
        let printed =
            results.into_iter().zip(types(&plan.results)).map(|(bits, ty)| text::print(bits, ty));
        Ok(printed.collect::<Vec<String>>().join(","))
    }

    fn argument(&self, text: &str, ty: Vt, memory: &Memory) -> Outcome<u128> {
        let Some(name) = text.strip_prefix('@') else { return text::parse(text, ty) };
        let index = self.module.globals.iter().position(|global| global.name == name);
        let id = GlobalId(index.ok_or("names no global of the module")? as u32);
        Ok(memory.address_of(self.module.resolve(id)).into())
    }

    fn no_function(&self, name: &str) -> Error {
        if let Some(left_out) =
            self.module.left_out.iter().find(|own| own.function.as_deref() == Some(name))
        {
            return left_out.clone().into();
        }
        let defined = || self.module.functions.iter().map(|function| function.name.as_str());
        if defined().any(|own| own == name) {
            let error =
                Diagnostic::error(format!("@{name} could not be lowered, so it has no code"));
            return error.with_help("`dagscope check` tells why").into();
        }
        let mut error = Diagnostic::error(format!("the module defines no function @{name}"));
        let known: Vec<&str> = defined().take(20).collect();
        if !known.is_empty() {
            error.help = Some(format!("it has {}", known.join(", ")));
        }
        error.into()
    }

    /// The index in `functions` of each global that has one.
    fn functions_by_global(&self) -> Vec<Option<usize>> {
        let by_name: FxHashMap<&str, usize> =
            self.functions.iter().map(|(info, _)| &*info.name).zip(0..).collect();
        self.module
            .globals
            .iter()
            .map(|global| by_name.get(global.name.as_str()).copied())
            .collect()
    }

    /// The constants that the code loads from the pool.
    fn pool(&self) -> Vec<(Vt, u128)> {
        let blocks = self.functions.iter().flat_map(|(_, machine)| machine.blocks.iter().flatten());
        let operands = blocks.flat_map(|block| &block.instructions).flat_map(|own| &own.operands);
        let mut pool: Vec<(Vt, u128)> = operands
            .filter_map(|operand| {
                if let Payload::Pool { ty, bits } = *operand { Some((ty, bits)) } else { None }
            })
            .collect();
        pool.sort_unstable();
        pool.dedup();
        pool
    }
}
