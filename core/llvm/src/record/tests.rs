//! Streams written in the probe's form, with `|` for a tab and `?` for an unknown number. A node's
//! shape stands in its own line, after `=`.

use dagscope_trace::{Dag, DagStage, Engine, Failure, Source, SourceFile, Step};

use super::*;

const IR: &str = "define i8 @f(i8 %x) {\n  %y = mul nuw i8 %x, 2\n  ret i8 %y\n}\n";

/// Builds `ret (mul x, 2)`, and begins the first combine.
const BUILT: &str = "
module|avr|1|0
function|f|1|2
dag
made|0|?|0|0=0|EntryToken|ch|
block|0|entry
made|1|?|1|1|0|0=0|CopyFromReg|i8,ch|
instruction|0|mul|y
made|2|?|0|0=0|Constant|i8|<2>
made|3|?|2|2|1|0|2|0=0|mul|i8| nuw
instruction|1|ret|
made|4|?|3|2|0|0|3|0=0|RET|ch|
root|4|0
stage|combine
";

/// One visit that tries an `add`, and then replaces the `mul` by a `shl`.
const FOLD: &str = "
visit
made|5|?|2|2|1|0|1|0=0|add|i8|
made|6|?|0|0=0|Constant|i8|<1>
made|7|?|2|2|1|0|6|0=0|shl|i8|
updated|4|?|3|2|0|0|7|0
";

fn session() -> Session {
    let mut trace = Trace::new(Source::new(Engine::Llc, "llc"));
    trace.files.push(SourceFile::new("f.ll", FileRole::Ir, IR));
    Session::new(trace, Path::new("probe.so"))
}

fn bytes(parts: &[&str]) -> Vec<u8> {
    let (mut stream, mut shapes) = (String::new(), 0..);
    for line in parts.concat().lines() {
        stream += &match line.split_once('=').filter(|_| !line.starts_with("emitted")) {
            Some((node, shape)) => format!("shape|{shape}\n{node}|{}|?\n", shapes.next().unwrap()),
            None => format!("{line}\n"),
        };
    }
    stream.replace('|', "\t").replace('?', "4294967295").into_bytes()
}

fn record(parts: &[&str], failure: Option<FailureKind>) -> Trace {
    let mut session = session();
    session.read(&bytes(parts));
    session.finish(
        failure.map(|kind| Ending { failure: Failure::new(kind, "words", None), went_on: false }),
        None,
    )
}

/// Each step of a stage, as its name, its subject, its edits and its replacements.
fn steps(trace: &Trace, stage: DagStage) -> Vec<String> {
    let describe = |step: &Step| {
        let edits = step.edits.iter().filter_map(|edit| {
            let sign = match (edit.before(), edit.after()) {
                (None, _) => '+',
                (_, None) => '-',
                _ => '~',
            };
            Some(format!(" {sign}{}", edit.node_id()?.0))
        });
        let replaced =
            step.replacements.iter().map(|r| format!(" {}>{}", r.old.node.0, r.new.node.0));
        let subject = step.subject.map(|id| format!(" t{}", id.0)).unwrap_or_default();
        format!("{}{subject}:{}", step.cause.name, edits.chain(replaced).collect::<String>())
    };
    let recording = &trace.recordings[0];
    let steps = recording.stage(stage).map_or(0..0, |span| span.steps.clone());
    steps.map(|index| describe(recording.step(index).unwrap())).collect()
}

#[test]
fn a_fold_is_one_step_without_the_nodes_that_it_threw_away() {
    let trace = record(&[BUILT, FOLD, "gone|3\nstage|select\nend"], None);
    assert_eq!(steps(&trace, DagStage::Combine1), ["combine mul t3: -2 -3 ~4 +6 +7 3>7"]);
    let recording = &trace.recordings[0];
    let stages: Vec<&str> = recording.stages().iter().map(|span| span.stage.name()).collect();
    assert_eq!(stages, ["build", "combine-1", "legalize-types", "legalize-ops", "select"]);
    assert_eq!((recording.title(), &*trace.source.target), ("f:entry".to_owned(), "avr"));
}

#[test]
fn a_sentence_leaves_out_the_plumbing() {
    let reason = |fold: &str| {
        let trace = record(&[BUILT, fold, "\nstage|select"], None);
        let recording = &trace.recordings[0];
        let last = recording.stage(DagStage::Combine1).unwrap().steps.end - 1;
        recording.step(last).unwrap().cause.reason.to_string()
    };
    assert_eq!(reason(FOLD), "The mul becomes shl.");
    let wrapped = "visit\nmade|5|?|2|1|1|0=0|bitcast|v1i8|\nmade|6|?|2|2|5|0|5|0=0|add|v1i8|\n\
        made|7|?|2|2|6|0|6|0=0|add|v1i8|\nmade|8|?|2|1|7|0=0|bitcast|i8|\nupdated|4|?|3|2|0|0|8|0";
    assert_eq!(reason(wrapped), "The mul becomes 2 add nodes.");
    let undone =
        format!("{wrapped}\nvisit\nmade|9|?|2|1|1|0=0|X::TWICE|i8|\nupdated|4|?|3|2|0|0|9|0");
    assert_eq!(reason(&undone), "2 add nodes become X::TWICE.");
    let dropped = "visit\nupdated|4|?|3|2|0|0|1|0";
    assert_eq!(reason(dropped), "The mul is replaced by its operand, the CopyFromReg.");
}

