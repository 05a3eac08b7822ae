//! Writes random kernels that have no race, so that any order of their items gives one result.

/// What each kernel calls. `x` is the input, and each item owns `y[own]` and `z[2 * own..][..2]`.
pub const HELPERS: &str = "
typedef struct { int a; uint b[2]; } Pair;
int clip(int v, int most) { if (v < 0) return 0; if (v > most) return most; return v; }
uint find(global const uint *x, uint v) {
    for (int i = 0; i < 9; i++) if (x[i] % 7 == v % 7) return i;
    return v;
}
uint next(uint *state) { return *state = *state * 1664525u + 1013904223u; }
int place(void) { return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)); }
uint swap(local uint *tile, uint v, uint by) {
    tile[place()] = v;
    barrier(CLK_LOCAL_MEM_FENCE);
    v = tile[(place() + by % 999) % (get_local_size(0) * get_local_size(1) * get_local_size(2))];
    barrier(CLK_LOCAL_MEM_FENCE);
    return v;
}
";

const START: &str = "(global const uint *x, global uint *y, global uint *z, int n, uint m) {
    local uint tile[1024];
    int item = place(), i = get_global_id(0), k;
    uint u = get_local_id(0), seed = i, row[3] = {1, 2, m}, wide[20] = {n}, many[9] = {u};
    size_t own = i + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
    int4 lanes = (int4)(n, 1, i, 3);
    Pair pair = {n, {u, 5}};
    uint *pointer = u % 2 ? &seed : wide + 3;
    tile[item] = u;
";

const TYPES: [&str; 6] = ["int", "int", "uint", "uint", "long", "ulong"];
const NUMBERS: [&str; 10] =
    ["0", "1", "2", "3", "7", "20", "-5", "9u", "2147483640", "4294967290u"];
/// The last one is uniform, though the front end cannot tell.
const UNIFORM: [&str; 7] = [
    "n",
    "m",
    "get_group_id(0)",
    "get_local_size(0)",
    "x[5]",
    "(x[n] % 9)",
    "(m + (uint)item / 2000)",
];
const IDS: [&str; 13] = [
    "get_sub_group_id()",
    "get_sub_group_local_id()",
    "i",
    "u",
    "item",
    "own",
    "get_local_id(0)",
    "get_global_id(0)",
    "get_local_id(1)",
    "(u % 16)",
    "(u / 16)",
    "((int)u & 7)",
    "(get_local_id(0) >> 5)",
];
const PARTS: [&str; 10] = [
    "many[m]",
    "many[u % 9]",
    "lanes.x",
    "lanes.z",
    "pair.a",
    "pair.b[1]",
    "row[1]",
    "row[m % 3]",
    "wide[u % 20]",
    "*pointer",
];

/// A helper with a pointer, and loops of exact arithmetic that items leave apart.
const SPECIAL: [&str; 6] = [
    "for (uint v = seed % 99 + 1; v > 1; v = v % 3 ? v - 1 : v / 3) lanes.y += v;",
    "for (uint j = 0; j < m; j++) many[j + 1] += many[m] + many[j] + i;",
    "pair.a += next(&seed);",
    "lanes.w ^= next(row);",
    "{ float f = u % 9; while (f < n) { f = f * 2 + 1; if (f == 15) break; lanes.y++; } }",
    "{ float f = item; do { f -= 3; pair.a += x[2]; if (f < 9) break; else seed++; } while (f > m); }",
];

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Site {
    depth: u32,
    /// Whether all items that have not returned get here together.
    is_together: bool,
    /// Whether there is a loop to leave, and whether items may do so apart.
    exit: Option<bool>,
}

pub struct Generator {
    state: u64,
    /// The variables in scope: a name, whether it is uniform, and whether it may be assigned to.
    variables: Vec<(String, bool, bool)>,
    names: usize,
    has_barriers: bool,
}

