//! swerve's shallow water on the CPU.
