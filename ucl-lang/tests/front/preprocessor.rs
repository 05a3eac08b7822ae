//! Macros and conditions follow C99.

use ucl_lang::Dialect;

use crate::{assert_refused, sources, squeezed, translate, translate_sources};

/// What `call` expands to after `definitions`, with no white space.
fn expansion(definitions: &str, call: &str) -> String {
    let text = format!(
        "{definitions}\n#define TEXT_(...) #__VA_ARGS__\n#define TEXT(...) TEXT_(__VA_ARGS__)\n\
         constant char s[] = TEXT({call});"
    );
    let code = squeezed(&translate(&text, Dialect::OpenCl).unwrap());
    code[code.find('"').unwrap() + 1..code.len() - 2].to_owned()
}

#[test]
fn macros_expand_as_c_says() {
    let cases = [
        ("#define A B + A\n#define B A * 2", "A", "A*2+A"),
        ("#define F(x) x + F(x)", "F(F(1))", "1+F(1)+F(1+F(1))"),
        ("#define F(x) [x]\n#define G F", "G(1) G", "[1]F"),
        ("#define F (x) x", "F", "(x)x"),
        ("#define F(local) local + 1", "F((a, b))", "(a,b)+1"),
        ("#define F() 7", "F( )", "7"),
        ("#define J(a, b) a ## b\n#define N 4", "J(float, N) J(, N) J(N, ) J(,)", "floatN44"),
        ("#define J_(a, b) a ## b\n#define J(a, b) J_(a, b)\n#define N 4", "J(float, N)", "float4"),
        ("#define J(a, b, c) x a ## b ## c y", "J(1,,3) J(,,) J(p q, r s, t)", "x13yxyxpqrsty"),
        ("#define V(f, ...) f(0, ## __VA_ARGS__)", "V(g) V(g, 1, 2)", "g(0)g(0,1,2)"),
        ("#define V(x, ...) f(0, x ## __VA_ARGS__)", "V(,)", "f(0,)"),
        ("#define V(rest...) <rest>", "V(1, 2) V()", "<1,2><>"),
        ("#define S(x) #x\n#define N 4", "S(N)", r#"\"N\""#),
        ("#define S(x) #x", r#"S(\n "\n")"#, r#"\"\\n\\\"\\\\n\\\"\""#),
        ("#define ID(x) x\n#define OPEN ID", "OPEN(OPEN)(1)", "ID(1)"),
        ("#define LONG 1 + \\\n 2 /* a\n b */ + 3 // c", "LONG", "1+2+3"),
        ("#define A 1\n#undef A\n#undef M_PI", "A M_PI", "AM_PI"),
        ("", "__LINE__ __COUNTER__ __COUNTER__ __OPENCL_C_VERSION__", "401120"),
    ];
    for (definitions, call, expected) in cases {
        assert_eq!(expansion(definitions, call), expected, "{call} after {definitions}");
    }
}

#[test]
fn conditions_use_64_bit_integers() {
    let cases = [
        ("1 + 2 * 3 == 7 && (1 << 40) > 0", true),
        ("-1 < 0u", false),
        ("-1 < 0xffffffff", true),
        ("0 && 1 / 0", false),
        ("1 ? 2 : 1 / 0", true),
        ("defined A && defined(cl_khr_fp64) && !defined B && B == 0", true),
        ("HAS_A && A > 2", true),
        ("'a' == 97 && '\\377' < 0 && 010 == 8", true),
        ("defined NV_KERNEL || defined __CUDA_ARCH__ || defined __cplusplus", false),
        ("defined GLOBAL_ID_X || defined MEM_THREADS", false),
        ("MEM_THREADS == 1 && INT_MIN < 0 && defined CLK_LOCAL_MEM_FENCE", true),
    ];
    for (condition, expected) in cases {
        let definitions = format!(
            "#define A 3\n#define HAS_A defined(A)\n#if 0\n#if nonsense (\n#else\ndon't\n#endif\n\
             #elif {condition}\n#define R true\n#elif 1\n#define R false\n#else\n#error\n#endif"
        );
        assert_eq!(expansion(&definitions, "R"), expected.to_string(), "{condition}");
    }
}

#[test]
fn bad_directives_are_refused_with_their_line() {
    let cases = [
        ("#if 1", "no `#endif`"),
        ("#endif", "no `#if`"),
        ("#if 1 / 0\n#endif", "division by zero"),
        ("#if 1 +\n#endif", "a value is missing"),
        ("#if 1.5\n#endif", "not an integer"),
        ("#error needs \"N\"", "needs \"N\""),
        ("#define F(a, a)", "same name"),
        ("#define F(a) # b", "before a parameter"),
        ("#define F ## x", "each side"),
        ("#frobnicate", "not a directive"),
        ("#include", "needs \"name\""),
        ("#include \"absent.h\"", "cannot find `absent.h`"),
        ("/* never closed\n\n", "closing `*/`"),
        ("constant char s[] = \"open;", "closing \""),
        ("constant float x = 1 \u{2212} 2;", "U+2212"),
        ("PAIR(1)", "takes 2 arguments, but 1"),
        ("PAIR(1,\n2", "no closing `)`"),
        ("PAIR(+, -)", "not one token"),
    ];
    for (text, why) in cases {
        let text = format!("#define PAIR(a, b) a ## \\\n b\n{text}");
        assert_refused(translate(&text, Dialect::Host), &["k.cl:3: error: ", why]);
    }
}

#[test]
fn line_directives_rename_the_place_of_an_error() {
    let result =
        translate("#line 40 \"my \\\"map\\\"\"\n\nint f(void) { return y; }", Dialect::Cuda);
    assert_refused(result, &["my \"map\":41: error: `y` is not declared"]);
}

#[test]
fn defines_may_have_spaces_and_parameters() {
    let mut sources = sources(&[("k.cl", "constant T x = TWICE(3);")]);
    sources.defines =
        vec![("T".into(), "unsigned int".into()), ("TWICE(v)".into(), "2 * v".into())];
    assert_eq!(squeezed(&translate_sources(&sources).unwrap()), "__constantuintx=(uint)(2*3);");
    for (name, value) in [("A B", "1"), ("", "1"), ("A=1", ""), ("A", "/* 1"), ("A", "1 \\")] {
        sources.defines = vec![(name.into(), value.into())];
        assert_refused(translate_sources(&sources), &["cannot define"]);
        assert_refused(ucl_lang::bundle(&sources), &["cannot define"]);
    }
}

#[test]
fn only_a_changed_macro_of_the_users_draws_a_warning() {
    let text = "#define M_PI 3\n#define A 1\n#define A 1\n#define A 2\n#warning mind this";
    let log = translate(text, Dialect::Host).unwrap().log;
    assert_eq!(log, "k.cl:4: warning: macro `A` is redefined\nk.cl:5: warning: mind this\n");
}

#[test]
fn a_file_sees_only_the_names_that_it_asks_for() {
    let user = "#define len 7\n#define my_two 2\n#undef CHAR_BIT\n#define CHAR_BIT 9\n\
                float hypot(float x) { return x; }\n#include \"only.cl\"\n#include \"except.cl\"";
    let only = "#pragma ucl only my_\nfloat my_f(int len) { return hypot(1.0f * CHAR_BIT, len) * my_two; }";
    let except = "#pragma ucl except len\nfloat g(int len) { return hypot(len + CHAR_BIT); }";
    let files = sources(&[("k.cl", user), ("only.cl", only), ("except.cl", except)]);
    let code = squeezed(&translate_sources(&files).unwrap());
    assert!(code.contains("(intlen){returnhypot(1.0f*8.0f,(float)len)*2.0f;}"), "{code}");
    assert!(code.contains("(intlen){returnucl_user_hypot((float)(len+9));}"), "{code}");
}
