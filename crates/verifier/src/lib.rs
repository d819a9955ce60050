//! Type checking of untrusted classes.
