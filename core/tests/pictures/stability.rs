//! What a step did not touch stays where it was.

use dagscope_picture::{Composer, Mark, Request};

use crate::geometry::Drawing;
use crate::movement::{Movement, combine_steps};
use crate::{dump_text, open_file, open_sample, open_text};

const BEFORE: &str = "
  t0: ch,glue = EntryToken
  t2: i32,ch = CopyFromReg t0, Register:i32 %0
  t4: i32,ch = CopyFromReg t0, Register:i32 %1
  t6: i32 = mul t2, Constant:i32<8>
  t7: i32 = xor t4, t2
  t8: i32 = add t6, t7
  t9: ch = CopyToReg t0, Register:i32 $x10, t8
";

fn assert_stable(movements: &[Movement]) {
    let count = |wanted: fn(&Movement) -> bool| movements.iter().filter(|it| wanted(it)).count();
    let (all, still, calm) = (movements.len(), count(|it| it.moved == 0), count(Movement::is_calm));
    assert!(
        2 * still > all && 10 * calm >= 9 * all,
        "of {all} steps, {still} still and {calm} calm"
    );
}

#[test]
fn a_replacement_takes_the_place_of_what_it_replaces() {
    let rewrite = "Combining: t6: i32 = mul t2, Constant:i32<8>\n\
        Creating new node: t11: i32 = shl t2, Constant:i32<3>\n \
        ... into: t11: i32 = shl t2, Constant:i32<3>\n";
    let trace = open_text(&(dump_text("Initial", BEFORE) + rewrite));
    let last = trace.recordings[0].step_count() - 1;
    let mut composer = Composer::default();
    let [before, after, back] = [last - 1..last, last..last + 1, last - 1..last]
        .map(|steps| composer.scene(&trace, &Request::new(0, steps)).unwrap());

    let marked = |mark| after.nodes().iter().find(|node| node.mark == Some(mark)).unwrap();
    let old = before.dag().find("t6").unwrap();
    assert_eq!(marked(Mark::Removed).id, old);
    assert_eq!(marked(Mark::Added).rect.center(), before.rect_of(old).unwrap().center());
    assert_eq!(Some(marked(Mark::Changed).id), after.dag().find("t8"));
    assert_eq!(Movement::between(&before, &after).moved, 0);
    assert_eq!(Movement::between(&before, &back).moved, 0);
    assert_eq!(Drawing::of(&after).removed[0].id, "t6");
}

#[test]
fn exports_of_successive_steps_line_up() {
    let trace = open_sample("riscv32-combines.ll");
    let mut movements = Vec::new();
    for (dag, recording) in trace.recordings.iter().enumerate() {
        let scene = |step: usize| {
            dagscope_picture::scene(&trace, &Request::new(dag, step..step + 1)).unwrap()
        };
        for span in recording
            .stages()
            .iter()
            .filter(|span| span.stage.kind() == dagscope_trace::StageKind::Combine)
        {
            let steps = span.steps.clone().skip(1);
            movements.extend(steps.map(|step| Movement::between(&scene(step - 1), &scene(step))));
        }
    }
    assert_stable(&movements);
}

#[test]
#[ignore = "slow unless optimised"]
fn the_combine_steps_of_real_logs_are_stable() {
    let mut movements = Vec::new();
    for log in dagscope_corpus::logs() {
        let check =
            |scene: &_| assert_eq!(Drawing::of(scene).faults(), [""; 0], "{}", log.display());
        movements.extend(combine_steps(&open_file(&log), check));
    }
    assert_stable(&movements);
}
