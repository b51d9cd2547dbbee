//! Buffers and programs that stay on a device, on each kind of device.

use std::ffi::c_void;
use std::process::Command;
use std::{env, thread};

use wavelift::{Buffer, Device, Element, Error, HipDevice, HipStream, Launch, Program, opencl};

use crate::compiler;
use crate::hip::stand_in;
use crate::opencl::Driver;

const AXPY: &str =
    "gpu.module @m { gpu.func @axpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) kernel {
    %i = gpu.global_id x
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %product = arith.mulf %a, %xi : f32
    %sum = arith.addf %product, %yi : f32
    memref.store %sum, %y[%i] : memref<?xf32>
    gpu.return
} }";

const COUNTER: &str = "gpu.module @m {
  memref.global @count : memref<i32> = dense<40>
  gpu.func @next(%out: memref<i32>) kernel {
    %count = memref.get_global @count : memref<i32>
    %one = arith.constant 1 : i32
    %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
    memref.store %old, %out[] : memref<i32>
    gpu.return
} }";

fn axpy(x: &Buffer, y: &Buffer) -> Launch<'static> {
    Launch::new("axpy", [1; 3], [y.shape()[0] as u32, 1, 1]).float(2.0).resident(x).resident(y)
}

fn load(device: Device, source: &str) -> Program {
    device.load_compiled(&compiler(&device.target().to_string()).compile(source).unwrap()).unwrap()
}

fn values(buffer: &Buffer) -> Vec<f32> {
    buffer.download().unwrap()
}

fn assert_buffers_stay(
    upload: impl Fn(&[f32]) -> Buffer,
    mut run: impl FnMut(Launch) -> Result<(), Error>,
) {
    let (x, y) = (upload(&[1.0, 2.0]), upload(&[10.0, 20.0]));
    for _ in 0..2 {
        run(axpy(&x, &y)).unwrap();
    }
    assert_eq!(values(&y), [14.0, 28.0]);
    run(axpy(&x, &x)).unwrap();
    assert_eq!(values(&x), [3.0, 6.0]);
    let last = y.part(4, Element::F32, &[1]).unwrap();
    last.write(&[0.5f32]).unwrap();
    assert_eq!((values(&last), values(&y)), (vec![0.5], vec![14.0, 0.5]));

    let mut on_host = [1.0f32, 1.0];
    run(Launch::new("axpy", [1; 3], [2, 1, 1]).integer(3).resident(&x).buffer(&mut on_host))
        .unwrap();
    assert_eq!(on_host, [10.0, 19.0]);
    run(Launch::new("axpy", [0, 1, 1], [2, 1, 1]).float(1.0).resident(&x).resident(&y)).unwrap();
    let error = run(axpy(&x.part(0, Element::I32, &[2]).unwrap(), &y)).unwrap_err().to_string();
    assert!(error.contains("argument 1") && error.contains("convert it to f32"), "{error}");
    assert_eq!(values(&y), [14.0, 0.5]);
}

fn assert_amd_device_keeps_state(device: Device) {
    let program = load(device, AXPY);
    assert_buffers_stay(|it| device.upload(it).unwrap(), |it| it.run_loaded(&program).map(drop));

    let both = device.upload(&[1.0f32, 2.0, 10.0, 20.0]).unwrap();
    let [x, y] = [0, 8].map(|offset| both.part(offset, Element::F32, &[2]).unwrap());
    axpy(&x, &y).run_loaded(&program).unwrap();
    assert_eq!(values(&both), [1.0, 2.0, 12.0, 24.0]);

    let (counter, mut seen) = (load(device, COUNTER), [0]);
    for wanted in 40..43 {
        Launch::new("next", [1; 3], [1; 3])
            .buffer(&mut seen)
            .shaped(&[])
            .run_loaded(&counter)
            .unwrap();
        assert_eq!(seen, [wanted]);
    }
}

#[test]
fn on_the_simulator() {
    assert_amd_device_keeps_state("sim:gfx1100".parse().unwrap());
}

#[test]
fn threads_that_launch_on_parts_of_one_buffer_lose_nothing() {
    let device: Device = "sim:gfx942".parse().unwrap();
    let (x, all) = (device.upload(&[1.0f32]).unwrap(), device.upload(&[0.0f32; 4]).unwrap());
    thread::scope(|scope| {
        for n in 0..4 {
            let (x, own) = (&x, all.part(4 * n, Element::F32, &[1]).unwrap());
            scope.spawn(move || {
                let program = load(device, AXPY);
                (0..20).for_each(|_| drop(axpy(x, &own).run_loaded(&program).unwrap()));
            });
        }
    });
    assert_eq!(values(&all), [40.0; 4]);
}