#[test]
fn nodes_keep_their_text_and_the_line_of_their_instruction() {
    let trace = record(&[BUILT, FOLD, "stage|select"], None);
    let form = |label| trace.recordings[0].last_form(dagscope_trace::NodeId(label)).unwrap();
    assert_eq!((form(3).flag_list(), form(3).details(), form(3).ir_line()), ("nuw", "", Some(2)));
    assert_eq!([2, 4, 7].map(|label| form(label).ir_line()), [None, Some(3), Some(2)]);
}

#[test]
fn a_silent_change_is_not_blamed_on_the_fold_before_it() {
    let flagged = "seen|1|?|1|1|0|0=0|CopyFromReg|i8,ch| nsw\nstage|select";
    let trace = record(&[BUILT, FOLD, flagged], None);
    let expected = ["combine mul t3: -2 -3 ~4 +6 +7 3>7", "change in place t1: ~1"];
    assert_eq!(steps(&trace, DagStage::Combine1), expected);
}

#[test]
fn a_split_value_is_replaced_by_its_parts() {
    let split = "stage|types\nlegalize|3|expand|i8\n\
        made|5|?|2|1|1|0=0|addc|i4,glue|\nmade|6|?|2|2|1|0|5|1=0|adde|i4,glue|\n\
        stands|expanded|3|0|5|0|6|0\nlegalize|4|expand|i8\nmade|7|?|3|3|0|0|5|0|6|0=0|RET|ch|\nroot|7|0\nstage|combine";
    let expected =
        ["expand result of mul t3: +5 +6 3>5 3>6", "expand operand of RET t4: -2 -3 -4 +7 4>7"];
    let trace = record(&[BUILT, split], None);
    assert_eq!(steps(&trace, DagStage::LegalizeTypes), expected);
    assert!(trace.recordings[0].stage(DagStage::CombineTypes).is_some());
}

#[test]
fn the_operation_legalizer_has_a_step_for_each_visit() {
    let two = "stage|ops\nmade|5|?|2|2|1|0|1|0=0|add|i8|\nupdated|4|?|3|2|0|0|5|0\n\
        visit\nmade|6|?|3|2|0|0|5|0=0|RET_GLUE|ch|\nroot|6|0\nstage|combine";
    let expected = ["legalize mul t3: -2 -3 ~4 +5 3>5", "legalize RET t4: -4 +6 4>6"];
    assert_eq!(steps(&record(&[BUILT, two], None), DagStage::LegalizeOps), expected);
}

#[test]
fn the_vector_legalizers_replacements_show_in_the_users() {
    let lowered = "stage|vectors\nmade|5|?|2|1|1|0=0|VSHL|i8|\nseen|4|?|3|2|0|0|5|0\nstage|combine";
    let trace = record(&[BUILT, lowered], None);
    assert_eq!(steps(&trace, DagStage::LegalizeVectors), ["legalize mul t3: -2 -3 ~4 +5 3>5"]);
    assert!(trace.recordings[0].stage(DagStage::CombineVectors).is_some());
}

#[test]
fn a_user_of_two_legalized_vectors_changes_once() {
    let lowered = "stage|vectors\nmade|5|?|2|1|0|0=0|LEFT|i8|\nmade|6|?|2|1|0|0=0|RIGHT|i8|\n\
        edited|3|?|2|2|5|0|6|0\nstage|combine";
    let expected = ["legalize CopyFromReg t1: +5 1>5", "legalize Constant t2: -1 -2 ~3 +6 2>6"];
    assert_eq!(steps(&record(&[BUILT, lowered], None), DagStage::LegalizeVectors), expected);
}

#[test]
fn units_are_picked_and_instructions_find_their_nodes() {
    let rest = "stage|select\nselect|4\nseen|4|?|3|2|3|0|0|0=1|RET|ch|\n\
        select|3\nseen|3|?|2|1|1|0=1|LSL|i8|\nstage|schedule\n\
        unit|1|2|0|1|1|0|4\nunit|1|1|1|1|2|0|3\nunit|1|0|2|0|1\norder|2|1|0\nstage|emit\n\
        emitted|COPY|%2:gpr = COPY %0:wide\nemitted|LSL|%1:gpr = LSL %2:gpr\nemitted|RET|RET\nend";
    let trace = record(&[BUILT, rest], None);
    assert_eq!(steps(&trace, DagStage::Select), ["select RET t4: ~4", "select mul t3: -2 ~3"]);
    assert_eq!(steps(&trace, DagStage::Schedule), ["pick t4:", "pick t3:", "pick t1:"]);
    let recording = &trace.recordings[0];
    let sources = recording.instructions.iter().map(|mi| (mi.node.unwrap().0, mi.unit.unwrap()));
    assert_eq!(sources.collect::<Vec<_>>(), [(3, 1), (3, 1), (4, 0)]);
    assert!(recording.stages().iter().all(|span| span.complete));
}

