//! The symbols of AMSS-NCKU's resident CUDA file.
