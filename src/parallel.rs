//! Spreads a stream's work over the cores, in order and in bounded memory.
//!
//! Where each core already has a stream of its own, as under `rayon::broadcast`, the work stays on
//! the calling thread: handing it on would cost time and gain nothing.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use futures::{Stream, StreamExt};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;

/// More would only wait for the one that is reading, and each keeps a heap of its own.
const MAX_WORKERS: usize = 8;

static WORKERS: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new().num_threads(workers()).build().expect("a few threads can be started")
});

/// A bounded stream of batches. The thread that draws a batch also takes it through every stage,
/// while its bytes are still in that core's cache.
///
/// The consumer is one of those threads, so that it need not be woken for each batch.
pub struct Ordered<T> {
    draw: Arc<Draw<T>>,
    queue: Arc<Queue<T>>,
    consumer_draws: bool,
}

/// Gives the next batch and its place in the stream. There is no batch past the end.
type Draw<T> = dyn Fn() -> (usize, Option<T>) + Send + Sync;

struct Queue<T> {
    state: Mutex<State<T>>,
    arrival: Notify,
}

struct State<T> {
    /// The batches that wait for their turn.
    finished: HashMap<usize, Option<T>>,
    started: usize,
    taken: usize,
    has_ended: bool,
    /// How many workers are drawing from this stream.
    workers: usize,
    /// It goes to the consumer, since a batch that went missing would look like a shorter input.
    panic: Option<Box<dyn Any + Send>>,
}

impl<T: Send + 'static> Ordered<T> {
    /// Nothing is drawn from `batches` until a batch is asked for.
    pub fn new(batches: impl Iterator<Item = T> + Send + 'static) -> Self {
        let source = Mutex::new((0, batches.fuse()));
        let draw = move || {
            // After a panic no further batch is drawn, or the input would seem to go on or to end.
            let (drawn, batches) = &mut *source.lock().expect("reading did not panic");
            let number = std::mem::replace(drawn, *drawn + 1);
            (number, batches.next())
        };
        Self { draw: Arc::new(draw), queue: Queue::new(), consumer_draws: true }
    }

    /// A source that may stall is left to the workers, so that the consumer still hears Ctrl-C.
    pub fn may_stall(self, may_stall: bool) -> Self {
        Self { consumer_draws: !may_stall || is_on_worker(), ..self }
    }

    /// Adds a stage, to a stream that has not been started.
    pub fn map<U: Send + 'static>(
        self,
        stage: impl Fn(T) -> U + Send + Sync + 'static,
    ) -> Ordered<U> {
        let Self { draw, consumer_draws, .. } = self;
        let draw = move || {
            let (number, batch) = draw();
            (number, batch.map(&stage))
        };
        Ordered { draw: Arc::new(draw), queue: Queue::new(), consumer_draws }
    }

    pub async fn next(&mut self) -> Option<T> {
        // A consumer that always finds work would otherwise starve the runtime's other tasks.
        tokio::task::coop::consume_budget().await;
        loop {
            self.start_workers();
            if let Some(batch) = self.queue.take() {
                return batch;
            }
            if !(self.consumer_draws && self.queue.draw_one(&*self.draw)) {
                self.queue.arrival.notified().await;
            }
        }
    }

    /// Makes the batch that was just taken the next one again.
    pub fn put_back(&mut self, batch: T) {
        let State { finished, taken, .. } = &mut *self.queue.state();
        *taken -= 1;
        finished.insert(*taken, Some(batch));
    }

    /// A worker leaves when the queue is full, and is called back once half of it is free.
    fn start_workers(&self) {
        let wanted = if is_on_worker() { 0 } else { workers() - usize::from(self.consumer_draws) };
        let mut state = self.queue.state();
        while state.workers < wanted && !state.has_ended && state.ahead() <= in_flight() / 2 {
            state.workers += 1;
            let (queue, draw) = (self.queue.clone(), self.draw.clone());
            WORKERS.spawn(move || {
                while queue.draw_one(&*draw) {}
                queue.state().workers -= 1;
                queue.arrival.notify_one();
            });
        }
    }
}

