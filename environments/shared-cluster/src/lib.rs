//! What the environments with one cluster for all scenarios have in common.
