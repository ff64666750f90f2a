//! One pass looking at one node: the lines from `Combining:` or its kin up to the next such line.

use dagscope_trace::{DagStage, Evidence, NodeClass, NodeId};
use smallvec::SmallVec;

use super::{Replay, guess, label_number};
use crate::syntax::node;
use crate::syntax::record::{Pass, Remark, Verb};

#[derive(Debug)]
pub(super) struct Visit {
    pub pass: Pass,
    pub subject: Option<NodeId>,
    /// The nodes made so far, oldest first.
    pub created: Vec<NodeId>,
    /// The nodes that the log says were replaced.
    pub replaced: SmallVec<[NodeId; 2]>,
    /// Whether the selector's matcher ran to its end.
    pub matched: bool,
    report: Option<Report>,
}

/// A node that the type legalizer acts on again and again, to no effect.
#[derive(Debug)]
pub(super) struct Stuck {
    pub node: NodeId,
    pub line: String,
    pub times: usize,
}

/// A replacement whose lines are still coming.
#[derive(Debug)]
pub(super) struct Report {
    pub old: NodeId,
    /// The `N` of `Replacing.N`.
    pub form: u8,
    /// One node per result that is shown.
    pub new: SmallVec<[NodeId; 2]>,
}

impl Replay {
    pub(super) fn begin_visit(&mut self, pass: Pass, text: &str, line: u32) {
        let subject = self.graph.sight_existing(text);
        let (name, reason) = match pass {
            Pass::Combiner => ("combine", "The log does not name the rule."),
            Pass::TypeLegalizer => ("legalize-types", ""),
            Pass::VectorLegalizer => ("legalize-vector-op", ""),
            Pass::Legalizer => ("legalize-op", ""),
            Pass::Selector => {
                ("select-in-code", "The target's C++ code dealt with it, not a pattern.")
            }
        };
        self.graph.open(name, reason, subject, line);
        self.idle_visits += 1;
        if let Some(id) = subject.filter(|_| pass == Pass::Legalizer) {
            guess::new_root(&mut self.graph, id);
        }
        self.visit = Some(Visit::new(pass, subject));
    }

    pub(super) fn continue_visit(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        if !matches!(verb, Verb::With | Verb::And) {
            self.apply_report();
        }
        match verb {
            Verb::Create | Verb::CreateMachine | Verb::Fold | Verb::Emit => {
                self.create(verb, text, line)
            }
            Verb::Morph => self.morph(text),
            _ => self.tell(verb, text, line),
        }
        self.graph.draft().lines.end = line.saturating_add(1);
    }

    pub(super) fn end_visit(&mut self) {
        self.apply_report();
        let Some(visit) = self.visit.take() else { return };
        if !visit.created.is_empty() || !visit.replaced.is_empty() {
            self.idle_visits = 0;
            self.stuck = None;
        }
        match visit.pass {
            Pass::Selector => self.end_selection_of(&visit),
            _ => guess::unreported(&mut self.graph, &visit),
        }
        if visit.pass == Pass::Legalizer {
            guess::retype_shift_amount(&mut self.graph, &visit, &mut self.shift_amounts);
        }
    }

    pub(super) fn note(&mut self, remark: Remark, text: &str) {
        let (name, reason) = match remark {
            Remark::Chatter => return,
            Remark::Custom => ("custom", "The target lowers this operation itself."),
            Remark::Expand => ("expand", "The operation is written in terms of others."),
            Remark::Promote => ("promote", "The operation is done in a wider type."),
            Remark::Libcall => ("libcall", "The operation becomes a call to the runtime library."),
            _ => return self.note_match(remark, text),
        };
        self.call_step(name.to_owned(), reason);
    }

    fn call_step(&mut self, name: String, reason: &'static str) {
        let draft = self.graph.draft();
        (draft.name, draft.reason) = (name.into(), reason);
    }

    fn create(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        let Some(parsed) = node::parse(text) else { return };
        if matches!(verb, Verb::Fold | Verb::Emit) && self.graph.agrees_with(&parsed) == Some(true)
        {
            let id = self.graph.sight_now(&parsed);
            self.visit.iter_mut().for_each(|visit| visit.created.extend(id));
            return;
        }
        if self.visit.is_none() {
            self.open_creation_step(line);
        }
        let class = if matches!(verb, Verb::CreateMachine | Verb::Emit) {
            NodeClass::Machine
        } else {
            NodeClass::Ordinary
        };
        if let Some(size) = parsed.head.details.strip_prefix("<(load ") {
            self.shared.sizes_in_bytes = size.starts_with(|c: char| c.is_ascii_digit());
        }
        let id = self.graph.create(&parsed, text, class);
        self.highest_label = self.highest_label.max(label_number(text).unwrap_or(0));
        match &mut self.visit {
            Some(visit) => visit.created.push(id),
            None if parsed.operands.is_empty() => {}
            None => self.graph.draft().subject = Some(id),
        }
    }

