//! What one line of a log says.

use dagscope_trace::DagStage;

use super::node::starts_node;
use super::number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Record<'a> {
    Blank,
    /// `=== name`
    Function(&'a str),
    Header(Header<'a>),
    /// `SelectionDAG has 18 nodes:`
    DumpStart(u32),
    /// A node with nothing before it.
    Node(&'a str),
    /// What a pass does, and the node it does it to.
    Step(Verb<'a>, &'a str),
    /// A remark on the node at hand.
    Remark(Remark, &'a str),
    SelectionBegins,
    SelectionEnds,
    Scheduler(Scheduler<'a>),
    /// The notes on PHI nodes that follow a block.
    BlockEnds,
    Other(&'a str),
}

/// `Legalized selection DAG: %bb.0 'f:entry'`
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Header<'a> {
    pub stage: DagStage,
    pub block_number: Option<u32>,
    pub function: &'a str,
    pub block: &'a str,
}

/// The pass that looks at a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    Combiner,
    TypeLegalizer,
    VectorLegalizer,
    Legalizer,
    Selector,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verb<'a> {
    Visit(Pass),
    Create,
    CreateMachine,
    /// Names a constant or a fold's result, which may have been announced before.
    Fold,
    /// Names an inner instruction of a pattern, which may have been announced before.
    Emit,
    /// Shows a node as it is, and no more.
    Show,
    /// ` ... into:`
    Into,
    /// `Replacing.N`, `Promoting` and their kin.
    Replacing(Rewrite),
    With,
    /// What takes the place of a further result.
    And,
    /// `Expand integer result` and its kin.
    Action(&'a str),
    /// `PromoteIntegerResult #0` and its kin: the node on which a legalizer gives up.
    GivesUp,
    Morph,
    /// Names the call that becomes the root.
    TailCall,
}

/// What the `N` of `Replacing.N` tells of a replacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rewrite {
    Plain,
    DemandedBits,
    PreIndexed,
    PostIndexed,
    DeadLoad,
    DeadIndexedLoad,
    Widened,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remark {
    /// Says nothing that the replay needs.
    Chatter,
    Custom,
    Expand,
    Promote,
    Libcall,
    MatchStarts,
    MatchLine,
    MatchComplete,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scheduler<'a> {
    Begins,
    /// `SU(3): …`: a unit and its node, or an edge to that unit.
    Unit(u32, &'a str),
    Latency(u32),
    Depth(u32),
    Height(u32),
    Predecessors,
    Successors,
    Examining,
    Ready(u32),
    Pick(u32),
    Unpick(u32),
    Final,
}

/// The words before a node.
pub(crate) const VERBS: [(&str, Verb<'static>); 34] = [
    ("Combining:", Verb::Visit(Pass::Combiner)),
    ("Legalizing:", Verb::Visit(Pass::Legalizer)),
    ("Legalizing node:", Verb::Visit(Pass::TypeLegalizer)),
    ("Analyzing operand:", Verb::Show),
    ("Legally typed node:", Verb::Show),
    ("Creating new node:", Verb::Create),
    ("ISEL: Starting selection on root node:", Verb::Visit(Pass::Selector)),
    ("Creating constant:", Verb::Create),
    ("Morphed node:", Verb::Morph),
    ("... into:", Verb::Into),
    ("With:", Verb::With),
    ("with:", Verb::With),
    ("With chain:", Verb::With),
    ("To:", Verb::With),
    ("and:", Verb::And),
    ("... replacing:", Verb::Replacing(Rewrite::Plain)),
    ("Replacing:", Verb::Replacing(Rewrite::Plain)),
    ("Replacing.1", Verb::Replacing(Rewrite::Plain)),
    ("Replacing.2", Verb::Replacing(Rewrite::DemandedBits)),
    ("Replacing.3", Verb::Replacing(Rewrite::Plain)),
    ("Replacing.4", Verb::Replacing(Rewrite::PreIndexed)),
    ("Replacing.5", Verb::Replacing(Rewrite::PostIndexed)),
    ("Replacing.6", Verb::Replacing(Rewrite::DeadLoad)),
    ("Replacing.7", Verb::Replacing(Rewrite::DeadIndexedLoad)),
    ("Replacing.9", Verb::Replacing(Rewrite::Widened)),
    ("Promoting", Verb::Replacing(Rewrite::Widened)),
    ("Legalizing vector op:", Verb::Visit(Pass::VectorLegalizer)),
    ("Creating new machine node:", Verb::CreateMachine),
    ("Created node:", Verb::Emit),
    ("Creating new constant pool:", Verb::Create),
    ("Creating fp constant:", Verb::Fold),
    ("Created tailcall:", Verb::TailCall),
    ("Selecting:", Verb::Visit(Pass::Selector)),
    ("ISEL: Starting pattern match on root node:", Verb::Show),
];

/// The words that a remark starts with.
const REMARKS: [(&str, Remark); 26] = [
    // Where the matcher goes on is plain from the next line.
    ("Continuing at ", Remark::Chatter),
    ("Match failed at index ", Remark::MatchLine),
    ("Legal node: nothing to do", Remark::Chatter),
    ("Legal operand", Remark::Chatter),
    ("Legal result type", Remark::Chatter),
    ("Analyzing result type", Remark::Chatter),
    ("Skipped scope entry ", Remark::MatchLine),
    ("# preds left", Remark::Chatter),
    ("# succs left", Remark::Chatter),
    ("# rdefs left", Remark::Chatter),
    ("ISEL: Starting pattern match", Remark::MatchStarts),
    ("ISEL: Match complete!", Remark::MatchComplete),
    ("Initial Opcode index to ", Remark::MatchLine),
    ("Ignoring node results", Remark::Chatter),
    ("TypeSwitch[", Remark::MatchLine),
    ("OpcodeSwitch from ", Remark::MatchLine),
    ("Trying custom legalization", Remark::Custom),
    ("Trying custom lowering", Remark::Custom),
    ("Trying to expand node", Remark::Expand),
    ("Expanding", Remark::Expand),
    ("Trying to promote node", Remark::Promote),
    ("Trying to convert node to libcall", Remark::Libcall),
    ("Legalizing store operation", Remark::Chatter),
    ("Optimizing float store operations", Remark::Chatter),
    ("Legal store", Remark::Chatter),
    ("Legalizing non-extending load operation", Remark::Chatter),
];

/// The words that the type legalizer's actions start with.
pub(crate) const ACTIONS: [&str; 6] = ["Promote", "Expand", "Soft", "Scalarize", "Widen", "Split"];

static VERBS_BY_INITIAL: [u64; 256] = by_initial(&VERBS);
static REMARKS_BY_INITIAL: [u64; 256] = by_initial(&REMARKS);

/// For each byte, a bit for every row of the table that starts with it.
const fn by_initial<T>(table: &[(&str, T)]) -> [u64; 256] {
    let mut rows = [0; 256];
    let mut row = 0;
    while row < table.len() {
        rows[table[row].0.as_bytes()[0] as usize] |= 1 << row;
        row += 1;
    }
    rows
}

fn starting_with<T: Copy>(
    initial: u8,
    table: &'static [(&'static str, T)],
    index: &[u64; 256],
) -> impl Iterator<Item = (&'static str, T)> {
    let mut rows = index[usize::from(initial)];
    std::iter::from_fn(move || {
        let row = table.get(rows.trailing_zeros() as usize)?;
        rows &= rows - 1;
        Some(*row)
    })
}

pub(crate) fn classify(line: &str) -> Record<'_> {
    let line = line.trim_ascii();
    let Some(&first) = line.as_bytes().first() else { return Record::Blank };
    if matches!(first, b't' | b'0') && starts_node(line) {
        return Record::Node(line);
    }
    for (words, verb) in starting_with(first, &VERBS, &VERBS_BY_INITIAL) {
        let node = line.strip_prefix(words).map(str::trim_ascii_start);
        if let Some(node) = node.filter(|node| starts_node(node)) {
            return Record::Step(verb, node);
        }
    }
    let mut remarks = starting_with(first, &REMARKS, &REMARKS_BY_INITIAL);
    if let Some((_, remark)) = remarks.find(|(words, _)| line.starts_with(words)) {
        return Record::Remark(remark, line);
    }
    (scheduler(line).map(Record::Scheduler))
        .or_else(|| action(line))
        .or_else(|| landmark(line))
        .unwrap_or(Record::Other(line))
}

fn scheduler(line: &str) -> Option<Scheduler<'_>> {
    let unit = |text| Some(number(str::split_once(text, "SU(")?.1)?.0);
    let figure = |text: &str| Some(number(text.trim_ascii_start().strip_prefix(": ")?)?.0);
    if let Some((index, rest)) = line.strip_prefix("SU(").and_then(number) {
        Some(Scheduler::Unit(index, rest.strip_prefix("):")?.trim_ascii_start()))
    } else if let Some(rest) = line.strip_prefix("Height") {
        figure(rest).map(Scheduler::Height).or_else(|| {
            let (_, rest) = number(rest.trim_ascii_start())?;
            Some(Scheduler::Ready(number(rest.strip_prefix(": SU(")?)?.0))
        })
    } else if let Some(rest) = line.strip_prefix("Latency") {
        figure(rest).map(Scheduler::Latency)
    } else if let Some(rest) = line.strip_prefix("Depth") {
        figure(rest).map(Scheduler::Depth)
    } else if line.starts_with("*** Scheduling [") {
        unit(line).map(Scheduler::Pick)
    } else if line.starts_with("*** Unscheduling [") {
        unit(line).map(Scheduler::Unpick)
    } else {
        match line {
            "Predecessors:" => Some(Scheduler::Predecessors),
            "Successors:" => Some(Scheduler::Successors),
            "Examining Available:" => Some(Scheduler::Examining),
            "*** Final schedule ***" => Some(Scheduler::Final),
            _ => line.starts_with("********** List Scheduling").then_some(Scheduler::Begins),
        }
    }
}

fn action(line: &str) -> Option<Record<'_>> {
    if !ACTIONS.iter().any(|word| line.starts_with(word)) {
        return None;
    }
    let (words, node) = line.split_once(": ").filter(|(_, node)| starts_node(node))?;
    if words.contains('#') {
        Some(Record::Step(Verb::GivesUp, node))
    } else if words.contains(" result") || words.contains(" operand") {
        let words = words.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
        Some(Record::Step(Verb::Action(words), node))
    } else {
        None
    }
}

fn landmark(line: &str) -> Option<Record<'_>> {
    if let Some(rest) = line.strip_prefix("SelectionDAG has ") {
        number(rest).filter(|(_, rest)| *rest == " nodes:").map(|(n, _)| Record::DumpStart(n))
    } else if let Some(name) = line.strip_prefix("=== ") {
        (!name.ends_with('=')).then_some(Record::Function(name))
    } else if line.starts_with("===== Instruction selection begins") {
        Some(Record::SelectionBegins)
    } else if line.starts_with("===== Instruction selection ends") {
        Some(Record::SelectionEnds)
    } else if line.starts_with("Total amount of phi nodes to update") {
        Some(Record::BlockEnds)
    } else {
        header(line).map(Record::Header)
    }
}

fn header(line: &str) -> Option<Header<'_>> {
    let (stage, rest) = DagStage::all().find_map(|stage| {
        Some((stage, line.strip_prefix(stage.dump_title()?)?.strip_prefix(" selection DAG:")?))
    })?;
    let rest = rest.trim_start();
    let block_number = rest.strip_prefix("%bb.").or(rest.strip_prefix("BB#")).and_then(number);
    let name =
        rest.split_once('\'').map_or("", |(_, name)| name.strip_suffix('\'').unwrap_or(name));
    let (function, block) = name.rsplit_once(':').unwrap_or((name, ""));
    Some(Header { stage, block_number: block_number.map(|(number, _)| number), function, block })
}
