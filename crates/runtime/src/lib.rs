//! Classes, linking, threads, monitors, stack walks, exceptions and deoptimization.
