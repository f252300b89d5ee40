//! A small autoscaler with seeded defects, for Plumbline's self-test.
