//! SSA form.
