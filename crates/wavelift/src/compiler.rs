//! The compiler's front door: text in, a code object out.

use std::collections::HashSet;
use std::fmt;
use std::num::NonZeroUsize;
use std::time::Instant;

use wavelift_amdgpu::Controls;
use wavelift_isa::object;
use wavelift_target::{Chip, Settings, TargetId};

use crate::front_end::{self, Entry, Input, add_origins};
use crate::options::{Named, Options, option_setters};
use crate::pipeline::{self, Built, Job, Pool, from_stage};
use crate::{Compiled, Diagnostic, Error, KernelStats, MachinePass, Target};

/// Compiles for one target with one set of options. It keeps its memory between calls, so use it
/// again where you can. Any number of threads may use it at once.
///
/// ```
/// let compiler = wavelift::Compiler::new("gfx942".parse()?);
/// let compile = |name: &str| {
///     compiler.compile(&format!("gpu.module @m {{ gpu.func @{name}() kernel {{ gpu.return }} }}"))
/// };
/// let (first, second) = std::thread::scope(|scope| {
///     let other = scope.spawn(|| compile("second"));
///     (compile("first"), other.join().unwrap())
/// });
/// assert_eq!(first?.kernels()[0].name, "first");
/// assert_eq!(second?.kernels()[0].name, "second");
/// # Ok::<(), wavelift::Error>(())
/// ```
#[derive(Clone)]
pub struct Compiler {
    target: Target,
    options: Options,
    conservative: bool,
    controls: Controls,
    jobs: Option<NonZeroUsize>,
    workers: Pool,
}

impl Compiler {
    /// A compiler with the default options.
    pub fn new(target: Target) -> Compiler {
        Compiler {
            target,
            options: Options::default(),
            conservative: false,
            controls: Controls::default(),
            jobs: None,
            workers: Pool::default(),
        }
    }

    option_setters!();

    /// On RDNA, keeps each workgroup on one compute unit, as `+cumode` in LLVM IR does. Its waves then
    /// share a cache, and have half as many registers among them.
    pub fn cu_mode(mut self, cu_mode: bool) -> Compiler {
        self.options.cu_mode = cu_mode;
        self
    }

    /// Waits and pads after every instruction. The code is slow, and a wrong result that this cures
    /// comes from a hazard and not from the program's logic.
    pub fn conservative(self, conservative: bool) -> Compiler {
        Compiler { conservative, ..self }
    }

    /// Leaves a pass of the back end out, if it [is optional](MachinePass::is_optional).
    pub fn disable_machine_pass(self, pass: MachinePass) -> Compiler {
        Compiler { controls: self.controls.without(pass), ..self }
    }

    /// Allows a kernel at most so many registers of each kind, and spills the rest. A limit that is
    /// too low for some instruction is raised.
    pub fn register_limit(mut self, limit: u32) -> Compiler {
        self.controls.register_limit = Some(limit);
        self
    }

    /// Gives each thread a stack of so many bytes, in a kernel that recurses or has an `alloca` whose
    /// size is not known. The default is 16 KiB. A thread that needs more aborts the launch.
    pub fn stack_bytes(mut self, bytes: u32) -> Compiler {
        self.options.stack_bytes = Some(bytes);
        self
    }

    /// Lists each pass of the back end in [`Compiled::phase_times`], in the place of their sum.
    pub fn time_passes(mut self, is_timed: bool) -> Compiler {
        self.controls.is_timed = is_timed;
        self
    }

    /// Limits the threads, of which there is otherwise one for each core. The output is the same.
    pub fn jobs(self, jobs: NonZeroUsize) -> Compiler {
        Compiler { jobs: Some(jobs), ..self }
    }

