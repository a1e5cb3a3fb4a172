//! The symbols that every family shares.
