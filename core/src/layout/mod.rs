//! Where the nodes and edges of a DAG go.
