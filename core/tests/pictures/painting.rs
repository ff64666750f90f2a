//! What the canvas is given: shapes, less of them when little can be seen, and hits.

use dagscope_picture::{Color, Hit, PaintOptions, Point, Rect, Request, Scene, Shape, Theme};

use crate::geometry::Drawing;
use crate::{GLUE_CYCLE, open_dump, open_text, random, scene};

fn texts(scene: &Scene, frame: &PaintOptions) -> Vec<(String, Point, Color)> {
    let mut texts = Vec::new();
    scene.paint(frame, &mut |shape| {
        if let Shape::Text { text, at, color, .. } = shape {
            texts.push((text.to_owned(), at, color));
        }
    });
    texts
}

fn find(scene: &Scene, frame: &PaintOptions, text: &str) -> Option<(Point, Color)> {
    texts(scene, frame).into_iter().find(|it| it.0 == text).map(|it| (it.1, it.2))
}

#[test]
fn a_cycle_is_spelt_out_and_all_else_is_dimmed() {
    let scene = scene(&open_dump(GLUE_CYCLE));
    let frame = PaintOptions::new(Theme::Light);
    let count = |text: &str| texts(&scene, &frame).iter().filter(|it| it.0 == text).count();
    assert_eq!((count("uses"), count("glued to")), (3, 1));
    let is_strong = |text| find(&scene, &frame, text).unwrap().1 == Theme::Light.palette().text;
    assert!(["addc", "adde", "truncate", "store"].into_iter().all(is_strong));
    assert!(!["CopyFromReg", "CopyToReg", "EntryToken"].into_iter().any(is_strong));
}

#[test]
fn what_is_out_of_sight_or_too_small_is_left_out() {
    let scene = scene(&open_dump(GLUE_CYCLE));
    let mut frame = PaintOptions::new(Theme::Dark);
    frame.visible = scene.rect_of(scene.dag().find("t0").unwrap());
    assert!(find(&scene, &frame, "EntryToken").is_some() && find(&scene, &frame, "adde").is_none());
    (frame.visible, frame.zoom) = (None, 0.3);
    assert!(find(&scene, &frame, "adde").is_some() && find(&scene, &frame, "t35").is_none());
    frame.zoom = 0.1;
    assert_eq!(texts(&scene, &frame), []);
}

#[test]
fn a_glide_goes_from_the_old_places_to_the_new() {
    let trace = open_text(&random::log(5, 20, false));
    let [before, after] =
        [2..2, 6..6].map(|at| dagscope_picture::scene(&trace, &Request::new(0, at)).unwrap());
    let entry_at = |scene: &Scene, share: Option<f32>| {
        let mut frame = PaintOptions::new(Theme::Light);
        frame.glide = share.map(|share| (&before, share));
        find(scene, &frame, "EntryToken").unwrap().0.x
    };
    let (from, to) = (entry_at(&before, None), entry_at(&after, None));
    assert_ne!(from, to);
    for share in [0.0, 0.5, 1.0] {
        assert!((entry_at(&after, Some(share)) - (from + (to - from) * share)).abs() < 0.01);
    }
}

#[test]
fn boxes_slots_and_edges_can_be_hit() {
    let scene = scene(&open_dump(GLUE_CYCLE));
    let user = scene.dag().find("t34").unwrap();
    let operands = scene.dag().node(user).unwrap().operands();
    let hit_in = |rect: Option<Rect>| scene.hit(rect.unwrap().center(), 0.0);
    assert_eq!(hit_in(scene.rect_of(user)), Some(Hit::Node(user)));
    let leaf = Hit::Operand { user, operand: 1, value: operands[1] };
    assert_eq!(hit_in(scene.rect_of(operands[1].node)), Some(leaf));

    let [x, y] =
        Drawing::of(&scene).edges.iter().find(|edge| edge.from == "t34").unwrap().points[0];
    let edge = Hit::Edge { user, operand: 0, value: operands[0] };
    assert_eq!(scene.hit(Point::new(x as f32, y as f32 - 2.0), 3.0), Some(edge));
    assert_eq!(scene.hit(Point::new(scene.bounds().x, scene.bounds().y), 3.0), None);
}

#[test]
fn the_legend_explains_what_is_used_and_no_more() {
    let labels =
        |scene: Scene| scene.legend().iter().map(|it| it.label().to_owned()).collect::<Vec<_>>();
    assert_eq!(labels(scene(&open_dump(GLUE_CYCLE)))[3..], ["glued together", "the cycle"]);
    assert_eq!(labels(scene(&open_dump("  t2: i32 = abs t1")))[3..], ["not in the dump"]);
}

#[test]
fn divergence_address_spaces_and_vector_settings_read_as_what_they_are() {
    let trace = open_dump(
        "  t0: ch,glue = EntryToken
  t2: nxv2i32,ch = CopyFromReg t0, Register:nxv2i32 %0
  t4: i64,ch = CopyFromReg # D:1 t0, Register:i64 %1
  t5: nxv2i32 = PseudoVADD_VV_M1 Register:nxv2i32 $noreg, t2, t2, TargetConstant:i64<-1>, TargetConstant:i64<5>, TargetConstant:i64<3>
  t6: ch = PseudoVSE32_V_M1<Mem:(store (s128) into %ir.p, addrspace 3)> t5, t4, TargetConstant:i64<4>, TargetConstant:i64<4>, t0",
    );
    let (scene, frame) = (scene(&trace), PaintOptions::new(Theme::Light));
    let all = Vec::from_iter(texts(&scene, &frame).into_iter().map(|(text, ..)| text));
    for wanted in ["VLMAX", "e32", "ta, ma", "vl 4", "e16", "divergent", "addrspace 3"] {
        assert!(all.iter().any(|text| text == wanted), "no {wanted} in {all:?}");
    }
    assert!(!all.iter().any(|text| text.contains("T<") || text.contains("D:1")), "{all:?}");
}
