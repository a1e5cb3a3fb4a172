//! AMSS-NCKU's four difference operators.
