//! What OpenCL's compilers take beyond the specification.

use super::probe::{Probe, check, probe};
use crate::{Context, Outcome};

cases![extensions_of_c_follow_clang];

fn extensions_of_c_follow_clang(cx: &Context) -> Outcome {
    check(cx, &Vec::from_iter(statement_expressions().into_iter().chain(declarations())))
}

fn statement_expressions() -> Vec<Probe> {
    vec![
        probe(
            "a statement expression gives its last value",
            "int a = in[3], b = in[5]; const int c = LARGER(a++, LARGER(b, 4)) + 1; put(a); put(c);
             float4 v = (float4)({ float t = in[2]; t * t; }); put(v.w); ({ a = 9; }); put(a);
             put(sizeof({ a = 0; 1L; })); put(a); put(*({ in + 7; }));",
            &[4, 6, 4, 9, 8, 9, 7],
        )
        .after("#define LARGER(x, y) ({ __typeof__(x) x_ = (x); __typeof__(y) y_ = (y); x_ > y_ ? x_ : y_; })"),
        probe(
            "it runs only where its operator evaluates it",
            "int n = 0; put(in[0] && ({ n += 1; 1; })); put(in[1] || ({ n += 2; 0; })); put(in[1] && ({ n += 4; 7; }));
             put(in[0] ? ({ n += 8; 1; }) : ({ n += 16; 2; })); put((n += 32, ({ n; })));",
            &[0, 1, 1, 2, 52],
        ),
        probe(
            "it keeps its place among operands",
            "int n = in[1], all[3] = { n, ({ n *= 5; n; }), n + 1 }; put(all[0]); put(all[1]); put(all[2]);
             put(digits(n, ({ n = 2; 3; }), n));",
            &[1, 5, 6, 532],
        )
        .after("int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }"),
        probe(
            "it stands in a loop's test and step",
            "int sum = 0, k = 0; for (int i = 0; ({ int end = in[6]; i < end; }); i = ({ i + 1; })) { if (i == 2) continue; sum += i; }
             put(sum); do { if (++k == 1) continue; sum += 100; } while (({ k < in[3]; })); put(sum);",
            &[13, 213],
        ),
        probe(
            "jumps leave it",
            "put(halved(in[8])); put(halved(in[7])); int sum = 0;
             for (int i = 0; i < in[9]; ++i) sum += ({ if (i == 1) continue; if (i == 4) break; i; }); put(sum);",
            &[4, -1, 5],
        )
        .after("int halved(int x) { return ({ if (x % 2) return -1; x; }) / 2; }"),
    ]
}