impl Generator {
    pub fn kernel(name: &str, seed: u64) -> String {
        let mut this = Self {
            state: seed,
            variables: Vec::new(),
            names: 0,
            has_barriers: !seed.is_multiple_of(3),
        };
        let body = this.block(Site { depth: 0, is_together: true, exit: None }, 9);
        format!("kernel void {name}{START}{body}y[own] += {};\n}}\n", PARTS.join(" + "))
    }

    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % count
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn variable(&mut self, fits: impl Fn(bool, bool) -> bool) -> Option<(String, bool)> {
        let fitting: Vec<_> =
            self.variables.iter().filter(|it| fits(it.1, it.2)).cloned().collect();
        let (name, is_uniform, _) = fitting.get(self.below(fitting.len().max(1)))?;
        Some((name.clone(), *is_uniform))
    }

    /// Mostly a uniform step from an id, as indices and bounds are.
    fn linear(&mut self) -> String {
        let (id, step) = (self.pick(&IDS), self.value(true, 1));
        match self.below(6) {
            0 => format!("({}){id}", self.pick(&TYPES)),
            1 => format!("({id} * 2 + {step})"),
            2 => format!("({step} - {id})"),
            3 => format!("({})({id} - {step})", self.pick(&TYPES)),
            _ => format!("({id} + {step})"),
        }
    }

    fn value(&mut self, is_uniform: bool, depth: u32) -> String {
        match self.below(if depth == 0 { 6 } else { 12 }) {
            0 => self.pick(&NUMBERS).into(),
            1 => self.pick(&UNIFORM).into(),
            2 | 3 => {
                self.variable(|uniform, _| uniform || !is_uniform).map_or("n".into(), |it| it.0)
            }
            4 | 5 if is_uniform => self.pick(&NUMBERS[..6]).into(),
            4 => self.linear(),
            5 => match self.below(4) {
                0 => format!("x[{} + {}]", self.pick(&IDS), self.pick(&["0", "3", "m", "n"])),
                1 => "(u >= m ? x[u - m] : 4)".into(),
                _ => format!("({})", self.pick(&PARTS)),
            },
            6 => format!("x[{} & 255]", self.value(is_uniform, depth - 1)),
            7 => format!("clip({}, n)", self.value(is_uniform, depth - 1)),
            8 => format!("find(x, {})", self.value(is_uniform, depth - 1)),
            _ => {
                let (left, operator) =
                    (self.value(is_uniform, depth - 1), self.pick(&["+", "+", "-", "*", "^", "<"]));
                format!("({left} {operator} {})", self.value(is_uniform, depth - 1))
            }
        }
    }

    fn test(&mut self, is_uniform: bool) -> String {
        let left = match self.below(5) {
            0 => {
                return format!(
                    "({} {} !{})",
                    self.test(is_uniform),
                    self.pick(&["&&", "||"]),
                    self.test(is_uniform)
                );
            }
            1 => self.value(is_uniform, 1),
            _ if is_uniform => self.value(true, 1),
            2 => self.pick(&IDS).into(),
            _ => self.linear(),
        };
        let (operator, right) =
            (self.pick(&["<", "<", "<=", ">", ">=", "==", "!="]), self.value(true, 0));
        if self.below(4) == 0 {
            format!("({right} {operator} {left})")
        } else {
            format!("({left} {operator} {right})")
        }
    }

    fn block(&mut self, site: Site, most: usize) -> String {
        let outer = self.variables.len();
        let text: String = (0..most / 2 + 1 + self.below(most / 2 + 1))
            .map(|_| self.statement(site) + "\n")
            .collect();
        let inner = self.variables.split_off(outer);
        text + &inner
            .iter()
            .map(|it| format!("y[own] = y[own] * 3 + {};\n", it.0))
            .collect::<String>()
    }

