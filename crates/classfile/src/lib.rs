//! Class files, descriptors, bytecode, data flow and the JDK's module image.
