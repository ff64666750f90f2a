//! The panels around the graph. Each draws the model and queues actions.

mod block_graph;
pub mod change_list;
pub mod dag_list;
pub mod diagnostics;
pub mod find_bar;
pub mod findings;
pub mod inspector;
mod node_value;
pub mod node_view;
pub mod notices;
pub mod pass_diff;
pub mod pass_list;
mod pass_view;
mod progress;
mod step_check;
pub mod step_list;
mod step_view;
pub mod timeline;
pub mod top_bar;
pub mod verdict;
pub mod welcome;
pub mod why_not;
