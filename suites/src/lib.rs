//! Plumbline's scenarios, one file a behaviour.
