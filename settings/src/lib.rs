//! Reads users' YAML files, with errors that give the place and the cure.
