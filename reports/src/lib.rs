//! Findings and timings as text, JSON, JUnit, Markdown and HTML, and the release gate.
