//! Turns a call of a built-in that OpenCL C 1.2 lacks into one of a helper from `prelude/derived.cl`.
//!
//! Each line that calls one gets a helper of its own, so that a finding names that line.

use std::collections::HashMap;
use std::mem::replace;

use super::scope::Scope;
use super::statement::Body;
use super::{Checker, gnu};
use crate::builtins::derived::{self, BLOCK, DEVICE, RELAXED, SEQUENTIAL};
use crate::constant::{self, Value};
use crate::error::Result;
use crate::lex::Place;
use crate::library::{self, Operation};
use crate::limits::SUB_GROUP_ITEMS;
use crate::tree::{Expr, ExprKind, FunctionId, Variable, VariableId};
use crate::types::{Kind, Qualifiers, Space, Type};
use crate::{Dialect, Scalar};

/// What a call becomes.
pub(crate) enum Derived<'a> {
    Value(&'a Expr<'a>),
    /// A call of another built-in, and what its result is converted to.
    Other(&'a str, Vec<&'a Expr<'a>>, Option<Type<'a>>),
    Helper(Helper<'a>),
}

/// A call of a helper that may not exist yet.
pub(crate) struct Helper<'a> {
    /// Its definition, with `$N` for its name.
    pub text: String,
    pub arguments: Vec<&'a Expr<'a>>,
    /// What its result is converted to.
    pub result: Option<Type<'a>>,
}

#[derive(Default)]
pub(crate) struct Helpers {
    /// By their text, file and line.
    pub made: HashMap<(String, u32, u32), FunctionId>,
    /// Whether a kernel may require a width of sub-groups.
    pub has_required_width: bool,
    /// Whether one is being read.
    pub(super) is_open: bool,
    /// The local memory of work-group functions, by the size of its elements.
    slots: HashMap<usize, VariableId>,
}

/// What the checker was reading before a helper.
pub(crate) struct Suspended<'a>(Vec<Scope<'a>>, Option<Body<'a>>, bool, bool);

impl<'a> Helper<'a> {
    fn of(section: &str, ty: (Scalar, u8), arguments: &[&'a Expr<'a>]) -> Self {
        Self { text: derived::section(section, ty), arguments: arguments.into(), result: None }
    }

    fn with(self, placeholder: &str, text: &str) -> Self {
        Self { text: self.text.replace(placeholder, text), ..self }
    }

    fn giving(self, result: impl Into<Type<'a>>) -> Self {
        Self { result: Some(result.into()), ..self }
    }
}

const NO_TYPE: (Scalar, u8) = (Scalar::I32, 1);