    /// Sets an option by the name and the value of its flag on the command line, as a binding or a
    /// configuration file has them. A flag without a value takes `true` or `false`.
    ///
    /// ```
    /// let compiler = wavelift::Compiler::new("gfx1100".parse()?);
    /// let compiler = compiler.option("fp-contract", "fast")?.option("cu-mode", "true")?;
    /// let error = compiler.option("atomics", "weak").unwrap_err();
    /// assert!(error.to_string().contains("device, system, relaxed"));
    /// # Ok::<(), wavelift::Error>(())
    /// ```
    pub fn option(mut self, name: &str, value: &str) -> Result<Compiler, Error> {
        let option = Named { name, value };
        Ok(match name {
            "conservative" => self.conservative(option.switch()?),
            "cu-mode" => self.cu_mode(option.switch()?),
            "jobs" => self.jobs(option.number()?),
            "register-limit" => self.register_limit(option.number()?),
            "stack-bytes" => self.stack_bytes(option.number()?),
            "disable-pass"
                if let Some(&pass) =
                    MachinePass::ALL.iter().find(|it| it.is_optional() && it.name() == value) =>
            {
                self.disable_machine_pass(pass)
            }
            _ => {
                let own = ["conservative", "cu-mode", "jobs", "register-limit", "stack-bytes"];
                self.options.set(option, &own)?;
                self
            }
        })
    }

    /// Compiles every kernel of `source`, which is LLVM IR or MLIR, into one code object.
    ///
    /// # Errors
    ///
    /// The text is not valid, has no kernel, or has kernels that wavelift cannot compile
    /// rightly. There is one error for each of those.
    pub fn compile(&self, source: &str) -> Result<Compiled, Error> {
        let mut compiled = front_end::process(source, || self.code_object(source))?;
        add_origins(source, &mut compiled.diagnostics);
        Ok(compiled)
    }

    fn code_object(&self, source: &str) -> Result<Compiled, Error> {
        let start = Instant::now();
        let (input, entries) = self.read(source)?;
        let settings = self.settings(self.target.compilable()?);
        let job = Job { input: &input, options: &self.options, settings };
        let read_time = start.elapsed();

        let mut workers = self.workers.take(self.threads(entries.len()), self.controls);
        let kernels = pipeline::share_out(&entries, &mut workers, |worker, batch| {
            worker.compile(&job, batch)
        });
        let import_time = workers.iter().map(|worker| worker.import_time).sum();
        let backend_time = workers.iter().map(|worker| worker.backend_time).sum();
        let back_end = match self.controls.is_timed {
            true => pipeline::pass_times(&workers),
            false => vec![("back end", backend_time)],
        };
        self.workers.give_back(workers);
        let kernels = all(kernels)?;

        let start = Instant::now();
        let target = job.settings.target;
        let code_object =
            object::write(target, kernels.iter().map(|kernel| &kernel.compiled.object))
                .map_err(|error| Diagnostic::error(&error).at(entries[error.index].span.range()))?;
        let front = [("read", read_time), ("optimise", import_time)];
        let phases = [&front[..], &back_end, &[("write", start.elapsed())]].concat();

        let stats = kernels.iter().map(|kernel| stats(kernel, target.chip)).collect();
        let remarks = kernels.into_iter().flat_map(|kernel| kernel.compiled.remarks);
        Ok(Compiled {
            code_object,
            kernels: stats,
            diagnostics: remarks.map(pipeline::from_remark).collect(),
            phases,
        })
    }

    /// The optimised kernel IR of every kernel, as text for people. Its form may change.
    pub fn kernel_ir(&self, source: &str) -> Result<String, Error> {
        front_end::process(source, || {
            let ((input, entries), chip) = (self.read(source)?, self.target.compilable()?.chip);
            let text = |entry| Ok(input.import(entry, chip.into(), &self.options)?.to_string());
            Ok(all(entries.iter().map(text).collect())?.join("\n"))
        })
    }

    /// The machine IR of every kernel as `pass` leaves it, as text for people. Its form may change.
    pub fn machine_ir_after(&self, source: &str, pass: MachinePass) -> Result<String, Error> {
        front_end::process(source, || {
            let (input, entries) = self.read(source)?;
            let settings = self.settings(self.target.compilable()?);
            let job = Job { input: &input, options: &self.options, settings };
            let mut controls = self.controls;
            controls.print_after = Some(pass);
            let mut worker = self.workers.take(1, controls).remove(0);
            let text = |entry: &Entry| {
                let built = worker.compile(&job, std::slice::from_ref(entry)).remove(0)?;
                let listing = built.compiled.listing.unwrap_or_default();
                Ok(format!("// kernel {:?}\n{listing}", entry.name))
            };
            Ok(all(entries.iter().map(text).collect())?.join("\n"))
        })
    }

