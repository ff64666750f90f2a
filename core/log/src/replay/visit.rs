//! One pass looking at one node: the lines from `Combining:` or its kin up to the next such line.

use dagscope_trace::{DagStage, Evidence, NodeClass};
use smallvec::smallvec;

use super::{PendingReplacement, RepeatedAction, Replay, Visit, guess};
use crate::step_kind::StepKind;
use crate::syntax::node::{self, label_number};
use crate::syntax::record::{Pass, Remark, Rewrite, Verb};

impl Replay {
    pub(super) fn begin_visit(&mut self, pass: Pass, text: &str, line: u32) {
        let subject = self.graph.sight_existing(text);
        self.graph.open(StepKind::Visit(pass), subject, line);
        self.idle_visits += 1;
        if let Some(id) = subject.filter(|_| pass == Pass::Legalizer) {
            guess::new_root(&mut self.graph, id);
        }
        self.visit = Some(Visit::new(pass, subject));
    }

    pub(super) fn continue_visit(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        if !matches!(verb, Verb::With | Verb::And) {
            self.apply_pending();
        }
        match verb {
            Verb::Create | Verb::CreateMachine | Verb::Fold | Verb::Emit => {
                self.create(verb, text, line)
            }
            Verb::Morph => self.morph(text),
            _ => self.mention(verb, text, line),
        }
        self.graph.draft().lines.end = line.saturating_add(1);
    }

    pub(super) fn end_visit(&mut self) {
        self.apply_pending();
        let Some(visit) = self.visit.take() else { return };
        if !visit.created.is_empty() || !visit.replaced.is_empty() {
            self.idle_visits = 0;
            self.repeated_action = None;
        }
        match visit.pass {
            Pass::Selector => self.end_selection_of(&visit),
            _ => guess::unreported(&mut self.graph, &visit),
        }
        if visit.pass == Pass::Legalizer {
            guess::retype_shift_amount(&mut self.graph, &visit, &mut self.shift_amounts);
        }
    }

    pub fn remark(&mut self, remark: Remark, text: &str, line: u32) {
        let Some(visit) = &mut self.visit else { return };
        let draft = self.graph.draft();
        draft.lines.end = line.saturating_add(1);
        match remark {
            Remark::Chatter => {}
            Remark::Custom => draft.kind = StepKind::Custom,
            Remark::Expand => draft.kind = StepKind::Expand,
            Remark::Promote => draft.kind = StepKind::Promote,
            Remark::Libcall => draft.kind = StepKind::Libcall,
            Remark::MatchStarts => draft.kind = StepKind::Match,
            Remark::MatchLine => self.keep_match_line(text),
            Remark::MatchComplete => {
                visit.matched = true;
                draft.keep = true;
            }
        }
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
        if let Some(in_bytes) = parsed.head.has_size_in_bytes() {
            self.context.sizes_in_bytes = in_bytes;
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
        use StepKind::{Create, CreateEntry, CreateFromIr};
        let kind = if self.open_stage() == Some(DagStage::Build) { CreateFromIr } else { Create };
        let draft = self.graph.draft();
        if !matches!(draft.kind, Create | CreateEntry | CreateFromIr) || draft.subject.is_some() {
            self.graph.open(kind, None, line);
        }
    }

    /// Takes a line about a node that exists already.
    fn mention(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        if self.visit.is_none()
            && let Some(pass) = self.pass_that_says(verb)
        {
            self.begin_visit(pass, text, line);
        }
        let Some(id) = self.graph.sight(text) else { return };
        if verb == Verb::GivesUp {
            self.given_up = Some(id);
        }
        if verb == Verb::TailCall {
            self.graph.set_root(guess::chain_result(&self.graph, id), Evidence::Logged);
        }
        let Some(visit) = &mut self.visit else { return };
        let draft = self.graph.draft();
        match verb {
            Verb::Into => {
                let (rewrite, new) = (Rewrite::Plain, smallvec![id]);
                visit.pending = visit.subject.map(|old| PendingReplacement { old, rewrite, new });
            }
            Verb::Replacing(rewrite) => {
                visit.pending = Some(PendingReplacement { old: id, rewrite, new: smallvec![] });
                // The first line that says more than "replaced" names the step.
                if draft.kind == StepKind::Visit(Pass::Combiner) && rewrite != Rewrite::Plain {
                    draft.kind = StepKind::Combine(rewrite);
                }
            }
            Verb::With | Verb::And => visit.pending.iter_mut().for_each(|it| it.new.push(id)),
            Verb::Action(words) => {
                draft.kind = StepKind::TypeAction(words.into());
                draft.keep = true;
                self.graph.act_on(id);
                let same = self.repeated_action.take().filter(|action| action.line == text);
                let times = same.map_or(1, |action| action.times + 1);
                self.repeated_action = Some(RepeatedAction { node: id, line: text.into(), times });
            }
            _ => {}
        }
    }

    /// An excerpt may begin in the middle of a visit.
    fn pass_that_says(&self, verb: Verb<'_>) -> Option<Pass> {
        let has_legal_types = self.stage() > Some(DagStage::LegalizeTypes2);
        match verb {
            Verb::Action(_) => Some(Pass::TypeLegalizer),
            Verb::Replacing(_) if has_legal_types => Some(Pass::Legalizer),
            Verb::Replacing(_) => Some(Pass::Combiner),
            _ => None,
        }
    }

    fn apply_pending(&mut self) {
        let Some(visit) = &mut self.visit else { return };
        if let Some(pending) = visit.pending.take().filter(|pending| !pending.new.is_empty()) {
            self.graph.draft().evidence = Evidence::Logged;
            self.graph.draft().keep |= pending.new[0] != pending.old;
            visit.replaced.push(pending.old);
            guess::apply(&mut self.graph, visit, &pending);
        }
    }
}
