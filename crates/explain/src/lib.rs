//! Turns events into text and JSON lines.