    /// Every kernel as one module of LLVM IR for `llc`, which needs no device library. This works
    /// for chips that wavelift has no back end for, too.
    ///
    /// ```
    /// let source = "gpu.module @m { gpu.func @nothing() kernel { gpu.return } }";
    /// let text = wavelift::Compiler::new("gfx1010".parse()?).llvm_ir(source)?;
    /// assert!(text.contains("amdgpu_kernel void @nothing()"));
    /// # Ok::<(), wavelift::Error>(())
    /// ```
    pub fn llvm_ir(&self, source: &str) -> Result<String, Error> {
        front_end::process(source, || self.llvm_module(source))
    }

    fn llvm_module(&self, source: &str) -> Result<String, Error> {
        let ((input, entries), settings) = (self.read(source)?, self.settings(self.target.id()));
        let chip = settings.target.chip;
        let names: HashSet<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
        let import = |entry: &Entry| {
            let is_descriptor = entry.name.strip_suffix(".kd").is_some_and(|it| names.contains(it));
            if is_descriptor || wavelift_emit::llvm::is_reserved(&entry.name) {
                let error = Diagnostic::error(format!("LLVM reserves the name `{}`", entry.name));
                return Err(error.at(entry.span.range()).with_remedy("rename the kernel"));
            }
            let kernel = input.import(entry, chip.into(), &self.options)?;
            wavelift_amdgpu::check_limits(&kernel.signature, chip)
                .and_then(|()| wavelift_amdgpu::check_products(&kernel, chip))
                .map_err(from_stage)?;
            if kernel.signature.data.is_some() || !kernel.signature.assembly.is_empty() {
                let cause = "wavelift writes no LLVM IR for writable globals or inline assembly";
                let remedy = "give the input to LLVM as it is, or to `wavelift opt` and `wavelift translate`";
                return Err(Diagnostic::error(cause).at(entry.span.range()).with_remedy(remedy));
            }
            Ok(kernel)
        };
        let kernels = all(entries.iter().map(import).collect())?;
        Ok(wavelift_emit::llvm::module(&kernels, &settings))
    }

    fn settings(&self, target: TargetId) -> Settings {
        let float_atomics = self.options.float_atomics.setting();
        Settings { float_atomics, conservative: self.conservative, ..Settings::new(target) }
    }

    fn read(&self, source: &str) -> Result<(Input, Vec<Entry>), Error> {
        let input = Input::read(source, Some(self.target.chip()))?;
        let entries = input.kernels(self.options.only.as_deref())?;
        Ok((input, entries))
    }

    /// How many threads share so many kernels.
    fn threads(&self, kernels: usize) -> usize {
        // Counting the cores reads files, which takes as long as compiling a small kernel.
        let jobs = match self.jobs {
            _ if kernels == 1 => 1,
            Some(jobs) => jobs.get(),
            None => std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
        };
        jobs.min(kernels).min(MOST_THREADS)
    }
}

/// More threads than this only take memory.
const MOST_THREADS: usize = 256;

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("target", &self.target).finish_non_exhaustive()
    }
}

/// Every result, or else every error.
pub(crate) fn all<T>(results: Vec<Result<T, Diagnostic>>) -> Result<Vec<T>, Error> {
    if results.iter().all(Result::is_ok) {
        return Ok(results.into_iter().flatten().collect());
    }
    Err(Error::new(results.into_iter().filter_map(Result::err).collect()))
}

fn stats(Built { compiled: kernel, grid }: &Built, chip: &Chip) -> KernelStats {
    let object = &kernel.object;
    let object::Registers { vgprs, sgprs, .. } = object.registers(chip);
    let resources = object::Resources { vgprs, sgprs, ..object.resources };
    let most_threads = object.signature.max_block_threads;
    KernelStats {
        instructions: kernel.instructions,
        required_grid: *grid,
        ..KernelStats::new(&object.name, &object.code, resources, most_threads, chip)
    }
}
