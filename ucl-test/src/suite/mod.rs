//! The cases, one module per topic.

mod algo;
mod arguments;
mod blame;
mod bounds;
mod buffers;
mod builtins;
mod cache;
mod casts;
mod chains;
mod checking;
mod common;
mod cuda;
mod cuda_c;
mod cuda_cpp;
mod devices;
#[cfg(target_os = "linux")]
mod disks;
#[cfg(not(target_os = "linux"))]
mod disks {
    cases![once: disks_can_be_restricted];

    fn disks_can_be_restricted(cx: &crate::Context) -> crate::Outcome {
        cx.skip("the suite can do so only on Linux")
    }
}
mod drivers;
mod dynamic;
mod explored;
mod faulty;
mod fft;
mod flow;
mod graphs;
mod guest;
mod host_functions;
mod host_memory;
mod image_writes;
mod images;
mod interop;
mod language;
mod lifetimes;
mod matrices;
mod misuse;
mod npy;
mod offsets;
mod peers;
mod pool;
mod programs;
mod queues;
mod races;
mod rules;
mod saved;
mod shapes;
mod spoiled;
mod staging;
mod structs;
mod surroundings;
mod textures;
mod toolchain;
mod tracing;
mod tune;

cases![
    modules: devices, programs, saved, cuda, cuda_c, cuda_cpp, arguments, structs, shapes, offsets, buffers, queues, matrices, staging,
    host_memory, images, image_writes, textures, interop, peers, pool, host_functions, graphs, chains, tracing, checking, faulty, races, bounds, cache, disks, npy, lifetimes,
    language, builtins, algo, fft, flow, tune, rules, explored, blame, spoiled, casts, guest, misuse, toolchain,
    surroundings, dynamic,
];
