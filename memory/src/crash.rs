//! Lets tests stop the process between any two steps that change a file. Release builds have none of this.

/// Ends the process at once if this is the step that `MEMREPO_CRASH_AT` numbers, from 1.
pub fn point() {
    #[cfg(debug_assertions)]
    {
        use std::sync::LazyLock;
        use std::sync::atomic::{AtomicUsize, Ordering};

        static STEPS: AtomicUsize = AtomicUsize::new(0);
        static FATAL: LazyLock<Option<usize>> = LazyLock::new(|| std::env::var("MEMREPO_CRASH_AT").ok()?.parse().ok());
        if Some(STEPS.fetch_add(1, Ordering::Relaxed) + 1) == *FATAL {
            std::process::exit(137);
        }
    }
}
