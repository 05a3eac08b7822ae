#include <thrust/complex.h>

typedef thrust::complex<double> Z;

// `x` is 3 + 4i and 0.5 - 0.25i.
__global__ void complexes(Z *out, const double *x) {
    const Z a(x[0], x[1]);
    thrust::complex<float> b(x[2], x[3]);
    *out++ = a * b + 1.0, *out++ = 2 - a / b, *out++ = 25.0 / conj(a), *out++ = Z(abs(a), thrust::norm(b));
    *out++ = sqrt(-a), *out++ = exp(a), *out++ = log(a), *out++ = pow(a, 2.0), *out++ = sin(a), *out++ = tanh(a);
    b /= 0.5f, b += a;
    *out++ = b, *out++ = Z(a == a && a != 3.0, alignof(Z) + sizeof b);
}
