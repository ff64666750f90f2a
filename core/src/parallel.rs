//! Work that mostly waits for another program, spread over threads, with its results in order.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// How many threads keep every core busy.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Calls `work` for each item on up to `threads` threads, and `deliver` on this one with each
/// result in the order of the items, until it returns false. At most `ahead` results are begun
/// and not yet delivered, which bounds memory while one item takes long.
pub fn in_order<Item: Send, Output: Send>(
    items: impl IntoIterator<Item = Item>,
    threads: usize,
    ahead: usize,
    work: impl Fn(Item) -> Output + Sync,
    mut deliver: impl FnMut(Output) -> bool,
) {
    let mut items = items.into_iter().fuse();
    if threads <= 1 {
        items.map(work).all(deliver);
        return;
    }
    let (tasks, queue) = channel::<(Item, Sender<Output>)>();
    let queue = Mutex::new(Some(queue));
    let next_task = || queue.lock().ok()?.as_ref()?.recv().ok();
    let serve = || {
        while let Some((item, result)) = next_task() {
            // Nobody listens once delivery has stopped.
            let _ = result.send(work(item));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, serve).expect("a thread can be started");
        }
        let mut pending: VecDeque<Receiver<Output>> = VecDeque::new();
        loop {
            for item in items.by_ref().take(ahead.max(threads) - pending.len()) {
                let (sender, result) = channel();
                let _ = tasks.send((item, sender));
                pending.push_back(result);
            }
            // A result that never comes was a panic, which the scope passes on.
            let result = pending.pop_front().and_then(|result| result.recv().ok());
            if !result.is_some_and(&mut deliver) {
                break;
            }
        }
        drop(tasks);
        if let Ok(mut queue) = queue.lock() {
            queue.take();
        }
    });
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_come_in_order_and_work_stays_near_them() {
        let (begun, mut delivered) = (AtomicUsize::new(0), Vec::new());
        let work = |item: usize| {
            begun.fetch_add(1, Ordering::SeqCst);
            item
        };
        in_order(0.., 3, 8, work, |item| {
            assert!(begun.load(Ordering::SeqCst) <= item + 8);
            delivered.push(item);
            item < 99
        });
        assert_eq!(delivered, Vec::from_iter(0..100));
    }
}
