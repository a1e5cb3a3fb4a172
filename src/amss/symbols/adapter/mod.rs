//! What AMSS-NCKU's adapter asks for: whole transfers, points and spheres.

pub mod blocks;
pub mod initial_data;
pub mod points;
pub mod prepare;
pub mod run;
pub mod shell;
pub mod transfer;