fn declarations() -> Vec<Probe> {
    vec![
        probe(
            "overloads are chosen by their parameters",
            "char c = in[1]; put(kind(c)); put(kind(in[1])); put(kind(1.0f)); put(kind((float2)(1))); put(kind(in)); put(kind(1, 2));",
            &[1, 1, 2, 3, 4, 5],
        )
        .after(
            "#define OVERLOAD __attribute__((overloadable))
             OVERLOAD int kind(float x); OVERLOAD int kind(int x) { return 1; } OVERLOAD int kind(float x) { return 2; }
             int OVERLOAD kind(float2 x) { return 3; } OVERLOAD int kind(global const int *p) { return 4; }
             OVERLOAD int kind(long x, float y) { return 5; }",
        ),
        probe(
            "overloads stand beside a built-in's",
            "Pair p = { in[3], in[4] }; put(length(p) + 0.5f); put(length((float2)(in[6], 8)) + 0.5f);",
            &[5, 10],
        )
        .after(
            "typedef struct { float x, y; } Pair;
             OVERLOAD float length(Pair p) { return length((float2)(p.x, p.y)); }",
        ),
        probe(
            "a pragma packs structs",
            "struct One one = { 1, in[2], 3 }; struct Two two[2] = { { 4, 5, 6 }, { 7, in[8], 9 } };
             put(sizeof one); put(sizeof two[0]); put(sizeof(struct Again)); put(sizeof(struct Plain));
             put((char *)&two[0].l - (char *)two); put(one.i + one.s); two[in[1]].l += 1L << 32; put(two[1].l + two[1].d);",
            &[7, 12, 9, 16, 2, 5, (1 << 32) + 17],
        )
        .after(
            "#pragma pack(push, outer, 1)
             struct One { char c; int i; short s; };
             #pragma pack(push, 2)
             struct Two { char c; long l; char d; };
             #pragma pack(pop)
             struct Again { char c; long l; };
             #pragma pack(4)
             #pragma pack(pop, outer)
             struct Plain { char c; long l; };",
        ),
        probe(
            "an array in a struct may have no elements",
            "union { uint words[2]; uchar bytes[0]; } u = { { 0x04030201, in[5] } }; put(sizeof u); put(u.bytes[in[2]]); put(u.bytes[4]);
             struct { char c; int none[0]; char d; } s = { .c = 1, .d = in[2] }; put(sizeof s); put(&s.d - &s.c); put(s.d);
             global const Row *row = (global const Row *)(in + 10); put(sizeof *row); put(row->cells[row->count]);",
            &[8, 3, 5, 8, 4, 2, 4, 21],
        )
        .after("typedef struct { int count; int cells[]; } Row;"),
        probe(
            "a constant union sets any member",
            "put(ONE.bits); put(TAGGED[in[1]].as.real); put(TAGGED[in[0]].as.bits); put(TAGGED[in[1]].tag);",
            &[0x3f80_0000, 6, 5, 2],
        )
        .after(
            "typedef union { uint bits; float real; } Word; constant Word ONE = { .real = 1 };
             constant struct { char tag; Word as; } TAGGED[] = { { 1, { 5 } }, { 2, { .real = 6 } } };",
        ),
        probe(
            "older and wider spellings of types",
            "const j = in[3]; unsigned long long big = 1ULL << in[40]; put(j); put(big >> 38);
             Quad q = (Quad)(1, 2, 3, 4); put(q.w); put(doubled(4));",
            &[3, 4, 4, 8],
        )
        .after(
            "typedef int Quad __attribute__((ext_vector_type(4)));
             static doubled(int x) __attribute__((deprecated(\"no\"), cold)); static doubled(int x) { return 2 * x; }",
        ),
        probe(
            "an enum is as wide as its values need",
            "put(sizeof(enum Flags)); put(HIGH); put(~MIDDLE >> 60); put(sizeof LOW); put(sizeof(enum Small));",
            &[8, 1 << 40, 15, 4, 1],
        )
        .after(
            "enum Flags { LOW = 1, MIDDLE = 1u << 31, HIGH = 1UL << 40 };
             enum __attribute__((packed)) Small { FEW = 200 };",
        ),
        probe(
            "a packed struct may hold vectors that stay aligned",
            "Frame f[2] = { { { (float4)(1), (float4)(in[2]) } } }; f[in[1]].rows[0] = f[0].rows[1] * 3; put(f[1].rows[0].w);
             put(sizeof f); put(__alignof__(Frame));",
            &[6, 64, 1],
        )
        .after("typedef struct __attribute__((packed)) { float4 rows[2]; } Frame;"),
        probe(
            "GNU C's pointers and functions",
            "global const void *p = in; p += 8; put(*(global const int *)(p + 4)); put(p - (global const void *)in);
             put(__builtin_popcount(in[7])); put(__builtin_clzl(in[1])); put(__builtin_ctz(in[40])); put(__builtin_fabsf(-in[3]));
             put(in[1] < __builtin_inff()); if (in[0]) __builtin_unreachable(); put(second(1, 2));
             int2 none = {}; put2(none); ushort bits; vstore_half(2.0f, 0, &bits); put(bits);",
            &[3, 8, 3, 63, 3, 3, 1, 2, 0, 0, 0x4000],
        )
        .after("int second(int, int b) { return b; }"),
        probe(
            "hints leave loops as they are",
            "int sum = 0; __attribute__((opencl_unroll_hint(2))) for (int i = 0; i < in[5]; ++i) sum += i;
             #pragma clang loop unroll_count(4)
             #pragma clang loop vectorize(enable)
             while (sum < in[15]) sum += 2;
             if (sum)
             #pragma nounroll
                 do sum += 100; while (sum < 200);
             put(sum);",
            &[216],
        ),
        probe("macros are saved and brought back", "put(INNER); put(LEVEL);", &[2, 1]).after(
            "#define LEVEL 1
             #pragma push_macro(\"LEVEL\")
             #undef LEVEL
             #define LEVEL 2
             enum { INNER = LEVEL };
             #pragma pop_macro(\"LEVEL\")",
        ),
    ]
}
