//! The symbols of GBS's gradients.
