//! The way that one kernel takes, from a verified file to machine code, and the threads that share a
//! file's kernels among them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use wavelift_amdgpu::{Backend, CompiledKernel, Controls, Pass};
use wavelift_base::Remark;
use wavelift_target::Settings;

use crate::front_end::{Entry, Input};
use crate::options::Options;
use crate::stack::STACK_BYTES;
use crate::{Diagnostic, Severity};

/// So many small kernels stay in the data caches from one stage to the next.
const LARGEST_BATCH: usize = 64;

/// What every kernel of a file is compiled with.
pub(crate) struct Job<'a> {
    pub(crate) input: &'a Input,
    pub(crate) options: &'a Options,
    pub(crate) settings: Settings,
}

/// A kernel as machine code, and the only grid that it may have, for which a code object has no place.
pub(crate) struct Built {
    pub(crate) compiled: CompiledKernel,
    pub(crate) grid: Option<[u32; 3]>,
}

/// What one thread keeps from kernel to kernel.
#[derive(Default)]
pub(crate) struct Worker {
    backend: Backend,
    pub(crate) import_time: Duration,
    pub(crate) backend_time: Duration,
}

impl Worker {
    /// Each stage takes all of `entries` before the next starts, while its code is in the caches.
    pub(crate) fn compile(
        &mut self,
        job: &Job,
        entries: &[Entry],
    ) -> Vec<Result<Built, Diagnostic>> {
        let (Job { input, options, settings }, start) = (job, Instant::now());
        let import = |entry| input.import_plainly(entry, settings.target.chip.into(), options);
        let kernels = entries.iter().map(import).collect();
        let kernels = stage(kernels, |kernel| Ok(wavelift_kir::optimise(kernel, options.passes)));
        let (imported, backend) = (Instant::now(), &mut self.backend);
        backend.explain(options.explain);
        let lowered = stage(kernels, |kernel| {
            Ok((backend.lower(&kernel, settings).map_err(from_stage)?, kernel.signature.grid_size))
        });
        let with_entries = lowered.into_iter().zip(entries).map(|(it, entry)| Ok((it?, entry)));
        let built = stage(with_entries.collect(), |((lowered, grid), entry)| {
            let mut compiled = backend.compile_lowered(lowered, settings).map_err(from_stage)?;
            compiled.object.signature.argument_types = input.argument_types(entry)?;
            Ok(Built { compiled, grid })
        });
        self.import_time += imported - start;
        self.backend_time += imported.elapsed();
        built
    }
}

/// Does `work` for each kernel that has not failed yet.
fn stage<T, R>(
    kernels: Vec<Result<T, Diagnostic>>,
    mut work: impl FnMut(T) -> Result<R, Diagnostic>,
) -> Vec<Result<R, Diagnostic>> {
    kernels.into_iter().map(|kernel| kernel.and_then(&mut work)).collect()
}

/// The time that each pass of the back end has taken, in all of these.
pub(crate) fn pass_times(workers: &[Worker]) -> Vec<(&'static str, Duration)> {
    let total = |pass| workers.iter().map(|it| it.backend.pass_times()[pass as usize]).sum();
    Pass::ALL.iter().map(|&pass| (pass.name(), total(pass))).collect()
}

/// The workers that no call is using. Each call takes its own, so calls never wait for each other.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Vec<Worker>>);

impl Pool {
    /// So many workers, with their clocks at zero.
    pub(crate) fn take(&self, count: usize, controls: Controls) -> Vec<Worker> {
        let mut workers = {
            let mut idle = self.idle();
            let left = idle.len().saturating_sub(count);
            idle.split_off(left)
        };
        workers.resize_with(count, Worker::default);
        for worker in &mut workers {
            (worker.import_time, worker.backend_time) = Default::default();
            worker.backend.control(controls);
        }
        workers
    }

    pub(crate) fn give_back(&self, workers: Vec<Worker>) {
        self.idle().extend(workers);
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Workers hold only spare memory, which a copy does not need.
impl Clone for Pool {
    fn clone(&self) -> Pool {
        Pool::default()
    }
}

/// Does `work` for each batch of items, with a thread for each worker. The results are in the items' order.
pub(crate) fn share_out<T: Sync, R: Send>(
    items: &[T],
    workers: &mut [Worker],
    work: impl Fn(&mut Worker, &[T]) -> Vec<R> + Sync,
) -> Vec<R> {
    // Each thread gets several batches, so that all end at about the same time.
    let size = (items.len() / (4 * workers.len()).max(1)).clamp(1, LARGEST_BATCH);
    let items: Vec<&[T]> = items.chunks(size).collect();
    let next = AtomicUsize::new(0);
    let drain = |worker: &mut Worker| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices
            .map_while(|index| Some((index, work(worker, items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let Some((own, others)) = workers.split_first_mut() else { return Vec::new() };
    let mut results = thread::scope(|scope| {
        // If the system refuses a thread, the rest do its share.
        let spawn = |worker| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || drain(worker))
                .ok()
        };
        let threads: Vec<_> = others.iter_mut().filter_map(spawn).collect();
        let mut results = drain(own);
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().flat_map(|(_, batch)| batch).collect()
}

// The stages box their errors, and this is given to `map_err`.
#[allow(clippy::boxed_local)]
pub(crate) fn from_stage(error: Box<wavelift_base::Diagnostic>) -> Diagnostic {
    Diagnostic::error(error.cause).at(error.span.range()).with_remedy(error.remedy)
}

pub(crate) fn from_remark(remark: Remark) -> Diagnostic {
    let severity = if remark.warning { Severity::Warning } else { Severity::Remark };
    let diagnostic = Diagnostic::new(severity, remark.became).at(remark.span.range());
    Diagnostic { reason: remark.because, remedy: remark.remedy, ..diagnostic }
}
