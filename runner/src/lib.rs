//! Joins an environment to scenarios, records them and hands over to the judges.
