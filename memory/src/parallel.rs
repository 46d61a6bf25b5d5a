//! Working through a list on several cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// With fewer items than this for each, a thread costs more to start than it saves.
const ITEMS_PER_THREAD: usize = 8;
const MOST_THREADS: usize = 8;

/// The result for each item, in their order. Each thread gets tools of its own from `equip`.
pub fn map<I: Sync, T, R: Send>(
    items: &[I],
    equip: impl Fn() -> T + Sync,
    work: impl Fn(&mut T, &I) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let share = || {
        let mut tools = equip();
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|at| Some((at, work(&mut tools, items.get(at)?)))).collect::<Vec<_>>()
    };
    let threads = match items.len() / ITEMS_PER_THREAD {
        0 | 1 => 1,
        wanted => thread::available_parallelism().map_or(1, usize::from).min(wanted).min(MOST_THREADS),
    };
    let mut results = thread::scope(|scope| {
        // A sandbox may refuse threads. This one then does all the work.
        let others: Vec<_> =
            (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, share).ok()).collect();
        let mut results = share();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
