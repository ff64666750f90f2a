//! What the DAGs of one function share. LLVM keeps this in `FunctionLoweringInfo`.

use dagscope_trace::Text;
use dagscope_trace::isd::Vt;

use super::call_plan::CallPlan;

/// A function's virtual registers, stack frame and blocks.
#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionInfo {
    pub name: Text,
    /// Where its arguments arrive and its results leave.
    pub plan: CallPlan,
    /// The type of each virtual register, which is legal.
    pub vregs: Vec<Vt>,
    /// The argument registers, each with the virtual register that it is copied to on entry.
    pub live_ins: Vec<(u16, u32)>,
    pub frame: Vec<FrameObject>,
    /// By block number. A block that does not branch goes on to the next.
    pub blocks: Vec<BlockInfo>,
}

impl FunctionInfo {
    pub fn new_vreg(&mut self, ty: Vt) -> u32 {
        self.vregs.push(ty);
        self.vregs.len() as u32 - 1
    }

    /// The index of a new object in the function's own frame.
    pub fn stack_temporary(&mut self, size: u64, align: u64) -> u32 {
        self.add_frame_object(FrameObject { size, align, incoming_offset: None })
    }

    pub fn add_frame_object(&mut self, object: FrameObject) -> u32 {
        self.frame.push(object);
        self.frame.len() as u32 - 1
    }
}

/// What a `FrameIndex` points to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameObject {
    pub size: u64,
    pub align: u64,
    /// For an argument on the stack, how far it lies above the stack pointer at the call.
    pub incoming_offset: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockInfo {
    /// That of the IR block. A `switch` adds blocks, which share the name.
    pub name: Text,
    /// They all take effect at once, on entry.
    pub phis: Vec<Phi>,
}

#[derive(Clone, Debug)]
pub(crate) struct Phi {
    pub dest: u32,
    /// A virtual register and the number of the block for which it is taken.
    pub incoming: Vec<(u32, u32)>,
}