#[test]
fn a_schedule_that_leaves_units_out_is_not_complete() {
    let rest = "stage|schedule\nunit|1|0|0|1|1|0|4\nunit|1|0|0|1|0|0|3\norder\nstage|emit\nend";
    let trace = record(&[BUILT, rest], None);
    assert!(!trace.recordings[0].stage(DagStage::Schedule).unwrap().complete);
}

#[test]
fn a_failure_keeps_the_steps_and_names_a_node_only_when_it_is_about_one() {
    let node = |kind| {
        let trace = record(&[BUILT, FOLD, "stage|select\nselect|7\nlast"], Some(kind));
        assert_eq!(steps(&trace, DagStage::Combine1).len(), 1);
        assert!(!trace.recordings[0].stage(DagStage::Select).unwrap().complete);
        trace.recordings[0].failure.as_ref().unwrap().node.map(|id| id.0)
    };
    assert_eq!(node(FailureKind::CannotSelect), Some(7));
    assert_eq!(node(FailureKind::Crash), None);
}

#[test]
fn silence_is_no_loop_without_evidence() {
    let stop_reason = |events: &str| session().read(&bytes(&[BUILT, events]));
    assert_eq!(stop_reason(&format!("stage|types{}", "\nidle".repeat(5000))), None);
    assert_eq!(stop_reason("stage|types\nidle\nspins"), Some(StopReason::Spins));
    let closed = "visit\nupdated|3|?|2|2|4|0|2|0\nstage|schedule\nidle";
    assert_eq!(stop_reason(closed), Some(StopReason::Cycle));
}

#[test]
fn a_cycle_stops_llc_only_if_it_lasts() {
    let (closed, opened) = ("updated|3|?|2|2|4|0|2|0\n", "updated|3|?|2|2|1|0|2|0\n");
    let stop_reason = |events: &str| session().read(&bytes(&[BUILT, "visit\n", events]));
    assert_eq!(stop_reason(&closed.repeat(5000)), Some(StopReason::Cycle));
    assert_eq!(stop_reason(&format!("{closed}{}", "idle\n".repeat(20))), Some(StopReason::Cycle));
    assert_eq!(stop_reason(&format!("{closed}{}", opened.repeat(5000))), None);
}

#[test]
fn an_edit_in_place_belongs_to_its_visit_and_replaces_nothing() {
    let edit = "visit\nedited|4|?|3|2|0|0|1|0\nmade|8|?|3|1|4|0=0|TokenFactor|ch|\nroot|8|0\n";
    let trace = record(&[BUILT, FOLD, edit, "stage|select"], None);
    assert_eq!(steps(&trace, DagStage::Combine1)[1..], ["combine RET t4: ~4 -6 -7 +8 4>8"]);
}

#[test]
fn a_wide_nodes_moved_operands_read_as_all_of_them_do() {
    let moved = FOLD.replace("updated|4|?|3|2|0|0|7|0", "moved|updated|4|?|1|7|0");
    assert_ne!(moved, FOLD);
    assert_eq!(record(&[BUILT, &moved, "end"], None), record(&[BUILT, FOLD, "end"], None));
}

#[test]
fn a_bypass_of_the_dag_comes_with_the_flags_that_end_it() {
    let trace = record(&["module|x86_64|1|0\nfunction|f|1|2\nfast-isel"], None);
    assert_eq!(trace.diagnostics[0].suggested_arguments, ["-fast-isel=0"]);
}

#[test]
fn the_trace_does_not_depend_on_how_the_stream_is_cut() {
    let parts = [BUILT, FOLD, "stage|select\nend\nmachine-ir|a\\nb\\\\n"];
    let mut session = session();
    for byte in bytes(&parts) {
        session.read(&[byte]);
    }
    let trace = session.finish(None, None);
    assert_eq!(trace, record(&parts, None));
    assert_eq!(&*trace.outputs[0].text, "a\nb\\n");
}

#[test]
fn a_mangled_stream_never_panics_and_still_replays() {
    let rest = "stage|types\nlegalize|7|1|i8\nlate|7|?|2|1|7|0\ngone|7\nstage|vectors\nstage|ops\n\
        stage|schedule\nunit|1|0|0|1|1|0|4\norder|0|1\nstage|emit\nemitted|COPY|%1 = COPY $r\nend";
    let stream = [BUILT, FOLD, rest].concat();
    let lines: Vec<&str> = stream.lines().collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let mut text = String::new();
        for line in &lines {
            let line = if random.u8(..12) == 0 { lines[random.usize(..lines.len())] } else { line };
            let mut digit = |c: char| {
                if c.is_ascii_digit() && random.u8(..25) == 0 { random.digit(10) } else { c }
            };
            text.extend(line.chars().map(&mut digit).chain(['\n']));
        }
        for recording in record(&[&text], None).recordings {
            let mut dag = Dag::default();
            recording.steps().for_each(|step| dag.apply(step));
            assert_eq!(&dag, recording.last_dag());
        }
    }
}
