//! Turns flags, variables and environment files into an environment.
