//! Where boxes and the links between their ports go. Knows nothing of DAGs.
//!
//! The layout is layered: [`rank`] puts each box on a layer, and [`place`] orders the layers, gives
//! coordinates and routes the links. Boxes never overlap and no link passes through one, since a
//! link runs vertically within a layer and bends only between layers. Any graph will do, cycles
//! included. Given the [`Places`] of an earlier layout, both keep what they can where it was.

mod balance;
mod classic;
mod columns;
pub(crate) mod geometry;
mod grid;
mod order;
mod places;
mod rank;
mod route;
mod settle;
mod straighten;

pub(crate) use classic::place_classic;
use geometry::{Point, Rect};
use grid::Grid;
pub(crate) use places::Places;
pub(crate) use rank::{Dependency, rank};

/// What ties a box to the boxes of earlier layouts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    pub key: u32,
    /// The box whose place it should take, if it is new.
    pub replaces: Option<u32>,
    /// A ghost gives way to every other box.
    pub ghost: bool,
}

/// A box to place. Sizes are whole numbers, and widths even.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub identity: Identity,
    pub layer: i32,
    pub width: f32,
    pub height: f32,
}

/// Where a link meets a box.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Port {
    pub block: usize,
    /// Rightwards from the middle of the box.
    pub offset: f32,
}

/// A line from the bottom of one box to the top of another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    pub source: Port,
    /// Links from one outlet of a box share a trunk.
    pub outlet: u32,
    pub target: Port,
    /// How much it matters that the link is straight.
    pub pull: f32,
    /// A crossing costs the product of the weights of its two links.
    pub weight: u32,
    /// Whether its ends should stand exactly above each other.
    pub rigid: bool,
    /// Extra room to either side of it, and above and below where it bends. A whole number.
    pub room: f32,
}

/// The course of a link.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    /// A chain of cubic curves from source to target.
    pub points: Vec<Point>,
    /// The index of the point at which it leaves its trunk.
    pub branch: usize,
}

/// A rectangle for each block and a route for each link.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placement {
    pub rects: Vec<Rect>,
    pub routes: Vec<Route>,
}

/// Places ranked blocks, near where `earlier` had them if it is given.
pub(crate) fn place(
    blocks: &[Block],
    links: &[Link],
    earlier: Option<&Places>,
) -> (Placement, Places) {
    let mut grid = Grid::new(blocks, links);
    match earlier {
        Some(earlier) => settle::settle(&mut grid, blocks, earlier),
        None => {
            order::untangle(&mut grid);
            columns::assign(&mut grid);
        }
    }
    straighten::straighten(&mut grid);
    let bands = route::bands(&grid, blocks, earlier);
    let placement = route::route(&grid, &bands, blocks, links);
    let tops = bands.iter().map(|band| band.top).collect();
    (placement, Places::new(&grid, tops, blocks, earlier))
}
