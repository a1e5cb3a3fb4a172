//! The symbols of swerve's shallow water.
