//! The kernels that the project ships.

use serde_json::{Value, json};

use crate::workshop::{Outcome, SAXPY, each_device, each_device_of, json};

fn list(values: impl IntoIterator<Item = f32>) -> String {
    values.into_iter().collect::<Value>().to_string()
}

/// Small whole numbers, whose sums and products are exact.
fn pattern(count: usize, seed: usize) -> Vec<f32> {
    (0..count).map(|i| ((i * i + seed) % 11) as f32 - 5.0).collect()
}

#[test]
fn saxpy_reports_only_the_buffer_that_it_writes() {
    for shop in each_device() {
        let report = json(shop.command(SAXPY).arg("--json").succeeds());
        assert_eq!(
            report,
            json!({"outputs": [{"index": 2, "name": "y", "values": [12.0, 24.0, 36.0]}]})
        );
        assert_eq!(shop.command(SAXPY).succeeds(), "y = [12.0, 24.0, 36.0]\n");
    }
}

#[test]
fn a_whole_cuda_program_gives_its_kernel_to_every_device() {
    for shop in each_device() {
        let said = shop.command(&SAXPY.replace(".cl", ".cu")).succeeds();
        assert_eq!(said, "y = [12.0, 24.0, 36.0]\n");
    }
}

#[test]
fn cuda_kernel_takes_textures_and_surfaces() {
    for shop in each_device() {
        let text = "__global__ void blend(cudaTextureObject_t from, cudaTextureObject_t table, cudaSurfaceObject_t to) {
            surf2Dwrite(tex1D<float>(from, 1) + tex1Dfetch<int>(table, 1), to, 4, 0);
        }";
        shop.write("blend.cu", text);
        let objects = "f32:image1d,linear:[10,20] i32:texture:[1,2] f32:surface2d:zeros:1x2";
        let line = format!("run blend.cu blend --size 1 --block 1 {objects}");
        assert_eq!(shop.outputs(&line), json!([[0.0, 17.0]]));
    }
}

#[test]
fn gdb_stops_in_a_cuda_template_on_the_host() {
    for shop in each_device_of("host") {
        let text = "template <class T> __global__ void flip(T *x) {
            __shared__ T tile[4];
            T own = tile[threadIdx.x] = x[threadIdx.x];
            __syncthreads();
            x[3 - threadIdx.x] = own;
        }
        struct Empty { __device__ Empty() {} };
        __constant__ Empty allowed;";
        shop.write("flip.cu", text);
        let ucl =
            shop.command("run --debug --unchecked flip.cu flip<int> --size 4 --block 4 [5,6,7,8]");
        let steps = [
            "set breakpoint pending on",
            "break flip.cu:5 if own == 7",
            "run",
            "print tile",
            "print threadIdx",
        ];
        let mut gdb = std::process::Command::new("gdb");
        gdb.args(["-batch", "-nx"]).args(steps.iter().flat_map(|step| ["-ex", step]));
        gdb.arg("--args").arg(ucl.get_program()).args(ucl.get_args()).current_dir(shop.path(""));
        let done =
            match gdb.env("UCL_DEVICE", "host").env("UCL_CACHE_DIR", shop.path("cache")).output() {
                Ok(done) => done,
                Err(error) => ucl_harness::skip(format!("gdb does not start: {error}")),
            };
        let said = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        assert!(said.contains("$1 = {5, 6, 7, 8}\n$2 = {x = 2, y = 0, z = 0}"), "{said}");
    }
}

const PTX: &str = "run saxpy.ptx saxpy --cover 3 2 f32:[1,2,3] f32:[10,20,30] 3";

#[test]
fn ptx_runs_on_cuda() {
    for shop in each_device_of("cuda") {
        assert_eq!(shop.outputs(PTX), json!([[1.0, 2.0, 3.0], [12.0, 24.0, 36.0]]));
        shop.command(&PTX.replace("f32:", "")).fails_with(&["argument 2", "f32:"]);
    }
}

#[test]
fn ptx_is_refused_on_other_backends() {
    let others: Vec<_> = each_device().filter(|shop| !shop.is_on("cuda")).collect();
    if others.is_empty() {
        ucl_harness::skip("all devices are CUDA's");
    }
    others.iter().for_each(|shop| shop.command(PTX).fails_with(&["PTX"]));
}

#[test]
fn stencil_averages_inner_cells_and_keeps_the_border() {
    let (width, height) = (37, 19);
    let grid = pattern(width * height, 0);
    let mut expected = grid.clone();
    for i in (1..height - 1).flat_map(|y| (1..width - 1).map(move |x| y * width + x)) {
        expected[i] = (grid[i - 1] + grid[i + 1] + grid[i - width] + grid[i + width]) / 4.0;
    }
    let line = format!("run stencil.cl stencil --cover 37,19 {} zeros:19x37 37 19", list(grid));
    for shop in each_device() {
        assert_eq!(shop.outputs(&line), json!([expected]), "{:?}", shop.device);
    }
}

#[test]
fn reduce_sums_with_a_block_that_is_no_power_of_two() {
    let x = pattern(1000, 3);
    let mut sums = [0.0; 3];
    x.iter().enumerate().for_each(|(i, value)| sums[i / 50 % 3] += value);
    let line =
        format!("run reduce.cl reduce --size 150 --block 50 {} zeros:3 local:50 1000", list(x));
    for shop in each_device() {
        assert_eq!(shop.outputs(&line), json!([sums]), "{:?}", shop.device);
    }
}

#[test]
fn matmul_multiplies_matrices_that_are_not_whole_tiles() {
    let (m, n, k) = (18, 21, 35);
    let (a, b) = (pattern(m * k, 1), pattern(k * n, 2));
    let cell = |i: usize| (0..k).fold(0.0, |sum, j| sum + a[i / n * k + j] * b[j * n + i % n]);
    let expected: Vec<f32> = (0..m * n).map(cell).collect();
    let line =
        format!("run matmul.cl matmul --cover 21,18 {} {} zeros:378 18 21 35", list(a), list(b));
    for shop in each_device() {
        assert_eq!(shop.outputs(&line), json!([expected]), "{:?}", shop.device);
    }
}