    /// Outside a visit each new node is a step, together with the constants made for it.
    fn open_creation_step(&mut self, line: u32) {
        let is_building = self.open_stage() == Some(DagStage::Build);
        let draft = self.graph.draft();
        if draft.name != "create" || draft.subject.is_some() {
            let reason = if is_building { "The IR is turned into nodes." } else { "" };
            self.graph.open("create", reason, None, line);
        }
    }

    fn tell(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        let starts_report = matches!(verb, Verb::Replacing(_) | Verb::Action(_) | Verb::Widen);
        if starts_report && self.visit.is_none() {
            let pass = if self.stage() > Some(DagStage::LegalizeTypes2) {
                Pass::Legalizer
            } else {
                Pass::Combiner
            };
            self.begin_visit(
                if matches!(verb, Verb::Action(_)) { Pass::TypeLegalizer } else { pass },
                text,
                line,
            );
        }
        let Some(id) = self.graph.sight(text) else { return };
        if verb == Verb::GivesUp {
            self.given_up = Some(id);
        }
        if verb == Verb::TailCall {
            self.graph.set_root(guess::chain_result(&self.graph, id), Evidence::Logged);
        }
        let Some(visit) = &mut self.visit else { return };
        match verb {
            Verb::Into => {
                visit.report =
                    visit.subject.map(|old| Report { old, form: 0, new: [id][..].into() });
            }
            Verb::Replacing(form) => {
                visit.report = Some(Report { old: id, form, new: SmallVec::new() });
                self.name_combine(form);
            }
            Verb::Widen => {
                visit.report = Some(Report { old: id, form: 9, new: SmallVec::new() });
                self.name_combine(9);
            }
            Verb::With | Verb::And => {
                visit.report.iter_mut().for_each(|report| report.new.push(id))
            }
            Verb::Action(words) => {
                self.call_step(words.to_ascii_lowercase().replace(' ', "-"), reason_for(words));
                self.graph.act_on(id);
                self.graph.draft().keep = true;
                let again = self.stuck.take().filter(|stuck| stuck.line == text);
                let times = again.map_or(1, |stuck| stuck.times + 1);
                self.stuck = Some(Stuck { node: id, line: text.to_owned(), times });
            }
            _ => {}
        }
    }

    /// The first report that says more than "replaced" names the step.
    fn name_combine(&mut self, form: u8) {
        let (name, reason) = match form {
            2 => ("demanded-bits", "A value is simplified, as its users need only part of it."),
            4 => ("pre-indexed", "A memory access takes over the addition that gives its address."),
            5 => ("post-indexed", "A memory access takes over the increment of its address."),
            6 | 7 => ("dead-load", "Nothing uses the loaded value."),
            9 => ("widen", "The target prefers to do this operation in a wider type."),
            _ => return,
        };
        if self.graph.draft().name == "combine" {
            self.call_step(name.to_owned(), reason);
        }
    }

    fn apply_report(&mut self) {
        let Some(visit) = &mut self.visit else { return };
        if let Some(report) = visit.report.take().filter(|report| !report.new.is_empty()) {
            self.graph.draft().evidence = Evidence::Logged;
            self.graph.draft().keep |= report.new[0] != report.old;
            visit.replaced.push(report.old);
            guess::apply(&mut self.graph, visit, &report);
        }
    }
}

impl Visit {
    pub fn new(pass: Pass, subject: Option<NodeId>) -> Self {
        let (created, replaced) = (Vec::new(), SmallVec::new());
        Self { pass, subject, created, replaced, matched: false, report: None }
    }
}

fn reason_for(action: &str) -> &'static str {
    match action.split(' ').next() {
        Some("Promote") => "The type is not legal, so a wider one holds the value.",
        Some("Expand") => "The type is too wide, so the value is split in halves.",
        Some("Scalarize") => "A vector of one element becomes that element.",
        Some("Widen") => "The vector is padded to a legal length.",
        Some("Split") => "The vector is too long, so it is split in halves.",
        _ => "The floating-point type is not legal, so an integer holds its bits.",
    }
}