impl<T> Queue<T> {
    fn new() -> Arc<Self> {
        let state = State {
            finished: HashMap::new(),
            started: 0,
            taken: 0,
            has_ended: false,
            workers: 0,
            panic: None,
        };
        Arc::new(Self { state: Mutex::new(state), arrival: Notify::new() })
    }

    /// Returns `false` if there is no room for another batch, or none is left.
    fn draw_one(&self, draw: &Draw<T>) -> bool {
        let mut state = self.state();
        if state.has_ended || state.ahead() >= in_flight() {
            return false;
        }
        state.started += 1;
        drop(state);

        let outcome = catch_unwind(AssertUnwindSafe(draw));
        let mut state = self.state();
        state.has_ended |= !matches!(outcome, Ok((_, Some(_))));
        match outcome {
            Ok((number, batch)) => _ = state.finished.insert(number, batch),
            Err(panic) => _ = state.panic.get_or_insert(panic),
        }
        self.arrival.notify_one();
        true
    }

    /// The next batch or the end, if it has arrived.
    fn take(&self) -> Option<Option<T>> {
        let State { finished, taken, panic, .. } = &mut *self.state();
        if let Some(panic) = panic.take() {
            resume_unwind(panic);
        }
        if finished.get(taken)?.is_none() {
            return Some(None);
        }
        *taken += 1;
        finished.remove(&(*taken - 1))
    }

    fn state(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> State<T> {
    fn ahead(&self) -> usize {
        self.started - self.taken
    }
}

pub fn workers() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(rayon::current_num_threads);
    MAX_WORKERS.min(*CORES)
}

/// This leaves room to go on while one batch takes longer than the others.
fn in_flight() -> usize {
    2 * workers()
}

/// Draws from `batches` on a thread of its own, where it may block, and stays one batch ahead.
pub fn read_ahead<T: Send + 'static>(
    mut batches: impl Iterator<Item = T> + Send + 'static,
) -> impl Stream<Item = T> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        let send_all = || batches.try_for_each(|batch| sender.blocking_send(Ok(batch)).ok());
        // Left on this thread, a panic would look like the end of the input.
        if let Err(panic) = catch_unwind(AssertUnwindSafe(send_all)) {
            let _ = sender.blocking_send(Err(panic));
        }
    });
    ReceiverStream::new(receiver).map(|batch| batch.unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Runs `work` where it may block.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    if is_on_worker() {
        return work();
    }
    let (sender, receiver) = oneshot::channel();
    WORKERS.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));
    let outcome = receiver.await.expect("rayon runs every job");
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

fn is_on_worker() -> bool {
    rayon::current_thread_index().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_endless_source_is_drawn_only_a_little_ahead() {
        let drawn = Arc::new(Mutex::new(0));
        let counter = drawn.clone();
        let mut batches = Ordered::new((0..).inspect(move |_| *counter.lock().unwrap() += 1));
        for n in 0..100 {
            assert_eq!(batches.next().await, Some(n));
        }
        assert!(*drawn.lock().unwrap() <= 100 + in_flight());
    }

    #[tokio::test]
    async fn batches_that_finish_early_wait_for_their_turn() {
        let dawdle = |n: u64| std::thread::sleep(std::time::Duration::from_micros(n * 37 % 500));
        let mut doubled = Ordered::new(0..100).map(move |n| (dawdle(n), n).1).map(|n| n * 2);
        for n in 0..100 {
            assert_eq!(doubled.next().await, Some(n * 2));
        }
        assert_eq!(doubled.next().await, None);
    }

    #[tokio::test]
    #[should_panic]
    async fn a_panic_while_drawing_is_not_the_end_of_the_input() {
        let mut batches = Ordered::new((0..5).inspect(|n| assert_ne!(*n, 2)));
        while batches.next().await.is_some() {}
    }

    #[tokio::test]
    #[should_panic(expected = "the third batch")]
    async fn a_panic_while_reading_is_not_the_end_of_the_input() {
        read_ahead((0..5).inspect(|n| assert!(*n < 2, "the third batch"))).count().await;
    }
}
