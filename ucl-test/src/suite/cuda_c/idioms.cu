// What older programs have: PTX of one instruction, and the names of the system's headers.

#define PUT(value) *out++ = (value)
#define PTX(text, ...) { unsigned got; asm(text ";" : "=r"(got) : __VA_ARGS__); PUT(got); }
#define REAL_PTX(text, ...) { float got; asm volatile(text ";" : "=f"(got) : __VA_ARGS__); PUT(got); }

// Its last thread writes. `a` is 0x89abcdef, and `b` is 0x12345678.
__global__ void instructions(double *out, unsigned a, unsigned b, const unsigned *from) {
    asm volatile("bar.sync 0;");
    if (threadIdx.x + 1 < blockDim.x) return;
    if (!a) asm("trap;"); else asm volatile("membar.gl;" ::: "memory");
    PTX("mov.u32 %0, %%laneid", ) PTX("mov.u32 %0, %tid.x", ) PTX("mov.u32 %0, %%lanemask_lt", ) PTX("mov.u32 %0, %%ntid.x", )
    PTX("bfe.u32 %0, %1, %2, 12", "r"(a), "r"(b % 16)) PTX("bfe.u32 %0, %1, 28, %2", "r"(a), "r"(b))
    PTX("bfi.b32 %0, %1, %2, 4, 8", "r"(a), "r"(b)) PTX("prmt.b32 %0, %1, %2, 0x7b40", "r"(a), "r"(b))
    PTX("lop3.b32 %0, %1, %2, %3, 0xca", "r"(a), "r"(b), "r"(~b)) PTX("shf.r.wrap.b32 %0, %1, %2, 36", "r"(a), "r"(b))
    PTX("mul.hi.s32 %0, %1, %2", "r"(a), "r"(b)) PTX("mad.lo.u32 %0, %1, %2, 7", "r"(a), "r"(b))
    PTX("bfind.u32 %0, %1", "r"(b)) PTX("shr.s32 %0, %1, %2", "r"(a), "r"(b)) PTX("ld.global.nc.u32 %0, [%1]", "l"(from + 1))
    PTX("mov.b32 %0, %1", "f"(-2.0f)) REAL_PTX("ex2.approx.ftz.f32 %0, %1", "f"(-140.0f)) REAL_PTX("rcp.approx.f32 %0, %1", "f"(4.0f))
    unsigned low, high;
    double swapped;
    asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "d"(1.5));
    asm("{\n\tmov.b64 %0, {%1, %2};\n\t}" : "=d"(swapped) : "r"(low), "r"(high + 0x100000));
    asm("add.u32 %0, %0, %1;" : "+r"(low) : "r"(b));
    PUT(swapped), PUT(low);
}

__device__ unsigned counted(u_int *calls, unsigned value) { return ++*calls, value; }

__global__ void dialect(double *out, int zero, float huge) {
    u_int calls = 0;
    volatile unsigned cells[] = {1, 1}, shifted = 1u << counted(&calls, 32 + zero);
    cells[counted(&calls, 0)] <<= 32 + zero;
    cells[counted(&calls, 1)] += huge;
    PUT(shifted), PUT(cells[0]), PUT(cells[1]), PUT(calls), PUT(MAXFLOAT);
    volatile int quotient = 7, other = 7 / (int)counted(&calls, zero);
    quotient /= zero;
    PUT(quotient), PUT(other), PUT(calls);
}