impl<'a> Checker<'a, '_> {
    /// Starts a file of its own for a helper, in which no name is the user's.
    pub fn suspend(&mut self) -> Suspended<'a> {
        let scopes = replace(&mut self.scopes, vec![Scope::default()]);
        let is_open = replace(&mut self.helpers.is_open, true);
        Suspended(scopes, self.body.take(), replace(&mut self.in_constant, false), is_open)
    }

    pub fn resume(&mut self, Suspended(scopes, body, in_constant, is_open): Suspended<'a>) {
        (self.scopes, self.body) = (scopes, body);
        (self.in_constant, self.helpers.is_open) = (in_constant, is_open);
    }

    /// What a call of the built-in `name` becomes, unless the backends have that.
    pub fn derive(
        &mut self,
        name: &'a str,
        arguments: &[&'a Expr<'a>],
        place: Place,
    ) -> Result<Option<Derived<'a>>> {
        if let Some(gnu) = gnu::named(name) {
            return self.gnu_call(gnu, arguments).map(Some);
        }
        let number = arguments.first().and_then(|first| first.ty.number());
        let older = derived::older_name(name).unwrap_or(name);
        let helper = match (older, arguments.len(), number) {
            ("barrier" | "sub_group_barrier", 2, _) if name != "barrier" => {
                Helper::of("scoped_barrier", NO_TYPE, arguments).with("$B", older)
            }
            _ if older != name => return Ok(Some(Derived::Other(older, arguments.into(), None))),
            _ if derived::is_query(name) => Helper::of(name, NO_TYPE, arguments),
            ("atomic_work_item_fence", ..) => Helper::of(name, NO_TYPE, arguments),
            ("read_imageh", ..) => {
                let texel = Kind::Number(Scalar::F16, 4).into();
                return Ok(Some(Derived::Other("read_imagef", arguments.into(), Some(texel))));
            }
            ("write_imageh", ..) => {
                let mut all = arguments.to_vec();
                if let Some(texel) = all.last_mut().filter(|texel| texel.ty.is_half()) {
                    *texel = self.build().with_lanes(texel, Scalar::F32);
                }
                return Ok(Some(Derived::Other("write_imagef", all, None)));
            }
            ("ctz", 1, Some(ty)) if !ty.0.is_float() => Helper::of(name, ty, arguments),
            ("ctz", ..) => {
                return Err(self.report.error(place, "write `ctz(value)`, of an integer"));
            }
            _ => match (derived::atomic(name), derived::collective(name), number) {
                (Some(atomic), ..) => return self.atomic(name, atomic, arguments, place).map(Some),
                (_, Some(operation), _) => self.collective(name, operation, arguments, place)?,
                (.., Some((Scalar::F16, _))) => {
                    return Ok(self.on_halves(name, arguments).map(Derived::Helper));
                }
                _ => return Ok(None),
            },
        };
        Ok(Some(Derived::Helper(helper)))
    }

    /// The name of a pointer to `held` in the address space that `pointer` points to.
    fn pointer_like(&self, pointer: &Expr<'a>, held: Type<'a>, is_volatile: bool) -> String {
        let space = pointer.ty.target().map(|it| it.qualifiers.space).unwrap_or_default();
        format!("{} {}{held} *", space.keyword(), if is_volatile { "volatile " } else { "" })
    }

    fn atomic(
        &mut self,
        name: &str,
        (operation, is_explicit): (&str, bool),
        arguments: &[&'a Expr<'a>],
        place: Place,
    ) -> Result<Derived<'a>> {
        let (values, orders, usage) = match operation {
            "load" | "flag_test_and_set" | "flag_clear" => (1, 1, "pointer"),
            _ if operation.starts_with("compare") => (3, 2, "pointer, &expected, value"),
            _ => (2, 1, "pointer, value"),
        };
        let counts = if is_explicit { [values + orders, values + orders + 1] } else { [values; 2] };
        let target = arguments.first().and_then(|pointer| pointer.ty.target());
        let held =
            target.filter(|it| it.qualifiers.space != Space::Constant).and_then(Type::scalar);
        let Some(scalar) = held.filter(|it| it.size() >= 4 && counts.contains(&arguments.len()))
        else {
            let orders =
                if is_explicit { ", order".repeat(orders) + "[, scope]" } else { "".into() };
            let message =
                format!("write `{name}({usage}{orders})`, with a pointer to an atomic type");
            return Err(self.report.error(place, message));
        };
        if scalar.size() == 8 {
            self.enable_wide_atomics();
        }
        let (build, pointer, ty) = (self.build(), arguments[0], (scalar, 1));
        let change = operation.strip_prefix("fetch_");
        let is_relaxed = is_explicit && arguments[values].value == Some(Value::Integer(RELAXED));
        let has_plain_scope = arguments[values..].iter().all(|it| it.value.is_some());
        if let Some(change) = change.filter(|_| is_relaxed && has_plain_scope && !scalar.is_float())
        {
            let relaxed = build.arena.alloc_str(&format!("atomic_{change}"));
            return Ok(Derived::Other(relaxed, arguments[..2].into(), None));
        }
        let mut all = arguments.to_vec();
        if operation != "init" {
            all.resize(all.len().max(values + orders), build.int(SEQUENTIAL));
            let is_local = target.is_some_and(|it| it.qualifiers.space == Space::Local);
            all.resize(values + orders + 1, build.int(if is_local { BLOCK } else { DEVICE }));
        }
        if values == 1 {
            all.insert(1, build.int((operation == "flag_test_and_set").into()));
        }
        let relaxed =
            |text: &str| Helper::of("atomic", ty, &all).with("$X", &derived::with_types(text, ty));
        let exchange = "as_$T(atomic_xchg(($Q)p, as_$U(value)))";
        let helper = match (operation, change) {
            ("init", _) => Helper::of("atomic_init", ty, &all),
            ("load", _) => relaxed("*p"),
            ("exchange", _) => relaxed(exchange),
            ("store" | "flag_clear", _) => relaxed(exchange).giving(Type::VOID),
            ("flag_test_and_set", _) => relaxed(exchange).giving(Kind::Bool),
            (_, Some("sub")) if scalar.is_float() => relaxed("atomic_add(p, -value)"),
            (_, Some(change)) => relaxed(&format!("atomic_{change}(p, value)")),
            _ => Helper::of("atomic_compare_exchange", ty, &all)
                .with("$X", &self.pointer_like(all[1], scalar.into(), true)),
        };
        let bits = constant::integer_of(scalar.size(), false);
        let own = self.pointer_like(pointer, scalar.into(), true);
        let mut helper = helper.with("$P", &own);
        if let Some(&target) = target.filter(|_| operation == "load") {
            let qualifiers = Qualifiers { is_const: false, ..target.qualifiers };
            helper.arguments[0] =
                build.convert(pointer, self.pointer_to(Type { qualifiers, ..target }));
        }
        Ok(Derived::Helper(helper.with("$Q", &self.pointer_like(pointer, bits.into(), true))))
    }

    pub(super) fn enable_wide_atomics(&mut self) {
        for extension in ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"] {
            if self.target.has(extension) {
                let pragma = format!("#pragma OPENCL EXTENSION {extension} : enable");
                self.module.extensions.push(self.module.arena.alloc_str(&pragma));
            }
        }
    }

    fn collective(
        &mut self,
        name: &str,
        operation: Operation,
        arguments: &[&'a Expr<'a>],
        place: Place,
    ) -> Result<Helper<'a>> {
        let (counts, usage) = match operation {
            Operation::Shuffle => (2..=4, "value, x[, y[, z]]"),
            _ => (1..=1, "value"),
        };
        let given = arguments.first().and_then(|it| it.ty.scalar()).map(constant::promoted);
        let Some(given) = given.filter(|_| counts.contains(&arguments.len())) else {
            return Err(self.report.error(place, format!("write `{name}({usage})`, of scalars")));
        };
        let (build, mut all) = (self.build(), arguments.to_vec());
        if matches!(operation, Operation::Any | Operation::All) {
            all[0] = build.convert(all[0], Kind::Bool);
        }
        let (name, operation, result) = match operation {
            Operation::Any => ("work_group_reduce_max", Operation::Reduce, Scalar::I32),
            Operation::All => ("work_group_reduce_min", Operation::Reduce, Scalar::I32),
            _ => (name, operation, given),
        };
        let scalar = if result == Scalar::F16 { Scalar::F32 } else { result };
        let has_warps = (self.target.dialect == Dialect::Cuda || self.target.is_nvidia_opencl())
            && !self.helpers.has_required_width;
        match operation {
            Operation::Shuffle => all.resize(4, build.int(0)),
            _ => all.push(build.literal(library::neutral(name, scalar), scalar)),
        }
        all.push(self.slots(scalar, has_warps));
        let section = |section| Helper::of(section, (scalar, 1), &all);
        let helper = match (operation, has_warps) {
            (Operation::Shuffle, _) => section("work_group_broadcast"),
            (Operation::Reduce, true) => section("work_group_reduce_by_warps"),
            (Operation::InclusiveScan, true) => {
                section("work_group_scan_by_warps").with("$X", "own")
            }
            (_, true) => section("work_group_scan_by_warps").with("$X", "$F(own $C value)"),
            (Operation::Reduce, false) => section("work_group_by_items").with("$X", "count"),
            (Operation::InclusiveScan, false) => {
                section("work_group_by_items").with("$X", "(item + 1)")
            }
            (_, false) => section("work_group_by_items").with("$X", "item"),
        };
        let (function, operator) = match name.rsplit('_').next().unwrap_or_default() {
            "add" => (String::new(), "+"),
            other => (format!("{}{other}", if scalar.is_float() { "f" } else { "" }), ","),
        };
        let helper = helper.with("$F", &function).with("$C", operator);
        Ok(helper.with("$B", &name.replace("work_group", "sub_group")).giving(result))
    }

    /// A pointer to a `scalar` in local memory for each item of a block, or for each warp.
    fn slots(&mut self, scalar: Scalar, has_warps: bool) -> &'a Expr<'a> {
        let (build, size) = (self.build(), scalar.size());
        let local = |scalar: Scalar| Type {
            qualifiers: Qualifiers { space: Space::Local, ..Qualifiers::default() },
            ..scalar.into()
        };
        let (items, module) = (self.target.max_block_items as u64, &mut self.module);
        let id = *self.helpers.slots.entry(size).or_insert_with(|| {
            let count = if has_warps { items.div_ceil(SUB_GROUP_ITEMS.into()) } else { items };
            let element = build.arena.alloc(local(constant::integer_of(size, false)));
            let (name, ty) = ("work_group_slots", Kind::Array(element, Some(count)).into());
            let (spelling, place) = (name, build.place);
            let id = module.add_variable(Variable { name, spelling, ty, place, value: None });
            module.statics.push((id, None));
            id
        });
        let array = build.variable(id, &self.module[id]);
        let first = build.node(ExprKind::Decay(array), array.ty.value());
        build.convert(first, self.pointer_to(local(scalar)))
    }

    /// The helper for a built-in whose result for a `half` is not that for a `float`, rounded.
    fn on_halves(&self, name: &'a str, arguments: &[&'a Expr<'a>]) -> Option<Helper<'a>> {
        if !matches!(name, "fract" | "modf" | "sincos" | "nextafter" | "isnormal") {
            return None;
        }
        let mut arguments = arguments.to_vec();
        self.resolve(name, &mut arguments).ok()?;
        let ty @ (Scalar::F16, lanes) = arguments[0].ty.number()? else { return None };
        Some(match name {
            "nextafter" => Helper::of("half_nextafter", ty, &arguments),
            "isnormal" => Helper::of("half_isnormal", ty, &arguments)
                .with("$X", &library::truth_of(Scalar::F16, lanes).to_string()),
            _ => {
                // A fraction must stay below 1.
                let below_one = "first > 0x1.ffcp-1f ? ($W)0x1.ffcp-1f : first";
                let result = if name == "fract" { below_one } else { "first" };
                Helper::of("half_with_output", ty, &arguments)
                    .with("$P", &self.pointer_like(arguments[1], arguments[0].ty.value(), false))
                    .with("$B", name)
                    .with("$X", &derived::with_types(result, ty))
            }
        })
    }
}
