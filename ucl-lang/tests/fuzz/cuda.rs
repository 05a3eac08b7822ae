//! Damaged CUDA C++ is cut down to its device code, or refused.

use ucl_harness::property::{Mutator, Rng, check};
use ucl_lang::{CppRequest, Dialect, Options, Target};

use crate::one_file;

const SAMPLE: &str = r#"#include <vector>
namespace a { struct S : B<int, 2> { public: __device__ S() : x{1} {} int x; void print() { cout << x; } }; }
enum E { ONE, TWO = 2 };
__constant__ float table[2] = {1, 2}, (*pick)(int);
extern __shared__ int all[];
__device__ float2 operator+(float2 p, a::S s) { return p; }
template <class T, int N = 1'0> __global__ void __launch_bounds__(N) k(volatile T *x, E e = ONE) {
    __shared__ alignas(16) T tile[N];
    asm("mov.u32 %0, %%laneid;" : "=r"(*tile));
#pragma unroll 2
    for (int i = 0; i < (int)table[0]; ++i) x[i] += static_cast<int>(all[i]);
}
texture<float, 2> plane;
__device__ float at(float x) { return tex2D(plane, x, 0); }
__global__ void g(float *x, int n) { int i = threadIdx.x; if (i == 0) return; n >>= i / n; atomicAdd(&x[int(at(n))], 1); }
template __global__ void k<int>(volatile int *, E);
int main() { puts(R"(})"); k<float><<<1, 1>>>(0); }
"#;

const WORDS: &str = "template operator namespace using typedef extern struct enum volatile asm for \
    while __shared__ __global__ texture if else / /= < > >> :: : ; , = ~ () [] {} \"C\"";

#[test]
fn damaged_cuda_is_written_for_both_compilers_or_refused() {
    let (mutator, options) = (Mutator::new(&[SAMPLE], WORDS), Options::default());
    let instances = ["k<float, 4>".to_owned()];
    let damaged = |rng: &mut Rng| mutator.text(rng);
    check(400, damaged, |text, _| {
        let target = Target::new(Dialect::Cuda);
        ucl_lang::without_host_code(&one_file(text), &options, &target, &instances).is_ok()
    });
    check(30, damaged, |text, _| {
        let target = Target::new(Dialect::Host);
        // A compiler may name any token.
        let conversions = &|code: &str| {
            let first = code.rsplit_once("#line ")?.1.split(' ').next()?.parse::<usize>().ok()?;
            let warning =
                |line| format!("<tokens>:{line}:1: from 'float' to 'int' [-Wfloat-conversion]\n");
            (text.len() % 4 == 0)
                .then(|| (first..first + 400).step_by(1 + code.len() % 7).map(warning).collect())
        };
        let request = CppRequest { instances: &instances, others: &[], conversions };
        ucl_lang::cuda_as_cpp(&one_file(text), &options, &target, request).is_ok()
    });
}