    fn statement(&mut self, site: Site) -> String {
        let is_uniform = self.below(3) == 0;
        let inner =
            Site { depth: site.depth + 1, is_together: site.is_together && is_uniform, ..site };
        match self.below(if site.depth < 3 { 18 } else { 10 }) {
            0 | 1 => {
                let (ty, name) = (self.pick(&TYPES), self.name());
                let value = if is_uniform || self.below(2) == 0 {
                    self.value(is_uniform, 2)
                } else {
                    self.linear()
                };
                let is_assignable = self.below(2) == 0;
                self.variables.push((name.clone(), is_uniform, is_assignable));
                if self.below(4) == 0 {
                    format!("{ty} {name}; {name} = {value};")
                } else {
                    format!("{ty} {name} = {value};")
                }
            }
            2 | 3 => {
                let target = self
                    .variable(|uniform, assignable| assignable && (site.is_together || !uniform));
                let (name, must_be_uniform) = target.unwrap_or(("lanes.y".into(), false));
                format!(
                    "{name} {} {};",
                    self.pick(&["=", "+=", "+=", "-=", "^="]),
                    self.value(must_be_uniform || is_uniform, 1)
                )
            }
            4 => format!("{} += {};", self.pick(&PARTS), self.value(is_uniform, 2)),
            5 => format!(
                "{} += {};",
                self.pick(&["y[own]", "y[(uint)own]", "z[2 * own]", "z[2 * own + 1]"]),
                self.value(false, 2)
            ),
            6 => self.pick(&SPECIAL).into(),
            7 | 8 if site.is_together && self.has_barriers => match self.below(2) {
                0 => format!(
                    "lanes.x += {} + swap(tile, {}, {});",
                    self.value(false, 0),
                    self.value(false, 1),
                    self.value(false, 0)
                ),
                _ => format!(
                    "tile[item] = {}; barrier(CLK_LOCAL_MEM_FENCE); y[own] += tile[0]; \
                     if (u >= m) y[own] ^= tile[item - m]; barrier(CLK_LOCAL_MEM_FENCE);",
                    self.value(false, 1)
                ),
            },
            7..=9 => match site.exit {
                Some(apart) if apart || site.is_together => format!(
                    "if {} {};",
                    self.test(!apart || is_uniform),
                    self.pick(&["break", "continue"])
                ),
                _ => format!("if ({} && {}) return;", self.test(is_uniform), self.test(is_uniform)),
            },
            10..=12 => {
                let (test, yes) = (self.test(is_uniform), self.block(inner, 3));
                let no = if self.below(2) == 0 {
                    format!(" else {{\n{}}}", self.block(inner, 2))
                } else {
                    String::new()
                };
                format!("if {test} {{\n{yes}}}{no}")
            }
            16 => {
                let (label, test) = (self.name(), self.test(is_uniform));
                format!("if {test} goto {label}; {{\n{}}} {label}:;", self.block(inner, 3))
            }
            17 => {
                let (subject, inner) = (self.value(is_uniform, 1), Site { exit: None, ..inner });
                let [a, b, c] = [(); 3].map(|()| self.block(inner, 1));
                format!(
                    "switch ({subject} & 3) {{ case 1: {{{a}}} default: {{{b}}} break; case 2: {{{c}}} }}"
                )
            }
            _ => self.repetition(inner, site.is_together),
        }
    }

    fn repetition(&mut self, inner: Site, is_together: bool) -> String {
        let (name, ty) = (self.name(), self.pick(&TYPES));
        let (head, is_uniform) = match self.below(6) {
            0 => (format!("for ({ty} {name} = 0; {name} < 3; {name}++)"), true),
            1 => (format!("for ({ty} {name} = m + item / 2000; {name}-- > 0;)"), true),
            2 => (format!("for ({ty} {name} = m; {name} > 0; {name} /= 2)"), true),
            3 => (
                format!(
                    "for ({ty} {name} = {}; {name} < n; {name} += 13)",
                    self.pick(&["i", "u", "u - 2", "2 * i"])
                ),
                false,
            ),
            4 if inner.depth == 1 => {
                (format!("int {name}; for ({name} = k = 0; k <= m; {name} = ++k)"), false)
            }
            _ => (
                format!(
                    "for (uint {name} = 0; {name} < (uint){} % 4; ++{name})",
                    self.value(false, 0)
                ),
                false,
            ),
        };
        let is_together = is_together && is_uniform && self.below(3) > 0;
        self.variables.push((name, is_together, false));
        let body = self.block(Site { is_together, exit: Some(!is_together), ..inner }, 3);
        self.variables.pop();
        format!("{head} {{\n{body}}}")
    }
}