#[test]
fn a_part_stays_within_its_buffer() {
    let buffer = "sim:gfx942".parse::<Device>().unwrap().upload(&[0u8; 8]).unwrap();
    assert!(buffer.part(4, Element::F32, &[2]).is_err() && buffer.shaped(&[2, 2]).is_err());
    assert!(buffer.part(usize::MAX, Element::U8, &[2]).is_err());
    assert!(buffer.write(&[0u8; 7]).is_err());
    assert_eq!(buffer.shaped(&[2, 4]).unwrap().shape(), [2, 4]);
}

#[test]
fn on_opencl() {
    Driver::Pocl3.run(&[], |device| {
        let build = || opencl::Compiler::new().build(AXPY, device).unwrap();
        // The programs take turns with the same buffers.
        let mut programs = [build(), build()];
        let run = |launch: Launch| {
            programs.reverse();
            launch.run_opencl(&mut programs[0])
        };
        assert_buffers_stay(|values| device.upload(values).unwrap(), run);

        let y = device.upload(&[1.0f32, 2.0]).unwrap();
        let simulated = "sim:gfx942".parse::<Device>().unwrap().upload(&[1.0f32, 2.0]).unwrap();
        let inner = y.part(4, Element::F32, &[1]).unwrap();
        for (x, cause) in [(simulated, "lies on the simulator"), (inner, "the middle of a buffer")]
        {
            let error = axpy(&x, &y).run_opencl(&mut programs[0]).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    });
}

/// HIP is chosen once in a process, so the test runs again in one that has the stand-in.
#[test]
#[expect(
    unsafe_code,
    reason = "it is the program that owns a stream and a pointer of the driver's"
)]
fn through_hip() {
    if env::var_os("STAND_IN_DEVICES").is_none() {
        let mut command = Command::new(env::current_exe().unwrap());
        command.env("WAVELIFT_HIP_LIBRARY", stand_in()).env("STAND_IN_DEVICES", "gfx942,gfx1201");
        let output = command.args(["--exact", "resident::through_hip"]).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("1 passed"), "{printed}");
    }
    // SAFETY: each type is that of the stand-in's function.
    let library = unsafe { libloading::Library::new(stand_in()) }.unwrap();
    let count =
        |name: &str| unsafe { library.get::<extern "C" fn() -> usize>(name.as_bytes()).unwrap()() };
    let [first, second] = [0, 1].map(|index| HipDevice::get(index).unwrap());
    assert_amd_device_keeps_state(Device::Hip(second));
    assert_eq!(count("standInHoldings"), 0);

    // A stream is of this thread's device, which the launches on the second must not have changed.
    let mut handle: *mut c_void = std::ptr::null_mut();
    // SAFETY: as above. The stream is never destroyed.
    let stream = unsafe {
        library.get::<extern "C" fn(&mut *mut c_void) -> i32>(b"hipStreamCreate").unwrap()(
            &mut handle,
        );
        HipStream::from_raw(handle)
    };
    let (device, program) = (Device::Hip(first), load(Device::Hip(first), AXPY));
    let (x, owner) = (device.upload(&[1.0f32]).unwrap(), device.upload(&[7.0f32, 10.0]).unwrap());
    // SAFETY: `owner` outlives it.
    let y = unsafe { first.buffer_at(owner.address().unwrap() + 4, Element::F32, &[1]) }.unwrap();
    for _ in 0..3 {
        axpy(&x, &y).enqueue(&program, stream).unwrap();
    }
    assert_eq!(count("standInQueuedLaunches"), 3);
    drop(y);
    assert_eq!(values(&owner), [7.0, 16.0]);

    let on_host = Launch::new("axpy", [1; 3], [1; 3]).float(1.0).input(&[1.0f32]).resident(&x);
    let elsewhere = axpy(&Device::Hip(second).upload(&[1.0f32]).unwrap(), &x);
    for (launch, cause) in [(on_host, "upload the array first"), (elsewhere, "lies on hip:1")] {
        let error = launch.enqueue(&program, stream).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
