//! One flat address space: nothing, then functions, then variables and constants, then the stack.

use std::ops::Range;

use dagscope_trace::isd::Vt;
use rustc_hash::FxHashMap;

use super::Outcome;
use crate::ir::{GlobalId, GlobalKind, Module};
use crate::target::Target;

/// No object lies below this, so that a null pointer and small offsets from it are caught.
const FIRST_ADDRESS: u64 = 256;
/// The distance between the addresses of two functions.
const FUNCTION_BYTES: u64 = 4;
const MAX_DATA_BYTES: u64 = 256 << 20;
const STACK_BYTES: u64 = 8 << 20;

pub(super) struct Memory {
    bytes: Vec<u8>,
    big_endian: bool,
    /// By [`GlobalId`].
    addresses: Vec<u64>,
    functions: Vec<GlobalId>,
    pool: FxHashMap<(Vt, u128), u64>,
    /// Where the variables and constants are. The stack grows down to their end.
    data: Range<u64>,
}

impl Memory {
    /// Memory with every variable at its first value, and with these pool entries.
    pub fn new(module: &Module, target: &Target, constants: &[(Vt, u128)]) -> Outcome<Self> {
        let ids = || (0..module.globals.len() as u32).map(GlobalId);
        let variable = |id| match &module.global(id).kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        };
        let functions: Vec<GlobalId> = ids().filter(|id| variable(*id).is_none()).collect();
        let mut addresses = vec![0; module.globals.len()];
        for (id, at) in functions.iter().zip(0..) {
            addresses[id.index()] = FIRST_ADDRESS + at * FUNCTION_BYTES;
        }
        let start = FIRST_ADDRESS + functions.len() as u64 * FUNCTION_BYTES;
        let space = u64::try_from(target.pointer.mask()).unwrap_or(u64::MAX) & !63;
        let mut end = start;
        let mut place = |size: u64, align: u64| {
            let address = end.checked_next_multiple_of(align.max(1))?;
            end =
                address.checked_add(size.max(1)).filter(|end| *end < space.min(MAX_DATA_BYTES))?;
            Some(address)
        };
        let too_large =
            || format!("the variables take more than {} bytes", space.min(MAX_DATA_BYTES));
        for (id, variable) in ids().filter_map(|id| Some((id, variable(id)?))) {
            let align = variable.align.unwrap_or(module.types.align(variable.ty));
            addresses[id.index()] =
                place(module.types.size(variable.ty), align).ok_or_else(too_large)?;
        }
        let pool =
            constants.iter().map(|&(ty, bits)| Some(((ty, bits), place(ty.bytes().into(), 16)?)));
        let pool = pool.collect::<Option<_>>().ok_or_else(too_large)?;

        let bytes = vec![0; space.min((end + STACK_BYTES) & !63) as usize];
        let big_endian = target.layout.big_endian;
        let mut memory = Self { bytes, big_endian, addresses, functions, pool, data: start..end };
        for (id, variable) in ids().filter_map(|id| Some((id, variable(id)?))) {
            let image = module.initial_bytes(variable, &|id| memory.address_of(module.resolve(id)));
            let image = image.ok_or_else(|| {
                format!("the first value of @{} is not known", module.global(id).name)
            })?;
            memory.slice_mut(memory.address_of(id), image.len() as u64)?.copy_from_slice(&image);
        }
        for &(ty, bits) in constants {
            memory.store(memory.pool_address(ty, bits), ty, bits)?;
        }
        Ok(memory)
    }

    pub fn address_of(&self, id: GlobalId) -> u64 {
        self.addresses[id.index()]
    }

    pub fn pool_address(&self, ty: Vt, bits: u128) -> u64 {
        self.pool.get(&(ty, bits)).copied().unwrap_or(0)
    }

    pub fn function_at(&self, address: u64) -> Option<GlobalId> {
        let offset =
            address.checked_sub(FIRST_ADDRESS).filter(|offset| offset % FUNCTION_BYTES == 0)?;
        self.functions.get(usize::try_from(offset / FUNCTION_BYTES).ok()?).copied()
    }

    /// The addresses that the stack may take.
    pub fn stack(&self) -> Range<u64> {
        self.data.end..self.bytes.len() as u64
    }

    fn range(&self, address: u64, length: u64) -> Outcome<Range<usize>> {
        match address.checked_add(length) {
            _ if length == 0 => Ok(0..0),
            Some(end) if address >= self.data.start && end <= self.stack().end => {
                Ok(address as usize..end as usize)
            }
            _ => Err(format!("there is no memory for {length} bytes at address {address:#x}")),
        }
    }

    pub fn slice(&self, address: u64, length: u64) -> Outcome<&[u8]> {
        Ok(&self.bytes[self.range(address, length)?])
    }

    pub fn slice_mut(&mut self, address: u64, length: u64) -> Outcome<&mut [u8]> {
        let range = self.range(address, length)?;
        Ok(&mut self.bytes[range])
    }

    pub fn load(&self, address: u64, ty: Vt) -> Outcome<u128> {
        let bytes = self.slice(address, ty.bytes().into())?.iter();
        let join = |bits: u128, byte: &u8| bits << 8 | u128::from(*byte);
        Ok(if self.big_endian { bytes.fold(0, join) } else { bytes.rev().fold(0, join) }
            & ty.mask())
    }

    pub fn store(&mut self, address: u64, ty: Vt, bits: u128) -> Outcome<()> {
        let big_endian = self.big_endian;
        let bytes = self.slice_mut(address, ty.bytes().into())?;
        bytes.copy_from_slice(&(bits & ty.mask()).to_le_bytes()[..bytes.len()]);
        if big_endian {
            bytes.reverse();
        }
        Ok(())
    }
}
