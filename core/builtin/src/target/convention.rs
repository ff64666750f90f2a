//! The calling convention, as data. `call_plan` does the assigning.

use dagscope_semantics::syntax::{Parsed, Statement};
use dagscope_trace::isd::{Op, Vt};

use super::Registers;
use super::settings::scalar_type;

#[derive(Debug)]
pub(crate) struct Convention {
    pub arguments: Vec<Bank>,
    pub returns: Vec<Bank>,
    pub stack_pointer: u16,
    /// The least number of bytes that an argument takes on the stack.
    pub stack_slot: u64,
    pub stack_align: u64,
    /// Whether a value of several parts goes all in registers or all on the stack.
    pub whole_arguments: bool,
    /// Whether its most significant part takes the first register.
    pub reverse_parts: bool,
    /// Whether it starts at an even position.
    pub even_pairs: bool,
    pub call_node: Op,
    pub return_node: Op,
}

impl Default for Convention {
    fn default() -> Self {
        Self {
            arguments: Vec::new(),
            returns: Vec::new(),
            stack_pointer: 0,
            stack_slot: 0,
            stack_align: 0,
            whole_arguments: false,
            reverse_parts: false,
            even_pairs: false,
            call_node: Op::Call,
            return_node: Op::Call,
        }
    }
}

/// Lists of registers that overlap: taking a position in one takes it in all.
#[derive(Debug)]
pub(crate) struct Bank(Vec<(Vt, Vec<u16>)>);

impl Bank {
    pub fn registers(&self, ty: Vt) -> Option<&[u16]> {
        self.0.iter().find(|(own, _)| *own == ty).map(|(_, registers)| registers.as_slice())
    }

    /// Reads `TYPE REGISTER…, …` into `banks`, where it takes over its types from earlier lines.
    pub fn read(banks: &mut Vec<Self>, statement: &mut Statement, known: &Registers) -> Parsed<()> {
        let bank = Self(
            statement
                .list(|statement| Ok((scalar_type(statement)?, known.read_list(statement)?)))?,
        );
        for earlier in banks.iter_mut() {
            earlier.0.retain(|(ty, _)| bank.registers(*ty).is_none());
        }
        banks.retain(|earlier| !earlier.0.is_empty());
        banks.push(bank);
        Ok(())
    }
}
