//! Reads controller logs and kubectl output into a history.
